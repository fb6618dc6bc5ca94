#include "decode/fast/decode.h"

#include <string.h>

#include "decode/fast/fill.h"
#include "decode/seen_keys.h"
#include "spec/conversion.h"

enum { SLOT_GROUP = 8 };

/* ---- Choosing a path for one column ---- */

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

/* Reserves what the slice's rows are likely to need. Otherwise a column would double many times in
 * its first chunk, each time by the general path. */
EXD_NOINLINE static void expect_rows(const exd_slot *slot, exd_column *column,
                                     const exd_column_slice *slice) {
    const bool is_string = slot->type == EXD_STORED_STRING;
    const bool is_fixed = slot->layout == EXD_LAYOUT_FIXED;
    if (is_fixed && !is_string) return;
    /* An integer of two bytes takes eight, and a short string has an offset of eight. A large cell
     * is more likely to hold a few long strings than many short ones. */
    enum { INT_GROWTH = 4, OFFSET_GROWTH = 2, LARGE_CELL = 1024, MOST_SIZE = 256 * 1024 };
    size_t size = 0, offsets_size = 0;
    for (exd_row_set rows = slice->found; rows; rows = exd_later_rows(rows)) {
        const size_t cell_size = exd_cell_value(slice->cells[exd_first_row(rows)]).bytes.size;
        size = exd_size_min(size + cell_size, MOST_SIZE);
        offsets_size += OFFSET_GROWTH * exd_size_min(cell_size, LARGE_CELL);
    }
    const size_t growth = slot->type == EXD_STORED_INT64 ? INT_GROWTH : 1;
    exd_buffer_expect(&column->data, size * growth + EXD_COLUMN_SLACK);
    if (is_string && !is_fixed) exd_buffer_expect(&column->string_offsets, offsets_size);
    if (slot->layout == EXD_LAYOUT_STEPS) exd_buffer_expect(&column->step_offsets, offsets_size);
    if (slot->layout == EXD_LAYOUT_SPARSE)
        exd_buffer_expect(&column->listed_rows,
                          exd_row_count(slice->found) * sizeof(exd_listed_row));
}

static bool fill_stored(const exd_slot *slot, exd_column *column, exd_column_slice *slice) {
    if (slice->row == 0 && slice->count > 1) expect_rows(slot, column, slice);
    do {
        if (!advance(slice, exd_fill_scalars(slot, column, slice))) break;
        if (exd_joining_pays(slot, slice) &&
            !advance(slice, exd_fill_int_lists(slot, column, slice)))
            break;
        if (!advance(slice, exd_fill_lists(slot, column, slice))) break;
        if (!fill_row(slot, column, slice, 0)) return false;
    } while (advance(slice, 1));
    return true;
}

/* Short rows of numbers take the fast paths to a column of the stored type, and are cast at
 * once. */
static bool fill_and_cast(const exd_slot *slot, exd_column *column, exd_column_slice *slice) {
    exd_slot stored = *slot;
    stored.is_converted = false;
    stored.default_value = &slot->feature->default_value;
    exd_converter *converter = slice->converter;
    exd_column staged = {.dtype = exd_stored_dtype(slot->type),
                         .layout = EXD_LAYOUT_FIXED,
                         .width = slot->width,
                         .value_size = exd_stored_width(slot->type),
                         .data = converter->staging};
    const bool is_filled =
        exd_buffer_reserve(&staged.data, EXD_COLUMN_SLACK) && fill_stored(&stored, &staged, slice);
    const exd_cast_source numbers = {.dtype = exd_feature_cast_from(slot->feature),
                                     .data = staged.data.data,
                                     .count = exd_column_value_count(&staged)};
    converter->staging = staged.data;
    converter->staging.size = 0;
    return is_filled && exd_append_cast(converter, numbers, column->dtype, &column->data);
}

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
    enum { SHORT_ROW = 64 };
    if (slot->layout == EXD_LAYOUT_FIXED && slot->type != EXD_STORED_STRING &&
        slot->width - 1 < SHORT_ROW)
        return fill_and_cast(slot, column, slice);
    if (slot->layout == EXD_LAYOUT_FIXED && slot->width == 1 && slot->value_size > 0)
        return fill_arrays(slot, column, slice);
    const bool skips_missing = slot->layout == EXD_LAYOUT_SPARSE;
    exd_row_set rows = skips_missing ? slice->found : exd_rows_before(slice->count);
    for (; rows; rows = exd_later_rows(rows)) {
        if (!fill_row(slot, column, slice, exd_first_row(rows))) return false;
    }
    return true;
}

/* Appends a row for each record of the slice, by the fastest path that takes it. After a fault, the
 * column needs truncating. */
