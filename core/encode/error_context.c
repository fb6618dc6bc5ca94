#include "encode/error_context.h"

#include "base/text.h"

exd_error *exd_add_key_to_error(exd_error *error, exd_span key) {
    if (!exd_code_is_bad_data(error->code) || error->location.key.data) return error;
    exd_location location = error->location;
    location.key = key.data ? key : exd_span_of("");
    return exd_error_first(
        exd_error_at(location, error->code, "key %s: %s", exd_quote(key).text, error->message),
        error);
}

exd_error *exd_error_in_example(exd_error *error, int64_t index) {
    if (!error || !exd_code_is_bad_data(error->code)) return error;
    exd_location location = error->location;
    location.example = index;
    return exd_error_first(exd_error_at(location, error->code, "%s", error->message), error);
}

exd_error *exd_error_in_row(exd_error *error, int64_t index, exd_span name) {
    if (!error || !exd_code_is_bad_data(error->code)) return error;
    exd_location location = error->location;
    location.record = index;
    location.name = name;
    return exd_error_first(exd_error_at(location, error->code, "%s", error->message), error);
}
