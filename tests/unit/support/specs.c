#include "support/specs.h"

#include <stdio.h>

#include "base/size.h"
#include "spec/json.h"

static exd_buffer described;

static void describe(const exd_spec *spec) {
    described.size = 0;
    assert_no_error(exd_spec_write_json(spec, &described));
    for (const exd_note *note = spec->notes; note; note = note->next) {
        assert_true(exd_buffer_append(&described, note->text, strlen(note->text)));
        assert_true(exd_buffer_append(&described, "\n", 1));
    }
    assert_true(exd_buffer_append(&described, "", 1));
}

exd_error *test_import(exd_span source, const char *signature, const char **text) {
    exd_spec spec = {0};
    exd_error *error = exd_spec_import(&spec, source,
                                       (exd_import_options){.signature = signature,
                                                            .max_json_bytes = EXD_MIB,
                                                            .decoding.level = EXD_DECODE_NOTHING});
    if (!error) describe(&spec);
    if (text) *text = error ? "" : (const char *)described.data;
    exd_spec_clear(&spec);
    return error;
}

void test_check_import(exd_span source, const char *signature, const char *expected,
                       const char *note, const char *file, int line) {
    const char *found;
    test_check_error(test_import(test_json(expected), NULL, &found), 0, NULL, file, line);
    char wanted[4096];
    size_t size = (size_t)snprintf(wanted, sizeof wanted, "%s", found);
    test_check_error(test_import(source, signature, &found), 0, NULL, file, line);
    if (strncmp(found, wanted, size) == 0 &&
        (note ? strstr(found + size, (const char *)test_json(note).data) != NULL : !found[size])) {
        return;
    }
    print_error("expected\n%s%s\nfound\n%s", wanted, note ? note : "", found);
    _fail(file, line);
}

void test_import_under_budgets(const char *source) {
    const exd_span text = test_json(source);
    size_t refusals = 0;
    for (size_t limit = 0; refusals * 64 == limit; limit += 64) {
        exd_budget *budget = exd_budget_new(limit, 0);
        exd_spec spec = {.arena.account = exd_account_new(budget)};
        exd_error *error =
            exd_spec_import(&spec, text, (exd_import_options){.max_json_bytes = EXD_MIB});
        refusals += error != NULL;
        if (error) assert_error(error, EXD_LIMIT_EXCEEDED, "memory");
        exd_spec_clear(&spec);
        exd_account_free(spec.arena.account);
        assert_int_equal(exd_budget_measure(budget).held, 0);
        exd_budget_free(budget);
    }
    assert_true(refusals > 0);
}
