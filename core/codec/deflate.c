#include "codec/deflate.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>

#include "base/span.h"
#include "codec/inflate_zlib.h"

/* A piece that does not shrink is stored, which adds 5 bytes for each 64 KiB. */
#define BLOCKS_CAPACITY (EXD_DEFLATE_MAX_PIECE + 4 * EXD_KIB)

enum { LEVEL = 2, MAX_WRAPPER_SIZE = 32 };

struct exd_deflater {
    struct isal_zstream engine;
    _Alignas(16) uint8_t tables[ISAL_DEF_LVL2_DEFAULT];
    uint8_t out[BLOCKS_CAPACITY + MAX_WRAPPER_SIZE];
};

/* RFC 1952 and RFC 1950. With no name and no time, so that equal records give equal files. */
static const uint8_t gzip_header[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff};
static const uint8_t zlib_header[] = {0x78, 0x01};
static const uint8_t empty_last_block[] = {0x03, 0x00};

exd_deflater *exd_deflater_new(void) {
    return calloc(1, sizeof(exd_deflater));
}

void exd_deflater_free(exd_deflater *deflater) {
    free(deflater);
}

size_t exd_deflater_footprint(void) {
    return sizeof(exd_deflater);
}

static uint8_t *begin(exd_deflate_stream *stream, uint8_t *out) {
    stream->has_begun = true;
    if (stream->compression == EXD_GZIP) return mempcpy(out, gzip_header, sizeof gzip_header);
    stream->checksum = 1;
    return mempcpy(out, zlib_header, sizeof zlib_header);
}

static void sum_up(exd_deflate_stream *stream, exd_span piece) {
    stream->size += (uint32_t)piece.size;
    stream->checksum = stream->compression == EXD_GZIP
                           ? crc32_gzip_refl(stream->checksum, piece.data, piece.size)
                           : exd_adler32(stream->checksum, piece);
}

static uint8_t *end(const exd_deflate_stream *stream, uint8_t *out) {
    out = mempcpy(out, empty_last_block, sizeof empty_last_block);
    if (stream->compression == EXD_GZIP)
        return mempcpy(out, (uint32_t[]){stream->checksum, stream->size}, 2 * sizeof(uint32_t));
    return mempcpy(out, &(uint32_t){__builtin_bswap32(stream->checksum)}, sizeof(uint32_t));
}

/* A full flush ends the blocks on a byte, and marks none as the last. NULL if it fails. */
static uint8_t *compress(exd_deflater *deflater, exd_span piece, uint8_t *out) {
    struct isal_zstream *engine = &deflater->engine;
    isal_deflate_stateless_init(engine);
    engine->level = LEVEL;
    engine->level_buf = deflater->tables;
    engine->level_buf_size = sizeof deflater->tables;
    engine->flush = FULL_FLUSH;
    engine->next_in = (uint8_t *)piece.data;
    engine->avail_in = (uint32_t)piece.size;
    engine->next_out = out;
    engine->avail_out = BLOCKS_CAPACITY;
    return isal_deflate_stateless(engine) == COMP_OK ? engine->next_out : NULL;
}

exd_error *exd_deflate(exd_deflater *deflater, exd_deflate_stream *stream, exd_span piece,
                       bool is_last, exd_span *out) {
    uint8_t *next = stream->has_begun ? deflater->out : begin(stream, deflater->out);
    if (piece.size > 0) {
        sum_up(stream, piece);
        next = compress(deflater, piece, next);
        if (!next) return exd_error_new(EXD_INTERNAL, "ISA-L failed to compress");
    }
    if (is_last) next = end(stream, next);
    *out = (exd_span){deflater->out, (size_t)(next - deflater->out)};
    return NULL;
}
