#include "python/extension/cells.h"

#include "base/text.h"
#include "encode/error_context.h"
#include "python/extension/classes.h"
#include "python/extension/messages.h"
#include "python/extension/threads.h"

/* A TypeError or ValueError becomes the value's error. Any other exception stays set. */
static exd_error *error_of_exception(void) {
    if (!PyErr_ExceptionMatches(PyExc_TypeError) && !PyErr_ExceptionMatches(PyExc_ValueError))
        return exd_py_interrupted();
    exd_error *cause = exd_py_take_error();
    return exd_error_first(exd_error_new(EXD_TYPE_MISMATCH, "%s", cause->message), cause);
}

/* Borrows the bytes of a str or bytes. `data` is NULL for other types, or with an exception. */
static exd_span bytes_of(PyObject *value) {
    if (PyBytes_Check(value)) return exd_py_span(value);
    Py_ssize_t size = 0;
    const char *text = PyUnicode_Check(value) ? PyUnicode_AsUTF8AndSize(value, &size) : NULL;
    return (exd_span){(const uint8_t *)text, (size_t)size};
}

/* ---- NumPy ---- */

/* The dtype of a buffer's format, in the struct module's codes. Strings pass only if empty. */
static exd_dtype dtype_of(const Py_buffer *view) {
    if (view->len == 0 && strcmp(view->format, "1s") == 0) return EXD_STRING;
    const char *format = view->format + (view->format[0] == '=');
    const uint8_t code = format[0] && !format[1] ? (uint8_t)format[0] : 0;
    const exd_dtype_class class = exd_is_one_of(code, "bhilq")   ? EXD_CLASS_SIGNED
                                  : exd_is_one_of(code, "efd")   ? EXD_CLASS_FLOAT
                                  : exd_is_one_of(code, "BHILQ") ? EXD_CLASS_UNSIGNED
                                  : code == '?'                  ? EXD_CLASS_BOOLEAN
                                                                 : 0;
    exd_dtype dtype = EXD_NO_DTYPE;
    while ((dtype = exd_dtype_after(dtype)) &&
           (exd_dtypes[dtype].class != class || exd_dtype_width(dtype) != (size_t)view->itemsize)) {
    }
    return dtype;
}

/* Subclasses of ndarray are declined, as they may have masks. So is a scalar with a dimension,
 * because a date exposes itself as a row of bytes. */
bool exd_py_numbers_of(PyObject *value, exd_py_numbers *out) {
    const bool is_array = Py_IS_TYPE(value, (PyTypeObject *)exd_py.ndarray);
    if (!is_array && !PyObject_TypeCheck(value, (PyTypeObject *)exd_py.numpy_scalar)) return false;
    if (PyObject_GetBuffer(value, &out->view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
        PyErr_Clear();
        return false;
    }
    out->dtype = dtype_of(&out->view);
    if (out->dtype && out->view.ndim <= (is_array ? EXD_MAX_CELL_DEPTH : 0)) return true;
    PyBuffer_Release(&out->view);
    return false;
}

/* Puts one of the arrays that lie inside the first `depth` dimensions. */
static exd_error *put_numbers(exd_encoder *encoder, exd_row_column *column,
                              const exd_py_numbers *numbers, size_t depth, size_t index) {
    const Py_buffer *view = &numbers->view;
    exd_level levels[EXD_MAX_CELL_DEPTH];
    exd_row_cell cell = {.dtype = numbers->dtype, .count = 1, .levels = levels};
    for (; depth < (size_t)view->ndim; depth++) {
        levels[cell.depth++] =
            (exd_level){.count = cell.count, .width = (size_t)view->shape[depth]};
        cell.count *= (size_t)view->shape[depth];
    }
    cell.data = (const uint8_t *)view->buf + index * cell.count * (size_t)view->itemsize;
    return exd_encoder_put(encoder, column, &cell);
}

exd_error *exd_py_put_item(exd_encoder *encoder, exd_row_column *column,
                           const exd_py_numbers *numbers, size_t index) {
    return put_numbers(encoder, column, numbers, 1, index);
}

/* ---- Values, one by one ---- */

/* Python's code may run meanwhile and change any list, so what the builder borrows from is held. */
typedef struct reading {
    exd_builder *builder;
    exd_arena *scratch;
    struct held {
        PyObject *object;
        struct held *next;
    } * held;
} reading;

static void add_string(reading *r, PyObject *value) {
    const exd_span bytes = bytes_of(value);
    struct held *held = exd_arena_alloc(r->scratch, 1, sizeof *held);
    if (!bytes.data || !held) {
        exd_builder_fail(r->builder, bytes.data ? exd_error_out_of_memory() : error_of_exception());
        return;
    }
    *held = (struct held){.object = Py_NewRef(value), .next = r->held};
    r->held = held;
    exd_builder_add_string(r->builder, bytes);
}

EXD_COLD static void add_large_integer(exd_builder *builder, PyObject *value) {
    const unsigned long long large = PyLong_AsUnsignedLongLong(value);
    if (!PyErr_Occurred()) {
        exd_builder_add_unsigned(builder, large);
        return;
    }
    PyErr_Clear();
    const double huge = PyLong_AsDouble(value);
    if (PyErr_Occurred()) {
        PyErr_Clear();
        exd_builder_fail(builder,
                         exd_error_new(EXD_TYPE_MISMATCH, "an integer is too large for any type"));
    }
    exd_builder_add_huge(builder, huge);
}

static void add_integer(exd_builder *builder, PyObject *value) {
    int overflow;
    const long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow) {
        add_large_integer(builder, value);
    } else {
        exd_builder_add_integer(builder, number);
    }
}

