#include "base/pool.h"

#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/size.h"

static const size_t huge_page = 2 * EXD_MIB;

/* Under a sanitizer no block is mapped. AddressSanitizer checks only the heap. ThreadSanitizer does
 * not see mremap(), and takes two blocks that had the same address in turn for one. */
#if !defined(__has_feature)
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) ||                               \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
enum { MAPS_BLOCKS = false };
#else
enum { MAPS_BLOCKS = true };
#endif

static bool is_mapped(size_t capacity) {
    return MAPS_BLOCKS && capacity >= EXD_LARGE_BLOCK;
}

size_t exd_block_capacity_for(size_t size) {
    if (size < EXD_POOLED_BLOCK) return exd_size_max(size, 1);
    const size_t eighth = (size_t)1 << (60 - __builtin_clzll(size));
    return exd_size_round_up(size, eighth);
}

/* glibc's memalign() is slow and fragments the heap, so the block is placed in a larger one, after
 * a byte that says how far in. AddressSanitizer must see its true ends. */
static exd_block on_heap(size_t capacity) {
    uint8_t *data = MAPS_BLOCKS ? malloc(capacity + EXD_BLOCK_ALIGNMENT)
                                : memalign(EXD_BLOCK_ALIGNMENT, capacity);
    if (!data) return (exd_block){0};
    if (MAPS_BLOCKS) {
        const uint8_t lead = EXD_BLOCK_ALIGNMENT - (uintptr_t)data % EXD_BLOCK_ALIGNMENT;
        data += lead;
        data[-1] = lead;
    }
    return (exd_block){data, capacity};
}

static void free_on_heap(uint8_t *data) {
    if (data) free(MAPS_BLOCKS ? data - data[-1] : data);
}

static exd_block mapped(void *data, size_t capacity) {
    if (data == MAP_FAILED) return (exd_block){0};
    /* Huge pages fault in several times faster. It is only advice, so a refusal is harmless. */
    if (capacity >= huge_page) (void)madvise(data, capacity, MADV_HUGEPAGE);
    return (exd_block){data, capacity};
}

exd_block exd_block_new(size_t capacity) {
    if (!is_mapped(capacity)) return on_heap(capacity);
    return mapped(mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                  capacity);
}

exd_block exd_block_remap(exd_block block, size_t capacity) {
    if (is_mapped(capacity))
        return mapped(mremap(block.data, block.capacity, capacity, MREMAP_MAYMOVE), capacity);
    const exd_block larger = on_heap(capacity);
    if (!larger.data) return larger;
    memcpy(larger.data, block.data, block.capacity);
    free_on_heap(block.data);
    return larger;
}

void exd_block_free(exd_block block) {
    if (!is_mapped(block.capacity)) {
        free_on_heap(block.data);
    } else {
        (void)munmap(block.data, block.capacity);
    }
}

static exd_block remove_at(exd_pool *pool, size_t index) {
    const exd_block block = pool->blocks[index];
    pool->count--;
    pool->size -= block.capacity;
    memmove(&pool->blocks[index], &pool->blocks[index + 1], (pool->count - index) * sizeof block);
    return block;
}

exd_block exd_pool_take(exd_pool *pool, size_t capacity) {
    size_t best = pool->count;
    size_t best_capacity = exd_size_add(capacity, capacity / 2);
    /* Among equals the newest wins, as the likeliest to be in a cache still. */
    for (size_t i = 0; i < pool->count; i++) {
        const size_t offered = pool->blocks[i].capacity;
        if (offered < capacity || offered > best_capacity) continue;
        best = i;
        best_capacity = offered;
    }
    return best < pool->count ? remove_at(pool, best) : (exd_block){0};
}

void exd_pool_put(exd_pool *pool, exd_block block) {
    if (pool->count == EXD_POOL_SLOTS) exd_block_free(remove_at(pool, 0));
    pool->blocks[pool->count++] = block;
    pool->size += block.capacity;
}

void exd_pool_trim(exd_pool *pool, size_t size) {
    while (pool->size > size) exd_block_free(remove_at(pool, 0));
}
