#include "python/extension/results.h"

#include "decode/outputs.h"
#include "formats/response/arrow_export.h"
#include "formats/response/table.h"
#include "python/extension/arrays.h"
#include "python/extension/capsules.h"
#include "python/extension/classes.h"
#include "python/extension/messages.h"
#include "spec/plan.h"

typedef PyObject *array_maker(exd_py_owner *owner, const exd_tensor *tensor);

/* These four take the value, which may be NULL. */

static bool set_item(PyObject *dictionary, PyObject *name, PyObject *value) {
    const bool is_set = value && PyDict_SetItem(dictionary, name, value) == 0;
    Py_XDECREF(value);
    return is_set;
}

static bool set_member(PyObject *object, exd_py_member member, PyObject *value) {
    const bool is_set =
        value && PyObject_GenericSetAttr(object, exd_py.members[member], value) == 0;
    Py_XDECREF(value);
    return is_set;
}

/* For a slot that is empty. */
static bool set_slot(PyObject *object, Py_ssize_t offset, PyObject *value) {
    *(PyObject **)((char *)object + offset) = value;
    return value != NULL;
}

static bool set_part(PyObject *tuple, size_t index, PyObject *value) {
    return value && PyTuple_SetItem(tuple, (Py_ssize_t)index, value) == 0;
}

static PyObject *name_at(PyObject *names, size_t index) {
    return PyTuple_GetItem(names, (Py_ssize_t)index);
}

/* ---- One output ---- */

static PyObject *row_splits(exd_py_owner *owner, const exd_output *output, array_maker *make) {
    PyObject *splits = PyTuple_New((Py_ssize_t)output->row_splits_count);
    for (size_t i = 0; splits && i < output->row_splits_count; i++) {
        if (!set_part(splits, i, make(owner, &output->row_splits[i]))) Py_CLEAR(splits);
    }
    return splits;
}

/* The constructors of the two classes only set their members, which takes far less time here. */
static PyObject *tensor_of(exd_py_owner *owner, const exd_output *output, array_maker *make) {
    if (output->kind == EXD_DENSE) return make(owner, output->values);
    const bool is_sparse = output->kind == EXD_SPARSE;
    const exd_py_slotted_class *class = is_sparse ? &exd_py.sparse_tensor : &exd_py.ragged_tensor;
    const Py_ssize_t *at = class->offsets;
    PyObject *tensor = PyType_GenericAlloc((PyTypeObject *)class->type, 0);
    if (!tensor) return NULL;
    const bool is_made = is_sparse ? set_slot(tensor, at[0], make(owner, output->indices)) &&
                                         set_slot(tensor, at[1], make(owner, output->values)) &&
                                         set_slot(tensor, at[2], make(owner, output->dense_shape))
                                   : set_slot(tensor, at[0], make(owner, output->values)) &&
                                         set_slot(tensor, at[1], row_splits(owner, output, make));
    if (!is_made) Py_CLEAR(tensor);
    return tensor;
}

/* ---- A batch ---- */

PyObject *exd_py_output_names(const exd_spec *spec) {
    PyObject *names = PyTuple_New((Py_ssize_t)spec->feature_count);
    for (size_t i = 0; names && i < spec->feature_count; i++) {
        if (!set_part(names, i, exd_py_text(spec->features[i].name))) Py_CLEAR(names);
    }
    return names;
}

PyObject *exd_py_skipped(const exd_batch *batch) {
    PyObject *errors = PyList_New(0);
    for (size_t i = 0; errors && i < batch->skipped_count; i++) {
        if (!exd_py_append(errors, exd_py_exception(batch->skipped[i]))) Py_CLEAR(errors);
    }
    return errors;
}

/* Features that read one key share its column. All but the first get a copy, since a caller may
 * write to any array. */
static array_maker *maker_for(const exd_plan *plan, size_t feature) {
    const exd_slot *slot = &plan->slots[plan->bindings[feature].values];
    return slot->feature == &plan->spec.features[feature] ? exd_py_array : exd_py_array_copy;
}

