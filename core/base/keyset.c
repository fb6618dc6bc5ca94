#include "base/keyset.h"

#include <sys/auxv.h>

#include "base/compiler.h"
#include "base/size.h"
#include "base/span.h"

/* Open addressing with linear probing, at most half full. */
typedef struct slot {
    uint64_t hash;
    size_t ordinal; /* The key's number plus one; 0 marks a free slot. */
    exd_span key;
} slot;

static uint64_t random_seeds[2];
static const uint64_t digits_of_pi[2] = {0x243f6a8885a308d3, 0x13198a2e03707344};

static uint64_t fold_product(uint64_t a, uint64_t b) {
    __extension__ const unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The kernel hands every process 16 random bytes, which unlike getrandom() cannot fail. The C
 * library uses them too, so only a lossy mix of them is kept. */
__attribute__((constructor)) static void draw_seeds(void) {
    const uint8_t *random = (const uint8_t *)getauxval(AT_RANDOM); // NOLINT(*-no-int-to-ptr)
    random_seeds[0] = fold_product(exd_load64(random), exd_load64(random + 8));
    random_seeds[1] = fold_product(random_seeds[0], 0x9e3779b97f4a7c15);
}

static EXD_INLINE uint64_t absorb(const uint64_t seeds[2], uint64_t hash, const uint8_t *pair) {
    return fold_product(exd_load64(pair) ^ seeds[1], exd_load64(pair + 8) ^ hash);
}

static EXD_INLINE uint64_t conclude(const uint64_t seeds[2], uint64_t hash, uint64_t first,
                                    uint64_t last, size_t size) {
    return fold_product(fold_product(first ^ seeds[1], last ^ hash), seeds[1] ^ size);
}

static EXD_INLINE uint64_t hash_with(const uint64_t seeds[2], exd_span bytes) {
    const uint8_t *data = bytes.data;
    const size_t size = bytes.size;
    uint64_t hash = seeds[0];
    uint64_t first = 0;
    uint64_t last = 0;
    if (size >= 8) {
        for (size_t at = 0; size - at > 16; at += 16) hash = absorb(seeds, hash, data + at);
        first = exd_load64(data + (size > 16 ? size - 16 : 0));
        last = exd_load64(data + size - 8);
    } else if (size > 0) {
        first = __builtin_bswap64(exd_load_short(bytes)) >> (64 - 8 * size);
    }
    return conclude(seeds, hash, first, last, size);
}

uint64_t exd_hash(exd_span bytes) {
    return hash_with(random_seeds, bytes);
}

uint64_t exd_fixed_hash(exd_span bytes) {
    return hash_with(digits_of_pi, bytes);
}

/* Equals hash_with() for up to 16 bytes, but takes no branch on their number. */
static uint64_t hash_short_value(exd_span value) {
    const uint8_t *end = value.data + value.size;
    const uint64_t is_word = -(uint64_t)(value.size >= 8);
    const uint64_t word = exd_load64(end - exd_size_max(value.size, 8));
    const uint64_t few = __builtin_bswap64(word) & ~(UINT64_MAX << 8 * value.size % 64);
    return conclude(digits_of_pi, digits_of_pi[0], (word & is_word) | (few & ~is_word),
                    exd_load64(end - 8) & is_word, value.size);
}

/* Each product waits for the one before it, so a long value is hashed in several lanes. */
static uint64_t hash_long_value(exd_span value) {
    enum { LANES = 4, STRIDE = 16 * LANES };
    uint64_t lanes[LANES + 1] = {0};
    for (size_t i = 0; i < LANES; i++) lanes[i] = digits_of_pi[0] ^ value.size;
    for (; value.size >= STRIDE; exd_span_advance(&value, STRIDE)) {
        for (size_t i = 0; i < LANES; i++)
            lanes[i] = absorb(digits_of_pi, lanes[i], value.data + 16 * i);
    }
    lanes[LANES] = exd_fixed_hash(value);
    return exd_fixed_hash((exd_span){(const uint8_t *)lanes, sizeof lanes});
}

void exd_hash_values(const exd_span *values, size_t count, uint64_t *hashes) {
    for (size_t i = 0; i < count; i++) {
        const exd_span value = values[i];
        hashes[i] = value.size <= 16       ? hash_short_value(value)
                    : value.size < EXD_KIB ? exd_fixed_hash(value)
                                           : hash_long_value(value);
    }
}

/* The key's slot, or the free one where it belongs. */
static EXD_INLINE slot *probe(const exd_keyset *set, exd_span key, uint64_t hash) {
    slot *slots = (slot *)(void *)set->table.data;
    for (size_t at = hash;; at++) {
        slot *candidate = &slots[at & (set->capacity - 1)];
        if (candidate->ordinal == 0) return candidate;
        if (candidate->hash == hash && exd_key_equal(candidate->key, key)) return candidate;
    }
}

static bool grow(exd_keyset *set) {
    exd_keyset larger = *set;
    larger.capacity = exd_size_max(16, set->capacity * 2);
    larger.table = exd_account_allocate(set->account, larger.capacity * sizeof(slot));
    if (!larger.table.data) return false;
    memset(larger.table.data, 0, larger.capacity * sizeof(slot));

    const slot *slots = (const slot *)(void *)set->table.data;
    for (size_t i = 0; i < set->capacity; i++)
        if (slots[i].ordinal > 0) *probe(&larger, slots[i].key, slots[i].hash) = slots[i];
    exd_account_release(set->account, set->table);
    *set = larger;
    return true;
}

size_t exd_keyset_find(const exd_keyset *set, exd_span key) {
    if (set->count == 0) return EXD_NO_KEY;
    const slot *found = probe(set, key, hash_with(random_seeds, key));
    return found->ordinal > 0 ? found->ordinal - 1 : EXD_NO_KEY;
}

size_t exd_keyset_add(exd_keyset *set, exd_span key) {
    if (set->count >= set->capacity / 2 && !grow(set)) return EXD_NO_KEY;
    const uint64_t hash = exd_hash(key);
    slot *found = probe(set, key, hash);
    if (found->ordinal == 0) *found = (slot){.hash = hash, .ordinal = ++set->count, .key = key};
    return found->ordinal - 1;
}

void exd_keyset_clear(exd_keyset *set) {
    exd_account_release(set->account, set->table);
    *set = (exd_keyset){.account = set->account};
}
