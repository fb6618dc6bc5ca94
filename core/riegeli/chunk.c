#include "riegeli/chunk.h"

#include <inttypes.h>

#include <highwayhash/c_bindings.h>

#include "base/text.h"
#include "wire/field.h"

enum {
    BLOCK_SIZE = EXD_RIEGELI_BLOCK_SIZE,
    BLOCK_HEADER_SIZE = EXD_RIEGELI_BLOCK_HEADER_SIZE,
    USABLE_BLOCK_SIZE = BLOCK_SIZE - BLOCK_HEADER_SIZE,
    HEADER_SIZE = EXD_RIEGELI_CHUNK_HEADER_SIZE,
    HASH_SIZE = 8,
};

/* Where the members lie in a chunk's header, and in a block header. */
enum { DATA_SIZE_AT = 8, DATA_HASH_AT = 16, TYPE_AT = 24, DECODED_SIZE_AT = 32 };
enum { PREVIOUS_CHUNK_AT = 8, NEXT_CHUNK_AT = 16 };

/* No file is as large, and sums of smaller sizes cannot overflow. */
#define IMPOSSIBLE_SIZE (UINT64_C(1) << 56)

uint64_t exd_riegeli_hash(exd_span bytes) {
    /* It spells "Riegeli/records\n" twice. */
    static const HHKey key = {0x2f696c6567656952, 0x0a7364726f636572, 0x2f696c6567656952,
                              0x0a7364726f636572};
    return HighwayHash64(key, (const char *)bytes.data, bytes.size);
}

bool exd_looks_like_riegeli(exd_span head) {
    enum { LEAST_SIZE = 4 };
    static const exd_span block_hash = EXD_BYTES("\x83\xaf\x70\xd1\x0d\x88\x4a\x3f");
    static const exd_span chunk_hash = EXD_BYTES("\x91\xba\xc2\x3c\x92\x87\xe1\xa9");
    const exd_span first = {head.data, exd_size_min(head.size, HASH_SIZE)};
    if (first.size >= LEAST_SIZE && exd_span_starts_with(block_hash, first)) return true;
    return head.size >= BLOCK_HEADER_SIZE + HASH_SIZE &&
           exd_span_equal((exd_span){head.data + BLOCK_HEADER_SIZE, HASH_SIZE}, chunk_hash);
}

/* ---- Block headers ---- */

/* The bytes that `size` bytes of a chunk take in the file, from its start at `offset`. */
static uint64_t size_in_file(uint64_t offset, uint64_t size) {
    const uint64_t used = (offset + USABLE_BLOCK_SIZE - 1) % BLOCK_SIZE;
    return size + (size + used) / USABLE_BLOCK_SIZE * BLOCK_HEADER_SIZE;
}

/* No chunk starts inside a block header, or just after one. */
static uint64_t possible_start_from(uint64_t offset) {
    const uint64_t used = offset % BLOCK_SIZE;
    return used == 0 || used > BLOCK_HEADER_SIZE ? offset : offset - used + BLOCK_HEADER_SIZE + 1;
}

/* Copies `size` bytes from `offset` on, leaving out the block headers. `out` may be `bytes`. */
static void gather(const uint8_t *bytes, uint64_t offset, size_t size, uint8_t *out) {
    for (size_t used = offset % BLOCK_SIZE; size > 0; used = 0) {
        if (used == 0) {
            bytes += BLOCK_HEADER_SIZE;
            used = BLOCK_HEADER_SIZE;
        }
        const size_t piece = exd_size_min(size, BLOCK_SIZE - used);
        if (out != bytes) memmove(out, bytes, piece);
        out += piece;
        bytes += piece;
        size -= piece;
    }
}

static bool header_hash_holds(const uint8_t *header, size_t size) {
    return exd_riegeli_hash((exd_span){header + HASH_SIZE, size - HASH_SIZE}) == exd_load64(header);
}

