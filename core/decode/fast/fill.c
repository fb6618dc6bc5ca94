/* Chooses among the fast paths of filling. The general path gets the rows that they decline. */
#include "decode/fast/fill.h"

#include "spec/conversion.h"

/* Drops the first `count` records, and says whether any is left. */
static bool advance(exd_column_slice *slice, size_t count) {
    if (count == slice->count) return false;
    slice->found >>= count;
    slice->cells += count;
    slice->records += count;
    slice->row += count;
    slice->count -= count;
    return true;
}

static bool fill_row(const exd_slot *slot, exd_column *column, const exd_column_slice *slice,
                     size_t index) {
    exd_fill_fault fault;
    return exd_fill(slot, column, slice->row + index, exd_slice_cell(slice, index),
                    slice->read_varints, slice->converter, &fault);
}

/* The bytes of a column for each byte of Features like this one, with some to spare. */
static size_t growth_of(exd_stored_type type, exd_span sample) {
    enum { MOST_SAMPLED = 256 };
    if (type != EXD_STORED_INT64 || sample.size == 0) return 1;
    sample.size = exd_size_min(sample.size, MOST_SAMPLED);
    return 1 + sizeof(int64_t) * exd_count_varints(sample) / sample.size;
}

/* Reserves what the first slice's rows are likely to need. Otherwise a column would double many
 * times in its first chunk, each time by the general path. */
EXD_NOINLINE static void expect_rows(const exd_slot *slot, exd_column *column,
                                     const exd_column_slice *slice) {
    const bool is_string = slot->type == EXD_STORED_STRING;
    const bool is_fixed = slot->layout == EXD_LAYOUT_FIXED;
    if (is_fixed && !is_string) return;
    /* A short string has an offset of eight bytes. A large cell is more likely to hold a few long
     * strings than many short ones. */
    enum { OFFSET_GROWTH = 2, LARGE_CELL = 1024, MOST_SIZE = 256 * 1024, FEW_SLICES = 4 };
    size_t size = 0, offsets_size = 0;
    exd_span largest = {0};
    for (exd_row_set rows = slice->found; rows; rows = exd_later_rows(rows)) {
        const exd_span cell = exd_cell_value(slice->cells[exd_first_row(rows)]).bytes;
        size = exd_size_min(size + cell.size, MOST_SIZE);
        offsets_size += OFFSET_GROWTH * exd_size_min(cell.size, LARGE_CELL);
        if (cell.size > largest.size) largest = cell;
    }
    /* In a batch of a few slices, growing after the first would copy much of the column. */
    const size_t slices = (slice->batch_rows + slice->count - 1) / slice->count;
    const size_t times = slices <= FEW_SLICES ? slices : 1;
    exd_buffer_expect(&column->data,
                      times * size * growth_of(slot->type, largest) + EXD_COLUMN_SLACK);
    if (is_string && !is_fixed) exd_buffer_expect(&column->string_offsets, times * offsets_size);
    if (slot->layout == EXD_LAYOUT_STEPS)
        exd_buffer_expect(&column->step_offsets, times * offsets_size);
    if (slot->layout == EXD_LAYOUT_SPARSE)
        exd_buffer_expect(&column->listed_rows,
                          times * exd_row_count(slice->found) * sizeof(exd_listed_row));
}

static bool make_room(exd_buffer *buffer, size_t size) {
    const size_t capacity = buffer->capacity;
    if (size > exd_buffer_available(buffer))
        exd_buffer_expect(buffer, exd_size_max(size, capacity));
    return buffer->capacity > capacity;
}

/* The general path is several times as slow on a long row of strings or steps. So this reserves the
 * most that the slice's first row can need, and says whether the fast paths should try it again. */
EXD_NOINLINE static bool make_room_for_row(const exd_slot *slot, exd_column *column,
                                           const exd_column_slice *slice) {
    enum { SHORTEST = 512, LONGEST = 1 << 20, LEAST_ITEM = 2 };
    const bool is_string = slot->type == EXD_STORED_STRING;
    const bool has_steps = slot->layout == EXD_LAYOUT_STEPS;
    const size_t size = exd_slice_cell(slice, 0).size;
    if (size < SHORTEST || size > LONGEST || slot->layout == EXD_LAYOUT_FIXED ||
        !(is_string || has_steps))
        return false;
    const size_t offsets_size = size / LEAST_ITEM * sizeof(int64_t);
    const size_t data_size = slot->type == EXD_STORED_INT64 ? size * sizeof(int64_t) : size;
    bool has_grown = make_room(&column->data, data_size + EXD_COLUMN_SLACK);
    if (is_string) has_grown |= make_room(&column->string_offsets, offsets_size);
    if (has_steps) has_grown |= make_room(&column->step_offsets, offsets_size);
    return has_grown;
}

