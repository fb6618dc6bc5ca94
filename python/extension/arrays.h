/* Tensors as NumPy arrays. */
#ifndef EXD_PYTHON_ARRAYS_H
#define EXD_PYTHON_ARRAYS_H

#include <Python.h>

#include "decode/batch.h"

/* The owner of some arrays' memory, and their base object. It lives until the last of those arrays
 * is freed. */
typedef struct exd_py_owner {
    PyObject ob_base;
    exd_batch *batch; /* Or NULL. */
    exd_arena arena;
} exd_py_owner;

bool exd_py_init_arrays(void);

/* Takes the batch, even if it fails. */
exd_py_owner *exd_py_owner_new(exd_batch *batch);

/* Numbers stay where they are, in the owner. Strings are copied, each to a bytes object. */
PyObject *exd_py_array(exd_py_owner *owner, const exd_tensor *tensor);
/* The same, but numbers are copied to the owner's arena. */
PyObject *exd_py_array_copy(exd_py_owner *owner, const exd_tensor *tensor);

PyObject *exd_py_bytes(exd_span string);

#endif
