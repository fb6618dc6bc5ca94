/* A length comes before what it measures. So values are written first, after a gap, and then
 * their headers, backwards into that gap. */
#include "encode/message.h"

#include "base/size.h"
#include "data/records.h"
#include "encode/error_context.h"
#include "wire/example.h"
#include "wire/put.h"
#include "wire/ranking.h"

enum {
    MAX_HEADER_SIZE = 1 + EXD_MAX_VARINT_SIZE,
    FEATURE_GAP = 2 * MAX_HEADER_SIZE, /* The list, and its packed values. */
    ENTRY_GAP = 3 * MAX_HEADER_SIZE,   /* The entry, its key and its value. */
    SLACK = 8,                         /* What put_bytes() may write after its bytes. */
};

enum { MAP_ENTRY = 1, ENTRY_KEY = 1, ENTRY_VALUE = 2, LIST_VALUES = 1, LIST_STEP = 1 };

static const int list_fields[] = {
    [EXD_STORED_STRING] = 1, [EXD_STORED_FLOAT] = 2, [EXD_STORED_INT64] = 3};

/* Positions are in the message's `bytes`. */
typedef struct exd_message_entry {
    size_t part;
    size_t start, size;
    size_t key_start, key_size;
} entry;

/* Bytes that grow at their start. */
typedef struct piece {
    uint8_t *start, *end;
} piece;

void exd_message_init(exd_message *message, exd_account *account) {
    const exd_buffer empty = {.account = account};
    *message = (exd_message){.bytes = empty,
                             .entries.buffer = empty,
                             .kept_entries.buffer = empty,
                             .sort_items.buffer = empty,
                             .sorted_entries.buffer = empty};
}

void exd_message_clear(exd_message *message) {
    exd_buffer_clear(&message->bytes);
    exd_array_clear(&message->entries);
    exd_array_clear(&message->kept_entries);
    exd_array_clear(&message->sort_items);
    exd_array_clear(&message->sorted_entries);
}

static exd_error *copy_entries(exd_message_entries *to, const exd_message_entries *from) {
    exd_array_set_count(to, 0);
    return exd_buffer_append(&to->buffer, from->items, from->buffer.size)
               ? NULL
               : exd_account_error(to->buffer.account);
}

exd_error *exd_message_begin(exd_message *message) {
    message->has_features = message->has_feature_lists = message->is_ranking_list = false;
    message->example_count = 0;
    message->bytes.size = message->kept_size;
    return copy_entries(&message->entries, &message->kept_entries);
}

exd_error *exd_message_keep(exd_message *message) {
    message->kept_size = message->bytes.size;
    return copy_entries(&message->kept_entries, &message->entries);
}

EXD_COLD static exd_error *refuse_size(void) {
    return exd_error_new(EXD_LIMIT_EXCEEDED,
                         "the record would have 2 GiB or more, which protobuf does not allow");
}

/* ---- Features ---- */

/* Makes the piece a length-delimited field. */
static EXD_INLINE void wrap(piece *bytes, int field) {
    const size_t size = (size_t)(bytes->end - bytes->start);
    bytes->start -= 1 + exd_varint_size(size);
    exd_put_length(bytes->start, field, size);
}

static size_t strings_size(const exd_span *strings, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size = exd_size_add(size, exd_delimited_size(strings[i].size));
    return size;
}

/* Copies a key or a string. Most are so short that a call to memcpy() costs more than the copy. */
static EXD_INLINE uint8_t *put_bytes(uint8_t *out, exd_span bytes) {
    if (bytes.size > 16) return mempcpy(out, bytes.data, bytes.size);
    if (bytes.size >= 8) {
        memcpy(out, bytes.data, 8);
        memcpy(out + bytes.size - 8, bytes.data + bytes.size - 8, 8);
    } else if (bytes.size > 0) {
        memcpy(out, &(uint64_t){exd_load_short(bytes)}, 8);
    }
    return out + bytes.size;
}

static uint8_t *put_strings(uint8_t *out, const exd_span *strings, size_t count) {
    for (size_t i = 0; i < count; i++)
        out = put_bytes(exd_put_length(out, LIST_VALUES, strings[i].size), strings[i]);
    return out;
}

