/* All the sketches of one key, in memory that is bounded whatever the number of values. */
#ifndef EXD_STATS_STATS_H
#define EXD_STATS_STATS_H

#include "base/arena.h"
#include "stats/frequencies.h"
#include "stats/histogram.h"
#include "stats/moments.h"
#include "stats/quantiles.h"
#include "wire/feature.h"

/* What the sketches are for. A comparison with a baseline needs more than a description does. */
typedef enum exd_stats_use {
    EXD_STATS_DESCRIBE,
    EXD_STATS_COMPARE,
    EXD_STATS_COMPARE_CATEGORIES, /* Numbers are compared as strings are, with no order. */
} exd_stats_use;

/* Of the values of one type. Floats are ordinals (`stats/number.h`), and only the finite ones. */
typedef struct exd_value_stats {
    exd_stored_type type;
    exd_stats_use use;
    exd_moments moments; /* Of numbers, as are the next two. */
    exd_histogram histogram;
    exd_quantiles quantiles;
    /* Of integers, strings and categories. Other floats are counted only for a comparison, and only
     * while the counts are exact. */
    exd_frequencies frequencies;
    /* Of categories that are compared. It is empty until `frequencies` may have to drop some. */
    exd_frequencies sample;
    uint64_t negative_infinities, positive_infinities;

    exd_number_array pending; /* Numbers that the sketches lack, until there are enough to sort. */
} exd_value_stats;

/* Start with {.use = use}, and give every call the same arena. After a false result,
 * exd_account_error() of the arena's account says why. */
typedef struct exd_stats {
    exd_stats_use use;
    exd_value_stats *of_type[EXD_STORED_STRING + 1]; /* NULL where there is no such value. */
    exd_histogram lengths;                           /* Of the Features that have a kind. */
    exd_histogram steps;                             /* Of feature lists. */
} exd_stats;

/* Adds the reader's latest block. */
EXD_MUST_CHECK bool exd_stats_add(exd_stats *stats, const exd_feature_reader *block,
                                  exd_arena *arena);
/* Returns how many more numbers of this type will be sorted together. */
size_t exd_stats_room(const exd_stats *stats, exd_stored_type type);
/* Does the part of a merge's work that can run on any thread, since merges run on only one. */
EXD_MUST_CHECK bool exd_stats_prepare(exd_stats *stats);
EXD_MUST_CHECK bool exd_stats_merge(exd_stats *stats, const exd_stats *other, exd_arena *arena);
/* The sketches are complete only after this. */
EXD_MUST_CHECK bool exd_stats_finish(exd_stats *stats);
/* Call it before the arena is cleared. */
void exd_stats_clear(exd_stats *stats);

/* Of strings, or of finite numbers. */
static inline uint64_t exd_value_stats_count(const exd_value_stats *values) {
    return values->type == EXD_STORED_STRING ? values->frequencies.total : values->moments.count;
}

/* Returns the sample of categories that are compared, or their exact counts if there is none. */
static inline const exd_frequencies *exd_value_stats_sample(const exd_value_stats *values) {
    return values->sample.total > 0 ? &values->sample : &values->frequencies;
}

/* Appends each finite number that is kept, with its count, in ascending order. A number may come
 * more than once. Unless the list is exact, a number also stands for neighbours that were dropped.
 */
EXD_MUST_CHECK bool exd_value_stats_list(const exd_value_stats *values, exd_number_counts *out);
bool exd_value_stats_list_is_exact(const exd_value_stats *values);

/* Returns the statistics of the type that has the most values, or NULL if there are none. */
const exd_value_stats *exd_stats_dominant(const exd_stats *stats);

#endif
