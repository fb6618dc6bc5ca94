#include "decode/batch.h"

#include "decode/fill.h"

/* Enough for a record or two, so that a small batch lives in one allocation. */
enum { FIRST_ROOM = 192 };

/* The sizes that a column starts with, in bytes. Only `rows` never grows. */
typedef struct column_sizes {
    size_t data;
    size_t string_offsets;
    size_t step_offsets;
    size_t rows;
} column_sizes;

static column_sizes sizes_for(const exd_slot *slot, size_t count, size_t input_size) {
    const bool has_strings = slot->dtype == EXD_STRING;
    column_sizes sizes = {FIRST_ROOM, has_strings ? FIRST_ROOM : 0, 0, 0};
    if (slot->layout != EXD_LAYOUT_FIXED) {
        sizes.step_offsets = slot->layout == EXD_LAYOUT_STEPS ? FIRST_ROOM : 0;
        sizes.rows = exd_size_mul(count, sizeof(int64_t) + sizeof(uint8_t));
        return sizes;
    }
    size_t values = exd_size_mul(count, slot->width);
    /* With no default each value takes a byte of input, so data that cannot fill a huge shape
     * is reported as such, and not as too large. */
    if (slot->is_required) values = exd_size_min(values, input_size);
    const size_t size =
        exd_size_add(exd_size_mul(values, exd_dtype_width(slot->dtype)), EXD_COLUMN_SLACK);
    *(has_strings ? &sizes.string_offsets : &sizes.data) = size;
    return sizes;
}

/* The least that good records will take. Even a shape of no values counts a byte for each
 * record, so that the limit bounds the time spent too. */
static size_t least_size(const exd_slot *slot, size_t count) {
    if (slot->layout != EXD_LAYOUT_FIXED) return exd_size_mul(count, sizeof(int64_t));
    const size_t row_size = exd_size_mul(slot->width, exd_dtype_width(slot->dtype));
    return exd_size_mul(count, slot->is_required || row_size == 0 ? 1 : row_size);
}

/* Arrays lie end to end, each on a boundary that suits any vector. */
static size_t placed(size_t size) {
    return exd_size_round_up(size, 16);
}

static size_t total_size(column_sizes sizes) {
    const size_t rows = exd_size_add(sizes.rows, sizeof(int64_t));
    return exd_size_add(exd_size_add(placed(sizes.data), placed(sizes.string_offsets)),
                        exd_size_add(placed(sizes.step_offsets), placed(rows)));
}

static exd_buffer borrow(uint8_t **memory, size_t capacity, exd_account *account) {
    const exd_buffer buffer = {*memory, 0, capacity, account, .is_borrowed = true};
    *memory += placed(capacity);
    return buffer;
}

static exd_buffer borrow_offsets(uint8_t **memory, size_t capacity, exd_account *account) {
    if (capacity == 0) return (exd_buffer){0};
    exd_buffer offsets = borrow(memory, capacity, account);
    exd_offsets(&offsets)[0] = 0;
    offsets.size = sizeof(int64_t);
    return offsets;
}

static void init_column(exd_column *column, const exd_slot *slot, column_sizes sizes, size_t count,
                        uint8_t *memory, exd_account *account) {
    column->dtype = slot->dtype;
    column->layout = slot->layout;
    column->width = slot->width;
    column->data = borrow(&memory, sizes.data, account);
    column->string_offsets = borrow_offsets(&memory, sizes.string_offsets, account);
    column->step_offsets = borrow_offsets(&memory, sizes.step_offsets, account);
    column->row_offsets = NULL;
    column->present = NULL;
    if (slot->layout == EXD_LAYOUT_FIXED) return;
    column->row_offsets = (int64_t *)(void *)memory;
    column->row_offsets[0] = 0;
    column->present = (uint8_t *)(column->row_offsets + count + 1);
}

exd_error *exd_batch_new(exd_plan *plan, size_t count, size_t input_size, exd_account *account,
                         exd_quota *quota, exd_batch **out) {
    exd_arena arena = {.account = account};
    exd_quota least = {.limit = quota->limit, .arena = &arena};
    size_t array_size = 0;
    *out = NULL;
    for (size_t i = 0; i < plan->slot_count; i++) {
        const exd_slot *slot = &plan->slots[i];
        if (!exd_quota_spend(&least, least_size(slot, count)))
            return exd_quota_refusal(&least, &slot->key);
        array_size = exd_size_add(array_size, total_size(sizes_for(slot, count, input_size)));
        if (slot->layout != EXD_LAYOUT_FIXED) quota->spent += least_size(slot, count);
    }

    const size_t head_size = sizeof(exd_batch) + plan->slot_count * sizeof(exd_column) +
                             plan->spec.feature_count * sizeof(exd_output);
    const size_t small_parts = plan->spec.feature_count * 128;
    if (!exd_arena_reserve(&arena, exd_size_add(array_size, head_size + small_parts + 64)))
        return exd_account_refusal(account);
    /* After the reserve, these cannot fail. */
    exd_batch *batch = exd_arena_alloc(&arena, 1, sizeof *batch);
    exd_column *columns = exd_arena_alloc(&arena, plan->slot_count, sizeof *columns);
    exd_output *outputs = exd_arena_alloc(&arena, plan->spec.feature_count, sizeof *outputs);
    uint8_t *arrays = exd_arena_alloc(&arena, array_size, 1);
    for (size_t i = 0; i < plan->slot_count; i++) {
        const column_sizes sizes = sizes_for(&plan->slots[i], count, input_size);
        init_column(&columns[i], &plan->slots[i], sizes, count, arrays, account);
        arrays += total_size(sizes);
    }

    *batch = (exd_batch){
        .plan = exd_plan_retain(plan),
        .outputs = outputs,
        .references = 1,
        .arena = arena,
        .skipped_storage.account = exd_account_retain(account),
        .column_count = plan->slot_count,
        .columns = columns,
    };
    quota->arena = &batch->arena;
    *out = batch;
    return NULL;
}

bool exd_batch_skip(exd_batch *batch, exd_error *error) {
    exd_buffer *list = &batch->skipped_storage;
    if (!exd_buffer_reserve(list, sizeof(exd_error *)) ||
        !exd_account_charge(list->account, exd_error_footprint(error))) {
        exd_error_free(error);
        return false;
    }
    batch->skipped = (exd_error **)(void *)list->data;
    batch->skipped[batch->skipped_count++] = error;
    list->size += sizeof(exd_error *);
    return true;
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
    exd_buffer_clear(&batch->skipped_storage);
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
