/* A decoded batch: its outputs, and the columns and memory behind them. */
#ifndef EXD_DECODE_BATCH_H
#define EXD_DECODE_BATCH_H

#include <stdatomic.h>

#include "base/array.h"
#include "spec/plan.h"
#include "tensor/output.h"
#include "tensor/output_limit.h"

struct exd_batch {
    exd_plan *plan;
    size_t size;
    size_t output_count;
    exd_output *outputs; /* One for each feature of the spec. */
    size_t skipped_count;
    exd_error **skipped;
    bool is_skipping;
    /* Each row's index in its file or request; NULL if it is its own. */
    const int64_t *record_numbers;
    const int64_t *indices;  /* Each row's index in its dataset, if it has one. */
    const int32_t *sources;  /* Each row's dataset, in a mix. */
    const exd_values *files; /* Each row's file, if its rows are to say so. */
    size_t max_output_bytes; /* The limit on what is later made from the batch. */
    size_t spent_bytes; /* What it has used of that limit, including the options' `spent_bytes`. */
    struct exd_seen_keys *seen_keys; /* NULL unless they were asked for. */

    /* The storage of the members above. */
    atomic_size_t references;
    exd_arena arena;
    EXD_ARRAY(exd_error *) skipped_storage;
    size_t row_capacity;
    size_t column_count;
    exd_column *columns;              /* One for each slot of the plan. */
    exd_batch *parts[EXD_PART_COUNT]; /* Of ranking lists, in place of columns: see exd_plan. */
};

/* An empty batch, with columns ready for `count` records of `input_size` bytes in all. What they
 * need however few values come is spent from `limit`, whose arena becomes the batch's. */
EXD_MUST_CHECK exd_error *exd_batch_new(exd_plan *plan, size_t count, size_t input_size,
                                        exd_account *account, exd_output_limit *limit,
                                        exd_batch **out);

/* The same for a batch that has rows already, which `count` and `input_size` include. */
EXD_MUST_CHECK exd_error *exd_batch_extend(exd_batch *batch, size_t count, size_t input_size,
                                           exd_output_limit *limit);

/* An empty batch with no columns, for ranking lists. NULL if memory is refused. */
exd_batch *exd_batch_new_for_parts(exd_plan *plan, exd_account *account);

/* Lists a record as left out, unless `max_errors` have been. Takes the fault, even on failure. */
EXD_MUST_CHECK exd_error *exd_batch_skip(exd_batch *batch, exd_error *fault, size_t max_errors);

exd_batch *exd_batch_retain(exd_batch *batch);

#endif
