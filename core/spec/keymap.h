/* Finds which wanted key, if any, an entry of a record has. It is the decoder's innermost step.
 *
 * A key's length and two of its words choose a bucket, and most buckets are empty or hold one key,
 * so a lookup takes no loop and does not depend on the order of the entries. For each length, the
 * two words are those in which the wanted keys begin and cease to differ. Keys that share a bucket,
 * by chance or by design, are found through a keyset instead. */
#ifndef EXD_SPEC_KEYMAP_H
#define EXD_SPEC_KEYMAP_H

#include "base/arena.h"
#include "base/keyset.h"
#include "base/span.h"

enum { EXD_FAST_KEY_SIZES = 128, EXD_KEY_WORDS = 4 };

typedef struct exd_known_key {
    uint64_t words[EXD_KEY_WORDS];
    size_t covered_size; /* The key's size if the words cover it; else no key's size. */
    size_t number;
    exd_span key; /* `data` is NULL in the stand-in for a bucket of several keys. */
} exd_known_key;

typedef struct exd_keymap {
    uint64_t multiplier;
    unsigned shift;
    bool has_long_keys; /* Longer than their hashed words. */
    const exd_known_key **buckets;
    exd_keyset set;
    /* For each size of key, where its words lie and which bytes of a word belong to it. The first
     * two words are hashed, and cover a key of up to 16 bytes; all four cover one of up to 32. */
    uint8_t word_at[EXD_FAST_KEY_SIZES][EXD_KEY_WORDS];
    uint64_t word_mask[EXD_FAST_KEY_SIZES];
} exd_keymap;

/* Builds the buckets for `keys`, which are those of `map->set`, in order. */
EXD_MUST_CHECK bool exd_keymap_build(exd_keymap *map, const exd_span *keys, exd_arena *arena);

static EXD_INLINE size_t exd_keymap_bucket(const exd_keymap *map, uint64_t first, uint64_t second,
                                           size_t size) {
    /* The rotation keeps a short key's two words, which are the same, from cancelling. */
    return ((first + size) ^ (second << 29 | second >> 35)) * map->multiplier >> map->shift;
}

size_t exd_keymap_find_uncovered(const exd_keymap *map, const exd_known_key *known, exd_span key);

/* The first half of a lookup, which takes no branch. */
typedef struct exd_hashed_key {
    const exd_known_key *known; /* What the key's bucket holds. If NULL, the key is not wanted. */
    uint64_t first, second;     /* The key's hashed words. */
} exd_hashed_key;

/* The key is shorter than EXD_FAST_KEY_SIZES, and at least 8 bytes are readable at its start.
 * `has_long_keys` is the map's, for a caller to make constant. */
static EXD_INLINE exd_hashed_key exd_keymap_hash(const exd_keymap *map, bool has_long_keys,
                                                 exd_span key) {
    const uint8_t *at = map->word_at[key.size];
    const uint64_t mask = map->word_mask[key.size];
    const uint64_t first = exd_load64(key.data + (has_long_keys ? at[0] : 0)) & mask;
    const uint64_t second = exd_load64(key.data + at[1]) & mask;
    return (exd_hashed_key){.known = map->buckets[exd_keymap_bucket(map, first, second, key.size)],
                            .first = first,
                            .second = second};
}

/* The second half, for a key that has a `known`. Returns the key's number, or EXD_NO_KEY. */
static EXD_INLINE size_t exd_keymap_confirm(const exd_keymap *map, bool has_long_keys,
                                            const exd_hashed_key *hashed, exd_span key) {
    const exd_known_key *known = hashed->known;
    if (EXD_UNLIKELY(known->covered_size != key.size))
        return exd_keymap_find_uncovered(map, known, key);

    if (EXD_UNLIKELY(hashed->first != known->words[0])) return EXD_NO_KEY;
    if (EXD_UNLIKELY(hashed->second != known->words[1])) return EXD_NO_KEY;
    if (has_long_keys) {
        const uint8_t *at = map->word_at[key.size];
        const uint64_t mask = map->word_mask[key.size];
        if (EXD_UNLIKELY((exd_load64(key.data + at[2]) & mask) != known->words[2]))
            return EXD_NO_KEY;
        if (EXD_UNLIKELY((exd_load64(key.data + at[3]) & mask) != known->words[3]))
            return EXD_NO_KEY;
    }
    if (known->number == EXD_NO_KEY) __builtin_unreachable(); /* Spares the caller its test. */
    return known->number;
}

static EXD_INLINE size_t exd_keymap_find(const exd_keymap *map, bool has_long_keys, exd_span key) {
    const exd_hashed_key hashed = exd_keymap_hash(map, has_long_keys, key);
    return hashed.known ? exd_keymap_confirm(map, has_long_keys, &hashed, key) : EXD_NO_KEY;
}

#endif