static bool fill_outputs(PyObject *result, exd_py_owner *owner, PyObject *names) {
    const exd_batch *batch = owner->batch;
    PyObject *sequences = PyDict_New();
    PyObject *lengths = sequences ? PyDict_New() : NULL;
    bool is_filled = lengths && set_member(result, EXD_PY_SEQUENCES, Py_NewRef(sequences)) &&
                     set_member(result, EXD_PY_LENGTHS, Py_NewRef(lengths));
    for (size_t i = 0; is_filled && i < batch->output_count; i++) {
        const exd_output *output = &batch->outputs[i];
        is_filled = set_item(output->feature->is_sequence ? sequences : result, name_at(names, i),
                             tensor_of(owner, output, maker_for(batch->plan, i)));
        if (is_filled && output->lengths)
            is_filled = set_item(lengths, name_at(names, i), exd_py_array(owner, output->lengths));
    }
    Py_XDECREF(sequences);
    Py_XDECREF(lengths);
    return is_filled;
}

/* Sets a member that has a number for each row, unless the batch has no such numbers. */
static bool set_row_numbers(PyObject *result, exd_py_member member, exd_py_owner *owner,
                            exd_dtype dtype, const void *numbers) {
    if (!numbers) return true;
    const exd_values values = {.dtype = dtype, .count = owner->batch->size, .data = numbers};
    const int64_t size = (int64_t)values.count;
    return set_member(
        result, member,
        exd_py_array(owner, &(exd_tensor){.values = values, .rank = 1, .shape = &size}));
}

PyObject *exd_py_batch(exd_batch *batch, PyObject *names) {
    exd_py_owner *owner = exd_py_owner_new(batch);
    PyObject *result = owner ? PyObject_CallNoArgs(exd_py.batch) : NULL;
    const bool is_filled =
        result && fill_outputs(result, owner, names) &&
        set_member(result, EXD_PY_BATCH_SIZE, PyLong_FromSize_t(batch->size)) &&
        set_member(result, EXD_PY_SKIPPED, exd_py_skipped(batch)) &&
        set_row_numbers(result, EXD_PY_RECORDS, owner, EXD_INT64, batch->indices) &&
        set_row_numbers(result, EXD_PY_SOURCES, owner, EXD_INT32, batch->sources);
    if (!is_filled) Py_CLEAR(result);
    Py_XDECREF((PyObject *)owner);
    return result;
}

/* ---- Rows ---- */

PyObject *exd_py_table(exd_batch *batch, bool utf8_strings) {
    struct ArrowSchema *schema;
    struct ArrowArray *array;
    PyObject *first = exd_py_schema_capsule(&schema);
    PyObject *second = first ? exd_py_array_capsule(&array) : NULL;
    PyObject *result = NULL;
    if (second && exd_py_check(exd_export_arrow(batch, utf8_strings, schema, array)))
        result = Py_BuildValue("(OO)N", first, second, exd_py_skipped(batch));
    Py_XDECREF(first);
    Py_XDECREF(second);
    exd_batch_free(batch);
    return result;
}

/* For an output that has one value in each row. A string is bytes, as it is when taken from an
 * array. */
static PyObject *scalar_at(exd_py_owner *owner, const exd_values *values, size_t row) {
    if (values->dtype == EXD_STRING) return exd_py_bytes(exd_values_string(values, row));
    const exd_values one = {
        .dtype = values->dtype, .count = 1, .data = exd_values_number(values, row)};
    return exd_py_array_copy(owner, &(exd_tensor){.values = one});
}

/* A ranking list that is padded to list_size has its length as NAME.lengths, as a batch has. A
 * feature of that name is left as it is. */
