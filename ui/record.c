#include "ui/record.h"

#include <stdlib.h>

#include "data/array_codec.h"
#include "inspect/content_type.h"
#include "show/show.h"
#include "wire/feature.h"
#include "wire/kind.h"
#include "wire/tensor_proto.h"
#include "wire/walk.h"

/* What a brief record has of each key, and of a message that has no keys. */
enum { BRIEF_VALUES = 3, BRIEF_STRING_BYTES = 256, BRIEF_PICTURE_BYTES = 256 * EXD_KIB };
enum { BRIEF_MESSAGE_BYTES = 4 * EXD_KIB };
/* A short string can stand for a huge tensor, so a record's tensors get only this much memory
 * beyond what its varints could need. */
enum { SPARE_TENSOR_BYTES = 16 * EXD_MIB };
enum { NUMBERS_AT_ONCE = 128 };

typedef struct record_writer {
    exd_json_writer *json;
    exd_account *account;
    bool is_brief;
    bool has_left_out;  /* A brief record that loses nothing counts as whole. */
    size_t values_left; /* For the key that is being written. */
    exd_converter converter;
} record_writer;

/* ---- Values ---- */

/* Integers of 64 bits are in quotes, since JavaScript would round them. */
static void put_numbers(exd_json_writer *json, exd_dtype dtype, const void *numbers, size_t count) {
    const exd_dtype_info *info = &exd_dtypes[dtype];
    for (size_t i = 0; i < count; i += NUMBERS_AT_ONCE) {
        exd_json_put_numbers(json, info->quoted_json ? info->quoted_json : info->json,
                             (const uint8_t *)numbers + i * info->width,
                             exd_size_min(NUMBERS_AT_ONCE, count - i));
    }
}

static void begin_string(exd_json_writer *json, exd_content_type type, size_t size) {
    exd_json_begin_object(json);
    exd_json_member_text(json, "kind", exd_content_type_name(type));
    exd_json_member_count(json, "size", size);
}

static void put_string_as(exd_json_writer *json, exd_content_type type, exd_span start,
                          size_t size) {
    begin_string(json, type, size);
    exd_json_member(json, "start");
    if (type == EXD_CONTENT_TEXT) {
        exd_json_put_string(json, start);
    } else {
        exd_json_put_base64(json, start);
    }
    if (start.size < size) exd_json_member_boolean(json, "is_cut", true);
    exd_json_end_object(json);
}

void exd_json_put_string_start(exd_json_writer *json, exd_span start, size_t size) {
    const bool is_text = exd_content_type_of(start) == EXD_CONTENT_TEXT;
    put_string_as(json, is_text ? EXD_CONTENT_TEXT : EXD_CONTENT_BINARY, start, size);
}

/* False, with nothing written, if the string is no tensor of numbers that can be decoded. */
static bool put_tensor(record_writer *self, exd_span string) {
    exd_tensor_proto tensor;
    if (exd_read_tensor_proto(string, &tensor) || tensor.rank > EXD_TENSOR_KEPT_RANK) return false;
    const exd_encoding encoding = {.format = EXD_FROM_TENSOR,
                                   .dtype = exd_dtype_numbered(tensor.dtype),
                                   .rank = tensor.rank,
                                   .shape = tensor.shape};
    if (!encoding.dtype || encoding.dtype == EXD_STRING || !tensor.is_shape_known) return false;
    const exd_dtype shown = encoding.dtype == EXD_BFLOAT16 ? EXD_FLOAT : encoding.dtype;
    const size_t count = exd_encoding_count(&encoding);
    exd_buffer numbers = {.account = self->account};
    const bool is_decoded =
        count == 0 || exd_unpack(&self->converter, &encoding, string, shown, &numbers);
    if (is_decoded) {
        exd_json_writer *json = self->json;
        begin_string(json, EXD_CONTENT_TENSOR, string.size);
        exd_json_member_text(json, "dtype", exd_dtype_name(encoding.dtype));
        exd_json_member(json, "shape");
        exd_json_begin_array(json);
        for (size_t i = 0; i < tensor.rank; i++) exd_json_put_integer(json, tensor.shape[i]);
        exd_json_end_array(json);
        exd_json_member(json, "values");
        exd_json_begin_array(json);
        put_numbers(json, shown, numbers.data, self->is_brief ? 0 : count);
        self->has_left_out |= self->is_brief;
        exd_json_end_array(json);
        exd_json_end_object(json);
    }
    exd_buffer_clear(&numbers);
    return is_decoded;
}

