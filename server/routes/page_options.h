/* The query of any of the page's routes. */
#ifndef EXD_SERVER_ROUTES_PAGE_OPTIONS_H
#define EXD_SERVER_ROUTES_PAGE_OPTIONS_H

#include "server/routes/request.h"
#include "ui/query.h"

/* An option that is not given is 0, or has no `data`. */
typedef struct exd_page_options {
    exd_span spec;
    size_t baseline_files; /* How many of an upload's first files are the baseline. */
    size_t file;           /* Its number among the files of `exampled ui`. */
    size_t start, offset;  /* The record at which an uploaded slice starts, and its offset. */
    exd_query_options query;
} exd_page_options;

/* The names of the options that select records, and of those that name a fault. */
#define EXD_RANGE_OPTIONS "from", "to"
#define EXD_FAULT_OPTIONS "code", "key", "section", "kind", "last"

/* `known` lists the options that the route takes, and ends with NULL. If it has "code", that one
 * is required. */
EXD_MUST_CHECK exd_error *exd_page_options_read(const exd_request *request,
                                                const char *const *known, exd_page_options *out);

#endif
