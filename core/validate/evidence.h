/* What a range of records has shown of each key: how they broke its rule, and where it was first
 * missing. Ranges merge in order, and the result does not depend on where they were split. */
#ifndef EXD_VALIDATE_EVIDENCE_H
#define EXD_VALIDATE_EVIDENCE_H

#include "base/array.h"
#include "validate/rules.h"

/* Numbers are -1 where they do not apply. */
typedef struct exd_value_location {
    const char *file; /* NULL for a request. */
    int64_t record;
    int64_t example;
    int64_t step;
} exd_value_location;

typedef enum exd_violation_kind {
    EXD_UNEXPECTED_KEY,
    EXD_WRONG_TYPE,
    EXD_WRONG_STEP_COUNT,
    EXD_WRONG_VALUE_COUNT,
    EXD_WRONG_SHAPE,
    EXD_IMAGE_TOO_LARGE, /* The extent's `values` is its bytes. */
    EXD_OUTSIDE_DOMAIN,
} exd_violation_kind;

enum { EXD_VIOLATION_KIND_COUNT = EXD_OUTSIDE_DOMAIN + 1, EXD_SHOWN_UNEXPECTED = 5 };

/* What a Feature or a feature list held. */
typedef struct exd_feature_extent {
    exd_stored_type type;
    int64_t steps;
    int64_t values; /* In each step; -1 if they differ, or one has no kind. */
} exd_feature_extent;

typedef struct exd_violation {
    uint64_t records;
    exd_value_location first;
    exd_feature_extent found; /* What the first of them held. */
    uint64_t last_record;     /* The ordinal of the last record that had this violation. */
} exd_violation;

/* The values outside a domain, with the first few distinct ones. */
typedef struct exd_unexpected_values {
    uint64_t count;
    size_t shown_count;
    uint64_t ids[EXD_SHOWN_UNEXPECTED];
    exd_short_text shown[EXD_SHOWN_UNEXPECTED];
} exd_unexpected_values;

/* A *holder* is what may have a key: an example for that section, and otherwise a record. */
typedef struct exd_key_evidence {
    exd_span key;
    exd_key_section section;
    const exd_rule *rule; /* NULL if the schema lacks the key. */
    exd_violation *violations[EXD_VIOLATION_KIND_COUNT];
    exd_unexpected_values *unexpected;

    uint64_t holders; /* The holders that have the key. */
    /* Records with at least one holder, all of which have the key. */
    uint64_t full_records;
    exd_value_location first_absence; /* The first holder that lacks the key, if any does. */
    uint64_t last_record, holders_in_record;
} exd_key_evidence;

typedef EXD_ARRAY(exd_key_evidence *) exd_key_evidence_array;

typedef struct exd_section_evidence {
    uint64_t holders;
    uint64_t records; /* That have a holder. */
    exd_value_location first_holder;
    exd_keyset numbers;
    exd_key_evidence_array keys; /* By number. */
    /* The keys that every holder so far has had. Only these can go missing for the first time, so
     * a record costs no more for the thousands of keys that it may lack. */
    exd_key_evidence_array always_present;
} exd_section_evidence;

/* After a NULL or false result, exd_account_error() of the arena's account says why. */
typedef struct exd_evidence {
    const exd_rules *rules;
    exd_section_evidence sections[EXD_SECTION_COUNT];
    exd_violation *wrong_list_size;
    /* A cache for the check: each key's evidence, by its number in the batch. */
    exd_key_evidence_array known;
    exd_arena arena;
} exd_evidence;

exd_evidence *exd_evidence_new(const exd_rules *rules, exd_account *account);
void exd_evidence_free(exd_evidence *evidence);

/* NULL if no record has named the key. */
const exd_key_evidence *exd_evidence_find(const exd_evidence *evidence, exd_key_section section,
                                          exd_span key);
/* Finds the key's evidence, or adds it. */
exd_key_evidence *exd_evidence_open(exd_evidence *evidence, exd_key_section which, exd_span name);

/* Counts a holder. Call it after all the holder's keys have been counted. */
void exd_evidence_end_holder(exd_section_evidence *section, exd_value_location holder);

/* Counts a violation for the record being read, once however often it occurs there. */
EXD_MUST_CHECK bool exd_evidence_note(exd_evidence *evidence, exd_violation **violation,
                                      exd_value_location location, exd_feature_extent found);
/* Counts a value outside the key's domain. Sets `*shown` to where its text goes, or to NULL. */
EXD_MUST_CHECK bool exd_evidence_note_unexpected(exd_evidence *evidence, exd_key_evidence *key,
                                                 uint64_t id, exd_short_text **shown);

EXD_MUST_CHECK bool exd_evidence_merge(exd_evidence *evidence, const exd_evidence *later);

/* The ordinal of the record being read, from 1. */
static inline uint64_t exd_evidence_record(const exd_evidence *evidence) {
    return evidence->sections[EXD_SECTION_FEATURES].records + 1;
}

#endif
