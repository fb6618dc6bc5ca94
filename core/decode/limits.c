#include "decode/limits.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "tensor/build.h"

/* ---- The work limit ---- */

exd_limits exd_limits_of(size_t max_output_bytes, size_t input_size) {
    exd_limits limits = {.output.max = max_output_bytes, .work_left = max_output_bytes};
    exd_limits_add_input(&limits, input_size);
    return limits;
}

exd_error *exd_limits_refuse_work(exd_limits *limits) {
    limits->work_left = 0;
    return exd_error_new(
        EXD_LIMIT_EXCEEDED,
        "checking these records against every feature takes more work than max_output_bytes allows "
        "for; send fewer records at a time, or use fewer features");
}

exd_error *exd_limits_spend_conversion(exd_limits *limits, exd_converter *converter) {
    const size_t work = converter->work_bytes / EXD_BYTES_PER_WORK;
    converter->work_bytes = 0;
    return exd_limits_spend_work(limits, work);
}

exd_error *exd_limits_refuse_pixels(void) {
    return exd_error_new(EXD_LIMIT_EXCEEDED,
                         "the images of these records have more pixels than the daemon decodes in "
                         "one batch of their size; send fewer records at a time");
}

/* ---- The output limit: one record ---- */

size_t exd_row_cost(const exd_batch *batch, size_t row) {
    const exd_plan *plan = batch->plan;
    size_t cost = 0;
    for (size_t i = 0; i < batch->column_count; i++)
        cost += exd_column_row_size(&batch->columns[i], row);
    for (size_t i = 0; plan->rereading_count > 0 && i < plan->spec.feature_count; i++) {
        const size_t slot = plan->bindings[i].values;
        if (plan->slots[slot].feature != &plan->spec.features[i])
            cost = exd_size_add(cost, exd_column_row_size(&batch->columns[slot], row));
    }
    return cost;
}

exd_error *exd_explain_cost(exd_location location, const exd_feature *feature, size_t cost,
                            size_t limit) {
    if (feature) location.key = feature->value_key;
    return exd_error_at(location, EXD_LIMIT_EXCEEDED,
                        "its own outputs need at least %s%s%s, but max_output_bytes is %s",
                        exd_bytes_text(cost).text, feature ? " with feature " : "",
                        feature ? exd_quote(feature->name).text : "", exd_bytes_text(limit).text);
}

/* ---- The output limit: the fast paths ---- */

void exd_limits_allow_fast_paths(exd_limits *limits, const exd_plan *plan) {
    if (plan->has_images) return;
    limits->max_fast_array_bytes = plan->can_expand ? limits->output.max / 4 : 0;
    const size_t value_bytes = limits->output.max / 2 - limits->max_fast_array_bytes;
    /* A key that a record lacks may become a default. A byte that it has becomes at most an int64,
     * once for each feature that reads it. */
    const size_t defaults = exd_size_add(plan->optional_row_size, plan->default_string_size);
    limits->max_fast_chunk_bytes = (value_bytes - exd_size_min(value_bytes, defaults)) /
                                   sizeof(int64_t) / (1 + plan->rereading_count);
}

/* ---- The output limit: defaults ---- */

exd_error *exd_limits_check_string_defaults(const exd_limits *limits, const exd_plan *plan,
                                            const exd_records *records, exd_cell *cells) {
    exd_output_limit limit = limits->output;
    if (exd_size_mul(plan->default_string_size, records->count) <= limit.max) return NULL;

    for (size_t i = 0; i < records->count; i++) {
        memset(cells, 0, plan->slot_count * sizeof(exd_cell));
        if (exd_locate(plan, records->spans[i], cells)) continue;
        for (size_t j = 0; j < plan->slot_count; j++) {
            const exd_slot *slot = &plan->slots[j];
            if (cells[j].size == 0 && !exd_output_limit_spend(&limit, slot->default_string_size))
                return exd_output_limit_error(&limit, &slot->key);
        }
    }
    return NULL;
}

