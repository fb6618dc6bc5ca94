/* The second step of decoding: append located values to their columns. */
#ifndef EXD_DECODE_FILL_H
#define EXD_DECODE_FILL_H

#include "data/converter.h"
#include "decode/locate.h"
#include "wire/varints.h"

/* Spare capacity after a column's values, for wide stores: the varint slack, or one short
 * string. */
enum { EXD_COLUMN_SLACK = 64 };

/* Why a cell could not be filled in. It is put into words later, off the hot path. */
typedef struct exd_fill_fault {
    exd_code code; /* EXD_OUT_OF_MEMORY stands for any refusal by the account. */
    exd_wire_fault damage;
    exd_stored_type found_type;
    size_t found_count;
    size_t step;
    size_t found_steps;   /* If they are more than pad_to allows. */
    const char *reason;   /* The converter's, if it failed; `found_count` values came before. */
    bool is_out_of_bytes; /* As the converter has it. */
} exd_fill_fault;

/* Appends row `row` to the column. After a fault, the column needs truncating. */
bool exd_fill(const exd_slot *slot, exd_column *column, size_t row, exd_cell cell,
              exd_varint_reader read_varints, exd_converter *converter, exd_fill_fault *fault);

#endif
