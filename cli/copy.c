/* exampled copy: records of any message, unchanged, to other files. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/record_walk.h"
#include "cli/sink.h"
#include "cli/skips.h"
#include "cli/spec_flags.h"
#include "io/sys/machine.h"
#include "io/write/external_shuffle.h"
#include "validate/faults.h"

#define MOST_SHUFFLE_BYTES (256 * EXD_MIB)

typedef struct copy {
    const char *output;
    bool shuffles;
    size_t seed;
    exd_record_walk walk;
    exd_record_writer writer;
    uint64_t bytes_written; /* Counted only while a shuffle is written. */

    exd_rules rules;
    exd_fault_finder *finder; /* NULL without a schema. */
    exd_record_kind kind;     /* What the schema describes. */
    bool is_at_fault;         /* The latest record breaks the schema. */
    uint64_t left_out;
} copy;

static exd_error *read_options(const exd_arguments *arguments, copy *self) {
    self->output = exd_flag_value(arguments, "output");
    self->shuffles = exd_flag_value(arguments, "shuffle") != NULL;
    if (!self->output)
        return exd_error_new(EXD_INVALID_REQUEST,
                             "copy needs --output OUT; see \"exampled copy --help\"");
    if (!self->shuffles && exd_flag_value(arguments, "seed"))
        return exd_error_new(EXD_INVALID_REQUEST, "--seed needs --shuffle");
    return exd_flag_number(arguments, "seed", 0, &self->seed);
}

/* ---- Choosing records ---- */

static exd_error *note_fault(void *context, const exd_record_fault *fault) {
    (void)fault;
    ((copy *)context)->is_at_fault = true;
    return NULL;
}

static exd_error *load_schema(const exd_arguments *arguments, copy *self) {
    const char *path = exd_flag_value(arguments, "schema");
    exd_error *error = exd_load_given_rules(arguments, &self->rules);
    if (error || !path) return error;
    const exd_fault_options options = {.rules = &self->rules,
                                       .is_of_ranking_lists = exd_rules_are_for_lists(&self->rules),
                                       .visit = note_fault,
                                       .context = self};
    self->kind = options.is_of_ranking_lists ? EXD_RECORD_RANKING_LIST : EXD_RECORD_EXAMPLE;
    error = exd_inputs_add(&self->walk.inputs, path);
    return error ? error : exd_fault_finder_new(&options, &self->finder);
}

/* Other messages often parse as an Example with no keys, which a lenient schema would keep. */
static exd_record_kind kind_to_check(const copy *self, exd_span record) {
    const exd_record_kind kind = exd_record_kind_of(record);
    return kind == EXD_RECORD_EVENT || kind == EXD_RECORD_PROTOBUF ? kind : self->kind;
}

/* As exd_record_walk_next(), but leaves out the records that break the schema. */
static bool next_record(copy *self, exd_span *record, exd_error **error) {
    while (exd_record_walk_next(&self->walk, record, error)) {
        if (!self->finder) return true;
        self->is_at_fault = false;
        *error = exd_fault_finder_add(self->finder, &(exd_records){.spans = record, .count = 1},
                                      kind_to_check(self, *record));
        if (*error || !self->is_at_fault) return !*error;
        self->left_out++;
    }
    if (*error || self->left_out == 0 || self->left_out < self->walk.run.kept_count) return false;
    *error =
        exd_error_new(EXD_TOO_MANY_ERRORS,
                      "no record was kept: the schema left out %s; \"exampled validate\" says why",
                      exd_count_text(self->left_out, "record").text);
    return false;
}

static void print_summary(copy *self) {
    exd_run *run = &self->walk.run;
    run->kept_count -= self->left_out;
    exd_print_summary("copied", run);
    if (!self->finder) return;
    fprintf(stderr, "exampled: kept %s and left out %" PRIu64 " that %s the schema\n",
            exd_count_text(run->kept_count, "record").text, self->left_out,
            self->left_out == 1 ? "breaks" : "break");
}

/* ---- Copying ---- */

static exd_error *copy_in_order(copy *self) {
    exd_error *error = NULL;
    for (exd_span record; !error && next_record(self, &record, &error);)
        error = exd_record_writer_add(&self->writer, record);
    return error;
}

static exd_error *write_shuffled(void *context, exd_span record) {
    copy *self = context;
    self->bytes_written += record.size;
    exd_progress_update(&self->walk.progress, self->bytes_written, self->writer.record_count);
    return exd_record_writer_add(&self->writer, record);
}

static exd_error *copy_shuffled(copy *self) {
    char folder[PATH_MAX];
    exd_outputs_spool_folder(&self->writer.outputs, folder);
    const size_t memory = exd_size_min(exd_machine_memory() / 4, MOST_SHUFFLE_BYTES);
    exd_shuffle shuffle = exd_shuffle_of(self->seed, memory, folder);
    uint64_t bytes = 0;
    exd_error *error = NULL;
    for (exd_span record; !error && next_record(self, &record, &error);) {
        bytes += record.size;
        error = exd_shuffle_add(&shuffle, record);
    }
    self->walk.progress.activity = "writing";
    self->walk.progress.total_bytes = bytes;
    if (!error) error = exd_shuffle_finish(&shuffle, write_shuffled, self);
    exd_shuffle_clear(&shuffle);
    return error;
}

static exd_error *copy_to_output(copy *self) {
    exd_record_walk *walk = &self->walk;
    exd_error *error = exd_record_sink_open(&self->writer, self->output, &walk->inputs);
    if (!error && !exd_outputs_are_interactive(&self->writer.outputs))
        walk->progress =
            exd_progress_start(self->shuffles ? "shuffling" : "copying", walk->total_bytes);
    if (!error) error = self->shuffles ? copy_shuffled(self) : copy_in_order(self);
    error = exd_record_sink_close(&self->writer, error);
    exd_progress_erase(&walk->progress);
    if (!error) print_summary(self);
    return error;
}

static int run(const exd_arguments *arguments) {
    copy self = {0};
    exd_error *error = read_options(arguments, &self);
    if (error) return exd_report(error);
    error = exd_record_walk_open(&self.walk, arguments);
    if (!error) error = load_schema(arguments, &self);
    if (!error) error = copy_to_output(&self);
    exd_fault_finder_free(self.finder);
    exd_rules_clear(&self.rules);
    exd_record_walk_close(&self.walk);
    return exd_report(error);
}

const exd_command exd_copy_command = {
    .name = "copy",
    .operands = "FILE...",
    .summary = "Copy records, to merge, reshard, shuffle, compress, convert or repair files",
    .details = "Each record is copied unchanged, and the output is always TFRecord.\n" EXD_OUT_HELP
               "\n" EXD_FILE_HELP,
    .flags =
        (const exd_flag[]){
            EXD_RECORD_OUTPUT_FLAG,
            EXD_SPLIT_FLAG,
            {.name = "schema",
             .value = "FILE",
             .help = "Leave out each record that breaks this TFMD schema"},
            EXD_ENVIRONMENT_FLAG,
            {.name = "shuffle",
             .help = "Shuffle all the records, even if they do not fit in memory"},
            {.name = "seed", .value = "N", .help = "The seed for --shuffle (default: 0)"},
            EXD_LIMIT_FLAG,
            EXD_ON_ERROR_FLAG,
            EXD_MAX_ERRORS_FLAG,
            {0},
        },
    .run = run,
};
