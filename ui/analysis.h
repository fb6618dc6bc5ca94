/* What a served page's report is made from: an inspection with statistics, a validation if there
 * is a schema, and the drift if there is a baseline. The caller feeds and finishes the inspections.
 */
#ifndef EXD_UI_ANALYSIS_H
#define EXD_UI_ANALYSIS_H

#include "ui/report.h"

typedef struct exd_analysis_options {
    const exd_rules *rules; /* May be NULL. */
    exd_plan *plan;         /* May be NULL. It is checked only if there are no rules. */
    bool has_baseline;
    exd_account *account;
} exd_analysis_options;

/* It points into itself, and so must not move. */
typedef struct exd_analysis {
    exd_inspection *data;
    exd_inspection *baseline; /* Or NULL. */
    exd_first_records first_records;

    bool has_rules;
    exd_validation validation; /* Without rules, the next three take its place. */
    exd_inspection own_data, own_baseline;
    exd_drift drift;
} exd_analysis;

void exd_analysis_init(exd_analysis *analysis, exd_analysis_options options);
void exd_analysis_clear(exd_analysis *analysis);

/* Concludes the analysis, and writes its report. Each of `source` and `marks` may be NULL. */
EXD_MUST_CHECK exd_error *exd_analysis_write_report(exd_analysis *analysis,
                                                    const exd_page_source *source,
                                                    const exd_marks *marks, exd_rope *out);

#endif
