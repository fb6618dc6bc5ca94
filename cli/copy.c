/* exampled copy: records of any message, unchanged, to other files. */
#include "cli/commands.h"
#include "cli/record_walk.h"
#include "cli/sink.h"
#include "cli/skips.h"
#include "cli/spec_flags.h"
#include "io/sys/machine.h"
#include "io/write/external_shuffle.h"

#define MOST_SHUFFLE_BYTES (256 * EXD_MIB)

typedef struct copy {
    const char *output;
    bool shuffles;
    size_t seed;
    exd_record_walk walk;
    exd_record_writer writer;
    uint64_t bytes_written; /* Counted only while a shuffle is written. */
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

static exd_error *copy_in_order(copy *self) {
    exd_error *error = NULL;
    for (exd_span record; !error && exd_record_walk_next(&self->walk, &record, &error);)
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
    for (exd_span record; !error && exd_record_walk_next(&self->walk, &record, &error);) {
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
    if (!error) exd_print_summary("copied", &walk->run);
    return error;
}

static int run(const exd_arguments *arguments) {
    copy self = {0};
    exd_error *error = read_options(arguments, &self);
    if (error) return exd_report(error);
    error = exd_record_walk_open(&self.walk, arguments);
    if (!error) error = copy_to_output(&self);
    exd_record_walk_close(&self.walk);
    return exd_report(error);
}

const exd_command exd_copy_command = {
    .name = "copy",
    .operands = "FILE...",
    .summary = "Merge, reshard, shuffle, compress, inflate, convert or repair record files",
    .details =
        "Records of any message are copied unchanged, to TFRecord. OUT may be NAME@N.SUFFIX for N\n"
        "shards, which take the records in turn; .gz chooses gzip and .zlib zlib. \"-\" is "
        "standard\n"
        "output.",
    .flags =
        (const exd_flag[]){
            EXD_RECORD_OUTPUT_FLAG,
            EXD_SPLIT_FLAG,
            {.name = "shuffle",
             .help = "Put all the records in a random order, however many they are"},
            {.name = "seed", .value = "N", .help = "Choose that order (default: 0)"},
            EXD_LIMIT_FLAG,
            EXD_ON_ERROR_FLAG,
            EXD_MAX_ERRORS_FLAG,
            {0},
        },
    .run = run,
};
