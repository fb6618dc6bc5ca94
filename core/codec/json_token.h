/* The strings and numbers of JSON: the inside of json_reader. Each function starts at
 * `reader->next` and moves it past what it takes. */
#ifndef EXD_CODEC_JSON_TOKEN_H
#define EXD_CODEC_JSON_TOKEN_H

#include "codec/json_reader.h"

/* Takes the rest of a string, with its quote, and unescapes it in place unless `text` is NULL. */
bool exd_json_take_string(exd_json_reader *reader, exd_span *text);
bool exd_json_take_number(exd_json_reader *reader);

static inline exd_span exd_json_rest(const exd_json_reader *reader) {
    return (exd_span){reader->next, (size_t)(reader->end - reader->next)};
}

/* Takes the character if it is next. */
static inline bool exd_json_take(exd_json_reader *reader, uint8_t c) {
    if (reader->next == reader->end || *reader->next != c) return false;
    reader->next++;
    return true;
}

#endif
