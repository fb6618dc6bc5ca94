/* zlib's checksum, which ISA-L would take with loads past the end of the bytes on arm64. */
#include "codec/inflate.h"
#include "codec/inflate_zlib.h"
#include "support/testing.h"
#include "support/tfrecords.h"

static uint8_t bytes[4 * EXD_INFLATE_MARGIN];

static int fill(void **state) {
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (uint8_t)(i * 7);
    return 0;
}

static void the_checksum_reads_only_its_bytes(void **state) {
    uint32_t sum = 1, sum_of_sums = 0;
    for (size_t size = 0; size < 200; size++) {
        assert_int_equal(exd_adler32(1, test_before_guard_page(bytes, size)),
                         sum_of_sums << 16 | sum);
        sum = (sum + bytes[size]) % 65521;
        sum_of_sums = (sum_of_sums + sum) % 65521;
    }
}

static void an_inflater_reads_only_within_its_output(void **state) {
    exd_buffer stream = {0};
    test_append_compressed(&stream, (exd_span){bytes, sizeof bytes}, EXD_ZLIB);
    exd_span input = exd_buffer_span(&stream);
    uint8_t *out = (uint8_t *)test_before_guard_page(bytes, EXD_INFLATE_MARGIN).data;
    exd_inflater *inflater = exd_inflater_new(EXD_ZLIB, NULL);
    size_t total = 0;
    while (exd_inflater_status(inflater) == EXD_INFLATE_RUNNING)
        total += exd_inflate_some(inflater, &input, true, out, EXD_INFLATE_MARGIN);
    assert_int_equal(exd_inflater_status(inflater), EXD_INFLATE_DONE);
    assert_int_equal(total, sizeof bytes);
    exd_inflater_free(inflater);
    exd_buffer_clear(&stream);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_checksum_reads_only_its_bytes),
        cmocka_unit_test(an_inflater_reads_only_within_its_output),
    };
    return cmocka_run_group_tests(tests, fill, NULL);
}
