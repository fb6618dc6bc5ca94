/* A dataset: some records of a set of shards, numbered from 0. This is what the rest of io/ and the
 * Python extension may ask beyond exampled/reader.h. */
#ifndef EXD_IO_READ_DATASET_H
#define EXD_IO_READ_DATASET_H

#include <exampled/reader.h>

#include "decode/decoder.h"
#include "io/read/shard_set.h"

/* exd_dataset_open() with all the options. What `io` points to outlives the dataset, and all that
 * is made of it. */
EXD_MUST_CHECK exd_error *exd_dataset_open_in(const exd_io_context *io, const char *const *names,
                                              size_t count, exd_search_options options,
                                              exd_dataset **out);
exd_dataset *exd_dataset_retain(exd_dataset *dataset);

exd_shard_set *exd_dataset_shards(const exd_dataset *dataset);
const exd_file_set *exd_dataset_files(const exd_dataset *dataset);
/* Whether reading any of its files may never return. */
bool exd_dataset_may_stall(const exd_dataset *dataset);

/* Decodes records of a dataset, so that each row knows its index there. `indices` has one for each
 * record. The batch gets an account of its own. */
EXD_MUST_CHECK exd_error *exd_decode_indexed(const exd_decoder *decoder, const exd_records *records,
                                             const int64_t *indices, exd_batch **out);

#endif
