/* Writes a spec for people to read and edit, and for the reader to take back unchanged. */
#include "data/array_codec.h"
#include "spec/json.h"

enum { SECTION_INDENT = 2, FEATURE_INDENT = 4 };

typedef void feature_writer(exd_json_writer *json, const exd_feature *feature);

/* ---- Values ---- */

static void put_default(exd_json_writer *json, const exd_feature *feature, bool as_list) {
    const exd_values *values = &feature->default_value;
    if (as_list) exd_json_begin_array(json);
    for (size_t i = 0; i < values->count; i++) {
        if (values->dtype == EXD_STRING) {
            exd_json_put_bytes(json, exd_values_string(values, i));
        } else {
            exd_json_put_numbers(json, exd_dtypes[values->dtype].json, exd_values_number(values, i),
                                 1);
        }
    }
    if (as_list) exd_json_end_array(json);
}

static void put_shape(exd_json_writer *json, const exd_feature *feature, bool shows_steps) {
    exd_json_begin_array(json);
    if (shows_steps) exd_json_put_integer(json, -1);
    for (size_t i = 0; i < feature->rank; i++) exd_json_put_integer(json, feature->shape[i]);
    exd_json_end_array(json);
}

static void put_key_member(exd_json_writer *json, const char *name, exd_span key) {
    exd_json_member(json, name);
    exd_json_put_bytes(json, key);
}

/* ---- Feature and sequence form ---- */

static void put_dense_members(exd_json_writer *json, const exd_feature *feature) {
    exd_json_member(json, "shape");
    put_shape(json, feature, false);
    if (feature->allow_missing) exd_json_member_boolean(json, "allow_missing", true);
    if (!feature->has_default) return;
    exd_json_member(json, "default_value");
    put_default(json, feature, feature->kind == EXD_FIXED_LEN_FEATURE && feature->rank > 0);
}

static void put_sparse_members(exd_json_writer *json, const exd_feature *feature) {
    exd_json_member(json, "index_key");
    exd_json_begin_array(json);
    for (size_t i = 0; i < feature->index_count; i++)
        exd_json_put_bytes(json, feature->indices[i].key);
    exd_json_end_array(json);
    put_key_member(json, "value_key", feature->value_key);
    exd_json_member(json, "size");
    exd_json_begin_array(json);
    for (size_t i = 0; i < feature->index_count; i++)
        exd_json_put_integer(json, feature->indices[i].size);
    exd_json_end_array(json);
    if (feature->already_sorted) exd_json_member_boolean(json, "already_sorted", true);
}

static void put_partition(exd_json_writer *json, const exd_partition *partition) {
    exd_json_begin_object(json);
    exd_json_member_text(json, "kind", exd_partition_kind_name(partition->kind));
    if (partition->kind == EXD_UNIFORM_ROW_LENGTH) {
        exd_json_member_integer(json, "length", partition->length);
    } else {
        put_key_member(json, "key", partition->key);
    }
    exd_json_end_object(json);
}

static void put_ragged_members(exd_json_writer *json, const exd_feature *feature) {
    if (!exd_span_equal(feature->value_key, feature->name))
        put_key_member(json, "value_key", feature->value_key);
    if (feature->partition_count > 0) {
        exd_json_member(json, "partitions");
        exd_json_begin_array(json);
        for (size_t i = 0; i < feature->partition_count; i++)
            put_partition(json, &feature->partitions[i]);
        exd_json_end_array(json);
    }
    exd_json_member_text(json, "row_splits_dtype", exd_dtype_name(feature->splits_dtype));
}

static void put_encoding(exd_json_writer *json, const exd_encoding *encoding) {
    exd_json_begin_object(json);
    exd_json_member_text(json, "from", exd_codec_of(encoding)->name);
    exd_json_member_text(json, "dtype", exd_dtype_name(encoding->dtype));
    exd_json_member(json, "shape");
    exd_json_begin_array(json);
    for (size_t i = 0; i < encoding->rank; i++) exd_json_put_integer(json, encoding->shape[i]);
    exd_json_end_array(json);
    if (encoding->is_big_endian) exd_json_member_text(json, "byte_order", "big");
    if (encoding->resize) exd_json_member_text(json, "resize", exd_resize_name(encoding->resize));
    if (encoding->crop_fraction > 0)
        exd_json_member_double(json, "crop_fraction", encoding->crop_fraction);
    exd_json_end_object(json);
}

/* Writes the members that tf.io lacks. Each is written only if it is used, so that a spec without
 * them keeps its digest. */
