/* Both kernels put the samples of two taps side by side as 16-bit words, so that one `pmaddwd`
 * weighs and adds them. */
#include "image/filter.h"

#if defined(__x86_64__)
#include <immintrin.h>
#include <string.h>

enum { HALF = 1 << (EXD_WEIGHT_BITS - 1) };

/* Returns the bytes of four vectors of sums, in order within each half of the vectors. */
EXD_AVX2 static EXD_INLINE __m256i narrow(__m256i a, __m256i b, __m256i c, __m256i d) {
    return _mm256_packus_epi16(_mm256_packs_epi32(_mm256_srai_epi32(a, EXD_WEIGHT_BITS),
                                                  _mm256_srai_epi32(b, EXD_WEIGHT_BITS)),
                               _mm256_packs_epi32(_mm256_srai_epi32(c, EXD_WEIGHT_BITS),
                                                  _mm256_srai_epi32(d, EXD_WEIGHT_BITS)));
}

/* ---- Along a row ---- */

/* A shuffle that takes each channel of pixel `first` and of the next, as a pair of words. Lanes
 * beyond the pixel's channels get other samples, and are dropped later. */
EXD_AVX2 static EXD_INLINE __m256i pairing(int first, int channels) {
    const __m256i starts = _mm256_set1_epi32(first * channels | (first + 1) * channels << 16);
    const __m256i lanes = _mm256_setr_epi32(0, 0x10001, 0x20002, 0x30003, //
                                            0, 0x10001, 0x20002, 0x30003);
    return _mm256_or_si256(_mm256_add_epi32(starts, lanes), _mm256_set1_epi16(INT16_MIN));
}

