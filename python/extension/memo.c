/* A spec is a tree of mutable containers, so it is walked at every call. The walk makes a snapshot,
 * which lists the shape of the tree and holds its immutable leaves. An unchanged spec has the very
 * same leaves, so comparing two snapshots mostly compares pointers.
 *
 * Python's own equality would not do, as it takes 1 for True and 0.0 for -0.0, and ignores the
 * order of keys. */
#include "python/extension/memo.h"

#include <math.h>

#include "base/array.h"
#include "python/extension/classes.h"
#include "python/extension/messages.h"

enum { MOST_ENTRIES = 256, MOST_DEPTH = 64, LEAF = -1 };

/* A leaf, or the type of a container whose `size` items follow. */
typedef struct token {
    PyObject *object;
    Py_ssize_t size;
} token;

/* A new snapshot is written over an old one, so nothing is written as long as the two agree. */
typedef struct snapshot {
    EXD_ARRAY(token) tokens; /* It has a reference to the object of each. */
    size_t next;             /* The tokens from here on are the old snapshot's. */
    bool has_changed;
} snapshot;

static void drop_old_tokens(snapshot *self) {
    const size_t count = exd_array_count(&self->tokens);
    for (size_t i = self->next; i < count; i++) Py_DECREF(self->tokens.items[i].object);
    exd_array_set_count(&self->tokens, self->next);
    self->has_changed |= self->next < count;
}

/* ---- Taking a snapshot ---- */

/* These return false if the value has no snapshot, with an exception or without one. They may run
 * Python code, and so let another thread change the spec. So each holds the item that it adds. */

typedef bool value_adder(snapshot *self, PyObject *value, unsigned depth);
static value_adder add_dictionary, add_sequence, add_other;

EXD_NOINLINE static bool add_new_token(snapshot *self, token added) {
    drop_old_tokens(self);
    self->has_changed = true;
    if (!exd_array_push(&self->tokens, added)) return false;
    Py_INCREF(added.object);
    self->next++;
    return true;
}

static EXD_INLINE bool keep_token(snapshot *self, const void *object, Py_ssize_t size) {
    if (self->next == exd_array_count(&self->tokens)) return false;
    const token *old = &self->tokens.items[self->next];
    if (old->object != object || old->size != size) return false;
    self->next++;
    return true;
}

static EXD_INLINE bool add_token(snapshot *self, void *object, Py_ssize_t size) {
    return keep_token(self, object, size) ||
           add_new_token(self, (token){.object = object, .size = size});
}

static EXD_INLINE bool add_value(snapshot *self, PyObject *value, unsigned depth) {
    if (keep_token(self, value, LEAF)) return true;
    if (depth == MOST_DEPTH) return false;
    value_adder *add = add_other;
    if (PyDict_CheckExact(value)) add = add_dictionary;
    if (PyList_CheckExact(value) || PyTuple_CheckExact(value)) add = add_sequence;
    Py_INCREF(value);
    const bool is_added = add(self, value, depth + 1);
    Py_DECREF(value);
    return is_added;
}

/* Takes the value, which may be NULL. */
static bool add_new_value(snapshot *self, PyObject *value, unsigned depth) {
    const bool is_added = value && add_value(self, value, depth);
    Py_XDECREF(value);
    return is_added;
}

EXD_NOINLINE static bool add_new_item(snapshot *self, PyObject *key, PyObject *value,
                                      unsigned depth) {
    Py_INCREF(value);
    const bool is_added = add_value(self, key, depth) && add_value(self, value, depth);
    Py_DECREF(value);
    return is_added;
}

static bool add_dictionary(snapshot *self, PyObject *dictionary, unsigned depth) {
    const Py_ssize_t size = PyDict_Size(dictionary);
    bool is_added = add_token(self, &PyDict_Type, size);
    for (Py_ssize_t i = 0, cursor = 0; is_added && i < size; i++) {
        PyObject *key, *value;
        if (!PyDict_Next(dictionary, &cursor, &key, &value)) return false;
        is_added = keep_token(self, key, LEAF) ? add_value(self, value, depth)
                                               : add_new_item(self, key, value, depth);
    }
    return is_added;
}

