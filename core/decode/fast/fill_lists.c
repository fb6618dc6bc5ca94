/* The fast path for lists of values. One loop, inlined for each type and layout, takes Features
 * that are a single list. It works on a cursor held in registers, and a row counts only once the
 * cursor is written back, so declining it leaves nothing to undo. */
#include "decode/fast/fill.h"

#define DECLINED SIZE_MAX

_Static_assert(DECLINED == EXD_BAD_VARINTS, "bad varints are declined");

/* Where a column ends. */
typedef struct cursor {
    size_t size;   /* Of the data, in bytes. */
    size_t values; /* The count. */
    size_t steps;
} cursor;

/* What stays the same through a slice. */
typedef struct target {
    exd_stored_type type;
    uint8_t *data;
    size_t capacity;
    int64_t *string_ends;
    size_t string_capacity;
    int64_t *step_ends;
    size_t step_capacity;
    exd_varint_reader read_varints;
    bool joins_varints, has_fast_pext;
    bool has_tiny_strings; /* Most of those so far would fit half of a short copy. */
} target;

static EXD_INLINE bool has_capacity(const target *to, const cursor *at, size_t size) {
    return size + EXD_COLUMN_SLACK <= to->capacity - at->size;
}

static EXD_INLINE void append_bytes(const target *to, cursor *at, exd_span bytes,
                                    const uint8_t *record_end) {
    exd_copy_bytes(to->data + at->size, bytes, record_end);
    at->size += bytes.size;
}

/* Appends one string, or packed numbers, and returns the count of values. */
static EXD_INLINE size_t append_segment(const target *to, cursor *at, exd_span segment,
                                        const uint8_t *record_end) {
    size_t count = 1;
    if (to->type == EXD_STORED_STRING) {
        if (!has_capacity(to, at, segment.size) || at->values == to->string_capacity)
            return DECLINED;
        append_bytes(to, at, segment, record_end);
        to->string_ends[at->values] = (int64_t)at->size;
    } else if (to->type == EXD_STORED_FLOAT) {
        if (!has_capacity(to, at, segment.size) || segment.size % sizeof(float) != 0)
            return DECLINED;
        append_bytes(to, at, segment, record_end);
        count = segment.size / sizeof(float);
    } else {
        /* Capacity for a value from every byte saves counting them first. */
        if (!has_capacity(to, at, segment.size * sizeof(int64_t))) return DECLINED;
        int64_t *out = (int64_t *)(void *)(to->data + at->size);
        count = to->read_varints(segment, out);
        if (count == EXD_BAD_VARINTS) return DECLINED;
        at->size += count * sizeof(int64_t);
    }
    at->values += count;
    return count;
}

/* Takes strings of up to `longest` bytes from the front of a list. It works out once how far it
 * may go, so that only the last string can pass the list's end, and then it declines. */
static EXD_INLINE bool append_short_strings(const target *to, cursor *at, size_t longest,
                                            exd_span *list, const uint8_t *record_end) {
    enum { HEADER = 2 };
    const size_t readable = (size_t)(record_end - list->data);
    if (readable < HEADER + longest || !has_capacity(to, at, list->size)) return true;
    const size_t most = exd_size_min(exd_size_min(list->size, readable - (HEADER + longest)),
                                     HEADER * (to->string_capacity - at->values));
    const uint8_t *next = list->data;
    for (const uint8_t *const end = next + most; next < end;) {
        const size_t size = next[1];
        if (EXD_UNLIKELY(next[0] != EXD_TAG_1 || size > longest)) break;
        next += HEADER;
        /* Each string waits for the size of the one before. This keeps that to one addition. */
        __asm__("" : "+r"(next));
        memcpy(to->data + at->size, next, longest);
        next += size;
        at->size += size;
        to->string_ends[at->values++] = (int64_t)at->size;
    }
    const size_t taken = (size_t)(next - list->data);
    if (taken > list->size) return false;
    exd_span_advance(list, taken);
    return true;
}

