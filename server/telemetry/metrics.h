/* The counters behind /metrics. Every label comes from a fixed table or from the configuration,
 * never from a client, and counting takes no lock. */
#ifndef EXD_SERVER_TELEMETRY_METRICS_H
#define EXD_SERVER_TELEMETRY_METRICS_H

#include <stdatomic.h>
#include <stdio.h>

#include "base/budget.h"

enum {
    EXD_STATUS_UNANSWERED = 499, /* The client left, or did not speak HTTP. */
    EXD_STATUS_COUNT = 16,
    EXD_MAX_ROUTES = 32,
    EXD_BUCKET_COUNT = 17,
    EXD_CODE_COUNT = EXD_FORBIDDEN + 1,
};

/* The limit that caused a connection to be closed without a reply. */
typedef enum exd_connection_limit {
    EXD_LIMIT_MAX_CONNECTIONS,
    EXD_LIMIT_THREADS,
    EXD_LIMIT_DESCRIPTORS,
    EXD_CONNECTION_LIMIT_COUNT,
} exd_connection_limit;

const char *exd_connection_limit_name(exd_connection_limit limit);

typedef _Atomic uint64_t exd_counter;

typedef struct exd_metric_histogram {
    exd_counter buckets[EXD_BUCKET_COUNT]; /* The counts are not cumulative. */
    exd_counter total_ns;
} exd_metric_histogram;

/* The counters of one spec name. They outlive the spec, so that a reload does not reset them. */
typedef struct exd_spec_metrics {
    struct exd_spec_metrics *next;
    char *name;
    exd_counter requests[EXD_MAX_ROUTES][EXD_STATUS_COUNT];
    exd_counter records;
    exd_counter skipped_records;
    exd_metric_histogram durations;
} exd_spec_metrics;

typedef struct exd_route_metrics {
    const char *path;
    exd_metric_histogram durations;
    exd_counter bytes_in;
    exd_counter bytes_out;
} exd_route_metrics;

typedef struct exd_metrics {
    double start_seconds; /* Since 1970. */
    exd_spec_metrics *_Atomic specs;
    exd_spec_metrics *unnamed; /* The entry of `specs` for requests without a configured spec. */
    size_t route_count;
    exd_route_metrics routes[EXD_MAX_ROUTES];
    exd_counter errors[EXD_CODE_COUNT];
    exd_counter undelivered_responses;
    exd_counter refused_connections[EXD_CONNECTION_LIMIT_COUNT];
    exd_counter specs_compiled;
    exd_counter reloads;
    exd_counter failed_reloads;
    atomic_bool has_reload_failed;
    atomic_size_t spec_count;
} exd_metrics;

/* Clear the metrics even after a failure. */
EXD_MUST_CHECK exd_error *exd_metrics_init(exd_metrics *metrics);
/* Routes are numbered in the order in which they are added. `path` is borrowed. */
void exd_metrics_add_route(exd_metrics *metrics, const char *path);
/* Finds or adds the counters for a name. Only one thread may call it. Returns NULL if memory runs
 * out. */
exd_spec_metrics *exd_metrics_of_spec(exd_metrics *metrics, const char *name);
void exd_metrics_clear(exd_metrics *metrics);

/* The result of one request, for the metrics and the log. */
typedef struct exd_outcome {
    size_t route;
    exd_spec_metrics *spec;
    unsigned status;  /* 0 until the request is counted. */
    exd_error *error; /* NULL unless the request failed. */
    size_t records;
    size_t skipped_records;
    size_t bytes_in;
    size_t bytes_out;
} exd_outcome;

/* Call it before the reply is sent, so that the client finds its request counted. */
void exd_metrics_count(exd_metrics *metrics, const exd_outcome *outcome);
/* Call it after the reply is sent. A spec's histogram counts only POST requests, since quick GET
 * requests would make decoding look faster than it is. */
void exd_metrics_time(exd_metrics *metrics, const exd_outcome *outcome, bool is_post,
                      int64_t nanoseconds);

/* The values that other parts of the daemon measure for each scrape. */
typedef struct exd_gauges {
    size_t connections;
    size_t requests_in_flight;
    size_t requests_queued;
    exd_budget_usage memory;
    size_t spool_limit, spool_used;
} exd_gauges;

/* Writes the metrics in Prometheus's text format. */
void exd_metrics_write(exd_metrics *metrics, const exd_gauges *gauges, FILE *out);

#endif
