#include "decode/batch.h"

#include "base/text.h"
#include "decode/fill.h"

enum {
    ALIGNMENT = EXD_BLOCK_ALIGNMENT,
    /* The first capacity of an array that grows. It holds a record or two, so that a small batch is
       one allocation. */
    FIRST_CAPACITY = 192,
    /* What else a column may start with, besides its `row_size` for each record. */
    COLUMN_EXTRA = EXD_COLUMN_SLACK + 2 * ALIGNMENT,
    /* For each output's levels, tensors and shapes, and a row of cells. More is found if needed. */
    OUTPUT_EXTRA = 128,
};

/* Hands out the memory that the columns start in. */
typedef struct bump_allocator {
    uint8_t *next;
    exd_account *account;
} bump_allocator;

static uint8_t *bump_alloc(bump_allocator *from, size_t size) {
    uint8_t *memory = from->next;
    from->next += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return memory;
}

static exd_buffer bump_buffer(bump_allocator *from, size_t capacity) {
    return exd_buffer_in(bump_alloc(from, capacity), capacity, from->account);
}

static exd_buffer bump_offsets(bump_allocator *from, size_t capacity) {
    exd_buffer offsets = bump_buffer(from, capacity);
    exd_offsets(&offsets)[0] = 0;
    offsets.size = sizeof(int64_t);
    return offsets;
}

static void init_column(exd_column *column, const exd_slot *slot, size_t count,
                        bump_allocator *from) {
    const bool is_fixed = slot->layout == EXD_LAYOUT_FIXED;
    const size_t values_size =
        is_fixed ? count * slot->row_size + EXD_COLUMN_SLACK : FIRST_CAPACITY;
    column->dtype = slot->dtype;
    column->value_size = slot->value_size;
    column->layout = slot->layout;
    column->width = slot->width;
    column->string_offsets = column->step_offsets = column->listed_rows = (exd_buffer){0};
    column->row_offsets = NULL;
    column->present = NULL;

    column->data = bump_buffer(from, slot->value_size ? values_size : FIRST_CAPACITY);
    if (slot->value_size == 0) column->string_offsets = bump_offsets(from, values_size);
    if (slot->layout == EXD_LAYOUT_STEPS) column->step_offsets = bump_offsets(from, FIRST_CAPACITY);
    if (slot->layout == EXD_LAYOUT_SPARSE) column->listed_rows = bump_buffer(from, FIRST_CAPACITY);
    if (is_fixed || slot->layout == EXD_LAYOUT_SPARSE) return;
    column->row_offsets = (int64_t *)(void *)bump_alloc(from, (count + 1) * sizeof(int64_t));
    column->row_offsets[0] = 0;
    column->present = bump_alloc(from, count);
}

static const exd_span *widest_key(const exd_plan *plan) {
    const exd_slot *widest = plan->slots;
    for (size_t i = 1; i < plan->slot_count; i++) {
        if (plan->slots[i].row_size > widest->row_size) widest = &plan->slots[i];
    }
    return &widest->key;
}

/* A value with no default takes at least a byte of input. If the input is too short for that, some
 * record is bad, and its fault says more than a limit would. So those columns start small, and
 * grow. */
static bool may_be_valid(const exd_plan *plan, size_t count, size_t input_size) {
    return exd_size_mul(count, plan->required_input) <= input_size;
}

static size_t size_of_rows(const exd_plan *plan, size_t count, bool can_be_valid) {
    return exd_size_mul(
        count, exd_size_add(plan->optional_row_size, can_be_valid ? plan->required_row_size : 0));
}

static exd_error *check_size_of_rows(const exd_plan *plan, size_t size, size_t max) {
    if (size <= max) return NULL;
    return exd_output_limit_error(&(exd_output_limit){.max = max, .spent = size}, widest_key(plan));
}

