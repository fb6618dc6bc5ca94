/* exampled validate: checks record files against a TFMD schema, and measures their drift. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/c_locale.h"
#include "cli/commands.h"
#include "cli/fault_list.h"
#include "cli/page.h"
#include "cli/progress.h"
#include "cli/sink.h"
#include "cli/spec_flags.h"
#include "io/fs/path.h"
#include "validate/report.h"

/* ---- The report ---- */

/* Prints nothing if there is no key. */
static void print_key(FILE *out, exd_span key, exd_key_section section) {
    if (!key.data) return;
    if (section != EXD_SECTION_FEATURES) fprintf(out, "%s ", exd_section_noun(section));
    fprintf(out, "%s: ", exd_quote(key).text);
}

static void print_overview(const exd_validation *validation, exd_file_list files) {
    const exd_short_text source =
        files.count == 1 ? exd_path_text(files.files[0].path) : exd_count_text(files.count, "file");
    printf("%s: %s", source.text,
           exd_count_text(validation->inspection.record_count, "record").text);
    if (validation->baseline)
        printf(", against %" PRIu64 " in the baseline", validation->baseline->record_count);
    if (validation->rules->environment.data)
        printf(", in environment %s", exd_quote(validation->rules->environment).text);
    putchar('\n');
}

static void print_drift(const exd_drift *drift) {
    if (exd_array_count(drift) == 0) return;
    printf("\nDrift:\n  %-14s  %8s  %9s  KEY\n", "MEASURE", "VALUE", "THRESHOLD");
    for (size_t i = 0; i < exd_array_count(drift); i++) {
        const exd_key_drift *item = &drift->items[i];
        printf("  %-14s  %8.6f  ", exd_measure_name(item->measure), item->distance.value);
        if (isinf(item->threshold)) {
            printf("%9s  ", "-");
        } else {
            printf("%9g  ", item->threshold);
        }
        fputs(exd_quote(item->key->key).text, stdout);
        if (item->key->section != EXD_SECTION_FEATURES) printf(" (%s)", exd_key_noun(item->key));
        putchar('\n');
    }
}

static void print_unchecked(const exd_unchecked_list *unchecked) {
    if (exd_array_count(unchecked) > 0) puts("\nNot checked:");
    for (size_t i = 0; i < exd_array_count(unchecked); i++) {
        const exd_unchecked *item = &unchecked->items[i];
        fputs("  ", stdout);
        print_key(stdout, item->key, item->section);
        printf("%s (%s)\n", item->constraint, item->reason);
    }
}

static void print_location(FILE *out, const exd_anomaly *anomaly) {
    const exd_value_location first = anomaly->first;
    fprintf(out, " in %s, %s%s, record %" PRId64, exd_count_text(anomaly->count, "record").text,
            anomaly->count > 1 ? "first in " : "", exd_path_text(first.file).text, first.record);
    if (first.example >= 0) fprintf(out, ", example %" PRId64, first.example);
    if (first.step >= 0) fprintf(out, ", step %" PRId64, first.step);
}

static void print_anomalies(FILE *out, const exd_anomalies *anomalies) {
    if (exd_array_count(&anomalies->list) == 0) {
        fputs("No anomalies.\n", out);
        return;
    }
    fprintf(out, "%zu %s:\n", exd_array_count(&anomalies->list),
            exd_array_count(&anomalies->list) == 1 ? "anomaly" : "anomalies");
    for (size_t i = 0; i < exd_array_count(&anomalies->list); i++) {
        const exd_anomaly *anomaly = &anomalies->list.items[i];
        fputs("  ", out);
        print_key(out, anomaly->key, anomaly->section);
        fputs(exd_anomaly_code_name(anomaly->code), out);
        if (anomaly->count > 0) print_location(out, anomaly);
        fprintf(out, "\n    %s\n", anomaly->message);
    }
}

/* The verdict comes last, where it stays on the screen. */
static void print_text(const exd_validation *validation, exd_file_list files) {
    print_overview(validation, files);
    print_drift(&validation->drift);
    print_unchecked(&validation->unchecked);
    putchar('\n');
    print_anomalies(stdout, &validation->anomalies);
}

static exd_error *print_json(const exd_validation *validation) {
    exd_rope json;
    exd_rope_init(&json, NULL, SIZE_MAX);
    exd_error *error = exd_validation_write_json(validation, &json);
    if (!error) exd_print_rope(&json);
    exd_rope_clear(&json);
    return error;
}

/* Some anomalies are no record's fault, so the verdict goes with the list, on standard error. */
static exd_error *print_list(const exd_validation *validation, const exd_file_set *set) {
    exd_error *error = exd_print_fault_list(set, validation);
    if (!error) print_anomalies(stderr, &validation->anomalies);
    return error;
}

/* ---- The command ---- */

typedef struct inputs {
    exd_rules rules;
    exd_file_set data;
    exd_file_set baseline;
    const char **baseline_names;
    size_t baseline_name_count;
    double max_drift;
} inputs;

static exd_error *check_flags(const exd_arguments *arguments) {
    if (!exd_flag_value(arguments, "schema")) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "validate needs --schema; `exampled spec --format "
                             "schema FILE...` writes one to start from");
    }
    if (!exd_flag_value(arguments, "list") || !exd_flag_value(arguments, "json")) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST,
                         "--list and --json both print to standard output; choose one");
}

