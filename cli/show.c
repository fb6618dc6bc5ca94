/* exampled show: records as they are, one line of JSON each. */
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/record_walk.h"
#include "cli/sink.h"
#include "cli/skips.h"
#include "cli/spec_flags.h"
#include "show/show.h"

#define BYTES_PER_WRITE (64 * EXD_KIB)
#define STORAGE_BYTES (16 * EXD_MIB) /* Only as much is touched as the longest line needs. */

/* Leaves the rope empty, and in `storage` again. */
static exd_error *write_lines(exd_sink *sink, exd_rope *lines, char *storage) {
    exd_error *error = exd_rope_finish(lines);
    if (!error) error = exd_sink_write(sink, lines->pieces, lines->piece_count);
    exd_rope_clear(lines);
    exd_rope_start_in(lines, storage, STORAGE_BYTES);
    return error;
}

/* After bad data, every record before it has been written. */
static exd_error *show_records(exd_record_walk *walk, exd_sink *sink) {
    const size_t bytes_per_write = exd_sink_is_terminal(sink) ? 1 : BYTES_PER_WRITE;
    char *storage = malloc(STORAGE_BYTES);
    if (!storage) return exd_error_out_of_memory();
    exd_rope lines;
    exd_rope_init(&lines, NULL, SIZE_MAX);
    exd_rope_start_in(&lines, storage, STORAGE_BYTES);
    exd_error *error = NULL;
    for (exd_span record; !error && exd_record_walk_next(walk, &record, &error);) {
        exd_show_record(record, &walk->options.write, &lines);
        if (lines.failure || exd_rope_written(&lines) >= bytes_per_write)
            error = write_lines(sink, &lines, storage);
    }
    error = exd_error_first(error, write_lines(sink, &lines, storage));
    free(storage);
    return error;
}

/* `first` is SIZE_MAX if none was asked for. */
static exd_error *show_from(exd_record_walk *walk, size_t first, exd_sink *sink) {
    if (first == SIZE_MAX) return show_records(walk, sink);
    walk->limit = first + (walk->limit == SIZE_MAX ? 1 : walk->limit);
    exd_error *error = exd_record_walk_seek(walk, first);
    if (!error) error = show_records(walk, sink);
    if (error || walk->position > first) return error;
    return exd_error_new(EXD_INTERNAL, "there is no record %zu among %s, which count from 0", first,
                         exd_count_text(walk->position, "record").text);
}

static exd_error *show(exd_record_walk *walk, size_t first) {
    exd_sink sink;
    exd_error *error = exd_sink_open(&sink, NULL, &walk->inputs);
    if (!error && !exd_outputs_are_interactive(&sink.outputs))
        walk->progress = exd_progress_start("showing", walk->total_bytes);
    if (!error) error = show_from(walk, first, &sink);
    error = exd_sink_close(&sink, error);
    exd_progress_erase(&walk->progress);
    if (!error) exd_print_summary("showed", &walk->run);
    return error;
}

static int run(const exd_arguments *arguments) {
    size_t first = SIZE_MAX;
    exd_error *error = exd_flag_number(arguments, "record", 0, &first);
    if (error) return exd_report(error);
    exd_record_walk walk;
    error = exd_record_walk_open(&walk, arguments);
    if (!error) error = show(&walk, first);
    exd_record_walk_close(&walk);
    return exd_report(error);
}

const exd_command exd_show_command = {
    .name = "show",
    .operands = "FILE...",
    .summary = "Print each record as a line of JSON, without a spec",
    .details =
        "Examples and ranking lists are shown by key, other protobuf by field number, and any\n"
        "other record as text or base64.\n" EXD_FILE_HELP,
    .flags =
        (const exd_flag[]){
            {.name = "record",
             .value = "N",
             .help = "Show only record N, counted from 0; with --limit, start at record N"},
            EXD_SPLIT_FLAG,
            EXD_LIMIT_FLAG,
            EXD_ON_ERROR_FLAG,
            EXD_MAX_ERRORS_FLAG,
            EXD_INT64_FLAG,
            EXD_BYTES_FLAG,
            {0},
        },
    .run = run,
};
