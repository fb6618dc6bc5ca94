/* The codecs of arrays that are stored in strings: one for each value of "from" in a spec's
 * "decode".
 *
 * To add one, give it a member of exd_array_format, and its functions and a row in array_codec.c.
 * The spec's reader and writer, the decoder and the encoder all work from that row.
 * CONTRIBUTING.md lists the documents and tests that name each codec. */
#ifndef EXD_DATA_ARRAY_CODEC_H
#define EXD_DATA_ARRAY_CODEC_H

#include "codec/deflate.h"
#include "data/converter.h"
#include "data/encoding.h"

/* The decoding of one string: its numbers are appended to `out`, as the type `to`. */
typedef struct exd_unpacking {
    exd_converter *converter;
    const exd_encoding *encoding;
    exd_dtype to;
    exd_buffer *out;
} exd_unpacking;

/* The state that encoding keeps between strings. Start with {.bytes.account = account}. */
typedef struct exd_packer {
    exd_buffer bytes;       /* The encoded strings, end to end. */
    exd_deflater *deflater; /* It is made when it is first needed. */
} exd_packer;

void exd_packer_clear(exd_packer *packer);

typedef struct exd_array_codec {
    const char *name;        /* As "from" spells it. */
    bool takes_byte_order;   /* Whether a spec may give "byte_order". */
    bool takes_resize;       /* Whether it may give "resize" and "crop_fraction". */
    exd_dtype default_dtype; /* Optional: the "dtype" if a spec gives none. */
    /* Optional: the codec's own rules for an encoding, which come before the general ones. */
    exd_error *(*check)(const exd_encoding *encoding);
    /* Checks the string against the encoding, and gives its numbers to exd_unpacking_append(), or
     * fails through exd_converter_fail(). A short string can stand for a huge array, so it holds
     * the array's size to the converter's `bytes_left` before it allocates. It adds any time that
     * it takes beyond a copy to the converter's `work_bytes`. */
    bool (*decode)(const exd_unpacking *unpacking, exd_span string);
    /* Appends one string to the packer. `numbers` have the encoding's dtype and byte order. */
    exd_error *(*encode)(exd_packer *packer, const exd_encoding *encoding, exd_span numbers);
    /* Optional: the size of the shortest string that can hold an array of this fixed shape. */
    size_t (*min_size)(const exd_encoding *encoding);
    /* Optional: where the numbers lie in a valid string, if it holds them as they are. */
    exd_span (*find_numbers)(exd_span string);
} exd_array_codec;

extern const exd_array_codec exd_array_codecs[EXD_ARRAY_FORMAT_COUNT];

static inline const exd_array_codec *exd_codec_of(const exd_encoding *encoding) {
    return &exd_array_codecs[encoding->format];
}

/* Appends the numbers of the string's array as `to`, and subtracts their size from the converter's
 * `bytes_left`. A larger array is EXD_LIMIT_EXCEEDED. The encoding comes from a valid spec. After a
 * failure, `out` may hold some of the numbers. */
EXD_MUST_CHECK bool exd_unpack(exd_converter *converter, const exd_encoding *encoding,
                               exd_span string, exd_dtype to, exd_buffer *out);
/* The same for whole numbers of the encoding's dtype and byte order. `bytes` may lie in the
 * converter's staging buffer, or at the end of `out` if they need no cast. */
EXD_MUST_CHECK bool exd_unpacking_append(const exd_unpacking *self, exd_span bytes);
/* Returns the numbers within a string that exd_unpack() has accepted. The span is empty if the
 * string does not hold them as they are. */
exd_span exd_plain_numbers(const exd_encoding *encoding, exd_span string);
/* Returns the size of the shortest string that can hold such an array. It is at least 1. */
size_t exd_least_packed_size(const exd_encoding *encoding);

#endif