uint64_t exd_riegeli_end_of_earlier_chunk(exd_span bytes, uint64_t offset, uint64_t start) {
    if (bytes.size < BLOCK_HEADER_SIZE || !header_hash_holds(bytes.data, BLOCK_HEADER_SIZE))
        return 0;
    const uint64_t previous = exd_load64(bytes.data + PREVIOUS_CHUNK_AT);
    const uint64_t next = exd_load64(bytes.data + NEXT_CHUNK_AT);
    return previous > offset - start && next > 0 && next < IMPOSSIBLE_SIZE ? offset + next : 0;
}

/* ---- Chunk headers ---- */

uint8_t exd_riegeli_peek_type(exd_span bytes, uint64_t offset) {
    const uint64_t size = size_in_file(offset, TYPE_AT + 1);
    return size <= bytes.size ? bytes.data[size - 1] : 0;
}

/* Returns the header in one piece, which is a copy if it has to be. NULL if it cannot be there. */
static const uint8_t *find_header(exd_span bytes, uint64_t offset, uint8_t copy[HEADER_SIZE]) {
    const uint64_t size = size_in_file(offset, HEADER_SIZE);
    if (bytes.size < size || possible_start_from(offset) != offset) return NULL;
    if (EXD_LIKELY(size == HEADER_SIZE)) return bytes.data;
    gather(bytes.data, offset, HEADER_SIZE, copy);
    return copy;
}

static bool is_good_header(const uint8_t *header) {
    return exd_load64(header + DATA_SIZE_AT) < IMPOSSIBLE_SIZE &&
           header_hash_holds(header, HEADER_SIZE);
}

static exd_riegeli_chunk chunk_of(const uint8_t *header, uint64_t offset) {
    const uint64_t data_size = exd_load64(header + DATA_SIZE_AT);
    const uint64_t record_count = exd_load64(header + TYPE_AT) >> 8;
    return (exd_riegeli_chunk){
        .offset = offset,
        .size = exd_size_max(size_in_file(offset, HEADER_SIZE + data_size),
                             possible_start_from(offset + record_count) - offset),
        .data_size = data_size,
        .data_hash = exd_load64(header + DATA_HASH_AT),
        .record_count = record_count,
        .decoded_size = exd_load64(header + DECODED_SIZE_AT),
        .type = header[TYPE_AT],
    };
}

bool exd_riegeli_read_header(exd_span bytes, uint64_t offset, exd_riegeli_chunk *out) {
    uint8_t copy[HEADER_SIZE];
    const uint8_t *header = find_header(bytes, offset, copy);
    if (!header || !is_good_header(header)) return false;
    *out = chunk_of(header, offset);
    return true;
}

bool exd_riegeli_repair_header(exd_span bytes, uint64_t offset, exd_riegeli_chunk *out) {
    uint8_t copy[HEADER_SIZE];
    const uint8_t *header = find_header(bytes, offset, copy);
    if (!header) return false;
    memmove(copy, header, sizeof copy);
    for (size_t bit = 0; bit < 8 * sizeof copy; bit++) {
        const uint8_t mask = (uint8_t)(1 << bit % 8);
        copy[bit / 8] ^= mask;
        if (is_good_header(copy)) {
            *out = chunk_of(copy, offset);
            out->has_bad_header = true;
            return true;
        }
        copy[bit / 8] ^= mask;
    }
    return false;
}

/* ---- Simple chunks ----
 *
 *     compression | size of the sizes | the records' sizes, as varints | the records
 *
 * If they are compressed, each of the last two starts with its inflated size. */

typedef enum verdict { SOUND, MALFORMED, HUGE_RECORD, NO_MEMORY } verdict;

static bool compression_of(uint8_t code, exd_compression *out) {
    switch (code) {
    case 0: *out = EXD_UNCOMPRESSED; return true;
    case 'b': *out = EXD_BROTLI; return true;
    case 's': *out = EXD_SNAPPY; return true;
    case 'z': *out = EXD_ZSTD; return true;
    default: return false;
    }
}

