/* Pixels in memory, and conversions of their rows. The conversions round as Pillow's do. */
#ifndef EXD_IMAGE_PIXELS_H
#define EXD_IMAGE_PIXELS_H

#include <stddef.h>
#include <stdint.h>

typedef enum exd_sample_type {
    EXD_SAMPLE_UINT8,  /* A 16-bit PNG gives its high bytes. */
    EXD_SAMPLE_UINT16, /* An 8-bit image is multiplied by 257. */
    EXD_SAMPLE_FLOAT,  /* One channel, whose bytes are the four channels of an 8-bit PNG. */
} exd_sample_type;

static inline size_t exd_sample_size(exd_sample_type type) {
    return type == EXD_SAMPLE_UINT8 ? 1 : type == EXD_SAMPLE_UINT16 ? 2 : 4;
}

/* Rows follow each other from the top with no gaps, and a pixel's channels lie together. */
typedef struct exd_pixel_layout {
    size_t width, height;
    size_t channels; /* 1, 3 or 4. */
    exd_sample_type type;
} exd_pixel_layout;

static inline size_t exd_pixel_row_size(const exd_pixel_layout *layout) {
    return layout->width * layout->channels * exd_sample_size(layout->type);
}

/* Returns value * factor / 255, rounded. */
static inline unsigned exd_scale_byte(unsigned value, unsigned factor) {
    const unsigned product = value * factor + 128;
    return (product + (product >> 8)) >> 8;
}

/* Converts `count` RGB pixels of integer samples to grey. `out` may be `rgb`. */
void exd_convert_to_grey(const void *rgb, size_t count, exd_sample_type type, void *out);
/* Makes `count` bytes into as many 16-bit samples, in place. */
void exd_widen_samples(void *samples, size_t count);
/* Multiplies the colours of `count` 8-bit RGBA pixels by their alpha, or divides them by it. */
void exd_premultiply(uint8_t *pixels, size_t count);
void exd_unpremultiply(uint8_t *pixels, size_t count);

#endif
