/* The sketches against exact answers, for awkward values, orders and ways of merging. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/keyset.h"
#include "stats/distinct.h"
#include "stats/stats.h"
#include "support/testing.h"

enum { MANY = 150000 };

typedef enum shape {
    RANDOM,
    RISING,
    FALLING,
    ZIGZAG,
    CONSTANT,
    FEW,
    SKEWED,
    EXTREME,
    PADDED,
    CLUSTERED
} shape;

static int64_t number_of(shape of, size_t index, uint64_t *seed) {
    const uint64_t random = test_random(seed);
    switch (of) {
    case RANDOM: return (int64_t)random;
    case RISING: return (int64_t)index;
    case FALLING: return -3 * (int64_t)index;
    case ZIGZAG: return index % 2 ? (int64_t)index : -(int64_t)index;
    case CONSTANT: return 7;
    case FEW: return (int64_t)(random % 300) - 100;
    case SKEWED: return (int64_t)(random >> 40 >> test_random_below(seed, 24));
    case EXTREME: return random % 3 ? INT64_MAX - (int64_t)(random % 5) : INT64_MIN;
    case PADDED: return index % 100 < 30 ? (int64_t)(random % 50000) : index % 300 < 100 ? 5 : -1;
    case CLUSTERED: break;
    }
    return (INT64_C(1) << 62) + (int64_t)(random % 1000);
}

static int64_t *numbers_of(shape of, size_t count, uint64_t *seed) {
    int64_t *numbers = malloc((count + 1) * sizeof *numbers);
    for (size_t i = 0; i < count; i++) numbers[i] = number_of(of, i, seed);
    return numbers;
}

static int compare(const void *left, const void *right) {
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static size_t count_below(const int64_t *sorted, size_t count, exd_int128 limit) {
    size_t low = 0;
    while (low < count) {
        const size_t middle = (low + count) / 2;
        if (sorted[middle] < limit) {
            low = middle + 1;
        } else {
            count = middle;
        }
    }
    return low;
}

static size_t count_of(const int64_t *sorted, size_t count, int64_t number) {
    return count_below(sorted, count, (exd_int128)number + 1) - count_below(sorted, count, number);
}

static void sorting_agrees_with_qsort(void **state) {
    uint64_t seed = 1;
    for (size_t round = 0; round < 400; round++) {
        const size_t count = test_random_below(&seed, round % 2 ? 80 : 3000);
        int64_t *numbers = numbers_of((shape)(round % (CLUSTERED + 1)), 3 * count, &seed);
        memcpy(numbers + count, numbers, count * sizeof *numbers);
        exd_sort_numbers(numbers, count, numbers + 2 * count);
        qsort(numbers + count, count, sizeof *numbers, compare);
        assert_memory_equal(numbers, numbers + count, count * sizeof *numbers);
        free(numbers);
    }
}

/* Splits the numbers at random places, down to pieces of `piece`, and merges on the way back. */
static void summarize(exd_stats *stats, const int64_t *numbers, size_t count, size_t piece,
                      uint64_t *seed, exd_arena *arena) {
    exd_feature_reader block = {.type = EXD_STORED_INT64};
    for (size_t at = 0; count <= piece && at < count; at += block.count) {
        block.count = exd_size_min(count - at, 1 + test_random_below(seed, EXD_FEATURE_BLOCK));
        memcpy(block.ints, numbers + at, block.count * sizeof *numbers);
        assert_true(exd_stats_add(stats, &block, arena));
    }
    if (count <= piece) return;
    const size_t split = 1 + test_random_below(seed, count - 1);
    exd_stats later = {0};
    summarize(stats, numbers, split, piece, seed, arena);
    summarize(&later, numbers + split, count - split, piece, seed, arena);
    assert_true(exd_stats_prepare(&later) && exd_stats_merge(stats, &later, arena));
    exd_stats_clear(&later);
}

