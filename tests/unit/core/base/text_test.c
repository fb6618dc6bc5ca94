#include "base/text.h"
#include "support/testing.h"

static void check_quoted(const char *text, const char *expected) {
    const exd_short_text quoted = exd_quote(exd_span_of(text));
    assert_string_equal(quoted.text, expected);
}

static void quoting_keeps_text_and_defuses_the_rest(void **state) {
    check_quoted("caf\xc3\xa9 \"x\\", "\"caf\xc3\xa9 \\\"x\\\\\"");
    check_quoted("\x1b[2J\n\xff", "\"\\x1b[2J\\x0a\\xff\"");
    check_quoted("\xc2\x9b\xe2\x80\xa8", "\"\\xc2\\x9b\\xe2\\x80\\xa8\"");
}

static void long_text_is_cut_between_characters(void **state) {
    for (size_t lead = 0; lead < 4; lead++) {
        char text[300] = "aaaa";
        for (size_t at = lead; at + 5 < sizeof text; at += 4)
            memcpy(text + at, "\xf0\x9f\x99\x82", 5);
        const exd_short_text quoted = exd_quote(exd_span_of(text));
        assert_true(exd_utf8_is_valid(exd_span_of(quoted.text)));
        assert_non_null(strstr(quoted.text, "\"..."));
    }
}

static void only_shortest_scalar_values_are_utf8(void **state) {
    static const char *const good[] = {"", "\xc2\x80", "\xe0\xa0\x80", "\xed\x9f\xbf",
                                       "\xf4\x8f\xbf\xbf"};
    static const char *const bad[] = {"\x80",
                                      "\xc1\xbf",
                                      "\xe0\x9f\xbf",
                                      "\xed\xa0\x80",
                                      "\xf0\x8f\xbf\xbf",
                                      "\xf4\x90\x80\x80",
                                      "eight ok\xe2\x82"};
    for (size_t i = 0; i < EXD_COUNT_OF(good); i++)
        assert_true(exd_utf8_is_valid(exd_span_of(good[i])));
    for (size_t i = 0; i < EXD_COUNT_OF(bad); i++)
        assert_false(exd_utf8_is_valid(exd_span_of(bad[i])));
}

static exd_span nearest_to(const char *wanted) {
    static const char *const names[] = {"id", "label", "labels", "trip_seconds"};
    exd_nearest nearest = {.wanted = exd_span_of(wanted)};
    for (size_t i = 0; i < EXD_COUNT_OF(names); i++)
        exd_nearest_offer(&nearest, exd_span_of(names[i]));
    return nearest.best;
}

static void the_nearest_name_is_offered_only_if_it_is_near(void **state) {
    assert_true(exd_span_is(nearest_to("lable"), "label"));
    assert_true(exd_span_is(nearest_to("TRIP-SECONDS"), "trip_seconds"));
    assert_null(nearest_to("age").data);
}

static void sizes_read_as_people_write_them(void **state) {
    const exd_short_text phrases[] = {exd_bytes_text(1), exd_bytes_text(1 << 20),
                                      exd_bytes_text(1536)};
    assert_string_equal(phrases[0].text, "1 byte");
    assert_string_equal(phrases[1].text, "1 MiB");
    assert_string_equal(phrases[2].text, "1.5 KiB");
}

static void an_error_shows_that_a_long_key_was_cut(void **state) {
    char key[1026] = "x";
    for (size_t at = 1; at < 1025; at += 4) memcpy(key + at, "\xf0\x9f\x99\x82", 5);
    exd_location location = EXD_NOWHERE;
    location.key = exd_span_of(key);
    location.name = exd_span_of(key + 1);
    exd_error *error = exd_error_at(location, EXD_MISSING_FEATURE, "odd");
    assert_true(exd_span_equal(error->location.name, location.name));
    assert_true(exd_span_equal(error->location.key,
                               test_join((exd_span){location.key.data, 1021}, exd_span_of("..."))));
    exd_error_free(error);
}

/* Each pair of bytes that matters, with continuations, stands at each place in a vector. */
static void long_text_is_valid_as_its_characters_are(void **state) {
    static const uint8_t edges[] = {'a',  0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1,
                                    0xc2, 0xdf, 0xe0, 0xe1, 0xed, 0xef, 0xf0, 0xf4, 0xf5, 0xff};
    enum { EDGES = EXD_COUNT_OF(edges), SIZE = 40 };
    for (size_t kind = 0; kind < 4 * EDGES * EDGES; kind++) {
        for (size_t at = 0; at + 5 <= SIZE; at++) {
            uint8_t bytes[SIZE] = {0xc3, 0xa9};
            bytes[at] = edges[kind % EDGES];
            bytes[at + 1] = edges[kind / EDGES % EDGES];
            memset(bytes + at + 2, 0x80, kind / EDGES / EDGES);
            size_t size = 0, count = 0;
            for (size_t length; (length = exd_utf8_length((exd_span){bytes + size, SIZE - size}));
                 size += length)
                count++;
            assert_int_equal(exd_utf8_valid_size((exd_span){bytes, SIZE}), size);
            assert_int_equal(exd_utf8_count((exd_span){bytes, size}), count);
        }
    }
}

static void every_unprintable_character_is_unsafe(void **state) {
    for (uint32_t code = ' '; code < 0x11000; code++) {
        uint8_t bytes[4];
        const exd_span character = {bytes, exd_utf8_encode(code, bytes)};
        assert_int_equal(exd_has_unsafe_character(character), !exd_is_printable(character));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_text_is_valid_as_its_characters_are),
        cmocka_unit_test(every_unprintable_character_is_unsafe),
        cmocka_unit_test(quoting_keeps_text_and_defuses_the_rest),
        cmocka_unit_test(long_text_is_cut_between_characters),
        cmocka_unit_test(only_shortest_scalar_values_are_utf8),
        cmocka_unit_test(the_nearest_name_is_offered_only_if_it_is_near),
        cmocka_unit_test(sizes_read_as_people_write_them),
        cmocka_unit_test(an_error_shows_that_a_long_key_was_cut),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
