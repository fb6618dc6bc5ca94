/* The libraries behind an inflater. */
#ifndef EXD_CODEC_INFLATE_ENGINE_H
#define EXD_CODEC_INFLATE_ENGINE_H

#include "base/budget.h"
#include "codec/compression.h"

typedef struct exd_inflate_engine {
    /* Returns EXD_UNCOMPRESSED unless the first bytes start a stream that this engine reads.
     * NULL if its streams have no signature. */
    exd_compression (*recognise)(exd_span head);
    /* Returns NULL if memory runs out. */
    void *(*create)(exd_compression compression, exd_account *account);
    /* Takes some input, writes some output and returns its size, or sets the status. An empty
     * input is the stream's end. */
    size_t (*step)(void *state, exd_span *input, exd_block out, exd_inflate_status *status);
    void (*destroy)(void *state);
    bool needs_zeroed_output;
} exd_inflate_engine;

extern const exd_inflate_engine exd_deflate_engine, exd_snappy_engine, exd_zstd_engine;

#endif
