/* The input is records, each after a byte that gives its size. The spec proposed for them must
 * survive being written as JSON, and decode every record that the profile took as well-formed.
 * Their kinds must agree with what the profile and the report make of them, and the page must
 * get each of them as JSON. */
#include <jansson.h>

#include "../unit/support/fast_wire.h"
#include "base/size.h"
#include "base/text.h"
#include "decode/decode.h"
#include "fuzzer.h"
#include "inspect/propose.h"
#include "inspect/report.h"
#include "job/coverage.h"
#include "spec/json.h"
#include "spec/plan.h"
#include "ui/record.h"

enum { MAX_RECORDS = 16 };
/* A few bytes can stand for a tensor of millions of numbers, which would take seconds to check. */
enum { MAX_PAGE_RECORD_BYTES = 64 * EXD_KIB };

static json_t *load_json(const exd_rope *rope) {
    char *text = malloc(rope->size);
    exd_rope_copy(rope, text);
    json_t *json = json_loadb(text, rope->size, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, NULL);
    require(json != NULL, "the output is JSON");
    free(text);
    return json;
}

/* NULL if every key is left out. */
static exd_plan *proposed_plan(exd_profile *profile) {
    exd_spec spec = {0};
    exd_buffer json = {0};
    exd_plan *plan = NULL;
    require(!exd_profile_finish(profile) && !exd_propose_spec(profile, &spec), "it is proposed");
    if (spec.feature_count > 0) {
        require(!exd_spec_write_json(&spec, &json), "the spec is written");
        require(!exd_plan_compile(exd_buffer_span(&json), &plan), "the spec compiles");
        exd_plan *decoding_plan = NULL;
        require(!exd_propose_decoding(profile, &spec) && !exd_plan_from_spec(&spec, &decoding_plan),
                "it compiles with its tensors decoded");
        exd_plan_free(decoding_plan);
    }
    exd_buffer_clear(&json);
    exd_spec_clear(&spec);
    return plan;
}

static void check_kind(exd_span record) {
    /* The field 15, which no kind reads, turns off the fast path. */
    uint8_t longer[2 + UINT8_MAX] = {15 << 3, 0};
    if (record.size > 0) memcpy(longer + 2, record.data, record.size);
    const exd_record_kind kind = exd_record_kind_of(record);
    const exd_record_kind other = exd_record_kind_of((exd_span){longer, 2 + record.size});
    require((kind == EXD_RECORD_EXAMPLE) == (other == EXD_RECORD_EXAMPLE) &&
                (kind == EXD_RECORD_RANKING_LIST) == (other == EXD_RECORD_RANKING_LIST),
            "an unknown field changes no Example and no ranking list");
}

static void check_coverage(exd_plan *plan, const exd_batch *batch, const exd_records *records) {
    exd_coverage *coverage;
    exd_warnings warnings = {0};
    require(!exd_coverage_new(plan, &coverage) &&
                !exd_coverage_add_records(coverage, batch, records) &&
                !exd_coverage_warn(coverage, EXD_MOST_WARNED_KEYS, &warnings),
            "the coverage concludes");
    for (size_t i = 0; i < warnings.count; i++)
        require(exd_utf8_is_valid(exd_span_of(warnings.items[i].message)), "a warning is text");
    exd_warnings_clear(&warnings);
    exd_coverage_free(coverage);
}

static exd_plan *check_proposal(const exd_records *records, bool are_ranking_lists) {
    exd_profile profile;
    exd_profile_init(&profile, NULL);
    profile.is_of_ranking_lists = are_ranking_lists;
    exd_span well_formed[MAX_RECORDS];
    exd_records good = {.spans = well_formed};
    for (size_t i = 0; i < records->count; i++) {
        exd_error *fault = exd_profile_add(&profile, records->spans[i], EXD_NOWHERE);
        require(!fault || fault->code == EXD_MALFORMED_RECORD, "a record can only be malformed");
        check_kind(records->spans[i]);
        require(test_fast_wire_agrees(records->spans[i]), "the fast paths read the same");
        if (!fault) well_formed[good.count++] = records->spans[i];
        exd_error_free(fault);
    }
    exd_plan *plan = proposed_plan(&profile);
    exd_profile_clear(&profile);
    if (!plan) return NULL;

    exd_decode_options options = exd_decode_defaults();
    options.tracks_seen_keys = true;
    exd_batch *batch;
    require(!exd_decode_records(plan, &good, &options, NULL, &batch), "the records decode");
    check_coverage(plan, batch, &good);
    exd_batch_free(batch);
    return plan;
}

