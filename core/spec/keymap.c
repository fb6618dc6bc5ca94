#include "spec/keymap.h"

enum { BUCKETS_PER_KEY = 16, FEWEST_BITS = 8, MOST_BITS = 20, MOST_ATTEMPTS = 16 };

static exd_key_words words_of(exd_span key) {
    uint8_t padded[8] = {0};
    exd_span readable = key;
    if (key.size < sizeof padded) readable.data = memcpy(padded, key.data, key.size);
    exd_key_words words = {.key = key};
    for (size_t i = 0; i < EXD_COUNT_OF(words.words); i++)
        words.words[i] = exd_key_word(readable, i);
    return words;
}

/* Hashes the keys in the given attempt's way, and counts the collisions. */
static size_t fill_buckets(exd_keymap *map, size_t bucket_count, uint8_t attempt) {
    for (uint8_t i = 0; i < 2; i++)
        map->multipliers[i] = exd_hash((exd_span){(const uint8_t[]){attempt, i}, 2}) | 1;
    memset(map->buckets, 0, bucket_count * sizeof *map->buckets);

    size_t collisions = 0;
    for (size_t i = 0; i < map->set.count; i++) {
        const exd_key_words *key = &map->keys[i];
        uint32_t *bucket =
            &map->buckets[exd_keymap_bucket(map, key->words[0], key->words[3], key->key.size)];
        collisions += *bucket != 0;
        *bucket = *bucket ? EXD_CROWDED_BUCKET : (uint32_t)i + 1;
    }
    return collisions;
}

bool exd_keymap_build(exd_keymap *map, const exd_span *keys, exd_arena *arena) {
    const size_t count = map->set.count;
    unsigned bits = FEWEST_BITS;
    while (bits < MOST_BITS && (size_t)1 << bits < count * BUCKETS_PER_KEY) bits++;
    const size_t bucket_count = (size_t)1 << bits;

    map->shift = 64 - bits;
    map->buckets = exd_arena_alloc(arena, bucket_count, sizeof *map->buckets);
    map->keys = map->buckets ? exd_arena_alloc(arena, count, sizeof *map->keys) : NULL;
    if (!map->keys) return false;
    for (size_t i = 0; i < count; i++) map->keys[i] = words_of(keys[i]);

    uint8_t best = 0;
    size_t fewest = SIZE_MAX;
    for (uint8_t attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        const size_t collisions = fill_buckets(map, bucket_count, attempt);
        if (collisions == 0) return true;
        if (collisions < fewest) {
            fewest = collisions;
            best = attempt;
        }
    }
    fill_buckets(map, bucket_count, best);
    return true;
}
