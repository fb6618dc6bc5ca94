/* Inflates several files at once, for readers that take their frames in order.
 *
 * A compressed file can be inflated only from its start, by one thread at a time. So the files that
 * are wanted soon each have a queue, and threads that would otherwise be idle fill the queues with
 * verified records. A queue gives exactly the frames and errors that its file would. */
#ifndef EXD_IO_READ_PREFETCHER_H
#define EXD_IO_READ_PREFETCHER_H

#include "data/frame.h"
#include "io/read/file_reader.h"

/* ---- The prefetcher ---- */

typedef struct exd_prefetcher exd_prefetcher; /* Shared by threads. */

typedef struct exd_prefetcher_options {
    exd_budget *budget; /* For the queues, which it outlives. With NULL, they have their own. */
    size_t threads;     /* It starts up to this many of its own, as it finds work for them. */
} exd_prefetcher_options;

/* NULL without memory, which its users take to mean that nothing is prefetched. */
exd_prefetcher *exd_prefetcher_new(exd_prefetcher_options options);
/* Free its queues first. It accepts NULL. */
void exd_prefetcher_free(exd_prefetcher *prefetcher);

/* Whoever has idle threads lends them with these two. */

/* Before any queue is used, sets the function that any thread calls when there is work. */
void exd_prefetcher_set_waker(exd_prefetcher *prefetcher, void (*wake)(void *context),
                              void *context);
/* Adds a few hundred KiB to the queue that needs them most. False if none needs any. */
bool exd_prefetcher_help(exd_prefetcher *prefetcher);

/* ---- The queue of one file ---- */

typedef struct exd_frame_queue exd_frame_queue; /* For one reader at a time. */

typedef enum exd_queue_priority {
    EXD_NOT_PREFETCHED, /* The reader empties the queue, and then reads the file itself. */
    EXD_WANTED_LATER,   /* Such queues are filled in the order of their making. */
    EXD_WANTED_NOW,     /* Such queues are kept a little ahead of their readers, before all else. */
} exd_queue_priority;

/* `file` has been set but for its account. `prefetcher` may be NULL. Returns NULL without memory.
 */
exd_frame_queue *exd_frame_queue_new(exd_prefetcher *prefetcher, exd_file_reader file);
/* It accepts NULL. */
void exd_frame_queue_free(exd_frame_queue *queue);

/* Whether the file can be prefetched. One that can keep a thread waiting is left to its reader. */
bool exd_can_prefetch(const exd_prefetcher *prefetcher, const exd_file *file);
/* A queue starts as EXD_NOT_PREFETCHED, and stays so unless exd_can_prefetch(). It returns to that
 * if its file is not compressed, or at a very large record. Call this only before the first frame
 * is taken. */
void exd_frame_queue_prioritise(exd_frame_queue *queue, exd_queue_priority priority);

/* The file's reader, if the caller has it to itself and the queue is empty. Otherwise NULL. */
exd_file_reader *exd_frame_queue_bypass(exd_frame_queue *queue);
/* As exd_file_reader_next(), for a queue that cannot be bypassed. */
EXD_MUST_CHECK exd_error *exd_frame_queue_next(exd_frame_queue *queue, exd_frame *frame,
                                               bool *has_frame);

/* How far the file had been read when it gave the frames that are being taken. */
typedef struct exd_file_progress {
    exd_file_format format;
    uint64_t bytes_read;
    bool has_ended; /* No frame is left. */
} exd_file_progress;

exd_file_progress exd_frame_queue_progress(const exd_frame_queue *queue);

#endif
