/* The fast path for one value in a row or step, the commonest feature of all. It visits only the
 * records that have the key, so that a missing one is no branch. */
#include "decode/fast/fill.h"

/* One float is always the same eight bytes: 12 06 0a 04, then the value. */
static EXD_INLINE bool read_float(exd_cell cell, uint8_t *out) {
    if (cell.size != 8 || exd_load32(cell.data) != EXD_SEGMENT_HEADER(EXD_TAG_2, 4)) return false;
    memcpy(out, cell.data + 4, sizeof(float));
    return true;
}

/* One int64 of n bytes is 1a <n+2> 0a <n>, then n - 1 bytes that continue and one that ends. */
#define INT64_HEADER(n) EXD_SEGMENT_HEADER(EXD_TAG_3, n)
#define INT64_FORM(n)                                                                              \
    { INT64_HEADER(n), 64 - 8 * (n) }

static const struct int64_form {
    uint32_t header;
    uint32_t shift; /* Leaves the varint of the word that ends with it. */
} int64_forms[] = {INT64_FORM(1), INT64_FORM(2), INT64_FORM(3), INT64_FORM(4),
                   INT64_FORM(5), INT64_FORM(6), INT64_FORM(7), INT64_FORM(8)};

/* Of the word that ends with a varint, the bits that are not as they should be. */
static EXD_INLINE uint64_t wrong_high_bits(uint64_t word) {
    return (word & EXD_HIGH_BITS) ^ EXD_HIGH_BITS >> 8;
}

static EXD_INLINE bool read_int64(bool has_fast_pext, exd_cell cell, uint8_t *out) {
    const size_t size = cell.size - 4;
    int64_t value;
    if (EXD_LIKELY(size - 1 < EXD_COUNT_OF(int64_forms))) {
        const struct int64_form *form = &int64_forms[size - 1];
        const uint64_t word = exd_load64(cell.data + cell.size - 8);
        if (exd_load32(cell.data) != form->header || wrong_high_bits(word) >> form->shift)
            return false;
        value = (int64_t)exd_join_septets_with(has_fast_pext, word >> form->shift);
    } else if (size == 9 || size == 10) { /* A hash, or a negative number. */
        if (exd_load32(cell.data) != INT64_HEADER(size) || !(cell.data[4] & cell.data[5] & 0x80) ||
            wrong_high_bits(exd_load64(cell.data + cell.size - 8)))
            return false;
        value = exd_varint_before(cell.data + cell.size, size);
    } else {
        return false;
    }
    memcpy(out, &value, sizeof value);
    return true;
}

static EXD_INLINE bool read_number(exd_stored_type type, bool has_fast_pext, exd_cell cell,
                                   uint8_t *out) {
    return type == EXD_STORED_FLOAT ? read_float(cell, out) : read_int64(has_fast_pext, cell, out);
}

/* Reads the numbers of `rows` until one is declined, and returns the rows that are left. */
static EXD_INLINE exd_row_set read_numbers(exd_stored_type type, bool has_fast_pext,
                                           const exd_cell *cells, exd_row_set rows, bool is_packed,
                                           uint8_t *out) {
    const size_t width = exd_stored_width(type);
    if (rows == UINT64_MAX) { /* A full chunk needs no search for the next row. */
#pragma GCC unroll 4
        for (size_t i = 0; i < EXD_CHUNK_RECORDS; i++) {
            if (EXD_UNLIKELY(!read_number(type, has_fast_pext, cells[i], out + i * width)))
                return rows & ~exd_rows_before(i);
        }
        return 0;
    }
    for (size_t count = 0; rows; rows = exd_later_rows(rows), count++) {
        const size_t i = exd_first_row(rows);
        uint8_t *target = out + (is_packed ? count : i) * width;
        if (EXD_UNLIKELY(!read_number(type, has_fast_pext, cells[i], target))) break;
    }
    return rows;
}

static EXD_INLINE size_t fill_fixed(exd_stored_type type, bool has_fast_pext, const exd_slot *slot,
                                    exd_buffer *data, const exd_column_slice *slice) {
    const size_t width = exd_stored_width(type);
    size_t count = slot->is_required ? exd_slice_count_found(slice) : slice->count;
    if (exd_buffer_available(data) < count * width) return 0;
    uint8_t *out = exd_buffer_end(data);
    const exd_row_set found = slice->found & exd_rows_before(count);
    if (found != exd_rows_before(count)) {
        uint8_t value[sizeof(int64_t)];
        memcpy(value, slot->feature->default_value.data, width);
        for (size_t i = 0; i < count; i++) memcpy(out + i * width, value, width);
    }
    const exd_row_set left = read_numbers(type, has_fast_pext, slice->cells, found, false, out);
    if (left) count = exd_first_row(left);
    data->size += count * width;
    return count;
}

