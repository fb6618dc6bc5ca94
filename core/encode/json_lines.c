#include "encode/json_lines.h"

#include "base/text.h"
#include "container/container.h"
#include "encode/json_row.h"

static exd_span after_any_of(exd_span text, const char *set) {
    while (text.size > 0 && exd_is_one_of(*text.data, set)) exd_span_advance(&text, 1);
    return text;
}

static bool starts_with(exd_span text, const char *prefix) {
    return exd_span_starts_with(text, exd_span_of(prefix));
}

/* Returns a description of the file if it is clearly not JSON Lines, or else NULL. */
static const char *other_format(exd_span head) {
    if (head.size == 0) return NULL;
    if (exd_file_format_of(head).compression != EXD_UNCOMPRESSED)
        return "it is compressed; inflate it into a pipe, and read that as \"-\"";
    if (exd_is_record_file(head)) return "it is a record file, which \"exampled copy\" takes";
    if (exd_looks_like_utf16(head)) return "it looks like UTF-16; save it as UTF-8";
    exd_span text = after_any_of(exd_without_byte_order_mark(head), " \t\r\n");
    if (text.size == 0) return NULL;
    if (starts_with(text, "[")) return "it is a JSON array, which \"jq -c '.[]'\" makes into lines";
    if (!starts_with(text, "{")) return "each line must be an object, such as {\"age\": 31}";
    if (memchr(text.data, '\r', text.size) && memmem(text.data, text.size, "}\r{", 3))
        return "its lines end with CR alone, and not LF";
    exd_span_advance(&text, 1);
    if (!starts_with(after_any_of(text, " \t\r"), "\n")) return NULL;
    return "its first object spans several lines, which \"jq -c\" joins";
}

exd_error *exd_check_json_lines(exd_span head) {
    const char *format_hint = other_format(head);
    return format_hint ? exd_error_new(EXD_UNSUPPORTED_MEDIA_TYPE, "this is not JSON Lines: %s",
                                       format_hint)
                       : NULL;
}

bool exd_is_blank_line(exd_span line) {
    if (line.size > 0 && *line.data == '{') return false;
    return after_any_of(exd_without_byte_order_mark(line), " \t\r").size == 0;
}

exd_json_reader exd_json_line_reader(exd_span line) {
    exd_json_reader json = exd_json_row_reader((uint8_t *)line.data, line.size);
    json.line = 0;
    return json;
}

exd_error *exd_encode_json_line(exd_encoder *encoder, exd_span line, exd_span *record) {
    exd_json_reader json = exd_json_line_reader(line);
    return exd_encode_json_row(encoder, &json, record);
}
