/* libmicrohttpd on the daemon's socket, with a thread for each connection. Its epoll mode loses
 * events, and with a pool of threads a probe would wait behind a decode. */
#ifndef EXD_SERVER_LISTENER_H
#define EXD_SERVER_LISTENER_H

#include "server/server.h"

typedef struct exd_listener {
    struct MHD_Daemon *daemon;
    int fd;
} exd_listener;

EXD_MUST_CHECK exd_error *exd_listener_start(exd_listener *listener, exd_server *server);
/* Refuses new connections, and goes on serving the open ones. */
void exd_listener_close(exd_listener *listener, const exd_server *server);
/* After closing: ends the connections that are left, and waits for their threads. */
void exd_listener_stop(exd_listener *listener);

#endif
