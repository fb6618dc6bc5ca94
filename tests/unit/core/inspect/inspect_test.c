#include <stdio.h>

#include "base/text.h"
#include "inspect/propose.h"
#include "inspect/report.h"
#include "spec/json.h"
#include "support/fast_wire.h"
#include "support/random_records.h"

#define SPAN(literal) ((exd_span){(const uint8_t *)(literal), sizeof(literal) - 1})

static int start_profile(void **state) {
    static exd_profile profile;
    exd_profile_init(&profile, NULL);
    *state = &profile;
    return 0;
}

static int clear_profile(void **state) {
    exd_profile_clear(*state);
    return 0;
}

static void add(exd_profile *profile, exd_span record) {
    assert_no_error(exd_profile_add(profile, record, EXD_NOWHERE));
}

static const exd_key_profile *only_key(exd_profile *profile) {
    assert_no_error(exd_profile_finish(profile));
    assert_int_equal(profile->key_count, 1);
    return profile->keys[0];
}

/* `expected` is typed with single quotes, and stands somewhere in the spec's JSON. */
static void assert_proposes(exd_profile *profile, const char *expected) {
    exd_spec spec = {0};
    exd_buffer json = {0};
    assert_no_error(exd_profile_finish(profile));
    assert_no_error(exd_propose_spec(profile, &spec));
    assert_no_error(exd_spec_validate(&spec));
    assert_no_error(exd_spec_write_json(&spec, &json));
    exd_span wanted = test_json(expected);
    if (!memmem(json.data, json.size, wanted.data, wanted.size)) {
        fail_msg("expected %s in %.*s", expected, (int)json.size, json.data);
    }
    exd_buffer_clear(&json);
    exd_spec_clear(&spec);
}

static void bytes_are_told_apart(void **state) {
    assert_int_equal(exd_content_type_of(SPAN("caf\xc3\xa9\r\n")), EXD_CONTENT_TEXT);
    assert_int_equal(exd_content_type_of(SPAN("\xff\xd8\xff\xe0")), EXD_CONTENT_JPEG);
    assert_int_equal(exd_content_type_of(SPAN("\x89PNG\r\n\x1a\n")), EXD_CONTENT_PNG);
    assert_int_equal(exd_content_type_of(SPAN("\x08\x03\x12\x00\x22\x04\x07\0\0\0")),
                     EXD_CONTENT_TENSOR);
    assert_int_equal(exd_content_type_of(SPAN("\x08\x03\x12\x00\x22\x04\x07\0\0")),
                     EXD_CONTENT_BINARY);
    assert_int_equal(exd_content_type_of(SPAN("\x01\0\0\0")), EXD_CONTENT_BINARY);
    assert_int_equal(exd_content_type_of(SPAN("caf\xe9")), EXD_CONTENT_BINARY);
}

static void only_the_last_entry_of_a_key_counts(void **state) {
    exd_span first = test_example("{'a': ['replaced']}");
    exd_span last = test_example("{'a': [7, -9]}");
    exd_buffer record = {0};
    assert_true(exd_buffer_append(&record, first.data, first.size));
    assert_true(exd_buffer_append(&record, last.data, last.size));
    add(*state, exd_buffer_span(&record));
    exd_buffer_clear(&record);

    const exd_key_profile *key = only_key(*state);
    assert_int_equal(key->present, 1);
    assert_int_equal(exd_counters_type(&key->counters), EXD_STORED_INT64);
    assert_int_equal(key->counters.string_sizes.count, 0);
    assert_int_equal(key->counters.ints.min, -9);
    assert_int_equal(key->sample.values.dtype, EXD_INT64);
}

