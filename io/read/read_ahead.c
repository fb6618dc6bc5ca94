#include "io/read/read_ahead.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "io/sys/cancel.h"
#include "io/sys/thread.h"

typedef struct slot {
    exd_task task;
    size_t weight; /* What it adds to `bytes`. */
    bool is_done;
} slot;

/* Tasks are numbered as they are taken, and live in a ring. */
struct exd_read_ahead {
    exd_read_stages stages;
    exd_read_limits limits;
    slot *slots;
    uint8_t *results;
    pthread_t *threads;
    size_t thread_count;
    bool is_lent; /* The caller has task number `cleared`. */
    atomic_bool is_cancelled;

    pthread_mutex_t lock; /* Guards the rest, and each slot's `is_done`. */
    pthread_cond_t can_work, has_progress;
    uint64_t taken, cleared;
    size_t bytes;
    bool is_taking, has_ended;
    bool may_prefetch; /* The prefetcher may have work. */
};

static slot *slot_of(const exd_read_ahead *ahead, uint64_t number) {
    return &ahead->slots[number % ahead->limits.tasks];
}

static void clear_task(const exd_read_ahead *ahead, exd_task *task) {
    ahead->stages.clear_result(task->result);
    exd_record_batch_clear(&task->batch);
    exd_error_free(task->error);
    exd_account_free(task->account);
}

static bool fill_slot(exd_read_ahead *ahead, slot *next) {
    const exd_read_stages *stages = &ahead->stages;
    uint8_t *result = ahead->results + (size_t)(next - ahead->slots) * stages->result_size;
    exd_task *task = &next->task;
    *task = (exd_task){.account = exd_account_new(ahead->limits.budget),
                       .result = memset(result, 0, stages->result_size)};
    exd_record_batch_init(&task->batch, task->account);
    if (!task->account) task->error = exd_error_out_of_memory();
    const bool has_task = task->error || stages->take(stages->context, task);
    next->weight = task->batch.storage.size;
    if (!has_task) clear_task(ahead, task);
    return has_task;
}

static bool is_full(const exd_read_ahead *ahead) {
    const uint64_t alive = ahead->taken - ahead->cleared;
    return alive == ahead->limits.tasks || (alive > 0 && ahead->bytes >= ahead->limits.bytes);
}

static bool can_take(const exd_read_ahead *ahead) {
    return !ahead->has_ended && !ahead->is_taking && !is_full(ahead);
}

static void wake_worker(exd_read_ahead *ahead) {
    pthread_cond_signal(&ahead->can_work);
    if (ahead->limits.caller_works) pthread_cond_signal(&ahead->has_progress);
}

/* Takes a task and finishes it. The lock is held before and after, and can_take(). */
static void do_task(exd_read_ahead *ahead) {
    slot *mine = slot_of(ahead, ahead->taken);
    ahead->is_taking = true;
    if (ahead->may_prefetch) wake_worker(ahead);
    pthread_mutex_unlock(&ahead->lock);
    const bool has_task = fill_slot(ahead, mine);
    pthread_mutex_lock(&ahead->lock);
    ahead->is_taking = false;
    if (has_task) {
        ahead->taken++;
        ahead->bytes += mine->weight;
    }
    if (!has_task || mine->task.error) ahead->has_ended = true;
    wake_worker(ahead);
    if (ahead->has_ended) pthread_cond_signal(&ahead->has_progress);
    if (!has_task) return;

    pthread_mutex_unlock(&ahead->lock);
    ahead->stages.work(ahead->stages.context, &mine->task);
    pthread_mutex_lock(&ahead->lock);
    mine->is_done = true;
    if (mine == slot_of(ahead, ahead->cleared)) pthread_cond_signal(&ahead->has_progress);
}

static void note_prefetcher_work(void *context) {
    exd_read_ahead *ahead = context;
    pthread_mutex_lock(&ahead->lock);
    ahead->may_prefetch = true;
    if (ahead->is_taking) wake_worker(ahead);
    pthread_mutex_unlock(&ahead->lock);
}

/* The lock is held before and after. */
static void prefetch(exd_read_ahead *ahead) {
    ahead->may_prefetch = false;
    pthread_mutex_unlock(&ahead->lock);
    const bool has_helped = exd_prefetcher_help(ahead->stages.prefetcher);
    pthread_mutex_lock(&ahead->lock);
    ahead->may_prefetch |= has_helped;
}

/* False if there is nothing to do. A thread prefetches only while another is taking, so no memory
 * goes to it unless reading is what holds the threads up. The lock is held before and after. */
static bool work(exd_read_ahead *ahead) {
    if (can_take(ahead)) {
        do_task(ahead);
    } else if (ahead->is_taking && ahead->may_prefetch) {
        prefetch(ahead);
    } else {
        return false;
    }
    return true;
}

