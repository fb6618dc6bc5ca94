/* The op form: parallel lists, as ParseExample and ParseExampleV2 take them. */
#include <inttypes.h>

#include "spec/json_forms.h"

/* The keys of one kind of output, and the members that run parallel to them. */
typedef struct key_group {
    exd_feature_kind kind;
    const char *keys;
    const char *types;
    const char *casts;
    const char *optional_lists[2];
    const char *counts[2];
} key_group;

static exd_error *check_list(const json_t *root, const char *member, const char *keys) {
    const json_t *list = exd_json_optional(root, member);
    if (list && !json_is_array(list))
        return exd_error_wrap(exd_json_unexpected(list, "a list"), "%s", member);
    size_t key_count = json_array_size(json_object_get(root, keys));
    if (json_array_size(list) == key_count) return NULL;
    return exd_error_new(EXD_INVALID_SPEC, "%s has %s, but %s has %s; expected one for each key",
                         keys, exd_count_text(key_count, "key").text, member,
                         exd_count_text(json_array_size(list), "item").text);
}

static exd_error *check_count(const json_t *root, const char *member, const char *keys) {
    int64_t count;
    exd_error *error = exd_read_integer(json_object_get(root, member), &count);
    if (error) return exd_error_wrap(error, "%s", member);
    size_t key_count = json_array_size(json_object_get(root, keys));
    if (count == (int64_t)key_count) return NULL;
    return exd_error_new(EXD_INVALID_SPEC, "%s is %" PRId64 ", but %s has %s", member, count, keys,
                         exd_count_text(key_count, "key").text);
}

static bool is_given(const json_t *root, const char *member) {
    return member && exd_json_optional(root, member);
}

/* ParseExample has no dense_types argument, so a spec that is copied from a call often lacks it. */
static exd_error *check_types(const json_t *root, const key_group *group) {
    if (is_given(root, group->types) || json_array_size(json_object_get(root, group->keys)) == 0)
        return check_list(root, group->types, group->keys);
    return exd_error_new(EXD_INVALID_SPEC,
                         "%s is missing; add it, with int64, float or string for each of %s",
                         group->types, group->keys);
}

static exd_error *check_group(const json_t *root, const key_group *group) {
    exd_error *error = check_list(root, group->keys, group->keys);
    if (!error) error = check_types(root, group);
    if (!error && is_given(root, group->casts)) error = check_list(root, group->casts, group->keys);
    for (size_t i = 0; !error && i < EXD_COUNT_OF(group->optional_lists); i++) {
        const char *list = group->optional_lists[i];
        if (is_given(root, list)) error = check_list(root, list, group->keys);
    }
    for (size_t i = 0; !error && i < EXD_COUNT_OF(group->counts); i++) {
        const char *count = group->counts[i];
        if (is_given(root, count)) error = check_count(root, count, group->keys);
    }
    return error;
}

/* NULL if the list is left out. */
static json_t *item(const json_t *root, const char *member, size_t index) {
    return json_array_get(json_object_get(root, member), index);
}

static exd_error *read_dense(const json_t *root, size_t index, exd_arena *arena,
                             exd_feature *feature) {
    exd_error *error =
        exd_read_shape(item(root, "dense_shapes", index), arena, &feature->rank, &feature->shape);
    if (error) return exd_error_wrap(error, "dense_shapes[%zu]", index);
    error = exd_read_default(item(root, "dense_defaults", index), arena, feature);
    if (error) return exd_error_wrap(error, "dense_defaults[%zu]", index);

    /* To the op, an empty default means that the key is required. */
    feature->has_default = feature->default_value.count > 0;
    exd_feature_take_varying_length(feature);
    return NULL;
}

static exd_error *read_ragged(const json_t *root, size_t index, exd_feature *feature) {
    const json_t *type = item(root, "ragged_split_types", index);
    feature->splits_dtype = EXD_INT64;
    if (!type) return NULL;
    return exd_error_wrap(exd_read_splits_type(type, &feature->splits_dtype),
                          "ragged_split_types[%zu]", index);
}

static exd_error *read_cast(const json_t *root, const char *member, size_t index, exd_dtype *out) {
    const json_t *type = item(root, member, index);
    if (!type || json_is_null(type)) return NULL;
    return exd_error_wrap(exd_read_number_type(type, out), "%s[%zu]", member, index);
}

static exd_error *read_key(exd_spec *spec, const json_t *root, const key_group *group,
                           size_t index) {
    exd_feature feature = {.kind = group->kind};
    exd_error *error = exd_read_bytes(item(root, group->keys, index), &spec->arena, &feature.name);
    if (error) return exd_error_wrap(error, "%s[%zu]", group->keys, index);

    error = exd_error_wrap(exd_read_value_type(item(root, group->types, index), &feature.dtype),
                           "%s[%zu]", group->types, index);
    if (!error) error = read_cast(root, group->casts, index, &feature.cast);
    if (!error && group->kind == EXD_FIXED_LEN_FEATURE)
        error = read_dense(root, index, &spec->arena, &feature);
    if (!error && group->kind == EXD_RAGGED_FEATURE) error = read_ragged(root, index, &feature);
    return error ? exd_feature_blame(&feature, error) : exd_spec_add(spec, feature);
}

static exd_error *read_group(exd_spec *spec, const json_t *root, const key_group *group) {
    size_t count = json_array_size(json_object_get(root, group->keys));
    exd_error *error = check_group(root, group);
    if (!error) error = exd_spec_reserve(spec, spec->feature_count + count);
    for (size_t i = 0; !error && i < count; i++) error = read_key(spec, root, group, i);
    return error;
}

exd_error *exd_read_op_form(exd_spec *spec, json_t *root) {
    bool has_tdense = is_given(root, "Tdense");
    if (has_tdense && is_given(root, "dense_types")) {
        return exd_error_new(EXD_INVALID_SPEC,
                             "Tdense is another name for dense_types; give only one of them");
    }
    const key_group groups[] = {
        {.kind = EXD_FIXED_LEN_FEATURE,
         .keys = "dense_keys",
         .types = has_tdense ? "Tdense" : "dense_types",
         .casts = "dense_casts",
         .optional_lists = {"dense_shapes", "dense_defaults"},
         .counts = {"Ndense"}},
        {.kind = EXD_VAR_LEN_FEATURE,
         .keys = "sparse_keys",
         .types = "sparse_types",
         .casts = "sparse_casts",
         .counts = {"Nsparse", "num_sparse"}},
        {.kind = EXD_RAGGED_FEATURE,
         .keys = "ragged_keys",
         .types = "ragged_value_types",
         .casts = "ragged_casts",
         .optional_lists = {"ragged_split_types"}},
    };
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < EXD_COUNT_OF(groups); i++)
        error = read_group(spec, root, &groups[i]);
    return error;
}
