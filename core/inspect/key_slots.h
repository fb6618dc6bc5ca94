/* The keys that a profile has seen, each in a slot that never moves. */
#ifndef EXD_INSPECT_KEY_SLOTS_H
#define EXD_INSPECT_KEY_SLOTS_H

#include "base/array.h"
#include "base/keyset.h"
#include "inspect/key_profile.h"

/* More distinct keys than this, or more bytes in them, is limit_exceeded. */
enum { EXD_PROFILE_MAX_KEYS = 100000, EXD_PROFILE_MAX_KEY_BYTES = 16 << 20 };

typedef struct exd_key_slot {
    /* For reading records, as `profile.c` does. */
    struct exd_key_slot *next;   /* The key that last came after it. */
    uint64_t holder;             /* The number of the last record or example that had it, from 1. */
    size_t position;             /* Among the keys of that record. */
    exd_stored_type scalar_type; /* Of the Features that `scalars` buffers. */
    uint32_t scalar_count;
    uint32_t scalar_limit; /* They are counted when there are this many. */
    exd_span *scalars;

    exd_key_profile profile;
    size_t number; /* In order of arrival. */
    exd_location first_location;
} exd_key_slot;

typedef struct exd_key_slots {
    exd_arena arena;
    size_t key_bytes;
    EXD_ARRAY(exd_key_slot *) all; /* By number. */
    struct {
        exd_keyset keys;
        EXD_ARRAY(exd_key_slot *) slots; /* The slot of each key. */
    } sections[EXD_SECTION_COUNT];
} exd_key_slots;

void exd_key_slots_init(exd_key_slots *slots, exd_account *account);
void exd_key_slots_clear(exd_key_slots *slots);

static inline size_t exd_key_slots_count(const exd_key_slots *slots) {
    return exd_array_count(&slots->all);
}

static inline exd_key_slot *exd_key_slots_at(const exd_key_slots *slots, size_t number) {
    return slots->all.items[number];
}

/* NULL if the key has none. */
static inline exd_key_slot *exd_key_slots_find(const exd_key_slots *slots, exd_key_section section,
                                               exd_span key) {
    const size_t number = exd_keyset_find(&slots->sections[section].keys, key);
    if (number == EXD_NO_KEY) return NULL;
    return slots->sections[section].slots.items[number];
}

/* Appends a slot for a new key. `location` is the first record that has it. */
EXD_MUST_CHECK exd_error *exd_key_slots_add(exd_key_slots *slots, exd_key_section section,
                                            exd_span key, const exd_location *location,
                                            bool has_stats);

#endif
