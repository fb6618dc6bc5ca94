/* Reads the frames of one record file, whatever its file system and container. */
#ifndef EXD_IO_READ_FILE_READER_H
#define EXD_IO_READ_FILE_READER_H

#include "container/record_stream.h"
#include "io/fs/fs.h"
#include "io/resolve/slice.h"

/* For one thread at a time. Set the first four members, and no other. It must stay in place. */
typedef struct exd_file_reader {
    const exd_file *file;
    exd_record_range range; /* The frames to give. */
    exd_stream_options options;
    exd_account *account; /* For its buffers. */

    exd_byte_stream *bytes; /* NULL unless the file is open. */
    exd_record_stream frames;
    uint64_t frame_count;
    uint64_t bytes_read; /* Before any inflating. */
    bool has_damage, has_ended;
} exd_file_reader;

/* Opens the file before it is read. After a failure, reading tries again. */
EXD_MUST_CHECK exd_error *exd_file_reader_open(exd_file_reader *reader);
void exd_file_reader_close(exd_file_reader *reader);

/* The part of exd_file_reader_next() for all but a good frame that was in view. */
EXD_MUST_CHECK exd_error *exd_file_reader_continue(exd_file_reader *reader, exd_frame *frame,
                                                   bool *has_frame);

/* Gives the next frame, which is valid until the next call. It may give none, having read one piece
 * of the file instead, so call it until `has_ended`. The file is closed by then. */
EXD_MUST_CHECK static inline exd_error *exd_file_reader_next(exd_file_reader *reader,
                                                             exd_frame *frame, bool *has_frame) {
    *has_frame = reader->bytes && reader->frame_count < reader->range.end &&
                 exd_record_stream_next(&reader->frames, frame);
    if (EXD_UNLIKELY(!*has_frame || frame->damage || reader->frame_count < reader->range.begin))
        return exd_file_reader_continue(reader, frame, has_frame);
    reader->frame_count++;
    return NULL;
}

/* The error of a file that has been read to its end without damage, if it should have another
 * number of records. It names no record, so it cannot be skipped. */
EXD_MUST_CHECK exd_error *exd_check_record_count(const exd_file *file, uint64_t count);

#endif
