/* What a caller may ask of the decoder. */
#ifndef EXD_DECODE_OPTIONS_H
#define EXD_DECODE_OPTIONS_H

#include "base/cpu.h"
#include "base/size.h"
#include "decode/augmentation.h"

typedef struct exd_decode_options {
    bool skip_bad_records;
    size_t max_errors;
    size_t max_output_bytes;
    size_t spent_bytes;    /* What other parts of the same records have used of that. */
    bool build_tensors;    /* Row formats need none. */
    bool needs_text;       /* A string that is not UTF-8 is a fault of its record. */
    bool tracks_seen_keys; /* See decode/seen_keys.h. */
    /* The caller halves a batch that is too large, so no record is blamed for the padding. */
    bool caller_splits;
    bool limits_pixels; /* A batch's images are held to exd_pixel_allowance(), as in the daemon. */
    /* What is left of that. The decoder sets it, so that all its attempts at a batch share it. */
    size_t *pixels_left;
    exd_augmentation augmentation;
    exd_cpu cpu;
    bool general_path_only; /* For the tests that hold the fast paths equal to it. */
} exd_decode_options;

static inline exd_decode_options exd_decode_defaults(void) {
    return (exd_decode_options){
        .max_errors = 1000,
        .max_output_bytes = EXD_GIB,
        .build_tensors = true,
        .cpu = exd_cpu_best(),
    };
}

/* Returns NULL if no image is augmented. */
static inline const exd_augmentation *exd_augmentation_of(const exd_decode_options *options) {
    return options->augmentation.crop_count > 0 ? &options->augmentation : NULL;
}

#endif
