/* Epochs, on the threads of exd_read_ahead: ranks, resuming, skipping, and URLs. */
#include <stdio.h>
#include <stdlib.h>

#include "io/fs/local.h"
#include "io/fs/remote.h"
#include "support/datasets.h"
#include "support/tfrecords.h"

enum { TOTAL = 103, MOST_RANKS = 5 };

static const size_t counts[] = {40, 0, 1, 35, 27};
static exd_dataset *dataset;
static exd_decoder *decoder;

typedef struct setting {
    size_t batch_size, ranks, threads;
    exd_shuffle_mode shuffles;
    bool drops;
    int64_t seed, epoch;
} setting;

static int start(void **state) {
    decoder = test_id_decoder(true);
    return 0;
}

static int finish(void **state) {
    exd_dataset_free(dataset);
    exd_decoder_free(decoder);
    dataset = NULL;
    return 0;
}

static void use_files(exd_compression compression) {
    exd_dataset_free(dataset);
    dataset = test_dataset(counts, EXD_COUNT_OF(counts), compression);
}

static exd_loader *loader_for(setting with, size_t rank) {
    const int64_t values[] = {
        [EXD_LOADER_SHUFFLE] = with.shuffles,     [EXD_LOADER_SEED] = with.seed,
        [EXD_LOADER_RANK] = (int64_t)rank,        [EXD_LOADER_WORLD_SIZE] = (int64_t)with.ranks,
        [EXD_LOADER_DROP_REMAINDER] = with.drops, [EXD_LOADER_THREADS] = (int64_t)with.threads,
        [EXD_LOADER_SHUFFLE_BUFFER] = 10,         [EXD_LOADER_EPOCH] = with.epoch};
    exd_loader *loader;
    assert_no_error(exd_loader_new(dataset, decoder, with.batch_size, &loader));
    for (exd_loader_option option = 1; option < EXD_COUNT_OF(values); option++)
        assert_no_error(exd_loader_set(loader, option, values[option]));
    return loader;
}

/* Runs all the ranks for up to `most` steps, from the state unless it is empty, and saves it. */
static size_t run(setting with, size_t most, exd_buffer *saved, exd_buffer *ids) {
    exd_loader *loaders[MOST_RANKS];
    exd_epoch *epochs[MOST_RANKS];
    for (size_t rank = 0; rank < with.ranks; rank++) {
        loaders[rank] = loader_for(with, rank);
        if (saved->size > 0)
            assert_no_error(exd_loader_restore(loaders[rank], exd_buffer_span(saved)));
        assert_no_error(exd_epoch_start(loaders[rank], &epochs[rank]));
    }
    size_t batch_count = 0;
    for (size_t turn = 0; turn < most * with.ranks; turn++) {
        exd_batch *batch;
        assert_no_error(exd_epoch_next(epochs[turn % with.ranks], &batch));
        if (!batch) continue;
        assert_int_equal(batch_count++, turn);
        test_take_ids(batch, ids);
    }
    saved->size = 0;
    for (size_t rank = 0; rank < with.ranks; rank++) {
        exd_span text;
        assert_no_error(exd_loader_save(loaders[rank], &text));
        if (rank == 0) test_append(saved, text);
        assert_true(exd_span_equal(text, exd_buffer_span(saved)));
        exd_epoch_free(epochs[rank]);
        exd_loader_free(loaders[rank]);
    }
    assert_int_equal(batch_count % with.ranks, 0);
    return batch_count / with.ranks;
}

static exd_buffer whole_epoch(setting with) {
    exd_buffer saved = {0}, ids = {0};
    run(with, TOTAL, &saved, &ids);
    exd_buffer_clear(&saved);
    return ids;
}

/* Clears both. */
static bool are_equal(exd_buffer a, exd_buffer b) {
    const bool is_equal = exd_span_equal(exd_buffer_span(&a), exd_buffer_span(&b));
    exd_buffer_clear(&a);
    exd_buffer_clear(&b);
    return is_equal;
}

static void check_each_once(const exd_buffer *ids, size_t expected_count) {
    bool has_come[TOTAL] = {0};
    assert_int_equal(ids->size, expected_count * sizeof(int64_t));
    for (size_t i = 0; i < expected_count; i++) {
        const int64_t id = ((const int64_t *)ids->data)[i];
        assert_false(has_come[id]);
        has_come[id] = true;
    }
}

static setting random_setting(uint64_t *seed, bool shuffles) {
    const size_t batch_size = 1 + test_random_below(seed, 30);
    const size_t ranks = 1 + test_random_below(seed, MOST_RANKS);
    return (setting){batch_size, ranks,      test_random_below(seed, 3),
                     shuffles,   .seed = -5, .epoch = 3};
}

