/* The stream of a remote file, over a store whose every byte is made from its offset. */
#include "base/size.h"
#include "io/fs/remote.h"
#include "support/testing.h"

enum { PIECE = 64 << 10, STREAMS = 16 };

static struct {
    size_t requests, pending, largest;
    uint64_t bytes;
    bool fails;
} store;

static uint8_t byte_at(uint64_t offset) {
    return (uint8_t)(offset % 251);
}

static exd_error *start_read(void *self, const exd_byte_range *range, void **pending) {
    store.requests++;
    store.pending++;
    store.bytes += range->size;
    store.largest = exd_size_max(store.largest, range->size);
    *pending = &store;
    return NULL;
}

static exd_error *await_read(void *pending, exd_byte_range *range, exd_cancel cancel) {
    if (store.fails) return exd_error_new(EXD_INTERNAL, "the store failed");
    range->bytes[0] = byte_at(range->offset);
    for (size_t at = PIECE - range->offset % PIECE; at < range->size; at += PIECE)
        range->bytes[at] = byte_at(range->offset + at);
    return NULL;
}

static void end_read(void *pending) {
    store.pending--;
}

static exd_fs fs;
static exd_file file = {.fs = &fs, .path = "test://a"};

static int start(void **state) {
    static const exd_background_reads background = {
        .start = start_read, .await = await_read, .end = end_read};
    fs = exd_remote_fs(NULL, NULL, NULL, NULL);
    fs.background = &background;
    file.status.size = 64 * EXD_MIB;
    memset(&store, 0, sizeof store);
    return 0;
}

static exd_byte_stream *open_file(void) {
    exd_byte_stream *stream;
    assert_no_error(fs.open(&file, (exd_stream_options){0}, &stream));
    return stream;
}

/* Reads the next piece, which starts at `offset`, and returns its size. */
static size_t read_piece(exd_byte_stream *stream, uint64_t offset) {
    static uint8_t bytes[PIECE];
    size_t size;
    assert_no_error(stream->read(stream, (exd_block){.data = bytes, .capacity = PIECE}, &size));
    if (size > 0) assert_int_equal(bytes[0], byte_at(offset));
    return size;
}

static void requests_stay_ahead_in_proportion_to_what_is_read(void **state) {
    exd_byte_stream *stream = open_file();
    assert_int_equal(store.pending, 1);
    uint64_t offset = 0;
    for (size_t size; (size = read_piece(stream, offset)) > 0;) {
        offset += size;
        assert_true(store.bytes <= 3 * offset + EXD_MIB / 2);
        if (offset > EXD_MIB / 4 + PIECE && store.bytes < file.status.size)
            assert_true(store.pending > 0);
    }
    assert_int_equal(offset, file.status.size);
    assert_int_equal(store.bytes, file.status.size);
    assert_in_range(store.requests, 8, 16);
    stream->close(stream);
}

static void many_streams_have_small_blocks_and_end_their_requests(void **state) {
    exd_byte_stream *streams[STREAMS];
    for (size_t i = 0; i < STREAMS; i++) streams[i] = open_file();
    for (uint64_t offset = 0; offset < 8 * EXD_MIB;) offset += read_piece(streams[0], offset);
    assert_int_equal(store.largest, EXD_MIB);
    assert_int_equal(store.pending, STREAMS - 1 + 2);
    for (size_t i = 0; i < STREAMS; i++) streams[i]->close(streams[i]);
    assert_int_equal(store.pending, 0);
}

static void a_failed_read_skips_nothing(void **state) {
    exd_byte_stream *stream = open_file();
    uint8_t byte;
    size_t size;
    store.fails = true;
    assert_error(stream->read(stream, (exd_block){.data = &byte, .capacity = 1}, &size),
                 EXD_INTERNAL, "the store failed");
    store.fails = false;
    assert_int_equal(read_piece(stream, 0), PIECE);
    stream->close(stream);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(requests_stay_ahead_in_proportion_to_what_is_read, start),
        cmocka_unit_test_setup(many_streams_have_small_blocks_and_end_their_requests, start),
        cmocka_unit_test_setup(a_failed_read_skips_nothing, start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
