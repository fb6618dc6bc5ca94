/* Records by index: from scans and index files, with damage, and from files that change. */
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode/batch.h"
#include "support/datasets.h"
#include "support/tfrecords.h"

static exd_dataset *dataset;
static exd_decoder *decoder;
static exd_buffer file, ids;

static int start(void **state) {
    decoder = test_id_decoder(true);
    file.size = ids.size = 0;
    return 0;
}

static int finish(void **state) {
    exd_dataset_free(dataset);
    exd_decoder_free(decoder);
    dataset = NULL;
    (void)remove("a.index");
    (void)remove("a.idx");
    return 0;
}

static exd_error *reopen(void) {
    exd_dataset_free(dataset);
    return test_open("a", &dataset);
}

static int64_t count(void) {
    int64_t total;
    assert_no_error(exd_dataset_count(dataset, &total));
    return total;
}

static exd_error *read_at(int64_t index) {
    uint8_t *bytes;
    size_t size;
    exd_error *error = exd_dataset_read(dataset, index, &bytes, &size);
    free(bytes);
    return error;
}

static void any_indices_give_their_records(void **state) {
    dataset = test_dataset((const size_t[]){0, 700, 0, 1, 299, 0}, 6, EXD_UNCOMPRESSED);
    assert_int_equal(count(), 1000);
    uint64_t seed = 1;
    for (size_t size = 0; size < 2000; size = size * 3 + 1) {
        int64_t indices[2000];
        for (size_t i = 0; i < size; i++) indices[i] = (int64_t)test_random_below(&seed, 1000);
        exd_batch *batch;
        assert_no_error(exd_dataset_decode(dataset, decoder, indices, size, &batch));
        ids.size = 0;
        test_take_ids(batch, &ids);
        assert_int_equal(ids.size, size * sizeof *indices);
        assert_memory_equal(ids.data, indices, ids.size);
    }
    assert_error(read_at(1000), EXD_INVALID_REQUEST, "no index 1000 among 1000 records");
    assert_error(read_at(-1), EXD_INVALID_REQUEST, "no index -1");
}

static int64_t id_at(exd_dataset *view, int64_t index) {
    exd_batch *batch;
    assert_no_error(exd_dataset_decode(view, decoder, &index, 1, &batch));
    assert_int_equal(exd_batch_indices(batch)[0], index);
    const int64_t id = *(const int64_t *)batch->outputs->values->values.data;
    exd_batch_free(batch);
    return id;
}

static void a_view_outlives_what_it_was_made_of(void **state) {
    exd_dataset *whole = test_dataset((const size_t[]){60, 40}, 2, EXD_UNCOMPRESSED), *odd, *bad;
    assert_no_error(exd_dataset_select_range(whole, 99, -2, 50, &odd));
    assert_no_error(exd_dataset_select(odd, (const int64_t[]){49, 0, 0}, 3, &dataset));
    assert_error(exd_dataset_select(odd, (const int64_t[]){50}, 1, &bad), EXD_INVALID_REQUEST,
                 "no index 50 among 50 records");
    assert_error(exd_dataset_select_range(odd, 1, INT64_MAX, 3, &bad), EXD_INVALID_REQUEST,
                 "beyond the largest index");
    assert_null(bad);
    exd_dataset_free(whole);
    exd_dataset_free(odd);
    assert_int_equal(count(), 3);
    assert_int_equal(id_at(dataset, 0), 1);
    assert_int_equal(id_at(dataset, 2), 99);
}

static void the_parts_of_a_split_have_each_record_once(void **state) {
    static const double fractions[] = {0.5, 0, 0.01, 0.49};
    for (size_t total = 1; total < 600; total = total * 2 + 1) {
        exd_dataset_free(dataset);
        dataset = test_dataset(&total, 1, EXD_UNCOMPRESSED);
        exd_dataset *parts[EXD_COUNT_OF(fractions)];
        assert_no_error(exd_dataset_split(dataset, fractions, EXD_COUNT_OF(parts), 7, parts));
        size_t times[600] = {0};
        for (size_t i = 0; i < EXD_COUNT_OF(parts); i++) {
            int64_t size;
            assert_no_error(exd_dataset_count(parts[i], &size));
            assert_true(fabs((double)size - fractions[i] * (double)total) <= 1);
            for (int64_t index = 0; index < size; index++) times[id_at(parts[i], index)]++;
            exd_dataset_free(parts[i]);
        }
        for (size_t id = 0; id < total; id++) assert_int_equal(times[id], 1);
    }
}

static void a_compressed_file_is_counted_but_not_read_at_random(void **state) {
    dataset = test_dataset((const size_t[]){3, 4}, 2, EXD_ZSTD);
    assert_int_equal(count(), 7);
    assert_error(read_at(0), EXD_INVALID_REQUEST, "exampled copy");
}

