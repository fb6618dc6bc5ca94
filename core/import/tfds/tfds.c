/* Walks the tree of feature connectors down to the tensors that they store.
 *
 * A connector is written as {"pythonClassName": CLASS, KIND: CONTENT}, in protobuf's JSON, or by
 * older releases as {"type": CLASS, "content": CONTENT}. The kind "jsonFeature" holds such older
 * content. Content may be a string of JSON, and hold more such strings in turn. */
#include "import/tfds/tfds.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/c_locale.h"
#include "import/tfds/tfds_storage.h"
#include "json/document.h"

typedef struct connector {
    exd_importer *importer;
    exd_tfds_tensor tensor; /* The key and the sequences so far. */
    json_t *content;
    bool is_protobuf;
    int depth;
} connector;

enum { MAX_DEPTH = 32 };

typedef exd_error *content_reader(connector c);

static exd_error *read_connector(connector c, json_t *json);

/* ---- Shapes ---- */

static exd_error *add_dimension(connector *c, int64_t size) {
    if (c->tensor.rank == EXD_MAX_RANK) {
        return exd_error_new(EXD_INVALID_SPEC, "it has more than %d dimensions, the limit",
                             EXD_MAX_RANK);
    }
    c->tensor.shape[c->tensor.rank++] = size;
    return NULL;
}

/* Protobuf's JSON writes an int64 as a string. */
static exd_error *read_dimension(connector *c, const json_t *value) {
    if (json_is_null(value)) return add_dimension(c, -1);
    if (json_is_integer(value)) return add_dimension(c, json_integer_value(value));
    const char *text = json_is_string(value) ? json_string_value(value) : "";
    char *end;
    errno = 0;
    int64_t size = strtoll(text, &end, 10);
    if (end == text || *end != '\0' || errno != 0) return exd_json_unexpected(value, "a dimension");
    return add_dimension(c, size);
}

static const json_t *dimensions_of(const connector *c) {
    const json_t *shape = json_object_get(c->content, "shape");
    return json_is_object(shape) ? json_object_get(shape, "dimensions") : shape;
}

/* Appends the content's dimensions. */
static exd_error *read_shape(connector *c) {
    const json_t *dimensions = dimensions_of(c);
    if (dimensions && !json_is_array(dimensions)) return exd_json_unexpected(dimensions, "a shape");
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < json_array_size(dimensions); i++)
        error = read_dimension(c, json_array_get(dimensions, i));
    return error;
}

/* ---- Connectors ---- */

static exd_error *store(connector c, const char *dtype) {
    c.tensor.dtype = exd_span_of(dtype);
    return exd_tfds_add(c.importer, &c.tensor);
}

static exd_error *store_member(connector c, exd_span name, const char *dtype) {
    exd_error *error = exd_tfds_extend_key(c.importer, &c.tensor.key, name);
    return error ? error : store(c, dtype);
}

static exd_error *read_bytes(connector c) {
    return store(c, "string");
}

static exd_error *read_text(connector c) {
    if (!json_is_true(json_object_get(c.content, "use_encoder"))) return read_bytes(c);
    exd_error *error = add_dimension(&c, -1);
    return error ? error : store(c, "int64");
}

static exd_error *read_label(connector c) {
    return store(c, "int64");
}

static exd_error *read_box(connector c) {
    exd_error *error = add_dimension(&c, 4);
    return error ? error : store(c, "float32");
}

/* Encoded as bytes. With several unknown dimensions, the shape is stored beside them. */
static exd_error *read_encoded_tensor(connector c, const connector *shaped) {
    size_t unknown = 0;
    for (size_t i = c.tensor.rank; i < shaped->tensor.rank; i++)
        unknown += shaped->tensor.shape[i] == -1;
    const exd_tfds_array array = {.encoding = exd_json_span(json_object_get(c.content, "encoding")),
                                  .dtype = exd_json_span(json_object_get(c.content, "dtype")),
                                  .rank = shaped->tensor.rank - c.tensor.rank,
                                  .shape = shaped->tensor.shape + c.tensor.rank};
    connector encoded = c;
    encoded.tensor.array = &array;
    if (unknown < 2) return read_bytes(encoded);
    exd_error *error = store_member(encoded, exd_span_of("value"), "string");
    if (!error) error = add_dimension(&c, (int64_t)(shaped->tensor.rank - c.tensor.rank));
    return error ? error : store_member(c, exd_span_of("shape"), "int32");
}

