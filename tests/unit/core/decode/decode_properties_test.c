#include <stdio.h>

#include "decode/probe.h"
#include "support/outcome.h"
#include "support/random_records.h"
#include "wire/walk.h"

enum { ROUNDS = 108, MOST_RECORDS = 80 };

typedef enum message { EXAMPLE, SEQUENCE_EXAMPLE, RANKING_LIST } message;

static message message_of(uint64_t round) {
    return (message)(round % 3);
}

static exd_plan *plan_for(uint64_t round) {
    const char *const specs[] = {test_every_feature_spec,       test_every_sequence_spec,
                                 test_every_ranking_spec,       test_converting_feature_spec,
                                 test_converting_sequence_spec, test_converting_ranking_spec};
    return test_plan(specs[round % EXD_COUNT_OF(specs)]);
}

static exd_span random_record(uint64_t *seed, uint64_t round, bool is_damaged) {
    if (message_of(round) == RANKING_LIST) return test_random_list(seed, is_damaged);
    const exd_span record = test_random_record(seed, message_of(round) == SEQUENCE_EXAMPLE);
    return is_damaged ? test_damaged_record(seed, record) : record;
}

static exd_records random_batch(uint64_t *seed, uint64_t round, bool with_damage, exd_span *spans) {
    const size_t count = 1 + test_random_below(seed, MOST_RECORDS);
    for (size_t i = 0; i < count; i++)
        spans[i] = random_record(seed, round, with_damage && test_random_below(seed, 3) == 0);
    return (exd_records){.spans = spans, .count = count};
}

static exd_code code_of(exd_plan *plan, const exd_span *spans, size_t count) {
    const exd_decode_options options = exd_decode_defaults();
    return test_outcome_of(plan, &(exd_records){.spans = spans, .count = count}, &options).code;
}

static void every_path_decodes_good_records_alike(void **state) {
    for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
        exd_plan *plan = plan_for(round);
        exd_span spans[MOST_RECORDS];
        const exd_records records = random_batch(&seed, round, false, spans);
        assert_int_equal(code_of(plan, spans, records.count), 0);
        assert_true(test_paths_agree(plan, &records, false));
        exd_plan_free(plan);
    }
}

static void every_path_reports_damage_alike(void **state) {
    for (uint64_t round = 0, seed = 2; round < ROUNDS; round++) {
        exd_plan *plan = plan_for(round);
        exd_span spans[MOST_RECORDS];
        const exd_records records = random_batch(&seed, round, true, spans);
        assert_true(test_paths_agree(plan, &records, false));
        assert_true(test_paths_agree(plan, &records, true));
        exd_plan_free(plan);
    }
}

static exd_error *mark_bad(void *context, const exd_error *fault) {
    ((bool *)context)[fault->location.position] = true;
    return NULL;
}

/* Bad records are found one by one here, with no help from skipping. */
static void check_skipping(exd_plan *plan, const exd_records *records, size_t *seen_by_code) {
    exd_decode_options options = exd_decode_defaults();
    options.skip_bad_records = true;
    exd_batch *batch;
    assert_no_error(exd_decode_records(plan, records, &options, NULL, &batch));

    bool has_fault[MOST_RECORDS] = {0};
    const exd_decode_options defaults = exd_decode_defaults();
    assert_no_error(exd_find_faults(plan, records, &defaults, NULL, mark_bad, has_fault));

    exd_span good[MOST_RECORDS];
    size_t kept = 0;
    for (size_t i = 0; i < records->count; i++) {
        const exd_code code = code_of(plan, &records->spans[i], 1);
        seen_by_code[code]++;
        assert_int_equal(has_fault[i], code != 0);
        if (code) {
            assert_int_equal(exd_error_record(exd_batch_skipped(batch, i - kept)), i);
            assert_int_equal(exd_error_code(exd_batch_skipped(batch, i - kept)), code);
        } else {
            assert_int_equal(batch->record_numbers[kept], i);
            good[kept++] = records->spans[i];
        }
    }
    assert_int_equal(exd_batch_size(batch), kept);
    assert_int_equal(exd_batch_skipped_count(batch), records->count - kept);
    exd_batch_free(batch);

    const test_outcome skipping = test_outcome_of(plan, records, &options);
    options.skip_bad_records = false;
    const exd_records alone = {.spans = good, .count = kept};
    assert_int_equal(skipping.outputs, test_outcome_of(plan, &alone, &options).outputs);
}

static void skipping_equals_decoding_the_good_records_alone(void **state) {
    size_t seen_by_code[EXD_OVERLOADED + 1] = {0};
    for (uint64_t round = 0, seed = 3; round < 2 * ROUNDS; round++) {
        exd_plan *plan = plan_for(round);
        exd_span spans[MOST_RECORDS];
        const exd_records records = random_batch(&seed, round, true, spans);
        check_skipping(plan, &records, seen_by_code);
        exd_plan_free(plan);
    }
    assert_int_not_equal(seen_by_code[EXD_MALFORMED_RECORD], 0);
    assert_int_not_equal(seen_by_code[EXD_TYPE_MISMATCH], 0);
    assert_int_not_equal(seen_by_code[EXD_SHAPE_MISMATCH], 0);
    assert_int_not_equal(seen_by_code[EXD_INVALID_PARTITION], 0);
}

static exd_error *append_message(void *messages, const exd_error *fault) {
    assert_true(exd_buffer_append(messages, fault->message, strlen(fault->message) + 1));
    return NULL;
}

