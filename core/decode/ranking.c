/* All the contexts are decoded as one batch, and all the examples as another. If either batch
 * fails, the lists are probed one by one to find the bad ones, and the good ones are decoded
 * again. */
#include "decode/ranking.h"

#include "decode/probe.h"
#include "decode/seen_keys.h"
#include "tensor/lists.h"

typedef struct list_decoder {
    exd_batch *batch;
    const exd_records *records;
    const exd_decode_options *options;
    exd_example_decoder *decode;
    exd_split split;
    exd_output_limit limit;
    int64_t *starts; /* Of each kept list among the examples, and the end of the last. */
    int64_t *record_numbers;
    /* If images are augmented: for each context and each example, the number of its list. */
    EXD_ARRAY(int64_t) crop_numbers[EXD_PART_COUNT];
} list_decoder;

static exd_error *refusal(const list_decoder *self) {
    return exd_account_error(self->batch->arena.account);
}

/* ---- Parts ---- */

static bool note_crop_number(list_decoder *self, int64_t number) {
    for (size_t i = 0; i < EXD_PART_COUNT; i++) {
        const size_t count = exd_split_part(&self->split, (exd_part)i).count;
        while (exd_array_count(&self->crop_numbers[i]) < count) {
            if (!exd_array_push(&self->crop_numbers[i], number)) return false;
        }
    }
    return true;
}

static exd_error *keep_list(list_decoder *self, size_t index) {
    exd_wire_fault damage;
    if (!exd_split_add(&self->split, self->records->spans[index], &damage)) return refusal(self);
    if (damage) return exd_error_new(EXD_MALFORMED_RECORD, "%s", exd_wire_fault_text(damage));
    const size_t row = self->batch->size++;
    self->record_numbers[row] = exd_record_number(self->records, index);
    self->starts[row + 1] = (int64_t)exd_split_part(&self->split, EXD_PART_EXAMPLES).count;
    const exd_augmentation *augmentation = exd_augmentation_of(self->options);
    if (!augmentation) return NULL;
    return note_crop_number(self, augmentation->numbers[index]) ? NULL : refusal(self);
}

static exd_error *decode_parts(list_decoder *self) {
    exd_batch *batch = self->batch;
    exd_decode_options options = *self->options;
    options.skip_bad_records = false;
    for (size_t i = 0; i < EXD_PART_COUNT; i++) {
        if (!batch->plan->parts[i]) continue;
        const exd_records part = exd_split_part(&self->split, (exd_part)i);
        options.augmentation.numbers = self->crop_numbers[i].items;
        exd_error *error = self->decode(batch->plan->parts[i], &part, &options,
                                        batch->arena.account, &batch->parts[i]);
        if (error) return error;
        options.spent_bytes = batch->parts[i]->spent_bytes;
    }
    self->limit.spent = options.spent_bytes;
    return NULL;
}

static exd_error *decode_all(list_decoder *self) {
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < self->records->count; i++) error = keep_list(self, i);
    return error ? error : decode_parts(self);
}

static void start_again(list_decoder *self) {
    for (size_t i = 0; i < EXD_PART_COUNT; i++) {
        exd_batch_free(self->batch->parts[i]);
        self->batch->parts[i] = NULL;
        exd_array_set_count(&self->crop_numbers[i], 0);
    }
    self->batch->size = 0;
    exd_split_reset(&self->split);
}

/* ---- Bad lists ---- */

static exd_error *probe_and_keep_list(list_decoder *self, exd_probe *probe, size_t index,
                                      size_t *damage_seen) {
    const exd_records *records = self->records;
    exd_error *fault = index == exd_next_damaged(records, *damage_seen)
                           ? exd_error_copy(records->damage[(*damage_seen)++])
                           : exd_probe_record(probe, index, exd_stop_at_first, NULL);
    if (!fault) {
        /* No more are probed than could fit. */
        if (!exd_output_limit_spend(&self->limit, probe->cost))
            return exd_output_limit_error(&self->limit, NULL);
        return keep_list(self, index);
    }
    if (!self->options->skip_bad_records || !exd_error_blames_record(fault)) return fault;
    if (self->batch->seen_keys)
        exd_seen_keys_add_ranking_list(self->batch->seen_keys, records->spans[index]);
    return exd_batch_skip(self->batch, fault, self->options->max_errors);
}

static exd_error *decode_good(list_decoder *self) {
    exd_probe probe;
    exd_error *error = exd_probe_init(&probe, self->batch->plan, self->records, self->options,
                                      self->batch->arena.account);
    for (size_t i = 0, damage_seen = 0; !error && i < self->records->count; i++)
        error = probe_and_keep_list(self, &probe, i, &damage_seen);
    exd_probe_clear(&probe);
    return error ? error : decode_parts(self);
}

