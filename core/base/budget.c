#include "base/budget.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/pool.h"
#include "base/size.h"
#include "base/text.h"

struct exd_budget {
    atomic_size_t references;
    _Atomic uint64_t tickets;
    size_t limit;
    size_t pool_limit;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t changed;
    size_t held; /* With pool.size, never above the limit. */
    exd_pool pool;
    bool is_pool_in_use;
    exd_account *waiting; /* In order of precedence. */
};

struct exd_account {
    atomic_size_t references;
    exd_budget *budget;
    unsigned patience_ms;
    uint64_t ticket; /* Lower for older accounts. */
    bool is_intake;
    void (*before_waiting)(void *context);
    void *context;

    size_t held;
    size_t aside;
    size_t wanted; /* In all, if its latest charge is granted. */
    exd_account *next_waiting;
    exd_code refusal;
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

void exd_budget_shrink_if_idle(exd_budget *budget) {
    pthread_mutex_lock(&budget->lock);
    if (!budget->is_pool_in_use) exd_pool_trim(&budget->pool, 0);
    budget->is_pool_in_use = false;
    pthread_mutex_unlock(&budget->lock);
}

exd_account *exd_account_new(exd_budget *budget, unsigned patience_ms) {
    exd_account *account = malloc(sizeof *account);
    if (!account) return NULL;
    atomic_fetch_add(&budget->references, 1);
    *account = (exd_account){
        .references = 1, .budget = budget, .patience_ms = patience_ms, .ticket = budget->tickets++};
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

void exd_account_set_intake(exd_account *account, bool is_intake) {
    account->is_intake = is_intake;
}

void exd_account_before_waiting(exd_account *account, void (*action)(void *), void *context) {
    account->before_waiting = action;
    account->context = context;
}

void exd_account_set_aside(exd_account *account, size_t bytes) {
    account->aside = bytes;
}

size_t exd_account_held(const exd_account *account) {
    return account->held;
}

/* The functions from here to refund() run with the lock held. */

/* Small jobs are soon over, so they need not queue behind large ones. */
static bool is_small(const exd_account *account) {
    return account->wanted <= account->budget->limit / 64;
}

/* The most that other accounts may hold, if this one is to have what it wants. Large inputs stop
 * at half of the budget, unless one is all but alone. */
static size_t tolerance(const exd_account *account) {
    const size_t limit = account->budget->limit;
    const size_t room = limit - account->wanted;
    if (!account->is_intake) return room;
    if (is_small(account)) return room - limit / 8;
    const size_t below_half = limit / 2 - exd_size_min(limit / 2, account->wanted);
    return exd_size_max(below_half, exd_size_min(room, limit / 8));
}

static bool precedes(const exd_account *a, const exd_account *b) {
    return a->is_intake == b->is_intake ? a->ticket < b->ticket : b->is_intake;
}

static bool may_take(const exd_account *account) {
    const exd_budget *budget = account->budget;
    const bool must_queue = account->is_intake && !is_small(account) && budget->waiting &&
                            precedes(budget->waiting, account);
    return !must_queue && budget->held - account->held <= tolerance(account);
}

/* Whether the first that waits can never be served while this one, and those between them that
 * are not in the way themselves, keep what they hold. */
static bool is_in_the_way(const exd_account *account) {
    const exd_account *first = account->budget->waiting;
    if (account == first) return false;
    size_t room = tolerance(first);
    for (const exd_account *other = first->next_waiting; other != account;
         other = other->next_waiting) {
        if (other->held <= room) room -= other->held;
    }
    return account->held > room;
}

/* The link in the queue at which the account stands, or belongs. */
static exd_account **place_of(const exd_account *account) {
    exd_account **link = &account->budget->waiting;
    while (*link && precedes(*link, account)) link = &(*link)->next_waiting;
    return link;
}

static bool wait_for_room(exd_account *account) {
    exd_budget *budget = account->budget;
    if (account->before_waiting) {
        pthread_mutex_unlock(&budget->lock);
        account->before_waiting(account->context);
        pthread_mutex_lock(&budget->lock);
    }
    exd_account **place = place_of(account);
    account->next_waiting = *place;
    *place = account;
    pthread_cond_broadcast(&budget->changed);

    const struct timespec deadline = exd_timespec(exd_now() + account->patience_ms * EXD_NS_PER_MS);
    int timed_out = 0;
    while (!may_take(account) && !is_in_the_way(account) && !timed_out)
        timed_out = pthread_cond_timedwait(&budget->changed, &budget->lock, &deadline);

    *place_of(account) = account->next_waiting;
    pthread_cond_broadcast(&budget->changed);
    return may_take(account);
}

static void hold(exd_account *account, size_t bytes) {
    exd_budget *budget = account->budget;
    account->held += bytes;
    budget->held += bytes;
    exd_pool_trim(&budget->pool, budget->limit - budget->held);
}

/* A pooled block that suits is handed over through `reused`, if given. */
static bool charge(exd_account *account, size_t bytes, exd_block *reused) {
    exd_budget *budget = account->budget;
    account->wanted = exd_size_add(account->held, bytes);
    if (account->wanted > budget->limit - account->aside) {
        account->refusal = EXD_LIMIT_EXCEEDED;
        return false;
    }
    if (!may_take(account) && !wait_for_room(account)) {
        account->refusal = EXD_OVERLOADED;
        return false;
    }
    if (reused) *reused = exd_pool_take(&budget->pool, bytes);
    hold(account, reused && reused->data ? reused->capacity : bytes);
    return true;
}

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
                             exd_bytes_text(exd_size_add(account->wanted, account->aside)).text,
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
    const bool charged = charge(account, capacity, capacity >= EXD_POOLED_BLOCK ? &block : NULL);
    pthread_mutex_unlock(&account->budget->lock);
    if (!charged || block.data) return block;

    block = exd_block_new(capacity);
    if (!block.data) {
        exd_account_refund(account, capacity);
        account->refusal = EXD_OUT_OF_MEMORY;
    }
    return block;
}

/* With the lock held, which also shows ThreadSanitizer the order of mappings that it cannot see. */
static exd_block remap(exd_account *account, exd_block block, size_t capacity) {
    if (!charge(account, capacity - block.capacity, NULL)) return (exd_block){0};
    const exd_block larger = exd_block_remap(block, capacity);
    if (!larger.data) {
        refund(account, capacity - block.capacity);
        account->refusal = EXD_OUT_OF_MEMORY;
    }
    return larger;
}

/* With the lock held. Copying into a pooled block beats faulting in new pages, but holds both for
 * a moment, so it is done only if that needs no wait. */
static exd_block take_spare(exd_account *account, size_t capacity) {
    account->wanted = exd_size_add(account->held, capacity);
    if (account->wanted > account->budget->limit / 2 || !may_take(account)) return (exd_block){0};
    const exd_block block = exd_pool_take(&account->budget->pool, capacity);
    hold(account, block.capacity);
    return block;
}

static exd_block move(exd_account *account, exd_block from, size_t used, exd_block to) {
    if (!to.data) return to;
    if (used > 0) memcpy(to.data, from.data, used);
    exd_account_release(account, from);
    return to;
}

exd_block exd_account_enlarge(exd_account *account, exd_block block, size_t used, size_t size) {
    if (!account || block.capacity < EXD_LARGE_BLOCK)
        return move(account, block, used, exd_account_allocate(account, size));

    const size_t capacity = exd_block_capacity_for(size);
    pthread_mutex_lock(&account->budget->lock);
    const exd_block spare = take_spare(account, capacity);
    const exd_block remapped = spare.data ? (exd_block){0} : remap(account, block, capacity);
    pthread_mutex_unlock(&account->budget->lock);
    return spare.data ? move(account, block, used, spare) : remapped;
}

void exd_account_release(exd_account *account, exd_block block) {
    if (!block.data) return;
    if (!account || block.capacity < EXD_POOLED_BLOCK ||
        block.capacity > account->budget->pool_limit) {
        exd_block_free(block);
        exd_account_refund(account, block.capacity);
        return;
    }
    exd_budget *budget = account->budget;
    pthread_mutex_lock(&budget->lock);
    exd_pool_trim(&budget->pool, budget->pool_limit - block.capacity);
    exd_pool_put(&budget->pool, block);
    budget->is_pool_in_use = true;
    refund(account, block.capacity);
    pthread_mutex_unlock(&budget->lock);
}
