#include "validate/report.h"

const char *exd_measure_name(exd_measure measure) {
    return measure == EXD_L_INFINITY ? "l_infinity" : "jensen_shannon";
}

static void put_key(exd_json_writer *json, exd_span key, exd_key_section section) {
    if (!key.data) return;
    exd_json_member_string(json, "key", key);
    exd_json_member_text(json, "section", exd_section_name(section));
}

/* Begins an item of a list, with the key that it concerns, if any. */
static void begin_item(exd_json_writer *json, exd_span key, exd_key_section section) {
    exd_json_next_line(json, 0);
    exd_json_begin_object(json);
    put_key(json, key, section);
}

void exd_json_put_value_location(exd_json_writer *json, exd_value_location location) {
    exd_json_begin_object(json);
    if (location.file) exd_json_member_text(json, "file", location.file);
    if (location.record >= 0) exd_json_member_integer(json, "record", location.record);
    if (location.example >= 0) exd_json_member_integer(json, "example", location.example);
    if (location.step >= 0) exd_json_member_integer(json, "step", location.step);
    exd_json_end_object(json);
}

void exd_json_put_record_fault(exd_json_writer *json, const exd_record_fault *fault) {
    exd_json_begin_object(json);
    exd_json_member_text(json, "file", fault->record.file);
    exd_json_member_integer(json, "record", fault->record.record);
    put_key(json, fault->key, fault->section);
    exd_json_member_text(json, "code", exd_anomaly_code_name(fault->code));
    exd_json_end_object(json);
}

static void put_anomalies(exd_json_writer *json, const exd_anomalies *anomalies) {
    exd_json_begin_array(json);
    for (size_t i = 0; i < exd_array_count(&anomalies->list); i++) {
        const exd_anomaly *anomaly = &anomalies->list.items[i];
        begin_item(json, anomaly->key, anomaly->section);
        exd_json_member_text(json, "code", exd_anomaly_code_name(anomaly->code));
        if (anomaly->count > 0) exd_json_member_integer(json, "count", (int64_t)anomaly->count);
        exd_json_member_text(json, "message", anomaly->message);
        if (anomaly->count > 0) {
            exd_json_member(json, "first");
            exd_json_put_value_location(json, anomaly->first);
        }
        exd_json_end_object(json);
    }
    exd_json_end_array(json);
}

void exd_json_put_drift(exd_json_writer *json, const exd_drift *drift) {
    exd_json_begin_array(json);
    for (size_t i = 0; i < exd_array_count(drift); i++) {
        const exd_key_drift *item = &drift->items[i];
        begin_item(json, item->key->key, item->key->section);
        exd_json_member_text(json, "measure", exd_measure_name(item->measure));
        exd_json_member_double(json, "value", item->distance.value);
        if (!isinf(item->threshold)) exd_json_member_double(json, "threshold", item->threshold);
        if (item->distance.is_approximate) exd_json_member_boolean(json, "approximate", true);
        exd_json_end_object(json);
    }
    exd_json_end_array(json);
}

static void put_unchecked(exd_json_writer *json, const exd_unchecked_list *unchecked) {
    exd_json_begin_array(json);
    for (size_t i = 0; i < exd_array_count(unchecked); i++) {
        const exd_unchecked *item = &unchecked->items[i];
        begin_item(json, item->key, item->section);
        exd_json_member_text(json, "constraint", item->constraint);
        exd_json_member_text(json, "message", item->reason);
        exd_json_end_object(json);
    }
    exd_json_end_array(json);
}

static void begin_line(exd_json_writer *json, const char *name) {
    exd_json_next_line(json, 0);
    exd_json_member(json, name);
}

exd_error *exd_validation_write_json(const exd_validation *validation, exd_rope *out) {
    exd_json_writer json = {.rope = out};
    exd_json_begin_object(&json);
    exd_json_member_integer(&json, "records", (int64_t)validation->inspection.record_count);
    if (validation->baseline) {
        exd_json_member_integer(&json, "baseline_records",
                                (int64_t)validation->baseline->record_count);
    }
    begin_line(&json, "anomalies");
    put_anomalies(&json, &validation->anomalies);
    begin_line(&json, "drift");
    exd_json_put_drift(&json, &validation->drift);
    begin_line(&json, "unchecked");
    put_unchecked(&json, &validation->unchecked);
    exd_json_end_object(&json);
    return exd_json_finish(&json);
}
