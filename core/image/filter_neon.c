#include "image/filter.h"

#if defined(__aarch64__)
#include <arm_neon.h>
#include <string.h>

enum { VECTOR_SIZE = 16 };

static EXD_INLINE int16x8_t widen(uint8x8_t bytes) {
    return vreinterpretq_s16_u16(vmovl_u8(bytes));
}

/* Returns the rounded bytes of four vectors of sums. */
static EXD_INLINE uint8x16_t narrow(int32x4_t a, int32x4_t b, int32x4_t c, int32x4_t d) {
    return vcombine_u8(vqmovn_u16(vcombine_u16(vqrshrun_n_s32(a, EXD_WEIGHT_BITS),
                                               vqrshrun_n_s32(b, EXD_WEIGHT_BITS))),
                       vqmovn_u16(vcombine_u16(vqrshrun_n_s32(c, EXD_WEIGHT_BITS),
                                               vqrshrun_n_s32(d, EXD_WEIGHT_BITS))));
}

/* ---- Along a row ---- */

/* `spreading` gives each of four pixels four lanes. Those beyond its channels are dropped later. */
static EXD_INLINE int32x4_t sum_output(const exd_filter *filter, size_t x, size_t channels,
                                       uint8x16_t spreading, const uint8_t *in) {
    const int16_t *weights = filter->integer_weights + x * filter->stride;
    in += filter->firsts[x] * channels;
    int32x4_t sums = vdupq_n_s32(0);
    for (size_t tap = 0; tap < filter->stride; tap += EXD_TAP_GROUP) {
        const uint8x16_t pixels = vqtbl1q_u8(vld1q_u8(in + tap * channels), spreading);
        const int16x8_t early = widen(vget_low_u8(pixels)), late = widen(vget_high_u8(pixels));
        const int16x4_t group = vld1_s16(weights + tap);
        sums = vmlal_lane_s16(sums, vget_low_s16(early), group, 0);
        sums = vmlal_high_lane_s16(sums, early, group, 1);
        sums = vmlal_lane_s16(sums, vget_low_s16(late), group, 2);
        sums = vmlal_high_lane_s16(sums, late, group, 3);
    }
    return sums;
}

static void filter_row(const exd_filter *shared, size_t channels, const uint8_t *in, uint8_t *out) {
    static const uint8_t spreadings[][VECTOR_SIZE] = {
        [1] = {0, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3},
        [3] = {0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11},
        [4] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
    static const uint8_t packings[][VECTOR_SIZE] = {
        [1] = {0, 4, 8, 12},
        [3] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14},
        [4] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
    const uint8x16_t spreading = vld1q_u8(spreadings[channels]);
    const uint8x16_t packing = vld1q_u8(packings[channels]);
    const exd_filter filter = *shared; /* No store to `out` can change a copy. */
    for (size_t x = 0; x < filter.size; x += 4) {
        const uint8x16_t pixels = narrow(sum_output(&filter, x, channels, spreading, in),
                                         sum_output(&filter, x + 1, channels, spreading, in),
                                         sum_output(&filter, x + 2, channels, spreading, in),
                                         sum_output(&filter, x + 3, channels, spreading, in));
        vst1q_u8(out + x * channels, vqtbl1q_u8(pixels, packing));
    }
}

/* ---- Across rows ---- */

static EXD_INLINE uint8x16_t blend_vector(const uint8_t *const *rows, const int16_t *weights,
                                          size_t count, size_t at) {
    int32x4_t a = vdupq_n_s32(0), b = a, c = a, d = a;
    for (size_t row = 0; row < count; row++) {
        const uint8x16_t bytes = vld1q_u8(rows[row] + at);
        const int16x8_t left = widen(vget_low_u8(bytes)), right = widen(vget_high_u8(bytes));
        a = vmlal_n_s16(a, vget_low_s16(left), weights[row]);
        b = vmlal_high_n_s16(b, left, weights[row]);
        c = vmlal_n_s16(c, vget_low_s16(right), weights[row]);
        d = vmlal_high_n_s16(d, right, weights[row]);
    }
    return narrow(a, b, c, d);
}

static void blend_rows(const uint8_t *const *rows, const int16_t *weights, size_t count,
                       size_t size, uint8_t *out) {
    size_t at = 0;
    for (; at + VECTOR_SIZE <= size; at += VECTOR_SIZE)
        vst1q_u8(out + at, blend_vector(rows, weights, count, at));
    if (at == size) return;
    const uint8x16_t last = blend_vector(rows, weights, count, at);
    memcpy(out + at, &last, size - at);
}

const exd_filter_kernels exd_filter_kernels_neon = {.filter_row = filter_row,
                                                    .blend_rows = blend_rows};
#endif
