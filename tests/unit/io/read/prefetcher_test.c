/* A reader gives the same frames and errors, however its files are prefetched. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"
#include "codec/crc32c.h"
#include "io/read/read_ahead.h"
#include "io/read/sequential.h"
#include "support/datasets.h"
#include "support/tfrecords.h"

enum { FILE_COUNT = 12, RECORDS = 1500 };

typedef struct fixture {
    exd_file_set set;
    exd_budget *budget;
} fixture;

static void resolve(fixture *self, const char *pattern) {
    *self = (fixture){.budget = exd_budget_new(SIZE_MAX, 0)};
    assert_no_error(exd_resolve(&self->set, NULL, &pattern, 1, (exd_search_options){0}));
}

static size_t held(const fixture *self) {
    return exd_budget_measure(self->budget).held;
}

static void clear(fixture *self) {
    assert_int_equal(held(self), 0);
    exd_budget_free(self->budget);
    exd_file_set_clear(&self->set);
}

/* Most take several batches. Some are plain, empty, damaged or cut, and one has huge records. */
static void write_files(void) {
    static const exd_compression compressions[] = {EXD_GZIP, EXD_ZSTD, EXD_ZLIB, EXD_GZIP,
                                                   EXD_UNCOMPRESSED};
    uint64_t seed = 1;
    for (size_t i = 0; i < FILE_COUNT; i++) {
        exd_buffer frames = {0}, file = {0};
        if (i == 8) test_append_frames(&frames, &seed, 3, 2 << 20);
        if (i != 2) test_append_frames(&frames, &seed, RECORDS, 700);
        for (size_t at = 1000; i % 4 == 3 && at < frames.size; at += 150000) frames.data[at] ^= 3;
        test_append_compressed(&file, exd_buffer_span(&frames),
                               compressions[i % EXD_COUNT_OF(compressions)]);
        if (i == 5) file.size = file.size / 4 * 3;
        char name[16];
        snprintf(name, sizeof name, "mixed%02zu", i);
        test_save(name, exd_buffer_span(&file));
        exd_buffer_clear(&frames);
        exd_buffer_clear(&file);
    }
}

static int set_up(void **state) {
    const int status = test_enter_folder(state);
    if (status == 0) write_files();
    return status;
}

/* ---- Traces ---- */

static uint64_t add_error(uint64_t trace, exd_error *error) {
    if (error) trace = exd_mix(trace ^ exd_crc32c(exd_span_of(error->message)));
    exd_error_free(error);
    return trace;
}

/* A hash of all that the reader gives. Between frames, it helps once in `period` on average. */
static uint64_t trace_of(exd_file_list list, size_t period) {
    exd_sequential_reader *reader;
    assert_no_error(exd_sequential_open_unchecked(list, &reader));
    uint64_t trace = 0, seed = period;
    exd_error *error = NULL;
    while (!error && exd_sequential_has_more(reader)) {
        if (period > 0 && test_random_below(&seed, period) == 0)
            exd_prefetcher_help(list.prefetcher);
        exd_frame frame;
        bool has_frame;
        error = exd_sequential_next_frame(reader, &frame, &has_frame);
        trace = exd_mix(trace ^ exd_sequential_file_number(reader));
        trace = exd_mix(trace ^ exd_sequential_format(reader).compression);
        if (!has_frame) continue;
        trace = exd_mix(trace ^ exd_crc32c(frame.record));
        trace = exd_mix(trace ^ (uint64_t)(frame.origin.record << 32 | frame.origin.offset));
        trace = add_error(trace, frame.damage);
    }
    exd_sequential_free(reader);
    return add_error(trace, error);
}

static void assert_same_traces(const fixture *self, exd_file_list list) {
    static const struct {
        size_t threads, period;
    } helpers[] = {{.period = 1}, {.period = 700}, {.threads = 3}};
    const uint64_t expected = trace_of(list, 0);
    for (size_t i = 0; i < 2 * EXD_COUNT_OF(helpers); i++) {
        list.priority = i % 2 ? EXD_WANTED_NOW : EXD_NOT_PREFETCHED;
        list.prefetcher = exd_prefetcher_new(
            (exd_prefetcher_options){.budget = self->budget, .threads = helpers[i / 2].threads});
        assert_int_equal(trace_of(list, helpers[i / 2].period), expected);
        exd_prefetcher_free(list.prefetcher);
    }
}

static void frames_and_damage_are_those_of_the_files(void **state) {
    fixture self;
    resolve(&self, "mixed*");
    assert_int_equal(self.set.count, FILE_COUNT);
    exd_file_list list = exd_file_list_of(&self.set);
    assert_same_traces(&self, list);

    exd_record_range ranges[FILE_COUNT];
    for (size_t i = 0; i < FILE_COUNT; i++)
        ranges[i] = (exd_record_range){.begin = 100 * i, .end = i % 2 ? 200 * i : UINT64_MAX};
    list.ranges = ranges;
    assert_same_traces(&self, list);
    clear(&self);
}

static void a_failure_comes_in_its_turn(void **state) {
    fixture self;
    resolve(&self, "mixed0[0-2]");
    exd_file files[] = {self.set.files[0], self.set.files[1], self.set.files[2]};
    exd_file_list list = {.files = files, .count = 3, .record_limit = SIZE_MAX};
    files[1].expected_records = RECORDS + 1;
    assert_same_traces(&self, list);
    files[1].path = "absent";
    assert_same_traces(&self, list);
    list.refuses_change = true;
    assert_same_traces(&self, list);
    clear(&self);
}

