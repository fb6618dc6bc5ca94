#include "ui/analysis.h"

static void init_validation(exd_analysis *self, exd_analysis_options options) {
    exd_validation_init(&self->validation, options.rules, options.account);
    if (options.has_baseline) exd_validation_add_baseline(&self->validation);
    self->data = &self->validation.inspection;
    self->baseline = self->validation.baseline;
}

static void init_inspections(exd_analysis *self, exd_analysis_options options) {
    self->data = &self->own_data;
    exd_inspection_init(self->data, options.plan, options.account);
    if (!options.has_baseline) return;
    self->baseline = &self->own_baseline;
    exd_inspection_init(self->baseline, NULL, options.account);
    self->baseline->options.has_stats = true;
    self->data->options.is_compared = self->baseline->options.is_compared = true;
}

void exd_analysis_init(exd_analysis *analysis, exd_analysis_options options) {
    *analysis =
        (exd_analysis){.has_rules = options.rules != NULL, .drift.buffer.account = options.account};
    exd_first_records_init(&analysis->first_records, options.account);
    (analysis->has_rules ? init_validation : init_inspections)(analysis, options);
    analysis->data->options.has_stats = true;
}

void exd_analysis_clear(exd_analysis *analysis) {
    exd_first_records_clear(&analysis->first_records);
    if (analysis->has_rules) {
        exd_validation_clear(&analysis->validation);
        return;
    }
    exd_array_clear(&analysis->drift);
    exd_inspection_clear(analysis->data);
    if (analysis->baseline) exd_inspection_clear(analysis->baseline);
}

static exd_error *conclude(exd_analysis *self, exd_page_report *report) {
    if (self->has_rules) {
        *report = exd_page_report_of(&self->validation);
        return exd_validation_conclude(&self->validation);
    }
    *report = (exd_page_report){
        .inspection = self->data, .baseline = self->baseline, .drift = &self->drift};
    if (!self->baseline) return NULL;
    return exd_drift_measure(&self->drift, &self->data->profile, &self->baseline->profile, NULL,
                             (double)INFINITY);
}

exd_error *exd_analysis_write_report(exd_analysis *analysis, const exd_page_source *source,
                                     const exd_marks *marks, exd_rope *out) {
    exd_page_report report;
    exd_error *error = conclude(analysis, &report);
    report.source = source;
    report.marks = marks;
    report.first_records = &analysis->first_records;
    return error ? error : exd_page_report_write(&report, out);
}
