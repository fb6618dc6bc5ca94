#include "server/routes/run_headers.h"

#include "base/clock.h"
#include "base/text.h"
#include "codec/base64.h"
#include "codec/integer_text.h"
#include "spec/plan.h"

/* The state and the warnings together must fit in a head that a proxy accepts. */
enum { MAX_STATE_BYTES = 1024, MAX_STATE_TEXT = (MAX_STATE_BYTES + 2) / 3 * 4 };

/* The state of a run that has had no records. No base64 has this length. */
static const char start[] = "start";

exd_error *exd_resume_run(const exd_request *request, exd_coverage *coverage) {
    const exd_span state = exd_span_of(request->head.coverage);
    if (exd_span_is(state, start)) return NULL;
    uint8_t bits[MAX_STATE_TEXT];
    size_t size;
    if (state.size == 0 || state.size > sizeof bits ||
        !exd_base64_decode(exd_cpu_best(), state, bits, &size)) {
        return exd_error_new(
            EXD_INVALID_REQUEST,
            "Exampled-Coverage is %s; expected \"%s\", or that of the last response",
            exd_quote(state).text, start);
    }
    exd_coverage_resume(coverage, (exd_span){bits, size});
    return NULL;
}

/* Each value is followed by a NUL. */
static exd_error *end_value(exd_buffer *out) {
    return exd_buffer_append(out, "", 1) ? NULL : exd_account_error(out->account);
}

static exd_error *write_state(const exd_plan *plan, const exd_coverage *coverage, exd_buffer *out) {
    uint8_t bits[MAX_STATE_BYTES];
    char text[MAX_STATE_TEXT];
    exd_span state = exd_span_of(start);
    if (exd_coverage_record_count(coverage) > 0) {
        const size_t size = exd_size_min(plan->slot_count / 8 + 1, sizeof bits);
        exd_coverage_save(coverage, bits, size);
        state = (exd_span){(const uint8_t *)text,
                           exd_base64_encode(exd_cpu_best(), (exd_span){bits, size}, text)};
    }
    if (!exd_buffer_append(out, state.data, state.size)) return exd_account_error(out->account);
    return end_value(out);
}

/* Too many are cut down: first to fewer keys with a warning of their own, and then at the end. */
static exd_error *write_warnings(const exd_coverage *coverage, exd_buffer *out) {
    exd_warnings warnings = {.storage.account = out->account};
    size_t most_keys = EXD_MOST_WARNED_KEYS;
    exd_error *error = exd_coverage_warn(coverage, most_keys, &warnings);
    for (const size_t before = out->size; !error; out->size = before) {
        exd_rope rope;
        exd_rope_init(&rope, out->account, SIZE_MAX);
        exd_json_put_warnings(&(exd_json_writer){.rope = &rope, .is_ascii = true}, &warnings);
        error = exd_rope_to_buffer(&rope, out);
        exd_rope_clear(&rope);
        if (error || out->size - before <= EXD_MAX_LIST_HEADER_BYTES) break;
        if (most_keys > 0) {
            most_keys /= 2;
            exd_warnings_clear(&warnings);
            error = exd_coverage_warn(coverage, most_keys, &warnings);
        } else {
            warnings.count--;
        }
    }
    exd_warnings_clear(&warnings);
    return error ? error : end_value(out);
}

exd_error *exd_keep_run_headers(exd_request *request, const exd_coverage *coverage) {
    exd_buffer *out = &request->parsing.run_headers;
    *out = (exd_buffer){.account = exd_request_account(request)};
    exd_error *error = write_state(request->parsing.plan, coverage, out);
    return error ? error : write_warnings(coverage, out);
}

exd_error *exd_make_run_headers(exd_request *request, const exd_records *records) {
    exd_parsing *parsing = &request->parsing;
    exd_coverage *coverage;
    exd_error *error = exd_coverage_new_on(parsing->plan, exd_request_account(request), &coverage);
    if (!error) error = exd_resume_run(request, coverage);
    if (!error) error = exd_coverage_add_records(coverage, parsing->job.batch, records);
    if (!error) error = exd_keep_run_headers(request, coverage);
    exd_coverage_free(coverage);
    return error;
}

/* Appends "LABEL12.345". It avoids printf, which would measurably slow a one-record request. */
static char *append_milliseconds(char *out, const char *label, int64_t nanoseconds) {
    out = exd_integer_text(stpcpy(out, label), nanoseconds / EXD_NS_PER_MS);
    char *point = out;
    out = exd_integer_text(point, 1000 + nanoseconds / 1000 % 1000);
    *point = '.';
    return out;
}

void exd_add_parse_headers(exd_request *request, exd_parse_totals totals) {
    char timing[128];
    char *end = append_milliseconds(timing, "read;dur=", totals.read_ns);
    end = append_milliseconds(end, ", decode;dur=", totals.decode_ns);
    *append_milliseconds(end, ", write;dur=", totals.write_ns) = '\0';
    exd_reply_copy_header(&request->reply, "Server-Timing", timing);
    exd_reply_add_count_header(&request->reply, "Exampled-Skipped", totals.skipped);
    request->outcome.records = totals.kept;
    request->outcome.skipped_records = totals.skipped;
    if (!request->head.coverage) return;

    const char *state = (const char *)request->parsing.run_headers.data;
    exd_reply_add_header(&request->reply, "Exampled-Coverage", state);
    exd_reply_add_header(&request->reply, "Exampled-Warnings", state + strlen(state) + 1);
}
