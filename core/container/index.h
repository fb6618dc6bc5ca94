/* The index of a seekable file: the block that holds each record, where a block is the bytes that
 * must be read and verified together. Here each block holds one record, as in TFRecord.
 *
 * DALI and the `tfrecord` package keep this as text, with a line "OFFSET SIZE" for each record. */
#ifndef EXD_CONTAINER_INDEX_H
#define EXD_CONTAINER_INDEX_H

#include "base/array.h"
#include "data/frame.h"

/* Start with {0}. The blocks follow one another, from offset 0. */
typedef struct exd_block_index {
    size_t count;
    uint64_t *ends;
    size_t capacity;
    EXD_ARRAY(exd_error *) damage; /* The errors of the blocks that are damaged, in order. */
} exd_block_index;

static inline uint64_t exd_block_start(const exd_block_index *index, size_t record) {
    return record > 0 ? index->ends[record - 1] : 0;
}

/* The bytes that lie before a record, or before the end, once decompressed. The order of a block
 * shuffle depends on this, so its value for a file may never change. */
static inline uint64_t exd_bytes_before(const exd_block_index *index, size_t record) {
    return exd_block_start(index, record);
}

EXD_MUST_CHECK exd_error *exd_block_index_add(exd_block_index *index, uint64_t size);
/* Adds the damaged bytes that the error describes, and takes the error. */
EXD_MUST_CHECK exd_error *exd_block_index_add_damage(exd_block_index *index, exd_error *damage);
/* Frees the spare capacity. */
void exd_block_index_finish(exd_block_index *index);
void exd_block_index_clear(exd_block_index *index);

/* The error of a block that is damaged, or else NULL. */
const exd_error *exd_block_index_damage(const exd_block_index *index, size_t record);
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
