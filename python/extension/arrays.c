#include "python/extension/arrays.h"

#include <stdlib.h>

#include "python/extension/classes.h"

/* ---- NumPy's C API ---- */

/* NumPy's headers would tie a build to some of its releases, so the little that is needed is
 * declared here. It is the same in versions 1 and 2 of NumPy's ABI. */
enum { API_ABI_VERSION = 0, API_NEW_FROM_DESCR = 94, API_SET_BASE_OBJECT = 282 };
enum { NEWEST_ABI = 2, ARRAY_WRITEABLE = 0x400 };

/* These two take the references to `dtype` and `base`, even if they fail. */
static PyObject *(*new_from_descr)(PyObject *type, PyObject *dtype, int rank, const int64_t *shape,
                                   const int64_t *strides, void *data, int flags, PyObject *from);
static int (*set_base_object)(PyObject *array, PyObject *base);

_Static_assert(sizeof(Py_ssize_t) == sizeof(int64_t), "NumPy reads the shapes of tensors");

static bool bind_functions(void *const *api) {
    unsigned (*abi_version)(void);
    memcpy(&abi_version, &api[API_ABI_VERSION], sizeof abi_version);
    if (abi_version() >> 24 > NEWEST_ABI) {
        PyErr_Format(PyExc_ImportError,
                     "this NumPy has version %u of its ABI, but exampled knows only those up to "
                     "%d; upgrade exampled, or install an older NumPy",
                     abi_version() >> 24, NEWEST_ABI);
        return false;
    }
    memcpy(&new_from_descr, &api[API_NEW_FROM_DESCR], sizeof new_from_descr);
    memcpy(&set_base_object, &api[API_SET_BASE_OBJECT], sizeof set_base_object);
    return true;
}

/* The table's module was renamed in NumPy 2, but `import numpy` loads it under either name. */
static bool import_api(void) {
    PyObject *modules = PyImport_GetModuleDict();
    const char *name = "numpy._core._multiarray_umath";
    if (!PyDict_GetItemString(modules, name)) name = "numpy.core._multiarray_umath";
    PyObject *capsule;
    if (!exd_py_import(name, "_ARRAY_API", &capsule)) return false;
    void *const *api = PyCapsule_GetPointer(capsule, NULL);
    Py_DECREF(capsule);
    return api && bind_functions(api);
}

/* ---- Owners ---- */

/* The base object of an array of strings, which has the array's items. NumPy would take as long to
 * allocate a few items as to make the array. */
typedef struct string_owner {
    PyVarObject ob_base;
    PyObject *items[];
} string_owner;

static PyTypeObject *owner_type, *string_owner_type;

static void free_owner(PyObject *object) {
    exd_py_owner *owner = (exd_py_owner *)object;
    exd_batch_free(owner->batch);
    exd_arena_clear(&owner->arena);
    PyObject_Free(object);
    Py_DECREF(owner_type);
}

static void free_string_owner(PyObject *object) {
    PyObject **items = ((string_owner *)object)->items;
    for (Py_ssize_t i = 0; i < Py_SIZE(object); i++) Py_XDECREF(items[i]);
    PyObject_Free(object);
    Py_DECREF(string_owner_type);
}

/* NumPy lets a read-only array become writable again only if its base has a writable buffer. */
static int expose_empty_buffer(PyObject *object, Py_buffer *view, int flags) {
    return PyBuffer_FillInfo(view, object, object, 0, false, flags);
}

/* Python keeps functions as void *, which POSIX allows and ISO C does not. */
#define SLOT(name, function)                                                                       \
    { .slot = (name), .pfunc = __extension__(void *)(function) }

static PyTypeObject *new_owner_type(PyType_Spec spec, destructor free_object) {
    spec.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION;
    spec.slots = (PyType_Slot[]){
        SLOT(Py_tp_dealloc, free_object), SLOT(Py_bf_getbuffer, expose_empty_buffer), {0}};
    return (PyTypeObject *)PyType_FromSpec(&spec);
}

