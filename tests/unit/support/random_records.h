/* Random records for the specs of outcome.h, in every encoding that protobuf allows. */
#ifndef EXD_TESTS_RANDOM_RECORDS_H
#define EXD_TESTS_RANDOM_RECORDS_H

#include "support/testing.h"

/* One that decodes. */
exd_span test_random_record(uint64_t *seed, bool is_sequence);
/* A ranking list of such Examples. With `is_damaged`, so is one of them, or the list itself. */
exd_span test_random_list(uint64_t *seed, bool is_damaged);
/* A copy with a byte changed, or its end cut off. It usually does not decode. */
exd_span test_damaged_record(uint64_t *seed, exd_span record);

/* Asserts that the records decode, and that the fast paths agree with the general one: first on all
 * as they are, and then `trials` times with one of them damaged. */
void test_compare_paths_with_damage(exd_plan *plan, exd_span *spans, size_t count, uint64_t *seed,
                                    size_t trials);

#endif
