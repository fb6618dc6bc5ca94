/* Puts the values of a SparseFeature in the order of their indices, as tf.sparse.reorder does. */
#ifndef EXD_TENSOR_REORDER_H
#define EXD_TENSOR_REORDER_H

#include "data/rows.h"
#include "tensor/output_limit.h"

/* Sorts each row. No index is negative, and values with equal indices keep their order. */
EXD_MUST_CHECK bool exd_sort_by_index(exd_rows *rows, exd_values *indices, size_t index_count,
                                      exd_output_limit *limit);

#endif
