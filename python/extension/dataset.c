#include "python/extension/dataset.h"

#include <stdlib.h>

#include "io/spec/load.h"
#include "python/extension/arrays.h"
#include "python/extension/decoder.h"
#include "python/extension/files.h"
#include "python/extension/fs.h"
#include "python/extension/messages.h"
#include "python/extension/results.h"
#include "python/extension/threads.h"

static const char capsule_name[] = "exampled.dataset";

typedef struct py_dataset {
    exd_py_io io;   /* It holds a reference to the store. A view has none. */
    PyObject *root; /* In a view, the capsule that has the `io` of its files. */
    exd_dataset *dataset;
    bool is_counted;
    int64_t count;
} py_dataset;

exd_dataset *exd_py_dataset(PyObject *capsule) {
    const py_dataset *self = PyCapsule_GetPointer(capsule, capsule_name);
    return self ? self->dataset : NULL;
}

static int to_dataset(PyObject *capsule, void *out) {
    return (*(exd_dataset **)out = exd_py_dataset(capsule)) != NULL;
}

static void free_dataset(py_dataset *self) {
    exd_dataset_free(self->dataset);
    Py_DECREF(self->root ? self->root : (PyObject *)self->io.urls.self);
    free(self);
}

static void free_capsule(PyObject *capsule) {
    free_dataset(PyCapsule_GetPointer(capsule, capsule_name));
}

static bool open_names(py_dataset *self, PyObject *tuple, exd_search_options options) {
    exd_py_names names;
    bool is_open = exd_py_names_init(&names, tuple);
    if (is_open) {
        exd_py_work work;
        exd_py_begin_work(&work);
        is_open = exd_py_end_work(&work, exd_dataset_open_in(&self->io.context, names.items,
                                                             names.count, options, &self->dataset));
    }
    free(names.items);
    return is_open;
}

static PyObject *open_dataset(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *store, *names;
    const char *split;
    int skips;
    if (!PyArg_ParseTuple(arguments, "OO!zp", &store, &PyTuple_Type, &names, &split, &skips))
        return NULL;
    const exd_search_options options = {.split = split, .skips_missing_shards = skips};
    py_dataset *self = malloc(sizeof *self);
    if (!self) return PyErr_NoMemory();
    *self = (py_dataset){0};
    exd_py_io_init(&self->io, Py_NewRef(store));
    PyObject *capsule =
        open_names(self, names, options) ? PyCapsule_New(self, capsule_name, free_capsule) : NULL;
    if (capsule)
        return Py_BuildValue("NN", capsule, exd_py_files(exd_dataset_files(self->dataset)));
    free_dataset(self);
    return NULL;
}

static PyObject *dataset_warnings(PyObject *module, PyObject *capsule) {
    (void)module;
    const exd_dataset *dataset = exd_py_dataset(capsule);
    return dataset ? exd_py_notes(exd_dataset_files(dataset)->warnings) : NULL;
}

/* The working directory when it was opened, or b"" if that had been removed. */
static PyObject *dataset_folder(PyObject *module, PyObject *capsule) {
    (void)module;
    const exd_dataset *dataset = exd_py_dataset(capsule);
    if (!dataset) return NULL;
    const char *folder = exd_dataset_shards(dataset)->folder;
    return PyBytes_FromString(folder ? folder : "");
}

static PyObject *file_sizes(PyObject *module, PyObject *capsule) {
    (void)module;
    const exd_dataset *dataset = exd_py_dataset(capsule);
    PyObject *sizes = dataset ? PyList_New(0) : NULL;
    for (size_t i = 0; sizes && i < exd_dataset_files(dataset)->count; i++) {
        if (!exd_py_append(sizes, PyLong_FromUnsignedLongLong(
                                      exd_dataset_files(dataset)->files[i].status.size)))
            Py_CLEAR(sizes);
    }
    return sizes;
}

