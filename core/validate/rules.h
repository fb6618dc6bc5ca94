/* What a TFMD schema asks of records, in one environment. */
#ifndef EXD_VALIDATE_RULES_H
#define EXD_VALIDATE_RULES_H

#include "base/arena.h"
#include "base/array.h"
#include "validate/domain.h"
#include "wire/walk.h"

typedef enum exd_rule_status {
    EXD_RULE_ACTIVE,
    EXD_RULE_IGNORED,  /* It is deprecated, or the like: records may hold anything, or nothing. */
    EXD_RULE_EXCLUDED, /* From the environment: records must not hold it. */
} exd_rule_status;

typedef enum exd_measure { EXD_L_INFINITY, EXD_JENSEN_SHANNON } exd_measure;

enum { EXD_MEASURE_COUNT = EXD_JENSEN_SHANNON + 1 };

/* The rule for one key. Unless it is active, only `key`, `section` and `status` are set. */
typedef struct exd_rule {
    exd_span key;
    exd_key_section section;
    exd_rule_status status;

    exd_stored_type type; /* EXD_NO_KIND allows any. */
    double min_fraction;
    int64_t min_count;
    exd_bounds steps;  /* Of a feature list. */
    exd_bounds values; /* In a Feature. */
    /* The values in its shape, over all steps; 0 if it has none. */
    uint64_t shape_size;
    bool shape_needs_presence; /* Where `min_fraction` does not ask for that already. */
    const exd_domain *domain;
    double min_domain_mass;
    int64_t max_image_bytes;              /* Only an image_domain has it. */
    double thresholds[EXD_MEASURE_COUNT]; /* Infinite where there is none. */
} exd_rule;

/* A constraint of the schema that is not checked. */
typedef struct exd_unchecked {
    exd_span key; /* `data` is NULL if it concerns the whole schema. */
    exd_key_section section;
    const char *constraint; /* TFMD's name of the field. */
    const char *reason;
} exd_unchecked;

typedef EXD_ARRAY(exd_unchecked) exd_unchecked_list;

EXD_MUST_CHECK exd_error *exd_unchecked_add(exd_unchecked_list *list, const exd_unchecked *items,
                                            size_t count);
/* `rule` is NULL for the whole schema. Both texts outlive the list. */
EXD_MUST_CHECK exd_error *exd_note_unchecked(exd_unchecked_list *list, const exd_rule *rule,
                                             const char *constraint, const char *reason);

/* Immutable once it is read, so threads can share it. Start with {.arena.account = account}. */
typedef struct exd_rules {
    exd_span environment; /* `data` is NULL if there is none. */
    struct exd_rule_table {
        exd_keyset keys;
        exd_rule *rules; /* In the schema's order, by which `keys` numbers them. */
    } tables[EXD_SECTION_COUNT];
    exd_keyset categorical_keys[EXD_SECTION_COUNT]; /* Those whose numbers are categories. */
    exd_bounds list_sizes;                          /* Of ranking lists. */
    exd_unchecked_list unchecked;

    EXD_ARRAY(exd_domain *) domains;
    exd_arena arena;
} exd_rules;

/* Reads a schema in text or binary. One that contradicts itself is invalid_spec, and an
 * environment that it does not name is invalid_request. With no environment, all features apply.
 * Clear the rules after a failure too. */
EXD_MUST_CHECK exd_error *exd_rules_read(exd_rules *rules, exd_span schema, exd_span environment);
void exd_rules_clear(exd_rules *rules);

/* NULL if the schema lacks the key. */
static inline const exd_rule *exd_rules_find(const exd_rules *rules, exd_key_section section,
                                             exd_span key) {
    const size_t number = exd_keyset_find(&rules->tables[section].keys, key);
    return number == EXD_NO_KEY ? NULL : &rules->tables[section].rules[number];
}

#endif
