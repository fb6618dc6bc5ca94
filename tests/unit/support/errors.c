#include "support/testing.h"

void test_check_error(exd_error *error, int code, const char *words, const char *file, int line) {
    const bool is_expected =
        error ? (int)error->code == code && strstr(error->message, words) : code == 0;
    if (!is_expected) {
        print_error("expected %s \"%s\", found %s \"%s\"\n",
                    code ? exd_code_name((exd_code)code) : "success", code ? words : "",
                    error ? exd_code_name(error->code) : "success", error ? error->message : "");
    }
    exd_error_free(error);
    if (!is_expected) _fail(file, line);
}
