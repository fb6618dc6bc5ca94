#include "base/key_sort.h"

#include <stdlib.h>

#include "support/testing.h"

enum { MOST_ITEMS = 70, LONGEST_KEY = 24 };

static int compare_keys(const exd_sort_item *a, const exd_sort_item *b) {
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return exd_span_compare(a->key, b->key);
}

static int compare_items(const void *first, const void *second) {
    const exd_sort_item *a = first, *b = second;
    const int order = compare_keys(a, b);
    return order != 0 ? order : (a->index > b->index) - (a->index < b->index);
}

/* The keys are mostly zeros, so they share long prefixes, and many differ only in length. */
static void keys_are_sorted_as_qsort_does(void **state) {
    uint64_t seed = 1;
    for (size_t round = 0; round < 3000; round++) {
        const size_t count = round % MOST_ITEMS;
        uint8_t keys[MOST_ITEMS][LONGEST_KEY] = {0};
        exd_sort_item items[2 * MOST_ITEMS], expected[MOST_ITEMS];
        for (size_t i = 0; i < count; i++) {
            keys[i][test_random_below(&seed, LONGEST_KEY)] = (uint8_t)test_random(&seed);
            const exd_span key = {keys[i], test_random_below(&seed, LONGEST_KEY + 1)};
            const uint64_t rank = test_random_below(&seed, 1 + round % 3);
            items[i] = expected[i] = (exd_sort_item){.key = key, .index = i, .rank = rank};
        }
        qsort(expected, count, sizeof *expected, compare_items);
        bool has_duplicate = false;
        for (size_t i = 1; i < count; i++)
            has_duplicate |= compare_keys(&expected[i - 1], &expected[i]) == 0;
        assert_int_equal(exd_sort_keys(items, count), has_duplicate);
        for (size_t i = 0; i < count; i++) assert_int_equal(items[i].index, expected[i].index);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(keys_are_sorted_as_qsort_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
