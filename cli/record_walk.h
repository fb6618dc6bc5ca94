/* The records that a command's operands name, one by one and undecoded, as --split, --limit,
 * --on-error and --max-errors say. */
#ifndef EXD_CLI_RECORD_WALK_H
#define EXD_CLI_RECORD_WALK_H

#include "cli/command.h"
#include "cli/progress.h"
#include "io/read/sequential.h"
#include "io/write/inputs.h"
#include "job/job.h"
#include "job/run.h"

typedef struct exd_record_walk {
    exd_job_options options; /* Set by the flags that are also query parameters. */
    exd_file_set set;
    exd_inputs inputs;
    exd_prefetcher *prefetcher;
    exd_sequential_reader *reader;
    uint64_t total_bytes; /* Of the files. */
    /* The caller may set these two before the first record. */
    size_t limit;
    exd_progress progress;

    uint64_t position; /* Over all the files, damaged records included. */
    exd_run run;
} exd_record_walk;

/* Close it even after a failure. */
EXD_MUST_CHECK exd_error *exd_record_walk_open(exd_record_walk *walk,
                                               const exd_arguments *arguments);
void exd_record_walk_close(exd_record_walk *walk);

/* Gives the next good record, valid until the next call. False at the end, where it finishes the
 * run, or with `*error` set. */
bool exd_record_walk_next(exd_record_walk *walk, exd_span *record, exd_error **error);
/* Skips forward to that position, or to the end. Damage on the way is ignored. */
EXD_MUST_CHECK exd_error *exd_record_walk_seek(exd_record_walk *walk, uint64_t position);

#endif