static exd_error *read_tensor(connector c) {
    connector shaped = c;
    exd_error *error = read_shape(&shaped);
    if (error) return error;
    const char *encoding = json_string_value(json_object_get(c.content, "encoding"));
    if (encoding && exd_strncasecmp(encoding, "none", sizeof "none") != 0)
        return read_encoded_tensor(c, &shaped);
    const json_t *dtype = json_object_get(c.content, "dtype");
    if (!json_is_string(dtype))
        return exd_error_wrap(exd_json_unexpected(dtype, "a type"), "dtype");
    return store(shaped, json_string_value(dtype));
}

/* Lazy audio is stored as the bytes of its file. Where the content does not say that it is lazy,
 * both features are made, and the records choose between them. */
static exd_error *read_audio(connector c) {
    if (json_is_true(json_object_get(c.content, "lazyDecode"))) return read_bytes(c);
    exd_spec *spec = c.importer->spec;
    exd_gaps *gaps = c.importer->gaps;
    const size_t index = spec->feature_count;
    exd_error *error = read_tensor(c);
    if (error || !gaps || spec->feature_count == index || spec->features[index].dtype == EXD_STRING)
        return error;
    exd_audio_gap *gap = exd_arena_alloc(&spec->arena, 1, sizeof *gap);
    if (!gap) return exd_importer_refusal(c.importer);
    error = read_bytes(c);
    if (error || spec->feature_count == index + 1) return error;
    *gap = (exd_audio_gap){
        .next = gaps->audio, .feature = index, .as_files = spec->features[--spec->feature_count]};
    gaps->audio = gap;
    return NULL;
}

/* Stores encoded images, whose shape follows `skipped` dimensions of the content's. One of another
 * rank, as a GIF has, gets a form that nothing decodes. */
static exd_error *store_images(connector c, size_t skipped) {
    connector shaped = {.content = c.content};
    exd_error *error = read_shape(&shaped);
    if (error) return error;
    const json_t *dtype = json_object_get(c.content, "dtype");
    exd_image_form form = {.dtype = dtype ? exd_dtype_named(exd_json_span(dtype)) : EXD_UINT8};
    if (shaped.tensor.rank == skipped + 3) {
        form.height = shaped.tensor.shape[skipped];
        form.width = shaped.tensor.shape[skipped + 1];
        form.channels = shaped.tensor.shape[skipped + 2];
    }
    c.tensor.image = &form;
    return read_bytes(c);
}

static exd_error *read_image(connector c) {
    return store_images(c, 0);
}

/* A sequence of encoded frames. */
static exd_error *read_video(connector c) {
    exd_error *error = read_dimension(&c, json_array_get(dimensions_of(&c), 0));
    c.tensor.sequence_rank++;
    return error ? error : store_images(c, 1);
}

static exd_error *read_sequence(connector c) {
    /* Protobuf's JSON leaves a zero out. */
    const json_t *length = json_object_get(c.content, "length");
    exd_error *error = length ? read_dimension(&c, length) : add_dimension(&c, 0);
    c.tensor.sequence_rank++;
    return error ? error : read_connector(c, json_object_get(c.content, "feature"));
}

static exd_error *read_variable_translation(connector c) {
    exd_error *error = add_dimension(&c, -1);
    c.tensor.sequence_rank++;
    if (!error) error = store_member(c, exd_span_of("language"), "string");
    return error ? error : store_member(c, exd_span_of("translation"), "string");
}

static exd_error *read_translation(connector c) {
    if (json_is_true(json_object_get(c.content, "variableLanguagesPerExample")))
        return read_variable_translation(c);
    const json_t *languages = json_object_get(c.content, "languages");
    if (!json_is_array(languages)) return exd_json_unexpected(languages, "a list of languages");
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < json_array_size(languages); i++) {
        const json_t *language = json_array_get(languages, i);
        if (!json_is_string(language)) return exd_json_unexpected(language, "a language");
        connector text = c;
        error = exd_tfds_extend_key(c.importer, &text.tensor.key, exd_json_span(language));
        if (!error) error = read_text(text);
    }
    return error;
}

static exd_error *read_dictionary(connector c) {
    json_t *members = c.is_protobuf ? json_object_get(c.content, "features") : c.content;
    if (members && !json_is_object(members)) return exd_json_unexpected(members, "an object");
    const char *name;
    json_t *value;
    json_object_foreach(members, name, value) {
        connector member = c;
        exd_error *error = exd_tfds_extend_key(c.importer, &member.tensor.key, exd_span_of(name));
        if (!error) error = read_connector(member, value);
        if (error) return exd_error_wrap(error, "%s", exd_quote(exd_span_of(name)).text);
    }
    return NULL;
}

