#include "server/telemetry/metrics.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/cpu.h"
#include "server/telemetry/log_writer.h"

static const unsigned statuses[] = {200, 308, 400, 401, 403, 404, 405, 406,
                                    408, 412, 413, 415, 422, 499, 503, 500};
/* The upper bounds of the histogram's buckets. The last bucket has none. Formatting the
 * bounds at each scrape would take half of its time. */
#define BOUND(value)                                                                               \
    { .seconds = (value), .text = #value }
static const struct {
    double seconds;
    const char *text;
} bounds[] = {BOUND(0.0001), BOUND(0.00025), BOUND(0.0005), BOUND(0.001),
              BOUND(0.0025), BOUND(0.005),   BOUND(0.01),   BOUND(0.025),
              BOUND(0.05),   BOUND(0.1),     BOUND(0.25),   BOUND(0.5),
              BOUND(1),      BOUND(2.5),     BOUND(10),     BOUND(60)};

_Static_assert(EXD_COUNT_OF(statuses) == EXD_STATUS_COUNT, "a counter for each status");
_Static_assert(EXD_COUNT_OF(bounds) + 1 == EXD_BUCKET_COUNT, "a counter for each bucket");

const char *exd_connection_limit_name(exd_connection_limit limit) {
    static const char *const names[] = {"max_connections", "threads", "descriptors"};
    return names[limit];
}

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / (double)EXD_NS_PER_SECOND;
}

exd_error *exd_metrics_init(exd_metrics *metrics) {
    *metrics = (exd_metrics){.start_seconds = seconds_on(CLOCK_REALTIME)};
    metrics->unnamed = exd_metrics_of_spec(metrics, "");
    return metrics->unnamed ? NULL : exd_error_out_of_memory();
}

void exd_metrics_add_route(exd_metrics *metrics, const char *path) {
    metrics->routes[metrics->route_count++].path = path;
}

exd_spec_metrics *exd_metrics_of_spec(exd_metrics *metrics, const char *name) {
    exd_spec_metrics *spec = metrics->specs;
    while (spec && strcmp(spec->name, name) != 0) spec = spec->next;
    if (spec) return spec;

    const size_t size = strlen(name) + 1;
    spec = calloc(1, sizeof *spec + size);
    if (!spec) return NULL;
    spec->name = memcpy(spec + 1, name, size);
    spec->next = metrics->specs;
    metrics->specs = spec;
    return spec;
}

void exd_metrics_clear(exd_metrics *metrics) {
    while (metrics->specs) {
        exd_spec_metrics *spec = metrics->specs;
        metrics->specs = spec->next;
        free(spec);
    }
}

static void add(exd_counter *counter, uint64_t amount) {
    if (amount > 0) atomic_fetch_add_explicit(counter, amount, memory_order_relaxed);
}

void exd_metrics_count(exd_metrics *metrics, const exd_outcome *outcome) {
    size_t status = 0;
    while (status < EXD_STATUS_COUNT - 1 && statuses[status] != outcome->status) status++;
    add(&outcome->spec->requests[outcome->route][status], 1);
    add(&outcome->spec->records, outcome->records);
    add(&outcome->spec->skipped_records, outcome->skipped_records);
    add(&metrics->routes[outcome->route].bytes_in, outcome->bytes_in);
    add(&metrics->routes[outcome->route].bytes_out, outcome->bytes_out);
    if (outcome->error) add(&metrics->errors[outcome->error->code], 1);
}

static void observe(exd_metric_histogram *histogram, size_t bucket, int64_t nanoseconds) {
    add(&histogram->buckets[bucket], 1);
    add(&histogram->total_ns, (uint64_t)nanoseconds);
}

void exd_metrics_time(exd_metrics *metrics, const exd_outcome *outcome, bool is_post,
                      int64_t nanoseconds) {
    const double seconds = (double)nanoseconds / (double)EXD_NS_PER_SECOND;
    size_t bucket = 0;
    while (bucket < EXD_COUNT_OF(bounds) && seconds > bounds[bucket].seconds) bucket++;
    observe(&metrics->routes[outcome->route].durations, bucket, nanoseconds);
    if (is_post && outcome->spec != metrics->unnamed)
        observe(&outcome->spec->durations, bucket, nanoseconds);
}

/* Starts a family of series, and returns its name. */
static const char *family(FILE *out, const char *name, const char *type, const char *help) {
    fprintf(out, "# HELP %s %s.\n# TYPE %s %s\n", name, help, name, type);
    return name;
}

