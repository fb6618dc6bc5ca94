/* The partitions of a RaggedFeature, each of which cuts the items of one list into rows. */
#ifndef EXD_TENSOR_PARTITION_H
#define EXD_TENSOR_PARTITION_H

#include "data/column.h"
#include "spec/spec.h"

typedef struct exd_numbers {
    const int64_t *data;
    size_t count;
} exd_numbers;

/* Consecutive lists of an int64 column. A list is a step if the column has steps, else a row. */
static inline exd_numbers exd_numbers_between(const exd_column *column, size_t first, size_t end) {
    const int64_t *offsets = exd_column_list_offsets(column);
    return (exd_numbers){(const int64_t *)(void *)column->data.data + offsets[first],
                         (size_t)(offsets[end] - offsets[first])};
}

static inline exd_numbers exd_numbers_at(const exd_column *column, size_t list) {
    return exd_numbers_between(column, list, list + 1);
}

/* The rule that `numbers` break as a partition of `items`, to follow "must"; NULL if none.
 * `position` gets the number at fault, or their count if the fault is in the whole. */
const char *exd_partition_violation(const exd_partition *partition, exd_numbers numbers,
                                    size_t items, size_t *position);

/* The remaining functions take a partition that breaks no rule. */
size_t exd_partition_row_count(const exd_partition *partition, exd_numbers numbers, size_t items);

/* Writes where each row ends, counting the first item as `base`. Not for a UniformRowLength. */
void exd_partition_write_ends(const exd_partition *partition, exd_numbers numbers, size_t items,
                              int64_t base, int64_t *ends);

#endif
