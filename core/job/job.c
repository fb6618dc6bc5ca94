#include "job/job.h"

#include "base/clock.h"
#include "spec/plan.h"

exd_job_options exd_job_defaults(void) {
    return (exd_job_options){.decode = exd_decode_defaults()};
}

const exd_response_format *exd_job_format(const exd_job_options *options) {
    return options->format ? options->format : exd_response_format_at(0);
}

size_t exd_job_records_within(const exd_plan *plan, bool makes_rows, size_t bytes) {
    enum { BYTES_PER_COLUMN = 1024 }; /* What a batch spends on one, however few its rows. */
    size_t row_size = exd_size_add(exd_size_add(plan->required_row_size, plan->optional_row_size),
                                   plan->default_string_size);
    if (!makes_rows) row_size -= plan->sparse_row_size;
    /* JSON Lines repeats the names. */
    for (size_t i = 0; makes_rows && i < plan->spec.feature_count; i++)
        row_size = exd_size_add(row_size, plan->spec.features[i].name.size);
    const size_t allowed = exd_size_add(bytes, plan->slot_count * BYTES_PER_COLUMN);
    return exd_size_max(allowed / exd_size_max(row_size, 1), 1);
}

static exd_decode_options decode_options_of(const exd_job_options *options) {
    const exd_response_format *format = exd_job_format(options);
    exd_decode_options decode = options->decode;
    decode.build_tensors = format->needs_tensors;
    decode.needs_text = format->types_strings && options->write.utf8_strings;
    return decode;
}

bool exd_job_begin(exd_job *job, exd_plan *plan, const exd_job_options *options,
                   exd_forecast forecast, exd_account *account) {
    const exd_decode_options decode = decode_options_of(options);
    job->decoder = exd_incremental_decoder_new(plan, &decode, forecast, account);
    return job->decoder != NULL;
}

bool exd_job_add_chunk(exd_job *job, const exd_span *chunk, size_t count) {
    const int64_t start = exd_now();
    const bool is_added = exd_incremental_decoder_add(job->decoder, chunk, count);
    job->decode_ns += exd_now() - start;
    return is_added;
}

exd_error *exd_job_decode(exd_job *job, exd_plan *plan, const exd_records *records,
                          const exd_job_options *options, exd_account *account) {
    exd_rope_init(&job->response, account, options->decode.max_output_bytes);
    const exd_response_format *format = exd_job_format(options);
    const exd_decode_options decode = decode_options_of(options);
    exd_error *error =
        format->check ? format->check(exd_plan_spec(plan), decode.skip_bad_records, account) : NULL;
    if (error) return error;

    const int64_t start = exd_now();
    error = job->decoder ? exd_incremental_decoder_finish(job->decoder, records, &job->batch)
                         : exd_decode_records(plan, records, &decode, account, &job->batch);
    job->decode_ns += exd_now() - start;
    return error;
}

exd_error *exd_job_write(exd_job *job, const exd_job_options *options) {
    const int64_t start = exd_now();
    exd_error *error = exd_job_format(options)->write(job->batch, &options->write, &job->response);
    job->write_ns = exd_now() - start;
    return error;
}

void exd_job_clear(exd_job *job) {
    exd_rope_clear(&job->response); /* First, while the batch still holds their account. */
    exd_batch_free(job->batch);
    exd_incremental_decoder_free(job->decoder);
    *job = (exd_job){0};
}
