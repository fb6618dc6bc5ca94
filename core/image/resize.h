/* Resizes an image as its rows arrive. As in Pillow, each row is filtered to the output's width and
 * rounded, and those rows are then blended. Only the rows that one output row needs are kept, so
 * they stay in the cache. */
#ifndef EXD_IMAGE_RESIZE_H
#define EXD_IMAGE_RESIZE_H

#include "image/filter.h"
#include "image/pixels.h"

/* Start with the first four members. */
typedef struct exd_resizer {
    exd_pixel_layout layout; /* The output's. The input has the same channels and type. */
    uint8_t *out;
    /* Colours are weighted by alpha, so that those of transparent pixels do not show. */
    bool weighs_by_alpha;
    const exd_filter_kernels *kernels;

    exd_filter x, y; /* They say which columns and rows of the input are needed. */
    uint8_t *ring;   /* Filtered rows: bytes, or floats for the wider types. */
    size_t ring_row_size;
    const uint8_t **taps; /* The rows of the ring for one output row. */
    float *floats;        /* A row of the wider types. */
    size_t rows_in, rows_out;
} exd_resizer;

/* Prepares for a box of an input of this size. False if the arena refuses. */
EXD_MUST_CHECK bool exd_resizer_start(exd_resizer *self, const exd_box *box, size_t width,
                                      size_t height, exd_arena *arena);

/* The bytes that must be readable after the end of an input row. */
static inline size_t exd_resizer_row_slack(const exd_resizer *self) {
    return self->x.stride * self->layout.channels + EXD_ROW_SLACK;
}

/* Takes the next of the rows from `y.begin` to `y.end`, whose first pixel is column `x.begin`. It
 * may change the row. After the last, the output is complete. */
void exd_resizer_add_row(exd_resizer *self, void *row);

#endif