static void put_string(record_writer *self, exd_span string) {
    exd_content_type type = exd_content_type_of(string);
    if (type == EXD_CONTENT_TENSOR) {
        if (put_tensor(self, string)) return;
        type = EXD_CONTENT_BINARY;
    }
    const bool is_picture = type == EXD_CONTENT_JPEG || type == EXD_CONTENT_PNG;
    exd_span start = string;
    if (self->is_brief && string.size > (is_picture ? BRIEF_PICTURE_BYTES : BRIEF_STRING_BYTES))
        start.size = exd_utf8_prefix_size(string, BRIEF_STRING_BYTES);
    self->has_left_out |= start.size < string.size;
    put_string_as(self->json, type, start, string.size);
}

/* `index` is that of its step or example. */
static void put_feature(record_writer *self, exd_value feature, size_t index) {
    exd_json_writer *json = self->json;
    exd_feature_reader reader;
    exd_feature_open(&reader, feature);
    exd_json_begin_object(json);
    exd_json_member_count(json, "index", index);
    if (reader.type != EXD_NO_KIND)
        exd_json_member_text(json, "type", exd_stored_name(reader.type));
    exd_json_member(json, "values");
    exd_json_begin_array(json);
    while (self->values_left > 0 && exd_feature_next(&reader)) {
        const size_t count = exd_size_min(reader.count, self->values_left);
        self->values_left -= count;
        if (reader.type == EXD_STORED_STRING) {
            for (size_t i = 0; i < count; i++) put_string(self, reader.strings[i]);
        } else {
            put_numbers(json, exd_stored_dtype(reader.type), reader.ints, count);
        }
    }
    exd_json_end_array(json);
    exd_json_end_object(json);
}

/* ---- Keys ---- */

typedef struct found_entry {
    exd_key_section section;
    exd_entry entry;
    size_t example;
    size_t value_count, feature_count; /* A feature list has a Feature for each step. */
} found_entry;

typedef EXD_ARRAY(found_entry) found_entries;

/* Each is false if the value is malformed. */

static bool count_feature(found_entry *found, exd_value feature) {
    exd_feature_reader reader;
    for (exd_feature_open(&reader, feature); exd_feature_next(&reader);)
        found->value_count += reader.count;
    found->feature_count++;
    return !reader.fault;
}

static bool count_entry(found_entry *found) {
    if (found->section != EXD_SECTION_FEATURE_LISTS)
        return count_feature(found, found->entry.value);
    exd_pieces steps = exd_steps_of(found->entry.value);
    for (exd_value step; exd_steps_next(&steps, &step);) {
        if (!count_feature(found, step)) return false;
    }
    return !steps.fault;
}

/* False if the record is malformed, or if the rope has failed for lack of memory. */
static bool find_entries(record_writer *self, exd_walk *walk, found_entries *entries) {
    for (exd_entry entry; exd_walk_next(walk, &entry);) {
        found_entry found = {.section = walk->section, .entry = entry};
        if (walk->section == EXD_SECTION_EXAMPLES) found.example = walk->example_count - 1;
        if (!count_entry(&found)) return false;
        if (exd_array_push(entries, found)) continue;
        exd_rope_fail(self->json->rope, exd_account_error(self->account));
        return false;
    }
    return !walk->fault;
}

static int compare_keys(const found_entry *a, const found_entry *b) {
    if (a->section != b->section) return a->section < b->section ? -1 : 1;
    return exd_span_compare(a->entry.key, b->entry.key);
}

/* Orders by key, by example, and then by position in the record. */
static int compare_entries(const void *first, const void *second) {
    const found_entry *a = first, *b = second;
    const int order = compare_keys(a, b);
    if (order != 0) return order;
    if (a->example != b->example) return a->example < b->example ? -1 : 1;
    return (a->entry.key.data > b->entry.key.data) - (a->entry.key.data < b->entry.key.data);
}

/* Of the entries that give one key to one example, the last counts. */
static void sort_without_repeats(found_entries *entries) {
    found_entry *items = entries->items;
    const size_t count = exd_array_count(entries);
    if (count > 1) qsort(items, count, sizeof *items, compare_entries);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const bool is_replaced = i + 1 < count && compare_keys(&items[i], &items[i + 1]) == 0 &&
                                 items[i].example == items[i + 1].example;
        if (!is_replaced) items[kept++] = items[i];
    }
    exd_array_set_count(entries, kept);
}

