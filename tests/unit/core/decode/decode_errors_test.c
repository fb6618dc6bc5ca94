#include <stdio.h>

#include "decode/decode.h"
#include "decode/probe.h"
#include "support/testing.h"

static exd_error *decode(const char *spec, exd_records records, exd_decode_options options) {
    exd_plan *plan = test_plan(spec);
    exd_batch *batch;
    exd_error *error = exd_decode_records(plan, &records, &options, NULL, &batch);
    exd_batch_free(batch);
    exd_plan_free(plan);
    return error;
}

static exd_error *decode_one(const char *spec, exd_span record) {
    return decode(spec, (exd_records){.spans = &record, .count = 1}, exd_decode_defaults());
}

static const char box[] =
    "{'dense_keys': ['box'], 'dense_types': ['int64'], 'dense_shapes': [[4]]}";

static void an_error_has_file_record_name_key_and_offset(void **state) {
    const exd_span spans[] = {test_example("{'box': [1, 2, 3, 4]}"),
                              test_example("{'box': [1, 2, 3]}")};
    const exd_span names[] = {exd_span_of("first"), exd_span_of("second\x1b")};
    const exd_origin origins[] = {{"b", 90, 4096}, {"a", 17, 20480}};
    const exd_records records = {.spans = spans, .count = 2, .origins = origins, .names = names};
    exd_error *error = decode(box, records, exd_decode_defaults());
    assert_string_equal(error->message,
                        "record 17 (\"second\\x1b\"): feature \"box\" has 3 values, "
                        "but shape [4] needs 4");
    assert_string_equal(error->location.file, "a");
    assert_int_equal(error->location.record, 17);
    assert_int_equal(error->location.position, 1);
    assert_int_equal(error->location.offset, 20480);
    assert_true(exd_span_is(error->location.key, "box"));
    assert_true(exd_span_equal(error->location.name, names[1]));
    exd_error_free(error);
}

static void a_missing_key_suggests_the_cause(void **state) {
    assert_error(decode_one(box, test_example("{'id': [1], 'Box': [1]}")), EXD_MISSING_FEATURE,
                 "did you mean \"Box\"?");
    assert_error(decode_one(box, test_example("{'label': [1]}")), EXD_MISSING_FEATURE,
                 "give it a default");
    assert_error(decode_one(box, test_example("{'a': [1], 'b': [1], 'c': null}")),
                 EXD_MISSING_FEATURE, "a key that the record has: \"a\", \"b\" and \"c\"");
    assert_error(decode_one(box, test_field(1, test_example("{'box': [1]}"))), EXD_MISSING_FEATURE,
                 "not an Example; it looks like a ranking list");
    assert_error(decode_one(box, test_example("{'box': null}")), EXD_MISSING_FEATURE,
                 "has no kind");
    assert_error(decode_one(box, test_sequence_example("{}", "{'box': [[1]]}")),
                 EXD_MISSING_FEATURE, "these are SequenceExamples");
    assert_error(
        decode_one(
            "{'sequence_features': {'x': {'kind': 'FixedLenSequenceFeature', 'dtype': 'int64'}}}",
            test_example("{'x': [1]}")),
        EXD_MISSING_FEATURE, "list it under context_features");
}

static void an_empty_list_is_told_why_the_default_does_not_apply(void **state) {
    assert_error(
        decode_one("{'dense_keys': ['x'], 'dense_types': ['int64'], 'dense_defaults': [5]}",
                   test_example("{'x': 'int64'}")),
        EXD_SHAPE_MISMATCH, "an empty list is present");
}

static void faults_give_found_against_expected(void **state) {
    assert_error(decode_one(box, test_example("{'box': [0.5]}")), EXD_TYPE_MISMATCH,
                 "holds float values, but the spec reads it as int64");
    assert_error(
        decode_one("{'sequence_features': {'x': {'kind': 'VarLenFeature', 'dtype': 'int64'}}}",
                   test_sequence_example("{}", "{'x': [[1], ['a']]}")),
        EXD_TYPE_MISMATCH, "step 1 of feature list \"x\" holds string");
    assert_error(decode_one(box, exd_span_of("CgoKCAoBeBIDGgEB")), EXD_MALFORMED_RECORD, "base64");
}

