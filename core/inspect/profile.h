/* What each key holds, over any number of records, in memory that grows only with the keys. */
#ifndef EXD_INSPECT_PROFILE_H
#define EXD_INSPECT_PROFILE_H

#include "inspect/checker.h"
#include "inspect/key_slots.h"

typedef struct exd_list_counts {
    uint64_t examples;
    exd_int_range sizes;
} exd_list_counts;

typedef struct exd_profile_options {
    bool has_spec; /* The records are checked against one. */
    bool has_stats;
    exd_image_reading images;
    bool is_compared; /* The statistics will be compared with those of another profile. */
    /* For each section, the keys whose numbers are then categories; or NULL. */
    const exd_keyset *categorical_keys;
    const exd_checker *checker; /* Or NULL. It must outlive the profile. */
    bool only_checks;           /* Keys are found and checked, but nothing is counted. */
} exd_profile_options;

typedef struct exd_profile {
    /* Set these before the first record. */
    exd_profile_options options;
    bool is_of_ranking_lists;

    uint64_t record_count; /* Of well-formed records: the others leave no trace. */
    exd_list_counts lists;
    void *checker_state; /* The checker's, once there is a record. */
    exd_image_context image_context;
    exd_findings broken_images; /* One for each record and key, if the options check images. */
    /* Set by exd_profile_finish(): section by section, each in order of key. */
    const exd_key_profile **keys;
    size_t key_count;

    exd_key_slots slots;
    exd_key_slot *first_slot;    /* Of the latest record. */
    exd_key_slot **recent_slots; /* By a quick hash, once keys have changed their order. */
    uint64_t holder_count;       /* Of all records and examples, malformed ones too. */
    EXD_ARRAY(struct exd_found_key) found; /* The keys of the record being read. */
    EXD_ARRAY(exd_checked_key) checked;    /* The same, as the checker takes them. */
} exd_profile;

void exd_profile_init(exd_profile *profile, exd_account *account);

/* Adds a record. If any part of it is not valid protobuf, the result is malformed_record at
 * `location`, and the profile stays usable. Unless it only checks, the profile borrows the
 * record until it is prepared or finished. */
EXD_MUST_CHECK exd_error *exd_profile_add(exd_profile *profile, exd_span record,
                                          exd_location location);
/* Call this after the last record, before the profile is merged into another. It does the part of
 * the merge's work that can run on any thread. */
EXD_MUST_CHECK exd_error *exd_profile_prepare(exd_profile *profile);
/* Adds later records, of which it copies what it keeps, and takes on their options. A profile
 * takes records or merges, never both. */
EXD_MUST_CHECK exd_error *exd_profile_merge(exd_profile *profile, const exd_profile *later);
EXD_MUST_CHECK exd_error *exd_profile_finish(exd_profile *profile);
void exd_profile_clear(exd_profile *profile);

/* NULL if no record has the key. */
const exd_key_profile *exd_profile_find(const exd_profile *profile, exd_key_section section,
                                        exd_span key);

/* Returns the number of the key's possible *holders*: examples for that section, and otherwise
 * records. */
static inline uint64_t exd_profile_holders(const exd_profile *profile, const exd_key_profile *key) {
    return key->section == EXD_SECTION_EXAMPLES ? profile->lists.examples : profile->record_count;
}

/* Whether any record has a feature list. The profile is finished. */
static inline bool exd_profile_is_sequence(const exd_profile *profile) {
    return profile->key_count > 0 &&
           profile->keys[profile->key_count - 1]->section == EXD_SECTION_FEATURE_LISTS;
}

static inline const char *exd_profile_record_type(const exd_profile *profile) {
    if (profile->is_of_ranking_lists) return "ExampleListWithContext";
    return exd_profile_is_sequence(profile) ? "SequenceExample" : "Example";
}

#endif
