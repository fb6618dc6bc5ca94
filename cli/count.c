/* exampled count: the number of records in each file, and in all. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/spec_flags.h"
#include "io/format/index_file.h"
#include "io/fs/path.h"
#include "io/read/count.h"
#include "io/sys/parallel.h"

typedef struct counted_file {
    bool verifies_index;
    exd_record_count count;
} counted_file;

/* The files are counted on several threads, and reported in order on the caller's. */
typedef struct counting {
    const exd_file_set *set;
    exd_file *index_files;
    counted_file *files;
    exd_shared_progress progress;
    exd_cancel cancel;

    size_t reported;
    uint64_t records;
    exd_losses damaged;
} counting;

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

static exd_error *count_file(void *context, size_t number) {
    counting *self = context;
    const exd_file *file = &self->set->files[number];
    counted_file *counted = &self->files[number];
    const exd_record_range *ranges = self->set->ranges;
    exd_progress_part part = {.whole = &self->progress};
    const exd_count_options options = {.cancel = self->cancel,
                                       .range = ranges ? &ranges[number] : NULL,
                                       .verifies_index = counted->verifies_index,
                                       .progress = &part};
    exd_record_count count; /* Neighbours in the array would share a cache line. */
    exd_error *error = exd_count_records(file, &self->index_files[number], &options, &count);
    exd_block_index_clear(&count.index);
    exd_progress_part_finish(&part, file->status.size, count.good);
    counted->count = count;
    return error;
}

static void report_file(void *context, size_t number) {
    counting *self = context;
    exd_record_count *count = &self->files[number].count;
    exd_progress_erase(&self->progress.bar);
    print_damage(count);
    if (self->set->count > 1) print_file(self->set->files[number].path, count->good);
    self->reported++;
    self->records += count->good;
    exd_losses_merge(&self->damaged, &count->damaged);
    exd_record_count_clear(count);
}

static exd_error *count_each(counting *self) {
    const exd_file_set *set = self->set;
    size_t bytes_left = EXD_BYTES_WORTH_VERIFYING;
    for (size_t i = 0; i < set->count; i++) {
        self->files[i] = (counted_file){.verifies_index = exd_is_worth_verifying(
                                            &set->files[i], &self->index_files[i], &bytes_left)};
    }
    exd_error *error = exd_parallel_run((exd_parallel_loop){
        .count = set->count,
        .threads = exd_count_threads(set->files, self->index_files, set->count),
        .context = self,
        .run = count_file,
        .finish = report_file,
        .cancel = self->cancel,
    });
    exd_progress_erase(&self->progress.bar);
    if (self->reported < set->count) print_damage(&self->files[self->reported].count);
    for (size_t i = self->reported; i < set->count; i++)
        exd_record_count_clear(&self->files[i].count);
    return error;
}

static exd_error *count_files(exd_file_set *set) {
    const exd_file_list files = exd_file_list_of(set);
    counting all = {.set = set,
                    .index_files =
                        exd_arena_alloc(&set->arena, set->count, sizeof *all.index_files),
                    .files = exd_arena_alloc(&set->arena, set->count, sizeof *all.files)};
    all.cancel = exd_shared_progress_init(
        &all.progress, exd_progress_start("counting", exd_file_list_bytes(files)), files.cancel);
    if (!all.index_files || !all.files) return exd_error_out_of_memory();
    exd_error *error = exd_file_list_check(files);
    if (!error)
        error = exd_index_files_find(&set->lookups, set->files, set->count, EXD_OFFSET_INDEX,
                                     &set->arena, all.index_files);
    if (!error) error = count_each(&all);
    if (error) return error;
    printf("%" PRIu64 "\n", all.records);
    if (exd_losses_total(&all.damaged) == 0) return NULL;
    return exd_error_new(
        EXD_CORRUPT_FILE,
        "the count leaves out %s; \"exampled copy --on-error skip\" saves the rest",
        exd_losses_text(&all.damaged, "damaged record").text);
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
    .summary = "Count the records in record files",
    .details =
        "The last line is the total. Counting may not read every record; to find all damage, run\n"
        "\"exampled inspect\".\n" EXD_FILE_HELP,
    .flags = (const exd_flag[]){EXD_SPLIT_FLAG, {0}},
    .run = run,
};
