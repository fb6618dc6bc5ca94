/* A task of the read-ahead is a group of consecutive steps, so that small batches share one
 * handover between threads, and one request to a remote file system. */
#include "io/loader/step_reader.h"

#include <stdlib.h>

#include "io/loader/epoch_order.h"
#include "io/read/read_ahead.h"
#include "job/job.h"

enum {
    POLL_MS = 50,
    LEAST_GROUP_BYTES = 256 << 10,
    STEPS_PER_GROUP = 32,
    STEPS_PER_LARGE_GROUP = 512,
};

/* A task's result. */
typedef struct step_group {
    exd_choice choice;
    EXD_ARRAY(exd_loaded_step) steps;
    /* It stopped the first step that has no batch, and precedes the task's own. */
    exd_error *error;
} step_group;

struct exd_step_reader {
    const exd_mixture *mixture;
    exd_prefetcher *prefetcher; /* NULL unless some thread could help it. */
    exd_epoch_order *order;
    exd_decoder decoder;
    exd_crop_list crops; /* A copy, since the caller may change the loader's during a pass. */
    uint64_t rank;

    /* For the first stage. */
    exd_schedule schedule;
    size_t step_bytes;             /* Where a step ends sooner, if it has no fixed size. */
    exd_batch_limits group_limits; /* Where a group ends, at the end of a step. */
    size_t most_steps;
    size_t mean_record_bytes;
    size_t copied_bytes; /* By the last group. */

    /* For the caller. */
    exd_read_ahead *ahead;
    exd_task *task;
    size_t next_step; /* Of that task. */
};

/* ---- The first stage: choosing a group's records, in order ---- */

static bool take_step(exd_step_reader *self, exd_task *task) {
    step_group *group = task->result;
    exd_step step;
    if (!exd_schedule_next(&self->schedule, self->rank, &step)) return false;
    const uint64_t planned = step.size;
    task->error =
        exd_epoch_order_choose(self->order, &step, self->step_bytes, &group->choice, &task->batch);
    /* Only a lone rank has short steps: where the files end, or its records pass `step_bytes`. */
    self->schedule.position = step.next_position -= planned - step.size;
    const bool is_dropped =
        step.size < planned && (step.size == 0 || self->schedule.drops_remainder);
    if (task->error || is_dropped) return false;

    exd_loaded_step loaded = {.next_position = step.next_position,
                              .end = exd_array_count(&group->choice.indices)};
    exd_record_list_init(&loaded.list, task->account);
    if (exd_array_push(&group->steps, loaded)) return true;
    task->error = exd_account_error(task->account);
    return false;
}

static bool is_full(const exd_step_reader *self, const exd_task *task) {
    const step_group *group = task->result;
    const size_t count = exd_array_count(&group->choice.indices);
    const size_t bytes = group->choice.bytes + exd_size_mul(count, self->mean_record_bytes);
    return count >= self->group_limits.records || bytes >= self->group_limits.bytes ||
           exd_array_count(&group->steps) >= self->most_steps;
}

static bool take_group(void *context, exd_task *task) {
    exd_step_reader *self = context;
    step_group *group = task->result;
    group->choice.indices.buffer.account = group->choice.sources.buffer.account =
        group->choice.ordinals.buffer.account = group->steps.buffer.account = task->account;
    exd_record_batch_expect(&task->batch, self->copied_bytes);
    while (!is_full(self, task) && take_step(self, task)) continue;
    self->copied_bytes = task->batch.storage.size;
    return exd_array_count(&group->steps) > 0 || task->error;
}

/* ---- The second stage: reading and decoding them, in parallel ---- */

