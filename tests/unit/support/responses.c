#include "responses.h"

#include "testing.h"

exd_job_options test_job_options(const char *query) {
    exd_job_options options = exd_job_defaults();
    while (*query) {
        const exd_span name = {(const uint8_t *)query, strcspn(query, "=")};
        query += name.size + 1;
        const exd_span value = {(const uint8_t *)query, strcspn(query, "&")};
        query += value.size + (query[value.size] == '&');
        assert_no_error(exd_job_set_option(&options, name, value));
    }
    return options;
}

exd_error *test_respond(const char *spec, const exd_records *records,
                        const exd_job_options *options, exd_buffer *out) {
    exd_plan *plan = test_plan(spec);
    exd_job job = {0};
    exd_error *error = exd_job_decode(&job, plan, records, options, NULL);
    if (!error) error = exd_job_write(&job, options);
    if (!error && job.response.size > 0) {
        assert_true(exd_buffer_reserve(out, job.response.size));
        exd_rope_copy(&job.response, exd_buffer_end(out));
        out->size += job.response.size;
    }
    exd_job_clear(&job);
    exd_plan_free(plan);
    return error;
}
