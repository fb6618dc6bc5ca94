/* The calls that need no handle: resolving names, loading a spec, inspecting and validating. */
#ifndef EXD_PYTHON_FILES_H
#define EXD_PYTHON_FILES_H

#include <Python.h>

#include "io/resolve/resolve.h"

/* A converter for "O&", from the package's Decoding to an exd_decoding_choice. */
int exd_py_to_decoding(PyObject *object, void *decoding);
/* A tuple of the spec's JSON and its notes. */
PyObject *exd_py_spec_and_notes(const exd_spec *spec);
/* A list of the paths. */
PyObject *exd_py_files(const exd_file_set *set);

extern PyMethodDef exd_py_file_functions[];

#endif
