#include "import/tfds/tfds_storage.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "base/c_locale.h"

/* ---- Decoding ---- */

/* What turns a stored TFDS tensor back into the one that its author declared. */

static bool is_named(exd_span encoding, const char *name) {
    return encoding.size == strlen(name) &&
           exd_strncasecmp((const char *)encoding.data, name, encoding.size) == 0;
}

/* Returns why the array cannot be decoded, or NULL. */
static const char *reason_not_to_decode(const exd_tfds_tensor *tensor) {
    const exd_tfds_array *array = tensor->array;
    const exd_dtype dtype = exd_dtype_named(array->dtype);
    if (!is_named(array->encoding, "bytes") && !is_named(array->encoding, "zlib"))
        return "its encoding is neither bytes nor zlib";
    if (dtype == EXD_NO_DTYPE || dtype == EXD_STRING) return "its dtype is no type of real number";
    for (size_t i = 0; i < array->rank; i++)
        if (array->shape[i] == 0) return "its shape has a dimension of 0";
    return tensor->is_optional ? "it is optional" : NULL;
}

/* Only the first dimension can vary, so all those up to the last unknown one become one. */
static exd_error *decode_array(exd_importer *importer, const exd_tfds_tensor *tensor,
                               exd_feature *feature) {
    const exd_tfds_array *array = tensor->array;
    size_t first = 0;
    for (size_t i = 0; i < array->rank; i++)
        if (array->shape[i] == -1) first = i;
    const exd_encoding encoding = {.format = is_named(array->encoding, "zlib") ? EXD_FROM_ZLIB
                                                                               : EXD_FROM_RAW,
                                   .dtype = exd_dtype_named(array->dtype),
                                   .rank = array->rank - first,
                                   .shape = array->shape + first};
    exd_error *error = exd_feature_set_decode(feature, encoding, &importer->spec->arena);
    if (error || first == 0) return error;
    return exd_importer_note(importer,
                             "the first %zu dimensions of %s are read as one, since only the "
                             "first can be unknown",
                             first + 1, exd_quote(tensor->key).text);
}

/* Adds "decode", "cast" and "lengths" to the feature that reads the tensor as it is stored. */
static exd_error *add_decoding(exd_importer *importer, const exd_tfds_tensor *tensor,
                               exd_feature *feature) {
    exd_error *error = NULL;
    const exd_dtype declared = exd_dtype_named(tensor->dtype);
    const char *reason = tensor->array ? reason_not_to_decode(tensor) : NULL;
    if (reason) {
        error =
            exd_importer_note(importer, "%s stays bytes: %s", exd_quote(tensor->key).text, reason);
    } else if (tensor->array) {
        error = decode_array(importer, tensor, feature);
    } else if (declared != feature->dtype && declared != EXD_BFLOAT16) {
        feature->cast = declared;
        feature->is_bitcast = declared == EXD_UINT64;
    }
    feature->has_lengths =
        feature->kind == EXD_FIXED_LEN_SEQUENCE_FEATURE && !exd_feature_decodes_ragged(feature);
    return error;
}

/* The feature is the next of the spec. */
static exd_error *add_images(exd_importer *importer, exd_image_form form, exd_feature *feature) {
    if (exd_image_form_is_fixed(form)) return exd_decode_images(importer, feature, form);
    exd_gaps *gaps = importer->gaps;
    if (!gaps) return exd_suggest_resize(importer, feature, form, "its images have no fixed size");
    exd_image_gap *gap = exd_arena_alloc(&importer->spec->arena, 1, sizeof *gap);
    if (!gap) return exd_importer_refusal(importer);
    *gap = (exd_image_gap){
        .next = gaps->images, .feature = importer->spec->feature_count, .form = form};
    gaps->images = gap;
    return NULL;
}

/* ---- Storage ---- */

typedef struct stored_type {
    const char *name;
    exd_dtype dtype;
    double lowest; /* What an optional tensor that is missing reads as. */
} stored_type;

static const stored_type *find_type(exd_span name) {
    static const stored_type types[] = {
        {.name = "bool", .dtype = EXD_INT64, .lowest = 0},
        {.name = "uint8", .dtype = EXD_INT64, .lowest = 0},
        {.name = "uint16", .dtype = EXD_INT64, .lowest = 0},
        {.name = "uint32", .dtype = EXD_INT64, .lowest = 0},
        {.name = "uint64", .dtype = EXD_INT64, .lowest = 0},
        {.name = "int8", .dtype = EXD_INT64, .lowest = INT8_MIN},
        {.name = "int16", .dtype = EXD_INT64, .lowest = INT16_MIN},
        {.name = "int32", .dtype = EXD_INT64, .lowest = INT32_MIN},
        {.name = "int64", .dtype = EXD_INT64, .lowest = -0x1p63},
        {.name = "float16", .dtype = EXD_FLOAT, .lowest = -65504},
        {.name = "bfloat16", .dtype = EXD_FLOAT, .lowest = -0x1.fep127},
        {.name = "float32", .dtype = EXD_FLOAT, .lowest = -FLT_MAX},
        {.name = "float64", .dtype = EXD_FLOAT, .lowest = -HUGE_VAL},
        {.name = "string", .dtype = EXD_STRING, .lowest = 0},
        {.name = "object", .dtype = EXD_STRING, .lowest = 0},
        {.name = "str", .dtype = EXD_STRING, .lowest = 0},
    };
    for (size_t i = 0; i < EXD_COUNT_OF(types); i++)
        if (exd_span_is(name, types[i].name)) return &types[i];
    return NULL;
}

