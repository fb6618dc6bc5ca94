/* One batch through decoder and writer, as the server and the command line both run it. */
#ifndef EXD_JOB_JOB_H
#define EXD_JOB_JOB_H

#include "decode/decode.h"
#include "formats/response/format.h"

/* How a request asks to be cut into batches. Each is 0 if it is not given. */
typedef struct exd_batch_options {
    size_t batch_size;
    size_t batch_bytes;
    size_t limit;
} exd_batch_options;

typedef struct exd_job_options {
    const exd_response_format *format; /* NULL until chosen. */
    exd_decode_options decode;
    exd_write_options write;
    exd_span outputs; /* Borrowed, for exd_plan_select(). Its `data` is NULL for all the outputs. */
    exd_batch_options batches;
} exd_job_options;

exd_job_options exd_job_defaults(void);

/* Sets an option by its name in a query, such as "format" or "on_error". An unknown name or value
 * is invalid_request. */
EXD_MUST_CHECK exd_error *exd_job_set_option(exd_job_options *options, exd_span name,
                                             exd_span value);

/* How many records, at least 1, make about `bytes` of output even if they are empty. A wide spec
 * gets more, so that the cost of starting a batch stays a small share. A sparse key that a record
 * lacks takes space in its row, but none in a tensor. */
size_t exd_job_records_within(const exd_plan *plan, bool makes_rows, size_t bytes);

const exd_response_format *exd_job_format(const exd_job_options *options);

/* Start with {0}, and clear it even after a failure. */
typedef struct exd_job {
    exd_incremental_decoder *decoder; /* NULL unless records are added as they arrive. */
    exd_batch *batch;
    exd_rope response;
    int64_t decode_ns;
    int64_t write_ns;
} exd_job;

/* Optional steps before exd_job_decode(), which must get the same plan, options and account. Either
 * may decline, as exd_incremental_decoder_new() and exd_incremental_decoder_add() do. */
EXD_MUST_CHECK bool exd_job_begin(exd_job *job, exd_plan *plan, const exd_job_options *options,
                                  exd_forecast forecast, exd_account *account);
EXD_MUST_CHECK bool exd_job_add_chunk(exd_job *job, const exd_span *chunk, size_t count);

/* Two steps, so that the caller can release the records before the response is made. */
EXD_MUST_CHECK exd_error *exd_job_decode(exd_job *job, exd_plan *plan, const exd_records *records,
                                         const exd_job_options *options, exd_account *account);
EXD_MUST_CHECK exd_error *exd_job_write(exd_job *job, const exd_job_options *options);
void exd_job_clear(exd_job *job);

#endif
