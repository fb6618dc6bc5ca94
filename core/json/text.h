/* Bytes as JSON strings. Quotes, backslashes and controls are escaped, and a byte that is not
 * UTF-8 shows as the four characters \xNN, so the result is always valid JSON. */
#ifndef EXD_JSON_TEXT_H
#define EXD_JSON_TEXT_H

#include "base/vector.h"

/* Sets each byte that is not plain. Plain bytes are printable ASCII that needs no escape. */
static EXD_INLINE exd_mask exd_json_match_special(exd_vector bytes) {
    /* Adding 1 makes DEL and all above it negative or zero. */
    return ((exd_mask)(bytes + 1) <= ' ') | (bytes == '"') | (bytes == '\\');
}

/* How many bytes at the front are plain. */
size_t exd_json_plain_length(exd_span text);
/* How many bytes at the front JSON allows in a string as they are, if they are UTF-8. */
size_t exd_json_unescaped_length(exd_span text);

/* What is known of a text, and so how its characters beyond ASCII are written. */
typedef enum exd_escaping {
    EXD_ESCAPE_BYTES,    /* It may be any bytes. */
    EXD_ESCAPE_UTF8,     /* It is valid, so only what JSON requires is escaped. */
    EXD_ESCAPE_TO_ASCII, /* It may be any bytes, and only printable ASCII is written. */
} exd_escaping;

enum { EXD_JSON_MAX_ESCAPE_SIZE = 12 }; /* The most that one character becomes. */

/* Consumes bytes from the front of `text` while they are sure to fit in `capacity` bytes, and
 * writes them without quotes. Returns the end of the output. */
char *exd_json_escape(char *out, size_t capacity, exd_span *text, exd_escaping escaping);

#endif