static void a_malformed_record_leaves_no_trace(void **state) {
    exd_profile *profile = *state;
    exd_span whole = test_sequence_example("{'a': [0.5], 'b': ['x']}", "{'c': [[1], [300]]}");
    exd_span context = test_example("{'a': [0.5], 'b': ['x']}");
    for (size_t cut = 1; cut < whole.size; cut++) {
        if (cut == context.size) continue;
        assert_error(exd_profile_add(profile, test_before_guard_page(whole.data, cut), EXD_NOWHERE),
                     EXD_MALFORMED_RECORD, "not a valid");
    }
    exd_span cut_varint = SPAN("\x0a\x0c\x0a\x0a\x0a\x01z\x12\x05\x1a\x03\x0a\x01\x80");
    assert_error(exd_profile_add(profile, cut_varint, EXD_NOWHERE), EXD_MALFORMED_RECORD, "\"z\"");
    add(profile, test_example("{'a': [1]}"));
    assert_int_equal(profile->record_count, 1);
    assert_int_equal(exd_counters_type(&only_key(profile)->counters), EXD_STORED_INT64);
}

static void the_sample_is_the_start_of_the_first_values(void **state) {
    char lists[200];
    snprintf(lists, sizeof lists, "{'a': [null, ['', '%063d\xc3\xa9', 'c', 'd', 'e']]}", 0);
    add(*state, test_sequence_example("{}", "{'a': ['string']}"));
    add(*state, test_sequence_example("{}", lists));
    const exd_sample *sample = &only_key(*state)->sample;
    assert_int_equal(sample->values.count, EXD_SAMPLE_VALUES);
    assert_true(sample->has_more);
    assert_int_equal(exd_values_string(&sample->values, 0).size, 0);
    assert_int_equal(exd_values_string(&sample->values, 1).size, 63);
}

static void a_shape_is_proposed_only_if_every_record_has_it(void **state) {
    add(*state, test_example("{'pair': [1, 2], 'missing': [1], 'no_kind': [1], 'varying': [1],"
                             " 'empty': 'float'}"));
    add(*state, test_example("{'pair': [3, 4], 'no_kind': null, 'varying': [1, 2],"
                             " 'empty': 'float'}"));
    assert_proposes(*state, "'pair': {'kind': 'FixedLenFeature', 'dtype': 'int64', 'shape': [2]}");
    assert_proposes(*state, "'missing': {'kind': 'VarLenFeature'");
    assert_proposes(*state, "'no_kind': {'kind': 'VarLenFeature'");
    assert_proposes(*state, "'varying': {'kind': 'VarLenFeature'");
    assert_proposes(*state, "'empty': {'kind': 'VarLenFeature', 'dtype': 'float'}");
}

static void feature_lists_are_dense_only_if_every_step_is(void **state) {
    add(*state, test_sequence_example("{}", "{'a': [[1], [2]], 'b': [[1, 2]], 'c': [[1], null]}"));
    add(*state, test_sequence_example("{'a': [0.5]}", "{'a': []}"));
    assert_proposes(*state, "'a': {'kind': 'VarLenFeature', 'dtype': 'float'}");
    assert_proposes(*state,
                    "'a': {'kind': 'FixedLenSequenceFeature', 'dtype': 'int64', 'shape': []}");
    assert_proposes(*state, "'shape': [2], 'allow_missing': true}");
    assert_proposes(*state, "'c': {'kind': 'RaggedFeature'");
}

static void an_empty_list_of_another_kind_is_a_conflict(void **state) {
    add(*state, test_example("{'a': [1]}"));
    add(*state, test_example("{'a': 'float'}"));
    assert_string_equal(exd_propose_omission(only_key(*state)), "it has more than one type");
}

static void distinct_keys_are_limited(void **state) {
    uint8_t record[] = {0x0a, 8, 0x0a, 6, 0x0a, 4, 0, 0, 0, 0};
    const exd_span span = {record, sizeof record};
    for (uint32_t key = 1; key <= EXD_PROFILE_MAX_KEYS; key++) {
        add(*state, span);
        memcpy(record + 6, &key, sizeof key);
    }
    assert_error(exd_profile_add(*state, span, EXD_NOWHERE), EXD_LIMIT_EXCEEDED, "distinct keys");
}

