/* exampled parse: record files to JSON Lines, JSON, protobuf or Arrow. */
#include "cli/commands.h"
#include "cli/parse_files.h"
#include "cli/skips.h"
#include "cli/spec_flags.h"
#include "io/fs/path.h"
#include "io/sys/machine.h"
#include "io/write/output_names.h"
#include "spec/select.h"

typedef struct parse_options {
    const exd_file_set *set;
    exd_file_list files;
    size_t limit;
    const char *spec;
    const char *output;
    exd_parse_files_options parsing;
} parse_options;

/* The daemon has no arrow-file, as a response is not kept. */
static exd_error *choose_format(const char *name, exd_job_options *job) {
    if (strcmp(name, exd_arrow_file_format.name) == 0) {
        job->format = &exd_arrow_file_format;
        return NULL;
    }
    exd_error *error = exd_job_set_option(job, exd_span_of("format"), exd_span_of(name));
    if (!error) return NULL;
    return exd_error_first(exd_error_new(error->code, "%s; or for Arrow's file format, %s",
                                         error->message, exd_arrow_file_format.name),
                           error);
}

static exd_error *read_options(const exd_arguments *arguments, parse_options *options) {
    *options =
        (parse_options){.limit = SIZE_MAX,
                        .spec = exd_flag_value(arguments, "spec"),
                        .output = exd_flag_value(arguments, "output"),
                        .parsing = {.job = exd_job_defaults(), .threads = exd_machine_cores()}};
    exd_parse_files_options *parsing = &options->parsing;
    parsing->names_files = exd_flag_value(arguments, "with_file") != NULL;
    const char *format = NULL, *given_format = exd_flag_value(arguments, "format");
    exd_error *error = options->output ? exd_output_format_of(options->output, &format) : NULL;
    if (given_format) format = given_format;
    if (!error) error = exd_flag_number(arguments, "limit", 1, &options->limit);
    if (!error) error = exd_flag_number(arguments, "batch_size", 1, &parsing->batch_size);
    if (!error) error = exd_read_job_flags(arguments, &parsing->job);
    if (!error) error = choose_format(format ? format : "jsonl", &parsing->job);
    if (error || !parsing->names_files || !parsing->job.format->needs_tensors) return error;
    return exd_error_new(EXD_INVALID_REQUEST,
                         "--with-file adds a column to rows, but the %s format has tensors; use "
                         "jsonl, arrow or arrow-file",
                         format);
}

/* Inferring a spec reads the files once, and parsing reads them again. */
static exd_error *check_rereadable(const exd_file_set *set) {
    for (size_t i = 0; i < set->count; i++) {
        if (!exd_path_is_stream(set->files[i].path)) continue;
        return exd_error_new(EXD_INVALID_REQUEST,
                             "%s can be read only once, so no spec can be inferred; give --spec",
                             exd_path_text(set->files[i].path).text);
    }
    return NULL;
}

static exd_error *check_terminal(const exd_sink *sink, const exd_response_format *format) {
    bool is_text = strstr(format->media_type, "json") != NULL;
    if (is_text || !exd_sink_is_terminal(sink)) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST,
                         "the %s format is binary, and the output is a terminal; redirect it, or "
                         "give --output",
                         format->name);
}

/* Damage is passed over here: the pipeline meets it again, and does as --on-error says. With
 * --outputs, a key that no spec can read is an error only if it is named there. */
static exd_error *infer_plan(const exd_arguments *arguments, const parse_options *options,
                             exd_plan **out) {
    exd_spec spec = {0};
    const bool may_drop_keys = options->parsing.job.outputs.data != NULL;
    exd_error *error = exd_infer_with_progress(arguments, options->set, options->files,
                                               may_drop_keys, &spec, NULL);
    if (!error) error = exd_plan_from_spec(&spec, out);
    exd_spec_clear(&spec);
    return error;
}

static exd_error *select_outputs(exd_span outputs, exd_plan **plan) {
    if (!outputs.data) return NULL;
    exd_plan *whole = *plan;
    exd_error *error = exd_plan_select(whole, outputs, NULL, plan);
    exd_plan_free(whole);
    return error;
}

/* Whatever can fail quickly comes before the scan for a spec, which may be long. */
static exd_error *parse(const exd_arguments *arguments, const parse_options *options,
                        exd_sink *sink) {
    exd_plan *plan = NULL;
    exd_error *error = exd_file_list_check(options->files);
    if (!error) error = check_terminal(sink, options->parsing.job.format);
    if (!error) error = exd_load_given_plan(arguments, &plan);
    if (!error && !plan) error = infer_plan(arguments, options, &plan);
    if (!error) error = select_outputs(options->parsing.job.outputs, &plan);
    if (!error) error = exd_parse_files(plan, &options->parsing, options->files, sink);
    exd_plan_free(plan);
    return error;
}

static exd_error *parse_to_output(const exd_arguments *arguments, const parse_options *options,
                                  const exd_inputs *inputs) {
    exd_sink sink;
    exd_error *error = exd_sink_open(&sink, options->output, inputs);
    if (!error) error = parse(arguments, options, &sink);
    return exd_sink_close(&sink, error);
}

static int run(const exd_arguments *arguments) {
    parse_options options;
    exd_file_set set = {0};
    exd_inputs inputs = {0};
    exd_error *error = read_options(arguments, &options);
    if (!error) error = exd_resolve_operands(arguments, &set);
    options.set = &set;
    options.files = exd_file_list_of(&set);
    options.files.record_limit = options.limit;
    if (!error && !options.spec) error = check_rereadable(&set);
    if (!error) error = exd_list_inputs(arguments, &set, &inputs);
    if (!error) error = parse_to_output(arguments, &options, &inputs);
    exd_inputs_clear(&inputs);
    exd_file_set_clear(&set);
    return exd_report(error);
}

const exd_command exd_parse_command = {
    .name = "parse",
    .operands = "FILE...",
    .summary = "Decode record files to JSON Lines, JSON, protobuf or Arrow",
    .details = "Reading standard input or a pipe needs --spec.\n" EXD_FILE_HELP,
    .flags =
        (const exd_flag[]){
            {.name = "spec",
             .value = "FILE",
             .help = "A spec, model, schema or record file (default: a TFDS dataset's own, or "
                     "inferred)"},
            EXD_SIGNATURE_FLAG,
            EXD_SPLIT_FLAG,
            EXD_DECODE_FLAG,
            EXD_NO_DECODE_FLAG,
            EXD_IMAGES_FLAG,
            {.name = "outputs",
             .value = "NAME,...",
             .help = "Decode only these outputs of the spec (default: all)"},
            {.name = "format",
             .value = "jsonl|json|proto|arrow|arrow-file",
             .help = "The output's format (default: by the extension of --output, or else jsonl)"},
            {.name = "output",
             .value = "FILE",
             .help =
                 "Write to this file, which appears only when complete (default: standard output)"},
            {.name = "with_file", .help = "Add a column, _file, with the name of each row's file"},
            EXD_LIMIT_FLAG,
            {.name = "batch_size",
             .value = "N",
             .help = "Records in each batch (default: 1024, or fewer if they are large)"},
            EXD_ON_ERROR_FLAG,
            EXD_MAX_ERRORS_FLAG,
            EXD_INT64_FLAG,
            EXD_BYTES_FLAG,
            {.name = "strings",
             .value = "binary|utf8",
             .help = "Arrow's type for strings (default: binary)"},
            {0},
        },
    .run = run,
};
