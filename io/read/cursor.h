/* Reads the records at any indices of a set of shards by reading forward, and drops the others. */
#ifndef EXD_IO_READ_CURSOR_H
#define EXD_IO_READ_CURSOR_H

#include "io/read/shard_set.h"

/* A place in one open shard. For one thread at a time. Set the first group of members, and no
 * other. */
typedef struct exd_cursor {
    const exd_shard_set *set;
    exd_record_map map;
    exd_cancel cancel;
    exd_prefetcher *prefetcher; /* These two are as in an exd_file_list. */
    exd_queue_priority priority;
    uint64_t end; /* It will go forward to this index, so those shards are prefetched. May be 0. */

    exd_sequential_reader *reader; /* NULL once its shards have ended. */
    size_t first_shard, end_shard; /* Of that reader. */
    size_t shard;
    bool has_ended, has_damage; /* So far, in that shard. */
    uint64_t next;              /* The index after that of `frame`; 0 if there is none. */
    exd_frame frame;
    exd_buffer last_record; /* The shard's last, which outlives the reader. */
    uint64_t bytes_read;    /* By the readers that it has closed. */
} exd_cursor;

/* The frame's record is valid until the next call. Going back opens the file again. */
EXD_MUST_CHECK exd_error *exd_cursor_read(exd_cursor *cursor, uint64_t index, exd_frame *out);
/* Closes the file. The cursor may be used again. */
void exd_cursor_close(exd_cursor *cursor);

/* As exd_fetch(), in one pass over the shards that hold the records. */
EXD_MUST_CHECK exd_error *exd_cursor_fetch(exd_cursor *cursor, const int64_t *indices, size_t count,
                                           exd_record_batch *batch);

#endif
