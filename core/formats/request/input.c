#include "formats/request/input.h"

#include "base/fields.h"
#include "base/text.h"
#include "formats/request/formats.h"
#include "tfrecord/frame.h"
#include "tfrecord/sniff.h"

#define SUPPORTED_TYPES                                                                            \
    "application/json, application/x-protobuf, application/x-tfrecord or application/x-tf-example"

static exd_error *read_undeclared(exd_input *input, exd_buffer *body,
                                  const exd_input_limits *limits) {
    exd_span bytes = exd_buffer_span(body);
    if (input->consumed > 0 || exd_is_record_file(bytes))
        return exd_read_record_file(input, body, limits);
    if (exd_looks_like_json(bytes)) return exd_read_json_request(input, body, limits);
    const char *format_hint = exd_body_looks_like(bytes);
    if (format_hint) {
        return exd_error_new(
            EXD_UNSUPPORTED_MEDIA_TYPE,
            "the body is neither a TFRecord file nor a JSON object: it looks like %s", format_hint);
    }
    return exd_error_new(
        EXD_UNSUPPORTED_MEDIA_TYPE,
        "the body is neither a TFRecord file nor a JSON object; set Content-Type to %s "
        "(and with curl use --data-binary, since -d drops bytes)",
        SUPPORTED_TYPES);
}

#define FRAMED .find = exd_find_tfrecord_record, .verify = exd_frame_data_holds, .has_offsets = true
#define UNDECLARED .read = read_undeclared, FRAMED

static const exd_request_format formats[] = {
    {.media_type = "application/json", .read = exd_read_json_request},
    {.media_type = "application/x-protobuf",
     .read = exd_read_proto_request,
     .find = exd_find_proto_record},
    {.media_type = "application/protobuf",
     .read = exd_read_proto_request,
     .find = exd_find_proto_record},
    {.media_type = "application/x-tfrecord", .read = exd_read_record_file, FRAMED},
    {.media_type = "application/x-tf-example", .read = exd_read_bare_record},
    {.media_type = "", UNDECLARED},
    {.media_type = "application/octet-stream", UNDECLARED},
    {.media_type = "application/x-www-form-urlencoded", UNDECLARED}, /* curl's default */
    {.media_type = "text/plain", UNDECLARED},                        /* fetch()'s, for a string */
};

exd_error *exd_request_format_for(const char *content_type, const exd_request_format **out) {
    const char *type = content_type ? content_type + strspn(content_type, " \t") : "";
    size_t size = strcspn(type, "; \t");
    for (size_t i = 0; i < EXD_COUNT_OF(formats); i++) {
        if (!exd_is_word((exd_span){(const uint8_t *)type, size}, formats[i].media_type)) continue;
        *out = &formats[i];
        return NULL;
    }
    *out = NULL;
    return exd_error_new(EXD_UNSUPPORTED_MEDIA_TYPE, "Content-Type %s is not supported; send %s",
                         exd_quote((exd_span){(const uint8_t *)type, size}).text, SUPPORTED_TYPES);
}

bool exd_format_is_record_file(const exd_request_format *format) {
    return format->read == exd_read_record_file;
}

bool exd_format_is_undeclared(const exd_request_format *format) {
    return format->read == read_undeclared;
}

exd_error *exd_input_list_arrived(exd_input *input, const exd_request_format *format, exd_span body,
                                  size_t max_records) {
    /* A TFRecord file needs no such help, as its checksums read it from first byte to last. */
    if (format->read != exd_read_proto_request) return NULL;
    exd_input_begin(input);
    exd_span_advance(&body, input->listed);
    exd_error *error = NULL;
    while (!error && exd_input_count(input) < max_records) {
        exd_span record;
        const size_t size = format->find(body, input->consumed + input->listed == 0, &record);
        if (size == 0 || size > body.size) break;
        error = exd_record_list_add(&input->list, record, NULL);
        input->listed += size;
        exd_span_advance(&body, size);
    }
    return error;
}

exd_error *exd_input_read(exd_input *input, const exd_request_format *format, exd_buffer *body,
                          const exd_input_limits *limits) {
    exd_input_begin(input);
    exd_error *error = format->read(input, body, limits);
    return error ? error : exd_input_finish(input);
}
