/* Counts and ranges over any number of Features. */
#ifndef EXD_INSPECT_COUNTERS_H
#define EXD_INSPECT_COUNTERS_H

#include "data/encoding.h"
#include "inspect/content_type.h"
#include "wire/feature.h"

/* A summary is kept for each key of each batch, so it must be small. */
enum { EXD_MAX_SUMMARY_RANK = 8 };

/* Start with {0}. */
typedef struct exd_tensor_summary {
    bool has_any;
    bool has_shape; /* They have one rank, which is at most EXD_MAX_SUMMARY_RANK. */
    uint8_t rank;
    exd_dtype dtype; /* EXD_NO_DTYPE if they differ, or if it is none that we know. */
    int32_t shape[EXD_MAX_SUMMARY_RANK]; /* -1 where they differ. */
} exd_tensor_summary;

/* Writes `rank` dimensions. */
void exd_tensor_summary_shape(const exd_tensor_summary *summary, int64_t *shape);
/* "float [12, -1]", with "?" for what they do not have in common. */
exd_short_text exd_tensor_summary_text(const exd_tensor_summary *summary);

/* Of `count` numbers. `min` and `max` mean nothing while it is 0. */
typedef struct exd_int_range {
    uint64_t count;
    int64_t min;
    int64_t max;
} exd_int_range;

typedef struct exd_float_range {
    uint64_t count;
    float min;
    float max;
} exd_float_range;

/* Start with {0}. */
typedef struct exd_counters {
    /* Features */
    uint64_t of_type[EXD_STORED_STRING + 1]; /* For each stored type, and EXD_NO_KIND. */
    uint64_t empty;                          /* With a kind and no values. */
    exd_int_range lengths;                   /* Of those with a kind. */

    /* Their values */
    exd_int_range ints;
    exd_float_range floats; /* Without NaN. */
    uint64_t nans;
    exd_int_range string_sizes;
    uint64_t content_types[EXD_CONTENT_TYPE_COUNT]; /* Of strings that are not empty. */
    exd_tensor_summary tensors;                     /* Of those that look like one. */
} exd_counters;

void exd_int_range_add(exd_int_range *range, int64_t number);
void exd_int_range_merge(exd_int_range *range, exd_int_range other);

/* Adds the reader's latest block. */
void exd_counters_add_values(exd_counters *counters, const exd_feature_reader *block);
/* Counts `count` Features of this type and length. Their values are added separately. */
void exd_counters_add_features(exd_counters *counters, exd_stored_type type, size_t length,
                               size_t count);
void exd_counters_merge(exd_counters *counters, const exd_counters *other);

uint64_t exd_counters_value_count(const exd_counters *counters);
/* The one type of the Features that have a kind. EXD_NO_KIND if there is none, or several. */
exd_stored_type exd_counters_type(const exd_counters *counters);
bool exd_counters_has_conflict(const exd_counters *counters);

#endif
