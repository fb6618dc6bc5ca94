/* Decodes records under their spec before they are written, so that whatever is written can be
 * read. The decoder's error becomes the row's. */
#ifndef EXD_ENCODE_READ_BACK_H
#define EXD_ENCODE_READ_BACK_H

#include "base/array.h"
#include "spec/plan.h"

/* Checks one record. With no plan, any record passes. */
EXD_MUST_CHECK exd_error *exd_read_back(exd_plan *plan, exd_span record, exd_account *account);

/* Gets each row in its turn: a record that can be read, or else a fault, which it then owns. An
 * error that it returns drops the rows after this one. */
typedef exd_error *exd_row_receiver(void *context, uint64_t row, exd_span record, exd_error *fault);

/* Checks records in batches, which costs a fraction of checking each. The receiver gets just what
 * it would from exd_read_back(), only later. Start with the first three members. */
typedef struct exd_read_back_queue {
    exd_plan *plan; /* Borrowed. With none, rows go straight to the receiver. */
    exd_row_receiver *receive;
    void *context;

    exd_buffer bytes;       /* The records, end to end. */
    exd_span_array records; /* These have only their sizes, since `bytes` may move. */
    EXD_ARRAY(uint64_t) rows;
    exd_account *account; /* Of the decoder. */
} exd_read_back_queue;

/* Takes what the encoder made of a row: a record, which is copied, or else a fault. `row` is any
 * number by which the receiver knows it. Returns the receiver's error, for this row or an earlier
 * one. */
EXD_MUST_CHECK exd_error *exd_read_back_add(exd_read_back_queue *queue, uint64_t row,
                                            exd_span record, exd_error *fault);
/* Whether a record of this size would only wait, so that the receiver is not called. */
bool exd_read_back_can_hold(const exd_read_back_queue *queue, size_t size);
/* Gives the receiver all the rows that wait. */
EXD_MUST_CHECK exd_error *exd_read_back_flush(exd_read_back_queue *queue);
void exd_read_back_clear(exd_read_back_queue *queue);

#endif
