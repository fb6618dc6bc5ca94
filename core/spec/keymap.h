/* Finds which wanted key, if any, an entry of a record has. It is the decoder's innermost step.
 *
 * A key's first 8 bytes, last 8 bytes and length choose a bucket, and most buckets are empty or
 * hold one key, so a lookup takes no loop and does not depend on the order of the entries. Keys
 * that share a bucket, by chance or by design, are found through a keyset instead. */
#ifndef EXD_SPEC_KEYMAP_H
#define EXD_SPEC_KEYMAP_H

#include "base/arena.h"
#include "base/keyset.h"
#include "base/span.h"

enum { EXD_QUICK_KEY_SIZES = 128 };

/* Four words, overlapping as needed, cover a key of up to 32 bytes. For one size of key, this is
 * where the three after the first lie, and which bytes of a word belong to the key. */
typedef struct exd_key_cover {
    uint64_t mask;
    uint16_t second, third;
    uint32_t last;
} exd_key_cover;

extern const exd_key_cover exd_key_covers[EXD_QUICK_KEY_SIZES]
    __attribute__((visibility("hidden")));

typedef struct exd_known_key {
    uint64_t first, second, third, last;
    size_t covered_size; /* The key's size if the words cover it; else no key's size. */
    size_t number;
    exd_span key; /* `data` is NULL in the stand-in for a bucket of several keys. */
} exd_known_key;

typedef struct exd_keymap {
    uint64_t multiplier;
    unsigned shift;
    bool has_long_keys; /* Longer than their first and last words. */
    const exd_known_key **buckets;
    exd_keyset set;
} exd_keymap;

/* Builds the buckets for `keys`, which are those of `map->set`, in order. */
EXD_MUST_CHECK bool exd_keymap_build(exd_keymap *map, const exd_span *keys, exd_arena *arena);

static EXD_INLINE size_t exd_keymap_bucket(const exd_keymap *map, uint64_t first, uint64_t last,
                                           size_t size) {
    /* The rotation keeps a short key's two words, which are the same, from cancelling. */
    return ((first + size) ^ (last << 29 | last >> 35)) * map->multiplier >> map->shift;
}

size_t exd_keymap_find_uncovered(const exd_keymap *map, const exd_known_key *known, exd_span key);

/* The key's number, or EXD_NO_KEY. The key is shorter than EXD_QUICK_KEY_SIZES, and at least 8
 * bytes are readable at its start. */
static EXD_INLINE size_t exd_keymap_find(const exd_keymap *map, exd_span key) {
    const exd_key_cover *cover = &exd_key_covers[key.size];
    const uint64_t first = exd_load64(key.data) & cover->mask;
    const uint64_t last = exd_load64(key.data + cover->last) & cover->mask;
    const exd_known_key *known = map->buckets[exd_keymap_bucket(map, first, last, key.size)];
    if (!known) return EXD_NO_KEY;
    if (EXD_UNLIKELY(known->covered_size != key.size))
        return exd_keymap_find_uncovered(map, known, key);

    if (first != known->first || last != known->last) return EXD_NO_KEY;
    if (map->has_long_keys && ((exd_load64(key.data + cover->second) ^ known->second) |
                               (exd_load64(key.data + cover->third) ^ known->third)) &
                                  cover->mask)
        return EXD_NO_KEY;
    if (known->number == EXD_NO_KEY) __builtin_unreachable(); /* Spares the caller its test. */
    return known->number;
}

#endif