static inline bool take_varint(exd_span *bytes, uint64_t *value) {
    if (bytes->size == 0 || bytes->data[0] >= 0x80)
        return exd_take_varint(bytes, value) == EXD_WIRE_OK;
    *value = *exd_span_take(bytes, 1).data;
    return true;
}

/* Replaces `*part` with what it inflates to in `storage`, which may be at most `most` bytes. */
static verdict inflate_part(exd_block_decoder *decoder, exd_compression compression, size_t most,
                            exd_span *part, exd_buffer *storage) {
    if (compression == EXD_UNCOMPRESSED) return SOUND;
    uint64_t size;
    if (!take_varint(part, &size) || size > most) return MALFORMED;
    const exd_compressed_block block = {
        .compression = compression, .bytes = *part, .inflated_size = size};
    const exd_inflate_status status = exd_inflate_block(&decoder->inflater, block, storage);
    *part = exd_buffer_span(storage);
    if (status == EXD_INFLATE_NO_MEMORY) return NO_MEMORY;
    return status == EXD_INFLATE_DONE ? SOUND : MALFORMED;
}

static verdict read_sizes(const exd_riegeli_chunk *chunk, exd_span sizes, exd_decoded_block *out) {
    if (chunk->record_count > sizes.size) return MALFORMED;
    if (!exd_array_reserve(&out->ends, chunk->record_count)) return NO_MEMORY;
    size_t end = 0;
    for (size_t i = 0; i < chunk->record_count; i++) {
        uint64_t size;
        if (!take_varint(&sizes, &size)) return MALFORMED;
        if (size > EXD_MAX_RECORD_BYTES) return HUGE_RECORD;
        out->ends.items[i] = end = exd_size_add(end, size);
    }
    exd_array_set_count(&out->ends, chunk->record_count);
    return sizes.size == 0 && end == chunk->decoded_size ? SOUND : MALFORMED;
}

/* The sizes come first, so that the records are inflated only if all the declarations agree. */
static verdict read_simple(exd_block_decoder *decoder, const exd_riegeli_chunk *chunk,
                           exd_span data, exd_decoded_block *out, exd_compression *compression) {
    uint64_t size;
    if (data.size == 0 || !compression_of(*exd_span_take(&data, 1).data, compression) ||
        !take_varint(&data, &size) || size > data.size) {
        return MALFORMED;
    }
    exd_span sizes = exd_span_take(&data, size);
    verdict result = inflate_part(decoder, *compression, chunk->record_count * EXD_MAX_VARINT_SIZE,
                                  &sizes, &out->storage);
    if (result == SOUND) result = read_sizes(chunk, sizes, out);
    if (result == SOUND)
        result = inflate_part(decoder, *compression, chunk->decoded_size, &data, &out->storage);
    out->bytes = data;
    return result == SOUND && data.size != chunk->decoded_size ? MALFORMED : result;
}

/* ---- Any chunk ---- */

bool exd_riegeli_is_compressed(const exd_riegeli_chunk *chunk, exd_span bytes) {
    return chunk->data_size > 0 &&
           bytes.data[size_in_file(chunk->offset, HEADER_SIZE + 1) - 1] != 0;
}

void exd_riegeli_join_data(exd_riegeli_chunk *chunk, uint8_t *bytes) {
    const uint64_t start = size_in_file(chunk->offset, HEADER_SIZE);
    gather(bytes + start, chunk->offset + start, chunk->data_size, bytes + start);
    chunk->is_joined = true;
}

/* Sets `*data` to the chunk's data in one piece. False without memory. Where that takes a copy of
 * records that are not compressed, it goes straight to the storage of `out`. */