static void damage_has_an_index_and_costs_no_other(void **state) {
    test_append_numbered(&file, 0, 2);
    const size_t torn_at = file.size;
    test_append_header(&file, 90);
    test_append_numbered(&file, 3, 4);
    file.data[file.size - 1] ^= 1;
    test_append_numbered(&file, 7, 1);
    test_save("a", exd_buffer_span(&file));
    assert_no_error(reopen());
    assert_int_equal(count(), 8);

    exd_batch *batch;
    assert_no_error(
        exd_dataset_decode(dataset, decoder, (const int64_t[]){7, 6, 3, 2, 1}, 5, &batch));
    const exd_error *torn = exd_batch_skipped(batch, 1);
    assert_string_equal(exd_error_file(torn), "a");
    assert_true(exd_error_record(torn) == 2 && exd_error_offset(torn) == (int64_t)torn_at);
    test_take_ids(batch, &ids);
    assert_int_equal(ids.size, 3 * sizeof(int64_t));
    assert_memory_equal(ids.data, ((const int64_t[]){7, 3, 1}), ids.size);
}

static void save_three_records(void) {
    test_append_frame(&file, exd_span_of("a"));
    test_append_frame(&file, exd_span_of("bb"));
    test_append_frame(&file, exd_span_of(""));
    test_save("a", exd_buffer_span(&file));
}

static void an_index_file_may_be_saved_in_any_usual_way(void **state) {
    static const char *const texts[] = {"0 17\n17 18\n35 16\n", "0 17\n17 18\n35 16",
                                        "\357\273\2770\t17\r\n\r\n 17  18 \r\n35 16\r\n\r\n"};
    save_three_records();
    for (size_t i = 0; i < EXD_COUNT_OF(texts); i++) {
        test_save("a.idx", exd_span_of(texts[i]));
        assert_no_error(reopen());
        assert_int_equal(count(), 3);
        assert_no_error(read_at(2));
    }
}

static void an_index_file_that_does_not_fit_is_refused(void **state) {
    static const char *const cases[][2] = {
        {"", "it covers 0 of the file's 51 bytes"},
        {"0 17\n17 18\n", "it covers 35 of"},
        {"0 17\n17 18\n35 16\n51 16\n", "line 4 ends beyond"},
        {"0 17\n35 16\n", "line 2 has the offset 35 in place of 17"},
        {"0 1\n", "a size of 1"},
        {"0 99999999999999999999999\n", "which no record has"},
        {"0 17 3\n", "line 1 is not an offset and a size"},
        {"0 17\n-17 18\n", "line 2 is not"},
        {"0 35\n35 16\n", "it lacks the record of 17 bytes at offset 0"},
        {"0 17\n17 16\n33 18\n", "it lacks the record of 18 bytes at offset 17"},
    };
    save_three_records();
    for (size_t i = 0; i < EXD_COUNT_OF(cases); i++) {
        test_save("a.index", exd_span_of(cases[i][0]));
        assert_error(reopen(), EXD_CORRUPT_FILE, cases[i][1]);
    }
}

static void an_index_file_numbers_the_records_of_a_damaged_stretch(void **state) {
    save_three_records();
    memset(file.data, 0, 30);
    test_save("a", exd_buffer_span(&file));
    test_save("a.index", exd_span_of("0 17\n17 18\n35 16\n"));
    assert_no_error(reopen());
    assert_error(read_at(1), EXD_CORRUPT_FILE, "record 1: the length at offset 17 fails");
    assert_no_error(read_at(2));
}

/* It is too large to be proved when it is opened, and all but its ends is a hole. */
static void a_large_files_stale_index_is_found_out_by_the_first_read(void **state) {
    const size_t hole = 300 << 20;
    test_append_header(&file, hole);
    test_save("a", exd_buffer_span(&file));
    assert_int_equal(truncate("a", (off_t)hole + 16), 0);
    file.size = 0;
    test_append_frame(&file, exd_span_of("a"));
    test_append_frame(&file, exd_span_of("bb"));
    FILE *end = fopen("a", "ab");
    assert_int_equal(fwrite(file.data, 1, file.size, end) + (size_t)fclose(end), file.size);
    test_save("a.index", exd_span_of("0 314572816\n314572816 18\n314572834 17\n"));
    assert_no_error(reopen());
    assert_error(read_at(2), EXD_CORRUPT_FILE, "the index \"a.index\" does not fit");
}

static void a_file_that_changes_gives_no_wrong_record(void **state) {
    dataset = test_dataset((const size_t[]){9}, 1, EXD_UNCOMPRESSED);
    assert_int_equal(count(), 9);
    assert_int_equal(utimensat(AT_FDCWD, "a", (const struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
    assert_error(read_at(0), EXD_CORRUPT_FILE, "record 0: the file has been changed");
    assert_int_equal(truncate("a", 50), 0);
    assert_error(read_at(8), EXD_TRUNCATED_FILE, "record 8: the file has been cut short");
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, start, finish)
    const struct CMUnitTest tests[] = {
        TEST(any_indices_give_their_records),
        TEST(a_view_outlives_what_it_was_made_of),
        TEST(the_parts_of_a_split_have_each_record_once),
        TEST(a_compressed_file_is_counted_but_not_read_at_random),
        TEST(damage_has_an_index_and_costs_no_other),
        TEST(an_index_file_may_be_saved_in_any_usual_way),
        TEST(an_index_file_that_does_not_fit_is_refused),
        TEST(an_index_file_numbers_the_records_of_a_damaged_stretch),
        TEST(a_large_files_stale_index_is_found_out_by_the_first_read),
        TEST(a_file_that_changes_gives_no_wrong_record),
    };
    return cmocka_run_group_tests(tests, test_enter_folder, test_leave_folder);
}
