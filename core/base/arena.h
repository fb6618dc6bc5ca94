/* Allocations that never move and are freed together. Start with {.account = account}.
 * After a NULL result, exd_account_error(arena->account) says why. */
#ifndef EXD_BASE_ARENA_H
#define EXD_BASE_ARENA_H

#include "base/budget.h"
#include "base/size.h"

enum { EXD_ARENA_ALIGNMENT = 16 };

typedef struct exd_arena {
    exd_account *account;
    struct exd_arena_chunk *chunks;
    uint8_t *next;
    size_t available;
    size_t footprint;
} exd_arena;

void *exd_arena_alloc_slow(exd_arena *arena, size_t bytes);

/* Returns aligned, uninitialized memory. A count of 0 still gives a pointer. */
static inline void *exd_arena_alloc(exd_arena *arena, size_t count, size_t size) {
    const size_t bytes = exd_size_round_up(exd_size_mul(count, size), EXD_ARENA_ALIGNMENT);
    if (EXD_UNLIKELY(bytes >= arena->available)) return exd_arena_alloc_slow(arena, bytes);
    arena->available -= bytes;
    arena->next += bytes;
    return arena->next - bytes;
}

/* The same with EXD_BLOCK_ALIGNMENT, for the numbers of a tensor. */
static inline void *exd_arena_array(exd_arena *arena, size_t count, size_t size) {
    const size_t most_lead = EXD_BLOCK_ALIGNMENT - EXD_ARENA_ALIGNMENT;
    uint8_t *memory = exd_arena_alloc(arena, exd_size_add(exd_size_mul(count, size), most_lead), 1);
    return memory ? memory + -(uintptr_t)memory % EXD_BLOCK_ALIGNMENT : NULL;
}

void *exd_arena_zeroed(exd_arena *arena, size_t count, size_t size);
/* The copy is followed by a NUL. Its `data` is NULL if refused. */
exd_span exd_arena_copy(exd_arena *arena, exd_span bytes);
/* Makes the next `size` bytes of allocations come from one block, so that they cannot fail. */
EXD_MUST_CHECK bool exd_arena_reserve(exd_arena *arena, size_t size);
/* Frees all the allocations, but keeps some of the memory for the next ones. */
void exd_arena_reset(exd_arena *arena);
void exd_arena_clear(exd_arena *arena);

#endif
