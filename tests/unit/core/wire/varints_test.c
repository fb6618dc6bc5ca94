#include "support/emulated.h"
#include "support/testing.h"
#include "wire/varints.h"

enum { FRONT = 9, MOST_VALUES = 400, MOST_BYTES = MOST_VALUES * EXD_MAX_VARINT_SIZE };

static void check_reader(exd_varint_reader read, exd_span run, const uint64_t *expected,
                         size_t count) {
    static int64_t found[MOST_BYTES + EXD_VARINT_SLACK + 1];
    int64_t *past_slack = &found[exd_count_varints(run) + EXD_VARINT_SLACK];
    *past_slack = 12345;
    assert_int_equal(read(run, found), count);
    assert_int_equal(*past_slack, 12345);
    if (count == EXD_BAD_VARINTS) return;
    assert_int_equal(exd_count_varints(run), count);
    assert_memory_equal(found, expected, count * sizeof *found);
}

/* Holds each reader to exd_take_varint(), on a run that ends at a guard page. */
static void check_readers(const uint8_t *bytes_with_front, size_t size) {
    exd_span run = test_before_guard_page(bytes_with_front, FRONT + size);
    exd_span_advance(&run, FRONT);
    static uint64_t expected[MOST_BYTES];
    size_t count = 0;
    for (exd_span rest = run; rest.size > 0 && count != EXD_BAD_VARINTS;)
        count = exd_take_varint(&rest, &expected[count]) ? EXD_BAD_VARINTS : count + 1;

    check_reader(exd_read_varints_portable, run, expected, count);
    for (exd_cpu cpu = exd_cpu_best(); cpu != EXD_CPU_PORTABLE; cpu = exd_cpu_below(cpu))
        check_reader(exd_varint_reader_for(cpu), run, expected, count);
#ifdef __x86_64__
    check_reader(test_read_varints_avx512, run, expected, count);
#endif
}

/* Varints of up to `longest` random bytes, among stretches of one-byte ones. */
static size_t write_random_run(uint64_t *seed, size_t longest, uint8_t *out) {
    size_t size = 0;
    bool is_short_stretch = false;
    for (size_t left = test_random_below(seed, MOST_VALUES); left > 0; left--) {
        is_short_stretch ^= test_random_below(seed, 50) == 0;
        for (size_t more = is_short_stretch ? 0 : test_random_below(seed, longest); more > 0;
             more--)
            out[size++] = (uint8_t)(test_random(seed) | 0x80);
        out[size++] = test_random(seed) & 0x7f;
    }
    return size;
}

static void readers_match_the_plain_loop(void **state) {
    uint8_t bytes[FRONT + MOST_BYTES];
    for (uint64_t round = 0, seed = 1; round < 2000; round++) {
        memset(bytes, (int)(round & 0xff), FRONT);
        check_readers(bytes,
                      write_random_run(&seed, 1 + round % EXD_MAX_VARINT_SIZE, bytes + FRONT));
    }
}

static void runs_cut_at_any_byte_are_read_or_refused(void **state) {
    uint8_t bytes[FRONT + MOST_BYTES] = {0};
    for (uint64_t longest = 1, seed = 2; longest <= EXD_MAX_VARINT_SIZE; longest++) {
        const size_t size = write_random_run(&seed, longest, bytes + FRONT);
        for (size_t cut = 0; cut <= size; cut++) check_readers(bytes, cut);
    }
}

static void one_longer_value_is_read_anywhere_among_short_ones(void **state) {
    uint8_t bytes[FRONT + 200] = {0};
    for (size_t size = 2; size <= 6; size++) {
        for (size_t at = FRONT; at + size <= sizeof bytes; at++) {
            for (size_t j = FRONT; j < sizeof bytes; j++) bytes[j] = (uint8_t)(j * 37 % 128);
            for (size_t j = 0; j + 1 < size; j++) bytes[at + j] |= 0x80;
            for (size_t end = at + size; end <= sizeof bytes && end <= at + 40; end++)
                check_readers(bytes, end - FRONT);
        }
    }
}

static void long_varints_are_judged_alike_at_any_position(void **state) {
    static const size_t continuing[] = {8, 9, 10, 11, 40, 300};
    uint8_t bytes[FRONT + 600];
    for (size_t i = 0; i < EXD_COUNT_OF(continuing); i++) {
        for (size_t at = 0; at < 280; at++) {
            for (size_t j = 0; j < sizeof bytes; j++) bytes[j] = j % 3 ? 0x01 : 0x81;
            memset(bytes + FRONT + at, 0xff, continuing[i]);
            check_readers(bytes, sizeof bytes - FRONT);
        }
    }
}

static void padding_ends_at_the_first_value_that_differs(void **state) {
    const exd_span padding = test_varint((uint64_t)-100);
    uint8_t bytes[FRONT + 40 * EXD_MAX_VARINT_SIZE] = {0};
    for (size_t at = FRONT; at < sizeof bytes; at += padding.size)
        memcpy(bytes + at, padding.data, padding.size);
    for (size_t at = FRONT; at < sizeof bytes; at++) {
        check_readers(bytes, at - FRONT);
        for (unsigned bit = 0; bit < 8; bit += 7) {
            bytes[at] ^= (uint8_t)(1U << bit);
            check_readers(bytes, sizeof bytes - FRONT);
            bytes[at] ^= (uint8_t)(1U << bit);
        }
    }
}

static void padding_is_read_after_any_number_of_values(void **state) {
    const exd_span padding = test_varint((uint64_t)-1);
    uint8_t bytes[FRONT + 130 + 20 * EXD_MAX_VARINT_SIZE];
    for (size_t before = 0; before <= 130; before++) {
        memset(bytes, 7, FRONT + before);
        uint8_t *end = bytes + FRONT + before;
        for (size_t count = 0; count < 20; count++) {
            end = mempcpy(end, padding.data, padding.size);
            check_readers(bytes, (size_t)(end - bytes) - FRONT);
        }
    }
}

static void counting_does_not_wrap_in_a_long_segment(void **state) {
    static const uint8_t zeros[10000];
    for (size_t size = 0; size <= sizeof zeros; size++)
        assert_int_equal(exd_count_varints((exd_span){zeros, size}), size);
}

static void joined_varints_are_counted_before_any_position(void **state) {
    if (!exd_joining_varints_pays(exd_cpu_best())) {
        print_message("This CPU never joins varints.\n");
        skip();
    }
    static uint8_t bytes[EXD_MOST_COUNTED_BYTES + 32];
    static size_t positions[EXD_MOST_COUNTED_BYTES + 1], counts[EXD_MOST_COUNTED_BYTES + 1];
    uint64_t seed = 3;
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (uint8_t)test_random(&seed);
    for (size_t i = 0; i < EXD_COUNT_OF(positions); i++) positions[i] = i;
    exd_count_varints_before(bytes, positions, EXD_COUNT_OF(positions), counts);
    for (size_t i = 0, expected = 0; i < EXD_COUNT_OF(positions); expected += bytes[i++] < 0x80)
        assert_int_equal(counts[i], expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(readers_match_the_plain_loop),
        cmocka_unit_test(runs_cut_at_any_byte_are_read_or_refused),
        cmocka_unit_test(one_longer_value_is_read_anywhere_among_short_ones),
        cmocka_unit_test(long_varints_are_judged_alike_at_any_position),
        cmocka_unit_test(counting_does_not_wrap_in_a_long_segment),
        cmocka_unit_test(joined_varints_are_counted_before_any_position),
        cmocka_unit_test(padding_ends_at_the_first_value_that_differs),
        cmocka_unit_test(padding_is_read_after_any_number_of_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
