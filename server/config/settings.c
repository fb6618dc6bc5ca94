#include "server/config/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "base/clock.h"
#include "base/size.h"

static exd_error *unexpected(const char *text, const char *expected) {
    return exd_error_new(EXD_INVALID_REQUEST, "found %s, expected %s",
                         exd_quote(exd_span_of(text)).text, expected);
}

/* Parses a decimal number with no sign, or returns -1. `*rest` is the text after the number and any
 * spaces. */
static double take_number(const char *text, const char **rest) {
    char *end;
    double number = strtod(text, &end);
    *rest = end + strspn(end, " ");
    bool is_decimal = strspn(text, "0123456789.eE+-") >= (size_t)(end - text);
    return isdigit((unsigned char)text[0]) && is_decimal ? number : -1;
}

static exd_error *read_count(const char *text, void *field) {
    const char *rest;
    double count = take_number(text, &rest);
    if (*rest || count < 1 || count > INT32_MAX || count != (int32_t)count) {
        return unexpected(text, "a whole number from 1 to 2147483647");
    }
    *(size_t *)field = (size_t)count;
    return NULL;
}

static exd_error *read_size(const char *text, void *field) {
    /* "Mi" is how Kubernetes writes MiB. A bare "M" is refused, because it means 10^6 to Kubernetes
     * and 2^20 to Docker. */
    static const struct {
        const char *name;
        double bytes;
    } units[] = {{"", 1},         {"B", 1},        {"KiB", 0x1p10}, {"Ki", 0x1p10},  {"kB", 1e3},
                 {"MiB", 0x1p20}, {"Mi", 0x1p20},  {"MB", 1e6},     {"GiB", 0x1p30}, {"Gi", 0x1p30},
                 {"GB", 1e9},     {"TiB", 0x1p40}, {"Ti", 0x1p40},  {"TB", 1e12}};
    const char *unit;
    double number = take_number(text, &unit);
    for (size_t i = 0; i < EXD_COUNT_OF(units); i++) {
        double bytes = number * units[i].bytes;
        if (strcasecmp(unit, units[i].name) != 0 || bytes < 1 || bytes > 0x1p50) continue;
        *(size_t *)field = (size_t)bytes;
        return NULL;
    }
    return unexpected(text, "a size from 1 byte to 1024TiB, such as 65536, 500MB or 256MiB");
}

static exd_error *read_size_or_zero(const char *text, void *field) {
    if (strcmp(text, "0") != 0) return read_size(text, field);
    *(size_t *)field = 0;
    return NULL;
}

static exd_error *read_delay(const char *text, void *field) {
    const char *unit;
    double seconds = take_number(text, &unit);
    if ((*unit && strcmp(unit, "s") != 0) || seconds < 0 || seconds > 1e6) {
        return unexpected(text, "a number of seconds from 0 to 1000000");
    }
    *(int64_t *)field = (int64_t)(seconds * (double)EXD_NS_PER_SECOND);
    return NULL;
}

static exd_error *read_timeout(const char *text, void *field) {
    exd_error *error = read_delay(text, field);
    if (error || *(int64_t *)field > 0) return error;
    return unexpected(text, "more than 0 seconds");
}

static exd_error *read_text(const char *text, void *field) {
    char **copy = field;
    free(*copy);
    *copy = strdup(text);
    return *copy ? NULL : exd_error_out_of_memory();
}

/* An empty value turns off what a source of lower precedence turned on. */
static exd_error *read_optional(const char *text, void *field) {
    if (*text) return read_text(text, field);
    free(*(char **)field);
    *(char **)field = NULL;
    return NULL;
}

static exd_error *read_log_level(const char *text, void *field) {
    for (exd_log_level level = EXD_LOG_DEBUG; level <= EXD_LOG_ERROR; level++) {
        if (strcasecmp(text, exd_log_level_name(level)) != 0) continue;
        *(exd_log_level *)field = level;
        return NULL;
    }
    return unexpected(text, "debug, info, warning or error");
}

static exd_error *read_log_format(const char *text, void *field) {
    bool is_json = strcasecmp(text, "json") == 0;
    if (!is_json && strcasecmp(text, "text") != 0) return unexpected(text, "text or json");
    *(exd_log_format *)field = is_json ? EXD_LOG_JSON : EXD_LOG_TEXT;
    return NULL;
}

#define FIELD(name) offsetof(exd_settings, name)