bool exd_py_init_arrays(void) {
    const PyType_Spec numbers = {.name = "exampled._native.Owner",
                                 .basicsize = sizeof(exd_py_owner)};
    const PyType_Spec strings = {.name = "exampled._native.StringOwner",
                                 .basicsize = sizeof(string_owner),
                                 .itemsize = sizeof(PyObject *)};
    owner_type = new_owner_type(numbers, free_owner);
    if (owner_type) string_owner_type = new_owner_type(strings, free_string_owner);
    return string_owner_type && import_api();
}

exd_py_owner *exd_py_owner_new(exd_batch *batch) {
    exd_py_owner *owner = PyObject_New(exd_py_owner, owner_type);
    if (!owner) {
        exd_batch_free(batch);
        return NULL;
    }
    owner->batch = batch;
    owner->arena = (exd_arena){0};
    return owner;
}

/* ---- Arrays ---- */

/* Takes the reference to `base`, which owns the data. Only a tensor with no values may have NULL,
 * with which NumPy would take any flag as asking for Fortran's order. */
static PyObject *new_array(const exd_tensor *tensor, const void *data, PyObject *base) {
    PyObject *array = new_from_descr(exd_py.ndarray, Py_NewRef(exd_py.dtypes[tensor->values.dtype]),
                                     (int)tensor->rank, tensor->shape, NULL, (void *)data,
                                     data ? ARRAY_WRITEABLE : 0, NULL);
    if (!array) Py_DECREF(base);
    if (array && set_base_object(array, base) != 0) Py_CLEAR(array);
    return array;
}

PyObject *exd_py_bytes(exd_span string) {
    return PyBytes_FromStringAndSize((const char *)string.data, (Py_ssize_t)string.size);
}

/* glibc gives the top of its heap back once that is twice the largest block yet freed. The bytes
 * objects of a batch of images are each far smaller than the batch, so their pages would be faulted
 * in afresh for every batch. Freeing one block of their size together, untouched, prevents that. */
static void keep_heap_for(size_t size) {
    static size_t kept = 128 << 10;
    const size_t most = 30 << 20; /* glibc ignores a block above 32 MiB. */
    if (size <= kept || kept == most) return;
    kept = size < most / 2 ? 2 * size : most;
    void *volatile block = malloc(kept);
    free(block);
}

static PyObject *strings_array(const exd_tensor *tensor) {
    const exd_values *values = &tensor->values;
    if (values->count > 1) keep_heap_for(exd_values_size(values));
    string_owner *owner =
        PyObject_NewVar(string_owner, string_owner_type, (Py_ssize_t)values->count);
    if (!owner) return NULL;
    for (size_t i = 0; i < values->count; i++) {
        owner->items[i] = exd_py_bytes(exd_values_string(values, i));
        if (owner->items[i]) continue;
        Py_SET_SIZE(&owner->ob_base, (Py_ssize_t)i);
        Py_DECREF(owner);
        return NULL;
    }
    return new_array(tensor, owner->items, (PyObject *)owner);
}

PyObject *exd_py_array(exd_py_owner *owner, const exd_tensor *tensor) {
    if (tensor->values.dtype == EXD_STRING) return strings_array(tensor);
    return new_array(tensor, tensor->values.data, Py_NewRef((PyObject *)owner));
}

PyObject *exd_py_array_copy(exd_py_owner *owner, const exd_tensor *tensor) {
    if (tensor->values.dtype == EXD_STRING) return strings_array(tensor);
    const size_t size = exd_values_size(&tensor->values);
    void *copy = exd_arena_array(&owner->arena, size, 1);
    if (!copy) return PyErr_NoMemory();
    if (size > 0) memcpy(copy, tensor->values.data, size);
    return new_array(tensor, copy, Py_NewRef((PyObject *)owner));
}