static exd_error *decode_step(const exd_step_reader *self, const exd_choice *choice,
                              const int64_t *crop_numbers, size_t begin, exd_loaded_step *step) {
    static const int32_t no_sources[1];
    const exd_records records = exd_record_list_view(&step->list);
    const int64_t *indices = records.count > 0 ? choice->indices.items + begin : NULL;
    const int32_t *sources = NULL;
    if (exd_is_mix(self->mixture))
        sources = records.count > 0 ? choice->sources.items + begin : no_sources;
    exd_decoder decoder = self->decoder;
    decoder.options.augmentation.numbers = crop_numbers ? crop_numbers + begin : NULL;
    return exd_decode_indexed(&decoder, &records, indices, sources, &step->batch);
}

static exd_error *load_group(const exd_step_reader *self, exd_task *task) {
    step_group *group = task->result;
    exd_error *error = exd_epoch_order_fetch(self->order, &group->choice, &task->batch);
    const exd_records all = exd_record_list_view(&task->batch.list);
    const int64_t *crop_numbers = !error && exd_augmentation_of(&self->decoder.options)
                                      ? exd_epoch_order_crop_numbers(self->order, &group->choice)
                                      : NULL;
    for (size_t i = 0, begin = 0; !error && i < exd_array_count(&group->steps); i++) {
        exd_loaded_step *step = &group->steps.items[i];
        error = exd_record_list_add_part(&step->list, &all, begin, step->end);
        if (!error) error = decode_step(self, &group->choice, crop_numbers, begin, step);
        begin = step->end;
    }
    return error;
}

static void work_on_group(void *self, exd_task *task) {
    ((step_group *)task->result)->error = load_group(self, task);
}

static void clear_group(void *result) {
    step_group *group = result;
    for (size_t i = 0; i < exd_array_count(&group->steps); i++) {
        exd_batch_free(group->steps.items[i].batch);
        exd_record_list_clear(&group->steps.items[i].list);
    }
    exd_array_clear(&group->steps);
    exd_choice_clear(&group->choice);
    exd_error_free(group->error);
}

/* ---- Starting ---- */

/* Visiting a shard costs more than reading a small record of it. So a shuffled group has two
 * records of each shard on average, and the cost of a record does not grow with the shards. */
static size_t bytes_to_share_visits(const exd_shard_set *set) {
    const size_t record_bytes = exd_shard_set_mean_record_bytes(set);
    if (record_bytes > EXD_KIB) return 0;
    return exd_size_min(2 * set->files.count * record_bytes, 16 * EXD_MIB);
}

/* A group is at least as large as the file systems like their reads to be. */
static void size_groups(exd_step_reader *self, bool shuffles) {
    size_t bytes = LEAST_GROUP_BYTES;
    self->most_steps = STEPS_PER_GROUP;
    for (size_t i = 0; i < self->mixture->count; i++) {
        exd_shard_set *set = exd_dataset_shards(self->mixture->sources[i].dataset);
        bytes = exd_size_max(bytes, exd_shard_set_block_bytes(set));
        if (!exd_shard_set_has_cheap_reads(set)) self->most_steps = STEPS_PER_LARGE_GROUP;
        if (exd_epoch_order_reads(self->order)) continue;
        self->mean_record_bytes =
            exd_size_max(self->mean_record_bytes, exd_shard_set_mean_record_bytes(set));
        if (!shuffles || bytes_to_share_visits(set) <= bytes) continue;
        bytes = bytes_to_share_visits(set);
        self->most_steps = STEPS_PER_LARGE_GROUP;
    }
    self->group_limits = (exd_batch_limits){
        .records = exd_job_records_within(self->decoder.plan, true, bytes), .bytes = bytes};
}

static void plan_steps(exd_step_reader *self, const exd_loader *loader, uint64_t position) {
    self->schedule = exd_loader_schedule(loader, position, exd_epoch_order_total(self->order));
    self->step_bytes = SIZE_MAX;
    if (loader->batch_size > 0) return;
    const exd_batch_limits limits = EXD_DEFAULT_BATCH_LIMITS;
    self->step_bytes = limits.bytes;
    self->schedule.drops_remainder = false;
    self->schedule.batch_size = exd_size_min(
        8 * limits.records, exd_job_records_within(self->decoder.plan, true, limits.bytes));
}

