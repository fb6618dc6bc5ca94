/* The last step of decoding a record: its partitions and indices must fit its values. */
#ifndef EXD_DECODE_CHECK_H
#define EXD_DECODE_CHECK_H

#include "spec/plan.h"

typedef struct exd_check {
    const exd_feature *feature;
    const exd_binding *binding;
    const exd_column *columns;
    size_t first_row, end_row;
    bool is_scalar;
    exd_location location;  /* Of the record, if there is one row. */
    size_t *partition_rows; /* The check adds the partitions' rows with offsets to it. */
} exd_check;

/* Estimates the units of work that the check takes; at least 1 for each row. */
size_t exd_check_work(const exd_check *check);

/* NULL, or invalid_partition. */
exd_error *exd_check_structure(const exd_check *check);

#endif
