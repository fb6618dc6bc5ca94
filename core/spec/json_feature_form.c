/* The feature, sequence and ranking forms: the classes of tf.io, with their arguments as
 * members. */
#include "data/array_codec.h"
#include "spec/json_forms.h"

static exd_error *in_member(const char *member, exd_error *error) {
    return exd_error_wrap(error, "%s", member);
}

/* Finds the object's "kind" in a list of names that ends with NULL. */
static exd_error *read_kind(const json_t *object, const char *const *names, size_t *kind) {
    if (!json_is_object(object)) return exd_json_unexpected(object, "an object with a \"kind\"");
    const json_t *name = json_object_get(object, "kind");
    if (!json_is_string(name))
        return in_member("kind", exd_json_unexpected(name, "the name of a class of tf.io"));
    for (*kind = 0; names[*kind]; ++*kind)
        if (exd_span_is(exd_json_span(name), names[*kind])) return NULL;
    return exd_unknown_name("kind", exd_json_span(name), names);
}

static exd_error *read_flag(const json_t *object, const char *member, bool *flag) {
    const json_t *value = exd_json_optional(object, member);
    *flag = json_is_true(value);
    if (!value || json_is_boolean(value)) return NULL;
    return in_member(member, exd_json_unexpected(value, "true or false"));
}

static exd_error *read_key(const json_t *object, const char *member, exd_arena *arena,
                           exd_span *key) {
    return in_member(member, exd_read_bytes(json_object_get(object, member), arena, key));
}

static bool has_zero_dimension(const exd_feature *feature) {
    for (size_t i = 0; i < feature->rank; i++)
        if (feature->shape[i] == 0) return true;
    return false;
}

static exd_error *read_other_key(const json_t *object, exd_arena *arena, exd_feature *feature) {
    if (!exd_json_optional(object, "key")) return NULL;
    return read_key(object, "key", arena, &feature->value_key);
}

static exd_error *read_dense(const json_t *object, exd_arena *arena, exd_feature *feature) {
    exd_error *error =
        exd_read_shape(exd_json_optional(object, "shape"), arena, &feature->rank, &feature->shape);
    if (error) return in_member("shape", error);
    error = exd_read_default(json_object_get(object, "default_value"), arena, feature);
    if (error) return in_member("default_value", error);

    /* The empty default of an empty shape reaches TensorFlow's op as "required". */
    if (feature->default_value.count == 0 && has_zero_dimension(feature))
        feature->has_default = false;
    return read_other_key(object, arena, feature);
}

static exd_error *read_pad_to(const json_t *value, int64_t *steps) {
    *steps = json_integer_value(value);
    if (!value || *steps > 0) return NULL;
    return in_member("pad_to", exd_json_unexpected(value, "a number of steps, 1 or more"));
}

static exd_error *read_padded(const json_t *object, exd_arena *arena, exd_feature *feature) {
    exd_error *error = read_dense(object, arena, feature);
    if (!error) error = read_flag(object, "allow_missing", &feature->allow_missing);
    if (!error) error = read_pad_to(exd_json_optional(object, "pad_to"), &feature->pad_to);
    if (!error) error = read_flag(object, "truncate", &feature->truncates);
    return error ? error : read_flag(object, "lengths", &feature->has_lengths);
}

static exd_error *read_index(const json_t *key, const json_t *size, exd_arena *arena,
                             exd_index *index) {
    exd_error *error = in_member("index_key", exd_read_bytes(key, arena, &index->key));
    return error ? error : in_member("size", exd_read_integer(size, &index->size));
}

static exd_error *read_indices(const json_t *object, exd_arena *arena, exd_feature *feature) {
    const json_t *keys = json_object_get(object, "index_key");
    const json_t *sizes = json_object_get(object, "size");
    size_t count = json_is_array(keys) ? json_array_size(keys) : 1;
    exd_index *indices = exd_arena_zeroed(arena, count, sizeof *indices);
    if (!indices) return exd_account_error(arena->account);
    feature->indices = indices;
    feature->index_count = count;

    if (!json_is_array(keys)) return read_index(keys, sizes, arena, indices);
    if (!json_is_array(sizes))
        return in_member("size", exd_json_unexpected(sizes, "a list, since index_key is one"));
    if (json_array_size(sizes) != count) {
        return exd_error_new(EXD_INVALID_SPEC, "index_key has %s, but size has %s",
                             exd_count_text(count, "key").text,
                             exd_count_text(json_array_size(sizes), "item").text);
    }
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < count; i++)
        error = read_index(json_array_get(keys, i), json_array_get(sizes, i), arena, &indices[i]);
    return error;
}

