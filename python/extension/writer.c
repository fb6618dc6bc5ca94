#include "python/extension/writer.h"

#include <stdlib.h>

#include "encode/error_context.h"
#include "io/write/row_writer.h"
#include "python/extension/arrays.h"
#include "python/extension/capsules.h"
#include "python/extension/cells.h"
#include "python/extension/decoder.h"
#include "python/extension/messages.h"
#include "python/extension/threads.h"

static const char capsule_name[] = "exampled.writer";

typedef struct writer {
    exd_row_writer rows;
    unsigned fork_count;
    bool is_open;
    bool is_busy; /* A signal's handler, or the source of the rows, may call back. */
} writer;

/* Returns None, or raises the error. If an exception is already set, that is raised instead. */
static PyObject *outcome(exd_error *error) {
    if (!PyErr_Occurred()) return exd_py_check(error) ? Py_NewRef(Py_None) : NULL;
    exd_error_free(error);
    return NULL;
}

static PyObject *serialize(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *row;
    exd_plan *plan;
    if (!PyArg_ParseTuple(arguments, "O!O&", &PyDict_Type, &row, exd_py_to_plan, &plan))
        return NULL;
    exd_account *account = exd_py_budget() ? exd_account_new(exd_py_budget()) : NULL;
    exd_encoder encoder;
    exd_span record = {0};
    exd_error *error = exd_encoder_init(&encoder, plan, EXD_NAMED_BY_OUTPUT, account);
    if (!error && plan) error = exd_columns_drop_origins(&encoder.columns);
    if (!error) error = exd_py_encode_row(&encoder, row, &record);
    if (!error) error = exd_read_back(plan, record, account);
    PyObject *result = error ? outcome(error) : exd_py_bytes(record);
    exd_encoder_clear(&encoder);
    exd_account_free(account);
    return result;
}

/* ---- Opening and closing ---- */

static void free_writer(writer *self) {
    exd_row_writer_clear(&self->rows);
    free(self);
}

static void free_capsule(PyObject *capsule) {
    free_writer(PyCapsule_GetPointer(capsule, capsule_name));
}

static PyObject *open_writer(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *name;
    exd_plan *plan;
    if (!PyArg_ParseTuple(arguments, "yO&", &name, exd_py_to_plan, &plan)) return NULL;
    writer *self = calloc(1, sizeof *self);
    if (!self) return PyErr_NoMemory();
    self->rows.output.outputs.cancel.poll = exd_py_poll_now;
    self->fork_count = exd_py_fork_count();
    exd_py_work work;
    exd_py_begin_work(&work);
    self->is_open = exd_py_end_work(&work, exd_row_writer_open(&self->rows, name, plan));
    PyObject *capsule = self->is_open ? PyCapsule_New(self, capsule_name, free_capsule) : NULL;
    if (!capsule) free_writer(self);
    return capsule;
}

/* Marks the writer as busy until leave(). Raises, and returns NULL, if it cannot be used. */
static writer *enter(PyObject *capsule) {
    writer *self = PyCapsule_GetPointer(capsule, capsule_name);
    if (!self) return NULL;
    const char *obstacle = !self->is_open ? "is closed"
                           : self->fork_count != exd_py_fork_count()
                               ? "belongs to the parent process; give each process its own file"
                           : self->is_busy ? "is in the middle of another call"
                                           : NULL;
    if (obstacle) {
        exd_py_check(exd_error_new(EXD_INVALID_REQUEST, "the writer %s", obstacle));
        return NULL;
    }
    self->is_busy = true;
    return self;
}

static PyObject *leave(writer *self, exd_error *error) {
    self->is_busy = false;
    return outcome(error);
}

static PyObject *close_writer(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsule;
    int keeps_files;
    if (!PyArg_ParseTuple(arguments, "Op", &capsule, &keeps_files)) return NULL;
    writer *self = PyCapsule_GetPointer(capsule, capsule_name);
    if (!self) return NULL;
    const bool is_ours = self->is_open && self->fork_count == exd_py_fork_count();
    if (!is_ours) return Py_NewRef(Py_None);
    if (!enter(capsule)) return NULL;
    self->is_open = false;
    exd_py_work work;
    exd_py_begin_work(&work);
    exd_error *error = keeps_files ? exd_record_writer_finish(&self->rows.output) : NULL;
    exd_row_writer_clear(&self->rows);
    exd_py_end_work(&work, error);
    return leave(self, NULL);
}

static PyObject *is_writer_open(PyObject *module, PyObject *capsule) {
    (void)module;
    const writer *self = PyCapsule_GetPointer(capsule, capsule_name);
    return self ? PyBool_FromLong(self->is_open && self->fork_count == exd_py_fork_count()) : NULL;
}

/* ---- Rows ---- */

/* The GIL is released only for a record that may reach a file, since most just go to a buffer. */
static exd_error *add(writer *self, exd_span record, bool is_alone) {
    exd_row_writer *rows = &self->rows;
    const bool can_block = is_alone ? !exd_record_writer_can_buffer(&rows->output, record.size)
                                    : !exd_row_writer_can_buffer(rows, record.size);
    exd_py_work work;
    if (can_block) exd_py_begin_work(&work);
    exd_error *error = exd_row_writer_add(rows, record, NULL);
    if (!error && is_alone) error = exd_row_writer_flush(rows);
    if (!can_block) return error;
    return exd_py_end_work(&work, error) ? NULL : exd_py_interrupted();
}

/* Writes the rows that wait. An error of theirs replaces any exception that is set, which came
 * later. False if it raises. */
