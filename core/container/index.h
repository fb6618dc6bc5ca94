/* The index of a seekable file: the block that holds each record, where a block is the bytes that
 * must be read and verified together. It has one of two forms. Where each block is one record, as
 * in TFRecord, it keeps only their ends. Otherwise it keeps a boundary for each block.
 *
 * DALI and the `tfrecord` package keep the first form as text, with a line "OFFSET SIZE" for each
 * record. */
#ifndef EXD_CONTAINER_INDEX_H
#define EXD_CONTAINER_INDEX_H

#include "data/decoded_block.h"

/* Where a block starts, and what lies before it. */
typedef struct exd_block_boundary {
    uint64_t offset;
    size_t records;
    uint64_t bytes; /* Those of the decoded records, and one more for each. */
} exd_block_boundary;

/* Start with {0}. */
typedef struct exd_block_index {
    size_t count; /* Of records. */

    /* The first form, whose blocks follow one another from offset 0. */
    uint64_t *ends;
    size_t capacity;

    /* The second form, in which the last boundary ends the last block. No block is empty. */
    EXD_ARRAY(exd_block_boundary) boundaries;

    EXD_ARRAY(exd_error *) damage; /* The errors of records that need not be read, in order. */
} exd_block_index;

/* ---- Either form ---- */

/* The block that holds a record below the count. */
exd_block_extent exd_block_of(const exd_block_index *index, size_t record);
/* The bytes that lie before a record, or before the end, once decompressed. Within a block they are
 * spread evenly. The order of a block shuffle depends on this, so its value for a file may never
 * change. */
uint64_t exd_bytes_before(const exd_block_index *index, size_t record);
/* Whether the blocks are so large, and hold so many records, that decoding one for each record
 * would cost a great multiple of reading the file. The default shuffle depends on this. */
bool exd_block_index_is_coarse(const exd_block_index *index);

/* Keeps the error of the last record, and takes it. */
EXD_MUST_CHECK exd_error *exd_block_index_keep_damage(exd_block_index *index, exd_error *damage);
/* Frees the spare capacity. */
void exd_block_index_finish(exd_block_index *index);
void exd_block_index_clear(exd_block_index *index);
/* The error that is kept for a record, or else NULL. */
const exd_error *exd_block_index_damage(const exd_block_index *index, size_t record);

/* ---- Blocks of any number of records ---- */

/* Ends the last block at `offset`, and begins one that reaches `end` until another follows it. */
EXD_MUST_CHECK exd_error *exd_block_index_begin_block(exd_block_index *index, uint64_t offset,
                                                      uint64_t end);
/* Adds records of `bytes` in all to the last block. */
void exd_block_index_add_records(exd_block_index *index, size_t count, uint64_t bytes);

/* ---- Blocks that are each one record ---- */

static inline uint64_t exd_block_start(const exd_block_index *index, size_t record) {
    return record > 0 ? index->ends[record - 1] : 0;
}

EXD_MUST_CHECK exd_error *exd_block_index_add(exd_block_index *index, uint64_t size);
/* The first good record of `found` that is not a block of `given`; its count if there is none. */
size_t exd_block_index_first_mismatch(const exd_block_index *found, const exd_block_index *given);

/* Reads an index file's text, in pieces of any size. Its errors do not name the file. */
typedef struct exd_index_reader {
    exd_block_index *index;
    uint64_t file_size;
    uint64_t lines;
    size_t number_count; /* That have begun on this line. */
    bool is_in_number;
    uint64_t numbers[2];
} exd_index_reader;

static inline exd_index_reader exd_index_reader_of(exd_block_index *index, uint64_t file_size) {
    return (exd_index_reader){.index = index, .file_size = file_size};
}

EXD_MUST_CHECK exd_error *exd_index_reader_feed(exd_index_reader *reader, exd_span text);
EXD_MUST_CHECK exd_error *exd_index_reader_finish(exd_index_reader *reader);

enum { EXD_MAX_INDEX_LINE = 64 };
/* Writes a record's line, and returns its end. */
char *exd_index_line(char *out, const exd_block_index *index, size_t record);

#endif
