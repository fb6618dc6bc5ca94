#include "tfrecord/frame.h"

#include <inttypes.h>

#include "base/text.h"

static uint32_t checksum_of(uint64_t length) {
    return exd_frame_checksum((const uint8_t *)&length, sizeof length);
}

bool exd_repair_frame_header(exd_span bytes, uint64_t *length) {
    if (bytes.size < EXD_FRAME_HEADER_SIZE) return false;
    const uint64_t found = exd_load64(bytes.data);
    const uint32_t checksum = exd_load32(bytes.data + EXD_FRAME_LENGTH_SIZE);
    *length = found;
    if (__builtin_popcount(checksum_of(found) ^ checksum) == 1) return true;
    for (unsigned bit = 0; bit < 64; bit++) {
        *length = found ^ UINT64_C(1) << bit;
        if (checksum_of(*length) == checksum) return true;
    }
    return false;
}

static exd_location location_of(exd_origin origin, size_t size) {
    exd_location location = exd_origin_location(origin);
    location.size = (int64_t)size;
    return location;
}

exd_error *exd_frame_length_fault(exd_origin origin, size_t size) {
    return exd_error_at(location_of(origin, size), EXD_CORRUPT_FILE,
                        "the length at offset %" PRId64 " fails its checksum", origin.offset);
}

exd_error *exd_frame_data_fault(exd_origin origin, size_t size) {
    return exd_error_at(location_of(origin, size), EXD_CORRUPT_FILE,
                        "the data of the record at offset %" PRId64 " fails its checksum",
                        origin.offset);
}

static exd_error *check(exd_span bytes, exd_origin origin) {
    if (!exd_starts_with_frame_header(bytes)) return exd_frame_length_fault(origin, bytes.size);
    const uint64_t length = exd_load64(bytes.data);
    if (bytes.size < EXD_FRAME_OVERHEAD || length != bytes.size - EXD_FRAME_OVERHEAD) {
        return exd_error_at(location_of(origin, bytes.size), EXD_CORRUPT_FILE,
                            "the header at offset %" PRId64
                            " announces %s of data, but the record has %s in all",
                            origin.offset, exd_count_text(length, "byte").text,
                            exd_count_text(bytes.size, "byte").text);
    }
    const exd_span data = {bytes.data + EXD_FRAME_HEADER_SIZE, length};
    return exd_frame_data_holds(data) ? NULL : exd_frame_data_fault(origin, bytes.size);
}

exd_frame exd_frame_read(exd_span bytes, exd_origin origin) {
    exd_frame frame = {.origin = origin, .damage = check(bytes, origin)};
    if (!frame.damage)
        frame.record =
            (exd_span){bytes.data + EXD_FRAME_HEADER_SIZE, bytes.size - EXD_FRAME_OVERHEAD};
    return frame;
}