/* Reserves `gap` bytes, and after them enough for the list as a Feature. */
static EXD_INLINE exd_error *reserve(exd_buffer *bytes, size_t gap, exd_list list) {
    const size_t least = list.type == EXD_STORED_STRING  ? strings_size(list.data, list.count)
                         : list.type == EXD_STORED_FLOAT ? exd_size_mul(list.count, sizeof(float))
                                                         : list.count;
    if (least > EXD_MAX_RECORD_BYTES) return refuse_size();
    const size_t most = list.type == EXD_STORED_INT64 ? least * EXD_MAX_VARINT_SIZE : least;
    if (exd_buffer_reserve(bytes, gap + FEATURE_GAP + most + SLACK)) return NULL;
    return exd_account_error(bytes->account);
}

static EXD_INLINE piece put_feature(uint8_t *out, exd_list list) {
    out += FEATURE_GAP;
    piece bytes = {.start = out};
    bytes.end = out;
    if (list.type == EXD_NO_KIND) return bytes;
    if (list.type == EXD_STORED_STRING) {
        bytes.end = put_strings(bytes.end, list.data, list.count);
    } else if (list.count > 0) {
        bytes.end = list.type == EXD_STORED_INT64
                        ? exd_put_varints(bytes.end, list.data, list.count)
                        : mempcpy(bytes.end, list.data, list.count * sizeof(float));
        wrap(&bytes, LIST_VALUES);
    }
    wrap(&bytes, list_fields[list.type]);
    return bytes;
}

/* The entry and its key lie at the end of the message's bytes. */
static EXD_INLINE exd_error *list_entry(exd_message *message, size_t part, piece whole,
                                        exd_span key) {
    const uint8_t *base = message->bytes.data;
    message->bytes.size = (size_t)(whole.end - base);
    const entry added = {.part = part,
                         .start = (size_t)(whole.start - base),
                         .size = (size_t)(whole.end - whole.start),
                         .key_start = (size_t)(key.data - base),
                         .key_size = key.size};
    return exd_array_push(&message->entries, added)
               ? NULL
               : exd_account_error(message->entries.buffer.account);
}

/* `value` has ENTRY_GAP and the key's size before it, and nothing after it. */
static EXD_INLINE exd_error *add_entry(exd_message *message, size_t part, exd_span key,
                                       piece value) {
    wrap(&value, ENTRY_VALUE);
    uint8_t *key_start = value.start - key.size;
    if (key.size > 0) memcpy(key_start, key.data, key.size);
    value.start = key_start - 1 - exd_varint_size(key.size);
    exd_put_length(value.start, ENTRY_KEY, key.size);
    wrap(&value, MAP_ENTRY);
    return list_entry(message, part, value, (exd_span){key_start, key.size});
}

/* An entry with one value has five tags and five lengths. */
enum { SHORT_ENTRY_HEADERS = 10, SHORT_ENTRY_CONTENT = 0x7f + 2 - SHORT_ENTRY_HEADERS };

static EXD_INLINE uint8_t *put_short_length(uint8_t *out, int field, size_t size) {
    return exd_put_length(out, field, size & 0x7f);
}

/* The fast path for one value in a short entry. Every length is one byte, so the entry is written
 * forwards, with no gap. */
static EXD_INLINE exd_error *add_short(exd_message *message, size_t part, exd_span key,
                                       exd_stored_type type, const void *data) {
    uint8_t *start = exd_buffer_end(&message->bytes);
    uint8_t *headers = put_bytes(start + 4, key), *value = headers + 6, *end;
    if (type == EXD_STORED_STRING) {
        end = put_bytes(value, *(const exd_span *)data);
    } else {
        end = type == EXD_STORED_INT64 ? exd_put_varints(value, data, 1)
                                       : mempcpy(value, data, sizeof(float));
    }
    const size_t size = (size_t)(end - value);
    put_short_length(put_short_length(start, MAP_ENTRY, key.size + size + 8), ENTRY_KEY, key.size);
    headers = put_short_length(headers, ENTRY_VALUE, size + 4);
    put_short_length(put_short_length(headers, list_fields[type], size + 2), LIST_VALUES, size);
    return list_entry(message, part, (piece){start, end}, (exd_span){start + 4, key.size});
}

