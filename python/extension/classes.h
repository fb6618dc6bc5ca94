/* The Python objects that results and rows are made of, found once when the module loads. */
#ifndef EXD_PYTHON_CLASSES_H
#define EXD_PYTHON_CLASSES_H

#include <Python.h>
#include <stdbool.h>

enum { EXD_PY_DTYPE_LIMIT = 32 }; /* Above every exd_dtype. */

/* The attributes of a Batch. */
typedef enum exd_py_member {
    EXD_PY_BATCH_SIZE,
    EXD_PY_SEQUENCES,
    EXD_PY_LENGTHS,
    EXD_PY_SKIPPED,
    EXD_PY_RECORDS,
    EXD_PY_SOURCES,
    EXD_PY_MEMBER_COUNT,
} exd_py_member;

/* A class with __slots__, and where in an object each of those lies. */
typedef struct exd_py_slotted_class {
    PyObject *type;
    Py_ssize_t offsets[3]; /* In the order of the constructor's arguments. */
} exd_py_slotted_class;

typedef struct exd_py_classes {
    PyObject *ndarray, *numpy_scalar, *numpy_dtype;
    PyObject *dtypes[EXD_PY_DTYPE_LIMIT]; /* NumPy's, by exd_dtype. */
    PyObject *batch;
    exd_py_slotted_class sparse_tensor, ragged_tensor;
    PyObject *error, *data_error;
    PyObject *plain_value, *sparse_members; /* Of exampled._values. */
    PyObject *spec_classes, *stand_in;      /* Of exampled._spec. */
    PyObject *members[EXD_PY_MEMBER_COUNT]; /* Their names. */
} exd_py_classes;

extern exd_py_classes exd_py;

bool exd_py_import(const char *module_name, const char *name, PyObject **out);
bool exd_py_import_classes(void);

#endif
