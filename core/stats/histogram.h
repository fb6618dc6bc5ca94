/* Exact counts in bins of one width, for numbers whose range is not known beforehand. The width is
 * the least power of two that lets the bins hold them all, and the edges are multiples of it. So
 * widening only joins neighbours, and the result is the same in any order. */
#ifndef EXD_STATS_HISTOGRAM_H
#define EXD_STATS_HISTOGRAM_H

#include "base/compiler.h"
#include "stats/number.h"

enum { EXD_HISTOGRAM_BINS = 32 };

/* Bin i is from (first + i) * 2^exponent up to, but without, the next. Start with {0}. */
typedef struct exd_histogram {
    int exponent;
    int64_t first;
    size_t size; /* The bins at both ends are not empty. */
    uint64_t counts[EXD_HISTOGRAM_BINS];
} exd_histogram;

/* Adds `count` numbers that lie in the bin which starts at index * 2^exponent. */
void exd_histogram_add_bin(exd_histogram *histogram, int exponent, int64_t index, uint64_t count);
void exd_histogram_add_float(exd_histogram *histogram, int64_t ordinal, uint64_t count);
/* Each takes at least one number. Floats are ordinals. */
void exd_histogram_add_ints(exd_histogram *histogram, const int64_t *sorted, size_t count);
void exd_histogram_add_floats(exd_histogram *histogram, const int64_t *sorted, size_t count);
void exd_histogram_merge(exd_histogram *histogram, const exd_histogram *other);

static inline void exd_histogram_add_int(exd_histogram *histogram, int64_t number, uint64_t count) {
    const uint64_t bin = (uint64_t)(number >> histogram->exponent) - (uint64_t)histogram->first;
    if (EXD_LIKELY(bin < histogram->size)) {
        histogram->counts[bin] += count;
    } else {
        exd_histogram_add_bin(histogram, 0, number, count);
    }
}

/* Edges count from 0 to `size`. One beyond the integers is INT64_MAX, which its bin then holds. */
int64_t exd_histogram_int_edge(const exd_histogram *histogram, size_t edge);
double exd_histogram_float_edge(const exd_histogram *histogram, size_t edge);

#endif
