/* How a string holds an array: the "decode" of a spec. */
#ifndef EXD_DATA_ENCODING_H
#define EXD_DATA_ENCODING_H

#include "base/text.h"
#include "data/dtype.h"
#include "image/crop.h"

/* The most dimensions of a shape, and the most partitions or index keys of a feature. */
enum { EXD_MAX_RANK = 24 };

/* Each format has a codec in data/array_codec.h. */
typedef enum exd_array_format {
    EXD_FROM_RAW,
    EXD_FROM_ZLIB,
    EXD_FROM_TENSOR,
    EXD_FROM_IMAGE,
} exd_array_format;
enum { EXD_ARRAY_FORMAT_COUNT = EXD_FROM_IMAGE + 1 };

typedef struct exd_encoding {
    exd_array_format format;
    exd_dtype dtype;
    bool is_big_endian;
    size_t rank;
    const int64_t *shape; /* The first dimension may be -1: each string has its own. */
    exd_resize resize;    /* Only an image has these two. */
    double crop_fraction; /* It is 0 if the spec leaves it out. */
} exd_encoding;

/* As "resize" spells it; NULL for EXD_RESIZE_NONE. */
const char *exd_resize_name(exd_resize resize);

static inline bool exd_encoding_is_ragged(const exd_encoding *encoding) {
    return encoding->rank > 0 && encoding->shape[0] == -1;
}

/* The count of numbers in an array, or in each of its rows if it is ragged. SIZE_MAX if it
 * overflows. */
size_t exd_encoding_count(const exd_encoding *encoding);

/* "[2, 3]", cut short if it is very long. */
exd_short_text exd_shape_text(const int64_t *shape, size_t rank);

#endif
