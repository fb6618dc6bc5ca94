#include "io/fs/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/size.h"
#include "io/fs/local.h"
#include "io/fs/path.h"
#include "io/sys/descriptor.h"

#define READ_BYTES (256 * EXD_KIB)
#define MOST_LINE_BYTES (4096 * EXD_MIB) /* Enough for the largest record, in base64. */

exd_lines exd_lines_of(exd_file file, const char *spool_folder) {
    return (exd_lines){.file = file, .descriptor = -1, .origin = -1, .spool.folder = spool_folder};
}

static void close_file(exd_lines *lines) {
    if (lines->descriptor >= 0) close(lines->descriptor);
    if (lines->download) lines->download->close(lines->download);
    lines->descriptor = -1;
    lines->download = NULL;
}

void exd_lines_clear(exd_lines *lines) {
    close_file(lines);
    exd_spool_clear(&lines->spool);
    exd_buffer_clear(&lines->buffer);
}

/* Standard input may be a regular file of which the shell has read a part. */
static bool open_file(exd_lines *lines) {
    lines->descriptor = exd_path_is_standard(lines->file.path)
                            ? dup(STDIN_FILENO)
                            : open(lines->file.path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (lines->descriptor < 0 || fstat(lines->descriptor, &status) != 0) return false;
    lines->is_stream = !S_ISREG(status.st_mode);
    if (lines->is_stream) {
        exd_descriptor_widen_pipe(lines->descriptor);
        return true;
    }
    lines->origin = lines->origin < 0 ? lseek(lines->descriptor, 0, SEEK_CUR)
                                      : lseek(lines->descriptor, lines->origin, SEEK_SET);
    return lines->origin >= 0;
}

exd_error *exd_lines_begin_pass(exd_lines *lines) {
    lines->number = lines->bytes_read = lines->start = 0;
    lines->has_ended = false;
    const exd_file *file = &lines->file;
    if (file->fs != &exd_local_fs)
        return file->fs->open(file, (exd_stream_options){0}, &lines->download);
    return lines->descriptor >= 0 || open_file(lines) ? NULL
                                                      : exd_path_error("read", lines->file.path);
}

void exd_lines_end_pass(exd_lines *lines) {
    if (!lines->is_stream) close_file(lines);
    exd_buffer_clear(&lines->buffer);
}

/* Lowers `*size` to what was read, which is 0 at the end. */
static exd_error *read_bytes(exd_lines *lines, uint8_t *bytes, size_t *size) {
    if (lines->download)
        return lines->download->read(lines->download, (exd_block){.data = bytes, .capacity = *size},
                                     size);
    if (lines->bytes_read < exd_spool_size(&lines->spool))
        return exd_spool_read(&lines->spool, lines->bytes_read, bytes, size);
    const ssize_t count =
        lines->is_drained ? 0 : TEMP_FAILURE_RETRY(read(lines->descriptor, bytes, *size));
    if (count < 0) return exd_path_error("read", lines->file.path);
    *size = (size_t)count;
    if (!lines->is_stream || !lines->spool.folder) return NULL;
    lines->is_drained = count == 0;
    return exd_spool_append(&lines->spool, (exd_span){bytes, *size});
}

static exd_error *read_more(exd_lines *lines) {
    exd_buffer *buffer = &lines->buffer;
    buffer->size -= lines->start;
    if (lines->start > 0) memmove(buffer->data, buffer->data + lines->start, buffer->size);
    lines->start = 0;
    if (buffer->size > MOST_LINE_BYTES) {
        return exd_error_new(EXD_LIMIT_EXCEEDED, "%s, line %" PRIu64 ": it has more than %s",
                             exd_path_text(lines->file.path).text, lines->number + 1,
                             exd_bytes_text(MOST_LINE_BYTES).text);
    }
    if (!exd_buffer_reserve(buffer, READ_BYTES)) return exd_error_out_of_memory();
    size_t size = READ_BYTES;
    exd_error *error = read_bytes(lines, exd_buffer_end(buffer), &size);
    if (error) return error;
    buffer->size += size;
    lines->bytes_read += size;
    lines->has_ended = size == 0;
    return NULL;
}

exd_error *exd_lines_head(exd_lines *lines, size_t size, exd_span *head) {
    exd_error *error = NULL;
    while (!error && !lines->has_ended && lines->buffer.size < size) error = read_more(lines);
    *head = exd_buffer_span(&lines->buffer);
    return error;
}

bool exd_lines_next(exd_lines *lines, exd_span *line, exd_error **error) {
    *error = NULL;
    for (size_t searched = 0; !*error; *error = read_more(lines)) {
        const size_t size = lines->buffer.size - lines->start;
        if (size == 0 && lines->has_ended) break;
        if (size == 0) continue;
        const uint8_t *start = lines->buffer.data + lines->start;
        const uint8_t *newline = memchr(start + searched, '\n', size - searched);
        searched = size;
        if (!newline && !lines->has_ended) continue;
        *line = (exd_span){start, newline ? (size_t)(newline - start) : size};
        lines->start += line->size + (newline != NULL);
        lines->number++;
        return true;
    }
    return false;
}
