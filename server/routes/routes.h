/* The table of routes. A new route is a row in routes.c, and gets the limits, the access checks,
 * the metrics and the log with no further code. */
#ifndef EXD_SERVER_ROUTES_ROUTES_H
#define EXD_SERVER_ROUTES_ROUTES_H

#include "server/routes/request.h"

/* GET routes take HEAD too, and POST routes PUT. Only POST routes get a body and a worker slot. */
typedef enum exd_method { EXD_GET, EXD_POST } exd_method;

typedef enum exd_access {
    EXD_ACCESS_TOKEN,         /* The route needs the token, if the daemon has one. */
    EXD_ACCESS_NO_TOKEN,      /* It needs no token, but allowed_hosts applies. */
    EXD_ACCESS_TOKEN_IN_PATH, /* Its first parameter is the token. */
    EXD_ACCESS_PROBE,         /* It answers every client. */
} exd_access;

typedef struct exd_route {
    const char *path; /* A {parameter} matches one segment. */
    exd_method method;
    exd_access access;
    bool is_on_admin; /* The route is on admin_listen too, so it must never block. */
    /* Runs before any of the body is read, so that a bad request fails early. It may be NULL. */
    exd_error *(*prepare)(exd_request *request);
    /* Runs once the body is read and inflated. Sets the reply, or fails. */
    exd_error *(*answer)(exd_request *request);
} exd_route;

/* Route 0 is "unmatched", and stands for every unknown path. */
typedef struct exd_routes {
    const exd_route *items;
    size_t count;
} exd_routes;

extern const exd_routes exd_daemon_routes;

const exd_route *exd_route_find(exd_routes table, exd_span path,
                                exd_span parameters[EXD_MAX_PARAMETERS]);

#endif
