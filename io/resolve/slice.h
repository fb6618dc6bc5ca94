/* TFDS's syntax for parts of splits, such as "train[:80%]+test[-100:]". */
#ifndef EXD_IO_RESOLVE_SLICE_H
#define EXD_IO_RESOLVE_SLICE_H

#include "base/error.h"

typedef enum exd_slice_unit { EXD_IN_RECORDS, EXD_IN_PERCENT, EXD_IN_SHARDS } exd_slice_unit;

/* A negative one counts from the end. */
typedef struct exd_slice_bound {
    bool is_given;
    double value;
} exd_slice_bound;

/* One term of the sum. Its spans are parts of the text that it was read from. */
typedef struct exd_slice {
    exd_span text;
    exd_span split; /* Empty for files that have no splits. */
    exd_slice_unit unit;
    exd_slice_bound from, to;
    size_t first_file, end_file; /* The split's files, among those of all the terms. */
} exd_slice;

/* Records, from `begin` to before `end`. */
typedef struct exd_record_range {
    uint64_t begin, end;
} exd_record_range;

/* Reads the first term, and removes it from `text` with any "+" that follows. */
EXD_MUST_CHECK exd_error *exd_slice_take(exd_span *text, exd_slice *out);

/* The records that a slice has. `firsts` has the first record of each file, and then the total. */
EXD_MUST_CHECK exd_error *exd_slice_range(const exd_slice *slice, const uint64_t *firsts,
                                          exd_record_range *out);

#endif
