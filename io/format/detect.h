/* What a file is, going by its first bytes. No other code reads a file's head to find that out. */
#ifndef EXD_IO_FORMAT_DETECT_H
#define EXD_IO_FORMAT_DETECT_H

#include "container/container.h"
#include "io/fs/fs.h"

typedef struct exd_head_visitor {
    bool (*wants)(void *context, const exd_file *file); /* NULL wants every file. */
    exd_error *(*visit)(void *context, const exd_file *file, exd_span head);
    void *context;
} exd_head_visitor;

/* Visits the first EXD_HEAD_SIZE bytes of regular files, in order. Many are read at once. */
EXD_MUST_CHECK exd_error *exd_visit_heads(const exd_file *files, size_t count, exd_cancel cancel,
                                          exd_head_visitor visitor);

/* Of a regular file. */
EXD_MUST_CHECK exd_error *exd_detect_format(const exd_file *file, exd_file_format *out);
/* Whether it is a regular file that is not empty, and starts as a record file does. */
EXD_MUST_CHECK exd_error *exd_detect_records(const exd_file *file, bool *out);

#endif