static void check_moments(const exd_moments *moments, const int64_t *sorted, size_t count) {
    exd_int128 sum = 0;
    for (size_t i = 0; i < count; i++) sum += sorted[i];
    long double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += powl((long double)((exd_int128)sorted[i] * count - sum) / count, 2);
    const long double mean = (long double)sum / count, deviation = sqrtl(squares / count);
    assert_int_equal(moments->count, count);
    assert_int_equal(moments->zeros, count_of(sorted, count, 0));
    assert_true(fabsl(exd_moments_mean(moments) - mean) <= fabsl(mean) * 1e-15);
    assert_true(fabsl(exd_moments_deviation(moments) - deviation) <= deviation * 1e-12);
}

static void check_histogram(const exd_histogram *histogram, const int64_t *sorted, size_t count) {
    const exd_int128 width = (exd_int128)1 << histogram->exponent;
    for (size_t i = 0; i < histogram->size; i++) {
        const exd_int128 edge = exd_histogram_int_edge(histogram, i);
        assert_int_equal(histogram->counts[i], count_below(sorted, count, edge + width) -
                                                   count_below(sorted, count, edge));
    }
    assert_true(histogram->first == sorted[0] >> histogram->exponent);
    assert_true(sorted[count - 1] <= exd_histogram_int_edge(histogram, histogram->size));
    assert_true(histogram->exponent == 0 || histogram->size > EXD_HISTOGRAM_BINS / 2);
}

static uint64_t listed_rank(const exd_number_counts *listed, int64_t limit) {
    const exd_number_count *items = listed->items;
    uint64_t rank = 0;
    for (size_t i = 0; i < exd_array_count(listed) && items[i].number <= limit; i++)
        rank += items[i].count;
    return rank;
}

static void check_quantiles(const exd_quantiles *quantiles, const int64_t *sorted, size_t count) {
    const size_t slack = count < EXD_QUANTILE_LEVEL_SIZE ? 0 : count / 250;
    exd_number_counts listed = {0};
    assert_true(exd_quantiles_list(quantiles, &listed));
    int64_t found[101];
    exd_quantiles_split(quantiles, 100, found);
    assert_true(found[0] == sorted[0] && found[100] == sorted[count - 1]);
    for (size_t i = 1; i < 100; i++) {
        const size_t rank = (count * i + 99) / 100;
        const size_t up_to = count_below(sorted, count, (exd_int128)found[i] + 1);
        assert_true(count_below(sorted, count, found[i]) < rank + slack && rank <= up_to + slack);
        assert_in_range(listed_rank(&listed, found[i]) + slack, up_to, up_to + 2 * slack);
    }
    exd_array_clear(&listed);
}

static void check_frequencies(const exd_frequencies *frequencies, const int64_t *sorted,
                              size_t count) {
    const bool is_exact = exd_frequencies_are_exact(frequencies);
    size_t distinct = 0;
    for (size_t at = 0, repeats; at < count; at += repeats, distinct++) {
        repeats = count_of(sorted, count, sorted[at]);
        const uint64_t found = exd_frequencies_count_of(frequencies, sorted[at]);
        assert_in_range(repeats, found, found + (is_exact ? 0 : count / 5000));
    }
    assert_int_equal(is_exact, distinct <= EXD_EXACT_VALUES);
    const size_t slack = is_exact ? 0 : distinct / 50;
    assert_in_range(exd_frequencies_distinct(frequencies), distinct - slack, distinct + slack);
}

static void check_all(shape of, size_t count, size_t piece, uint64_t seed) {
    int64_t *numbers = numbers_of(of, count, &seed);
    exd_arena arena = {0};
    exd_stats stats = {0};
    summarize(&stats, numbers, count, piece, &seed, &arena);
    assert_true(exd_stats_finish(&stats));
    qsort(numbers, count, sizeof *numbers, compare);
    const exd_value_stats *values = exd_stats_dominant(&stats);
    check_moments(&values->moments, numbers, count);
    check_histogram(&values->histogram, numbers, count);
    check_quantiles(&values->quantiles, numbers, count);
    check_frequencies(&values->frequencies, numbers, count);
    exd_stats_clear(&stats);
    exd_arena_clear(&arena);
    free(numbers);
}

