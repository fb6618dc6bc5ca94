/* The table of a file system. Everything that is read goes through one, and the local disk
 * (local.c) is just one of them. Code above this folder never asks whether a path is a URL: it asks
 * a file's `fs` what reading costs.
 *
 * To add a file system, fill an exd_fs, and have exd_fs_for() in context.c choose it. One that can
 * only fetch byte ranges, such as an object store, needs just the three functions of
 * exd_remote_fs() in remote.h. */
#ifndef EXD_IO_FS_FS_H
#define EXD_IO_FS_FS_H

#include <stdatomic.h>

#include "base/buffer.h"
#include "io/sys/cancel.h"

typedef struct exd_fs exd_fs;

typedef enum exd_file_kind {
    EXD_NO_FILE,
    EXD_REGULAR_FILE,
    EXD_FOLDER,
    EXD_STREAM_FILE, /* It can be read only once: standard input, a pipe or a device. */
} exd_file_kind;

/* The last three are 0 on a file system that does not have them. */
typedef struct exd_file_status {
    exd_file_kind kind;
    uint64_t size;
    int64_t modified_ns;
    uint64_t inode, device;
} exd_file_status;

/* A file, as it was when its name was resolved. */
typedef struct exd_file {
    const exd_fs *fs;
    const char *path;
    exd_file_status status;
    int64_t expected_records; /* What its dataset's description says, or -1. */
} exd_file;

/* What has happened to a file since then. Its records may no longer be where they were. */
typedef enum exd_change { EXD_UNCHANGED, EXD_CUT_SHORT, EXD_REWRITTEN } exd_change;

/* What a file system keeps of one file between reads, such as a descriptor. It starts as 0, threads
 * may share it, and exd_file_release() ends it. */
typedef atomic_uint_least64_t exd_file_handle;

typedef struct exd_byte_range {
    const exd_file *file;
    exd_file_handle *handle; /* NULL to keep nothing. */
    uint64_t offset;
    uint8_t *bytes;
    size_t size; /* Reading lowers it if the file ends sooner. */
    bool checks_change;
    exd_change change; /* Set by reading, if `checks_change` is and the file system can tell. */
} exd_byte_range;

/* A file that is read from first to last. A file system embeds this in its own state. */
typedef struct exd_byte_stream {
    /* Reads at least one byte, unless the file has ended. Errors need not name the file. */
    exd_error *(*read)(struct exd_byte_stream *stream, exd_block space, size_t *size);
    void (*close)(struct exd_byte_stream *stream);
} exd_byte_stream;

typedef struct exd_stream_options {
    exd_cancel cancel;
    bool refuses_change; /* Reading fails if a regular file has changed. */
    /* What the reader has used of other files, which is a sign of how much it wants. */
    uint64_t bytes_before;
} exd_stream_options;

/* `name` is the last part of the entry's path. It must not call the file system. */
typedef exd_error *exd_entry_visitor(void *context, const char *name, exd_file_status status);

/* A file that is not there is EXD_NO_FILE, and no failure. Symbolic links are followed. */
typedef exd_error *exd_fs_stat(void *self, const char *path, exd_file_status *out);
/* Visits what a folder holds, in any order, up to the visitor's first error. An entry that cannot
 * be reached is EXD_NO_FILE. It may fail rather than list more than `limit` entries. */
typedef exd_error *exd_fs_list(void *self, const char *path, size_t limit, exd_entry_visitor *visit,
                               void *context);
/* The ranges may be of several regular files, and may be read at the same time. A store that has
 * versions fails if a file has been replaced, whether or not the range `checks_change`. */
typedef exd_error *exd_fs_read_ranges(void *self, exd_byte_range *ranges, size_t count);

/* Reading a range while the caller does other work. */
typedef struct exd_background_reads {
    /* The range has no `bytes` yet. */
    exd_error *(*start)(void *self, const exd_byte_range *range, void **pending);
    /* Waits, and fills the range as read_ranges() does. */
    exd_error *(*await)(void *pending, exd_byte_range *range, exd_cancel cancel);
    /* Frees a read, and stops it if it is under way. It never waits for the store. */
    void (*end)(void *pending);
} exd_background_reads;

/* Any thread may call its functions, and several at once. One that waits long calls
 * exd_cancel_poll() meanwhile. */
struct exd_fs {
    void *self;
    exd_fs_stat *stat;
    exd_fs_list *list;
    exd_fs_read_ranges *read_ranges;
    /* The file outlives the stream. The error is the bare cause, and does not name the file. */
    exd_error *(*open)(const exd_file *file, exd_stream_options options, exd_byte_stream **out);

    /* These may be NULL. */
    const exd_background_reads *background;
    exd_error *(*check_access)(const exd_file *file); /* So that a job can fail before it starts. */
    void (*prefetch)(const exd_byte_range *ranges, size_t count); /* They will be read soon. */
    void (*release)(exd_file_handle *handle);
    /* Stores a whole file, such as an index. The local disk is written by io/write instead. */
    exd_error *(*upload)(void *self, const char *path, exd_span bytes);
    /* Forgets the files' versions, so that a replaced one can be read. No read is under way. */
    void (*forget)(void *self);

    /* What reading costs. */
    size_t block_bytes;    /* The best size of one range, where the bytes are wanted in order. */
    size_t join_gap;       /* A gap that costs less to read through than another range does. */
    size_t bytes_per_call; /* The most to give read_ranges() at once. */
    size_t calls_at_once;  /* How many gain by waiting together. 0 if calls wait for nothing. */
    bool has_cheap_reads;  /* A small read or a stat is no round trip, and is worth a check. */
    bool may_stall;        /* A call may wait long, so a thread in one is not simply joined. */
};

/* Ranges of any regular files. Neighbours that are on one file system are given to it together. */
EXD_MUST_CHECK exd_error *exd_read_ranges(exd_byte_range *ranges, size_t count);
void exd_file_release(const exd_file *file, exd_file_handle *handle);

/* Reads a file or a pipe into an empty buffer. More than `limit` bytes is EXD_LIMIT_EXCEEDED, and a
 * file that cannot be opened EXD_INVALID_REQUEST. Neither error names the file. */
EXD_MUST_CHECK exd_error *exd_file_read_all(const exd_file *file, size_t limit, exd_buffer *out);

exd_change exd_file_change(const exd_file *file, exd_file_status now);
/* NULL for EXD_UNCHANGED. `location` may have a record. */
exd_error *exd_file_change_error(const exd_file *file, exd_change change, exd_location location);

#endif
