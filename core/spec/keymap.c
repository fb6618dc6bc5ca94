#include "spec/keymap.h"

enum { COVERED_SIZE = 32 };
enum { BUCKETS_PER_KEY = 16, FEWEST_BITS = 8, MOST_BITS = 19, MOST_ATTEMPTS = 16 };

/* A word lies at `wanted`, or as near it as the key's size allows. */
#define WORD_AT(wanted, n) ((uint16_t)((n) < 8 ? 0 : (n)-8 < (wanted) ? (n)-8 : (wanted)))
#define COVER(n)                                                                                   \
    {                                                                                              \
        (n) < 8 ? ~(UINT64_MAX << 8 * ((n) % 8)) : UINT64_MAX, WORD_AT(8, n), WORD_AT(16, n),      \
            WORD_AT(128, n)                                                                        \
    }
#define COVER_4(n) COVER(n), COVER((n) + 1), COVER((n) + 2), COVER((n) + 3)
#define COVER_16(n) COVER_4(n), COVER_4((n) + 4), COVER_4((n) + 8), COVER_4((n) + 12)
#define COVER_64(n) COVER_16(n), COVER_16((n) + 16), COVER_16((n) + 32), COVER_16((n) + 48)

const exd_key_cover exd_key_covers[EXD_QUICK_KEY_SIZES] = {COVER_64(0), COVER_64(64)};

static const exd_known_key several_keys = {.covered_size = SIZE_MAX};

size_t exd_keymap_find_uncovered(const exd_keymap *map, const exd_known_key *known, exd_span key) {
    if (known == &several_keys) return exd_keyset_find(&map->set, key);
    return exd_span_equal(known->key, key) ? known->number : EXD_NO_KEY;
}

static exd_known_key describe(exd_span key, size_t number) {
    uint8_t padded[EXD_QUICK_KEY_SIZES] = {0};
    memcpy(padded, key.data, key.size);
    const exd_key_cover *cover = &exd_key_covers[key.size];
    return (exd_known_key){
        .first = exd_load64(padded),
        .second = exd_load64(padded + cover->second),
        .third = exd_load64(padded + cover->third),
        .last = exd_load64(padded + cover->last),
        .covered_size = key.size <= COVERED_SIZE ? key.size : SIZE_MAX,
        .number = number,
        .key = key,
    };
}

/* Hashes the keys in the given attempt's way, and counts the collisions. */
static size_t fill_buckets(exd_keymap *map, const exd_known_key *keys, size_t count,
                           uint8_t attempt) {
    map->multiplier = exd_hash((exd_span){&attempt, 1}) | 1;
    memset(map->buckets, 0, sizeof *map->buckets << (64 - map->shift));
    size_t collisions = 0;
    for (const exd_known_key *key = keys; key < keys + count; key++) {
        const exd_known_key **bucket =
            &map->buckets[exd_keymap_bucket(map, key->first, key->last, key->key.size)];
        collisions += *bucket != NULL;
        *bucket = *bucket ? &several_keys : key;
    }
    return collisions;
}

bool exd_keymap_build(exd_keymap *map, const exd_span *keys, exd_arena *arena) {
    exd_known_key *known = exd_arena_alloc(arena, map->set.count, sizeof *known);
    if (!known) return false;
    size_t count = 0;
    for (size_t i = 0; i < map->set.count; i++) {
        if (keys[i].size < EXD_QUICK_KEY_SIZES) known[count++] = describe(keys[i], i);
    }

    for (size_t i = 0; i < count; i++) map->has_long_keys |= known[i].key.size > 16;
    unsigned bits = FEWEST_BITS;
    while (bits < MOST_BITS && (size_t)1 << bits < count * BUCKETS_PER_KEY) bits++;
    map->shift = 64 - bits;
    map->buckets = exd_arena_alloc(arena, (size_t)1 << bits, sizeof *map->buckets);
    if (!map->buckets) return false;

    uint8_t best = 0;
    size_t fewest = SIZE_MAX;
    for (unsigned attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        const size_t collisions = fill_buckets(map, known, count, (uint8_t)attempt);
        if (collisions == 0) return true;
        if (collisions < fewest) {
            fewest = collisions;
            best = (uint8_t)attempt;
        }
    }
    fill_buckets(map, known, count, best);
    return true;
}
