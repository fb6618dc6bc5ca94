/* A line of JSON as a row: with no spec, with specs of every kind, and as an HTTP example. */
#include "../unit/support/outcome.h"
#include "base/text.h"
#include "encode/json_row.h"
#include "encode/read_back.h"
#include "fuzzer.h"
#include "wire/example.h"

static void check_sorted(exd_span record, exd_map map) {
    exd_pieces entries = exd_entries_of(record, map);
    exd_span last = {0};
    for (exd_entry entry; exd_entries_next(&entries, &entry); last = entry.key)
        require(!last.data || exd_span_compare(last, entry.key) < 0, "keys are sorted and unique");
    require(entries.fault == EXD_WIRE_OK, "a record is well formed");
}

static void encode(exd_span line, exd_plan *plan, exd_row_naming naming) {
    /* A few bytes of row ids can ask for gigabytes. */
    exd_budget *budget = exd_budget_new(64 * EXD_MIB, 0);
    exd_account *account = exd_account_new(budget);
    uint8_t *text = malloc(line.size + (line.size == 0));
    memcpy(text, line.data, line.size);

    exd_encoder encoder;
    exd_span record;
    exd_json_reader json = exd_json_row_reader(text, line.size);
    exd_error *error = exd_encoder_init(&encoder, plan, naming, account);
    if (!error) error = exd_encode_json_row(&encoder, &json, &record);
    if (!error && naming == EXD_NAMED_BY_OUTPUT) error = exd_read_back(plan, record, account);
    if (error) {
        require(exd_code_is_bad_data(error->code) || error->code == EXD_LIMIT_EXCEEDED,
                "a bad row is bad data");
        require(exd_utf8_is_valid(exd_span_of(error->message)), "messages are UTF-8");
    } else if (!encoder.message.is_ranking_list && !encoder.is_serialized) {
        check_sorted(record, EXD_FEATURES);
        check_sorted(record, EXD_FEATURE_LISTS);
    }
    exd_error_free(error);
    exd_encoder_clear(&encoder);
    require(exd_account_held(account) == 0, "all memory is given back");
    exd_account_free(account);
    exd_budget_free(budget);
    free(text);
}

static const char ranking_spec[] =
    "{\"context_features\": {\"t\": {\"kind\": \"FixedLenFeature\", \"dtype\": \"string\","
    "  \"decode\": {\"from\": \"tensor\", \"dtype\": \"bfloat16\", \"shape\": [-1, 2]}}},"
    " \"example_features\": {\"z\": {\"kind\": \"RaggedFeature\", \"dtype\": \"string\","
    "  \"decode\": {\"from\": \"zlib\", \"dtype\": \"int16\", \"shape\": [2],"
    "   \"byte_order\": \"big\"}, \"cast\": \"float\"},"
    "  \"p\": {\"kind\": \"FixedLenSequenceFeature\", \"dtype\": \"int64\", \"shape\": [2],"
    "   \"allow_missing\": true, \"pad_to\": 2, \"lengths\": true}}}";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static exd_plan *plans[4];
    if (!plans[1]) {
        require(!exd_plan_compile(exd_span_of(test_every_feature_spec), &plans[1]) &&
                    !exd_plan_compile(exd_span_of(test_every_sequence_spec), &plans[2]) &&
                    !exd_plan_compile(exd_span_of(ranking_spec), &plans[3]),
                "the specs compile");
    }
    for (size_t i = 0; i < EXD_COUNT_OF(plans); i++) {
        encode((exd_span){data, size}, plans[i], EXD_NAMED_BY_OUTPUT);
        const bool has_parts = plans[i] && plans[i]->parts[EXD_PART_EXAMPLES];
        encode((exd_span){data, size}, has_parts ? plans[i]->parts[EXD_PART_EXAMPLES] : plans[i],
               EXD_NAMED_BY_KEY);
    }
    return 0;
}
