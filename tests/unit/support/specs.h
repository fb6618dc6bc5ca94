/* Checks on importing a source that is typed with single quotes. */
#ifndef EXD_TESTS_SPECS_H
#define EXD_TESTS_SPECS_H

#include "import/import.h"
#include "support/testing.h"

/* The spec as JSON, and then its notes, one a line. `*text` lives until the next call. */
exd_error *test_import(exd_span source, const char *signature, const char **text);

/* The source gives the same spec as the JSON `expected`. `note` stands in its notes; NULL means
 * that it has none. */
#define assert_imports(source, expected, note)                                                     \
    test_check_import(test_json(source), NULL, expected, note, __FILE__, __LINE__)
#define assert_signature_imports(source, signature, expected)                                      \
    test_check_import(test_json(source), signature, expected, NULL, __FILE__, __LINE__)
void test_check_import(exd_span source, const char *signature, const char *expected,
                       const char *note, const char *file, int line);

/* `words` is typed with single quotes too. */
#define assert_refused(source, words)                                                              \
    assert_error(test_import(test_json(source), NULL, NULL), EXD_INVALID_SPEC,                     \
                 (const char *)test_json(words).data)

/* Under every budget that is too small, the import says so and gives its memory back. */
void test_import_under_budgets(const char *source);

#endif
