/* The antialiased bilinear filter along one axis, and the kernels that apply it to bytes. Every
 * kernel gives exactly the same result. */
#ifndef EXD_IMAGE_FILTER_H
#define EXD_IMAGE_FILTER_H

#include "base/arena.h"
#include "base/cpu.h"
#include "image/crop.h"

enum {
    EXD_WEIGHT_BITS = 14, /* An output's integer weights add up to 1 << 14. */
    EXD_TAP_GROUP = 4,    /* The kernels take this many inputs at a time, */
    EXD_OUTPUT_GROUP = 8, /* and make this many outputs. */
    EXD_ROW_SLACK = 32,   /* They may read or write this many bytes more than that. */
};

/* Each output is a weighted sum of consecutive inputs, which are its taps. The arrays are padded
 * with zeros to whole groups of outputs. */
typedef struct exd_filter {
    size_t size;       /* The count of outputs. */
    size_t begin, end; /* The inputs that any of them reads. */
    size_t stride;     /* The weights of each output, in whole groups of taps. */
    uint32_t *firsts;  /* Each output's first input, counted from `begin`. */
    uint32_t *counts;
    float *weights;
    int16_t *integer_weights;
} exd_filter;

/* Maps an interval of `input_size` pixels to `size` outputs, with the weights of Pillow's BILINEAR.
 * Like Pillow, it reads pixels beside the interval. False if the arena refuses. */
EXD_MUST_CHECK bool exd_filter_init(exd_filter *filter, exd_interval interval, size_t input_size,
                                    size_t size, bool is_reversed, exd_arena *arena);

typedef struct exd_filter_kernels {
    /* Filters a row, whose first pixel is input `begin`. `in` has `stride` pixels and the slack
     * after its end. `out` has room for whole groups of outputs, and the slack. */
    void (*filter_row)(const exd_filter *filter, size_t channels, const uint8_t *in, uint8_t *out);
    /* Writes exactly `size` bytes, the weighted sums of `count` rows. The rows have the slack.
     * If `count` is odd, a valid row and a weight of 0 follow the last. */
    void (*blend_rows)(const uint8_t *const *rows, const int16_t *weights, size_t count,
                       size_t size, uint8_t *out);
} exd_filter_kernels;

const exd_filter_kernels *exd_filter_kernels_for(exd_cpu cpu);

extern const exd_filter_kernels exd_filter_kernels_avx2, exd_filter_kernels_neon;

#endif
