/* What the page asks of a range of one file's records: the records themselves, or which of them
 * have some fault. The caller reads the records, from a file or from an upload, and feeds them. */
#ifndef EXD_UI_QUERY_H
#define EXD_UI_QUERY_H

#include "decode/options.h"
#include "spec/plan.h"
#include "ui/record.h"
#include "validate/faults.h"

/* Images that are too large share out_of_domain with broken ones, which a schema may tolerate. So a
 * query asks for them by a code of their own. */
#define EXD_IMAGE_SIZE_SEARCH "image_size"

typedef struct exd_query_options {
    size_t from, to; /* Indices in the file. `to` is past the last. */
    exd_record_detail detail;

    /* The fault to find, as a report names it. If `code.data` is NULL, the records are wanted. The
     * name of a stored type finds the records in which the key has that type. */
    exd_span code, key;
    exd_key_section section;
    bool wants_last; /* If there are too many to list, the last are wanted, and not the first. */
    exd_record_kind file_kind;

    const exd_rules *rules;    /* May be NULL. */
    exd_plan *plan;            /* May be NULL. It is checked only if there are no rules. */
    exd_decode_options decode; /* The limits under that plan. */
} exd_query_options;

enum { EXD_MOST_QUERY_RESULTS = 1000 };

/* It points to itself, and so must not move. */
typedef struct exd_query {
    exd_query_options options;
    bool is_done; /* No later record can change the answer. */

    exd_account *account;
    exd_json_writer json;
    exd_error *(*add)(struct exd_query *query, const exd_records *records);
    exd_anomaly anomaly;
    exd_stored_type type;
    exd_fault_finder *finder;
    size_t count;
    int64_t found[EXD_MOST_QUERY_RESULTS]; /* A ring, of the latest records with the fault. */
} exd_query;

/* The answer, {"records": [...]}, goes to `out`. Clear the query after a failure too. */
EXD_MUST_CHECK exd_error *exd_query_init(exd_query *query, const exd_query_options *options,
                                         exd_account *account, exd_rope *out);
/* Leaves out what lies outside this range too. Call it before any record is added. */
void exd_query_narrow(exd_query *query, size_t from, size_t to);
/* Takes the file's next records, and ignores those that are outside the range. */
EXD_MUST_CHECK exd_error *exd_query_add(exd_query *query, const exd_records *records);
/* Ends the answer, and finishes the rope. */
EXD_MUST_CHECK exd_error *exd_query_finish(exd_query *query);
/* It accepts a query that is all zeros. */
void exd_query_clear(exd_query *query);

#endif
