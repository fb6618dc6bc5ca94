/* The fast path for short lists of integers. Their varints are joined end to end and read as one,
 * since a reader mispredicts several branches on each list's length, which costs more than the copy
 * does. Nothing is written to the column until all are known to be good. */
#include "decode/fast/fill.h"

/* A reader looks before its segment. */
enum { FRONT = 16, STEP = 32, LONGEST_LIST = EXD_MOST_COUNTED_BYTES / EXD_CHUNK_RECORDS };

enum { JOINED_SIZE = FRONT + EXD_MOST_COUNTED_BYTES + LONGEST_LIST + STEP };

typedef struct joined_lists {
    size_t count;
    exd_row_set rows;                    /* The records that the lists came from. */
    size_t byte_ends[EXD_CHUNK_RECORDS]; /* Where each list ends. */
    size_t value_ends[EXD_CHUNK_RECORDS];
    uint8_t *bytes;
} joined_lists;

/* Takes the varints of a Feature that has them in one short segment, or has none. */
static EXD_INLINE bool take_varints(exd_cell cell, exd_span *varints) {
    if (!exd_take_short_segment(cell, EXD_TAG_3, varints)) {
        if (cell.size >= EXD_CELL_IN_PIECES || !exd_unwrap_canonical(&cell, EXD_TAG_3) ||
            (cell.size > 0 && !exd_unwrap_canonical(&cell, EXD_TAG_1)) || cell.size > LONGEST_LIST)
            return false;
        *varints = cell;
    }
    /* The last value must not run on into the next list. With no values, this byte is a length. */
    const uint8_t *end = varints->data + varints->size;
    return end[-1] < 0x80;
}

/* Copies `reach` bytes, which is as many as the longest list so far has, so that no branch depends
 * on this one's length. After the first step, the stores are aligned. */
static EXD_INLINE void copy(uint8_t *out, exd_span varints, size_t reach,
                            const uint8_t *record_end) {
    const size_t aligned_size = reach > STEP ? reach : 0;
    if (EXD_UNLIKELY((size_t)(record_end - varints.data) < STEP + aligned_size)) {
        memcpy(out, varints.data, varints.size);
        return;
    }
    memcpy(out, varints.data, STEP);
    for (size_t at = STEP - (uintptr_t)out % 16, left = aligned_size; left > 0;
         at += STEP, left -= STEP) {
        memcpy(out + at, varints.data + at, STEP);
        __asm__("" : "+r"(at)); /* Keeps the compiler from making the loop a call. */
    }
}

/* Where the joined bytes end. */
typedef struct joiner {
    size_t size, reach;
} joiner;

/* Appends a list to `bytes`, and returns where it ends. */
static EXD_INLINE size_t append_list(joiner *at, uint8_t *bytes, exd_span varints,
                                     const uint8_t *record_end) {
    if (EXD_UNLIKELY(varints.size > at->reach)) at->reach = exd_size_round_up(varints.size, STEP);
    copy(bytes + at->size, varints, at->reach, record_end);
    return at->size += varints.size;
}

/* Joins lists until one is declined, and returns how many records come before that. */
static size_t join(const exd_slot *slot, const exd_column_slice *restrict slice,
                   joined_lists *restrict lists) {
    const bool is_fixed = slot->layout == EXD_LAYOUT_FIXED;
    const size_t end = is_fixed ? exd_slice_count_found(slice) : slice->count;
    exd_row_set rows = slice->found & exd_rows_before(end), left = rows;
    size_t count = 0;
    joiner at = {.size = 0, .reach = STEP};
    for (; left; left = exd_later_rows(left)) {
        const size_t i = exd_first_row(left);
        exd_span varints;
        if (EXD_LIKELY(take_varints(slice->cells[i], &varints))) {
            lists->byte_ends[count++] =
                append_list(&at, lists->bytes, varints, exd_slice_record_end(slice, i));
        } else if (slice->cells[i].size == 0 && !is_fixed) {
            rows ^= exd_row_bit(i); /* A Feature with no kind counts as missing. */
        } else {
            break;
        }
    }
    lists->count = count;
    lists->rows = rows ^ left;
    return left ? exd_first_row(left) : end;
}

/* How many lists come before the first whose length the slot does not take as it is. */
static size_t count_fitting(const exd_slot *slot, const joined_lists *lists) {
    const bool is_fixed = slot->layout == EXD_LAYOUT_FIXED;
    if (!is_fixed && slot->width <= 1 && slot->most_items == SIZE_MAX) return lists->count;
    for (size_t i = 0, start = 0; i < lists->count; start = lists->value_ends[i++]) {
        const size_t length = lists->value_ends[i] - start;
        if (is_fixed ? length != slot->width : !exd_slot_takes_length(slot, length)) return i;
    }
    return lists->count;
}