/* A shuffle that keeps the first channels of four pixels of four bytes. */
EXD_AVX2 static EXD_INLINE __m256i packing(size_t channels) {
    return _mm256_broadcastsi128_si256(
        channels == 1   ? _mm_setr_epi8(0, 4, 8, 12, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
        : channels == 3 ? _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0)
                        : _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
}

EXD_AVX2 static EXD_INLINE __m256i repeat_weights(const int16_t *weights) {
    return _mm256_broadcastq_epi64(_mm_loadl_epi64((const void *)weights));
}

/* Returns the sums of the first output in the low half, and of the fifth in the high half. */
EXD_AVX2 static EXD_INLINE __m256i sum_two_outputs(const uint32_t *firsts, const int16_t *weights,
                                                   size_t stride, size_t channels,
                                                   const uint8_t *in) {
    const uint8_t *low = in + firsts[0] * channels, *high = in + firsts[4] * channels;
    __m256i sums = _mm256_set1_epi32(HALF);
    for (size_t tap = 0; tap < stride; tap += EXD_TAP_GROUP) {
        const __m256i pixels = _mm256_loadu2_m128i((const void *)(high + tap * channels),
                                                   (const void *)(low + tap * channels));
        const __m256i both = _mm256_blend_epi32(repeat_weights(weights + tap),
                                                repeat_weights(weights + 4 * stride + tap), 0xf0);
        const __m256i early = _mm256_madd_epi16(
            _mm256_shuffle_epi8(pixels, pairing(0, (int)channels)), _mm256_shuffle_epi32(both, 0));
        const __m256i late =
            _mm256_madd_epi16(_mm256_shuffle_epi8(pixels, pairing(2, (int)channels)),
                              _mm256_shuffle_epi32(both, 0x55));
        sums = _mm256_add_epi32(sums, _mm256_add_epi32(early, late));
    }
    return sums;
}

EXD_AVX2 static EXD_INLINE void filter_groups(const exd_filter *filter, size_t stride,
                                              size_t channels, const uint8_t *in, uint8_t *out) {
    const uint32_t *firsts = filter->firsts, *end = firsts + filter->size;
    const int16_t *weights = filter->integer_weights;
    for (; firsts < end; firsts += EXD_OUTPUT_GROUP) {
        const __m256i pixels = _mm256_shuffle_epi8(
            narrow(sum_two_outputs(firsts, weights, stride, channels, in),
                   sum_two_outputs(firsts + 1, weights + stride, stride, channels, in),
                   sum_two_outputs(firsts + 2, weights + 2 * stride, stride, channels, in),
                   sum_two_outputs(firsts + 3, weights + 3 * stride, stride, channels, in)),
            packing(channels));
        _mm_storeu_si128((void *)out, _mm256_castsi256_si128(pixels));
        _mm_storeu_si128((void *)(out + 4 * channels), _mm256_extracti128_si256(pixels, 1));
        weights += EXD_OUTPUT_GROUP * stride;
        out += EXD_OUTPUT_GROUP * channels;
    }
}

/* Enlarging, and shrinking by up to 2, take one group of taps, for which no loop is needed. */
EXD_AVX2 static EXD_INLINE void filter_pixels(const exd_filter *filter, size_t channels,
                                              const uint8_t *in, uint8_t *out) {
    if (filter->stride == EXD_TAP_GROUP) {
        filter_groups(filter, EXD_TAP_GROUP, channels, in, out);
    } else {
        filter_groups(filter, filter->stride, channels, in, out);
    }
}

EXD_AVX2 static void filter_row(const exd_filter *filter, size_t channels, const uint8_t *in,
                                uint8_t *out) {
    switch (channels) {
    case 1: filter_pixels(filter, 1, in, out); break;
    case 3: filter_pixels(filter, 3, in, out); break;
    default: filter_pixels(filter, 4, in, out);
    }
}

/* ---- Across rows ---- */

EXD_AVX2 static EXD_INLINE __m256i blend_vector(const uint8_t *const *rows, const int16_t *weights,
                                                size_t count, size_t at) {
    const __m256i zero = _mm256_setzero_si256();
    __m256i a = _mm256_set1_epi32(HALF), b = a, c = a, d = a;
    for (size_t row = 0; row < count; row += 2) {
        const __m256i both = _mm256_broadcastd_epi32(_mm_loadu_si32(weights + row));
        const __m256i upper = _mm256_loadu_si256((const void *)(rows[row] + at));
        const __m256i lower = _mm256_loadu_si256((const void *)(rows[row + 1] + at));
        const __m256i left = _mm256_unpacklo_epi8(upper, lower);
        const __m256i right = _mm256_unpackhi_epi8(upper, lower);
        a = _mm256_add_epi32(a, _mm256_madd_epi16(_mm256_unpacklo_epi8(left, zero), both));
        b = _mm256_add_epi32(b, _mm256_madd_epi16(_mm256_unpackhi_epi8(left, zero), both));
        c = _mm256_add_epi32(c, _mm256_madd_epi16(_mm256_unpacklo_epi8(right, zero), both));
        d = _mm256_add_epi32(d, _mm256_madd_epi16(_mm256_unpackhi_epi8(right, zero), both));
    }
    return narrow(a, b, c, d);
}

EXD_AVX2 static EXD_INLINE void blend_vectors(const uint8_t *const *rows, const int16_t *weights,
                                              size_t count, size_t size, uint8_t *restrict out) {
    size_t at = 0;
    for (; at + sizeof(__m256i) <= size; at += sizeof(__m256i))
        _mm256_storeu_si256((void *)(out + at), blend_vector(rows, weights, count, at));
    if (at == size) return;
    const __m256i last = blend_vector(rows, weights, count, at);
    memcpy(out + at, &last, size - at);
}

EXD_AVX2 static void blend_rows(const uint8_t *const *rows, const int16_t *weights, size_t count,
                                size_t size, uint8_t *out) {
    switch ((count + 1) / 2) {
    case 1: blend_vectors(rows, weights, 2, size, out); break;
    case 2: blend_vectors(rows, weights, 4, size, out); break;
    default: blend_vectors(rows, weights, count, size, out);
    }
}

const exd_filter_kernels exd_filter_kernels_avx2 = {.filter_row = filter_row,
                                                    .blend_rows = blend_rows};
#endif