static EXD_INLINE size_t fill_sparse(exd_stored_type type, bool has_fast_pext, exd_column *column,
                                     const exd_column_slice *slice) {
    const size_t width = exd_stored_width(type);
    int64_t end = (int64_t)(column->data.size / width);
    /* The rows so far tell whether to expect lists. */
    if ((size_t)end > exd_column_listed_rows(column).count) return 0;
    const size_t capacity =
        exd_size_min(exd_buffer_available(&column->data) / width,
                     exd_buffer_available(&column->listed_rows) / sizeof(exd_listed_row));
    if (capacity < slice->count && capacity < exd_row_count(slice->found)) return 0;

    const exd_row_set left = read_numbers(type, has_fast_pext, slice->cells, slice->found, true,
                                          exd_buffer_end(&column->data));
    exd_listed_row *listed = exd_buffer_end(&column->listed_rows);
    for (exd_row_set rows = slice->found ^ left; rows; rows = exd_later_rows(rows))
        *listed++ = (exd_listed_row){(int64_t)(slice->row + exd_first_row(rows)), ++end};
    column->listed_rows.size = (size_t)((uint8_t *)listed - column->listed_rows.data);
    column->data.size = (size_t)end * width;
    return left ? exd_first_row(left) : slice->count;
}

static EXD_INLINE size_t fill_numbers(exd_stored_type type, bool has_fast_pext,
                                      const exd_slot *slot, exd_column *column,
                                      const exd_column_slice *slice) {
    if (slot->layout == EXD_LAYOUT_SPARSE) return fill_sparse(type, has_fast_pext, column, slice);
    return fill_fixed(type, has_fast_pext, slot, &column->data, slice);
}

static size_t fill_strings(const exd_slot *slot, exd_column *restrict column,
                           const exd_column_slice *restrict slice) {
    const bool has_empty_default = !slot->is_required && slot->default_string_size == 0;
    size_t count = has_empty_default ? slice->count : exd_slice_count_found(slice);
    if (exd_buffer_available(&column->string_offsets) < count * sizeof(int64_t)) return 0;
    int64_t *ends = exd_buffer_end(&column->string_offsets);
    exd_row_set rows = slice->found & exd_rows_before(count);
    const bool has_gaps = rows != exd_rows_before(count);
    if (has_gaps) memset(ends, 0, count * sizeof *ends);

    exd_buffer data = column->data;
    for (; rows; rows = exd_later_rows(rows)) {
        const size_t i = exd_first_row(rows);
        exd_span text;
        if (EXD_UNLIKELY(!exd_take_short_segment(slice->cells[i], EXD_TAG_1, &text) ||
                         text.size + EXD_COLUMN_SLACK > exd_buffer_available(&data))) {
            count = i;
            break;
        }
        exd_copy_bytes(exd_buffer_end(&data), text, exd_slice_record_end(slice, i));
        data.size += text.size;
        ends[i] = (int64_t)data.size;
    }
    if (has_gaps) exd_close_gaps(ends - 1, count);
    column->data.size = data.size;
    column->string_offsets.size += count * sizeof *ends;
    return count;
}

size_t exd_fill_scalars(const exd_slot *restrict slot, exd_column *restrict column,
                        const exd_column_slice *restrict slice) {
    const bool is_fixed = slot->layout == EXD_LAYOUT_FIXED && slot->width == 1;
    if (slot->type == EXD_STORED_STRING) return is_fixed ? fill_strings(slot, column, slice) : 0;
    if (!is_fixed && slot->layout != EXD_LAYOUT_SPARSE) return 0;
    if (slot->type == EXD_STORED_FLOAT)
        return fill_numbers(EXD_STORED_FLOAT, false, slot, column, slice);
    if (slice->has_fast_pext) return fill_numbers(EXD_STORED_INT64, true, slot, column, slice);
    return fill_numbers(EXD_STORED_INT64, false, slot, column, slice);
}

/* ---- Steps ---- */

static EXD_INLINE size_t take_steps(exd_stored_type type, bool has_fast_pext, exd_span *list,
                                    exd_step_space to) {
    enum { HEADER = 2 };
    exd_span rest = *list;
    const size_t most = exd_size_min(to.most_values, to.most_steps);
    size_t count = 0;
    for (; count < most && rest.size > HEADER && rest.data[0] == EXD_TAG_1; count++) {
        const exd_cell step = {rest.data + HEADER, rest.data[1]};
        if (step.size > rest.size - HEADER ||
            !read_number(type, has_fast_pext, step, to.values + count * exd_stored_width(type)))
            break;
        exd_span_advance(&rest, HEADER + step.size);
        to.ends[count] = (int64_t)(to.first + count + 1);
    }
    *list = rest;
    return count;
}

size_t exd_take_scalar_steps(exd_stored_type type, bool has_fast_pext, exd_span *list,
                             const exd_step_space *to) {
    if (type == EXD_STORED_FLOAT) return take_steps(EXD_STORED_FLOAT, false, list, *to);
    if (has_fast_pext) return take_steps(EXD_STORED_INT64, true, list, *to);
    return take_steps(EXD_STORED_INT64, false, list, *to);
}
