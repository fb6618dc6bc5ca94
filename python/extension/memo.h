/* Remembers what a function made of a spec, for as long as calls give the same spec. */
#ifndef EXD_PYTHON_MEMO_H
#define EXD_PYTHON_MEMO_H

#include <Python.h>

extern PyMethodDef exd_py_memo_functions[];

#endif
