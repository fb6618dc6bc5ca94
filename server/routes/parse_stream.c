#include "server/routes/parse_stream.h"

#include "base/clock.h"
#include "formats/request/multipart.h"
#include "formats/response/json_error.h"
#include "job/pipeline.h"
#include "server/routes/run_headers.h"
#include "server/routes/stream.h"

typedef struct parse_stream {
    exd_request *request;
    exd_pipeline pipeline;
    exd_spool spool;
    size_t spool_bytes; /* What it has taken of the spool space. */
    int64_t decode_ns, write_ns;

    /* The first skipped records, as a JSON list, for a format that has no place for them. */
    char listed[EXD_MAX_LIST_HEADER_BYTES];
    size_t listed_size;
    bool is_list_full;
} parse_stream;

/* ---- The pipeline's sink ---- */

static exd_error *list_skipped(parse_stream *self, const exd_error *fault) {
    exd_rope json;
    exd_rope_init(&json, NULL, SIZE_MAX);
    exd_json_put_error_with_file(&(exd_json_writer){.rope = &json, .is_ascii = true}, fault);
    exd_error *error = exd_rope_finish(&json);
    self->is_list_full = json.size + sizeof ",]" > sizeof self->listed - self->listed_size;
    if (!error && !self->is_list_full) {
        self->listed[self->listed_size] = self->listed_size == 0 ? '[' : ',';
        exd_rope_copy(&json, self->listed + self->listed_size + 1);
        self->listed_size += 1 + json.size;
        self->listed[self->listed_size] = ']';
    }
    exd_rope_clear(&json);
    return error;
}

static exd_error *observe(void *context, const exd_batch *batch, const exd_records *records) {
    parse_stream *self = context;
    const exd_parsing *parsing = &self->request->parsing;
    const size_t count = parsing->options.format->omits_skipped ? batch->skipped_count : 0;
    exd_error *error = NULL;
    for (size_t i = 0; !error && !self->is_list_full && i < count; i++)
        error = list_skipped(self, batch->skipped[i]);
    if (error || !parsing->warmup_check) return error;

    exd_records nameless = *records; /* The check outlives the names of the files. */
    nameless.origins = NULL;
    return exd_warmup_check_add(parsing->warmup_check, batch, &nameless);
}

static exd_error *spool_job(void *context, const exd_job *job) {
    parse_stream *self = context;
    const exd_rope *bytes = &job->response;
    self->decode_ns += job->decode_ns;
    self->write_ns += job->write_ns;
    exd_error *error =
        exd_spool_space_take(&self->request->service->spool_space, self->spool_bytes, bytes->size);
    if (error) return error;
    self->spool_bytes += bytes->size;
    for (size_t i = 0; !error && i < bytes->piece_count; i++)
        error = exd_spool_append(&self->spool, bytes->pieces[i]);
    if (!error || error->code != EXD_INTERNAL) return error;
    return exd_error_wrap(error, "a stream's response needs a writable spool_dir with free space");
}

/* ---- The stream's handler ---- */

static exd_error *no_spec(void) {
    return exd_error_new(EXD_INVALID_REQUEST,
                         "the stream has no spec; post it to /v1/specs/NAME/parse, or as "
                         "multipart/form-data whose first part is named \"spec\"");
}

static exd_error *begin(exd_request *request, void *state) {
    parse_stream *self = state;
    const exd_parsing *parsing = &request->parsing;
    exd_account *account = exd_request_account(request);
    if (!parsing->plan) return no_spec();
    self->request = request;
    self->spool =
        (exd_spool){.folder = request->service->spool_space.folder, .tail.account = account};
    self->pipeline = (exd_pipeline){
        .plan = parsing->plan,
        .options = {.job = parsing->options,
                    .exact_size_option = parsing->options.batches.batch_bytes ? NULL : "batch_size",
                    .is_part_of_run = request->head.coverage != NULL},
        .sink = {.context = self, .observe = observe, .write = spool_job},
        .account = account,
    };
    exd_error *error = exd_pipeline_begin(&self->pipeline);
    if (error || !request->head.coverage) return error;
    return exd_resume_run(request, self->pipeline.run.coverage);
}

