#include "server/routes/page.h"

#include "server/routes/inspect.h"
#include "server/routes/page_options.h"
#include "ui/analysis.h"
#include "ui/assets.h"
#include "ui/dropped_files.h"

/* ---- GET /ui and its files ---- */

static exd_error *answer_asset(exd_reply *reply, exd_span name) {
    const exd_asset *asset = exd_asset_named(name);
    if (!asset) {
        return exd_error_new(EXD_NOT_FOUND, "the page has no file %s; it is at /ui",
                             exd_quote(name).text);
    }
    exd_reply_span(reply, exd_asset_media_type(asset), asset->content);
    exd_reply_add_header(reply, "Content-Security-Policy",
                         EXD_PAGE_POLICY "; script-src 'self'; style-src 'self'; "
                                         "connect-src 'self'; frame-ancestors 'none'");
    exd_reply_add_header(reply, "X-Content-Type-Options", "nosniff");
    exd_reply_add_header(reply, "Referrer-Policy", "no-referrer");
    /* A browser must not mix the files of two releases. */
    exd_reply_add_header(reply, "Cache-Control", "no-cache");
    return NULL;
}

exd_error *exd_answer_page(exd_request *request) {
    return answer_asset(&request->reply, exd_span_of(EXD_PAGE_NAME));
}

exd_error *exd_answer_page_folder(exd_request *request) {
    exd_reply_span(&request->reply, "text/plain", exd_span_of("The page is at ../ui\n"));
    request->reply.status = MHD_HTTP_PERMANENT_REDIRECT;
    exd_reply_add_header(&request->reply, "Location", "../ui");
    return NULL;
}

exd_error *exd_answer_page_file(exd_request *request) {
    const exd_span path = request->head.path;
    const uint8_t *name = (const uint8_t *)memrchr(path.data, '/', path.size) + 1;
    return answer_asset(&request->reply, (exd_span){name, path.size - (size_t)(name - path.data)});
}

/* ---- Before an upload ---- */

/* If streams are off, the page may send as much as any other request. */
static size_t upload_limit(const exd_request *request) {
    const exd_settings *settings = request->service->settings;
    return settings->max_stream_bytes > 0 ? settings->max_stream_bytes : settings->max_body_bytes;
}

exd_error *exd_answer_page_source(exd_request *request) {
    exd_json_writer json = exd_reply_begin_object(&request->reply);
    exd_json_member_text(&json, "kind", "uploads");
    exd_json_member(&json, "specs");
    exd_catalog_write_names(request->service->catalog, &json);
    exd_json_member_count(&json, "max_bytes", upload_limit(request));
    return exd_reply_end_object(&request->reply, &json);
}

exd_error *exd_answer_dropped_files(exd_request *request) {
    exd_error *error =
        exd_page_options_read(request, (const char *[]){NULL}, &(exd_page_options){0});
    if (error) return error;
    exd_json_writer json = {.rope = exd_begin_report(request)};
    size_t bytes;
    exd_json_begin_object(&json);
    error = exd_resolve_dropped_files(exd_buffer_span(&request->upload.body),
                                      exd_request_account(request), &json, &bytes);
    if (error) return error;
    if (bytes <= upload_limit(request)) return exd_reply_end_object(&request->reply, &json);
    return exd_error_new(EXD_LIMIT_EXCEEDED,
                         "the files have %s, but this daemon takes %s, which is %s; \"exampled "
                         "ui\" opens files of any size",
                         exd_bytes_text(bytes).text, exd_bytes_text(upload_limit(request)).text,
                         request->service->settings->max_stream_bytes > 0 ? "max_stream_bytes"
                                                                          : "max_body_bytes");
}

/* ---- What the uploads share ---- */

/* The state of each handler starts with this. */
typedef struct upload {
    exd_page_options options;
    exd_rules rules;
} upload;

static exd_error *open_upload(exd_request *request, const char *const *known,
                              const exd_stream_handler *handler) {
    exd_page_options options;
    exd_error *error = exd_page_options_read(request, known, &options);
    if (error) return error;
    request->blamed_input = "schema";
    error = options.spec.data ? exd_request_find_spec(request, options.spec) : NULL;
    if (error) return error;
    request->blamed_input = NULL;
    const size_t end = options.query.to;
    const exd_stream_choice choice = {
        .handler = handler,
        .batching = {.size = {.records = EXD_INSPECT_BATCH_RECORDS,
                              .bytes = EXD_INSPECT_BATCH_BYTES},
                     .record_limit = end > options.start ? end - options.start : SIZE_MAX},
        .start = {.record = (int64_t)options.start, .offset = (int64_t)options.offset},
        .max_bytes = upload_limit(request)};
    error = exd_request_stream_open(request, choice);
    if (error) return error;
    request->blamed_input = options.baseline_files > 0 ? "baseline" : "files";
    options.query.plan = request->parsing.plan;
    ((upload *)exd_request_stream_state(request))->options = options;
    return NULL;
}

