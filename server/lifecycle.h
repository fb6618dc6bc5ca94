/* The daemon's main thread, which starts the listeners, enforces timeouts, handles signals and
 * drains; and the thread that reloads. */
#ifndef EXD_SERVER_LIFECYCLE_H
#define EXD_SERVER_LIFECYCLE_H

#include "server/server.h"

/* Call it before loading anything. It blocks SIGHUP, which then causes a reload once the daemon
 * runs, and keeps a log that cannot be written from ending the process. */
void exd_server_init_signals(void);

typedef enum exd_hangup_action {
    EXD_HANGUP_RELOADS,
    EXD_HANGUP_STOPS,
    EXD_HANGUP_IS_IGNORED
} exd_hangup_action;

typedef struct exd_run_options {
    /* Is called on the main thread once the server listens. Its error ends the run. May be NULL. */
    exd_error *(*on_listening)(void *context);
    void *context;
    exd_hangup_action hangup; /* What SIGHUP does. */
} exd_run_options;

/* Serves until SIGTERM or SIGINT, and returns once the daemon has drained. If a reload is still in
 * progress then, it ends the process instead. */
EXD_MUST_CHECK exd_error *exd_server_run(exd_server *server, exd_run_options options);

#endif
