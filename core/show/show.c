#include "show/show.h"

#include <math.h>

#include "base/array.h"
#include "base/key_sort.h"
#include "base/text.h"
#include "codec/integer_text.h"
#include "data/dtype.h"
#include "formats/response/write_options.h"
#include "json/text.h"
#include "json/writer.h"
#include "wire/canonical.h"
#include "wire/example.h"
#include "wire/feature.h"
#include "wire/field.h"
#include "wire/kind.h"
#include "wire/ranking.h"
#include "wire/strict.h"

/* ---- Values ---- */

/* Where a record is printed, and how its values are spelt. */
typedef struct record_printer {
    exd_json_writer json;
    const exd_write_options *options;
    const uint8_t *record_end;
} record_printer;

/* The fast path for a short string that needs no escapes. It checks and copies whole vectors, so it
 * declines near the record's end. */
static EXD_INLINE bool put_short_plain(record_printer *printer, exd_span text) {
    enum { LONGEST = 8 * EXD_VECTOR_SIZE };
    exd_json_writer *json = &printer->json;
    if (text.size > LONGEST) return false;
    char *out = exd_rope_reserve(json->rope, LONGEST + sizeof ",\"\"");
    if (!out) return true;
    *out = ',';
    out += json->comma_size;
    *out++ = '"';
    for (size_t at = 0;; at += EXD_VECTOR_SIZE) {
        if (printer->record_end - (text.data + at) < EXD_VECTOR_SIZE) return false;
        const exd_vector bytes = exd_vector_load(text.data + at);
        const size_t plain = exd_mask_first(exd_json_match_special(bytes));
        memcpy(out + at, &bytes, sizeof bytes);
        if (at + plain >= text.size) break;
        if (plain < EXD_VECTOR_SIZE) return false;
    }
    out[text.size] = '"';
    exd_rope_commit(json->rope, out + text.size + 1);
    json->comma_size = 1;
    return true;
}

/* A string that could steer a terminal is escaped to ASCII. */
static void put_any_bytes(record_printer *printer, exd_span bytes) {
    exd_json_writer *json = &printer->json;
    if (exd_json_plain_length(bytes) == bytes.size) {
        exd_json_put_raw(json, "\"");
        exd_rope_append(json->rope, bytes);
        exd_rope_text(json->rope, "\"");
    } else {
        json->is_ascii = exd_has_unsafe_character(bytes);
        (json->is_ascii ? exd_json_put_bytes : exd_json_put_utf8)(json, bytes);
    }
}

/* The name is UTF-8. */
static EXD_INLINE void put_name(record_printer *printer, exd_span name) {
    if (!put_short_plain(printer, name)) put_any_bytes(printer, name);
    exd_rope_text(printer->json.rope, ":");
    printer->json.comma_size = 0;
}

static EXD_INLINE void put_bytes(record_printer *printer, exd_span bytes) {
    if (printer->options->always_base64) {
        exd_json_put_base64(&printer->json, bytes);
    } else if (!put_short_plain(printer, bytes)) {
        put_any_bytes(printer, bytes);
    }
}

static exd_json_formatter *integer_format(const record_printer *printer) {
    return printer->options->int64_as_string ? exd_json_quoted_int64s : exd_json_int64s;
}

static void put_integer(record_printer *printer, int64_t value) {
    exd_json_put_numbers(&printer->json, integer_format(printer), &value, 1);
}

/* ---- Examples: features ---- */

/* The code for Examples, SequenceExamples and ranking lists takes only records that wire/strict.h
 * has validated as such. */

static void put_feature(record_printer *printer, exd_value feature) {
    exd_json_writer *json = &printer->json;
    exd_feature_reader reader;
    exd_feature_open(&reader, feature);
    switch (reader.type) {
    case EXD_NO_KIND: exd_json_put_raw(json, "{}"); return;
    case EXD_STORED_STRING: exd_json_put_raw(json, "{\"string\":["); break;
    case EXD_STORED_FLOAT: exd_json_put_raw(json, "{\"float\":["); break;
    case EXD_STORED_INT64: exd_json_put_raw(json, "{\"int64\":["); break;
    }
    json->comma_size = 0;
    while (exd_feature_next(&reader)) {
        if (reader.type == EXD_STORED_STRING) {
            for (size_t i = 0; i < reader.count; i++) put_bytes(printer, reader.strings[i]);
        } else if (reader.type == EXD_STORED_FLOAT) {
            exd_json_put_numbers(json, exd_json_floats, reader.floats, reader.count);
        } else {
            exd_json_put_numbers(json, integer_format(printer), reader.ints, reader.count);
        }
    }
    exd_rope_text(json->rope, "]}");
    json->comma_size = 1;
}

