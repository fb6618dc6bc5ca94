/* A body that is a record file. Those of TFRecord are inflated whole, and stay where they lie. */
#include "base/size.h"
#include "formats/request/formats.h"
#include "formats/request/inflated.h"
#include "tfrecord/framer.h"
#include "tfrecord/sniff.h"

static bool wants_more(const exd_input *input, const exd_input_limits *limits) {
    return exd_record_list_damage_count(&input->list) <= limits->max_damage;
}

static exd_error *read_frames(exd_input *input, exd_span file,
                              exd_compression_state compression_state,
                              const exd_input_limits *limits) {
    exd_window window = {.bytes = file, .is_last = true};
    exd_framer framer = exd_framer_of(NULL, exd_body_looks_like, input->account);
    framer.compression_state = compression_state;
    framer.next.record = (int64_t)exd_input_count(input);
    framer.next.offset = (int64_t)input->consumed;
    input->format = exd_tfrecord_container.describe((exd_span){0});
    input->format.compression = compression_state.compression;
    exd_error *error = NULL;
    exd_frame frame;
    while (!error && wants_more(input, limits) && exd_framer_next(&framer, &window, &frame)) {
        error = exd_input_add_frame(input, &frame, limits);
    }
    exd_framer_clear(&framer);
    return error;
}

exd_error *exd_read_plain_tfrecord(exd_input *input, exd_span file,
                                   const exd_input_limits *limits) {
    return read_frames(input, file, (exd_compression_state){.compression = EXD_UNCOMPRESSED},
                       limits);
}

size_t exd_find_tfrecord_record(exd_span bytes, bool is_first, exd_span *record) {
    (void)is_first;
    if (bytes.size < EXD_FRAME_HEADER_SIZE) return EXD_FRAME_HEADER_SIZE;
    if (!exd_starts_with_frame_header(bytes)) return 0;
    const size_t size = exd_size_add(exd_load64(bytes.data), EXD_FRAME_OVERHEAD);
    if (size <= bytes.size)
        *record = (exd_span){bytes.data + EXD_FRAME_HEADER_SIZE, size - EXD_FRAME_OVERHEAD};
    return size;
}

static bool lies_in(exd_span record, exd_span file) {
    return (uintptr_t)record.data - (uintptr_t)file.data < file.size;
}

/* The parser reuses its memory, so a record that it has had to put together is copied. */
static exd_error *add_parsed(exd_input *input, exd_span file, exd_frame *frame,
                             const exd_input_limits *limits) {
    if (!frame->damage && !lies_in(frame->record, file)) {
        frame->record = exd_arena_copy(&input->made, frame->record);
        if (!frame->record.data) return exd_account_error(input->account);
    }
    return exd_input_add_frame(input, frame, limits);
}

static exd_error *parse_file(exd_input *input, exd_span file, const exd_input_limits *limits) {
    const exd_container *container = input->format.container;
    const exd_size_limit limit = {.setting = "max_inflated_bytes",
                                  .bytes = limits->max_inflated_bytes};
    const exd_parser_options options = {.account = input->account,
                                        .limits = {.each = limit, .all = limit}};
    void *parser = container->parser_new(&input->format, &options);
    if (!parser) return exd_error_out_of_memory();
    input->made.account = input->account;
    exd_window window = {.bytes = file, .is_last = true};
    exd_error *error = NULL;
    for (exd_frame frame;
         !error && wants_more(input, limits) && container->next(parser, &window, &frame);) {
        error = add_parsed(input, file, &frame, limits);
    }
    container->parser_free(parser);
    return error;
}

exd_error *exd_read_record_file(exd_input *input, exd_buffer *body,
                                const exd_input_limits *limits) {
    if (input->consumed > 0) return exd_read_plain_tfrecord(input, exd_buffer_span(body), limits);
    input->format = exd_file_format_of(exd_buffer_span(body));
    if (input->format.container != &exd_tfrecord_container)
        return parse_file(input, exd_buffer_span(body), limits);
    exd_compression_state compression_state = {.compression = input->format.compression};
    if (compression_state.compression != EXD_UNCOMPRESSED) {
        exd_error *error = exd_body_inflate(body, compression_state.compression, limits,
                                            &compression_state.status);
        if (error) return error;
    }
    return read_frames(input, exd_buffer_span(body), compression_state, limits);
}
