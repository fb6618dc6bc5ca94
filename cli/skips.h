/* --on-error and --max-errors, and what every command says of the records that it leaves out. */
#ifndef EXD_CLI_SKIPS_H
#define EXD_CLI_SKIPS_H

#include "cli/progress.h"
#include "job/run.h"

#define EXD_ON_ERROR_FLAG                                                                          \
    {                                                                                              \
        .name = "on_error", .value = "fail|skip",                                                  \
        .help = "Stop at a bad record (default), or skip it"                                       \
    }

#define EXD_MAX_ERRORS_FLAG                                                                        \
    {                                                                                              \
        .name = "max_errors", .value = "N",                                                        \
        .help = "Fail if more than N records are skipped (default: 1000)"                          \
    }

void exd_print_skipped(exd_progress *progress, const exd_error *fault);
/* Takes the fault of one record. The run skips it, and it is printed; or else the run fails. */
EXD_MUST_CHECK exd_error *exd_skip_or_fail(exd_run *run, exd_progress *progress, exd_error *fault);
/* Prints a line such as "parsed 9 records and skipped 1", if any record was skipped. */
void exd_print_summary(const char *verb, const exd_run *run);

#endif
