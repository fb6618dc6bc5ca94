/* Batches as Python has them. */
#ifndef EXD_PYTHON_RESULTS_H
#define EXD_PYTHON_RESULTS_H

#include <Python.h>

#include "decode/batch.h"

/* A tuple of the outputs' names. */
PyObject *exd_py_output_names(const exd_spec *spec);
/* A tuple of the columns' names, which are the keys of a row. */
PyObject *exd_py_column_names(const exd_spec *spec);

/* An exampled.Batch. Takes the batch, which nothing else may read from then on. */
PyObject *exd_py_batch(exd_batch *batch, PyObject *names);
/* Arrow's two capsules, and the records left out. Takes the batch. */
PyObject *exd_py_table(exd_batch *batch, bool utf8_strings);
/* The first row, as a dictionary. `names` are those of the columns. */
PyObject *exd_py_row(exd_batch *batch, PyObject *names);
/* A list of all the rows. */
PyObject *exd_py_rows(exd_batch *batch, PyObject *names);
/* A list of DataError. */
PyObject *exd_py_skipped(const exd_batch *batch);

#endif
