#include "io/read/sequential.h"

#include <stdlib.h>

enum { MOST_FILES_AHEAD = 8, MOST_BYTES_AHEAD = 16 << 20 };

struct exd_sequential_reader {
    exd_file_list list;
    size_t file_number;
    size_t last_batch_bytes;
    bool has_limit;

    exd_frame_queue *current; /* NULL between files. */
    exd_file_reader *bypass;  /* Of that queue, once it can be bypassed. */
    exd_file_format format;   /* Of the latest file that was left. */
    uint64_t bytes_before;    /* What was read of the files before the current one. */

    /* The next files, which are being inflated, or whose first bytes are on their way. */
    exd_frame_queue *ahead[MOST_FILES_AHEAD];
    size_t ahead_count;
    uint64_t ahead_end; /* The bytes that will have been read at the end of the last of them. */
};

exd_error *exd_file_list_check(exd_file_list list) {
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < list.count; i++) {
        const exd_file *file = &list.files[i];
        if (file->fs->check_access) error = file->fs->check_access(file);
    }
    return error;
}

uint64_t exd_file_list_bytes(exd_file_list list) {
    uint64_t total = 0;
    for (size_t i = 0; i < list.count; i++) {
        if (list.files[i].status.kind != EXD_REGULAR_FILE) return 0;
        total += list.files[i].status.size;
    }
    return total;
}

bool exd_file_list_may_stall(exd_file_list list) {
    for (size_t i = 0; i < list.count; i++)
        if (list.files[i].fs->may_stall) return true;
    return false;
}

/* ---- The reader ---- */

exd_error *exd_sequential_open_unchecked(exd_file_list list, exd_sequential_reader **out) {
    *out = malloc(sizeof **out);
    if (!*out) return exd_error_out_of_memory();
    **out = (exd_sequential_reader){.list = list, .has_limit = list.record_limit != SIZE_MAX};
    return NULL;
}

exd_error *exd_sequential_open(exd_file_list list, exd_sequential_reader **out) {
    *out = NULL;
    exd_error *error = exd_file_list_check(list);
    return error ? error : exd_sequential_open_unchecked(list, out);
}

void exd_sequential_free(exd_sequential_reader *reader) {
    if (!reader) return;
    while (reader->ahead_count > 0) exd_frame_queue_free(reader->ahead[--reader->ahead_count]);
    exd_frame_queue_free(reader->current);
    free(reader);
}

bool exd_sequential_has_more(const exd_sequential_reader *reader) {
    return reader->file_number < reader->list.count && reader->list.record_limit > 0;
}

size_t exd_sequential_file_number(const exd_sequential_reader *reader) {
    return reader->file_number;
}

exd_file_format exd_sequential_format(const exd_sequential_reader *reader) {
    return reader->current ? exd_frame_queue_progress(reader->current).format : reader->format;
}

uint64_t exd_sequential_bytes_read(const exd_sequential_reader *reader) {
    return reader->bytes_before +
           (reader->current ? exd_frame_queue_progress(reader->current).bytes_read : 0);
}

/* ---- Files ---- */

static exd_frame_queue *new_queue(exd_sequential_reader *reader, size_t number) {
    const exd_file_list *list = &reader->list;
    const exd_file_reader file = {
        .file = &list->files[number],
        .range = list->ranges ? list->ranges[number] : (exd_record_range){.end = UINT64_MAX},
        .options = {.cancel = list->cancel,
                    .refuses_change = list->refuses_change,
                    .bytes_before = list->bytes_before + exd_sequential_bytes_read(reader)}};
    return exd_frame_queue_new(list->prefetcher, file);
}

/* The files after a compressed one are likely to be compressed too. With a limit on the records,
 * they may never be wanted. */
static bool is_worth_prefetching(const exd_sequential_reader *reader, const exd_file *file) {
    return exd_can_prefetch(reader->list.prefetcher, file) && !reader->has_limit &&
           exd_sequential_format(reader).compression != EXD_UNCOMPRESSED;
}

/* Otherwise each remote file would begin with the wait for a request. As in a stream, no more is
 * asked for ahead than has been read. */
static bool is_worth_requesting(const exd_sequential_reader *reader, const exd_file *file) {
    const uint64_t bytes = exd_sequential_bytes_read(reader);
    return file->fs->background && !reader->list.ranges &&
           reader->ahead_end < bytes + exd_size_min(bytes, MOST_BYTES_AHEAD);
}

