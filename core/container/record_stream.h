/* A record file of any size and container, which is fed piece by piece and gives its frames in
 * bounded memory. It never waits for bytes, and must stay in place once it has been fed. */
#ifndef EXD_CONTAINER_RECORD_STREAM_H
#define EXD_CONTAINER_RECORD_STREAM_H

#include "container/container.h"

typedef struct exd_record_stream {
    exd_inflation_limits limits; /* They may be set before the stream is fed. */
    /* Where the input starts. Before the stream is fed, this may be set to a good record of a file
     * that can be resumed. */
    exd_origin start;
    exd_window input;
    exd_file_format format; /* Its container is NULL until the head has been fed. */
    void *parser;
} exd_record_stream;

/* `file` is for the origins, and outlives them. */
static inline exd_record_stream exd_record_stream_of(const char *file, exd_account *account) {
    return (exd_record_stream){.start.file = file, .input.buffer.account = account};
}

static inline bool exd_format_can_resume(exd_file_format format) {
    return format.container && format.container->resume && format.compression == EXD_UNCOMPRESSED;
}

void exd_record_stream_clear(exd_record_stream *stream);

/* exd_record_stream_next() of a stream that has no parser yet. */
bool exd_record_stream_start(exd_record_stream *stream, exd_frame *frame);

/* Gives the next frame, whose record is valid until the next call of any function here. False if
 * the file has ended, or else if it must be fed. Damage that names no record is a failure. */
static inline bool exd_record_stream_next(exd_record_stream *stream, exd_frame *frame) {
    return EXD_LIKELY(stream->parser)
               ? stream->format.container->next(stream->parser, &stream->input, frame)
               : exd_record_stream_start(stream, frame);
}

bool exd_record_stream_has_ended(const exd_record_stream *stream);
exd_parser_position exd_record_stream_position(const exd_record_stream *stream);

/* To feed a stream that needs it, write to this space, whose `data` is NULL without memory, and
 * then say how much was written. A size of 0 is the end of the file. */
exd_block exd_record_stream_space(exd_record_stream *stream);
void exd_record_stream_feed(exd_record_stream *stream, size_t size);

#endif
