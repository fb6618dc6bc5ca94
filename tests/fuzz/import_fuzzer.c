/* The input is a model, a graph, a schema or TFDS features, binary or text. */
#include "base/size.h"
#include "import/import.h"
#include "spec_promises.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Keeps runs short when a few bytes ask for a default of many megabytes. */
    exd_budget *budget = exd_budget_new(2 * EXD_MIB, 0);
    exd_spec spec = {.arena.account = exd_account_new(budget)};
    const exd_import_options options = {.signature = size % 8 == 0 ? "parse" : NULL,
                                        .max_json_bytes = EXD_MIB,
                                        .decoding.level = (exd_decoding_level)(size % 3)};
    check_outcome(exd_spec_import(&spec, (exd_span){data, size}, options), &spec);
    exd_account_free(spec.arena.account);
    exd_budget_free(budget);
    return 0;
}
