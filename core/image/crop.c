#include "image/crop.h"

#include <math.h>

enum { ATTEMPTS = 10 };

/* The largest central box of this aspect, with its sides multiplied by `fraction`. */
static exd_box central_box(double width, double height, double aspect, double fraction) {
    const double box_width = fmin(width, height * aspect) * fraction;
    const double box_height = fmin(height, width / aspect) * fraction;
    return (exd_box){.x = {.start = (width - box_width) / 2, .length = box_width},
                     .y = {.start = (height - box_height) / 2, .length = box_height}};
}

static double draw_between(exd_prng *draw, double low, double high) {
    return low + (high - low) * ((double)(exd_prng_next(draw) >> 11) * 0x1p-53);
}

static exd_interval draw_interval(exd_prng *draw, double length, double size) {
    const uint64_t start = exd_prng_below(draw, (uint64_t)(size - length) + 1);
    return (exd_interval){.start = (double)start, .length = length};
}

/* As torchvision does, it takes the first of ten boxes that fits, and otherwise the central box
 * with the allowed ratio that is nearest to the image's. */
static exd_box random_box(const exd_random_crop *crop, exd_prng *draw, double width,
                          double height) {
    for (int i = 0; i < ATTEMPTS; i++) {
        const double area = width * height * draw_between(draw, crop->min_area, crop->max_area);
        const double ratio = exp(draw_between(draw, log(crop->min_ratio), log(crop->max_ratio)));
        const double box_width = round(sqrt(area * ratio)), box_height = round(sqrt(area / ratio));
        if (box_width < 1 || box_width > width || box_height < 1 || box_height > height) continue;
        const exd_interval x = draw_interval(draw, box_width, width);
        return (exd_box){.x = x, .y = draw_interval(draw, box_height, height)};
    }
    const double ratio = fmin(fmax(width / height, crop->min_ratio), crop->max_ratio);
    return central_box(width, height, ratio, 1);
}

exd_box exd_crop_box(const exd_crop *crop, size_t width, size_t height, double aspect) {
    if (crop->random) {
        exd_prng draw = crop->draw;
        /* The flip comes first, so that a record's images agree on it whatever their sizes. */
        const bool is_flipped = exd_prng_below(&draw, 2) && crop->random->flips;
        exd_box box = random_box(crop->random, &draw, (double)width, (double)height);
        box.is_flipped = is_flipped;
        return box;
    }
    if (crop->resize == EXD_RESIZE_CENTER)
        return central_box((double)width, (double)height, aspect, crop->fraction);
    return (exd_box){.x.length = (double)width, .y.length = (double)height};
}
