#include "python/extension/fs.h"

#include <stdlib.h>

#include "io/fs/remote.h"
#include "python/extension/messages.h"
#include "python/extension/progress.h"
#include "python/extension/threads.h"

/* Releases the store's reply and the GIL. An Exception of the store becomes an error with its text.
 * Any other, such as KeyboardInterrupt, is saved for the Python caller. */
static exd_error *leave(PyGILState_STATE state, PyObject *reply, exd_error *error) {
    if (PyErr_Occurred()) {
        const bool is_failure = PyErr_ExceptionMatches(PyExc_Exception);
        error = exd_error_first(error, is_failure ? exd_py_take_error() : exd_py_interrupt());
    }
    Py_XDECREF(reply);
    PyGILState_Release(state);
    return error;
}

/* For "O&": None, or whether it is a folder and its size. */
static int to_status(PyObject *given, void *out) {
    exd_file_status *status = out;
    *status = (exd_file_status){.kind = EXD_NO_FILE};
    if (given == Py_None) return true;
    int is_folder;
    unsigned long long size;
    if (!PyArg_ParseTuple(given, "pK", &is_folder, &size)) return false;
    *status = (exd_file_status){.kind = is_folder ? EXD_FOLDER : EXD_REGULAR_FILE, .size = size};
    return true;
}

/* Waits for one of the store's requests, which may be NULL, and gives its result. NULL means that
 * an exception or `*error` is set. The GIL is held before and after. */
static PyObject *await_result(PyObject *request, exd_cancel cancel, exd_error **error) {
    while (request && !*error) {
        PyObject *has_ended = PyObject_CallMethod(request, "wait", NULL);
        if (!has_ended) break;
        const bool is_ready = has_ended == Py_True;
        Py_DECREF(has_ended);
        if (is_ready) return PyObject_CallMethod(request, "result", NULL);
        PyThreadState *thread = PyEval_SaveThread();
        *error = exd_cancel_poll(cancel);
        PyEval_RestoreThread(thread);
    }
    return NULL;
}

/* The same, but it takes the request. That stops when its last reference is dropped. */
static PyObject *take_result(PyObject *request, exd_error **error) {
    PyObject *result = await_result(request, (exd_cancel){0}, error);
    Py_XDECREF(request);
    return result;
}

/* ---- Looking up ---- */

static exd_error *stat_url(void *store, const char *url, exd_file_status *out) {
    PyGILState_STATE state;
    if (!exd_py_enter(&state)) return exd_py_exiting_error();
    exd_error *error = NULL;
    PyObject *status = take_result(
        PyObject_CallMethod(store, "stat", "N", PyUnicode_DecodeFSDefault(url)), &error);
    if (status) to_status(status, out);
    return leave(state, status, error);
}

static exd_error *list_url(void *store, const char *url, size_t limit, exd_entry_visitor *visit,
                           void *visitor) {
    PyGILState_STATE state;
    if (!exd_py_enter(&state)) return exd_py_exiting_error();
    exd_error *error = NULL;
    PyObject *entries =
        take_result(PyObject_CallMethod(store, "entries", "NN", PyUnicode_DecodeFSDefault(url),
                                        PyLong_FromSize_t(limit)),
                    &error);
    /* Each taking of the GIL may cost 5 ms, so the visitor runs with it. */
    for (Py_ssize_t i = 0; entries && !error && i < PyList_Size(entries); i++) {
        const char *name;
        exd_file_status status;
        if (!PyArg_ParseTuple(PyList_GetItem(entries, i), "yO&", &name, to_status, &status)) break;
        error = visit(visitor, name, status);
    }
    return leave(state, entries, error);
}

/* ---- Reading ---- */

