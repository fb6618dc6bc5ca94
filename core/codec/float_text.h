/* Floats as decimal text. */
#ifndef EXD_CODEC_FLOAT_TEXT_H
#define EXD_CODEC_FLOAT_TEXT_H

#include <stddef.h>

enum { EXD_FLOAT_TEXT_CAPACITY = 24 };

/* Writes the fewest digits that read back as `value`, whether as a float or as a double that is
 * then narrowed; of those, the nearest. The text shows a point or an exponent ("1.0", "0.001",
 * "1.5e-7"), or is NaN, Infinity or -Infinity.
 *
 * Returns the end of the text, which has no terminator. May write to all of EXD_FLOAT_TEXT_CAPACITY
 * bytes. */
char *exd_float_text(char *out, float value);
/* The same for `count` floats, at least 1, as JSON: commas stand between them, and NaN and the
 * infinities are in quotes. May write to EXD_FLOAT_TEXT_CAPACITY bytes for each. */
char *exd_float_list_text(char *out, const float *values, size_t count);

#endif
