/* The encoder: rows in, serialized records out. For each row, a front end (JSON, Arrow or Python)
 * begins the row, puts a cell in any of the columns, and ends the row. A column with no cell is an
 * absent key.
 *
 * An error names the key at fault. The front end adds the row's index, and may go on with the next
 * row. */
#ifndef EXD_ENCODE_ENCODER_H
#define EXD_ENCODE_ENCODER_H

#include "encode/cell_builder.h"
#include "encode/columns.h"
#include "encode/message.h"

typedef struct exd_encoder {
    exd_columns columns;
    exd_builder builder; /* For front ends whose values are not arrays already. */
    exd_message message;
    exd_buffer record;
    bool is_serialized; /* The front end has written `record` itself, with no cells. */
    /* Set after a row has failed, if types inferred from all the rows might let it pass. */
    bool needs_type_inference;
    bool has_inferred_types;

    exd_plan *plan;
    exd_arena scratch; /* Of one row. */
    exd_packer packer;
    exd_column_array deferred;        /* The columns whose cells are deferred to the row's end. */
    const exd_row_column *first_list; /* The column that gave a ranking list its length. */
    /* The columns that have their type from a row that may yet fail. */
    exd_column_array newly_typed;
} exd_encoder;

/* `plan` may be NULL, and is retained. Clear the encoder even after a failure. */
EXD_MUST_CHECK exd_error *exd_encoder_init(exd_encoder *encoder, exd_plan *plan,
                                           exd_row_naming naming, exd_account *account);
void exd_encoder_clear(exd_encoder *encoder);

EXD_MUST_CHECK exd_error *exd_encoder_begin_row(exd_encoder *encoder);
/* The cell is read only during the call. The caller adds the key to an error. */
EXD_MUST_CHECK exd_error *exd_encoder_put(exd_encoder *encoder, exd_row_column *column,
                                          const exd_row_cell *cell);
/* The same, for the cell in the encoder's builder. */
EXD_MUST_CHECK exd_error *exd_encoder_put_built(exd_encoder *encoder, exd_row_column *column);
/* `*record` is valid until the next row begins. Only the decoder says whether it fits the spec, so
 * it must pass encode/read_back.h before it is written. */
EXD_MUST_CHECK exd_error *exd_encoder_end_row(exd_encoder *encoder, exd_span *record);

/* The cell's values as a Feature of that type holds them, valid until the next row begins. */
EXD_MUST_CHECK exd_error *exd_encoder_list_of(exd_encoder *encoder, const exd_row_cell *cell,
                                              exd_stored_type type, exd_list *list);

#endif
