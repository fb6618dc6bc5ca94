/* What one folder holds, in the order of the names' bytes. */
#ifndef EXD_IO_FS_LISTING_H
#define EXD_IO_FS_LISTING_H

#include "base/arena.h"
#include "base/array.h"
#include "io/fs/context.h"

typedef struct exd_folder_entry {
    const char *name;
    exd_file_status status; /* EXD_NO_FILE for a symbolic link that leads nowhere. */
} exd_folder_entry;

/* Start with {0}, and clear it even after a failure. */
typedef struct exd_listing {
    size_t count;
    const exd_folder_entry *entries;

    EXD_ARRAY(exd_folder_entry) storage;
    exd_arena arena;
} exd_listing;

/* An empty `folder` is the working one. */
EXD_MUST_CHECK exd_error *exd_listing_read(exd_listing *listing, const exd_io_context *io,
                                           const char *folder);
/* The same on a given file system. It may fail if there are more than `limit` entries. */
EXD_MUST_CHECK exd_error *exd_listing_read_on(exd_listing *listing, const exd_fs *fs,
                                              const char *folder, size_t limit);
/* NULL if there is no such entry. */
const exd_folder_entry *exd_listing_find(const exd_listing *listing, const char *name);
void exd_listing_clear(exd_listing *listing);

#endif