static void bounds_hold_for_any_order_and_any_merging(void **state) {
    for (shape of = RANDOM; of <= CLUSTERED; of++) {
        check_all(of, 1, 1, of);
        check_all(of, 101, 3, of);
        check_all(of, EXD_QUANTILE_LEVEL_SIZE - 1, 600, of);
        check_all(of, 30000, SIZE_MAX, of);
        check_all(of, MANY, of % 2 ? 400 : 25000, of);
    }
}

static void counts_are_exact_up_to_the_limit(void **state) {
    for (size_t piece = 700; piece < 20000; piece *= 4) {
        check_all(RISING, EXD_EXACT_VALUES, piece, piece);
        check_all(RISING, EXD_EXACT_VALUES + 1, piece, piece);
    }
}

static void distinct_words_are_estimated_at_every_scale(void **state) {
    static exd_distinct distinct;
    assert_true(exd_distinct_estimate(&distinct) == 0);
    for (uint64_t count = 1, next = 1000; count < 20000000; count++) {
        exd_distinct_add(&distinct, &(uint64_t){count << 20}, 1);
        if (count < next) continue;
        assert_true(fabs(exd_distinct_estimate(&distinct) / (double)count - 1) < 0.015);
        next += next / 3;
    }
}

static void float_histograms_are_the_same_in_any_order(void **state) {
    uint64_t seed = 2;
    for (size_t round = 0; round < 2000; round++) {
        int64_t ordinals[20];
        const size_t spread = (size_t)1 << round % 30;
        const int64_t start =
            (int64_t)test_random_below(&seed, 0x7f800000 - spread) * (round % 3 > 0);
        exd_histogram forward = {0}, merged = {0};
        for (size_t i = 0; i < EXD_COUNT_OF(ordinals); i++) {
            ordinals[i] = start + (int64_t)test_random_below(&seed, spread);
            if (round % 5 == 0 && test_random(&seed) % 2) ordinals[i] = -ordinals[i];
            exd_histogram_add_floats(&forward, &ordinals[i], 1);
        }
        for (size_t end = EXD_COUNT_OF(ordinals); end > 0; end -= 5) {
            exd_histogram part = {0};
            qsort(ordinals + end - 5, 5, sizeof *ordinals, compare);
            exd_histogram_add_floats(&part, ordinals + end - 5, 5);
            exd_histogram_merge(&merged, &part);
        }
        assert_true(merged.exponent == forward.exponent && merged.first == forward.first);
        assert_memory_equal(merged.counts, forward.counts, sizeof merged.counts);
        for (size_t bin = 0; bin < merged.size; bin++) {
            uint64_t inside = 0;
            for (size_t i = 0; i < EXD_COUNT_OF(ordinals); i++) {
                inside += exd_float_at(ordinals[i]) >= exd_histogram_float_edge(&merged, bin) &&
                          exd_float_at(ordinals[i]) < exd_histogram_float_edge(&merged, bin + 1);
            }
            assert_int_equal(merged.counts[bin], inside);
        }
    }
}

/* A long string and an empty one, which recur among strings that come once. */
static bool add_strings(exd_frequencies *frequencies, size_t first, size_t count) {
    enum { ROOM = 600 };
    char record[8 + ROOM] = {0}, *text = record + 8;
    for (size_t i = first; i < first + count; i++) {
        const int size = i % 10 == 0   ? snprintf(text, ROOM, "%0500d", 1)
                         : i % 20 == 1 ? 0
                                       : snprintf(text, ROOM, "id-%zu", i);
        if (!exd_frequencies_add_strings(frequencies, &(exd_span){(uint8_t *)text, (size_t)size},
                                         1))
            return false;
    }
    return true;
}

