#include "image/resize.h"

#include <math.h>
#include <string.h>

static size_t input_width(const exd_resizer *self) {
    return self->x.end - self->x.begin;
}

/* ---- 16-bit and float samples, which are rare enough for plain loops over floats ---- */

static void load_floats(const exd_resizer *self, const void *row) {
    const size_t count = input_width(self) * self->layout.channels;
    if (self->layout.type == EXD_SAMPLE_FLOAT) {
        memcpy(self->floats, row, count * sizeof(float));
        return;
    }
    const uint16_t *samples = row;
    for (size_t i = 0; i < count; i++) {
        const bool is_weighted = self->weighs_by_alpha && i % 4 < 3;
        self->floats[i] = (float)samples[i] * (is_weighted ? (float)samples[i | 3] : 1);
    }
}

static void filter_floats(const exd_resizer *self, float *out) {
    const exd_filter *filter = &self->x;
    const size_t channels = self->layout.channels;
    for (size_t x = 0; x < filter->size; x++) {
        const float *weights = filter->weights + x * filter->stride;
        for (size_t c = 0; c < channels; c++) {
            const float *in = self->floats + filter->firsts[x] * channels + c;
            float sum = 0;
            for (size_t i = 0; i < filter->counts[x]; i++) sum += in[i * channels] * weights[i];
            *out++ = sum;
        }
    }
}

static void blend_floats(const exd_resizer *self, const float *weights, size_t count) {
    const size_t size = self->layout.width * self->layout.channels;
    float *restrict sums = memset(self->floats, 0, size * sizeof(float));
    for (size_t row = 0; row < count; row++) {
        const float *in = (const void *)self->taps[row];
        for (size_t i = 0; i < size; i++) sums[i] += in[i] * weights[row];
    }
}

static void store_floats(const exd_resizer *self, void *row) {
    const size_t count = self->layout.width * self->layout.channels;
    if (self->layout.type == EXD_SAMPLE_FLOAT) {
        memcpy(row, self->floats, count * sizeof(float));
        return;
    }
    for (size_t i = 0; i < count; i++) {
        float value = self->floats[i];
        if (self->weighs_by_alpha && i % 4 < 3 && self->floats[i | 3] > 0)
            value /= self->floats[i | 3];
        ((uint16_t *)row)[i] = (uint16_t)lrintf(fminf(fmaxf(value, 0), UINT16_MAX));
    }
}

/* ---- Rows of any type ---- */

static uint8_t *ring_row(const exd_resizer *self, size_t row) {
    return self->ring + row % self->y.stride * self->ring_row_size;
}

static void write_row(const exd_resizer *self, size_t y) {
    const size_t count = self->y.counts[y], size = exd_pixel_row_size(&self->layout);
    uint8_t *out = self->out + y * size;
    for (size_t i = 0; i < count; i++) self->taps[i] = ring_row(self, self->y.firsts[y] + i);
    self->taps[count] = self->taps[0];
    if (self->layout.type != EXD_SAMPLE_UINT8) {
        blend_floats(self, self->y.weights + y * self->y.stride, count);
        store_floats(self, out);
        return;
    }
    self->kernels->blend_rows(self->taps, self->y.integer_weights + y * self->y.stride, count, size,
                              out);
    if (self->weighs_by_alpha) exd_unpremultiply(out, self->layout.width);
}

void exd_resizer_add_row(exd_resizer *self, void *row) {
    void *filtered = ring_row(self, self->rows_in++);
    if (self->layout.type == EXD_SAMPLE_UINT8) {
        if (self->weighs_by_alpha) exd_premultiply(row, input_width(self));
        self->kernels->filter_row(&self->x, self->layout.channels, row, filtered);
    } else {
        load_floats(self, row);
        filter_floats(self, filtered);
    }
    const exd_filter *y = &self->y;
    while (self->rows_out < y->size &&
           y->firsts[self->rows_out] + y->counts[self->rows_out] <= self->rows_in)
        write_row(self, self->rows_out++);
}

bool exd_resizer_start(exd_resizer *self, const exd_box *box, size_t width, size_t height,
                       exd_arena *arena) {
    const exd_pixel_layout *layout = &self->layout;
    if (!exd_filter_init(&self->x, box->x, width, layout->width, box->is_flipped, arena) ||
        !exd_filter_init(&self->y, box->y, height, layout->height, false, arena))
        return false;
    const bool is_wide = layout->type != EXD_SAMPLE_UINT8;
    const size_t pixel_size = layout->channels * (is_wide ? sizeof(float) : 1);
    self->ring_row_size = exd_size_round_up(
        exd_size_round_up(layout->width, EXD_OUTPUT_GROUP) * pixel_size + EXD_ROW_SLACK,
        EXD_BLOCK_ALIGNMENT);
    self->ring = exd_arena_array(arena, self->y.stride, self->ring_row_size);
    self->taps = exd_arena_alloc(arena, self->y.stride + 1, sizeof *self->taps);
    self->floats = exd_arena_alloc(
        arena, is_wide ? exd_size_max(input_width(self), layout->width) : 0, pixel_size);
    return self->ring && self->taps && self->floats;
}
