/* A progress bar, on whatever display the embedding program has. */
#ifndef EXD_IO_SYS_PROGRESS_H
#define EXD_IO_SYS_PROGRESS_H

#include <pthread.h>
#include <stdatomic.h>

#include "io/sys/cancel.h"

/* {0} shows nothing. */
typedef struct exd_progress_display {
    /* Writes text for a terminal. It is called on the thread that started the work. */
    void (*write)(void *context, const char *text);
    void *context;
    int64_t delay_ns; /* Work that ends sooner shows no bar. */
} exd_progress_display;

/* {0} shows nothing. */
typedef struct exd_progress {
    exd_progress_display display;
    bool is_on_screen;
    const char *activity;
    uint64_t total_bytes; /* 0 if unknown. */
    int64_t next_draw_ns;
} exd_progress;

exd_progress exd_progress_on(exd_progress_display display, const char *activity,
                             uint64_t total_bytes);
void exd_progress_update(exd_progress *progress, uint64_t bytes, uint64_t records);
/* Call it before printing anything else, and at the end. */
void exd_progress_erase(exd_progress *progress);

/* ---- Work on several threads ---- */

/* Any thread adds to it, and the one that made it draws it. */
typedef struct exd_shared_progress {
    exd_progress bar;
    pthread_t owner;
    exd_cancel cancel;
    atomic_uint_least64_t bytes, records;
} exd_shared_progress;

/* Returns `cancel`, changed so that each poll on this thread also draws the bar. */
exd_cancel exd_shared_progress_init(exd_shared_progress *shared, exd_progress bar,
                                    exd_cancel cancel);

/* One thread's part of the work, such as a file. Start with {.whole = shared}. */
typedef struct exd_progress_part {
    exd_shared_progress *whole;
    uint64_t bytes, records;
} exd_progress_part;

/* Each takes the totals of the part. The first accepts NULL, and may be called often. */
void exd_progress_part_update(exd_progress_part *part, uint64_t bytes, uint64_t records);
void exd_progress_part_finish(exd_progress_part *part, uint64_t bytes, uint64_t records);

#endif
