#include "decode/fast/key_order.h"
#include "support/outcome.h"
#include "support/random_records.h"

enum { RECORDS = 3 * EXD_CHUNK_RECORDS + 9, FLOATS = 2, INT64S = 3, ANY_COUNT = 0 };

static const char spec[] =
    "{'sequence_features': {"
    "'a': {'kind': 'FixedLenSequenceFeature', 'dtype': 'int64', 'shape': []},"
    "'b': {'kind': 'FixedLenSequenceFeature', 'dtype': 'float', 'shape': [], 'pad_to': 150},"
    "'c': {'kind': 'FixedLenSequenceFeature', 'dtype': 'int64', 'shape': [3]},"
    "'d': {'kind': 'VarLenFeature', 'dtype': 'int64'},"
    "'e': {'kind': 'RaggedFeature', 'dtype': 'float'},"
    "'f': {'kind': 'RaggedFeature', 'dtype': 'int64'}}}";

static const char casting_spec[] =
    "{'sequence_features': {"
    "'a': {'kind': 'FixedLenSequenceFeature', 'dtype': 'int64', 'shape': [], 'cast': 'float'},"
    "'b': {'kind': 'FixedLenSequenceFeature', 'dtype': 'float', 'shape': [], 'cast': 'float16',"
    "      'pad_to': 3, 'truncate': true},"
    "'d': {'kind': 'VarLenFeature', 'dtype': 'int64', 'cast': 'float64'},"
    "'e': {'kind': 'RaggedFeature', 'dtype': 'float', 'cast': 'float64'}}}";

/* What the steps of each key usually hold. */
static const struct feature_list {
    const char *key;
    uint32_t kind, count;
    bool is_fixed;
} lists[] = {{"a", INT64S, 1, true},          {"b", FLOATS, 1, true},  {"c", INT64S, 3, true},
             {"d", INT64S, ANY_COUNT, false}, {"e", FLOATS, 1, false}, {"f", INT64S, 1, false}};

static exd_span random_step(uint64_t *seed, const struct feature_list *list, size_t odds) {
    size_t count = list->count;
    if (count == ANY_COUNT || (!list->is_fixed && test_one_in(seed, odds)))
        count = test_random_below(seed, test_one_in(seed, 40) ? 60 : 5);
    if (count == 0 && test_one_in(seed, 2)) return test_field(1, (exd_span){0});
    const bool is_packed = !test_one_in(seed, odds), are_floats = list->kind == FLOATS;
    exd_span values = {0};
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = test_random(seed) >> test_random_below(seed, 64);
        if (!is_packed) values = test_join(values, test_varint(are_floats ? 0x0d : 0x08));
        values = test_join(values, are_floats ? (exd_span){(const uint8_t *)&bits, sizeof(float)}
                                              : test_varint(bits));
    }
    return test_field(1, test_field(list->kind, is_packed ? test_field(1, values) : values));
}

/* A step departs from the usual count, and from packing, with these odds. */
static exd_span random_record(uint64_t *seed, size_t odds) {
    exd_span map = {0};
    for (const struct feature_list *list = lists; list < lists + EXD_COUNT_OF(lists); list++) {
        exd_span steps = {0};
        for (size_t left = test_random_below(seed, test_one_in(seed, 50) ? 150 : 8); left > 0;
             left--)
            steps = test_join(steps, random_step(seed, list, odds));
        const exd_span entry =
            test_join(test_field(1, exd_span_of(list->key)), test_field(2, steps));
        map = test_join(map, test_field(1, entry));
    }
    return test_field(2, map);
}

static void compare_paths(const char *json) {
    static const size_t odds[] = {0, 500, 10, 1};
    exd_plan *plan = test_plan(json);
    for (uint64_t round = 0, seed = 1; round < EXD_COUNT_OF(odds); round++) {
        exd_span spans[RECORDS];
        for (size_t i = 0; i < RECORDS; i++) spans[i] = random_record(&seed, odds[round]);
        test_compare_paths_with_damage(plan, spans, RECORDS, &seed, 100);
    }
    exd_plan_free(plan);
}

static void short_steps_give_the_answers_of_the_general_path(void **state) {
    compare_paths(spec);
}

static void so_do_steps_that_are_cast(void **state) {
    compare_paths(casting_spec);
}

static void a_step_of_another_length_fails_its_record(void **state) {
    exd_plan *plan = test_plan(
        "{'sequence_features': {'c': {'kind': 'FixedLenSequenceFeature', 'dtype': 'int64', "
        "'shape': [2]}}}");
    const exd_span good = test_sequence_example("{}", "{'c': [[1, 2], [3, 4], [5, 6]]}");
    const exd_span uneven = test_sequence_example("{}", "{'c': [[1, 2], [3], [4, 5, 6]]}");
    const exd_records records = {.spans = (exd_span[]){good, uneven, good}, .count = 3};
    const exd_decode_options options = exd_decode_defaults();
    assert_int_equal(test_outcome_of(plan, &records, &options).code, EXD_SHAPE_MISMATCH);
    exd_plan_free(plan);
}

/* If a key's bytes were borrowed, the list "x" would be taken for "a" once they are overwritten. */
static void the_order_of_lists_outlives_the_records_that_it_was_learnt_from(void **state) {
    exd_plan *plan =
        test_plan("{'sequence_features': {'a': {'kind': 'RaggedFeature', 'dtype': 'int64'}}}");
    const exd_span wanted = test_sequence_example("{}", "{'a': [[7]]}");
    const exd_span other = test_sequence_example("{}", "{'x': [[8]]}");
    exd_span spans[RECORDS];
    for (size_t i = 0; i < RECORDS; i++) spans[i] = i < EXD_MAX_CHUNK_RECORDS ? wanted : other;

    const exd_decode_options options = exd_decode_defaults();
    const exd_forecast forecast = {
        .max_records = RECORDS, .input_size = RECORDS * wanted.size, .allowance = EXD_MIB};
    exd_incremental_decoder *decoder = exd_incremental_decoder_new(plan, &options, forecast, NULL);
    assert_true(exd_incremental_decoder_add(decoder, spans, EXD_MAX_CHUNK_RECORDS));
    memcpy((void *)wanted.data, other.data, wanted.size);
    exd_batch *batch;
    assert_no_error(exd_incremental_decoder_finish(
        decoder, &(exd_records){.spans = spans, .count = RECORDS}, &batch));
    assert_int_equal(batch->outputs[0].rows.values.count, EXD_MAX_CHUNK_RECORDS);
    exd_batch_free(batch);
    exd_incremental_decoder_free(decoder);
    exd_plan_free(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_steps_give_the_answers_of_the_general_path),
        cmocka_unit_test(so_do_steps_that_are_cast),
        cmocka_unit_test(a_step_of_another_length_fails_its_record),
        cmocka_unit_test(the_order_of_lists_outlives_the_records_that_it_was_learnt_from),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
