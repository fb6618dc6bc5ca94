/* The records of a block that holds any number of them, perhaps compressed. */
#ifndef EXD_DATA_DECODED_BLOCK_H
#define EXD_DATA_DECODED_BLOCK_H

#include "codec/inflate_block.h"
#include "data/frame.h"

/* Where a block lies in its file, and which records it holds. */
typedef struct exd_block_extent {
    uint64_t offset, size;
    size_t first, count;
} exd_block_extent;

/* A block as it was read from a file. */
typedef struct exd_stored_block {
    const char *file;
    exd_block_extent extent;
    uint8_t *bytes;
    /* The bytes outlast the records' use. Decoding may then rearrange them, to leave the records
     * there and spare a copy. */
    bool is_lasting;
} exd_stored_block;

/* Start with exd_decoded_block_of(). Its memory is reused from block to block. */
typedef struct exd_decoded_block {
    /* Why none of the records can be read, or NULL. It names no record, and the block owns it. */
    exd_error *damage;
    exd_span
        bytes; /* The records, end to end: in `storage`, or else in the bytes that were read. */
    EXD_ARRAY(size_t) ends;
    exd_buffer storage;
} exd_decoded_block;

static inline exd_decoded_block exd_decoded_block_of(exd_account *account) {
    return (exd_decoded_block){.ends.buffer.account = account, .storage.account = account};
}

void exd_decoded_block_clear(exd_decoded_block *block);

static inline bool exd_decoded_block_borrows(const exd_decoded_block *block) {
    return block->storage.size == 0;
}

/* Copies the records to the block's storage, unless they are there. False without memory. */
EXD_MUST_CHECK bool exd_decoded_block_own(exd_decoded_block *block);

static inline exd_span exd_decoded_record(const exd_decoded_block *block, size_t number) {
    const size_t start = number > 0 ? block->ends.items[number - 1] : 0;
    return (exd_span){block->bytes.data + start, block->ends.items[number] - start};
}

/* The block's damage, as the error of one of its records. */
EXD_COLD exd_error *exd_decoded_block_blame(const exd_decoded_block *block, exd_origin origin);

/* The frame of the block's record of this number. Each record of a damaged block is a frame of its
 * own, so that the records after the block keep their indices. */
static inline exd_frame exd_decoded_frame(const exd_decoded_block *block, size_t number,
                                          exd_origin origin) {
    if (EXD_UNLIKELY(block->damage))
        return (exd_frame){.origin = origin, .damage = exd_decoded_block_blame(block, origin)};
    return (exd_frame){.record = exd_decoded_record(block, number), .origin = origin};
}

/* A number of bytes, and the setting that it comes from. */
typedef struct exd_size_limit {
    const char *setting; /* NULL if there is no limit. */
    size_t bytes;
} exd_size_limit;

/* What a request's compressed blocks may inflate to. {0} allows anything. */
typedef struct exd_inflation_limits {
    exd_size_limit each, all;
    uint64_t earlier_bytes; /* Of other files, which count towards `all`. */
} exd_inflation_limits;

/* The scratch memory of decoding blocks. Start with exd_block_decoder_of(). */
typedef struct exd_block_decoder {
    exd_block_inflater inflater;
    exd_buffer compressed;
} exd_block_decoder;

static inline exd_block_decoder exd_block_decoder_of(exd_account *account) {
    return (exd_block_decoder){.inflater.account = account, .compressed.account = account};
}

void exd_block_decoder_clear(exd_block_decoder *decoder);

#endif
