#include "decode/outputs.h"

#include "base/text.h"
#include "tensor/build.h"
#include "tensor/lists.h"
#include "tensor/nest.h"

static exd_error *build_tensors(exd_batch *batch, const exd_builder *builder,
                                exd_output_limit *limit) {
    for (size_t i = 0; i < batch->output_count; i++) {
        const exd_output *output = &batch->outputs[i];
        if (output->feature->kind == EXD_FIXED_LEN_FEATURE && output->kind == EXD_DENSE)
            continue; /* Its column is its tensor. */
        if (!exd_output_limit_spend(limit, exd_built_size(output, builder)))
            return exd_output_limit_error(limit, &output->feature->value_key);
        if (output->kind == EXD_RAGGED && !exd_ragged_splits_fit(output)) {
            return exd_error_new(EXD_LIMIT_EXCEEDED,
                                 "the row splits of %s pass 2^31-1; ask for int64 splits, or "
                                 "decode fewer records at a time",
                                 exd_quote(output->feature->name).text);
        }
    }
    for (size_t i = 0; i < batch->output_count; i++) {
        if (!exd_build(&batch->outputs[i], builder)) return exd_output_limit_error(limit, NULL);
    }
    return NULL;
}

/* A column was counted for the first feature that reads it, but is written out for each. */
static bool spend_if_shared(const exd_batch *batch, size_t index, exd_output_limit *limit) {
    const size_t number = batch->plan->bindings[index].values;
    const exd_slot *slot = &batch->plan->slots[number];
    return slot->feature == &batch->plan->spec.features[index] ||
           exd_output_limit_spend(limit, batch->size * slot->row_size +
                                             exd_column_size(&batch->columns[number]));
}

exd_error *exd_make_outputs(exd_batch *batch, const exd_decode_options *options, bool is_scalar,
                            exd_output_limit *limit) {
    const exd_plan *plan = batch->plan;
    for (size_t i = 0; i < plan->spec.feature_count; i++) {
        const exd_feature *feature = &plan->spec.features[i];
        exd_output *output = &batch->outputs[i];
        *output = (exd_output){.feature = feature, .kind = exd_feature_output_kind(feature)};
        if (!spend_if_shared(batch, i, limit) ||
            !exd_nest(feature, &plan->bindings[i], batch->columns, batch->size, limit,
                      &output->rows))
            return exd_output_limit_error(limit, &feature->value_key);
    }
    batch->output_count = plan->spec.feature_count;
    if (!options->build_tensors) return NULL;
    const exd_builder builder = {.batch_size = batch->size,
                                 .is_scalar = is_scalar,
                                 .cpu = options->cpu,
                                 .arena = &batch->arena};
    return build_tensors(batch, &builder, limit);
}

/* ---- One row as an output of its own ---- */

/* The offsets of `count` items, counted from the start of the first. */
static const int64_t *rebased(const int64_t *offsets, size_t count, exd_arena *arena) {
    int64_t *copy = exd_arena_array(arena, count + 1, sizeof *copy);
    for (size_t i = 0; copy && i <= count; i++) copy[i] = offsets[i] - offsets[0];
    return copy;
}

static bool copy_values(const exd_values *values, size_t first, size_t count, exd_arena *arena,
                        exd_values *out) {
    *out = (exd_values){.dtype = values->dtype, .count = count};
    if (values->dtype == EXD_STRING) {
        out->data = (const uint8_t *)values->data + values->offsets[first];
        out->offsets = rebased(values->offsets + first, count, arena);
        return out->offsets != NULL;
    }
    void *numbers = exd_arena_array(arena, exd_values_size(out), 1);
    if (numbers)
        out->data = memcpy(numbers, exd_values_number(values, first), exd_values_size(out));
    return numbers != NULL;
}

