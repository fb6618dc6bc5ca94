#include "decode/record.h"

#include "base/size.h"
#include "decode/check.h"
#include "decode/explain.h"
#include "decode/limits.h"

/* Each hint reads the whole record, so only its first faults get one. */
enum { HINTED_FAULTS = 32 };

exd_error *exd_report_fault(exd_error *fault, exd_fault_handler handler, void *context) {
    if (!fault || !exd_error_blames_record(fault)) return fault;
    exd_error *error = handler(context, fault);
    exd_error_free(fault);
    return error;
}

/* Checks `count` rows from `batch->size` on, and adds the cost of the rows that their partitions
 * make. */
static exd_error *check_feature(exd_decoding *decoding, size_t index, size_t count,
                                exd_location location, size_t *cost) {
    const exd_batch *batch = decoding->batch;
    size_t partition_rows = 0;
    const exd_check check = {
        .feature = &batch->plan->spec.features[index],
        .binding = &batch->plan->bindings[index],
        .columns = batch->columns,
        .first_row = batch->size,
        .end_row = batch->size + count,
        .is_scalar = decoding->records->is_scalar,
        .location = location,
        .partition_rows = &partition_rows,
    };
    exd_error *error = exd_limits_spend_work(decoding->limits, exd_check_work(&check));
    if (!error) error = exd_check_structure(&check);
    if (!error) *cost = exd_size_add(*cost, exd_size_mul(partition_rows, sizeof(int64_t)));
    return error;
}

bool exd_rows_have_valid_structure(exd_decoding *decoding, size_t count) {
    const exd_plan *plan = decoding->batch->plan;
    size_t cost = 0;
    for (size_t i = 0; i < plan->structured_count; i++) {
        exd_error *error =
            check_feature(decoding, plan->structured_features[i], count, EXD_NOWHERE, &cost);
        if (!error && cost <= exd_limits_fast_partition_bytes(decoding->limits)) continue;
        exd_error_free(error);
        return false;
    }
    return true;
}

static bool reads_faulty_cell(const exd_feature *feature, const exd_binding *binding,
                              const exd_cell *cells) {
    for (size_t i = 0; i < feature->index_count + feature->partition_count; i++) {
        if (cells[binding->structure[i]].size == EXD_FAULTY_CELL) return true;
    }
    return cells[binding->values].size == EXD_FAULTY_CELL;
}

static size_t index_at(const size_t *indices, size_t position) {
    return indices ? indices[position] : position;
}

static exd_error *fill_slot(exd_row_decoder *self, size_t index) {
    exd_decoding *decoding = self->decoding;
    exd_batch *batch = decoding->batch;
    const exd_slot *slot = &batch->plan->slots[index];
    exd_column *column = &batch->columns[index];
    exd_fill_fault fault;
    exd_error *explained;
    if (decoding->augmentation)
        decoding->converter->random_crop =
            exd_augmentation_crop(decoding->augmentation, slot->feature);
    if (!exd_fill(slot, column, batch->size, decoding->cells[index], decoding->read_varints,
                  decoding->converter, &fault)) {
        if (fault.code == EXD_OUT_OF_MEMORY) return exd_account_error(batch->arena.account);
        if (decoding->converter->is_out_of_pixels) return exd_limits_refuse_pixels();
        const exd_span hints = self->fault_count < HINTED_FAULTS ? self->record : (exd_span){0};
        explained = exd_explain_fill(batch->plan, self->location, hints, slot, &fault);
    } else if (decoding->needs_text && !exd_column_is_text_from(column, batch->size)) {
        explained = exd_explain_binary(self->location, slot);
    } else {
        const size_t defaulted = fault.found_type ? 0 : slot->row_size + slot->default_string_size;
        return exd_limits_spend_work(decoding->limits, defaulted / EXD_BYTES_PER_WORK);
    }
    self->fault_count++;
    decoding->cells[index].size = EXD_FAULTY_CELL;
    exd_error *error = exd_report_fault(explained, self->handler, self->context);
    return error ? error : exd_limits_spend_work(decoding->limits, EXD_WORK_PER_FAULT);
}

/* Arrays and aliases can make a row of any size, so it is held to the limit as it grows. */
static exd_error *fill_within_limit(exd_row_decoder *self) {
    exd_decoding *decoding = self->decoding;
    const exd_batch *batch = decoding->batch;
    const size_t limit = decoding->limits->output.max;
    decoding->row_size = 0;
    for (size_t at = 0; at < self->slot_count; at++) {
        const size_t i = index_at(self->slots, at);
        const size_t size_before = exd_column_size(&batch->columns[i]);
        decoding->converter->bytes_left = limit - decoding->row_size;
        exd_error *error = fill_slot(self, i);
        decoding->row_size += exd_column_size(&batch->columns[i]) - size_before;
        /* A record that is dropped has had its time too. */
        error = exd_error_first(exd_limits_spend_conversion(decoding->limits, decoding->converter),
                                error);
        if (i >= batch->plan->key_count)
            error = exd_error_first(
                exd_limits_spend_work(decoding->limits, self->record.size / EXD_BYTES_PER_WORK),
                error);
        if (error || decoding->row_size > limit) return error;
    }
    return NULL;
}

