/* JSON and protobuf bodies, media types, and bodies that are something else. */
#include <stdio.h>

#include "support/readings.h"
#include "support/testing.h"
#include "support/tfrecords.h"
#include "tfrecord/sniff.h"

static test_reading last;
static const exd_records *const records = &last.input.records;

static exd_error *read_limited(const char *type, exd_span body, exd_input_limits limits) {
    test_reading_clear(&last);
    return test_read(type, body, &limits, &last);
}

static exd_error *read_as(const char *type, exd_span body) {
    return read_limited(type, body, test_no_limits);
}

static exd_error *read_before_guard_page(const char *type, exd_span body) {
    const exd_request_format *format;
    assert_no_error(exd_request_format_for(type, &format));
    test_reading_clear(&last);
    last.body = (exd_buffer){.data = (uint8_t *)test_before_guard_page(body.data, body.size).data,
                             .size = body.size,
                             .capacity = body.size,
                             .is_borrowed = true};
    return exd_input_read(&last.input, format, &last.body, &test_no_limits);
}

static exd_span text_field(uint32_t number, const char *text) {
    return test_field(number, exd_span_of(text));
}

static void json_records_are_read_in_every_spelling(void **state) {
    static const char *const bodies[] = {
        "{'serialized': ['Pz8/Pg==', '']}",
        "{'instances': [{'b64': 'Pz8_Pg'}, {'b64': ''}], 'names': null, 'spec': null}",
        "{'signature_name':'s','instances':[{'x' : {'b64': 'Pz8_Pg'}}, {'\\u0078': {'b64': ''}}]}",
        "{'inputs': [{'b64': 'Pz8_Pg'}, {'b64': ''}], 'signature_name': null}",
        "{'inputs': { 'examples' : [{'b64': 'Pz8_Pg'}, '']}}",
        "\xef\xbb\xbf\r\n{'names': [], 'serialized': ['Pz8\\/Pg\\u003d\\u003d', '\\n']}\r\n",
        "{'s\\u0065rialized': ['Pz\\r\\n8/Pg==\\n', '']}",
    };
    for (size_t i = 0; i < 2 * EXD_COUNT_OF(bodies); i++) {
        assert_no_error(read_as(i % 2 ? TEST_JSON : NULL, test_json(bodies[i / 2])));
        assert_int_equal(records->count, 2);
        assert_true(exd_span_is(records->spans[0], "??\?>") && records->spans[1].size == 0);
        assert_false(records->is_scalar || records->names || records->origins);
        assert_false(last.input.spec_json.data || last.input.format.container);
    }
}

static void json_carries_scalar_input_a_name_and_the_spec_as_written(void **state) {
    assert_no_error(read_as(TEST_JSON, test_json("{'spec': {'a\\n': [1.50]} , 'names': 'n\\u00e9',"
                                                 " 'serialized': {'b64': 'YQ=='}}")));
    assert_true(records->is_scalar && records->count == 1 && exd_span_is(records->spans[0], "a"));
    assert_true(exd_span_is(records->names[0], "n\xc3\xa9"));
    assert_true(exd_span_is(last.input.spec_json, "{\"a\\n\": [1.50]}"));
}

static void json_faults_say_what_to_mend(void **state) {
    static const char *const cases[][2] = {
        {"", "expected an object, found the end of the text"},
        {"{}", "has no \"serialized\""},
        {"{'serialised': []}",
         "column 2: unknown member \"serialised\"; did you mean \"serialized\"?"},
        {"{'xyzzy': 1}", "known here: \"serialized\", \"instances\", \"names\", \"spec\""},
        {"{'names': [], 'names': []}", "column 15: member \"names\" is repeated"},
        {"{'serialized': [], 'instances': []}", "give only one"},
        {"{'inputs': [], 'instances': []}", "give only one"},
        {"{'inputs': {'a': [], 'b': []}}", "found the input \"b\" beside \"a\""},
        {"{'inputs': {'a': [], 'a': []}}", "found the input \"a\" beside \"a\""},
        {"{'instances': [{'a': {'b64': ''}}, {'b': {'b64': ''}}]}", "input \"b\" beside \"a\""},
        {"{'instances': [{'a': {'b64': ''}, 'age': 3}]}", "input \"age\" beside \"a\""},
        {"{'instances': [{'age': 3}]}", "unknown member \"age\""},
        {"{'instances': [], 'signature_name': 1}", "expected a string"},
        {"{'serialized': ['', nul]}", "record 1: JSON line 1, column 21: expected a record"},
        {"{'serialized': [{}]}", "needs the member \"b64\""},
        {"{'serialized': [{'b64': '', 'b64': ''}]}", "\"b64\" is repeated"},
        {"{'serialized': [{'B64': ''}]}", "unknown member \"B64\""},
        {"{'serialized': ['', ''], 'names': ['a']}", "1 name for 2 records"},
        {"{'serialized': [''], 'names': 'a'}", "must be a list"},
        {"{'serialized': '', 'names': ['a']}", "must be a single value"},
        {"{'serialized': [''], 'names': [1]}", "expected a string, found a number"},
        {"{'serialized': []}\n{'serialized': []}",
         "line 2, column 1: expected the end of the text"},
    };
    for (size_t i = 0; i < EXD_COUNT_OF(cases); i++) {
        assert_error(read_as(TEST_JSON, test_json(cases[i][0])), EXD_INVALID_REQUEST, cases[i][1]);
    }
}

