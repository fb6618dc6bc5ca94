/* A key's figures as text, which the command line's tables and the page share. */
#ifndef EXD_INSPECT_CELL_H
#define EXD_INSPECT_CELL_H

#include "base/text.h"
#include "inspect/counters.h"

/* It is long enough for two quoted texts, which is more than any cell holds. Start with {""}. Each
 * function appends to it. */
typedef struct exd_cell {
    char text[2 * sizeof(exd_short_text)];
} exd_cell;

EXD_PRINTF(2, 3) void exd_cell_put(exd_cell *cell, const char *format, ...);
void exd_cell_append(exd_cell *cell, const char *text);
void exd_cell_put_integer(exd_cell *cell, int64_t number);
/* Appends the separator, unless the cell is empty. */
void exd_cell_start_item(exd_cell *cell, const char *separator);

/* A percentage, which is never rounded to 0% or 100%. */
void exd_cell_put_share(exd_cell *cell, uint64_t count, uint64_t total);
/* A number as JSON spells it, but with no quotes around NaN and the infinities. */
void exd_cell_put_number(exd_cell *cell, exd_dtype dtype, const void *number);
/* "3" or "3 to 8"; nothing if the range is empty. */
void exd_cell_put_range(exd_cell *cell, exd_int_range range);

/* These two start an empty cell: "int64/float", and "0 to 2, 0.5 to 9.5, 3 NaN". */
void exd_cell_put_dtypes(exd_cell *cell, const exd_counters *counters);
void exd_cell_put_values(exd_cell *cell, const exd_counters *counters);

#endif
