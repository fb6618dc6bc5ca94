/* Text, errors and warnings, as Python has them. In the extension, a result of NULL or false means
 * that an exception is set. */
#ifndef EXD_PYTHON_MESSAGES_H
#define EXD_PYTHON_MESSAGES_H

#include <Python.h>

#include "base/error.h"
#include "spec/spec.h"

/* Bytes that are not UTF-8 survive as they do in file names. None if `data` is NULL. */
PyObject *exd_py_text(exd_span bytes);
/* Borrowed from an object that is known to be bytes. */
exd_span exd_py_span(PyObject *bytes);

/* Appends the item, and takes it. It may be NULL. */
bool exd_py_append(PyObject *list, PyObject *item);
/* A list of the notes' texts. */
PyObject *exd_py_notes(const exd_note *notes);

/* An exampled.Error or DataError. */
PyObject *exd_py_exception(const exd_error *error);
/* True if there is no error. Otherwise it takes the error, and raises it. */
bool exd_py_check(exd_error *error);
/* The same, but it raises an invalid request as a ValueError, since it is the caller's mistake. */
bool exd_py_check_argument(exd_error *error);

/* Takes the exception that is set. */
PyObject *exd_py_take_exception(void);
/* Sets an exception that was taken, with the traceback that it had. */
void exd_py_restore_exception(PyObject *exception);
/* Takes the exception that is set, and gives an error with its text. */
exd_error *exd_py_take_error(void);

/* The PyMethodDef of a function that is called for each record. It gets its arguments as an array,
 * which spares a tuple, and checks their count with exd_py_check_count(). */
#define EXD_PY_FAST_FUNCTION(function)                                                             \
    {                                                                                              \
        .ml_name = #function, .ml_meth = (PyCFunction)(void (*)(void))(function),                  \
        .ml_flags = METH_FASTCALL                                                                  \
    }

bool exd_py_check_count(Py_ssize_t given, Py_ssize_t expected);

#endif