static exd_error *poll_thread(void *context) {
    const exd_read_ahead *ahead = context;
    return ahead->is_cancelled ? exd_error_new(EXD_INTERNAL, "reading was cancelled") : NULL;
}

static void *run_thread(void *argument) {
    exd_read_ahead *ahead = argument;
    exd_cancel_set_for_thread((exd_cancel){.poll = poll_thread, .context = ahead});
    pthread_mutex_lock(&ahead->lock);
    while (!ahead->has_ended)
        if (!work(ahead)) pthread_cond_wait(&ahead->can_work, &ahead->lock);
    pthread_mutex_unlock(&ahead->lock);
    return NULL;
}

static void start_threads(exd_read_ahead *ahead) {
    while (ahead->thread_count < ahead->limits.threads &&
           exd_thread_start(&ahead->threads[ahead->thread_count], run_thread, ahead) == 0) {
        ahead->thread_count++;
    }
}

exd_error *exd_read_ahead_start(exd_read_stages stages, exd_read_limits limits,
                                exd_read_ahead **out) {
    exd_read_ahead *ahead = malloc(sizeof *ahead);
    *out = NULL;
    if (!ahead) return exd_error_out_of_memory();
    *ahead = (exd_read_ahead){
        .stages = stages,
        .limits = limits,
        .slots = calloc(limits.tasks, sizeof *ahead->slots),
        .results = calloc(limits.tasks, stages.result_size),
        .threads = calloc(limits.threads + 1, sizeof *ahead->threads),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .can_work = PTHREAD_COND_INITIALIZER,
    };
    exd_condition_init(&ahead->has_progress);
    if (!ahead->slots || !ahead->results || !ahead->threads) {
        exd_read_ahead_free(ahead);
        return exd_error_out_of_memory();
    }
    if (stages.prefetcher) exd_prefetcher_set_waker(stages.prefetcher, note_prefetcher_work, ahead);
    start_threads(ahead);
    *out = ahead;
    return NULL;
}

static void take_back(exd_read_ahead *ahead) {
    if (!ahead->is_lent) return;
    slot *lent = slot_of(ahead, ahead->cleared);
    clear_task(ahead, &lent->task);
    ahead->is_lent = false;
    pthread_mutex_lock(&ahead->lock);
    lent->is_done = false;
    ahead->bytes -= lent->weight;
    ahead->cleared++;
    pthread_mutex_unlock(&ahead->lock);
    pthread_cond_signal(&ahead->can_work);
}

static bool has_next(const exd_read_ahead *ahead) {
    return slot_of(ahead, ahead->cleared)->is_done ||
           (ahead->has_ended && ahead->cleared == ahead->taken);
}

bool exd_read_ahead_wait(exd_read_ahead *ahead, int64_t milliseconds) {
    take_back(ahead);
    if (ahead->thread_count == 0) return true;
    const struct timespec deadline = exd_timespec(exd_now() + milliseconds * EXD_NS_PER_MS);
    pthread_mutex_lock(&ahead->lock);
    int timed_out = 0;
    while (!has_next(ahead) && !timed_out) {
        if (!ahead->limits.caller_works || !work(ahead))
            timed_out = pthread_cond_timedwait(&ahead->has_progress, &ahead->lock, &deadline);
    }
    const bool is_ready = has_next(ahead);
    pthread_mutex_unlock(&ahead->lock);
    return is_ready;
}

exd_task *exd_read_ahead_next(exd_read_ahead *ahead) {
    take_back(ahead);
    slot *next = slot_of(ahead, ahead->cleared);
    pthread_mutex_lock(&ahead->lock);
    if (ahead->thread_count == 0 && can_take(ahead)) do_task(ahead);
    while (!has_next(ahead)) pthread_cond_wait(&ahead->has_progress, &ahead->lock);
    ahead->is_lent = next->is_done;
    pthread_mutex_unlock(&ahead->lock);
    return ahead->is_lent ? &next->task : NULL;
}

void exd_read_ahead_cancel(exd_read_ahead *ahead) {
    ahead->is_cancelled = true;
    pthread_mutex_lock(&ahead->lock);
    ahead->has_ended = true;
    pthread_mutex_unlock(&ahead->lock);
    pthread_cond_broadcast(&ahead->can_work);
}

void exd_read_ahead_free(exd_read_ahead *ahead) {
    if (!ahead) return;
    exd_read_ahead_cancel(ahead);
    while (ahead->thread_count > 0) pthread_join(ahead->threads[--ahead->thread_count], NULL);
    for (uint64_t number = ahead->cleared; number < ahead->taken; number++)
        clear_task(ahead, &slot_of(ahead, number)->task);
    free(ahead->threads);
    free(ahead->results);
    free(ahead->slots);
    free(ahead);
}
