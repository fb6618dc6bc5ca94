#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

static void write_text(void *context, const char *text) {
    (void)context;
    fputs(text, stderr);
}

exd_progress_display exd_terminal_display(void) {
    return (exd_progress_display){.write = isatty(STDERR_FILENO) ? write_text : NULL};
}

exd_progress exd_progress_start(const char *activity, uint64_t total_bytes) {
    return exd_progress_on(exd_terminal_display(), activity, total_bytes);
}

static void show_scan(void *context, uint64_t bytes, uint64_t total_bytes, uint64_t records) {
    exd_progress *progress = context;
    progress->total_bytes = total_bytes;
    exd_progress_update(progress, bytes, records);
}

exd_scan_options exd_progress_of_scan(exd_progress *progress) {
    *progress = exd_progress_start("scanning", 0);
    return (exd_scan_options){.show_progress = show_scan, .context = progress};
}