EXD_NOINLINE static exd_error *add_any(exd_message *message, size_t part, exd_span key,
                                       const exd_list *given) {
    const exd_list list = {.type = given->type, .count = given->count, .data = given->data};
    const size_t gap = ENTRY_GAP + key.size;
    exd_error *error = reserve(&message->bytes, gap, list);
    if (error) return error;
    uint8_t *out = exd_buffer_end(&message->bytes);
    return add_entry(message, part, key, put_feature(out + gap, list));
}

exd_error *exd_message_add(exd_message *message, size_t part, exd_span key, const exd_list *list) {
    if (list->count != 1) return add_any(message, part, key, list);
    const size_t most = list->type == EXD_STORED_STRING ? ((const exd_span *)list->data)->size
                                                        : EXD_MAX_VARINT_SIZE;
    if (key.size + most > SHORT_ENTRY_CONTENT ||
        exd_buffer_available(&message->bytes) < SHORT_ENTRY_HEADERS + SHORT_ENTRY_CONTENT + SLACK)
        return add_any(message, part, key, list);
    return add_short(message, part, key, list->type, list->data);
}

exd_error *exd_message_open_steps(exd_message *message, exd_span key) {
    const size_t gap = ENTRY_GAP + key.size;
    exd_error *error = reserve(&message->bytes, gap, (exd_list){0});
    if (!error) message->steps_start = message->bytes.size += gap;
    return error;
}

exd_error *exd_message_add_step(exd_message *message, exd_list list) {
    if (message->bytes.size - message->steps_start > EXD_MAX_RECORD_BYTES) return refuse_size();
    exd_error *error = reserve(&message->bytes, MAX_HEADER_SIZE, list);
    if (error) return error;
    uint8_t *out = exd_buffer_end(&message->bytes);
    piece step = put_feature(out + MAX_HEADER_SIZE, list);
    wrap(&step, LIST_STEP);
    memmove(out, step.start, (size_t)(step.end - step.start));
    message->bytes.size += (size_t)(step.end - step.start);
    return NULL;
}

exd_error *exd_message_close_steps(exd_message *message, exd_span key) {
    const piece steps = {message->bytes.data + message->steps_start,
                         exd_buffer_end(&message->bytes)};
    return add_entry(message, EXD_FEATURE_LISTS_PART, key, steps);
}

/* ---- The record ---- */

/* The entries that are still to be written. */
typedef struct queue {
    uint8_t *bytes;
    entry *next, *end;
} queue;

static exd_span key_of(const entry *at, const uint8_t *bytes) {
    return (exd_span){bytes + at->key_start, at->key_size};
}

static EXD_INLINE bool precedes(const entry *a, const entry *b, const uint8_t *bytes) {
    if (a->part != b->part) return a->part < b->part;
    const exd_span first = key_of(a, bytes), second = key_of(b, bytes);
    if (first.size > 0 && second.size > 0 && *first.data != *second.data)
        return *first.data < *second.data;
    return exd_span_compare(first, second) < 0;
}

static bool is_in_order(queue entries) {
    for (const entry *at = entries.next; entries.end - at > 1; at++)
        if (!precedes(at, at + 1, entries.bytes)) return false;
    return true;
}

/* Leaves one of the sorted entries that are equal. */
static exd_error *drop_duplicates(queue *entries) {
    const uint8_t *bytes = entries->bytes;
    entry *last = entries->next;
    for (const entry *at = last + 1; at < entries->end; at++) {
        if (precedes(last, at, bytes)) {
            *++last = *at;
        } else if (!exd_span_equal((exd_span){bytes + last->start, last->size},
                                   (exd_span){bytes + at->start, at->size})) {
            return exd_error_in_key(
                exd_error_new(EXD_MALFORMED_RECORD, "it is given twice, with different values"),
                key_of(at, bytes));
        }
    }
    entries->end = last + 1;
    return NULL;
}

/* Returns the entries in the order of the sort's items. */
static queue permute(exd_message *message, queue entries) {
    const size_t count = exd_array_count(&message->sort_items);
    entry *sorted = message->sorted_entries.items;
    for (size_t i = 0; i < count; i++) sorted[i] = entries.next[message->sort_items.items[i].index];
    return (queue){.bytes = entries.bytes, .next = sorted, .end = sorted + count};
}

