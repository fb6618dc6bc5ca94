#include "codec/inflate_block.h"

#include <stdlib.h>

#include <brotli/decode.h>
#include <snappy-c.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/size.h"

/* Each of these inflates into the first `limit` bytes of the capacity of `out`, and sets its size.
 * It returns EXD_INFLATE_RUNNING if that is too little. */
typedef exd_inflate_status inflate_function(exd_block_inflater *inflater, exd_span input,
                                            size_t limit, exd_buffer *out);

/* ---- Zstandard ---- */

/* A frame that is inflated in one call needs no window, so the context never grows. */
static bool start_zstd(exd_block_inflater *inflater) {
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (context && exd_account_charge(inflater->account, ZSTD_sizeof_DCtx(context))) {
        inflater->zstd = context;
        inflater->charged = ZSTD_sizeof_DCtx(context);
        return true;
    }
    ZSTD_freeDCtx(context);
    return false;
}

static exd_inflate_status inflate_zstd(exd_block_inflater *inflater, exd_span input, size_t limit,
                                       exd_buffer *out) {
    if (!inflater->zstd && !start_zstd(inflater)) return EXD_INFLATE_NO_MEMORY;
    const size_t result =
        ZSTD_decompressDCtx(inflater->zstd, out->data, limit, input.data, input.size);
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error: out->size = result; return EXD_INFLATE_DONE;
    case ZSTD_error_dstSize_tooSmall: return EXD_INFLATE_RUNNING;
    default: return EXD_INFLATE_BAD_DATA;
    }
}

void exd_block_inflater_clear(exd_block_inflater *inflater) {
    ZSTD_freeDCtx(inflater->zstd);
    if (inflater->zstd) exd_account_refund(inflater->account, inflater->charged);
    *inflater = (exd_block_inflater){.account = inflater->account};
}

/* ---- Brotli ---- */

/* The decoder fills its window, of up to 1 GiB, before it finds that the output is full. But it
 * never allocates a window of twice the output, nor a table as large as this. So refusing more
 * bounds its time by the space for the output. */
#define LARGEST_BROTLI_TABLE (2 * EXD_MIB)

static size_t most_allocated_for(size_t limit) {
    return exd_size_add(exd_size_mul(limit, 2), LARGEST_BROTLI_TABLE);
}

typedef struct allocator {
    exd_account *account;
    size_t most;
    bool is_exceeded;
} allocator;

/* Precedes each allocation, since the decoder does not say its size on freeing it. */
typedef union allocation_header {
    size_t size;
    max_align_t alignment;
} allocation_header;

static void *allocate_charged(void *opaque, size_t size) {
    allocator *self = opaque;
    self->is_exceeded |= size > self->most;
    size = exd_size_add(size, sizeof(allocation_header));
    if (self->is_exceeded || !exd_account_charge(self->account, size)) return NULL;
    allocation_header *header = malloc(size);
    if (!header) {
        exd_account_refund(self->account, size);
        return NULL;
    }
    header->size = size;
    return header + 1;
}

static void free_charged(void *opaque, void *memory) {
    if (!memory) return;
    allocation_header *header = (allocation_header *)memory - 1;
    exd_account_refund(((allocator *)opaque)->account, header->size);
    free(header);
}

static exd_inflate_status brotli_status(const BrotliDecoderState *state, size_t input_left) {
    const BrotliDecoderErrorCode code = BrotliDecoderGetErrorCode(state);
    if (code == BROTLI_DECODER_SUCCESS && input_left == 0) return EXD_INFLATE_DONE;
    if (code == BROTLI_DECODER_NEEDS_MORE_OUTPUT) return EXD_INFLATE_RUNNING;
    const bool lacks_memory = code <= BROTLI_DECODER_ERROR_ALLOC_CONTEXT_MODES &&
                              code >= BROTLI_DECODER_ERROR_ALLOC_BLOCK_TYPE_TREES;
    return lacks_memory ? EXD_INFLATE_NO_MEMORY : EXD_INFLATE_BAD_DATA;
}

static exd_inflate_status inflate_brotli(exd_block_inflater *inflater, exd_span input, size_t limit,
                                         exd_buffer *out) {
    allocator memory = {.account = inflater->account, .most = most_allocated_for(limit)};
    BrotliDecoderState *state =
        BrotliDecoderCreateInstance(allocate_charged, free_charged, &memory);
    if (!state) return EXD_INFLATE_NO_MEMORY;
    BrotliDecoderSetParameter(state, BROTLI_DECODER_PARAM_LARGE_WINDOW, true);
    uint8_t *next = out->data;
    BrotliDecoderDecompressStream(state, &input.size, &input.data, &limit, &next, &out->size);
    const exd_inflate_status status = brotli_status(state, input.size);
    BrotliDecoderDestroyInstance(state);
    return memory.is_exceeded ? EXD_INFLATE_RUNNING : status;
}

/* ---- Snappy ---- */

/* At best, three bytes stand for 64. */
bool exd_snappy_sizes_agree(size_t size, size_t inflated_size) {
    return inflated_size <= exd_size_mul(size, 22) &&
           size <= snappy_max_compressed_length(inflated_size);
}

static exd_inflate_status inflate_snappy(exd_block_inflater *inflater, exd_span input, size_t limit,
                                         exd_buffer *out) {
    (void)inflater;
    if (snappy_uncompress((const char *)input.data, input.size, (char *)out->data, &limit) !=
        SNAPPY_OK) {
        return EXD_INFLATE_BAD_DATA;
    }
    out->size = limit;
    return EXD_INFLATE_DONE;
}

/* ---- Any of them ---- */

static inflate_function *function_for(exd_compression compression) {
    if (compression == EXD_ZSTD) return inflate_zstd;
    return compression == EXD_BROTLI ? inflate_brotli : inflate_snappy;
}

/* The first attempt has space for all that ordinary data, and any Snappy, can inflate to. Each
 * later one starts again with four times as much, which keeps the time linear. */
exd_inflate_status exd_inflate_block(exd_block_inflater *inflater, exd_compressed_block block,
                                     exd_buffer *out) {
    inflate_function *inflate = function_for(block.compression);
    size_t limit = exd_size_add(exd_size_mul(block.bytes.size, 32), EXD_MIB);
    for (;; limit = exd_size_mul(limit, 4)) {
        limit = exd_size_min(limit, block.inflated_size);
        out->size = 0;
        if (!exd_buffer_set_capacity(out, limit + 1)) return EXD_INFLATE_NO_MEMORY;
        const exd_inflate_status status = inflate(inflater, block.bytes, limit, out);
        if (status == EXD_INFLATE_RUNNING && limit < block.inflated_size) continue;
        if (status == EXD_INFLATE_NO_MEMORY) return status;
        if (status == EXD_INFLATE_DONE && out->size == block.inflated_size) return status;
        inflater->wasted_bytes = exd_size_add(inflater->wasted_bytes, most_allocated_for(limit));
        return EXD_INFLATE_BAD_DATA;
    }
}
