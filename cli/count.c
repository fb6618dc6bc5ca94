/* exampled count: the number of records in each file, and in all. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/progress.h"
#include "cli/spec_flags.h"
#include "io/format/index_file.h"
#include "io/fs/path.h"
#include "io/read/count_files.h"

/* The files are counted on several threads, and reported in order on the caller's. */
typedef struct counting {
    const exd_file_set *set;
    exd_file *index_files;
    exd_record_count *counts;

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
    if (total > 1)
        damage = exd_error_wrap(damage, "the first of %" PRIu64 " faults in its file", total);
    (void)exd_report(damage);
}

static exd_error *count_file(void *context, size_t number, const exd_count_options *options,
                             uint64_t *records) {
    counting *self = context;
    exd_record_count count; /* Neighbours in the array would share a cache line. */
    exd_error *error =
        exd_count_records(&self->set->files[number], &self->index_files[number], options, &count);
    exd_block_index_clear(&count.index);
    self->counts[number] = count;
    *records = count.good;
    return error;
}

static void report_file(void *context, size_t number) {
    counting *self = context;
    exd_record_count *count = &self->counts[number];
    print_damage(count);
    if (self->set->count > 1) print_file(self->set->files[number].path, count->good);
    self->reported++;
    self->records += count->good;
    exd_losses_merge(&self->damaged, &count->damaged);
    exd_record_count_clear(count);
}

static exd_error *count_each(counting *self) {
    const exd_file_set *set = self->set;
    for (size_t i = 0; i < set->count; i++) self->counts[i] = (exd_record_count){0};
    exd_file_list list = exd_file_list_of(set);
    list.progress = exd_terminal_display();
    exd_error *error = exd_count_files((exd_count_loop){.list = list,
                                                        .index_files = self->index_files,
                                                        .verifies_indexes = true,
                                                        .context = self,
                                                        .count = count_file,
                                                        .finish = report_file});
    if (self->reported < set->count) print_damage(&self->counts[self->reported]);
    for (size_t i = self->reported; i < set->count; i++) exd_record_count_clear(&self->counts[i]);
    return error;
}

static exd_error *count_files(exd_file_set *set) {
    counting all = {.set = set,
                    .index_files =
                        exd_arena_alloc(&set->arena, set->count, sizeof *all.index_files),
                    .counts = exd_arena_alloc(&set->arena, set->count, sizeof *all.counts)};
    if (!all.index_files || !all.counts) return exd_error_out_of_memory();
    exd_error *error = exd_file_list_check(exd_file_list_of(set));
    if (!error)
        error = exd_index_files_find(&set->lookups, set->files, set->count, EXD_ANY_INDEX,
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