static void put_own_members(exd_json_writer *json, const exd_feature *feature) {
    if (exd_feature_is_renamed(feature)) put_key_member(json, "key", feature->value_key);
    if (feature->decode) {
        exd_json_member(json, "decode");
        put_encoding(json, feature->decode);
    }
    if (feature->cast) exd_json_member_text(json, "cast", exd_dtype_name(feature->cast));
    if (feature->is_bitcast) exd_json_member_boolean(json, "bitcast", true);
    if (feature->pad_to) exd_json_member_integer(json, "pad_to", feature->pad_to);
    if (feature->truncates) exd_json_member_boolean(json, "truncate", true);
    if (feature->has_lengths) exd_json_member_boolean(json, "lengths", true);
}

static void put_feature(exd_json_writer *json, const exd_feature *feature) {
    exd_json_begin_object(json);
    exd_json_member_text(json, "kind", exd_feature_kind_name(feature->kind));
    exd_json_member_text(json, "dtype", exd_dtype_name(feature->dtype));
    switch (feature->kind) {
    case EXD_FIXED_LEN_FEATURE:
    case EXD_FIXED_LEN_SEQUENCE_FEATURE: put_dense_members(json, feature); break;
    case EXD_SPARSE_FEATURE: put_sparse_members(json, feature); break;
    case EXD_RAGGED_FEATURE: put_ragged_members(json, feature); break;
    case EXD_VAR_LEN_FEATURE: break;
    }
    put_own_members(json, feature);
    exd_json_end_object(json);
}

static void put_section(exd_json_writer *json, const exd_spec *spec, const char *name,
                        bool is_sequence) {
    exd_json_next_line(json, SECTION_INDENT);
    exd_json_member(json, name);
    exd_json_begin_object(json);
    bool is_empty = true;
    for (size_t i = 0; i < spec->feature_count; i++) {
        if (spec->features[i].is_sequence != is_sequence) continue;
        exd_json_next_line(json, FEATURE_INDENT);
        exd_json_member_named(json, spec->features[i].name);
        put_feature(json, &spec->features[i]);
        is_empty = false;
    }
    if (!is_empty) exd_json_end_line(json, SECTION_INDENT);
    exd_json_end_object(json);
}

static void put_ranking_form(exd_json_writer *json, const exd_spec *spec) {
    put_section(json, spec, "context_features", false);
    put_section(json, spec, "example_features", true);
    if (spec->list_size == 0) return;
    exd_json_next_line(json, SECTION_INDENT);
    exd_json_member_integer(json, "list_size", (int64_t)spec->list_size);
}

/* ---- Op form ---- */

static void put_name(exd_json_writer *json, const exd_feature *feature) {
    exd_json_put_bytes(json, feature->name);
}

static void put_dtype(exd_json_writer *json, const exd_feature *feature) {
    exd_json_put_text(json, exd_dtype_name(feature->dtype));
}

static void put_splits_dtype(exd_json_writer *json, const exd_feature *feature) {
    exd_json_put_text(json, exd_dtype_name(feature->splits_dtype));
}

static void put_op_shape(exd_json_writer *json, const exd_feature *feature) {
    put_shape(json, feature, feature->kind == EXD_FIXED_LEN_SEQUENCE_FEATURE);
}

/* The op needs the padding that a FixedLenSequenceFeature may leave out. */
static void put_zero_padding(exd_json_writer *json, exd_dtype dtype) {
    static const int64_t zero = 0; /* Its bytes are those of a float's zero too. */
    exd_json_begin_array(json);
    if (dtype == EXD_STRING) {
        exd_json_put_text(json, "");
    } else {
        exd_json_put_numbers(json, exd_dtypes[dtype].json, &zero, 1);
    }
    exd_json_end_array(json);
}

static void put_op_default(exd_json_writer *json, const exd_feature *feature) {
    if (feature->has_default) {
        put_default(json, feature, true);
    } else if (feature->kind == EXD_FIXED_LEN_SEQUENCE_FEATURE) {
        put_zero_padding(json, feature->dtype);
    } else {
        exd_json_put_null(json);
    }
}

static void put_cast(exd_json_writer *json, const exd_feature *feature) {
    if (feature->cast) {
        exd_json_put_text(json, exd_dtype_name(feature->cast));
    } else {
        exd_json_put_null(json);
    }
}

static bool has_cast(const exd_spec *spec, exd_kind kind) {
    for (size_t i = 0; i < spec->feature_count; i++) {
        const exd_feature *feature = &spec->features[i];
        if (feature->cast && exd_feature_output_kind(feature) == kind) return true;
    }
    return false;
}