/* Moves `*next` past the numbers that it adds. */
static void add_dimension(exd_builder *builder, const exd_py_numbers *numbers, int dimension,
                          const uint8_t **next) {
    const Py_buffer *view = &numbers->view;
    if (view->ndim > 0 && !exd_builder_begin_list(builder)) return;
    const size_t count = view->ndim > 0 ? (size_t)view->shape[dimension] : 1;
    if (dimension + 1 >= view->ndim) {
        exd_builder_add_numbers(builder, numbers->dtype, *next, count);
        *next += count * (size_t)view->itemsize;
    } else {
        for (size_t i = 0; i < count && !builder->error; i++)
            add_dimension(builder, numbers, dimension + 1, next);
    }
    if (view->ndim > 0) exd_builder_end_list(builder);
}

static bool add_value(reading *r, PyObject *value);

/* Adds the items from `next` on while they are all small integers, or all floats, which is most
 * lists, and returns the index after them. */
static Py_ssize_t add_run(exd_builder *builder, PyObject *list, Py_ssize_t next) {
    enum { MOST = 256 };
    union {
        int64_t integers[MOST];
        double floats[MOST];
    } run;
    const bool is_float = PyFloat_CheckExact(PyList_GetItem(list, next));
    const Py_ssize_t most = Py_MIN(MOST, Py_SIZE(list) - next);
    Py_ssize_t count = 0;
    for (PyObject *last = NULL; count < most; count++) {
        PyObject *item = PyList_GetItem(list, next + count);
        int overflow = 0;
        if (count > 0 && item == last) { /* As in padding and masks. */
            run.integers[count] = run.integers[count - 1];
        } else if (!Py_IS_TYPE(item, is_float ? &PyFloat_Type : &PyLong_Type)) {
            break;
        } else if (is_float) {
            run.floats[count] = PyFloat_AsDouble(item);
        } else {
            run.integers[count] = PyLong_AsLongLongAndOverflow(item, &overflow);
        }
        if (overflow) break;
        last = item;
    }
    if (count > 0)
        exd_builder_add_numbers(builder, is_float ? EXD_FLOAT64 : EXD_INT64, &run, (size_t)count);
    return next + count;
}

static void add_list(reading *r, PyObject *list) {
    if (!exd_builder_begin_list(r->builder)) return;
    const bool is_list = PyList_Check(list);
    Py_INCREF(list);
    for (Py_ssize_t i = 0; i < Py_SIZE(list) && !r->builder->error;) {
        const Py_ssize_t first = i;
        if (is_list) i = add_run(r->builder, list, i);
        if (i == first && !add_value(r, (is_list ? PyList_GetItem : PyTuple_GetItem)(list, i++)))
            exd_builder_refuse_null(r->builder);
    }
    Py_DECREF(list);
    exd_builder_end_list(r->builder);
}

