/* One bad record costs one record: a damaged file gives exactly its intact records. */
#include "support/readings.h"
#include "support/testing.h"
#include "support/tfrecords.h"

static test_reading last;
static const exd_records *const records = &last.input.records;
static exd_buffer file;

static int start_empty(void **state) {
    file.size = 0;
    return 0;
}

static void read_file(void) {
    test_reading_clear(&last);
    assert_no_error(test_read(TEST_TFRECORD, exd_buffer_span(&file), &test_no_limits, &last));
    assert_true(test_stream_agrees(exd_buffer_span(&file), &last.input, 1 + file.size / 97));
}

static void append_frames(size_t count) {
    while (count-- > 0) test_append_frame(&file, exd_span_of("a record"));
}

static void check_one_entry(size_t good_count, exd_code code, const char *words) {
    read_file();
    assert_int_equal(records->damage_count, 1);
    assert_int_equal(records->count, good_count + 1);
    assert_error(exd_error_copy(records->damage[0]), (int)code, words);
}

/* The announced end falls before, on and after every boundary, and past the end of the file. */
static void a_torn_record_keeps_those_written_after_it(void **state) {
    for (size_t announced = 10; announced < 200; announced++) {
        file.size = 0;
        append_frames(2);
        test_append_header(&file, announced);
        test_append(&file, exd_span_of("torn"));
        append_frames(5);
        check_one_entry(7, EXD_CORRUPT_FILE, "record 2: the record at offset 48 is torn");
        assert_int_equal(records->damage[0]->location.size, 16);
    }
}

static void an_oversized_header_costs_no_other_record(void **state) {
    static const uint64_t lengths[] = {EXD_MAX_RECORD_BYTES + 1, UINT64_C(1) << 40, UINT64_MAX};
    for (size_t i = 0; i < EXD_COUNT_OF(lengths); i++) {
        file.size = 0;
        append_frames(3);
        test_append_header(&file, lengths[i]);
        check_one_entry(3, EXD_TRUNCATED_FILE, "whose header announces");
        append_frames(2);
        check_one_entry(5, EXD_CORRUPT_FILE, "its header announces");
    }
}

