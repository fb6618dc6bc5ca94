#include "io/read/slices.h"

#include "io/format/index_file.h"
#include "io/fs/path.h"
#include "io/read/count_files.h"

typedef struct counting {
    const exd_file_set *set;
    const exd_file *index_files;
    uint64_t *firsts; /* Until all are counted, the entry after a file's own has its count. */
} counting;

static exd_error *count_file(void *context, size_t number, const exd_count_options *options,
                             uint64_t *records) {
    const counting *self = context;
    const exd_file *file = &self->set->files[number];
    self->firsts[number + 1] = (uint64_t)file->expected_records;
    if (file->expected_records >= 0) return NULL;
    if (file->status.kind != EXD_REGULAR_FILE) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "%s can be read only once, so it cannot be counted for a slice",
                             exd_path_text(file->path).text);
    }
    exd_record_count count;
    exd_error *error = exd_count_records(file, &self->index_files[number], options, &count);
    self->firsts[number + 1] = *records = count.total;
    exd_record_count_clear(&count);
    return error;
}

/* Gives the first record of each file, and then the total. */
static exd_error *count_files(exd_file_set *set, uint64_t *firsts) {
    exd_file *index_files = exd_arena_alloc(&set->arena, set->count, sizeof *index_files);
    if (!index_files) return exd_error_out_of_memory();
    exd_error *error = exd_index_files_find(&set->lookups, set->files, set->count, EXD_ANY_INDEX,
                                            &set->arena, index_files);
    if (error) return error;
    error = exd_count_files((exd_count_loop){
        .list = exd_file_list_of(set),
        .index_files = index_files,
        .context = &(counting){.set = set, .index_files = index_files, .firsts = firsts},
        .count = count_file,
    });
    firsts[0] = 0;
    for (size_t i = 0; !error && i < set->count; i++)
        firsts[i + 1] = exd_size_min(firsts[i] + firsts[i + 1], INT64_MAX);
    return error;
}

/* Each file that a slice touches is added to `files`, and its range to `ranges`. */
static exd_error *add_parts(const exd_file_set *set, const exd_slice *slice, const uint64_t *firsts,
                            exd_file_array *files, exd_record_range *ranges) {
    exd_record_range all;
    exd_error *error = exd_slice_range(slice, firsts, &all);
    for (size_t i = slice->first_file; !error && i < slice->end_file; i++) {
        const uint64_t begin = exd_size_max(all.begin, firsts[i]);
        const uint64_t end = exd_size_min(all.end, firsts[i + 1]);
        if (begin >= end) continue;
        /* A file that is read to its end has its count checked. */
        ranges[exd_array_count(files)] = (exd_record_range){
            .begin = begin - firsts[i], .end = end < firsts[i + 1] ? end - firsts[i] : UINT64_MAX};
        if (!exd_array_push(files, set->files[i])) error = exd_error_out_of_memory();
    }
    return error;
}

exd_error *exd_apply_slices(exd_file_set *set) {
    const size_t slice_count = exd_array_count(&set->slices);
    if (slice_count == 0) return NULL;
    uint64_t *firsts = exd_arena_alloc(&set->arena, set->count + 1, sizeof *firsts);
    exd_record_range *ranges =
        exd_arena_alloc(&set->arena, exd_size_mul(set->count, slice_count), sizeof *ranges);
    if (!firsts || !ranges) return exd_error_out_of_memory();

    exd_file_array files = {0};
    exd_error *error = count_files(set, firsts);
    for (size_t i = 0; !error && i < slice_count; i++)
        error = add_parts(set, &set->slices.items[i], firsts, &files, ranges);
    exd_array_clear(&set->slices);
    exd_array_clear(&set->storage);
    set->storage = files;
    set->files = files.items;
    set->count = exd_array_count(&files);
    set->ranges = ranges;
    return error;
}