static void the_order_is_the_same_however_it_is_shared_and_resumed(void **state) {
    use_files(EXD_UNCOMPRESSED);
    for (uint64_t round = 0, seed = 1; round < 100; round++) {
        exd_buffer saved = {0}, ids = {0};
        for (int stop = 0; stop < 3; stop++)
            run(random_setting(&seed, round % 2), test_random_below(&seed, 4), &saved, &ids);
        run(random_setting(&seed, round % 2), TOTAL, &saved, &ids);
        assert_int_equal(run(random_setting(&seed, round % 2), TOTAL, &saved, &ids), 0);
        check_each_once(&ids, TOTAL);
        assert_true(are_equal(ids, whole_epoch(random_setting(&seed, round % 2))));
        exd_buffer_clear(&saved);
    }
}

static void compressed_files_resume_under_the_same_ranks(void **state) {
    use_files(EXD_GZIP);
    for (uint64_t round = 0, seed = 2; round < 100; round++) {
        setting with = random_setting(&seed, round % 2);
        with.drops = round % 4 >= 2;
        const size_t step = with.batch_size * with.ranks;
        exd_buffer saved = {0}, ids = {0};
        size_t steps = run(with, test_random_below(&seed, TOTAL / step + 2), &saved, &ids);
        steps += run(with, TOTAL, &saved, &ids);
        assert_int_equal(steps, (TOTAL + (with.drops ? 0 : step - 1)) / step);
        check_each_once(&ids, with.drops ? steps * step : TOTAL);
        assert_true(are_equal(ids, whole_epoch(with)));
        exd_buffer_clear(&saved);
    }
}

static void seed_and_epoch_each_change_the_order(void **state) {
    for (exd_compression compression = EXD_UNCOMPRESSED; compression <= EXD_GZIP; compression++) {
        use_files(compression);
        const setting first = {8, 1, .shuffles = true, .seed = 0, .epoch = 1};
        assert_false(are_equal(whole_epoch(first), whole_epoch((setting){8, 1, .shuffles = true})));
        assert_false(are_equal(whole_epoch(first),
                               whole_epoch((setting){8, 1, .shuffles = true, .seed = 1})));
    }
}

static exd_buffer read_pass(exd_loader *loader, size_t most) {
    exd_buffer ids = {0};
    exd_epoch *epoch;
    assert_no_error(exd_epoch_start(loader, &epoch));
    for (exd_batch *batch; most-- > 0;) {
        assert_no_error(exd_epoch_next(epoch, &batch));
        if (!batch) break;
        test_take_ids(batch, &ids);
    }
    exd_epoch_free(epoch);
    return ids;
}

static void a_new_pass_is_the_next_epoch_unless_the_last_was_a_peek(void **state) {
    use_files(EXD_UNCOMPRESSED);
    setting with = {8, 1, .shuffles = true, .epoch = 4};
    exd_loader *loader = loader_for(with, 0);
    for (; with.epoch < 7; with.epoch++) {
        exd_buffer peeked = read_pass(loader, 1);
        exd_buffer_clear(&peeked);
        assert_true(are_equal(read_pass(loader, SIZE_MAX), whole_epoch(with)));
        assert_int_equal(exd_loader_get(loader, EXD_LOADER_EPOCH), with.epoch);
    }
    exd_loader_free(loader);
}

static exd_error *restore_into(setting with, exd_span saved) {
    exd_loader *loader = loader_for(with, 0);
    exd_error *error = exd_loader_restore(loader, saved);
    exd_loader_free(loader);
    return error;
}

static void a_state_of_another_order_is_refused(void **state) {
    use_files(EXD_GZIP);
    const setting with = {4, 2, .shuffles = true};
    exd_buffer saved = {0}, ids = {0};
    run(with, 1, &saved, &ids);
    const exd_span text = exd_buffer_span(&saved);
    assert_error(restore_into((setting){4, 2, .shuffles = true, .seed = 1}, text),
                 EXD_INVALID_REQUEST, "seed=0");
    assert_error(restore_into((setting){4, .ranks = 2}, text), EXD_INVALID_REQUEST, "shuffle=1");
    assert_error(restore_into((setting){4, 3, .shuffles = true}, text), EXD_INVALID_REQUEST,
                 "world_size=2");
    use_files(EXD_UNCOMPRESSED);
    assert_error(restore_into(with, text), EXD_INVALID_REQUEST, "compressed files");
    exd_dataset_free(dataset);
    dataset = test_dataset((const size_t[]){39, 1, 1, 35, 27}, 5, EXD_GZIP);
    assert_error(restore_into(with, text), EXD_INVALID_REQUEST, "other counts");
    for (size_t size = 0; size < text.size; size++)
        assert_error(restore_into(with, (exd_span){text.data, size}), EXD_INVALID_REQUEST,
                     "not a loader's state");
    assert_error(restore_into(with, test_json("{'version': 3}")), EXD_INVALID_REQUEST, "version 3");
    exd_buffer_clear(&saved);
    exd_buffer_clear(&ids);
}

