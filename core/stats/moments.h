/* The mean and the spread of numbers. Each block is centred on its own mean, and blocks combine by
 * the formula of Chan, Golub and LeVeque (1979), so a large mean costs the spread no digits. */
#ifndef EXD_STATS_MOMENTS_H
#define EXD_STATS_MOMENTS_H

#include "stats/number.h"

__extension__ typedef __int128 exd_int128;

/* Of integers or of floats. Start with {0}. */
typedef struct exd_moments {
    uint64_t count;
    uint64_t zeros;
    exd_int128 int_sum;
    double float_sum;
    double squares; /* Of the distances from the mean. */
} exd_moments;

/* Each takes fewer than 2^32 numbers. Floats are ordinals. */
void exd_moments_add_ints(exd_moments *moments, const int64_t *sorted, size_t count);
void exd_moments_add_floats(exd_moments *moments, const int64_t *sorted, size_t count);
void exd_moments_merge(exd_moments *moments, const exd_moments *other);

/* There is at least one number. The deviation is that of the population. */
double exd_moments_mean(const exd_moments *moments);
double exd_moments_deviation(const exd_moments *moments);

#endif
