/* exampled spec: prints the spec of a model, a graph, a schema or records. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/sink.h"
#include "cli/spec_flags.h"
#include "io/fs/path.h"
#include "io/spec/load.h"
#include "json/document.h"
#include "spec/json.h"
#include "validate/schema_writer.h"

static bool has_format(const exd_arguments *arguments, const char *name) {
    const char *format = exd_flag_value(arguments, "format");
    return format && strcmp(format, name) == 0;
}

static exd_error *print_spec(const exd_arguments *arguments, const exd_spec *spec) {
    exd_buffer json = {0};
    exd_error *error = has_format(arguments, "op") ? exd_spec_write_op_form(spec, &json)
                                                   : exd_spec_write_json(spec, &json);
    if (!error) fwrite(json.data, 1, json.size, stdout);
    exd_buffer_clear(&json);
    return error;
}

static exd_error *print_imported(const exd_arguments *arguments) {
    exd_spec spec = {0};
    exd_error *error = exd_load_spec(arguments, arguments->operands[0], &spec);
    if (!error) error = print_spec(arguments, &spec);
    exd_spec_clear(&spec);
    return error;
}

/* The error that damage makes of a result that was printed all the same. */
static exd_error *blame_unread(exd_unread unread, const char *result) {
    return exd_error_wrap(exd_error_in_file(unread.first),
                          "the %s takes no account of %s, starting with", result,
                          exd_count_text(unread.count, "damaged record").text);
}

static exd_error *print_inferred(const exd_arguments *arguments, const exd_file_set *set) {
    exd_spec spec = {0};
    exd_unread unread;
    exd_error *error =
        exd_infer_with_progress(arguments, set, exd_file_list_of(set), true, &spec, &unread);
    if (!error) error = print_spec(arguments, &spec);
    exd_spec_clear(&spec);
    return exd_error_first(error, blame_unread(unread, "spec"));
}

static exd_error *print_schema(const exd_file_set *set) {
    exd_inspection inspection;
    exd_inspection_init(&inspection, NULL, NULL);
    inspection.options.has_stats = true;
    exd_progress progress;
    exd_unread unread;
    exd_error *error = exd_scan_to_infer(exd_file_list_of(set), exd_progress_of_scan(&progress),
                                         &inspection, &unread);
    exd_progress_erase(&progress);
    for (size_t i = 0; i < inspection.warnings.count; i++)
        fprintf(stderr, "exampled: %s\n", inspection.warnings.items[i].message);
    exd_rope text;
    exd_rope_init(&text, NULL, SIZE_MAX);
    if (!error) error = exd_write_schema(&inspection.profile, &text);
    if (!error) exd_print_rope(&text);
    exd_rope_clear(&text);
    exd_inspection_clear(&inspection);
    return exd_error_first(error, blame_unread(unread, "schema"));
}

static exd_error *choose_format(const exd_arguments *arguments, bool *is_schema) {
    static const char *const formats[] = {"json", "op", "schema", NULL};
    const char *format = exd_flag_value(arguments, "format");
    *is_schema = has_format(arguments, "schema");
    if (format && !exd_is_among(format, formats))
        return exd_unknown_name("format", exd_span_of(format), formats);
    const char *flag = exd_flag_value(arguments, "images") ? "images" : "decode";
    if (!*is_schema || !exd_flag_value(arguments, flag)) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST, "a schema cannot say what --%s does", flag);
}

static int run(const exd_arguments *arguments) {
    bool is_schema;
    exd_error *error = choose_format(arguments, &is_schema);
    if (error) return exd_report(error);
    const char *first = arguments->operands[0];
    const bool may_import =
        !is_schema && arguments->operand_count == 1 && !exd_flag_value(arguments, "split");
    if (may_import && !exd_path_is_stream(first) &&
        !exd_spec_path_is_records(arguments->io, first)) {
        return exd_report(print_imported(arguments));
    }
    exd_file_set set = {0};
    error = exd_resolve_operands(arguments, &set);
    if (may_import) error = exd_spec_explain_folder(arguments->io, first, error);
    if (!error && exd_flag_value(arguments, "signature"))
        error = exd_error_new(EXD_INVALID_REQUEST, "--signature needs one SavedModel, not records");
    if (!error) error = is_schema ? print_schema(&set) : print_inferred(arguments, &set);
    exd_file_set_clear(&set);
    return exd_report(error);
}

const exd_command exd_spec_command = {
    .name = "spec",
    .operands = "SOURCE...",
    .summary = "Print the spec of a model, a graph or a schema, or infer one from records",
    .details = "SOURCE is one SavedModel, MetaGraphDef, GraphDef, TFMD schema, TFDS features.json "
               "or spec.\n"
               "To infer a spec, give record files, folders, quoted patterns, NAME@N for N shards, "
               "or \"-\"\n"
               "for standard input.",
    .flags = (const exd_flag[]){{.name = "format",
                                 .value = "json|op|schema",
                                 .help = "Print a spec (default), a spec in op form, or a TFMD "
                                         "schema inferred from records"},
                                EXD_SIGNATURE_FLAG,
                                EXD_SPLIT_FLAG,
                                EXD_DECODE_FLAG,
                                EXD_NO_DECODE_FLAG,
                                EXD_IMAGES_FLAG,
                                {0}},
    .run = run,
};