static void single(FILE *out, const char *name, const char *type, const char *help,
                   uint64_t value) {
    fprintf(out, "%s %" PRIu64 "\n", family(out, name, type, help), value);
}

static void labelled(FILE *out, const char *name, const char *label, const char *text,
                     uint64_t value) {
    fprintf(out, "%s{%s=\"%s\"} %" PRIu64 "\n", name, label, text, value);
}

static void write_requests(exd_metrics *metrics, FILE *out) {
    const char *name =
        family(out, "exampled_requests_total", "counter", "Requests, by their reply");
    for (exd_spec_metrics *spec = metrics->specs; spec; spec = spec->next) {
        for (size_t route = 0; route < metrics->route_count; route++) {
            for (size_t status = 0; status < EXD_STATUS_COUNT; status++) {
                const uint64_t count = spec->requests[route][status];
                if (count == 0) continue;
                fprintf(out, "%s{route=\"%s\",spec=\"%s\",status=\"%u\"} %" PRIu64 "\n", name,
                        metrics->routes[route].path, spec->name, statuses[status], count);
            }
        }
    }
}

static void write_records(exd_metrics *metrics, FILE *out) {
    const char *name = family(out, "exampled_records_total", "counter", "Records decoded");
    for (exd_spec_metrics *spec = metrics->specs; spec; spec = spec->next) {
        labelled(out, name, "spec", spec->name, spec->records);
    }
    name = family(out, "exampled_skipped_records_total", "counter", "Bad records left out");
    for (exd_spec_metrics *spec = metrics->specs; spec; spec = spec->next) {
        labelled(out, name, "spec", spec->name, spec->skipped_records);
    }
}

/* Writes nothing if the histogram is empty. */
static void write_histogram(FILE *out, const char *name, const char *label, const char *text,
                            exd_metric_histogram *histogram) {
    if (histogram->total_ns == 0) return;
    uint64_t count = 0;
    for (size_t i = 0; i < EXD_BUCKET_COUNT; i++) {
        const char *bound = i < EXD_COUNT_OF(bounds) ? bounds[i].text : "+Inf";
        count += histogram->buckets[i];
        fprintf(out, "%s_bucket{%s=\"%s\",le=\"%s\"} %" PRIu64 "\n", name, label, text, bound,
                count);
    }
    fprintf(out, "%s_sum{%s=\"%s\"} %.6f\n", name, label, text,
            (double)histogram->total_ns / (double)EXD_NS_PER_SECOND);
    fprintf(out, "%s_count{%s=\"%s\"} %" PRIu64 "\n", name, label, text, count);
}

static void write_routes(exd_metrics *metrics, FILE *out) {
    exd_route_metrics *routes = metrics->routes;
    const char *name = family(out, "exampled_request_duration_seconds", "histogram",
                              "Time from a request's first line to its response's last byte");
    for (size_t i = 0; i < metrics->route_count; i++) {
        write_histogram(out, name, "route", routes[i].path, &routes[i].durations);
    }
    name = family(out, "exampled_spec_request_duration_seconds", "histogram",
                  "Time taken by requests that bring records to a configured spec");
    for (exd_spec_metrics *spec = metrics->specs; spec; spec = spec->next) {
        write_histogram(out, name, "spec", spec->name, &spec->durations);
    }
    name = family(out, "exampled_request_bytes_total", "counter", "Bytes of bodies read");
    for (size_t i = 0; i < metrics->route_count; i++) {
        labelled(out, name, "route", routes[i].path, routes[i].bytes_in);
    }
    name = family(out, "exampled_response_bytes_total", "counter", "Bytes of responses made");
    for (size_t i = 0; i < metrics->route_count; i++) {
        labelled(out, name, "route", routes[i].path, routes[i].bytes_out);
    }
}

static void write_specs(exd_metrics *metrics, FILE *out) {
    single(out, "exampled_specs", "gauge", "Specs being served", metrics->spec_count);
    single(out, "exampled_inline_specs_compiled_total", "counter",
           "Specs and lists of outputs in requests that were not in the cache",
           metrics->specs_compiled);
    const char *name = family(out, "exampled_reloads_total", "counter", "Reloads of the specs");
    labelled(out, name, "result", "success", metrics->reloads);
    labelled(out, name, "result", "failure", metrics->failed_reloads);
    single(out, "exampled_last_reload_successful", "gauge",
           "0 while the daemon serves older specs than its files hold",
           !metrics->has_reload_failed);
}

