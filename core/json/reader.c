#include "json/reader.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/size.h"
#include "base/text.h"
#include "codec/base64.h"

/* ---- Faults ---- */

bool exd_json_reject(exd_json_reader *reader, const char *format, ...) {
    if (reader->error) return false;
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    size_t column = (size_t)(reader->token - reader->line_start) + 1;
    reader->error = reader->line == 0
                        ? exd_error_new(reader->code, "JSON column %zu: %s", column, cause)
                        : exd_error_new(reader->code, "JSON line %zu, column %zu: %s", reader->line,
                                        column, cause);
    return false;
}

/* ---- Strings and numbers ---- */

/* Each function here starts at `reader->next`, and moves it past what it consumes. */

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATE_MASK = 0xfc00 };

/* One character of a string, as UTF-8. */
typedef struct character {
    uint8_t bytes[4];
    size_t size;
} character;

static bool is_digit(uint8_t c) {
    return c >= '0' && c <= '9';
}

static bool take_hex_unit(exd_json_reader *reader, uint32_t *unit) {
    if (exd_json_rest(reader).size < 4) return false;
    uint32_t value = 0;
    bool is_valid = true;
    for (size_t i = 0; i < 4; i++) { /* Digits and letters come in no order, so nothing branches. */
        const uint8_t c = reader->next[i];
        is_valid &= is_digit(c) | ((c | 0x20U) - 'a' < 6);
        value = value << 4 | ((c & 0xfU) + 9 * (c >> 6));
    }
    reader->next += 4;
    *unit = value;
    return is_valid;
}

