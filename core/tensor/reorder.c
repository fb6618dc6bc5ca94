#include "tensor/reorder.h"

#include <string.h>

#include "base/index_sort.h"

static bool follows_in_order(const exd_values *indices, size_t index_count, size_t position) {
    for (size_t axis = 0; axis < index_count; axis++) {
        const int64_t *index = (const int64_t *)indices[axis].data + position;
        if (index[-1] != index[0]) return index[-1] < index[0];
    }
    return true;
}

static bool is_sorted(const exd_level *records, const exd_values *indices, size_t index_count) {
    for (size_t row = 0; row < records->count; row++) {
        const size_t end = exd_level_start(records, row + 1);
        for (size_t i = exd_level_start(records, row) + 1; i < end; i++) {
            if (!follows_in_order(indices, index_count, i)) return false;
        }
    }
    return true;
}

/* The order of all the values, and as much space again to sort it in. */
typedef struct ordering {
    exd_placed_index *items, *spare;
    size_t count;
} ordering;

static void sort_by(ordering *order, const int64_t *keys) {
    exd_placed_index *items = order->items;
    for (size_t i = 0; i < order->count; i++) items[i].index = (uint64_t)keys[items[i].position];
    order->items = exd_sort_indices(items, order->spare, order->count);
    if (order->items != items) order->spare = items;
}

static EXD_INLINE void gather(const uint8_t *from, size_t width, const ordering *order,
                              uint8_t *restrict to) {
    for (size_t i = 0; i < order->count; i++)
        memcpy(to + i * width, from + order->items[i].position * width, width);
}

/* Permutes into new arrays, because other features may read the same column. */
static bool permute(exd_values *values, const ordering *order, exd_output_limit *limit) {
    uint8_t *data = exd_output_limit_alloc(limit, exd_values_size(values), 1);
    if (!data) return false;
    const size_t width = exd_dtype_width(values->dtype);
    if (values->dtype == EXD_STRING) {
        int64_t *offsets = exd_output_limit_alloc(limit, values->count + 1, sizeof *offsets);
        if (!offsets) return false;
        offsets[0] = 0;
        for (size_t i = 0; i < values->count; i++) {
            const exd_span string = exd_values_string(values, order->items[i].position);
            memcpy(data + offsets[i], string.data, string.size);
            offsets[i + 1] = offsets[i] + (int64_t)string.size;
        }
        values->offsets = offsets;
    } else if (width == sizeof(int64_t)) { /* A constant width needs no call for each value. */
        gather(values->data, sizeof(int64_t), order, data);
    } else if (width == sizeof(float)) {
        gather(values->data, sizeof(float), order, data);
    } else {
        gather(values->data, width, order, data);
    }
    values->data = data;
    return true;
}

/* The whole batch is sorted at once, so that no branch depends on a row's length. Each sort is
 * stable, so the last axis goes first and the row last. */
static bool find_order(const exd_level *records, const exd_values *indices, size_t index_count,
                       exd_arena *scratch, ordering *order) {
    const size_t count = exd_level_start(records, records->count);
    exd_placed_index *items = exd_arena_alloc(scratch, count, 2 * sizeof *items);
    int64_t *row_numbers = items ? exd_arena_alloc(scratch, count, sizeof *row_numbers) : NULL;
    if (!row_numbers) return false;
    for (size_t row = 0, i = 0; row < records->count; row++) {
        for (const size_t end = exd_level_start(records, row + 1); i < end; i++) {
            items[i].position = i;
            row_numbers[i] = (int64_t)row;
        }
    }
    *order = (ordering){.items = items, .spare = items + count, .count = count};
    for (size_t axis = index_count; axis-- > 0;) sort_by(order, indices[axis].data);
    sort_by(order, row_numbers);
    return true;
}

bool exd_sort_by_index(exd_rows *rows, exd_values *indices, size_t index_count,
                       exd_output_limit *limit) {
    const exd_level *records = &rows->levels[0];
    if (is_sorted(records, indices, index_count)) return true;
    exd_arena scratch = {.account = limit->arena->account};
    ordering order;
    bool is_permuted = find_order(records, indices, index_count, &scratch, &order) &&
                       permute(&rows->values, &order, limit);
    for (size_t axis = 0; is_permuted && axis < index_count; axis++)
        is_permuted = permute(&indices[axis], &order, limit);
    exd_arena_clear(&scratch);
    return is_permuted;
}