static bool fill_stored(const exd_slot *slot, exd_column *column, exd_column_slice *slice) {
    if (slice->row == 0 && slice->count > 1) expect_rows(slot, column, slice);
    for (;;) {
        if (!advance(slice, exd_fill_scalars(slot, column, slice))) return true;
        if (exd_joining_pays(slot, slice) &&
            !advance(slice, exd_fill_int_lists(slot, column, slice)))
            return true;
        if (!advance(slice, exd_fill_lists(slot, column, slice))) return true;
        if (make_room_for_row(slot, column, slice)) continue;
        if (!fill_row(slot, column, slice, 0)) return false;
        if (!advance(slice, 1)) return true;
    }
}

/* ---- Casts ---- */

/* The records at the front of a slice whose numbers will fit the cache. There is at least one. */
static exd_column_slice front_to_stage(const exd_slot *slot, const exd_column_slice *slice) {
    enum { MOST_BYTES = 16 * EXD_KIB };
    const size_t default_size = slot->layout == EXD_LAYOUT_FIXED ? slot->width : 0;
    exd_column_slice front = *slice;
    front.row = front.count = 0;
    for (size_t size = 0; front.count < slice->count && size < MOST_BYTES; front.count++)
        size += exd_cell_value(exd_slice_cell(slice, front.count)).bytes.size + default_size;
    front.found &= exd_rows_before(front.count);
    front.batch_rows = front.count;
    return front;
}

/* The rows take the fast paths to a column of the stored type, and are then cast at once. */
static bool stage_and_cast(const exd_slot *slot, exd_column *column, size_t row,
                           exd_column_slice front) {
    exd_slot stored = *slot;
    stored.is_converted = false;
    stored.default_value = &slot->feature->default_value;
    exd_converter *converter = front.converter;
    exd_account *account = converter->staging.account;
    int64_t row_offsets[EXD_CHUNK_RECORDS + 1], step_offsets[2048];
    uint8_t present[EXD_CHUNK_RECORDS];
    exd_listed_row listed[EXD_CHUNK_RECORDS + 1];
    exd_column staged = {.dtype = exd_stored_dtype(slot->type),
                         .layout = slot->layout,
                         .width = slot->width,
                         .value_size = exd_stored_width(slot->type),
                         .data = converter->staging,
                         .step_offsets = exd_buffer_in(step_offsets, sizeof step_offsets, account),
                         .listed_rows = exd_buffer_in(listed, sizeof listed, account),
                         .row_offsets = row_offsets,
                         .present = present};
    row_offsets[0] = step_offsets[0] = 0;
    staged.step_offsets.size = sizeof *step_offsets;

    const size_t count = front.count;
    const bool is_filled = exd_buffer_reserve(&staged.data, EXD_COLUMN_SLACK) &&
                           fill_stored(&stored, &staged, &front) &&
                           exd_column_append_offsets(column, row, &staged, count);
    const exd_cast_source numbers = {.dtype = exd_feature_cast_from(slot->feature),
                                     .data = staged.data.data,
                                     .count = exd_column_value_count(&staged)};
    converter->staging = staged.data;
    converter->staging.size = 0;
    exd_buffer_clear(&staged.step_offsets);
    exd_buffer_clear(&staged.listed_rows);
    return is_filled && exd_append_cast(converter, numbers, column->dtype, &column->data);
}

static bool fill_and_cast(const exd_slot *slot, exd_column *column, exd_column_slice *slice) {
    exd_column_slice front;
    do {
        front = front_to_stage(slot, slice);
        if (!stage_and_cast(slot, column, slice->row, front)) return false;
    } while (advance(slice, front.count));
    return true;
}

/* ---- Arrays in strings ---- */

static bool fill_arrays(const exd_slot *slot, exd_column *column, exd_column_slice *slice) {
    exd_cell model;
    do {
        model = exd_slice_cell(slice, 0);
        if (!fill_row(slot, column, slice, 0)) return false;
    } while (advance(slice, 1) && advance(slice, exd_fill_arrays_like(model, slot, column, slice)));
    return true;
}

EXD_NOINLINE static bool fill_converted(const exd_slot *slot, exd_column *column,
                                        exd_column_slice *slice) {
    if (slot->type != EXD_STORED_STRING) return fill_and_cast(slot, column, slice);
    if (slot->layout == EXD_LAYOUT_FIXED && slot->width == 1 && slot->value_size > 0)
        return fill_arrays(slot, column, slice);
    const bool skips_missing = slot->layout == EXD_LAYOUT_SPARSE;
    exd_row_set rows = skips_missing ? slice->found : exd_rows_before(slice->count);
    for (; rows; rows = exd_later_rows(rows)) {
        if (!fill_row(slot, column, slice, exd_first_row(rows))) return false;
    }
    return true;
}

bool exd_fill_slice(const exd_slot *slot, exd_column *column, exd_column_slice *slice) {
    if (EXD_UNLIKELY(slot->is_converted)) return fill_converted(slot, column, slice);
    return fill_stored(slot, column, slice);
}