static bool take_unicode_escape(exd_json_reader *reader, character *c) {
    uint32_t code, low;
    if (!take_hex_unit(reader, &code))
        return exd_json_reject(reader, "\\u must be followed by four hexadecimal digits");
    if ((code & SURROGATE_MASK) == HIGH_SURROGATE && exd_json_take(reader, '\\') &&
        exd_json_take(reader, 'u') && take_hex_unit(reader, &low) &&
        (low & SURROGATE_MASK) == LOW_SURROGATE) {
        code = 0x10000 + ((code - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE);
    } else if (code >= HIGH_SURROGATE && code <= 0xdfff) {
        return exd_json_reject(reader, "a \\u escape holds half of a surrogate pair");
    }
    c->size = exd_utf8_encode(code, c->bytes);
    return true;
}

static bool take_escape(exd_json_reader *reader, character *c) {
    static const uint8_t meanings[256] = {['/'] = '/',  ['"'] = '"',  ['\\'] = '\\', ['n'] = '\n',
                                          ['r'] = '\r', ['t'] = '\t', ['b'] = '\b',  ['f'] = '\f'};
    if (exd_json_take(reader, 'u')) return take_unicode_escape(reader, c);
    if (reader->next < reader->end && meanings[*reader->next]) {
        c->bytes[0] = meanings[*reader->next++];
        c->size = 1;
        return true;
    }
    return exd_json_reject(reader, "a backslash starts no known escape; write it as \\\\");
}

/* Takes an escape. Anything else that ends a run is a fault. */
static bool take_special(exd_json_reader *reader, character *c) {
    reader->token = reader->next;
    if (reader->next == reader->end) return exd_json_reject(reader, "the text ends in a string");
    if (exd_json_take(reader, '\\')) return take_escape(reader, c);
    if (*reader->next == '\n' || *reader->next == '\r') {
        return exd_json_reject(reader, "a string runs over the end of its line; close it, or write "
                                       "the break as \\n (base64 -w0 writes no breaks)");
    }
    if (*reader->next < ' ') {
        return exd_json_reject(reader, "a string holds a control character; write it as \\u%04x",
                               *reader->next);
    }
    return exd_json_reject(reader, "a string holds bytes that are not UTF-8");
}

/* Takes the valid characters before the next quote, escape or fault. */
static EXD_INLINE exd_span take_run(exd_json_reader *reader) {
    exd_span rest = exd_json_rest(reader), run = {rest.data, 0};
    if (rest.size > 0 && *rest.data == '\\') return run;
    run = exd_span_take(&rest, exd_json_plain_length(rest));
    if (rest.size > 0 && *rest.data >= 0x7f) {
        rest.size = exd_json_unescaped_length(rest);
        rest.size = exd_utf8_valid_size(rest);
        reader->line_start += rest.size - exd_utf8_count(rest);
        run.size += rest.size;
    }
    reader->next += run.size;
    return run;
}

bool exd_json_take_any_string(exd_json_reader *reader, exd_span *text) {
    uint8_t *start = reader->next;
    size_t size = 0, token_column = (size_t)(reader->token - reader->line_start);
    for (;;) {
        exd_span run = take_run(reader);
        if (text && run.size > 0 && start + size != run.data)
            memmove(start + size, run.data, run.size);
        size += run.size;
        if (exd_json_take(reader, '"')) break;

        character c = {0};
        if (!take_special(reader, &c)) return false;
        if (text && c.size == 1) start[size] = c.bytes[0];
        /* The escape of a wider character took at least as many bytes as are written here. */
        if (text && c.size > 1) memcpy(start + size, c.bytes, sizeof c.bytes);
        size += c.size;
    }
    reader->token = reader->line_start + token_column;
    if (text) *text = (exd_span){start, size};
    return true;
}

static bool take_digits(exd_json_reader *reader) {
    const uint8_t *start = reader->next;
    while (reader->next < reader->end && is_digit(*reader->next)) reader->next++;
    return reader->next > start;
}

static bool take_number(exd_json_reader *reader) {
    exd_json_take(reader, '-');
    bool is_valid = exd_json_take(reader, '0') ? !take_digits(reader) : take_digits(reader);
    if (is_valid && exd_json_take(reader, '.')) is_valid = take_digits(reader);
    if (is_valid && (exd_json_take(reader, 'e') || exd_json_take(reader, 'E'))) {
        if (!exd_json_take(reader, '-')) exd_json_take(reader, '+');
        is_valid = take_digits(reader);
    }
    return is_valid || exd_json_reject(reader, "a number is not written as JSON requires");
}

/* ---- Values ---- */

static bool take_word(exd_json_reader *reader, const char *word) {
    if (!exd_span_starts_with(exd_json_rest(reader), exd_span_of(word))) return false;
    reader->next += strlen(word);
    return true;
}

int exd_json_skip_space(exd_json_reader *reader) {
    if (reader->error) return -1;
    for (; reader->next < reader->end; reader->next++) {
        uint8_t c = *reader->next;
        if (c == '\n') {
            reader->line++;
            reader->line_start = reader->next + 1;
        } else if (c != ' ' && c != '\t' && c != '\r') {
            break;
        }
    }
    reader->token = reader->next;
    return reader->next < reader->end ? *reader->next : -1;
}

static EXD_INLINE bool take_token(exd_json_reader *reader, uint8_t c) {
    if (exd_json_find_token(reader) != c) return false;
    reader->next++;
    return true;
}

/* The value or end that the text starts with, or NULL. */
static const char *name_of_token(exd_span text) {
    static const char *const words[] = {"true", "false", "null"};
    if (text.size == 0) return "the end of the text";
    for (size_t i = 0; i < EXD_COUNT_OF(words); i++)
        if (exd_span_starts_with(text, exd_span_of(words[i]))) return words[i];
    switch (text.data[0]) {
    case '{': return "an object";
    case '[': return "a list";
    case '"': return "a string";
    default: return text.data[0] >= '0' && text.data[0] <= '9' ? "a number" : NULL;
    }
}

/* What to write in place of a token that Python, JavaScript or a word processor allows. */
static const char *advice_for(exd_span token) {
    static const struct {
        const char *start, *advice;
    } habits[] = {
        {.start = "'", .advice = "; JSON strings take double quotes"},
        {.start = "\u201c", .advice = "; JSON strings take straight double quotes"},
        {.start = "\u00a0", .advice = "; this is a no-break space, so type a plain one"},
        {.start = "None", .advice = "; write null"},
        {.start = "True", .advice = "; write true"},
        {.start = "False", .advice = "; write false"},
        {.start = "NaN", .advice = "; write \"NaN\" in quotes"},
        {.start = "Infinity", .advice = "; write \"Infinity\" in quotes"},
        {.start = "(", .advice = "; write a list in square brackets"},
        {.start = "/", .advice = "; JSON has no comments"},
        {.start = "#", .advice = "; JSON has no comments"},
    };
    for (size_t i = 0; i < EXD_COUNT_OF(habits); i++)
        if (exd_span_starts_with(token, exd_span_of(habits[i].start))) return habits[i].advice;
    return "";
}

static exd_short_text quote_first_character(exd_span text) {
    return exd_quote((exd_span){text.data, exd_size_max(exd_utf8_length(text), 1)});
}

bool exd_json_expected(exd_json_reader *reader, const char *what) {
    exd_json_find_token(reader);
    exd_span rest = exd_json_rest(reader);
    const char *name = name_of_token(rest);
    if (name) return exd_json_reject(reader, "expected %s, found %s", what, name);
    return exd_json_reject(reader, "expected %s, found %s%s", what,
                           quote_first_character(rest).text, advice_for(rest));
}

exd_error *exd_json_reader_finish(exd_json_reader *reader) {
    if (exd_json_find_token(reader) >= 0) exd_json_expected(reader, "the end of the text");
    exd_error *error = reader->error;
    reader->error = NULL;
    return error;
}

static EXD_INLINE bool enter(exd_json_reader *reader, uint8_t opener, const char *what) {
    if (!take_token(reader, opener)) return exd_json_expected(reader, what);
    reader->is_first = true;
    return ++reader->depth <= EXD_JSON_READER_MAX_DEPTH ||
           exd_json_reject(reader, "values are nested more than %d deep",
                           EXD_JSON_READER_MAX_DEPTH);
}

bool exd_json_read_array(exd_json_reader *reader) {
    return enter(reader, '[', "a list");
}

bool exd_json_read_object(exd_json_reader *reader) {
    return enter(reader, '{', "an object");
}

static EXD_INLINE bool next_name(exd_json_reader *reader, exd_span *name) {
    if (!exd_json_next_element(reader, '}')) return false;
    if (exd_json_find_token(reader) != '"')
        return exd_json_expected(reader, "a name in double quotes");
    return exd_json_take_string(reader, name);
}

static EXD_INLINE bool take_colon(exd_json_reader *reader) {
    return take_token(reader, ':') || exd_json_expected(reader, "a colon");
}

bool exd_json_next_member(exd_json_reader *reader, exd_span *name) {
    return next_name(reader, name) && take_colon(reader);
}

static bool reject_unknown(exd_json_reader *reader, const exd_json_members *members,
                           exd_span name) {
    exd_nearest nearest = {.wanted = name};
    char known[256] = "";
    for (size_t i = 0; i < members->count; i++) {
        exd_nearest_offer(&nearest, exd_span_of(members->names[i]));
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s\"%s\"", i ? ", " : "", members->names[i]);
    }
    if (nearest.best.data) {
        return exd_json_reject(reader, "unknown member %s; did you mean %s?", exd_quote(name).text,
                               exd_quote(nearest.best).text);
    }
    return exd_json_reject(reader, "unknown member %s; known here: %s", exd_quote(name).text,
                           known);
}

