/* The JSON that the page is drawn from, whether served or saved. page/report.js has its types. */
#ifndef EXD_UI_REPORT_H
#define EXD_UI_REPORT_H

#include "ui/file_table.h"
#include "ui/first_records.h"
#include "ui/problems.h"

typedef struct exd_names {
    const char *const *items;
    size_t count;
} exd_names;

/* What a command line asked for, as it was typed. */
typedef struct exd_page_source {
    exd_names names, baseline_names;
    const char *split, *spec, *environment; /* Each may be NULL. */
    const exd_note *warnings;               /* Of resolving the names, for a saved page. */
} exd_page_source;

/* All of it is borrowed, and finished. */
typedef struct exd_page_report {
    const exd_page_source *source; /* NULL for a request. */
    const exd_inspection *inspection;
    const exd_first_records *first_records;
    const exd_marks *marks;         /* NULL unless the files were uploaded. */
    const exd_inspection *baseline; /* May be NULL, and then there is no drift. */
    const exd_drift *drift;
    const exd_validation *validation; /* May be NULL. */
} exd_page_report;

/* Fills all members but the source and the first records. */
exd_page_report exd_page_report_of(const exd_validation *validation);
exd_checks exd_page_report_checks(const exd_page_report *report);

void exd_json_member_source(exd_json_writer *json, const exd_page_source *source);

/* Finishes the rope. */
EXD_MUST_CHECK exd_error *exd_page_report_write(const exd_page_report *report, exd_rope *out);

#endif
