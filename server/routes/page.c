#include "server/routes/page.h"

#include "base/text.h"
#include "spec/plan.h"
#include "ui/assets.h"
#include "ui/report.h"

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
    /* A browser must not mix the files of two releases. */
    exd_reply_add_header(reply, "Cache-Control", "no-cache");
    return NULL;
}

exd_error *exd_answer_page(exd_request *request) {
    return answer_asset(&request->reply, exd_span_of(EXD_PAGE_NAME));
}

exd_error *exd_answer_page_file(exd_request *request) {
    return answer_asset(&request->reply, request->parameters[0]);
}

/* ---- POST /ui/report ---- */

/* The options of the report. The body is a TFRecord file. If there is a baseline file, it comes
 * first in the body. */
typedef struct options {
    exd_span spec; /* `data` is NULL if no spec is named. */
    bool has_baseline, has_next;
    size_t baseline_bytes;
    size_t next_bytes;
} options;

static exd_error *repeated(exd_span name) {
    return exd_error_new(EXD_INVALID_REQUEST, "the option %s is repeated", exd_quote(name).text);
}

static exd_error *read_size(exd_span name, exd_span value, bool *is_given, size_t *size) {
    if (*is_given) return repeated(name);
    *is_given = true;
    *size = exd_whole_number(value);
    if (*size != SIZE_MAX) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST, "the option %s must be a whole number, not %s",
                         exd_quote(name).text, exd_quote(value).text);
}

static exd_error *set_option(void *context, exd_span name, exd_span value) {
    options *given = context;
    if (exd_span_is(name, "spec")) {
        if (given->spec.data) return repeated(name);
        given->spec = value.data ? value : exd_span_of("");
        return NULL;
    }
    if (exd_span_is(name, "baseline_bytes"))
        return read_size(name, value, &given->has_baseline, &given->baseline_bytes);
    if (exd_span_is(name, "next_bytes"))
        return read_size(name, value, &given->has_next, &given->next_bytes);
    return exd_error_new(EXD_INVALID_REQUEST,
                         "unknown option %s; use spec, baseline_bytes or next_bytes",
                         exd_quote(name).text);
}

/* A browser sends the whole body before it reads a refusal. So the page first asks, with no body,
 * whether a body of `next_bytes` would be accepted. */
exd_error *exd_prepare_page_report(exd_request *request) {
    options given = {0};
    exd_upload next = {.settings = request->service->settings};
    exd_error *error = exd_head_read_query(&request->head, set_option, &given);
    if (!error) error = exd_upload_begin(&next, given.next_bytes);
    return error || !given.spec.data ? error : exd_request_find_spec(request, given.spec);
}

/* Inspects the file that lies between two offsets of the body. `first` may be NULL. */
static exd_error *inspect_file(const exd_request *request, size_t begin, size_t end,
                               exd_inspection *inspection, exd_first_records *first) {
    exd_account *account = exd_request_account(request);
    uint8_t *start = begin < end ? request->upload.body.data + begin : NULL;
    exd_buffer file = {.data = start,
                       .size = end - begin,
                       .capacity = end - begin,
                       .account = account,
                       .is_borrowed = true};
    exd_input input = {.account = account};
    exd_input_limits limits = exd_request_limits(request);
    limits.max_damage = limits.max_records;
    inspection->options.has_stats = true;
    inspection->decode = request->service->job_defaults.decode;

    const exd_request_format *format;
    exd_error *error = exd_request_format_for("application/x-tfrecord", &format);
    if (!error) error = exd_input_read(&input, format, &file, &limits);
    if (!error && first) error = exd_first_records_add(first, &input.records);
    if (!error) error = exd_inspection_add(inspection, &input.records, &input.format);
    if (!error) error = exd_inspection_finish(inspection);
    exd_input_clear(&input);
    exd_buffer_clear(&file);
    return error;
}

/* `baseline` may be NULL. */
static exd_error *inspect_body(const exd_request *request, const options *given,
                               exd_inspection *data, exd_inspection *baseline,
                               exd_first_records *first) {
    const size_t middle = given->baseline_bytes, end = request->upload.body.size;
    if (middle > end) {
        return exd_error_new(EXD_INVALID_REQUEST, "baseline_bytes is %zu, but the body has %zu",
                             middle, end);
    }
    exd_error *error = inspect_file(request, middle, end, data, first);
    if (error || !baseline) return error;
    return exd_error_wrap(inspect_file(request, 0, middle, baseline, NULL), "the baseline");
}

static exd_error *write_inspection(const exd_request *request, const options *given,
                                   exd_first_records *first, exd_rope *out) {
    exd_account *account = exd_request_account(request);
    exd_inspection data, compared;
    exd_inspection_init(&data, request->parsing.plan, account);
    exd_inspection_init(&compared, NULL, account);
    exd_inspection *baseline = given->has_baseline ? &compared : NULL;
    data.options.is_compared = compared.options.is_compared = given->has_baseline;
    exd_drift drift = {.buffer.account = account};

    exd_error *error = inspect_body(request, given, &data, baseline, first);
    if (!error && baseline)
        error =
            exd_drift_measure(&drift, &data.profile, &baseline->profile, NULL, (double)INFINITY);
    const exd_page_report report = {
        .inspection = &data, .first_records = first, .baseline = baseline, .drift = &drift};
    if (!error) error = exd_page_report_write(&report, out);
    exd_array_clear(&drift);
    exd_inspection_clear(&compared);
    exd_inspection_clear(&data);
    return error;
}

static exd_error *write_validation(const exd_request *request, const options *given,
                                   const exd_rules *rules, exd_first_records *first,
                                   exd_rope *out) {
    exd_validation validation;
    exd_validation_init(&validation, rules, exd_request_account(request));
    if (given->has_baseline) exd_validation_add_baseline(&validation);

    exd_error *error =
        inspect_body(request, given, &validation.inspection, validation.baseline, first);
    if (!error) error = exd_validation_conclude(&validation);
    exd_page_report report = exd_page_report_of(&validation);
    report.first_records = first;
    if (!error) error = exd_page_report_write(&report, out);
    exd_validation_clear(&validation);
    return error;
}

exd_error *exd_answer_page_report(exd_request *request) {
    exd_account *account = exd_request_account(request);
    const exd_plan *plan = request->parsing.plan;
    const exd_span schema = plan ? exd_plan_spec(plan)->schema : (exd_span){0};
    exd_rules rules = {.arena.account = account};
    exd_first_records first;
    exd_first_records_init(&first, account);
    exd_rope *json = &request->reply.rope;
    exd_rope_init(json, account, request->service->settings->max_output_bytes);

    options given = {0};
    exd_error *error = exd_head_read_query(&request->head, set_option, &given);
    if (!error && schema.data) error = exd_rules_read(&rules, schema, (exd_span){0});
    if (!error) {
        error = schema.data ? write_validation(request, &given, &rules, &first, json)
                            : write_inspection(request, &given, &first, json);
    }
    if (!error) exd_reply_rope(&request->reply, EXD_JSON_TYPE, json);
    exd_first_records_clear(&first);
    exd_rules_clear(&rules);
    return error;
}
