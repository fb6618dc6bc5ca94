/* The datasets that a loader reads, and which of them gives each record. A loader of one dataset
 * has a mixture too. Saved states depend on the draws, so they may never change. */
#ifndef EXD_IO_LOADER_MIXTURE_H
#define EXD_IO_LOADER_MIXTURE_H

#include "io/read/dataset.h"

typedef struct exd_source {
    exd_dataset *dataset;
    uint64_t weight; /* Out of EXD_TOTAL_WEIGHT. */
    /* The sources are halved again and again. Where this one starts the upper half, this is the
     * lower half's part of their records, in units of 2^-64. */
    uint64_t lower_part;
} exd_source;

#define EXD_TOTAL_WEIGHT (UINT64_C(1) << 40)

typedef struct exd_mixture {
    exd_source *sources;
    size_t count;
    uint64_t records; /* In an epoch of a mix. It is 0 for a dataset that is not mixed. */
} exd_mixture;

/* Clear the mixture after a failure too. */
EXD_MUST_CHECK exd_error *exd_mixture_of_one(exd_dataset *dataset, exd_mixture *out);
/* With `records` of 0, an epoch is as long as the datasets together. */
EXD_MUST_CHECK exd_error *exd_mixture_init(exd_dataset *const *datasets, const double *weights,
                                           size_t count, int64_t records, exd_mixture *out);
void exd_mixture_clear(exd_mixture *mixture);

static inline bool exd_is_mix(const exd_mixture *mixture) {
    return mixture->records > 0;
}

/* The records in an epoch. */
EXD_MUST_CHECK exd_error *exd_mixture_total(const exd_mixture *mixture, uint64_t *out);
/* Tells the views and weights of one mixture from another's. It is 0 for one whole dataset. */
uint64_t exd_mixture_hash(const exd_mixture *mixture);
bool exd_mixture_may_stall(const exd_mixture *mixture);
/* How the program that opened the sources interrupts their reading. */
exd_cancel exd_mixture_cancel(const exd_mixture *mixture);

typedef struct exd_draw {
    size_t source;
    uint64_t ordinal; /* How many earlier draws had that source. */
} exd_draw;

/* Draw number `number`, which is below 2^63. Each source is always within a few draws of its
 * share. */
static inline exd_draw exd_mixture_draw(const exd_mixture *mixture, uint64_t number) {
    size_t begin = 0, end = mixture->count;
    while (end - begin > 1) {
        const size_t middle = begin + (end - begin) / 2;
        const uint64_t part = mixture->sources[middle].lower_part;
        const __uint128_t lower = (__uint128_t)number * part + (UINT64_C(1) << 63);
        const uint64_t lower_draws = (uint64_t)(lower >> 64);
        const bool is_lower = (uint64_t)((lower + part) >> 64) > lower_draws;
        number = is_lower ? lower_draws : number - lower_draws;
        *(is_lower ? &end : &begin) = middle;
    }
    return (exd_draw){.source = begin, .ordinal = number};
}

/* Sources are shuffled independently, and the first as it would be alone. */
static inline uint64_t exd_source_seed(uint64_t seed, size_t source) {
    return seed ^ exd_scramble(source);
}

#endif
