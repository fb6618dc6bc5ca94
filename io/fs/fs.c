#include "io/fs/fs.h"

#include <errno.h>
#include <stdlib.h>

#include "base/size.h"
#include "io/fs/path.h"

/* ---- Reading ---- */

exd_error *exd_read_ranges(exd_byte_range *ranges, size_t count) {
    exd_error *error = NULL;
    for (size_t first = 0, end = 0; !error && first < count; first = end) {
        const exd_fs *fs = ranges[first].file->fs;
        while (end < count && ranges[end].file->fs == fs) end++;
        error = fs->read_ranges(fs->self, ranges + first, end - first);
    }
    return error;
}

void exd_file_release(const exd_file *file, exd_file_handle *handle) {
    if (file->fs->release) file->fs->release(handle);
}

static exd_error *read_to_end(exd_byte_stream *stream, size_t size, size_t limit, exd_buffer *out) {
    /* The size of a pipe is 0, and a file may grow. */
    for (; size <= limit; size = exd_size_max(size, out->size)) {
        if (!exd_buffer_reserve(out, size - out->size + 1)) return exd_account_error(out->account);
        size_t count = 0;
        const exd_block space = {.data = exd_buffer_end(out),
                                 .capacity = exd_buffer_available(out)};
        exd_error *error = stream->read(stream, space, &count);
        if (error || count == 0) return error;
        out->size += count;
    }
    return exd_error_new(EXD_LIMIT_EXCEEDED, "the file is larger than %s, the limit",
                         exd_bytes_text(limit).text);
}

exd_error *exd_file_read_all(const exd_file *file, size_t limit, exd_buffer *out) {
    if (file->status.kind == EXD_FOLDER)
        return exd_error_new(EXD_INVALID_REQUEST, "%s", strerror(EISDIR));
    exd_file named = *file;
    if (exd_path_is_standard(named.path)) named.path = "./-"; /* Standard input is for records. */
    exd_byte_stream *stream;
    exd_error *error = named.fs->open(&named, (exd_stream_options){0}, &stream);
    if (error) return error;
    error = read_to_end(stream, named.status.size, limit, out);
    stream->close(stream);
    return error;
}

/* ---- Changes ---- */

/* The inode is not compared, since some network file systems make it up afresh. */
exd_change exd_file_change(const exd_file *file, exd_file_status now) {
    const exd_file_status *then = &file->status;
    if (now.size < then->size) return EXD_CUT_SHORT;
    return now.size > then->size || now.modified_ns != then->modified_ns ? EXD_REWRITTEN
                                                                         : EXD_UNCHANGED;
}

exd_error *exd_file_change_error(const exd_file *file, exd_change change, exd_location location) {
    if (change == EXD_UNCHANGED) return NULL;
    location.file = file->path;
    if (change == EXD_CUT_SHORT) {
        return exd_error_at(location, EXD_TRUNCATED_FILE,
                            "the file has been cut short since it was opened, when it had %s",
                            exd_count_text(file->status.size, "byte").text);
    }
    return exd_error_at(location, EXD_CORRUPT_FILE,
                        "the file has been changed since it was opened; open it again");
}
