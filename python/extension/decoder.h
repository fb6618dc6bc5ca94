/* A compiled spec with its options. Decoding only reads it, so any number of threads may use it. */
#ifndef EXD_PYTHON_DECODER_H
#define EXD_PYTHON_DECODER_H

#include <Python.h>

#include "decode/decoder.h"
#include "spec/spec.h"

typedef struct exd_py_decoder {
    exd_decoder decoder;
    PyObject *names;        /* Of the outputs. */
    PyObject *column_names; /* NULL until exd_py_row_keys() has made them. */
} exd_py_decoder;

/* All calls share one pool of freed memory. NULL if there is no memory for it. */
exd_budget *exd_py_budget(void);

/* NULL if the object is not a decoder's capsule. */
exd_py_decoder *exd_py_decoder_in(PyObject *capsule);
/* The columns' names, borrowed. It fails for a spec whose columns cannot be named apart. */
PyObject *exd_py_row_keys(exd_py_decoder *self);

/* For "O&": fills an exd_py_decoder, which borrows from the capsule. */
int exd_py_to_decoder(PyObject *capsule, void *out);
/* The same for a decoder's plan, or NULL for None. */
int exd_py_to_plan(PyObject *capsule, void *out);

/* As `exampled spec` prints it, in bytes. */
PyObject *exd_py_spec_json(const exd_spec *spec);

extern PyMethodDef exd_py_decoder_functions[];

#endif
