/* The state that casting numbers and decoding arrays share. */
#ifndef EXD_DATA_CONVERTER_H
#define EXD_DATA_CONVERTER_H

#include "base/buffer.h"
#include "base/error.h"
#include "data/dtype.h"
#include "image/crop.h"

/* A function that takes a converter and returns false has set its `code` and `reason`. */
typedef struct exd_converter {
    exd_buffer staging; /* Numbers that wait to be cast. */
    exd_buffer inflater;
    /* The bytes that decoded arrays may still take. The caller sets it: see decode/limits.h. */
    size_t bytes_left;
    size_t work_bytes;     /* The time spent on arrays, as the bytes that a copy would take. */
    size_t *pixels_left;   /* The time left for images (see image/context.h), or NULL for any. */
    bool is_out_of_pixels; /* An image has failed for that reason alone. */
    /* If it is not NULL, it replaces the "resize" of the next images, with these numbers. */
    const exd_random_crop *random_crop;
    exd_prng draw;

    exd_code code;        /* EXD_OUT_OF_MEMORY stands for any refusal by the account. */
    bool is_out_of_bytes; /* EXD_LIMIT_EXCEEDED is due to `bytes_left`. */
    char reason[384]; /* Follows the name of what was converted: "has 300 at position 2, ...". */
} exd_converter;

void exd_converter_init(exd_converter *converter, exd_account *account);
void exd_converter_clear(exd_converter *converter);

/* Sets `code` and `reason`, and returns false. */
EXD_COLD EXD_PRINTF(3, 4) bool exd_converter_fail(exd_converter *converter, exd_code code,
                                                  const char *format, ...);
/* Reserves capacity at the end of a buffer, whose `data` is then never NULL. */
EXD_MUST_CHECK bool exd_converter_reserve(exd_converter *converter, exd_buffer *buffer,
                                          size_t size);

/* Numbers that need not be aligned. */
typedef struct exd_cast_source {
    exd_dtype dtype;
    const void *data;
    size_t count;
    size_t position; /* The position of the first number, for messages. */
} exd_cast_source;

/* Appends the numbers as `to`. An integer that does not fit is EXD_TYPE_MISMATCH. */
EXD_MUST_CHECK bool exd_append_cast(exd_converter *converter, exd_cast_source numbers, exd_dtype to,
                                    exd_buffer *out);

#endif
