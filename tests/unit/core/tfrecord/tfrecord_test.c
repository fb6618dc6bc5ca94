/* Plain TFRecord files and their damage, as whole bodies and as streams. */
#include <stdio.h>
#include <stdlib.h>

#include "support/readings.h"
#include "support/testing.h"
#include "support/tfrecords.h"
#include "tfrecord/frame.h"

static test_reading last;
static const exd_records *const records = &last.input.records;
static exd_buffer file;

static int start_empty(void **state) {
    file.size = 0;
    return 0;
}

static void read_whole(exd_span bytes) {
    test_reading_clear(&last);
    assert_no_error(test_read(TEST_TFRECORD, bytes, &test_no_limits, &last));
}

static void read_both_ways(exd_span bytes) {
    read_whole(bytes);
    assert_true(test_stream_agrees(bytes, &last.input, 7));
}

static void check_damage(size_t entry, size_t record, size_t offset, size_t size) {
    assert_true(entry < records->damage_count);
    exd_location location = records->damage[entry]->location;
    assert_int_equal(location.record, record);
    assert_int_equal(location.offset, offset);
    assert_int_equal(location.size, size);
    assert_int_equal(records->spans[record].size, 0);
}

static void records_stay_where_they_lie(void **state) {
    read_both_ways(exd_span_of(""));
    assert_int_equal(records->count, 0);
    test_append_frame(&file, exd_span_of("first"));
    test_append_frame(&file, exd_span_of(""));
    read_both_ways(exd_buffer_span(&file));
    assert_true(records->count == 2 && records->damage_count == 0);
    assert_true(exd_span_is(records->spans[0], "first") && records->spans[1].size == 0);
    assert_ptr_equal(records->spans[0].data, last.body.data + 12);
    assert_int_equal(records->origins[1].offset, 21);
    assert_int_equal(last.input.format.compression, EXD_UNCOMPRESSED);
}

static void a_good_header_beats_any_other_signature(void **state) {
    static const uint8_t zeros[0x088b1f];
    static const size_t lengths[] = {'{', 0x0178, 0x9c78, 0x088b1f};
    for (size_t i = 0; i < EXD_COUNT_OF(lengths); i++) {
        file.size = 0;
        test_append_frame(&file, (exd_span){zeros, lengths[i]});
        test_reading_clear(&last);
        assert_no_error(test_read(NULL, exd_buffer_span(&file), &test_no_limits, &last));
        assert_true(records->count == 1 && records->spans[0].size == lengths[i]);
    }
}

/* The file, with one bit flipped, must give all that `good` has but the record around that bit. */
static void check_flip(const exd_records *good, size_t bit) {
    file.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    exd_buffer body = file;
    body.is_borrowed = true;
    const exd_request_format *format;
    test_reading_clear(&last);
    assert_no_error(exd_request_format_for(TEST_TFRECORD, &format));
    assert_no_error(exd_input_read(&last.input, format, &body, &test_no_limits));
    assert_int_equal(records->count, good->count);
    assert_int_equal(records->damage_count, 1);
    for (size_t i = 0; i < good->count; i++) {
        size_t offset = (size_t)good->origins[i].offset, size = good->spans[i].size + 16;
        if (bit / 8 >= offset && bit / 8 < offset + size) {
            check_damage(0, i, offset, size);
        } else if (records->spans[i].data != file.data + offset + 12 ||
                   records->spans[i].size != good->spans[i].size) {
            fail_msg("flipping bit %zu changed record %zu", bit, i);
        }
    }
    assert_int_equal(records->damage[0]->code, EXD_CORRUPT_FILE);
    file.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
}

static void any_flipped_bit_costs_one_record(void **state) {
    /* These first lengths are a zlib header, or one bit from one. */
    static const size_t lengths[] = {0, 0x0178, 0x01f8, 0x0078};
    uint64_t seed = 1;
    for (size_t i = 0; i < EXD_COUNT_OF(lengths); i++) {
        exd_buffer first = {0};
        file.size = 0;
        test_append_random(&first, &seed, lengths[i]);
        test_append_frame(&file, exd_buffer_span(&first));
        test_append_frames(&file, &seed, 6, 100);
        test_reading good;
        assert_no_error(test_read(TEST_TFRECORD, exd_buffer_span(&file), &test_no_limits, &good));
        for (size_t bit = 0; bit < 8 * file.size; bit++) check_flip(&good.input.records, bit);
        test_reading_clear(&good);
        exd_buffer_clear(&first);
    }
}

static void any_flipped_bit_of_a_real_file_costs_one_record(void **state) {
    const char *folder = getenv("EXAMPLED_REAL_DATA");
    if (!folder || !*folder) {
        print_message("skipped: EXAMPLED_REAL_DATA is not set\n");
        skip();
    }
    char path[4096];
    snprintf(path, sizeof path, "%s/taxi_drift.tfrecord.gz", folder);
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    assert_true(exd_buffer_reserve(&file, EXD_MIB));
    file.size = fread(file.data, 1, EXD_MIB, stream);
    fclose(stream);

    test_reading good;
    assert_no_error(test_read(TEST_TFRECORD, exd_buffer_span(&file), &test_no_limits, &good));
    assert_true(good.input.records.count == 9988 && good.input.records.damage_count == 0);
    file.size = 0;
    test_append(&file, exd_buffer_span(&good.body));
    for (uint64_t round = 0, seed = 2; round < 1000; round++) {
        check_flip(&good.input.records, test_random_below(&seed, 8 * file.size));
    }
    test_reading_clear(&good);
}

