/* The commands' progress bar: on standard error, if that is a terminal. */
#ifndef EXD_CLI_PROGRESS_H
#define EXD_CLI_PROGRESS_H

#include "io/spec/scan.h"
#include "io/sys/progress.h"

exd_progress_display exd_terminal_display(void);
exd_progress exd_progress_start(const char *activity, uint64_t total_bytes);
/* Starts `progress`, and gives the options of a scan that shows it. */
exd_scan_options exd_progress_of_scan(exd_progress *progress);

#endif
