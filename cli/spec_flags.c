#include "cli/spec_flags.h"

#include <stdio.h>

#include "base/size.h"
#include "cli/progress.h"
#include "io/read/slices.h"
#include "io/spec/load.h"
#include "spec/plan.h"

void exd_print_notes(const exd_note *notes) {
    for (const exd_note *note = notes; note; note = note->next) {
        fprintf(stderr, "exampled: %s\n", note->text);
    }
}

exd_error *exd_read_job_flags(const exd_arguments *arguments, exd_job_options *options) {
    static const char *const names[] = {"on_error", "max_errors", "int64", "bytes",
                                        "strings",  "outputs",    NULL};
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < arguments->flag_count; i++) {
        const exd_given_flag flag = arguments->flags[i];
        if (exd_is_among(flag.name, names))
            error = exd_job_set_option(options, exd_span_of(flag.name), exd_span_of(flag.value));
    }
    return error;
}

exd_error *exd_resolve_names(const exd_arguments *arguments, const char *const *names, size_t count,
                             exd_search_options options, exd_file_set *set) {
    exd_error *error = exd_resolve(set, arguments->io, names, count, options);
    exd_print_notes(set->warnings);
    return error ? error : exd_apply_slices(set);
}

exd_error *exd_resolve_operands(const exd_arguments *arguments, exd_file_set *set) {
    const char *on_error = exd_flag_value(arguments, "on_error");
    const exd_search_options options = {.split = exd_flag_value(arguments, "split"),
                                        .skips_missing_shards =
                                            on_error && strcmp(on_error, "skip") == 0};
    return exd_resolve_names(arguments, arguments->operands, arguments->operand_count, options,
                             set);
}

exd_error *exd_list_inputs(const exd_arguments *arguments, const exd_file_set *set,
                           exd_inputs *inputs) {
    const char *spec = exd_flag_value(arguments, "spec");
    exd_file_set spec_sources = {0};
    if (spec) exd_spec_list_sources(spec, &spec_sources);
    exd_error *error = exd_inputs_add_set(inputs, &spec_sources);
    exd_file_set_clear(&spec_sources);
    return error ? error : exd_inputs_add_set(inputs, set);
}

/* Of --decode and --no-decode, the later one holds. */
static exd_decoding_choice decoding_of(const exd_arguments *arguments) {
    exd_decoding_choice decoding = {.level = EXD_DECODE_DECLARED,
                                    .has_images = exd_flag_value(arguments, "images") != NULL};
    for (size_t i = 0; i < arguments->flag_count; i++) {
        if (strcmp(arguments->flags[i].name, "decode") == 0) decoding.level = EXD_DECODE_ALL;
        if (strcmp(arguments->flags[i].name, "no_decode") == 0) decoding.level = EXD_DECODE_NOTHING;
    }
    return decoding;
}

exd_error *exd_infer_with_progress(const exd_arguments *arguments, const exd_file_set *set,
                                   exd_file_list files, bool may_drop_keys, exd_spec *spec,
                                   exd_unread *unread) {
    exd_progress progress;
    exd_scan_options options = exd_progress_of_scan(&progress);
    options.decoding = decoding_of(arguments);
    options.may_drop_keys = may_drop_keys;
    exd_error *error = exd_spec_infer(set, files, options, spec, unread);
    exd_progress_erase(&progress);
    exd_print_notes(spec->notes);
    return error;
}

exd_error *exd_load_spec(const exd_arguments *arguments, const char *path, exd_spec *spec) {
    const exd_import_options options = {.signature = exd_flag_value(arguments, "signature"),
                                        .max_json_bytes = EXD_MAX_OWN_SPEC_BYTES,
                                        .decoding = decoding_of(arguments)};
    exd_error *error = exd_spec_load(arguments->io, path, options, spec);
    exd_print_notes(spec->notes);
    return error;
}

exd_error *exd_load_given_plan(const exd_arguments *arguments, exd_plan **out) {
    *out = NULL;
    const char *path = exd_flag_value(arguments, "spec");
    if (!path) {
        if (!exd_flag_value(arguments, "signature")) return NULL;
        return exd_error_new(EXD_INVALID_REQUEST, "--signature needs --spec with a SavedModel");
    }
    exd_spec spec = {0};
    exd_error *error = exd_load_spec(arguments, path, &spec);
    if (!error) error = exd_plan_from_spec(&spec, out);
    exd_spec_clear(&spec);
    return error;
}

exd_error *exd_check_environment_flag(const exd_arguments *arguments) {
    if (!exd_flag_value(arguments, "environment") || exd_flag_value(arguments, "schema"))
        return NULL;
    return exd_error_new(EXD_INVALID_REQUEST, "--environment needs --schema");
}

exd_error *exd_load_given_rules(const exd_arguments *arguments, exd_rules *rules) {
    const char *path = exd_flag_value(arguments, "schema");
    const char *environment = exd_flag_value(arguments, "environment");
    if (!path) return exd_check_environment_flag(arguments);
    return exd_rules_load(rules, arguments->io, path,
                          environment ? exd_span_of(environment) : (exd_span){0});
}