static exd_error *read_sparse(const json_t *object, exd_arena *arena, exd_feature *feature) {
    exd_error *error = read_key(object, "value_key", arena, &feature->value_key);
    if (!error) error = read_indices(object, arena, feature);
    return error ? error : read_flag(object, "already_sorted", &feature->already_sorted);
}

static exd_error *read_partition(json_t *object, exd_arena *arena, exd_partition *partition) {
    size_t kind = 0;
    exd_error *error = read_kind(object, exd_partition_kind_names, &kind);
    if (error) return error;
    partition->kind = (exd_partition_kind)kind;

    bool is_uniform = partition->kind == EXD_UNIFORM_ROW_LENGTH;
    const char *const members[] = {"kind", is_uniform ? "length" : "key", NULL};
    error = exd_json_check_members(object, members);
    if (error) return error;
    if (!is_uniform) return read_key(object, "key", arena, &partition->key);
    return in_member("length",
                     exd_read_integer(json_object_get(object, "length"), &partition->length));
}

static exd_error *read_partitions(const json_t *list, exd_arena *arena, exd_feature *feature) {
    if (!list) return NULL;
    if (!json_is_array(list)) return in_member("partitions", exd_json_unexpected(list, "a list"));
    size_t count = json_array_size(list);
    exd_partition *partitions = exd_arena_zeroed(arena, count, sizeof *partitions);
    if (!partitions) return exd_account_error(arena->account);
    feature->partitions = partitions;
    feature->partition_count = count;
    for (size_t i = 0; i < count; i++) {
        exd_error *error = read_partition(json_array_get(list, i), arena, &partitions[i]);
        if (error) return exd_error_wrap(error, "partitions[%zu]", i);
    }
    return NULL;
}

static exd_error *read_ragged(const json_t *object, exd_arena *arena, exd_feature *feature) {
    bool validate; /* Changes nothing: partitions are always checked. */
    exd_error *error = read_flag(object, "validate", &validate);
    if (!error && exd_json_optional(object, "value_key"))
        error = read_key(object, "value_key", arena, &feature->value_key);
    const json_t *splits = exd_json_optional(object, "row_splits_dtype");
    feature->splits_dtype = EXD_INT32;
    if (!error && splits)
        error = in_member("row_splits_dtype", exd_read_splits_type(splits, &feature->splits_dtype));
    return error ? error : read_partitions(exd_json_optional(object, "partitions"), arena, feature);
}

static exd_error *read_format(const json_t *value, exd_array_format *out) {
    exd_short_text names = {""};
    for (size_t i = 0; i < EXD_ARRAY_FORMAT_COUNT; i++) {
        *out = (exd_array_format)i;
        if (exd_span_is(exd_json_span(value), exd_array_codecs[i].name)) return NULL;
    }
    for (size_t i = 0; i < EXD_ARRAY_FORMAT_COUNT; i++)
        exd_add_alternative(&names, exd_array_codecs[i].name, i, i + 1 == EXD_ARRAY_FORMAT_COUNT);
    return exd_json_unexpected(value, names.text);
}

static exd_error *read_byte_order(const json_t *value, exd_encoding *encoding) {
    if (!value) return NULL;
    const exd_array_codec *codec = exd_codec_of(encoding);
    if (!codec->takes_byte_order)
        return exd_error_new(EXD_INVALID_SPEC, "a serialized %s has its own; leave it out",
                             codec->name);
    encoding->is_big_endian = exd_span_is(exd_json_span(value), "big");
    if (encoding->is_big_endian || exd_span_is(exd_json_span(value), "little")) return NULL;
    return exd_json_unexpected(value, "little or big");
}

static exd_error *read_resize(const json_t *value, exd_encoding *encoding) {
    if (!value) return NULL;
    if (!exd_codec_of(encoding)->takes_resize)
        return exd_error_new(EXD_INVALID_SPEC, "only an image is resized; leave it out");
    for (exd_resize resize = EXD_RESIZE_STRETCH; resize <= EXD_RESIZE_CENTER; resize++) {
        encoding->resize = resize;
        if (exd_span_is(exd_json_span(value), exd_resize_name(resize))) return NULL;
    }
    return exd_json_unexpected(value, "stretch or center");
}

static exd_error *read_crop_fraction(const json_t *value, exd_encoding *encoding) {
    if (!value) return NULL;
    if (encoding->resize != EXD_RESIZE_CENTER)
        return exd_error_new(EXD_INVALID_SPEC, "it needs \"resize\": \"center\"");
    encoding->crop_fraction = json_number_value(value);
    if (encoding->crop_fraction > 0 && encoding->crop_fraction <= 1) return NULL;
    return exd_json_unexpected(value, "a number above 0 and up to 1");
}

static exd_error *read_array_dtype(const json_t *value, exd_encoding *encoding) {
    encoding->dtype = exd_codec_of(encoding)->default_dtype;
    if (encoding->dtype && (!value || json_is_null(value))) return NULL;
    return exd_read_number_type(value, &encoding->dtype);
}