static EXD_INLINE bool append_unpacked(const target *to, cursor *at, exd_span list,
                                       const uint8_t *record_end) {
    const size_t value_size = exd_stored_width(to->type);
    if (!has_capacity(to, at, list.size / 2 * value_size)) return false;
    const size_t count = exd_take_unpacked(to->type, &list, record_end, to->data + at->size);
    at->size += count * value_size;
    at->values += count;
    return list.size == 0;
}

static EXD_INLINE bool append_segments(const target *to, cursor *at, exd_span list,
                                       const uint8_t *record_end) {
    while (list.size > 0) {
        if (to->type == EXD_STORED_STRING && list.size > 1 && list.data[1] <= EXD_SHORT_COPY) {
            if (!(to->has_tiny_strings
                      ? append_short_strings(to, at, EXD_SHORT_COPY / 2, &list, record_end)
                      : append_short_strings(to, at, EXD_SHORT_COPY, &list, record_end)))
                return false;
            if (list.size == 0) break;
        }
        exd_span segment;
        if (!exd_take_canonical(&list, EXD_TAG_1, &segment))
            return to->type != EXD_STORED_STRING && append_unpacked(to, at, list, record_end);
        if (append_segment(to, at, segment, record_end) == DECLINED) return false;
    }
    return true;
}

/* Appends the values of a Feature and returns their count. One with no kind has none. */
static EXD_INLINE size_t append_feature(const target *to, cursor *at, exd_span feature,
                                        const uint8_t *record_end) {
    const uint8_t tag = to->type == EXD_STORED_STRING  ? EXD_TAG_1
                        : to->type == EXD_STORED_FLOAT ? EXD_TAG_2
                                                       : EXD_TAG_3;
    exd_span segment;
    if (exd_take_short_segment(feature, tag, &segment))
        return append_segment(to, at, segment, record_end);

    if (feature.size > 0 && !exd_unwrap_canonical(&feature, tag)) return DECLINED;
    const size_t before = at->values;
    return append_segments(to, at, feature, record_end) ? at->values - before : DECLINED;
}

static EXD_INLINE bool append_default(const target *to, cursor *at, const exd_values *values) {
    const size_t size = exd_values_size(values);
    if (values->count == 0 || !has_capacity(to, at, size)) return false;
    if (to->type == EXD_STORED_STRING) {
        if (values->count > to->string_capacity - at->values) return false;
        for (size_t i = 0; i < values->count; i++)
            to->string_ends[at->values + i] = (int64_t)at->size + values->offsets[i + 1];
    }
    if (size > 0) memcpy(to->data + at->size, values->data, size);
    at->size += size;
    at->values += values->count;
    return true;
}

/* Takes steps of a few numbers from the front of a list. The steps so far tell what to expect. */
static EXD_INLINE void append_number_steps(const target *to, cursor *at, size_t width,
                                           exd_span *list, const uint8_t *record_end) {
    enum { MOST_JOINED = 16 };
    const size_t value_size = exd_stored_width(to->type);
    const bool are_scalars = width == 1 || (width == 0 && at->values == at->steps);
    const bool has_several = list->size > 1 && list->size > 2 * (list->data[1] + (size_t)1);
    const bool are_joined = to->type == EXD_STORED_INT64 && to->joins_varints && has_several &&
                            at->values <= MOST_JOINED * at->steps;
    if (!(are_scalars || are_joined) || !has_capacity(to, at, 0)) return;
    const exd_step_space space = {.values = to->data + at->size,
                                  .most_values =
                                      (to->capacity - at->size - EXD_COLUMN_SLACK) / value_size,
                                  .ends = to->step_ends + at->steps,
                                  .most_steps = to->step_capacity - at->steps,
                                  .first = at->values,
                                  .width = width};
    exd_span rest = *list; /* A copy, so that the caller's can stay in registers. */
    const size_t count = are_scalars
                             ? exd_take_scalar_steps(to->type, to->has_fast_pext, &rest, &space)
                             : exd_take_int_steps(to->read_varints, &rest, record_end, &space);
    if (count == 0) return;
    *list = rest;
    at->steps += count;
    at->values = (size_t)space.ends[count - 1];
    at->size = at->values * value_size;
}

