#include "server/server.h"

#include "base/keyset.h"
#include "base/size.h"
#include "io/sys/machine.h"
#include "server/telemetry/log.h"
#include "server/telemetry/log_writer.h"

enum {
    /* A connection's buffers, the used part of its thread's stack, and a TLS session. */
    CONNECTION_BYTES = 256 * 1024,
    LEAST_CONNECTIONS = 128, /* This many are allowed however small the budget is. */
    OTHER_DESCRIPTORS = 16,
    /* The daemon's other threads, and a few for the processes that share the limit. */
    OTHER_THREADS = 16,
};

static size_t connections_within(size_t limit, size_t others) {
    const size_t reserved = EXD_OVERFLOW_CONNECTIONS + others;
    return limit > reserved ? limit - reserved : 1;
}

/* Lowers max_connections to fit the machine. Connections are outside the memory budget, and may
 * take half as much memory as the budget does. */
static size_t connections_allowed(const exd_settings *settings) {
    const size_t descriptors = connections_within(
        exd_machine_raise_descriptor_limit(),
        OTHER_DESCRIPTORS + (settings->admin_listen ? EXD_ADMIN_CONNECTIONS : 0));
    /* A stream needs a second descriptor, for its spool. */
    const size_t by_descriptors =
        settings->max_stream_bytes > 0 ? exd_size_max(descriptors / 2, 1) : descriptors;
    const size_t by_threads = connections_within(exd_machine_threads(), OTHER_THREADS);
    const size_t by_memory =
        exd_size_max(settings->memory_budget_bytes / 2 / CONNECTION_BYTES, LEAST_CONNECTIONS);
    return exd_size_min(exd_size_min(settings->max_connections, by_memory),
                        exd_size_min(by_descriptors, by_threads));
}

static exd_error *find_addresses(exd_server *server) {
    const exd_settings *settings = server->settings;
    exd_error *error = exd_address_parse(settings->listen, &server->main.address);
    if (error || !settings->admin_listen) return exd_error_wrap(error, "listen");
    return exd_error_wrap(exd_address_parse(settings->admin_listen, &server->admin.address),
                          "admin_listen");
}

static exd_error *parse_allowed_hosts(exd_server *server) {
    exd_error *error =
        exd_allowed_hosts_parse(&server->allowed_hosts, server->settings->allowed_hosts);
    return exd_error_wrap(error, "allowed_hosts");
}

static exd_error *load_tokens(exd_server *server) {
    const char *path = server->settings->token_file;
    if (!path) return NULL;
    exd_error *error = exd_watch_add(&server->watch, path, NULL);
    return error ? error : exd_tokens_load(&server->tokens, path);
}

static exd_error *load_certificate(exd_server *server) {
    const exd_settings *settings = server->settings;
    if (!settings->tls_cert_file) return NULL;
    /* A certificate that came from a pipe serves until a restart, and does not fail a reload. */
    const bool is_piped =
        exd_is_pipe(settings->tls_cert_file) || exd_is_pipe(settings->tls_key_file);
    if (is_piped && server->watch.is_rereading) return NULL;
    exd_error *error = exd_watch_add(&server->watch, settings->tls_cert_file, NULL);
    if (!error) error = exd_watch_add(&server->watch, settings->tls_key_file, NULL);
    return error ? error : exd_tls_load(&server->tls, settings);
}

static exd_error *load_specs(exd_server *server) {
    return exd_catalog_load(&server->catalog, server->config, &server->watch, &server->metrics);
}

static void drop_plans(void *cache) {
    exd_plan_cache_clear(cache);
}

