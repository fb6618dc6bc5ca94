#include "server/config/config.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/size.h"
#include "io/fs/local.h"
#include "io/fs/path.h"
#include "io/sys/machine.h"
#include "server/config/environment.h"

static const size_t max_file_bytes = 256 * EXD_MIB;

static bool is_plain_string(const json_t *value) {
    return json_is_string(value) && strlen(json_string_value(value)) == json_string_length(value);
}

exd_error *exd_config_resolve(const exd_config *config, const json_t *member, char **path) {
    *path = NULL;
    if (!is_plain_string(member)) return exd_json_unexpected(member, "a path");
    const char *name = json_string_value(member);
    const char *slash = strrchr(config->path, '/');
    const bool is_relative = *name && *name != '/' && !exd_path_is_url(name);
    const int directory_length = slash && is_relative ? (int)(slash - config->path) + 1 : 0;
    if (asprintf(path, "%.*s%s", directory_length, config->path, name) >= 0) return NULL;
    *path = NULL;
    return exd_error_out_of_memory();
}

/* Joins the items with commas, which is how a flag or a variable spells a list. */
static exd_error *set_from_array(const exd_setting *setting, const json_t *array,
                                 exd_settings *settings) {
    exd_buffer text = {0};
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < json_array_size(array); i++) {
        const json_t *item = json_array_get(array, i);
        if (!is_plain_string(item)) {
            error = exd_json_unexpected(item, "a string");
        } else if ((i > 0 && !exd_buffer_append(&text, ",", 1)) ||
                   !exd_buffer_append(&text, json_string_value(item), json_string_length(item))) {
            error = exd_error_out_of_memory();
        }
    }
    if (!error && !exd_buffer_append(&text, "", 1)) error = exd_error_out_of_memory();
    if (!error) error = exd_settings_set(settings, setting, (const char *)text.data);
    exd_buffer_clear(&text);
    return error;
}

static exd_error *set_from_json(const exd_config *config, const exd_setting *setting,
                                const json_t *value, exd_settings *settings) {
    if (setting->is_path) {
        char *path;
        exd_error *error = exd_config_resolve(config, value, &path);
        if (!error) error = exd_settings_set(settings, setting, path);
        free(path);
        return error;
    }
    if (is_plain_string(value)) {
        return exd_settings_set(settings, setting, json_string_value(value));
    }
    if (setting->is_list) {
        return json_is_array(value) ? set_from_array(setting, value, settings)
                                    : exd_json_unexpected(value, "a list of strings");
    }
    if (!json_is_number(value)) return exd_json_unexpected(value, setting->value);
    char number[32];
    snprintf(number, sizeof number, "%.16g", json_number_value(value));
    return exd_settings_set(settings, setting, number);
}

static exd_error *unknown_member(const char *name) {
    exd_nearest nearest = {.wanted = exd_span_of(name)};
    exd_nearest_offer(&nearest, exd_span_of("specs"));
    const exd_setting *setting;
    for (size_t i = 0; (setting = exd_setting_at(i)); i++) {
        exd_nearest_offer(&nearest, exd_span_of(setting->name));
    }
    if (nearest.best.data) {
        return exd_error_new(EXD_INVALID_REQUEST, "unknown member %s; did you mean %s?",
                             exd_quote(nearest.wanted).text, exd_quote(nearest.best).text);
    }
    return exd_error_new(EXD_INVALID_REQUEST,
                         "unknown member %s; a configuration holds the settings that \"exampled "
                         "serve --help\" lists, and \"specs\": {NAME: SPEC}",
                         exd_quote(nearest.wanted).text);
}

static exd_error *apply_members(const exd_config *config, json_t *root, exd_settings *settings) {
    if (!json_is_object(root)) {
        return exd_json_unexpected(root, "an object of settings and \"specs\"");
    }
    const char *name;
    json_t *value;
    json_object_foreach(root, name, value) {
        if (strcmp(name, "specs") == 0) continue;
        const exd_setting *setting = exd_setting_named(name);
        if (!setting) return unknown_member(name);
        exd_error *error =
            json_is_null(value) ? NULL : set_from_json(config, setting, value, settings);
        if (error) return exd_error_wrap(error, "\"%s\"", name);
    }
    return NULL;
}

exd_error *exd_config_read_file(const exd_config *config, exd_json_document *document,
                                exd_settings *settings) {
    exd_buffer text = {0};
    exd_error *error = exd_local_read_all(config->path, max_file_bytes, &text);
    if (!error) error = exd_json_document_load(document, exd_buffer_span(&text));
    if (!error) error = apply_members(config, document->root, settings);
    exd_buffer_clear(&text);
    return exd_error_wrap(error, "%s", exd_quote_path(config->path).text);
}