/* Gives the sizes of the batches as digits, and then any error. */
static exd_error *read_sizes(setting with, const char *expected) {
    exd_loader *loader = loader_for(with, 0);
    exd_epoch *epoch;
    exd_error *error = exd_epoch_start(loader, &epoch);
    char sizes[16] = "", *end = sizes;
    exd_batch *batch;
    while (!error && !(error = exd_epoch_next(epoch, &batch)) && batch) {
        *end++ = (char)('0' + exd_batch_size(batch));
        exd_batch_free(batch);
    }
    if (error) assert_error(exd_epoch_next(epoch, &batch), (int)error->code, error->message);
    exd_epoch_free(epoch);
    exd_loader_free(loader);
    assert_string_equal(sizes, expected);
    return error;
}

static void a_bad_record_makes_its_batch_smaller_or_ends_the_pass(void **state) {
    for (exd_compression compression = EXD_UNCOMPRESSED; compression <= EXD_GZIP; compression++) {
        exd_buffer plain = {0}, file = {0};
        test_append_numbered(&plain, 0, 5);
        plain.data[plain.size - 1] ^= 1;
        for (int i = 0; i < 4; i++) test_append_frame(&plain, test_example("{}"));
        test_append_numbered(&plain, 9, 1);
        test_append_compressed(&file, exd_buffer_span(&plain), compression);
        test_save("a", exd_buffer_span(&file));
        finish(NULL);
        start(NULL);
        assert_no_error(test_open("a", &dataset));

        const setting with = {3, 1, .threads = 2};
        assert_no_error(read_sizes(with, "3101"));
        assert_no_error(read_sizes((setting){0, 1, .threads = 2}, "5"));
        assert_no_error(exd_decoder_set(decoder, EXD_OPTION_MAX_ERRORS, 3));
        assert_error(read_sizes(with, "31"), EXD_TOO_MANY_ERRORS, "allows: record 7: ");
        assert_no_error(exd_decoder_set(decoder, EXD_OPTION_SKIP_BAD_RECORDS, 0));
        assert_error(read_sizes(with, "3"), EXD_CORRUPT_FILE, "record 4: ");
        exd_buffer_clear(&plain);
        exd_buffer_clear(&file);
    }
}

/* ---- A file system that serves test://NAME from the folder, and counts the ranges asked of it
 * ---- */

static const char *local_path(const char *url) {
    return url + strlen("test://");
}

static exd_error *stat_url(void *context, const char *url, exd_file_status *out) {
    exd_error *error = exd_local_fs.stat(NULL, local_path(url), out);
    *out = (exd_file_status){out->kind, .size = out->size};
    return error;
}

static exd_error *read_urls(void *range_count, exd_byte_range *ranges, size_t count) {
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < count; i++, ++*(atomic_size_t *)range_count) {
        exd_byte_range local = ranges[i];
        local.file = &(exd_file){.fs = &exd_local_fs, .path = local_path(local.file->path)};
        local.handle = NULL;
        error = exd_read_ranges(&local, 1);
        ranges[i].size = local.size;
    }
    return error;
}

static void urls_are_read_in_few_ranges(void **state) {
    static const char *const urls[] = {"test://a", "test://b", "test://c", "test://d", "test://e"};
    static atomic_size_t range_count;
    static exd_fs fs;
    fs = exd_remote_fs(&range_count, stat_url, NULL, read_urls);
    for (exd_compression compression = EXD_UNCOMPRESSED; compression <= EXD_GZIP; compression++) {
        const setting with = {2, 1, 2, .shuffles = EXD_SHUFFLE_BLOCKS};
        use_files(compression);
        const exd_buffer expected = whole_epoch(with);
        exd_dataset_free(dataset);
        range_count = 0;
        assert_no_error(exd_dataset_open_in(&(exd_io_context){.urls = &fs}, urls,
                                            EXD_COUNT_OF(urls), (exd_search_options){0}, &dataset));
        assert_true(are_equal(whole_epoch(with), expected));
        /* Head, count and records; and in a plain file, the checksums for the saved state. */
        const size_t each =
            compression == EXD_GZIP ? 3 : 3 + EXD_COUNT_OF((exd_fingerprint){0}.checksums);
        assert_in_range(range_count, 1, each * EXD_COUNT_OF(urls) + 1);
    }
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)
    const struct CMUnitTest tests[] = {
        TEST(the_order_is_the_same_however_it_is_shared_and_resumed),
        TEST(compressed_files_resume_under_the_same_ranks),
        TEST(seed_and_epoch_each_change_the_order),
        TEST(a_new_pass_is_the_next_epoch_unless_the_last_was_a_peek),
        TEST(a_state_of_another_order_is_refused),
        TEST(a_bad_record_makes_its_batch_smaller_or_ends_the_pass),
        TEST(urls_are_read_in_few_ranges),
    };
    return cmocka_run_group_tests(tests, test_enter_folder, test_leave_folder);
}
