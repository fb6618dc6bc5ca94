/* A task of the read-ahead is a group of consecutive steps, so that small batches share one
 * handover between threads, and one request to a remote file system. */
#include "io/loader/step_reader.h"

#include <stdlib.h>

#include "io/loader/sequential_order.h"
#include "io/read/random.h"
#include "io/read/read_ahead.h"
#include "job/job.h"

enum {
    POLL_MS = 50,
    LEAST_GROUP_BYTES = 256 << 10,
    STEPS_PER_GROUP = 32,
    STEPS_PER_REMOTE_GROUP = 512,
};

/* A task's result. */
typedef struct step_group {
    EXD_ARRAY(int64_t) indices; /* Positions in the order, until the second stage permutes them. */
    EXD_ARRAY(exd_loaded_step) steps;
    /* It stopped the first step that has no batch, and precedes the task's own. */
    exd_error *error;
} step_group;

struct exd_step_reader {
    exd_dataset *dataset;
    const exd_record_map *map; /* NULL if the records need not be counted. */
    exd_record_map counted;
    exd_decoder decoder;
    uint64_t rank;
    bool shuffles;
    exd_permutation permutation;
    exd_sequential_order *sequential; /* NULL if the records are read by index. */

    /* For the first stage. */
    exd_schedule schedule;
    size_t step_bytes;             /* Where a step ends sooner, if it has no fixed size. */
    exd_batch_limits group_limits; /* Where a group ends, at the end of a step. */
    size_t most_steps;
    size_t mean_record_bytes;

    /* For the caller. */
    exd_read_ahead *ahead;
    exd_task *task;
    size_t next_step; /* Of that task. */
};

/* ---- The first stage: choosing a group's records, in order ---- */

/* Only the positions are noted, so that permuting and reading them is done in parallel. */
static exd_error *note_positions(exd_step step, step_group *group) {
    if (!exd_array_reserve(&group->indices, step.size))
        return exd_account_error(group->indices.buffer.account);
    const size_t count = exd_array_count(&group->indices);
    for (uint64_t i = 0; i < step.size; i++)
        group->indices.items[count + i] = (int64_t)(step.first + i);
    exd_array_set_count(&group->indices, count + step.size);
    return NULL;
}

/* Shortens the step, and the schedule, if the records end or pass `step_bytes`. */
static exd_error *read_forward(exd_step_reader *self, exd_step *step, exd_task *task) {
    step_group *group = task->result;
    const size_t start = task->batch.storage.size;
    uint64_t count = 0;
    int64_t index = 0;
    for (; count < step->size && task->batch.storage.size - start < self->step_bytes; count++) {
        exd_frame frame;
        exd_error *error = exd_sequential_order_next(self->sequential, &frame, &index);
        if (!error && index < 0) break;
        if (!error) error = exd_record_batch_copy(&task->batch, &frame);
        if (error) return error;
        if (!exd_array_push(&group->indices, index)) return exd_account_error(task->account);
    }
    self->schedule.position = step->next_position -= step->size - count;
    step->size = count;
    if (index < 0) self->schedule.end = self->schedule.position;
    return NULL;
}

static bool take_step(exd_step_reader *self, exd_task *task) {
    step_group *group = task->result;
    exd_step step;
    if (!exd_schedule_next(&self->schedule, self->rank, &step)) return false;
    const uint64_t planned = step.size;
    task->error = self->sequential ? read_forward(self, &step, task) : note_positions(step, group);
    const bool is_dropped =
        step.size < planned && (step.size == 0 || self->schedule.drops_remainder);
    if (task->error || is_dropped) return false;

    exd_loaded_step loaded = {.next_position = step.next_position,
                              .end = exd_array_count(&group->indices)};
    exd_record_list_init(&loaded.list, task->account);
    if (exd_array_push(&group->steps, loaded)) return true;
    task->error = exd_account_error(task->account);
    return false;
}

static bool is_full(const exd_step_reader *self, const exd_task *task) {
    const step_group *group = task->result;
    const size_t count = exd_array_count(&group->indices);
    const size_t bytes = task->batch.storage.size + exd_size_mul(count, self->mean_record_bytes);
    return count >= self->group_limits.records || bytes >= self->group_limits.bytes ||
           exd_array_count(&group->steps) >= self->most_steps;
}

static bool take_group(void *context, exd_task *task) {
    exd_step_reader *self = context;
    step_group *group = task->result;
    group->indices.buffer.account = group->steps.buffer.account = task->account;
    while (!is_full(self, task) && take_step(self, task)) continue;
    exd_record_batch_finish(&task->batch);
    return exd_array_count(&group->steps) > 0 || task->error;
}

/* ---- The second stage: reading and decoding them, in parallel ---- */