exd_error *exd_fill_row(exd_row_decoder *self) {
    exd_decoding *decoding = self->decoding;
    exd_error *error = exd_limits_spend_work(decoding->limits, self->slot_count);
    if (error || !decoding->batch->plan->can_expand) {
        for (size_t at = 0; !error && at < self->slot_count; at++)
            error = fill_slot(self, index_at(self->slots, at));
        return error;
    }
    error = fill_within_limit(self);
    const size_t limit = decoding->limits->output.max;
    self->is_too_large = decoding->row_size > limit;
    if (error || !self->is_too_large) return error;
    return exd_report_fault(exd_explain_cost(self->location, NULL, decoding->row_size, limit),
                            self->handler, self->context);
}

exd_error *exd_check_row(const exd_row_decoder *self, size_t cost) {
    exd_decoding *decoding = self->decoding;
    const exd_batch *batch = decoding->batch;
    const exd_plan *plan = batch->plan;
    const size_t limit = decoding->limits->output.max;
    const exd_feature *feature = NULL;
    for (size_t at = 0; cost <= limit && plan->structured_count > 0 && at < self->feature_count;
         at++) {
        const size_t i = index_at(self->features, at);
        feature = &plan->spec.features[i];
        if (reads_faulty_cell(feature, &plan->bindings[i], decoding->cells)) continue;
        exd_error *error = exd_report_fault(check_feature(decoding, i, 1, self->location, &cost),
                                            self->handler, self->context);
        if (error) return error;
    }
    if (cost <= limit) return NULL;
    return exd_report_fault(exd_explain_cost(self->location, feature, cost, limit), self->handler,
                            self->context);
}

exd_error *exd_stop_at_first(void *context, const exd_error *fault) {
    (void)context;
    return exd_error_copy(fault);
}

exd_error *exd_report_framing(const exd_row_decoder *self, exd_wire_fault damage) {
    exd_error *error = exd_limits_spend_work(self->decoding->limits, self->slot_count);
    if (error) return error;
    const bool is_sequence = self->decoding->batch->plan->spec.form == EXD_SEQUENCE_FORM;
    return exd_report_fault(exd_explain_framing(is_sequence, self->location, self->record, damage),
                            self->handler, self->context);
}

exd_error *exd_decode_example(exd_decoding *decoding, exd_span record, exd_location location,
                              exd_fault_handler handler, void *context) {
    const exd_batch *batch = decoding->batch;
    const exd_plan *plan = batch->plan;
    exd_row_decoder self = {.decoding = decoding,
                            .record = record,
                            .location = location,
                            .handler = handler,
                            .context = context,
                            .slot_count = plan->slot_count,
                            .feature_count = plan->spec.feature_count};
    exd_cell *cells = memset(decoding->cells, 0, plan->slot_count * sizeof *cells);
    const exd_wire_fault damage = exd_locate(plan, record, cells);
    if (damage) return exd_report_framing(&self, damage);
    exd_error *error = exd_fill_row(&self);
    if (error || self.is_too_large) return error;
    decoding->row_cost = self.fault_count == 0 ? exd_row_cost(batch, batch->size) : 0;
    return exd_check_row(&self, decoding->row_cost);
}

exd_error *exd_decode_record(exd_decoding *decoding, size_t index, exd_fault_handler handler,
                             void *context) {
    const exd_records *records = decoding->records;
    if (index == exd_next_damaged(records, decoding->damage_seen))
        return handler(context, records->damage[decoding->damage_seen++]);
    if (decoding->augmentation)
        decoding->converter->draw = exd_augmentation_draw(decoding->augmentation, index);
    return exd_decode_example(decoding, records->spans[index], exd_record_location(records, index),
                              handler, context);
}

void exd_drop_unfinished_rows(exd_batch *batch) {
    for (size_t i = 0; i < batch->column_count; i++)
        exd_column_truncate(&batch->columns[i], batch->size);
}

void exd_clear_row(exd_decoding *decoding) {
    exd_drop_unfinished_rows(decoding->batch);
    memset(decoding->cells, 0, decoding->batch->column_count * sizeof *decoding->cells);
}
