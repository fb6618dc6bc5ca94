/* Records that were read from files, and their bytes. */
#ifndef EXD_DATA_RECORD_BATCH_H
#define EXD_DATA_RECORD_BATCH_H

#include "base/arena.h"
#include "data/frame.h"

/* A batch ends at whichever comes first. */
typedef struct exd_batch_limits {
    size_t records;
    size_t bytes;
} exd_batch_limits;

/* Small enough to stay in a core's cache, and large enough that a batch's own cost vanishes. */
#define EXD_DEFAULT_BATCH_LIMITS ((exd_batch_limits){.records = 1024, .bytes = 2 << 20})

typedef struct exd_record_batch {
    exd_record_list list;
    exd_buffer storage;
    exd_arena decoded; /* Records that were fetched by index, and did not lie in `storage`. */
} exd_record_batch;

void exd_record_batch_init(exd_record_batch *batch, exd_account *account);
/* Empties the batch, and keeps its storage for the next one. */
void exd_record_batch_reset(exd_record_batch *batch);
void exd_record_batch_clear(exd_record_batch *batch);

/* Batches are much alike, so reserving by the size of the last one spares the copies that growing
 * would make. */
static inline void exd_record_batch_expect(exd_record_batch *batch, size_t last_bytes) {
    exd_buffer_expect(&batch->storage, last_bytes + last_bytes / 8);
}

static inline bool exd_record_batch_is_full(const exd_record_batch *batch,
                                            exd_batch_limits limits) {
    return batch->storage.size > limits.bytes ||
           exd_record_list_count(&batch->list) >= limits.records;
}

/* Copies the frame's record to the storage, or takes its damage. The storage may move, so the
 * batch must be finished before its records are used. */
EXD_MUST_CHECK static inline exd_error *exd_record_batch_copy(exd_record_batch *batch,
                                                              const exd_frame *frame) {
    if (!exd_buffer_append(&batch->storage, frame->record.data, frame->record.size))
        return exd_account_error(batch->storage.account);
    return exd_record_list_add_frame(&batch->list, frame);
}

void exd_record_batch_finish(exd_record_batch *batch);

#endif