/* False if the value needs converting first, as a named tuple does. */
static bool add_plain_value(reading *r, PyObject *value) {
    exd_py_numbers numbers;
    if (PyFloat_CheckExact(value)) {
        exd_builder_add_float(r->builder, PyFloat_AsDouble(value));
    } else if (PyLong_CheckExact(value) || PyLong_Check(value)) {
        add_integer(r->builder, value);
    } else if (PyBytes_Check(value) || PyUnicode_Check(value)) {
        add_string(r, value);
    } else if (PyList_Check(value) || PyTuple_CheckExact(value)) {
        add_list(r, value);
    } else if (exd_py_numbers_of(value, &numbers)) {
        exd_builder_declare(r->builder, numbers.dtype);
        add_dimension(r->builder, &numbers, 0, &(const uint8_t *){numbers.view.buf});
        PyBuffer_Release(&numbers.view);
    } else {
        return false;
    }
    return true;
}

static PyObject *converted(PyObject *converter, PyObject *value) {
    Py_INCREF(value);
    PyObject *result = PyObject_CallFunctionObjArgs(converter, value, NULL);
    Py_DECREF(value);
    return result;
}

/* False, with nothing added, if the value is None or another null, such as pandas' NA. */
static bool add_value(reading *r, PyObject *value) {
    if (value == Py_None) return false;
    if (add_plain_value(r, value)) return true;
    PyObject *plain = converted(exd_py.plain_value, value);
    const bool is_null = plain == Py_None;
    if (!plain) {
        exd_builder_fail(r->builder, error_of_exception());
    } else if (!is_null && !add_plain_value(r, plain)) {
        exd_builder_fail(r->builder, exd_error_new(EXD_TYPE_MISMATCH,
                                                   "it has an array that no record can hold"));
    }
    Py_XDECREF(plain);
    return !is_null;
}

/* ---- Rows ---- */

static exd_error *put_cell(exd_encoder *encoder, exd_row_column *column, PyObject *value) {
    if (value == Py_None || column->is_dropped) return NULL;
    exd_py_numbers numbers;
    if (Py_IS_TYPE(value, (PyTypeObject *)exd_py.ndarray) && exd_py_numbers_of(value, &numbers)) {
        exd_error *error = put_numbers(encoder, column, &numbers, 0, 0);
        PyBuffer_Release(&numbers.view);
        return error;
    }
    reading r = {.builder = &encoder->builder, .scratch = &encoder->scratch};
    exd_builder_begin(r.builder);
    exd_error *error = add_value(&r, value) ? exd_encoder_put_built(encoder, column) : NULL;
    for (; r.held; r.held = r.held->next) Py_DECREF(r.held->object);
    return error;
}

static exd_error *name_of(PyObject *name, exd_span *out) {
    *out = bytes_of(name);
    if (out->data) return NULL;
    return PyErr_Occurred() ? error_of_exception()
                            : exd_error_new(EXD_MALFORMED_RECORD, "a key is not a string");
}

static exd_error *put_members(exd_encoder *encoder, const exd_row_column *column, PyObject *given) {
    PyObject *members = converted(exd_py.sparse_members, given), *key, *value;
    exd_error *error = members ? NULL : error_of_exception();
    for (Py_ssize_t at = 0; !error && PyDict_Next(members, &at, &key, &value);) {
        exd_span name;
        exd_row_column *member;
        error = name_of(key, &name);
        if (!error) error = exd_column_find_member(column, name, &member);
        if (!error) error = put_cell(encoder, member, value);
    }
    Py_XDECREF(members);
    return error;
}

exd_error *exd_py_put_value(exd_encoder *encoder, exd_row_column *column, PyObject *value) {
    return column->members && value != Py_None ? put_members(encoder, column, value)
                                               : put_cell(encoder, column, value);
}

exd_error *exd_py_find_column(exd_encoder *encoder, PyObject *name, exd_row_column **out) {
    exd_span bytes;
    exd_error *error = name_of(name, &bytes);
    return error ? error : exd_columns_find(&encoder->columns, bytes, out);
}

exd_error *exd_py_encode_row(exd_encoder *encoder, PyObject *row, exd_span *record) {
    if (PyBytes_Check(row)) {
        *record = exd_py_span(row);
        return NULL;
    }
    exd_error *error = exd_encoder_begin_row(encoder);
    PyObject *name, *value;
    for (Py_ssize_t at = 0; !error && PyDict_Next(row, &at, &name, &value);) {
        exd_row_column *column;
        error = exd_py_find_column(encoder, name, &column);
        if (!error)
            error = exd_error_in_key(exd_py_put_value(encoder, column, value), column->name);
    }
    return error ? error : exd_encoder_end_row(encoder, record);
}