static exd_error *decode_kept(list_decoder *self) {
    if (self->records->damage_count > 0 || self->options->general_path_only)
        return decode_good(self);
    exd_error *error = decode_all(self);
    /* A limit may be passed by one list alone, which can then be skipped. */
    if (!error || !(exd_code_is_bad_data(error->code) || error->code == EXD_LIMIT_EXCEEDED))
        return error;
    exd_error_free(error);
    start_again(self);
    return decode_good(self);
}

/* ---- Outputs ---- */

/* Groups output `number` of the examples. */
static bool make_example_output(list_decoder *self, const exd_feature *feature, size_t number,
                                exd_output *output) {
    exd_batch *batch = self->batch;
    const exd_batch *part = batch->parts[EXD_PART_EXAMPLES];
    const exd_output *examples = &part->outputs[number];
    *output = (exd_output){.feature = feature,
                           .examples = examples,
                           .list_size = batch->plan->spec.list_size,
                           .kind = examples->kind};
    if (!exd_nest_lists(output, (exd_level){.count = batch->size, .offsets = self->starts},
                        &batch->arena))
        return false;
    output->rows.padding = part->plan->bindings[number].padding;
    return !self->options->build_tensors || exd_build_lists(output, false, &self->limit);
}

static exd_error *make_outputs(list_decoder *self) {
    exd_batch *batch = self->batch;
    const exd_spec *spec = &batch->plan->spec;
    if (self->starts[batch->size] > INT32_MAX) {
        return exd_error_new(
            EXD_LIMIT_EXCEEDED,
            "the lists have more than 2^31-1 examples in all; decode fewer records at a time");
    }
    const exd_batch *context = batch->parts[EXD_PART_CONTEXT];
    const size_t context_count = context ? context->output_count : 0;
    for (size_t i = 0; i < context_count; i++) {
        batch->outputs[i] = context->outputs[i];
        batch->outputs[i].feature = &spec->features[i];
    }
    for (size_t i = context_count; i < spec->feature_count; i++) {
        if (!make_example_output(self, &spec->features[i], i - context_count, &batch->outputs[i]))
            return exd_output_limit_error(&self->limit, &spec->features[i].value_key);
    }
    batch->output_count = spec->feature_count;
    return NULL;
}

static bool allocate(list_decoder *self) {
    exd_batch *batch = self->batch;
    exd_arena *arena = &batch->arena;
    const size_t count = self->records->count;
    batch->outputs =
        exd_arena_alloc(arena, batch->plan->spec.feature_count, sizeof *batch->outputs);
    self->starts = exd_arena_array(arena, count + 1, sizeof *self->starts);
    self->record_numbers = exd_arena_alloc(arena, count, sizeof *self->record_numbers);
    if (!batch->outputs || !self->starts || !self->record_numbers) return false;
    self->starts[0] = 0;
    if (batch->is_skipping || self->records->origins) batch->record_numbers = self->record_numbers;
    if (!self->options->tracks_seen_keys) return true;
    batch->seen_keys = exd_seen_keys_new(batch->plan, arena);
    return batch->seen_keys != NULL;
}

static void merge_seen_keys(const exd_batch *batch) {
    bool *has_key = batch->seen_keys->has_key;
    for (size_t i = 0; i < EXD_PART_COUNT; i++) {
        const exd_batch *part = batch->parts[i];
        for (size_t slot = 0; part && slot < part->plan->key_count; slot++)
            *has_key++ |= part->seen_keys->has_key[slot];
    }
}

exd_error *exd_decode_lists(exd_plan *plan, const exd_records *records,
                            const exd_decode_options *options, exd_account *account,
                            exd_example_decoder *decode, exd_batch **out) {
    *out = NULL;
    exd_batch *batch = exd_batch_new_for_parts(plan, account);
    if (!batch) return exd_account_error(account);
    batch->is_skipping = options->skip_bad_records;
    batch->max_output_bytes = exd_size_min(options->max_output_bytes, PTRDIFF_MAX);
    list_decoder self = {.batch = batch,
                         .records = records,
                         .options = options,
                         .decode = decode,
                         .limit = {.max = batch->max_output_bytes, .arena = &batch->arena}};
    exd_split_init(&self.split, &plan->spec, account);
    for (size_t i = 0; i < EXD_PART_COUNT; i++) self.crop_numbers[i].buffer.account = account;

    exd_error *error = allocate(&self) ? decode_kept(&self) : refusal(&self);
    exd_split_clear(&self.split);
    for (size_t i = 0; i < EXD_PART_COUNT; i++) exd_array_clear(&self.crop_numbers[i]);
    if (!error) error = make_outputs(&self);
    if (error) {
        exd_batch_free(batch);
        return error;
    }
    if (batch->seen_keys) merge_seen_keys(batch);
    *out = batch;
    return NULL;
}