static void an_entry_that_is_no_record_is_one_damaged_record(void **state) {
    static const char *const cases[][2] = {
        {"null", "record 1: JSON line 2, column 1: expected a record"},
        {"[7, {}]", "expected a record, as a base64 string or"},
        {"{'b64': null}", "expected a string of base64, found null"},
        {"'CgoKC!'", "record 1: JSON line 2, column 1: the string is not base64: its character 6"},
        {"{'b64': 'CgoKC'}", "ends part way through a byte"},
    };
    for (size_t i = 0; i < EXD_COUNT_OF(cases); i++) {
        const exd_span start =
            test_join(test_json("{'serialized': ['YQ==',\n"), test_json(cases[i][0]));
        assert_no_error(read_as(TEST_JSON, test_join(start, test_json(", 'Yg==']}"))));
        assert_true(records->count == 3 && records->damage_count == 1);
        assert_true(exd_span_is(records->spans[0], "a") && exd_span_is(records->spans[2], "b"));
        assert_error(exd_error_copy(records->damage[0]), EXD_INVALID_REQUEST, cases[i][1]);
    }
}

static void json_cut_at_any_byte_is_refused(void **state) {
    exd_span body = test_json(
        "{'spec': {'x': [1]}, 'names': ['\xc3\xa9', '', '\\u00e9'], 'instances': "
        "[{'b64': 'YQ=='}, {'x': {'b64': ''}}, 'QUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVphYmNkZWZnaGlq"
        "a2xtbm9wcXJzdHV2d3h5eg==']}");
    assert_no_error(read_before_guard_page(TEST_JSON, body));
    for (size_t cut = 0; cut < body.size; cut++) {
        assert_error(read_before_guard_page(TEST_JSON, (exd_span){body.data, cut}),
                     EXD_INVALID_REQUEST, "JSON line 1");
    }
}

static void protobuf_fields_come_in_any_order(void **state) {
    exd_span front = test_join(test_join(text_field(3, "old"), text_field(1, "one")),
                               test_join(text_field(2, "a"), text_field(9, "unknown")));
    exd_span back =
        test_join(test_join(text_field(2, "b"), text_field(1, "")), text_field(3, "{}"));
    assert_no_error(read_as(TEST_PROTO, test_join(front, back)));
    assert_int_equal(records->count, 2);
    assert_true(exd_span_is(records->spans[0], "one") && records->spans[1].size == 0);
    assert_true(exd_span_is(records->names[0], "a") && exd_span_is(records->names[1], "b"));
    assert_true(exd_span_is(last.input.spec_json, "{}") && test_reading_is_in_body(&last));

    assert_no_error(read_as(TEST_PROTO, text_field(3, "")));
    assert_true(records->count == 0 && !last.input.spec_json.data);
    assert_error(read_as(TEST_PROTO, text_field(2, "a")), EXD_INVALID_REQUEST, "1 name for 0");
    assert_error(read_as(TEST_PROTO, text_field(9, "\1")), EXD_INVALID_REQUEST, "only unknown");
    assert_error(read_as(TEST_PROTO, exd_span_of("\x08\x02")), EXD_INVALID_REQUEST, "a number");
}

