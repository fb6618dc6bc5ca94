#include "wire/varints.h"

#include "base/compiler.h"
#include "base/size.h"
#include "base/vector.h"

size_t exd_count_varints(exd_span segment) {
    size_t count = 0;
    while (segment.size >= EXD_VECTOR_SIZE) {
        /* Each byte of `sums` counts to at most 255. */
        const size_t vectors = exd_size_min(segment.size / EXD_VECTOR_SIZE, UINT8_MAX);
        const exd_span part = exd_span_take(&segment, vectors * EXD_VECTOR_SIZE);
        exd_vector sums = {0};
        for (size_t at = 0; at < part.size; at += EXD_VECTOR_SIZE)
            sums -= (exd_vector)((exd_mask)exd_vector_load(part.data + at) >= 0);
        for (size_t i = 0; i < EXD_VECTOR_SIZE; i++) count += sums[i];
    }
    for (size_t i = 0; i < segment.size; i++) count += segment.data[i] < 0x80;
    return count;
}

/* Sets the top bit of each byte that starts a run of ten with that bit. */
static EXD_INLINE exd_vector mark_overlong(const uint8_t *bytes) {
    exd_vector run = exd_vector_load(bytes);
    for (size_t i = 1; i < EXD_MAX_VARINT_SIZE; i++) run &= exd_vector_load(bytes + i);
    return run;
}

bool exd_has_overlong_varint(exd_span segment) {
    enum { WINDOW = EXD_VECTOR_SIZE + EXD_MAX_VARINT_SIZE - 1 };
    if (segment.size < WINDOW) {
        size_t run = 0;
        for (size_t at = 0; at < segment.size && run < EXD_MAX_VARINT_SIZE; at++)
            run = (run + 1) * (segment.data[at] >> 7);
        return run == EXD_MAX_VARINT_SIZE;
    }
    exd_vector marks = mark_overlong(segment.data + segment.size - WINDOW);
    for (size_t at = 0; at + WINDOW < segment.size; at += EXD_VECTOR_SIZE)
        marks |= mark_overlong(segment.data + at);
    return exd_mask_any((exd_mask)marks < 0);
}

/* The size of a varint whose first 8 bytes all continue; 0 if it is cut or too long. */
static size_t long_varint_size(exd_span segment) {
    if (segment.data[8] < 0x80) return 9;
    return segment.size >= 10 && segment.data[9] < 0x80 ? 10 : 0;
}

size_t exd_read_varints_portable(exd_span segment, int64_t *out) {
    size_t count = 0;
    while (segment.size > 8) {
        const uint64_t word = exd_load64(segment.data);
        const uint64_t stops = ~word & EXD_HIGH_BITS; /* In each byte that ends a value. */
        size_t size;
        if (stops == EXD_HIGH_BITS) {
            for (size = 0; size < 8; size++) out[count++] = (uint8_t)(word >> (8 * size));
        } else if (EXD_LIKELY(stops)) {
            size = (unsigned)__builtin_ctzll(stops) / 8 + 1;
            out[count++] = (int64_t)exd_join_septets(word & (stops ^ (stops - 1)));
        } else {
            size = long_varint_size(segment);
            if (size == 0) return EXD_BAD_VARINTS;
            out[count++] = exd_varint_before(segment.data + size, size);
        }
        exd_span_advance(&segment, size);
    }
    const size_t last = segment.size > 0 ? exd_read_varint_word(segment, out + count) : 0;
    return last == EXD_BAD_VARINTS ? last : count + last;
}
