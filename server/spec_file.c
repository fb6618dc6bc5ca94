#include "server/spec_file.h"

#include "base/text.h"
#include "server/whole_file.h"
#include "spec/json.h"

exd_error *exd_spec_file_load(const char *path, const char *signature, size_t max_spec_bytes,
                              exd_spec *spec) {
    exd_buffer bytes = {.account = spec->arena.account};
    exd_error *error = exd_whole_file_read(path, max_spec_bytes, &bytes);
    if (!error && signature) {
        error = exd_error_new(EXD_INVALID_SPEC, "only a SavedModel has signatures");
    }
    if (!error) error = exd_spec_read_json(spec, exd_buffer_span(&bytes));
    if (!error) error = exd_spec_validate(spec);
    exd_buffer_clear(&bytes);
    return exd_error_wrap(error, "%s", exd_quote_path(path).text);
}

int exd_spec_file_stat(const char *path, struct stat *status) {
    return stat(path, status);
}
