/* What one key holds, over any number of Features. */
#ifndef EXD_INSPECT_KEY_PROFILE_H
#define EXD_INSPECT_KEY_PROFILE_H

#include "base/arena.h"
#include "data/values.h"
#include "inspect/counters.h"
#include "inspect/images.h"
#include "stats/stats.h"
#include "wire/example.h"
#include "wire/walk.h"

enum { EXD_SAMPLE_VALUES = 4, EXD_SAMPLE_STRING_BYTES = 64 };

typedef struct exd_sample {
    exd_values values; /* Of a long string, only the start. */
    bool has_more;     /* The Feature has further values. */
} exd_sample;

typedef struct exd_key_profile {
    exd_span key;
    exd_key_section section;
    uint64_t present;      /* Records, or examples, that have the key, with or without a kind. */
    exd_int_range steps;   /* Of a feature list, in each of those records. */
    exd_counters counters; /* Over all steps or examples. */
    exd_sample sample;
    exd_stats *stats;          /* NULL unless the options ask for them. */
    exd_image_summary *images; /* Likewise, and if the key has no strings. */
} exd_key_profile;

static inline const char *exd_key_noun(const exd_key_profile *key) {
    return exd_section_noun(key->section);
}

/* Each function takes the arena that holds the key's profile. */

/* Counts a well-formed Feature, which may be a step. */
EXD_MUST_CHECK exd_error *exd_key_profile_add(exd_key_profile *key, const exd_value *feature,
                                              exd_arena *arena);
/* Counts Features that exd_read_scalars() takes. The key already has its sample. */
EXD_MUST_CHECK exd_error *exd_key_profile_add_scalars(exd_key_profile *key, exd_stored_type type,
                                                      const exd_span *features, size_t count,
                                                      exd_arena *arena);
/* Counts a feature list, whose steps have been added. */
void exd_key_profile_add_steps(exd_key_profile *key, int64_t count);
EXD_MUST_CHECK exd_error *exd_key_profile_merge(exd_key_profile *key, const exd_key_profile *later,
                                                exd_arena *arena);

#endif
