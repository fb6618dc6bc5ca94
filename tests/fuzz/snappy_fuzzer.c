/* Both streams of Snappy blocks, whole and in pieces, which must agree. */
#include "codec/inflate.h"
#include "codec/inflate_engine.h"
#include "fuzzer.h"

/* The engine is called directly, since an inflater would wait for far larger pieces. It needs only
 * a size and the start of its block to be in view together. */
enum { LEAST_PIECE = 9 };

static void check_pieces(exd_compression compression, exd_span input, exd_span expected,
                         exd_inflate_status expected_status) {
    const size_t piece_size = LEAST_PIECE + input.size % 61;
    void *state = exd_snappy_engine.create(compression, NULL);
    exd_inflate_status status = EXD_INFLATE_RUNNING;
    while (status == EXD_INFLATE_RUNNING) {
        uint8_t out[97];
        exd_span piece = {input.data, exd_size_min(piece_size, input.size)};
        const size_t size =
            exd_snappy_engine.step(state, &piece, (exd_block){out, sizeof out}, &status);
        exd_span_advance(&input, (size_t)(piece.data - input.data));
        require(exd_span_starts_with(expected, (exd_span){out, size}), "the bytes are the same");
        exd_span_advance(&expected, size);
    }
    require(expected.size == 0 && status == expected_status, "they end in the same way");
    exd_snappy_engine.destroy(state);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const exd_compression streams[] = {EXD_SNAPPY, EXD_HADOOP_SNAPPY};
    const exd_span input = {data, size};
    for (size_t i = 0; i < EXD_COUNT_OF(streams); i++) {
        exd_buffer whole = {0};
        exd_inflate_status status;
        require(!exd_inflate_all(streams[i], input, SIZE_MAX, &whole, &status), "there is memory");
        require(whole.size <= 22 * size, "Snappy inflates at most 22-fold");
        check_pieces(streams[i], input, exd_buffer_span(&whole), status);
        exd_buffer_clear(&whole);
    }
    return 0;
}
