/* A file system whose every call is a request, such as an object store. */
#ifndef EXD_IO_FS_REMOTE_H
#define EXD_IO_FS_REMOTE_H

#include "io/fs/fs.h"

/* It reads a file forward by ranges. If the caller then sets the table's `background`, those are
 * fetched while earlier ones are used. */
exd_fs exd_remote_fs(void *self, exd_fs_stat *stat, exd_fs_list *list,
                     exd_fs_read_ranges *read_ranges);

#endif
