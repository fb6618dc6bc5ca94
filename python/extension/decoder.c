#include "python/extension/decoder.h"

#include <stdlib.h>

#include "job/job.h"
#include "job/run.h"
#include "python/extension/arrays.h"
#include "python/extension/messages.h"
#include "python/extension/records.h"
#include "python/extension/results.h"
#include "python/extension/threads.h"
#include "spec/json.h"
#include "spec/select.h"

static const char capsule_name[] = "exampled.decoder";

exd_budget *exd_py_budget(void) {
    static exd_budget *budget;
    if (!budget) budget = exd_budget_new(SIZE_MAX, 256 * EXD_MIB);
    return budget;
}

exd_py_decoder *exd_py_decoder_in(PyObject *capsule) {
    return PyCapsule_GetPointer(capsule, capsule_name);
}

PyObject *exd_py_row_keys(exd_py_decoder *self) {
    if (self->column_names) return self->column_names;
    /* Making them may run the garbage collector, and so let another thread make them too. */
    PyObject *made = exd_py_column_names(&self->decoder.plan->spec);
    if (!made) return NULL;
    if (!self->column_names) self->column_names = Py_NewRef(made);
    Py_DECREF(made);
    return self->column_names;
}

int exd_py_to_decoder(PyObject *capsule, void *out) {
    const exd_py_decoder *held = exd_py_decoder_in(capsule);
    if (held) *(exd_py_decoder *)out = *held;
    return held != NULL;
}

int exd_py_to_plan(PyObject *capsule, void *out) {
    exd_py_decoder held = {0};
    if (capsule != Py_None && !exd_py_to_decoder(capsule, &held)) return false;
    *(exd_plan **)out = held.decoder.plan;
    return true;
}

static void free_decoder(exd_py_decoder *self) {
    exd_plan_free(self->decoder.plan);
    Py_XDECREF(self->names);
    Py_XDECREF(self->column_names);
    free(self);
}

static void free_capsule(PyObject *capsule) {
    free_decoder(exd_py_decoder_in(capsule));
}

static exd_error *set_option(exd_job_options *options, const char *name, const char *value) {
    return exd_job_set_option(options, exd_span_of(name), exd_span_of(value));
}

static PyObject *compile(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *json;
    const char *on_error, *max_errors, *strings;
    Py_ssize_t max_output_bytes;
    if (!PyArg_ParseTuple(arguments, "Ssssn", &json, &on_error, &max_errors, &strings,
                          &max_output_bytes))
        return NULL;
    exd_py_decoder *self = exd_py_budget() ? calloc(1, sizeof *self) : NULL;
    if (!self) return PyErr_NoMemory();
    self->decoder.budget = exd_py_budget();

    exd_job_options options = exd_job_defaults();
    exd_error *error = set_option(&options, "on_error", on_error);
    if (!error) error = set_option(&options, "max_errors", max_errors);
    if (!error) error = set_option(&options, "strings", strings);
    self->decoder.options = options.decode;
    self->decoder.options.needs_text = options.write.utf8_strings;
    if (!error)
        error = exd_decoder_set(&self->decoder, EXD_OPTION_MAX_OUTPUT_BYTES, max_output_bytes);
    if (!error) error = exd_plan_compile(exd_py_span(json), &self->decoder.plan);
    if (exd_py_check(error)) self->names = exd_py_output_names(&self->decoder.plan->spec);
    PyObject *capsule = self->names ? PyCapsule_New(self, capsule_name, free_capsule) : NULL;
    if (!capsule) free_decoder(self);
    return capsule;
}

PyObject *exd_py_spec_json(const exd_spec *spec) {
    exd_buffer json = {0};
    const bool is_written = exd_py_check(exd_spec_write_json(spec, &json));
    PyObject *text = is_written ? exd_py_bytes(exd_buffer_span(&json)) : NULL;
    exd_buffer_clear(&json);
    return text;
}

static PyObject *spec_of(PyObject *module, PyObject *capsule) {
    (void)module;
    exd_py_decoder self;
    return exd_py_to_decoder(capsule, &self) ? exd_py_spec_json(&self.decoder.plan->spec) : NULL;
}

static PyObject *select_outputs(PyObject *module, PyObject *arguments) {
    (void)module;
    exd_py_decoder self;
    PyObject *outputs;
    if (!PyArg_ParseTuple(arguments, "O&S", exd_py_to_decoder, &self, &outputs)) return NULL;
    exd_plan *plan;
    if (!exd_py_check(exd_plan_select(self.decoder.plan, exd_py_span(outputs), NULL, &plan)))
        return NULL;
    PyObject *json = exd_py_spec_json(&plan->spec);
    exd_plan_free(plan);
    return json;
}

/* Taking the GIL back from a busy thread costs 5 ms, so a few microseconds of work keep it. */
static bool is_brief(const exd_plan *plan, const exd_records *records) {
    enum { MOST_RECORDS = 8, MOST_BYTES = 16 << 10 };
    return records->count <= MOST_RECORDS && exd_records_size(records) <= MOST_BYTES &&
           plan->optional_row_size <= MOST_BYTES && !plan->can_expand &&
           plan->spec.form != EXD_RANKING_FORM;
}

static exd_error *run(const exd_decoder *decoder, const exd_records *records, exd_batch **out) {
    exd_error *error = exd_decoder_run(decoder, records, out);
    return error ? error : exd_run_finish_batch(*out);
}

static bool run_without_gil(const exd_decoder *decoder, const exd_records *records,
                            exd_batch **out) {
    exd_py_work work;
    exd_py_begin_work(&work);
    return exd_py_end_work(&work, run(decoder, records, out));
}

static exd_batch *decode(const exd_decoder *decoder, PyObject *given, PyObject *names) {
    exd_py_records held;
    const exd_records *records = &held.input.records;
    exd_batch *batch = NULL;
    const bool is_decoded =
        exd_py_records_init(&held, given, names) &&
        (is_brief(decoder->plan, records) ? exd_py_check(run(decoder, records, &batch))
                                          : run_without_gil(decoder, records, &batch));
    exd_py_records_clear(&held);
    if (is_decoded) return batch;
    exd_batch_free(batch);
    return NULL;
}

/* The arguments of these two are a decoder, the records, and a tuple of their names. */

static PyObject *parse(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    const exd_py_decoder *self =
        exd_py_check_count(count, 3) ? exd_py_decoder_in(arguments[0]) : NULL;
    exd_batch *batch = self ? decode(&self->decoder, arguments[1], arguments[2]) : NULL;
    return batch ? exd_py_batch(batch, self->names) : NULL;
}

static PyObject *parse_arrow(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    exd_py_decoder self;
    if (!exd_py_check_count(count, 3) || !exd_py_to_decoder(arguments[0], &self)) return NULL;
    self.decoder.options.build_tensors = false;
    exd_batch *batch = decode(&self.decoder, arguments[1], arguments[2]);
    return batch ? exd_py_table(batch, self.decoder.options.needs_text) : NULL;
}

PyMethodDef exd_py_decoder_functions[] = {
    {.ml_name = "compile", .ml_meth = compile, .ml_flags = METH_VARARGS},
    {.ml_name = "spec_of", .ml_meth = spec_of, .ml_flags = METH_O},
    {.ml_name = "select_outputs", .ml_meth = select_outputs, .ml_flags = METH_VARARGS},
    EXD_PY_FAST_FUNCTION(parse),
    EXD_PY_FAST_FUNCTION(parse_arrow),
    {0},
};
