/* Recognises a source, and hands it to its importer. */
#include "import/import.h"

#include "import/graph/model.h"
#include "import/pbtxt/text_format.h"
#include "import/pbtxt/text_lexer.h"
#include "import/schema/schema.h"
#include "import/tfds/tfds.h"
#include "json/document.h"
#include "spec/json.h"
#include "wire/field.h"

typedef const ProtobufCMessageDescriptor *message_type;

static const struct {
    message_type type;
    const char *name;
} protobuf_sources[] = {
    {.type = &tf__saved_model__descriptor, .name = "SavedModel"},
    {.type = &tf__meta_graph__descriptor, .name = "MetaGraphDef"},
    {.type = &tf__graph__descriptor, .name = "GraphDef"},
    {.type = &tfmd__schema__descriptor, .name = "TFMD schema"},
};

/* ---- Recognising ---- */

/* The tags of every binary source include a control character near the start. */
static bool is_text(exd_span source) {
    return !exd_has_controls((exd_span){source.data, exd_size_min(source.size, EXD_KIB)});
}

/* The first delimited field of that number. It is empty if there is none before the first fault. */
static exd_span first_field(exd_span message, uint32_t number) {
    exd_field field;
    while (message.size > 0 && exd_take_field(&message, &field) == EXD_WIRE_OK)
        if (exd_field_is_delimited(&field, number)) return field.bytes;
    return (exd_span){0};
}

/* Field 1 is a GraphDef's node, which has an op; a schema's feature, which has a type; or a
 * MetaGraphDef's MetaInfoDef, which has a list of ops where a node has the name of one. */
static message_type type_of_item(exd_span item) {
    enum { NODE_OP = 2, FEATURE_TYPE = 6, TENSORFLOW_VERSION = 5 };
    exd_field field;
    while (item.size > 0 && exd_take_field(&item, &field) == EXD_WIRE_OK) {
        if (field.number == FEATURE_TYPE && field.type == EXD_WIRE_VARINT)
            return &tfmd__schema__descriptor;
        if (field.type != EXD_WIRE_DELIMITED || field.bytes.size == 0) continue;
        const uint8_t first = field.bytes.data[0];
        if (field.number == NODE_OP && first > ' ') return &tf__graph__descriptor;
        if (field.number == TENSORFLOW_VERSION && exd_is_one_of(first, "012"))
            return &tf__meta_graph__descriptor;
    }
    return NULL;
}

/* Writers put fields in the order of their numbers. */
static message_type type_of_items(exd_span message) {
    message_type type = NULL;
    exd_field field;
    while (!type && message.size > 0 && exd_take_field(&message, &field) == EXD_WIRE_OK &&
           exd_field_is_delimited(&field, 1)) {
        type = type_of_item(field.bytes);
    }
    return type;
}

static message_type type_of_binary(exd_span source) {
    enum { META_GRAPHS = 2, GRAPH_DEF = 2 };
    /* saved_model_schema_version = 1, and the tag of meta_graphs: enough to name a cut file. */
    if (exd_span_starts_with(source, exd_span_of("\x08\x01\x12")))
        return &tf__saved_model__descriptor;
    message_type type = type_of_items(source);
    if (type) return type;
    /* All else is optional, so these two are told apart by how deep their nodes lie. */
    if (type_of_items(first_field(source, GRAPH_DEF)) == &tf__graph__descriptor)
        return &tf__meta_graph__descriptor;
    exd_span graph = first_field(first_field(source, META_GRAPHS), GRAPH_DEF);
    return type_of_items(graph) == &tf__graph__descriptor ? &tf__saved_model__descriptor : NULL;
}

/* Detects the message type by the first field that one of the types has. */
static message_type type_of_text(exd_lexer lexer) {
    exd_span name;
    do {
        name = exd_lexer_peek_word(&lexer);
        for (size_t i = 0; i < EXD_COUNT_OF(protobuf_sources); i++)
            if (exd_text_field(protobuf_sources[i].type, name)) return protobuf_sources[i].type;
    } while (name.size > 0 && exd_text_skip_field(&lexer));
    return NULL;
}

static message_type type_of(exd_span source) {
    return is_text(source) ? type_of_text(exd_lexer_start(source)) : type_of_binary(source);
}

/* ---- Importing ---- */

static exd_error *no_signatures(void) {
    return exd_error_new(EXD_INVALID_SPEC, "a signature was named, but this is not a model");
}

static bool must_decode(exd_decoding_choice decoding) {
    return decoding.level == EXD_DECODE_ALL || decoding.has_images;
}

static exd_error *nothing_to_decode(void) {
    return exd_error_new(EXD_INVALID_SPEC,
                         "decoding is filled in only from records and from TFDS features; give "
                         "this spec's features their \"decode\" members yourself");
}