/* A file that fails to open here is tried again in its turn, which reports the failure. */
static void start_next_files(exd_sequential_reader *reader) {
    for (size_t number = reader->file_number + 1 + reader->ahead_count;
         number < reader->list.count && reader->ahead_count < MOST_FILES_AHEAD; number++) {
        const exd_file *file = &reader->list.files[number];
        const bool is_prefetched = is_worth_prefetching(reader, file);
        if (!is_prefetched && !is_worth_requesting(reader, file)) return;
        exd_frame_queue *queue = new_queue(reader, number);
        if (!queue) return;
        reader->ahead[reader->ahead_count++] = queue;
        reader->ahead_end += file->status.size;
        if (is_prefetched) {
            exd_frame_queue_prioritise(queue, EXD_WANTED_LATER);
        } else {
            exd_error_free(exd_file_reader_open(exd_frame_queue_bypass(queue)));
        }
    }
}

/* NULL if the current file was not started ahead. */
static exd_frame_queue *take_ahead(exd_sequential_reader *reader) {
    if (reader->ahead_count == 0) return NULL;
    exd_frame_queue *queue = reader->ahead[0];
    reader->ahead_count--;
    for (size_t i = 0; i < reader->ahead_count; i++) reader->ahead[i] = reader->ahead[i + 1];
    return queue;
}

static exd_error *enter_file(exd_sequential_reader *reader) {
    reader->current = take_ahead(reader);
    if (!reader->current) {
        reader->ahead_end =
            reader->bytes_before + reader->list.files[reader->file_number].status.size;
        reader->current = new_queue(reader, reader->file_number);
    }
    if (!reader->current) return exd_error_out_of_memory();
    exd_frame_queue_prioritise(reader->current, reader->list.priority);
    return NULL;
}

void exd_sequential_skip_file(exd_sequential_reader *reader) {
    reader->format = exd_sequential_format(reader);
    reader->bytes_before = exd_sequential_bytes_read(reader);
    exd_frame_queue_free(reader->current ? reader->current : take_ahead(reader));
    reader->current = NULL;
    reader->bypass = NULL;
    reader->file_number++;
}

/* ---- Frames ---- */

/* It may give no frame, as exd_file_reader_next() may. */
static EXD_INLINE exd_error *try_frame(exd_sequential_reader *reader, exd_frame *frame,
                                       bool *has_frame) {
    if (EXD_LIKELY(reader->bypass)) return exd_file_reader_next(reader->bypass, frame, has_frame);
    *has_frame = false;
    return reader->current ? exd_frame_queue_next(reader->current, frame, has_frame)
                           : enter_file(reader);
}

/* Goes on after try_frame() has given no frame, and has returned `error`. */
EXD_NOINLINE static exd_error *retry_frame(exd_sequential_reader *reader, exd_error *error,
                                           exd_frame *frame, bool *has_frame) {
    while (!*has_frame && reader->current) {
        if (exd_frame_queue_progress(reader->current).has_ended) exd_sequential_skip_file(reader);
        if (error || !reader->current) return error;
        reader->bypass = exd_frame_queue_bypass(reader->current);
        start_next_files(reader);
        error = try_frame(reader, frame, has_frame);
    }
    if (*has_frame) start_next_files(reader); /* The first frame shows the file's format. */
    return error;
}

exd_error *exd_sequential_next_frame(exd_sequential_reader *reader, exd_frame *frame,
                                     bool *has_frame) {
    exd_error *error = try_frame(reader, frame, has_frame);
    return EXD_LIKELY(*has_frame) ? NULL : retry_frame(reader, error, frame, has_frame);
}

/* ---- Batches ---- */

/* Records are verified in the stream, while they are in the cache, and copied once. */
static exd_error *fill_batch(exd_sequential_reader *reader, exd_batch_limits limits,
                             exd_record_batch *batch) {
    exd_record_batch_expect(batch, exd_size_min(reader->last_batch_bytes, limits.bytes));
    limits.records = exd_size_min(limits.records, reader->list.record_limit);
    exd_error *error = NULL;
    for (bool has_frame = true; !error && has_frame && !exd_record_batch_is_full(batch, limits);) {
        exd_frame frame;
        error = exd_sequential_next_frame(reader, &frame, &has_frame);
        if (has_frame) error = exd_record_batch_copy(batch, &frame);
    }
    reader->list.record_limit -= exd_record_list_count(&batch->list);
    reader->last_batch_bytes = batch->storage.size;
    exd_record_batch_finish(batch);
    return error;
}

exd_error *exd_sequential_next_batch(exd_sequential_reader *reader, exd_batch_limits limits,
                                     exd_record_batch *batch, exd_batch_source *source) {
    const size_t number = reader->file_number;
    exd_error *error = fill_batch(reader, limits, batch);
    *source = (exd_batch_source){.file = &reader->list.files[number],
                                 .format = exd_sequential_format(reader),
                                 .ends_file = reader->file_number > number,
                                 .bytes_read = exd_sequential_bytes_read(reader)};
    return error;
}
