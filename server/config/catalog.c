#include "server/config/catalog.h"

#include <stdlib.h>

#include "base/fields.h"
#include "base/size.h"
#include "io/fs/local.h"
#include "io/spec/load.h"
#include "server/telemetry/log.h"
#include "spec/json.h"
#include "spec/plan.h"

enum { MAX_NAME_SIZE = 128 };

typedef struct exd_named_spec {
    char name[MAX_NAME_SIZE + 1]; /* It is safe in a path, a label and a log line. */
    exd_plan *plan;
    exd_spec_digest digest;
    exd_file_version version;       /* All zero if the spec has no file. */
    char *signature;                /* NULL if none was chosen. */
    exd_warmup_check *warmup_check; /* It is set, like the metrics, once all specs have loaded. */
    exd_spec_metrics *metrics;
} named_spec;

typedef struct loader {
    exd_spec_set *set; /* Its array is allocated for every spec. */
    const exd_spec_set *previous;
    const exd_config *config;
    exd_watch *watch;
} loader;

static int compare_name(const void *name, const void *spec) {
    const exd_span *wanted = name;
    const char *candidate = ((const named_spec *)spec)->name;
    const int order = strncmp((const char *)wanted->data, candidate, wanted->size);
    return order != 0 ? order : -(strlen(candidate) > wanted->size);
}

static const named_spec *find_spec(const exd_spec_set *set, exd_span name) {
    if (set->count == 0) return NULL;
    return bsearch(&name, set->specs, set->count, sizeof *set->specs, compare_name);
}

/* ---- Loading ---- */

static exd_error *check_name(exd_span name) {
    bool is_valid = name.size > 0 && name.size <= MAX_NAME_SIZE && isalnum(name.data[0]);
    for (size_t i = 1; is_valid && i < name.size; i++) {
        is_valid = isalnum(name.data[i]) || strchr("_-.", name.data[i]);
    }
    if (is_valid) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST,
                         "a spec's name is a letter or digit, then letters, digits, \"_\", \"-\" "
                         "and \".\", up to %d in all",
                         MAX_NAME_SIZE);
}

static named_spec *add(const loader *load, exd_span name) {
    named_spec *named = &load->set->specs[load->set->count++];
    memcpy(named->name, name.data, name.size);
    return named;
}

/* Takes ownership of the spec, even after a failure. */
static exd_error *compile(named_spec *named, exd_spec *spec) {
    exd_error *error = exd_plan_from_spec(spec, &named->plan);
    return error ? error : exd_spec_digest_of(named->plan, NULL, &named->digest);
}

static exd_error *read_file(const loader *load, named_spec *named, const char *path) {
    exd_spec spec = {0};
    const exd_import_options options = {.signature = named->signature,
                                        .max_json_bytes = load->config->settings.max_spec_bytes};
    exd_error *error = exd_spec_load(load->config->io, path, options, &spec);
    for (const exd_note *note = spec.notes; note; note = note->next) {
        exd_log_line line;
        exd_log_begin(&line, EXD_LOG_WARNING, "importing a spec");
        exd_log_add_text(&line, "file", path);
        exd_log_add_text(&line, "note", note->text);
        exd_log_end(&line);
    }
    if (!error) error = compile(named, &spec);
    exd_spec_clear(&spec);
    return error;
}

static bool has_same_source(const named_spec *a, const named_spec *b) {
    if (a->version.digest == 0 || !exd_is_same_version(a->version, b->version)) return false;
    if (!a->signature || !b->signature) return a->signature == b->signature;
    return strcmp(a->signature, b->signature) == 0;
}

static exd_error *add_file(const loader *load, exd_span name, const char *path,
                           const char *signature) {
    named_spec *named = add(load, name);
    named->signature = signature ? strdup(signature) : NULL;
    if (signature && !named->signature) return exd_error_out_of_memory();
    exd_error *error = exd_watch_add(load->watch, path, &named->version);
    if (error) return error;

    const named_spec *before = find_spec(load->previous, name);
    if (!before || !has_same_source(before, named)) return read_file(load, named, path);
    named->plan = exd_plan_retain(before->plan);
    named->digest = before->digest;
    return NULL;
}

