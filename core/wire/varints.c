#include "wire/varints.h"

#include "base/compiler.h"

size_t exd_count_varints(exd_span run) {
    size_t count = 0;
    for (; run.size >= 8; exd_span_advance(&run, 8))
        count += ((~exd_load64(run.data) & EXD_HIGH_BITS) >> 7) * 0x0101010101010101 >> 56;
    for (size_t i = 0; i < run.size; i++) count += run.data[i] < 0x80;
    return count;
}

/* The size of a varint whose first 8 bytes all continue; 0 if it is cut or too long. */
static size_t long_varint_size(const uint8_t *start, size_t available) {
    if (available >= 9 && start[8] < 0x80) return 9;
    return available >= 10 && start[9] < 0x80 ? 10 : 0;
}

size_t exd_read_varints_portable(exd_span run, int64_t *out) {
    const int64_t *const first = out;
    const uint8_t *const end = run.data + run.size;
    while (run.size > 0) {
        uint64_t word;
        uint64_t stops; /* The high bit of each byte that ends a value. */
        if (run.size >= 8) {
            word = exd_load64(run.data);
            stops = ~word & EXD_HIGH_BITS;
        } else {
            word = exd_load64(end - 8) >> (64 - 8 * run.size);
            stops = ~word & EXD_HIGH_BITS >> (64 - 8 * run.size);
        }

        size_t size;
        if (stops == EXD_HIGH_BITS) {
            for (size = 0; size < 8; size++) *out++ = (uint8_t)(word >> (8 * size));
        } else if (EXD_LIKELY(stops)) {
            size = (unsigned)__builtin_ctzll(stops) / 8 + 1;
            *out++ = (int64_t)exd_join_septets(word & (stops ^ (stops - 1)));
        } else {
            size = long_varint_size(run.data, run.size);
            if (size == 0) return EXD_BAD_VARINTS;
            *out++ = exd_varint_before(run.data + size, size);
        }
        exd_span_advance(&run, size);
    }
    return (size_t)(out - first);
}