static exd_error *read_max_drift(const exd_arguments *arguments, double *max_drift) {
    const char *text = exd_flag_value(arguments, "max-drift");
    if (!text) return NULL;
    if (strcmp(text, "none") == 0) {
        *max_drift = (double)INFINITY;
        return NULL;
    }
    char *end;
    *max_drift = exd_strtod(text, &end);
    if (end == text || *end != '\0' || !(*max_drift >= 0 && *max_drift <= 1)) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "--max-drift is %s, but must be a number from 0 to 1, or none",
                             exd_quote(exd_span_of(text)).text);
    }
    if (exd_flag_value(arguments, "baseline")) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST,
                         "--max-drift needs a --baseline to measure drift from");
}

static exd_error *resolve_baseline(const exd_arguments *arguments, inputs *given) {
    exd_error *error =
        exd_flag_values(arguments, "baseline", &given->baseline_names, &given->baseline_name_count);
    if (error || given->baseline_name_count == 0) return error;
    error = exd_resolve_names(arguments, given->baseline_names, given->baseline_name_count,
                              (exd_search_options){0}, &given->baseline);
    return exd_error_wrap(error, "--baseline");
}

/* `page` gets the first records, unless it is NULL. */
static exd_error *scan(const exd_file_set *set, exd_inspection *inspection, exd_page *page) {
    exd_progress progress;
    exd_scan_options options = exd_progress_of_scan(&progress);
    if (page) exd_page_watch(page, set, &options, inspection);
    exd_error *error = exd_scan_files(exd_file_list_of(set), options, inspection);
    exd_progress_erase(&progress);
    return error;
}

static exd_error *open_page(const exd_arguments *arguments, const inputs *given, exd_page *page) {
    exd_inputs protected = {0};
    exd_error *error = exd_inputs_add(&protected, exd_flag_value(arguments, "schema"));
    if (!error) error = exd_inputs_add_set(&protected, &given->data);
    if (!error) error = exd_inputs_add_set(&protected, &given->baseline);
    if (!error) error = exd_page_open(page, arguments, &protected);
    exd_inputs_clear(&protected);
    page->source.spec = exd_flag_value(arguments, "schema");
    page->source.environment = exd_flag_value(arguments, "environment");
    page->source.baseline_names =
        (exd_names){.items = given->baseline_names, .count = given->baseline_name_count};
    return error;
}

static int validate(const exd_arguments *arguments, const inputs *given) {
    exd_validation validation;
    exd_validation_init(&validation, &given->rules, NULL);
    if (exd_flag_value(arguments, "baseline")) exd_validation_add_baseline(&validation);
    validation.max_drift = given->max_drift;
    exd_page page = {0};
    exd_error *error = open_page(arguments, given, &page);
    if (!error) error = scan(&given->data, &validation.inspection, &page);
    if (!error && validation.baseline) error = scan(&given->baseline, validation.baseline, NULL);
    if (!error) error = exd_validation_conclude(&validation);
    error = exd_page_close(&page, exd_page_report_of(&validation), error);
    if (!error && exd_flag_value(arguments, "json")) {
        error = print_json(&validation);
    } else if (!error && exd_flag_value(arguments, "list")) {
        error = print_list(&validation, &given->data);
    } else if (!error) {
        print_text(&validation, exd_file_list_of(&given->data));
    }
    const bool has_anomaly = exd_array_count(&validation.anomalies.list) > 0;
    exd_validation_clear(&validation);
    return !error && has_anomaly ? EXD_EXIT_FAILED : exd_report(error);
}

static int run(const exd_arguments *arguments) {
    inputs given = {.max_drift = EXD_DEFAULT_MAX_DRIFT};
    exd_error *error = read_max_drift(arguments, &given.max_drift);
    if (!error) error = check_flags(arguments);
    if (!error) error = exd_load_given_rules(arguments, &given.rules);
    if (!error) error = exd_resolve_operands(arguments, &given.data);
    if (!error) error = resolve_baseline(arguments, &given);
    exd_spooled_file *pipes = NULL;
    if (!error && exd_flag_value(arguments, "list")) error = exd_spool_pipes(&given.data, &pipes);
    const int status = error ? exd_report(error) : validate(arguments, &given);
    exd_spooled_files_free(pipes);
    free(given.baseline_names);
    exd_file_set_clear(&given.baseline);
    exd_file_set_clear(&given.data);
    exd_rules_clear(&given.rules);
    return status;
}

const exd_command exd_validate_command = {
    .name = "validate",
    .operands = "FILE...",
    .summary = "Check record files against a TFMD schema, and measure their drift",
    .details = "The exit status is 1 if there is any anomaly. To infer a first schema, run\n"
               "\"exampled spec --format schema FILE...\".\n" EXD_FILE_HELP,
    .flags =
        (const exd_flag[]){
            {.name = "schema",
             .value = "FILE",
             .help = "The TensorFlow Metadata (TFMD) schema, in text or binary form (required)"},
            EXD_ENVIRONMENT_FLAG,
            EXD_BASELINE_FLAG,
            {.name = "max-drift",
             .value = "X",
             .help = "The drift threshold of keys that have none in the schema, or \"none\" "
                     "(default: 0.25)"},
            EXD_SPLIT_FLAG,
            {.name = "json", .help = "Print the report as JSON"},
            {.name = "list", .help = "Print a line of JSON for each rule that a record breaks"},
            EXD_HTML_FLAG,
            {0},
        },
    .run = run,
};
