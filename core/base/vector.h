/* Sixteen bytes at a time, in the compiler's own vectors. Every supported machine has them, as SSE2
 * or NEON, so nothing is chosen at run time. */
#ifndef EXD_BASE_VECTOR_H
#define EXD_BASE_VECTOR_H

#include "base/compiler.h"
#include "base/span.h"

enum { EXD_VECTOR_SIZE = 16 };

typedef uint8_t exd_vector __attribute__((vector_size(EXD_VECTOR_SIZE)));
typedef uint64_t exd_word_pair __attribute__((vector_size(EXD_VECTOR_SIZE)));
/* What a comparison gives: -1 in each byte for which it holds, and 0 in the others. */
typedef int8_t exd_mask __attribute__((vector_size(EXD_VECTOR_SIZE)));

static EXD_INLINE exd_vector exd_vector_load(const uint8_t *bytes) {
    exd_vector vector;
    memcpy(&vector, bytes, sizeof vector);
    return vector;
}

#ifdef __SSE2__
#include <emmintrin.h>

static EXD_INLINE bool exd_mask_any(exd_mask mask) {
    return _mm_movemask_epi8((__m128i)mask) != 0;
}

/* The index of the first byte that is set, or EXD_VECTOR_SIZE. */
static EXD_INLINE size_t exd_mask_first(exd_mask mask) {
    return (unsigned)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)mask) | 1U << 16);
}
#else
static EXD_INLINE bool exd_mask_any(exd_mask mask) {
    const exd_word_pair words = (exd_word_pair)mask;
    return (words[0] | words[1]) != 0;
}

static EXD_INLINE size_t exd_mask_first(exd_mask mask) {
    const exd_word_pair words = (exd_word_pair)mask;
    if (words[0]) return (size_t)__builtin_ctzll(words[0]) / 8;
    return words[1] ? 8 + (size_t)__builtin_ctzll(words[1]) / 8 : EXD_VECTOR_SIZE;
}
#endif

/* The number of bytes at the front that `match` does not set. Inlined with its `match`, which looks
 * at each byte alone. */
static EXD_INLINE size_t exd_span_find(exd_span bytes, exd_mask (*match)(exd_vector)) {
    enum { STRIDE = 4 * EXD_VECTOR_SIZE, LONG_RUN = 8 * STRIDE };
    const uint8_t *data = bytes.data;
    size_t at = 0;
    while (bytes.size - at >= EXD_VECTOR_SIZE) {
        const exd_mask found = match(exd_vector_load(data + at));
        if (exd_mask_any(found)) return at + exd_mask_first(found);
        at += EXD_VECTOR_SIZE;
        if (at != LONG_RUN) continue;
        for (; bytes.size - at >= STRIDE; at += STRIDE) {
            exd_mask any = {0};
            for (size_t i = 0; i < STRIDE; i += EXD_VECTOR_SIZE)
                any |= match(exd_vector_load(data + at + i));
            if (exd_mask_any(any)) break;
        }
    }
    /* The rest is loaded as two parts that may overlap, so that no load passes its end. */
    const size_t rest = bytes.size - at;
    if (rest >= 8) {
        const exd_word_pair words = {exd_load64(data + at), exd_load64(data + bytes.size - 8)};
        const size_t first = exd_mask_first(match((exd_vector)words));
        return first < 8 ? at + first : bytes.size - (EXD_VECTOR_SIZE - first);
    }
    if (rest == 0) return at;
    const uint64_t word = exd_load_short((exd_span){data + at, rest});
    const size_t first = exd_mask_first(match((exd_vector)(exd_word_pair){word, 0}));
    return first < rest ? at + first : bytes.size;
}

#endif
