/* The input is a schema, a NUL, and records that each follow a byte of their length. Whatever the
 * schema, the report does not depend on how the records are batched, and the finder of faults
 * agrees with it. And whatever the records, they
 * meet the schema that is inferred from them, and have not drifted from themselves. */
#include "base/size.h"
#include "fuzzer.h"
#include "validate/report.h"
#include "validate/schema_writer.h"

enum { MOST_RECORDS = 64 };

typedef struct record_set {
    size_t count;
    exd_span spans[MOST_RECORDS];
    exd_origin origins[MOST_RECORDS];
} record_set;

static void succeed(exd_error *error) {
    require(!error, error ? error->message : "");
}

static void inspect(const record_set *set, size_t batch_size, exd_inspection *inspection) {
    for (size_t at = 0; at < set->count; at += batch_size) {
        const exd_records batch = {.spans = set->spans + at,
                                   .count = exd_size_min(batch_size, set->count - at),
                                   .origins = set->origins + at};
        succeed(exd_inspection_add(inspection, &batch, NULL));
    }
    succeed(exd_inspection_finish(inspection));
}

static void validate(exd_validation *validation, const exd_rules *rules, const record_set *data,
                     const record_set *baseline, size_t batch_size) {
    exd_validation_init(validation, rules, NULL);
    if (baseline) exd_validation_add_baseline(validation);
    inspect(data, batch_size, &validation->inspection);
    if (baseline) inspect(baseline, batch_size, validation->baseline);
    succeed(exd_validation_conclude(validation));
}

static exd_buffer report_of(const exd_rules *rules, const record_set *set, size_t batch_size) {
    exd_validation validation;
    validate(&validation, rules, set, NULL, batch_size);
    exd_rope rope;
    exd_rope_init(&rope, NULL, SIZE_MAX);
    succeed(exd_validation_write_json(&validation, &rope));
    exd_buffer report = {0};
    succeed(exd_rope_to_buffer(&rope, &report));
    exd_rope_clear(&rope);
    exd_validation_clear(&validation);
    return report;
}

static void check_drift(const exd_rules *rules, const record_set *set) {
    record_set half = *set;
    half.count /= 2;
    exd_validation validation;
    validate(&validation, rules, set, &half, MOST_RECORDS);
    for (size_t i = 0; i < exd_array_count(&validation.drift); i++) {
        const double value = validation.drift.items[i].distance.value;
        require(value >= 0 && value <= 1, "drift is from 0 to 1");
    }
    exd_validation_clear(&validation);
}

typedef struct fault_count {
    const exd_anomaly *anomaly;
    uint64_t records;
} fault_count;

static exd_error *count_fault(void *context, const exd_record_fault *fault) {
    fault_count *count = context;
    const exd_anomaly *anomaly = count->anomaly;
    const bool has_same_key = fault->key.data && anomaly->key.data
                                  ? exd_span_equal(fault->key, anomaly->key)
                                  : fault->key.data == anomaly->key.data;
    count->records +=
        fault->code == anomaly->code && fault->section == anomaly->section && has_same_key;
    return NULL;
}

/* Two anomalies may share a key and a code, so the finder may have more records than one counts. */
static void check_faults(const exd_rules *rules, const record_set *set) {
    exd_validation validation;
    validate(&validation, rules, set, NULL, MOST_RECORDS);
    const exd_anomaly *anomalies = validation.anomalies.list.items;
    const size_t anomaly_count = set->count > 0 ? exd_array_count(&validation.anomalies.list) : 0;
    for (size_t i = 0; i < anomaly_count; i++) {
        fault_count count = {.anomaly = &anomalies[i]};
        const exd_fault_options options = {.rules = rules,
                                           .anomalies = anomalies,
                                           .anomaly_count = anomaly_count,
                                           .is_of_ranking_lists =
                                               validation.inspection.profile.is_of_ranking_lists,
                                           .visit = count_fault,
                                           .context = &count};
        const exd_records records = {
            .spans = set->spans, .count = set->count, .origins = set->origins};
        exd_fault_finder *finder;
        succeed(exd_fault_finder_new(&options, &finder));
        succeed(exd_fault_finder_add(finder, &records, validation.inspection.files.items[0].kind));
        exd_fault_finder_free(finder);
        require(count.records >= anomalies[i].count && count.records <= set->count,
                "the finder has every record at fault, once");
    }
    exd_validation_clear(&validation);
}

static void check_given_schema(exd_span schema, const record_set *set) {
    exd_rules rules = {0};
    exd_error *error =
        exd_rules_read(&rules, schema, schema.size % 4 == 0 ? exd_span_of("A") : (exd_span){0});
    if (!error) {
        exd_buffer whole = report_of(&rules, set, MOST_RECORDS);
        exd_buffer cut = report_of(&rules, set, 1 + schema.size % 3);
        require(exd_span_equal(exd_buffer_span(&whole), exd_buffer_span(&cut)),
                "batches leave no trace in the report");
        exd_buffer_clear(&whole);
        exd_buffer_clear(&cut);
        check_drift(&rules, set);
        check_faults(&rules, set);
    }
    exd_error_free(error);
    exd_rules_clear(&rules);
}

static exd_buffer infer_schema(const record_set *set) {
    exd_inspection inspection;
    exd_inspection_init(&inspection, NULL, NULL);
    inspection.options.has_stats = true;
    inspect(set, MOST_RECORDS, &inspection);
    exd_rope rope;
    exd_rope_init(&rope, NULL, SIZE_MAX);
    exd_buffer schema = {0};
    exd_error *error = exd_write_schema(&inspection.profile, &rope);
    require(!error || error->code == EXD_MISSING_FEATURE, "only a lack of keys prevents a schema");
    if (!error) succeed(exd_rope_to_buffer(&rope, &schema));
    exd_error_free(error);
    exd_rope_clear(&rope);
    exd_inspection_clear(&inspection);
    return schema;
}

static void check_own_schema(const record_set *set) {
    exd_buffer schema = infer_schema(set);
    if (schema.size == 0) return;
    exd_rules rules = {0};
    succeed(exd_rules_read(&rules, exd_buffer_span(&schema), (exd_span){0}));
    exd_validation validation;
    validate(&validation, &rules, set, set, 2);
    for (size_t i = 0; i < exd_array_count(&validation.anomalies.list); i++) {
        const exd_anomaly *anomaly = &validation.anomalies.list.items[i];
        require(anomaly->code == EXD_ANOMALY_DAMAGE, anomaly->message);
    }
    for (size_t i = 0; i < exd_array_count(&validation.drift); i++)
        require(validation.drift.items[i].distance.value == 0, "nothing drifts from itself");
    exd_validation_clear(&validation);
    exd_rules_clear(&rules);
    exd_buffer_clear(&schema);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    exd_span rest = {data, size};
    const exd_span schema = exd_span_take(&rest, strnlen((const char *)data, size));
    if (rest.size > 0) exd_span_advance(&rest, 1);
    record_set set = {0};
    for (; rest.size > 0 && set.count < MOST_RECORDS; set.count++) {
        const size_t length = exd_span_take(&rest, 1).data[0];
        set.spans[set.count] = exd_span_take(&rest, exd_size_min(length, rest.size));
        set.origins[set.count] =
            (exd_origin){.file = "file", .record = (int64_t)set.count, .offset = -1};
    }
    check_given_schema(schema, &set);
    check_own_schema(&set);
    return 0;
}
