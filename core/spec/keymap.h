/* Finds which wanted key, if any, an entry of a record has. It is the decoder's innermost step.
 *
 * A key's first 8 bytes, last 8 bytes and length choose a bucket, and most buckets are empty or
 * hold one key, so a lookup takes no loop and does not depend on the order of the entries. Keys
 * that share a bucket, by chance or by design, are found through a keyset instead. */
#ifndef EXD_SPEC_KEYMAP_H
#define EXD_SPEC_KEYMAP_H

#include "base/arena.h"
#include "base/keyset.h"
#include "base/size.h"
#include "base/span.h"

/* Four words that, overlapping as needed, cover a key of up to 32 bytes. */
typedef struct exd_key_words {
    uint64_t words[4];
    exd_span key;
} exd_key_words;

#define EXD_CROWDED_BUCKET UINT32_MAX

typedef struct exd_keymap {
    uint64_t multipliers[2];
    unsigned shift;
    uint32_t *buckets; /* 0, a key's number plus one, or EXD_CROWDED_BUCKET. */
    exd_key_words *keys;
    exd_keyset set;
} exd_keymap;

/* Builds the buckets for `keys`, which are those of `map->set`, in order. */
EXD_MUST_CHECK bool exd_keymap_build(exd_keymap *map, const exd_span *keys, exd_arena *arena);

/* Word `index` of a key; 3 is always its end. At least 8 bytes must be readable. */
static EXD_INLINE uint64_t exd_key_word(exd_span key, size_t index) {
    static const uint64_t masks[9] = {
        0,
        0xff,
        0xffff,
        0xffffff,
        0xffffffff,
        0xffffffffff,
        0xffffffffffff,
        0xffffffffffffff,
        0xffffffffffffffff,
    };
    const size_t width = exd_size_min(key.size, 8);
    const size_t last = key.size - width;
    return exd_load64(key.data + (index == 3 ? last : exd_size_min(8 * index, last))) &
           masks[width];
}

static EXD_INLINE size_t exd_keymap_bucket(const exd_keymap *map, uint64_t first, uint64_t last,
                                           size_t size) {
    return ((first + size) * map->multipliers[0] + last * map->multipliers[1]) >> map->shift;
}

/* The key's number, or EXD_NO_KEY. At least 8 bytes must be readable at `key.data`. */
static EXD_INLINE size_t exd_keymap_find(const exd_keymap *map, exd_span key) {
    const uint64_t first = exd_key_word(key, 0);
    const uint64_t last = exd_key_word(key, 3);
    const uint32_t bucket = map->buckets[exd_keymap_bucket(map, first, last, key.size)];
    if (bucket == 0) return EXD_NO_KEY;
    if (EXD_UNLIKELY(bucket == EXD_CROWDED_BUCKET)) return exd_keyset_find(&map->set, key);

    const exd_key_words *wanted = &map->keys[bucket - 1];
    if ((first ^ wanted->words[0]) | (last ^ wanted->words[3]) | (key.size ^ wanted->key.size) |
        (exd_key_word(key, 1) ^ wanted->words[1]) | (exd_key_word(key, 2) ^ wanted->words[2]))
        return EXD_NO_KEY;
    if (EXD_UNLIKELY(key.size > sizeof wanted->words) && !exd_span_equal(key, wanted->key))
        return EXD_NO_KEY;
    return bucket - 1;
}

#endif
