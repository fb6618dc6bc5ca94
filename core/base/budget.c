#include "base/budget.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/pool.h"
#include "base/size.h"
#include "base/text.h"

struct exd_budget {
    atomic_size_t references;
    size_t limit;
    size_t pool_limit;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    size_t held; /* With pool.size, never above the limit. */
    exd_pool pool;
    /* The one account that may wait for more while it holds some. If several did, they could be
     * waiting for each other. */
    const exd_account *waiting_holder;
};

struct exd_account {
    atomic_size_t references;
    exd_budget *budget;
    unsigned patience_ms;
    size_t held;
    exd_code refusal;
    size_t refused_total;
};

exd_budget *exd_budget_new(size_t limit, size_t pool_limit) {
    exd_budget *budget = calloc(1, sizeof *budget);
    if (!budget) return NULL;
    atomic_init(&budget->references, 1);
    budget->limit = exd_size_min(limit, PTRDIFF_MAX);
    budget->pool_limit = pool_limit;
    pthread_mutex_init(&budget->lock, NULL);

    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&budget->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    return budget;
}

void exd_budget_free(exd_budget *budget) {
    if (!budget || atomic_fetch_sub(&budget->references, 1) > 1) return;
    exd_pool_trim(&budget->pool, 0);
    pthread_cond_destroy(&budget->changed);
    pthread_mutex_destroy(&budget->lock);
    free(budget);
}

exd_budget_usage exd_budget_measure(exd_budget *budget) {
    pthread_mutex_lock(&budget->lock);
    const exd_budget_usage usage = {budget->limit, budget->held, budget->pool.size};
    pthread_mutex_unlock(&budget->lock);
    return usage;
}

exd_account *exd_account_new(exd_budget *budget, unsigned patience_ms) {
    exd_account *account = malloc(sizeof *account);
    if (!account) return NULL;
    atomic_fetch_add(&budget->references, 1);
    *account = (exd_account){.references = 1, .budget = budget, .patience_ms = patience_ms};
    return account;
}

exd_account *exd_account_retain(exd_account *account) {
    if (account) atomic_fetch_add(&account->references, 1);
    return account;
}

void exd_account_free(exd_account *account) {
    if (!account || atomic_fetch_sub(&account->references, 1) > 1) return;
    exd_account_refund(account, account->held);
    exd_budget_free(account->budget);
    free(account);
}

/* Newcomers stay behind an account that is already waiting with work in hand. */
static bool may_take(const exd_account *account, size_t bytes) {
    const exd_budget *budget = account->budget;
    return bytes <= budget->limit - budget->held && (account->held > 0 || !budget->waiting_holder);
}

static bool wait_for_room(exd_account *account, size_t bytes) {
    exd_budget *budget = account->budget;
    if (may_take(account, bytes)) return true;
    if (account->held > 0) {
        if (budget->waiting_holder) return false;
        budget->waiting_holder = account;
    }
    const struct timespec deadline = exd_timespec(exd_now() + account->patience_ms * EXD_NS_PER_MS);
    int timed_out = 0;
    while (!may_take(account, bytes) && !timed_out)
        timed_out = pthread_cond_timedwait(&budget->changed, &budget->lock, &deadline);
    if (budget->waiting_holder == account) {
        budget->waiting_holder = NULL;
        pthread_cond_broadcast(&budget->changed);
    }
    return may_take(account, bytes);
}

/* With the lock held. A pooled block that suits is handed over through `reused`, if given. */
static bool charge(exd_account *account, size_t bytes, exd_block *reused) {
    exd_budget *budget = account->budget;
    const size_t total = exd_size_add(account->held, bytes);
    if (total > budget->limit || !wait_for_room(account, bytes)) {
        account->refusal = total > budget->limit ? EXD_LIMIT_EXCEEDED : EXD_OVERLOADED;
        account->refused_total = total;
        return false;
    }
    if (reused) *reused = exd_pool_take(&budget->pool, bytes);
    if (reused && reused->data) bytes = reused->capacity;
    account->held += bytes;
    budget->held += bytes;
    exd_pool_trim(&budget->pool, budget->limit - budget->held);
    return true;
}

/* With the lock held. */
static void refund(exd_account *account, size_t bytes) {
    account->held -= bytes;
    account->budget->held -= bytes;
    pthread_cond_broadcast(&account->budget->changed);
}

bool exd_account_charge(exd_account *account, size_t bytes) {
    if (!account) return true;
    pthread_mutex_lock(&account->budget->lock);
    const bool charged = charge(account, bytes, NULL);
    pthread_mutex_unlock(&account->budget->lock);
    return charged;
}

void exd_account_refund(exd_account *account, size_t bytes) {
    if (!account || bytes == 0) return;
    pthread_mutex_lock(&account->budget->lock);
    refund(account, bytes);
    pthread_mutex_unlock(&account->budget->lock);
}

bool exd_account_can_spare(exd_account *account, size_t bytes) {
    if (!account) return true;
    const exd_budget_usage usage = exd_budget_measure(account->budget);
    return exd_size_add(usage.held, bytes) <= usage.limit / 2;
}

exd_error *exd_account_refusal(const exd_account *account) {
    if (account && account->refusal == EXD_LIMIT_EXCEEDED) {
        return exd_error_new(EXD_LIMIT_EXCEEDED,
                             "this needs at least %s of memory, but memory_budget_bytes is %s; "
                             "send fewer records at a time, or raise the setting",
                             exd_bytes_text(account->refused_total).text,
                             exd_bytes_text(account->budget->limit).text);
    }
    if (account && account->refusal == EXD_OVERLOADED)
        return exd_error_new(EXD_OVERLOADED, "other requests hold the memory budget; retry soon");
    return exd_error_out_of_memory();
}

exd_block exd_account_allocate(exd_account *account, size_t size) {
    const size_t capacity = exd_block_capacity_for(size);
    if (!account) return exd_block_new(capacity);

    exd_block block = {0};
    pthread_mutex_lock(&account->budget->lock);
    const bool charged = charge(account, capacity, capacity >= EXD_LARGE_BLOCK ? &block : NULL);
    pthread_mutex_unlock(&account->budget->lock);
    if (!charged || block.data) return block;

    block = exd_block_new(capacity);
    if (!block.data) {
        exd_account_refund(account, capacity);
        account->refusal = EXD_OUT_OF_MEMORY;
    }
    return block;
}

void exd_account_release(exd_account *account, exd_block block) {
    if (!block.data) return;
    if (!account || block.capacity < EXD_LARGE_BLOCK ||
        block.capacity > account->budget->pool_limit) {
        exd_block_free(block);
        exd_account_refund(account, block.capacity);
        return;
    }
    exd_budget *budget = account->budget;
    pthread_mutex_lock(&budget->lock);
    exd_pool_trim(&budget->pool, budget->pool_limit - block.capacity);
    exd_pool_put(&budget->pool, block);
    refund(account, block.capacity);
    pthread_mutex_unlock(&budget->lock);
}
