/* What all of the daemon's threads share. */
#ifndef EXD_SERVER_SERVER_H
#define EXD_SERVER_SERVER_H

#include <semaphore.h>

#include "job/job.h"
#include "server/address.h"
#include "server/catalog.h"
#include "server/plan_cache.h"
#include "server/tls.h"
#include "server/token.h"

typedef struct exd_server {
    const exd_config *config;
    const exd_settings *settings; /* The config's. */
    exd_job_options job_defaults;
    exd_address address;
    exd_tls tls;
    exd_token token;
    exd_catalog catalog;
    exd_watch watch; /* On all that a reload reads. For the main thread only. */

    exd_budget *budget;
    sem_t turns; /* One for each request that may decode at once. */
    exd_plan_cache plans;
    exd_connections connections;
    atomic_bool is_draining;
    atomic_bool is_stopping; /* The drain is over, and no reply will be sent. */

    exd_metrics metrics;
    exd_spec_metrics *unnamed_metrics;
    _Atomic uint64_t next_id;
} exd_server;

/* Reads and checks all that the configuration names, but does not listen. Lowers max_connections
 * to what the machine allows. Clear the server even after a failure. */
EXD_MUST_CHECK exd_error *exd_server_init(exd_server *server, exd_config *config);
/* Reads the token and the specs again. What fails stays as it was, and is logged. */
void exd_server_reload(exd_server *server);
void exd_server_clear(exd_server *server);

#endif
