/* The index of a compressed file. It holds what counting the file has found, so that a shuffle, or
 * several ranks, can start without reading every file. It is a stored format, of one JSON object:
 *
 *     {"version": 1, "file_bytes": 5120, "fingerprint": [7, 8, 1, 2, 3], "extents": [[90, 9000]]}
 *
 * The fingerprint has the high and low halves of `sizes`, and then the checksums. Each extent is
 * its `end` and its `bytes`. */
#ifndef EXD_IO_READ_COUNT_INDEX_H
#define EXD_IO_READ_COUNT_INDEX_H

#include "io/read/count.h"

/* Appends the text for a file that exd_count_sequential() has found undamaged. */
EXD_MUST_CHECK exd_error *exd_count_index_write(const exd_file *file, const exd_record_count *count,
                                                exd_buffer *out);

/* exd_count_sequential(), from the file's index if that is up to date. The index is not if it is
 * older than the file, or is of another size of file. `index_file->path` may be NULL. */
EXD_MUST_CHECK exd_error *exd_count_by_index(const exd_file *file, const exd_file *index_file,
                                             const exd_count_options *options,
                                             exd_record_count *out);

#endif
