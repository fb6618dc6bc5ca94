/* Compressed TFRecord files and Content-Encoding. */
#include <isa-l/crc.h>

#include "support/readings.h"
#include "support/testing.h"
#include "support/tfrecords.h"

enum { RECORDS = 12 };

static test_reading last;
static const exd_records *const records = &last.input.records;
static exd_buffer plain, file;

static int start_plain(void **state) {
    uint64_t seed = 1;
    plain.size = file.size = 0;
    test_append_frames(&plain, &seed, RECORDS, 100);
    return 0;
}

static void read_both_ways(exd_span bytes) {
    test_reading_clear(&last);
    assert_no_error(test_read(TEST_TFRECORD, bytes, &test_no_limits, &last));
    assert_true(test_stream_agrees(bytes, &last.input, 5));
}

static bool is_other_format(exd_span bytes) {
    test_reading_clear(&last);
    exd_error *error = test_read(TEST_TFRECORD, bytes, &test_no_limits, &last);
    const bool is_refused = test_is_other_format(error);
    exd_error_free(error);
    return is_refused;
}

static void check_last_entry(exd_code code, const char *words) {
    assert_int_equal(records->damage_count, 1);
    assert_int_equal(records->damage[0]->location.record, records->count - 1);
    assert_error(exd_error_copy(records->damage[0]), (int)code, words);
}

/* With a name and a header checksum, which ISA-L misreads if they come in pieces. */
static void append_named_member(exd_span bytes) {
    static const uint8_t header[] = "\x1f\x8b\x08\x0a\0\0\0\0\0\3part-00000";
    uint16_t checksum = (uint16_t)crc32_gzip_refl(0, header, sizeof header);
    exd_buffer member = {0};
    test_append_compressed(&member, bytes, EXD_GZIP);
    test_append(&file, (exd_span){header, sizeof header});
    test_append(&file, (exd_span){(const uint8_t *)&checksum, sizeof checksum});
    test_append(&file, (exd_span){member.data + 10, member.size - 10});
    exd_buffer_clear(&member);
}

static void gzip_members_may_split_records_anywhere(void **state) {
    enum { COPIES = 300 };
    uint64_t seed = 2;
    for (size_t i = 0; i < COPIES; i++) {
        for (exd_span rest = exd_buffer_span(&plain); rest.size > 0;) {
            append_named_member(exd_span_take(&rest, test_random_below(&seed, rest.size + 1)));
        }
    }
    assert_true(file.size > 4 * EXD_INFLATE_MARGIN);
    read_both_ways(exd_buffer_span(&file));
    assert_true(records->count == COPIES * RECORDS && records->damage_count == 0);
    assert_int_equal(last.input.format.compression, EXD_GZIP);
}

static void a_cut_stream_gives_its_whole_records_and_one_entry(void **state) {
    for (exd_compression compression = EXD_GZIP; compression <= EXD_ZSTD; compression++) {
        file.size = 0;
        test_append_compressed(&file, exd_buffer_span(&plain), compression);
        read_both_ways(exd_buffer_span(&file));
        assert_true(records->count == RECORDS && records->damage_count == 0);
        for (size_t cut = 1; cut < file.size; cut++) {
            read_both_ways((exd_span){file.data, cut});
            check_last_entry(EXD_TRUNCATED_FILE, "cut short");
        }
        assert_int_equal(records->count, RECORDS + 1);
    }
}

static void what_follows_a_stream_is_reported(void **state) {
    for (exd_compression compression = EXD_GZIP; compression <= EXD_ZSTD; compression++) {
        file.size = 0;
        test_append_compressed(&file, exd_buffer_span(&plain), compression);
        file.data[file.size - 1] ^= 1;
        read_both_ways(exd_buffer_span(&file));
        check_last_entry(EXD_CORRUPT_FILE, "stream fails its checksum");
        file.data[file.size - 1] ^= 1;
        for (int extra = 0; extra < 12; extra++) {
            test_append(&file, exd_span_of("\n"));
            read_both_ways(exd_buffer_span(&file));
            assert_int_equal(records->count, RECORDS + 1);
            check_last_entry(EXD_CORRUPT_FILE, "is followed by bytes");
        }
    }
}