static exd_error *load_group(const exd_step_reader *self, exd_task *task) {
    const step_group *group = task->result;
    int64_t *indices = group->indices.items;
    const size_t count = exd_array_count(&group->indices);
    exd_error *error = NULL;
    if (!self->sequential) {
        for (size_t i = 0; self->shuffles && i < count; i++)
            indices[i] = (int64_t)exd_permute(&self->permutation, (uint64_t)indices[i]);
        error = exd_fetch(exd_dataset_shards(self->dataset), indices, count, &task->batch);
    }
    const exd_records all = exd_record_list_view(&task->batch.list);
    for (size_t i = 0, begin = 0; !error && i < exd_array_count(&group->steps); i++) {
        exd_loaded_step *step = &group->steps.items[i];
        error = exd_record_list_add_part(&step->list, &all, begin, step->end);
        const exd_records records = exd_record_list_view(&step->list);
        if (!error) {
            error = exd_decode_indexed(&self->decoder, &records,
                                       records.count > 0 ? indices + begin : NULL, &step->batch);
        }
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
    exd_array_clear(&group->indices);
    exd_error_free(group->error);
}

/* ---- Starting ---- */

/* A group that is read by index is as large as the file systems like their reads to be. */
static void size_groups(exd_step_reader *self) {
    const exd_file_set *set = exd_dataset_files(self->dataset);
    size_t bytes = LEAST_GROUP_BYTES;
    uint64_t total_bytes = 0;
    self->most_steps = STEPS_PER_GROUP;
    for (size_t i = 0; !self->sequential && i < set->count; i++) {
        const exd_file *file = &set->files[i];
        bytes = exd_size_max(bytes, file->fs->block_bytes);
        if (!file->fs->has_cheap_reads) self->most_steps = STEPS_PER_REMOTE_GROUP;
        total_bytes += file->status.size;
    }
    self->group_limits = (exd_batch_limits){
        .records = exd_job_records_within(self->decoder.plan, bytes), .bytes = bytes};
    if (total_bytes > 0)
        self->mean_record_bytes = total_bytes / exd_size_max(exd_record_map_total(*self->map), 1);
}

static void plan_steps(exd_step_reader *self, const exd_loader *loader, uint64_t position) {
    const uint64_t total = self->map ? exd_record_map_total(*self->map) : UINT64_MAX;
    self->schedule = exd_loader_schedule(loader, position, total);
    self->step_bytes = SIZE_MAX;
    if (loader->batch_size > 0) return;
    const exd_batch_limits limits = EXD_DEFAULT_BATCH_LIMITS;
    self->step_bytes = limits.bytes;
    self->schedule.drops_remainder = false;
    self->schedule.batch_size =
        exd_size_min(8 * limits.records, exd_job_records_within(self->decoder.plan, limits.bytes));
}

static exd_error *choose_order(exd_step_reader *self, const exd_loader *loader,
                               exd_checkpoint start) {
    const uint64_t ranks = exd_loader_value(loader, EXD_LOADER_WORLD_SIZE);
    const uint64_t seed = exd_loader_value(loader, EXD_LOADER_SEED);
    const bool is_sequential = exd_loader_is_sequential(loader);
    /* One rank that reads all the records forward need not count them first. */
    if (!is_sequential || self->shuffles || ranks > 1 || start.position > 0) {
        exd_error *error = exd_shard_set_map(exd_dataset_shards(self->dataset), &self->counted);
        if (error) return error;
        self->map = &self->counted;
    }
    if (!is_sequential) {
        exd_prng prng = exd_prng_for(seed, start.epoch, EXD_PURPOSE_RECORD_ORDER);
        self->permutation = exd_permutation_of(exd_record_map_total(*self->map), &prng);
        return NULL;
    }
    const exd_sequential_options options = {
        .rank = self->rank,
        .world_size = ranks,
        .shuffles = self->shuffles,
        .seed = seed,
        .epoch = start.epoch,
        .buffer_size = exd_loader_value(loader, EXD_LOADER_SHUFFLE_BUFFER),
        .resumes_after = exd_share(start.position, ranks, self->rank),
    };
    return exd_sequential_order_new(self->dataset, self->map, options, &self->sequential);
}

static exd_error *start_reading(exd_step_reader *self, const exd_loader *loader,
                                exd_checkpoint start) {
    exd_error *error = choose_order(self, loader, start);
    if (error) return error;
    plan_steps(self, loader, start.position);
    size_groups(self);
    const size_t threads = exd_loader_value(loader, EXD_LOADER_THREADS);
    const exd_read_stages stages = {.context = self,
                                    .take = take_group,
                                    .work = work_on_group,
                                    .result_size = sizeof(step_group),
                                    .clear_result = clear_group};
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
    *self = (exd_step_reader){.dataset = loader->dataset,
                              .decoder = loader->decoder,
                              .rank = exd_loader_value(loader, EXD_LOADER_RANK),
                              .shuffles = exd_loader_value(loader, EXD_LOADER_SHUFFLE)};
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
    exd_sequential_order_cancel(reader->sequential);
}

void exd_step_reader_free(exd_step_reader *reader) {
    if (!reader) return;
    exd_step_reader_cancel(reader);
    exd_read_ahead_free(reader->ahead);
    exd_sequential_order_free(reader->sequential);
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
            exd_error *error =
                exd_cancel_poll(exd_cancel_of(exd_dataset_files(reader->dataset)->io));
            if (error) return error;
        }
        reader->task = exd_read_ahead_next(reader->ahead);
        reader->next_step = 0;
        if (!reader->task) return NULL;
    }
}
