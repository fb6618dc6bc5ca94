#include "data/encoding.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/size.h"

const char *exd_resize_name(exd_resize resize) {
    static const char *const names[] = {
        [EXD_RESIZE_STRETCH] = "stretch", [EXD_RESIZE_CENTER] = "center"};
    return names[resize];
}

size_t exd_encoding_count(const exd_encoding *encoding) {
    size_t count = 1;
    for (size_t i = exd_encoding_is_ragged(encoding); i < encoding->rank; i++)
        count = exd_size_mul(count, (size_t)encoding->shape[i]);
    return count;
}

exd_short_text exd_shape_text(const int64_t *shape, size_t rank) {
    enum { LONGEST_DIMENSION = 32 };
    exd_short_text string;
    char *out = stpcpy(string.text, "[");
    size_t i = 0;
    for (; i < rank && out < string.text + sizeof string.text - LONGEST_DIMENSION; i++)
        out += snprintf(out, LONGEST_DIMENSION, "%s%" PRId64, i > 0 ? ", " : "", shape[i]);
    (void)stpcpy(out, i < rank ? ", ...]" : "]");
    return string;
}