static void protobuf_may_carry_a_plain_file(void **state) {
    exd_buffer file = {0}, packed = {0};
    test_append_frame(&file, exd_span_of("one"));
    test_append_compressed(&packed, exd_buffer_span(&file), EXD_GZIP);
    exd_span field = test_field(4, exd_buffer_span(&file));
    assert_no_error(read_as(TEST_PROTO, field));
    assert_true(records->count == 1 && exd_span_is(records->spans[0], "one"));
    assert_error(read_as(TEST_PROTO, test_join(field, text_field(1, "two"))), EXD_INVALID_REQUEST,
                 "give only one");
    assert_error(read_as(TEST_PROTO, test_field(4, exd_buffer_span(&packed))), EXD_INVALID_REQUEST,
                 "is compressed");
    exd_buffer_clear(&file);
    exd_buffer_clear(&packed);
}

static void protobuf_cut_inside_a_field_is_refused(void **state) {
    exd_span field = test_field(1, test_sequence_example("{'a': [1]}", "{'b': [[2]]}"));
    exd_span body = test_join(field, field);
    for (size_t cut = 0; cut <= body.size; cut++) {
        exd_error *error = read_before_guard_page(TEST_PROTO, (exd_span){body.data, cut});
        if (cut % field.size != 0) {
            assert_error(error, EXD_INVALID_REQUEST,
                         cut > field.size ? "not a valid ParseRequest: at byte" : "ParseRequest");
            continue;
        }
        assert_no_error(error);
        assert_int_equal(records->count, cut / field.size);
    }
}

static void limits_name_their_settings(void **state) {
    exd_span two = test_join(text_field(1, "a"), text_field(1, "b"));
    const struct {
        const char *type;
        exd_span body;
    } cases[] = {{.type = TEST_JSON, .body = test_json("{'serialized': ['', ''], 'spec': {}}")},
                 {.type = TEST_PROTO, .body = test_join(two, text_field(3, "{}"))}};
    for (size_t i = 0; i < EXD_COUNT_OF(cases); i++) {
        exd_input_limits limits = {.max_records = 2, .max_spec_bytes = 2};
        assert_no_error(read_limited(cases[i].type, cases[i].body, limits));
        limits.max_spec_bytes--;
        assert_error(read_limited(cases[i].type, cases[i].body, limits), EXD_LIMIT_EXCEEDED,
                     "max_spec_bytes");
        limits.max_records--;
        assert_error(read_limited(cases[i].type, cases[i].body, limits), EXD_LIMIT_EXCEEDED,
                     "max_records");
    }
}

static void media_types_are_matched_loosely(void **state) {
    static const char *const types[] = {"Application/JSON; charset=utf-8", " application/json ;x",
                                        "", "application/octet-stream",
                                        "application/x-www-form-urlencoded"};
    exd_span body = test_json("{'serialized': []}");
    for (size_t i = 0; i < EXD_COUNT_OF(types); i++) assert_no_error(read_as(types[i], body));
    assert_error(read_as("application/jsonl", body), EXD_UNSUPPORTED_MEDIA_TYPE,
                 "\"application/jsonl\" is not supported; send application/json");
}

/* Under each media type but its own. */
static void check_look(exd_span body, const char *own_type, const char *words) {
    if (!own_type) own_type = "";
    if (strcmp(own_type, TEST_JSON) != 0) {
        assert_error(read_before_guard_page(TEST_JSON, body), EXD_INVALID_REQUEST, words);
    }
    if (strcmp(own_type, TEST_PROTO) != 0) {
        assert_error(read_before_guard_page(TEST_PROTO, body), EXD_INVALID_REQUEST, words);
    }
    if (strcmp(own_type, TEST_TFRECORD) == 0) return;
    exd_error *refusal = read_before_guard_page(TEST_TFRECORD, body);
    assert_true(test_is_other_format(refusal));
    assert_error(refusal, strstr(words, "tar") ? EXD_UNSUPPORTED_MEDIA_TYPE : EXD_CORRUPT_FILE,
                 words);
    if (strcmp(own_type, TEST_JSON) == 0) return;
    assert_error(read_before_guard_page(NULL, body), EXD_UNSUPPORTED_MEDIA_TYPE, words);
}