static void write_descriptors(FILE *out) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        single(out, "process_max_fds", "gauge", "The limit on open descriptors", limit.rlim_cur);

    DIR *listing = opendir("/proc/self/fd");
    if (!listing) return;
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) count += entry->d_name[0] != '.';
    closedir(listing);
    /* The listing's own descriptor is left out. */
    single(out, "process_open_fds", "gauge", "Open descriptors", count - 1);
}

static void write_process_status(FILE *out) {
    static const struct {
        const char *field, *name, *help;
        uint64_t unit;
    } series[] = {
        {.field = "VmSize:",
         .name = "process_virtual_memory_bytes",
         .help = "Virtual memory",
         .unit = 1024},
        {.field = "VmRSS:",
         .name = "process_resident_memory_bytes",
         .help = "Resident memory",
         .unit = 1024},
        {.field = "Threads:", .name = "process_threads", .help = "Threads", .unit = 1},
    };
    FILE *status = fopen("/proc/self/status", "re");
    if (!status) return;
    for (char line[256]; fgets(line, sizeof line, status);) {
        for (size_t i = 0; i < EXD_COUNT_OF(series); i++) {
            const size_t length = strlen(series[i].field);
            if (strncmp(line, series[i].field, length) != 0) continue;
            single(out, series[i].name, "gauge", series[i].help,
                   strtoull(line + length, NULL, 10) * series[i].unit);
        }
    }
    fclose(status);
}

/* These have the names that Prometheus's client libraries give them, so dashboards find them. A
 * series is left out while /proc cannot be read, as when no descriptor is free. */
static void write_process(const exd_metrics *metrics, FILE *out) {
    fprintf(out, "%s %.6f\n",
            family(out, "process_cpu_seconds_total", "counter", "User and system CPU time"),
            seconds_on(CLOCK_PROCESS_CPUTIME_ID));
    fprintf(out, "%s %.3f\n",
            family(out, "process_start_time_seconds", "gauge", "The start, in seconds since 1970"),
            metrics->start_seconds);
    write_process_status(out);
    write_descriptors(out);
}

void exd_metrics_write(exd_metrics *metrics, const exd_gauges *gauges, FILE *out) {
    fprintf(out, "%s{version=\"%s\",cpu=\"%s\"} 1\n",
            family(out, "exampled_build_info", "gauge", "The version, and the kernels in use"),
            exd_version(), exd_cpu_name(exd_cpu_best()));
    write_requests(metrics, out);
    write_records(metrics, out);
    write_routes(metrics, out);
    const char *name = family(out, "exampled_errors_total", "counter", "Requests that failed");
    for (exd_code code = EXD_INVALID_REQUEST; code < (exd_code)EXD_CODE_COUNT; code++) {
        labelled(out, name, "code", exd_code_name(code), metrics->errors[code]);
    }
    single(out, "exampled_undelivered_responses_total", "counter",
           "Responses whose client left, or read too slowly", metrics->undelivered_responses);
    name = family(out, "exampled_refused_connections_total", "counter",
                  "Connections that a limit left without a reply");
    for (exd_connection_limit limit = 0; limit < EXD_CONNECTION_LIMIT_COUNT; limit++) {
        labelled(out, name, "limit", exd_connection_limit_name(limit),
                 metrics->refused_connections[limit]);
    }
    single(out, "exampled_dropped_log_lines_total", "counter",
           "Log lines that standard error did not take", exd_log_writer_losses().lines);
    single(out, "exampled_requests_in_flight", "gauge", "Requests begun and not finished",
           gauges->requests_in_flight);
    single(out, "exampled_requests_queued", "gauge", "Requests that wait for a worker slot",
           gauges->requests_queued);
    single(out, "exampled_connections", "gauge", "Open connections", gauges->connections);
    single(out, "exampled_spool_limit_bytes", "gauge", "The setting max_spool_bytes",
           gauges->spool_limit);
    single(out, "exampled_spool_used_bytes", "gauge", "The output of streams that waits to be sent",
           gauges->spool_used);
    single(out, "exampled_memory_budget_bytes", "gauge", "The memory budget", gauges->memory.limit);
    single(out, "exampled_memory_used_bytes", "gauge",
           "The part of the budget that requests and cached plans hold", gauges->memory.held);
    single(out, "exampled_memory_pooled_bytes", "gauge",
           "The part of the budget that is free, and kept for reuse", gauges->memory.pooled);
    write_specs(metrics, out);
    write_process(metrics, out);
}
