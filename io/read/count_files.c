#include "io/read/count_files.h"

#include <stdlib.h>

#include "io/format/detect.h"
#include "io/format/index_file.h"
#include "io/read/count_index.h"
#include "io/sys/machine.h"
#include "io/sys/parallel.h"

enum {
    DOWNLOADS_AT_ONCE = 16,
    /* Record files up to this total size are so quick to read that their indexes are verified. */
    BYTES_WORTH_VERIFYING = 256 << 20,
};

/* ---- One file ---- */

/* The index file, if the format takes one of its kind. */
static const exd_file *usable_index(const exd_file *file, exd_file_format format,
                                    const exd_file *index_file) {
    static const exd_file none;
    const exd_index_kind kind = format.is_seekable ? EXD_OFFSET_INDEX : EXD_COUNT_INDEX;
    const bool is_usable = index_file->path && exd_has_index_files(format.container) &&
                           exd_index_kind_of(index_file->path, file->path) == kind;
    return is_usable ? index_file : &none;
}

exd_error *exd_count_records(const exd_file *file, const exd_file *index_file,
                             const exd_count_options *options, exd_record_count *out) {
    if (file->status.kind != EXD_REGULAR_FILE || options->range)
        return exd_count_sequential(file, options, out);
    *out = (exd_record_count){0};
    exd_file_format format = {0};
    exd_error *error = exd_detect_format(file, &format);
    if (error) return error;
    index_file = usable_index(file, format, index_file);
    if (format.is_seekable)
        return exd_count_seekable(file, format.container, index_file, options, out);
    return options->verifies_index ? exd_count_sequential(file, options, out)
                                   : exd_count_by_index(file, index_file, options, out);
}

/* ---- Several at once ---- */

typedef struct counting {
    exd_count_loop loop;
    bool *verifies_index; /* For each file. */
    exd_shared_progress progress;
    exd_cancel cancel;
} counting;

static void choose_indexes_to_verify(counting *self) {
    uint64_t bytes_left = BYTES_WORTH_VERIFYING;
    for (size_t i = 0; i < self->loop.list.count; i++) {
        const exd_file *file = &self->loop.list.files[i];
        self->verifies_index[i] = self->loop.index_files[i].path && file->fs->has_cheap_reads &&
                                  file->status.size <= bytes_left;
        if (self->verifies_index[i]) bytes_left -= file->status.size;
    }
}

static exd_error *count_file(void *context, size_t number) {
    counting *self = context;
    const exd_file_list *list = &self->loop.list;
    exd_progress_part part = {.whole = &self->progress};
    const exd_count_options options = {.cancel = self->cancel,
                                       .range = list->ranges ? &list->ranges[number] : NULL,
                                       .verifies_index = self->verifies_index[number],
                                       .progress = &part};
    uint64_t records = 0;
    exd_error *error = self->loop.count(self->loop.context, number, &options, &records);
    if (!error) exd_progress_part_finish(&part, list->files[number].status.size, records);
    return error;
}

static void finish_file(void *context, size_t number) {
    counting *self = context;
    exd_progress_erase(&self->progress.bar);
    self->loop.finish(self->loop.context, number);
}

/* A download holds some MiB, so there are fewer of those than of requests for indexes. */
size_t exd_count_threads(const exd_file *files, const exd_file *index_files, size_t count) {
    if (count < 2) return 1;
    size_t calls = 0, most = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        if (files[i].status.kind != EXD_REGULAR_FILE) return 1; /* Two names may be one pipe. */
        calls = exd_size_max(calls, files[i].fs->calls_at_once);
        if (!index_files[i].path) most = DOWNLOADS_AT_ONCE;
    }
    return exd_size_max(exd_size_min(calls, most), exd_machine_cores());
}

exd_error *exd_count_files(exd_count_loop loop) {
    const exd_file_list list = loop.list;
    counting self = {.loop = loop,
                     .verifies_index = calloc(list.count + 1, sizeof *self.verifies_index)};
    if (!self.verifies_index) return exd_error_out_of_memory();
    if (loop.verifies_indexes) choose_indexes_to_verify(&self);
    const exd_progress bar = exd_progress_on(list.progress, "counting", exd_file_list_bytes(list));
    self.cancel = exd_shared_progress_init(&self.progress, bar, list.cancel);
    exd_error *error = exd_parallel_run((exd_parallel_loop){
        .count = list.count,
        .threads = exd_count_threads(list.files, loop.index_files, list.count),
        .context = &self,
        .run = count_file,
        .finish = loop.finish ? finish_file : NULL,
        .cancel = self.cancel,
    });
    exd_progress_erase(&self.progress.bar);
    free(self.verifies_index);
    return error;
}