static exd_error *add_inline(const loader *load, exd_span name, json_t *value) {
    exd_spec spec = {0};
    exd_error *error = exd_spec_read_json_value(&spec, value);
    if (!error) error = compile(add(load, name), &spec);
    exd_spec_clear(&spec);
    return error;
}

/* Returns the VALUE of the first `--FLAG NAME=VALUE` with that name, or NULL. */
static const char *flag_for(const exd_config *config, const char *flag, exd_span name) {
    for (size_t i = 0; i < config->flag_count; i++) {
        exd_span value = exd_span_of(config->flags[i].value);
        if (strcmp(config->flags[i].name, flag) != 0) continue;
        if (exd_span_equal(exd_take_until(&value, '='), name)) return (const char *)value.data;
    }
    return NULL;
}

/* `value` is a spec, a path, or {"file": PATH, "signature": NAME}. */
static exd_error *add_member(const loader *load, exd_span name, json_t *value) {
    static const char *const file_members[] = {"file", "signature", NULL};
    const json_t *file = json_is_string(value) ? value : json_object_get(value, "file");
    if (!file) return add_inline(load, name, value);

    exd_error *error = file == value ? NULL : exd_json_check_members(value, file_members);
    if (error) return error;
    const json_t *signature = json_object_get(value, "signature");
    if (signature && !json_is_null(signature) && !json_is_string(signature)) {
        return exd_json_unexpected(signature, "the name of a signature");
    }
    char *path;
    error = exd_config_resolve(load->config, file, &path);
    if (!error) error = add_file(load, name, path, json_string_value(signature));
    free(path);
    return error;
}

static exd_error *add_members(const loader *load, json_t *specs) {
    if (specs && !json_is_null(specs) && !json_is_object(specs)) {
        return exd_json_unexpected(specs, "\"specs\" to map each name to a spec or a path");
    }
    const char *key;
    json_t *value;
    json_object_foreach(specs, key, value) {
        const exd_span name = exd_span_of(key);
        if (flag_for(load->config, "spec", name)) continue;
        exd_error *error = check_name(name);
        if (!error) error = add_member(load, name, value);
        if (error) return exd_error_wrap(error, "\"specs\": %s", exd_quote(name).text);
    }
    return NULL;
}

static exd_error *add_flag(const loader *load, exd_given_flag flag) {
    const bool is_spec = strcmp(flag.name, "spec") == 0;
    if (!is_spec && strcmp(flag.name, "signature") != 0) return NULL;
    exd_span rest = exd_span_of(flag.value);
    const exd_span name = exd_take_until(&rest, '=');
    const char *value = (const char *)rest.data;

    exd_error *error = NULL;
    if (rest.size == 0) {
        error = exd_error_new(EXD_INVALID_REQUEST, "expected NAME=%s, where NAME is the spec's",
                              is_spec ? "FILE" : "SIGNATURE");
    } else if (flag_for(load->config, flag.name, name) != value) {
        error = exd_error_new(EXD_INVALID_REQUEST, "the name is given twice");
    } else if (is_spec) {
        error = check_name(name);
        if (!error) error = add_file(load, name, value, flag_for(load->config, "signature", name));
    } else if (!flag_for(load->config, "spec", name)) {
        error = exd_error_new(EXD_INVALID_REQUEST, "no --spec has that name");
    }
    return exd_error_wrap(error, "--%s %s", flag.name, exd_quote(name).text);
}

static int compare_specs(const void *a, const void *b) {
    return strcmp(((const named_spec *)a)->name, ((const named_spec *)b)->name);
}

static exd_error *add_all(const loader *load, json_t *specs) {
    exd_spec_set *set = load->set;
    const exd_config *config = load->config;
    set->specs = calloc(json_object_size(specs) + config->flag_count + 1, sizeof *set->specs);
    if (!set->specs) return exd_error_out_of_memory();

    exd_error *error = add_members(load, specs);
    if (error) return exd_error_wrap(error, "%s", exd_quote_path(config->path).text);
    for (size_t i = 0; !error && i < config->flag_count; i++) {
        error = add_flag(load, config->flags[i]);
    }
    qsort(set->specs, set->count, sizeof *set->specs, compare_specs);
    return error;
}

