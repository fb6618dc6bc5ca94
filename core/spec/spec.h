/* The one model of a spec, which every form and importer produces. */
#ifndef EXD_SPEC_SPEC_H
#define EXD_SPEC_SPEC_H

#include "base/arena.h"
#include "data/encoding.h"
#include "data/values.h"

enum { EXD_MAX_FEATURES = 1 << 20 };

typedef enum exd_spec_form {
    EXD_OP_FORM,
    EXD_FEATURE_FORM,
    EXD_SEQUENCE_FORM,
    EXD_RANKING_FORM,
} exd_spec_form;

/* The classes of tf.io. In op form, a dense key is a FixedLenFeature, or with a leading -1 a
 * FixedLenSequenceFeature of the remaining dimensions; a sparse key is a VarLenFeature. */
typedef enum exd_feature_kind {
    EXD_FIXED_LEN_FEATURE,
    EXD_FIXED_LEN_SEQUENCE_FEATURE,
    EXD_VAR_LEN_FEATURE,
    EXD_SPARSE_FEATURE,
    EXD_RAGGED_FEATURE,
} exd_feature_kind;

typedef enum exd_partition_kind {
    EXD_ROW_SPLITS,
    EXD_ROW_LENGTHS,
    EXD_ROW_STARTS,
    EXD_ROW_LIMITS,
    EXD_VALUE_ROW_IDS,
    EXD_UNIFORM_ROW_LENGTH,
} exd_partition_kind;

typedef struct exd_partition {
    exd_partition_kind kind;
    exd_span key;   /* All but UniformRowLength. */
    int64_t length; /* UniformRowLength. */
} exd_partition;

enum { EXD_UNKNOWN_SIZE = -1 };

/* One axis of a SparseFeature. */
typedef struct exd_index {
    exd_span key;
    int64_t size; /* Or EXD_UNKNOWN_SIZE, which TensorFlow too puts in the dense shape as it is. */
} exd_index;

/* Spans point into the spec's arena, so their `data` is never NULL. */
typedef struct exd_feature {
    exd_span name;
    exd_span value_key; /* Always set: the name, unless the spec gives another key. */
    exd_feature_kind kind;
    exd_dtype dtype;     /* In a valid spec, that of a stored type. */
    bool is_sequence;    /* Read from the feature lists of a SequenceExample; or: */
    bool is_per_example; /* From each example of a ranking list. It is a sequence too. */

    /* What becomes of the stored values, and of a default, in this order. */
    const exd_encoding *decode; /* Or NULL. */
    exd_dtype cast;             /* Or EXD_NO_DTYPE. */
    bool is_bitcast;            /* The cast, of int64 to uint64, keeps the bits. */

    /* FixedLenFeature and FixedLenSequenceFeature */
    size_t rank;
    const int64_t *shape;
    exd_values default_value; /* As many as the shape has; or one, the padding. */
    bool has_default;
    bool allow_missing;

    /* FixedLenSequenceFeature */
    bool truncates;
    bool has_lengths; /* The spec asks for lengths. A dense feature list always has them. */
    int64_t pad_to;   /* The number of steps, or 0 for that of the longest record. */

    /* SparseFeature */
    bool already_sorted;
    size_t index_count;
    const exd_index *indices;

    /* RaggedFeature */
    size_t partition_count;
    const exd_partition *partitions; /* Outermost first. */
    exd_dtype splits_dtype;
} exd_feature;

/* What an importer left out or chose, as one line to show the user. */
typedef struct exd_note {
    const struct exd_note *next;
    const char *text;
} exd_note;

/* Start with {.arena.account = account}. */
typedef struct exd_spec {
    exd_spec_form form;
    size_t feature_count;
    exd_feature *features; /* In output order, feature lists last. */
    size_t feature_capacity;
    size_t list_size;     /* Ranking form: what lists are padded or cut to, or 0. */
    bool has_binary_name; /* One that is not UTF-8, which only the op form allows. */
    exd_span schema; /* The TFMD schema that it came from, which says more than how to parse. */
    const exd_note *notes;
    exd_arena arena;
} exd_spec;

/* Leaves the spec empty, on the same account. */
void exd_spec_clear(exd_spec *spec);

/* Reserves capacity for `count` features in all. */
EXD_MUST_CHECK exd_error *exd_spec_reserve(exd_spec *spec, size_t count);
/* Appends `feature`, with a copy of its name. A `value_key` whose `data` is NULL becomes the name;
 * everything else that the feature points to is in the spec's arena already. */
