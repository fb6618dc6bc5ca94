/* The content type of a string: text, an image, audio, a serialized tensor, or other bytes. */
#ifndef EXD_INSPECT_CONTENT_TYPE_H
#define EXD_INSPECT_CONTENT_TYPE_H

#include "base/size.h"
#include "base/span.h"

typedef enum exd_content_type {
    EXD_CONTENT_TEXT,
    EXD_CONTENT_JPEG,
    EXD_CONTENT_PNG,
    EXD_CONTENT_WAV,
    EXD_CONTENT_TENSOR, /* From tf.io.serialize_tensor. */
    EXD_CONTENT_BINARY,
} exd_content_type;

enum { EXD_CONTENT_TYPE_COUNT = EXD_CONTENT_BINARY + 1 };

exd_content_type exd_content_type_of(exd_span bytes);
const char *exd_content_type_name(exd_content_type content_type);

#define EXD_SPACES UINT64_C(0x2020202020202020)

/* Whether each byte is from a space to the end of ASCII. */
static inline bool exd_is_plain_word(uint64_t word) {
    return !((word | (word - EXD_SPACES)) & 0x8080808080808080);
}

/* The fast path for EXD_CONTENT_TEXT. It takes 1 to 16 bytes, with no branch on their number, so
 * the string must have 8 readable bytes in front of it, as in a record. */
static inline bool exd_is_short_text(exd_span string) {
    if (string.size - 1 >= 16) return false;
    const uint8_t *end = string.data + string.size;
    const size_t spare = 8 - exd_size_min(string.size, 8);
    const uint64_t own = UINT64_MAX << 8 * spare, filler = EXD_SPACES & ~own;
    const bool is_start_plain = exd_is_plain_word((exd_load64(string.data - spare) & own) | filler);
    const bool is_end_plain = exd_is_plain_word((exd_load64(end - 8) & own) | filler);
    return is_start_plain && is_end_plain;
}

#endif
