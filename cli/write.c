/* exampled write: JSON Lines to records.
 *
 * With no spec, a key's type depends on all the rows. Nearly always the first rows show it, so one
 * pass is tried. If a later row may prove them wrong, the types are inferred and writing starts
 * again. A stream cannot start again, so its types are inferred first. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/sink.h"
#include "cli/skips.h"
#include "cli/spec_flags.h"
#include "encode/json_lines.h"
#include "encode/read_back.h"
#include "encode/type_inference.h"
#include "io/fs/lines.h"
#include "io/fs/path.h"
#include "tfrecord/sniff.h"

typedef struct writing {
    const char *output;
    size_t limit;
    exd_job_options options;
    exd_inputs inputs;
    size_t file_count;
    exd_lines *files;
    char spool_folder[PATH_MAX];
    exd_encoder encoder;
    exd_type_inference inference;
    exd_read_back_queue queue; /* It holds rows of only one file, by their lines' numbers. */
    exd_record_writer writer;

    const exd_lines *lines; /* The file that is being read. */
    exd_progress progress;
    uint64_t bytes_done; /* In this pass, of the files before this one. */
    uint64_t row_count;  /* In this pass, bad ones included. */
    uint64_t inference_fault_count;
    bool is_pass_done; /* A visitor may set it, to end the pass early. */
    bool needs_inference;
    exd_run run;
} writing;

static exd_error *read_options(const exd_arguments *arguments, writing *self) {
    self->output = exd_flag_value(arguments, "output");
    if (!self->output)
        return exd_error_new(EXD_INVALID_REQUEST,
                             "write needs --output OUT; see \"exampled write --help\"");
    exd_error *error = exd_flag_number(arguments, "limit", 1, &self->limit);
    return error ? error : exd_read_job_flags(arguments, &self->options);
}

static exd_error *find_rows(const exd_io_context *io, const char *path, exd_file *file) {
    exd_error *error = exd_file_at(io, path, file);
    const exd_file_kind kind = file->status.kind;
    if (error || kind == EXD_REGULAR_FILE || kind == EXD_STREAM_FILE) return error;
    error = exd_check_url_is_readable(io, path);
    errno = kind == EXD_FOLDER ? EISDIR : ENOENT;
    return error ? error : exd_path_error("read", path);
}

/* Standard input may be a regular file. */
static bool find_size(const exd_file *file, uint64_t *size) {
    *size = file->status.size;
    if (file->status.kind == EXD_REGULAR_FILE) return true;
    struct stat status;
    if (!exd_path_stat(file->path, &status) || !S_ISREG(status.st_mode)) return false;
    *size = (uint64_t)status.st_size;
    return true;
}

/* Fails at once if any file is missing. `*total_bytes` is 0 if a pipe makes it unknown. */
static exd_error *list_inputs(const exd_arguments *arguments, writing *self,
                              uint64_t *total_bytes) {
    self->files = calloc(arguments->operand_count, sizeof *self->files);
    if (!self->files) return exd_error_out_of_memory();
    const char *spool_folder = exd_flag_value(arguments, "spec") ? NULL : self->spool_folder;
    exd_error *error = exd_list_inputs(arguments, &(exd_file_set){0}, &self->inputs);
    bool is_size_known = true;
    *total_bytes = 0;
    for (size_t i = 0; !error && i < arguments->operand_count; i++) {
        exd_file file;
        uint64_t size;
        error = find_rows(arguments->io, arguments->operands[i], &file);
        if (error) return error;
        self->files[self->file_count++] = exd_lines_of(file, spool_folder);
        is_size_known = is_size_known && find_size(&file, &size);
        *total_bytes = is_size_known ? *total_bytes + size : 0;
        error = exd_inputs_add(&self->inputs, file.path);
    }
    return error;
}

/* ---- A pass over the rows ---- */

typedef exd_error *row_visitor(writing *self, exd_span line);

static exd_error *visit_file(writing *self, exd_lines *lines, row_visitor *visit) {
    self->lines = lines;
    exd_span line;
    exd_error *error = exd_lines_head(lines, EXD_SNIFF_SIZE, &line);
    if (!error) error = exd_error_set_file(exd_check_json_lines(line), lines->file.path);
    for (uint64_t shown = 0;
         !error && !self->is_pass_done && exd_lines_next(lines, &line, &error);) {
        if (!exd_is_blank_line(line)) {
            self->is_pass_done = ++self->row_count == self->limit;
            error = visit(self, line);
        }
        /* A bad row is reported without waiting for more input. */
        if (!error && exd_lines_may_wait(lines)) error = exd_read_back_flush(&self->queue);
        if (shown == lines->bytes_read) continue;
        shown = lines->bytes_read;
        exd_progress_update(&self->progress, self->bytes_done + shown, self->row_count);
    }
    self->bytes_done += lines->bytes_read;
    return exd_error_first(exd_read_back_flush(&self->queue), error);
}

static exd_error *visit_rows(writing *self, const char *activity, row_visitor *visit) {
    self->progress.activity = activity;
    self->bytes_done = self->row_count = 0;
    exd_error *error = NULL;
    self->is_pass_done = false;
    for (size_t i = 0; !error && !self->is_pass_done && i < self->file_count; i++) {
        error = exd_lines_begin_pass(&self->files[i]);
        if (!error) error = visit_file(self, &self->files[i], visit);
        exd_lines_end_pass(&self->files[i]);
    }
    return error;
}

static exd_error *error_at_line(const writing *self, uint64_t number, exd_error *error) {
    if (error->location.example >= 0)
        error = exd_error_wrap(error, "example %" PRId64, error->location.example);
    return exd_error_wrap(error, "%s, line %" PRIu64, exd_path_text(self->lines->file.path).text,
                          number);
}