static bool append_values(const exd_column_slice *slice, const joined_lists *lists,
                          exd_buffer *data) {
    const exd_span varints = {lists->bytes, lists->byte_ends[lists->count - 1]};
    const size_t size = lists->value_ends[lists->count - 1] * sizeof(int64_t);
    if (size + EXD_COLUMN_SLACK > exd_buffer_available(data) ||
        slice->read_varints(varints, exd_buffer_end(data)) == EXD_BAD_VARINTS)
        return false;
    data->size += size;
    return true;
}

static void list_rows(const joined_lists *lists, size_t first_row, size_t first_value,
                      exd_buffer *listed_rows) {
    exd_listed_row *listed = exd_buffer_end(listed_rows);
    exd_row_set rows = lists->rows;
    for (size_t i = 0; i < lists->count; i++, rows = exd_later_rows(rows)) {
        listed[i] = (exd_listed_row){.row = (int64_t)(first_row + exd_first_row(rows)),
                                     .end = (int64_t)(first_value + lists->value_ends[i])};
    }
    listed_rows->size += lists->count * sizeof *listed;
}

static void end_rows(const joined_lists *lists, size_t count, uint8_t *restrict present,
                     int64_t *restrict offsets) {
    const bool has_gaps = lists->count < count;
    if (has_gaps) {
        memset(present, false, count);
        memset(offsets + 1, 0, count * sizeof *offsets);
    }
    exd_row_set rows = lists->rows;
    for (size_t i = 0; i < lists->count; i++, rows = exd_later_rows(rows)) {
        present[exd_first_row(rows)] = true;
        offsets[exd_first_row(rows) + 1] = offsets[0] + (int64_t)lists->value_ends[i];
    }
    if (has_gaps) exd_close_gaps(offsets, count);
}

size_t exd_fill_int_lists(const exd_slot *slot, exd_column *column, const exd_column_slice *slice) {
    uint8_t bytes[JOINED_SIZE];
    memset(bytes, 0, FRONT);
    joined_lists lists = {.bytes = bytes + FRONT};
    size_t count = join(slot, slice, &lists);
    if (lists.count == 0) return 0;
    exd_count_varints_before(lists.bytes, lists.byte_ends, lists.count, lists.value_ends);
    for (const size_t fitting = count_fitting(slot, &lists); lists.count > fitting; lists.count--) {
        count = exd_last_row(lists.rows);
        lists.rows ^= exd_row_bit(count);
    }

    const bool is_sparse = slot->layout == EXD_LAYOUT_SPARSE;
    const size_t first_value = column->data.size / sizeof(int64_t);
    if (lists.count == 0 ||
        (is_sparse &&
         exd_buffer_available(&column->listed_rows) < lists.count * sizeof(exd_listed_row)) ||
        !append_values(slice, &lists, &column->data))
        return 0;
    if (is_sparse) list_rows(&lists, slice->row, first_value, &column->listed_rows);
    if (slot->layout == EXD_LAYOUT_LIST)
        end_rows(&lists, count, column->present + slice->row, column->row_offsets + slice->row);
    return count;
}

/* ---- Steps ---- */

/* Joins up to `most` steps, and takes them off the list. */
static size_t join_steps(exd_span *list, const uint8_t *record_end, size_t most, uint8_t *bytes,
                         size_t *byte_ends) {
    exd_span next = *list, rest = next, step, varints;
    size_t count = 0;
    joiner at = {.size = 0, .reach = STEP};
    while (count < most && exd_take_canonical(&next, EXD_TAG_1, &step) &&
           take_varints(step, &varints)) {
        byte_ends[count++] = append_list(&at, bytes, varints, record_end);
        rest = next;
    }
    *list = rest;
    return count;
}

size_t exd_take_int_steps(exd_varint_reader read_varints, exd_span *list, const uint8_t *record_end,
                          const exd_step_space *to) {
    uint8_t storage[JOINED_SIZE], *bytes = mempcpy(storage, (uint8_t[FRONT]){0}, FRONT);
    size_t byte_ends[EXD_CHUNK_RECORDS], value_ends[EXD_CHUNK_RECORDS];
    exd_span rest = *list;
    const size_t most = exd_size_min(to->most_steps, EXD_CHUNK_RECORDS);
    const size_t count = join_steps(&rest, record_end, most, bytes, byte_ends);
    if (count == 0) return 0;
    exd_count_varints_before(bytes, byte_ends, count, value_ends);
    bool do_fit = value_ends[count - 1] <= to->most_values;
    for (size_t i = 0; i < count; i++) {
        to->ends[i] = (int64_t)(to->first + value_ends[i]);
        do_fit &= (to->width == 0) | (value_ends[i] == (i + 1) * to->width);
    }
    const exd_span varints = {bytes, byte_ends[count - 1]};
    if (!do_fit || read_varints(varints, (int64_t *)(void *)to->values) == EXD_BAD_VARINTS)
        return 0;
    *list = rest;
    return count;
}
