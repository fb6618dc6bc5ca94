/* A dataset: all the records of a set of shards, or a view, which selects some of another
 * dataset's. This is what the rest of io/ and the Python extension may ask beyond
 * exampled/reader.h. */
#ifndef EXD_IO_READ_DATASET_H
#define EXD_IO_READ_DATASET_H

#include <exampled/reader.h>

#include "decode/decoder.h"
#include "io/read/selection.h"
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

/* ---- Views ---- */

/* A view of the records in these ranges, one range after another. */
EXD_MUST_CHECK exd_error *exd_dataset_select_ranges(exd_dataset *dataset,
                                                    const exd_index_range *ranges, size_t count,
                                                    exd_dataset **out);
/* A view of the records that scanning finds in a dataset that is no view. It lacks those that
 * declared counts include, but damage has taken. */
EXD_MUST_CHECK exd_error *exd_dataset_select_scanned(exd_dataset *whole, exd_dataset **out);
/* What a view selects of the dataset that it was made of; NULL for a dataset that is no view. */
const exd_selection *exd_dataset_selection(const exd_dataset *dataset);
/* Tells one view of a shard set from another. It is 0 for a dataset that is no view. */
uint64_t exd_dataset_view_hash(const exd_dataset *dataset);

/* Replaces indices in the dataset by those of the same records in its shard set. */
void exd_dataset_locate(const exd_dataset *dataset, int64_t *indices, size_t count);
/* Whether its records come in the order that they have in the shards. */
bool exd_dataset_is_ascending(const exd_dataset *dataset);
/* Its indices in that order, or NULL if it is ascending. They live as long as the dataset. */
EXD_MUST_CHECK exd_error *exd_dataset_sorted(exd_dataset *dataset, const int64_t **out);

/* ---- Reading ---- */

/* An error unless its records can be read at random. `advice` says what else the user can do. */
EXD_MUST_CHECK exd_error *exd_dataset_check_seekable(const exd_dataset *dataset,
                                                     const char *advice);
/* exd_fetch(), by indices in the dataset. */
EXD_MUST_CHECK exd_error *exd_dataset_fetch(const exd_dataset *dataset, const int64_t *indices,
                                            size_t count, exd_record_batch *batch);

/* Decodes records of a dataset, so that each row knows its index there. `indices` has one for each
 * record, and so has `sources` unless it is NULL. The batch gets an account of its own. */
EXD_MUST_CHECK exd_error *exd_decode_indexed(const exd_decoder *decoder, const exd_records *records,
                                             const int64_t *indices, const int32_t *sources,
                                             exd_batch **out);

#endif
