/* TFRecord files, whole and streamed, which must agree and must account for every byte. */
#include "../unit/support/readings.h"
#include "fuzzer.h"
#include "tfrecord/frame.h"

/* A fuzzer cannot find checksums, so it may write HEAD after a length, and DATA after that much. */
static void fill_in_checksums(uint8_t *bytes, size_t size) {
    for (size_t left = EXD_FRAME_HEADER_SIZE; left <= size; left++) {
        uint8_t *frame = bytes + size - left, *data = frame + EXD_FRAME_HEADER_SIZE;
        if (memcmp(frame + EXD_FRAME_LENGTH_SIZE, "HEAD", 4) != 0) continue;
        uint32_t checksum = exd_frame_checksum(frame, EXD_FRAME_LENGTH_SIZE);
        memcpy(frame + EXD_FRAME_LENGTH_SIZE, &checksum, sizeof checksum);
        uint64_t length = exd_load64(frame);
        if (exd_size_add(length, EXD_FRAME_OVERHEAD) > left) continue;
        checksum = exd_frame_checksum(data, length);
        if (memcmp(data + length, "DATA", 4) == 0)
            memcpy(data + length, &checksum, sizeof checksum);
    }
}

static void check_frames(const exd_records *records, exd_span file) {
    size_t offset = 0, damaged = 0;
    for (size_t i = 0; i < records->count; i++) {
        require(records->origins[i].offset == (int64_t)offset, "frames follow one another");
        if (damaged < records->damage_count &&
            records->damage[damaged]->location.record == (int64_t)i) {
            offset += (size_t)records->damage[damaged++]->location.size;
            continue;
        }
        exd_span record = records->spans[i];
        require(exd_starts_with_frame_header((exd_span){file.data + offset, file.size - offset}) &&
                    exd_frame_checksum(record.data, record.size) ==
                        exd_load32(record.data + record.size),
                "a good record's checksums hold");
        offset += record.size + EXD_FRAME_OVERHEAD;
    }
    require(offset == file.size && damaged == records->damage_count, "every byte is accounted for");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (exd_file_format_of((exd_span){data, size}).container != &exd_tfrecord_container) return 0;
    exd_buffer file = {0};
    require(exd_buffer_append(&file, data, size), "there is memory");
    fill_in_checksums(file.data, size);

    test_reading whole;
    exd_error *error = test_read(TEST_TFRECORD, exd_buffer_span(&file), &test_no_limits, &whole);
    require(!error || test_is_other_format(error), "only another format is a failure");
    if (!error) {
        check_frames(&whole.input.records, exd_buffer_span(&whole.body));
        require(test_stream_agrees(exd_buffer_span(&file), &whole.input, 1 + size % 61),
                "the stream agrees");
    }
    exd_error_free(error);
    test_reading_clear(&whole);
    exd_buffer_clear(&file);
    return 0;
}
