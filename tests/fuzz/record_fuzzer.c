/* Records through the fast paths of every tier and the general path, which must agree. */
#include "../unit/support/outcome.h"
#include "decode/fast/key_order.h"
#include "fuzzer.h"

enum { MOST_RECORDS = 40 };

static exd_plan *compile(const char *spec) {
    exd_plan *plan;
    require(!exd_plan_compile(exd_span_of(spec), &plan), "the spec compiles");
    return plan;
}

/* Each record gets an allocation of its own, so that a read on either side of it is caught. */
static exd_span isolated(exd_span record) {
    uint8_t *copy = malloc(record.size + !record.size);
    require(copy, "there is memory");
    return (exd_span){memcpy(copy, record.data, record.size), record.size};
}

/* The order of keys is guessed only in a large batch. */
static void compare_repeated(exd_plan *plan, const exd_records *records) {
    exd_span spans[EXD_FEWEST_TO_GUESS];
    for (size_t i = 0; i < EXD_FEWEST_TO_GUESS; i++) spans[i] = records->spans[i % records->count];
    const exd_records repeated = {.spans = spans, .count = EXD_FEWEST_TO_GUESS};
    require(test_paths_agree(plan, &repeated, false), "the paths agree on a large batch");
}

static void compare_converted(const exd_records *records) {
    const char *const specs[] = {test_converting_feature_spec, test_converting_sequence_spec,
                                 test_converting_ranking_spec};
    static exd_plan *plans[EXD_COUNT_OF(specs)];
    for (size_t i = 0; i < EXD_COUNT_OF(specs); i++) {
        if (!plans[i]) plans[i] = compile(specs[i]);
        require(test_paths_agree(plans[i], records, true), "the paths convert and pad alike");
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char separator[] = "\n--\n";
    static exd_plan *example_plan;
    static exd_plan *sequence_plan;
    static exd_plan *ranking_plan;
    if (!example_plan) example_plan = compile(test_every_feature_spec);
    if (!sequence_plan) sequence_plan = compile(test_every_sequence_spec);
    if (!ranking_plan) ranking_plan = compile(test_every_ranking_spec);

    exd_span spans[MOST_RECORDS];
    exd_records records = {.spans = spans};
    for (exd_span rest = {data, size}; rest.size > 0 && records.count < MOST_RECORDS;) {
        const uint8_t *end = memmem(rest.data, rest.size, separator, strlen(separator));
        spans[records.count++] =
            isolated(exd_span_take(&rest, end ? (size_t)(end - rest.data) : rest.size));
        if (end) exd_span_advance(&rest, strlen(separator));
    }

    require(test_paths_agree(example_plan, &records, true), "the paths agree on Examples");
    require(test_paths_agree(sequence_plan, &records, true), "the paths agree on SequenceExamples");
    require(test_paths_agree(ranking_plan, &records, true), "the paths agree on ranking lists");
    compare_converted(&records);
    if (records.count > 0) compare_repeated(example_plan, &records);
    if (records.count > 0) compare_repeated(sequence_plan, &records);
    records.is_scalar = records.count == 1;
    require(test_paths_agree(example_plan, &records, false), "the paths agree without skipping");

    for (size_t i = 0; i < records.count; i++) free((void *)spans[i].data);
    return 0;
}
