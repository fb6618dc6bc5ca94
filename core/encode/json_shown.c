#include "encode/json_shown.h"

#include "base/text.h"
#include "encode/encoder.h"
#include "encode/error_context.h"
#include "encode/json_cell.h"
#include "encode/numbers.h"
#include "json/reader.h"
#include "wire/put.h"

/* ---- Protobuf fields ---- */

/* Records that are not Examples, as `show` prints them. */

enum { MAX_FIELD_NUMBER = (1 << 29) - 1, MAX_DEPTH = 64 };

typedef struct field_reader {
    exd_encoder *encoder;
    exd_json_reader *json;
} field_reader;

static exd_error *append(const field_reader *r, const void *bytes, size_t size) {
    exd_buffer *record = &r->encoder->record;
    return exd_buffer_append(record, bytes, size) ? NULL : exd_account_error(record->account);
}

static exd_error *append_varint(const field_reader *r, uint64_t value) {
    uint8_t bytes[EXD_MAX_VARINT_SIZE];
    exd_put_varint(bytes, value);
    return append(r, bytes, exd_varint_size(value));
}

/* `*value` is a number of that type, or an exd_span. */
static exd_error *read_scalar(const field_reader *r, exd_dtype dtype, const void **value) {
    exd_builder *builder = &r->encoder->builder;
    exd_read_json_cell(r->json, dtype, builder);
    exd_row_cell cell = {0};
    exd_error *error = exd_json_take_fault(r->json);
    if (!error) error = exd_builder_finish(builder, &cell);
    if (error) return error;
    if (cell.depth > 0 || cell.count == 0 || (cell.dtype == EXD_STRING) != (dtype == EXD_STRING))
        return exd_error_new(EXD_TYPE_MISMATCH, "expected one %s", exd_dtype_name(dtype));
    return exd_cell_numbers(&cell, dtype, (exd_conversion){0}, &r->encoder->scratch, value);
}

/* A string, or {"b64": "..."}. The bytes lie in the reader's text. */
static exd_error *read_json_string(exd_encoder *encoder, exd_json_reader *json, exd_span *bytes) {
    const void *value = &(exd_span){0};
    exd_error *error =
        read_scalar(&(field_reader){.encoder = encoder, .json = json}, EXD_STRING, &value);
    *bytes = *(const exd_span *)value;
    return error;
}

/* Both append to the encoder's record. The first reads such a string. */
static exd_error *put_json_bytes(exd_encoder *encoder, exd_json_reader *json) {
    exd_span bytes;
    exd_error *error = read_json_string(encoder, json, &bytes);
    return error
               ? error
               : append(&(field_reader){.encoder = encoder, .json = json}, bytes.data, bytes.size);
}

static exd_error *put_number(const field_reader *r, uint64_t field, exd_wire_type type,
                             exd_dtype dtype) {
    const void *value = &(uint64_t){0};
    exd_error *error = read_scalar(r, dtype, &value);
    if (!error) error = append_varint(r, field << 3 | type);
    if (error) return error;
    return type == EXD_WIRE_VARINT ? append_varint(r, exd_load64(value))
                                   : append(r, value, exd_dtype_width(dtype));
}

/* Puts a tag and a length before what the record has gained since `start`. */
static exd_error *delimit(const field_reader *r, uint64_t field, size_t start) {
    exd_buffer *record = &r->encoder->record;
    const size_t size = record->size - start;
    uint8_t head[2 * EXD_MAX_VARINT_SIZE];
    const uint8_t *end =
        exd_put_varint(exd_put_varint(head, field << 3 | EXD_WIRE_DELIMITED), size);
    const size_t head_size = (size_t)(end - head);
    exd_error *error = append(r, head, head_size);
    if (error) return error;
    memmove(record->data + start + head_size, record->data + start, size);
    memcpy(record->data + start, head, head_size);
    return NULL;
}

static exd_error *put_base64(const field_reader *r, uint64_t field) {
    const size_t start = r->encoder->record.size;
    exd_error *error = NULL;
    exd_span bytes;
    if (!exd_json_read_base64(r->json, &bytes, &error)) return error;
    error = append(r, bytes.data, bytes.size);
    return error ? error : delimit(r, field, start);
}

