#include "stats/moments.h"

#include <math.h>

/* The mean is kept in two parts, since a double cannot tell large integers apart. */
typedef struct split_mean {
    int64_t whole;
    double rest;
} split_mean;

static split_mean mean_of(const exd_moments *moments) {
    const int64_t whole = (int64_t)(moments->int_sum / moments->count);
    const double rest = (double)(moments->int_sum % moments->count) + moments->float_sum;
    return (split_mean){.whole = whole, .rest = rest / (double)moments->count};
}

static double difference(int64_t a, int64_t b) {
    int64_t exact;
    return __builtin_sub_overflow(a, b, &exact) ? (double)a - (double)b : (double)exact;
}

static uint64_t count_zeros(const int64_t *sorted, size_t count) {
    return exd_count_at_most(sorted, count, 0) - exd_count_at_most(sorted, count, -1);
}

/* The high and low halves are summed apart, which a compiler does with vectors. */
static exd_int128 sum_of(const int64_t *sorted, size_t count) {
    uint64_t low = 0, high = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t excess = (uint64_t)sorted[i] - (uint64_t)sorted[0];
        low += excess & UINT32_MAX;
        high += excess >> 32;
    }
    return (exd_int128)sorted[0] * count + ((exd_int128)high << 32) + low;
}

void exd_moments_add_ints(exd_moments *moments, const int64_t *sorted, size_t count) {
    if (count == 0) return;
    exd_moments block = {
        .count = count, .zeros = count_zeros(sorted, count), .int_sum = sum_of(sorted, count)};
    const split_mean mean = mean_of(&block);
    for (size_t i = 0; i < count; i++) {
        const double distance = difference(sorted[i], mean.whole) - mean.rest;
        block.squares += distance * distance;
    }
    exd_moments_merge(moments, &block);
}

void exd_moments_add_floats(exd_moments *moments, const int64_t *sorted, size_t count) {
    if (count == 0) return;
    exd_moments block = {.count = count, .zeros = count_zeros(sorted, count)};
    for (size_t i = 0; i < count; i++) block.float_sum += exd_float_at(sorted[i]);
    const double mean = mean_of(&block).rest;
    for (size_t i = 0; i < count; i++) {
        const double distance = exd_float_at(sorted[i]) - mean;
        block.squares += distance * distance;
    }
    exd_moments_merge(moments, &block);
}

void exd_moments_merge(exd_moments *moments, const exd_moments *other) {
    if (moments->count > 0 && other->count > 0) {
        const split_mean ours = mean_of(moments), theirs = mean_of(other);
        const double gap = difference(theirs.whole, ours.whole) + (theirs.rest - ours.rest);
        const double our_count = (double)moments->count, their_count = (double)other->count;
        moments->squares += gap * gap * (our_count * their_count / (our_count + their_count));
    }
    moments->count += other->count;
    moments->zeros += other->zeros;
    moments->int_sum += other->int_sum;
    moments->float_sum += other->float_sum;
    moments->squares += other->squares;
}

double exd_moments_mean(const exd_moments *moments) {
    return ((double)moments->int_sum + moments->float_sum) / (double)moments->count;
}

double exd_moments_deviation(const exd_moments *moments) {
    return sqrt(moments->squares / (double)moments->count);
}
