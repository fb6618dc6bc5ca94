#include "base/budget.h"

#include <pthread.h>
#include <semaphore.h>

#include "base/buffer.h"
#include "base/size.h"
#include "support/testing.h"

enum { LIMIT = 64 << 20, IMPATIENT = 0, PATIENT = 600 * 1000 };

static int new_budget(void **state) {
    *state = exd_budget_new(LIMIT, LIMIT);
    return *state == NULL;
}

static int free_budget(void **state) {
    const size_t held = exd_budget_measure(*state).held;
    exd_budget_free(*state);
    return held != 0;
}

static exd_account *holding(exd_budget *budget, unsigned patience_ms, size_t mebibytes) {
    exd_account *account = exd_account_new(budget, patience_ms);
    assert_true(exd_account_charge(account, mebibytes * EXD_MIB));
    return account;
}

static bool admits(exd_budget *budget, size_t mebibytes) {
    exd_account *account = exd_account_new(budget, IMPATIENT);
    exd_account_set_intake(account, true);
    const bool is_admitted = exd_account_charge(account, mebibytes * EXD_MIB);
    exd_account_free(account);
    return is_admitted;
}

static void refusal_tells_never_from_not_now(void **state) {
    exd_account *holder = holding(*state, IMPATIENT, 60);
    exd_account *account = holding(*state, IMPATIENT, 4);
    assert_false(exd_account_charge(account, 60 * EXD_MIB));
    assert_error(exd_account_refusal(account), EXD_OVERLOADED, "retry");
    assert_false(exd_account_charge(account, 60 * EXD_MIB + 1));
    assert_error(exd_account_refusal(account), EXD_LIMIT_EXCEEDED, "memory_budget_bytes");
    exd_account_free(account);
    exd_account_free(holder);
}

static void inputs_leave_room_for_work(void **state) {
    assert_true(admits(*state, 64));
    exd_account *holder = holding(*state, IMPATIENT, 20);
    assert_true(admits(*state, 12));
    assert_false(admits(*state, 13));
    assert_true(exd_account_charge(holder, 35 * EXD_MIB));
    assert_true(admits(*state, 1));
    assert_true(exd_account_charge(holder, 1));
    assert_false(admits(*state, 1));
    exd_account_free(holder);
}

/* Asks for 30 MiB more, and then lets go of everything. Returns NULL if it was refused. */
static void *grow_and_finish(void *account) {
    const bool is_granted = exd_account_charge(account, 30 * EXD_MIB);
    exd_account_free(account);
    return is_granted ? "granted" : NULL;
}

static void post(void *semaphore) {
    sem_post(semaphore);
}

static void of_two_that_wait_for_each_other_the_older_finishes(void **state) {
    for (size_t first = 0; first < 2; first++) {
        exd_account *accounts[2];
        for (size_t i = 0; i < 2; i++) accounts[i] = holding(*state, PATIENT, 30);
        sem_t is_waiting;
        sem_init(&is_waiting, 0, 0);
        exd_account_before_waiting(accounts[first], post, &is_waiting);

        pthread_t thread;
        void *results[2];
        assert_int_equal(pthread_create(&thread, NULL, grow_and_finish, accounts[first]), 0);
        sem_wait(&is_waiting);
        results[1 - first] = grow_and_finish(accounts[1 - first]);
        pthread_join(thread, &results[first]);
        sem_destroy(&is_waiting);
        assert_non_null(results[0]);
        assert_null(results[1]);
    }
}

static void a_buffer_can_grow_to_the_whole_budget(void **state) {
    exd_buffer buffer = {.account = exd_account_new(*state, IMPATIENT)};
    for (int round = 0; round < 2; round++) { /* The second finds blocks in the pool. */
        for (size_t size = 1024; size <= (round ? LIMIT : LIMIT / 8); size *= 2) {
            assert_true(exd_buffer_set_capacity(&buffer, size));
            buffer.size = size;
            buffer.data[size - 1] = (uint8_t)__builtin_ctzll(size);
        }
        if (round) assert_false(exd_buffer_set_capacity(&buffer, LIMIT + 1));
        for (size_t size = 1024; size <= buffer.size; size *= 2) {
            assert_int_equal(buffer.data[size - 1], __builtin_ctzll(size));
        }
        exd_buffer_clear(&buffer);
    }
    exd_account_free(buffer.account);
}

static void the_pool_gives_way_to_charges_and_empties_when_idle(void **state) {
    exd_account *account = exd_account_new(*state, IMPATIENT);
    exd_account_release(account, exd_account_allocate(account, 32 * EXD_MIB));
    exd_account_release(account, exd_account_allocate(account, 8 * EXD_MIB));
    assert_int_equal(exd_budget_measure(*state).pooled, 40 * EXD_MIB);
    assert_true(exd_account_charge(account, 50 * EXD_MIB));
    exd_budget_shrink_if_idle(*state);
    assert_int_equal(exd_budget_measure(*state).pooled, 8 * EXD_MIB);
    exd_budget_shrink_if_idle(*state);
    assert_int_equal(exd_budget_measure(*state).pooled, 0);
    exd_account_free(account);
}

#define BUDGET_TEST(name) cmocka_unit_test_setup_teardown(name, new_budget, free_budget)

int main(void) {
    const struct CMUnitTest tests[] = {
        BUDGET_TEST(refusal_tells_never_from_not_now),
        BUDGET_TEST(inputs_leave_room_for_work),
        BUDGET_TEST(of_two_that_wait_for_each_other_the_older_finishes),
        BUDGET_TEST(a_buffer_can_grow_to_the_whole_budget),
        BUDGET_TEST(the_pool_gives_way_to_charges_and_empties_when_idle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
