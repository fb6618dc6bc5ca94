#include "python/extension/loader.h"

#include <stdlib.h>

#include "io/loader/epoch.h"
#include "io/loader/loader.h"
#include "python/extension/arrays.h"
#include "python/extension/dataset.h"
#include "python/extension/decoder.h"
#include "python/extension/messages.h"
#include "python/extension/results.h"
#include "python/extension/threads.h"

static const char capsule_name[] = "exampled.loader";

typedef struct py_loader {
    exd_loader *loader;
    PyObject *source; /* It keeps the datasets' capsules. */
    PyObject *names;  /* The outputs' names. */
} py_loader;

/* ---- Options and state ---- */

/* NULL if the object is not a loader's capsule. */
static const py_loader *loader_in(PyObject *capsule) {
    return PyCapsule_GetPointer(capsule, capsule_name);
}

static int to_loader(PyObject *capsule, void *out) {
    const py_loader *self = loader_in(capsule);
    if (self) *(exd_loader **)out = self->loader;
    return self != NULL;
}

static void free_loader(py_loader *self) {
    exd_loader_free(self->loader);
    Py_DECREF(self->source);
    Py_DECREF(self->names);
    free(self);
}

static void free_capsule(PyObject *capsule) {
    free_loader(PyCapsule_GetPointer(capsule, capsule_name));
}

/* A mix is a tuple of datasets, an array of their weights, and its number of records. */
static bool new_mix_loader(PyObject *mix, const exd_decoder *decoder, size_t batch_size,
                           exd_loader **out) {
    PyObject *capsules;
    Py_buffer weights;
    long long records;
    if (!PyArg_ParseTuple(mix, "O!y*L", &PyTuple_Type, &capsules, &weights, &records)) return false;
    const size_t count = (size_t)weights.len / sizeof(double);
    exd_dataset **datasets = calloc(count + 1, sizeof(exd_dataset *));
    if (!datasets) PyErr_NoMemory();
    bool is_ok = datasets != NULL;
    for (size_t i = 0; is_ok && i < count; i++) {
        PyObject *capsule = PyTuple_GetItem(capsules, (Py_ssize_t)i);
        is_ok = capsule && (datasets[i] = exd_py_dataset(capsule));
    }
    /* The datasets have been counted, so this reads no file. */
    is_ok = is_ok && exd_py_check_argument(exd_loader_new_mix(datasets, weights.buf, count, records,
                                                              decoder, batch_size, out));
    free(datasets);
    PyBuffer_Release(&weights);
    return is_ok;
}

static bool new_loader_of(PyObject *source, const exd_decoder *decoder, size_t batch_size,
                          exd_loader **out) {
    if (PyTuple_Check(source)) return new_mix_loader(source, decoder, batch_size, out);
    exd_dataset *dataset = exd_py_dataset(source);
    return dataset && exd_py_check(exd_loader_new(dataset, decoder, batch_size, out));
}

static PyObject *new_loader(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *source;
    exd_py_decoder decoder;
    Py_ssize_t batch_size;
    if (!PyArg_ParseTuple(arguments, "OO&n", &source, exd_py_to_decoder, &decoder, &batch_size))
        return NULL;
    decoder.decoder.options.build_tensors = batch_size > 0;
    py_loader *self = malloc(sizeof *self);
    if (!self) return PyErr_NoMemory();
    *self = (py_loader){.source = Py_NewRef(source), .names = Py_NewRef(decoder.names)};
    PyObject *capsule = NULL;
    if (new_loader_of(source, &decoder.decoder, (size_t)batch_size, &self->loader))
        capsule = PyCapsule_New(self, capsule_name, free_capsule);
    if (!capsule) free_loader(self);
    return capsule;
}

static bool set_options(exd_loader *loader, PyObject *options) {
    for (exd_loader_option option = 1; exd_loader_option_name(option); option++) {
        PyObject *given = PyDict_GetItemString(options, exd_loader_option_name(option));
        if (!given) continue;
        const long long value = PyLong_AsLongLong(given);
        if (PyErr_Occurred() || !exd_py_check_argument(exd_loader_set(loader, option, value)))
            return false;
    }
    return exd_py_check_argument(exd_loader_check_options(loader));
}

static PyObject *list_warnings(exd_loader *loader) {
    const char *warning;
    exd_py_work work;
    exd_py_begin_work(&work);
    if (!exd_py_end_work(&work, exd_loader_check(loader, &warning))) return NULL;
    return warning ? Py_BuildValue("[s]", warning) : PyList_New(0);
}

static PyObject *configure_loader(PyObject *module, PyObject *arguments) {
    (void)module;
    exd_loader *loader;
    PyObject *options;
    if (!PyArg_ParseTuple(arguments, "O&O!", to_loader, &loader, &PyDict_Type, &options))
        return NULL;
    return set_options(loader, options) ? list_warnings(loader) : NULL;
}