static exd_error *read_encoding(json_t *object, exd_arena *arena, exd_encoding *encoding) {
    static const char *const members[] = {"from",   "dtype",         "shape", "byte_order",
                                          "resize", "crop_fraction", NULL};
    exd_error *error = exd_json_check_members(object, members);
    if (error) return error;
    error = read_format(json_object_get(object, "from"), &encoding->format);
    if (error) return exd_error_wrap(error, "from");

    error = read_array_dtype(json_object_get(object, "dtype"), encoding);
    if (error) return exd_error_wrap(error, "dtype");
    error = exd_read_shape(exd_json_optional(object, "shape"), arena, &encoding->rank,
                           &encoding->shape);
    if (error) return exd_error_wrap(error, "shape");
    error = read_byte_order(exd_json_optional(object, "byte_order"), encoding);
    if (error) return exd_error_wrap(error, "byte_order");
    error = read_resize(exd_json_optional(object, "resize"), encoding);
    if (error) return exd_error_wrap(error, "resize");
    error = read_crop_fraction(exd_json_optional(object, "crop_fraction"), encoding);
    return exd_error_wrap(error, "crop_fraction");
}

/* Reads the members "decode", "cast" and "bitcast". */
static exd_error *read_conversion(const json_t *object, exd_arena *arena, exd_feature *feature) {
    const json_t *cast = exd_json_optional(object, "cast");
    exd_error *error =
        cast ? exd_error_wrap(exd_read_number_type(cast, &feature->cast), "cast") : NULL;
    if (!error) error = read_flag(object, "bitcast", &feature->is_bitcast);
    json_t *decode = exd_json_optional(object, "decode");
    if (error || !decode) return error;
    exd_encoding *encoding = exd_arena_zeroed(arena, 1, sizeof *encoding);
    if (!encoding) return exd_account_error(arena->account);
    feature->decode = encoding;
    return exd_error_wrap(read_encoding(decode, arena, encoding), "decode");
}

/* What each class takes, and what reads the members other than kind, dtype, decode and cast. */
static const struct {
    const char *members[13];
    exd_error *(*read)(const json_t *object, exd_arena *arena, exd_feature *feature);
} classes[] = {
    [EXD_FIXED_LEN_FEATURE] = {{"kind", "dtype", "shape", "default_value", "key", "decode", "cast",
                                "bitcast"},
                               read_dense},
    [EXD_FIXED_LEN_SEQUENCE_FEATURE] = {{"kind", "dtype", "shape", "default_value", "allow_missing",
                                         "key", "decode", "cast", "bitcast", "pad_to", "truncate",
                                         "lengths"},
                                        read_padded},
    [EXD_VAR_LEN_FEATURE] = {{"kind", "dtype", "key", "decode", "cast", "bitcast"}, read_other_key},
    [EXD_SPARSE_FEATURE] = {{"kind", "dtype", "index_key", "value_key", "size", "already_sorted",
                             "decode", "cast", "bitcast"},
                            read_sparse},
    [EXD_RAGGED_FEATURE] = {{"kind", "dtype", "value_key", "partitions", "row_splits_dtype",
                             "validate", "decode", "cast", "bitcast"},
                            read_ragged},
};

static exd_error *read_feature(json_t *object, exd_arena *arena, exd_feature *feature) {
    size_t kind = 0;
    exd_error *error = read_kind(object, exd_feature_kind_names, &kind);
    if (!error) error = exd_json_check_members(object, classes[kind].members);
    if (error) return error;
    feature->kind = (exd_feature_kind)kind;
    error = exd_read_value_type(json_object_get(object, "dtype"), &feature->dtype);
    if (error) return in_member("dtype", error);
    error = classes[kind].read(object, arena, feature);
    return error ? error : read_conversion(object, arena, feature);
}

exd_error *exd_read_features(exd_spec *spec, json_t *root, const char *member, bool is_sequence) {
    json_t *features = exd_json_optional(root, member);
    if (features && !json_is_object(features)) {
        return in_member(member,
                         exd_json_unexpected(features, "an object that maps names to features"));
    }
    exd_error *error = exd_spec_reserve(spec, spec->feature_count + json_object_size(features));
    const char *name;
    json_t *object;
    json_object_foreach(features, name, object) {
        if (error) break;
        exd_feature feature = {.name = exd_span_of(name),
                               .is_sequence = is_sequence,
                               .is_per_example = is_sequence && spec->form == EXD_RANKING_FORM};
        error = exd_feature_blame(&feature, read_feature(object, &spec->arena, &feature));
        if (!error) error = exd_spec_add(spec, feature);
    }
    return error;
}