static exd_error *prepare_crops(exd_step_reader *self, const exd_loader *loader, uint64_t epoch) {
    if (!exd_buffer_append(&self->crops.buffer, loader->crops.items, loader->crops.buffer.size))
        return exd_error_out_of_memory();
    const uint64_t seed = exd_loader_value(loader, EXD_LOADER_SEED);
    self->decoder.options.augmentation =
        (exd_augmentation){.crops = self->crops.items,
                           .crop_count = exd_array_count(&self->crops),
                           .key = exd_prng_for(seed, epoch, EXD_PURPOSE_AUGMENTATION).state};
    return NULL;
}

static exd_error *start_reading(exd_step_reader *self, const exd_loader *loader,
                                exd_checkpoint start) {
    const size_t threads = exd_loader_value(loader, EXD_LOADER_THREADS);
    if (threads > 1)
        self->prefetcher =
            exd_prefetcher_new((exd_prefetcher_options){.budget = self->decoder.budget});
    exd_error *error = prepare_crops(self, loader, start.epoch);
    if (!error) error = exd_epoch_order_new(loader, start, self->prefetcher, &self->order);
    if (error) return error;
    plan_steps(self, loader, start.position);
    size_groups(self, exd_loader_value(loader, EXD_LOADER_SHUFFLE) != 0);
    const exd_read_stages stages = {.context = self,
                                    .take = take_group,
                                    .work = work_on_group,
                                    .result_size = sizeof(step_group),
                                    .clear_result = clear_group,
                                    .prefetcher = self->prefetcher};
    const exd_read_limits limits = {.threads = threads,
                                    .tasks = threads + 2,
                                    .bytes = SIZE_MAX,
                                    .budget = self->decoder.budget};
    return exd_read_ahead_start(stages, limits, &self->ahead);
}

exd_error *exd_step_reader_new(const exd_loader *loader, const exd_decode_options *options,
                               exd_checkpoint start, exd_step_reader **out) {
    exd_step_reader *self = malloc(sizeof *self);
    *out = NULL;
    if (!self) return exd_error_out_of_memory();
    *self = (exd_step_reader){.mixture = &loader->mixture,
                              .decoder = loader->decoder,
                              .rank = exd_loader_value(loader, EXD_LOADER_RANK)};
    self->decoder.options = *options;
    exd_error *error = start_reading(self, loader, start);
    if (error) {
        exd_step_reader_free(self);
        return error;
    }
    *out = self;
    return NULL;
}

void exd_step_reader_cancel(exd_step_reader *reader) {
    exd_read_ahead_cancel(reader->ahead);
}

void exd_step_reader_free(exd_step_reader *reader) {
    if (!reader) return;
    exd_read_ahead_free(reader->ahead);
    exd_epoch_order_free(reader->order);
    exd_prefetcher_free(reader->prefetcher);
    exd_array_clear(&reader->crops);
    free(reader);
}

/* ---- The caller's thread ---- */

exd_error *exd_step_reader_next(exd_step_reader *reader, exd_loaded_step **out) {
    *out = NULL;
    for (;;) {
        const step_group *group = reader->task ? reader->task->result : NULL;
        if (group && reader->next_step < exd_array_count(&group->steps) &&
            group->steps.items[reader->next_step].batch) {
            *out = &group->steps.items[reader->next_step++];
            return NULL;
        }
        if (group && (group->error || reader->task->error))
            return exd_error_copy(group->error ? group->error : reader->task->error);

        while (!exd_read_ahead_wait(reader->ahead, POLL_MS)) {
            exd_error *error = exd_cancel_poll(exd_mixture_cancel(reader->mixture));
            if (error) return error;
        }
        reader->task = exd_read_ahead_next(reader->ahead);
        reader->next_step = 0;
        if (!reader->task) return NULL;
    }
}