static bool set_list_length(PyObject *row, PyObject *name, exd_py_owner *owner,
                            const exd_output *output) {
    PyObject *key = PyUnicode_FromFormat("%U.lengths", name);
    const int is_taken = key ? PyDict_Contains(row, key) : -1;
    const bool is_set =
        is_taken > 0 || (is_taken == 0 && set_item(row, key, exd_py_array(owner, output->lengths)));
    Py_XDECREF(key);
    return is_set;
}

/* A row that is being made. */
typedef struct row_maker {
    PyObject *values, *names;
    size_t row;
    size_t next_lengths; /* The column of the next output's lengths. */
    exd_py_owner *owner;
    exd_output_limit *limit;
} row_maker;

static bool add_to_row(row_maker *self, const exd_batch *batch, size_t index) {
    const exd_output *whole = &batch->outputs[index];
    PyObject *name = name_at(self->names, index);
    if (whole->rows.depth == 0)
        return set_item(self->values, name, scalar_at(self->owner, &whole->rows.values, self->row));
    exd_output output;
    const bool is_shared = self->owner->batch != NULL;
    exd_error *error = is_shared ? exd_make_only_row_output(whole, self->limit, &output)
                                 : exd_make_row_output(whole, self->row, self->limit, &output);
    array_maker *make = is_shared ? maker_for(batch->plan, index) : exd_py_array;
    if (!exd_py_check(error) ||
        !set_item(self->values, name, tensor_of(self->owner, &output, make)))
        return false;
    if (whole->rows.lengths) {
        return set_item(self->values, name_at(self->names, self->next_lengths++),
                        exd_py_array_copy(self->owner, output.lengths));
    }
    return whole->list_size == 0 || !output.lengths ||
           set_list_length(self->values, name, self->owner, &output);
}

/* A row is copied out of its batch, so that keeping it keeps no more, unless it is most of that
 * batch's memory. */
static bool is_mostly_one_row(const exd_batch *batch) {
    enum { COLUMN_OVERHEAD = 1024 };
    return batch->size == 1 && batch->column_count > 0 &&
           batch->spent_bytes > batch->column_count * COLUMN_OVERHEAD;
}

static PyObject *row_at(exd_batch *batch, PyObject *names, size_t row, exd_output_limit *limit) {
    const bool is_shared = is_mostly_one_row(batch);
    exd_py_owner *owner = exd_py_owner_new(is_shared ? exd_batch_retain(batch) : NULL);
    if (!owner) return NULL;
    limit->arena = &owner->arena;
    row_maker maker = {.values = PyDict_New(),
                       .names = names,
                       .row = row,
                       .next_lengths = batch->output_count,
                       .owner = owner,
                       .limit = limit};
    for (size_t i = 0; maker.values && i < batch->output_count; i++) {
        if (!add_to_row(&maker, batch, i)) Py_CLEAR(maker.values);
    }
    Py_DECREF(owner);
    return maker.values;
}

PyObject *exd_py_column_names(const exd_spec *spec) {
    exd_arena arena = {0};
    const exd_span *spans;
    const bool are_named = exd_py_check(exd_column_names(spec, &arena, &spans));
    const size_t count = exd_column_count(spec);
    PyObject *names = are_named ? PyTuple_New((Py_ssize_t)count) : NULL;
    for (size_t i = 0; names && i < count; i++) {
        if (!set_part(names, i, exd_py_text(spans[i]))) Py_CLEAR(names);
    }
    exd_arena_clear(&arena);
    return names;
}

PyObject *exd_py_row(exd_batch *batch, PyObject *names) {
    return row_at(batch, names, 0, &(exd_output_limit){.max = batch->max_output_bytes});
}

PyObject *exd_py_rows(exd_batch *batch, PyObject *names) {
    PyObject *rows = PyList_New(0);
    exd_output_limit limit = {.max = batch->max_output_bytes};
    for (size_t i = 0; rows && i < batch->size; i++) {
        if (!exd_py_append(rows, row_at(batch, names, i, &limit))) Py_CLEAR(rows);
    }
    return rows;
}