static void other_files_are_named(void **state) {
    static const char *const cases[][2] = {
        {"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\n", "git lfs pull"},
        {"age,name\r\n41,Ada\r\n", "CSV"},
        {"x^2,y\n1,2\n3,4\n5,6\n", "CSV"}, /* Starts as zlib does. */
        {"a,b\n1,2\n", "CSV"},
        {"CgwKCgoBeBIFGgMKAQE=\n", "base64 text"},
        {"[\"CgwKCgoBeBIFGgMKAQE=\"]", "a JSON list"},
        {"```json\n{\"serialized\": []}\n```", "Markdown"},
        {"// a batch\n{\"serialized\": []}", "a comment"},
        {"'{serialized: []}'", "single quotes"},
        {"<!DOCTYPE html><html>", "HTML"},
        {"@train.tfrecord", "--data-binary"},
        {"features { feature { key:", "text format"},
        {"PAR1\x15\x04\x15\x10\x15\x14\x4c\x15", "Parquet"},
    };
    for (size_t i = 0; i < EXD_COUNT_OF(cases); i++) {
        check_look(exd_span_of(cases[i][0]), NULL, cases[i][1]);
    }
    assert_error(read_as(NULL, exd_span_of("PK\3\4\x14\x01\x02\x03\x04\x05\x06\x07")),
                 EXD_UNSUPPORTED_MEDIA_TYPE, "a zip archive");
    static const uint8_t utf16[] = "\xff\xfe{\0\"\0s\0e\0r\0i\0a";
    check_look((exd_span){utf16, sizeof utf16}, NULL, "UTF-16");
    check_look((exd_span){utf16 + 2, sizeof utf16 - 2}, NULL, "UTF-16");
}

static void requests_under_the_wrong_type_are_named(void **state) {
    check_look(test_json("{'serialized': ['YQ==']}"), TEST_JSON, "application/json");
    /* Some of these lengths read as white space or as a brace. */
    for (int size = 1; size < 600; size++) {
        char features[700];
        snprintf(features, sizeof features, "{'x': ['%*s']}", size, "");
        exd_span example = test_example(features);
        check_look(example, NULL, "one bare Example");
        check_look(test_field(1, example), TEST_PROTO, "application/x-protobuf");

        exd_buffer file = {0};
        test_append_frame(&file, example);
        check_look(exd_buffer_span(&file), TEST_TFRECORD, "application/x-tfrecord");
        exd_buffer_clear(&file);
    }
}

static void a_file_gets_no_advice_about_headers(void **state) {
    assert_string_equal(exd_looks_like(test_json("{'serialized': []}")), "JSON");
    assert_string_equal(exd_looks_like(test_field(1, test_example("{'x': [1]}"))),
                        "a protobuf request");
    assert_null(strstr(exd_looks_like(exd_span_of("\x1f\x8b\x08")), "Content-"));
}

static void names_past_the_damage_that_ends_a_file_are_no_fault(void **state) {
    exd_buffer file = {0};
    test_append_frame(&file, exd_span_of("first"));
    test_append_frame(&file, exd_span_of("second"));
    file.data[12] ^= 1;
    const exd_span name = test_field(2, exd_span_of("name"));
    const exd_span body = test_join(test_join(name, name), test_field(4, exd_buffer_span(&file)));
    exd_input_limits limits = test_no_limits;
    limits.max_damage = 0;
    test_reading reading;
    assert_no_error(test_read(TEST_PROTO, body, &limits, &reading));
    assert_int_equal(reading.input.records.damage_count, 1);
    test_reading_clear(&reading);
    exd_buffer_clear(&file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_records_are_read_in_every_spelling),
        cmocka_unit_test(json_carries_scalar_input_a_name_and_the_spec_as_written),
        cmocka_unit_test(json_faults_say_what_to_mend),
        cmocka_unit_test(an_entry_that_is_no_record_is_one_damaged_record),
        cmocka_unit_test(json_cut_at_any_byte_is_refused),
        cmocka_unit_test(protobuf_fields_come_in_any_order),
        cmocka_unit_test(protobuf_may_carry_a_plain_file),
        cmocka_unit_test(protobuf_cut_inside_a_field_is_refused),
        cmocka_unit_test(limits_name_their_settings),
        cmocka_unit_test(media_types_are_matched_loosely),
        cmocka_unit_test(other_files_are_named),
        cmocka_unit_test(requests_under_the_wrong_type_are_named),
        cmocka_unit_test(a_file_gets_no_advice_about_headers),
        cmocka_unit_test(names_past_the_damage_that_ends_a_file_are_no_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
