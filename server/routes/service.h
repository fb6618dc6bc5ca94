/* The state that the routes of all requests share. */
#ifndef EXD_SERVER_ROUTES_SERVICE_H
#define EXD_SERVER_ROUTES_SERVICE_H

#include "job/job.h"
#include "server/admission/admission.h"
#include "server/admission/spool_space.h"
#include "server/config/catalog.h"
#include "server/http/connections.h"
#include "server/routes/plan_cache.h"

typedef struct exd_service {
    /* These are borrowed from the other subsystems. */
    const exd_settings *settings;
    exd_catalog *catalog;
    exd_admission *admission;
    exd_connections *connections;
    exd_metrics *metrics;
    struct exd_viewer *viewer; /* NULL unless the server is that of `exampled ui`. */

    exd_job_options job_defaults;
    exd_plan_cache plans;
    exd_spool_space spool_space;
    /* Held while a reload is counted and logged, so that whoever sees the metric finds the log
     * line, and the reverse. */
    pthread_mutex_t reload_report;
    atomic_bool is_draining;
} exd_service;

#endif