/* ---- The output limit: padding ---- */

/* A record is an outlier if its padded row is more than this many times that of the median. */
enum { OUTLIER_FACTOR = 4 };

/* The dimensions that padding makes equal: a ranking list's examples, and a feature's steps. */
typedef struct extent {
    size_t outer, inner;
} extent;

typedef struct padded_output {
    const exd_output *output;
    size_t cell_size; /* The bytes at each position of an extent. */
    extent longest;   /* Among the records that have been accepted. */
} padded_output;

typedef struct sized_row {
    size_t row;
    size_t size; /* Of all its padded outputs, in a batch of its own. */
} sized_row;

typedef struct padding {
    const exd_batch *batch;
    padded_output *outputs;
    size_t output_count;
    bool *is_blamed; /* For each row. */
} padding;

bool exd_plan_pads(const exd_plan *plan) {
    for (size_t i = 0; i < plan->spec.feature_count; i++) {
        const exd_feature *feature = &plan->spec.features[i];
        if (exd_feature_output_kind(feature) == EXD_DENSE &&
            (feature->is_sequence || feature->kind != EXD_FIXED_LEN_FEATURE))
            return true;
    }
    return false;
}

static bool is_padded(const exd_output *output) {
    return output->kind == EXD_DENSE && output->rows.depth > 0 && output->rows.levels[0].offsets;
}

static bool has_inner_steps(const exd_rows *rows) {
    return rows->depth > 1 && rows->levels[1].offsets;
}

static size_t cell_size_of(const exd_rows *rows) {
    const exd_dtype dtype = rows->values.dtype;
    size_t size = dtype == EXD_STRING ? sizeof(int64_t) : exd_dtype_width(dtype);
    if (dtype == EXD_STRING && rows->padding && rows->padding->count > 0)
        size += exd_values_size(rows->padding) / rows->padding->count;
    for (size_t i = 1; i < rows->depth; i++)
        if (!rows->levels[i].offsets) size = exd_size_mul(size, rows->levels[i].width);
    /* The examples are padded first, and then copied into their lists. */
    return has_inner_steps(rows) ? exd_size_mul(size, 2) : size;
}

static extent extent_of(const exd_output *output, size_t row) {
    const exd_rows *rows = &output->rows;
    const int64_t *starts = rows->levels[0].offsets + row;
    const size_t count = (size_t)(starts[1] - starts[0]);
    extent own = {.outer = output->list_size > 0 ? output->list_size : count, .inner = 1};
    if (has_inner_steps(rows)) {
        const exd_level steps = {.count = count, .offsets = rows->levels[1].offsets + starts[0]};
        own.inner = exd_level_longest(&steps);
    }
    return own;
}

static extent widened(const padded_output *padded, size_t row) {
    const extent own = extent_of(padded->output, row);
    return (extent){.outer = exd_size_max(own.outer, padded->longest.outer),
                    .inner = exd_size_max(own.inner, padded->longest.inner)};
}

/* The bytes that one output would have in every row, if this row were accepted. */
static size_t output_size_with(const padded_output *padded, size_t row) {
    const extent both = widened(padded, row);
    return exd_size_mul(exd_size_mul(both.outer, both.inner), padded->cell_size);
}

static size_t row_size_with(const padding *self, size_t row) {
    size_t size = 0;
    for (size_t i = 0; i < self->output_count; i++)
        size = exd_size_add(size, output_size_with(&self->outputs[i], row));
    return size;
}

static int compare_sizes(const void *left, const void *right) {
    const sized_row *a = left, *b = right;
    if (a->size != b->size) return a->size < b->size ? -1 : 1;
    return a->row < b->row ? -1 : a->row > b->row;
}

/* Accepts rows from the smallest on, while the batch fits. Returns whether some are left over, and
 * all of those are outliers. */