static exd_error *init_service(exd_server *server) {
    const exd_settings *settings = server->settings;
    exd_service *service = &server->service;
    *service = (exd_service){
        .settings = settings,
        .catalog = &server->catalog,
        .admission = &server->admission,
        .connections = &server->main.connections,
        .metrics = &server->metrics,
        .reload_report = PTHREAD_MUTEX_INITIALIZER,
        .job_defaults = exd_job_defaults(),
        .plans = {.lock = PTHREAD_MUTEX_INITIALIZER,
                  .limit = exd_size_min(settings->memory_budget_bytes / 16, 64 * EXD_MIB)},
    };
    service->job_defaults.decode.max_output_bytes = settings->max_output_bytes;
    service->job_defaults.decode.limits_pixels = true;
    exd_error *error =
        exd_admission_init(&server->admission, settings, drop_plans, &service->plans);
    if (!error) error = exd_spool_space_init(&service->spool_space, settings);
    if (!error) error = exd_metrics_init(&server->metrics);
    for (size_t i = 0; !error && i < server->routes.count; i++)
        exd_metrics_add_route(&server->metrics, server->routes.items[i].path);
    return error;
}

exd_error *exd_server_init(exd_server *server, exd_config *config, exd_routes routes) {
    exd_settings *settings = &config->settings;
    exd_log_configure(settings->log_level, settings->log_format);
    settings->max_connections = connections_allowed(settings);
    *server = (exd_server){
        .config = config,
        .settings = settings,
        .routes = routes,
        .catalog.lock = PTHREAD_MUTEX_INITIALIZER,
        .tls.lock = PTHREAD_MUTEX_INITIALIZER,
        .tokens.lock = PTHREAD_MUTEX_INITIALIZER,
        .main.connections = {EXD_CONNECTIONS_INIT, .settings = settings},
        .admin.connections = {EXD_CONNECTIONS_INIT, .settings = settings, .is_admin = true},
        .next_id = exd_hash(exd_span_of("differs from one process to the next")),
    };
    exd_error *error = init_service(server);
    if (!error) error = exd_log_writer_start();
    if (!error) error = find_addresses(server);
    if (!error) error = parse_allowed_hosts(server);
    if (!error) error = load_certificate(server);
    if (!error) error = load_tokens(server);
    if (!error) error = load_specs(server);
    exd_log_writer_flush();
    return error;
}

/* Takes ownership of the error, which may be NULL. */
static void log_failure(exd_error *error) {
    if (!error) return;
    exd_log_line line;
    exd_log_begin(&line, EXD_LOG_ERROR, "reload failed");
    exd_log_add_text(&line, "error", error->message);
    exd_log_end(&line);
    exd_error_free(error);
}

static void log_success(const exd_metrics *metrics) {
    exd_log_line line;
    exd_log_begin(&line, EXD_LOG_INFO, "reloaded");
    exd_log_add_count(&line, "specs", metrics->spec_count);
    exd_log_end(&line);
}

void exd_server_reload(exd_server *server) {
    exd_metrics *metrics = &server->metrics;
    exd_watch_clear(&server->watch);
    server->watch.is_rereading = true;
    /* Each part is loaded even if another fails: a bad spec must not keep a withdrawn token
     * valid. */
    exd_error *token_error = load_tokens(server);
    exd_error *certificate_error = load_certificate(server);
    exd_error *spec_error = load_specs(server);
    exd_error *settings_error =
        spec_error ? NULL : exd_config_check_access_unchanged(server->config);
    const bool failed = token_error || certificate_error || spec_error || settings_error;

    pthread_mutex_lock(&server->service.reload_report);
    metrics->has_reload_failed = failed;
    atomic_fetch_add(failed ? &metrics->failed_reloads : &metrics->reloads, 1);
    log_failure(token_error);
    log_failure(certificate_error);
    log_failure(spec_error);
    log_failure(settings_error);
    if (!failed) log_success(metrics);
    exd_log_writer_flush();
    pthread_mutex_unlock(&server->service.reload_report);
}

void exd_server_clear(exd_server *server) {
    exd_plan_cache_clear(&server->service.plans);
    exd_catalog_clear(&server->catalog);
    exd_watch_clear(&server->watch);
    exd_allowed_hosts_clear(&server->allowed_hosts);
    exd_tls_clear(&server->tls);
    exd_tokens_clear(&server->tokens);
    exd_metrics_clear(&server->metrics);
    exd_admission_clear(&server->admission);
}
