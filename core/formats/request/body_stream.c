/* The bytes go up through this file: from the content encoding, through the parts and the files,
 * to the batches. */
#include "formats/request/body_stream.h"

#include <stdlib.h>

#include "base/arena.h"
#include "base/text.h"
#include "container/record_stream.h"
#include "formats/request/inflated.h"
#include "formats/request/multipart.h"

typedef enum part_kind { NO_PART, SPEC_PART, FILE_PART } part_kind;

struct exd_body_stream {
    exd_body_stream_options options;

    exd_window encoded;     /* The body as sent, if it has a content encoding. */
    exd_inflater *inflater; /* NULL until enough of that has arrived. */
    exd_window content;     /* The body without that encoding, unless it goes straight to `file`. */
    uint64_t content_bytes;

    bool is_multipart;
    exd_multipart multipart;
    part_kind part; /* The current one, or else the last. */
    exd_buffer spec;
    exd_arena names;

    exd_record_stream file;
    uint64_t file_bytes;    /* That it has been fed. */
    uint64_t earlier_bytes; /* Of the files before it, once inflated. */
    exd_record_batch batch;
    size_t records_left;
};

exd_error *exd_check_stream_size(uint64_t size, size_t max_stream_bytes) {
    if (size <= max_stream_bytes) return NULL;
    return exd_error_new(EXD_LIMIT_EXCEEDED,
                         "the stream has more than %s, which is max_stream_bytes; send smaller "
                         "files, or raise the setting",
                         exd_bytes_text(max_stream_bytes).text);
}

/* ---- Batches ---- */

static exd_error *give_batch(exd_body_stream *self, bool ends_file) {
    exd_record_batch_finish(&self->batch);
    const exd_stream_batch batch = {.records = exd_record_list_view(&self->batch.list),
                                    .format = self->file.format,
                                    .ends_file = ends_file,
                                    .file_bytes = self->file_bytes};
    exd_error *error = self->options.take_batch(self->options.context, &batch);
    exd_record_batch_reset(&self->batch);
    return exd_error_set_file(error, self->file.start.file);
}

static exd_size_limit batch_size_limit(const exd_body_stream *self) {
    const exd_stream_limits *limits = &self->options.limits;
    const bool is_plain = self->file.format.compression == EXD_UNCOMPRESSED &&
                          self->options.content_encoding == EXD_UNCOMPRESSED;
    return is_plain ? (exd_size_limit){.setting = "max_body_bytes", .bytes = limits->max_body_bytes}
                    : (exd_size_limit){.setting = "max_inflated_bytes",
                                       .bytes = limits->max_inflated_bytes};
}

static exd_error *record_too_large(exd_origin origin, exd_size_limit limit) {
    return exd_error_at(exd_origin_location(origin), EXD_LIMIT_EXCEEDED,
                        "it has more than %s, which is %s; raise the setting",
                        exd_bytes_text(limit.bytes).text, limit.setting);
}

static exd_error *batch_too_large(const char *amount, const char *setting) {
    return exd_error_new(EXD_LIMIT_EXCEEDED,
                         "a batch has more than %s, which is %s; lower batch_size, or raise the "
                         "setting",
                         amount, setting);
}

/* Handles a frame that would take the batch past a limit. A record that does so alone is bad. */
EXD_COLD static exd_error *make_space(exd_body_stream *self, exd_frame *frame,
                                      exd_size_limit limit) {
    const size_t max_records = self->options.limits.max_records;
    if (frame->record.size > limit.bytes) {
        frame->damage = record_too_large(frame->origin, limit);
        frame->record = (exd_span){0};
    }
    const bool has_most_records = exd_record_list_count(&self->batch.list) == max_records;
    if (!has_most_records && frame->damage) return NULL;
    if (!self->options.batching.is_exact) return give_batch(self, false);
    return has_most_records
               ? batch_too_large(exd_count_text(max_records, "record").text, "max_records")
               : batch_too_large(exd_bytes_text(limit.bytes).text, limit.setting);
}

/* Takes ownership of the frame's damage. */
static exd_error *add_frame(exd_body_stream *self, exd_frame *frame) {
    exd_record_batch *batch = &self->batch;
    /* The file cannot be read on, but an error of the records before this one comes first. */
    if (frame->damage && !exd_error_blames_record(frame->damage))
        return exd_error_first(give_batch(self, false), frame->damage);

    const exd_size_limit limit = batch_size_limit(self);
    if (frame->record.size > limit.bytes - batch->storage.size ||
        exd_record_list_count(&batch->list) == self->options.limits.max_records) {
        exd_error *error = make_space(self, frame, limit);
        if (error) return exd_error_first(error, frame->damage);
    }
    exd_error *error = exd_record_batch_copy(batch, frame);
    self->records_left--;
    if (error || !exd_record_batch_is_full(batch, self->options.batching.size)) return error;
    return give_batch(self, false);
}

/* ---- Files ---- */

