#include "server/http/connections.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/clock.h"

static const int64_t longest_stall_ns = 10 * EXD_NS_PER_SECOND;
/* The timeout of overflow connections. While there are any, it applies to idle connections too, so
 * that they free their places. */
static const int64_t overflow_timeout_ns = 2 * EXD_NS_PER_SECOND;
/* How long new connections may be held up at the limit before they are accepted as overflow. */
static const int64_t longest_full_ns = 2 * EXD_NS_PER_SECOND;

static int64_t shorter(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* The caller holds the lock. */
static void mark_ended(exd_connection *connection) {
    if (connection->has_ended) return;
    connection->has_ended = true;
    connection->all->active[connection->kind]--;
    pthread_cond_signal(&connection->all->ended);
}

/* libmicrohttpd reports a closed connection on the thread that accepts, which may be waiting for
 * that very event. So the connection's own thread reports it too, as it exits. */
static pthread_key_t thread_connection;

static void on_thread_exit(void *context) {
    exd_connection *connection = context;
    pthread_mutex_lock(&connection->all->lock);
    mark_ended(connection);
    pthread_mutex_unlock(&connection->all->lock);
}

__attribute__((constructor)) static void create_thread_key(void) {
    pthread_key_create(&thread_connection, on_thread_exit);
}

void exd_connection_enter(exd_connection *connection, exd_phase phase, int64_t now) {
    atomic_store_explicit(&connection->state, now - now % EXD_PHASE_COUNT + phase,
                          memory_order_release);
}

void exd_connection_begin_request(exd_connection *connection, int64_t now) {
    exd_stall_detector_attach(&connection->stall);
    if (!connection->is_admin) pthread_setspecific(thread_connection, connection);
    exd_connection_enter(connection, EXD_READING_HEAD, now);
}

int64_t exd_connection_pause(exd_connection *connection) {
    const int64_t now = exd_now(), elapsed = now - connection->state;
    exd_connection_enter(connection, EXD_WORKING, now);
    return elapsed;
}

void exd_connection_resume(exd_connection *connection, exd_phase phase, int64_t elapsed,
                           size_t bytes) {
    const int64_t earned = (int64_t)bytes * EXD_NS_PER_SECOND / EXD_LEAST_STREAM_RATE;
    exd_connection_enter(connection, phase, exd_now() - elapsed + shorter(earned, elapsed));
}

bool exd_connection_is_hung_up(const exd_connection *connection) {
    return poll(&(struct pollfd){.fd = connection->fd, .events = POLLRDHUP}, 1, 0) > 0;
}

static exd_phase phase_of(int64_t state) {
    return (exd_phase)(state % EXD_PHASE_COUNT);
}

static bool is_full(const exd_connections *all) {
    return all->active[EXD_KEEP_ALIVE] + all->active[EXD_SINGLE_REQUEST] >=
           all->settings->max_connections;
}

/* Returns false if the limit has been reached for too long. The caller holds the lock. */
static bool wait_until_below_limit(exd_connections *all) {
    if (!is_full(all)) {
        all->full_since = 0;
        return true;
    }
    if (!all->full_since) all->full_since = exd_now();
    const int64_t deadline = all->full_since + longest_full_ns;
    const struct timespec until = exd_timespec(deadline);
    while (is_full(all) && exd_now() < deadline)
        pthread_cond_clockwait(&all->ended, &all->lock, CLOCK_MONOTONIC, &until);
    return !is_full(all);
}

/* An eighth of the connections serve one request each, so that more clients than the limit can take
 * turns. */
static exd_connection_kind admit(exd_connections *all) {
    if (all->is_admin || !wait_until_below_limit(all)) return EXD_OVERFLOW;
    const size_t limit = all->settings->max_connections;
    const size_t most_kept_alive = limit - (limit + 7) / 8;
    return all->active[EXD_KEEP_ALIVE] < most_kept_alive ? EXD_KEEP_ALIVE : EXD_SINGLE_REQUEST;
}

exd_connection *exd_connections_add(exd_connections *all, int fd) {
    exd_connection *connection = calloc(1, sizeof *connection);
    if (!connection) return NULL;
    connection->all = all;
    connection->fd = fd;
    connection->is_admin = all->is_admin;

    pthread_mutex_lock(&all->lock);
    connection->kind = admit(all);
    exd_connection_enter(connection, EXD_AWAITING_REQUEST, exd_now());
    all->active[connection->kind]++;
    all->count++;
    connection->next = all->first;
    if (all->first) all->first->previous = connection;
    all->first = connection;
    pthread_mutex_unlock(&all->lock);
    return connection;
}

void exd_connections_remove(exd_connections *all, exd_connection *connection) {
    pthread_mutex_lock(&all->lock);
    mark_ended(connection);
    all->count--;
    *(connection->previous ? &connection->previous->next : &all->first) = connection->next;
    if (connection->next) connection->next->previous = connection->previous;
    pthread_mutex_unlock(&all->lock);
    free(connection);
}

int64_t exd_stall_timeout_ns(const exd_settings *settings) {
    return shorter(settings->request_timeout_ns, longest_stall_ns);
}

static int64_t time_allowed(const exd_connections *all, const exd_connection *connection,
                            exd_phase phase) {
    const exd_settings *settings = all->settings;
    if (phase == EXD_WORKING) return INT64_MAX;
    if (connection->kind == EXD_OVERFLOW) return overflow_timeout_ns;
    switch (phase) {
    case EXD_AWAITING_REQUEST:
        return all->active[EXD_OVERFLOW] > 0
                   ? shorter(settings->idle_timeout_ns, overflow_timeout_ns)
                   : settings->idle_timeout_ns;
    case EXD_READING_HEAD: return exd_stall_timeout_ns(settings);
    /* exd_upload_count() enforces the deadline of a body, but it is not called while only chunk
     * framing arrives. */
    case EXD_READING_BODY: return settings->request_timeout_ns + 2 * EXD_NS_PER_SECOND;
    default: return settings->request_timeout_ns;
    }
}

static bool is_stalled(const exd_connections *all, exd_connection *connection, int64_t phase_start,
                       int64_t now) {
    return exd_stall_detector_poll(&connection->stall, phase_start, now) >
           exd_stall_timeout_ns(all->settings);
}

void exd_connections_end_overdue(exd_connections *all) {
    const int64_t now = exd_now();
    pthread_mutex_lock(&all->lock);
    for (exd_connection *connection = all->first; connection; connection = connection->next) {
        const int64_t state = atomic_load_explicit(&connection->state, memory_order_acquire);
        const exd_phase phase = phase_of(state);
        const bool must_not_stall = phase == EXD_READING_BODY || phase == EXD_WRITING;
        if (now - state <= time_allowed(all, connection, phase) &&
            !(must_not_stall && is_stalled(all, connection, state, now)))
            continue;
        /* Only the reading side is shut down at first, so that a slow sender can still get its
         * 408. */
        const bool was_overdue = atomic_exchange(&connection->is_overdue, true);
        const bool is_writing = phase == EXD_WRITING || phase == EXD_WRITING_STREAM;
        shutdown(connection->fd, is_writing || was_overdue ? SHUT_RDWR : SHUT_RD);
    }
    pthread_mutex_unlock(&all->lock);
}

exd_connection_counts exd_connections_count(exd_connections *all) {
    pthread_mutex_lock(&all->lock);
    exd_connection_counts counts = {.open = all->count};
    for (exd_connection *connection = all->first; connection; connection = connection->next) {
        counts.busy += phase_of(atomic_load(&connection->state)) != EXD_AWAITING_REQUEST;
    }
    pthread_mutex_unlock(&all->lock);
    return counts;
}
