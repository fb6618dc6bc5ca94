/* Writes JSON to a rope, and looks after the commas. Failures are the rope's.
 *
 *     exd_json_writer json = {.rope = rope};
 *     exd_json_begin_object(&json);
 *     exd_json_member_integer(&json, "count", 3);
 *     exd_json_member(&json, "names");
 *     exd_json_begin_array(&json);
 *     for (size_t i = 0; i < 3; i++) exd_json_put_string(&json, names[i]);
 *     exd_json_end_array(&json);
 *     exd_json_end_object(&json);
 *     return exd_json_finish(&json);
 */
#ifndef EXD_JSON_WRITER_H
#define EXD_JSON_WRITER_H

#include "base/rope.h"
#include "json/numbers.h"

typedef struct exd_json_writer {
    exd_rope *rope;
    bool is_spaced;     /* A space follows each comma and colon. */
    bool is_ascii;      /* Other characters are escaped too, so that none can steer a terminal. */
    uint8_t comma_size; /* How much of ", " the next item starts with. */
} exd_json_writer;

/* ---- For code that spells items itself ---- */

/* Writes any comma that is due, and returns where up to `size` bytes of the next item go; NULL
 * after a failure. exd_rope_commit() keeps them, and the item may then go on in the rope. */
static EXD_INLINE char *exd_json_reserve(exd_json_writer *json, size_t size) {
    char *out = exd_rope_reserve(json->rope, size + 2);
    if (!out) return NULL;
    const size_t comma_size = json->comma_size;
    json->comma_size = 1 + json->is_spaced;
    return (char *)__builtin_memcpy(out, ", ", 2) + comma_size;
}

/* A short value that is JSON already. A literal compiles to a few stores. */
static EXD_INLINE void exd_json_put_raw(exd_json_writer *json, const char *text) {
    const size_t size = strlen(text);
    char *out = exd_json_reserve(json, size);
    if (out) exd_rope_commit(json->rope, __builtin_mempcpy(out, text, size));
}

/* Writes a string constant that needs no escapes, and has at most 32 characters. */
static EXD_INLINE void exd_json_put_word(exd_json_writer *json, const char *word) {
    char *out = exd_json_reserve(json, 32 + 2);
    if (!out) return;
    *out++ = '"';
    while (*word) *out++ = *word++;
    *out++ = '"';
    exd_rope_commit(json->rope, out);
}

/* ---- Arrays and objects ---- */

static EXD_INLINE void exd_json_begin_array(exd_json_writer *json) {
    exd_json_put_raw(json, "[");
    json->comma_size = 0;
}

static EXD_INLINE void exd_json_end_array(exd_json_writer *json) {
    exd_rope_text(json->rope, "]");
    json->comma_size = 1 + json->is_spaced;
}

static EXD_INLINE void exd_json_begin_object(exd_json_writer *json) {
    exd_json_put_raw(json, "{");
    json->comma_size = 0;
}

static EXD_INLINE void exd_json_end_object(exd_json_writer *json) {
    exd_rope_text(json->rope, "}");
    json->comma_size = 1 + json->is_spaced;
}

/* Starts a member, whose value comes next. `name` is the program's own, and needs no escapes. */
static EXD_INLINE void exd_json_member(exd_json_writer *json, const char *name) {
    const size_t size = strlen(name);
    char *out = exd_json_reserve(json, size + sizeof "\"\": ");
    if (!out) return;
    *out = '"';
    out = __builtin_memcpy(__builtin_mempcpy(out + 1, name, size), "\": ", 4);
    exd_rope_commit(json->rope, out + 2 + json->is_spaced);
    json->comma_size = 0;
}

/* The same for any name, spelt as exd_json_put_string() does. */
void exd_json_member_named(exd_json_writer *json, exd_span name);

/* ---- Values, all of which are copied ---- */

/* Always a string: a byte that is not UTF-8 shows as the four characters \xNN. */
void exd_json_put_string(exd_json_writer *json, exd_span text);
/* The same, or null for NULL. */
void exd_json_put_text(exd_json_writer *json, const char *text);
/* As {"b64": "..."}. */
void exd_json_put_base64(exd_json_writer *json, exd_span bytes);
/* Bytes that must read back: a string if they are UTF-8, and otherwise base64. */
void exd_json_put_bytes(exd_json_writer *json, exd_span bytes);
/* The same for text that is known to be UTF-8. */
void exd_json_put_utf8(exd_json_writer *json, exd_span text);

void exd_json_put_integer(exd_json_writer *json, int64_t value);
/* NaN and the infinities, for which JSON has no number, are strings. */
void exd_json_put_float(exd_json_writer *json, float value);
void exd_json_put_boolean(exd_json_writer *json, bool value);
void exd_json_put_null(exd_json_writer *json);

/* From one to a few hundred numbers, with no spaces between them. */
static EXD_INLINE void exd_json_put_numbers(exd_json_writer *json, exd_json_formatter *format,
                                            const void *numbers, size_t count) {
    char *out = exd_json_reserve(json, count * EXD_JSON_NUMBER_CAPACITY);
    if (out) exd_rope_commit(json->rope, format(out, numbers, count));
}

static EXD_INLINE void exd_json_put_double(exd_json_writer *json, double value) {
    exd_json_put_numbers(json, exd_json_float64s, &value, 1);
}

/* ---- A member and its value ---- */

static EXD_INLINE void exd_json_member_string(exd_json_writer *json, const char *name,
                                              exd_span text) {
    exd_json_member(json, name);
    exd_json_put_string(json, text);
}

static EXD_INLINE void exd_json_member_text(exd_json_writer *json, const char *name,
                                            const char *text) {
    exd_json_member(json, name);
    exd_json_put_text(json, text);
}

static EXD_INLINE void exd_json_member_integer(exd_json_writer *json, const char *name,
                                               int64_t value) {
    exd_json_member(json, name);
    exd_json_put_integer(json, value);
}

static inline void exd_json_member_count(exd_json_writer *json, const char *name, uint64_t count) {
    exd_json_member_integer(json, name, (int64_t)count);
}

static EXD_INLINE void exd_json_member_double(exd_json_writer *json, const char *name,
                                              double value) {
    exd_json_member(json, name);
    exd_json_put_double(json, value);
}

static EXD_INLINE void exd_json_member_boolean(exd_json_writer *json, const char *name,
                                               bool value) {
    exd_json_member(json, name);
    exd_json_put_boolean(json, value);
}

/* ---- Lines ---- */

/* Puts the next item or member on a new line, after `indent` spaces. */
void exd_json_next_line(exd_json_writer *json, size_t indent);
/* A line break with no comma: before a closing bracket, or between two documents. */
void exd_json_end_line(exd_json_writer *json, size_t indent);
/* Ends the last line, and finishes the rope. */
EXD_MUST_CHECK exd_error *exd_json_finish(exd_json_writer *json);

#endif
