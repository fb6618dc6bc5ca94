/* The open connections, their limit, and the timeout of each phase of a connection.
 *
 * Only 7/8 of max_connections are kept alive. The others are closed after one response, so idle
 * clients cannot fill the limit, however many there are.
 *
 * libmicrohttpd's own timeout counts only silence, which an occasional byte defeats, and in 1.0.1
 * it cannot be set for a single connection. */
#ifndef EXD_SERVER_HTTP_CONNECTIONS_H
#define EXD_SERVER_HTTP_CONNECTIONS_H

#include <pthread.h>
#include <stdatomic.h>

#include "server/config/settings.h"
#include "server/http/mhd_workarounds.h"

/* This many overflow connections are accepted beyond max_connections, so that probes get through
 * and other clients can be told to retry. */
enum { EXD_OVERFLOW_CONNECTIONS = 32 };
enum { EXD_ADMIN_CONNECTIONS = 64 };

typedef enum exd_phase {
    EXD_AWAITING_REQUEST,
    EXD_READING_HEAD,
    EXD_READING_BODY,
    EXD_WORKING,
    EXD_WRITING,
    /* Its client may pause for as long as its rate allows, because curl --limit-rate and a consumer
     * of batches both read in bursts. Unlike other responses, a stream's holds little memory. */
    EXD_WRITING_STREAM,
    EXD_PHASE_COUNT,
} exd_phase;

typedef enum exd_connection_kind {
    EXD_KEEP_ALIVE,
    EXD_SINGLE_REQUEST,
    /* It is beyond max_connections, or an admin connection. It gets one request and a short
     * timeout. */
    EXD_OVERFLOW,
    EXD_CONNECTION_KIND_COUNT,
} exd_connection_kind;

typedef struct exd_connection {
    struct exd_connections *all;
    int fd;
    bool is_admin; /* Connections to admin_listen share one thread, so they must never block. */
    exd_connection_kind kind;
    bool has_ended; /* It no longer counts towards the limit. The lock of `all` guards this. */
    /* The certificate of its TLS session, or NULL. The listener owns this reference. */
    struct exd_certificate *certificate;
    atomic_bool is_overdue;
    /* The phase and its start time are packed into one word, so that they always agree. */
    _Atomic int64_t state;
    exd_stall_detector stall;
    /* The request in progress, or NULL. Only the connection's own thread uses it. */
    struct exd_exchange *exchange;
    const char *path; /* Where the library holds that request's path. */
    struct exd_connection *previous, *next;
} exd_connection;

/* Start with {EXD_CONNECTIONS_INIT, .settings = settings}. */
#define EXD_CONNECTIONS_INIT .lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER
typedef struct exd_connections {
    const exd_settings *settings;
    bool is_admin;
    pthread_mutex_t lock; /* Guards the members below, and keeps each descriptor open. */
    exd_connection *first;
    size_t count;
    size_t active[EXD_CONNECTION_KIND_COUNT]; /* Those of each kind that have not ended. */
    pthread_cond_t ended;
    int64_t full_since; /* Every new connection has met the limit since then, or it is 0. */
} exd_connections;

/* At the limit, this waits for a connection to end. It is called on the thread that accepts, so a
 * burst of clients waits in the kernel's backlog meanwhile.
 *
 * Returns NULL if memory runs out. Remove a connection before its descriptor is closed. */
exd_connection *exd_connections_add(exd_connections *all, int fd);
void exd_connections_remove(exd_connections *all, exd_connection *connection);

void exd_connection_enter(exd_connection *connection, exd_phase phase, int64_t now);
/* Enters a request's first phase. Call it on the connection's own thread. */
void exd_connection_begin_request(exd_connection *connection, int64_t now);
/* A stream has no fixed deadline. While it transfers, time counts against it as in any request, but
 * each EXD_LEAST_STREAM_RATE bytes take a second off again. The time in which the daemon works on
 * it does not count: pausing returns the time that has counted so far, and resuming takes it back.
 */
enum { EXD_LEAST_STREAM_RATE = 64 << 10 };
int64_t exd_connection_pause(exd_connection *connection);
void exd_connection_resume(exd_connection *connection, exd_phase phase, int64_t elapsed,
                           size_t bytes);

/* Whether the client has closed the connection or only its sending side. The two look alike. */
bool exd_connection_is_hung_up(const exd_connection *connection);

/* Returns how long a client may take to send a request's head, and how long it may stall in a body
 * or a response. */
int64_t exd_stall_timeout_ns(const exd_settings *settings);

/* Shuts down the socket of each connection that has timed out. */
void exd_connections_end_overdue(exd_connections *all);

typedef struct exd_connection_counts {
    size_t open;
    size_t busy; /* Those with a request that has begun and is not yet finished. */
} exd_connection_counts;

exd_connection_counts exd_connections_count(exd_connections *all);

#endif
