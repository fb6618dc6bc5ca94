/* The encoder's rules, through its JSON door. */
#include "encode/json_row.h"
#include "encode/read_back.h"
#include "support/testing.h"

static exd_encoder encoder;

static void use_spec(const char *spec) {
    exd_encoder_clear(&encoder);
    exd_plan *plan = spec ? test_plan(spec) : NULL;
    assert_no_error(exd_encoder_init(&encoder, plan, EXD_NAMED_BY_OUTPUT, NULL));
    assert_no_error(exd_columns_drop_origins(&encoder.columns));
    exd_plan_free(plan);
}

static int use_no_spec(void **state) {
    use_spec(NULL);
    return 0;
}

static int clear_encoder(void **state) {
    exd_encoder_clear(&encoder);
    return 0;
}

static exd_span record;

static exd_error *encode(const char *row) {
    const exd_span text = test_json(row);
    exd_json_reader json = exd_json_row_reader((uint8_t *)text.data, text.size);
    exd_error *error = exd_encode_json_row(&encoder, &json, &record);
    return error ? error : exd_read_back(encoder.plan, record, NULL);
}

/* `expected` has its keys in order. */
#define assert_encodes(row, expected)                                                              \
    do {                                                                                           \
        const exd_span bytes = expected;                                                           \
        assert_no_error(encode(row));                                                              \
        assert_int_equal(record.size, bytes.size);                                                 \
        if (bytes.size > 0) assert_memory_equal(record.data, bytes.data, bytes.size);              \
    } while (0)

static void values_tell_their_types_and_keys_are_sorted(void **state) {
    assert_encodes(
        "{'t': ['a', {'b64': 'Yg=='}], 'ab': [[1, 2], [3, -4]], 'a': true, 'f': [1, 0.5],"
        " 'none': null, 'empty': [], '_record': 3, '_file': 'x'}",
        test_example("{'a': [1], 'ab': [1, 2, 3, -4], 'empty': null, 'f': [1.0, 0.5],"
                     " 't': ['a', 'b']}"));
    assert_encodes("{}", ((exd_span)EXD_BYTES("")));
}

static void key_keeps_its_type(void **state) {
    assert_error(encode("{'a': 'x', 'b': {}}"), EXD_TYPE_MISMATCH, "key \"b\"");
    assert_no_error(encode("{'a': 1}")); /* The row that failed has set no type. */
    assert_no_error(encode("{'a': []}"));
    assert_error(encode("{'a': 1.5}"), EXD_TYPE_MISMATCH, "float here, but int64 in an earlier");
    assert_error(encode("{'a': '1'}"), EXD_TYPE_MISMATCH, "string here, but int64");
}

static void nothing_is_lost_silently(void **state) {
    assert_encodes("{'a': [9223372036854775807, -9223372036854775807]}",
                   test_example("{'a': [9223372036854775807, -9223372036854775807]}"));
    assert_no_error(encode("{'a': -9223372036854775808}"));
    assert_error(encode("{'a': 9223372036854775808}"), EXD_TYPE_MISMATCH,
                 "9223372036854775808 does not fit int64");
    assert_error(encode("{'a': -9223372036854775809}"), EXD_TYPE_MISMATCH, "does not fit int64");
    assert_error(encode("{'a': [-1, 9223372036854775808]}"), EXD_TYPE_MISMATCH, "not fit int64");
    assert_error(encode("{'a': [9223372036854775808, -1]}"), EXD_TYPE_MISMATCH, "not fit int64");
    assert_error(encode("{'f': 1e39}"), EXD_TYPE_MISMATCH, "1e+39 does not fit float32");
    assert_error(encode("{'f': 1e999}"), EXD_TYPE_MISMATCH, "too large");
    assert_error(encode("{'a': [1, 'x']}"), EXD_TYPE_MISMATCH, "both strings and numbers");
    assert_error(encode("{'a': [1, null]}"), EXD_TYPE_MISMATCH, "holds a null");
    assert_error(encode("{'a': [1, [2]]}"), EXD_SHAPE_MISMATCH, "both values and lists");
    assert_error(encode("{'a': [[], 2]}"), EXD_SHAPE_MISMATCH, "both values and lists");
    assert_error(encode("{'a': [[1], [2, 3]]}"), EXD_SHAPE_MISMATCH, "lists of 1 and of 2");
    assert_error(encode("{'a': 1, 'a': 2}"), EXD_MALFORMED_RECORD, "given twice");
    assert_error(encode("{'s': {'b64': 'a!'}}"), EXD_MALFORMED_RECORD, "not base64");
    assert_error(encode("{'a': 0[1]}"), EXD_MALFORMED_RECORD, "closing bracket after \"0\"");
    assert_error(encode("{'a': 1"), EXD_MALFORMED_RECORD, "closing bracket after \"1\"");
    assert_error(encode("{'a': 1} 2"), EXD_MALFORMED_RECORD, "column 10");
}

