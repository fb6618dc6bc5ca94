/* Shows any bytes as a record. The line must be safe on a terminal, and `write` must take it. */
#include "base/text.h"
#include "encode/json_lines.h"
#include "fuzzer.h"
#include "show/show.h"

static void check_line(exd_span record, const exd_write_options *options) {
    exd_rope rope;
    exd_rope_init(&rope, NULL, SIZE_MAX);
    exd_show_record(record, options, &rope);
    exd_buffer text = {0};
    require(!exd_rope_to_buffer(&rope, &text), "any bytes can be shown");
    const exd_span line = {text.data, text.size - 1};
    require(text.data[line.size] == '\n' && exd_is_printable(line), "the line is printable");

    exd_encoder encoder;
    exd_span written;
    require(!exd_encoder_init(&encoder, NULL, EXD_NAMED_BY_OUTPUT, NULL) &&
                !exd_encode_json_line(&encoder, line, &written),
            "what is shown can be written");
    require(!encoder.is_serialized || exd_span_equal(written, record),
            "a record that is no Example comes back byte for byte");
    exd_encoder_clear(&encoder);
    exd_buffer_clear(&text);
    exd_rope_clear(&rope);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    check_line((exd_span){data, size}, &(exd_write_options){0});
    check_line((exd_span){data, size},
               &(exd_write_options){.int64_as_string = true, .always_base64 = true});
    return 0;
}