static bool add_sequence(snapshot *self, PyObject *sequence, unsigned depth) {
    const Py_ssize_t size = Py_SIZE(sequence);
    const bool is_list = PyList_CheckExact(sequence);
    bool is_added = add_token(self, Py_TYPE(sequence), size);
    for (Py_ssize_t i = 0; is_added && i < size; i++) {
        PyObject *item = is_list ? PyList_GetItem(sequence, i) : PyTuple_GetItem(sequence, i);
        is_added = item && add_value(self, item, depth);
    }
    return is_added;
}

static bool add_attributes(snapshot *self, PyObject *object, unsigned depth) {
    return add_new_value(self, PyObject_GenericGetDict(object, NULL), depth);
}

/* The features of tf.io are named tuples, which may have attributes besides. */
static bool add_named_tuple(snapshot *self, PyObject *tuple, unsigned depth) {
    if (!add_sequence(self, tuple, depth)) return false;
    if (add_attributes(self, tuple, depth)) return true;
    if (!PyErr_ExceptionMatches(PyExc_AttributeError)) return false;
    PyErr_Clear();
    return true;
}

static bool is_plain_leaf(PyObject *value) {
    return PyUnicode_CheckExact(value) || value == Py_None || PyLong_CheckExact(value) ||
           PyBool_Check(value) || PyFloat_CheckExact(value) || PyBytes_CheckExact(value);
}

/* tf.DType is known by its name, as the features of tf.io are. */
static bool is_dtype(PyObject *value) {
    if (PyType_Check(value) || PyObject_TypeCheck(value, (PyTypeObject *)exd_py.numpy_dtype))
        return true;
    PyObject *name = PyType_GetName(Py_TYPE(value));
    const bool is_named_so = name && PyUnicode_CompareWithASCIIString(name, "DType") == 0;
    Py_XDECREF(name);
    return is_named_so;
}

static bool add_other(snapshot *self, PyObject *value, unsigned depth) {
    if (is_plain_leaf(value)) return add_token(self, value, LEAF);
    PyObject *type = (PyObject *)Py_TYPE(value);
    if (PySet_Contains(exd_py.spec_classes, type) > 0)
        return add_token(self, type, 1) && add_attributes(self, value, depth);
    if (PyTuple_Check(value)) return add_named_tuple(self, value, depth);
    if (is_dtype(value)) return add_token(self, value, LEAF);
    return !PyErr_Occurred() && add_token(self, type, 1) &&
           add_new_value(self, PyObject_CallFunctionObjArgs(exd_py.stand_in, value, NULL), depth);
}

/* The first argument is the function. */
static bool take_snapshot(snapshot *self, PyObject *const *arguments, Py_ssize_t count) {
    self->next = 0;
    self->has_changed = false;
    bool is_taken = add_token(self, arguments[0], LEAF);
    for (Py_ssize_t i = 1; is_taken && i < count; i++) is_taken = add_value(self, arguments[i], 0);
    drop_old_tokens(self);
    return is_taken;
}

/* ---- Comparing snapshots ---- */

/* For two distinct objects. It runs no Python code, so the entries cannot change meanwhile. */
static bool are_equal_leaves(PyObject *a, PyObject *b) {
    if (Py_TYPE(a) != Py_TYPE(b)) return false;
    if (PyFloat_CheckExact(a)) {
        const double x = PyFloat_AsDouble(a), y = PyFloat_AsDouble(b);
        return isnan(x) ? isnan(y) : x == y && !signbit(x) == !signbit(y);
    }
    return (PyUnicode_CheckExact(a) || PyLong_CheckExact(a) || PyBytes_CheckExact(a)) &&
           PyObject_RichCompareBool(a, b, Py_EQ) > 0;
}

static bool are_equal(const snapshot *a, const snapshot *b) {
    if (a->next != b->next) return false;
    for (size_t i = 0; i < a->next; i++) {
        const token x = a->tokens.items[i], y = b->tokens.items[i];
        if (x.size != y.size || (x.object != y.object && !are_equal_leaves(x.object, y.object)))
            return false;
    }
    return true;
}