static void words_for_floats_are_floats_among_floats(void **state) {
    assert_no_error(encode("{'_features': {'f': {'float': ['-Infinity', 'NaN', 1]}}}"));
    const exd_span floats = test_join(record, (exd_span){0});
    assert_encodes("{'f': ['-Infinity', 'NaN', 1.0]}", floats);
    assert_encodes("{'f': [-Infinity, NaN, 1]}", floats);
    assert_no_error(encode("{'f': 'Infinity'}"));
    assert_encodes("{'s': ['NaN', 'x'], 't': {'b64': 'TmFO'}, 'u': 1}",
                   test_example("{'s': ['NaN', 'x'], 't': ['NaN'], 'u': [1]}"));
    assert_encodes("{'s': 'NaN'}", test_example("{'s': ['NaN']}"));
    assert_error(encode("{'v': ['NaN', 'Infinity']}"), EXD_TYPE_MISMATCH, "floats or text");
}

static void shown_records_keep_their_kinds(void **state) {
    assert_encodes("{'_feature_lists': {'l': [{'int64': [1]}, {}, {'string': []}], 'k': []},"
                   " '_features': {'b': {'float': [1]}, 'a': {}, 'c': {'int64': []}}}",
                   test_sequence_example("{'a': null, 'b': [1.0], 'c': 'int64'}",
                                         "{'k': [], 'l': [[1], null, 'string']}"));
    assert_encodes("{'_features': {'b': {'string': ['x']}}}", test_example("{'b': ['x']}"));
    assert_encodes("{'_feature_lists': {}}", ((exd_span)EXD_BYTES("\x12\x00")));
    assert_encodes("{'_context': {'q': {'int64': [1]}}, '_examples': [{'d': {'int64': [2]}}, {}]}",
                   test_join(test_join(test_field(1, test_example("{'d': [2]}")),
                                       test_field(1, (exd_span){0})),
                             test_field(2, test_example("{'q': [1]}"))));
    assert_error(encode("{'_features': {}, 'a': 1}"), EXD_MALFORMED_RECORD, "mixes");
    assert_error(encode("{'_feature_lists': {}, '_examples': []}"), EXD_MALFORMED_RECORD, "mixes");
    assert_error(encode("{'_features': {'a': {'int64': [], 'float': []}}}"), EXD_MALFORMED_RECORD,
                 "only one of");
    assert_error(encode("{'_features': {'a': {'int64': [0.5]}}}"), EXD_TYPE_MISMATCH, "key \"a\"");
}

static void other_messages_come_back_byte_for_byte(void **state) {
    assert_encodes("{'_bytes': {'b64': '/wA='}}", ((exd_span)EXD_BYTES("\xff\x00")));
    assert_encodes(
        "{'_protobuf': [{'2': 300}, {'1': [{'16': 'x'}, {'1': {'varint': '1'}}]},"
        " {'3': {'float': 1}}, {'3': {'fixed32': -1}}, {'4': {'double': 'Infinity'}},"
        " {'4': {'fixed64': '2'}}, {'5': {'b64': '/w=='}}]}",
        ((exd_span)EXD_BYTES("\x10\xac\x02\x0a\x06\x82\x01\x01x\x08\x01"
                             "\x1d\0\0\x80\x3f\x1d\xff\xff\xff\xff\x21\0\0\0\0\0\0\xf0\x7f"
                             "\x21\x02\0\0\0\0\0\0\0\x2a\x01\xff")));
    assert_error(encode("{'_protobuf': [{'0': 1}]}"), EXD_MALFORMED_RECORD, "field number");
    assert_error(encode("{'_bytes': 1}"), EXD_TYPE_MISMATCH, "\"_bytes\"");
    assert_error(encode("{'_bytes': '', '_protobuf': []}"), EXD_MALFORMED_RECORD, "mixes");
}