static bool choose_rows(padding *self, sized_row *sorted) {
    const exd_batch *batch = self->batch;
    for (size_t row = 0; row < batch->size; row++)
        sorted[row] = (sized_row){.row = row, .size = row_size_with(self, row)};
    qsort(sorted, batch->size, sizeof *sorted, compare_sizes);

    const size_t typical = exd_size_mul(sorted[(batch->size - 1) / 2].size, OUTLIER_FACTOR);
    const size_t row_limit = (batch->max_output_bytes - batch->spent_bytes) / batch->size;
    bool has_blamed = false;
    for (const sized_row *next = sorted; next < sorted + batch->size; next++) {
        if (row_size_with(self, next->row) <= row_limit) {
            for (size_t i = 0; i < self->output_count; i++)
                self->outputs[i].longest = widened(&self->outputs[i], next->row);
            continue;
        }
        if (next->size <= typical) return false;
        has_blamed = self->is_blamed[next->row] = true;
    }
    return has_blamed;
}

static exd_error *explain(const padding *self, size_t row, exd_location location) {
    const padded_output *widest = self->outputs;
    for (const padded_output *other = widest; other < self->outputs + self->output_count; other++)
        if (output_size_with(other, row) > output_size_with(widest, row)) widest = other;
    const exd_feature *feature = widest->output->feature;
    const extent own = extent_of(widest->output, row);
    const size_t padded_size = exd_size_mul(row_size_with(self, row), self->batch->size);
    location.key = feature->value_key;
    return exd_error_at(location, EXD_LIMIT_EXCEEDED,
                        "%s %s has a length of %zu, and padding %s to that takes %s, which passes "
                        "max_output_bytes (%s); cut it with pad_to and truncate or with "
                        "list_size, or read it as a RaggedFeature",
                        exd_feature_noun(feature), exd_quote(feature->name).text,
                        exd_size_max(own.outer, own.inner),
                        exd_count_text(self->batch->size, "record").text,
                        exd_bytes_text(exd_size_add(padded_size, self->batch->spent_bytes)).text,
                        exd_bytes_text(self->batch->max_output_bytes).text);
}

/* The records that the batch has skipped are damage in the list too, so none is checked again. */
static exd_error *list_records(const padding *self, const exd_records *records,
                               exd_record_list *out) {
    const exd_batch *batch = self->batch;
    exd_error *error = NULL;
    for (size_t i = 0, skipped = 0; !error && i < records->count; i++) {
        exd_error *fault = NULL;
        if (skipped < batch->skipped_count && batch->skipped[skipped]->location.position == i) {
            fault = exd_error_copy(batch->skipped[skipped++]);
        } else if (self->is_blamed[i - skipped]) {
            fault = explain(self, i - skipped, exd_record_location(records, i));
        }
        error = fault ? exd_record_list_add_damage(out, fault, NULL)
                      : exd_record_list_add(out, records->spans[i], NULL);
    }
    return error;
}

exd_error *exd_blame_padding(const exd_batch *batch, const exd_records *records,
                             exd_record_list *out) {
    if (batch->size < 2) return NULL;
    exd_arena scratch = {.account = batch->arena.account};
    sized_row *sorted = exd_arena_alloc(&scratch, batch->size, sizeof *sorted);
    padding self = {
        .batch = batch,
        .outputs = exd_arena_alloc(&scratch, batch->output_count, sizeof *self.outputs),
        .is_blamed = exd_arena_zeroed(&scratch, batch->size, sizeof *self.is_blamed),
    };
    exd_error *error = NULL;
    if (sorted && self.outputs && self.is_blamed) {
        for (size_t i = 0; i < batch->output_count; i++) {
            const exd_output *output = &batch->outputs[i];
            if (!is_padded(output)) continue;
            self.outputs[self.output_count++] =
                (padded_output){.output = output, .cell_size = cell_size_of(&output->rows)};
        }
        if (choose_rows(&self, sorted)) error = list_records(&self, records, out);
    } else {
        error = exd_account_error(scratch.account);
    }
    exd_arena_clear(&scratch);
    return error;
}
