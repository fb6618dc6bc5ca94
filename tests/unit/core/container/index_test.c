/* The index of blocks that hold any number of records. */
#include "container/index.h"

#include "support/testing.h"

static void add_block(exd_block_index *index, uint64_t offset, size_t count, uint64_t bytes) {
    assert_no_error(exd_block_index_begin_block(index, offset, offset + 50));
    exd_block_index_add_records(index, count, bytes);
}

static void each_record_finds_its_block(void **state) {
    uint64_t seed = 1;
    for (size_t most = 1; most < 9; most++) {
        enum { BLOCKS = 40 };
        exd_block_index index = {0};
        size_t counts[BLOCKS];
        for (size_t i = 0; i < BLOCKS; i++) {
            counts[i] = most % 2 ? most : 1 + test_random_below(&seed, most);
            add_block(&index, 64 + 100 * i, counts[i], 0);
        }
        exd_block_index_finish(&index);
        for (size_t i = 0, first = 0; i < BLOCKS; first += counts[i++]) {
            const exd_block_extent expected = {.offset = 64 + 100 * i,
                                               .size = i + 1 < BLOCKS ? 100 : 50,
                                               .first = first,
                                               .count = counts[i]};
            for (size_t record = first; record < first + counts[i]; record++) {
                const exd_block_extent found = exd_block_of(&index, record);
                assert_memory_equal(&found, &expected, sizeof found);
            }
        }
        exd_block_index_clear(&index);
    }
}

/* The order of a block shuffle depends on these values. */
static void bytes_are_spread_evenly_within_a_block(void **state) {
    exd_block_index index = {0};
    assert_int_equal(exd_bytes_before(&index, 0), 0);
    add_block(&index, 64, 4, 96);
    add_block(&index, 200, 3, 7);
    add_block(&index, 300, 1, 0);
    static const uint64_t expected[] = {0, 25, 50, 75, 100, 103, 106, 110, 111};
    for (size_t i = 0; i < EXD_COUNT_OF(expected); i++)
        assert_int_equal(exd_bytes_before(&index, i), expected[i]);
    add_block(&index, 400, 2, UINT64_MAX);
    assert_in_range(exd_bytes_before(&index, 9), 112, exd_bytes_before(&index, 10) - 1);
    exd_block_index_clear(&index);
}

static bool is_coarse(size_t count, uint64_t bytes) {
    exd_block_index index = {0};
    add_block(&index, 64, count, bytes);
    const bool result = exd_block_index_is_coarse(&index);
    exd_block_index_clear(&index);
    return result;
}

static void only_large_blocks_of_many_records_are_coarse(void **state) {
    assert_false(is_coarse(1, EXD_GIB));
    assert_false(is_coarse(1000, 8 * EXD_KIB));
    assert_true(is_coarse(1000, EXD_MIB));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_record_finds_its_block),
        cmocka_unit_test(bytes_are_spread_evenly_within_a_block),
        cmocka_unit_test(only_large_blocks_of_many_records_are_coarse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
