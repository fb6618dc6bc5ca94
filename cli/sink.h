/* Where a command's result goes. A regular file is written under a temporary name and appears
 * only when complete; standard output, pipes and devices are written as they are. */
#ifndef EXD_CLI_SINK_H
#define EXD_CLI_SINK_H

#include "base/error.h"

typedef struct exd_sink {
    const char *path; /* As typed. NULL for standard output. */
    int descriptor;
    char *target; /* What the temporary file will be renamed to; NULL if there is none. */
} exd_sink;

/* NULL and "-" are standard output. A process has one sink at a time, and opens it before it
 * starts threads. Close it even after a failure. */
EXD_MUST_CHECK exd_error *exd_sink_open(exd_sink *sink, const char *path);
EXD_MUST_CHECK exd_error *exd_sink_write(exd_sink *sink, const exd_span *pieces, size_t count);
/* Completes the output or, if `error` is set, removes what it can. Returns the first error. */
EXD_MUST_CHECK exd_error *exd_sink_close(exd_sink *sink, exd_error *error);

/* Whether a sink for `path` would write to the regular file `input`, under any name. */
bool exd_sink_would_clobber(const char *path, const char *input);
/* Whether someone may be watching what is written: on a terminal, or through a pipe. */
bool exd_sink_is_watched(const exd_sink *sink);

/* For commands that print with stdio: flushes it, and reports any write that failed. */
EXD_MUST_CHECK exd_error *exd_flush_standard_output(void);

#endif
