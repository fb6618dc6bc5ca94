#include "server/routes/stream.h"

#include <stdlib.h>

#include "base/clock.h"

typedef struct exd_request_stream {
    exd_stream_choice choice;
    exd_buffer head; /* The first bytes, while the choice is tentative. */
    exd_body_stream *body;
    bool has_begun;
    int64_t checked_at; /* When the connection was last checked, and what was found. */
    bool was_hung_up;
    max_align_t state[];
} stream;

/* ---- Calling the handler ---- */

static exd_error *take_spec(void *context, exd_span json) {
    exd_request *request = context;
    exd_error *error = exd_ticket_begin_work(&request->ticket, json.size);
    if (!error) error = exd_request_compile_spec(request, json);
    exd_ticket_end_work(&request->ticket);
    return error;
}

/* A few compressed bytes can make minutes of work, in which nothing reads from the connection. A
 * client that has closed only its sending side gets a second, which usually ends its stream. */
static exd_error *check_client(stream *self, const exd_connection *connection) {
    const int64_t now = exd_now();
    if (now - self->checked_at < EXD_NS_PER_SECOND) return NULL;
    if (self->was_hung_up) {
        return exd_error_new(EXD_OVERLOADED, "the client closed its side of the connection while "
                                             "the stream was being decoded");
    }
    self->checked_at = now;
    self->was_hung_up = exd_connection_is_hung_up(connection);
    return NULL;
}

/* A stream has a worker slot only here, so one that waits for its client holds none. */
static exd_error *take_batch(void *context, const exd_stream_batch *batch) {
    exd_request *request = context;
    stream *self = request->stream;
    const exd_stream_handler *handler = self->choice.handler;
    exd_error *error = check_client(self, request->connection);
    if (error) return error;
    error = exd_ticket_begin_work(&request->ticket, exd_records_size(&batch->records));
    if (!error && !self->has_begun) {
        self->has_begun = true;
        error = handler->begin(request, self->state);
    }
    if (!error) error = handler->add(request, self->state, batch);
    exd_ticket_end_batch(&request->ticket);
    return error;
}

static exd_error *answer(exd_request *request) {
    stream *self = request->stream;
    exd_error *error = exd_ticket_begin_work(&request->ticket, 0);
    if (!error) error = self->choice.handler->answer(request, self->state);
    exd_ticket_end_work(&request->ticket);
    return error;
}

/* ---- Opening and closing ---- */

static exd_error *open_body(exd_request *request) {
    exd_reservation_begin_stream(&request->ticket.reservation);
    const exd_settings *settings = request->service->settings;
    const size_t max_bytes = request->stream->choice.max_bytes;
    const exd_body_stream_options options = {
        .content_type = request->head.content_type,
        .content_encoding = request->head.encoding,
        .start = request->stream->choice.start,
        .batching = request->stream->choice.batching,
        .limits = {.max_body_bytes = settings->max_body_bytes,
                   .max_inflated_bytes = settings->max_inflated_bytes,
                   .max_records = settings->max_records,
                   .max_spec_bytes = settings->max_spec_bytes,
                   .max_stream_bytes = max_bytes},
        .account = exd_request_account(request),
        .context = request,
        .take_spec = take_spec,
        .take_batch = take_batch,
    };
    exd_error *error = exd_check_stream_size(request->head.body_size, max_bytes);
    return error ? error : exd_body_stream_new(&options, &request->stream->body);
}

exd_error *exd_request_stream_open(exd_request *request, exd_stream_choice choice) {
    if (choice.max_bytes == 0) choice.max_bytes = request->service->settings->max_stream_bytes;
    if (choice.max_bytes == 0) {
        return exd_error_new(EXD_LIMIT_EXCEEDED,
                             "this daemon takes no streams, since max_stream_bytes is 0; send an "
                             "ordinary body without batch_size, or raise the setting");
    }
    exd_error *error = exd_request_expect_body(request);
    if (error) return error;
    stream *self = request->stream = calloc(1, sizeof *self + choice.handler->state_size);
    if (!self) return exd_error_out_of_memory();
    self->choice = choice;
    self->checked_at = request->upload.started;
    self->head.account = exd_request_account(request);
    return choice.is_tentative ? NULL : open_body(request);
}

void *exd_request_stream_state(exd_request *request) {
    return request->stream->state;
}

void exd_request_stream_close(exd_request *request) {
    stream *self = request->stream;
    if (!self) return;
    if (self->has_begun) self->choice.handler->clear(request, self->state);
    exd_body_stream_free(self->body);
    exd_buffer_clear(&self->head);
    free(self);
    request->stream = NULL;
}

/* ---- The body ---- */

static exd_error *add_to_body(exd_request *request, exd_span bytes) {
    request->upload.received += bytes.size;
    const int64_t elapsed = exd_connection_pause(request->connection);
    exd_error *error =
        exd_check_stream_size(request->upload.received, request->stream->choice.max_bytes);
    if (!error) error = exd_body_stream_add(request->stream->body, bytes);
    exd_connection_resume(request->connection, EXD_READING_BODY, elapsed, bytes.size);
    return error;
}

static exd_error *become_stream(exd_request *request, exd_span head) {
    exd_error *error = open_body(request);
    return error ? error : add_to_body(request, head);
}

static exd_error *become_ordinary(exd_request *request, exd_span head) {
    exd_request_stream_close(request);
    exd_error *error = exd_upload_begin(&request->upload, request->head.body_size);
    return error || head.size == 0 ? error : exd_request_add_body(request, head);
}

/* Settles a tentative choice by the bytes so far. */
static exd_error *settle(exd_request *request) {
    exd_buffer head = request->stream->head;
    request->stream->head = (exd_buffer){0};
    const exd_span bytes = exd_buffer_span(&head);
    bool is_file;
    exd_error *error =
        exd_body_is_record_file(bytes, request->head.encoding, head.account, &is_file);
    if (!error) error = is_file ? become_stream(request, bytes) : become_ordinary(request, bytes);
    exd_buffer_clear(&head);
    return error;
}

exd_error *exd_request_stream_add(exd_request *request, exd_span bytes) {
    stream *self = request->stream;
    if (self->body) return add_to_body(request, bytes);
    if (!exd_buffer_append(&self->head, bytes.data, bytes.size))
        return exd_account_error(self->head.account);
    return self->head.size < exd_body_head_size(request->head.encoding) ? NULL : settle(request);
}

exd_error *exd_request_stream_end(exd_request *request) {
    exd_error *error = request->stream->body ? NULL : settle(request);
    exd_connection_enter(request->connection, EXD_WORKING, exd_now());
    if (error || !request->stream) return error;
    error = exd_body_stream_end(request->stream->body);
    return error ? error : answer(request);
}

exd_error *exd_request_stream_timeout(const exd_request *request) {
    return exd_error_new(
        EXD_TIMEOUT,
        "the stream came too slowly: %s in %.1f s; it must not stall, and must not fall "
        "request_timeout_seconds behind a rate of %s a second",
        exd_count_text(request->upload.received + request->stream->head.size, "byte").text,
        (double)(exd_now() - request->upload.started) / (double)EXD_NS_PER_SECOND,
        exd_bytes_text(EXD_LEAST_STREAM_RATE).text);
}
