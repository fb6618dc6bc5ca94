/* The headers of a successful parse.
 *
 * Two of them track coverage over a run of many requests, which may go to any replica. The daemon
 * keeps no state: the client sends each response's Exampled-Coverage with its next request. */
#ifndef EXD_SERVER_ROUTES_RUN_HEADERS_H
#define EXD_SERVER_ROUTES_RUN_HEADERS_H

#include "job/coverage.h"
#include "server/routes/request.h"

/* The longest value of a header that holds a list. Proxies often refuse a response whose head
 * passes 4 KiB. */
enum { EXD_MAX_LIST_HEADER_BYTES = 2048 };

/* These are for a request with Exampled-Coverage. The first loads that header into a new coverage,
 * and the second makes the response's values once the request's records are in the coverage. */
EXD_MUST_CHECK exd_error *exd_resume_run(const exd_request *request, exd_coverage *coverage);
EXD_MUST_CHECK exd_error *exd_keep_run_headers(exd_request *request, const exd_coverage *coverage);
/* Both steps, for a request whose one batch has been decoded. */
EXD_MUST_CHECK exd_error *exd_make_run_headers(exd_request *request, const exd_records *records);

typedef struct exd_parse_totals {
    int64_t read_ns, decode_ns, write_ns;
    size_t kept, skipped;
} exd_parse_totals;

/* Adds the headers to the reply, and the counts of records to the request's outcome. */
void exd_add_parse_headers(exd_request *request, exd_parse_totals totals);

#endif
