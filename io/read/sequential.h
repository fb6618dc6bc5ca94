/* Reads record files from first to last, whatever their file system and container. */
#ifndef EXD_IO_READ_SEQUENTIAL_H
#define EXD_IO_READ_SEQUENTIAL_H

#include "data/record_batch.h"
#include "io/read/prefetcher.h"
#include "io/resolve/resolve.h"

/* What to read. The files outlive the reader. */
typedef struct exd_file_list {
    const exd_file *files;
    size_t count;
    const exd_record_range *ranges; /* The records to give of each file; NULL to give them all. */
    size_t record_limit;            /* Over all the batches, damaged records included. */
    exd_cancel cancel;
    exd_progress_display progress; /* Only a scan shows it. */
    bool refuses_change;           /* A file must stay as it was when it was named. */
    uint64_t bytes_before;         /* What the caller has read of other files. */

    /* Compressed files are inflated ahead of their turn by this, which outlives the reader. It may
     * be NULL. */
    exd_prefetcher *prefetcher;
    /* That of the current file. EXD_WANTED_NOW costs a copy, and suits a reader that has other work
     * between frames, which it cannot hand to other threads. */
    exd_queue_priority priority;
} exd_file_list;

static inline exd_file_list exd_file_list_of(const exd_file_set *set) {
    return (exd_file_list){.files = set->files,
                           .count = set->count,
                           .ranges = set->ranges,
                           .record_limit = SIZE_MAX,
                           .cancel = exd_cancel_of(set->io),
                           .progress = exd_display_of(set->io)};
}

/* Fails if any file cannot be read, so that a long job does so at its start. */
EXD_MUST_CHECK exd_error *exd_file_list_check(exd_file_list list);
/* The sum of the files' sizes, or 0 if a pipe makes it unknown. */
uint64_t exd_file_list_bytes(exd_file_list list);
/* Whether reading any of them may never return. */
bool exd_file_list_may_stall(exd_file_list list);

/* For one thread at a time. */
typedef struct exd_sequential_reader exd_sequential_reader;

/* It checks the list first. On failure `*out` is NULL. */
EXD_MUST_CHECK exd_error *exd_sequential_open(exd_file_list list, exd_sequential_reader **out);
/* The same, for a caller that checks each file in its turn. */
EXD_MUST_CHECK exd_error *exd_sequential_open_unchecked(exd_file_list list,
                                                        exd_sequential_reader **out);
/* It accepts NULL. */
void exd_sequential_free(exd_sequential_reader *reader);

/* Whether there may be more to read. */
bool exd_sequential_has_more(const exd_sequential_reader *reader);
/* The number, in the list, of the file that the next frame comes from. */
size_t exd_sequential_file_number(const exd_sequential_reader *reader);
/* Of the file that gave the latest frame. */
exd_file_format exd_sequential_format(const exd_sequential_reader *reader);
/* Of all the files so far, before any inflating. */
uint64_t exd_sequential_bytes_read(const exd_sequential_reader *reader);

/* Gives the current file's next frame, which is valid until the next call. At the file's end it
 * sets `*has_frame` false instead, and moves to the next file. The record limit does not apply. */
EXD_MUST_CHECK exd_error *exd_sequential_next_frame(exd_sequential_reader *reader, exd_frame *frame,
                                                    bool *has_frame);

/* Moves to the next file, whatever is left of the current one. */
void exd_sequential_skip_file(exd_sequential_reader *reader);

/* Where a batch came from. */
typedef struct exd_batch_source {
    const exd_file *file;
    exd_file_format format;
    bool ends_file;
    uint64_t bytes_read; /* As exd_sequential_bytes_read(), after the batch. */
} exd_batch_source;

/* Fills an empty batch from one file. It may stay empty at a file's end. */
EXD_MUST_CHECK exd_error *exd_sequential_next_batch(exd_sequential_reader *reader,
                                                    exd_batch_limits limits,
                                                    exd_record_batch *batch,
                                                    exd_batch_source *source);

#endif