static void put_feature_list(record_printer *printer, exd_value list) {
    exd_pieces steps = exd_steps_of(list);
    exd_json_begin_array(&printer->json);
    for (exd_value step; exd_next_step(&steps, &step);) put_feature(printer, step);
    exd_json_end_array(&printer->json);
}

/* ---- Examples: maps ---- */

enum { STACKED_ENTRIES = 64 };

/* The entries of one map. Most maps fit the storage here, and so need no allocation. */
typedef struct entry_list {
    EXD_ARRAY(exd_sort_item) keys; /* Each has the index of its value. */
    EXD_ARRAY(exd_value) values;
    exd_sort_item key_storage[2 * STACKED_ENTRIES];
    exd_value value_storage[STACKED_ENTRIES];
} entry_list;

static void init_entries(entry_list *list, const record_printer *printer) {
    exd_account *account = printer->json.rope->chunks.account;
    list->keys.buffer = exd_buffer_in(list->key_storage, sizeof list->key_storage, account);
    list->values.buffer = exd_buffer_in(list->value_storage, sizeof list->value_storage, account);
}

static void refuse_memory(record_printer *printer) {
    exd_rope_fail(printer->json.rope, exd_account_error(printer->json.rope->chunks.account));
}

static EXD_INLINE bool next_part(exd_span *record, uint32_t number, exd_span *part) {
    for (exd_field field; exd_next_field(record, &field);) {
        *part = field.bytes;
        if (field.number == number) return true;
    }
    return false;
}

/* Takes an entry of the map. It is written in place, since a copy would stall on its parts. */
static EXD_INLINE bool add_entry(entry_list *list, exd_span *map) {
    if (!exd_array_reserve(&list->keys, 1) || !exd_array_reserve(&list->values, 1)) return false;
    const size_t index = exd_array_count(&list->keys);
    exd_sort_item *item = &list->keys.items[index];
    exd_value *value = &list->values.items[index];
    item->index = index;
    item->rank = 0;
    value->is_in_pieces = false;
    if (!exd_take_canonical_entry(map, &item->key, &value->bytes)) {
        exd_entry entry;
        exd_take_entry(map, &entry);
        item->key = entry.key;
        *value = entry.value;
    }
    exd_array_set_count(&list->keys, index + 1);
    exd_array_set_count(&list->values, index + 1);
    return true;
}

static void gather(record_printer *printer, exd_span example, exd_map map, entry_list *list) {
    for (exd_span entries; next_part(&example, map, &entries);) {
        while (entries.size > 0 && add_entry(list, &entries)) continue;
        if (entries.size > 0) refuse_memory(printer);
    }
}

/* Leaves the last of the sorted items that have one key, and returns the new count. */
static size_t drop_replaced(exd_sort_item *items, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || !exd_span_equal(items[i].key, items[i + 1].key))
            items[kept++] = items[i];
    }
    return kept;
}

static bool are_keys_text(const exd_sort_item *items, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!exd_utf8_is_valid(items[i].key)) return false;
    }
    return true;
}

/* Prints the entries sorted by key, because many writers give each record its own order. A JSON
 * name must be text, so a map with any other key is a list of pairs. */