exd_error *exd_batch_new(exd_plan *plan, size_t count, size_t input_size, exd_account *account,
                         exd_output_limit *limit, exd_batch **out) {
    const bool can_be_valid = may_be_valid(plan, count, input_size);
    const size_t rows_size = size_of_rows(plan, count, can_be_valid);
    *out = NULL;
    exd_error *error = check_size_of_rows(plan, rows_size, limit->max);
    if (error) return error;

    exd_arena arena = {.account = account};
    const size_t array_size = rows_size - count * plan->sparse_row_size +
                              plan->slot_count * COLUMN_EXTRA +
                              plan->growing_array_count * FIRST_CAPACITY;
    const size_t head_size = sizeof(exd_batch) + plan->slot_count * sizeof(exd_column) +
                             plan->spec.feature_count * (sizeof(exd_output) + OUTPUT_EXTRA);
    if (!exd_arena_reserve(&arena, array_size + head_size + 2 * ALIGNMENT))
        return exd_account_error(account);
    /* After the reserve, these cannot fail. */
    exd_batch *batch = exd_arena_alloc(&arena, 1, sizeof *batch);
    exd_column *columns = exd_arena_alloc(&arena, plan->slot_count, sizeof *columns);
    exd_output *outputs = exd_arena_alloc(&arena, plan->spec.feature_count, sizeof *outputs);
    bump_allocator arrays = {exd_arena_array(&arena, array_size, 1), account};
    for (size_t i = 0; i < plan->slot_count; i++) {
        const exd_slot *slot = &plan->slots[i];
        const bool is_fixed = slot->layout == EXD_LAYOUT_FIXED;
        init_column(&columns[i], slot, is_fixed && slot->is_required && !can_be_valid ? 0 : count,
                    &arrays);
        if (!is_fixed) limit->spent += count * slot->row_size;
    }

    *batch = (exd_batch){
        .plan = exd_plan_retain(plan),
        .outputs = outputs,
        .references = 1,
        .arena = arena,
        .skipped_storage.buffer.account = exd_account_retain(account),
        .column_count = plan->slot_count,
        .columns = columns,
        .row_capacity = count,
    };
    limit->arena = &batch->arena;
    *out = batch;
    return NULL;
}

static bool reserve_fixed_rows(exd_column *column, size_t size) {
    exd_buffer *values = column->value_size ? &column->data : &column->string_offsets;
    return exd_buffer_set_capacity(values, size + EXD_COLUMN_SLACK);
}

static bool reserve_list_rows(exd_batch *batch, exd_column *column, size_t count) {
    if (!column->row_offsets) return true;
    int64_t *offsets = exd_arena_array(&batch->arena, count + 1, sizeof *offsets);
    uint8_t *present = exd_arena_array(&batch->arena, count, 1);
    if (!offsets || !present) return false;
    column->row_offsets = memcpy(offsets, column->row_offsets, (batch->size + 1) * sizeof *offsets);
    column->present = memcpy(present, column->present, batch->size);
    return true;
}

exd_error *exd_batch_extend(exd_batch *batch, size_t count, size_t input_size,
                            exd_output_limit *limit) {
    const exd_plan *plan = batch->plan;
    const bool can_be_valid = may_be_valid(plan, count, input_size);
    exd_error *error =
        check_size_of_rows(plan, size_of_rows(plan, count, can_be_valid), limit->max);
    if (error) return error;

    for (size_t i = 0; i < plan->slot_count; i++) {
        const exd_slot *slot = &plan->slots[i];
        const bool is_fixed = slot->layout == EXD_LAYOUT_FIXED;
        if (!is_fixed) limit->spent += count * slot->row_size;
        if (count <= batch->row_capacity || (is_fixed && slot->is_required && !can_be_valid))
            continue;
        const bool is_reserved =
            is_fixed ? reserve_fixed_rows(&batch->columns[i], count * slot->row_size)
                     : reserve_list_rows(batch, &batch->columns[i], count);
        if (!is_reserved) return exd_account_error(batch->arena.account);
    }
    batch->row_capacity = exd_size_max(batch->row_capacity, count);
    limit->arena = &batch->arena;
    return NULL;
}

