/* A spec compiled for decoding. */
#ifndef EXD_SPEC_PLAN_H
#define EXD_SPEC_PLAN_H

#include <stdatomic.h>

#include "data/column.h"
#include "spec/keymap.h"
#include "spec/spec.h"

/* A key to read into the column of the same index. Several features may share a slot. If one of
 * them needs its own column, the later feature gets an alias: a second slot that is filled from the
 * same cells. */
typedef struct exd_slot {
    exd_span key;
    exd_stored_type type;
    exd_layout layout;
    /* FIXED: the values in a row. LIST: what their count is a multiple of. STEPS: the values in
     * a step, or 0 for any number. */
    size_t width;
    bool is_required;
    /* A Feature with no kind counts as missing, except in the context of a SequenceExample. */
    bool no_kind_is_missing;
    bool has_own_column; /* No other feature reads the column. */
    bool is_converted;   /* By the feature's decode or cast. */
    exd_dtype dtype;     /* In the column. */
    size_t value_size;   /* The bytes there for each stored value; 0 if that varies. */
    /* The feature's pad_to, in what the row offsets count. SIZE_MAX if it has none. */
    size_t most_items;
    /* The bytes that each record takes, whatever it holds: its values or string offsets if FIXED,
     * else its offset and presence. At least 1, so that a limit on bytes bounds the time too. */
    size_t row_size;
    size_t default_string_size;      /* The bytes that a row gains from a default of strings. */
    const exd_values *default_value; /* As the column holds it; NULL if there is none. */
    const exd_feature *feature;      /* The first that reads the key. */
} exd_slot;

/* The slots that one feature reads. Its structure keys are its index keys or partitions. */
typedef struct exd_binding {
    size_t values;
    const exd_values *padding; /* The default of the slot `values`. */
    size_t *structure; /* One for each index key or partition; a UniformRowLength has `values`. */
} exd_binding;

struct exd_plan {
    atomic_size_t references;
    exd_spec spec; /* Its arena holds the rest of the plan. */
    size_t slot_count;
    exd_slot *slots;       /* Features, then feature lists, then aliases. */
    size_t key_count;      /* The slots before the aliases. */
    size_t *originals;     /* For each alias, its key's slot. */
    exd_keymap features;   /* Key to slot. */
    exd_keymap lists;      /* Key to slot, counted from the first feature list. */
    exd_binding *bindings; /* One for each feature. */
    size_t *dense_slots;   /* The slots that write a row even if the record lacks their key. */
    size_t dense_count;
    size_t *structured_features; /* Those that have index keys or partitions. */
    size_t structured_count;
    bool can_expand; /* Whether arrays or aliases can make a row far larger than its record. */
    bool has_images; /* They are arrays too. */
    /* Ranking form: these do the decoding, and the slots above only number their keys. A part
     * with no features has none. */
    exd_plan *parts[EXD_PART_COUNT];

    /* Sums over the slots, for sizing a batch. "Required" ones are FIXED, with no default. */
    size_t required_input; /* The fewest bytes in a good record. */
    size_t required_row_size;
    size_t optional_row_size;
    size_t default_string_size;
    size_t sparse_row_size; /* The part of the optional size that only row formats take up. */
    size_t growing_array_count;
    size_t rereading_count; /* The features whose values an earlier feature also reads. */
};

static inline size_t exd_plan_original(const exd_plan *plan, size_t alias) {
    return plan->originals[alias - plan->key_count];
}

/* Validates and compiles `spec`, which it takes and leaves empty, even on failure. The plan
 * retains the account of the spec's arena and keeps its memory there. */
EXD_MUST_CHECK exd_error *exd_plan_from_spec(exd_spec *spec, exd_plan **out);

/* exd_plan_compile() on an account, which nothing else may use once the plan is shared. */
EXD_MUST_CHECK exd_error *exd_plan_from_json(exd_span json, exd_account *account, exd_plan **out);

/* The slot that reads a key of the features, or of the sequences; or EXD_NO_KEY. */
size_t exd_plan_slot_of(const exd_plan *plan, exd_span key, bool is_sequence);

exd_plan *exd_plan_retain(exd_plan *plan);
const exd_spec *exd_plan_spec(const exd_plan *plan);

#endif
