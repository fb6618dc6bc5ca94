#include "io/read/selection.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/index_sort.h"
#include "base/size.h"
#include "base/text.h"

enum { WINDOW = 64 };
enum { HASH_OF_INDICES = 1, HASH_OF_RANGES = 2, HASH_OF_SUBSET = 3 };

exd_error *exd_check_indices(const int64_t *indices, size_t count, uint64_t population) {
    for (size_t i = 0; i < count; i++) {
        if (indices[i] >= 0 && (uint64_t)indices[i] < population) continue;
        return exd_error_new(EXD_INVALID_REQUEST, "there is no index %" PRId64 " among %s",
                             indices[i], exd_count_text(population, "record").text);
    }
    return NULL;
}

uint64_t *exd_apportion(const double *weights, size_t count, uint64_t total) {
    uint64_t *firsts = calloc(count + 1, sizeof *firsts);
    if (!firsts) return NULL;
    double sum = 0, before = 0;
    for (size_t i = 0; i < count; i++) sum += weights[i];
    for (size_t i = 1; i < count; i++) {
        before += weights[i - 1];
        firsts[i] = exd_size_min((uint64_t)round(before / sum * (double)total), total);
    }
    firsts[count] = total;
    return firsts;
}

void exd_selection_clear(exd_selection *selection) {
    free(selection->indices);
    free(selection->ranges);
    *selection = (exd_selection){0};
}

/* ---- Indices ---- */

exd_error *exd_select_indices(const int64_t *indices, size_t count, uint64_t population,
                              exd_selection *out) {
    *out = (exd_selection){.count = count, .is_ascending = true, .hash = HASH_OF_INDICES};
    exd_error *error = exd_check_indices(indices, count, population);
    if (error) return error;
    out->indices = calloc(count + 1, sizeof *indices);
    if (!out->indices) return exd_error_out_of_memory();
    for (size_t i = 0; i < count; i++) {
        out->indices[i] = indices[i];
        out->is_ascending &= i == 0 || indices[i - 1] <= indices[i];
        out->hash = exd_mix(out->hash ^ (uint64_t)indices[i]);
    }
    return NULL;
}

/* ---- Ranges ---- */

/* Gives the first and last index of a range that is not empty. */
static exd_error *check_range(exd_index_range range, uint64_t population, int64_t ends[2]) {
    ends[0] = range.start;
    if (range.count > INT64_MAX || __builtin_mul_overflow(range.count - 1, range.step, &ends[1]) ||
        __builtin_add_overflow(range.start, ends[1], &ends[1]))
        return exd_error_new(EXD_INVALID_REQUEST, "a range goes beyond the largest index");
    return exd_check_indices(ends, 2, population);
}

exd_error *exd_select_ranges(const exd_index_range *ranges, size_t count, uint64_t population,
                             exd_selection *out) {
    *out = (exd_selection){
        .is_ascending = true, .hash = HASH_OF_RANGES, .ranges = calloc(count + 1, sizeof *ranges)};
    if (!out->ranges) return exd_error_out_of_memory();
    int64_t last = 0;
    for (size_t i = 0; i < count; i++) {
        const exd_index_range range = out->ranges[i] = ranges[i];
        if (range.count == 0) continue;
        int64_t ends[2] = {0};
        exd_error *error = check_range(range, population, ends);
        if (error) return error;
        out->count += range.count;
        out->is_ascending &= last <= ends[0] && ends[0] <= ends[1];
        out->hash = exd_mix(exd_mix(out->hash ^ (uint64_t)ends[0]) ^ (uint64_t)ends[1]);
        out->hash = exd_mix(out->hash ^ range.count);
        last = ends[1];
    }
    return NULL;
}

static int64_t index_in_ranges(const exd_index_range *range, uint64_t position) {
    for (; position >= range->count; range++) position -= range->count;
    return range->start + (int64_t)position * range->step;
}

/* ---- Subsets ---- */