static void a_flipped_bit_in_a_record_that_holds_a_file_costs_that_record(void **state) {
    append_frames(3);
    exd_buffer inner = file;
    file = (exd_buffer){0};
    for (int i = 0; i < 3; i++) test_append_frame(&file, exd_buffer_span(&inner));
    for (size_t bit = 0; bit < 8 * file.size; bit++) {
        file.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        check_one_entry(2, EXD_CORRUPT_FILE, "fails its checksum");
        assert_int_equal(records->damage[0]->location.size, inner.size + 16);
        file.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    exd_buffer_clear(&inner);
}

static void a_bad_record_and_a_bad_header_after_it_are_two(void **state) {
    append_frames(4);
    memset(file.data + 24 + 18, 0, 16);
    read_file();
    assert_true(records->count == 4 && records->damage_count == 2);
    assert_true(exd_span_is(records->spans[3], "a record"));
}

/* Each large header is followed by a good record, so each is met where a record should start, and
 * checking each on its own would take about a terabyte of checksums. */
static void overlapping_torn_records_take_linear_time(void **state) {
    enum { PAIRS = 200000, PAIR = 12 + 24 };
    for (size_t i = 0; i < PAIRS; i++) {
        test_append_header(&file, (PAIRS - i) * PAIR - 16);
        append_frames(1);
    }
    read_file();
    assert_true(records->count == 2 * PAIRS && records->damage_count == PAIRS);
}

/* ---- Any mix of faults ---- */

static void insert(size_t at, exd_span bytes) {
    assert_true(exd_buffer_reserve(&file, bytes.size + 1));
    memmove(file.data + at + bytes.size, file.data + at, file.size - at);
    memcpy(file.data + at, bytes.data, bytes.size);
    file.size += bytes.size;
}

static void spoil(uint64_t *seed, exd_span other) {
    if (file.size == 0) return;
    const size_t at = test_random_below(seed, file.size);
    const size_t size = test_random_below(seed, exd_size_min(file.size - at, 400));
    const size_t from = test_random_below(seed, other.size);
    switch (test_random_below(seed, 9)) {
    case 0: file.size = at; break;
    case 1:
    case 2: file.data[at] ^= (uint8_t)(1 << test_random_below(seed, 8)); break;
    case 3:
    case 4: memset(file.data + at, 0, size); break;
    case 5:
    case 6:
        file.size -= size;
        memmove(file.data + at, file.data + at + size, file.size - at);
        break;
    default: insert(at, (exd_span){other.data + from, test_random_below(seed, other.size - from)});
    }
}

static bool holds(const uint8_t *bytes, size_t size) {
    const uint32_t crc = test_crc32c((exd_span){bytes, size});
    return (crc >> 15 | crc << 17) + 0xa282ead8 == exd_load32(bytes + size);
}

/* The oracle tries every offset. Two intact records can share bytes, and then the first counts. */
static size_t next_intact(size_t at) {
    for (; at + 16 <= file.size; at++) {
        const uint64_t length = exd_load64(file.data + at);
        if (length <= file.size - at - 16 && holds(file.data + at, 8) &&
            holds(file.data + at + 12, length)) {
            return at;
        }
    }
    return SIZE_MAX;
}

/* Only a file with no intact record may be taken for another format. */
static bool is_refused(void) {
    test_reading_clear(&last);
    exd_error *error = test_read(TEST_TFRECORD, exd_buffer_span(&file), &test_no_limits, &last);
    const bool is_other_format = test_is_other_format(error);
    exd_error_free(error);
    return is_other_format && next_intact(0) == SIZE_MAX;
}

static void check_exactly_the_intact_records(void) {
    if (is_refused()) return;
    read_file();
    size_t at = 0, intact = next_intact(0), damage_seen = 0;
    for (size_t i = 0; i < records->count; i++) {
        assert_int_equal(records->origins[i].offset, at);
        if (i == exd_next_damaged(records, damage_seen)) {
            at += (size_t)records->damage[damage_seen++]->location.size;
            continue;
        }
        assert_int_equal(at, intact);
        at += records->spans[i].size + 16;
        intact = next_intact(at);
    }
    assert_int_equal(at, file.size);
    assert_int_equal(intact, SIZE_MAX);
}

static void exactly_the_intact_records_come_out(void **state) {
    static const size_t longest[] = {1, 4, 40, 600};
    exd_buffer other = {0};
    for (uint64_t round = 0, seed = 12; round < 4000; round++) {
        file.size = other.size = 0;
        test_append_frames(&file, &seed, 30, longest[round % 4]);
        test_append_frames(&other, &seed, 10, longest[round / 4 % 4]);
        for (size_t left = 1 + test_random_below(&seed, 6); left > 0; left--)
            spoil(&seed, exd_buffer_span(&other));
        check_exactly_the_intact_records();
    }
    exd_buffer_clear(&other);
}

/* ---- Other formats ---- */

static void no_part_of_a_packed_file_is_returned(void **state) {
    static const struct {
        exd_span start;
        const char *name;
    } packings[] = {
        {EXD_BYTES("\0\0\0\x48\0\0\0\x4a\xf0\x39"), "Hadoop's LZ4"},
        {EXD_BYTES("\xff\x06\0\0sNaPpY\1\x4c\0\0...."), "Snappy data"},
    };
    for (size_t i = 0; i < EXD_COUNT_OF(packings); i++) {
        file.size = 0;
        test_append(&file, packings[i].start);
        append_frames(3);
        test_reading_clear(&last);
        assert_error(test_read(TEST_TFRECORD, exd_buffer_span(&file), &test_no_limits, &last),
                     EXD_UNSUPPORTED_MEDIA_TYPE, packings[i].name);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_torn_record_keeps_those_written_after_it, start_empty),
        cmocka_unit_test_setup(an_oversized_header_costs_no_other_record, start_empty),
        cmocka_unit_test_setup(a_flipped_bit_in_a_record_that_holds_a_file_costs_that_record,
                               start_empty),
        cmocka_unit_test_setup(a_bad_record_and_a_bad_header_after_it_are_two, start_empty),
        cmocka_unit_test_setup(overlapping_torn_records_take_linear_time, start_empty),
        cmocka_unit_test_setup(exactly_the_intact_records_come_out, start_empty),
        cmocka_unit_test_setup(no_part_of_a_packed_file_is_returned, start_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
