#include "image/pixels.h"

#include "base/size.h"

/* The weights are those of ITU-R BT.601. */
static uint32_t luma(uint32_t red, uint32_t green, uint32_t blue) {
    return (red * 19595 + green * 38470 + blue * 7471 + 0x8000) >> 16;
}

void exd_convert_to_grey(const void *rgb, size_t count, exd_sample_type type, void *out) {
    if (type == EXD_SAMPLE_UINT8) {
        const uint8_t *in = rgb;
        for (size_t i = 0; i < count; i++, in += 3)
            ((uint8_t *)out)[i] = (uint8_t)luma(in[0], in[1], in[2]);
    } else {
        const uint16_t *in = rgb;
        for (size_t i = 0; i < count; i++, in += 3)
            ((uint16_t *)out)[i] = (uint16_t)luma(in[0], in[1], in[2]);
    }
}

void exd_widen_samples(void *samples, size_t count) {
    for (size_t i = count; i-- > 0;)
        ((uint16_t *)samples)[i] = (uint16_t)(((const uint8_t *)samples)[i] * 257);
}

void exd_premultiply(uint8_t *pixels, size_t count) {
    for (uint8_t *pixel = pixels; pixel < pixels + 4 * count; pixel += 4) {
        for (size_t i = 0; i < 3; i++) pixel[i] = (uint8_t)exd_scale_byte(pixel[i], pixel[3]);
    }
}

void exd_unpremultiply(uint8_t *pixels, size_t count) {
    for (uint8_t *pixel = pixels; pixel < pixels + 4 * count; pixel += 4) {
        const unsigned alpha = pixel[3];
        if (alpha == 0 || alpha == UINT8_MAX) continue;
        for (size_t i = 0; i < 3; i++)
            pixel[i] = (uint8_t)exd_size_min(pixel[i] * 255U / alpha, UINT8_MAX);
    }
}
