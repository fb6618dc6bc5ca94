/* What every fuzz target shares. */
#ifndef EXD_TESTS_FUZZER_H
#define EXD_TESTS_FUZZER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unlike assert(), holds in every build type. */
static inline void require(bool holds, const char *promise) {
    if (holds) return;
    (void)fprintf(stderr, "broken promise: %s\n", promise);
    abort();
}

#endif
