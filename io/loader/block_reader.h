/* Reads one rank's records of one dataset in the order of block_order.h, and mixes them further if
 * that order shuffles. A mix goes through a dataset in "cycles", each of which is ordered as an
 * epoch of the dataset alone. */
#ifndef EXD_IO_LOADER_BLOCK_READER_H
#define EXD_IO_LOADER_BLOCK_READER_H

#include "io/loader/window_reader.h"

typedef struct exd_block_reader_options {
    exd_block_options blocks;
    uint64_t first_cycle;
    exd_budget *budget;
    exd_cancel cancel;
    exd_prefetcher *prefetcher; /* May be NULL. */
    bool takes_turns;           /* With the readers of a mix's other sources. */
} exd_block_reader_options;

/* For one thread at a time. */
typedef struct exd_block_reader exd_block_reader;

/* On failure `*out` is NULL. */
EXD_MUST_CHECK exd_error *exd_block_reader_new(exd_block_reader_options options,
                                               exd_block_reader **out);
/* It accepts NULL. */
void exd_block_reader_free(exd_block_reader *reader);

/* The records of all the cycles are dealt to the ranks in turn, and `ordinal` counts them. After
 * the first call, it grows by the number of ranks. The frame is valid until the next call.
 * A caller that fetches the records itself gives no `frame` in any call. */
EXD_MUST_CHECK exd_error *exd_block_reader_next(exd_block_reader *reader, uint64_t ordinal,
                                                int64_t *index, exd_frame *frame);

/* Whether its records lie in windows, and so can outlive the next call. */
bool exd_block_reader_has_windows(const exd_block_reader *reader);
/* The one that has the latest record. */
exd_record_window *exd_block_reader_window(const exd_block_reader *reader);

#endif
