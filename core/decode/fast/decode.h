/* The fast paths, which decode a chunk of up to 64 records at a time. All its records are located,
 * and then each column is filled in turn, so that a loop sees one dtype and layout, and its
 * branches are predictable.
 *
 * A fast path may decline, and only the general path may reject. Nothing in this folder decides
 * what a record means or what is wrong with it, so the decoder can be understood without it. */
#ifndef EXD_DECODE_FAST_DECODE_H
#define EXD_DECODE_FAST_DECODE_H

#include "decode/fast/locate.h"
#include "decode/record.h"

typedef struct exd_fast_decoder {
    exd_decoding *decoding;
    exd_chunk chunk;
    exd_key_orders orders;
    size_t *found_slots; /* Scratch: one for each slot. */
    bool joins_varints;
    bool has_fast_pext;
    size_t column_bytes; /* A running total, to which each column's growth is added. */
} exd_fast_decoder;

/* Prepares for about `record_count` records, and for no chunk of more. It takes its memory from the
 * arena of the batch, and returns false if that refuses. */
EXD_MUST_CHECK bool exd_fast_decoder_init(exd_fast_decoder *self, exd_decoding *decoding,
                                          size_t record_count, exd_cpu cpu);
/* Appends the records from position `first` to the columns, and leaves `batch->size` alone. If it
 * declines, the caller drops the unfinished rows. */
bool exd_fast_decode(exd_fast_decoder *self, size_t first, size_t count);

#endif
