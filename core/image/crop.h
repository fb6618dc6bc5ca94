/* Chooses the box of an image that is resized to the output. */
#ifndef EXD_IMAGE_CROP_H
#define EXD_IMAGE_CROP_H

#include <stdbool.h>
#include <stddef.h>

#include "base/random.h"

typedef enum exd_resize {
    EXD_RESIZE_NONE, /* The image must have the output's size. */
    EXD_RESIZE_STRETCH,
    EXD_RESIZE_CENTER,
} exd_resize;

/* The parameters of torchvision's RandomResizedCrop, and a flip. */
typedef struct exd_random_crop {
    double min_area, max_area;   /* As shares of the image's, above 0 and up to 1. */
    double min_ratio, max_ratio; /* Width over height, above 0. */
    bool flips;                  /* Half of the draws are mirrored from left to right. */
} exd_random_crop;

typedef struct exd_crop {
    exd_resize resize;
    double fraction;               /* EXD_RESIZE_CENTER multiplies the box's sides by it. */
    const exd_random_crop *random; /* If it is not NULL, it replaces the members above. */
    exd_prng draw;                 /* The numbers for `random`. */
} exd_crop;

/* An interval of one axis. Pixel i covers the interval from i to i + 1. */
typedef struct exd_interval {
    double start, length;
} exd_interval;

typedef struct exd_box {
    exd_interval x, y;
    bool is_flipped;
} exd_box;

/* Returns a box that lies within the image. `aspect` is the output's width over its height. Users
 * repeat training runs by their seeds, so the box for a draw may never change. */
exd_box exd_crop_box(const exd_crop *crop, size_t width, size_t height, double aspect);

#endif
