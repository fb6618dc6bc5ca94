/* Reading ahead: threads read batches of records and work on them, and the caller gets the results
 * in order. One thread does all of a batch, so that it stays in that core's cache. */
#ifndef EXD_IO_READ_READ_AHEAD_H
#define EXD_IO_READ_READ_AHEAD_H

#include "data/record_batch.h"
#include "io/read/prefetcher.h"

typedef struct exd_task {
    exd_account *account; /* For all that the task holds. */
    exd_record_batch batch;
    exd_error *error; /* If the first stage sets it, no task follows this one. */
    void *result;     /* The stages' own memory, which starts as zeros. */
} exd_task;

/* The two stages of a task. */
typedef struct exd_read_stages {
    void *context;
    /* Reads or chooses the next task's records, in order, on one thread at a time. False if there
     * is no next task. */
    bool (*take)(void *context, exd_task *task);
    /* Does the rest, on any number of threads at once. */
    void (*work)(void *context, exd_task *task);
    size_t result_size;
    void (*clear_result)(void *result);
    /* What `take` reads from, or NULL. Threads that wait for their turn to take help it. */
    exd_prefetcher *prefetcher;
} exd_read_stages;

typedef struct exd_read_limits {
    size_t threads;     /* With none, or if none can be started, the caller does the work. */
    size_t tasks;       /* How many may exist at once, the caller's included. At least 1. */
    size_t bytes;       /* No task is taken while the records of the others pass this. */
    exd_budget *budget; /* Of the tasks' accounts. */
    bool caller_works;  /* In exd_read_ahead_wait(), it does tasks rather than be idle. */
} exd_read_limits;

typedef struct exd_read_ahead exd_read_ahead; /* For one caller at a time. */

EXD_MUST_CHECK exd_error *exd_read_ahead_start(exd_read_stages stages, exd_read_limits limits,
                                               exd_read_ahead **out);
/* Gives back the caller's task, and waits for the next. False if that takes longer than this. */
bool exd_read_ahead_wait(exd_read_ahead *ahead, int64_t milliseconds);
/* The next task, or NULL after the last. It is cleared at the next call; the caller may take its
 * error, or anything of its result, before that. */
exd_task *exd_read_ahead_next(exd_read_ahead *ahead);
/* Makes exd_cancel_poll() fail on the threads, and starts no more tasks. It does not wait. */
void exd_read_ahead_cancel(exd_read_ahead *ahead);
/* Cancels, waits for the stages that have begun, and drops all tasks. It accepts NULL. */
void exd_read_ahead_free(exd_read_ahead *ahead);

#endif