/* Damage is ignored here, since reading will raise it or list it. */
static PyObject *infer_spec(PyObject *module, PyObject *arguments) {
    (void)module;
    exd_dataset *dataset;
    exd_decoding_choice decoding;
    int may_drop_keys;
    if (!PyArg_ParseTuple(arguments, "O&O&p", to_dataset, &dataset, exd_py_to_decoding, &decoding,
                          &may_drop_keys))
        return NULL;
    const exd_file_set *set = exd_dataset_files(dataset);
    exd_spec spec = {0};
    exd_py_work work;
    exd_py_begin_work(&work);
    exd_error *error = exd_spec_infer(
        set, exd_file_list_of(set),
        (exd_scan_options){.decoding = decoding, .may_drop_keys = may_drop_keys}, &spec, NULL);
    PyObject *result = exd_py_end_work(&work, error) ? exd_py_spec_and_notes(&spec) : NULL;
    exd_spec_clear(&spec);
    return result;
}

/* ---- Reading ---- */

/* Only the first count of a dataset reads files, so only that lets go of the GIL. */
static bool count_records(PyObject *capsule, int64_t *out) {
    py_dataset *self = PyCapsule_GetPointer(capsule, capsule_name);
    if (!self) return false;
    *out = self->count;
    if (self->is_counted) return true;
    exd_py_work work;
    exd_py_begin_work(&work);
    if (!exd_py_end_work(&work, exd_dataset_count(self->dataset, out))) return false;
    self->count = *out;
    self->is_counted = true;
    return true;
}

static PyObject *count(PyObject *module, PyObject *capsule) {
    (void)module;
    int64_t total;
    return count_records(capsule, &total) ? PyLong_FromLongLong(total) : NULL;
}

static void refuse_index(PyObject *number, int64_t total) {
    PyErr_Format(PyExc_IndexError, "there is no record %S in a dataset of %lld", number,
                 (long long)total);
}

/* As for a list, an index is any integer, and a negative one counts from the end. */
static bool find_position(PyObject *capsule, PyObject *index, int64_t *out) {
    PyObject *number = PyNumber_Index(index);
    int64_t total;
    bool is_found = number && count_records(capsule, &total);
    if (is_found) {
        *out = PyNumber_AsSsize_t(number, NULL); /* It saturates. */
        if (*out < 0) *out += total;
        is_found = *out >= 0 && *out < total;
        if (!is_found) refuse_index(number, total);
    }
    Py_XDECREF(number);
    return is_found;
}

static PyObject *position(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    int64_t index;
    if (!exd_py_check_count(count, 2) || !find_position(arguments[0], arguments[1], &index))
        return NULL;
    return PyLong_FromLongLong(index);
}

/* Replaces each index in an array of int64 by its position. */
static PyObject *wrap_indices(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsule;
    Py_buffer array;
    if (!PyArg_ParseTuple(arguments, "Ow*", &capsule, &array)) return NULL;
    int64_t *indices = array.buf, total, least = 0, most = -1;
    const size_t count = (size_t)array.len / sizeof *indices;
    const bool is_counted = count_records(capsule, &total);
    for (size_t i = 0; is_counted && i < count; i++) {
        if (i == 0 || indices[i] < least) least = indices[i];
        if (i == 0 || indices[i] > most) most = indices[i];
        if (indices[i] < 0) indices[i] += total;
    }
    PyBuffer_Release(&array);
    if (!is_counted) return NULL;
    if (least >= -total && most < total) return Py_NewRef(Py_None);
    PyObject *stray = PyLong_FromLongLong(least < -total || least >= total ? least : most);
    if (stray) refuse_index(stray, total);
    Py_XDECREF(stray);
    return NULL;
}

static PyObject *read_raw(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    int64_t index;
    if (!exd_py_check_count(count, 2) || !find_position(arguments[0], arguments[1], &index))
        return NULL;
    exd_dataset *dataset = exd_py_dataset(arguments[0]);
    uint8_t *data;
    size_t size;
    exd_py_work work;
    exd_py_begin_work(&work);
    exd_error *error = exd_dataset_read(dataset, index, &data, &size);
    PyObject *record = exd_py_end_work(&work, error) ? exd_py_bytes((exd_span){data, size}) : NULL;
    free(data);
    return record;
}