static exd_error *put_named(const field_reader *r, uint64_t field) {
    static const char *const names[] = {"varint", "float", "fixed32", "double", "fixed64", "b64"};
    static const struct {
        exd_wire_type type;
        exd_dtype dtype;
    } numbers[] = {{.type = EXD_WIRE_VARINT, .dtype = EXD_INT64},
                   {.type = EXD_WIRE_FIXED32, .dtype = EXD_FLOAT},
                   {.type = EXD_WIRE_FIXED32, .dtype = EXD_INT32},
                   {.type = EXD_WIRE_FIXED64, .dtype = EXD_FLOAT64},
                   {.type = EXD_WIRE_FIXED64, .dtype = EXD_INT64}};
    exd_json_members members = {.names = names, .count = EXD_COUNT_OF(names)};
    exd_error *error = NULL;
    exd_json_read_object(r->json);
    for (size_t i; !error && exd_json_next_known_member(r->json, &members, &i);) {
        error = i < EXD_COUNT_OF(numbers) ? put_number(r, field, numbers[i].type, numbers[i].dtype)
                                          : put_base64(r, field);
    }
    if (!error && __builtin_popcountll(members.seen) != 1)
        exd_json_reject(r->json, "a field's value must have one member, such as \"float\"");
    return error;
}

static exd_error *put_fields(const field_reader *r, size_t depth);

static exd_error *put_field(const field_reader *r, exd_span name, size_t depth) {
    const size_t field = exd_whole_number(name), start = r->encoder->record.size;
    if (field == 0 || field > MAX_FIELD_NUMBER)
        return exd_error_new(EXD_MALFORMED_RECORD, "%s is no field number", exd_quote(name).text);
    const exd_json_type type = exd_json_peek(r->json);
    if (type == EXD_JSON_OBJECT) return put_named(r, field);
    if (type != EXD_JSON_STRING && type != EXD_JSON_ARRAY)
        return put_number(r, field, EXD_WIRE_VARINT, EXD_INT64);
    exd_error *error =
        type == EXD_JSON_ARRAY ? put_fields(r, depth + 1) : put_json_bytes(r->encoder, r->json);
    return error ? error : delimit(r, field, start);
}

static exd_error *put_fields(const field_reader *r, size_t depth) {
    if (depth > MAX_DEPTH)
        exd_json_reject(r->json, "messages are nested more than %d deep", MAX_DEPTH);
    exd_error *error = NULL;
    exd_json_read_array(r->json);
    while (!error && exd_json_next_item(r->json) && exd_json_read_object(r->json)) {
        for (exd_span name; !error && exd_json_next_member(r->json, &name);)
            error = put_field(r, name, depth);
    }
    return error ? error : exd_json_take_fault(r->json);
}

/* A list of {"NUMBER": VALUE}. A value is an integer, bytes, such a list, or {"float": 0.5} and
 * the like. */
static exd_error *put_json_fields(exd_encoder *encoder, exd_json_reader *json) {
    return put_fields(&(field_reader){.encoder = encoder, .json = json}, 1);
}

/* ---- Features and members ---- */

enum { FEATURES, FEATURE_LISTS, CONTEXT, EXAMPLES, PROTOBUF, BYTES, MEMBER_COUNT };
enum {
    EXAMPLE_MEMBERS = 1 << FEATURES | 1 << FEATURE_LISTS,
    RANKING_MEMBERS = 1 << CONTEXT | 1 << EXAMPLES,
};

static size_t member_named(exd_span name) {
    static const exd_span names[] = {
        [FEATURES] = EXD_BYTES("_features"), [FEATURE_LISTS] = EXD_BYTES("_feature_lists"),
        [CONTEXT] = EXD_BYTES("_context"),   [EXAMPLES] = EXD_BYTES("_examples"),
        [PROTOBUF] = EXD_BYTES("_protobuf"), [BYTES] = EXD_BYTES("_bytes")};
    size_t member = 0;
    while (member < MEMBER_COUNT && !exd_span_equal(name, names[member])) member++;
    return member;
}

bool exd_is_shown_name(exd_span name) {
    return member_named(name) < MEMBER_COUNT;
}

static exd_error *read_values(const exd_shown *shown, exd_stored_type type, exd_list *list) {
    exd_builder *builder = &shown->encoder->builder;
    exd_read_json_cell(shown->json, exd_stored_dtype(type), builder);
    if (shown->json->error) return exd_json_take_fault(shown->json);
    exd_row_cell cell;
    exd_error *error = exd_builder_finish(builder, &cell);
    if (error) return error;
    if (cell.depth != 1)
        return exd_error_new(EXD_SHAPE_MISMATCH, "its \"%s\" must be one flat list",
                             exd_stored_name(type));
    return exd_encoder_list_of(shown->encoder, &cell, type, list);
}

static exd_error *read_feature(const exd_shown *shown, exd_list *list) {
    static const char *const kinds[] = {"int64", "float", "string"};
    static const exd_stored_type types[] = {EXD_STORED_INT64, EXD_STORED_FLOAT, EXD_STORED_STRING};
    exd_json_reader *json = shown->json;
    exd_json_members members = {.names = kinds, .count = EXD_COUNT_OF(kinds)};
    exd_error *error = NULL;
    *list = (exd_list){0};
    exd_json_read_object(json);
    for (size_t kind; !error && exd_json_next_known_member(json, &members, &kind);) {
        if (list->type != EXD_NO_KIND) {
            exd_json_reject(json, "a Feature has only one of \"int64\", \"float\" and \"string\"");
        } else {
            error = read_values(shown, types[kind], list);
        }
    }
    return error ? error : exd_json_take_fault(json);
}

