#include "readings.h"

#include "container/record_stream.h"
#include "formats/request/incremental.h"

const exd_input_limits test_no_limits = {SIZE_MAX, SIZE_MAX, SIZE_MAX, SIZE_MAX};

typedef struct record_copies {
    exd_arena *arena;
    exd_span_array spans;
    size_t most; /* It declines once it has this many, as a busy daemon does. */
} record_copies;

static bool copy_chunk(void *context, const exd_span *chunk, size_t count) {
    record_copies *copies = context;
    if (exd_array_count(&copies->spans) >= copies->most) return false;
    for (size_t i = 0; i < count; i++) {
        if (!exd_array_push(&copies->spans, exd_arena_copy(copies->arena, chunk[i]))) return false;
    }
    return true;
}

exd_error *test_read_arriving(const char *content_type, exd_span body, size_t piece_size,
                              const exd_input_limits *limits, test_reading *out) {
    *out = (test_reading){0};
    const exd_request_format *format;
    exd_error *error = exd_request_format_for(content_type, &format);
    record_copies copies = {.arena = &out->consumed,
                            .most = piece_size % 3 == 0 ? SIZE_MAX : piece_size % 3 - 1};
    if (!error && !exd_buffer_set_capacity(&out->body, body.size))
        error = exd_error_out_of_memory();
    exd_incremental_reader reader = {.format = format,
                                     .input = &out->input,
                                     .body = &out->body,
                                     .handler = copy_chunk,
                                     .context = &copies};
    while (!error && body.size > 0) {
        exd_span piece = exd_span_take(&body, exd_size_min(piece_size, body.size));
        error = exd_incremental_read(&reader, &piece);
        if (!error && !exd_buffer_append(&out->body, piece.data, piece.size))
            error = exd_error_out_of_memory();
        if (!error && !reader.format && out->body.size > 0)
            error = exd_input_list_arrived(&out->input, format, exd_buffer_span(&out->body),
                                           limits->max_records);
    }
    for (size_t i = 0; i < exd_array_count(&copies.spans); i++)
        out->input.list.spans.items[i].data = copies.spans.items[i].data;
    exd_array_clear(&copies.spans);
    return error ? error : exd_input_read(&out->input, format, &out->body, limits);
}

exd_error *test_read(const char *content_type, exd_span body, const exd_input_limits *limits,
                     test_reading *out) {
    *out = (test_reading){0};
    if (!exd_buffer_set_capacity(&out->body, body.size) ||
        !exd_buffer_append(&out->body, body.data, body.size)) {
        return exd_error_out_of_memory();
    }
    const exd_request_format *format;
    exd_error *error = exd_request_format_for(content_type, &format);
    return error ? error : exd_input_read(&out->input, format, &out->body, limits);
}

void test_reading_clear(test_reading *reading) {
    exd_input_clear(&reading->input);
    exd_buffer_clear(&reading->body);
    exd_arena_clear(&reading->consumed);
}

bool test_is_other_format(const exd_error *error) {
    return error && !exd_error_blames_record(error) &&
           strstr(error->message, "not a TFRecord file");
}

static bool is_inside(exd_span part, const exd_buffer *body) {
    return part.size == 0 ||
           (part.data >= body->data && part.data + part.size <= body->data + body->size);
}

bool test_reading_is_in_body(const test_reading *reading) {
    const exd_records *records = &reading->input.records;
    for (size_t i = 0; i < records->count; i++) {
        if (!is_inside(records->spans[i], &reading->body)) return false;
        if (records->names && !is_inside(records->names[i], &reading->body)) return false;
    }
    return is_inside(reading->input.spec_json, &reading->body);
}

/* Only a request is told which header would mend it, so that advice may differ. */
static bool is_same_message(const char *a, const char *b) {
    const char *advice = strstr(a, "it looks like ");
    if (!advice) return strcmp(a, b) == 0;
    return strncmp(a, b, (size_t)(advice - a) + strlen("it looks like ")) == 0;
}

static bool is_same_damage(const exd_error *a, const exd_error *b) {
    return a->code == b->code && a->location.record == b->location.record &&
           a->location.offset == b->location.offset && a->location.size == b->location.size &&
           a->location.loss == b->location.loss && is_same_message(a->message, b->message);
}

static bool is_same_frame(const exd_frame *frame, const exd_records *whole, size_t *damage_seen) {
    const size_t at = (size_t)frame->origin.record;
    if (at >= whole->count || frame->origin.offset != whole->origins[at].offset) return false;
    if (at != exd_next_damaged(whole, *damage_seen))
        return !frame->damage && exd_span_equal(frame->record, whole->spans[at]);
    return frame->damage && is_same_damage(frame->damage, whole->damage[(*damage_seen)++]);
}

static void feed(exd_record_stream *stream, exd_span *rest, size_t most) {
    const exd_block room = exd_record_stream_space(stream);
    const size_t size = exd_size_min(exd_size_min(most, rest->size), room.capacity);
    if (size > 0) memcpy(room.data, exd_span_take(rest, size).data, size);
    exd_record_stream_feed(stream, size);
}

bool test_stream_agrees(exd_span file, const exd_input *whole, size_t piece_size) {
    exd_record_stream stream = exd_record_stream_of(NULL, NULL);
    size_t count = 0, damage_seen = 0;
    bool agrees = true;
    while (agrees && !exd_record_stream_has_ended(&stream)) {
        exd_frame frame;
        if (exd_record_stream_next(&stream, &frame)) {
            agrees = frame.origin.record == (int64_t)count++ &&
                     is_same_frame(&frame, &whole->records, &damage_seen);
            exd_error_free(frame.damage);
            stream.input.most_held = count % 2 ? 0 : piece_size; /* As a prefetcher sets it. */
        } else if (stream.input.has_deferred) {
            exd_window_stop_deferring(&stream.input);
        } else {
            feed(&stream, &file, piece_size);
        }
    }
    exd_record_stream_clear(&stream);
    return agrees && count == whole->records.count &&
           stream.format.compression == whole->format.compression &&
           strcmp(stream.format.name, whole->format.name) == 0;
}