static void a_damaged_list_of_another_kind_is_malformed(void **state) {
    const exd_span odd_floats = test_field(2, test_field(1, exd_span_of("abc")));
    const exd_span cut_varint = test_field(3, test_field(1, exd_span_of("\x80")));
    const exd_span lists[] = {odd_floats, cut_varint};
    for (size_t i = 0; i < EXD_COUNT_OF(lists); i++) {
        const exd_span entry = test_join(test_field(1, exd_span_of("x")), test_field(2, lists[i]));
        assert_error(decode_one("{'sparse_keys': ['x'], 'sparse_types': ['string']}",
                                test_field(1, test_field(1, entry))),
                     EXD_MALFORMED_RECORD, "is damaged");
    }
}

static void partition_faults_name_the_key_and_the_number(void **state) {
    exd_error *error = decode_one("{'features': {'x': {'kind': 'RaggedFeature', 'dtype': 'int64', "
                                  "'partitions': [{'kind': 'RowSplits', 'key': 'p'}]}}}",
                                  test_example("{'x': [7, 8, 9], 'p': [0, 2, 1, 3]}"));
    assert_true(exd_span_is(error->location.key, "p"));
    assert_error(error, EXD_INVALID_PARTITION,
                 "must never fall; it has 4 numbers for 3 items, with 1 at position 2");
    assert_error(decode_one("{'features': {'s': {'kind': 'SparseFeature', 'dtype': 'int64', "
                            "'index_key': 'i', 'value_key': 'v', 'size': 10}}}",
                            test_example("{'i': [3, 10], 'v': [1, 2]}")),
                 EXD_INVALID_PARTITION, "\"i\" has 10 at position 1");
}

static void a_bad_record_comes_before_later_damage(void **state) {
    const exd_span spans[] = {test_example("{'box': [1]}"), {0}};
    exd_location location = EXD_NOWHERE;
    location.record = 1;
    location.position = 1;
    exd_error *damage = exd_error_at(location, EXD_CORRUPT_FILE, "checksum");
    const exd_records records = {.spans = spans, .count = 2, .damage = &damage, .damage_count = 1};
    exd_decode_options options = exd_decode_defaults();
    assert_error(decode(box, records, options), EXD_SHAPE_MISMATCH, "record 0");
    options.skip_bad_records = true;
    options.max_errors = 2;
    assert_no_error(decode(box, records, options));
    options.max_errors = 1;
    assert_error(decode(box, records, options), EXD_TOO_MANY_ERRORS, "the first is record 0");
    exd_error_free(damage);
}

static void whatever_expands_is_held_to_the_output_limit(void **state) {
    static exd_span spans[1000];
    spans[0] = test_example("{'x': [1, 2, 3, 4, 5, 6, 7, 8], 'ids': [0, 0, 0, 0, 0, 0, 0, 99999]}");
    static const char *const specs[] = {
        "{'dense_keys': ['x'], 'dense_types': ['int64'], 'dense_shapes': [[-1]], 'dense_defaults': "
        "[0]}",
        "{'dense_keys': ['y'], 'dense_types': ['int64'], 'dense_shapes': [[8]], "
        "'dense_defaults': [[1, 2, 3, 4, 5, 6, 7, 8]]}",
        "{'dense_keys': ['y'], 'dense_types': ['string'], "
        "'dense_defaults': ['a default that each of the records must be given a copy of']}",
        "{'features': {'x': {'kind': 'RaggedFeature', 'dtype': 'int64', "
        "'partitions': [{'kind': 'ValueRowIds', 'key': 'ids'}]}}}",
    };
    const exd_records records = {.spans = spans, .count = EXD_COUNT_OF(spans)};
    for (size_t i = 0; i < EXD_COUNT_OF(specs); i++) {
        exd_decode_options options = exd_decode_defaults();
        assert_no_error(decode(specs[i], records, options));
        options.max_output_bytes = 50000;
        assert_error(decode(specs[i], records, options), EXD_LIMIT_EXCEEDED, "max_output_bytes");
    }
}

static void a_huge_shape_that_the_data_cannot_fill_is_a_mismatch(void **state) {
    assert_error(
        decode_one(
            "{'dense_keys': ['x'], 'dense_types': ['int64'], 'dense_shapes': [[1000000000000]]}",
            test_example("{'x': [1]}")),
        EXD_SHAPE_MISMATCH, "needs 1000000000000");
}

static exd_error *count_fault(void *count, const exd_error *fault) {
    ++*(size_t *)count;
    return NULL;
}