static exd_batch *decode(exd_dataset *dataset, exd_decoder decoder, bool builds_tensors,
                         const int64_t *indices, size_t count) {
    decoder.options.build_tensors = builds_tensors;
    exd_batch *batch;
    exd_py_work work;
    exd_py_begin_work(&work);
    if (exd_py_end_work(&work, exd_dataset_decode(dataset, &decoder, indices, count, &batch)))
        return batch;
    exd_batch_free(batch);
    return NULL;
}

/* The arguments are a dataset, a decoder that skips no record, and an index. */
static PyObject *read_row(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    exd_py_decoder *held = exd_py_check_count(count, 3) ? exd_py_decoder_in(arguments[1]) : NULL;
    int64_t index;
    if (!held || !find_position(arguments[0], arguments[2], &index)) return NULL;
    exd_batch *batch = decode(exd_py_dataset(arguments[0]), held->decoder, false, &index, 1);
    PyObject *keys = batch ? exd_py_row_keys(held) : NULL;
    PyObject *row = keys ? exd_py_row(batch, keys) : NULL;
    exd_batch_free(batch);
    return row;
}

/* The arguments are a dataset, a decoder, and an array of int64 that no other thread can change. */
static exd_batch *decode_several(PyObject *arguments, bool builds_tensors, exd_py_decoder **held) {
    exd_dataset *dataset;
    PyObject *capsule;
    Py_buffer indices;
    if (!PyArg_ParseTuple(arguments, "O&Oy*", to_dataset, &dataset, &capsule, &indices))
        return NULL;
    const size_t count = (size_t)indices.len / sizeof(int64_t);
    *held = exd_py_decoder_in(capsule);
    exd_batch *batch =
        *held ? decode(dataset, (*held)->decoder, builds_tensors, indices.buf, count) : NULL;
    PyBuffer_Release(&indices);
    return batch;
}

static PyObject *read_batch(PyObject *module, PyObject *arguments) {
    (void)module;
    exd_py_decoder *held;
    exd_batch *batch = decode_several(arguments, true, &held);
    return batch ? exd_py_batch(batch, held->names) : NULL;
}

static PyObject *read_rows(PyObject *module, PyObject *arguments) {
    (void)module;
    exd_py_decoder *held;
    exd_batch *batch = decode_several(arguments, false, &held);
    PyObject *keys = batch ? exd_py_row_keys(held) : NULL;
    PyObject *rows = keys ? exd_py_rows(batch, keys) : NULL;
    PyObject *result = rows ? Py_BuildValue("NN", rows, exd_py_skipped(batch)) : NULL;
    exd_batch_free(batch);
    return result;
}

/* ---- Views ---- */

/* Takes the view, which was made of the dataset in `source`. */
static PyObject *view_capsule(PyObject *source, exd_dataset *view) {
    const py_dataset *parent = PyCapsule_GetPointer(source, capsule_name);
    py_dataset *self = malloc(sizeof *self);
    if (!self) {
        exd_dataset_free(view);
        return PyErr_NoMemory();
    }
    *self = (py_dataset){.root = Py_NewRef(parent->root ? parent->root : source), .dataset = view};
    PyObject *capsule = PyCapsule_New(self, capsule_name, free_capsule);
    if (!capsule) free_dataset(self);
    return capsule;
}

/* The dataset has been counted, so these three read no file. */

static PyObject *select_indices(PyObject *module, PyObject *arguments) {
    (void)module;
    exd_dataset *dataset, *view;
    Py_buffer indices;
    if (!PyArg_ParseTuple(arguments, "O&y*", to_dataset, &dataset, &indices)) return NULL;
    exd_error *error =
        exd_dataset_select(dataset, indices.buf, (size_t)indices.len / sizeof(int64_t), &view);
    PyBuffer_Release(&indices);
    return exd_py_check(error) ? view_capsule(PyTuple_GetItem(arguments, 0), view) : NULL;
}

