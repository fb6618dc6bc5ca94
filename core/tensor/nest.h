/* Columns to the nested rows of one output. Only partitions and sorting make new arrays. */
#ifndef EXD_TENSOR_NEST_H
#define EXD_TENSOR_NEST_H

#include "data/rows.h"
#include "spec/plan.h"
#include "tensor/output_limit.h"

/* The columns hold `count` rows, whose partitions and indices have been checked. */
EXD_MUST_CHECK bool exd_nest(const exd_feature *feature, const exd_binding *binding,
                             const exd_column *columns, size_t count, exd_output_limit *limit,
                             exd_rows *rows);

#endif
