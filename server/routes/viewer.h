/* The routes of `exampled ui`, which answer the page from the files that the command was given. */
#ifndef EXD_SERVER_ROUTES_VIEWER_H
#define EXD_SERVER_ROUTES_VIEWER_H

#include "server/routes/routes.h"

/* Each path starts with the token, so that the page's relative paths carry it. */
extern const exd_routes exd_viewer_routes;

#endif
