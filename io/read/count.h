/* Counts a file's records, with as little reading as it allows. A seekable file gets its index on
 * the way: from its index file, from its container's quick scan, or by being read through. */
#ifndef EXD_IO_READ_COUNT_H
#define EXD_IO_READ_COUNT_H

#include "container/container.h"
#include "data/losses.h"
#include "io/fs/fs.h"
#include "io/resolve/slice.h"
#include "io/sys/progress.h"

typedef struct exd_count_options {
    exd_cancel cancel;
    const exd_record_range *range; /* The only records to count. May be NULL. */
    /* The index file is checked against the records. One that is older than they are always is. */
    bool verifies_index;
    exd_progress_part *progress; /* Updated while the file is read through. May be NULL. */
} exd_count_options;

/* A hash that tells one file's records from another's, whatever the file is called and however it
 * is compressed. Loader states store it, so it may never change. To cost little, it covers the size
 * of every record, but the checksums of only three: the first, the last whose index is a power of
 * two, and the last. */
typedef struct exd_fingerprint {
    uint64_t sizes; /* A hash. */
    uint32_t checksums[3];
} exd_fingerprint;

/* Consecutive records that take about 1 MiB once inflated. They tell the sizes of a file's records
 * without an index. The order of a block shuffle depends on them, so they may never change. */
typedef struct exd_extent {
    uint64_t end; /* The number of the record after its last. */
    uint64_t bytes;
} exd_extent;

typedef struct exd_record_count {
    uint64_t total; /* A damaged region counts as one. */
    uint64_t good;
    /* Damage is not seen where an index file or a quick scan has spared reading the records. */
    exd_losses damaged;
    exd_error *first_damage;

    bool needs_verifying; /* The count comes from an index file, which may be stale. */

    /* Of a seekable file. */
    exd_block_index index;

    /* Of any other file. */
    exd_fingerprint fingerprint;
    EXD_ARRAY(exd_extent) extents;
} exd_record_count;

/* Counts any file by reading it through. Damage is no failure. Clear `out` after a failure too. */
EXD_MUST_CHECK exd_error *
exd_count_sequential(const exd_file *file, const exd_count_options *options, exd_record_count *out);
/* The same for a seekable file. `index_file->path` is NULL if it has none. */
EXD_MUST_CHECK exd_error *exd_count_seekable(const exd_file *file, const exd_container *container,
                                             const exd_file *index_file,
                                             const exd_count_options *options,
                                             exd_record_count *out);
void exd_record_count_clear(exd_record_count *count);

/* Checks an index that was loaded from `index_file` against the records themselves. */
EXD_MUST_CHECK exd_error *exd_verify_index(const exd_file *file, const exd_container *container,
                                           const exd_file *index_file,
                                           const exd_block_index *loaded, exd_cancel cancel);

/* The fingerprint of a seekable file, from its index and a few small reads. */
EXD_MUST_CHECK exd_error *exd_fingerprint_of_index(const exd_file *file,
                                                   const exd_container *container,
                                                   const exd_block_index *index, exd_cancel cancel,
                                                   exd_fingerprint *out);
/* The hash of some files and then one more. That of no files is 0. */
uint64_t exd_fingerprint_append(uint64_t files, const exd_fingerprint *next);

#endif
