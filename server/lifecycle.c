#include "server/lifecycle.h"

#include <malloc.h>
#include <microhttpd.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "io/sys/signals.h"
#include "server/listener.h"
#include "server/telemetry/log.h"
#include "server/telemetry/log_writer.h"

static const int64_t tick_ns = 250 * EXD_NS_PER_MS;
static const int64_t watch_interval_ns = 500 * EXD_NS_PER_MS;
static const int64_t drain_tick_ns = 10 * EXD_NS_PER_MS;
/* When the listener closes, a request may be on its way over a connection that looks idle. */
static const int64_t idle_grace_ns = EXD_NS_PER_SECOND;

/* Refusals are logged each second. Pooled buffers go back after 10 to 20 idle seconds. */
enum { TICKS_BETWEEN_REPORTS = 4, TICKS_BETWEEN_SHRINKS = 40 };

/* ---- The reload thread ---- */

/* The thread that watches the files and reloads them. However long a spec takes to load, the main
 * thread goes on enforcing timeouts and handling signals. */
typedef struct reloader {
    exd_server *server;
    pthread_t thread;
    pthread_mutex_t lock; /* Guards the members below. */
    pthread_cond_t changed;
    bool is_triggered;
    bool is_stopping;
    bool is_reloading;
} reloader;

/* Waits for the next poll or a trigger, and returns whether to reload. The caller holds the lock,
 * which is released meanwhile. */
static bool is_due(reloader *self) {
    const struct timespec deadline = exd_timespec(exd_now() + watch_interval_ns);
    if (!self->is_triggered)
        pthread_cond_clockwait(&self->changed, &self->lock, CLOCK_MONOTONIC, &deadline);
    pthread_mutex_unlock(&self->lock);
    const bool has_changed = exd_watch_has_changed(&self->server->watch);
    pthread_mutex_lock(&self->lock);
    return !self->is_stopping && (has_changed || self->is_triggered);
}

