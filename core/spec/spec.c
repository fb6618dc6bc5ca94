#include "spec/spec.h"

#include "base/size.h"
#include "base/text.h"

void exd_spec_clear(exd_spec *spec) {
    exd_account *account = spec->arena.account;
    exd_arena_clear(&spec->arena);
    *spec = (exd_spec){.arena.account = account};
}

exd_error *exd_spec_reserve(exd_spec *spec, size_t count) {
    if (count <= spec->feature_capacity) return NULL;
    if (count > EXD_MAX_FEATURES) {
        return exd_error_new(EXD_INVALID_SPEC, "the spec has more than %d features, the limit",
                             EXD_MAX_FEATURES);
    }
    size_t doubled = exd_size_min(2 * spec->feature_capacity, EXD_MAX_FEATURES);
    size_t capacity = exd_size_max(count, doubled);
    exd_feature *features = exd_arena_alloc(&spec->arena, capacity, sizeof *features);
    if (!features) return exd_account_error(spec->arena.account);
    if (spec->feature_count > 0)
        memcpy(features, spec->features, spec->feature_count * sizeof *features);
    spec->features = features;
    spec->feature_capacity = capacity;
    return NULL;
}

exd_error *exd_spec_add(exd_spec *spec, exd_feature feature) {
    exd_error *error = exd_spec_reserve(spec, spec->feature_count + 1);
    if (error) return error;
    feature.name = exd_arena_copy(&spec->arena, feature.name);
    if (!feature.name.data) return exd_account_error(spec->arena.account);
    if (!feature.value_key.data) feature.value_key = feature.name;
    spec->has_binary_name |= !exd_utf8_is_valid(feature.name);
    spec->features[spec->feature_count++] = feature;
    return NULL;
}

size_t exd_feature_shape_size(const exd_feature *feature) {
    size_t size = 1;
    for (size_t i = 0; i < feature->rank; i++) size *= (size_t)feature->shape[i];
    return size;
}

exd_kind exd_feature_output_kind(const exd_feature *feature) {
    if (feature->kind == EXD_RAGGED_FEATURE || exd_feature_decodes_ragged(feature))
        return EXD_RAGGED;
    bool is_sparse = feature->kind == EXD_VAR_LEN_FEATURE || feature->kind == EXD_SPARSE_FEATURE;
    return is_sparse ? EXD_SPARSE : EXD_DENSE;
}

exd_dtype exd_feature_result_dtype(const exd_feature *feature) {
    if (feature->cast) return feature->cast;
    if (!feature->decode) return feature->dtype;
    return feature->decode->dtype == EXD_BFLOAT16 ? EXD_FLOAT : feature->decode->dtype;
}

bool exd_feature_is_renamed(const exd_feature *feature) {
    return feature->value_key.data != feature->name.data && feature->kind != EXD_SPARSE_FEATURE &&
           feature->kind != EXD_RAGGED_FEATURE &&
           !exd_span_equal(feature->value_key, feature->name);
}

bool exd_feature_needs_own_column(const exd_feature *feature) {
    return feature->decode || feature->cast || feature->pad_to || exd_feature_is_renamed(feature);
}

void exd_feature_take_varying_length(exd_feature *feature) {
    if (feature->rank == 0 || feature->shape[0] != -1) return;
    feature->kind = EXD_FIXED_LEN_SEQUENCE_FEATURE;
    feature->allow_missing = true;
    feature->shape++;
    feature->rank--;
}

const char *exd_feature_noun(const exd_feature *feature) {
    if (feature->is_per_example) return "example feature";
    return feature->is_sequence ? "feature list" : "feature";
}

exd_error *exd_feature_set_decode(exd_feature *feature, exd_encoding encoding, exd_arena *arena) {
    exd_encoding *copy = exd_arena_alloc(arena, 1, sizeof *copy);
    int64_t *shape = exd_arena_alloc(arena, encoding.rank, sizeof *shape);
    if (!copy || !shape) return exd_account_error(arena->account);
    *copy = encoding;
    copy->shape = memcpy(shape, encoding.shape, encoding.rank * sizeof *shape);
    feature->decode = copy;
    if (feature->kind == EXD_VAR_LEN_FEATURE && encoding.rank > 0) {
        feature->kind = EXD_RAGGED_FEATURE;
        feature->splits_dtype = EXD_INT64;
    }
    return NULL;
}

exd_error *exd_feature_blame(const exd_feature *feature, exd_error *error) {
    if (!error) return NULL;
    return exd_error_wrap(error, "%s %s", exd_feature_noun(feature), exd_quote(feature->name).text);
}

bool exd_name_fits_feature_form(exd_span name) {
    return name.size == 0 || (exd_utf8_is_valid(name) && !memchr(name.data, '\0', name.size));
}

const char *const exd_feature_kind_names[] = {
    [EXD_FIXED_LEN_FEATURE] = "FixedLenFeature",
    [EXD_FIXED_LEN_SEQUENCE_FEATURE] = "FixedLenSequenceFeature",
    [EXD_VAR_LEN_FEATURE] = "VarLenFeature",
    [EXD_SPARSE_FEATURE] = "SparseFeature",
    [EXD_RAGGED_FEATURE] = "RaggedFeature",
    NULL,
};

const char *const exd_partition_kind_names[] = {
    [EXD_ROW_SPLITS] = "RowSplits",
    [EXD_ROW_LENGTHS] = "RowLengths",
    [EXD_ROW_STARTS] = "RowStarts",
    [EXD_ROW_LIMITS] = "RowLimits",
    [EXD_VALUE_ROW_IDS] = "ValueRowIds",
    [EXD_UNIFORM_ROW_LENGTH] = "UniformRowLength",
    NULL,
};

exd_error *exd_spec_of_part(const exd_spec *whole, exd_part part, exd_spec *out) {
    out->form = EXD_FEATURE_FORM;
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < whole->feature_count; i++) {
        const exd_feature *feature = &whole->features[i];
        if (feature->is_per_example == (part == EXD_PART_EXAMPLES))
            error = exd_spec_add(out, exd_feature_of_part(*feature));
    }
    return error;
}
