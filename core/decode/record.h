/* Decodes one record by the general path, which alone decides what is wrong with a record. */
#ifndef EXD_DECODE_RECORD_H
#define EXD_DECODE_RECORD_H

#include "data/records.h"
#include "decode/batch.h"
#include "decode/fill.h"
#include "decode/limits.h"
#include "decode/locate.h"
#include "decode/options.h"

/* The state that the general path and the fast paths share while they fill a batch. */
typedef struct exd_decoding {
    const exd_records *records;
    exd_batch *batch;
    exd_cell *cells; /* Scratch: one for each slot. */
    exd_varint_reader read_varints;
    exd_converter *converter;
    exd_limits *limits;
    const exd_augmentation *augmentation; /* NULL if no image is augmented. */
    bool needs_text;
    size_t damage_seen; /* How many of the damaged records have been passed. */
    size_t row_size;    /* What the last record added to the columns, if the plan can expand. */
    size_t row_cost;    /* exd_row_cost() of the last record, if it had no fault. */
} exd_decoding;

typedef exd_error *(*exd_fault_handler)(void *context, const exd_error *fault);

/* Passes a fault to the handler, and frees it. An error that blames no record is returned
 * instead. */
exd_error *exd_report_fault(exd_error *fault, exd_fault_handler handler, void *context);
/* The handler that returns a copy of the fault. */
exd_error *exd_stop_at_first(void *context, const exd_error *fault);

/* Appends record `index` to the columns as row `batch->size`, and leaves that size alone.
 * Each fault goes to the handler, whose error ends the record; so does a refusal of memory
 * or of work. */
EXD_MUST_CHECK exd_error *exd_decode_record(exd_decoding *decoding, size_t index,
                                            exd_fault_handler handler, void *context);

/* The same for any bytes, such as a part of a ranking list. */
EXD_MUST_CHECK exd_error *exd_decode_example(exd_decoding *decoding, exd_span record,
                                             exd_location location, exd_fault_handler handler,
                                             void *context);

/* ---- The stages of exd_decode_example(), for a caller that needs only part of a row ---- */

/* The size of a cell whose column has no good row. */
#define EXD_FAULTY_CELL SIZE_MAX

typedef struct exd_row_decoder {
    exd_decoding *decoding;
    exd_span record;
    exd_location location;
    exd_fault_handler handler;
    void *context;
    /* What to fill and what to check, in order. NULL stands for all. */
    const size_t *slots, *features;
    size_t slot_count, feature_count;

    size_t fault_count;
    bool is_too_large; /* That has been reported, and the row is not whole. */
} exd_row_decoder;

EXD_MUST_CHECK exd_error *exd_report_framing(const exd_row_decoder *self, exd_wire_fault damage);
/* Fills the slots from their cells. */
EXD_MUST_CHECK exd_error *exd_fill_row(exd_row_decoder *self);
/* Checks the partitions and indices of the filled row, and what they and its `cost` come to. */
EXD_MUST_CHECK exd_error *exd_check_row(const exd_row_decoder *self, size_t cost);

/* ---- Rows in the columns ---- */

/* For the fast paths: whether the partitions and indices of the `count` rows that have just been
 * filled are valid, and together stay within exd_limits_fast_partition_bytes(). */
bool exd_rows_have_valid_structure(exd_decoding *decoding, size_t count);

/* Drops whatever the columns hold past `batch->size` rows. */
void exd_drop_unfinished_rows(exd_batch *batch);
/* The same, and empties the cells. */
void exd_clear_row(exd_decoding *decoding);

#endif
