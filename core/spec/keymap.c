#include "spec/keymap.h"

#include "base/size.h"
#include "base/vector.h"

enum { WORD = 8, HASHED_SIZE = 2 * WORD, COVERED_SIZE = EXD_KEY_WORDS * WORD };
enum { BUCKETS_PER_KEY = 16, FEWEST_BITS = 8, MOST_BITS = 19, MOST_ATTEMPTS = 16 };

static const exd_known_key several_keys = {.covered_size = SIZE_MAX};

/* For keys that their words do not cover. Unlike memcmp(), it takes no branch on their size. */
static bool are_equal(const uint8_t *a, const uint8_t *b, size_t size) {
    exd_vector difference = {0};
    for (size_t start = 0; start < EXD_FAST_KEY_SIZES; start += EXD_VECTOR_SIZE) {
        const size_t at = exd_size_min(start, size - EXD_VECTOR_SIZE);
        difference |= exd_vector_load(a + at) ^ exd_vector_load(b + at);
    }
    return !exd_mask_any(difference != 0);
}

size_t exd_keymap_find_uncovered(const exd_keymap *map, const exd_known_key *known, exd_span key) {
    if (known == &several_keys) return exd_keyset_find(&map->set, key);
    const bool is_known =
        known->key.size == key.size && are_equal(known->key.data, key.data, key.size);
    return is_known ? known->number : EXD_NO_KEY;
}

/* The bytes in which the keys of one size differ lie from `first` to `last`, if there are any. */
typedef struct variation {
    const uint8_t *sample;
    uint8_t first, last;
} variation;

static void add_variation(variation *of_size, exd_span key) {
    if (!of_size->sample) *of_size = (variation){.sample = key.data, .first = UINT8_MAX};
    for (size_t at = 0; at < key.size; at++) {
        if (key.data[at] == of_size->sample[at]) continue;
        if (at < of_size->first) of_size->first = (uint8_t)at;
        if (at > of_size->last) of_size->last = (uint8_t)at;
    }
}

static void choose_words(exd_keymap *map, size_t size, variation varied) {
    const size_t last_word = size > WORD ? (size - 1) / WORD : 0;
    size_t words[EXD_KEY_WORDS] = {0, last_word};
    if (size > HASHED_SIZE && varied.sample && varied.first <= varied.last) {
        words[0] = varied.first / WORD;
        words[1] = varied.last / WORD;
        if (words[0] == words[1]) words[1] = words[0] < last_word ? last_word : 0;
    }
    for (size_t word = 0, count = 2; count < EXD_KEY_WORDS; word++) {
        if (word != words[0] && word != words[1]) words[count++] = word;
    }
    map->word_mask[size] = size < WORD ? ~(UINT64_MAX << 8 * size) : UINT64_MAX;
    /* A word that would pass the key's end is moved back to end with it. */
    for (size_t i = 0; i < EXD_KEY_WORDS; i++)
        map->word_at[size][i] =
            (uint8_t)exd_size_min(words[i] * WORD, exd_size_max(size, WORD) - WORD);
}

static void choose_all_words(exd_keymap *map, const exd_span *keys) {
    variation varied[EXD_FAST_KEY_SIZES] = {0};
    for (const exd_span *key = keys; key < keys + map->set.count; key++) {
        if (key->size <= HASHED_SIZE || key->size >= EXD_FAST_KEY_SIZES) continue;
        add_variation(&varied[key->size], *key);
        map->has_long_keys = true;
    }
    for (size_t size = 0; size < EXD_FAST_KEY_SIZES; size++) choose_words(map, size, varied[size]);
}

static exd_known_key describe(const exd_keymap *map, exd_span key, size_t number) {
    uint8_t padded[EXD_FAST_KEY_SIZES] = {0};
    memcpy(padded, key.data, key.size);
    exd_known_key known = {
        .covered_size = key.size <= COVERED_SIZE ? key.size : SIZE_MAX,
        .number = number,
        .key = key,
    };
    for (size_t i = 0; i < EXD_KEY_WORDS; i++)
        known.words[i] = exd_load64(padded + map->word_at[key.size][i]);
    return known;
}

/* Hashes the keys with this attempt's multiplier, and returns the count of collisions. */
static size_t fill_buckets(exd_keymap *map, const exd_known_key *keys, size_t count,
                           uint8_t attempt) {
    map->multiplier = exd_hash((exd_span){&attempt, 1}) | 1;
    memset(map->buckets, 0, sizeof *map->buckets << (64 - map->shift));
    size_t collisions = 0;
    for (const exd_known_key *key = keys; key < keys + count; key++) {
        const exd_known_key **bucket =
            &map->buckets[exd_keymap_bucket(map, key->words[0], key->words[1], key->key.size)];
        collisions += *bucket != NULL;
        *bucket = *bucket ? &several_keys : key;
    }
    return collisions;
}

bool exd_keymap_build(exd_keymap *map, const exd_span *keys, exd_arena *arena) {
    exd_known_key *known = exd_arena_alloc(arena, map->set.count, sizeof *known);
    if (!known) return false;
    choose_all_words(map, keys);
    size_t count = 0;
    for (size_t i = 0; i < map->set.count; i++) {
        if (keys[i].size < EXD_FAST_KEY_SIZES) known[count++] = describe(map, keys[i], i);
    }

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
