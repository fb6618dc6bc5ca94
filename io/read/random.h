/* Reads the records at any indices of a set of seekable shards. */
#ifndef EXD_IO_READ_RANDOM_H
#define EXD_IO_READ_RANDOM_H

#include "io/read/shard_set.h"

/* Fills an empty batch with them, in the order given. Every index is below the set's total. A
 * record that cannot be read is damage in the batch. */
EXD_MUST_CHECK exd_error *exd_fetch(exd_shard_set *set, const int64_t *indices, size_t count,
                                    exd_record_batch *batch);

/* Ends a fetch by listing its frames. It takes `error` and every frame's damage, and adds no frame
 * once there is an error. */
EXD_MUST_CHECK static inline exd_error *exd_record_list_add_frames(exd_record_list *list,
                                                                   const exd_frame *frames,
                                                                   size_t count, exd_error *error) {
    for (size_t i = 0; i < count; i++) {
        error = error ? exd_error_first(error, frames[i].damage)
                      : exd_record_list_add_frame(list, &frames[i]);
    }
    return error;
}

#endif
