/* What the unit tests share. Whatever a test_ function returns lives until the program ends. */
#ifndef EXD_TESTS_TESTING_H
#define EXD_TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/span.h"

/* Both free the error. `words` must stand in its message. */
#define assert_no_error(call) test_check_error((call), 0, NULL, __FILE__, __LINE__)
#define assert_error(call, code, words) test_check_error((call), code, words, __FILE__, __LINE__)
void test_check_error(exd_error *error, int code, const char *words, const char *file, int line);

/* JSON typed with single quotes, as real JSON. */
exd_span test_json(const char *text);
/* The plan of a spec typed with single quotes. The caller frees it. */
exd_plan *test_plan(const char *spec);

/* A serialized Example: "{'age': [41], 'score': [0.5], 'tags': ['a'], 'no_kind': null}".
 * 'int64', 'float' or 'string' in place of a list is an empty list of that kind. */
exd_span test_example(const char *features);
/* A serialized SequenceExample; `lists` holds a list of steps for each key: "{'x': [[1], [2]]}". */
exd_span test_sequence_example(const char *context, const char *lists);

/* Protobuf by hand: a varint, a length-delimited field, and two spans end to end. */
exd_span test_varint(uint64_t value);
exd_span test_field(uint32_t number, exd_span payload);
exd_span test_join(exd_span first, exd_span second);

/* A copy that ends where an unreadable page starts, valid until the next call. */
exd_span test_before_guard_page(const void *bytes, size_t size);

/* Seeded random numbers: `*state` starts as the seed. */
uint64_t test_random(uint64_t *state);
size_t test_random_below(uint64_t *state, size_t limit);
/* True once in `odds` calls, or never if that is 0. */
bool test_one_in(uint64_t *state, size_t odds);

#endif