static PyObject *augment_loader(PyObject *module, PyObject *arguments) {
    (void)module;
    exd_loader *loader;
    const char *name;
    double area[2], ratio[2];
    int flips;
    if (!PyArg_ParseTuple(arguments, "O&s(dd)(dd)p", to_loader, &loader, &name, &area[0], &area[1],
                          &ratio[0], &ratio[1], &flips))
        return NULL;
    exd_error *error =
        exd_loader_augment(loader, name, area[0], area[1], ratio[0], ratio[1], flips);
    return exd_py_check_argument(error) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *loader_epoch(PyObject *module, PyObject *capsule) {
    (void)module;
    exd_loader *loader;
    if (!to_loader(capsule, &loader)) return NULL;
    return PyLong_FromLongLong(exd_loader_get(loader, EXD_LOADER_EPOCH));
}

static PyObject *set_loader_epoch(PyObject *module, PyObject *arguments) {
    (void)module;
    exd_loader *loader;
    long long epoch;
    if (!PyArg_ParseTuple(arguments, "O&L", to_loader, &loader, &epoch)) return NULL;
    if (!exd_py_check_argument(exd_loader_set(loader, EXD_LOADER_EPOCH, epoch))) return NULL;
    return Py_NewRef(Py_None);
}

static PyObject *count_steps(PyObject *module, PyObject *capsule) {
    (void)module;
    exd_loader *loader;
    if (!to_loader(capsule, &loader)) return NULL;
    int64_t count;
    exd_py_work work;
    exd_py_begin_work(&work);
    exd_error *error = exd_loader_step_count(loader, &count);
    return exd_py_end_work(&work, error) ? PyLong_FromLongLong(count) : NULL;
}

static PyObject *save_loader(PyObject *module, PyObject *capsule) {
    (void)module;
    exd_loader *loader;
    if (!to_loader(capsule, &loader)) return NULL;
    exd_span state;
    exd_py_work work;
    exd_py_begin_work(&work);
    exd_error *error = exd_loader_save(loader, &state);
    return exd_py_end_work(&work, error) ? exd_py_bytes(state) : NULL;
}

static PyObject *restore_loader(PyObject *module, PyObject *arguments) {
    (void)module;
    exd_loader *loader;
    PyObject *state;
    if (!PyArg_ParseTuple(arguments, "O&S", to_loader, &loader, &state)) return NULL;
    const exd_span json = exd_py_span(state);
    exd_py_work work;
    exd_py_begin_work(&work);
    return exd_py_end_work(&work, exd_loader_restore(loader, json)) ? list_warnings(loader) : NULL;
}

/* ---- Passes ---- */

/* The capsule points to the epoch, and its context is the loader's capsule. */
static const char pass_capsule_name[] = "exampled.pass";

static void free_epoch(void *epoch) {
    exd_epoch_free(epoch);
}

static void dispose(exd_epoch *epoch, PyObject *loader) {
    const exd_mixture *mixture = &loader_in(loader)->loader->mixture;
    exd_py_dispose((exd_py_disposal){.free = free_epoch,
                                     .reader = epoch,
                                     .held = loader,
                                     .may_stall = exd_mixture_may_stall(mixture)});
}

static void free_pass_capsule(PyObject *capsule) {
    dispose(PyCapsule_GetPointer(capsule, pass_capsule_name), PyCapsule_GetContext(capsule));
}

static PyObject *start_pass(PyObject *module, PyObject *loader) {
    (void)module;
    const py_loader *source = loader_in(loader);
    if (!source) return NULL;
    exd_epoch *epoch;
    exd_py_work work;
    exd_py_begin_work(&work);
    const bool has_begun = exd_py_end_work(&work, exd_epoch_start(source->loader, &epoch));
    PyObject *capsule =
        has_begun ? PyCapsule_New(epoch, pass_capsule_name, free_pass_capsule) : NULL;
    if (capsule) {
        PyCapsule_SetContext(capsule, Py_NewRef(loader));
    } else if (epoch) {
        dispose(epoch, Py_NewRef(loader));
    }
    return capsule;
}

/* Takes the batch. */
static PyObject *result_of(exd_batch *batch, const py_loader *source) {
    if (!batch) return Py_NewRef(Py_None);
    const exd_decode_options *options = &source->loader->decoder.options;
    return options->build_tensors ? exd_py_batch(batch, source->names)
                                  : exd_py_table(batch, options->needs_text);
}

/* Calls `warn` with all of the pass's warnings so far, if there are any. */
static bool report_warnings(const exd_epoch *epoch, PyObject *warn) {
    if (!exd_epoch_warning(epoch, 0)) return true;
    PyObject *lines = PyList_New(0);
    for (size_t i = 0; lines && exd_epoch_warning(epoch, i); i++) {
        if (!exd_py_append(lines, PyUnicode_FromString(exd_epoch_warning(epoch, i))))
            Py_CLEAR(lines);
    }
    PyObject *result = PyObject_CallFunction(warn, "N", lines);
    Py_XDECREF(result);
    return result != NULL;
}

/* The next batch, or None. The arguments are a pass and a function that warns. */
static PyObject *take(PyObject *arguments, exd_epoch **epoch, exd_epoch_mark *mark) {
    PyObject *capsule, *warn;
    if (!PyArg_ParseTuple(arguments, "OO", &capsule, &warn)) return NULL;
    *epoch = PyCapsule_GetPointer(capsule, pass_capsule_name);
    if (!*epoch) return NULL;
    exd_batch *batch;
    exd_py_work work;
    exd_py_begin_work(&work);
    if (!exd_py_end_work(&work, exd_epoch_take(*epoch, &batch, mark))) {
        exd_batch_free(batch);
        return NULL;
    }
    PyObject *result = result_of(batch, loader_in(PyCapsule_GetContext(capsule)));
    if (result && !report_warnings(*epoch, warn)) Py_CLEAR(result);
    return result;
}

static PyObject *next_batch(PyObject *module, PyObject *arguments) {
    (void)module;
    exd_epoch *epoch;
    exd_epoch_mark mark;
    PyObject *result = take(arguments, &epoch, &mark);
    /* A signal that came meanwhile may save the state, which must not count this batch yet. */
    if (result && PyErr_CheckSignals() != 0) Py_CLEAR(result);
    if (result) exd_epoch_confirm(epoch, mark);
    return result;
}

static PyObject *take_batch(PyObject *module, PyObject *arguments) {
    (void)module;
    exd_epoch *epoch;
    exd_epoch_mark mark;
    PyObject *result = take(arguments, &epoch, &mark);
    if (!result) return NULL;
    return Py_BuildValue("N(KKN)", result, (unsigned long long)mark.step_count,
                         (unsigned long long)mark.position, PyBool_FromLong(mark.has_ended));
}

static PyObject *confirm_batch(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *capsule;
    unsigned long long step_count, position;
    int has_ended;
    if (!PyArg_ParseTuple(arguments, "O(KKp)", &capsule, &step_count, &position, &has_ended))
        return NULL;
    exd_epoch *epoch = PyCapsule_GetPointer(capsule, pass_capsule_name);
    if (!epoch) return NULL;
    const exd_epoch_mark mark = {
        .step_count = step_count, .position = position, .has_ended = has_ended};
    exd_epoch_confirm(epoch, mark);
    return Py_NewRef(Py_None);
}

static PyObject *describe_pass(PyObject *module, PyObject *capsule) {
    (void)module;
    if (!PyCapsule_GetPointer(capsule, pass_capsule_name)) return NULL;
    const exd_loader *loader = loader_in(PyCapsule_GetContext(capsule))->loader;
    return Py_BuildValue("LLLL", (long long)exd_loader_get(loader, EXD_LOADER_SEED),
                         (long long)exd_loader_get(loader, EXD_LOADER_EPOCH),
                         (long long)exd_loader_get(loader, EXD_LOADER_RANK),
                         (long long)exd_loader_get(loader, EXD_LOADER_THREADS));
}

PyMethodDef exd_py_loader_functions[] = {
    {.ml_name = "new_loader", .ml_meth = new_loader, .ml_flags = METH_VARARGS},
    {.ml_name = "augment_loader", .ml_meth = augment_loader, .ml_flags = METH_VARARGS},
    {.ml_name = "configure_loader", .ml_meth = configure_loader, .ml_flags = METH_VARARGS},
    {.ml_name = "loader_epoch", .ml_meth = loader_epoch, .ml_flags = METH_O},
    {.ml_name = "set_loader_epoch", .ml_meth = set_loader_epoch, .ml_flags = METH_VARARGS},
    {.ml_name = "count_steps", .ml_meth = count_steps, .ml_flags = METH_O},
    {.ml_name = "save_loader", .ml_meth = save_loader, .ml_flags = METH_O},
    {.ml_name = "restore_loader", .ml_meth = restore_loader, .ml_flags = METH_VARARGS},
    {.ml_name = "start_pass", .ml_meth = start_pass, .ml_flags = METH_O},
    {.ml_name = "next_batch", .ml_meth = next_batch, .ml_flags = METH_VARARGS},
    {.ml_name = "take_batch", .ml_meth = take_batch, .ml_flags = METH_VARARGS},
    {.ml_name = "confirm_batch", .ml_meth = confirm_batch, .ml_flags = METH_VARARGS},
    {.ml_name = "describe_pass", .ml_meth = describe_pass, .ml_flags = METH_O},
    {0},
};
