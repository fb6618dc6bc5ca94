/* The bars of a plot: the numbers of some data and of its baseline, counted in the same bins. */
#ifndef EXD_STATS_PLOT_H
#define EXD_STATS_PLOT_H

#include <float.h>

#include "stats/stats.h"

/* Holds any int64 and any float exactly, so that the two types can share an axis. */
typedef long double exd_exact;
_Static_assert(LDBL_MANT_DIG >= 64, "a long double holds every int64");

/* `number` is an integer, or the ordinal of a float. */
static inline exd_exact exd_exact_of(exd_stored_type type, int64_t number) {
    return type == EXD_STORED_FLOAT ? (exd_exact)exd_float_at(number) : (exd_exact)number;
}

enum { EXD_DATA, EXD_BASELINE, EXD_SIDE_COUNT };

/* Start with {0}. Both histograms always have the same bins, of which the first and the last may
 * be empty on one side. */
typedef struct exd_plot {
    exd_histogram sides[EXD_SIDE_COUNT];
    uint64_t totals[EXD_SIDE_COUNT]; /* With any numbers that the bins leave out. */
    exd_exact least, greatest;       /* Of the numbers in the bins. */
    bool has_floats;
    bool is_estimate; /* The counts come from a summary, in which one number stands for several. */
} exd_plot;

/* Gives a side the numbers of a histogram, which has at least one. */
void exd_plot_add(exd_plot *plot, size_t side, const exd_histogram *histogram, exd_exact least,
                  exd_exact greatest);

/* In both of these, `values` has an item for each side, which is NULL or has finite numbers. */

exd_plot exd_plot_of(const exd_value_stats *const *values);
/* Plots all but the few far numbers that squeeze the rest into a few bins. `*out` has no bins if
 * there are none such. After a false result, exd_account_error() says why. */
EXD_MUST_CHECK bool exd_plot_without_outliers(const exd_value_stats *const *values,
                                              exd_account *account, exd_plot *out);

static inline size_t exd_plot_size(const exd_plot *plot) {
    return plot->sides[EXD_DATA].size;
}

/* The ends of a bin, which are never beyond the plot's numbers. */
typedef struct exd_bin {
    exd_exact start, end;
    bool has_end; /* The end is within the bin. */
} exd_bin;

exd_bin exd_plot_bin(const exd_plot *plot, size_t index);

#endif