static void begin_file(exd_body_stream *self, const char *name) {
    const exd_stream_limits *limits = &self->options.limits;
    self->file = exd_record_stream_of(name, self->options.account);
    self->file.limits = (exd_inflation_limits){
        .each = {.setting = "max_inflated_bytes", .bytes = limits->max_inflated_bytes},
        .all = {.setting = "max_stream_bytes", .bytes = limits->max_stream_bytes},
        .earlier_bytes = self->earlier_bytes};
}

/* A record is held until all of it has arrived, so that it can be skipped if it is too large. Past
 * both limits it is refused at once. */
static exd_error *check_position(const exd_body_stream *self) {
    const exd_stream_limits *limits = &self->options.limits;
    const exd_parser_position position = exd_record_stream_position(&self->file);
    if (position.buffered >
        exd_size_max(limits->max_body_bytes, limits->max_inflated_bytes) + EXD_WINDOW_READ_SIZE)
        return record_too_large(position.next, batch_size_limit(self));
    return exd_check_stream_size(self->earlier_bytes + position.inflated_bytes,
                                 limits->max_stream_bytes);
}

static exd_error *read_frames(exd_body_stream *self) {
    const uint64_t bytes_left = self->options.limits.max_stream_bytes - self->earlier_bytes;
    for (exd_frame frame; self->records_left > 0 && exd_record_stream_next(&self->file, &frame);) {
        exd_error *error = add_frame(self, &frame);
        if (error) return error;
        if ((uint64_t)frame.origin.offset > bytes_left) break;
    }
    return check_position(self);
}

static exd_error *add_to_file(exd_body_stream *self, exd_span bytes) {
    if (self->records_left == 0 || exd_record_stream_has_ended(&self->file)) return NULL;
    if (!exd_window_append(&self->file.input, bytes))
        return exd_account_error(self->options.account);
    self->file_bytes += bytes.size;
    return read_frames(self);
}

static exd_error *end_file(exd_body_stream *self) {
    exd_record_stream_feed(&self->file, 0);
    exd_error *error = read_frames(self);
    if (!error) error = give_batch(self, true);
    self->earlier_bytes += exd_record_stream_position(&self->file).inflated_bytes;
    exd_record_stream_clear(&self->file);
    return error;
}

/* ---- Parts ---- */

static exd_error *begin_file_part(exd_body_stream *self) {
    const char *given = self->multipart.filename;
    const exd_span name =
        exd_arena_copy(&self->names, (exd_span){(const uint8_t *)given, strlen(given) + 1});
    if (!name.data) return exd_account_error(self->options.account);
    self->file_bytes = 0;
    begin_file(self, *given ? (const char *)name.data : NULL);
    self->part = FILE_PART;
    return NULL;
}

static exd_error *begin_part(exd_body_stream *self) {
    const char *name = self->multipart.name;
    if (strcmp(name, "file") == 0) return begin_file_part(self);
    if (strcmp(name, "spec") == 0 && self->part == NO_PART) {
        self->part = SPEC_PART;
        return NULL;
    }
    return exd_error_new(EXD_INVALID_REQUEST,
                         "found a part named %s, but expected one named \"file\"; only the first "
                         "part may be a \"spec\"",
                         exd_quote(exd_span_of(name)).text);
}

static exd_error *add_to_spec(exd_body_stream *self, exd_span bytes) {
    const size_t limit = self->options.limits.max_spec_bytes;
    if (bytes.size > limit - self->spec.size) {
        return exd_error_new(EXD_LIMIT_EXCEEDED,
                             "the spec has more than %s, which is max_spec_bytes",
                             exd_bytes_text(limit).text);
    }
    return exd_buffer_append(&self->spec, bytes.data, bytes.size)
               ? NULL
               : exd_account_error(self->options.account);
}

static exd_error *end_spec(const exd_body_stream *self) {
    const exd_span json = self->spec.size > 0 ? exd_buffer_span(&self->spec) : exd_span_of("");
    return self->options.take_spec(self->options.context, json);
}

static exd_error *read_parts(exd_body_stream *self) {
    for (;;) {
        exd_part_event event;
        exd_span data;
        exd_error *error = exd_multipart_next(&self->multipart, &self->content, &event, &data);
        if (error) return error;
        const bool is_spec = self->part == SPEC_PART;
        switch (event) {
        case EXD_PART_NONE: return NULL;
        case EXD_PART_BEGIN: error = begin_part(self); break;
        case EXD_PART_DATA:
            error = is_spec ? add_to_spec(self, data) : add_to_file(self, data);
            break;
        case EXD_PART_END: error = is_spec ? end_spec(self) : end_file(self); break;
        }
        if (error) return error;
    }
}

static exd_error *read_content(exd_body_stream *self) {
    if (self->is_multipart) return read_parts(self);
    exd_span *bytes = &self->content.bytes;
    return bytes->size > 0 ? add_to_file(self, exd_span_take(bytes, bytes->size)) : NULL;
}

/* ---- The content encoding ---- */

static exd_error *start_inflater(exd_body_stream *self) {
    const exd_compression encoding = self->options.content_encoding;
    exd_error *error = exd_check_content_encoding(self->encoded.bytes, encoding);
    if (error) return error;
    self->inflater = exd_inflater_new(encoding, self->options.account);
    return self->inflater ? NULL : exd_error_out_of_memory();
}

