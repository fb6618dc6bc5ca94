/* Which file system a path is on. */
#ifndef EXD_IO_FS_CONTEXT_H
#define EXD_IO_FS_CONTEXT_H

#include "io/fs/fs.h"
#include "io/sys/progress.h"

/* What the embedding program gives the reader. {0}, or NULL, has only the local disk. */
typedef struct exd_io_context {
    const exd_fs *local; /* NULL for exd_local_fs. */
    const exd_fs *urls;  /* For paths that are URLs. May be NULL. */
    exd_cancel cancel;
    exd_progress_display progress; /* For scans, and for counting a dataset. */
} exd_io_context;

static inline exd_cancel exd_cancel_of(const exd_io_context *io) {
    return io ? io->cancel : (exd_cancel){0};
}

static inline exd_progress_display exd_display_of(const exd_io_context *io) {
    return io ? io->progress : (exd_progress_display){0};
}

/* The file system that a path is on. */
const exd_fs *exd_fs_for(const exd_io_context *io, const char *path);
/* An error if the path is a URL that the context cannot read. */
EXD_MUST_CHECK exd_error *exd_check_url_is_readable(const exd_io_context *io, const char *path);

/* Finds out what is at `path`, which `out` borrows. "-" is standard input. */
EXD_MUST_CHECK exd_error *exd_file_at(const exd_io_context *io, const char *path, exd_file *out);

#endif
