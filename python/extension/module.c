/* exampled._native, which _native.pyi describes. Its handles are capsules. */
#include "python/extension/arrays.h"
#include "python/extension/classes.h"
#include "python/extension/dataset.h"
#include "python/extension/decoder.h"
#include "python/extension/files.h"
#include "python/extension/loader.h"
#include "python/extension/memo.h"
#include "python/extension/stream.h"
#include "python/extension/threads.h"
#include "python/extension/writer.h"

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {
        .m_base = PyModuleDef_HEAD_INIT, .m_name = "exampled._native", .m_size = -1};
    PyMethodDef *const groups[] = {
        exd_py_decoder_functions, exd_py_file_functions,   exd_py_dataset_functions,
        exd_py_loader_functions,  exd_py_stream_functions, exd_py_writer_functions,
        exd_py_memo_functions,
    };
    if (!exd_py_import_classes() || !exd_py_init_arrays() || !exd_py_init_threads()) return NULL;
    PyObject *module = PyModule_Create(&definition);
    for (size_t i = 0; module && i < EXD_COUNT_OF(groups); i++) {
        if (PyModule_AddFunctions(module, groups[i]) != 0) Py_CLEAR(module);
    }
    return module;
}
