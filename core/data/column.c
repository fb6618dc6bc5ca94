#include "data/column.h"

#include "base/size.h"
#include "base/text.h"

/* How many listed rows come before `row`. Only the latest rows are ever asked about. */
static size_t listed_before(const exd_column *column, size_t row) {
    exd_listed_rows listed = exd_column_listed_rows(column);
    while (listed.count > 0 && (size_t)listed.data[listed.count - 1].row >= row) listed.count--;
    return listed.count;
}

static size_t first_value(const exd_column *column, size_t row) {
    if (column->layout == EXD_LAYOUT_FIXED) return row * column->width;
    if (column->layout == EXD_LAYOUT_SPARSE) {
        const size_t count = listed_before(column, row);
        return count > 0 ? (size_t)exd_column_listed_rows(column).data[count - 1].end : 0;
    }
    const int64_t item = column->row_offsets[row];
    return (size_t)(column->layout == EXD_LAYOUT_STEPS ? exd_offsets(&column->step_offsets)[item]
                                                       : item);
}

size_t exd_column_row_size(const exd_column *column, size_t row) {
    const size_t begin = first_value(column, row), end = first_value(column, row + 1);
    size_t size = (end - begin) * (column->value_size ? column->value_size : sizeof(int64_t));
    if (column->value_size == 0) {
        const int64_t *offsets = exd_offsets(&column->string_offsets);
        size += (size_t)(offsets[end] - offsets[begin]);
    }
    if (column->layout == EXD_LAYOUT_STEPS)
        size += (size_t)(column->row_offsets[row + 1] - column->row_offsets[row]) * sizeof(int64_t);
    return size;
}

bool exd_column_is_text_from(const exd_column *column, size_t row) {
    if (column->dtype != EXD_STRING) return true;
    const exd_values values = exd_column_values(column);
    for (size_t i = first_value(column, row); i < values.count; i++)
        if (!exd_utf8_is_valid(exd_values_string(&values, i))) return false;
    return true;
}

/* Writes the ends of `count` items that have these offsets, moved on by `start`. */
static void shift_ends(const int64_t *offsets, size_t count, size_t start, int64_t *restrict ends) {
    for (size_t i = 0; i < count; i++) ends[i] = (int64_t)start + offsets[i + 1];
}

static bool append_ends(exd_buffer *to, const int64_t *offsets, size_t count, size_t start) {
    if (!exd_buffer_reserve(to, count * sizeof(int64_t))) return false;
    shift_ends(offsets, count, start, exd_buffer_end(to));
    to->size += count * sizeof(int64_t);
    return true;
}

bool exd_column_append(exd_column *column, const exd_values *values) {
    if (values->count == 0) return true;
    return (column->value_size > 0 || append_ends(&column->string_offsets, values->offsets,
                                                  values->count, column->data.size)) &&
           exd_buffer_append(&column->data, values->data, exd_values_size(values));
}

static bool append_listed(exd_buffer *to, exd_listed_rows from, size_t row, size_t start) {
    if (!exd_buffer_reserve(to, from.count * sizeof *from.data)) return false;
    exd_listed_row *listed = exd_buffer_end(to);
    for (size_t i = 0; i < from.count; i++)
        listed[i] =
            (exd_listed_row){from.data[i].row + (int64_t)row, from.data[i].end + (int64_t)start};
    to->size += from.count * sizeof *listed;
    return true;
}

bool exd_column_append_offsets(exd_column *column, size_t row, const exd_column *from,
                               size_t count) {
    if (column->layout == EXD_LAYOUT_FIXED) return true;
    const size_t start = exd_column_value_count(column);
    if (column->layout == EXD_LAYOUT_SPARSE)
        return append_listed(&column->listed_rows, exd_column_listed_rows(from), row, start);
    memcpy(column->present + row, from->present, count);
    int64_t *row_offsets = column->row_offsets + row;
    shift_ends(from->row_offsets, count, (size_t)row_offsets[0], row_offsets + 1);
    return column->layout == EXD_LAYOUT_LIST ||
           append_ends(&column->step_offsets, exd_offsets(&from->step_offsets),
                       exd_offsets_item_count(&from->step_offsets), start);
}

/* Keeps `count` items, and returns where the last one ends. */
static size_t truncate_offsets(exd_buffer *offsets, size_t count) {
    offsets->size = (count + 1) * sizeof(int64_t);
    return (size_t)exd_offsets(offsets)[count];
}

void exd_column_keep_values(exd_column *column, size_t count) {
    column->data.size = column->value_size ? count * column->value_size
                                           : truncate_offsets(&column->string_offsets, count);
}

void exd_column_truncate(exd_column *column, size_t rows) {
    const size_t count = first_value(column, rows);
    if (column->layout == EXD_LAYOUT_SPARSE)
        column->listed_rows.size = listed_before(column, rows) * sizeof(exd_listed_row);
    if (column->layout == EXD_LAYOUT_STEPS)
        truncate_offsets(&column->step_offsets, (size_t)column->row_offsets[rows]);
    exd_column_keep_values(column, count);
}

static void reserve_growth(exd_buffer *buffer, double factor) {
    const double largest_guess = (double)EXD_GIB;
    const double guess = (double)buffer->size * factor;
    if (guess <= (double)buffer->capacity || guess > largest_guess) return;
    exd_buffer_expect(buffer, (size_t)(guess * 1.25) - buffer->size);
}

void exd_column_reserve_growth(exd_column *column, double factor) {
    const bool count_is_known = column->layout == EXD_LAYOUT_FIXED;
    if (column->value_size == 0 || !count_is_known) reserve_growth(&column->data, factor);
    if (column->value_size == 0 && !count_is_known) reserve_growth(&column->string_offsets, factor);
    if (column->layout == EXD_LAYOUT_SPARSE) reserve_growth(&column->listed_rows, factor);
    if (column->layout == EXD_LAYOUT_STEPS) reserve_growth(&column->step_offsets, factor);
}

static void clear(exd_buffer *buffer) {
    if (!buffer->is_borrowed) exd_buffer_clear(buffer);
}

void exd_column_clear(exd_column *column) {
    clear(&column->data);
    if (column->value_size == 0) clear(&column->string_offsets);
    if (column->layout == EXD_LAYOUT_SPARSE) clear(&column->listed_rows);
    if (column->layout == EXD_LAYOUT_STEPS) clear(&column->step_offsets);
}
