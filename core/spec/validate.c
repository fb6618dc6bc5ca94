/* The rules that a spec must meet, whatever form or importer it came from. */
#include <inttypes.h>

#include "base/array.h"
#include "base/keyset.h"
#include "base/size.h"
#include "base/text.h"
#include "spec/conversion.h"

/* ---- One feature ---- */

static exd_error *check_kind(const exd_feature *feature, exd_spec_form form) {
    if (form != EXD_SEQUENCE_FORM) return NULL;
    exd_feature_kind dense =
        feature->is_sequence ? EXD_FIXED_LEN_SEQUENCE_FEATURE : EXD_FIXED_LEN_FEATURE;
    if (feature->kind == dense || feature->kind == EXD_VAR_LEN_FEATURE ||
        feature->kind == EXD_RAGGED_FEATURE) {
        return NULL;
    }
    return exd_error_new(EXD_INVALID_SPEC,
                         "a %s cannot stand in %s; expected %s, VarLenFeature or RaggedFeature",
                         exd_feature_kind_name(feature->kind),
                         feature->is_sequence ? "sequence_features" : "context_features",
                         exd_feature_kind_name(dense));
}

static exd_error *check_dtype(exd_dtype dtype) {
    if (exd_dtype_stored(dtype) != EXD_NO_KIND) return NULL;
    return exd_error_new(EXD_INVALID_SPEC,
                         "the type is %s, but an Example holds only int64, float and string",
                         exd_dtype_name(dtype));
}

static exd_error *check_rank(size_t rank, const char *what) {
    if (rank <= EXD_MAX_RANK) return NULL;
    return exd_error_new(EXD_INVALID_SPEC, "it has %zu %s; the limit is %d", rank, what,
                         EXD_MAX_RANK);
}

static exd_error *bad_dimension(const exd_feature *feature, exd_spec_form form, int64_t size) {
    if (size != -1) {
        return exd_error_new(EXD_INVALID_SPEC,
                             "the shape has a dimension of %" PRId64 "; expected 0 or more", size);
    }
    const char *advice = "only the first may be unknown";
    if (form != EXD_OP_FORM) {
        advice = feature->kind == EXD_FIXED_LEN_FEATURE
                     ? "for a varying length use FixedLenSequenceFeature, VarLenFeature or "
                       "RaggedFeature"
                     : "give the shape of one step, without the number of steps";
    }
    return exd_error_new(EXD_INVALID_SPEC, "the shape has an unknown dimension (-1 or null); %s",
                         advice);
}

static exd_error *check_shape(const exd_feature *feature, exd_spec_form form) {
    size_t size = 1;
    for (size_t i = 0; i < feature->rank; i++) {
        int64_t dimension = feature->shape[i];
        if (dimension < 0) return bad_dimension(feature, form, dimension);
        /* The other dimensions must not overflow even if one is 0, since strides are made of
         * them. */
        if (dimension > 0) size = exd_size_mul(size, (size_t)dimension);
    }
    if (size > INT64_MAX)
        return exd_error_new(EXD_INVALID_SPEC, "the size of the shape overflows int64");
    return check_rank(feature->rank, "dimensions");
}

static exd_error *check_fixed_len(const exd_feature *feature) {
    size_t size = exd_feature_shape_size(feature);
    if (!feature->has_default || feature->default_value.count == size) return NULL;
    return exd_error_new(EXD_INVALID_SPEC,
                         "the default has %s, but the shape needs %zu; a default is never "
                         "broadcast",
                         exd_count_text(feature->default_value.count, "value").text, size);
}

static exd_error *check_fixed_len_sequence(const exd_feature *feature, exd_spec_form form) {
    if (exd_feature_shape_size(feature) == 0) {
        return exd_error_new(EXD_INVALID_SPEC, "the shape has a dimension of 0, but each step of a "
                                               "varying length needs at least one value");
    }
    if (feature->is_sequence) {
        if (!feature->has_default) return NULL;
        return exd_error_new(EXD_INVALID_SPEC, "a feature list takes no default_value; set "
                                               "allow_missing to let records lack it");
    }
    if (!feature->allow_missing) {
        return exd_error_new(EXD_INVALID_SPEC, "a FixedLenSequenceFeature needs \"allow_missing\": "
                                               "true, unless it is in sequence_features");
    }
    size_t count = feature->has_default ? feature->default_value.count : 0;
    if (count == 1 || (!feature->has_default && form != EXD_OP_FORM)) return NULL;
    return exd_error_new(EXD_INVALID_SPEC,
                         "the default has %s, but a varying length needs exactly one, to pad with",
                         exd_count_text(count, "value").text);
}

