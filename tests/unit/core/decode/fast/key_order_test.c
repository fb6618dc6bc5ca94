#include <stdio.h>

#include "decode/fast/key_order.h"
#include "spec/plan.h"
#include "support/outcome.h"
#include "support/random_records.h"
#include "wire/canonical.h"

enum { RECORDS = EXD_FEWEST_TO_GUESS + 9, LONGEST_KEY = 130 };

/* On both sides of every change in how a key is compared. The spec wants two of each three. */
static const size_t key_sizes[] = {0, 1, 4, 5, 6, 13, 14, 15, 29, 30, 31, 50, 70, 127, LONGEST_KEY};

enum { KEYS = EXD_COUNT_OF(key_sizes) };

static exd_span key_of(size_t number) {
    uint8_t bytes[LONGEST_KEY];
    memset(bytes, 'k', sizeof bytes);
    return test_join((exd_span){bytes, key_sizes[number]}, (exd_span){0});
}

static exd_plan *plan_of_keys(void) {
    char spec[4096];
    char *end = stpcpy(spec, "{'features': {");
    for (size_t i = 0; i < KEYS; i++) {
        if (i % 3 == 2) continue;
        end += sprintf(end, "%s'%.*s': {'kind': '%s', 'dtype': 'int64'}", i ? ", " : "",
                       (int)key_sizes[i], (const char *)key_of(i).data,
                       i % 3 ? "VarLenFeature" : "RaggedFeature");
    }
    stpcpy(end, "}}");
    return test_plan(spec);
}

static exd_span entry_of(uint64_t *seed, exd_span key) {
    exd_span values = {0};
    for (size_t left = test_random_below(seed, test_one_in(seed, 30) ? 70 : 4); left > 0; left--)
        values = test_join(values, test_varint(test_random(seed) >> test_random_below(seed, 64)));
    const exd_span feature =
        test_one_in(seed, 20) ? (exd_span){0} : test_field(3, test_field(1, values));
    return test_field(1, test_join(test_field(1, key), test_field(2, feature)));
}

static exd_span with_a_byte_changed(uint64_t *seed, exd_span key) {
    if (key.size > 0) ((uint8_t *)key.data)[test_random_below(seed, key.size)] = 'x';
    return key;
}

/* The keys in order, but for each kind of departure from it, which has these odds. */
static exd_span record_of(uint64_t *seed, size_t odds) {
    exd_span map = {0};
    for (size_t i = 0; i < KEYS; i++) {
        if (test_one_in(seed, odds)) continue;
        const exd_span key =
            test_one_in(seed, odds) ? with_a_byte_changed(seed, key_of(i)) : key_of(i);
        map = test_join(map, entry_of(seed, key));
        if (test_one_in(seed, odds))
            map = test_join(map, entry_of(seed, key_of(test_random_below(seed, KEYS))));
    }
    return test_field(1, map);
}

static void guessing_changes_no_answer(void **state) {
    static const size_t odds[] = {0, 1000, 100, 20, 3};
    exd_plan *plan = plan_of_keys();
    for (uint64_t round = 0, seed = 1; round < 4 * EXD_COUNT_OF(odds); round++) {
        exd_span spans[RECORDS];
        for (size_t i = 0; i < RECORDS; i++)
            spans[i] = record_of(&seed, odds[round % EXD_COUNT_OF(odds)]);
        test_compare_paths_with_damage(plan, spans, RECORDS, &seed, 20);
    }
    exd_plan_free(plan);
}

/* Follows the same chunk some times, and returns how many bytes the last time left to look up. */
static size_t bytes_left(exd_key_order *order, const exd_span *records, size_t times) {
    static exd_cell cells[KEYS * EXD_CHUNK_RECORDS];
    size_t left = 0;
    while (times-- > 0) {
        exd_row_set found[KEYS] = {0};
        exd_span maps[EXD_CHUNK_RECORDS];
        for (size_t i = 0; i < EXD_CHUNK_RECORDS; i++) {
            maps[i] = records[i];
            assert_true(exd_unwrap_canonical(&maps[i], EXD_TAG_1));
        }
        const exd_chunk chunk = {.records = records,
                                 .count = EXD_CHUNK_RECORDS,
                                 .found = found,
                                 .cells = cells,
                                 .stride = EXD_CHUNK_RECORDS};
        exd_key_order_follow(order, &chunk, maps);
        left = 0;
        for (size_t i = 0; i < EXD_CHUNK_RECORDS; i++) left += maps[i].size;
    }
    return left;
}

static void one_order_is_learnt_and_none_is_given_up(void **state) {
    exd_plan *plan = plan_of_keys();
    exd_arena arena = {0};
    exd_span ordered[EXD_CHUNK_RECORDS] = {{0}}, shuffled[EXD_CHUNK_RECORDS] = {{0}};
    uint64_t seed = 2;
    for (size_t i = 0; i < EXD_CHUNK_RECORDS; i++) {
        for (size_t key = 0; key_sizes[key] < EXD_FAST_KEY_SIZES; key++) {
            const exd_span entry = entry_of(&seed, key_of(key));
            ordered[i] = test_join(ordered[i], entry);
            shuffled[i] = test_one_in(&seed, 2) ? test_join(shuffled[i], entry)
                                                : test_join(entry, shuffled[i]);
        }
        ordered[i] = test_field(1, ordered[i]);
        shuffled[i] = test_field(1, shuffled[i]);
    }

    exd_key_order order = {0};
    assert_true(exd_key_order_start(&order, &plan->features, RECORDS, &arena));
    assert_int_equal(bytes_left(&order, ordered, 1), 0);
    assert_non_null(order.keys);
    assert_int_not_equal(bytes_left(&order, shuffled, 3), 0);
    assert_null(order.keys);
    exd_arena_clear(&arena);
    exd_plan_free(plan);
}

/* Short lists are read together, after their rows were counted in. */
static void a_varint_that_is_too_long_costs_only_its_record(void **state) {
    exd_plan *plan = plan_of_keys();
    const exd_span too_long = exd_span_of("\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01\x01");
    const exd_span value = test_field(2, test_field(3, test_field(1, too_long)));
    uint64_t seed = 3;
    for (size_t key = 0; key < 2; key++) {
        exd_span spans[RECORDS];
        for (size_t i = 0; i < RECORDS; i++) spans[i] = record_of(&seed, 0);
        spans[70] = test_field(1, test_field(1, test_join(test_field(1, key_of(key)), value)));
        const exd_records records = {.spans = spans, .count = RECORDS};
        const exd_decode_options options = exd_decode_defaults();
        assert_int_equal(test_outcome_of(plan, &records, &options).code, EXD_MALFORMED_RECORD);
        assert_true(test_paths_agree(plan, &records, true));
    }
    exd_plan_free(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(guessing_changes_no_answer),
        cmocka_unit_test(one_order_is_learnt_and_none_is_given_up),
        cmocka_unit_test(a_varint_that_is_too_long_costs_only_its_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
