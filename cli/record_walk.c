#include "cli/record_walk.h"

#include "cli/skips.h"
#include "cli/spec_flags.h"
#include "io/sys/machine.h"

enum { RECORDS_PER_UPDATE = 16 };

/* The command has one thread, so the other cores can inflate for it. With a limit, most of what
 * they inflated might never be wanted. A small input does not repay counting the cores. */
static exd_prefetcher *new_prefetcher(const exd_record_walk *walk) {
    const bool is_small = walk->total_bytes > 0 && walk->total_bytes < 64 * EXD_KIB;
    const size_t threads = walk->limit == SIZE_MAX && !is_small ? exd_machine_cores() - 1 : 0;
    return threads > 0 ? exd_prefetcher_new((exd_prefetcher_options){.threads = threads}) : NULL;
}

exd_error *exd_record_walk_open(exd_record_walk *walk, const exd_arguments *arguments) {
    *walk = (exd_record_walk){.options = exd_job_defaults(), .limit = SIZE_MAX};
    exd_error *error = exd_flag_number(arguments, "limit", 1, &walk->limit);
    if (!error) error = exd_read_job_flags(arguments, &walk->options);
    walk->run = exd_run_of(&walk->options.decode);
    if (!error) error = exd_resolve_operands(arguments, &walk->set);
    if (!error) error = exd_inputs_add_set(&walk->inputs, &walk->set);
    exd_file_list files = exd_file_list_of(&walk->set);
    walk->total_bytes = exd_file_list_bytes(files);
    files.prefetcher = walk->prefetcher = new_prefetcher(walk);
    files.priority = EXD_WANTED_NOW;
    return error ? error : exd_sequential_open(files, &walk->reader);
}

void exd_record_walk_close(exd_record_walk *walk) {
    exd_progress_erase(&walk->progress);
    exd_run_clear(&walk->run);
    exd_sequential_free(walk->reader);
    exd_prefetcher_free(walk->prefetcher);
    exd_inputs_clear(&walk->inputs);
    exd_file_set_clear(&walk->set);
}

static bool next_frame(exd_record_walk *walk, uint64_t end, exd_frame *frame, exd_error **error) {
    bool has_frame = false;
    *error = NULL;
    while (!*error && !has_frame && walk->position < end && exd_sequential_has_more(walk->reader))
        *error = exd_sequential_next_frame(walk->reader, frame, &has_frame);
    walk->position += has_frame;
    if (walk->progress.display.write && walk->position % RECORDS_PER_UPDATE == 1)
        exd_progress_update(&walk->progress, exd_sequential_bytes_read(walk->reader),
                            walk->position);
    return has_frame;
}

bool exd_record_walk_next(exd_record_walk *walk, exd_span *record, exd_error **error) {
    for (exd_frame frame; next_frame(walk, walk->limit, &frame, error);) {
        if (!frame.damage) {
            *record = frame.record;
            walk->run.kept_count++;
            return true;
        }
        *error = exd_skip_or_fail(&walk->run, &walk->progress, frame.damage);
        if (*error) break;
    }
    if (!*error) *error = exd_run_finish(&walk->run);
    return false;
}

exd_error *exd_record_walk_seek(exd_record_walk *walk, uint64_t position) {
    exd_error *error;
    for (exd_frame frame; next_frame(walk, position, &frame, &error);) exd_error_free(frame.damage);
    return error;
}