exd_batch *exd_batch_new_for_parts(exd_plan *plan, exd_account *account) {
    exd_arena arena = {.account = account};
    exd_batch *batch = exd_arena_alloc(&arena, 1, sizeof *batch);
    if (!batch) return NULL;
    *batch = (exd_batch){
        .plan = exd_plan_retain(plan),
        .references = 1,
        .arena = arena,
        .skipped_storage.buffer.account = exd_account_retain(account),
    };
    return batch;
}

static exd_error *reserve_skipped(exd_batch *batch, const exd_error *fault, size_t max_errors) {
    if (batch->skipped_count == max_errors) {
        return exd_error_new(
            EXD_TOO_MANY_ERRORS,
            "more than %s, which is the most that max_errors allows; the first is %s",
            exd_count_text(batch->skipped_count, "bad record").text,
            (batch->skipped_count > 0 ? batch->skipped[0] : fault)->message);
    }
    exd_account *account = batch->arena.account;
    if (!exd_array_reserve(&batch->skipped_storage, 1)) return exd_account_error(account);
    batch->skipped = batch->skipped_storage.items;
    return exd_account_charge(account, exd_error_footprint(fault)) ? NULL
                                                                   : exd_account_error(account);
}

exd_error *exd_batch_skip(exd_batch *batch, exd_error *fault, size_t max_errors) {
    exd_error *error = reserve_skipped(batch, fault, max_errors);
    if (error) {
        exd_error_free(fault);
        return error;
    }
    batch->skipped[batch->skipped_count++] = fault;
    exd_array_set_count(&batch->skipped_storage, batch->skipped_count);
    return NULL;
}

exd_batch *exd_batch_retain(exd_batch *batch) {
    atomic_fetch_add(&batch->references, 1);
    return batch;
}

void exd_batch_free(exd_batch *batch) {
    if (!batch || atomic_fetch_sub(&batch->references, 1) > 1) return;
    exd_arena arena = batch->arena; /* A copy, since the batch lies in it. */
    for (size_t i = 0; i < batch->column_count; i++) exd_column_clear(&batch->columns[i]);
    for (size_t i = 0; i < batch->skipped_count; i++) {
        exd_account_refund(arena.account, exd_error_footprint(batch->skipped[i]));
        exd_error_free(batch->skipped[i]);
    }
    for (size_t i = 0; batch->column_count == 0 && i < EXD_PART_COUNT; i++)
        exd_batch_free(batch->parts[i]);
    exd_array_clear(&batch->skipped_storage);
    exd_plan_free(batch->plan);
    exd_arena_clear(&arena);
    exd_account_free(arena.account);
}

size_t exd_batch_size(const exd_batch *batch) {
    return batch->size;
}

size_t exd_batch_output_count(const exd_batch *batch) {
    return batch->output_count;
}

const exd_output *exd_batch_output(const exd_batch *batch, size_t index) {
    return index < batch->output_count ? &batch->outputs[index] : NULL;
}

static const exd_output *find(const exd_batch *batch, exd_span name, bool is_sequence) {
    for (size_t i = 0; i < batch->output_count; i++) {
        const exd_feature *feature = batch->outputs[i].feature;
        if (feature->is_sequence == is_sequence && exd_span_equal(feature->name, name))
            return &batch->outputs[i];
    }
    return NULL;
}

const exd_output *exd_batch_find(const exd_batch *batch, const char *name) {
    return find(batch, exd_span_of(name), false);
}

const exd_output *exd_batch_find_sequence(const exd_batch *batch, const char *name) {
    return find(batch, exd_span_of(name), true);
}

size_t exd_batch_skipped_count(const exd_batch *batch) {
    return batch->skipped_count;
}

const exd_error *exd_batch_skipped(const exd_batch *batch, size_t index) {
    return index < batch->skipped_count ? batch->skipped[index] : NULL;
}
