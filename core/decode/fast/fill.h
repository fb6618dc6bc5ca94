/* The fast paths of filling, and what they share. */
#ifndef EXD_DECODE_FAST_FILL_H
#define EXD_DECODE_FAST_FILL_H

#include "decode/fast/chunk.h"
#include "decode/fill.h"
#include "wire/canonical.h"

/* A column slice: the cells of one slot in some consecutive records. */
typedef struct exd_column_slice {
    exd_row_set found;
    const exd_cell *cells; /* One for each record; only those found are set. */
    const exd_span *records;
    size_t count;
    size_t row;        /* The row that the first record becomes. */
    size_t batch_rows; /* How many the column is expected to have in the end. */
    exd_varint_reader read_varints;
    bool joins_varints;
    bool has_fast_pext;
    exd_converter *converter;
} exd_column_slice;

static inline exd_cell exd_slice_cell(const exd_column_slice *slice, size_t index) {
    return slice->found & exd_row_bit(index) ? slice->cells[index] : (exd_cell){0};
}

static inline const uint8_t *exd_slice_record_end(const exd_column_slice *slice, size_t index) {
    return slice->records[index].data + slice->records[index].size;
}

/* How many records come before the first that lacks the key. */
static inline size_t exd_slice_count_found(const exd_column_slice *slice) {
    return ~slice->found ? exd_first_row(~slice->found) : slice->count;
}

/* Whether a list of so many values is a whole number of steps, and needs no truncating. */
static inline bool exd_slot_takes_length(const exd_slot *slot, size_t length) {
    return length <= slot->most_items && (slot->width <= 1 || length % slot->width == 0);
}

/* Whether to try exd_fill_int_lists(). A few lists do not repay it, and nor do long ones of one
 * length, whose branches are predictable as they are. */
static inline bool exd_joining_pays(const exd_slot *slot, const exd_column_slice *slice) {
    enum { FEWEST_LISTS = 4, WIDEST = 32 };
    return slot->type == EXD_STORED_INT64 && slice->joins_varints &&
           slot->layout != EXD_LAYOUT_STEPS && slot->width <= WIDEST &&
           exd_row_count(slice->found) >= FEWEST_LISTS;
}

/* Appends a row for each record of the slice, by the fastest path that takes it. After a fault, the
 * column needs truncating. */
bool exd_fill_slice(const exd_slot *slot, exd_column *column, exd_column_slice *slice);

/* Each appends rows until one is not canonical, faulty or needs the column to grow, and returns how
 * many it did. The first is for one value in a row; the last takes any slot. */
size_t exd_fill_scalars(const exd_slot *slot, exd_column *column, const exd_column_slice *slice);
/* Only where exd_joining_pays(). */
size_t exd_fill_int_lists(const exd_slot *slot, exd_column *column, const exd_column_slice *slice);
size_t exd_fill_lists(const exd_slot *slot, exd_column *column, const exd_column_slice *slice);
/* For a slot with one array of a fixed shape. `model` is a cell that the general path has taken. */
size_t exd_fill_arrays_like(exd_cell model, const exd_slot *slot, exd_column *column,
                            const exd_column_slice *slice);

/* Where the next steps of a column of numbers go. */
typedef struct exd_step_space {
    uint8_t *values;
    size_t most_values; /* The column's slack follows them. */
    int64_t *ends;
    size_t most_steps;
    size_t first; /* How many values the column has already. */
    size_t width; /* The values in a step, or 0 for any number. */
} exd_step_space;

/* Each takes steps from the front of a feature list, and returns their count. The first is for
 * steps of one number, and the second for a few integers, where the CPU gains by joining them. */
size_t exd_take_scalar_steps(exd_stored_type type, bool has_fast_pext, exd_span *list,
                             const exd_step_space *to);
size_t exd_take_int_steps(exd_varint_reader read_varints, exd_span *list, const uint8_t *record_end,
                          const exd_step_space *to);

/* Takes numbers from the front of a list while each is a field of its own, and returns their count.
 * `out` has space for one from every two bytes. */
size_t exd_take_unpacked(exd_stored_type type, exd_span *list, const uint8_t *record_end,
                         uint8_t *out);

enum { EXD_SHORT_COPY = 32 };

_Static_assert(EXD_SHORT_COPY <= (size_t)EXD_COLUMN_SLACK, "a short copy fits the slack");

/* Copies bytes of a record to the end of a column. A constant size needs no branch on the
 * length. */
static EXD_INLINE void exd_copy_bytes(uint8_t *out, exd_span bytes, const uint8_t *record_end) {
    if (EXD_LIKELY(bytes.size <= EXD_SHORT_COPY && record_end - bytes.data >= EXD_SHORT_COPY)) {
        memcpy(out, bytes.data, EXD_SHORT_COPY);
    } else {
        memcpy(out, bytes.data, bytes.size);
    }
}

/* Rows that were passed over have an end of 0. This gives them that of the row before, and so
 * takes no branch on which they are. `offsets` starts with where the first row starts. */
static inline void exd_close_gaps(int64_t *offsets, size_t count) {
    int64_t end = offsets[0];
    for (size_t i = 1; i <= count; i++) offsets[i] = end = offsets[i] > end ? offsets[i] : end;
}

#endif
