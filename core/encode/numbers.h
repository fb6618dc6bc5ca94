/* A cell's numbers as another type. Nothing wraps, and nothing finite becomes infinite. */
#ifndef EXD_ENCODE_NUMBERS_H
#define EXD_ENCODE_NUMBERS_H

#include "encode/cell.h"

/* Which changes a number may undergo. With {0}, floats round to nearest, and stay floats. */
typedef struct exd_conversion {
    bool undoes_cast; /* Floats that are whole may stand for integers. */
    /* No spec asked for float32, so rounding to it may not change a number by 0.5 or more, unless
     * the result prints as the same decimal, as 1e30 does. */
    bool limits_rounding;
    bool is_bitcast; /* What is stored as int64 is the bits of a uint64. */
} exd_conversion;

/* `*out` is the cell's own data, or lies in `scratch`. Strings are a type_mismatch. */
EXD_MUST_CHECK exd_error *exd_cell_numbers(const exd_row_cell *cell, exd_dtype to,
                                           exd_conversion conversion, exd_arena *scratch,
                                           const void **out);

/* The error for a cell whose values are not of the kind that the spec has. */
EXD_COLD exd_error *exd_cell_mismatch(const exd_row_cell *cell, exd_dtype expected);

#endif
