#include "spec/conversion.h"

#include <inttypes.h>

#include "data/array_codec.h"
#include "data/cast.h"
#include "spec/values_builder.h"

size_t exd_feature_value_size(const exd_feature *feature) {
    const size_t width = exd_dtype_width(exd_feature_result_dtype(feature));
    if (!feature->decode) return width;
    return exd_feature_decodes_ragged(feature) ? 0 : exd_encoding_count(feature->decode) * width;
}

/* ---- Rules ---- */

static exd_error *check_array_shape(const exd_feature *feature) {
    const exd_encoding *encoding = feature->decode;
    for (size_t i = exd_encoding_is_ragged(encoding); i < encoding->rank; i++) {
        if (encoding->shape[i] > 0) continue;
        return exd_error_new(EXD_INVALID_SPEC,
                             "the shape has a dimension of %" PRId64
                             "; expected 1 or more, or -1 for the first alone",
                             encoding->shape[i]);
    }
    const size_t rank = feature->rank + feature->partition_count + encoding->rank;
    if (rank > EXD_MAX_RANK) {
        return exd_error_new(EXD_INVALID_SPEC,
                             "with the feature's own it has %zu dimensions; the limit is %d", rank,
                             EXD_MAX_RANK);
    }
    const size_t arrays = exd_feature_shape_size(feature);
    if (arrays == 0) {
        return exd_error_new(EXD_INVALID_SPEC,
                             "the feature's own shape has a dimension of 0, and so no strings");
    }
    if (exd_size_mul(exd_size_mul(exd_encoding_count(encoding), arrays), EXD_MAX_DTYPE_WIDTH) >
        INT64_MAX)
        return exd_error_new(EXD_INVALID_SPEC, "the size of the shape overflows int64");
    return NULL;
}

static exd_error *check_decode(const exd_feature *feature) {
    if (feature->dtype != EXD_STRING) {
        return exd_error_new(EXD_INVALID_SPEC,
                             "it reads strings, but the feature's dtype is %s; make that "
                             "\"string\", or use \"cast\" for numbers",
                             exd_dtype_name(feature->dtype));
    }
    const bool is_sparse =
        feature->kind == EXD_VAR_LEN_FEATURE || feature->kind == EXD_SPARSE_FEATURE;
    if (is_sparse && feature->decode->rank > 0) {
        return exd_error_new(EXD_INVALID_SPEC,
                             "the values of a sparse tensor are single numbers, so the shape must "
                             "be []; for arrays, use RaggedFeature or FixedLenSequenceFeature");
    }
    const exd_array_codec *codec = exd_codec_of(feature->decode);
    exd_error *error = codec->check ? codec->check(feature->decode) : NULL;
    return error ? error : check_array_shape(feature);
}

static exd_error *check_cast(const exd_feature *feature) {
    const exd_dtype from = feature->decode ? feature->decode->dtype : feature->dtype;
    if (from == EXD_STRING) {
        return exd_error_new(EXD_INVALID_SPEC, "it takes numbers, but the feature is of strings; "
                                               "\"decode\" reads the arrays in them");
    }
    if (exd_can_cast(from, feature->cast)) return NULL;
    if (feature->cast == EXD_BFLOAT16)
        return exd_error_new(EXD_INVALID_SPEC, "bfloat16 can be decoded, but is not a result type");
    return exd_error_new(EXD_INVALID_SPEC,
                         "%s does not become %s, as that would lose fractions; expected float16, "
                         "float or float64",
                         exd_dtype_name(from), exd_dtype_name(feature->cast));
}

static exd_error *check_bitcast(const exd_feature *feature) {
    if (feature->dtype == EXD_INT64 && feature->cast == EXD_UINT64) return NULL;
    return exd_error_new(EXD_INVALID_SPEC, "bitcast needs the dtype int64 and the cast uint64");
}