/* ---- Memory ---- */

/* What the queues hold after the first frame, once no more help is wanted. */
static size_t held_after_helping(const char *pattern, exd_queue_priority priority, size_t limit) {
    fixture self;
    resolve(&self, pattern);
    exd_file_list list = exd_file_list_of(&self.set);
    list.prefetcher = exd_prefetcher_new((exd_prefetcher_options){.budget = self.budget});
    list.priority = priority;
    list.record_limit = limit;
    exd_sequential_reader *reader;
    exd_frame frame;
    bool has_frame;
    assert_no_error(exd_sequential_open(list, &reader));
    assert_no_error(exd_sequential_next_frame(reader, &frame, &has_frame));
    const size_t before = held(&self);
    while (exd_prefetcher_help(list.prefetcher)) continue;
    const size_t added = held(&self) - before;
    exd_sequential_free(reader);
    exd_prefetcher_free(list.prefetcher);
    clear(&self);
    return added;
}

static void memory_is_bounded_however_large_the_files_are(void **state) {
    static const uint8_t zeros[1000];
    exd_buffer frames = {0}, member = {0}, file = {0};
    for (size_t i = 0; i < 1000; i++) test_append_frame(&frames, (exd_span){zeros, sizeof zeros});
    test_append_compressed(&member, exd_buffer_span(&frames), EXD_GZIP);
    for (size_t i = 0; i < 300; i++) test_append(&file, exd_buffer_span(&member));
    test_save("large0", exd_buffer_span(&file));
    test_save("large1", exd_buffer_span(&file));

    assert_in_range(held_after_helping("large*", EXD_NOT_PREFETCHED, SIZE_MAX), 64 << 20, 68 << 20);
    assert_in_range(held_after_helping("large0", EXD_WANTED_NOW, SIZE_MAX), 1, 1 << 20);
    assert_int_equal(held_after_helping("large*", EXD_NOT_PREFETCHED, 10), 0);
    exd_buffer_clear(&frames);
    exd_buffer_clear(&member);
    exd_buffer_clear(&file);
}

static void a_large_record_is_left_to_the_reader(void **state) {
    enum { SIZE = 40 << 20 };
    uint8_t *zeros = calloc(SIZE, 1);
    assert_non_null(zeros);
    exd_buffer frames = {0}, file = {0};
    test_append_numbered(&frames, 0, 10);
    test_append_frame(&frames, (exd_span){zeros, SIZE});
    test_append_numbered(&frames, 10, 10);
    test_append_compressed(&file, exd_buffer_span(&frames), EXD_GZIP);
    test_save("huge0", exd_buffer_span(&file));
    test_save("huge1", exd_buffer_span(&file));

    assert_in_range(held_after_helping("huge*", EXD_NOT_PREFETCHED, SIZE_MAX), 1, SIZE / 2);
    fixture self;
    resolve(&self, "huge*");
    assert_same_traces(&self, exd_file_list_of(&self.set));
    clear(&self);
    exd_buffer_clear(&frames);
    exd_buffer_clear(&file);
    free(zeros);
}

static void plain_files_are_not_prefetched(void **state) {
    assert_int_equal(held_after_helping("mixed0[49]", EXD_WANTED_NOW, SIZE_MAX), 0);
}

/* ---- With a read-ahead ---- */

typedef struct slow_take {
    const fixture *files;
    exd_sequential_reader *reader;
} slow_take;

/* It reads one frame, and returns only once another thread has filled the queues. */
static bool take_slowly(void *context, exd_task *task) {
    const slow_take *self = context;
    exd_frame frame;
    bool has_frame;
    task->error = exd_sequential_next_frame(self->reader, &frame, &has_frame);
    while (held(self->files) < 4 << 20) sched_yield();
    return false;
}

static void clear_nothing(void *result) {}

static void a_thread_that_waits_to_take_prefetches(void **state) {
    fixture self;
    resolve(&self, "mixed*");
    exd_file_list list = exd_file_list_of(&self.set);
    list.prefetcher = exd_prefetcher_new((exd_prefetcher_options){.budget = self.budget});
    slow_take source = {.files = &self};
    assert_no_error(exd_sequential_open(list, &source.reader));
    const exd_read_stages stages = {.context = &source,
                                    .take = take_slowly,
                                    .result_size = 1,
                                    .clear_result = clear_nothing,
                                    .prefetcher = list.prefetcher};
    const exd_read_limits limits = {
        .threads = 2, .tasks = 4, .bytes = SIZE_MAX, .budget = self.budget};
    exd_read_ahead *ahead;
    assert_no_error(exd_read_ahead_start(stages, limits, &ahead));
    assert_null(exd_read_ahead_next(ahead));
    exd_read_ahead_free(ahead);
    exd_sequential_free(source.reader);
    exd_prefetcher_free(list.prefetcher);
    clear(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_and_damage_are_those_of_the_files),
        cmocka_unit_test(a_failure_comes_in_its_turn),
        cmocka_unit_test(memory_is_bounded_however_large_the_files_are),
        cmocka_unit_test(a_large_record_is_left_to_the_reader),
        cmocka_unit_test(plain_files_are_not_prefetched),
        cmocka_unit_test(a_thread_that_waits_to_take_prefetches),
    };
    return cmocka_run_group_tests(tests, set_up, test_leave_folder);
}