EXD_MUST_CHECK exd_error *exd_spec_add(exd_spec *spec, exd_feature feature);

/* Every rule that makes a spec invalid_spec and does not depend on its spelling. After it, names
 * are unique among features and among feature lists, and features that share a key read it with
 * one dtype and, except for those that need their own column, are all VarLenFeature or
 * SparseFeature, or all RaggedFeature. */
EXD_MUST_CHECK exd_error *exd_spec_validate(const exd_spec *spec);

/* The number of values in the feature's shape. The spec is valid. */
size_t exd_feature_shape_size(const exd_feature *feature);

exd_kind exd_feature_output_kind(const exd_feature *feature);
/* The type of the output's values. */
exd_dtype exd_feature_result_dtype(const exd_feature *feature);
/* Whether it has a "key" other than its name. The other kinds call theirs "value_key". */
bool exd_feature_is_renamed(const exd_feature *feature);
/* Whether its values need a column that no other feature shares. */
bool exd_feature_needs_own_column(const exd_feature *feature);

static inline bool exd_feature_decodes_ragged(const exd_feature *feature) {
    return feature->decode && exd_encoding_is_ragged(feature->decode);
}

static inline bool exd_feature_is_image(const exd_feature *feature) {
    return feature->decode && feature->decode->format == EXD_FROM_IMAGE;
}

/* Whether rows have its lengths beside them: they were asked for, or padding would hide them. */
static inline bool exd_feature_shows_lengths(const exd_feature *feature) {
    return feature->has_lengths ||
           (feature->is_sequence && !feature->is_per_example && feature->pad_to);
}

/* The type of a ragged output's row splits. */
static inline exd_dtype exd_feature_splits_dtype(const exd_feature *feature) {
    return feature->kind == EXD_RAGGED_FEATURE ? feature->splits_dtype : EXD_INT64;
}

static inline bool exd_spec_has_sequences(const exd_spec *spec) {
    return spec->form == EXD_SEQUENCE_FORM || spec->form == EXD_RANKING_FORM;
}

/* Returns a feature of a ranking list as a feature of an Example, since the context and the
 * examples are decoded as Examples. */
static inline exd_feature exd_feature_of_part(exd_feature feature) {
    feature.is_sequence = feature.is_per_example = false;
    return feature;
}

/* "feature", "feature list" or "example feature". */
const char *exd_feature_noun(const exd_feature *feature);

/* Turns a dense feature whose shape starts with -1, as the ops write a varying length, into the
 * FixedLenSequenceFeature of the other dimensions. */
void exd_feature_take_varying_length(exd_feature *feature);

/* Gives the feature a copy of the encoding as its "decode". A sparse tensor holds only single
 * numbers, so a VarLenFeature of arrays becomes a RaggedFeature. */
EXD_MUST_CHECK exd_error *exd_feature_set_decode(exd_feature *feature, exd_encoding encoding,
                                                 exd_arena *arena);

/* Puts its noun and name, as in `feature "NAME": `, before the error's message. NULL stays NULL. */
exd_error *exd_feature_blame(const exd_feature *feature, exd_error *error);

/* Whether a name can stand in feature or sequence form, where it is that of a JSON member: it is
 * UTF-8 without NUL. Op form takes any bytes. */
bool exd_name_fits_feature_form(exd_span name);

/* As tf.io spells them: "FixedLenFeature", "RowSplits". Each list ends with NULL. */
extern const char *const exd_feature_kind_names[];
extern const char *const exd_partition_kind_names[];

static inline const char *exd_feature_kind_name(exd_feature_kind kind) {
    return exd_feature_kind_names[kind];
}

static inline const char *exd_partition_kind_name(exd_partition_kind kind) {
    return exd_partition_kind_names[kind];
}

/* The context and the examples of a ranking list are Examples, each with a spec of its own. */
typedef enum exd_part { EXD_PART_CONTEXT, EXD_PART_EXAMPLES } exd_part;

enum { EXD_PART_COUNT = EXD_PART_EXAMPLES + 1 };

/* Fills an empty spec with the part's features, in order. They point into `whole`. */
EXD_MUST_CHECK exd_error *exd_spec_of_part(const exd_spec *whole, exd_part part, exd_spec *out);

#endif