static void every_fault_of_a_record_can_be_listed(void **state) {
    exd_plan *plan =
        test_plan("{'dense_keys': ['a', 'b', 'c'], 'dense_types': ['int64', 'int64', 'int64']}");
    const exd_span spans[] = {test_example("{'a': [0.5], 'b': [1, 2]}"),
                              test_example("{'a': [1], 'b': [1], 'c': [1]}"), exd_span_of("\xff")};
    size_t count = 0;
    const exd_decode_options defaults = exd_decode_defaults();
    assert_no_error(exd_find_faults(plan, &(exd_records){.spans = spans, .count = 3}, &defaults,
                                    NULL, count_fault, &count));
    assert_int_equal(count, 4);
    exd_plan_free(plan);
}

/* Features f0, f1 and so on, all int64. Valid until the next call. */
static const char *spec_of_many(size_t count, const char *members) {
    static char spec[16384];
    char *out = stpcpy(spec, "{'features': {");
    for (size_t i = 0; i < count; i++)
        out +=
            snprintf(out, 128, "%s'f%zu': {'dtype': 'int64', %s}", i > 0 ? ", " : "", i, members);
    (void)stpcpy(out, "}}");
    return spec;
}

static void each_reader_of_a_shared_key_counts_toward_the_limit(void **state) {
    exd_span spans[100];
    for (size_t i = 0; i < EXD_COUNT_OF(spans); i++) spans[i] = test_example("{'v': [1]}");
    const exd_records records = {.spans = spans, .count = EXD_COUNT_OF(spans)};
    exd_decode_options options = exd_decode_defaults();
    options.build_tensors = false;
    options.max_output_bytes = 10000;
    const char *ragged = "'kind': 'RaggedFeature', 'value_key': 'v'";
    assert_no_error(decode(spec_of_many(5, ragged), records, options));
    assert_error(decode(spec_of_many(6, ragged), records, options), EXD_LIMIT_EXCEEDED,
                 "max_output_bytes");

    const char *sparse = "'kind': 'SparseFeature', 'index_key': 'v', 'value_key': 'v', 'size': 2";
    assert_error(decode(spec_of_many(100, sparse), records, options), EXD_LIMIT_EXCEEDED,
                 "more work");
}

static void skipped_records_count_toward_the_limit(void **state) {
    const exd_span spans[200] = {0};
    exd_decode_options options = exd_decode_defaults();
    options.skip_bad_records = true;
    options.max_output_bytes = 10000;
    const char *spec = spec_of_many(100, "'kind': 'FixedLenFeature'");
    assert_no_error(decode(spec, (exd_records){.spans = spans, .count = 100}, options));
    assert_error(decode(spec, (exd_records){.spans = spans, .count = 200}, options),
                 EXD_LIMIT_EXCEEDED, "more work");
}

static exd_error *count_hint(void *count, const exd_error *fault) {
    *(size_t *)count += strstr(fault->message, "a feature list") != NULL;
    return NULL;
}

static void only_the_first_faults_of_a_record_are_searched_for_hints(void **state) {
    exd_plan *plan = test_plan(spec_of_many(100, "'kind': 'FixedLenFeature'"));
    const exd_span record =
        test_sequence_example("{}", "{'f0': [[1]], 'f31': [[1]], 'f32': [[1]]}");
    size_t count = 0;
    const exd_decode_options defaults = exd_decode_defaults();
    assert_no_error(exd_find_faults(plan, &(exd_records){.spans = &record, .count = 1}, &defaults,
                                    NULL, count_hint, &count));
    assert_int_equal(count, 2);
    exd_plan_free(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_has_file_record_name_key_and_offset),
        cmocka_unit_test(a_missing_key_suggests_the_cause),
        cmocka_unit_test(an_empty_list_is_told_why_the_default_does_not_apply),
        cmocka_unit_test(faults_give_found_against_expected),
        cmocka_unit_test(a_damaged_list_of_another_kind_is_malformed),
        cmocka_unit_test(partition_faults_name_the_key_and_the_number),
        cmocka_unit_test(a_bad_record_comes_before_later_damage),
        cmocka_unit_test(whatever_expands_is_held_to_the_output_limit),
        cmocka_unit_test(a_huge_shape_that_the_data_cannot_fill_is_a_mismatch),
        cmocka_unit_test(every_fault_of_a_record_can_be_listed),
        cmocka_unit_test(each_reader_of_a_shared_key_counts_toward_the_limit),
        cmocka_unit_test(skipped_records_count_toward_the_limit),
        cmocka_unit_test(only_the_first_faults_of_a_record_are_searched_for_hints),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
