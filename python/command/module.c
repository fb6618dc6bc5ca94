/* _exampled_command._native: the command line, with URLs read through a Python store. It is apart
 * from exampled._native, so that only the command loads the daemon's libraries, and only the
 * package loads NumPy. */
#include "python/extension/fs.h"

#include <signal.h>
#include <stdlib.h>

#include "cli/commands.h"

static void forget_files(void *store) {
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *result = PyObject_CallMethod(store, "forget", NULL);
    if (!result) PyErr_WriteUnraisable(store);
    Py_XDECREF(result);
    PyGILState_Release(state);
}

/* Undoes what Python does at start-up. If SIGINT was ignored then, it still is. */
static void restore_signals(void) {
    struct sigaction interrupt;
    if (sigaction(SIGINT, NULL, &interrupt) == 0 && interrupt.sa_handler != SIG_IGN)
        signal(SIGINT, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
}

static int run_without_gil(const exd_io_context *io, exd_py_names words) {
    PyThreadState *thread = PyEval_SaveThread();
    restore_signals();
    const int status = exd_commands_run(io, words.count, (char *const *)words.items);
    signal(SIGPIPE, SIG_IGN); /* The store closes its connections at exit. */
    PyEval_RestoreThread(thread);
    return status;
}

static PyObject *run(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *store, *tuple, *result = NULL;
    if (!PyArg_ParseTuple(arguments, "OO!", &store, &PyTuple_Type, &tuple)) return NULL;
    exd_py_io io;
    exd_py_io_init(&io, store);
    io.urls.forget = forget_files;
    io.context.cancel = (exd_cancel){0}; /* A signal ends the process, as it does the program. */
    exd_py_names words;
    if (exd_py_names_init(&words, tuple))
        result = PyLong_FromLong(run_without_gil(&io.context, words));
    free(words.items);
    return result;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyMethodDef functions[] = {
        {.ml_name = "run", .ml_meth = run, .ml_flags = METH_VARARGS},
        {0},
    };
    static PyModuleDef definition = {.m_base = PyModuleDef_HEAD_INIT,
                                     .m_name = "_exampled_command._native",
                                     .m_size = -1,
                                     .m_methods = functions};
    return PyModule_Create(&definition);
}