/* Gives the options their rules, if the spec is served from a schema. */
static exd_error *read_rules(exd_request *request, upload *self) {
    exd_rules *rules = &self->rules;
    const exd_plan *plan = request->parsing.plan;
    const exd_span schema = plan ? exd_plan_spec(plan)->schema : (exd_span){0};
    if (!schema.data) return NULL;
    rules->arena.account = exd_request_account(request);
    exd_error *error = exd_rules_read(rules, schema, (exd_span){0});
    if (error) request->blamed_input = "schema";
    if (!error) self->options.query.rules = rules;
    return error;
}

/* ---- POST /ui/report ---- */

typedef struct reporting {
    upload upload;
    size_t baseline_files_left;
    exd_analysis analysis;
    exd_marks marks;
} reporting;

static exd_error *begin_report(exd_request *request, void *state) {
    reporting *self = state;
    exd_account *account = exd_request_account(request);
    const exd_page_options *options = &self->upload.options;
    exd_error *error = read_rules(request, &self->upload);
    self->baseline_files_left = options->baseline_files;
    exd_analysis_init(&self->analysis,
                      (exd_analysis_options){.rules = options->query.rules,
                                             .plan = options->query.plan,
                                             .has_baseline = options->baseline_files > 0,
                                             .account = account});
    self->analysis.data->decode = options->query.decode;
    self->marks.starts.buffer.account = self->marks.ends.buffer.account = account;
    return error;
}

static exd_error *add_to_report(exd_request *request, void *state, const exd_stream_batch *batch) {
    reporting *self = state;
    exd_analysis *analysis = &self->analysis;
    if (self->baseline_files_left > 0) {
        exd_error *error = exd_inspect_stream_batch(analysis->baseline, batch);
        self->baseline_files_left -= batch->ends_file;
        if (!error && self->baseline_files_left == 0) request->blamed_input = "files";
        return error;
    }
    exd_error *error = exd_inspect_stream_batch(analysis->data, batch);
    if (!error) error = exd_first_records_add(&analysis->first_records, &batch->records);
    return error ? error : exd_marks_add(&self->marks, batch);
}

static exd_error *answer_report(exd_request *request, void *state) {
    reporting *self = state;
    exd_analysis *analysis = &self->analysis;
    request->blamed_input = NULL;
    if (exd_array_count(&analysis->data->files) == 0)
        return exd_error_new(EXD_INVALID_REQUEST,
                             "baseline_files leaves none of the files to report on");
    exd_rope *json = exd_begin_report(request);
    exd_error *error = exd_inspection_finish(analysis->data);
    if (!error && analysis->baseline) error = exd_inspection_finish(analysis->baseline);
    if (!error) error = exd_analysis_write_report(analysis, NULL, &self->marks, json);
    if (!error) exd_reply_rope(&request->reply, EXD_JSON_TYPE, json);
    return error;
}

static void clear_report(exd_request *request, void *state) {
    (void)request;
    reporting *self = state;
    exd_marks_clear(&self->marks);
    exd_analysis_clear(&self->analysis);
    exd_rules_clear(&self->upload.rules);
}

exd_error *exd_prepare_page_report(exd_request *request) {
    static const exd_stream_handler handler = {.state_size = sizeof(reporting),
                                               .begin = begin_report,
                                               .add = add_to_report,
                                               .answer = answer_report,
                                               .clear = clear_report};
    return open_upload(request, (const char *[]){"spec", "baseline_files", NULL}, &handler);
}

/* ---- POST /ui/records and /ui/faults ---- */

#define SLICE_OPTIONS "start", "offset", EXD_RANGE_OPTIONS

typedef struct querying {
    upload upload;
    exd_query query;
} querying;

static exd_error *begin_query(exd_request *request, void *state) {
    querying *self = state;
    exd_error *error = read_rules(request, &self->upload);
    if (error) return error;
    return exd_query_init(&self->query, &self->upload.options.query, exd_request_account(request),
                          exd_begin_report(request));
}

static exd_error *add_to_query(exd_request *request, void *state, const exd_stream_batch *batch) {
    (void)request;
    return exd_query_add(&((querying *)state)->query, &batch->records);
}

static exd_error *answer_query(exd_request *request, void *state) {
    exd_error *error = exd_query_finish(&((querying *)state)->query);
    if (!error) exd_reply_rope(&request->reply, EXD_JSON_TYPE, &request->reply.rope);
    return error;
}

static void clear_query(exd_request *request, void *state) {
    (void)request;
    querying *self = state;
    exd_query_clear(&self->query);
    exd_rules_clear(&self->upload.rules);
}

static const exd_stream_handler query_handler = {.state_size = sizeof(querying),
                                                 .begin = begin_query,
                                                 .add = add_to_query,
                                                 .answer = answer_query,
                                                 .clear = clear_query};

exd_error *exd_prepare_page_records(exd_request *request) {
    return open_upload(request, (const char *[]){SLICE_OPTIONS, "brief", NULL}, &query_handler);
}

exd_error *exd_prepare_page_faults(exd_request *request) {
    return open_upload(request, (const char *[]){SLICE_OPTIONS, EXD_FAULT_OPTIONS, "spec", NULL},
                       &query_handler);
}