static void put_entry(record_writer *self, const found_entry *found) {
    if (found->section != EXD_SECTION_FEATURE_LISTS) {
        put_feature(self, found->entry.value, found->example);
        return;
    }
    exd_pieces steps = exd_steps_of(found->entry.value);
    exd_value step;
    for (size_t i = 0; self->values_left > 0 && exd_steps_next(&steps, &step); i++)
        put_feature(self, step, i);
}

/* The entries have one key. Only an example feature has more than one. */
static void put_field(record_writer *self, const found_entry *entries, size_t count) {
    exd_json_writer *json = self->json;
    exd_json_begin_object(json);
    exd_json_member_string(json, "key", entries->entry.key);
    exd_json_member_text(json, "section", exd_section_name(entries->section));
    exd_json_member(json, "features");
    exd_json_begin_array(json);
    self->values_left = self->is_brief ? BRIEF_VALUES : SIZE_MAX;
    size_t value_count = 0, feature_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (self->values_left > 0) put_entry(self, &entries[i]);
        value_count += entries[i].value_count;
        feature_count += entries[i].feature_count;
    }
    exd_json_end_array(json);
    /* Writing stops at the last value that fits, which may also leave out later, empty Features. */
    self->has_left_out |=
        self->values_left == 0 && (value_count > BRIEF_VALUES || feature_count > 1);
    exd_json_member_count(json, "feature_count", feature_count);
    exd_json_member_count(json, "value_count", value_count);
    exd_json_end_object(json);
}

static void put_fields(record_writer *self, const found_entries *entries) {
    const found_entry *items = entries->items;
    const size_t count = exd_array_count(entries);
    exd_json_member(self->json, "fields");
    exd_json_begin_array(self->json);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && compare_keys(&items[start], &items[end]) == 0) end++;
        put_field(self, items + start, end - start);
    }
    exd_json_end_array(self->json);
}

/* ---- Records ---- */

/* False, with nothing written, unless the record is an Example or a ranking list. */
static bool put_keys(record_writer *self, exd_span record) {
    const exd_record_kind kind = exd_record_kind_of(record);
    const bool is_list = kind == EXD_RECORD_RANKING_LIST;
    if (!is_list && kind != EXD_RECORD_EXAMPLE && kind != EXD_RECORD_UNCLEAR) return false;
    exd_walk walk = exd_walk_of(record, is_list);
    found_entries entries = {.buffer.account = self->account};
    const bool is_well_formed = find_entries(self, &walk, &entries);
    if (is_well_formed) {
        if (is_list) exd_json_member_count(self->json, "examples", walk.example_count);
        sort_without_repeats(&entries);
        put_fields(self, &entries);
    }
    exd_array_clear(&entries);
    return is_well_formed;
}

static void put_content(exd_json_writer *json, exd_span record, bool is_brief) {
    exd_account *account = json->rope->chunks.account;
    record_writer self = {.json = json, .account = account, .is_brief = is_brief};
    exd_converter_init(&self.converter, account);
    self.converter.bytes_left = EXD_MAX_DTYPE_WIDTH * record.size + SPARE_TENSOR_BYTES;
    const bool has_keys = put_keys(&self, record);
    exd_converter_clear(&self.converter);
    self.has_left_out |= !has_keys && is_brief && record.size > BRIEF_MESSAGE_BYTES;
    if (self.has_left_out) exd_json_member_boolean(json, "is_brief", true);
    if (has_keys || self.has_left_out) return;

    exd_json_member(json, "message");
    exd_show_record(record, &(exd_write_options){.int64_as_string = true}, json->rope);
    json->comma_size = 1;
}

static const exd_error *damage_at(const exd_records *records, size_t position) {
    for (size_t i = 0; exd_next_damaged(records, i) <= position; i++) {
        if (exd_next_damaged(records, i) == position) return records->damage[i];
    }
    return NULL;
}

void exd_json_put_record(exd_json_writer *json, const exd_records *records, size_t position,
                         exd_record_detail detail) {
    const exd_location location = exd_record_location(records, position);
    const exd_error *damage = damage_at(records, position);
    exd_json_begin_object(json);
    if (location.file) exd_json_member_text(json, "file", location.file);
    exd_json_member_integer(json, "record", location.record);
    if (damage) {
        exd_json_member_text(json, "damage", damage->message);
    } else {
        exd_json_member_count(json, "size", records->spans[position].size);
        put_content(json, records->spans[position], detail == EXD_RECORD_BRIEF);
    }
    exd_json_end_object(json);
}
