/* The input is a JSON spec. */
#include "spec_promises.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    exd_spec spec = {0};
    exd_error *error = exd_spec_read_json(&spec, (exd_span){data, size});
    check_outcome(error ? error : exd_spec_validate(&spec), &spec);
    return 0;
}
