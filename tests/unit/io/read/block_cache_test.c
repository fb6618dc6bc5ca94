/* The cache of decoded blocks: its bounds, and its use by threads. */
#include "io/read/block_cache.h"

#include <stdlib.h>

#include "support/testing.h"

static exd_block_cache cache;

static int clear(void **state) {
    exd_block_cache_clear(&cache);
    return cache.bytes == 0 ? 0 : -1;
}

/* Its bytes start with its key. The other pages stay untouched. */
static void put_new(uint64_t key, size_t size) {
    exd_cached_block *entry = calloc(1, sizeof *entry);
    if (!entry || !exd_buffer_set_capacity(&entry->block.storage, size)) abort();
    memcpy(entry->block.storage.data, &key, sizeof key);
    exd_block_cache_put(&cache, key, entry);
}

static bool has(uint64_t key) {
    exd_cached_block *entry = exd_block_cache_take(&cache, key);
    if (!entry) return false;
    if (exd_load64(entry->block.storage.data) != key) abort();
    exd_block_cache_put(&cache, key, entry);
    return true;
}

static size_t count_below(uint64_t end) {
    size_t count = 0;
    for (uint64_t key = 0; key < end; key++) count += has(key);
    return count;
}

static void the_count_is_bounded_and_the_latest_stays(void **state) {
    assert_false(has(0));
    for (uint64_t key = 0; key < 200; key++) {
        put_new(key, 8);
        assert_true(has(key));
        assert_int_equal(count_below(200), exd_size_min(key + 1, EXD_CACHED_BLOCKS));
    }
}

static void the_bytes_are_bounded_but_for_one_block(void **state) {
    for (uint64_t key = 0; key < 9; key++) put_new(key, EXD_CACHED_BYTES / 4);
    assert_int_equal(count_below(9), 4);
    put_new(9, EXD_CACHED_BYTES + 1);
    assert_true(has(9));
    assert_int_equal(count_below(9), 0);
}

static void *use_cache(void *seed) {
    for (int i = 0; i < 5000; i++) {
        const uint64_t key = test_random_below(seed, EXD_CACHED_BLOCKS + 9);
        if (!has(key)) put_new(key, 8);
    }
    return NULL;
}

static void threads_get_only_the_blocks_that_they_ask_for(void **state) {
    uint64_t seeds[] = {1, 2, 3, 4};
    pthread_t threads[EXD_COUNT_OF(seeds)];
    for (size_t i = 0; i < EXD_COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, use_cache, &seeds[i]), 0);
    for (size_t i = 0; i < EXD_COUNT_OF(threads); i++) pthread_join(threads[i], NULL);
    assert_in_range(count_below(EXD_CACHED_BLOCKS + 9), 1, EXD_CACHED_BLOCKS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(the_count_is_bounded_and_the_latest_stays, clear),
        cmocka_unit_test_teardown(the_bytes_are_bounded_but_for_one_block, clear),
        cmocka_unit_test_teardown(threads_get_only_the_blocks_that_they_ask_for, clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
