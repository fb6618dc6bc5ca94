/* Writes a spec for people to read and edit, and for the reader to take back unchanged. */
#include <math.h>

#include "base/text.h"
#include "codec/base64.h"
#include "codec/float_text.h"
#include "codec/integer_text.h"
#include "codec/json_text.h"
#include "spec/json.h"

/* Once memory is refused, nothing more is written. */
typedef struct writer {
    exd_buffer *out;
    bool is_refused;
} writer;

typedef void feature_writer(writer *w, const exd_feature *feature);

/* ---- Values ---- */

static void put_range(writer *w, const char *start, const char *end) {
    w->is_refused = w->is_refused || !exd_buffer_append(w->out, start, (size_t)(end - start));
}

static void put(writer *w, const char *text) {
    put_range(w, text, text + strlen(text));
}

static void put_bytes(writer *w, exd_span bytes) {
    if (exd_utf8_is_valid(bytes)) {
        w->is_refused = w->is_refused || !exd_json_append_string(w->out, bytes);
        return;
    }
    put(w, "{\"b64\": \"");
    w->is_refused =
        w->is_refused || !exd_buffer_reserve(w->out, exd_base64_encoded_size(bytes.size));
    if (w->is_refused) return;
    w->out->size += exd_base64_encode(exd_cpu_best(), bytes, exd_buffer_end(w->out));
    put(w, "\"}");
}

static void put_string(writer *w, const char *text) {
    put_bytes(w, exd_span_of(text));
}

static void put_integer(writer *w, int64_t value) {
    char text[EXD_INTEGER_TEXT_ROOM];
    put_range(w, text, exd_integer_text(text, value));
}

static void put_float(writer *w, float value) {
    const char *quote = isfinite(value) ? "" : "\"";
    char text[EXD_FLOAT_TEXT_ROOM];
    put(w, quote);
    put_range(w, text, exd_float_text(text, value));
    put(w, quote);
}

static void put_values(writer *w, const exd_values *values, bool as_list) {
    if (as_list) put(w, "[");
    for (size_t i = 0; i < values->count; i++) {
        if (i > 0) put(w, ", ");
        if (values->dtype == EXD_INT64) put_integer(w, ((const int64_t *)values->data)[i]);
        if (values->dtype == EXD_FLOAT) put_float(w, ((const float *)values->data)[i]);
        if (values->dtype == EXD_STRING) put_bytes(w, exd_values_string(values, i));
    }
    if (as_list) put(w, "]");
}

static void put_dimensions(writer *w, const exd_feature *feature) {
    put_values(w, &(exd_values){EXD_INT64, feature->rank, feature->shape, NULL}, false);
}

static void put_name(writer *w, const exd_feature *feature) {
    put_bytes(w, feature->name);
}

static void put_dtype(writer *w, const exd_feature *feature) {
    put_string(w, exd_dtype_name(feature->dtype));
}

static void put_splits_dtype(writer *w, const exd_feature *feature) {
    put_string(w, exd_dtype_name(feature->splits_dtype));
}

/* ---- Feature and sequence form ---- */

static void put_dense_members(writer *w, const exd_feature *feature) {
    put(w, ", \"shape\": [");
    put_dimensions(w, feature);
    put(w, "]");
    if (feature->allow_missing) put(w, ", \"allow_missing\": true");
    if (!feature->has_default) return;
    put(w, ", \"default_value\": ");
    put_values(w, &feature->default_value,
               feature->kind == EXD_FIXED_LEN_FEATURE && feature->rank > 0);
}

static void put_sparse_members(writer *w, const exd_feature *feature) {
    put(w, ", \"index_key\": [");
    for (size_t i = 0; i < feature->index_count; i++) {
        if (i > 0) put(w, ", ");
        put_bytes(w, feature->indices[i].key);
    }
    put(w, "], \"value_key\": ");
    put_bytes(w, feature->value_key);
    put(w, ", \"size\": [");
    for (size_t i = 0; i < feature->index_count; i++) {
        if (i > 0) put(w, ", ");
        put_integer(w, feature->indices[i].size);
    }
    put(w, feature->already_sorted ? "], \"already_sorted\": true" : "]");
}

static void put_partition(writer *w, const exd_partition *partition) {
    put(w, "{\"kind\": ");
    put_string(w, exd_partition_kind_name(partition->kind));
    if (partition->kind == EXD_UNIFORM_ROW_LENGTH) {
        put(w, ", \"length\": ");
        put_integer(w, partition->length);
    } else {
        put(w, ", \"key\": ");
        put_bytes(w, partition->key);
    }
    put(w, "}");
}

