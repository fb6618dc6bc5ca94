/* sys.stderr as the display of the reader's progress bars. */
#ifndef EXD_PYTHON_PROGRESS_H
#define EXD_PYTHON_PROGRESS_H

#include <Python.h>

#include "io/sys/progress.h"

/* The display that a store's `progress` asks for. The store may be None. */
exd_progress_display exd_py_progress_display(PyObject *store);

#endif
