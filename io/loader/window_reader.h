/* Reads the arrivals of a block order many at a time. A "window" is the records of one fetch. It is
 * lent to the steps that use it, so no record is copied. */
#ifndef EXD_IO_LOADER_WINDOW_READER_H
#define EXD_IO_LOADER_WINDOW_READER_H

#include "io/loader/block_order.h"
#include "io/read/cursor.h"

/* Reference-counted; shared by threads. */
typedef struct exd_record_window exd_record_window;

exd_record_window *exd_record_window_retain(exd_record_window *window);
/* Drops a reference. It accepts NULL. */
void exd_record_window_free(exd_record_window *window);

/* For one thread at a time. Set the members down to `prng`, and no other. */
typedef struct exd_window_reader {
    exd_block_order *order;
    exd_shard_set *set;
    exd_cursor *cursor; /* For a set that is not seekable; otherwise NULL. */
    exd_budget *budget;
    uint64_t window_bytes;

    /* To shuffle, it takes arrivals up to either limit, permutes them, and gives them all before it
     * takes more. Saved states depend on this, so it may never change. With limits of 0, it keeps
     * their order. */
    uint64_t shuffle_records, shuffle_bytes;
    exd_prng prng;

    EXD_ARRAY(exd_arrival) arrivals;
    size_t next;               /* Of the arrivals. */
    exd_record_window *window; /* The records from some arrival on; NULL before they are read. */
    exd_frame_iterator frames;
} exd_window_reader;

void exd_window_reader_clear(exd_window_reader *reader);

/* Gives the next record, of which the order must have one. With no `frame`, it is not read. Its
 * bytes are in `reader->window`. Once a record of a window has been read, all the rest must be. */
EXD_MUST_CHECK exd_error *exd_window_reader_next(exd_window_reader *reader, int64_t *index,
                                                 exd_frame *frame);

#endif
