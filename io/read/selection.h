/* Which records of a dataset a view has, and in what order. Loader states and users' splits depend
 * on the subsets and the hashes, so neither may ever change: tests/compatibility pins them. */
#ifndef EXD_IO_READ_SELECTION_H
#define EXD_IO_READ_SELECTION_H

#include "base/error.h"
#include "base/random.h"

/* `count` indices, from `start` on. */
typedef struct exd_index_range {
    int64_t start, step;
    uint64_t count;
} exd_index_range;

/* A random subset of the numbers below `population`, in ascending order. It takes no memory. Each
 * window of 64 numbers has its share of the subset, at places that are drawn uniformly. */
typedef struct exd_subset {
    uint64_t population, size;
    uint64_t phase;     /* Below the population. It decides which shares are rounded up. */
    uint64_t key;       /* Seeds the draws. */
    bool is_complement; /* The selection is the numbers that were not drawn. */
} exd_subset;

/* It has indices, or ranges, or else the subset. */
typedef struct exd_selection {
    uint64_t count;
    bool is_ascending; /* An index may be repeated. */
    uint64_t hash;

    int64_t *indices;
    exd_index_range *ranges;
    exd_subset subset;
} exd_selection;

/* These two copy what they are given. Every index must be below `population`. */
EXD_MUST_CHECK exd_error *exd_select_indices(const int64_t *indices, size_t count,
                                             uint64_t population, exd_selection *out);
EXD_MUST_CHECK exd_error *exd_select_ranges(const exd_index_range *ranges, size_t count,
                                            uint64_t population, exd_selection *out);
/* Divides the population at random into `size` numbers, and the rest. */
void exd_select_subset(uint64_t population, uint64_t size, exd_prng prng, exd_selection out[2]);
void exd_selection_clear(exd_selection *selection);

/* Replaces positions in the selection by the indices that it has there. */
void exd_selection_apply(const exd_selection *selection, int64_t *positions, size_t count);

/* Shares `total` out in proportion to weights that are 0 or more, and not all 0. Returns how much
 * comes before each share, and then the total; the caller frees that. NULL if memory is refused. */
uint64_t *exd_apportion(const double *weights, size_t count, uint64_t total);

/* The positions of the indices, after a stable sort. The caller frees them. NULL if memory is
 * refused. */
int64_t *exd_sort_positions(const int64_t *indices, size_t count);

/* An error unless every index is below `population`. */
EXD_MUST_CHECK exd_error *exd_check_indices(const int64_t *indices, size_t count,
                                            uint64_t population);

#endif