static exd_error *inflate_piece(exd_body_stream *self) {
    exd_window *encoded = &self->encoded;
    const exd_block space = exd_window_space(&self->content);
    if (!space.data) return exd_account_error(self->options.account);
    const size_t size = exd_inflate_some(self->inflater, &encoded->bytes, encoded->is_last,
                                         space.data, space.capacity);
    exd_window_extend(&self->content, size);
    self->content_bytes += size;

    const exd_inflate_status status = exd_inflater_status(self->inflater);
    if (status == EXD_INFLATE_NO_MEMORY) return exd_account_error(self->options.account);
    if (status != EXD_INFLATE_RUNNING && status != EXD_INFLATE_DONE)
        return exd_content_encoding_error(self->options.content_encoding, status);
    return exd_check_stream_size(self->content_bytes, self->options.limits.max_stream_bytes);
}

static exd_error *read_encoded(exd_body_stream *self) {
    if (exd_window_awaits(&self->encoded, EXD_INFLATE_MARGIN)) return NULL;
    exd_error *error = self->inflater ? NULL : start_inflater(self);
    while (!error && exd_inflater_status(self->inflater) == EXD_INFLATE_RUNNING &&
           !exd_window_awaits(&self->encoded, EXD_INFLATE_MARGIN)) {
        error = inflate_piece(self);
        if (!error) error = read_content(self);
    }
    return error;
}

/* ---- The body ---- */

exd_error *exd_body_stream_new(const exd_body_stream_options *options, exd_body_stream **out) {
    exd_account *account = options->account;
    exd_body_stream *self = *out = malloc(sizeof *self);
    if (!self) return exd_error_out_of_memory();
    *self = (exd_body_stream){.options = *options,
                              .encoded.buffer.account = account,
                              .content.buffer.account = account,
                              .is_multipart = exd_is_multipart(options->content_type),
                              .spec.account = account,
                              .names.account = account,
                              .records_left = options->batching.record_limit};
    begin_file(self, NULL);
    self->file.start = options->start;
    exd_record_batch_init(&self->batch, account);
    return self->is_multipart ? exd_multipart_init(&self->multipart, options->content_type) : NULL;
}

exd_error *exd_body_stream_add(exd_body_stream *stream, exd_span bytes) {
    const bool is_encoded = stream->options.content_encoding != EXD_UNCOMPRESSED;
    if (!is_encoded && !stream->is_multipart) return add_to_file(stream, bytes);
    if (!exd_window_append(is_encoded ? &stream->encoded : &stream->content, bytes))
        return exd_account_error(stream->options.account);
    return is_encoded ? read_encoded(stream) : read_parts(stream);
}

static void release_input(exd_body_stream *self) {
    exd_inflater_free(self->inflater);
    self->inflater = NULL;
    exd_window_clear(&self->encoded);
    exd_window_clear(&self->content);
    exd_record_stream_clear(&self->file);
    exd_record_batch_clear(&self->batch);
}

static exd_error *end_content(exd_body_stream *self) {
    if (!self->is_multipart) return end_file(self);
    self->content.is_last = true;
    exd_error *error = read_parts(self);
    if (error || self->part == FILE_PART) return error;
    return exd_error_new(EXD_INVALID_REQUEST, "the multipart body has no part named \"file\"");
}

exd_error *exd_body_stream_end(exd_body_stream *stream) {
    stream->encoded.is_last = true;
    exd_error *error =
        stream->options.content_encoding != EXD_UNCOMPRESSED ? read_encoded(stream) : NULL;
    if (!error) error = end_content(stream);
    release_input(stream);
    return error;
}

void exd_body_stream_free(exd_body_stream *stream) {
    if (!stream) return;
    release_input(stream);
    exd_buffer_clear(&stream->spec);
    exd_arena_clear(&stream->names);
    free(stream);
}

/* ---- Telling a record file from other bodies ---- */

size_t exd_body_head_size(exd_compression content_encoding) {
    /* Zstandard gives nothing until it has a whole block, of up to 128 KiB. */
    return content_encoding == EXD_UNCOMPRESSED ? EXD_HEAD_SIZE : 256 * EXD_KIB;
}

exd_error *exd_body_is_record_file(exd_span head, exd_compression content_encoding,
                                   exd_account *account, bool *out) {
    *out = content_encoding == EXD_UNCOMPRESSED && exd_is_record_file(head);
    if (content_encoding == EXD_UNCOMPRESSED) return NULL;

    exd_window content = {.buffer.account = account};
    const exd_block space = exd_window_space(&content);
    exd_inflater *inflater = space.data ? exd_inflater_new(content_encoding, account) : NULL;
    if (inflater) {
        const size_t size = exd_inflate_some(inflater, &head, true, space.data, space.capacity);
        *out = exd_is_record_file((exd_span){space.data, size});
    }
    exd_error *error = inflater ? NULL : exd_account_error(account);
    exd_inflater_free(inflater);
    exd_window_clear(&content);
    return error;
}
