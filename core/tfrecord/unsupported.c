#include "tfrecord/unsupported.h"

#include "base/size.h"
#include "codec/inflate_block.h"
#include "tfrecord/frame.h"
#include "wire/field.h"

#define UNPACK_IT "; unpack it first (gzip, zlib and zstd are read)"
#define OTHER_SNAPPY                                                                               \
    "Snappy data that is framed neither as TensorFlow nor as Hadoop does it; unpack it first"
#define BY_ITSELF ", which is read only as a whole file or body, and not compressed again"

static const struct {
    exd_span bytes;
    const char *hint;
} signatures[] = {
    {EXD_BYTES("BZh"), "bzip2 data" UNPACK_IT},
    {EXD_BYTES("\3757zXZ\0"), "xz data" UNPACK_IT},
    {EXD_BYTES("\x04\x22\x4d\x18"), "LZ4 data" UNPACK_IT},
    {EXD_BYTES("\xff\x06\0\0sNaPpY"), OTHER_SNAPPY},
    {EXD_BYTES("\x82SNAPPY\0"), OTHER_SNAPPY},
    {EXD_BYTES("PK\3\4"), "a zip archive; extract its files first"},
    {EXD_BYTES("\x83\xaf\x70\xd1\x0d\x88\x4a\x3f"), "an ArrayRecord or Riegeli file" BY_ITSELF},
};

/* Snappy and LZ4 blocks have no signature, so they are known by sizes that the format can
 * have, and by the header that they unpack to. */
enum { LARGEST_BLOCK = 1 << 20 }; /* Writers use 256 KiB. */

typedef struct unpacked {
    uint8_t bytes[EXD_FRAME_HEADER_SIZE];
    size_t size;
} unpacked;

static bool is_full(const unpacked *out) {
    return out->size == sizeof out->bytes;
}

/* Little-endian. What the block lacks counts as zeros, which lead to no good header. */
static size_t take_number(exd_span *block, size_t size) {
    size_t number = 0;
    const exd_span bytes = exd_span_take(block, exd_size_min(size, block->size));
    for (size_t i = 0; i < bytes.size; i++) number |= (size_t)bytes.data[i] << 8 * i;
    return number;
}

static void add_literal(unpacked *out, exd_span *block, size_t size) {
    for (; size > 0 && !is_full(out); size--)
        out->bytes[out->size++] = (uint8_t)take_number(block, 1);
}

static bool add_copy(unpacked *out, size_t distance, size_t size) {
    if (distance == 0 || distance > out->size) return false;
    for (; size > 0 && !is_full(out); size--, out->size++)
        out->bytes[out->size] = out->bytes[out->size - distance];
    return true;
}

static bool is_header(const unpacked *out) {
    return exd_starts_with_frame_header((exd_span){out->bytes, out->size});
}

static bool take_snappy_element(unpacked *out, exd_span *block) {
    const size_t tag = take_number(block, 1), rest = tag >> 2;
    switch (tag & 3) {
    case 1: return add_copy(out, rest >> 3 << 8 | take_number(block, 1), (rest & 7) + 4);
    case 2: return add_copy(out, take_number(block, 2), rest + 1);
    case 3: return add_copy(out, take_number(block, 4), rest + 1);
    default: add_literal(out, block, (rest < 60 ? rest : take_number(block, rest - 59)) + 1);
    }
    return true;
}

static bool is_snappy(exd_span block, size_t packed_size) {
    unpacked out = {0};
    uint64_t size;
    bool is_valid = exd_take_varint(&block, &size) == EXD_WIRE_OK && size >= sizeof out.bytes &&
                    exd_snappy_sizes_agree(packed_size, size);
    while (is_valid && !is_full(&out)) is_valid = take_snappy_element(&out, &block);
    return is_header(&out);
}

static size_t take_lz4_length(exd_span *block, size_t nibble) {
    size_t length = nibble;
    for (size_t more = nibble == 15 ? 255 : 0; more == 255; length += more)
        more = take_number(block, 1);
    return length;
}

static bool is_lz4(exd_span block, size_t size, size_t packed_size) {
    unpacked out = {0};
    bool is_valid = packed_size > 0 && packed_size <= LARGEST_BLOCK && size <= 255 * packed_size &&
                    packed_size <= 16 + size + size / 255;
    while (is_valid && !is_full(&out)) {
        const size_t token = take_number(&block, 1);
        add_literal(&out, &block, take_lz4_length(&block, token >> 4));
        const size_t distance = take_number(&block, 2);
        is_valid = add_copy(&out, distance, take_lz4_length(&block, token & 15) + 4);
    }
    return is_header(&out);
}

static size_t take_size(exd_span *head) {
    return __builtin_bswap32((uint32_t)take_number(head, sizeof(uint32_t)));
}

static bool is_tar(exd_span head) {
    enum { MAGIC_OFFSET = 257 };
    exd_span_advance(&head, exd_size_min(head.size, MAGIC_OFFSET));
    return exd_span_starts_with(head, exd_span_of("ustar"));
}

/* TensorFlow puts one size before a block, and Hadoop two. Hadoop's file of no bytes has one, of 0.
 */
exd_compression exd_snappy_stream_of(exd_span head) {
    if (head.size < sizeof(uint32_t)) return EXD_UNCOMPRESSED;
    const size_t first = take_size(&head);
    if (first == 0 && head.size == 0) return EXD_HADOOP_SNAPPY;
    if (is_snappy(head, first)) return EXD_SNAPPY;
    const size_t second = take_size(&head);
    return is_snappy(head, second) ? EXD_HADOOP_SNAPPY : EXD_UNCOMPRESSED;
}

const char *exd_unsupported_format_of(exd_span head) {
    for (size_t i = 0; i < EXD_COUNT_OF(signatures); i++)
        if (exd_span_starts_with(head, signatures[i].bytes)) return signatures[i].hint;
    if (head.size == 0) return NULL;
    if (is_tar(head)) return "a tar archive; extract its files first";
    if (exd_snappy_stream_of(head) != EXD_UNCOMPRESSED)
        return "a TFRecord file in Snappy blocks" BY_ITSELF;
    const size_t size = take_size(&head), packed_size = take_size(&head);
    return is_lz4(head, size, packed_size) ? "records in Hadoop's LZ4 blocks" UNPACK_IT : NULL;
}
