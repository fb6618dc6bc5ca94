/* Integers, floats and strings as text. tests/exhaustive samples all floats. */
#include <float.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "codec/decimal.h"
#include "codec/double_text.h"
#include "codec/float_text.h"
#include "codec/integer_text.h"
#include "json/text.h"
#include "json/writer.h"
#include "support/testing.h"

static void check_integer(int64_t value) {
    char expected[32];
    const int length = snprintf(expected, sizeof expected, "%" PRId64, value);
    char text[EXD_INTEGER_TEXT_CAPACITY];
    assert_int_equal(exd_integer_text(text, value) - text, length);
    assert_memory_equal(text, expected, (size_t)length);
}

static void integers_match_printf(void **state) {
    check_integer(INT64_MIN);
    check_integer(INT64_MAX);
    for (uint64_t power = 1; power < INT64_MAX; power *= 10) {
        for (int64_t value = (int64_t)power - 1; value <= (int64_t)power + 1; value++) {
            check_integer(value);
            check_integer(-value);
        }
    }
    uint64_t seed = 1;
    for (int i = 0; i < 100000; i++) check_integer((int64_t)test_random(&seed) >> i % 64);
}

static void floats_have_one_spelling(void **state) {
    const struct {
        float value;
        const char *text;
    } cases[] = {
        {.value = 0.0F, .text = "0.0"},
        {.value = -0.0F, .text = "-0.0"},
        {.value = 1.0F, .text = "1.0"},
        {.value = 0.1F, .text = "0.1"},
        {.value = -123.456F, .text = "-123.456"},
        {.value = 100.0F, .text = "100.0"},
        {.value = 0x1p24F, .text = "16777216.0"},
        {.value = 123456789.0F, .text = "123456790.0"},
        {.value = 1e9F, .text = "1e9"},
        {.value = 0.0001F, .text = "0.0001"},
        {.value = 0.000015F, .text = "1.5e-5"},
        {.value = FLT_MAX, .text = "3.4028235e38"},
        {.value = FLT_MIN, .text = "1.1754944e-38"},
        {.value = 0x1p-149F, .text = "1e-45"},
        {.value = NAN, .text = "NaN"},
        {.value = -INFINITY, .text = "-Infinity"},
        {.value = 7.038531e-26F,
         .text = "7.0385307e-26"}, /* The shorter text is another float, by way of a double. */
    };
    for (size_t i = 0; i < EXD_COUNT_OF(cases); i++) {
        char text[EXD_FLOAT_TEXT_CAPACITY];
        *exd_float_text(text, cases[i].value) = '\0';
        assert_string_equal(text, cases[i].text);
    }
}

/* Their rounding intervals are lopsided, and a sample would miss them. */
static void powers_of_two_read_back(void **state) {
    for (int power = -149; power < 128; power++) {
        const float value = ldexpf(1, power);
        char text[EXD_FLOAT_TEXT_CAPACITY];
        *exd_float_text(text, value) = '\0';
        assert_true(strtof(text, NULL) == value && (float)strtod(text, NULL) == value);
    }
}

enum { LONGEST_LIST = 50 };

