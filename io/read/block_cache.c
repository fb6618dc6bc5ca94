#include "io/read/block_cache.h"

#include <stdlib.h>

void exd_cached_block_free(exd_cached_block *entry) {
    if (entry) exd_decoded_block_clear(&entry->block);
    free(entry);
}

static size_t size_of(const exd_cached_block *entry) {
    return entry ? entry->block.storage.capacity + entry->block.ends.buffer.capacity : 0;
}

/* Returns what the slot held. */
static exd_cached_block *exchange(exd_block_cache *cache, size_t slot, exd_cached_block *entry) {
    cache->bytes += size_of(entry);
    if (entry) cache->keys[slot] = entry->key;
    exd_cached_block *old = atomic_exchange(&cache->slots[slot], entry);
    cache->bytes -= size_of(old);
    return old;
}

exd_cached_block *exd_block_cache_take(exd_block_cache *cache, uint64_t key) {
    for (size_t slot = 0; slot < EXD_CACHED_BLOCKS; slot++) {
        if (cache->keys[slot] != key) continue;
        exd_cached_block *entry = exchange(cache, slot, NULL);
        if (entry && entry->key == key) return entry;
        exd_cached_block_free(entry);
    }
    return NULL;
}

static size_t next_victim(exd_block_cache *cache) {
    return cache->victim_count++ % EXD_CACHED_BLOCKS;
}

static size_t choose_slot(exd_block_cache *cache) {
    for (size_t slot = 0; slot < EXD_CACHED_BLOCKS; slot++)
        if (!cache->slots[slot]) return slot;
    return next_victim(cache);
}

void exd_block_cache_put(exd_block_cache *cache, uint64_t key, exd_cached_block *entry) {
    entry->key = key;
    const size_t size = size_of(entry);
    for (size_t i = 0; i < EXD_CACHED_BLOCKS && cache->bytes + size > EXD_CACHED_BYTES; i++)
        exd_cached_block_free(exchange(cache, next_victim(cache), NULL));
    exd_cached_block_free(exchange(cache, choose_slot(cache), entry));
}

void exd_block_cache_clear(exd_block_cache *cache) {
    for (size_t slot = 0; slot < EXD_CACHED_BLOCKS; slot++)
        if (cache->slots[slot]) exd_cached_block_free(exchange(cache, slot, NULL));
}
