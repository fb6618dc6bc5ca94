/* A pull reader for JSON that is too large for a tree. It is strict (RFC 8259), allocates nothing,
 * and decodes strings in place, so the spans that it gives point into the text.
 *
 * The first fault stays in `error`, and every later call returns false:
 *
 *     exd_json_read_array(&reader);
 *     while (exd_json_next_item(&reader) && exd_json_read_string(&reader, &text)) use(text);
 *     return exd_json_reader_finish(&reader);
 */
#ifndef EXD_JSON_READER_H
#define EXD_JSON_READER_H

#include "base/cpu.h"
#include "base/error.h"
#include "json/text.h"

typedef struct exd_json_reader {
    exd_error *error; /* With line and column. */
    exd_code code;    /* Of that error: invalid_request, unless the caller sets another. */
    uint8_t *next;
    uint8_t *end;
    const uint8_t *token;      /* The start of what was last looked at, where faults are placed. */
    const uint8_t *line_start; /* Moved on for each continuation byte, to count characters. */
    size_t line;               /* A caller that names the line itself sets 0. */
    size_t depth;
    bool is_first;         /* Nothing of the open array or object has been read. */
    bool takes_non_finite; /* NaN, Infinity and -Infinity are values, as Python writes them. */
    exd_cpu cpu;
} exd_json_reader;

/* Records a fault at the token, unless there is one already, and returns false. */
EXD_COLD EXD_PRINTF(2, 3) bool exd_json_reject(exd_json_reader *reader, const char *format, ...);

static inline exd_span exd_json_rest(const exd_json_reader *reader) {
    return (exd_span){reader->next, (size_t)(reader->end - reader->next)};
}

/* Takes the character if it is next. */
static inline bool exd_json_take(exd_json_reader *reader, uint8_t c) {
    if (reader->next == reader->end || *reader->next != c) return false;
    reader->next++;
    return true;
}

enum { EXD_JSON_READER_MAX_DEPTH = 512 };

typedef enum exd_json_type {
    EXD_JSON_NO_VALUE,
    EXD_JSON_OBJECT,
    EXD_JSON_ARRAY,
    EXD_JSON_STRING,
    EXD_JSON_NUMBER,
    EXD_JSON_BOOLEAN,
    EXD_JSON_NULL,
} exd_json_type;

/* Passes over a byte-order mark. */
static EXD_INLINE exd_json_reader exd_json_reader_of(uint8_t *text, size_t size) {
    const bool has_mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0;
    uint8_t *start = has_mark ? text + 3 : text;
    return (exd_json_reader){.code = EXD_INVALID_REQUEST,
                             .next = start,
                             .end = size > 0 ? text + size : text,
                             .token = start,
                             .line_start = start,
                             .line = 1,
                             .cpu = exd_cpu_best()};
}

/* Requires the end of the text, and hands over any error. */
EXD_MUST_CHECK exd_error *exd_json_reader_finish(exd_json_reader *reader);

/* exd_json_reject() with "expected WHAT, found a number", of the next value. */
EXD_COLD bool exd_json_expected(exd_json_reader *reader, const char *what);

/* The general path of exd_json_find_token(). */
int exd_json_skip_space(exd_json_reader *reader);

/* Moves to the next token and returns its first character, or -1 at the end or after a fault. */
static EXD_INLINE int exd_json_find_token(exd_json_reader *reader) {
    uint8_t *next = reader->next;
    if (reader->error || reader->end - next < 2) return exd_json_skip_space(reader);
    if (EXD_UNLIKELY(*next <= ' ')) {
        if (*next != ' ' || *++next <= ' ') return exd_json_skip_space(reader);
        reader->next = next;
    }
    reader->token = next;
    return *next;
}

