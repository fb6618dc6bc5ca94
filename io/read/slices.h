/* Applies the slices of a split to files that will be read forward. A dataset has a view instead.
 */
#ifndef EXD_IO_READ_SLICES_H
#define EXD_IO_READ_SLICES_H

#include "io/resolve/resolve.h"

/* Leaves in the set only the files that its slices touch, each with its range. A file is there for
 * each such slice. It counts the files whose counts are not declared. */
EXD_MUST_CHECK exd_error *exd_apply_slices(exd_file_set *set);

#endif
