#include "io/sys/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/size.h"
#include "io/sys/thread.h"

enum { MAX_THREADS = 64, POLL_MS = 50 };

typedef struct shared_loop {
    exd_parallel_loop loop;
    atomic_size_t next;
    atomic_size_t end; /* The items from here on are not wanted. It falls under the lock. */

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t has_progress;
    bool *is_done;
    exd_error *error; /* That of the first item that failed. */
} shared_loop;

/* Takes the error. The lock is held. */
static void fail_at(shared_loop *shared, size_t item, exd_error *error) {
    if (item < shared->end) {
        shared->end = item;
        shared->error = exd_error_first(error, shared->error);
    } else {
        exd_error_free(error);
    }
}

/* ---- The threads ---- */

typedef struct worker {
    shared_loop *shared;
    size_t item;
} worker;

static exd_error *poll_worker(void *context) {
    const worker *self = context;
    if (self->item < self->shared->end) return NULL;
    return exd_error_new(EXD_INTERNAL, "the work was cancelled");
}

static void *run_worker(void *argument) {
    shared_loop *shared = argument;
    worker self = {.shared = shared};
    exd_cancel_set_for_thread((exd_cancel){.poll = poll_worker, .context = &self});
    while ((self.item = shared->next++) < shared->end) {
        exd_error *error = shared->loop.run(shared->loop.context, self.item);
        pthread_mutex_lock(&shared->lock);
        if (error) fail_at(shared, self.item, error);
        shared->is_done[self.item] = !error;
        pthread_mutex_unlock(&shared->lock);
        /* Waking the caller takes longer than a small item, so it is left asleep if it can be. */
        if (shared->loop.finish || shared->next >= shared->end)
            pthread_cond_signal(&shared->has_progress);
    }
    exd_cancel_set_for_thread((exd_cancel){0});
    return NULL;
}

static size_t start_workers(shared_loop *shared, pthread_t *threads, size_t wanted) {
    size_t count = 0;
    while (count < wanted && exd_thread_start(&threads[count], run_worker, shared) == 0) count++;
    return count;
}

/* ---- The caller ---- */

/* False if the item is not done within the time between two polls. */
static bool await_item(shared_loop *shared, size_t item) {
    const struct timespec deadline = exd_timespec(exd_now() + POLL_MS * EXD_NS_PER_MS);
    pthread_mutex_lock(&shared->lock);
    for (int timed_out = 0; !shared->is_done[item] && item < shared->end && !timed_out;)
        timed_out = pthread_cond_timedwait(&shared->has_progress, &shared->lock, &deadline);
    const bool is_done = shared->is_done[item];
    pthread_mutex_unlock(&shared->lock);
    return is_done;
}

/* Returns only the caller's cancellation. */
static exd_error *finish_items(shared_loop *shared) {
    exd_error *error = NULL;
    for (size_t item = 0; item < shared->end && !(error = exd_cancel_poll(shared->loop.cancel));) {
        if (!await_item(shared, item)) continue;
        if (shared->loop.finish) shared->loop.finish(shared->loop.context, item);
        item++;
    }
    return error;
}

static exd_error *run_serially(exd_parallel_loop loop) {
    exd_error *error = NULL;
    for (size_t item = 0; !error && item < loop.count; item++) {
        error = exd_cancel_poll(loop.cancel);
        if (!error) error = loop.run(loop.context, item);
        if (!error && loop.finish) loop.finish(loop.context, item);
    }
    return error;
}

static exd_error *run_on_threads(shared_loop *shared, size_t wanted) {
    pthread_t threads[MAX_THREADS];
    size_t count = start_workers(shared, threads, wanted);
    if (count == 0) return run_serially(shared->loop);
    exd_error *cancellation = finish_items(shared);
    pthread_mutex_lock(&shared->lock);
    if (cancellation) shared->end = 0;
    pthread_mutex_unlock(&shared->lock);
    while (count > 0) pthread_join(threads[--count], NULL);
    return exd_error_first(cancellation, shared->error);
}

exd_error *exd_parallel_run(exd_parallel_loop loop) {
    const size_t threads = exd_size_min(exd_size_min(loop.threads, loop.count), MAX_THREADS);
    if (threads <= 1) return run_serially(loop);
    shared_loop shared = {.loop = loop,
                          .end = loop.count,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .is_done = calloc(loop.count, sizeof *shared.is_done)};
    if (!shared.is_done) return exd_error_out_of_memory();
    exd_condition_init(&shared.has_progress);
    exd_error *error = run_on_threads(&shared, threads);
    pthread_cond_destroy(&shared.has_progress);
    free(shared.is_done);
    return error;
}
