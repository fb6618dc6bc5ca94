/* The ordered parallel reader, with tasks that are only numbers. */
#include <sched.h>
#include <stdatomic.h>

#include "io/read/read_ahead.h"
#include "support/testing.h"

typedef struct counter {
    size_t taken, end;
    bool fails_at_end;
    size_t task_bytes;
    atomic_size_t alive;
    size_t most_alive;
} counter;

typedef struct numbered {
    counter *owner;
    size_t number, square;
} numbered;

static bool take(void *context, exd_task *task) {
    counter *self = context;
    if (self->taken == self->end && !self->fails_at_end) return false;
    if (self->taken == self->end) task->error = exd_error_new(EXD_INTERNAL, "the disk failed");
    *(numbered *)task->result = (numbered){self, .number = self->taken++};
    if (exd_buffer_reserve(&task->batch.storage, self->task_bytes))
        task->batch.storage.size = self->task_bytes;
    const size_t alive = ++self->alive;
    if (alive > self->most_alive) self->most_alive = alive;
    return true;
}

static void work(void *context, exd_task *task) {
    numbered *result = task->result;
    if (result->number % 3 == 0) sched_yield(); /* So that tasks overtake one another. */
    result->square = result->number * result->number;
}

static void clear(void *result) {
    counter *owner = ((numbered *)result)->owner;
    if (owner) owner->alive--;
}

static const exd_task *await_next(exd_read_ahead *ahead, bool caller_works) {
    while (caller_works && !exd_read_ahead_wait(ahead, 1000)) continue;
    return exd_read_ahead_next(ahead);
}

/* Checks up to `wanted` tasks, drops the rest, and returns how many came. */
static size_t read_some(counter *source, exd_read_limits limits, size_t wanted) {
    exd_read_ahead *ahead;
    const exd_read_stages steps = {.context = source,
                                   .take = take,
                                   .work = work,
                                   .result_size = sizeof(numbered),
                                   .clear_result = clear};
    limits.budget = exd_budget_new(SIZE_MAX, 0);
    assert_no_error(exd_read_ahead_start(steps, limits, &ahead));
    size_t count = 0;
    for (; count < wanted; count++) {
        const exd_task *task = await_next(ahead, limits.caller_works);
        if (!task) break;
        assert_int_equal(((const numbered *)task->result)->square, count * count);
        assert_int_equal(task->error != NULL, count == source->end);
    }
    exd_read_ahead_free(ahead);
    exd_budget_free(limits.budget);
    assert_int_equal(source->alive, 0);
    return count;
}

static void tasks_come_in_order_on_any_number_of_threads(void **state) {
    for (size_t round = 0; round < 10; round++) {
        for (size_t tasks = 1; tasks < 8; tasks += 3) {
            counter source = {.end = 200};
            const exd_read_limits limits = {round / 2, tasks, SIZE_MAX, .caller_works = round % 2};
            assert_int_equal(read_some(&source, limits, SIZE_MAX), 200);
            assert_in_range(source.most_alive, 1, tasks);
        }
    }
}

static void reading_pauses_at_the_limit_in_bytes(void **state) {
    counter source = {.end = 200, .task_bytes = 100};
    assert_int_equal(read_some(&source, (exd_read_limits){4, 50, 300, .budget = NULL}, SIZE_MAX),
                     200);
    assert_in_range(source.most_alive, 1, 3);
}

static void a_failure_to_read_is_the_last_task(void **state) {
    counter source = {.end = 10, .fails_at_end = true};
    assert_int_equal(
        read_some(&source, (exd_read_limits){3, 6, SIZE_MAX, .budget = NULL}, SIZE_MAX), 11);
}

static void the_caller_may_leave_at_any_task(void **state) {
    for (size_t wanted = 0; wanted < 20; wanted++) {
        counter source = {.end = SIZE_MAX};
        assert_int_equal(
            read_some(&source, (exd_read_limits){3, 6, SIZE_MAX, .budget = NULL}, wanted), wanted);
    }
}

static bool take_until_cancelled(void *context, exd_task *task) {
    ++((counter *)context)->alive;
    while (!(task->error = exd_cancel_poll((exd_cancel){0}))) sched_yield();
    *(numbered *)task->result = (numbered){.owner = context};
    return true;
}

static void leaving_cancels_a_stage_that_waits(void **state) {
    counter source = {0};
    const exd_read_stages stages = {.context = &source,
                                    .take = take_until_cancelled,
                                    .work = work,
                                    .result_size = sizeof(numbered),
                                    .clear_result = clear};
    const exd_read_limits limits = {
        .threads = 2, .tasks = 2, .budget = exd_budget_new(SIZE_MAX, 0)};
    exd_read_ahead *ahead;
    assert_no_error(exd_read_ahead_start(stages, limits, &ahead));
    while (source.alive == 0) sched_yield();
    exd_read_ahead_free(ahead);
    assert_int_equal(source.alive, 0);
    exd_budget_free(limits.budget);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_come_in_order_on_any_number_of_threads),
        cmocka_unit_test(reading_pauses_at_the_limit_in_bytes),
        cmocka_unit_test(a_failure_to_read_is_the_last_task),
        cmocka_unit_test(the_caller_may_leave_at_any_task),
        cmocka_unit_test(leaving_cancels_a_stage_that_waits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
