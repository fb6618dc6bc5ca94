#include "ui/report.h"

#include "inspect/cell.h"
#include "inspect/propose.h"
#include "spec/json.h"
#include "ui/keys.h"
#include "validate/report.h"

exd_page_report exd_page_report_of(const exd_validation *validation) {
    return (exd_page_report){.inspection = &validation->inspection,
                             .baseline = validation->baseline,
                             .drift = &validation->drift,
                             .validation = validation};
}

exd_checks exd_page_report_checks(const exd_page_report *report) {
    return (exd_checks){.inspection = report->inspection,
                        .baseline = report->baseline,
                        .validation = report->validation};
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
    exd_json_member_warnings(json, source->warnings);
    exd_json_end_object(json);
}

/* ---- The heading ---- */

static void put_kind(exd_json_writer *json, const char *type, uint64_t count) {
    if (count == 0) return;
    exd_json_begin_object(json);
    exd_json_member_text(json, "type", type);
    exd_json_member_count(json, "records", count);
    exd_json_end_object(json);
}

static void put_kinds(exd_json_writer *json, const exd_inspection *inspection) {
    exd_kind_counts others = {0};
    for (size_t i = 0; i < exd_array_count(&inspection->other_files); i++) {
        const exd_other_file *file = &inspection->other_files.items[i];
        others.of[file->kind] += file->record_count;
    }
    exd_json_member(json, "kinds");
    exd_json_begin_array(json);
    put_kind(json, exd_profile_record_type(&inspection->profile), inspection->profile.record_count);
    for (exd_record_kind kind = 0; kind < EXD_RECORD_UNCLEAR; kind++)
        put_kind(json, exd_words_for(kind)->type, others.of[kind]);
    exd_json_end_array(json);
}

/* Writes the members that the data and the baseline both have. */
static void put_summary(exd_json_writer *json, const exd_inspection *inspection) {
    const exd_profile *profile = &inspection->profile;
    exd_json_member_count(json, "records", inspection->record_count);
    exd_json_member_count(json, "records_with_keys", profile->record_count);
    put_kinds(json, inspection);
    exd_json_member_text(json, "compression", inspection->format.compression);
    if (exd_losses_total(&inspection->damaged) > 0) {
        exd_json_member_text(json, "damage",
                             exd_losses_text(&inspection->damaged, "damaged record").text);
    }
    if (!profile->is_of_ranking_lists) return;
    exd_cell sizes = {""};
    exd_cell_put_range(&sizes, profile->lists.sizes);
    exd_json_member_count(json, "examples", profile->lists.examples);
    exd_json_member_text(json, "list_sizes", sizes.text);
}

/* ---- The spec ---- */

static void put_notes(exd_json_writer *json, const exd_note *notes) {
    exd_json_member(json, "notes");
    exd_json_begin_array(json);
    for (const exd_note *note = notes; note; note = note->next) exd_json_put_text(json, note->text);
    exd_json_end_array(json);
}

static bool has_key_for_spec(const exd_profile *profile) {
    for (size_t i = 0; i < profile->key_count; i++)
        if (!exd_propose_omission(profile->keys[i])) return true;
    return false;
}

/* The spec that `exampled spec --decode` infers, as the text that it prints. */
static void put_spec(exd_json_writer *json, const exd_inspection *inspection) {
    const exd_profile *profile = &inspection->profile;
    if (exd_array_count(&inspection->other_files) > 0 || !has_key_for_spec(profile)) return;
    exd_spec spec = {.arena.account = inspection->account};
    exd_buffer text = {.account = inspection->account};
    exd_error *error = exd_infer_spec(profile, &spec);
    if (!error) error = exd_propose_decoding(profile, &spec);
    if (!error) error = exd_spec_write_json(&spec, &text);
    exd_rope_fail(json->rope, error);

    exd_json_member(json, "spec");
    exd_json_begin_object(json);
    exd_json_member_string(json, "text", exd_buffer_span(&text));
    put_notes(json, spec.notes);
    exd_json_end_object(json);
    exd_buffer_clear(&text);
    exd_spec_clear(&spec);
}

/* ---- The report ---- */

static const char *checked_against(const exd_page_report *report) {
    if (report->validation) return "schema";
    return report->inspection->plan ? "spec" : NULL;
}

static bool has_unchecked_images(const exd_inspection *inspection) {
    if (inspection->options.images == EXD_CHECK_IMAGES) return false;
    for (size_t i = 0; i < inspection->profile.key_count; i++) {
        const exd_counters *counters = &inspection->profile.keys[i]->counters;
        if (counters->content_types[EXD_CONTENT_JPEG] + counters->content_types[EXD_CONTENT_PNG] >
            0)
            return true;
    }
    return false;
}

exd_error *exd_page_report_write(const exd_page_report *report, exd_rope *out) {
    exd_json_writer json = {.rope = out};
    exd_json_begin_object(&json);
    if (report->source) exd_json_member_source(&json, report->source);
    exd_json_member(&json, "files");
    exd_json_put_file_table(&json, report->inspection, report->marks);
    put_summary(&json, report->inspection);
    exd_json_member_text(&json, "checked_against", checked_against(report));
    exd_json_member_boolean(&json, "has_unchecked_images",
                            has_unchecked_images(report->inspection));
    if (report->baseline) {
        exd_json_member(&json, "baseline");
        exd_json_begin_object(&json);
        put_summary(&json, report->baseline);
        exd_json_end_object(&json);
        exd_json_member(&json, "drift");
        exd_json_put_drift(&json, report->drift);
    }
    exd_json_member(&json, "keys");
    exd_json_put_keys(&json, &report->inspection->profile,
                      report->baseline ? &report->baseline->profile : NULL);
    exd_json_member(&json, "problems");
    const exd_checks checks = exd_page_report_checks(report);
    exd_json_put_problems(&json, &checks);
    put_spec(&json, report->inspection);
    exd_json_member(&json, "first_records");
    exd_json_put_first_records(&json, report->first_records);
    exd_json_end_object(&json);
    return exd_json_finish(&json);
}
