#include "python/extension/progress.h"

#include "base/clock.h"
#include "python/extension/threads.h"

/* Takes the result of a call, which may be NULL, and tells whether it is True. */
static bool is_true(PyObject *result) {
    const bool found = result == Py_True;
    Py_XDECREF(result);
    return found;
}

/* A stream that fails must not fail the scan, but Ctrl-C must end it. The stream is looked up each
 * time, since a dataset may count its records long after it was opened. */
static void write_text(const char *text, bool needs_terminal) {
    PyGILState_STATE state;
    if (!exd_py_enter(&state)) return;
    PyObject *stream = Py_XNewRef(PySys_GetObject("stderr"));
    if (stream && (!needs_terminal || is_true(PyObject_CallMethod(stream, "isatty", NULL))) &&
        PyFile_WriteString(text, stream) == 0) {
        PyObject *result = PyObject_CallMethod(stream, "flush", NULL);
        Py_XDECREF(result);
    }
    const bool is_interrupted = PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_OSError) &&
                                !PyErr_ExceptionMatches(PyExc_ValueError) &&
                                !PyErr_ExceptionMatches(PyExc_AttributeError);
    if (is_interrupted) exd_error_free(exd_py_interrupt());
    PyErr_Clear();
    Py_XDECREF(stream);
    PyGILState_Release(state);
}

static void write_to_terminal(void *context, const char *text) {
    (void)context;
    write_text(text, true);
}

static void write_anywhere(void *context, const char *text) {
    (void)context;
    write_text(text, false);
}

exd_progress_display exd_py_progress_display(PyObject *store) {
    PyObject *choice = store == Py_None ? NULL : PyObject_GetAttrString(store, "progress");
    exd_progress_display display = {.write = choice == Py_True ? write_anywhere : NULL};
    if (choice == Py_None)
        display = (exd_progress_display){.write = write_to_terminal, .delay_ns = EXD_NS_PER_SECOND};
    Py_XDECREF(choice);
    return display;
}