/* The type of the next value, going by its first character. */
static EXD_INLINE exd_json_type exd_json_peek(exd_json_reader *reader) {
    static const uint8_t types[256] = {
        ['{'] = EXD_JSON_OBJECT,  ['['] = EXD_JSON_ARRAY,   ['"'] = EXD_JSON_STRING,
        ['t'] = EXD_JSON_BOOLEAN, ['f'] = EXD_JSON_BOOLEAN, ['n'] = EXD_JSON_NULL,
        ['-'] = EXD_JSON_NUMBER,  ['0'] = EXD_JSON_NUMBER,  ['1'] = EXD_JSON_NUMBER,
        ['2'] = EXD_JSON_NUMBER,  ['3'] = EXD_JSON_NUMBER,  ['4'] = EXD_JSON_NUMBER,
        ['5'] = EXD_JSON_NUMBER,  ['6'] = EXD_JSON_NUMBER,  ['7'] = EXD_JSON_NUMBER,
        ['8'] = EXD_JSON_NUMBER,  ['9'] = EXD_JSON_NUMBER};
    return (exd_json_type)types[(uint8_t)exd_json_find_token(reader)];
}

/* Takes the comma before an element, or else the container's end. */
static EXD_INLINE bool exd_json_next_element(exd_json_reader *reader, uint8_t closer) {
    const bool is_first = reader->is_first;
    reader->is_first = false;
    const int token = exd_json_find_token(reader);
    if (token == closer) {
        reader->next++;
        reader->depth--;
        return false;
    }
    if (is_first) return !reader->error;
    if (token != ',')
        return exd_json_expected(reader, closer == ']' ? "a comma or ]" : "a comma or }");
    reader->next++;
    return exd_json_find_token(reader) != closer ||
           exd_json_reject(reader, "JSON allows no comma before %c", closer);
}

/* These enter a container. After each exd_json_next_*() that returns true, the caller reads one
 * value. */
bool exd_json_read_array(exd_json_reader *reader);
static EXD_INLINE bool exd_json_next_item(exd_json_reader *reader) {
    return exd_json_next_element(reader, ']');
}
bool exd_json_read_object(exd_json_reader *reader);
bool exd_json_next_member(exd_json_reader *reader, exd_span *name);

/* The members that an object may have: up to 64. Start with `seen` at 0. */
typedef struct exd_json_members {
    const char *const *names;
    size_t count;
    uint64_t seen; /* A bit for each name. */
} exd_json_members;

/* Gives the next member's index in `names`. An unknown or repeated member is a fault. */
bool exd_json_next_known_member(exd_json_reader *reader, exd_json_members *members, size_t *index);

/* Takes the rest of a string, with its quote, and unescapes it in place unless `text` is NULL. */
bool exd_json_take_any_string(exd_json_reader *reader, exd_span *text);

/* Takes the string that has just been peeked at. The fast path is for a short one that is plain. */
static EXD_INLINE bool exd_json_take_string(exd_json_reader *reader, exd_span *text) {
    uint8_t *start = ++reader->next;
    for (size_t at = 0; at < 4 * EXD_VECTOR_SIZE; at += EXD_VECTOR_SIZE) {
        if (reader->end - (start + at) < EXD_VECTOR_SIZE) break;
        const exd_mask special = exd_json_match_special(exd_vector_load(start + at));
        if (!exd_mask_any(special)) continue;
        const size_t size = at + exd_mask_first(special);
        if (start[size] != '"') break;
        reader->next = start + size + 1;
        if (text) *text = (exd_span){start, size};
        return true;
    }
    /* The general path gets a copy, so that the caller's span can stay in registers. */
    exd_span copy = {0};
    const bool is_taken = exd_json_take_any_string(reader, text ? &copy : NULL);
    if (text && is_taken) *text = copy;
    return is_taken;
}

bool exd_json_read_string(exd_json_reader *reader, exd_span *text);

typedef struct exd_json_base64 {
    bool is_valid;
    exd_span bytes;        /* If it is not valid, its text from the fault on. */
    size_t fault_position; /* The characters before that. */
} exd_json_base64;

/* Reads any string, and decodes it as exd_base64_decode() does. */
bool exd_json_decode_base64(exd_json_reader *reader, exd_json_base64 *out);
/* The same, but a string that is not base64 gives false. Its fault goes to `*fault`, so that
 * reading can go on. */
bool exd_json_read_base64(exd_json_reader *reader, exd_span *bytes, exd_error **fault);
/* Any value, checked but left as it was written. */
bool exd_json_read_raw(exd_json_reader *reader, exd_span *json);

/* Hands over the fault that has just been recorded, and clears it so that reading can go on. */
static inline exd_error *exd_json_take_fault(exd_json_reader *reader) {
    exd_error *fault = reader->error;
    reader->error = NULL;
    return fault;
}

#endif