static exd_error *check_dense(const exd_feature *feature, exd_spec_form form) {
    exd_error *error = check_shape(feature, form);
    if (error) return error;
    if (feature->has_default && feature->default_value.dtype != feature->dtype) {
        return exd_error_new(EXD_INVALID_SPEC, "the default is %s, but the feature is %s",
                             exd_dtype_name(feature->default_value.dtype),
                             exd_dtype_name(feature->dtype));
    }
    if (feature->kind == EXD_FIXED_LEN_FEATURE) return check_fixed_len(feature);
    return check_fixed_len_sequence(feature, form);
}

static exd_error *check_sparse(const exd_feature *feature) {
    if (feature->value_key.size == 0) return exd_error_new(EXD_INVALID_SPEC, "value_key is empty");
    if (feature->index_count == 0)
        return exd_error_new(EXD_INVALID_SPEC, "index_key lists no keys; expected at least one");
    for (size_t i = 0; i < feature->index_count; i++) {
        const exd_index *index = &feature->indices[i];
        if (index->key.size == 0) return exd_error_new(EXD_INVALID_SPEC, "index_key is empty");
        if (index->size < 1 && index->size != EXD_UNKNOWN_SIZE) {
            return exd_error_new(EXD_INVALID_SPEC,
                                 "the size for index key %s is %" PRId64
                                 "; expected 1 or more, or -1 if it is unknown",
                                 exd_quote(index->key).text, index->size);
        }
    }
    return check_rank(feature->index_count, "index keys");
}

static exd_error *check_ragged(const exd_feature *feature) {
    if (feature->value_key.size == 0 && feature->name.size > 0) {
        return exd_error_new(EXD_INVALID_SPEC,
                             "value_key is empty; leave it out to read the feature's own name");
    }
    if (feature->splits_dtype != EXD_INT32 && feature->splits_dtype != EXD_INT64) {
        return exd_error_new(EXD_INVALID_SPEC, "the row splits are %s; expected int32 or int64",
                             exd_dtype_name(feature->splits_dtype));
    }
    size_t product = 1;
    for (size_t i = 0; i < feature->partition_count; i++) {
        const exd_partition *partition = &feature->partitions[i];
        if (partition->kind != EXD_UNIFORM_ROW_LENGTH) continue;
        if (partition->length < 1) {
            return exd_error_new(EXD_INVALID_SPEC,
                                 "a UniformRowLength is %" PRId64 "; expected 1 or more",
                                 partition->length);
        }
        product = exd_size_mul(product, (size_t)partition->length);
    }
    if (product > INT64_MAX) {
        return exd_error_new(EXD_INVALID_SPEC, "the product of its UniformRowLength partitions "
                                               "overflows int64");
    }
    return check_rank(feature->partition_count, "partitions");
}

static exd_error *check_class(const exd_feature *feature, exd_spec_form form) {
    if (form != EXD_OP_FORM && !exd_name_fits_feature_form(feature->name)) {
        return exd_error_new(EXD_INVALID_SPEC, "the name holds NUL or is not UTF-8, which only "
                                               "the op form of a spec can spell");
    }
    exd_error *error = check_kind(feature, form);
    if (!error) error = check_dtype(feature->dtype);
    if (error) return error;
    switch (feature->kind) {
    case EXD_FIXED_LEN_FEATURE:
    case EXD_FIXED_LEN_SEQUENCE_FEATURE: return check_dense(feature, form);
    case EXD_SPARSE_FEATURE: return check_sparse(feature);
    case EXD_RAGGED_FEATURE: return check_ragged(feature);
    case EXD_VAR_LEN_FEATURE: break;
    }
    return NULL;
}

static exd_error *check_feature(const exd_feature *feature, exd_spec_form form,
                                exd_converter *defaults) {
    exd_error *error = check_class(feature, form);
    if (!error) error = exd_feature_check_conversion(feature);
    if (error || !feature->has_default || !exd_feature_converts(feature)) return error;
    exd_arena scratch = {.account = defaults->staging.account};
    error = exd_convert_default(defaults, feature, &scratch, &(exd_values){0});
    exd_arena_clear(&scratch);
    return error;
}

static exd_error *check_in_form(const exd_feature *feature, exd_spec_form form,
                                exd_converter *defaults) {
    if (form != EXD_RANKING_FORM) return check_feature(feature, form, defaults);
    const exd_feature of_part = exd_feature_of_part(*feature);
    return check_feature(&of_part, EXD_FEATURE_FORM, defaults);
}

/* ---- Features that share a name or a key ---- */

typedef struct key_use {
    const exd_feature *feature;
    exd_dtype dtype;
    bool has_own_column;
} key_use;

/* The features, or the feature lists, seen so far. */
typedef struct section {
    exd_keyset names;
    exd_keyset keys;
    EXD_ARRAY(key_use) first_uses; /* One for each of `keys`. */
} section;

