/* The daemon's main thread: it starts the listener, keeps time, reloads and drains. */
#ifndef EXD_SERVER_LIFECYCLE_H
#define EXD_SERVER_LIFECYCLE_H

#include "server/server.h"

/* Serves until SIGTERM or SIGINT, and returns once it has drained. */
EXD_MUST_CHECK exd_error *exd_server_run(exd_server *server);

#endif
