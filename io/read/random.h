/* Reads the records at any indices of a set of seekable shards. */
#ifndef EXD_IO_READ_RANDOM_H
#define EXD_IO_READ_RANDOM_H

#include "io/read/shard_set.h"

/* Fills an empty batch with them, in the order given. Every index is below the set's total. A
 * record that cannot be read is damage in the batch. */
EXD_MUST_CHECK exd_error *exd_fetch(exd_shard_set *set, const int64_t *indices, size_t count,
                                    exd_record_batch *batch);

#endif
