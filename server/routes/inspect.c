#include "server/routes/inspect.h"

#include "formats/request/multipart.h"
#include "inspect/report.h"

static exd_error *set_flag(exd_span name, exd_span value, bool *flag) {
    *flag = exd_span_is(value, "true");
    if (*flag || exd_span_is(value, "false")) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST, "%.*s is %s, but must be false or true",
                         (int)name.size, (const char *)name.data, exd_quote(value).text);
}

static exd_error *set_option(void *context, exd_span name, exd_span value) {
    exd_request *request = context;
    if (exd_span_is(name, "stats")) return set_flag(name, value, &request->parsing.has_stats);
    if (exd_span_is(name, "images")) return set_flag(name, value, &request->parsing.checks_images);
    if (!exd_span_is(name, "spec")) {
        return exd_error_new(
            EXD_INVALID_REQUEST,
            "unknown option %s; this route takes only \"spec\", \"stats\" and \"images\"",
            exd_quote(name).text);
    }
    if (request->parsing.plan)
        return exd_error_new(EXD_INVALID_REQUEST, "the option \"spec\" is repeated");
    return exd_request_find_spec(request, value);
}

/* ---- What /v1/validate shares ---- */

exd_error *exd_choose_report_body(exd_request *request, const exd_stream_handler *handler) {
    exd_stream_choice choice = {.handler = handler,
                                .batching = {.size = {.records = EXD_INSPECT_BATCH_RECORDS,
                                                      .bytes = EXD_INSPECT_BATCH_BYTES},
                                             .record_limit = SIZE_MAX}};
    const char *content_type = request->head.content_type;
    if (exd_is_multipart(content_type)) return exd_request_stream_open(request, choice);

    exd_error *error = exd_request_format_for(content_type, &request->parsing.format);
    if (error || request->service->settings->max_stream_bytes == 0) return error;
    choice.is_tentative = exd_format_is_undeclared(request->parsing.format);
    if (!choice.is_tentative && !exd_format_is_record_file(request->parsing.format)) return NULL;
    return exd_request_stream_open(request, choice);
}

exd_error *exd_answer_with_report(exd_request *request, const exd_stream_handler *handler,
                                  void *state) {
    exd_input_limits limits = exd_request_limits(request);
    limits.max_damage = limits.max_records; /* Damage is reported, and does not end the reading. */
    exd_parsing *parsing = &request->parsing;
    exd_input *input = &parsing->input;
    exd_error *error = exd_input_read(input, parsing->format, &request->upload.body, &limits);
    if (!error) error = exd_request_compile_spec(request, input->spec_json);
    if (!error) error = exd_input_encode_examples(input, parsing->plan, &limits);
    if (error) return error;

    const exd_stream_batch all = {.records = input->records, .format = input->format};
    error = handler->begin(request, state);
    if (!error) error = handler->add(request, state, &all);
    if (!error) error = handler->answer(request, state);
    handler->clear(request, state);
    exd_input_clear(input);
    return error;
}

exd_error *exd_inspect_stream_batch(exd_inspection *inspection, const exd_stream_batch *batch) {
    exd_error *error = exd_inspection_add(inspection, &batch->records, &batch->format);
    return error || !batch->ends_file ? error : exd_inspection_end_file(inspection);
}

exd_rope *exd_begin_report(exd_request *request) {
    exd_rope_init(&request->reply.rope, exd_request_account(request),
                  request->service->settings->max_output_bytes);
    return &request->reply.rope;
}

/* ---- /v1/inspect ---- */

static exd_error *begin(exd_request *request, void *state) {
    exd_inspection *inspection = state;
    exd_inspection_init(inspection, request->parsing.plan, exd_request_account(request));
    inspection->decode = request->service->job_defaults.decode;
    inspection->options.has_stats = request->parsing.has_stats;
    if (request->parsing.checks_images) inspection->options.images = EXD_CHECK_IMAGES;
    return NULL;
}

static exd_error *add(exd_request *request, void *inspection, const exd_stream_batch *batch) {
    (void)request;
    return exd_inspect_stream_batch(inspection, batch);
}

static exd_error *answer(exd_request *request, void *inspection) {
    exd_rope *report = exd_begin_report(request);
    exd_error *error = exd_inspection_finish(inspection);
    if (!error) error = exd_inspection_write_json(inspection, report);
    if (!error) exd_reply_rope(&request->reply, EXD_JSON_TYPE, report);
    return error;
}

static void clear(exd_request *request, void *inspection) {
    (void)request;
    exd_inspection_clear(inspection);
}

static const exd_stream_handler inspect_handler = {.state_size = sizeof(exd_inspection),
                                                   .begin = begin,
                                                   .add = add,
                                                   .answer = answer,
                                                   .clear = clear};

exd_error *exd_prepare_inspect(exd_request *request) {
    exd_error *error = exd_head_read_query(&request->head, set_option, request);
    return error ? error : exd_choose_report_body(request, &inspect_handler);
}

exd_error *exd_answer_inspect(exd_request *request) {
    return exd_answer_with_report(request, &inspect_handler, &(exd_inspection){0});
}
