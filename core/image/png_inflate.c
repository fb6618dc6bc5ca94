#include "image/png_inflate.h"

#include <isa-l/crc.h>

#include "codec/inflate_zlib.h"

enum {
    MOST_BYTES = 4 << 20, /* A larger image is better not held whole. */
    SIGNATURE_SIZE = 8,
    FIELD_SIZE = 4, /* A chunk has a length, a type, its data and a CRC. */
    FRAME_SIZE = 3 * FIELD_SIZE,
    ZLIB_HEADER_SIZE = 2,
    BLOCK_HEADER_SIZE = 5, /* Of a stored block of deflate. */
    MOST_BLOCK_BYTES = UINT16_MAX,
};

/* A PNG, divided around its IDAT chunks. */
typedef struct png_parts {
    exd_span head, tail;
    exd_buffer data; /* The contents of those chunks, which are one zlib stream. */
} png_parts;

static bool take_chunk(exd_span *rest, exd_span *type, exd_span *data) {
    if (rest->size < FRAME_SIZE) return false;
    const size_t length = __builtin_bswap32(exd_load32(rest->data));
    if (length > rest->size - FRAME_SIZE) return false;
    exd_span_advance(rest, FIELD_SIZE);
    *type = exd_span_take(rest, FIELD_SIZE);
    *data = exd_span_take(rest, length);
    const uint32_t crc = __builtin_bswap32(exd_load32(exd_span_take(rest, FIELD_SIZE).data));
    return crc == crc32_gzip_refl(0, type->data, FIELD_SIZE + length);
}

static bool divide(exd_span png, png_parts *parts) {
    exd_span rest = png, type, data;
    exd_span_advance(&rest, SIGNATURE_SIZE);
    for (const uint8_t *start = rest.data; take_chunk(&rest, &type, &data); start = rest.data) {
        if (exd_span_is(type, "IEND")) {
            parts->tail.size -= rest.size;
            return parts->head.size > 0;
        }
        if (!exd_span_is(type, "IDAT")) continue;
        if (parts->head.size == 0) {
            parts->head = (exd_span){png.data, (size_t)(start - png.data)};
        } else if (start != parts->tail.data) {
            return false;
        }
        parts->tail = rest;
        if (!exd_buffer_append(&parts->data, data.data, data.size)) return false;
    }
    return false;
}

static bool inflate(exd_span stream, exd_block rows, exd_account *account) {
    exd_buffer state = {.account = account};
    size_t size;
    const exd_inflate_status status = exd_inflate_zlib(&state, stream, rows, &size);
    exd_buffer_clear(&state);
    return status == EXD_INFLATE_DONE && size == rows.capacity;
}

static size_t stored_stream_size(size_t size) {
    const size_t blocks = (size + MOST_BLOCK_BYTES - 1) / MOST_BLOCK_BYTES;
    return ZLIB_HEADER_SIZE + blocks * BLOCK_HEADER_SIZE + size + FIELD_SIZE;
}

/* Writes one IDAT chunk of stored blocks, and returns its end. The rows may lie later in the same
 * memory. */
static uint8_t *put_rows(uint8_t *out, exd_span rows, const uint8_t *adler32) {
    const uint32_t length = __builtin_bswap32((uint32_t)stored_stream_size(rows.size));
    out = mempcpy(mempcpy(out, &length, sizeof length), "IDAT\x78\x01",
                  FIELD_SIZE + ZLIB_HEADER_SIZE);
    while (rows.size > 0) {
        const exd_span block = exd_span_take(&rows, exd_size_min(rows.size, MOST_BLOCK_BYTES));
        const uint16_t sizes[] = {(uint16_t)block.size, (uint16_t)~block.size};
        *out++ = rows.size == 0;
        out = mempcpy(out, sizes, sizeof sizes);
        out = (uint8_t *)memmove(out, block.data, block.size) + block.size;
    }
    return mempcpy(mempcpy(out, adler32, FIELD_SIZE), "\0\0\0", FIELD_SIZE);
}

static exd_span rewrite(const png_parts *parts, size_t size, exd_arena *arena) {
    const size_t tail_start = parts->head.size + FRAME_SIZE + stored_stream_size(size);
    uint8_t *png = exd_arena_alloc(arena, tail_start + parts->tail.size, 1);
    if (!png) return (exd_span){0};
    const exd_span stream = exd_buffer_span(&parts->data);
    uint8_t *rows = png + tail_start - size;
    if (!inflate(stream, (exd_block){rows, size}, arena->account)) return (exd_span){0};
    uint8_t *end = mempcpy(png, parts->head.data, parts->head.size);
    end = put_rows(end, (exd_span){rows, size}, stream.data + stream.size - FIELD_SIZE);
    memcpy(end, parts->tail.data, parts->tail.size);
    return (exd_span){png, tail_start + parts->tail.size};
}

exd_span exd_png_inflate(exd_span png, size_t size, exd_arena *arena) {
    if (size > MOST_BYTES || png.size > MOST_BYTES ||
        !exd_account_can_spare(arena->account, size + 3 * png.size))
        return (exd_span){0};
    png_parts parts = {.data.account = arena->account};
    const exd_span result = divide(png, &parts) ? rewrite(&parts, size, arena) : (exd_span){0};
    exd_buffer_clear(&parts.data);
    return result;
}
