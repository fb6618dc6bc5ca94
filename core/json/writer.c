#include "json/writer.h"

#include "base/text.h"
#include "codec/base64.h"
#include "codec/integer_text.h"
#include "json/text.h"

/* ---- Strings ---- */

EXD_NOINLINE static void put_escaped(exd_json_writer *json, exd_span text, bool is_utf8) {
    const exd_escaping escaping = json->is_ascii ? EXD_ESCAPE_TO_ASCII
                                  : is_utf8      ? EXD_ESCAPE_UTF8
                                                 : EXD_ESCAPE_BYTES;
    exd_rope *rope = json->rope;
    exd_json_put_raw(json, "\"");
    while (text.size > 0) {
        char *out = exd_rope_reserve(rope, EXD_JSON_MAX_ESCAPE_SIZE);
        if (!out) return;
        exd_rope_commit(rope, exd_json_escape(out, rope->available, &text, escaping));
    }
    exd_rope_text(rope, "\"");
}

/* Writes the string, and returns its end, where a colon and a space fit; NULL after a failure. */
static EXD_INLINE char *put_string(exd_json_writer *json, exd_span text) {
    if (text.size == 0 || text.size > EXD_KIB || exd_json_plain_length(text) < text.size) {
        put_escaped(json, text, exd_utf8_is_valid(text));
        return exd_rope_reserve(json->rope, 2);
    }
    char *out = exd_json_reserve(json, text.size + 4);
    if (!out) return NULL;
    *out = '"';
    out = mempcpy(out + 1, text.data, text.size);
    *out = '"';
    return out + 1;
}

void exd_json_put_string(exd_json_writer *json, exd_span text) {
    char *end = put_string(json, text);
    if (end) exd_rope_commit(json->rope, end);
}

void exd_json_member_named(exd_json_writer *json, exd_span name) {
    char *end = put_string(json, name);
    if (!end) return;
    end[0] = ':';
    end[1] = ' ';
    exd_rope_commit(json->rope, end + 1 + json->is_spaced);
    json->comma_size = 0;
}

void exd_json_put_text(exd_json_writer *json, const char *text) {
    if (text) {
        exd_json_put_string(json, exd_span_of(text));
    } else {
        exd_json_put_null(json);
    }
}

void exd_json_put_base64(exd_json_writer *json, exd_span bytes) {
    exd_rope *rope = json->rope;
    if (json->is_spaced) {
        exd_json_put_raw(json, "{\"b64\": \"");
    } else {
        exd_json_put_raw(json, "{\"b64\":\"");
    }
    while (bytes.size > 0) {
        char *out = exd_rope_reserve(rope, 4);
        if (!out) return;
        const exd_span part =
            exd_span_take(&bytes, exd_size_min(bytes.size, rope->available / 4 * 3));
        exd_rope_commit(rope, out + exd_base64_encode(exd_cpu_best(), part, out));
    }
    exd_rope_text(rope, "\"}");
}

void exd_json_put_bytes(exd_json_writer *json, exd_span bytes) {
    if (exd_utf8_is_valid(bytes)) {
        put_escaped(json, bytes, true);
    } else {
        exd_json_put_base64(json, bytes);
    }
}

void exd_json_put_utf8(exd_json_writer *json, exd_span text) {
    put_escaped(json, text, true);
}

/* ---- Other values ---- */

void exd_json_put_integer(exd_json_writer *json, int64_t value) {
    char *out = exd_json_reserve(json, EXD_INTEGER_TEXT_CAPACITY);
    if (out) exd_rope_commit(json->rope, exd_integer_text(out, value));
}

void exd_json_put_float(exd_json_writer *json, float value) {
    exd_json_put_numbers(json, exd_json_floats, &value, 1);
}

void exd_json_put_boolean(exd_json_writer *json, bool value) {
    exd_json_put_raw(json, value ? "true" : "false");
}

void exd_json_put_null(exd_json_writer *json) {
    exd_json_put_raw(json, "null");
}

/* ---- Lines ---- */

void exd_json_next_line(exd_json_writer *json, size_t indent) {
    if (json->comma_size > 0) exd_rope_text(json->rope, ",");
    exd_json_end_line(json, indent);
}

void exd_json_end_line(exd_json_writer *json, size_t indent) {
    exd_rope_text(json->rope, "\n");
    for (size_t i = 0; i < indent; i++) exd_rope_text(json->rope, " ");
    json->comma_size = 0;
}

exd_error *exd_json_finish(exd_json_writer *json) {
    exd_json_end_line(json, 0);
    return exd_rope_finish(json->rope);
}
