#include <stdio.h>

#include "spec/plan.h"
#include "support/outcome.h"
#include "support/random_records.h"

/* A record has more entries than the locator lists at once. */
enum { KEYS = 150, RECORDS = 70, KEY_SIZE = 48 };

/* With `is_long`, some keys are longer than all the words that a keymap compares. */
static exd_span key_of(size_t number, bool is_long) {
    char key[KEY_SIZE];
    (void)snprintf(key, sizeof key, "%0*zu", (int)(number % (is_long ? 40 : 16)), number);
    return test_join(exd_span_of(key), (exd_span){0});
}

static exd_plan *plan_of(size_t wanted, bool is_long) {
    char spec[KEYS * (KEY_SIZE + 64)];
    char *end = stpcpy(spec, "{'features': {");
    for (size_t i = 0; i < wanted; i++) {
        const exd_span key = key_of(i, is_long);
        end += sprintf(end, "%s'%.*s': {'kind': 'VarLenFeature', 'dtype': 'int64'}", i ? ", " : "",
                       (int)key.size, (const char *)key.data);
    }
    stpcpy(end, "}}");
    return test_plan(spec);
}

/* Keys come in any order, and some come twice. */
static exd_span record_of(uint64_t *seed, bool is_long) {
    exd_span map = {0};
    for (size_t left = test_random_below(seed, KEYS); left > 0; left--) {
        const exd_span key = key_of(test_random_below(seed, KEYS), is_long);
        const exd_span feature =
            test_one_in(seed, 10) ? (exd_span){0} : test_field(3, test_field(1, test_varint(left)));
        map = test_join(test_field(1, test_join(test_field(1, key), test_field(2, feature))), map);
    }
    return test_field(1, map);
}

static void any_share_of_shuffled_keys_is_located(void **state) {
    static const size_t wanted[] = {KEYS, KEYS - 16, KEYS / 2, 3};
    for (uint64_t round = 0, seed = 1; round < 2 * EXD_COUNT_OF(wanted); round++) {
        const bool is_long = round % 2;
        exd_plan *plan = plan_of(wanted[round / 2], is_long);
        exd_span spans[RECORDS];
        for (size_t i = 0; i < RECORDS; i++) spans[i] = record_of(&seed, is_long);
        test_compare_paths_with_damage(plan, spans, RECORDS, &seed, 20);
        exd_plan_free(plan);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_share_of_shuffled_keys_is_located),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
