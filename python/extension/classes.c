#include "python/extension/classes.h"

#include <string.h>
#include <structmember.h>

#include "data/dtype.h"

exd_py_classes exd_py;

bool exd_py_import(const char *module_name, const char *name, PyObject **out) {
    PyObject *module = PyImport_ImportModule(module_name);
    *out = module ? PyObject_GetAttrString(module, name) : NULL;
    Py_XDECREF(module);
    return *out != NULL;
}

static bool make_dtypes(void) {
    static const char codes[] = {
        [EXD_CLASS_SIGNED] = 'i',  [EXD_CLASS_UNSIGNED] = 'u', [EXD_CLASS_FLOAT] = 'f',
        [EXD_CLASS_BOOLEAN] = 'b', [EXD_CLASS_STRING] = 'O',
    };
    for (exd_dtype dtype = exd_dtype_after(EXD_NO_DTYPE); dtype; dtype = exd_dtype_after(dtype)) {
        const exd_dtype_info *info = &exd_dtypes[dtype];
        const char text[] = {codes[info->class], (char)(info->width ? '0' + info->width : 0), 0};
        exd_py.dtypes[dtype] = PyObject_CallFunction(exd_py.numpy_dtype, "s", text);
        if (!exd_py.dtypes[dtype]) return false;
    }
    return true;
}

static bool name_members(void) {
    static const char *const names[EXD_PY_MEMBER_COUNT] = {
        [EXD_PY_BATCH_SIZE] = "batch_size", [EXD_PY_SEQUENCES] = "sequences",
        [EXD_PY_LENGTHS] = "lengths",       [EXD_PY_SKIPPED] = "skipped",
        [EXD_PY_RECORDS] = "records",       [EXD_PY_SOURCES] = "sources",
    };
    for (size_t i = 0; i < EXD_PY_MEMBER_COUNT; i++) {
        exd_py.members[i] = PyUnicode_InternFromString(names[i]);
        if (!exd_py.members[i]) return false;
    }
    return true;
}

/* `slots` ends with NULL. */
static bool import_tensor_class(const char *name, const char *const *slots,
                                exd_py_slotted_class *out) {
    if (!exd_py_import("exampled._tensors", name, &out->type)) return false;
    for (size_t i = 0; slots[i]; i++) {
        const PyMemberDef *member = PyType_GetSlot((PyTypeObject *)out->type, Py_tp_members);
        while (member && member->name && strcmp(member->name, slots[i]) != 0) member++;
        if (!member || !member->name) {
            PyErr_Format(PyExc_ImportError, "%s has no slot named %s", name, slots[i]);
            return false;
        }
        out->offsets[i] = member->offset;
    }
    return true;
}

bool exd_py_import_classes(void) {
    static const char *const sparse_slots[] = {"indices", "values", "dense_shape", NULL};
    static const char *const ragged_slots[] = {"flat_values", "nested_row_splits", NULL};
    return name_members() && exd_py_import("numpy", "dtype", &exd_py.numpy_dtype) &&
           make_dtypes() && exd_py_import("numpy", "ndarray", &exd_py.ndarray) &&
           exd_py_import("numpy", "generic", &exd_py.numpy_scalar) &&
           exd_py_import("exampled._values", "plain_value", &exd_py.plain_value) &&
           exd_py_import("exampled._values", "sparse_members", &exd_py.sparse_members) &&
           exd_py_import("exampled._spec", "CLASSES", &exd_py.spec_classes) &&
           exd_py_import("exampled._spec", "stand_in", &exd_py.stand_in) &&
           exd_py_import("exampled._tensors", "Batch", &exd_py.batch) &&
           import_tensor_class("SparseTensor", sparse_slots, &exd_py.sparse_tensor) &&
           import_tensor_class("RaggedTensor", ragged_slots, &exd_py.ragged_tensor) &&
           exd_py_import("exampled._errors", "Error", &exd_py.error) &&
           exd_py_import("exampled._errors", "DataError", &exd_py.data_error);
}