static const exd_setting table[] = {
    {.name = "listen",
     .value = "HOST:PORT|unix:PATH",
     .help = "The address to listen on; port 0 picks a free port",
     .default_text = "127.0.0.1:8080",
     .read = read_text,
     .offset = FIELD(listen),
     .controls_access = true},
    {.name = "admin_listen",
     .value = "HOST:PORT|unix:PATH",
     .help = "A second address, which serves only the probes and /metrics",
     .read = read_optional,
     .offset = FIELD(admin_listen),
     .controls_access = true},
    {.name = "threads",
     .value = "N",
     .help = "How many large requests are decoded at once (default: one for each core)",
     .read = read_count,
     .offset = FIELD(threads)},
    {.name = "max_body_bytes",
     .value = "SIZE",
     .help = "Maximum size of a request body, as sent",
     .default_text = "256MiB",
     .read = read_size,
     .offset = FIELD(max_body_bytes)},
    {.name = "max_inflated_bytes",
     .value = "SIZE",
     .help = "Maximum size of a request body, once decompressed",
     .default_text = "1GiB",
     .read = read_size,
     .offset = FIELD(max_inflated_bytes)},
    {.name = "max_output_bytes",
     .value = "SIZE",
     .help = "Maximum size of a request's tensors, and of its response",
     .default_text = "1GiB",
     .read = read_size,
     .offset = FIELD(max_output_bytes)},
    {.name = "max_records",
     .value = "N",
     .help = "Maximum number of records in a request",
     .default_text = "16000000",
     .read = read_count,
     .offset = FIELD(max_records)},
    {.name = "max_spec_bytes",
     .value = "SIZE",
     .help = "Maximum size of a spec",
     .default_text = "16MiB",
     .read = read_size,
     .offset = FIELD(max_spec_bytes)},
    {.name = "max_stream_bytes",
     .value = "SIZE",
     .help = "Maximum decompressed input of a stream; 0 turns streams off",
     .default_text = "64GiB",
     .read = read_size_or_zero,
     .offset = FIELD(max_stream_bytes)},
    {.name = "max_spool_bytes",
     .value = "SIZE",
     .help =
         "Disk space for the output of all streams (default: half of what is free, up to 16GiB)",
     .read = read_size,
     .offset = FIELD(max_spool_bytes)},
    {.name = "spool_dir",
     .value = "FOLDER",
     .help = "Where a stream's output waits until its upload ends (default: TMPDIR, or else /tmp)",
     .read = read_optional,
     .offset = FIELD(spool_dir),
     .is_path = true},
    {.name = "memory_budget_bytes",
     .value = "SIZE",
     .help = "Memory for all requests together (default: half of what is available)",
     .read = read_size,
     .offset = FIELD(memory_budget_bytes)},
    {.name = "max_connections",
     .value = "N",
     .help = "Maximum number of open connections",
     .default_text = "4096",
     .read = read_count,
     .offset = FIELD(max_connections)},
    {.name = "request_timeout_seconds",
     .value = "SECONDS",
     .help = "Time that a client has to send a request, and again to read the response",
     .default_text = "120",
     .read = read_timeout,
     .offset = FIELD(request_timeout_ns)},
    {.name = "idle_timeout_seconds",
     .value = "SECONDS",
     .help = "Time that a connection may wait between requests",
     .default_text = "75",
     .read = read_timeout,
     .offset = FIELD(idle_timeout_ns)},
    {.name = "drain_delay_seconds",
     .value = "SECONDS",
     .help = "At shutdown, the time between failing /readyz and closing the listener",
     .default_text = "0",
     .read = read_delay,
     .offset = FIELD(drain_delay_ns)},
    {.name = "drain_timeout_seconds",
     .value = "SECONDS",
     .help = "At shutdown, the time that requests in flight have to finish",
     .default_text = "25",
     .read = read_delay,
     .offset = FIELD(drain_timeout_ns)},
    {.name = "token_file",
     .value = "FILE",
     .help = "Require a bearer token from this file, which has one on each line",
     .read = read_optional,
     .offset = FIELD(token_file),
     .is_path = true,
     .controls_access = true},
    {.name = "allowed_hosts",
     .value = "HOST,...",
     .help = "More names to accept in Host and Origin headers; * accepts any",
     .read = read_optional,
     .offset = FIELD(allowed_hosts),
     .is_list = true,
     .controls_access = true},
    {.name = "tls_cert_file",
     .value = "FILE",
     .help = "Serve TLS with this PEM certificate chain",
     .read = read_optional,
     .offset = FIELD(tls_cert_file),
     .is_path = true,
     .controls_access = true},
    {.name = "tls_key_file",
     .value = "FILE",
     .help = "The certificate's PEM private key",
     .read = read_optional,
     .offset = FIELD(tls_key_file),
     .is_path = true,
     .controls_access = true},
    {.name = "log_level",
     .value = "debug|info|warning|error",
     .help = "The lowest level that is logged",
     .default_text = "info",
     .read = read_log_level,
     .offset = FIELD(log_level)},
    {.name = "log_format",
     .value = "text|json",
     .help = "The format of log lines",
     .default_text = "text",
     .read = read_log_format,
     .offset = FIELD(log_format)},
};

const exd_setting *exd_setting_at(size_t index) {
    return index < EXD_COUNT_OF(table) ? &table[index] : NULL;
}

const exd_setting *exd_setting_named(const char *name) {
    for (size_t i = 0; i < EXD_COUNT_OF(table); i++) {
        if (strcmp(table[i].name, name) == 0) return &table[i];
    }
    return NULL;
}

exd_error *exd_settings_init(exd_settings *settings) {
    *settings = (exd_settings){0};
    for (size_t i = 0; i < EXD_COUNT_OF(table); i++) {
        if (!table[i].default_text) continue;
        exd_error *error = exd_settings_set(settings, &table[i], table[i].default_text);
        if (error) return error;
    }
    return NULL;
}

exd_error *exd_settings_set(exd_settings *settings, const exd_setting *setting, const char *text) {
    return setting->read(text, (char *)settings + setting->offset);
}

const char *exd_settings_text(const exd_settings *settings, const exd_setting *setting) {
    const char *text = *(char *const *)((const char *)settings + setting->offset);
    return text ? text : "";
}

void exd_settings_clear(exd_settings *settings) {
    free(settings->listen);
    free(settings->admin_listen);
    free(settings->spool_dir);
    free(settings->token_file);
    free(settings->allowed_hosts);
    free(settings->tls_cert_file);
    free(settings->tls_key_file);
    *settings = (exd_settings){0};
}
