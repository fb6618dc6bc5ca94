/* memset, for a value of any size. */
#ifndef EXD_BASE_REPEAT_H
#define EXD_BASE_REPEAT_H

#include "base/size.h"
#include "base/span.h"

/* The value's first byte, if the others equal it, and otherwise the value. A caller that repeats
 * one value many times gains by calling this once. */
static inline exd_span exd_repeated_part(exd_span value) {
    if (value.size > 1 && memcmp(value.data, value.data + 1, value.size - 1) == 0) value.size = 1;
    return value;
}

/* Fills `size` bytes, a multiple of the value's, with copies of it, doubling the filled part each
 * time. */
static inline void exd_repeat(uint8_t *out, size_t size, exd_span value) {
    if (size == 0) return;
    if (exd_repeated_part(value).size == 1) {
        memset(out, value.data[0], size);
        return;
    }
    memcpy(out, value.data, value.size);
    for (size_t done = value.size; done < size; done *= 2)
        memcpy(out + done, out, exd_size_min(done, size - done));
}

#endif