static void put_entries(record_printer *printer, exd_map map, entry_list *list) {
    exd_json_writer *json = &printer->json;
    exd_sort_item *items = list->keys.items;
    size_t count = exd_array_count(&list->keys);
    if (exd_sort_keys(items, count)) count = drop_replaced(items, count);
    const bool is_object = are_keys_text(items, count);
    (is_object ? exd_json_begin_object : exd_json_begin_array)(json);
    for (const exd_sort_item *item = items; item < items + count; item++) {
        if (is_object) {
            put_name(printer, item->key);
        } else {
            exd_json_begin_array(json);
            put_bytes(printer, item->key);
        }
        (map == EXD_FEATURES ? put_feature : put_feature_list)(printer,
                                                               list->values.items[item->index]);
        if (!is_object) exd_json_end_array(json);
    }
    (is_object ? exd_json_end_object : exd_json_end_array)(json);
}

/* Clears the list. */
static void put_gathered(record_printer *printer, exd_map map, entry_list *list) {
    if (exd_array_reserve(&list->keys, exd_array_count(&list->keys))) { /* The sort's scratch. */
        put_entries(printer, map, list);
    } else {
        refuse_memory(printer);
    }
    exd_array_clear(&list->keys);
    exd_array_clear(&list->values);
}

static void put_map(record_printer *printer, exd_span example, exd_map map) {
    entry_list entries;
    init_entries(&entries, printer);
    gather(printer, example, map, &entries);
    put_gathered(printer, map, &entries);
}

/* ---- Examples: records ---- */

static bool has_part(exd_span record, uint32_t number) {
    exd_span part;
    return next_part(&record, number, &part);
}

static void put_example(record_printer *printer, exd_span record) {
    if (has_part(record, EXD_FEATURES)) {
        exd_json_member(&printer->json, "_features");
        put_map(printer, record, EXD_FEATURES);
    }
    if (has_part(record, EXD_FEATURE_LISTS)) {
        exd_json_member(&printer->json, "_feature_lists");
        put_map(printer, record, EXD_FEATURE_LISTS);
    }
}

/* A context that comes in several fields is merged, as protobuf does. */
static void put_context(record_printer *printer, exd_span record) {
    entry_list entries;
    init_entries(&entries, printer);
    for (exd_span piece; next_part(&record, EXD_LIST_CONTEXT, &piece);)
        gather(printer, piece, EXD_FEATURES, &entries);
    exd_json_member(&printer->json, "_context");
    put_gathered(printer, EXD_FEATURES, &entries);
}

static void put_ranking_list(record_printer *printer, exd_span record) {
    if (has_part(record, EXD_LIST_CONTEXT)) put_context(printer, record);
    exd_json_member(&printer->json, "_examples");
    exd_json_begin_array(&printer->json);
    for (exd_span example; next_part(&record, EXD_LIST_EXAMPLE, &example);)
        put_map(printer, example, EXD_FEATURES);
    exd_json_end_array(&printer->json);
}

/* ---- Unknown protobuf ---- */

/* Protobuf whose schema is unknown, by field number. What is shown gives back the very bytes. */

enum { MAX_DEPTH = 32 }; /* Anything deeper is shown as bytes. */

/* A longer spelling ends with a zero byte, or sets bits beyond the 64th. */
static bool take_shortest_varint(exd_span *bytes) {
    const size_t before = bytes->size;
    uint64_t value;
    if (exd_take_varint(bytes, &value)) return false;
    const size_t size = before - bytes->size;
    const uint8_t last = bytes->data[-1];
    return size == 1 || (size < EXD_MAX_VARINT_SIZE ? last != 0 : last == 1);
}

/* Whether the bytes are a message with no group and no padded varint, which printing would lose. */
static bool fields_are_lossless(exd_span bytes) {
    for (exd_field field; bytes.size > 0;) {
        exd_span head = bytes;
        if (exd_take_field(&bytes, &field) || field.type == EXD_WIRE_GROUP) return false;
        const bool has_varint = field.type == EXD_WIRE_VARINT || field.type == EXD_WIRE_DELIMITED;
        if (!take_shortest_varint(&head) || (has_varint && !take_shortest_varint(&head)))
            return false;
    }
    return true;
}

/* An integer's bits mostly make a subnormal or a NaN, and a NaN's text would lose them. */
static bool is_likely_real(int class) {
    return class != FP_SUBNORMAL && class != FP_NAN;
}