static void a_cut_file_gives_its_whole_records_and_one_entry(void **state) {
    enum { FRAME = 16 + 8 };
    for (int i = 0; i < 3; i++) test_append_frame(&file, exd_span_of("a record"));
    for (size_t cut = 0; cut <= file.size; cut++) {
        size_t whole = cut / FRAME, left = cut % FRAME;
        read_both_ways((exd_span){file.data, cut});
        assert_int_equal(records->count, whole + (left > 0));
        assert_int_equal(records->damage_count, left > 0);
        if (left == 0) continue;
        check_damage(0, whole, whole * FRAME, left);
        assert_error(exd_error_copy(records->damage[0]), EXD_TRUNCATED_FILE, "cut short");
    }
    test_append_header(&file, UINT64_MAX);
    read_both_ways(exd_buffer_span(&file));
    check_damage(0, 3, 3 * FRAME, 12);
}

/* Checking each of these headers on its own would take about a terabyte of checksums. */
static void false_headers_neither_slow_the_search_nor_hide_records(void **state) {
    enum { HEADERS = 600000, GOOD = 2000 };
    uint64_t seed = 3;
    test_append(&file, exd_span_of("\1"));
    for (size_t i = 0; i < HEADERS; i++) {
        test_append_header(&file, 12 * (HEADERS - i) + test_random_below(&seed, 2000000));
    }
    test_append_frames(&file, &seed, GOOD, 2000);
    read_whole(exd_buffer_span(&file));
    assert_true(records->count == 1 + GOOD && records->damage_count == 1);
    check_damage(0, 0, 0, 1 + 12 * HEADERS);
    assert_true(test_stream_agrees(exd_buffer_span(&file), &last.input, 1000));
}

static void spoil(uint64_t *seed) {
    size_t at = test_random_below(seed, file.size);
    size_t size = test_random_below(seed, exd_size_min(file.size - at, 3000));
    switch (test_random_below(seed, 3)) {
    case 0: file.data[at] ^= 0x10; break;
    case 1: memset(file.data + at, 0, size); break;
    default: file.size -= size; memmove(file.data + at, file.data + at + size, file.size - at);
    }
}

static void streams_equal_whole_bodies_for_any_read_size(void **state) {
    static const size_t longest[] = {10, 1000, 20000, 700000}, counts[] = {100, 300, 40, 3};
    for (uint64_t round = 0, seed = 4; round < 96; round++) {
        file.size = 0;
        test_append_frames(&file, &seed, counts[round % 4], longest[round % 4]);
        for (size_t left = test_random_below(&seed, 4); left > 0; left--) spoil(&seed);
        exd_buffer plain = file;
        file = (exd_buffer){0};
        test_append_compressed(&file, exd_buffer_span(&plain), (exd_compression)(round / 4 % 4));
        exd_buffer_clear(&plain);
        if (test_random_below(&seed, 2)) spoil(&seed);

        test_reading_clear(&last);
        exd_error *refusal =
            test_read(TEST_TFRECORD, exd_buffer_span(&file), &test_no_limits, &last);
        const bool is_other_format = test_is_other_format(refusal);
        assert_true(!refusal || is_other_format);
        exd_error_free(refusal);
        for (size_t most = 3; !is_other_format && most < EXD_MIB; most *= 500) {
            assert_true(test_stream_agrees(exd_buffer_span(&file), &last.input,
                                           1 + test_random_below(&seed, most)));
        }
    }
}

static void reading_stops_at_the_limits(void **state) {
    for (size_t i = 0; i < 5; i++) {
        test_append_frame(&file, exd_span_of("a record"));
        file.data[file.size - 1] ^= i > 0;
    }
    exd_input_limits limits = {.max_records = 3, .max_damage = 1};
    test_reading_clear(&last);
    assert_no_error(test_read(TEST_TFRECORD, exd_buffer_span(&file), &limits, &last));
    assert_true(records->count == 3 && records->damage_count == 2);
    limits.max_damage++;
    test_reading_clear(&last);
    assert_error(test_read(TEST_TFRECORD, exd_buffer_span(&file), &limits, &last),
                 EXD_LIMIT_EXCEEDED, "max_records");
}

static void one_record_is_read_at_an_offset(void **state) {
    const exd_origin origin = {"a", .record = 7, .offset = 100};
    test_append_frame(&file, exd_span_of("a record"));
    test_append_frame(&file, exd_span_of(""));
    for (size_t size = 0; size <= file.size; size++) {
        const exd_frame frame = exd_frame_read(test_before_guard_page(file.data, size), origin);
        if (size == 24) {
            assert_true(!frame.damage && exd_span_is(frame.record, "a record"));
        } else {
            assert_string_equal(frame.damage->location.file, "a");
            assert_error(frame.damage, EXD_CORRUPT_FILE, "record 7: ");
        }
    }
    for (size_t bit = 0; bit < 8 * 24; bit++) {
        file.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        assert_error(exd_frame_read((exd_span){file.data, 24}, origin).damage, EXD_CORRUPT_FILE,
                     "at offset 100 fails its checksum");
        file.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(records_stay_where_they_lie, start_empty),
        cmocka_unit_test_setup(a_good_header_beats_any_other_signature, start_empty),
        cmocka_unit_test_setup(any_flipped_bit_costs_one_record, start_empty),
        cmocka_unit_test_setup(any_flipped_bit_of_a_real_file_costs_one_record, start_empty),
        cmocka_unit_test_setup(a_cut_file_gives_its_whole_records_and_one_entry, start_empty),
        cmocka_unit_test_setup(false_headers_neither_slow_the_search_nor_hide_records, start_empty),
        cmocka_unit_test_setup(streams_equal_whole_bodies_for_any_read_size, start_empty),
        cmocka_unit_test_setup(reading_stops_at_the_limits, start_empty),
        cmocka_unit_test_setup(one_record_is_read_at_an_offset, start_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