static bool is_skippable(const writing *self, const exd_error *error) {
    return self->options.decode.skip_bad_records && exd_code_is_bad_data(error->code);
}

/* Writes a row with the types of the rows so far. No row is skipped, because the final types decide
 * which rows are bad. */
static exd_error *try_row(writing *self, exd_span line) {
    exd_span record;
    exd_error *error = exd_encode_json_line(&self->encoder, line, &record);
    if (!error) return exd_record_writer_add(&self->writer, record);
    if (!self->encoder.needs_type_inference && !is_skippable(self, error))
        return error_at_line(self, self->lines->number, error);
    exd_error_free(error);
    self->is_pass_done = self->needs_inference = true;
    return NULL;
}

/* A fault that may be skipped is not reported here, since the last pass finds it again. */
static exd_error *infer_from_row(writing *self, exd_span line) {
    exd_error *error = exd_type_inference_add(&self->inference, line);
    if (!error) return NULL;
    if (!is_skippable(self, error)) return error_at_line(self, self->lines->number, error);
    exd_error_free(error);
    self->is_pass_done |= ++self->inference_fault_count > self->options.decode.max_errors;
    return NULL;
}

static exd_error *write_row(writing *self, exd_span line) {
    exd_span record = {0};
    exd_error *fault = exd_encode_json_line(&self->encoder, line, &record);
    return exd_read_back_add(&self->queue, self->lines->number, record, fault);
}

static exd_error *receive_row(void *context, uint64_t number, exd_span record, exd_error *fault) {
    writing *self = context;
    if (!fault) return exd_record_writer_add(&self->writer, record);
    exd_error *error = error_at_line(self, number, fault);
    if (!exd_code_is_bad_data(error->code)) return error;
    return exd_skip_or_fail(&self->run, &self->progress, error);
}

/* ---- The passes ---- */

static exd_error *write_without_spec(writing *self) {
    exd_error *error = NULL;
    if (!exd_outputs_have_stream(&self->writer.outputs)) {
        error = visit_rows(self, "writing", try_row);
        if (error || !self->needs_inference) return error;
        exd_record_writer_clear(&self->writer);
        error = exd_record_writer_open(&self->writer, self->output, &self->inputs);
    }
    self->inference = (exd_type_inference){.encoder = &self->encoder};
    if (!error) error = visit_rows(self, "scanning", infer_from_row);
    exd_type_inference_apply(&self->inference);
    exd_type_inference_clear(&self->inference);
    return error ? error : visit_rows(self, "writing", write_row);
}

static exd_error *write_files(writing *self) {
    exd_outputs_spool_folder(&self->writer.outputs, self->spool_folder);
    return self->encoder.plan ? visit_rows(self, "writing", write_row) : write_without_spec(self);
}

static exd_error *make_encoder(writing *self, const exd_arguments *arguments) {
    exd_plan *plan;
    exd_error *error = exd_load_given_plan(arguments, &plan);
    if (!error) error = exd_encoder_init(&self->encoder, plan, EXD_NAMED_BY_OUTPUT, NULL);
    exd_plan_free(plan);
    self->queue =
        (exd_read_back_queue){.plan = self->encoder.plan, .receive = receive_row, .context = self};
    return error ? error : exd_columns_drop_origins(&self->encoder.columns);
}

static exd_error *write_to_output(writing *self, uint64_t total_bytes) {
    exd_error *error = exd_record_sink_open(&self->writer, self->output, &self->inputs);
    if (!error && !exd_outputs_are_interactive(&self->writer.outputs))
        self->progress = exd_progress_start("writing", total_bytes);
    self->run = exd_run_of(&self->options.decode);
    if (!error) error = write_files(self);
    self->run.kept_count = self->writer.record_count;
    if (!error) error = exd_run_finish(&self->run);
    error = exd_record_sink_close(&self->writer, error);
    exd_progress_erase(&self->progress);
    if (!error) exd_print_summary("wrote", &self->run);
    exd_run_clear(&self->run);
    return error;
}

static int run(const exd_arguments *arguments) {
    writing self = {.limit = SIZE_MAX, .options = exd_job_defaults()};
    uint64_t total_bytes = 0;
    exd_error *error = read_options(arguments, &self);
    if (!error) error = list_inputs(arguments, &self, &total_bytes);
    if (!error) error = make_encoder(&self, arguments);
    if (!error) error = write_to_output(&self, total_bytes);
    for (size_t i = 0; i < self.file_count; i++) exd_lines_clear(&self.files[i]);
    free(self.files);
    exd_read_back_clear(&self.queue);
    exd_encoder_clear(&self.encoder);
    exd_inputs_clear(&self.inputs);
    return exd_report(error);
}

const exd_command exd_write_command = {
    .name = "write",
    .operands = "ROWS...",
    .summary = "Write TFRecord files from JSON Lines",
    .details = "ROWS is a file with a JSON object on each line, such as parse or show prints, or "
               "\"-\" for\n"
               "standard input. If parse read SequenceExamples or ranking lists, give the same "
               "spec.\n" EXD_OUT_HELP,
    .flags =
        (const exd_flag[]){
            EXD_RECORD_OUTPUT_FLAG,
            {.name = "spec",
             .value = "FILE",
             .help = "Encode the rows by this spec, model or schema (default: infer the types)"},
            EXD_SIGNATURE_FLAG,
            EXD_LIMIT_FLAG,
            EXD_ON_ERROR_FLAG,
            EXD_MAX_ERRORS_FLAG,
            {0},
        },
    .run = run,
};