/* Keeps about one in three entries of an Example, so that it is short for its plan. */
static exd_span with_few_keys(uint64_t *seed, exd_span record) {
    exd_span kept = test_field(1, exd_span_of(""));
    exd_walk walk = exd_walk_of(record, false);
    for (exd_entry entry; exd_walk_next(&walk, &entry);) {
        if (entry.value.is_in_pieces || test_random_below(seed, 3) > 0) continue;
        const exd_span both = test_join(test_field(1, entry.key), test_field(2, entry.value.bytes));
        kept = test_join(kept, test_field(1 + walk.section, test_field(1, both)));
    }
    return kept;
}

static void records_with_few_keys_have_the_faults_of_the_general_path(void **state) {
    for (uint64_t round = 0, seed = 5; round < ROUNDS; round++) {
        exd_plan *plan = plan_for(round);
        exd_span spans[MOST_RECORDS];
        const exd_records records = random_batch(&seed, round, true, spans);
        for (size_t i = 0; message_of(round) != RANKING_LIST && i < records.count; i += 2)
            spans[i] = with_few_keys(&seed, spans[i]);
        exd_decode_options options = exd_decode_defaults();
        exd_buffer messages[2] = {0};
        for (size_t i = 0; i < 2; i++, options.general_path_only = true)
            assert_no_error(
                exd_find_faults(plan, &records, &options, NULL, append_message, &messages[i]));
        assert_true(exd_span_equal(exd_buffer_span(&messages[0]), exd_buffer_span(&messages[1])));
        for (size_t i = 0; i < 2; i++) exd_buffer_clear(&messages[i]);
        exd_plan_free(plan);
    }
}

static void nothing_past_a_record_is_read_wherever_it_is_cut(void **state) {
    for (uint64_t round = 0, seed = 4; round < 300; round++) {
        exd_plan *plan = plan_for(round);
        const exd_span whole = random_record(&seed, round, false);
        /* Most cuts fail at the first length, so most rounds try just the whole record. */
        for (size_t size = round < 10 ? 0 : whole.size; size <= whole.size; size++) {
            const exd_span cut = test_before_guard_page(whole.data, size);
            assert_true(test_paths_agree(plan, &(exd_records){.spans = &cut, .count = 1}, false));
        }
        exd_plan_free(plan);
    }
}

/* Lists are joined only in a batch, and copied in steps as long as the longest before them. */
static void nothing_past_the_last_record_of_a_batch_is_read(void **state) {
    enum { COUNT = 12 };
    for (uint64_t round = 0, seed = 5; round < 120; round++) {
        exd_plan *plan = plan_for(round);
        exd_span spans[COUNT];
        for (size_t i = 0; i < COUNT; i++) spans[i] = random_record(&seed, round, false);
        spans[COUNT - 1] = test_before_guard_page(spans[COUNT - 1].data, spans[COUNT - 1].size);
        assert_true(test_paths_agree(plan, &(exd_records){.spans = spans, .count = COUNT}, false));
        exd_plan_free(plan);
    }
}

static int64_t first_value(exd_decoder *decoder, exd_span record) {
    exd_batch *batch;
    assert_no_error(exd_decode(decoder, &record, 1, &batch));
    const int64_t value = *(const int64_t *)exd_tensor_data(exd_batch_output(batch, 0)->values);
    exd_batch_free(batch);
    return value;
}

static void keys_of_any_length_match_only_when_every_byte_does(void **state) {
    for (int size = 0; size < 70; size++) {
        char key[72] = "";
        char text[256];
        memset(key, 'k', (size_t)size);
        (void)snprintf(text, sizeof text,
                       "{'dense_keys': ['%s'], 'dense_types': ['int64'], 'dense_defaults': [0]}",
                       key);
        exd_plan *plan = test_plan(text);
        exd_decoder *decoder;
        assert_no_error(exd_decoder_new(plan, &decoder));
        for (int changed = -1; changed <= size; changed++) {
            char other[sizeof key];
            memcpy(other, key, sizeof key);
            if (changed >= 0) other[changed] = 'x';
            (void)snprintf(text, sizeof text, "{'%s': [7], 'last of the entries': [1]}", other);
            assert_int_equal(first_value(decoder, test_example(text)), changed < 0 ? 7 : 0);
        }
        exd_decoder_free(decoder);
        exd_plan_free(plan);
    }
}

static void keys_that_differ_only_in_the_middle_stay_apart(void **state) {
    exd_plan *plan =
        test_plan("{'sparse_keys': ['the_start/1/the_ending', 'the_start/2/the_ending'],"
                  " 'sparse_types': ['int64', 'float']}");
    exd_decoder *decoder;
    assert_no_error(exd_decoder_new(plan, &decoder));
    const exd_span record = test_example("{'the_start/2/the_ending': [0.5],"
                                         " 'the_start/1/the_ending': [7],"
                                         " 'the_start/3/the_ending': [8]}");
    assert_int_equal(first_value(decoder, record), 7);
    exd_decoder_free(decoder);
    exd_plan_free(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_path_decodes_good_records_alike),
        cmocka_unit_test(every_path_reports_damage_alike),
        cmocka_unit_test(skipping_equals_decoding_the_good_records_alone),
        cmocka_unit_test(nothing_past_the_last_record_of_a_batch_is_read),
        cmocka_unit_test(records_with_few_keys_have_the_faults_of_the_general_path),
        cmocka_unit_test(nothing_past_a_record_is_read_wherever_it_is_cut),
        cmocka_unit_test(keys_of_any_length_match_only_when_every_byte_does),
        cmocka_unit_test(keys_that_differ_only_in_the_middle_stay_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