static void merging_keeps_to_the_limit_on_keys(void **state) {
    uint8_t record[] = {0x0a, 8, 0x0a, 6, 0x0a, 4, 0, 0, 0, 0};
    exd_error *error = NULL;
    for (uint32_t key = 0; !error;) {
        exd_profile batch;
        exd_profile_init(&batch, NULL);
        for (const uint32_t end = key + 999; key < end; key++) {
            memcpy(record + 6, &key, sizeof key);
            assert_no_error(exd_profile_add(&batch, (exd_span){record, sizeof record},
                                            exd_origin_location((exd_origin){.record = key})));
        }
        error = exd_profile_merge(*state, &batch);
        exd_profile_clear(&batch);
    }
    assert_error(error, EXD_LIMIT_EXCEEDED, "record 100000: the records have more than");
}

static void lone_numbers_count_among_any_others(void **state) {
    const exd_span one = test_example("{'a': [1]}"), half = test_example("{'a': [0.5]}");
    const exd_span pair = test_example("{'a': [2, 3]}");
    const exd_span replaced = test_join(test_example("{'a': [99]}"), one);
    for (size_t i = 0; i < 1000; i++)
        add(*state, i % 250 > 200 ? half : i % 100 == 0 ? pair : i % 7 ? one : replaced);
    const exd_counters *counters = &only_key(*state)->counters;
    assert_true(counters->floats.count == 196 && counters->floats.max == 0.5);
    assert_true(counters->ints.count == 804 + 10 && counters->ints.min == 1 &&
                counters->ints.max == 3);
    assert_true(counters->lengths.count == 1000 && counters->of_type[EXD_STORED_INT64] == 804);
}

static void keys_that_differ_in_one_byte_are_not_guessed_alike(void **state) {
    size_t count = 0;
    for (int size = 1; size <= 40; size++) {
        for (int at = 0; at <= size; at++, count++) {
            char features[64];
            snprintf(features, sizeof features, "{'%0*d': [1]}", size, 0);
            add(*state, test_example(features));
            if (at < size) features[2 + at] = 'x';
            add(*state, test_example(features));
        }
    }
    assert_no_error(exd_profile_finish(*state));
    assert_int_equal(((exd_profile *)*state)->key_count, count);
}

/* Many blocks long, of varints of every size. */
static exd_span long_list(uint64_t *seed) {
    uint8_t run[3000];
    for (size_t i = 0, left = 0; i < sizeof run; i++, left--) {
        if (left == 0) left = exd_size_min(1 + test_random_below(seed, 10), sizeof run - i);
        run[i] = (uint8_t)((test_random(seed) & 0x7f) | (left > 1 ? 0x80 : 0));
    }
    const uint32_t kind = 2 + (uint32_t)test_random_below(seed, 2);
    const exd_span feature = test_field(kind, test_field(1, (exd_span){run, sizeof run}));
    return test_field(1, test_field(1, test_field(2, feature)));
}

static void the_fast_paths_agree_with_the_general_one(void **state) {
    uint64_t seed = 1;
    for (size_t i = 0; i < 5000; i++) {
        const exd_span record = i % 10 ? test_random_record(&seed, i % 2) : long_list(&seed);
        const exd_span damaged = test_damaged_record(&seed, record);
        assert_true(test_fast_wire_agrees(test_before_guard_page(record.data, record.size)));
        assert_true(test_fast_wire_agrees(test_before_guard_page(damaged.data, damaged.size)));
    }
}

static void text_is_told_by_every_byte(void **state) {
    for (size_t size = 1; size < 20; size++) {
        for (size_t change = 0; change < size * 256; change++) {
            uint8_t record[8 + 20] = {0}, *text = record + 8;
            memset(text, ' ', size);
            const uint8_t byte = text[change / 256] = (uint8_t)change;
            assert_int_equal(exd_content_type_of((exd_span){text, size}) == EXD_CONTENT_TEXT,
                             (byte >= ' ' && byte < 0x80) || exd_is_one_of(byte, "\t\n\r"));
            assert_int_equal(exd_is_short_text((exd_span){text, size}),
                             size <= 16 && byte >= ' ' && byte < 0x80);
        }
    }
}

