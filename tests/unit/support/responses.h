/* Running jobs, for the tests of the response formats. */
#ifndef EXD_TESTS_RESPONSES_H
#define EXD_TESTS_RESPONSES_H

#include "job/job.h"

/* The options of a query such as "format=jsonl&on_error=skip". */
exd_job_options test_job_options(const char *query);

/* Decodes with a spec typed with single quotes, and appends the response to `out`. */
exd_error *test_respond(const char *spec, const exd_records *records,
                        const exd_job_options *options, exd_buffer *out);

/* The records of an array of spans. */
#define TEST_RECORDS(array) (&(exd_records){.spans = (array), .count = EXD_COUNT_OF(array)})

#endif
