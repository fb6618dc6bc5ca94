/* An exampled Store as the reader's file system for URLs, Ctrl-C as its cancellation, and
 * sys.stderr for its progress. */
#ifndef EXD_PYTHON_FS_H
#define EXD_PYTHON_FS_H

#include <Python.h>

#include "io/fs/context.h"

/* It points into itself, so it must not be moved. */
typedef struct exd_py_io {
    exd_fs urls;
    exd_io_context context;
} exd_py_io;

/* It borrows the store. With None, only local files are read. */
void exd_py_io_init(exd_py_io *io, PyObject *store);

/* Names as the reader takes them, borrowed from a tuple of bytes. */
typedef struct exd_py_names {
    const char **items; /* The caller's to free(). */
    size_t count;
} exd_py_names;

bool exd_py_names_init(exd_py_names *names, PyObject *tuple);

#endif
