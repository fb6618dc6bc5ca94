/* The first step of decoding: check a record's framing and find the last value of each key. */
#ifndef EXD_DECODE_LOCATE_H
#define EXD_DECODE_LOCATE_H

#include "spec/plan.h"
#include "wire/example.h"

/* An exd_value in two words. `data` is NULL if the key is missing. A value in pieces has the
 * top bit of its size set, and so matches no fast path. */
typedef exd_span exd_cell;

#define EXD_CELL_IN_PIECES ((size_t)1 << 63)

static inline exd_value exd_cell_value(exd_cell cell) {
    return (exd_value){{cell.data, cell.size & ~EXD_CELL_IN_PIECES},
                       cell.size >= EXD_CELL_IN_PIECES};
}

static inline exd_cell exd_cell_of(exd_value value) {
    return (exd_cell){value.bytes.data,
                      value.bytes.size | (value.is_in_pieces ? EXD_CELL_IN_PIECES : 0)};
}

/* Sets the cell of each slot whose key the record has, and leaves the others alone. */
exd_wire_fault exd_locate(const exd_plan *plan, exd_span record, exd_cell *cells);
/* The same without the aliases. Unless `found` is NULL, it gains each slot whose cell was empty. */
exd_wire_fault exd_locate_keys(const exd_plan *plan, exd_span record, exd_cell *cells,
                               size_t *found, size_t *found_count);

#endif