static json_int_t count_in(const json_t *object, const char *name) {
    return json_integer_value(json_object_get(object, name));
}

static json_int_t total_of(const json_t *stats, const char *histogram) {
    const json_t *counts = json_object_get(json_object_get(stats, histogram), "counts");
    json_int_t total = 0;
    for (size_t i = 0; i < json_array_size(counts); i++)
        total += json_integer_value(json_array_get(counts, i));
    return total;
}

static void check_stats(const json_t *key) {
    const json_t *stats = json_object_get(key, "stats");
    const json_t *types = json_object_get(key, "dtype_counts");
    require(total_of(stats, "length_histogram") ==
                count_in(types, "int64") + count_in(types, "float") + count_in(types, "string"),
            "every Feature with a kind has a length");
    require(count_in(stats, "distinct") <= count_in(stats, "count"), "no value is made up");
    const json_t *quantiles = json_object_get(stats, "quantiles");
    if (!quantiles) return;
    require(total_of(stats, "histogram") == count_in(stats, "count"), "every number has a bin");
    require(json_is_real(json_object_get(stats, "mean")) &&
                json_is_real(json_object_get(stats, "std")),
            "the moments are finite");
    for (size_t i = 0; i < 100; i++) {
        require(json_number_value(json_array_get(quantiles, i)) <=
                    json_number_value(json_array_get(quantiles, i + 1)),
                "the quantiles rise");
    }
}

static void check_report(const exd_input *input, exd_plan *plan) {
    exd_rope report;
    exd_rope_init(&report, NULL, SIZE_MAX);
    const exd_profile_options options = {.has_stats = true, .images = EXD_CHECK_IMAGES};
    require(!exd_inspect_input(input, plan, options, &report), "bad data is not a failure");
    json_t *json = load_json(&report);
    require(json_integer_value(json_object_get(json, "records")) +
                    json_integer_value(json_object_get(json, "damaged_records")) ==
                (json_int_t)input->records.count,
            "every record is counted");
    const bool is_other = json_object_get(json, "other_files") != NULL;
    require(!is_other || (json_array_size(json_object_get(json, "features")) == 0 &&
                          json_array_size(json_object_get(json, "feature_lists")) == 0 &&
                          json_is_null(json_object_get(json, "spec"))),
            "other messages have no keys");
    static const char *const sections[] = {"features", "feature_lists", "example_features"};
    for (size_t section = 0; section < EXD_COUNT_OF(sections); section++) {
        const json_t *keys = json_object_get(json, sections[section]);
        for (size_t i = 0; i < json_array_size(keys); i++) check_stats(json_array_get(keys, i));
    }
    json_decref(json);
    exd_rope_clear(&report);
}

/* NULL if it is too large. */
static json_t *page_record(const exd_records *records, size_t position, exd_record_detail detail) {
    exd_rope rope;
    exd_rope_init(&rope, NULL, MAX_PAGE_RECORD_BYTES);
    exd_json_writer writer = {.rope = &rope};
    exd_json_put_record(&writer, records, position, detail);
    exd_error *error = exd_json_finish(&writer);
    require(!error || error->code == EXD_LIMIT_EXCEEDED, "any record can be shown");
    json_t *json = error ? NULL : load_json(&rope);
    exd_error_free(error);
    exd_rope_clear(&rope);
    return json;
}

static void check_page_record(const exd_records *records, size_t position) {
    json_t *brief = page_record(records, position, EXD_RECORD_BRIEF);
    json_t *whole = page_record(records, position, EXD_RECORD_WHOLE);
    require(brief != NULL, "a brief record is short");
    require(json_object_get(brief, "is_brief") || json_equal(brief, whole),
            "a brief record says so if it lacks anything");
    require(!whole || !json_object_get(whole, "fields") != !json_object_get(whole, "message"),
            "a whole record has either keys or a message");
    json_decref(whole);
    json_decref(brief);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    exd_span spans[MAX_RECORDS];
    exd_input input = {.records.spans = spans};
    for (exd_span rest = {data, size}; rest.size > 0 && input.records.count < MAX_RECORDS;) {
        size_t record_size = *exd_span_take(&rest, 1).data;
        spans[input.records.count++] = exd_span_take(&rest, exd_size_min(record_size, rest.size));
    }
    for (int are_ranking_lists = 0; are_ranking_lists <= 1; are_ranking_lists++) {
        exd_plan *plan = check_proposal(&input.records, are_ranking_lists);
        check_report(&input, plan);
        exd_plan_free(plan);
    }
    for (size_t i = 0; i < input.records.count; i++) check_page_record(&input.records, i);
    return 0;
}
