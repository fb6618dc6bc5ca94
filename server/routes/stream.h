/* A request whose body is a stream: its records are handled batch by batch as they arrive, and the
 * body is never held. A route's `prepare` makes the request one, and says what to do with the
 * batches. */
#ifndef EXD_SERVER_ROUTES_STREAM_H
#define EXD_SERVER_ROUTES_STREAM_H

#include "formats/request/body_stream.h"
#include "server/routes/request.h"

/* Its functions get a state of their own, which starts as zeros. The first three run with a worker
 * slot if their work is large. */
typedef struct exd_stream_handler {
    size_t state_size;
    /* Runs before the first batch, when any spec in the body has been compiled. */
    exd_error *(*begin)(exd_request *request, void *state);
    exd_error *(*add)(exd_request *request, void *state, const exd_stream_batch *batch);
    /* Runs after the last batch, and sets the reply, which may point into the state. */
    exd_error *(*answer)(exd_request *request, void *state);
    void (*clear)(exd_request *request, void *state); /* Runs only if `begin` has. */
} exd_stream_handler;

typedef struct exd_stream_choice {
    const exd_stream_handler *handler;
    exd_batching batching;
    exd_origin start; /* Where in its file the body starts. */
    size_t max_bytes; /* 0 for max_stream_bytes. */
    /* The body is a stream only if its first bytes are those of a record file. Any other goes on as
     * an ordinary request. */
    bool is_tentative;
} exd_stream_choice;

/* Sets `request->stream`, and opens the request's account. */
EXD_MUST_CHECK exd_error *exd_request_stream_open(exd_request *request, exd_stream_choice choice);
/* The handler's state, for a route that has something to leave there. */
void *exd_request_stream_state(exd_request *request);
/* Each may find that a tentative stream is an ordinary request. It then gives that request the
 * bytes so far, and sets `request->stream` to NULL. Otherwise, ending the stream sets the reply. */
EXD_MUST_CHECK exd_error *exd_request_stream_add(exd_request *request, exd_span bytes);
EXD_MUST_CHECK exd_error *exd_request_stream_end(exd_request *request);
/* Call it before exd_request_release(). It does nothing if the request is no stream. */
void exd_request_stream_close(exd_request *request);

EXD_COLD exd_error *exd_request_stream_timeout(const exd_request *request);

#endif
