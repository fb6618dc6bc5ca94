/* The files that a job writes, which appear together, and only when all are complete and on the
 * disk. However many they are, few are open at a time. */
#ifndef EXD_IO_WRITE_OUTPUTS_H
#define EXD_IO_WRITE_OUTPUTS_H

#include <limits.h>
#include <stdatomic.h>

#include "io/write/output_file.h"

/* Start with {0}, or with `cancel`, and clear it even after a failure. One thread at a time. */
typedef struct exd_outputs {
    exd_cancel cancel; /* Polled while a pipe or another writer keeps us waiting. */
    size_t count;
    exd_output_file *files;
    atomic_size_t unpublished_count; /* The first so many may have a temporary file. */
    pid_t owner;                     /* A forked child removes nothing. */
    exd_arena arena;
} exd_outputs;

/* NULL and "-" are standard output. It fails, and creates nothing, if a path is among `inputs`,
 * which may be NULL. */
EXD_MUST_CHECK exd_error *exd_outputs_open(exd_outputs *outputs, const char *const *paths,
                                           size_t count, const exd_inputs *inputs);
EXD_MUST_CHECK exd_error *exd_outputs_write(exd_outputs *outputs, size_t index,
                                            const exd_span *pieces, size_t count);
/* The same for the end of a file, which may be empty. */
EXD_MUST_CHECK exd_error *exd_outputs_write_last(exd_outputs *outputs, size_t index,
                                                 exd_span piece);

/* Whether any is a stream, which cannot take back what it was given. */
bool exd_outputs_have_stream(const exd_outputs *outputs);
/* The folder for a job's temporary data. It is that of the output, since TMPDIR may be small, or
 * be memory. A stream has only TMPDIR. */
void exd_outputs_spool_folder(const exd_outputs *outputs, char folder[PATH_MAX]);

/* How files are published. {0} will do for a single file. */
typedef struct exd_publishing {
    /* Jobs that give the same name in one folder take turns. `data` is NULL to take no lock. */
    exd_span set_name;
    /* Runs just before the files get their names, under the lock. Its error leaves the former
     * files as they are. May be NULL. */
    exd_error *(*prepare)(void *context);
    void *context;
} exd_publishing;

/* To complete them, call these two. The first takes the time, and changes no final name. The second
 * never leaves files of two jobs side by side, even if it is killed. */
EXD_MUST_CHECK exd_error *exd_outputs_sync(exd_outputs *outputs);
EXD_MUST_CHECK exd_error *exd_outputs_publish(exd_outputs *outputs, exd_publishing how);

/* Removes whatever has not been published. */
void exd_outputs_clear(exd_outputs *outputs);
/* The same for a signal handler, which may call it at any time, and then ends the process. */
void exd_outputs_remove_temporaries(const exd_outputs *outputs);

#endif