static void put_op_form(exd_json_writer *json, const exd_spec *spec) {
    static const struct {
        const char *member;
        exd_kind kind;
        feature_writer *put_item;
    } lists[] = {
        {"dense_keys", EXD_DENSE, put_name},
        {"dense_types", EXD_DENSE, put_dtype},
        {"dense_shapes", EXD_DENSE, put_op_shape},
        {"dense_defaults", EXD_DENSE, put_op_default},
        {"dense_casts", EXD_DENSE, put_cast},
        {"sparse_keys", EXD_SPARSE, put_name},
        {"sparse_types", EXD_SPARSE, put_dtype},
        {"sparse_casts", EXD_SPARSE, put_cast},
        {"ragged_keys", EXD_RAGGED, put_name},
        {"ragged_value_types", EXD_RAGGED, put_dtype},
        {"ragged_split_types", EXD_RAGGED, put_splits_dtype},
        {"ragged_casts", EXD_RAGGED, put_cast},
    };
    for (size_t list = 0; list < EXD_COUNT_OF(lists); list++) {
        /* A spec with no casts has no such list, and so keeps its digest. */
        if (lists[list].put_item == put_cast && !has_cast(spec, lists[list].kind)) continue;
        size_t count = 0;
        for (size_t i = 0; i < spec->feature_count; i++) {
            if (exd_feature_output_kind(&spec->features[i]) != lists[list].kind) continue;
            if (count++ == 0) {
                exd_json_next_line(json, SECTION_INDENT);
                exd_json_member(json, lists[list].member);
                exd_json_begin_array(json);
            }
            lists[list].put_item(json, &spec->features[i]);
        }
        if (count > 0) exd_json_end_array(json);
    }
}

void exd_json_put_spec(exd_json_writer *json, const exd_spec *spec) {
    const bool was_spaced = json->is_spaced;
    exd_json_begin_object(json);
    json->is_spaced = true;
    switch (spec->form) {
    case EXD_OP_FORM: put_op_form(json, spec); break;
    case EXD_FEATURE_FORM: put_section(json, spec, "features", false); break;
    case EXD_SEQUENCE_FORM:
        put_section(json, spec, "context_features", false);
        put_section(json, spec, "sequence_features", true);
        break;
    case EXD_RANKING_FORM: put_ranking_form(json, spec); break;
    }
    json->is_spaced = was_spaced;
    exd_json_end_line(json, 0);
    exd_json_end_object(json);
}

exd_error *exd_spec_write_json(const exd_spec *spec, exd_buffer *out) {
    exd_rope rope;
    exd_rope_init(&rope, out->account, SIZE_MAX);
    exd_json_writer json = {.rope = &rope};
    exd_json_put_spec(&json, spec);
    exd_json_end_line(&json, 0);
    exd_error *error = exd_rope_to_buffer(&rope, out);
    exd_rope_clear(&rope);
    return error;
}

/* Returns what the op form lacks for this feature, or NULL if it can express it. */
static const char *lacking_in_op_form(const exd_feature *feature) {
    if (feature->is_per_example) return "ranking lists";
    if (feature->is_sequence) return "feature lists";
    if (feature->kind == EXD_SPARSE_FEATURE) return "a SparseFeature";
    if (feature->partition_count > 0) return "partitions";
    if (!exd_span_equal(feature->value_key, feature->name)) return "a name other than the key";
    if (feature->decode) return "\"decode\"";
    if (feature->is_bitcast) return "\"bitcast\"";
    if (feature->pad_to) return "\"pad_to\"";
    if (feature->has_lengths) return "\"lengths\"";
    return NULL;
}

exd_error *exd_spec_write_op_form(const exd_spec *spec, exd_buffer *out) {
    for (size_t i = 0; i < spec->feature_count; i++) {
        const char *lacking = lacking_in_op_form(&spec->features[i]);
        if (!lacking) continue;
        return exd_feature_blame(
            &spec->features[i],
            exd_error_new(EXD_INVALID_SPEC,
                          "the op form cannot express %s; keep the spec's own form", lacking));
    }
    if (exd_spec_has_sequences(spec)) {
        return exd_error_new(
            EXD_INVALID_SPEC,
            "the op form cannot express context_features; keep the spec's own form");
    }
    exd_spec as_op = *spec;
    as_op.form = EXD_OP_FORM;
    return exd_spec_write_json(&as_op, out);
}