/* Zeros, subnormals, NaN and exponents are mixed with the floats that most data has. */
static float random_float(uint64_t *seed) {
    static const uint32_t rare[] = {0, 0x80000000, 1, 0x7f800000, 0xff800000, 0x15ae43fd};
    uint32_t bits = (uint32_t)test_random(seed);
    const size_t choice = test_random_below(seed, 4 * EXD_COUNT_OF(rare));
    if (choice < EXD_COUNT_OF(rare)) {
        bits = rare[choice];
    } else if (choice % 3 > 0) {
        bits = (bits & 0x807fffff) | (uint32_t)(110 + test_random_below(seed, 50)) << 23;
    }
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void lists_are_spelt_as_their_numbers_are(void **state) {
    uint64_t seed = 5;
    for (size_t round = 0; round < 3000; round++) {
        const size_t count = 1 + round % LONGEST_LIST;
        float floats[LONGEST_LIST];
        int64_t integers[LONGEST_LIST];
        char expected[2][32 * LONGEST_LIST], *ends[] = {expected[0], expected[1]};
        static const uint64_t bounds[] = {10, 11, 1000, 100000000, 110000000, UINT64_MAX};
        const uint64_t bound = bounds[test_random_below(&seed, EXD_COUNT_OF(bounds))];
        for (size_t i = 0; i < count; i++) {
            integers[i] = (int64_t)(test_random(&seed) % bound - (round % 7 == 0));
            ends[0] += sprintf(ends[0], "%" PRId64 ",", integers[i]);
            floats[i] = random_float(&seed);
            char text[EXD_FLOAT_TEXT_CAPACITY];
            *exd_float_text(text, floats[i]) = '\0';
            ends[1] += sprintf(ends[1], isfinite(floats[i]) ? "%s," : "\"%s\",", text);
        }
        char found[32 * LONGEST_LIST];
        ends[0][-1] = ends[1][-1] = '\0';
        *exd_integer_list_text(found, integers, count) = '\0';
        assert_string_equal(found, expected[0]);
        *exd_float_list_text(found, floats, count) = '\0';
        assert_string_equal(found, expected[1]);
    }
}

static bool take_decimal(const char *text, double *value) {
    exd_span rest = test_before_guard_page(text, strlen(text));
    exd_decimal number;
    if (!exd_take_decimal(&rest, &number) || rest.size > 0) return false;
    *value = (number.is_negative ? -1 : 1) * exd_decimal_value(number.digits, number.exponent);
    return true;
}

static void check_decimal(const char *text) {
    double value = NAN;
    assert_true(take_decimal(text, &value));
    assert_memory_equal(&value, &(double){strtod(text, NULL)}, sizeof value);
}

static void decimals_read_as_strtod_does(void **state) {
    /* Those of 16 digits and more are at, or next to, a tie between two doubles. */
    static const char *const texts[] = {"0",
                                        "-0.0",
                                        "0e-27",
                                        "1E+2",
                                        "1e23",
                                        "12345678",
                                        "0.12345678",
                                        "18446744073709551615",
                                        "9007199254740993",
                                        "9007199254740993.00",
                                        "9007199254740993.001",
                                        "4503599627370497.5",
                                        "0.00012345678901234567"};
    for (size_t i = 0; i < EXD_COUNT_OF(texts); i++) check_decimal(texts[i]);
    uint64_t seed = 6;
    for (int round = 0; round < 20000; round++) {
        char digits[24], text[48];
        const uint64_t value = test_random(&seed) >> test_random_below(&seed, 60) | 16;
        const int size = sprintf(digits, "%" PRIu64, value);
        const int whole = 1 + (int)test_random_below(&seed, (size_t)size - 1);
        const int power = (int)test_random_below(&seed, 55) - 27 + (size - whole);
        sprintf(text, "-%.*s.%se%d", whole, digits, digits + whole, power);
        check_decimal(text + round % 2);
    }
}

static void the_fast_path_declines_other_numbers(void **state) {
    static const char *const texts[] = {"",
                                        "-",
                                        "+1",
                                        "01",
                                        "-00.5",
                                        "1.",
                                        ".5",
                                        "1.e2",
                                        "1e",
                                        "1e+-2",
                                        "1:",
                                        "1e28",
                                        "1e-28",
                                        "18446744073709551616",
                                        "1.8446744073709551616",
                                        "1e18446744073709551617"};
    for (size_t i = 0; i < EXD_COUNT_OF(texts); i++)
        assert_false(take_decimal(texts[i], &(double){0}));
}

/* Two decimals of up to 17 digits are equal if their long doubles are. */
static void check_double(double value) {
    char expected[32], text[EXD_DOUBLE_TEXT_CAPACITY + 1];
    for (int count = DBL_DIG; count <= DBL_DECIMAL_DIG; count++) {
        sprintf(expected, "%.*e", count - 1, value);
        if (strtod(expected, NULL) == value) break;
    }
    *exd_double_text(text, value) = '\0';
    if (strtold(text, NULL) != strtold(expected, NULL)) fail_msg("%s is not %s", text, expected);
}

static void doubles_have_the_digits_of_printf(void **state) {
    for (int power = -20; power <= 20; power++) {
        const double ten = pow(10, power);
        check_double(ten);
        check_double(nextafter(ten, 0));
        check_double(nextafter(ten, INFINITY));
    }
    uint64_t seed = 7;
    for (int round = 0; round < 20000; round++) {
        /* Those with few bits have exact decimals, and so make ties. */
        const uint64_t bits = test_random(&seed) >> (11 + test_random_below(&seed, 53));
        check_double(ldexp((double)bits, (int)test_random_below(&seed, 110) - 95));
        check_double((double)test_random_below(&seed, 100000) / 1000);
    }
}

static void check_plain_length(size_t size, size_t at, int byte) {
    uint8_t bytes[700];
    memset(bytes, ' ', size);
    bytes[at] = (uint8_t)byte;
    const exd_span text = test_before_guard_page(bytes, size);
    const bool is_escaped = byte < ' ' || byte == '"' || byte == '\\';
    assert_int_equal(exd_json_unescaped_length(text), is_escaped ? at : size);
    assert_int_equal(exd_json_plain_length(text), is_escaped || byte > '~' ? at : size);
}

static void plain_length_finds_any_special_byte_anywhere(void **state) {
    for (int byte = 0; byte < 256; byte++) check_plain_length(19, (size_t)byte % 19, byte);
    for (size_t size = 1; size < 700; size += size < 40 ? 1 : 131) {
        check_plain_length(size, 0, 'a');
        for (size_t at = 0; at < size; at++) check_plain_length(size, at, '"');
    }
}

static void check_spelling(exd_span text, exd_span read_back, bool is_ascii) {
    exd_rope rope;
    exd_rope_init(&rope, NULL, SIZE_MAX);
    exd_json_put_string(&(exd_json_writer){.rope = &rope, .is_ascii = is_ascii}, text);
    exd_buffer json = {0};
    assert_no_error(exd_rope_to_buffer(&rope, &json));
    for (size_t i = 0; is_ascii && i < json.size; i++) assert_in_range(json.data[i], ' ', '~');
    json_t *read = json_loadb((char *)json.data, json.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    assert_non_null(read);
    const exd_span found = {(const uint8_t *)json_string_value(read), json_string_length(read)};
    assert_true(exd_span_equal(found, read_back));
    json_decref(read);
    exd_buffer_clear(&json);
    exd_rope_clear(&rope);
}

static void check_string(exd_span text, exd_span read_back) {
    check_spelling(text, read_back, false);
    check_spelling(text, read_back, true);
}

static void text_reads_back(void **state) {
    static const char *const parts[] = {"plain words", "\"", "\\", "\n", "\x1f", "é", "語", "😀"};
    uint64_t seed = 2;
    exd_buffer text = {0};
    assert_true(exd_buffer_append(&text, "\0", 1));
    for (int i = 0; i < 500; i++) {
        check_string(exd_buffer_span(&text), exd_buffer_span(&text));
        const char *part = parts[test_random_below(&seed, EXD_COUNT_OF(parts))];
        assert_true(exd_buffer_append(&text, part, strlen(part)));
    }
    exd_buffer_clear(&text);
}

static void bytes_that_are_not_utf8_are_spelt_out(void **state) {
    check_string(exd_span_of("\xff-\xed\xa0\x80-\xc3"), exd_span_of("\\xff-\\xed\\xa0\\x80-\\xc3"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_match_printf),
        cmocka_unit_test(floats_have_one_spelling),
        cmocka_unit_test(powers_of_two_read_back),
        cmocka_unit_test(lists_are_spelt_as_their_numbers_are),
        cmocka_unit_test(decimals_read_as_strtod_does),
        cmocka_unit_test(the_fast_path_declines_other_numbers),
        cmocka_unit_test(doubles_have_the_digits_of_printf),
        cmocka_unit_test(plain_length_finds_any_special_byte_anywhere),
        cmocka_unit_test(text_reads_back),
        cmocka_unit_test(bytes_that_are_not_utf8_are_spelt_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