static const struct {
    const char *class_name;
    const char *kind; /* NULL if the class is written with another's. */
    content_reader *read;
} classes[] = {
    {.class_name = "FeaturesDict", .kind = "featuresDict", .read = read_dictionary},
    {.class_name = "Sequence", .kind = "sequence", .read = read_sequence},
    {.class_name = "Dataset", .read = read_sequence},
    {.class_name = "Tensor", .kind = "tensor", .read = read_tensor},
    {.class_name = "Scalar", .read = read_tensor},
    {.class_name = "Audio", .kind = "audio", .read = read_audio},
    {.class_name = "ClassLabel", .kind = "classLabel", .read = read_label},
    {.class_name = "BBoxFeature", .kind = "boundingBox", .read = read_box},
    {.class_name = "Image", .kind = "image", .read = read_image},
    {.class_name = "LabeledImage", .read = read_image},
    {.class_name = "Video", .kind = "video", .read = read_video},
    {.class_name = "Text", .kind = "text", .read = read_text},
    {.class_name = "Translation", .kind = "translation", .read = read_translation},
    {.class_name = "TranslationVariableLanguages", .read = read_variable_translation},
};

static const json_t *class_of(const json_t *json) {
    const json_t *name = json_object_get(json, "pythonClassName");
    return name ? name : json_object_get(json, "type");
}

/* The content of a connector that only its class explains, or NULL. */
static json_t *old_content_of(const json_t *json) {
    json_t *wrapped = json_object_get(json, "jsonFeature");
    if (!wrapped) return json_object_get(json, "content");
    return json_is_object(wrapped) ? json_object_get(wrapped, "json") : wrapped;
}

static exd_error *too_deep(void) {
    return exd_error_new(EXD_INVALID_SPEC, "features are nested more than %d deep, the limit",
                         MAX_DEPTH);
}

static exd_error *read_content(connector c, content_reader *read, int quotings) {
    c.tensor.is_optional = json_is_true(json_object_get(c.content, "optional"));
    if (json_is_object(c.content)) return read(c);
    if (!json_is_string(c.content)) return exd_json_unexpected(c.content, "an object as content");
    if (quotings == MAX_DEPTH) return too_deep();
    exd_json_document document = {.account = c.importer->scratch.account};
    exd_error *error = exd_json_document_load(&document, exd_json_span(c.content));
    error = exd_error_wrap(error, "the JSON in its string");
    c.content = document.root;
    if (!error) error = read_content(c, read, quotings + 1);
    exd_json_document_clear(&document);
    return error;
}

static exd_error *read_connector(connector c, json_t *json) {
    const char *class_path = json_string_value(class_of(json));
    if (!class_path) return exd_json_unexpected(json, "a feature with a \"pythonClassName\"");
    if (++c.depth > MAX_DEPTH) return too_deep();
    const char *dot = strrchr(class_path, '.');
    const char *class_name = dot ? dot + 1 : class_path;
    json_t *old_content = old_content_of(json);
    c.is_protobuf = !old_content || json_string_length(json_object_get(json, "proto_cls")) > 0;
    for (size_t i = 0; i < EXD_COUNT_OF(classes); i++) {
        if (old_content) {
            c.content = strcmp(class_name, classes[i].class_name) == 0 ? old_content : NULL;
        } else {
            c.content = classes[i].kind ? json_object_get(json, classes[i].kind) : NULL;
        }
        if (json_is_object(c.content) || json_is_string(c.content))
            return read_content(c, classes[i].read, 0);
    }
    char reason[2 * sizeof(exd_short_text)];
    (void)snprintf(reason, sizeof reason, "only the code of class %s knows what its keys hold",
                   exd_quote(exd_span_of(class_name)).text);
    return exd_tfds_add_unknown(c.importer, c.tensor.key, reason);
}

bool exd_is_tfds_features(const json_t *root) {
    return json_object_get(root, "pythonClassName") ||
           (json_object_get(root, "type") && json_object_get(root, "content"));
}

exd_error *exd_import_tfds(exd_importer *importer, json_t *root) {
    importer->spec->form = EXD_FEATURE_FORM;
    return read_connector((connector){.importer = importer}, root);
}