static void put_ragged_members(writer *w, const exd_feature *feature) {
    if (!exd_span_equal(feature->value_key, feature->name)) {
        put(w, ", \"value_key\": ");
        put_bytes(w, feature->value_key);
    }
    for (size_t i = 0; i < feature->partition_count; i++) {
        put(w, i == 0 ? ", \"partitions\": [" : ", ");
        put_partition(w, &feature->partitions[i]);
    }
    if (feature->partition_count > 0) put(w, "]");
    put(w, ", \"row_splits_dtype\": ");
    put_splits_dtype(w, feature);
}

static void put_feature(writer *w, const exd_feature *feature) {
    put_name(w, feature);
    put(w, ": {\"kind\": ");
    put_string(w, exd_feature_kind_name(feature->kind));
    put(w, ", \"dtype\": ");
    put_dtype(w, feature);
    switch (feature->kind) {
    case EXD_FIXED_LEN_FEATURE:
    case EXD_FIXED_LEN_SEQUENCE_FEATURE: put_dense_members(w, feature); break;
    case EXD_SPARSE_FEATURE: put_sparse_members(w, feature); break;
    case EXD_RAGGED_FEATURE: put_ragged_members(w, feature); break;
    case EXD_VAR_LEN_FEATURE: break;
    }
    put(w, "}");
}

static void put_section(writer *w, const exd_spec *spec, const char *member, bool is_sequence) {
    put(w, "  ");
    put_string(w, member);
    put(w, ": {");
    size_t count = 0;
    for (size_t i = 0; i < spec->feature_count; i++) {
        if (spec->features[i].is_sequence != is_sequence) continue;
        put(w, count++ > 0 ? ",\n    " : "\n    ");
        put_feature(w, &spec->features[i]);
    }
    put(w, count > 0 ? "\n  }" : "}");
}

/* ---- Op form ---- */

static void put_op_shape(writer *w, const exd_feature *feature) {
    put(w, "[");
    if (feature->kind == EXD_FIXED_LEN_SEQUENCE_FEATURE) put(w, feature->rank > 0 ? "-1, " : "-1");
    put_dimensions(w, feature);
    put(w, "]");
}

static void put_op_default(writer *w, const exd_feature *feature) {
    if (feature->has_default) {
        put_values(w, &feature->default_value, true);
    } else {
        put(w, "null");
    }
}

static void put_op_form(writer *w, const exd_spec *spec) {
    static const struct {
        const char *member;
        exd_kind kind;
        feature_writer *put_item;
    } lists[] = {
        {"dense_keys", EXD_DENSE, put_name},
        {"dense_types", EXD_DENSE, put_dtype},
        {"dense_shapes", EXD_DENSE, put_op_shape},
        {"dense_defaults", EXD_DENSE, put_op_default},
        {"sparse_keys", EXD_SPARSE, put_name},
        {"sparse_types", EXD_SPARSE, put_dtype},
        {"ragged_keys", EXD_RAGGED, put_name},
        {"ragged_value_types", EXD_RAGGED, put_dtype},
        {"ragged_split_types", EXD_RAGGED, put_splits_dtype},
    };
    size_t lists_written = 0;
    for (size_t list = 0; list < EXD_COUNT_OF(lists); list++) {
        size_t count = 0;
        for (size_t i = 0; i < spec->feature_count; i++) {
            if (exd_feature_output_kind(&spec->features[i]) != lists[list].kind) continue;
            if (count == 0) {
                put(w, lists_written++ > 0 ? ",\n  " : "  ");
                put_string(w, lists[list].member);
            }
            put(w, count++ > 0 ? ", " : ": [");
            lists[list].put_item(w, &spec->features[i]);
        }
        if (count > 0) put(w, "]");
    }
}

exd_error *exd_spec_write_json(const exd_spec *spec, exd_buffer *out) {
    writer w = {.out = out};
    put(&w, "{\n");
    switch (spec->form) {
    case EXD_OP_FORM: put_op_form(&w, spec); break;
    case EXD_FEATURE_FORM: put_section(&w, spec, "features", false); break;
    case EXD_SEQUENCE_FORM:
        put_section(&w, spec, "context_features", false);
        put(&w, ",\n");
        put_section(&w, spec, "sequence_features", true);
        break;
    }
    put(&w, "\n}\n");
    return w.is_refused ? exd_account_refusal(out->account) : NULL;
}