static exd_error *apply_file(exd_config *config) {
    exd_json_document document = {0};
    exd_error *error = exd_config_read_file(config, &document, &config->settings);
    exd_json_document_clear(&document);
    return error;
}

static exd_error *apply_environment(exd_config *config) {
    const exd_setting *setting;
    for (size_t i = 0; (setting = exd_setting_at(i)); i++) {
        const char *value = exd_variable_value(setting->name);
        exd_error *error = value ? exd_settings_set(&config->settings, setting, value) : NULL;
        if (error) return exd_error_wrap(error, "%s", exd_variable_spelling(setting->name).text);
    }
    return NULL;
}

static exd_error *apply_flag(exd_settings *settings, exd_given_flag flag) {
    const exd_setting *setting = exd_setting_named(flag.name);
    const bool is_path = setting ? setting->is_path : strcmp(flag.name, "config") == 0;
    /* `--token-file "$UNSET"` must not start a daemon that has no token. */
    if (is_path && !*flag.value) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "the value is empty; name a file, or leave the flag out");
    }
    return setting ? exd_settings_set(settings, setting, flag.value) : NULL;
}

static exd_error *apply_flags(exd_config *config) {
    for (size_t i = 0; i < config->flag_count; i++) {
        const exd_given_flag flag = config->flags[i];
        exd_error *error = apply_flag(&config->settings, flag);
        if (error) return exd_error_wrap(error, "%s", exd_flag_spelling(flag.name).text);
    }
    return NULL;
}

static const char *find_path(const exd_config *config) {
    const char *path = exd_variable_value("config");
    for (size_t i = 0; i < config->flag_count; i++) {
        if (strcmp(config->flags[i].name, "config") == 0) path = config->flags[i].value;
    }
    return path && *path ? path : NULL;
}

exd_error *exd_config_load_file(exd_config *config) {
    exd_settings *settings = &config->settings;
    config->path = find_path(config);
    exd_error *error = exd_settings_init(settings);
    if (!error) error = exd_environment_apply_defaults(settings);
    if (!error && config->path) error = apply_file(config);
    if (error) return error;

    exd_probe_settings *from_file = &config->from_file;
    *from_file = (exd_probe_settings){.uses_tls = settings->tls_cert_file != NULL};
    snprintf(from_file->listen, sizeof from_file->listen, "%s", settings->listen);
    snprintf(from_file->admin_listen, sizeof from_file->admin_listen, "%s",
             settings->admin_listen ? settings->admin_listen : "");
    return NULL;
}

exd_error *exd_config_apply_overrides(exd_config *config) {
    exd_error *error = apply_environment(config);
    return error ? error : apply_flags(config);
}

static void fit_to_machine(exd_settings *settings) {
    if (!settings->threads) settings->threads = exd_machine_cores();
    if (!settings->memory_budget_bytes) settings->memory_budget_bytes = exd_machine_memory() / 2;
}

exd_error *exd_config_load_flags(exd_config *config) {
    exd_error *error = exd_settings_init(&config->settings);
    if (!error) error = apply_flags(config);
    fit_to_machine(&config->settings);
    return error;
}

exd_error *exd_config_load(exd_config *config) {
    exd_settings *settings = &config->settings;
    exd_error *error = exd_config_load_file(config);
    if (!error) error = exd_config_apply_overrides(config);
    if (error) return error;

    fit_to_machine(settings);
    if (!settings->tls_cert_file != !settings->tls_key_file) {
        return exd_error_new(EXD_INVALID_REQUEST, "%s is not set; TLS needs both it and %s",
                             settings->tls_cert_file ? "tls_key_file" : "tls_cert_file",
                             settings->tls_cert_file ? "tls_cert_file" : "tls_key_file");
    }
    return NULL;
}

exd_error *exd_config_check_access_unchanged(const exd_config *config) {
    exd_config current = {.flag_count = config->flag_count, .flags = config->flags};
    exd_error *error = exd_config_load(&current);
    const exd_setting *setting;
    for (size_t i = 0; !error && (setting = exd_setting_at(i)); i++) {
        if (!setting->controls_access) continue;
        const char *in_force = exd_settings_text(&config->settings, setting);
        if (strcmp(in_force, exd_settings_text(&current.settings, setting)) == 0) continue;
        error = exd_error_new(
            EXD_INVALID_REQUEST,
            "%s has changed in %s, but is still %s; restart the daemon to apply it", setting->name,
            exd_quote_path(config->path).text, *in_force ? exd_quote_path(in_force).text : "off");
    }
    exd_settings_clear(&current.settings);
    return error;
}