static void frequent_strings_outlast_a_flood(void **state) {
    exd_frequencies all, later;
    exd_frequencies_init(&all, NULL);
    exd_frequencies_init(&later, NULL);
    assert_true(add_strings(&all, 0, 40000) && add_strings(&later, 40000, 60000));
    assert_true(exd_frequencies_merge(&all, &later));
    exd_frequency top[3];
    assert_int_equal(exd_frequencies_top(&all, 3, top), 3);
    assert_true(top[0].count == 10000 && top[0].size == 500);
    assert_true(top[0].start.size == EXD_KEPT_STRING_BYTES && top[0].start.data[255] == '0');
    assert_true(top[1].count == 5000 && top[1].size == 0);
    assert_true(top[2].count == 1 && exd_span_starts_with(top[2].start, exd_span_of("id-")));
    assert_in_range(exd_frequencies_distinct(&all), 85002 * 0.98, 85002 * 1.02);
    exd_frequencies_clear(&all);
    exd_frequencies_clear(&later);
}

static void each_byte_of_a_value_changes_its_hash(void **state) {
    static uint8_t record[8 + 1200];
    for (size_t size = 0; size < 1200; size += size < 40 ? 1 : 61) {
        const exd_span value = {record + 8, size};
        uint64_t hash, changed;
        exd_hash_values(&value, 1, &hash);
        if (size < EXD_KIB) assert_int_equal(hash, exd_fixed_hash(value));
        for (size_t at = 0; at < 8 + size; record[at++] = 0) {
            record[at] = 1;
            exd_hash_values(&value, 1, &changed);
            assert_int_equal(changed != hash, at >= 8);
        }
    }
}

/* Whether that many distinct integers and strings fit the budget, all of which must come back. */
static bool fits(size_t count, size_t limit) {
    exd_budget *budget = exd_budget_new(limit, 0);
    exd_arena arena = {.account = exd_account_new(budget)};
    exd_stats stats = {0};
    exd_feature_reader ints = {.type = EXD_STORED_INT64, .count = EXD_FEATURE_BLOCK};
    exd_feature_reader string = {.type = EXD_STORED_STRING, .count = 1};
    bool is_added = true;
    for (size_t at = 0; is_added && at < count; at++) {
        ints.ints[at % ints.count] = (int64_t)at;
        const size_t record[] = {0, at};
        string.strings[0] = (exd_span){(const uint8_t *)&record[1], sizeof at};
        is_added = exd_stats_add(&stats, &string, &arena) &&
                   ((at + 1) % ints.count > 0 || exd_stats_add(&stats, &ints, &arena));
    }
    is_added = is_added && exd_stats_finish(&stats);
    exd_stats_clear(&stats);
    exd_arena_clear(&arena);
    assert_int_equal(exd_budget_measure(budget).held, 0);
    exd_account_free(arena.account);
    exd_budget_free(budget);
    return is_added;
}

static void memory_is_bounded_and_charged(void **state) {
    size_t limit = 1000;
    for (; !fits(30000, limit); limit += limit / 8) assert_true(limit < 2 * EXD_MIB);
    assert_true(limit > 500 * EXD_KIB);
    assert_true(fits(1000000, 2 * EXD_MIB));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorting_agrees_with_qsort),
        cmocka_unit_test(bounds_hold_for_any_order_and_any_merging),
        cmocka_unit_test(counts_are_exact_up_to_the_limit),
        cmocka_unit_test(distinct_words_are_estimated_at_every_scale),
        cmocka_unit_test(float_histograms_are_the_same_in_any_order),
        cmocka_unit_test(frequent_strings_outlast_a_flood),
        cmocka_unit_test(each_byte_of_a_value_changes_its_hash),
        cmocka_unit_test(memory_is_bounded_and_charged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
