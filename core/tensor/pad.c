#include "tensor/pad.h"

#include "base/repeat.h"

typedef struct padding {
    const exd_level *records;
    size_t stride;     /* The values in one step. */
    size_t steps;      /* In a row, once padded. */
    size_t count;      /* Of values, once padded. */
    exd_values filler; /* What is repeated. A step is a whole number of these. */
} padding;

static padding padding_of(const exd_rows *rows, size_t steps) {
    static const uint8_t zero[EXD_MAX_DTYPE_WIDTH];
    static const int64_t empty[2];
    padding pad = {
        .records = &rows->levels[0],
        .stride = 1,
        .steps = steps,
        .filler = {.dtype = rows->values.dtype, .count = 1, .data = zero, .offsets = empty}};
    for (size_t i = 1; i < rows->depth; i++) pad.stride *= rows->levels[i].width;
    pad.count = exd_size_mul(pad.records->count, exd_size_mul(steps, pad.stride));
    if (rows->padding && exd_values_size(rows->padding) > 0) pad.filler = *rows->padding;
    return pad;
}

/* The bytes that so many missing values become. */
static size_t gap_size(const padding *pad, size_t count) {
    return exd_size_mul(pad->filler.count > 1 ? count / pad->filler.count : count,
                        exd_values_size(&pad->filler));
}

static size_t padded_data_size(const padding *pad, const exd_values *values) {
    return exd_size_add(exd_values_size(values), gap_size(pad, pad->count - values->count));
}

size_t exd_pad_size(const exd_rows *rows, size_t steps) {
    const padding pad = padding_of(rows, steps);
    if (pad.count == rows->values.count) return 0;
    const size_t offsets = rows->values.dtype == EXD_STRING ? pad.count : 0;
    return exd_size_add(exd_size_mul(offsets, sizeof(int64_t)),
                        padded_data_size(&pad, &rows->values));
}

static size_t byte_at(const exd_values *values, size_t index) {
    return values->offsets ? (size_t)values->offsets[index]
                           : index * exd_dtype_width(values->dtype);
}

/* Pads the first rows of numbers with one byte, and returns how many. Each call has the size of a
 * whole row, so no branch depends on a list's length. The next row overwrites the excess. */
static size_t pad_short_rows(const padding *pad, const exd_values *values, uint8_t filler,
                             uint8_t *out) {
    const size_t step_size = pad->stride * exd_dtype_width(values->dtype);
    const size_t row_size = pad->steps * step_size, total = exd_values_size(values);
    size_t row = 0;
    for (size_t from = 0; row + 1 < pad->records->count && from + row_size <= total; row++) {
        const size_t end = exd_level_start(pad->records, row + 1) * step_size;
        memcpy(out, (const uint8_t *)values->data + from, row_size);
        memset(out + (end - from), filler, row_size);
        out += row_size;
        from = end;
    }
    return row;
}

static void pad_data(const padding *pad, const exd_values *values, uint8_t *out) {
    enum { SHORT_ROW = 512 };
    const exd_span filler =
        exd_repeated_part((exd_span){pad->filler.data, exd_values_size(&pad->filler)});
    const size_t row_size = pad->steps * pad->stride * exd_dtype_width(values->dtype);
    const bool are_short = values->dtype != EXD_STRING && filler.size == 1 && row_size <= SHORT_ROW;
    size_t row = are_short ? pad_short_rows(pad, values, filler.data[0], out) : 0;
    for (out += row * row_size; row < pad->records->count; row++) {
        const size_t start = exd_level_start(pad->records, row) * pad->stride;
        const size_t end = exd_level_start(pad->records, row + 1) * pad->stride;
        const size_t from = byte_at(values, start);
        out = mempcpy(out, (const uint8_t *)values->data + from, byte_at(values, end) - from);
        const size_t gap = gap_size(pad, pad->steps * pad->stride - (end - start));
        exd_repeat(out, gap, filler);
        out += gap;
    }
}

/* Writes the ends of `count` strings that repeat the filler from `position` on. */
static void fill_offsets(const exd_values *filler, int64_t position, size_t count,
                         int64_t *restrict out) {
    const int64_t size = filler->offsets[filler->count];
    if (filler->count == 1) { /* This loop becomes vector stores. */
        for (size_t i = 0; i < count; i++) out[i] = position += size;
        return;
    }
    for (size_t done = 0; done < count; done += filler->count, position += size) {
        for (size_t i = 0; i < filler->count; i++)
            out[done + i] = position + filler->offsets[i + 1];
    }
}

static void pad_offsets(const padding *pad, const exd_values *values, int64_t *restrict out) {
    const size_t width = pad->steps * pad->stride;
    out[0] = 0;
    for (size_t row = 0; row < pad->records->count; row++, out += width) {
        const size_t start = exd_level_start(pad->records, row) * pad->stride;
        const size_t count = exd_level_start(pad->records, row + 1) * pad->stride - start;
        const int64_t *offsets = values->offsets + start;
        const int64_t shift = out[0] - offsets[0];
        for (size_t i = 1; i <= count; i++) out[i] = offsets[i] + shift;
        fill_offsets(&pad->filler, offsets[count] + shift, width - count, out + count + 1);
    }
}

bool exd_pad(const exd_rows *rows, size_t steps, exd_arena *arena, exd_values *values) {
    const padding plan = padding_of(rows, steps), *pad = &plan;
    *values = rows->values;
    if (pad->count == values->count) return true;
    /* Empty strings add only offsets. */
    const void *data = values->data;
    if (exd_values_size(&pad->filler) > 0) {
        uint8_t *padded = exd_arena_array(arena, padded_data_size(pad, values), 1);
        if (!padded) return false;
        pad_data(pad, values, padded);
        data = padded;
    }

    int64_t *offsets = NULL;
    if (values->dtype == EXD_STRING) {
        offsets = exd_arena_alloc(arena, pad->count + 1, sizeof *offsets);
        if (!offsets) return false;
        pad_offsets(pad, values, offsets);
    }
    *values =
        (exd_values){.dtype = values->dtype, .count = pad->count, .data = data, .offsets = offsets};
    return true;
}

const int64_t *exd_level_lengths(const exd_level *level, exd_arena *arena) {
    int64_t *lengths = exd_arena_array(arena, level->count, sizeof *lengths);
    for (size_t i = 0; lengths && i < level->count; i++)
        lengths[i] = level->offsets[i + 1] - level->offsets[i];
    return lengths;
}