bool exd_json_next_known_member(exd_json_reader *reader, exd_json_members *members, size_t *index) {
    exd_span name = {0};
    if (!next_name(reader, &name)) return false;
    for (size_t i = 0; i < members->count; i++) {
        if (!exd_span_is(name, members->names[i])) continue;
        if (members->seen >> i & 1)
            return exd_json_reject(reader, "member \"%s\" is repeated", members->names[i]);
        members->seen |= UINT64_C(1) << i;
        *index = i;
        return take_colon(reader);
    }
    return reject_unknown(reader, members, name);
}

bool exd_json_read_string(exd_json_reader *reader, exd_span *text) {
    if (exd_json_find_token(reader) != '"') return exd_json_expected(reader, "a string");
    return exd_json_take_string(reader, text);
}

/* `rest` starts at the fault, after `position` characters. */
static bool reject_base64(exd_json_reader *reader, exd_span rest, size_t position) {
    if (rest.size == 0)
        return exd_json_reject(reader, "the string is not base64: it ends part way through a byte");
    return exd_json_reject(reader, "the string is not base64: its character %zu is %s",
                           position + 1, quote_first_character(rest).text);
}

bool exd_json_decode_base64(exd_json_reader *reader, exd_json_base64 *out) {
    if (!take_token(reader, '"')) return exd_json_expected(reader, "a string of base64");
    /* The closing quote is no digit, so most strings are decoded in the pass that finds it. */
    uint8_t *start = reader->next;
    size_t groups = exd_base64_decode_groups(reader->cpu, exd_json_rest(reader), start);
    reader->next += 4 * groups;

    exd_span tail;
    size_t size;
    if (!exd_json_take_any_string(reader, &tail)) return false;
    if (exd_base64_decode(reader->cpu, tail, start + 3 * groups, &size)) {
        *out = (exd_json_base64){.is_valid = true, .bytes = {start, 3 * groups + size}};
    } else {
        exd_span_advance(&tail, size);
        *out = (exd_json_base64){.bytes = tail, .fault_position = 4 * groups + size};
    }
    return true;
}

bool exd_json_read_base64(exd_json_reader *reader, exd_span *bytes, exd_error **fault) {
    exd_json_base64 string = {0};
    if (!exd_json_decode_base64(reader, &string)) return false;
    if (string.is_valid) {
        *bytes = string.bytes;
        return true;
    }
    reject_base64(reader, string.bytes, string.fault_position);
    *fault = exd_json_take_fault(reader);
    return false;
}

static bool take_non_finite(exd_json_reader *reader) {
    return reader->takes_non_finite && (take_word(reader, "NaN") || take_word(reader, "Infinity") ||
                                        take_word(reader, "-Infinity"));
}

static bool skip_value(exd_json_reader *reader) {
    switch (exd_json_peek(reader)) {
    case EXD_JSON_OBJECT:
        exd_json_read_object(reader);
        while (exd_json_next_member(reader, NULL)) skip_value(reader);
        return !reader->error;
    case EXD_JSON_ARRAY:
        exd_json_read_array(reader);
        while (exd_json_next_item(reader)) skip_value(reader);
        return !reader->error;
    case EXD_JSON_STRING: return exd_json_read_string(reader, NULL);
    case EXD_JSON_NUMBER: return take_non_finite(reader) || take_number(reader);
    case EXD_JSON_NO_VALUE:
        return !reader->error && (take_non_finite(reader) || exd_json_expected(reader, "a value"));
    default:
        return take_word(reader, "true") || take_word(reader, "false") ||
               take_word(reader, "null") || exd_json_expected(reader, "a value");
    }
}

bool exd_json_read_raw(exd_json_reader *reader, exd_span *json) {
    exd_json_find_token(reader);
    const uint8_t *start = reader->next;
    if (!skip_value(reader)) return false;
    *json = (exd_span){start, (size_t)(reader->next - start)};
    return true;
}
