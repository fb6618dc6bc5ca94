/* A loop whose items are independent, on several threads. */
#ifndef EXD_IO_SYS_PARALLEL_H
#define EXD_IO_SYS_PARALLEL_H

#include "io/sys/cancel.h"

typedef struct exd_parallel_loop {
    size_t count;
    /* With one, or if none can be started, the caller runs the items itself. */
    size_t threads;
    void *context;
    /* Called once for each item, on any thread. Items start in order. */
    exd_error *(*run)(void *context, size_t item);
    /* Called on the caller's thread for each item that has succeeded, in order. May be NULL. */
    void (*finish)(void *context, size_t item);
    /* The caller polls it between items, and every few hundredths of a second while it waits. */
    exd_cancel cancel;
} exd_parallel_loop;

/* Returns the error of the first item that fails, as a plain loop would. The items after that one
 * are not started, or see exd_cancel_poll() fail. No thread outlives the call. */
EXD_MUST_CHECK exd_error *exd_parallel_run(exd_parallel_loop loop);

#endif
