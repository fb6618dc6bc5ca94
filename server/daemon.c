#include "server/daemon.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "server/config/discovery.h"
#include "server/config/environment.h"
#include "server/http/probe.h"
#include "server/lifecycle.h"
#include "server/routes/viewer.h"

struct exd_daemon {
    exd_config config;
    bool has_server; /* False if the configuration could not be read. */
    exd_server server;
};

exd_flag exd_daemon_setting_at(size_t index) {
    const exd_setting *setting = exd_setting_at(index);
    if (!setting) return (exd_flag){0};
    return (exd_flag){.name = setting->name,
                      .value = setting->value,
                      .help = setting->help,
                      .default_text = setting->default_text};
}

exd_error *exd_daemon_new(const exd_io_context *io, const exd_given_flag *flags, size_t flag_count,
                          exd_daemon **out) {
    *out = NULL;
    exd_server_init_signals();
    exd_daemon *daemon = malloc(sizeof *daemon);
    if (!daemon) return exd_error_out_of_memory();
    daemon->config = (exd_config){.io = io, .flag_count = flag_count, .flags = flags};
    exd_error *error = exd_environment_check();
    if (!error) error = exd_config_load(&daemon->config);
    daemon->has_server = !error;
    if (!error) error = exd_server_init(&daemon->server, &daemon->config, exd_daemon_routes);
    if (error) {
        exd_daemon_free(daemon);
        return error;
    }
    *out = daemon;
    return NULL;
}

size_t exd_daemon_spec_count(const exd_daemon *daemon) {
    return daemon->server.metrics.spec_count;
}

exd_error *exd_daemon_serve(exd_daemon *daemon) {
    exd_discovery discovery = {0};
    exd_discovery_start(&discovery, &daemon->config);
    exd_error *error = exd_server_run(&daemon->server, (exd_run_options){0});
    exd_discovery_stop(&discovery);
    return error;
}

void exd_daemon_free(exd_daemon *daemon) {
    if (daemon->has_server) exd_server_clear(&daemon->server);
    exd_settings_clear(&daemon->config.settings);
    free(daemon);
}

/* ---- The server of a viewer ---- */

typedef struct viewer_server {
    exd_server server;
    exd_token_text token;
    exd_address_handler *announce;
    void *context;
} viewer_server;

/* The scan's threads start only now, so that they take no signals. */
static exd_error *start_viewer(void *context) {
    const viewer_server *self = context;
    char url[sizeof "http:////ui" + sizeof(exd_address_text) + sizeof self->token];
    snprintf(url, sizeof url, "http://%s/%s/ui",
             exd_address_format(&self->server.main.address).text, self->token.text);
    exd_error *error = exd_viewer_start(self->server.service.viewer);
    return error ? error : self->announce(self->context, url);
}

static exd_error *run_viewer_server(viewer_server *self, exd_config *config, exd_viewer *viewer) {
    struct sigaction hangup; /* nohup leaves it ignored. */
    sigaction(SIGHUP, NULL, &hangup);
    const exd_run_options options = {.on_listening = start_viewer,
                                     .context = self,
                                     .hangup = hangup.sa_handler == SIG_IGN ? EXD_HANGUP_IS_IGNORED
                                                                            : EXD_HANGUP_STOPS};
    exd_server_init_signals();
    exd_error *error = exd_server_init(&self->server, config, exd_viewer_routes);
    self->server.service.viewer = viewer;
    if (!error) error = exd_tokens_generate(&self->server.tokens, &self->token);
    if (!error) error = exd_server_run(&self->server, options);
    exd_server_clear(&self->server);
    return error;
}

exd_error *exd_serve_viewer(exd_viewer *viewer, exd_address_handler *announce, void *context) {
    static const exd_given_flag flags[] = {
        {.name = "listen", .value = "127.0.0.1:0"},
        {.name = "log_level", .value = "error"},
        {.name = "drain_timeout_seconds", .value = "0"},
    };
    exd_config config = {.flag_count = EXD_COUNT_OF(flags), .flags = flags};
    viewer_server self = {.announce = announce, .context = context};
    exd_error *error = exd_config_load_flags(&config);
    if (!error) error = run_viewer_server(&self, &config, viewer);
    exd_settings_clear(&config.settings);
    return error;
}

/* ---- Probing ---- */

static exd_error *probe(const exd_settings *settings, bool uses_tls) {
    const char *address_text = settings->admin_listen ? settings->admin_listen : settings->listen;
    exd_address address;
    exd_error *error = exd_address_parse(address_text, &address);
    if (error) return exd_error_wrap(error, settings->admin_listen ? "admin_listen" : "listen");
    return exd_error_wrap(exd_probe_readiness(&address, uses_tls), "the daemon at %s is not ready",
                          exd_quote(exd_span_of(address_text)).text);
}

/* A daemon keeps serving when its file becomes invalid, so it is asked what the file said. Takes
 * ownership of `file_error`. */
static exd_error *load_from_daemon(exd_config *config, exd_error *file_error) {
    exd_probe_settings *from_file = &config->from_file;
    if (!config->path) return file_error;
    if (!exd_discovery_ask(config->path, from_file)) {
        exd_error *error =
            exd_error_new(EXD_INTERNAL, "no daemon runs with this file, and none could start: %s",
                          file_error->message);
        exd_error_free(file_error);
        return error;
    }
    exd_error_free(file_error);
    exd_settings *settings = &config->settings;
    exd_settings_clear(settings); /* The invalid file may have been applied in part. */
    exd_error *error = exd_settings_set(settings, exd_setting_named("listen"), from_file->listen);
    if (error) return error;
    return exd_settings_set(settings, exd_setting_named("admin_listen"), from_file->admin_listen);
}

exd_error *exd_daemon_probe(const exd_given_flag *flags, size_t flag_count) {
    exd_config config = {.flag_count = flag_count, .flags = flags};
    const exd_settings *settings = &config.settings;
    exd_error *error = exd_config_load_file(&config);
    if (error) error = load_from_daemon(&config, error);
    if (!error) error = exd_config_apply_overrides(&config);
    if (!error) error = probe(settings, config.from_file.uses_tls || settings->tls_cert_file);
    exd_settings_clear(&config.settings);
    return error;
}
