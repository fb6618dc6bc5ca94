#include "io/fs/context.h"

#include "io/fs/local.h"
#include "io/fs/path.h"

static const exd_fs *local_fs_of(const exd_io_context *io) {
    return io && io->local ? io->local : &exd_local_fs;
}

const exd_fs *exd_fs_for(const exd_io_context *io, const char *path) {
    if (io && io->urls && exd_path_is_url(path)) return io->urls;
    return local_fs_of(io);
}

exd_error *exd_check_url_is_readable(const exd_io_context *io, const char *path) {
    if (!exd_path_is_url(path) || exd_fs_for(io, path) != local_fs_of(io)) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST,
                         "%s is a URL, which only the Python package reads, through fsspec; "
                         "use the exampled command that it installs, download or mount it, or pipe "
                         "one file in as \"-\"",
                         exd_path_text(path).text);
}

exd_error *exd_file_at(const exd_io_context *io, const char *path, exd_file *out) {
    *out = (exd_file){.fs = exd_fs_for(io, path), .path = path, .expected_records = -1};
    return out->fs->stat(out->fs->self, path, &out->status);
}
