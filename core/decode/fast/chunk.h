/* Some consecutive records, and where the values of each slot lie in them. A key that a record
 * lacks is only a clear bit, so nothing is written for it and nothing needs clearing. */
#ifndef EXD_DECODE_FAST_CHUNK_H
#define EXD_DECODE_FAST_CHUNK_H

#include "base/compiler.h"
#include "decode/locate.h"

/* A bit for each record of a chunk. */
typedef uint64_t exd_row_set;

enum { EXD_CHUNK_RECORDS = 64 };

static inline exd_row_set exd_row_bit(size_t row) {
    return (exd_row_set)1 << row;
}

static inline exd_row_set exd_rows_before(size_t row) {
    return row < EXD_CHUNK_RECORDS ? exd_row_bit(row) - 1 : UINT64_MAX;
}

/* Of a set that is not empty. */
static inline size_t exd_first_row(exd_row_set rows) {
    return (unsigned)__builtin_ctzll(rows);
}

static inline size_t exd_last_row(exd_row_set rows) {
    return EXD_CHUNK_RECORDS - 1 - (unsigned)__builtin_clzll(rows);
}

static inline exd_row_set exd_later_rows(exd_row_set rows) {
    return rows & (rows - 1);
}

/* Without an instruction for it, __builtin_popcountll() is a call. */
static inline size_t exd_row_count(exd_row_set rows) {
    rows -= rows >> 1 & 0x5555555555555555;
    rows = (rows & 0x3333333333333333) + (rows >> 2 & 0x3333333333333333);
    return ((rows + (rows >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

typedef struct exd_chunk {
    const exd_span *records;
    size_t count;
    exd_row_set *found; /* For each slot, the records that have its key. */
    exd_cell *cells;    /* For each slot, one for each record; only those found are set. */
    size_t stride;      /* From one slot's cells to the next one's. */
} exd_chunk;

#endif
