/* The state that all of the daemon's threads share, put together from its subsystems. */
#ifndef EXD_SERVER_SERVER_H
#define EXD_SERVER_SERVER_H

#include "server/http/address.h"
#include "server/http/allowed_hosts.h"
#include "server/http/tls.h"
#include "server/http/token.h"
#include "server/routes/routes.h"

/* An address that the daemon listens on, and the open connections to it. */
typedef struct exd_endpoint {
    exd_address address;
    exd_connections connections;
} exd_endpoint;

typedef struct exd_server {
    /* config/ */
    const exd_config *config;
    const exd_settings *settings; /* They belong to `config`. */
    exd_catalog catalog;
    exd_watch watch; /* Watches every file that a reload reads. Only the reload thread uses it. */

    /* http/ */
    exd_endpoint main;
    exd_endpoint admin; /* Unused without admin_listen. */
    exd_allowed_hosts allowed_hosts;
    exd_tls tls;
    exd_tokens tokens;

    exd_admission admission;
    exd_routes routes;
    exd_service service;
    exd_metrics metrics;
    _Atomic uint64_t next_id;
} exd_server;

/* Reads and checks every file that the configuration names, but does not listen. It lowers
 * max_connections to what the machine allows. Clear the server even after a failure. */
EXD_MUST_CHECK exd_error *exd_server_init(exd_server *server, exd_config *config,
                                          exd_routes routes);
/* Reads the tokens, the certificate and the specs again. If one of them fails to load, the error is
 * logged and the old one stays in use. */
void exd_server_reload(exd_server *server);
void exd_server_clear(exd_server *server);

#endif
