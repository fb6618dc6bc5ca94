#include "io/read/sequential.h"

#include <inttypes.h>
#include <stdlib.h>

#include "container/record_stream.h"
#include "io/fs/path.h"

enum { MOST_FILES_AHEAD = 8, MOST_BYTES_AHEAD = 16 << 20 };

struct exd_sequential_reader {
    exd_file_list list;
    size_t file_number;
    uint64_t bytes_read;
    size_t last_batch_bytes;
    atomic_bool is_cancelled;

    /* The next files, whose first bytes are on their way. */
    exd_byte_stream *ahead[MOST_FILES_AHEAD];
    size_t ahead_count;
    uint64_t opened_end; /* What `bytes_read` will be at the end of the last file that is open. */

    /* Of the current file. */
    exd_byte_stream *bytes; /* NULL until it is open. */
    exd_record_stream frames;
    uint64_t frame_count;
    exd_record_range range; /* The frames to give. */
    bool has_damage;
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

exd_error *exd_check_record_count(const exd_file *file, uint64_t count) {
    if (file->expected_records < 0 || count == (uint64_t)file->expected_records) return NULL;
    exd_location location = EXD_NOWHERE;
    location.file = file->path;
    const bool is_short = count < (uint64_t)file->expected_records;
    return exd_error_at(location, is_short ? EXD_TRUNCATED_FILE : EXD_CORRUPT_FILE,
                        "it has %s, but dataset_info.json says %" PRId64 "%s",
                        exd_count_text(count, "record").text, file->expected_records,
                        is_short ? "; its download may have been cut" : "");
}

/* ---- The reader ---- */

exd_error *exd_sequential_open(exd_file_list list, exd_sequential_reader **out) {
    *out = NULL;
    exd_error *error = exd_file_list_check(list);
    if (error) return error;
    *out = malloc(sizeof **out);
    if (!*out) return exd_error_out_of_memory();
    **out = (exd_sequential_reader){.list = list};
    return NULL;
}

void exd_sequential_cancel(exd_sequential_reader *reader) {
    if (reader) reader->is_cancelled = true;
}

static void close_file(exd_sequential_reader *reader) {
    exd_record_stream_clear(&reader->frames);
    if (reader->bytes) reader->bytes->close(reader->bytes);
    reader->bytes = NULL;
}

void exd_sequential_free(exd_sequential_reader *reader) {
    if (!reader) return;
    close_file(reader);
    for (size_t i = 0; i < reader->ahead_count; i++) reader->ahead[i]->close(reader->ahead[i]);
    free(reader);
}

bool exd_sequential_has_more(const exd_sequential_reader *reader) {
    return reader->file_number < reader->list.count && reader->list.record_limit > 0;
}

size_t exd_sequential_file_number(const exd_sequential_reader *reader) {
    return reader->file_number;
}

uint64_t exd_sequential_bytes_read(const exd_sequential_reader *reader) {
    return reader->bytes_read;
}

/* ---- Frames ---- */

static exd_error *poll_cancellation(void *context) {
    const exd_sequential_reader *reader = context;
    if (reader->is_cancelled) return exd_error_new(EXD_INTERNAL, "reading was cancelled");
    return exd_cancel_poll(reader->list.cancel);
}

static exd_error *open_stream(exd_sequential_reader *reader, const exd_file *file,
                              exd_byte_stream **out) {
    const exd_stream_options options = {.cancel = {.poll = poll_cancellation, .context = reader},
                                        .refuses_change = reader->list.refuses_change,
                                        .bytes_before =
                                            reader->list.bytes_before + reader->bytes_read};
    exd_error *cause = file->fs->open(file, options, out);
    if (!cause) reader->opened_end += file->status.size;
    if (!cause || cause->code == EXD_OUT_OF_MEMORY) return cause;
    return exd_error_first(exd_error_new(EXD_INTERNAL, "cannot read %s: %s",
                                         exd_path_text(file->path).text, cause->message),
                           cause);
}

/* The file that is to be opened ahead, or NULL. Otherwise each remote file would begin with the
 * wait for a request. As in a stream, no more is asked for ahead than has been read. */
static const exd_file *file_to_open_ahead(const exd_sequential_reader *reader) {
    const size_t number = reader->file_number + 1 + reader->ahead_count;
    if (number == reader->list.count || reader->ahead_count == MOST_FILES_AHEAD ||
        reader->list.ranges)
        return NULL;
    const exd_file *file = &reader->list.files[number];
    const uint64_t horizon =
        reader->bytes_read + exd_size_min(reader->bytes_read, MOST_BYTES_AHEAD);
    return file->fs->background && reader->opened_end < horizon ? file : NULL;
}

/* A file that fails here is tried again in its turn, which reports the failure. */
static void open_ahead(exd_sequential_reader *reader) {
    exd_error *error = NULL;
    for (const exd_file *file; !error && (file = file_to_open_ahead(reader));) {
        error = open_stream(reader, file, &reader->ahead[reader->ahead_count]);
        if (!error) reader->ahead_count++;
    }
    exd_error_free(error);
}

static exd_error *open_file(exd_sequential_reader *reader, const exd_file *file) {
    reader->frames = exd_record_stream_of(file->path, NULL);
    reader->frame_count = 0;
    reader->range = reader->list.ranges ? reader->list.ranges[reader->file_number]
                                        : (exd_record_range){.end = UINT64_MAX};
    reader->has_damage = false;
    if (reader->ahead_count == 0) {
        reader->opened_end = reader->bytes_read;
        return open_stream(reader, file, &reader->bytes);
    }
    reader->bytes = reader->ahead[0];
    reader->ahead_count--;
    for (size_t i = 0; i < reader->ahead_count; i++) reader->ahead[i] = reader->ahead[i + 1];
    return NULL;
}

static exd_error *feed(exd_sequential_reader *reader) {
    const exd_block space = exd_record_stream_space(&reader->frames);
    if (!space.data) return exd_error_out_of_memory();
    size_t size = 0;
    exd_error *error = poll_cancellation(reader);
    if (!error) error = reader->bytes->read(reader->bytes, space, &size);
    if (!error) exd_record_stream_feed(&reader->frames, size);
    reader->bytes_read += size;
    if (!error) open_ahead(reader);
    return error;
}

static void next_file(exd_sequential_reader *reader) {
    close_file(reader);
    reader->file_number++;
}

/* Feeds the file until it gives a frame or ends, and handles damage. */
static exd_error *complete_frame(exd_sequential_reader *reader, const exd_file *file,
                                 exd_frame *frame, bool *has_frame) {
    while (!*has_frame) {
        if (exd_record_stream_has_ended(&reader->frames)) {
            next_file(reader);
            return reader->has_damage ? NULL : exd_check_record_count(file, reader->frame_count);
        }
        exd_error *error = exd_error_set_file(feed(reader), file->path);
        if (error) return error;
        *has_frame = exd_record_stream_next(&reader->frames, frame);
    }
    reader->frame_count++;
    if (!frame->damage) return NULL;
    reader->has_damage = true;
    *has_frame = exd_error_blames_record(frame->damage);
    return *has_frame ? NULL : frame->damage;
}

/* Also opens the file, and keeps to its range. */
EXD_NOINLINE static exd_error *next_frame_slowly(exd_sequential_reader *reader, exd_frame *frame,
                                                 bool *has_frame) {
    const exd_file *file = &reader->list.files[reader->file_number];
    exd_error *error = reader->bytes ? NULL : open_file(reader, file);
    if (!error && reader->frame_count == reader->range.end) {
        next_file(reader);
        return NULL;
    }
    if (!error) error = complete_frame(reader, file, frame, has_frame);
    while (!error && *has_frame && reader->frame_count <= reader->range.begin) {
        exd_error_free(frame->damage);
        *has_frame = exd_record_stream_next(&reader->frames, frame);
        error = complete_frame(reader, file, frame, has_frame);
    }
    return error;
}

exd_error *exd_sequential_next_frame(exd_sequential_reader *reader, exd_frame *frame,
                                     bool *has_frame) {
    *has_frame = reader->bytes && reader->frame_count < reader->range.end &&
                 exd_record_stream_next(&reader->frames, frame);
    if (EXD_UNLIKELY(!*has_frame || frame->damage))
        return next_frame_slowly(reader, frame, has_frame);
    reader->frame_count++;
    return NULL;
}

exd_file_format exd_sequential_format(const exd_sequential_reader *reader) {
    return reader->frames.format;
}

/* ---- Batches ---- */

/* Records are verified in the stream, while they are in the cache, and copied once. */
static exd_error *fill_batch(exd_sequential_reader *reader, exd_batch_limits limits,
                             exd_record_batch *batch) {
    /* Batches are much alike, so this spares the copies that growing would make. */
    const size_t likely = exd_size_min(reader->last_batch_bytes, limits.bytes);
    if (!exd_buffer_reserve(&batch->storage, likely + likely / 8 + 1))
        return exd_account_error(batch->storage.account);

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
                                 .format = reader->frames.format,
                                 .ends_file = reader->file_number > number,
                                 .bytes_read = reader->bytes_read};
    return error;
}