static PyObject *select_range(PyObject *module, PyObject *arguments) {
    (void)module;
    exd_dataset *dataset, *view;
    long long start, step;
    Py_ssize_t count;
    if (!PyArg_ParseTuple(arguments, "O&LLn", to_dataset, &dataset, &start, &step, &count) ||
        !exd_py_check(exd_dataset_select_range(dataset, start, step, (size_t)count, &view)))
        return NULL;
    return view_capsule(PyTuple_GetItem(arguments, 0), view);
}

static PyObject *split_dataset(PyObject *module, PyObject *arguments) {
    (void)module;
    exd_dataset *dataset;
    Py_buffer fractions;
    long long seed;
    if (!PyArg_ParseTuple(arguments, "O&y*L", to_dataset, &dataset, &fractions, &seed)) return NULL;
    const size_t count = (size_t)fractions.len / sizeof(double);
    exd_dataset **parts = calloc(count + 1, sizeof(exd_dataset *));
    exd_error *error = parts ? exd_dataset_split(dataset, fractions.buf, count, seed, parts)
                             : exd_error_out_of_memory();
    PyBuffer_Release(&fractions);
    PyObject *views = exd_py_check_argument(error) ? PyList_New(0) : NULL;
    for (size_t i = 0; parts && i < count; i++) {
        if (!views) {
            exd_dataset_free(parts[i]);
        } else if (!exd_py_append(views, view_capsule(PyTuple_GetItem(arguments, 0), parts[i]))) {
            Py_CLEAR(views);
        }
    }
    free(parts);
    return views;
}

/* The indices that select_indices() was given for this view. */
static PyObject *selected_indices(PyObject *module, PyObject *capsule) {
    (void)module;
    const exd_dataset *view = exd_py_dataset(capsule);
    if (!view) return NULL;
    const exd_selection *selection = exd_dataset_selection(view);
    if (!selection || !selection->indices)
        return PyErr_Format(PyExc_TypeError, "it has no indices");
    return exd_py_bytes(
        (exd_span){(const uint8_t *)selection->indices, selection->count * sizeof(int64_t)});
}

PyMethodDef exd_py_dataset_functions[] = {
    {.ml_name = "open_dataset", .ml_meth = open_dataset, .ml_flags = METH_VARARGS},
    {.ml_name = "dataset_warnings", .ml_meth = dataset_warnings, .ml_flags = METH_O},
    {.ml_name = "dataset_folder", .ml_meth = dataset_folder, .ml_flags = METH_O},
    {.ml_name = "file_sizes", .ml_meth = file_sizes, .ml_flags = METH_O},
    {.ml_name = "infer_spec", .ml_meth = infer_spec, .ml_flags = METH_VARARGS},
    {.ml_name = "count", .ml_meth = count, .ml_flags = METH_O},
    EXD_PY_FAST_FUNCTION(position),
    {.ml_name = "wrap_indices", .ml_meth = wrap_indices, .ml_flags = METH_VARARGS},
    EXD_PY_FAST_FUNCTION(read_raw),
    EXD_PY_FAST_FUNCTION(read_row),
    {.ml_name = "read_batch", .ml_meth = read_batch, .ml_flags = METH_VARARGS},
    {.ml_name = "read_rows", .ml_meth = read_rows, .ml_flags = METH_VARARGS},
    {.ml_name = "select_indices", .ml_meth = select_indices, .ml_flags = METH_VARARGS},
    {.ml_name = "select_range", .ml_meth = select_range, .ml_flags = METH_VARARGS},
    {.ml_name = "split_dataset", .ml_meth = split_dataset, .ml_flags = METH_VARARGS},
    {.ml_name = "selected_indices", .ml_meth = selected_indices, .ml_flags = METH_O},
    {0},
};