static exd_error *add(exd_request *request, void *state, const exd_stream_batch *batch) {
    parse_stream *self = state;
    exd_conversion conversion = {.records = batch->records,
                                 .account = exd_request_account(request)};
    exd_pipeline_convert(&self->pipeline, &conversion);
    exd_error *error = exd_pipeline_write(&self->pipeline, &conversion);
    exd_conversion_clear(&conversion);
    return error;
}

static exd_error *answer(exd_request *request, void *state) {
    parse_stream *self = state;
    const exd_run *run = &self->pipeline.run;
    exd_error *error = exd_pipeline_end(&self->pipeline);
    if (!error && request->head.coverage) error = exd_keep_run_headers(request, run->coverage);
    if (error) return error;

    exd_reply *reply = &request->reply;
    const int64_t elapsed = exd_now() - request->upload.started;
    exd_reply_spool(reply, request->parsing.options.format->media_type, &self->spool,
                    request->connection);
    exd_add_parse_headers(request,
                          (exd_parse_totals){.read_ns = elapsed - self->decode_ns - self->write_ns,
                                             .decode_ns = self->decode_ns,
                                             .write_ns = self->write_ns,
                                             .kept = run->kept_count,
                                             .skipped = exd_losses_total(&run->skipped)});
    if (self->listed_size > 0)
        exd_reply_add_header(reply, "Exampled-Skipped-Records", self->listed);
    return NULL;
}

static void clear(exd_request *request, void *state) {
    parse_stream *self = state;
    exd_pipeline_clear(&self->pipeline);
    exd_spool_clear(&self->spool);
    exd_spool_space_release(&request->service->spool_space, self->spool_bytes);
}

static const exd_stream_handler handler = {.state_size = sizeof(parse_stream),
                                           .begin = begin,
                                           .add = add,
                                           .answer = answer,
                                           .clear = clear};

/* ---- Choosing between a stream and an ordinary request ---- */

static exd_error *open_stream(exd_request *request) {
    const exd_batch_options *given = &request->parsing.options.batches;
    const exd_batching batching = {
        .size = {.records = given->batch_size,
                 .bytes = given->batch_bytes ? given->batch_bytes : SIZE_MAX},
        .is_exact = given->batch_bytes == 0,
        .record_limit = given->limit ? given->limit : SIZE_MAX};
    return exd_request_stream_open(request,
                                   (exd_stream_choice){.handler = &handler, .batching = batching});
}

static exd_error *needs_batch_size(const char *subject) {
    return exd_error_new(EXD_INVALID_REQUEST, "%s is only for streams; add batch_size=N", subject);
}

exd_error *exd_choose_parse_body(exd_request *request) {
    exd_parsing *parsing = &request->parsing;
    const exd_batch_options *given = &parsing->options.batches;
    const char *content_type = request->head.content_type;
    const bool is_stream = given->batch_size > 0;
    if (!is_stream && (given->batch_bytes || given->limit))
        return needs_batch_size(given->limit ? "limit" : "batch_bytes");
    if (exd_is_multipart(content_type))
        return is_stream ? open_stream(request) : needs_batch_size("multipart/form-data");

    exd_error *error = exd_request_format_for(content_type, &parsing->format);
    if (error) return error;
    const bool may_be_file =
        exd_format_is_record_file(parsing->format) || exd_format_is_undeclared(parsing->format);
    parsing->could_stream =
        !is_stream && may_be_file && request->service->settings->max_stream_bytes > 0;
    if (!is_stream) return NULL;
    if (!may_be_file) {
        return exd_error_new(
            EXD_UNSUPPORTED_MEDIA_TYPE,
            "with batch_size the body must be a TFRecord file, but Content-Type is "
            "%s; send application/x-tfrecord, or leave batch_size out",
            exd_quote(exd_span_of(content_type)).text);
    }
    return parsing->plan ? open_stream(request) : no_spec();
}

exd_error *exd_suggest_stream(const exd_request *request, exd_error *error) {
    if (!request->parsing.could_stream || error->code != EXD_LIMIT_EXCEEDED ||
        exd_error_blames_record(error))
        return error;
    return exd_error_first(
        exd_error_at(error->location, error->code,
                     "%s; with ?batch_size=N, a TFRecord file of any size is taken as a stream",
                     error->message),
        error);
}
