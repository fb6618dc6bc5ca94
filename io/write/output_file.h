/* One file that is being written. A regular file has a temporary name until it is published.
 * Standard output, pipes and devices are written directly. Only io/write/outputs.c calls the
 * functions on it. */
#ifndef EXD_IO_WRITE_OUTPUT_FILE_H
#define EXD_IO_WRITE_OUTPUT_FILE_H

#include "io/sys/cancel.h"
#include "io/write/inputs.h"

typedef struct exd_output_file {
    const char *path;  /* As given. NULL for standard output. */
    exd_cancel cancel; /* Polled while a stream keeps us waiting. */
    int descriptor;    /* -1 while it is closed. */
    /* Absolute, so that a change of the working folder does no harm. NULL for a stream. */
    const char *location;  /* What `path` names, which may be a symbolic link. */
    const char *target;    /* Where that leads. */
    const char *temporary; /* Beside the target. */
    bool replaces;
    bool has_backup; /* Publishing has moved the former file aside. */
    /* Of the file that is replaced. */
    mode_t mode;
    gid_t group;

    uint64_t size, size_sent_to_disk;
} exd_output_file;

/* Chooses the names, which live in the arena, and touches nothing. NULL and "-" are standard
 * output. `previous` is the file that was planned before this one, or NULL. */
EXD_MUST_CHECK exd_error *exd_output_file_plan(exd_output_file *file, const char *path,
                                               const exd_output_file *previous,
                                               const exd_inputs *inputs, exd_arena *arena);
EXD_MUST_CHECK exd_error *exd_output_file_create(exd_output_file *file, exd_cancel cancel);

/* These two open a temporary file again if it has been closed. */
EXD_MUST_CHECK exd_error *exd_output_file_write(exd_output_file *file, const exd_span *pieces,
                                                size_t count);
EXD_MUST_CHECK exd_error *exd_output_file_sync(exd_output_file *file);
/* Has the disk start on the rest of an open file, and does not wait for it. */
void exd_output_file_begin_sync(exd_output_file *file);
EXD_MUST_CHECK exd_error *exd_output_file_close(exd_output_file *file);

/* "cannot write PATH: " and the text of errno. NULL is standard output. */
exd_error *exd_write_error(const char *path);

#endif
