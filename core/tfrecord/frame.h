/* The layout of a TFRecord file, which is a sequence of frames:
 *
 *     uint64 length | uint32 checksum of the length | data | uint32 checksum of the data */
#ifndef EXD_TFRECORD_FRAME_H
#define EXD_TFRECORD_FRAME_H

#include "codec/crc32c.h"
#include "data/frame.h"

enum {
    EXD_FRAME_LENGTH_SIZE = 8,
    EXD_FRAME_HEADER_SIZE = 12,
    EXD_FRAME_OVERHEAD = 16,
};

/* A checksum as the file stores it. */
static inline uint32_t exd_frame_mask(uint32_t crc) {
    return (crc >> 15 | crc << 17) + UINT32_C(0xa282ead8);
}

static inline uint32_t exd_frame_checksum(const uint8_t *bytes, size_t size) {
    return exd_frame_mask(exd_crc32c((exd_span){bytes, size}));
}

static inline bool exd_starts_with_frame_header(exd_span bytes) {
    return bytes.size >= EXD_FRAME_HEADER_SIZE &&
           exd_frame_checksum(bytes.data, EXD_FRAME_LENGTH_SIZE) ==
               exd_load32(bytes.data + EXD_FRAME_LENGTH_SIZE);
}

/* Whether a record's data matches the checksum that follows it. */
static inline bool exd_frame_data_holds(exd_span data) {
    return exd_frame_checksum(data.data, data.size) == exd_load32(data.data + data.size);
}

/* Whether the bytes start with a header that is one flipped bit from good, and its length then. */
bool exd_repair_frame_header(exd_span bytes, uint64_t *length);

/* Reads the one record that `bytes` should be, such as those at an offset that an index gives. */
exd_frame exd_frame_read(exd_span bytes, exd_origin origin);
/* The errors of a frame of `size` bytes in all whose header is bad, and of one whose data is. */
EXD_COLD exd_error *exd_frame_length_fault(exd_origin origin, size_t size);
EXD_COLD exd_error *exd_frame_data_fault(exd_origin origin, size_t size);

#endif