static EXD_INLINE bool append_steps(const target *to, cursor *at, const exd_slot *slot,
                                    exd_span list, const uint8_t *record_end) {
    const size_t width = slot->width, first = at->steps;
    while (list.size > 0) {
        if (to->type != EXD_STORED_STRING) append_number_steps(to, at, width, &list, record_end);
        if (list.size == 0) break;
        exd_span step;
        if (!exd_take_canonical(&list, EXD_TAG_1, &step) || at->steps == to->step_capacity)
            return false;
        const size_t count = append_feature(to, at, step, record_end);
        if (count == DECLINED || (width > 0 && count != width)) return false;
        to->step_ends[at->steps++] = (int64_t)at->values;
    }
    return at->steps - first <= slot->most_items;
}

/* Takes back the last values of a list that is longer than pad_to. */
static EXD_INLINE bool truncate_list(const target *to, cursor *at, const exd_slot *slot,
                                     size_t count) {
    if (!slot->feature->truncates || count % slot->width != 0) return false;
    at->values -= count - slot->most_items;
    at->size = to->type == EXD_STORED_STRING ? (size_t)to->string_ends[at->values - 1]
                                             : at->values * exd_stored_width(to->type);
    return true;
}

static EXD_INLINE bool append_row(const target *to, cursor *at, exd_layout layout,
                                  const exd_slot *slot, exd_cell cell, exd_span record) {
    if (cell.size >= EXD_CELL_IN_PIECES) return false;
    const uint8_t *record_end = cell.size > 0 ? record.data + record.size : NULL;
    if (layout == EXD_LAYOUT_STEPS)
        return (cell.data || !slot->is_required) && append_steps(to, at, slot, cell, record_end);
    if (layout == EXD_LAYOUT_FIXED && cell.size == 0)
        return !slot->is_required && (slot->no_kind_is_missing || !cell.data) &&
               append_default(to, at, &slot->feature->default_value);

    const size_t count = append_feature(to, at, cell, record_end);
    if (layout == EXD_LAYOUT_FIXED) return count == slot->width;
    if (layout == EXD_LAYOUT_SPARSE) return count != DECLINED;
    return count != DECLINED &&
           (EXD_LIKELY(exd_slot_takes_length(slot, count)) || truncate_list(to, at, slot, count));
}

static EXD_INLINE target open_column(exd_stored_type type, exd_layout layout,
                                     const exd_column *column, cursor *end) {
    target to = {.type = type, .data = column->data.data, .capacity = column->data.capacity};
    *end = (cursor){.size = column->data.size,
                    .values = column->data.size / exd_stored_width(type),
                    .steps = 0};
    if (type == EXD_STORED_STRING) {
        to.string_ends = exd_offsets(&column->string_offsets) + 1;
        to.string_capacity = column->string_offsets.capacity / sizeof(int64_t) - 1;
        end->values = exd_offsets_item_count(&column->string_offsets);
        to.has_tiny_strings = end->size <= end->values * (EXD_SHORT_COPY / 4);
    }
    if (layout == EXD_LAYOUT_STEPS) {
        to.step_ends = exd_offsets(&column->step_offsets) + 1;
        to.step_capacity = column->step_offsets.capacity / sizeof(int64_t) - 1;
        end->steps = exd_offsets_item_count(&column->step_offsets);
    }
    return to;
}

static EXD_INLINE void close_column(exd_stored_type type, exd_layout layout, exd_column *column,
                                    cursor end) {
    column->data.size = end.size;
    if (type == EXD_STORED_STRING) column->string_offsets.size = (end.values + 1) * sizeof(int64_t);
    if (layout == EXD_LAYOUT_STEPS) column->step_offsets.size = (end.steps + 1) * sizeof(int64_t);
}

