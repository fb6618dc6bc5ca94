/* exampled inspect: what record files hold, and how they break a spec. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/page.h"
#include "cli/profile_tables.h"
#include "cli/progress.h"
#include "cli/sink.h"
#include "cli/spec_flags.h"
#include "inspect/propose.h"
#include "inspect/report.h"
#include "io/fs/path.h"
#include "job/coverage.h"

static void print_overview(const exd_inspection *inspection, exd_file_list files) {
    const exd_profile *profile = &inspection->profile;
    exd_short_text source =
        files.count == 1 ? exd_path_text(files.files[0].path) : exd_count_text(files.count, "file");
    const uint64_t others = inspection->record_count - profile->record_count;
    const char *noun = profile->record_count > 0 ? exd_profile_record_type(profile) : "record";
    if (profile->is_of_ranking_lists) noun = "ranking list";
    printf("%s: ", source.text);
    if (profile->record_count > 0 && others > 0) {
        printf("%s and %s", exd_count_text(profile->record_count, noun).text,
               exd_count_text(others, "other record").text);
    } else {
        fputs(exd_count_text(inspection->record_count, noun).text, stdout);
    }
    if (exd_losses_total(&inspection->damaged) > 0) {
        printf(" and %s", exd_losses_text(&inspection->damaged, "damaged record").text);
    }
    const exd_format_names *format = &inspection->format;
    if (format->container && strcmp(format->container, "tfrecord") != 0)
        printf(", container: %s", format->container);
    if (format->compression) printf(", compression: %s", format->compression);
    putchar('\n');
}

static void print_list_sizes(const exd_list_counts *lists) {
    if (lists->sizes.count == 0) return;
    printf("ExampleListWithContext: %s, %" PRId64, exd_count_text(lists->examples, "example").text,
           lists->sizes.min);
    if (lists->sizes.max > lists->sizes.min) printf(" to %" PRId64, lists->sizes.max);
    puts(" in each list");
}

static void print_other_files(const exd_inspection *inspection) {
    if (exd_array_count(&inspection->other_files) > 0) puts("\nNot Examples:");
    for (size_t i = 0; i < exd_array_count(&inspection->other_files); i++) {
        const exd_other_file *file = &inspection->other_files.items[i];
        printf("  %s holds %s, in %s%s\n", exd_path_text(file->name).text,
               exd_words_for(file->kind)->many, exd_count_text(file->record_count, "record").text,
               file->guess);
    }
}

static void print_dtype_counts(const exd_counters *counters) {
    const char *separator = " (";
    for (exd_stored_type type = EXD_STORED_INT64; type <= EXD_STORED_STRING; type++) {
        if (counters->of_type[type] == 0) continue;
        printf("%s%" PRIu64 " %s", separator, counters->of_type[type], exd_stored_name(type));
        separator = ", ";
    }
    putchar(')');
}

static void print_omissions(const exd_profile *profile) {
    size_t printed = 0;
    for (size_t i = 0; i < profile->key_count; i++) {
        const exd_key_profile *key = profile->keys[i];
        const char *reason = exd_propose_omission(key);
        if (!reason) continue;
        if (printed++ == 0) puts("\nAn inferred spec leaves out:");
        bool has_conflict = exd_counters_has_conflict(&key->counters);
        printf("  %s %s: %s", exd_key_noun(key), exd_quote(key->key).text, reason);
        if (has_conflict) print_dtype_counts(&key->counters);
        putchar('\n');
    }
}

static void print_first_fault(const char *opening, const exd_finding *finding) {
    exd_error *fault = exd_error_in_file(exd_error_copy(finding->first));
    printf("%s%s\n", opening, fault->message);
    exd_error_free(fault);
}

static void print_damage(const exd_inspection *inspection) {
    const exd_findings *damage = &inspection->damage;
    if (exd_array_count(&damage->list) > 0) puts("\nDamage:");
    for (size_t i = 0; i < exd_array_count(&damage->list); i++)
        print_first_fault("  ", &damage->list.items[i]);
    if (exd_losses_total(&inspection->damaged) > exd_array_count(&damage->list)) {
        printf("  and %" PRIu64 " more\n",
               exd_losses_total(&inspection->damaged) - exd_array_count(&damage->list));
    }
}

static void print_range(const char *name, exd_int_range range) {
    if (range.count == 0) return;
    printf(", %s %" PRId64, name, range.min);
    if (range.max > range.min) printf(" to %" PRId64, range.max);
}

static void print_images(const exd_profile *profile) {
    size_t printed = 0;
    for (size_t i = 0; i < profile->key_count; i++) {
        const exd_key_profile *key = profile->keys[i];
        const exd_image_summary *images = key->images;
        if (!exd_holds_images(images)) continue;
        if (printed++ == 0) puts("\nImages:");
        printf("  %s %s: %s", exd_key_noun(key), exd_quote(key->key).text,
               exd_count_text(images->heights.count, "image").text);
        print_range("height", images->heights);
        print_range("width", images->widths);
        print_range("channels", images->channels);
        print_range("bits", images->bit_depths);
        if (images->broken + images->others > 0)
            printf("; %" PRIu64 " broken", images->broken + images->others);
        putchar('\n');
    }
    if (printed == 0) puts("\nNo key holds JPEG or PNG images.");
    if (exd_array_count(&profile->broken_images.list) > 0) puts("\nBroken images:");
    for (size_t i = 0; i < exd_array_count(&profile->broken_images.list); i++)
        print_first_fault("  ", &profile->broken_images.list.items[i]);
}

static void print_warnings(const exd_warnings *warnings) {
    if (warnings->count > 0) puts("\nWarnings:");
    for (size_t i = 0; i < warnings->count; i++) printf("  %s\n", warnings->items[i].message);
}

static void print_violations(const exd_inspection *inspection) {
    const exd_findings *violations = &inspection->violations;
    if (inspection->record_count == 0) {
        puts("\nThere is no record to check against the spec.");
        return;
    }
    if (exd_array_count(&violations->list) == 0) {
        const char *verdict = "fits the spec";
        if (inspection->has_file_unlike_plan) {
            verdict = exd_kind_read_by(inspection->plan) == EXD_RECORD_RANKING_LIST
                          ? "parses under the spec, though not all are ranking lists"
                          : "parses under the spec, though not all are Examples";
        }
        printf("\nEvery %srecord %s.\n", exd_losses_total(&inspection->damaged) ? "undamaged " : "",
               verdict);
        return;
    }
    printf("\nThe spec is broken by %s:\n",
           exd_count_text(inspection->violating_count, "record").text);
    for (size_t i = 0; i < exd_array_count(&violations->list); i++) {
        const exd_finding *finding = &violations->list.items[i];
        exd_span key = finding->first->location.key;
        printf("  %s%s%s, %s\n", key.data ? exd_quote(key).text : "", key.data ? ": " : "",
               exd_code_name(finding->first->code), exd_count_text(finding->count, "time").text);
        print_first_fault("    first in ", finding);
    }
}

static exd_error *print_text(const exd_inspection *inspection, exd_file_list files) {
    print_overview(inspection, files);
    print_other_files(inspection);
    print_list_sizes(&inspection->profile.lists);
    exd_error *error =
        exd_print_profile_tables(&inspection->profile, inspection->options.has_stats);
    if (error) return error;
    print_omissions(&inspection->profile);
    if (inspection->options.images) print_images(&inspection->profile);
    print_damage(inspection);
    print_warnings(&inspection->warnings);
    if (inspection->plan) print_violations(inspection);
    return NULL;
}

static exd_error *print_json(const exd_inspection *inspection) {
    exd_rope json;
    exd_rope_init(&json, NULL, SIZE_MAX);
    exd_error *error = exd_inspection_write_json(inspection, &json);
    if (!error) exd_print_rope(&json);
    exd_rope_clear(&json);
    return error;
}

static int inspect(const exd_arguments *arguments, const exd_file_set *set,
                   const exd_inputs *inputs) {
    const exd_file_list files = exd_file_list_of(set);
    exd_progress progress;
    exd_scan_options scan = exd_progress_of_scan(&progress);
    exd_plan *plan = NULL;
    exd_error *error = exd_flag_number(arguments, "threads", 1, &scan.threads);
    if (!error) error = exd_load_given_plan(arguments, &plan);
    if (error) return exd_report(error);

    exd_inspection inspection;
    exd_inspection_init(&inspection, plan, NULL);
    inspection.options.has_stats = exd_flag_value(arguments, "stats") != NULL;
    if (exd_flag_value(arguments, "images")) inspection.options.images = EXD_CHECK_IMAGES;
    exd_page page = {.source.spec = exd_flag_value(arguments, "spec")};
    error = exd_page_open(&page, arguments, inputs);
    exd_page_watch(&page, set, &scan, &inspection);
    if (!error) error = exd_scan_files(files, scan, &inspection);
    exd_progress_erase(&progress);
    error = exd_page_close(&page, (exd_page_report){.inspection = &inspection}, error);
    if (!error && exd_flag_value(arguments, "json")) {
        error = print_json(&inspection);
    } else if (!error) {
        error = print_text(&inspection, files);
    }
    const bool is_bad = exd_inspection_has_bad_data(&inspection);
    exd_inspection_clear(&inspection);
    exd_plan_free(plan);
    return !error && is_bad ? EXD_EXIT_FAILED : exd_report(error);
}

static int run(const exd_arguments *arguments) {
    exd_file_set set = {0};
    exd_inputs inputs = {0};
    exd_error *error = exd_resolve_operands(arguments, &set);
    if (!error) error = exd_list_inputs(arguments, &set, &inputs);
    const int status = error ? exd_report(error) : inspect(arguments, &set, &inputs);
    exd_inputs_clear(&inputs);
    exd_file_set_clear(&set);
    return status;
}

const exd_command exd_inspect_command = {
    .name = "inspect",
    .operands = "FILE...",
    .summary = "Describe the keys of record files, and check them against a spec",
    .details = "Several files get one combined report.\n"
               "The exit status is 1 if a record is damaged, if a file holds neither Examples nor "
               "ranking\n"
               "lists, or if a check by --spec or --images fails.\n" EXD_FILE_HELP,
    .flags =
        (const exd_flag[]){
            {.name = "spec",
             .value = "FILE",
             .help =
                 "Check the records against this spec, or that of a model, schema or record file"},
            EXD_SIGNATURE_FLAG,
            EXD_SPLIT_FLAG,
            {.name = "stats",
             .help = "Add each key's mean, quantiles, histogram and most frequent values"},
            {.name = "images",
             .help = "Decode every image, give the range of sizes, and name each broken one"},
            {.name = "threads",
             .value = "N",
             .help = "Use this many threads (default: one for each core)"},
            {.name = "json", .help = "Print the report as JSON"},
            EXD_HTML_FLAG,
            {0},
        },
    .run = run,
};
