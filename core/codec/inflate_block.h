/* Inflates whole blocks of Zstandard, Brotli or raw Snappy, whose sizes are declared beside them.
 */
#ifndef EXD_CODEC_INFLATE_BLOCK_H
#define EXD_CODEC_INFLATE_BLOCK_H

#include "base/buffer.h"
#include "codec/compression.h"

/* The libraries' state, which blocks share. Start with {.account = account}. */
typedef struct exd_block_inflater {
    exd_account *account;
    struct ZSTD_DCtx_s *zstd;
    size_t charged;
    uint64_t wasted_bytes; /* The most that the blocks that were bad can have made it write. */
} exd_block_inflater;

void exd_block_inflater_clear(exd_block_inflater *inflater);

typedef struct exd_compressed_block {
    exd_compression compression;
    exd_span bytes;
    size_t inflated_size; /* As declared. Memory is taken only as the bytes bear that out. */
} exd_compressed_block;

/* Replaces the contents of `out`. Returns EXD_INFLATE_DONE, EXD_INFLATE_NO_MEMORY, or
 * EXD_INFLATE_BAD_DATA, which includes a block of any other size. */
exd_inflate_status exd_inflate_block(exd_block_inflater *inflater, exd_compressed_block block,
                                     exd_buffer *out);

/* Whether Snappy can make `size` bytes of `inflated_size`. */
bool exd_snappy_sizes_agree(size_t size, size_t inflated_size);

#endif