void exd_select_subset(uint64_t population, uint64_t size, exd_prng prng, exd_selection out[2]) {
    exd_subset subset = {.population = population, .size = size, .key = exd_prng_next(&prng)};
    if (population > 0) subset.phase = exd_prng_below(&prng, population);
    for (size_t i = 0; i < 2; i++) {
        subset.is_complement = i == 1;
        out[i] = (exd_selection){.count = i == 1 ? population - size : size,
                                 .is_ascending = true,
                                 .hash = exd_mix(exd_mix(subset.key ^ size) ^ (HASH_OF_SUBSET + i)),
                                 .subset = subset};
    }
}

/* How many numbers were drawn before the start or the end of a window. */
static uint64_t drawn_before(const exd_subset *subset, uint64_t boundary) {
    return (uint64_t)(((__uint128_t)boundary * subset->size + subset->phase) / subset->population);
}

/* The first number of the window that holds a position. It inverts drawn_before(), whose complement
 * has the same form. */
static uint64_t window_start(const exd_subset *subset, uint64_t position) {
    const uint64_t population = subset->population;
    const uint64_t size = subset->is_complement ? population - subset->size : subset->size;
    const uint64_t phase = subset->is_complement ? population - 1 - subset->phase : subset->phase;
    return (uint64_t)(((__uint128_t)(position + 1) * population - phase - 1) / size) / WINDOW *
           WINDOW;
}

/* Sets `count` of the low `width` bits at random, by Floyd's algorithm. */
static uint64_t draw_bits(exd_prng prng, uint64_t width, uint64_t count) {
    uint64_t bits = 0;
    for (uint64_t top = width - count; top < width; top++) {
        const uint64_t drawn = exd_prng_below(&prng, top + 1);
        bits |= UINT64_C(1) << (bits >> drawn & 1 ? top : drawn);
    }
    return bits;
}

/* The selected numbers of one window that remain from `position` on. */
typedef struct window {
    uint64_t start, bits;
    uint64_t position, end_position;
} window;

static window window_at(const exd_subset *subset, uint64_t position) {
    const uint64_t start = window_start(subset, position);
    const uint64_t width = exd_size_min(WINDOW, subset->population - start);
    const uint64_t before = drawn_before(subset, start);
    const uint64_t count = drawn_before(subset, start + width) - before;
    /* Whichever side is smaller takes fewer draws. */
    const bool draws_rest = count > width / 2;
    const exd_prng prng = {.state = exd_mix(subset->key ^ start)};
    const uint64_t bits = draw_bits(prng, width, draws_rest ? width - count : count);
    const uint64_t first = subset->is_complement ? start - before : before;
    return (window){.start = start,
                    .bits = draws_rest == subset->is_complement ? bits : ~bits,
                    .position = first,
                    .end_position = first + (subset->is_complement ? width - count : count)};
}

static void apply_subset(const exd_subset *subset, int64_t *positions, size_t count) {
    window current = {0};
    for (size_t i = 0; i < count; i++) {
        const uint64_t position = (uint64_t)positions[i];
        if (position < current.position || position >= current.end_position)
            current = window_at(subset, position);
        for (; current.position < position; current.position++) current.bits &= current.bits - 1;
        positions[i] = (int64_t)current.start + __builtin_ctzll(current.bits);
    }
}

/* ---- Any selection ---- */

void exd_selection_apply(const exd_selection *selection, int64_t *positions, size_t count) {
    if (selection->indices) {
        for (size_t i = 0; i < count; i++) positions[i] = selection->indices[positions[i]];
    } else if (selection->ranges) {
        for (size_t i = 0; i < count; i++)
            positions[i] = index_in_ranges(selection->ranges, (uint64_t)positions[i]);
    } else {
        apply_subset(&selection->subset, positions, count);
    }
}

/* ---- Sorting ---- */

int64_t *exd_sort_positions(const int64_t *indices, size_t count) {
    exd_placed_index *items = calloc(count + 1, 2 * sizeof *items);
    int64_t *positions = items ? calloc(count + 1, sizeof *positions) : NULL;
    if (positions) {
        for (size_t i = 0; i < count; i++)
            items[i] = (exd_placed_index){.index = (uint64_t)indices[i], .position = i};
        const exd_placed_index *sorted = exd_sort_indices(items, items + count, count);
        for (size_t i = 0; i < count; i++) positions[i] = (int64_t)sorted[i].position;
    }
    free(items);
    return positions;
}