static exd_error *import_json(exd_importer *importer, exd_span text, exd_import_options options) {
    if (options.signature) return no_signatures();
    if (text.size > options.max_json_bytes) {
        return exd_error_new(EXD_LIMIT_EXCEEDED, "the JSON is larger than max_spec_bytes (%s)",
                             exd_bytes_text(options.max_json_bytes).text);
    }
    exd_json_document document = {.account = importer->scratch.account};
    exd_error *error = exd_json_document_load(&document, text);
    if (!error && exd_is_tfds_features(document.root)) {
        error = exd_error_wrap(exd_import_tfds(importer, document.root), "TFDS features");
    } else if (!error) {
        error = must_decode(options.decoding)
                    ? nothing_to_decode()
                    : exd_spec_read_json_value(importer->spec, document.root);
    }
    exd_json_document_clear(&document);
    return error;
}

static exd_error *unpack_text(exd_importer *importer, message_type type, exd_span text,
                              ProtobufCMessage **message) {
    /* People edit schemas by hand, so only that type declares all its fields and notes unknown
     * ones. */
    exd_importer *notes = type == &tfmd__schema__descriptor ? importer : NULL;
    exd_buffer wire = {.account = importer->scratch.account};
    exd_error *error = exd_text_to_wire(type, text, notes, &wire);
    if (!error)
        error = exd_message_unpack(type, exd_buffer_span(&wire), &importer->scratch, message);
    exd_buffer_clear(&wire);
    return error;
}

static exd_error *unpack(exd_importer *importer, message_type type, exd_span source,
                         ProtobufCMessage **message) {
    return is_text(source) ? unpack_text(importer, type, source, message)
                           : exd_message_unpack(type, source, &importer->scratch, message);
}

static exd_error *import_protobuf(exd_importer *importer, message_type type, exd_span source,
                                  const char *signature) {
    ProtobufCMessage *message = NULL;
    exd_error *error = unpack(importer, type, source, &message);
    if (error) return error;
    if (type == &tf__saved_model__descriptor)
        return exd_import_saved_model(importer, (Tf__SavedModel *)message, signature, source.size);
    if (type == &tf__meta_graph__descriptor)
        return exd_import_meta_graph(importer, (Tf__MetaGraph *)message, signature, source.size);
    if (type == &tf__graph__descriptor)
        return exd_import_graph(importer, (Tf__Graph *)message, signature, source.size);
    if (signature) return no_signatures();
    importer->spec->schema = exd_arena_copy(&importer->spec->arena, source);
    if (!importer->spec->schema.data) return exd_importer_refusal(importer);
    return exd_import_schema(importer, (Tfmd__Schema *)message);
}

static exd_error *import_source(exd_importer *importer, exd_span source,
                                exd_import_options options) {
    source = exd_without_byte_order_mark(source);
    exd_lexer lexer = exd_lexer_start(source);
    message_type type = type_of(source);
    for (size_t i = 0; i < EXD_COUNT_OF(protobuf_sources); i++) {
        if (type != protobuf_sources[i].type) continue;
        if (must_decode(options.decoding)) return nothing_to_decode();
        return exd_error_wrap(import_protobuf(importer, type, source, options.signature), "%s",
                              protobuf_sources[i].name);
    }
    /* The JSON reader explains an empty file, UTF-16, a list and a comment best. */
    if (lexer.rest.size == 0 || exd_looks_like_utf16(source) ||
        (lexer.rest.data[0] != '\0' && strchr("{[/", lexer.rest.data[0])))
        return import_json(importer, source, options);
    return exd_error_new(
        EXD_UNSUPPORTED_MEDIA_TYPE,
        "it starts with %s, and is not a JSON spec, a SavedModel, a GraphDef, a "
        "TFMD schema or a TFDS features.json",
        exd_quote((exd_span){lexer.rest.data, exd_size_min(lexer.rest.size, 8)}).text);
}

exd_error *exd_spec_import(exd_spec *spec, exd_span source, exd_import_options options) {
    exd_importer importer = {.spec = spec,
                             .scratch.account = spec->arena.account,
                             .decoding = options.decoding,
                             .gaps = options.gaps};
    exd_error *error = import_source(&importer, source, options);
    exd_arena_clear(&importer.scratch);
    if (!error && spec->feature_count == 0 && spec->notes)
        return exd_error_new(EXD_INVALID_SPEC, "it gives no features: %s", spec->notes->text);
    return error ? error : exd_spec_validate(spec);
}

exd_error *exd_schema_unpack(exd_importer *importer, exd_span source, const Tfmd__Schema **out) {
    source = exd_without_byte_order_mark(source);
    if (type_of(source) != &tfmd__schema__descriptor) {
        if (exd_looks_like_utf16(source))
            return exd_error_new(EXD_INVALID_SPEC, "the text looks like UTF-16; save it as UTF-8");
        return exd_error_new(EXD_INVALID_SPEC,
                             "it is not a TFMD schema, in text or binary (`exampled spec --format "
                             "schema FILE...` writes one for records)");
    }
    ProtobufCMessage *message = NULL;
    exd_error *error = unpack(importer, &tfmd__schema__descriptor, source, &message);
    *out = (Tfmd__Schema *)message;
    return error;
}
