/* The sketches order integers and floats alike, as int64_t. */
#ifndef EXD_STATS_NUMBER_H
#define EXD_STATS_NUMBER_H

#include "base/array.h"
#include "base/span.h"

/* Returns a finite float's rank among all floats. Both zeros have 0. */
static inline int64_t exd_ordinal_of(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const int32_t sign = bits >> 31;
    return ((bits & INT32_MAX) ^ sign) - sign;
}

static inline float exd_float_at(int64_t ordinal) {
    const uint32_t bits = ordinal < 0 ? (uint32_t)-ordinal | 1U << 31 : (uint32_t)ordinal;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

typedef struct exd_number_count {
    int64_t number;
    uint64_t count;
} exd_number_count;

typedef EXD_ARRAY(int64_t) exd_number_array;
typedef EXD_ARRAY(exd_number_count) exd_number_counts;

typedef struct exd_number_range {
    int64_t min, max;
} exd_number_range;

/* There is at least one number. */
exd_number_range exd_range_of(const int64_t *numbers, size_t count);
/* Returns how many of the sorted numbers are not above `limit`. */
size_t exd_count_at_most(const int64_t *sorted, size_t count, int64_t limit);
/* Writes where each run of equal numbers ends, and returns how many runs there are. `count` is from
 * 1 to UINT16_MAX. */
size_t exd_find_runs(const int64_t *sorted, size_t count, uint16_t *ends);
/* `scratch` holds `count` numbers too, and `count` is below 2^32. */
void exd_sort_numbers(int64_t *numbers, size_t count, int64_t *scratch);

#endif
