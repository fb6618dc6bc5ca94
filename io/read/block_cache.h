/* Decoded blocks of which only some records have been wanted. Keeping them makes reading in order
 * take linear time, however small the batches are beside the blocks.
 *
 * It takes no lock. A thread takes a block out while it uses it, so another that wants the block
 * just then decodes a copy of its own. */
#ifndef EXD_IO_READ_BLOCK_CACHE_H
#define EXD_IO_READ_BLOCK_CACHE_H

#include <stdatomic.h>

#include "data/decoded_block.h"

/* Enough for every stripe that a block shuffle reads at once, on several threads. */
enum { EXD_CACHED_BLOCKS = 64 };
/* The latest block is kept even if it alone has more. */
#define EXD_CACHED_BYTES (256 * EXD_MIB)

/* The key of a block that is kept only for its memory, since fresh pages are slow. */
#define EXD_SPARE_BLOCK UINT64_MAX

/* It is on the plain heap, since it outlives any job's account. */
typedef struct exd_cached_block {
    uint64_t key; /* Set by the cache. */
    exd_decoded_block block;
} exd_cached_block;

/* Start with {0}. */
typedef struct exd_block_cache {
    _Atomic(exd_cached_block *) slots[EXD_CACHED_BLOCKS];
    atomic_uint_least64_t keys[EXD_CACHED_BLOCKS]; /* Hints, which only the block confirms. */
    atomic_size_t bytes;
    atomic_size_t victim_count; /* The slots are emptied in turn. */
} exd_block_cache;

/* The caller owns the result, which is NULL if there is no such block. */
exd_cached_block *exd_block_cache_take(exd_block_cache *cache, uint64_t key);
/* Takes a block that owns its records, or a spare one. Others may be freed to make space. */
void exd_block_cache_put(exd_block_cache *cache, uint64_t key, exd_cached_block *entry);
void exd_block_cache_clear(exd_block_cache *cache);

/* It accepts NULL. */
void exd_cached_block_free(exd_cached_block *entry);

#endif
