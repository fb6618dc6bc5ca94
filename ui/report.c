#include "ui/report.h"

#include "inspect/report.h"
#include "validate/report.h"

exd_page_report exd_page_report_of(const exd_validation *validation) {
    return (exd_page_report){.inspection = &validation->inspection,
                             .baseline = validation->baseline,
                             .drift = &validation->drift,
                             .validation = validation};
}

static void put_names(exd_json_writer *json, const char *member, exd_names names) {
    exd_json_member(json, member);
    exd_json_begin_array(json);
    for (size_t i = 0; i < names.count; i++) exd_json_put_text(json, names.items[i]);
    exd_json_end_array(json);
}

void exd_json_member_source(exd_json_writer *json, const exd_page_source *source) {
    exd_json_member(json, "source");
    exd_json_begin_object(json);
    put_names(json, "names", source->names);
    put_names(json, "baseline_names", source->baseline_names);
    exd_json_member_text(json, "split", source->split);
    exd_json_member_text(json, "spec", source->spec);
    exd_json_member_text(json, "environment", source->environment);
    exd_json_end_object(json);
}

/* Starts a member whose value another writer appends to the rope. */
static exd_rope *begin_part(exd_json_writer *json, const char *member) {
    exd_json_member(json, member);
    json->comma_size = 1;
    return json->rope;
}

exd_error *exd_page_report_write(const exd_page_report *report, exd_rope *out) {
    exd_json_writer json = {.rope = out};
    exd_json_begin_object(&json);
    if (report->source) exd_json_member_source(&json, report->source);
    exd_json_member(&json, "files");
    exd_json_put_file_table(&json, report->inspection, report->marks);
    exd_json_member(&json, "first_records");
    exd_json_put_first_records(&json, report->first_records);
    if (report->baseline) {
        exd_json_member(&json, "drift");
        exd_json_put_drift(&json, report->drift);
    }
    exd_error *error =
        exd_inspection_write_json(report->inspection, begin_part(&json, "inspection"));
    if (!error && report->baseline)
        error = exd_inspection_write_json(report->baseline, begin_part(&json, "baseline"));
    if (!error && report->validation)
        error = exd_validation_write_json(report->validation, begin_part(&json, "validation"));
    if (error) return error;
    exd_json_end_object(&json);
    return exd_json_finish(&json);
}