static void *keep_reloading(void *context) {
    reloader *self = context;
    pthread_mutex_lock(&self->lock);
    while (!self->is_stopping) {
        if (!is_due(self)) continue;
        self->is_triggered = false;
        self->is_reloading = true;
        pthread_mutex_unlock(&self->lock);
        exd_server_reload(self->server);
        pthread_mutex_lock(&self->lock);
        self->is_reloading = false;
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static exd_error *start_reloader(reloader *self, exd_server *server) {
    *self = (reloader){
        .server = server, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    const int cause = pthread_create(&self->thread, NULL, keep_reloading, self);
    if (!cause) return NULL;
    return exd_error_new(EXD_INTERNAL, "cannot start the thread that reloads: %s", strerror(cause));
}

/* Reloads even if no file has changed. A trigger during a reload causes one more reload. */
static void trigger_reload(reloader *self) {
    pthread_mutex_lock(&self->lock);
    self->is_triggered = true;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

/* Returns false, without waiting, if a reload is in progress. The server is then still in use. */
static bool stop_reloader(reloader *self) {
    pthread_mutex_lock(&self->lock);
    self->is_stopping = true;
    const bool is_idle = !self->is_reloading;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
    if (is_idle) {
        pthread_join(self->thread, NULL);
    } else {
        pthread_detach(self->thread);
    }
    return is_idle;
}

/* ---- The main thread ---- */

typedef struct lifecycle {
    exd_server *server;
    exd_run_options options;
    exd_listener listener;
    exd_listener admin_listener;
    reloader reloader;
    uint64_t reported_lines; /* How many of the dropped log lines have been reported. */
    uint64_t reported_refusals[EXD_CONNECTION_LIMIT_COUNT];
} lifecycle;

static sigset_t handled_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    return signals;
}

void exd_server_init_signals(void) {
    sigset_t hangup;
    sigemptyset(&hangup);
    sigaddset(&hangup, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &hangup, NULL);
    exd_signal_take_here(SIGHUP, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

/* Waits that long or until a signal comes, and then enforces the timeouts. Returns whether the
 * signal was one that stops the daemon. */
static bool tick(lifecycle *self, int64_t nanoseconds) {
    const sigset_t signals = handled_signals();
    const struct timespec timeout = exd_timespec(nanoseconds);
    const int number = sigtimedwait(&signals, NULL, &timeout);
    exd_connections_end_overdue(&self->server->main.connections);
    exd_connections_end_overdue(&self->server->admin.connections);
    const exd_hangup_action hangup = self->options.hangup;
    if (number == SIGHUP && hangup == EXD_HANGUP_RELOADS) trigger_reload(&self->reloader);
    return number == SIGTERM || number == SIGINT ||
           (number == SIGHUP && hangup == EXD_HANGUP_STOPS);
}

static void report_lost_lines(lifecycle *self) {
    const exd_log_losses losses = exd_log_writer_losses();
    if (losses.lines == self->reported_lines || !losses.has_recovered) return;
    exd_log_count(EXD_LOG_WARNING, "dropped log lines", losses.lines - self->reported_lines);
    self->reported_lines = losses.lines;
}

static void report_refusals(lifecycle *self) {
    for (exd_connection_limit limit = 0; limit < EXD_CONNECTION_LIMIT_COUNT; limit++) {
        const uint64_t total = self->server->metrics.refused_connections[limit];
        if (total == self->reported_refusals[limit]) continue;
        exd_log_line line;
        exd_log_begin(&line, EXD_LOG_WARNING, "refused connections");
        exd_log_add_text(&line, "limit", exd_connection_limit_name(limit));
        exd_log_add_count(&line, "count", total - self->reported_refusals[limit]);
        exd_log_end(&line);
        self->reported_refusals[limit] = total;
    }
}

static void serve(lifecycle *self) {
    for (uint64_t ticks = 1; !tick(self, tick_ns); ticks++) {
        if (ticks % TICKS_BETWEEN_REPORTS == 0) {
            report_refusals(self);
            report_lost_lines(self);
        }
        if (ticks % TICKS_BETWEEN_SHRINKS == 0)
            exd_budget_shrink_if_idle(self->server->admission.memory.budget);
    }
}

/* A second signal cuts each wait short. */
static void drain(lifecycle *self) {
    exd_server *server = self->server;
    const exd_settings *settings = server->settings;
    server->service.is_draining = true;
    exd_log(EXD_LOG_INFO, "draining");
    const int64_t began = exd_now();
    bool is_forced = false;
    while (!is_forced && exd_now() - began < settings->drain_delay_ns) {
        is_forced = tick(self, drain_tick_ns);
    }

    exd_listener_close(&self->listener);
    const int64_t closed = exd_now();
    exd_connection_counts counts;
    bool is_done = false;
    do {
        is_forced = is_forced || tick(self, drain_tick_ns);
        counts = exd_connections_count(&server->main.connections);
        is_done = counts.open == 0 || (counts.busy == 0 && exd_now() - closed > idle_grace_ns);
    } while (!is_done && !is_forced && exd_now() - closed < settings->drain_timeout_ns);

    if (counts.busy > 0) exd_log_count(EXD_LOG_WARNING, "abandoning requests", counts.busy);
}

static void log_start(const exd_server *server) {
    const exd_settings *settings = server->settings;
    exd_log_line line;
    exd_log_begin(&line, EXD_LOG_INFO, "listening");
    exd_log_add_text(&line, "address", exd_address_format(&server->main.address).text);
    if (settings->admin_listen)
        exd_log_add_text(&line, "admin_address", exd_address_format(&server->admin.address).text);
    exd_log_add_boolean(&line, "tls", settings->tls_cert_file != NULL);
    exd_log_add_boolean(&line, "token_required", settings->token_file != NULL);
    exd_log_add_text(&line, "version", exd_version());
    exd_log_add_count(&line, "specs", server->metrics.spec_count);
    exd_log_add_count(&line, "threads", settings->threads);
    exd_log_add_count(&line, "memory_budget_bytes", settings->memory_budget_bytes);
    exd_log_add_count(&line, "max_connections", settings->max_connections);
    exd_log_add_text(&line, "libmicrohttpd", MHD_get_version());
    exd_log_end(&line);
}

/* The admin address opens only once the main one does, and stays open through the drain. */
static exd_error *listen_and_serve(lifecycle *self) {
    exd_server *server = self->server;
    exd_error *error = exd_listener_start(&self->listener);
    if (!error && server->settings->admin_listen) error = exd_listener_start(&self->admin_listener);
    if (!error && self->options.on_listening)
        error = self->options.on_listening(self->options.context);
    if (!error) {
        log_start(server);
        serve(self);
        drain(self);
    }
    server->admission.is_stopping = true;
    exd_listener_stop(&self->listener);
    exd_listener_stop(&self->admin_listener);
    if (!error) exd_log(EXD_LOG_INFO, "stopped");
    return error;
}

exd_error *exd_server_run(exd_server *server, exd_run_options options) {
    /* The signals are blocked before the other threads start, so that only this thread takes
     * them. Threads that the host has started already pass them on. */
    const sigset_t signals = handled_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&signals, number) == 1) exd_signal_take_here(number, NULL);
#ifdef M_ARENA_MAX
    /* Each malloc arena keeps freed memory, and glibc sets their number by the machine's cores, not
     * by the container's. */
    mallopt(M_ARENA_MAX, server->settings->threads < 64 ? 2 * (int)server->settings->threads : 128);
#endif

    lifecycle self = {.server = server,
                      .options = options,
                      .listener = {.server = server, .endpoint = &server->main},
                      .admin_listener = {.server = server, .endpoint = &server->admin}};
    exd_error *error = start_reloader(&self.reloader, server);
    if (error) return error;
    error = listen_and_serve(&self);
    const bool is_unused = stop_reloader(&self.reloader);
    if (error && !is_unused) exd_log(EXD_LOG_ERROR, error->message);
    exd_log_writer_flush();
    /* A reload cannot be interrupted and has nothing to save, so the process does not wait for
     * it. */
    if (!is_unused) _exit(error ? EXIT_FAILURE : EXIT_SUCCESS);
    return error;
}
