/* What decoding gives. */
#ifndef EXD_DECODE_BATCH_H
#define EXD_DECODE_BATCH_H

#include <stdatomic.h>

#include "base/buffer.h"
#include "tensor/output.h"

struct exd_batch {
    exd_plan *plan;
    size_t size;
    size_t output_count;
    exd_output *outputs; /* One for each feature of the spec. */
    size_t skipped_count;
    exd_error **skipped;
    const int64_t *record_numbers; /* Each row's index in the input; NULL unless skipping. */

    /* What the above live in. */
    atomic_size_t references;
    exd_arena arena;
    exd_buffer skipped_storage;
    size_t column_count;
    struct exd_column *columns;
};

exd_batch *exd_batch_retain(exd_batch *batch);

#endif