/* Most rows have their keys in the order of the row before, so the last permutation is tried. */
static exd_error *put_in_order(exd_message *message, queue *entries) {
    const queue given = *entries;
    const size_t count = (size_t)(given.end - given.next);
    if (count == exd_array_count(&message->sort_items)) {
        *entries = permute(message, given);
        if (is_in_order(*entries)) return NULL;
    }
    exd_array_set_count(&message->sort_items, 0);
    if (!exd_array_reserve(&message->sort_items, 2 * count) ||
        !exd_array_reserve(&message->sorted_entries, count))
        return exd_account_error(message->bytes.account);
    exd_sort_item *items = message->sort_items.items;
    for (size_t i = 0; i < count; i++) {
        const entry *at = &given.next[i];
        items[i] = (exd_sort_item){.key = key_of(at, given.bytes), .index = i, .rank = at->part};
    }
    exd_array_set_count(&message->sort_items, count);
    const bool has_duplicate = exd_sort_keys(items, count);
    *entries = permute(message, given);
    return has_duplicate ? drop_duplicates(entries) : NULL;
}

static size_t part_size(queue entries, size_t part) {
    size_t size = 0;
    for (const entry *at = entries.next; at < entries.end && at->part == part; at++)
        size += at->size;
    return size;
}

static bool starts_with_part(const queue *entries, size_t part) {
    return entries->next < entries->end && entries->next->part == part;
}

static uint8_t *put_map(uint8_t *out, exd_map field, queue *entries, size_t part) {
    out = exd_put_length(out, (int)field, part_size(*entries, part));
    while (starts_with_part(entries, part)) { /* Neighbours are copied together. */
        const size_t start = entries->next->start;
        size_t end = start;
        for (; starts_with_part(entries, part) && entries->next->start == end; entries->next++)
            end += entries->next->size;
        out = mempcpy(out, entries->bytes + start, end - start);
    }
    return out;
}

static uint8_t *put_example(uint8_t *out, int field, queue *entries, size_t part) {
    if (!starts_with_part(entries, part)) return exd_put_length(out, field, 0);
    out = exd_put_length(out, field, exd_delimited_size(part_size(*entries, part)));
    return put_map(out, EXD_FEATURES, entries, part);
}

static uint8_t *put_ranking_list(uint8_t *out, const exd_message *message, queue entries) {
    queue context = entries;
    while (starts_with_part(&entries, EXD_FEATURES_PART)) entries.next++;
    for (size_t i = 0; i < message->example_count; i++)
        out = put_example(out, EXD_LIST_EXAMPLE, &entries, EXD_FIRST_EXAMPLE_PART + i);
    if (!message->has_features && !starts_with_part(&context, EXD_FEATURES_PART)) return out;
    return put_example(out, EXD_LIST_CONTEXT, &context, EXD_FEATURES_PART);
}

static uint8_t *put_record(uint8_t *out, const exd_message *message, queue entries) {
    if (message->is_ranking_list) return put_ranking_list(out, message, entries);
    if (message->has_features || starts_with_part(&entries, EXD_FEATURES_PART))
        out = put_map(out, EXD_FEATURES, &entries, EXD_FEATURES_PART);
    if (message->has_feature_lists || starts_with_part(&entries, EXD_FEATURE_LISTS_PART))
        out = put_map(out, EXD_FEATURE_LISTS, &entries, EXD_FEATURE_LISTS_PART);
    return out;
}

exd_error *exd_message_finish(exd_message *message, exd_buffer *out) {
    queue entries = {.bytes = message->bytes.data};
    if (exd_array_count(&message->entries) > 0) {
        entries.next = message->entries.items;
        entries.end = entries.next + exd_array_count(&message->entries);
    }
    exd_error *error = is_in_order(entries) ? NULL : put_in_order(message, &entries);
    if (error) return error;

    if (message->example_count > EXD_MAX_RECORD_BYTES) return refuse_size();
    const size_t headers = (message->example_count + 2) * 2 * MAX_HEADER_SIZE;
    if (!exd_buffer_reserve(out, headers + message->bytes.size))
        return exd_account_error(out->account);
    uint8_t *start = exd_buffer_end(out);
    const size_t size = (size_t)(put_record(start, message, entries) - start);
    if (size > EXD_MAX_RECORD_BYTES) return refuse_size();
    out->size += size;
    return NULL;
}
