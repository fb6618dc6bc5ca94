/* --html FILE: saves a command's report as a page. */
#ifndef EXD_CLI_PAGE_H
#define EXD_CLI_PAGE_H

#include "cli/command.h"
#include "cli/sink.h"
#include "io/spec/scan.h"
#include "ui/report.h"

#define EXD_HTML_FLAG                                                                              \
    {                                                                                              \
        .name = "html", .value = "FILE",                                                           \
        .help = "Also save the report as an HTML page, with plots and the first records"           \
    }

/* Start with {0}. Without the flag, `path` stays NULL and nothing is done. */
typedef struct exd_page {
    const char *path;
    exd_page_source source; /* exd_page_open() sets the operands and --split in it. */
    exd_file_list files;
    exd_sink sink;
    exd_first_records first_records;
} exd_page;

/* Call it before the scan, so that a bad path fails at once. Close the page after a failure too. */
EXD_MUST_CHECK exd_error *exd_page_open(exd_page *page, const exd_arguments *arguments,
                                        const exd_inputs *inputs);
/* Makes a scan gather what the page shows: statistics, and the first records. */
void exd_page_watch(exd_page *page, const exd_file_set *set, exd_scan_options *scan,
                    exd_inspection *inspection);
/* Unless `error` is set, saves the report with the source and the first records. Returns the first
 * error. */
EXD_MUST_CHECK exd_error *exd_page_close(exd_page *page, exd_page_report report, exd_error *error);

#endif
