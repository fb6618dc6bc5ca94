#include <sched.h>
#include <stdatomic.h>

#include "io/sys/parallel.h"
#include "support/testing.h"

enum { COUNT = 200, THREADS = 8 };

typedef struct items {
    atomic_size_t runs[COUNT], started;
    size_t finished;
} items;

static exd_error *count_run(void *context, size_t item) {
    ((items *)context)->runs[item]++;
    return NULL;
}

static void check_order(void *context, size_t item) {
    items *self = context;
    assert_int_equal(item, self->finished++);
    assert_int_equal(self->runs[item], 1);
}

static void each_item_runs_once_and_finishes_in_order(void **state) {
    for (size_t threads = 0; threads <= THREADS; threads += THREADS / 2) {
        items all = {0};
        assert_no_error(exd_parallel_run((exd_parallel_loop){.count = COUNT,
                                                             .threads = threads,
                                                             .context = &all,
                                                             .run = count_run,
                                                             .finish = check_order}));
        assert_int_equal(all.finished, COUNT);
    }
}

static exd_error *await_cancellation(void *context, size_t item) {
    ((items *)context)->started++;
    exd_error *error;
    while (!(error = exd_cancel_poll((exd_cancel){0}))) sched_yield();
    return error;
}

/* Item 3 fails first, and item 2 only once that has stopped a later one. */
static exd_error *fail_out_of_order(void *context, size_t item) {
    items *self = context;
    if (item < 2) return count_run(context, item);
    while (item == 3 && self->started == 0) sched_yield();
    while (item == 2 && self->runs[4] == 0) sched_yield();
    if (item <= 3) return exd_error_new(EXD_INTERNAL, "item %zu failed", item);
    exd_error *error = await_cancellation(context, item);
    self->runs[4]++;
    return error;
}

static void the_error_is_that_of_the_first_item_that_fails(void **state) {
    items all = {0};
    assert_error(exd_parallel_run((exd_parallel_loop){.count = COUNT,
                                                      .threads = THREADS,
                                                      .context = &all,
                                                      .run = fail_out_of_order,
                                                      .finish = check_order}),
                 EXD_INTERNAL, "item 2 failed");
    assert_int_equal(all.finished, 2);
    assert_in_range(all.started, 1, THREADS);
}

static exd_error *interrupt_when_all_wait(void *context) {
    return ((items *)context)->started == THREADS ? exd_error_new(EXD_INTERNAL, "Ctrl-C") : NULL;
}

static void the_caller_stops_threads_that_wait(void **state) {
    items all = {0};
    assert_error(exd_parallel_run((exd_parallel_loop){
                     .count = COUNT,
                     .threads = THREADS,
                     .context = &all,
                     .run = await_cancellation,
                     .cancel = {.poll = interrupt_when_all_wait, .context = &all}}),
                 EXD_INTERNAL, "Ctrl-C");
    assert_int_equal(all.started, THREADS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_item_runs_once_and_finishes_in_order),
        cmocka_unit_test(the_error_is_that_of_the_first_item_that_fails),
        cmocka_unit_test(the_caller_stops_threads_that_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