static PyObject *request_ranges(PyObject *store, const exd_byte_range *ranges, size_t count) {
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *range =
            Py_BuildValue("NKn", PyUnicode_DecodeFSDefault(ranges[i].file->path),
                          (unsigned long long)ranges[i].offset, (Py_ssize_t)ranges[i].size);
        if (!exd_py_append(list, range)) Py_CLEAR(list);
    }
    return list ? PyObject_CallMethod(store, "read", "N", list) : NULL;
}

/* `parts` may be NULL. It has the bytes of each range, or None if its file has been replaced. */
static exd_error *fill_ranges(PyObject *parts, exd_byte_range *ranges, size_t count) {
    for (size_t i = 0; parts && i < count; i++) {
        PyObject *part = PyList_GetItem(parts, (Py_ssize_t)i);
        if (part == Py_None)
            return exd_file_change_error(ranges[i].file, EXD_REWRITTEN, EXD_NOWHERE);
        const exd_span bytes = part ? exd_py_span(part) : (exd_span){0};
        if (!bytes.data) break;
        ranges[i].size = exd_size_min(ranges[i].size, bytes.size);
        if (ranges[i].size > 0) memcpy(ranges[i].bytes, bytes.data, ranges[i].size);
    }
    return NULL;
}

static exd_error *read_urls(void *store, exd_byte_range *ranges, size_t count) {
    PyGILState_STATE state;
    if (count == 0) return NULL;
    if (!exd_py_enter(&state)) return exd_py_exiting_error();
    exd_error *error = NULL;
    PyObject *parts = take_result(request_ranges(store, ranges, count), &error);
    return leave(state, parts, error ? error : fill_ranges(parts, ranges, count));
}

static exd_error *start_read(void *store, const exd_byte_range *range, void **pending) {
    PyGILState_STATE state;
    if (!exd_py_enter(&state)) return exd_py_exiting_error();
    *pending = request_ranges(store, range, 1);
    return leave(state, NULL, NULL);
}

static exd_error *await_read(void *pending, exd_byte_range *range, exd_cancel cancel) {
    PyGILState_STATE state;
    if (!exd_py_enter(&state)) return exd_py_exiting_error();
    exd_error *error = NULL;
    PyObject *parts = await_result(pending, cancel, &error);
    return leave(state, parts, error ? error : fill_ranges(parts, range, 1));
}

static void end_read(void *pending) {
    PyGILState_STATE state;
    if (!exd_py_enter(&state)) return;
    Py_DECREF(pending);
    PyGILState_Release(state);
}

/* ---- Writing ---- */

static exd_error *upload_url(void *store, const char *url, exd_span bytes) {
    PyGILState_STATE state;
    if (!exd_py_enter(&state)) return exd_py_exiting_error();
    exd_error *error = NULL;
    PyObject *request = PyObject_CallMethod(
        store, "upload", "NN", PyUnicode_DecodeFSDefault(url),
        PyBytes_FromStringAndSize((const char *)bytes.data, (Py_ssize_t)bytes.size));
    PyObject *result = take_result(request, &error);
    return leave(state, result, error);
}

/* ---- The context ---- */

void exd_py_io_init(exd_py_io *io, PyObject *store) {
    static const exd_background_reads background = {
        .start = start_read, .await = await_read, .end = end_read};
    io->urls = exd_remote_fs(store, stat_url, list_url, read_urls);
    io->urls.background = &background;
    io->urls.upload = upload_url;
    io->context = (exd_io_context){.urls = store == Py_None ? NULL : &io->urls,
                                   .cancel.poll = exd_py_poll,
                                   .progress = exd_py_progress_display(store)};
}

bool exd_py_names_init(exd_py_names *names, PyObject *tuple) {
    names->count = (size_t)PyTuple_Size(tuple);
    names->items = calloc(names->count + 1, sizeof *names->items);
    if (!names->items) return exd_py_check(exd_error_out_of_memory());
    for (size_t i = 0; i < names->count; i++) {
        if (!PyArg_Parse(PyTuple_GetItem(tuple, (Py_ssize_t)i), "y", &names->items[i]))
            return false;
    }
    return true;
}
