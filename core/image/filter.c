#include "image/filter.h"

#include <math.h>
#include <string.h>

enum { ONE = 1 << EXD_WEIGHT_BITS };

/* ---- Weights ---- */

typedef struct taps {
    size_t begin, end;
} taps;

/* The inputs whose centres lie less than `radius` from `centre`. The radius is at least 1, and the
 * centre lies within the input, so there is at least one. */
static taps taps_around(double centre, double radius, size_t input_size) {
    const double begin = centre - radius + 0.5, end = centre + radius - 0.5;
    const size_t last = (size_t)end;
    return (taps){.begin = begin > 0 ? (size_t)begin : 0,
                  .end = exd_size_min(last + ((double)last < end), input_size)};
}

/* The running sum is rounded, and not each weight, so that the integers add up to exactly ONE. */
static void set_weights(const exd_filter *filter, size_t output, float offset, float radius) {
    float *weights = filter->weights + output * filter->stride;
    int16_t *integers = filter->integer_weights + output * filter->stride;
    const size_t count = filter->counts[output];
    double total = 0;
    for (size_t i = 0; i < count; i++) total += weights[i] = radius - fabsf(offset + (float)i);
    const float scale = (float)(1 / total);
    double sum = 0;
    int before = 0;
    for (size_t i = 0; i < count; i++) {
        sum += weights[i] *= scale;
        const int after = i + 1 < count ? (int)(sum * ONE + 0.5) : ONE;
        integers[i] = (int16_t)(after - before);
        before = after;
    }
}

static bool allocate(exd_filter *filter, exd_arena *arena) {
    const size_t size = exd_size_round_up(filter->size, EXD_OUTPUT_GROUP);
    filter->firsts = exd_arena_zeroed(arena, size, sizeof(uint32_t));
    filter->counts = exd_arena_zeroed(arena, size, sizeof(uint32_t));
    filter->weights = exd_arena_zeroed(arena, size * filter->stride, sizeof(float));
    filter->integer_weights = exd_arena_zeroed(arena, size * filter->stride, sizeof(int16_t));
    return filter->firsts && filter->counts && filter->weights && filter->integer_weights;
}

bool exd_filter_init(exd_filter *filter, exd_interval interval, size_t input_size, size_t size,
                     bool is_reversed, exd_arena *arena) {
    const double step = interval.length / (double)size, radius = fmax(step, 1);
    const double first_centre = interval.start + step / 2;
    *filter = (exd_filter){
        .size = size,
        .begin = taps_around(first_centre, radius, input_size).begin,
        .stride = exd_size_round_up((size_t)ceil(2 * radius), EXD_TAP_GROUP),
    };
    if (!allocate(filter, arena)) return false;
    for (size_t i = 0; i < size; i++) {
        const size_t output = is_reversed ? size - 1 - i : i;
        const double centre = first_centre + (double)i * step;
        const taps own = taps_around(centre, radius, input_size);
        /* Rounding can admit one more tap, whose weight is 0. */
        filter->counts[output] = (uint32_t)exd_size_min(own.end - own.begin, filter->stride);
        filter->firsts[output] = (uint32_t)(own.begin - filter->begin);
        filter->end = own.begin + filter->counts[output];
        set_weights(filter, output, (float)((double)own.begin + 0.5 - centre), (float)radius);
    }
    return true;
}

/* ---- The portable kernels ---- */

static EXD_INLINE void filter_pixels(const exd_filter *filter, size_t channels, const uint8_t *in,
                                     uint8_t *restrict out) {
    for (size_t x = 0; x < filter->size; x++) {
        const int16_t *weights = filter->integer_weights + x * filter->stride;
        const uint8_t *pixel = in + filter->firsts[x] * channels;
        int32_t sums[4] = {ONE / 2, ONE / 2, ONE / 2, ONE / 2};
        for (size_t i = 0; i < filter->counts[x]; i++, pixel += channels) {
            for (size_t c = 0; c < channels; c++) sums[c] += pixel[c] * weights[i];
        }
        for (size_t c = 0; c < channels; c++) *out++ = (uint8_t)(sums[c] >> EXD_WEIGHT_BITS);
    }
}

static void filter_row(const exd_filter *filter, size_t channels, const uint8_t *in, uint8_t *out) {
    switch (channels) {
    case 1: filter_pixels(filter, 1, in, out); break;
    case 3: filter_pixels(filter, 3, in, out); break;
    default: filter_pixels(filter, 4, in, out);
    }
}

/* The inner loops have a fixed length, so that compilers vectorise them. */
static void blend_rows(const uint8_t *const *rows, const int16_t *weights, size_t count,
                       size_t size, uint8_t *out) {
    enum { BLOCK = EXD_ROW_SLACK };
    for (size_t at = 0; at < size; at += BLOCK) {
        int32_t sums[BLOCK] = {0};
        for (size_t row = 0; row < count; row++) {
            for (size_t i = 0; i < BLOCK; i++) sums[i] += rows[row][at + i] * weights[row];
        }
        uint8_t bytes[BLOCK];
        for (size_t i = 0; i < BLOCK; i++)
            bytes[i] = (uint8_t)((sums[i] + ONE / 2) >> EXD_WEIGHT_BITS);
        memcpy(out + at, bytes, exd_size_min(size - at, BLOCK));
    }
}

const exd_filter_kernels *exd_filter_kernels_for(exd_cpu cpu) {
    static const exd_filter_kernels portable = {.filter_row = filter_row, .blend_rows = blend_rows};
#if defined(__x86_64__)
    if (exd_cpu_has_avx2(cpu)) return &exd_filter_kernels_avx2;
#elif defined(__aarch64__)
    if (cpu == EXD_CPU_NEON) return &exd_filter_kernels_neon;
#else
    (void)cpu;
#endif
    return &portable;
}
