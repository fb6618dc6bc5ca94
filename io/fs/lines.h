/* The lines of a text file, a pipe or a URL, in memory that follows the longest. They can be read
 * more than once. */
#ifndef EXD_IO_FS_LINES_H
#define EXD_IO_FS_LINES_H

#include "io/fs/context.h"
#include "io/fs/spool.h"

typedef struct exd_lines {
    exd_file file;
    exd_byte_stream *download; /* Of a URL, during a pass. */
    int descriptor;            /* Of a local file; -1 while it is closed. */
    int64_t origin; /* Where a regular file's first line starts. -1 until that is known. */
    bool is_stream;
    bool is_drained; /* The stream has ended, and a terminal must not be asked again. */
    exd_spool spool; /* What the stream has given, if it may be read again. */

    /* Of this pass. */
    uint64_t number; /* Of the last line given, from 1. */
    uint64_t bytes_read;
    exd_buffer buffer;
    size_t start; /* Of the next line. */
    bool has_ended;
} exd_lines;

/* "-" is standard input. A stream can have several passes only with a `spool_folder`, where it is
 * then copied as it is read. */
exd_lines exd_lines_of(exd_file file, const char *spool_folder);
void exd_lines_clear(exd_lines *lines);

/* A pass starts at the first line, and may end at any. Between passes, a regular file holds no
 * memory and no descriptor. */
EXD_MUST_CHECK exd_error *exd_lines_begin_pass(exd_lines *lines);
void exd_lines_end_pass(exd_lines *lines);

/* The first bytes, before any line is taken: at least `size` of them, if there are so many. */
EXD_MUST_CHECK exd_error *exd_lines_head(exd_lines *lines, size_t size, exd_span *head);

/* Gives a line without its newline, which the caller may overwrite until the next call. False at
 * the end, or with `*error` set. */
bool exd_lines_next(exd_lines *lines, exd_span *line, exd_error **error);

/* Whether all that a stream has given has been taken, so that the next line may be long in coming.
 */
static inline bool exd_lines_may_wait(const exd_lines *lines) {
    return lines->is_stream && lines->start == lines->buffer.size;
}

#endif
