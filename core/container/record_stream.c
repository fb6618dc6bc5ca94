#include "container/record_stream.h"

void exd_record_stream_clear(exd_record_stream *stream) {
    if (stream->parser) stream->format.container->parser_free(stream->parser);
    stream->parser = NULL;
    exd_window_clear(&stream->input);
}

bool exd_record_stream_start(exd_record_stream *stream, exd_frame *frame) {
    if (stream->format.container || exd_window_awaits(&stream->input, EXD_HEAD_SIZE)) return false;
    stream->format = exd_file_format_of(stream->input.bytes);
    const exd_container *container = stream->format.container;
    const exd_parser_options options = {.file = stream->start.file,
                                        .account = stream->input.buffer.account,
                                        .limits = stream->limits};
    stream->parser = container->parser_new(&stream->format, &options);
    if (stream->parser && stream->start.offset > 0 && exd_format_can_resume(stream->format))
        container->resume(stream->parser, stream->start);
    if (stream->parser) return container->next(stream->parser, &stream->input, frame);
    *frame = (exd_frame){.origin.file = stream->start.file, .damage = exd_error_out_of_memory()};
    return true;
}

bool exd_record_stream_has_ended(const exd_record_stream *stream) {
    const exd_container *container = stream->format.container;
    return container && (!stream->parser || container->has_ended(stream->parser));
}

exd_parser_position exd_record_stream_position(const exd_record_stream *stream) {
    if (stream->parser) return stream->format.container->position(stream->parser, &stream->input);
    return (exd_parser_position){.next.file = stream->start.file,
                                 .buffered = stream->input.bytes.size};
}

exd_block exd_record_stream_space(exd_record_stream *stream) {
    return exd_window_space(&stream->input);
}

void exd_record_stream_feed(exd_record_stream *stream, size_t size) {
    exd_window_extend(&stream->input, size);
    stream->input.is_last = size == 0;
}
