#include "base/arena.h"

#include <string.h>

enum { FIRST_CHUNK = 2048, LARGEST_SHARED_CHUNK = 256 * 1024, LARGEST_KEPT_CHUNK = 1024 * 1024 };

struct exd_arena_chunk {
    struct exd_arena_chunk *next;
    size_t capacity;
};

_Static_assert(sizeof(struct exd_arena_chunk) % EXD_ARENA_ALIGNMENT == 0,
               "a chunk's data must be aligned");

/* Adds a chunk with at least `size` usable bytes, and returns those bytes. */
static exd_block add_chunk(exd_arena *arena, size_t size) {
    struct exd_arena_chunk *chunk;
    const exd_block block = exd_account_allocate(arena->account, exd_size_add(size, sizeof *chunk));
    if (!block.data) return block;
    chunk = (void *)block.data;
    *chunk = (struct exd_arena_chunk){.next = arena->chunks, .capacity = block.capacity};
    arena->chunks = chunk;
    arena->footprint += block.capacity;
    return (exd_block){block.data + sizeof *chunk, block.capacity - sizeof *chunk};
}

bool exd_arena_reserve(exd_arena *arena, size_t size) {
    if (arena->next && size <= arena->available) return true;
    const size_t grown = exd_size_min(FIRST_CHUNK + arena->footprint / 2, LARGEST_SHARED_CHUNK);
    const exd_block block = add_chunk(arena, exd_size_max(size, grown));
    if (!block.data) return false;
    arena->next = block.data;
    arena->available = block.capacity;
    return true;
}

void *exd_arena_alloc_slow(exd_arena *arena, size_t bytes) {
    /* A large request gets a chunk to itself, so that the current one is not abandoned. */
    if (bytes > arena->available && bytes > LARGEST_SHARED_CHUNK / 8)
        return add_chunk(arena, bytes).data;
    if (!exd_arena_reserve(arena, bytes)) return NULL;
    void *memory = arena->next;
    arena->next += bytes;
    arena->available -= bytes;
    return memory;
}

void *exd_arena_zeroed(exd_arena *arena, size_t count, size_t size) {
    void *memory = exd_arena_alloc(arena, count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

exd_span exd_arena_copy(exd_arena *arena, exd_span bytes) {
    uint8_t *copy = exd_arena_alloc(arena, exd_size_add(bytes.size, 1), 1);
    if (!copy) return (exd_span){0};
    if (bytes.size > 0) memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = '\0';
    return (exd_span){copy, bytes.size};
}

void exd_arena_reset(exd_arena *arena) {
    struct exd_arena_chunk **largest = NULL;
    for (struct exd_arena_chunk **link = &arena->chunks; *link; link = &(*link)->next) {
        const size_t capacity = (*link)->capacity;
        if (capacity <= LARGEST_KEPT_CHUNK && (!largest || capacity > (*largest)->capacity))
            largest = link;
    }
    struct exd_arena_chunk *kept = largest ? *largest : NULL;
    if (kept) *largest = kept->next;
    exd_arena_clear(arena);
    if (!kept) return;
    kept->next = NULL;
    arena->chunks = kept;
    arena->next = (uint8_t *)(kept + 1);
    arena->available = kept->capacity - sizeof *kept;
    arena->footprint = kept->capacity;
}

void exd_arena_clear(exd_arena *arena) {
    struct exd_arena_chunk *chunk = arena->chunks;
    while (chunk) {
        struct exd_arena_chunk *next = chunk->next;
        exd_account_release(arena->account, (exd_block){(uint8_t *)chunk, chunk->capacity});
        chunk = next;
    }
    *arena = (exd_arena){.account = arena->account};
}
