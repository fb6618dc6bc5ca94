#include "python/extension/messages.h"

#include "data/losses.h"
#include "python/extension/classes.h"

PyObject *exd_py_text(exd_span bytes) {
    if (!bytes.data) return Py_NewRef(Py_None);
    return PyUnicode_DecodeUTF8((const char *)bytes.data, (Py_ssize_t)bytes.size,
                                "surrogateescape");
}

exd_span exd_py_span(PyObject *bytes) {
    return (exd_span){(const uint8_t *)PyBytes_AsString(bytes), (size_t)Py_SIZE(bytes)};
}

bool exd_py_append(PyObject *list, PyObject *item) {
    const bool is_added = item && PyList_Append(list, item) == 0;
    Py_XDECREF(item);
    return is_added;
}

PyObject *exd_py_notes(const exd_note *notes) {
    PyObject *texts = PyList_New(0);
    for (const exd_note *note = notes; texts && note; note = note->next) {
        if (!exd_py_append(texts, exd_py_text(exd_span_of(note->text)))) Py_CLEAR(texts);
    }
    return texts;
}

static PyObject *number_or_none(int64_t number) {
    return number < 0 ? Py_NewRef(Py_None) : PyLong_FromLongLong(number);
}

static PyObject *path_or_none(const char *path) {
    return path ? PyUnicode_DecodeFSDefault(path) : Py_NewRef(Py_None);
}

PyObject *exd_py_exception(const exd_error *error) {
    const exd_location *location = &error->location;
    PyObject *kind = exd_code_is_bad_data(error->code) ? exd_py.data_error : exd_py.error;
    return PyObject_CallFunction(kind, "ssNNNNNNNz", error->message, exd_code_name(error->code),
                                 number_or_none(location->record), exd_py_text(location->key),
                                 exd_py_text(location->name), number_or_none(location->offset),
                                 number_or_none(location->size), path_or_none(location->file),
                                 number_or_none(location->example), exd_loss_name(location->loss));
}

bool exd_py_check(exd_error *error) {
    if (!error) return true;
    PyObject *exception = exd_py_exception(error);
    exd_error_free(error);
    if (exception) PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    return false;
}

bool exd_py_check_argument(exd_error *error) {
    if (!error || error->code != EXD_INVALID_REQUEST) return exd_py_check(error);
    PyErr_SetString(PyExc_ValueError, error->message);
    exd_error_free(error);
    return false;
}

bool exd_py_check_count(Py_ssize_t given, Py_ssize_t expected) {
    if (given == expected) return true;
    PyErr_Format(PyExc_TypeError, "the function takes %zd arguments, not %zd", expected, given);
    return false;
}

PyObject *exd_py_take_exception(void) {
    PyObject *type, *exception, *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    if (traceback) PyException_SetTraceback(exception, traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return exception;
}

void exd_py_restore_exception(PyObject *exception) {
    PyErr_Restore(Py_NewRef((PyObject *)Py_TYPE(exception)), exception,
                  PyException_GetTraceback(exception));
}

exd_error *exd_py_take_error(void) {
    PyObject *exception = exd_py_take_exception();
    PyObject *text = PyObject_Str(exception);
    const char *message = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
    exd_error *error =
        message ? exd_error_new(EXD_INVALID_REQUEST, "%s", message) : exd_error_out_of_memory();
    PyErr_Clear();
    Py_XDECREF(text);
    Py_DECREF(exception);
    return error;
}