/* Every tenth record is damaged. Each of the others has one of the seven keys. */
static void every_missing_key_is_counted_in_every_batch(void **state) {
    enum { KEYS = 7, RECORDS = 70, BATCHES = 3 };
    exd_plan *plan = test_plan("{'dense_keys': ['0', '1', '2', '3', '4', '5', '6'], 'dense_types': "
                               "['int64', 'int64', 'int64', 'int64', 'int64', 'int64', 'int64']}");
    exd_span spans[RECORDS];
    for (size_t i = 0; i < RECORDS; i++) {
        char features[32];
        snprintf(features, sizeof features, "{'%zu': [1]}", i % KEYS);
        spans[i] = i % 10 == 9 ? SPAN("\x0a") : test_example(features);
    }
    exd_inspection inspection;
    exd_inspection_init(&inspection, plan, NULL);
    for (size_t i = 0; i < BATCHES; i++)
        assert_no_error(exd_inspection_add(&inspection,
                                           &(exd_records){.spans = spans, .count = RECORDS}, NULL));
    assert_no_error(exd_inspection_finish(&inspection));
    assert_int_equal(inspection.violating_count, BATCHES * 63);
    assert_int_equal(exd_array_count(&inspection.violations.list), KEYS);
    for (size_t i = 0; i < KEYS; i++)
        assert_int_equal(inspection.violations.list.items[i].count, BATCHES * (63 - 9));
    exd_inspection_clear(&inspection);
    exd_plan_free(plan);
}

/* Under a budget of `limit`, all of which must come back. */
static exd_error *inspect_within(size_t limit, exd_plan *plan, exd_records records) {
    exd_budget *budget = exd_budget_new(limit, 0);
    exd_input input = {.account = exd_account_new(budget), .records = records};
    exd_rope report;
    exd_rope_init(&report, input.account, SIZE_MAX);
    const exd_profile_options options = {.has_stats = true, .images = EXD_CHECK_IMAGES};
    exd_error *error = exd_inspect_input(&input, plan, options, &report);
    exd_rope_clear(&report);
    assert_int_equal(exd_budget_measure(budget).held, 0);
    exd_account_free(input.account);
    exd_budget_free(budget);
    return error;
}

static void any_budget_gives_a_report_or_a_refusal(void **state) {
    exd_plan *plan = test_plan("{'sparse_keys': ['a'], 'sparse_types': ['float']}");
    const exd_span spans[] = {test_example("{'a': [1], 'b': ['x']}"), SPAN("\x0a")};
    const exd_records records = {.spans = spans, .count = EXD_COUNT_OF(spans)};
    size_t limit = 1;
    for (exd_error *error; (error = inspect_within(limit, plan, records)); limit += 64) {
        assert_error(error, EXD_LIMIT_EXCEEDED, "a budget of");
    }
    assert_true(limit > 1);
    exd_plan_free(plan);
}

#define profile_test(test) cmocka_unit_test_setup_teardown(test, start_profile, clear_profile)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_are_told_apart),
        cmocka_unit_test(every_missing_key_is_counted_in_every_batch),
        profile_test(only_the_last_entry_of_a_key_counts),
        profile_test(a_malformed_record_leaves_no_trace),
        profile_test(the_sample_is_the_start_of_the_first_values),
        profile_test(a_shape_is_proposed_only_if_every_record_has_it),
        profile_test(feature_lists_are_dense_only_if_every_step_is),
        profile_test(an_empty_list_of_another_kind_is_a_conflict),
        profile_test(distinct_keys_are_limited),
        profile_test(merging_keeps_to_the_limit_on_keys),
        profile_test(lone_numbers_count_among_any_others),
        profile_test(keys_that_differ_in_one_byte_are_not_guessed_alike),
        cmocka_unit_test(the_fast_paths_agree_with_the_general_one),
        cmocka_unit_test(text_is_told_by_every_byte),
        cmocka_unit_test(any_budget_gives_a_report_or_a_refusal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