static bool flush(writer *self) {
    if (exd_array_count(&self->rows.queue.records) == 0) return true;
    PyObject *later = PyErr_Occurred() ? exd_py_take_exception() : NULL;
    exd_py_work work;
    exd_py_begin_work(&work);
    const bool is_flushed = exd_py_end_work(&work, exd_row_writer_flush(&self->rows));
    if (later && is_flushed) exd_py_restore_exception(later);
    if (!is_flushed) Py_XDECREF(later);
    return is_flushed;
}

static PyObject *write_row(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsule, *row;
    if (!PyArg_UnpackTuple(arguments, "write_row", 2, 2, &capsule, &row)) return NULL;
    writer *self = enter(capsule);
    if (!self) return NULL;
    exd_span record = {0};
    exd_error *fault = exd_py_encode_row(&self->rows.encoder, row, &record);
    return leave(self,
                 fault ? exd_row_writer_add(&self->rows, record, fault) : add(self, record, true));
}

static PyObject *write_arrow(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsule, *source;
    if (!PyArg_ParseTuple(arguments, "OO", &capsule, &source)) return NULL;
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(source, EXD_PY_STREAM_CAPSULE);
    writer *self = stream ? enter(capsule) : NULL;
    if (!self) return NULL;
    exd_py_work work;
    exd_py_begin_work(&work);
    const exd_cancel cancel = {.poll = exd_py_poll};
    exd_py_end_work(&work, exd_row_writer_add_stream(&self->rows, stream, cancel));
    return leave(self, NULL);
}

/* ---- A dictionary of arrays ---- */

typedef struct source {
    exd_row_column *column;
    PyObject *items; /* A tuple of the values, or NULL if `numbers` has them. */
    exd_py_numbers numbers;
} source;

static exd_error *bind_source(exd_encoder *encoder, PyObject *name, PyObject *values,
                              size_t row_count, source *out) {
    exd_error *error = exd_py_find_column(encoder, name, &out->column);
    if (error) return error;
    const Py_buffer *view = &out->numbers.view;
    if (!exd_py_numbers_of(values, &out->numbers)) {
        out->items = PySequence_Tuple(values);
        if (!out->items) return exd_py_interrupted();
    }
    const Py_ssize_t count = out->items ? Py_SIZE(out->items) : view->ndim > 0 ? view->shape[0] : 0;
    if ((size_t)count == row_count) return NULL;
    error = exd_error_new(EXD_SHAPE_MISMATCH, "it has %s, but the first column has %zu",
                          exd_count_text((size_t)count, "row").text, row_count);
    return exd_error_in_key(error, out->column->name);
}

static exd_error *encode_row(exd_encoder *encoder, const source *sources, size_t count, size_t row,
                             exd_span *record) {
    exd_error *error = exd_encoder_begin_row(encoder);
    for (const source *at = sources; !error && at < sources + count; at++) {
        if (at->column->is_dropped) continue;
        error = at->items ? exd_py_put_value(encoder, at->column,
                                             PyTuple_GetItem(at->items, (Py_ssize_t)row))
                          : exd_py_put_item(encoder, at->column, &at->numbers, row);
        if (error) return exd_error_in_key(error, at->column->name);
    }
    return error ? error : exd_encoder_end_row(encoder, record);
}

/* A signal ends the rows with an exception set, and no error. */
static exd_error *write_sources(writer *self, const source *sources, size_t count,
                                size_t row_count) {
    exd_error *error = NULL, *fault = NULL;
    for (size_t row = 0; !error && !fault && row < row_count; row++) {
        if (PyErr_CheckSignals() != 0) break;
        exd_span record = {0};
        fault = encode_row(&self->rows.encoder, sources, count, row, &record);
        if (!fault) error = add(self, record, false);
    }
    if (!flush(self)) return exd_error_first(exd_py_interrupted(), exd_error_first(error, fault));
    return fault ? exd_row_writer_add(&self->rows, (exd_span){0}, fault) : error;
}

static PyObject *write_columns(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsule, *names, *columns;
    Py_ssize_t row_count;
    if (!PyArg_ParseTuple(arguments, "OO!O!n", &capsule, &PyTuple_Type, &names, &PyTuple_Type,
                          &columns, &row_count))
        return NULL;
    writer *self = enter(capsule);
    if (!self) return NULL;
    const size_t count = exd_size_min((size_t)Py_SIZE(names), (size_t)Py_SIZE(columns));
    source *sources = calloc(count + 1, sizeof *sources);
    if (!sources) return leave(self, exd_error_out_of_memory());
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < count; i++) {
        error =
            bind_source(&self->rows.encoder, PyTuple_GetItem(names, (Py_ssize_t)i),
                        PyTuple_GetItem(columns, (Py_ssize_t)i), (size_t)row_count, &sources[i]);
    }
    if (!error) error = write_sources(self, sources, count, (size_t)row_count);
    for (size_t i = 0; i < count; i++) {
        Py_XDECREF(sources[i].items);
        PyBuffer_Release(&sources[i].numbers.view);
    }
    free(sources);
    return leave(self, error);
}

PyMethodDef exd_py_writer_functions[] = {
    {.ml_name = "serialize", .ml_meth = serialize, .ml_flags = METH_VARARGS},
    {.ml_name = "open_writer", .ml_meth = open_writer, .ml_flags = METH_VARARGS},
    {.ml_name = "close_writer", .ml_meth = close_writer, .ml_flags = METH_VARARGS},
    {.ml_name = "is_writer_open", .ml_meth = is_writer_open, .ml_flags = METH_O},
    {.ml_name = "write_row", .ml_meth = write_row, .ml_flags = METH_VARARGS},
    {.ml_name = "write_arrow", .ml_meth = write_arrow, .ml_flags = METH_VARARGS},
    {.ml_name = "write_columns", .ml_meth = write_columns, .ml_flags = METH_VARARGS},
    {0},
};
