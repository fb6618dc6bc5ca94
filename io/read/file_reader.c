#include "io/read/file_reader.h"

#include <inttypes.h>

#include "io/fs/path.h"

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

exd_error *exd_file_reader_open(exd_file_reader *reader) {
    if (reader->bytes) return NULL;
    const exd_file *file = reader->file;
    reader->frames = exd_record_stream_of(file->path, reader->account);
    exd_error *cause = file->fs->open(file, reader->options, &reader->bytes);
    if (!cause || cause->code == EXD_OUT_OF_MEMORY) return cause;
    return exd_error_first(exd_error_new(EXD_INTERNAL, "cannot read %s: %s",
                                         exd_path_text(file->path).text, cause->message),
                           cause);
}

void exd_file_reader_close(exd_file_reader *reader) {
    exd_record_stream_clear(&reader->frames);
    if (reader->bytes) reader->bytes->close(reader->bytes);
    reader->bytes = NULL;
    reader->has_ended = true;
}

static exd_error *feed(exd_file_reader *reader) {
    exd_window *input = &reader->frames.input;
    if (exd_window_defers(input, input->bytes.size)) return NULL;
    const exd_block space = exd_record_stream_space(&reader->frames);
    if (!space.data) return exd_error_out_of_memory();
    size_t size = 0;
    exd_error *error = exd_cancel_poll(reader->options.cancel);
    if (!error) error = reader->bytes->read(reader->bytes, space, &size);
    if (!error) exd_record_stream_feed(&reader->frames, size);
    reader->bytes_read += size;
    return error;
}

/* Withholds a frame that is before the range, or whose damage is a failure. */
static exd_error *check_frame(exd_file_reader *reader, const exd_frame *frame, bool *has_frame) {
    const bool is_failure = frame->damage && !exd_error_blames_record(frame->damage);
    reader->has_damage |= frame->damage != NULL;
    *has_frame = reader->frame_count++ >= reader->range.begin && !is_failure;
    if (is_failure) return frame->damage;
    if (!*has_frame) exd_error_free(frame->damage);
    return NULL;
}

exd_error *exd_file_reader_continue(exd_file_reader *reader, exd_frame *frame, bool *has_frame) {
    if (*has_frame) return check_frame(reader, frame, has_frame);
    exd_error *error = exd_file_reader_open(reader);
    if (error) return error;
    const bool has_range_ended = reader->frame_count == reader->range.end;
    if (!has_range_ended && !exd_record_stream_has_ended(&reader->frames))
        return exd_error_set_file(feed(reader), reader->file->path);
    exd_file_reader_close(reader);
    if (has_range_ended || reader->has_damage) return NULL;
    return exd_check_record_count(reader->file, reader->frame_count);
}