static const char *describe_reading(const exd_feature *feature) {
    if (exd_feature_output_kind(feature) == EXD_DENSE) return "dense";
    if (exd_feature_output_kind(feature) == EXD_SPARSE) return "sparse";
    return feature->splits_dtype == EXD_INT32 ? "ragged (int32 splits)" : "ragged (int64 splits)";
}

static bool uses_agree(key_use a, key_use b) {
    if (a.has_own_column || b.has_own_column) return a.dtype == b.dtype;
    exd_kind kind = exd_feature_output_kind(a.feature);
    if (a.dtype != b.dtype || kind != exd_feature_output_kind(b.feature)) return false;
    return kind != EXD_RAGGED || a.feature->splits_dtype == b.feature->splits_dtype;
}

static exd_error *note_key(section *seen, exd_span key, key_use use) {
    size_t known = seen->keys.count;
    size_t number = exd_keyset_add(&seen->keys, key);
    if (number == EXD_NO_KEY) return exd_account_error(seen->keys.account);
    if (number == known) {
        if (exd_array_push(&seen->first_uses, use)) return NULL;
        return exd_account_error(seen->keys.account);
    }
    const key_use first = seen->first_uses.items[number];
    if (uses_agree(first, use)) return NULL;
    return exd_error_new(EXD_INVALID_SPEC,
                         "it reads key %s as %s %s, but %s reads it as %s %s; features may share "
                         "a key only if they read it the same way",
                         exd_quote(key).text, describe_reading(use.feature),
                         exd_dtype_name(use.dtype), exd_quote(first.feature->name).text,
                         describe_reading(first.feature), exd_dtype_name(first.dtype));
}

static exd_error *note_feature(section *seen, const exd_feature *feature) {
    size_t known = seen->names.count;
    size_t number = exd_keyset_add(&seen->names, feature->name);
    if (number == EXD_NO_KEY) return exd_account_error(seen->names.account);
    if (number != known)
        return exd_error_new(EXD_INVALID_SPEC, "it is listed twice; each may be listed only once");
    const key_use as_index = {.feature = feature, .dtype = EXD_INT64, .has_own_column = false};
    const key_use as_values = {.feature = feature,
                               .dtype = feature->dtype,
                               .has_own_column = exd_feature_needs_own_column(feature)};
    exd_error *error = note_key(seen, feature->value_key, as_values);
    for (size_t i = 0; !error && i < feature->index_count; i++)
        error = note_key(seen, feature->indices[i].key, as_index);
    for (size_t i = 0; !error && i < feature->partition_count; i++) {
        const exd_partition *partition = &feature->partitions[i];
        if (partition->kind == EXD_UNIFORM_ROW_LENGTH) continue;
        error = note_key(seen, partition->key, as_index);
    }
    return error;
}

static exd_error *check_section(const exd_spec *spec, bool is_sequence, exd_converter *defaults) {
    exd_account *account = spec->arena.account;
    section seen = {
        .names.account = account, .keys.account = account, .first_uses.buffer.account = account};
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < spec->feature_count; i++) {
        const exd_feature *feature = &spec->features[i];
        if (feature->is_sequence != is_sequence) continue;
        error = check_in_form(feature, spec->form, defaults);
        if (!error) error = note_feature(&seen, feature);
        error = exd_feature_blame(feature, error);
    }
    exd_keyset_clear(&seen.names);
    exd_keyset_clear(&seen.keys);
    exd_array_clear(&seen.first_uses);
    return error;
}

/* A batch keeps the lengths of both sections under their features' names. */
static exd_error *check_lengths(const exd_spec *spec) {
    exd_keyset names = {.account = spec->arena.account};
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < spec->feature_count; i++) {
        const exd_feature *feature = &spec->features[i];
        if (!feature->is_per_example) {
            if (feature->has_lengths && exd_keyset_add(&names, feature->name) == EXD_NO_KEY)
                error = exd_account_error(names.account);
        } else if (exd_feature_output_kind(feature) == EXD_DENSE &&
                   exd_keyset_find(&names, feature->name) != EXD_NO_KEY) {
            error = exd_feature_blame(
                feature,
                exd_error_new(
                    EXD_INVALID_SPEC,
                    "a context feature of that name has lengths too; rename one with \"key\""));
        }
    }
    exd_keyset_clear(&names);
    return error;
}

exd_error *exd_spec_validate(const exd_spec *spec) {
    if (spec->feature_count == 0)
        return exd_error_new(EXD_INVALID_SPEC, "the spec has no features; expected at least one");
    exd_converter defaults;
    size_t pixels_left;
    exd_default_converter_init(&defaults, &pixels_left, spec->arena.account);
    exd_error *error = check_section(spec, false, &defaults);
    if (!error) error = check_section(spec, true, &defaults);
    if (!error && spec->form == EXD_RANKING_FORM) error = check_lengths(spec);
    exd_converter_clear(&defaults);
    return error;
}