/* Writes down where a row ends. Declines if the list of rows is full. */
static EXD_INLINE bool end_row(exd_layout layout, exd_column *column, size_t row, exd_cell cell,
                               cursor end) {
    if (layout == EXD_LAYOUT_SPARSE) {
        exd_buffer *listed = &column->listed_rows;
        if (exd_buffer_available(listed) < sizeof(exd_listed_row)) return false;
        *(exd_listed_row *)exd_buffer_end(listed) =
            (exd_listed_row){(int64_t)row, (int64_t)end.values};
        listed->size += cell.size > 0 ? sizeof(exd_listed_row) : 0;
    } else if (layout != EXD_LAYOUT_FIXED) {
        const bool is_list = layout == EXD_LAYOUT_LIST;
        column->present[row] = is_list ? cell.size > 0 : cell.data != NULL;
        column->row_offsets[row + 1] = (int64_t)(is_list ? end.values : end.steps);
    }
    return true;
}

static EXD_INLINE size_t fill_rows(exd_stored_type type, exd_layout layout,
                                   const exd_slot *restrict slot, exd_column *restrict column,
                                   const exd_column_slice *restrict slice) {
    cursor done;
    target to = open_column(type, layout, column, &done);
    to.read_varints = slice->read_varints;
    to.joins_varints = slice->joins_varints;
    to.has_fast_pext = slice->has_fast_pext;
    /* A missing list is never a fault and has no values, so its record is passed over. */
    const bool skips_missing = layout == EXD_LAYOUT_LIST || layout == EXD_LAYOUT_SPARSE;
    exd_row_set rows = skips_missing ? slice->found : exd_rows_before(slice->count);
    const bool has_gaps = layout == EXD_LAYOUT_LIST && rows != exd_rows_before(slice->count);
    if (has_gaps) {
        memset(column->present + slice->row, false, slice->count);
        memset(column->row_offsets + slice->row + 1, 0, slice->count * sizeof(int64_t));
    }

    for (; rows; rows = exd_later_rows(rows)) {
        const size_t i = exd_first_row(rows);
        const exd_cell cell = skips_missing ? slice->cells[i] : exd_slice_cell(slice, i);
        cursor at = done;
        if (!append_row(&to, &at, layout, slot, cell, slice->records[i]) ||
            !end_row(layout, column, slice->row + i, cell, at))
            break;
        done = at;
    }
    const size_t count = rows ? exd_first_row(rows) : slice->count;
    if (has_gaps) exd_close_gaps(column->row_offsets + slice->row, count);
    close_column(type, layout, column, done);
    return count;
}

static EXD_INLINE size_t fill_type(exd_stored_type type, const exd_slot *slot, exd_column *column,
                                   const exd_column_slice *slice) {
    switch (slot->layout) {
    case EXD_LAYOUT_LIST: return fill_rows(type, EXD_LAYOUT_LIST, slot, column, slice);
    case EXD_LAYOUT_SPARSE: return fill_rows(type, EXD_LAYOUT_SPARSE, slot, column, slice);
    case EXD_LAYOUT_STEPS: return fill_rows(type, EXD_LAYOUT_STEPS, slot, column, slice);
    case EXD_LAYOUT_FIXED: break;
    }
    return fill_rows(type, EXD_LAYOUT_FIXED, slot, column, slice);
}

size_t exd_fill_lists(const exd_slot *slot, exd_column *column, const exd_column_slice *slice) {
    if (slot->type == EXD_STORED_INT64) return fill_type(EXD_STORED_INT64, slot, column, slice);
    if (slot->type == EXD_STORED_FLOAT) return fill_type(EXD_STORED_FLOAT, slot, column, slice);
    return fill_type(EXD_STORED_STRING, slot, column, slice);
}
