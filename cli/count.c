/* exampled count: the number of records in each file, and in all. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/spec_flags.h"
#include "io/fs/path.h"
#include "io/read/count.h"

/* The totals of the files that have been counted. */
typedef struct totals {
    exd_progress progress;
    uint64_t bytes, records;
    exd_losses damaged;
} totals;

static void show_progress(void *context, uint64_t bytes, uint64_t records) {
    totals *done = context;
    exd_progress_update(&done->progress, done->bytes + bytes, done->records + records);
}

static void print_file(const char *path, uint64_t records) {
    const exd_span name = exd_span_of(path);
    printf("%" PRIu64 "\t%s\n", records, exd_is_printable(name) ? path : exd_quote_path(path).text);
}

static void print_damage(const exd_record_count *count) {
    if (!count->first_damage) return;
    exd_error *damage = exd_error_in_file(exd_error_copy(count->first_damage));
    const uint64_t total = exd_losses_total(&count->damaged);
    if (total > 1) damage = exd_error_wrap(damage, "the first of %" PRIu64 " in its file", total);
    (void)exd_report(damage);
}

static exd_error *count_file(exd_count_options *options, const exd_file *file, bool is_listed) {
    totals *done = options->context;
    exd_record_count count;
    show_progress(done, 0, 0);
    exd_error *error = exd_count_records(file, options, &count);
    exd_progress_erase(&done->progress);
    print_damage(&count);
    if (!error && is_listed) print_file(file->path, count.good);
    done->bytes += file->status.size;
    done->records += count.good;
    exd_losses_merge(&done->damaged, &count.damaged);
    exd_record_count_clear(&count);
    return error;
}

static exd_error *count_files(const exd_file_set *set) {
    const exd_file_list files = exd_file_list_of(set);
    totals done = {.progress = exd_progress_start("counting", exd_file_list_bytes(files))};
    exd_count_options options = {.bytes_to_verify = EXD_BYTES_WORTH_VERIFYING,
                                 .show_progress = show_progress,
                                 .context = &done};
    exd_error *error = exd_file_list_check(files);
    for (size_t i = 0; !error && i < set->count; i++)
        error = count_file(&options, &set->files[i], set->count > 1);
    if (error) return error;
    printf("%" PRIu64 "\n", done.records);
    if (exd_losses_total(&done.damaged) == 0) return NULL;
    return exd_error_new(
        EXD_CORRUPT_FILE,
        "the count leaves out %s; \"exampled copy --on-error skip\" saves the rest",
        exd_losses_text(&done.damaged, "damaged record").text);
}

static int run(const exd_arguments *arguments) {
    exd_file_set set = {0};
    exd_error *error = exd_resolve_operands(arguments, &set);
    if (!error) error = count_files(&set);
    exd_file_set_clear(&set);
    return exd_report(error);
}

const exd_command exd_count_command = {
    .name = "count",
    .operands = "FILE...",
    .summary = "Count the records of TFRecord or ArrayRecord files",
    .details = "The last line is the total alone. An index, or the headers of a plain file, "
               "spare reading\n"
               "its records; \"exampled inspect\" verifies them all.",
    .flags = (const exd_flag[]){EXD_SPLIT_FLAG, {0}},
    .run = run,
};