/* How many listed rows come before `row`. */
static size_t listed_before(exd_listed_rows listed, size_t row) {
    size_t low = 0, high = listed.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if ((size_t)listed.data[middle].row < row) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool copy_listed_rows(const exd_rows *rows, size_t first, size_t count, exd_arena *arena,
                             exd_rows *out) {
    const size_t skipped = listed_before(rows->listed, first);
    const size_t kept = listed_before(rows->listed, first + count) - skipped;
    const exd_listed_row *from = rows->listed.data + skipped;
    const int64_t start = skipped > 0 ? from[-1].end : 0;
    exd_listed_row *copy = exd_arena_alloc(arena, kept, sizeof *copy);
    if (!copy) return false;
    for (size_t i = 0; i < kept; i++)
        copy[i] = (exd_listed_row){from[i].row - (int64_t)first, from[i].end - start};
    *out = (exd_rows){.depth = rows->depth, .listed = {copy, kept}};
    const size_t value_count = kept > 0 ? (size_t)copy[kept - 1].end : 0;
    return copy_values(&rows->values, (size_t)start, value_count, arena, &out->values);
}

/* Makes the rows of a batch that holds these records alone. The bytes of strings are borrowed, and
 * the rest is copied. False if the arena refuses. */
static bool copy_rows(const exd_output *output, size_t first, size_t count, exd_arena *arena,
                      exd_rows *out) {
    const exd_rows *rows = &output->rows;
    if (rows->listed.data) return copy_listed_rows(rows, first, count, arena, out);
    const size_t index_count = rows->indices ? output->feature->index_count : 0;
    exd_level *levels = exd_arena_alloc(arena, rows->depth, sizeof *levels);
    exd_values *indices = exd_arena_alloc(arena, index_count, sizeof *indices);
    if (!levels || !indices) return false;
    *out = *rows;
    out->levels = levels;
    if (rows->present) out->present += first;
    if (rows->lengths) out->lengths += first;
    if (rows->indices) out->indices = indices;

    /* `first` and `count` become those of the rows' items, at each level in turn. */
    for (size_t i = 0; i < rows->depth; i++) {
        const exd_level *level = &rows->levels[i];
        levels[i] = (exd_level){.count = count, .width = level->width};
        if (level->offsets) {
            levels[i].offsets = rebased(level->offsets + first, count, arena);
            if (!levels[i].offsets) return false;
        }
        count = exd_level_start(&levels[i], count);
        first = exd_level_start(level, first);
    }
    for (size_t i = 0; i < index_count; i++) {
        if (!copy_values(&rows->indices[i], first, count, arena, &indices[i])) return false;
    }
    return copy_values(&rows->values, first, count, arena, &out->values);
}

static bool build_rows(const exd_output *whole, size_t first, const exd_builder *builder,
                       exd_output *out) {
    *out = (exd_output){.feature = whole->feature, .kind = whole->kind};
    return copy_rows(whole, first, builder->batch_size, builder->arena, &out->rows) &&
           exd_build(out, builder);
}

/* The list's examples are a batch of their own. */
static bool build_list(const exd_output *whole, size_t row, exd_output_limit *limit,
                       exd_output *out) {
    const int64_t *at = &whole->rows.levels[0].offsets[row];
    const int64_t offsets[] = {0, at[1] - at[0]};
    const exd_level list = {.count = 1, .offsets = offsets};
    const exd_builder builder = {
        .batch_size = (size_t)offsets[1], .cpu = exd_cpu_best(), .arena = limit->arena};
    exd_output examples;
    *out = (exd_output){.feature = whole->feature,
                        .rows = {.levels = &list, .padding = whole->rows.padding},
                        .examples = &examples,
                        .list_size = whole->list_size,
                        .kind = whole->kind};
    const bool is_built = build_rows(whole->examples, (size_t)at[0], &builder, &examples) &&
                          exd_build_lists(out, true, limit);
    out->rows = (exd_rows){0};
    out->examples = NULL;
    return is_built;
}

static exd_builder row_builder(exd_arena *arena) {
    return (exd_builder){.batch_size = 1, .is_scalar = true, .cpu = exd_cpu_best(), .arena = arena};
}

exd_error *exd_make_row_output(const exd_output *whole, size_t row, exd_output_limit *limit,
                               exd_output *out) {
    const exd_builder builder = row_builder(limit->arena);
    const bool is_built = whole->examples ? build_list(whole, row, limit, out)
                                          : build_rows(whole, row, &builder, out);
    return is_built ? NULL : exd_output_limit_error(limit, &whole->feature->value_key);
}

exd_error *exd_make_only_row_output(const exd_output *whole, exd_output_limit *limit,
                                    exd_output *out) {
    const exd_builder builder = row_builder(limit->arena);
    *out = (exd_output){.feature = whole->feature, .kind = whole->kind, .rows = whole->rows};
    return exd_build(out, &builder) ? NULL
                                    : exd_output_limit_error(limit, &whole->feature->value_key);
}