exd_error *exd_tfds_extend_key(exd_importer *importer, exd_span *key, exd_span name) {
    size_t prefix = key->data ? key->size + 1 : 0;
    exd_error *error = exd_importer_expand(importer, prefix + name.size);
    if (error) return error;
    uint8_t *joined = exd_arena_alloc(&importer->spec->arena, prefix + name.size, 1);
    if (!joined) return exd_importer_refusal(importer);
    if (key->data) {
        memcpy(joined, key->data, key->size);
        joined[key->size] = '/';
    }
    if (name.size > 0) memcpy(joined + prefix, name.data, name.size);
    *key = (exd_span){joined, prefix + name.size};
    return NULL;
}

/* Sequences within sequences are flat values, and row lengths for all but the outermost. */
static exd_error *describe_ragged(exd_importer *importer, const exd_tfds_tensor *tensor,
                                  exd_feature *feature) {
    size_t count = tensor->rank - 1;
    exd_partition *partitions = exd_arena_zeroed(&importer->spec->arena, count, sizeof *partitions);
    if (!partitions) return exd_importer_refusal(importer);
    feature->kind = EXD_RAGGED_FEATURE;
    feature->splits_dtype = EXD_INT64;
    feature->partition_count = count;
    feature->partitions = partitions;
    feature->value_key = tensor->key;
    exd_error *error =
        exd_tfds_extend_key(importer, &feature->value_key, exd_span_of("ragged_flat_values"));
    for (size_t i = 0; !error && i < count; i++) {
        if (i + 1 >= tensor->sequence_rank) {
            partitions[i] =
                (exd_partition){.kind = EXD_UNIFORM_ROW_LENGTH, .length = tensor->shape[i + 1]};
            continue;
        }
        char name[48];
        (void)snprintf(name, sizeof name, "ragged_row_lengths_%zu", i);
        partitions[i] = (exd_partition){.kind = EXD_ROW_LENGTHS, .key = tensor->key};
        error = exd_tfds_extend_key(importer, &partitions[i].key, exd_span_of(name));
    }
    return error;
}

static exd_error *describe_dense(exd_importer *importer, const exd_tfds_tensor *tensor,
                                 const stored_type *type, exd_feature *feature) {
    int64_t *shape = exd_arena_alloc(&importer->spec->arena, tensor->rank, sizeof *shape);
    if (!shape) return exd_importer_refusal(importer);
    feature->shape = memcpy(shape, tensor->shape, tensor->rank * sizeof *shape);
    feature->rank = tensor->rank;
    exd_feature_take_varying_length(feature);
    if (!tensor->is_optional || feature->kind != EXD_FIXED_LEN_FEATURE) return NULL;

    if (type->dtype == EXD_FLOAT) {
        float lowest = (float)type->lowest;
        return exd_importer_fill_default(importer, feature,
                                         (exd_span){(void *)&lowest, sizeof lowest});
    }
    int64_t lowest = (int64_t)type->lowest;
    size_t size = type->dtype == EXD_STRING ? 0 : sizeof lowest;
    return exd_importer_fill_default(importer, feature, (exd_span){(void *)&lowest, size});
}

exd_error *exd_tfds_add_unknown(exd_importer *importer, exd_span key, const char *reason) {
    if (!importer->gaps)
        return exd_importer_note(importer, "left out %s: %s", exd_quote(key).text, reason);
    importer->gaps->has_unknown_keys = true;
    return exd_importer_note(importer, "%s is read as it is stored: %s", exd_quote(key).text,
                             reason);
}

/* Whether a dimension is unknown that neither padding nor row lengths can restore. */
static bool has_inner_unknown(const exd_tfds_tensor *tensor) {
    for (size_t i = exd_size_max(tensor->sequence_rank, 1); i < tensor->rank; i++)
        if (tensor->shape[i] == -1) return true;
    return false;
}

exd_error *exd_tfds_add(exd_importer *importer, const exd_tfds_tensor *tensor) {
    const stored_type *type = find_type(tensor->dtype);
    if (!type) {
        return exd_error_new(EXD_INVALID_SPEC, "its dtype is %s, which an Example cannot hold",
                             exd_quote(tensor->dtype).text);
    }
    if (!tensor->key.data)
        return exd_error_new(EXD_INVALID_SPEC, "it has no name; expected a FeaturesDict around it");
    exd_error *error = NULL;
    exd_tfds_tensor stored = *tensor;
    if (has_inner_unknown(tensor) && tensor->sequence_rank > 1)
        return exd_tfds_add_unknown(importer, tensor->key, "an inner dimension is unknown");
    if (has_inner_unknown(tensor)) {
        stored.rank = 1;
        stored.shape[0] = -1;
        error = exd_importer_note(importer, "%s is read flat, since an inner dimension is unknown",
                                  exd_quote(tensor->key).text);
    }
    if (error) return error;
    exd_feature feature = {.name = tensor->key, .dtype = type->dtype};
    error = stored.sequence_rank > 1 ? describe_ragged(importer, &stored, &feature)
                                     : describe_dense(importer, &stored, type, &feature);
    if (!error && importer->decoding.level != EXD_DECODE_NOTHING)
        error = add_decoding(importer, tensor, &feature);
    if (!error && importer->decoding.has_images && tensor->image)
        error = add_images(importer, *tensor->image, &feature);
    return error ? error : exd_spec_add(importer->spec, feature);
}
