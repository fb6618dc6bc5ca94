#include "decode/fast/decode.h"

#include <string.h>

#include "decode/fast/fill.h"
#include "decode/seen_keys.h"

enum { SLOT_GROUP = 8 };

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
        .batch_rows = batch->row_capacity,
        .read_varints = self->decoding->read_varints,
        .joins_varints = self->joins_varints,
        .has_fast_pext = self->has_fast_pext,
        .converter = self->decoding->converter,
    };
    chunk->found[index] = 0;
    if (batch->seen_keys && slice.found) batch->seen_keys->has_key[index] = true;
    const size_t size_before = exd_column_size(column);
    if (!exd_fill_slice(&batch->plan->slots[index], column, &slice)) return false;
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
    return fill_slots(self, self->found_slots, sparse_count) &&
           exd_rows_have_valid_structure(self->decoding, count);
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
