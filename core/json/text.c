#include "json/text.h"

#include "base/compiler.h"
#include "base/size.h"
#include "base/text.h"

enum { DELETE = 0x7f }; /* The only control character that JSON allows unescaped. */

static EXD_INLINE exd_mask match_escaped(exd_vector bytes) {
    return (bytes < ' ') | (bytes == '"') | (bytes == '\\');
}

size_t exd_json_plain_length(exd_span text) {
    return exd_span_find(text, exd_json_match_special);
}

size_t exd_json_unescaped_length(exd_span text) {
    return exd_span_find(text, match_escaped);
}

static char *write_hex(char *out, uint8_t byte) {
    static const char digits[] = "0123456789abcdef";
    out[0] = digits[byte >> 4];
    out[1] = digits[byte & 15];
    return out + 2;
}

static char *escape_ascii(char *out, uint8_t byte) {
    static const char letters[0x80] = {
        ['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    if (!letters[byte]) return write_hex(stpcpy(out, "\\u00"), byte);
    out[0] = '\\';
    out[1] = letters[byte];
    return out + 2;
}

static char *escape_unit(char *out, uint32_t unit) {
    out = stpcpy(out, "\\u");
    for (int shift = 12; shift >= 0; shift -= 4) *out++ = "0123456789ABCDEF"[unit >> shift & 15];
    return out;
}

/* A valid character of two to four bytes, as its UTF-16 units. */
EXD_COLD static char *escape_wide(char *out, exd_span character) {
    uint32_t code = character.data[0] & (0x7FU >> character.size);
    for (size_t i = 1; i < character.size; i++) code = code << 6 | (character.data[i] & 0x3FU);
    if (code < 0x10000) return escape_unit(out, code);
    code -= 0x10000;
    return escape_unit(escape_unit(out, 0xd800 | code >> 10), 0xdc00 | (code & 0x3ff));
}

static EXD_INLINE char *escape_character(char *out, exd_span *text, exd_escaping escaping) {
    const uint8_t first = text->data[0];
    if (first < 0x80 || escaping == EXD_ESCAPE_UTF8) {
        exd_span_advance(text, 1);
        if (first < ' ' || first == '"' || first == '\\' ||
            (first == DELETE && escaping == EXD_ESCAPE_TO_ASCII))
            return escape_ascii(out, first);
        *out = (char)first;
        return out + 1;
    }
    const size_t length = exd_utf8_length(*text);
    const exd_span character = exd_span_take(text, exd_size_max(length, 1));
    if (length == 0) return write_hex(stpcpy(out, "\\\\x"), first);
    return escaping == EXD_ESCAPE_TO_ASCII ? escape_wide(out, character)
                                           : mempcpy(out, character.data, length);
}

char *exd_json_escape(char *out, size_t capacity, exd_span *text, exd_escaping escaping) {
    const char *end = out + capacity;
    exd_span rest = *text;
    while (rest.size > 0 && end - out >= EXD_JSON_MAX_ESCAPE_SIZE) {
        if (rest.size >= EXD_VECTOR_SIZE &&
            end - out >= EXD_VECTOR_SIZE + EXD_JSON_MAX_ESCAPE_SIZE) {
            const exd_vector bytes = exd_vector_load(rest.data);
            const exd_mask found =
                escaping == EXD_ESCAPE_UTF8 ? match_escaped(bytes) : exd_json_match_special(bytes);
            memcpy(out, &bytes, sizeof bytes);
            if (!exd_mask_any(found)) {
                out += exd_span_take(&rest, EXD_VECTOR_SIZE).size;
                continue;
            }
            out += exd_span_take(&rest, exd_mask_first(found)).size;
        }
        out = escape_character(out, &rest, escaping);
    }
    *text = rest;
    return out;
}