static void rows_are_held_to_a_spec(void **state) {
    use_spec("{'features': {'age': {'kind': 'FixedLenFeature', 'dtype': 'int64'},"
             " 'box': {'kind': 'FixedLenFeature', 'dtype': 'float', 'shape': [1, 2],"
             "         'default_value': [0, 0]},"
             " 'tags': {'kind': 'VarLenFeature', 'dtype': 'string'},"
             " 's': {'kind': 'SparseFeature', 'dtype': 'float', 'index_key': 'i',"
             "       'value_key': 'v', 'size': 4}}}");
    assert_encodes(
        "{'age': '7', 'box': [1, 2], 'tags': [], 's': {'indices_0': [3], 'values': [1]}}",
        test_example("{'age': [7], 'box': [1.0, 2.0], 'i': [3], 'tags': 'string',"
                     " 'v': [1.0]}"));
    assert_error(encode("{}"), EXD_MISSING_FEATURE, "\"age\" is missing");
    assert_error(encode("{'aeg': 1}"), EXD_MALFORMED_RECORD, "did you mean \"age\"");
    assert_error(encode("{'age': 1.0}"), EXD_TYPE_MISMATCH, "has floats, but the spec says int64");
    assert_error(encode("{'age': [1, 2]}"), EXD_SHAPE_MISMATCH, "\"age\"");
    assert_error(encode("{'age': 1, 'box': [[1], [2]]}"), EXD_SHAPE_MISMATCH,
                 "shape [2, 1], but the spec says [1, 2]");
    assert_error(encode("{'age': 1, 'tags': [1]}"), EXD_TYPE_MISMATCH, "has integers");
    assert_error(encode("{'age': 1, 's': [1]}"), EXD_TYPE_MISMATCH, "SparseFeature");
    assert_error(encode("{'age': 1, 's': {'indices_0': [4], 'values': [1]}}"),
                 EXD_INVALID_PARTITION, "4");
    assert_error(encode("{'_features': {'age': {'float': [1]}}}"), EXD_TYPE_MISMATCH, "\"age\"");
}

static void partitions_that_cannot_say_the_rows_refuse_them(void **state) {
    use_spec(
        "{'features': {'r': {'kind': 'RaggedFeature', 'dtype': 'int64', 'partitions':"
        " [{'kind': 'ValueRowIds', 'key': 'ids'}, {'kind': 'UniformRowLength', 'length': 2}]}}}");
    assert_encodes("{'r': [[], [[1, 2], [3, 4]]]}",
                   test_example("{'ids': [1, 1], 'r': [1, 2, 3, 4]}"));
    assert_error(encode("{'r': [[[1, 2]], []]}"), EXD_INVALID_PARTITION, "last row is empty");
    assert_error(encode("{'r': [[[1], [2]]]}"), EXD_INVALID_PARTITION, "a list of 1");
    assert_error(encode("{'r': [1, 2]}"), EXD_SHAPE_MISMATCH, "inside 1 list");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(values_tell_their_types_and_keys_are_sorted, use_no_spec),
        cmocka_unit_test_setup(key_keeps_its_type, use_no_spec),
        cmocka_unit_test_setup(nothing_is_lost_silently, use_no_spec),
        cmocka_unit_test_setup(words_for_floats_are_floats_among_floats, use_no_spec),
        cmocka_unit_test_setup(shown_records_keep_their_kinds, use_no_spec),
        cmocka_unit_test_setup(other_messages_come_back_byte_for_byte, use_no_spec),
        cmocka_unit_test(rows_are_held_to_a_spec),
        cmocka_unit_test(partitions_that_cannot_say_the_rows_refuse_them),
    };
    return cmocka_run_group_tests(tests, NULL, clear_encoder);
}
