/* One request as a route sees it, with the state of each stage. Only its connection's thread uses
 * it. */
#ifndef EXD_SERVER_ROUTES_REQUEST_H
#define EXD_SERVER_ROUTES_REQUEST_H

#include "formats/request/incremental.h"
#include "server/http/head.h"
#include "server/http/reply.h"
#include "server/http/upload.h"
#include "server/routes/service.h"

enum { EXD_MAX_PARAMETERS = 2 };

/* The state of a request that decodes: its options, plan, records and tensors. */
typedef struct exd_parsing {
    exd_job_options options;
    exd_plan *plan;
    /* The plan's digest. It outlasts the plan, for the response's header. */
    exd_spec_digest digest;
    exd_warmup_check *warmup_check;   /* NULL unless a configured spec is still being checked. */
    exd_buffer run_headers;           /* The values of Exampled-Coverage and Exampled-Warnings. */
    bool could_stream;                /* With batch_size, the body might have been a stream. */
    const exd_request_format *format; /* NULL if the route reads the body in its own way. */
    bool has_stats;                   /* Whether an inspection adds statistics. */
    bool checks_images;               /* Whether it decodes every image. */
    bool may_decode_on_arrival;
    exd_incremental_reader *reader; /* NULL unless records are being decoded as they arrive. */
    exd_input input;
    exd_job job;
    int64_t read_ns;
} exd_parsing;

typedef struct exd_request {
    exd_service *service;
    exd_connection *connection;
    exd_head head;
    /* The path segments that match the route's {parameters}. */
    exd_span parameters[EXD_MAX_PARAMETERS];
    exd_upload upload;
    exd_ticket ticket;
    exd_parsing parsing;
    /* What reads the body if it is a stream, or else NULL. See stream.h. */
    struct exd_request_stream *stream;
    /* Which of the page's inputs a failure would be the fault of, or NULL. */
    const char *blamed_input;
    exd_reply reply;
    exd_outcome outcome;
} exd_request;

void exd_request_init(exd_request *request, exd_service *service, exd_connection *connection);
/* Frees all the memory that the request holds of the budget, including the reply's body. It may be
 * called more than once. */
void exd_request_release(exd_request *request);

/* Opens the request's account, to which the body is then charged. */
EXD_MUST_CHECK exd_error *exd_request_expect_body(exd_request *request);
/* Adds the next piece of the body. Where it can, it decodes that piece's records at once, while
 * they are in the CPU's cache, and keeps none of their bytes. */
EXD_MUST_CHECK exd_error *exd_request_add_body(exd_request *request, exd_span bytes);

/* Each sets the request's plan: the first to the configured spec of that name, and the second to
 * the spec in the body, if `json.data` is not NULL. Both fail if the spec does not have the digest
 * that the client sent. */
EXD_MUST_CHECK exd_error *exd_request_find_spec(exd_request *request, exd_span name);
EXD_MUST_CHECK exd_error *exd_request_compile_spec(exd_request *request, exd_span json);
/* Narrows the plan, if there is one yet, to the option `outputs`. The digest stays that of the
 * whole spec. exd_request_compile_spec() does this itself. */
EXD_MUST_CHECK exd_error *exd_request_select_outputs(exd_request *request);

/* Returns NULL until the account is opened. It is already open when a POST route answers. */
static inline exd_account *exd_request_account(const exd_request *request) {
    return request->ticket.reservation.account;
}

static inline bool exd_request_tracks_seen_keys(const exd_request *request) {
    return request->parsing.warmup_check || request->head.coverage;
}

exd_input_limits exd_request_limits(const exd_request *request);

#endif