/* Adds each file that it reads, or tries to read, to the watch. A spec whose file has not changed
 * since `previous` was loaded is not read again. Clear the set even after a failure. */
static exd_error *load_set(exd_spec_set *set, const exd_spec_set *previous,
                           const exd_config *config, exd_watch *watch) {
    exd_json_document document = {0};
    exd_settings next_settings = {0}; /* These are only checked, since they need a restart. */
    exd_error *error = NULL;
    if (config->path) {
        error = exd_watch_add(watch, config->path, NULL);
        if (!error) error = exd_config_read_file(config, &document, &next_settings);
    }
    if (!error) {
        error =
            add_all(&(loader){.set = set, .previous = previous, .config = config, .watch = watch},
                    json_object_get(document.root, "specs"));
    }
    exd_settings_clear(&next_settings);
    exd_json_document_clear(&document);
    return error;
}

static void clear_set(exd_spec_set *set) {
    for (size_t i = 0; i < set->count; i++) {
        exd_warmup_check_free(set->specs[i].warmup_check);
        exd_plan_free(set->specs[i].plan);
        free(set->specs[i].signature);
    }
    free(set->specs);
    *set = (exd_spec_set){0};
}

exd_error *exd_catalog_load(exd_catalog *catalog, const exd_config *config, exd_watch *watch,
                            exd_metrics *metrics) {
    const exd_fs *urls = config->io ? config->io->urls : NULL;
    if (urls && urls->forget) urls->forget(urls->self);
    exd_spec_set set = {0};
    exd_error *error = load_set(&set, &catalog->set, config, watch);
    for (size_t i = 0; !error && i < set.count; i++) {
        named_spec *spec = &set.specs[i];
        spec->metrics = exd_metrics_of_spec(metrics, spec->name);
        error = spec->metrics ? exd_warmup_check_new(spec->name, spec->plan, &spec->warmup_check)
                              : exd_error_out_of_memory();
    }
    if (!error) {
        pthread_mutex_lock(&catalog->lock);
        const exd_spec_set old = catalog->set;
        catalog->set = set;
        pthread_mutex_unlock(&catalog->lock);
        metrics->spec_count = set.count;
        set = old;
    }
    clear_set(&set);
    return error;
}

/* ---- Lookup ---- */

static exd_error *unknown_spec(const exd_spec_set *set, exd_span name) {
    exd_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < set->count; i++) {
        exd_nearest_offer(&nearest, exd_span_of(set->specs[i].name));
    }
    if (nearest.best.data) {
        return exd_error_new(EXD_UNKNOWN_SPEC, "no spec is named %s; did you mean %s?",
                             exd_quote(name).text, exd_quote(nearest.best).text);
    }
    return exd_error_new(EXD_UNKNOWN_SPEC, "no spec is named %s; %s", exd_quote(name).text,
                         set->count > 0 ? "GET /v1/specs lists them"
                                        : "start the daemon with --spec NAME=FILE, or send the "
                                          "spec along to /v1/parse");
}

exd_error *exd_catalog_find(exd_catalog *catalog, exd_span name, exd_plan **plan,
                            exd_spec_digest *digest, exd_warmup_check **warmup_check,
                            exd_spec_metrics **metrics) {
    pthread_mutex_lock(&catalog->lock);
    const named_spec *found = find_spec(&catalog->set, name);
    exd_error *error = found ? NULL : unknown_spec(&catalog->set, name);
    if (found) {
        *plan = exd_plan_retain(found->plan);
        *digest = found->digest;
        *warmup_check = exd_warmup_check_retain(found->warmup_check);
        *metrics = found->metrics;
    }
    pthread_mutex_unlock(&catalog->lock);
    return error;
}

void exd_catalog_write_names(exd_catalog *catalog, exd_json_writer *json) {
    exd_json_begin_array(json);
    pthread_mutex_lock(&catalog->lock);
    for (size_t i = 0; i < catalog->set.count; i++)
        exd_json_put_text(json, catalog->set.specs[i].name);
    pthread_mutex_unlock(&catalog->lock);
    exd_json_end_array(json);
}

void exd_catalog_clear(exd_catalog *catalog) {
    clear_set(&catalog->set);
}
