#include "support/outcome.h"
#include "support/testing.h"
#include "wire/put.h"

enum { RECORDS = 150, WIDTH = 300, LONGEST = 4096 };

static const char spec[] =
    "{'features': {"
    "'a': {'kind': 'VarLenFeature', 'dtype': 'int64', 'cast': 'int16'},"
    "'b': {'kind': 'RaggedFeature', 'dtype': 'int64', 'cast': 'int32'},"
    "'c': {'kind': 'FixedLenSequenceFeature', 'dtype': 'int64', 'allow_missing': true,"
    "      'cast': 'uint16', 'pad_to': 40, 'truncate': true},"
    "'d': {'kind': 'FixedLenFeature', 'dtype': 'int64', 'shape': [300], 'cast': 'int16'}}}";

/* One value in `odds` fits none of the casts. */
static exd_span entry_of(uint64_t *seed, const char *key, size_t count, size_t odds) {
    static uint8_t bytes[LONGEST * EXD_MAX_VARINT_SIZE];
    uint8_t *end = bytes;
    for (size_t i = 0; i < count; i++) {
        end = exd_put_varint(end, test_one_in(seed, odds) ? UINT64_C(1) << 40
                                                          : test_random_below(seed, 30000));
    }
    const size_t size = (size_t)(end - bytes);
    const exd_span feature = test_field(3, test_field(1, (exd_span){bytes, size}));
    return test_field(1, test_join(test_field(1, exd_span_of(key)), test_field(2, feature)));
}

/* Some lists are so long that a chunk is cast in several parts. */
static exd_span random_record(uint64_t *seed, size_t odds) {
    exd_span map = entry_of(seed, "d", WIDTH, odds);
    static const char *const keys[] = {"a", "b", "c"};
    for (size_t i = 0; i < EXD_COUNT_OF(keys); i++) {
        const size_t count = test_random_below(seed, test_random_below(seed, 8) ? 20 : LONGEST);
        if (test_random_below(seed, 5)) map = test_join(map, entry_of(seed, keys[i], count, odds));
    }
    return test_field(1, map);
}

static void casts_of_every_layout_give_the_answers_of_the_general_path(void **state) {
    static const size_t odds[] = {SIZE_MAX, 20000, 1000};
    exd_plan *plan = test_plan(spec);
    for (uint64_t round = 0, seed = 1; round < EXD_COUNT_OF(odds); round++) {
        exd_span spans[RECORDS];
        const exd_records records = {.spans = spans, .count = RECORDS};
        for (size_t i = 0; i < RECORDS; i++) spans[i] = random_record(&seed, odds[round]);
        const exd_decode_options options = exd_decode_defaults();
        assert_int_equal(test_outcome_of(plan, &records, &options).code,
                         round == 0 ? 0 : EXD_TYPE_MISMATCH);
        assert_true(test_paths_agree(plan, &records, false));
        assert_true(test_paths_agree(plan, &records, true));
    }
    exd_plan_free(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(casts_of_every_layout_give_the_answers_of_the_general_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