static bool fill_slice(const exd_slot *slot, exd_column *column, exd_column_slice *slice) {
    if (EXD_UNLIKELY(slot->is_converted)) return fill_converted(slot, column, slice);
    return fill_stored(slot, column, slice);
}

/* ---- Chunks ---- */

/* Appends the chunk's rows to one column, and forgets what was found for it. */
static bool fill_slot(exd_fast_decoder *self, size_t index) {
    const exd_chunk *chunk = &self->chunk;
    const exd_batch *batch = self->decoding->batch;
    exd_column *column = &batch->columns[index];
    exd_column_slice slice = {
        .found = chunk->found[index],
        .cells = chunk->cells + index * chunk->stride,
        .records = chunk->records,
        .count = chunk->count,
        .row = batch->size,
        .read_varints = self->decoding->read_varints,
        .joins_varints = self->joins_varints,
        .has_fast_pext = self->has_fast_pext,
        .converter = self->decoding->converter,
    };
    chunk->found[index] = 0;
    if (batch->seen_keys && slice.found) batch->seen_keys->has_key[index] = true;
    const size_t size_before = exd_column_size(column);
    if (!fill_slice(&batch->plan->slots[index], column, &slice)) return false;
    self->column_bytes += exd_column_size(column) - size_before;
    return !self->decoding->needs_text || exd_column_is_text_from(column, batch->size);
}

/* Lists the slots for which something was found. It passes over the rest eight at a time, and
 * takes no branch on a single one. */
static size_t list_found(const exd_row_set *found, size_t slot_count, size_t *restrict slots) {
    size_t count = 0;
    for (size_t first = 0; first < slot_count; first += SLOT_GROUP) {
        exd_row_set any = 0;
        for (size_t i = 0; i < SLOT_GROUP; i++) any |= found[first + i];
        for (size_t i = 0; any && i < SLOT_GROUP; i++) {
            slots[count] = first + i;
            count += found[first + i] != 0;
        }
    }
    return count;
}

static bool fill_slots(exd_fast_decoder *self, const size_t *slots, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!fill_slot(self, slots[i])) return false;
    }
    return true;
}

/* On success, the chunk is empty again. */
static bool try_chunk(exd_fast_decoder *self, size_t first, size_t count) {
    const exd_batch *batch = self->decoding->batch;
    const exd_plan *plan = batch->plan;
    exd_chunk *chunk = &self->chunk;
    chunk->records = self->decoding->records->spans + first;
    chunk->count = count;
    self->decoding->converter->bytes_left = exd_limits_fast_array_bytes(self->decoding->limits);
    if (!exd_locate_chunk(plan, &self->orders, chunk)) return false;
    if (!fill_slots(self, plan->dense_slots, plan->dense_count)) return false;
    const size_t sparse_count = list_found(chunk->found, plan->slot_count, self->found_slots);
    if (!fill_slots(self, self->found_slots, sparse_count)) return false;
    for (size_t i = 0; plan->has_structure_keys && i < count; i++) {
        if (!exd_row_structure_is_valid(self->decoding, batch->size + i)) return false;
    }
    return true;
}

bool exd_fast_decoder_init(exd_fast_decoder *self, exd_decoding *decoding, size_t record_count,
                           exd_cpu cpu) {
    exd_batch *batch = decoding->batch;
    exd_arena *arena = &batch->arena;
    const size_t slots = exd_size_round_up(batch->column_count, SLOT_GROUP);
    *self = (exd_fast_decoder){.decoding = decoding,
                               .joins_varints = exd_joining_varints_pays(cpu),
                               .has_fast_pext = exd_cpu_has_fast_pext(cpu)};
    exd_chunk *chunk = &self->chunk;
    /* An odd stride spreads one record's cells over the sets of the cache. */
    chunk->stride = exd_size_min(record_count, EXD_CHUNK_RECORDS) | 1;
    chunk->found = exd_arena_zeroed(arena, slots, sizeof *chunk->found);
    chunk->cells = exd_arena_alloc(arena, slots * chunk->stride, sizeof *chunk->cells);
    self->found_slots = exd_arena_alloc(arena, slots, sizeof *self->found_slots);
    const exd_plan *plan = batch->plan;
    return chunk->found && chunk->cells && self->found_slots &&
           exd_key_order_start(&self->orders.features, &plan->features, record_count, arena) &&
           (plan->spec.form != EXD_SEQUENCE_FORM ||
            exd_key_order_start(&self->orders.lists, &plan->lists, record_count, arena));
}

bool exd_fast_decode(exd_fast_decoder *self, size_t first, size_t count) {
    if (try_chunk(self, first, count)) return true;
    memset(self->chunk.found, 0, self->decoding->batch->column_count * sizeof(exd_row_set));
    return false;
}