static bool find_data(exd_block_decoder *decoder, const exd_riegeli_chunk *chunk, exd_span bytes,
                      exd_decoded_block *out, exd_span *data) {
    const uint64_t start = size_in_file(chunk->offset, HEADER_SIZE);
    const uint64_t end = size_in_file(chunk->offset, HEADER_SIZE + chunk->data_size);
    *data = (exd_span){bytes.data + start, chunk->data_size};
    if (EXD_LIKELY(end - start == chunk->data_size) || chunk->is_joined) return true;

    exd_buffer *copy =
        exd_riegeli_is_compressed(chunk, bytes) ? &decoder->compressed : &out->storage;
    copy->size = 0;
    if (!exd_buffer_set_capacity(copy, chunk->data_size)) return false;
    gather(data->data, chunk->offset + start, chunk->data_size, copy->data);
    copy->size = chunk->data_size;
    *data = exd_buffer_span(copy);
    return true;
}

void exd_riegeli_set_damage(const exd_riegeli_chunk *chunk, exd_origin first, exd_code code,
                            const char *cause, exd_decoded_block *out) {
    exd_location location = EXD_NOWHERE;
    location.size = (int64_t)chunk->size;
    exd_error_free(out->damage);
    out->damage = exd_error_at(
        location, code, "the chunk at offset %" PRIu64 " %s, which costs %s, from record %" PRId64,
        chunk->offset, cause, exd_count_text(chunk->record_count, "record").text, first.record);
}

/* The error names no record, so it cannot be skipped. */
EXD_COLD static exd_error *refuse_type(const exd_riegeli_chunk *chunk, const char *file) {
    exd_location location = EXD_NOWHERE;
    location.file = file;
    if (chunk->type != EXD_RIEGELI_TRANSPOSED) {
        return exd_error_at(location, EXD_UNSUPPORTED_MEDIA_TYPE,
                            "the Riegeli chunk at offset %" PRIu64
                            " has records, and the type 0x%02x; only simple chunks are read",
                            chunk->offset, chunk->type);
    }
    return exd_error_at(location, EXD_UNSUPPORTED_MEDIA_TYPE,
                        "the Riegeli chunk at offset %" PRIu64
                        " is transposed, and only simple chunks are read; write the file again "
                        "without the option \"transpose\"",
                        chunk->offset);
}

exd_error *exd_riegeli_decode(exd_block_decoder *decoder, const exd_riegeli_chunk *chunk,
                              exd_span bytes, exd_origin first, exd_decoded_block *out,
                              exd_compression *compression) {
    if (EXD_UNLIKELY(out->damage)) exd_error_free(out->damage);
    out->damage = NULL;
    out->storage.size = out->ends.buffer.size = 0;
    if (chunk->has_bad_header) {
        exd_riegeli_set_damage(chunk, first, EXD_CORRUPT_FILE, "has a header that fails its hash",
                               out);
        return NULL;
    }
    if (chunk->type != EXD_RIEGELI_SIMPLE) return refuse_type(chunk, first.file);

    exd_span data;
    if (!find_data(decoder, chunk, bytes, out, &data))
        return exd_account_error(decoder->inflater.account);
    if (exd_riegeli_hash(data) != chunk->data_hash) {
        exd_riegeli_set_damage(chunk, first, EXD_CORRUPT_FILE, "fails its hash", out);
        return NULL;
    }
    exd_compression found;
    switch (read_simple(decoder, chunk, data, out, &found)) {
    case SOUND:
        if (compression) *compression = found;
        break;
    case MALFORMED:
        exd_riegeli_set_damage(chunk, first, EXD_CORRUPT_FILE,
                               "does not hold what its header announces", out);
        break;
    case HUGE_RECORD:
        exd_riegeli_set_damage(chunk, first, EXD_LIMIT_EXCEEDED, "has a record of 2 GiB or more",
                               out);
        break;
    case NO_MEMORY: return exd_account_error(decoder->inflater.account);
    }
    return NULL;
}
