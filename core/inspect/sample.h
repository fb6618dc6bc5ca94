/* The first few values of one Feature, to show what a key holds. */
#ifndef EXD_INSPECT_SAMPLE_H
#define EXD_INSPECT_SAMPLE_H

#include "base/arena.h"
#include "wire/example.h"

enum { EXD_SAMPLE_VALUES = 4, EXD_SAMPLE_STRING_BYTES = 64 };

/* Start with {0}. */
typedef struct exd_sample {
    exd_dtype dtype;
    size_t count;
    bool has_more; /* The Feature has further values. */
    union {
        int64_t integer;
        float real;
        exd_span string; /* Its start only, if it is long. */
    } values[EXD_SAMPLE_VALUES];
} exd_sample;

/* Fills an empty sample from a well-formed Feature. False if the arena refuses memory. */
EXD_MUST_CHECK bool exd_sample_take(exd_sample *sample, exd_value feature, exd_arena *arena);

#endif
