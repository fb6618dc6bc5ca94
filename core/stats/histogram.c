#include "stats/histogram.h"

#include <float.h>
#include <math.h>

/* The index of the bin that holds this one, among those 2^steps times as wide. */
static int64_t widened(int64_t index, int steps) {
    return index >> (steps < 63 ? steps : 63);
}

/* Lays the bins out afresh, so that they also hold the given one. */
EXD_NOINLINE static void extend(exd_histogram *histogram, int exponent, int64_t index) {
    const exd_histogram old = *histogram;
    const int64_t old_last = old.first + (int64_t)(old.size - 1);
    for (int wider = exponent > old.exponent ? exponent : old.exponent;; wider++) {
        const int64_t added = widened(index, wider - exponent);
        const int64_t low = widened(old.first, wider - old.exponent);
        const int64_t high = widened(old_last, wider - old.exponent);
        const int64_t first = added < low ? added : low;
        const uint64_t span = (uint64_t)(added > high ? added : high) - (uint64_t)first;
        if (span >= EXD_HISTOGRAM_BINS) continue;
        *histogram = (exd_histogram){.exponent = wider, .first = first, .size = span + 1};
        break;
    }
    for (size_t i = 0; i < old.size; i++) {
        const int64_t joined = widened(old.first + (int64_t)i, histogram->exponent - old.exponent);
        histogram->counts[joined - histogram->first] += old.counts[i];
    }
}

static uint64_t bin_of(const exd_histogram *histogram, int exponent, int64_t index) {
    return (uint64_t)widened(index, histogram->exponent - exponent) - (uint64_t)histogram->first;
}

static EXD_INLINE void add_bin(exd_histogram *histogram, int exponent, int64_t index,
                               uint64_t count) {
    if (histogram->size == 0)
        *histogram = (exd_histogram){.exponent = exponent, .first = index, .size = 1};
    if (exponent > histogram->exponent || bin_of(histogram, exponent, index) >= histogram->size)
        extend(histogram, exponent, index);
    histogram->counts[bin_of(histogram, exponent, index)] += count;
}

void exd_histogram_add_bin(exd_histogram *histogram, int exponent, int64_t index, uint64_t count) {
    add_bin(histogram, exponent, index, count);
}

/* The narrowest bin that starts with a number. */
typedef struct narrowest_bin {
    int exponent;
    int64_t index;
} narrowest_bin;

static narrowest_bin bin_of_int(int64_t number) {
    return (narrowest_bin){.index = number};
}

/* A float is its significand times a power of two, and so starts a bin of that width. */
static narrowest_bin bin_of_float(int64_t ordinal) {
    enum { FRACTION_BITS = FLT_MANT_DIG - 1, MIN_EXPONENT = FLT_MIN_EXP - FLT_MANT_DIG };
    const int64_t magnitude = ordinal < 0 ? -ordinal : ordinal;
    const int64_t field = magnitude >> FRACTION_BITS;
    const int64_t doublings = field > 0 ? field - 1 : 0;
    const int64_t significand = magnitude - (doublings << FRACTION_BITS);
    return (narrowest_bin){.exponent = MIN_EXPONENT + (int)doublings,
                           .index = ordinal < 0 ? -significand : significand};
}

void exd_histogram_add_float(exd_histogram *histogram, int64_t ordinal, uint64_t count) {
    const narrowest_bin bin = bin_of_float(ordinal);
    add_bin(histogram, bin.exponent, bin.index, count);
}

/* The least and the greatest number lay out the bins for all. A binary search then finds where each
 * bin's numbers end. */
static EXD_INLINE void add_sorted(exd_histogram *histogram, const int64_t *sorted, size_t count,
                                  narrowest_bin (*narrowest)(int64_t number)) {
    const narrowest_bin least = narrowest(sorted[0]), greatest = narrowest(sorted[count - 1]);
    add_bin(histogram, least.exponent, least.index, 0);
    add_bin(histogram, greatest.exponent, greatest.index, 0);
    for (size_t start = 0, last = 0; start < count; start = ++last) {
        const narrowest_bin first = narrowest(sorted[start]);
        const uint64_t bin = bin_of(histogram, first.exponent, first.index);
        for (size_t left = count - start; left > 1; left -= left / 2) {
            const narrowest_bin middle = narrowest(sorted[last + left / 2]);
            last += bin_of(histogram, middle.exponent, middle.index) == bin ? left / 2 : 0;
        }
        histogram->counts[bin] += last + 1 - start;
    }
}

void exd_histogram_add_ints(exd_histogram *histogram, const int64_t *sorted, size_t count) {
    add_sorted(histogram, sorted, count, bin_of_int);
}

void exd_histogram_add_floats(exd_histogram *histogram, const int64_t *sorted, size_t count) {
    add_sorted(histogram, sorted, count, bin_of_float);
}

void exd_histogram_merge(exd_histogram *histogram, const exd_histogram *other) {
    for (size_t i = 0; i < other->size; i++)
        add_bin(histogram, other->exponent, other->first + (int64_t)i, other->counts[i]);
}

int64_t exd_histogram_int_edge(const exd_histogram *histogram, size_t edge) {
    int64_t index, value;
    const bool is_beyond = __builtin_add_overflow(histogram->first, edge, &index) ||
                           __builtin_mul_overflow(index, INT64_C(1) << histogram->exponent, &value);
    return is_beyond ? INT64_MAX : value;
}

double exd_histogram_float_edge(const exd_histogram *histogram, size_t edge) {
    return ldexp((double)(histogram->first + (int64_t)edge), histogram->exponent);
}