static void check_every_flip(exd_compression compression) {
    file.size = 0;
    test_append_compressed(&file, exd_buffer_span(&plain), compression);
    for (size_t bit = 0; bit < 8 * file.size; bit++) {
        file.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        const bool is_refused = is_other_format(exd_buffer_span(&file));
        if (!is_refused) read_both_ways(exd_buffer_span(&file));
        assert_true(is_refused || records->damage_count > 0 || records->count == RECORDS);
        for (size_t i = 0; i < records->count; i++) {
            exd_span record = records->spans[i];
            assert_true(record.size == 0 ||
                        memmem(plain.data, plain.size, record.data, record.size));
        }
        file.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
}

static void no_flipped_bit_passes_a_wrong_record_or_loses_one_silently(void **state) {
    check_every_flip(EXD_GZIP);
    check_every_flip(EXD_ZSTD);
}

/* Blocks are reused between requests, so a byte that was counted but never written would leak. */
static void damage_never_exposes_what_the_buffer_held(void **state) {
    static const uint8_t zeros[60000], header[] = {0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3};
    static const uint8_t stored_block[] = {0, 0x60, 0xea, 0x9f, 0x15}; /* Of 60,000 bytes. */
    /* A block with the fixed codes: a match of 258 bytes at distance code 30, which is unused. */
    static const uint8_t bad_block[32] = {0x1b, 0x7d};
    test_append(&file, (exd_span){header, sizeof header});
    for (int i = 0; i < 2; i++) {
        test_append(&file, (exd_span){stored_block, sizeof stored_block});
        test_append(&file, (exd_span){zeros, sizeof zeros});
    }
    test_append(&file, (exd_span){bad_block, sizeof bad_block});

    exd_buffer out = {0};
    exd_inflate_status status;
    assert_true(exd_buffer_set_capacity(&out, EXD_MIB));
    memset(out.data, 'x', out.capacity);
    assert_no_error(exd_inflate_all(EXD_GZIP, exd_buffer_span(&file), SIZE_MAX, &out, &status));
    assert_true(status == EXD_INFLATE_BAD_DATA && out.size >= 2 * sizeof zeros);
    assert_null(memchr(out.data, 'x', out.size));
    exd_buffer_clear(&out);
}

static void compressed_text_is_named(void **state) {
    test_append_compressed(&file, exd_span_of("age,name\n41,Ada\n"), EXD_GZIP);
    test_reading_clear(&last);
    assert_error(test_read(TEST_TFRECORD, exd_buffer_span(&file), &test_no_limits, &last),
                 EXD_CORRUPT_FILE, "once inflated, it looks like CSV");
}

/* Undoes the encoding of `file` within a budget, and gives the size that results. */
static exd_error *decode_content(exd_compression compression, size_t max_inflated_bytes,
                                 size_t memory, size_t *size) {
    exd_budget *budget = exd_budget_new(memory, 0);
    exd_account *account = exd_account_new(budget);
    exd_buffer body = {.account = account};
    test_append(&body, exd_buffer_span(&file));
    exd_error *error = exd_input_inflate(
        &body, compression, &(exd_input_limits){.max_inflated_bytes = max_inflated_bytes});
    *size = body.size;
    exd_buffer_clear(&body);
    exd_account_free(account);
    exd_budget_free(budget);
    return error;
}

static void a_content_encoding_must_be_whole(void **state) {
    for (exd_compression each = EXD_GZIP; each <= EXD_ZSTD; each++) {
        size_t size;
        file.size = 0;
        test_append_compressed(&file, exd_buffer_span(&plain), each);
        assert_no_error(decode_content(each, plain.size, EXD_GIB, &size));
        assert_int_equal(size, plain.size);
        assert_error(decode_content(each, plain.size - 1, EXD_GIB, &size), EXD_LIMIT_EXCEEDED,
                     "max_inflated_bytes");
        file.size--;
        assert_error(decode_content(each, SIZE_MAX, EXD_GIB, &size), EXD_INVALID_REQUEST,
                     "is cut short");
        file.data[0] = '{';
        assert_error(decode_content(each, SIZE_MAX, EXD_GIB, &size), EXD_INVALID_REQUEST,
                     "but the body is not");
    }
}

static void too_much_is_refused_without_being_held(void **state) {
    static const uint8_t zeros[EXD_MIB];
    static const exd_compression joinable[] = {EXD_GZIP, EXD_ZSTD};
    for (size_t i = 0; i < EXD_COUNT_OF(joinable); i++) {
        size_t size, all = 100 * sizeof zeros;
        for (file.size = size = 0; size < all; size += sizeof zeros)
            test_append_compressed(&file, (exd_span){zeros, sizeof zeros}, joinable[i]);
        assert_error(decode_content(joinable[i], all - 1, all / 2, &size), EXD_LIMIT_EXCEEDED,
                     "max_inflated_bytes");
        assert_no_error(decode_content(joinable[i], all, 2 * all, &size));
        assert_int_equal(size, all);
    }
}

static void a_zstd_window_is_charged(void **state) {
    /* A frame with a window of 1 GiB, and a last block of one byte. */
    test_append(&file, (exd_span)EXD_BYTES("\x28\xb5\x2f\xfd\x00\xa0\x09\x00\x00x"));
    size_t size;
    assert_error(decode_content(EXD_ZSTD, SIZE_MAX, EXD_GIB / 2, &size), EXD_LIMIT_EXCEEDED,
                 "memory");
    assert_no_error(decode_content(EXD_ZSTD, SIZE_MAX, 2 * EXD_GIB, &size));
    assert_int_equal(size, 1);
}

static void zstd_frames_may_split_records_and_be_skippable(void **state) {
    uint64_t seed = 3;
    for (exd_span rest = exd_buffer_span(&plain); rest.size > 0;) {
        test_append(&file, (exd_span)EXD_BYTES("\x53\x2a\x4d\x18\3\0\0\0abc"));
        test_append_compressed(&file, exd_span_take(&rest, test_random_below(&seed, rest.size + 1)),
                               EXD_ZSTD);
    }
    read_both_ways(exd_buffer_span(&file));
    assert_true(records->count == RECORDS && records->damage_count == 0);
    assert_int_equal(last.input.format.compression, EXD_ZSTD);
}

static void a_damaged_zstd_block_loses_none_before_it(void **state) {
    const uint32_t raw_block = (uint32_t)plain.size << 3;
    test_append(&file, (exd_span)EXD_BYTES("\x28\xb5\x2f\xfd\x00\x58"));
    test_append(&file, (exd_span){(const uint8_t *)&raw_block, 3});
    test_append(&file, exd_buffer_span(&plain));
    test_append(&file, (exd_span)EXD_BYTES("\x07\0\0")); /* A block of the reserved type. */
    read_both_ways(exd_buffer_span(&file));
    assert_int_equal(records->count, RECORDS + 1);
    check_last_entry(EXD_CORRUPT_FILE, "the zstd stream is damaged");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(gzip_members_may_split_records_anywhere, start_plain),
        cmocka_unit_test_setup(a_cut_stream_gives_its_whole_records_and_one_entry, start_plain),
        cmocka_unit_test_setup(what_follows_a_stream_is_reported, start_plain),
        cmocka_unit_test_setup(no_flipped_bit_passes_a_wrong_record_or_loses_one_silently,
                               start_plain),
        cmocka_unit_test_setup(damage_never_exposes_what_the_buffer_held, start_plain),
        cmocka_unit_test_setup(compressed_text_is_named, start_plain),
        cmocka_unit_test_setup(a_content_encoding_must_be_whole, start_plain),
        cmocka_unit_test_setup(a_zstd_window_is_charged, start_plain),
        cmocka_unit_test_setup(zstd_frames_may_split_records_and_be_skippable, start_plain),
        cmocka_unit_test_setup(a_damaged_zstd_block_loses_none_before_it, start_plain),
        cmocka_unit_test_setup(too_much_is_refused_without_being_held, start_plain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
