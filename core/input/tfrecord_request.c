/* A body that is a TFRecord file. The records stay where they lie. */
#include "input/formats.h"
#include "input/sniff.h"

static exd_error *read_frames(exd_input *input, exd_framer *framer,
                              const exd_input_limits *limits) {
    exd_frame frame;
    while (input->records.damage_count <= limits->max_damage && exd_framer_next(framer, &frame)) {
        exd_error *error = exd_input_add_frame(input, &frame, limits->max_records);
        if (error) return error;
    }
    return exd_window_take_error(&framer->window);
}

exd_error *exd_read_tfrecord_request(exd_input *input, exd_buffer *body,
                                     const exd_input_limits *limits) {
    exd_framer framer = {
        .max_record_bytes = SIZE_MAX,
        .compression = exd_tfrecord_compression(exd_buffer_span(body)),
        .checksums.marks.account = input->account,
    };
    input->compression = exd_compression_name(framer.compression);
    if (framer.compression != EXD_UNCOMPRESSED) {
        exd_error *error =
            exd_body_inflate(body, framer.compression, limits, &framer.inflate_status);
        if (error) return error;
    }
    framer.window = (exd_window){.bytes = exd_buffer_span(body), .is_last = true};
    exd_error *error = read_frames(input, &framer, limits);
    exd_framer_clear(&framer);
    return error;
}
