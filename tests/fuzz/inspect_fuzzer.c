/* The input is records, each after a byte that gives its size. The spec proposed for them must
 * survive being written as JSON, and decode every record that the profile took as well-formed. */
#include <jansson.h>

#include "base/size.h"
#include "fuzzer.h"
#include "inspect/propose.h"
#include "inspect/report.h"
#include "spec/json.h"
#include "spec/plan.h"

enum { MAX_RECORDS = 16 };

/* NULL if every key is left out. */
static exd_plan *proposed_plan(exd_profile *profile) {
    exd_spec spec = {0};
    exd_buffer json = {0};
    exd_plan *plan = NULL;
    require(!exd_profile_finish(profile) && !exd_propose_spec(profile, &spec), "it is proposed");
    if (spec.feature_count > 0) {
        require(!exd_spec_write_json(&spec, &json), "the spec is written");
        require(!exd_plan_compile(exd_buffer_span(&json), &plan), "the spec compiles");
    }
    exd_buffer_clear(&json);
    exd_spec_clear(&spec);
    return plan;
}

static exd_plan *check_proposal(const exd_records *records) {
    exd_profile profile;
    exd_profile_init(&profile, NULL);
    exd_span well_formed[MAX_RECORDS];
    exd_records good = {.spans = well_formed};
    for (size_t i = 0; i < records->count; i++) {
        exd_error *fault = exd_profile_add(&profile, records->spans[i], EXD_NOWHERE);
        require(!fault || fault->code == EXD_MALFORMED_RECORD, "a record can only be malformed");
        if (!fault) well_formed[good.count++] = records->spans[i];
        exd_error_free(fault);
    }
    exd_plan *plan = proposed_plan(&profile);
    exd_profile_clear(&profile);
    if (!plan) return NULL;

    const exd_decode_options options = exd_decode_defaults();
    exd_batch *batch;
    require(!exd_decode_records(plan, &good, &options, NULL, &batch), "the records decode");
    exd_batch_free(batch);
    return plan;
}

static void check_report(const exd_input *input, exd_plan *plan) {
    exd_rope report;
    exd_rope_init(&report, NULL, SIZE_MAX);
    require(!exd_inspect_input(input, plan, &report), "bad data is not a failure");
    char *text = malloc(report.size);
    exd_rope_copy(&report, text);
    json_t *json = json_loadb(text, report.size, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, NULL);
    require(json != NULL, "the report is JSON");
    require(json_integer_value(json_object_get(json, "records")) +
                    json_integer_value(json_object_get(json, "damaged_records")) ==
                (json_int_t)input->records.count,
            "every record is counted");
    json_decref(json);
    free(text);
    exd_rope_clear(&report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    exd_span spans[MAX_RECORDS];
    exd_input input = {.records.spans = spans};
    for (exd_span rest = {data, size}; rest.size > 0 && input.records.count < MAX_RECORDS;) {
        size_t record_size = *exd_span_take(&rest, 1).data;
        spans[input.records.count++] = exd_span_take(&rest, exd_size_min(record_size, rest.size));
    }
    exd_plan *plan = check_proposal(&input.records);
    check_report(&input, plan);
    exd_plan_free(plan);
    return 0;
}