static void put_fixed32(record_printer *printer, const uint8_t *bytes) {
    float real;
    memcpy(&real, bytes, sizeof real);
    if (is_likely_real(fpclassify(real))) {
        exd_json_member(&printer->json, "float");
        exd_json_put_float(&printer->json, real);
    } else {
        exd_json_member_integer(&printer->json, "fixed32", (int32_t)exd_load32(bytes));
    }
}

static void put_fixed64(record_printer *printer, const uint8_t *bytes) {
    double real;
    memcpy(&real, bytes, sizeof real);
    if (is_likely_real(fpclassify(real))) {
        exd_json_member_double(&printer->json, "double", real);
    } else {
        exd_json_member(&printer->json, "fixed64");
        put_integer(printer, (int64_t)exd_load64(bytes));
    }
}

static bool is_likely_message(exd_span bytes) {
    return bytes.size > 0 && fields_are_lossless(bytes) &&
           exd_record_kind_of(bytes) != EXD_RECORD_BYTES;
}

static void put_fields(record_printer *printer, exd_span message, size_t depth);

static void put_value(record_printer *printer, const exd_field *field, size_t depth) {
    exd_json_writer *json = &printer->json;
    if (field->type == EXD_WIRE_DELIMITED) {
        if (depth < MAX_DEPTH && is_likely_message(field->bytes)) {
            put_fields(printer, field->bytes, depth + 1);
        } else {
            put_bytes(printer, field->bytes);
        }
    } else if (field->type == EXD_WIRE_VARINT && !printer->options->int64_as_string) {
        exd_json_put_integer(json, (int64_t)field->value);
    } else {
        exd_json_begin_object(json);
        if (field->type == EXD_WIRE_VARINT) { /* In bare quotes, it would pass for text. */
            exd_json_member(json, "varint");
            put_integer(printer, (int64_t)field->value);
        } else {
            (field->type == EXD_WIRE_FIXED32 ? put_fixed32 : put_fixed64)(printer,
                                                                          field->bytes.data);
        }
        exd_json_end_object(json);
    }
}

static void put_fields(record_printer *printer, exd_span message, size_t depth) {
    exd_json_writer *json = &printer->json;
    exd_json_begin_array(json);
    for (exd_field field; exd_next_field(&message, &field);) {
        char number[EXD_INTEGER_TEXT_CAPACITY + 1];
        *exd_integer_text(number, field.number) = '\0';
        exd_json_begin_object(json);
        exd_json_member(json, number);
        put_value(printer, &field, depth);
        exd_json_end_object(json);
    }
    exd_json_end_array(json);
}

/* A list with {"NUMBER": VALUE} for each field of such a message. */
static void put_message(record_printer *printer, exd_span message) {
    put_fields(printer, message, 1);
}

/* ---- The line ---- */

/* Two empty parts could be an Example's features in two pieces, but no writer produces that. */
static bool starts_with_empty_examples(exd_span record) {
    static const uint8_t two[] = {EXD_TAG_1, 0, EXD_TAG_1, 0};
    return exd_span_starts_with(record, (exd_span){two, sizeof two});
}

static void put_members(record_printer *printer, exd_span record) {
    exd_record_kind kind = exd_record_kind_of(record);
    if (kind == EXD_RECORD_UNCLEAR)
        kind = starts_with_empty_examples(record) ? EXD_RECORD_RANKING_LIST : EXD_RECORD_EXAMPLE;

    if (kind == EXD_RECORD_EXAMPLE && exd_is_strict_example(record)) {
        put_example(printer, record);
    } else if (kind == EXD_RECORD_RANKING_LIST && exd_is_strict_ranking_list(record)) {
        put_ranking_list(printer, record);
    } else if (kind != EXD_RECORD_BYTES && fields_are_lossless(record)) {
        exd_json_member(&printer->json, "_protobuf");
        put_message(printer, record);
    } else {
        exd_json_member(&printer->json, "_bytes");
        put_bytes(printer, record);
    }
}

void exd_show_record(exd_span record, const exd_write_options *options, exd_rope *out) {
    record_printer printer = {.json = {.rope = out},
                              .options = options,
                              .record_end = record.size > 0 ? record.data + record.size : NULL};
    exd_json_begin_object(&printer.json);
    put_members(&printer, record);
    exd_rope_text(out, "}\n");
}