/* Equal snapshots have equal hashes. It spares a search from comparing many that are alike. */
static uint64_t hash_of(const snapshot *self) {
    uint64_t hash = 0;
    for (const token *each = self->tokens.items; each < self->tokens.items + self->next; each++) {
        PyObject *object = each->object;
        const bool is_nan = PyFloat_CheckExact(object) && isnan(PyFloat_AsDouble(object));
        const uint64_t part =
            is_plain_leaf(object) ? (uint64_t)PyObject_Hash(object) : (uintptr_t)object;
        if (!is_nan) hash = hash * 31 + part;
    }
    return hash;
}

/* ---- The results ---- */

typedef struct entry {
    snapshot call;
    uint64_t hash; /* Of that. Only a remembered entry has it. */
    PyObject *result;
} entry;

static void clear_entry(entry *self) {
    self->call.next = 0;
    drop_old_tokens(&self->call);
    exd_array_clear(&self->call.tokens);
    Py_CLEAR(self->result);
}

/* The GIL guards these. */
static entry entries[MOST_ENTRIES]; /* The most recently used is the first. */
static entry
    latest; /* Each call takes it for itself. It has a result only if that was remembered. */

/* Moves the entries before `index` back by one, over the entry there. */
static void put_first(entry first, size_t index) {
    memmove(entries + 1, entries, index * sizeof *entries);
    entries[0] = first;
}

static PyObject *recall(const snapshot *call) {
    const uint64_t hash = hash_of(call);
    for (size_t i = 0; i < MOST_ENTRIES && entries[i].result; i++) {
        if (entries[i].hash != hash || !are_equal(&entries[i].call, call)) continue;
        put_first(entries[i], i);
        return Py_NewRef(entries[0].result);
    }
    return NULL;
}

/* Takes a second snapshot to keep. It differs from the one from before the function ran, if another
 * thread has changed the spec meanwhile. */
static bool remember(const snapshot *before, PyObject *const *arguments, Py_ssize_t count,
                     PyObject *result) {
    entry made = {.hash = hash_of(before), .result = Py_NewRef(result)};
    const bool is_same =
        take_snapshot(&made.call, arguments, count) && are_equal(before, &made.call);
    entry dropped = is_same ? entries[MOST_ENTRIES - 1] : made;
    if (is_same) put_first(made, MOST_ENTRIES - 1);
    clear_entry(&dropped);
    return is_same;
}

static PyObject *call_function(PyObject *const *arguments, Py_ssize_t count) {
    PyObject *tuple = PyTuple_New(count - 1);
    for (Py_ssize_t i = 1; tuple && i < count; i++)
        PyTuple_SetItem(tuple, i - 1, Py_NewRef(arguments[i]));
    PyObject *result = tuple ? PyObject_CallObject(arguments[0], tuple) : NULL;
    Py_XDECREF(tuple);
    return result;
}

/* Where a snapshot fails, the function alone says what is wrong, if anything is. Returns false if
 * the failure is to be raised even so, as KeyboardInterrupt is. */
static bool forgive_failure(void) {
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) return false;
    PyErr_Clear();
    return true;
}

/* Makes `self`, which is the entry of an earlier call, that of this one. */
static PyObject *recall_or_call(entry *self, PyObject *const *arguments, Py_ssize_t count) {
    const bool is_taken = take_snapshot(&self->call, arguments, count);
    if (!is_taken || self->call.has_changed) Py_CLEAR(self->result);
    if (!is_taken) return forgive_failure() ? call_function(arguments, count) : NULL;
    if (!self->result) self->result = recall(&self->call);
    if (self->result) return Py_NewRef(self->result);

    PyObject *result = call_function(arguments, count);
    if (!result) return NULL;
    if (remember(&self->call, arguments, count, result)) self->result = Py_NewRef(result);
    if (!forgive_failure()) Py_CLEAR(result);
    return result;
}

/* memoized(function, *arguments) */
static PyObject *memoized(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    if (count == 0) return PyErr_Format(PyExc_TypeError, "the function to call is missing");
    entry own = latest;
    latest = (entry){0};
    PyObject *result = recall_or_call(&own, arguments, count);
    entry nested = latest; /* It is that of any call that was made meanwhile. */
    latest = own;
    if (nested.call.tokens.items) clear_entry(&nested);
    return result;
}

PyMethodDef exd_py_memo_functions[] = {
    EXD_PY_FAST_FUNCTION(memoized),
    {0},
};