static exd_error *read_feature_list(const exd_shown *shown, exd_span key) {
    exd_message *message = &shown->encoder->message;
    exd_error *error = exd_message_open_steps(message, key);
    exd_json_read_array(shown->json);
    while (!error && exd_json_next_item(shown->json)) {
        exd_list list;
        error = read_feature(shown, &list);
        if (!error) error = exd_message_add_step(message, list);
    }
    if (!error) error = exd_json_take_fault(shown->json);
    return error ? error : exd_message_close_steps(message, key);
}

static exd_error *read_entry(const exd_shown *shown, size_t part, exd_span key) {
    if (part == EXD_FEATURE_LISTS_PART) return read_feature_list(shown, key);
    exd_list list;
    exd_error *error = read_feature(shown, &list);
    return error ? error : exd_message_add(&shown->encoder->message, part, key, &list);
}

/* [KEY, VALUE], whose key may be any bytes. */
static exd_error *read_pair(const exd_shown *shown, size_t part) {
    exd_json_reader *json = shown->json;
    exd_span key = {0};
    exd_error *error = NULL;
    const bool has_key = exd_json_read_array(json) && exd_json_next_item(json);
    if (has_key) error = read_json_string(shown->encoder, json, &key);
    const bool has_value = has_key && !error && exd_json_next_item(json);
    if (has_value) error = exd_error_in_key(read_entry(shown, part, key), key);
    if (!error && (!has_value || exd_json_next_item(json)))
        exd_json_reject(json, "a map that is a list must be of pairs, [KEY, VALUE]");
    return error;
}

static exd_error *read_map(const exd_shown *shown, size_t part) {
    exd_error *error = NULL;
    if (exd_json_peek(shown->json) == EXD_JSON_ARRAY) {
        exd_json_read_array(shown->json);
        while (!error && exd_json_next_item(shown->json)) error = read_pair(shown, part);
        return error;
    }
    exd_json_read_object(shown->json);
    for (exd_span key; !error && exd_json_next_member(shown->json, &key);)
        error = exd_error_in_key(read_entry(shown, part, key), key);
    return error;
}

static exd_error *read_examples(const exd_shown *shown) {
    exd_message *message = &shown->encoder->message;
    exd_error *error = NULL;
    exd_json_read_array(shown->json);
    while (!error && exd_json_next_item(shown->json))
        error = read_map(shown, EXD_FIRST_EXAMPLE_PART + message->example_count++);
    return error;
}

exd_error *exd_shown_read(exd_shown *shown, exd_span name) {
    const size_t member = member_named(name);
    if (shown->seen >> member & 1)
        return exd_error_new(EXD_MALFORMED_RECORD, "member %s is repeated", exd_quote(name).text);
    shown->seen |= 1U << member;
    if (member == PROTOBUF || member == BYTES) {
        shown->encoder->is_serialized = true;
        exd_error *error = member == BYTES ? put_json_bytes(shown->encoder, shown->json)
                                           : put_json_fields(shown->encoder, shown->json);
        return exd_error_in_key(error, name);
    }
    const exd_json_type type = exd_json_peek(shown->json);
    if (type != EXD_JSON_ARRAY && type != EXD_JSON_OBJECT) {
        return exd_error_new(EXD_MALFORMED_RECORD,
                             "%s gives a whole record, as \"exampled show\" prints it; a key of "
                             "that name needs a spec that has it",
                             exd_quote(name).text);
    }
    if (member == EXAMPLES) return read_examples(shown);
    return read_map(shown, member == FEATURE_LISTS ? EXD_FEATURE_LISTS_PART : EXD_FEATURES_PART);
}

exd_error *exd_shown_finish(const exd_shown *shown, bool has_columns) {
    const unsigned seen = shown->seen;
    if (seen == 0) return NULL;
    const bool is_of_one_form = (seen & EXAMPLE_MEMBERS) == seen ||
                                (seen & RANKING_MEMBERS) == seen || seen == 1U << PROTOBUF ||
                                seen == 1U << BYTES;
    if (has_columns || !is_of_one_form) {
        return exd_error_new(EXD_MALFORMED_RECORD,
                             "it mixes members such as \"_features\", which give a whole record, "
                             "with others that do not go with them");
    }
    exd_message *message = &shown->encoder->message;
    message->has_features = seen & (1U << FEATURES | 1U << CONTEXT);
    message->has_feature_lists = seen & 1U << FEATURE_LISTS;
    message->is_ranking_list = seen & RANKING_MEMBERS;
    return NULL;
}