static exd_error *check_padding(const exd_feature *feature) {
    if (feature->truncates && !feature->pad_to)
        return exd_error_new(EXD_INVALID_SPEC,
                             "truncate needs pad_to, the number of steps to keep");
    if (feature->has_lengths && feature->is_sequence) {
        return exd_error_new(EXD_INVALID_SPEC,
                             "a dense feature list always has its lengths; leave \"lengths\" out");
    }
    if (exd_feature_decodes_ragged(feature) &&
        (feature->pad_to || feature->has_lengths || feature->has_default)) {
        return exd_error_new(EXD_INVALID_SPEC,
                             "decoding a first dimension of -1 gives a ragged tensor, which is "
                             "not padded; leave out pad_to, lengths and default_value");
    }
    if (exd_size_mul((size_t)feature->pad_to, exd_feature_shape_size(feature)) > INT64_MAX)
        return exd_error_new(EXD_INVALID_SPEC,
                             "pad_to times the size of the shape overflows int64");
    return NULL;
}

exd_error *exd_feature_check_conversion(const exd_feature *feature) {
    exd_error *error = feature->decode ? exd_error_wrap(check_decode(feature), "decode") : NULL;
    if (!error && feature->cast) error = exd_error_wrap(check_cast(feature), "cast");
    if (!error && feature->is_bitcast) error = check_bitcast(feature);
    if (!error && feature->kind == EXD_FIXED_LEN_SEQUENCE_FEATURE) error = check_padding(feature);
    return error;
}

/* ---- Defaults ---- */

void exd_default_converter_init(exd_converter *converter, size_t *pixels_left,
                                exd_account *account) {
    exd_converter_init(converter, account);
    converter->bytes_left = *pixels_left = EXD_MAX_DECODED_DEFAULT_BYTES;
    converter->pixels_left = pixels_left;
}

static bool convert_values(exd_converter *converter, const exd_feature *feature,
                           exd_values_builder *result) {
    const exd_values *values = &feature->default_value;
    const exd_dtype to = exd_feature_result_dtype(feature);
    if (!feature->decode) {
        const exd_cast_source numbers = {
            .dtype = exd_feature_cast_from(feature), .data = values->data, .count = values->count};
        return exd_append_cast(converter, numbers, to, &result->data);
    }
    for (size_t i = 0; i < values->count; i++) {
        const exd_span string = exd_values_string(values, i);
        if (!exd_unpack(converter, feature->decode, string, to, &result->data)) return false;
        if (!exd_array_push(&result->ends, (int64_t)result->data.size))
            return exd_converter_fail(converter, EXD_OUT_OF_MEMORY, "needs more memory");
    }
    return true;
}

static exd_error *explain_default(const exd_converter *converter) {
    if (converter->code == EXD_OUT_OF_MEMORY) return exd_account_error(converter->staging.account);
    if (!converter->is_out_of_bytes && !converter->is_out_of_pixels)
        return exd_error_new(EXD_INVALID_SPEC, "the default %s", converter->reason);
    return exd_error_new(EXD_INVALID_SPEC, "the spec's defaults decode to more than %s, the limit",
                         exd_bytes_text(EXD_MAX_DECODED_DEFAULT_BYTES).text);
}

exd_error *exd_convert_default(exd_converter *converter, const exd_feature *feature,
                               exd_arena *arena, exd_values *out) {
    const bool varies = exd_feature_decodes_ragged(feature);
    const exd_dtype dtype = varies ? EXD_STRING : exd_feature_result_dtype(feature);
    exd_values_builder result = exd_values_builder_start(dtype, arena->account);
    exd_error *error =
        convert_values(converter, feature, &result) ? NULL : explain_default(converter);
    result.count =
        varies ? feature->default_value.count : result.data.size / exd_dtype_width(dtype);
    if (!error) error = exd_values_builder_finish(&result, arena, out);
    exd_values_builder_clear(&result);
    return error;
}
