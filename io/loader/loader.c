#include "io/loader/loader.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "io/sys/machine.h"
#include "spec/plan.h"

enum {
    DEFAULT_THREADS = 4,
    DEFAULT_INTERLEAVE = 16,
    DEFAULT_SHUFFLE_BUFFER = 10000,
    DEFAULT_SHUFFLE_BUFFER_BYTES = 256 << 20,
};

/* The most that a loader keeps of its freed batches' memory. */
static const size_t pool_limit = 128 * EXD_MIB;

static const struct option_range {
    const char *name;
    int64_t least, most;
} ranges[] = {
    [EXD_LOADER_SHUFFLE] = {.name = "shuffle", .least = 0, .most = EXD_SHUFFLE_BLOCKS},
    [EXD_LOADER_SEED] = {.name = "seed", .least = INT64_MIN, .most = INT64_MAX},
    [EXD_LOADER_RANK] = {.name = "rank", .least = 0, .most = INT32_MAX - 1},
    [EXD_LOADER_WORLD_SIZE] = {.name = "world_size", .least = 1, .most = INT32_MAX},
    [EXD_LOADER_DROP_REMAINDER] = {.name = "drop_remainder", .least = 0, .most = 1},
    [EXD_LOADER_THREADS] = {.name = "threads", .least = 0, .most = 1024},
    [EXD_LOADER_SHUFFLE_BUFFER] = {.name = "shuffle_buffer", .least = 1, .most = INT64_MAX},
    [EXD_LOADER_EPOCH] = {.name = "epoch", .least = 0, .most = INT64_MAX},
    [EXD_LOADER_INTERLEAVE] = {.name = "interleave", .least = 1, .most = EXD_MOST_INTERLEAVE},
    [EXD_LOADER_SHUFFLE_BUFFER_BYTES] = {.name = "shuffle_buffer_bytes",
                                         .least = 1,
                                         .most = INT64_MAX},
};

static bool is_known(exd_loader_option option) {
    return option > 0 && option < EXD_COUNT_OF(ranges);
}

const char *exd_loader_option_name(exd_loader_option option) {
    return is_known(option) ? ranges[option].name : NULL;
}

/* Takes the mixture and `error`, which is that of making it. */
static exd_error *new_loader(exd_mixture *mixture, exd_error *error, const exd_decoder *decoder,
                             size_t batch_size, exd_loader **out) {
    exd_budget *budget = error ? NULL : exd_budget_new(SIZE_MAX, pool_limit);
    *out = budget ? malloc(sizeof **out) : NULL;
    if (!*out) {
        exd_budget_free(budget);
        exd_mixture_clear(mixture);
        return error ? error : exd_error_out_of_memory();
    }
    **out = (exd_loader){
        .mixture = *mixture,
        .decoder = {.plan = exd_plan_retain(decoder->plan),
                    .options = decoder->options,
                    .budget = budget},
        .batch_size = batch_size,
        .options = {[EXD_LOADER_WORLD_SIZE] = 1,
                    [EXD_LOADER_THREADS] =
                        (int64_t)exd_size_min(exd_machine_cores(), DEFAULT_THREADS),
                    [EXD_LOADER_SHUFFLE_BUFFER] = DEFAULT_SHUFFLE_BUFFER,
                    [EXD_LOADER_INTERLEAVE] = DEFAULT_INTERLEAVE,
                    [EXD_LOADER_SHUFFLE_BUFFER_BYTES] = DEFAULT_SHUFFLE_BUFFER_BYTES},
    };
    return NULL;
}

exd_error *exd_loader_new(exd_dataset *dataset, const exd_decoder *decoder, size_t batch_size,
                          exd_loader **out) {
    exd_mixture mixture;
    exd_error *error = exd_mixture_of_one(dataset, &mixture);
    return new_loader(&mixture, error, decoder, batch_size, out);
}

exd_error *exd_loader_new_mix(exd_dataset *const *datasets, const double *weights, size_t count,
                              int64_t records, const exd_decoder *decoder, size_t batch_size,
                              exd_loader **out) {
    exd_mixture mixture;
    exd_error *error = exd_mixture_init(datasets, weights, count, records, &mixture);
    return new_loader(&mixture, error, decoder, batch_size, out);
}

void exd_loader_free(exd_loader *loader) {
    if (!loader) return;
    exd_array_clear(&loader->crops);
    exd_budget_free(loader->decoder.budget);
    exd_plan_free(loader->decoder.plan);
    exd_mixture_clear(&loader->scanned);
    exd_mixture_clear(&loader->mixture);
    free(loader);
}

/* ---- Which epoch a pass reads ---- */

static exd_checkpoint start_of(const exd_loader *loader, uint64_t epoch) {
    return loader->restored.epoch == epoch ? loader->restored : (exd_checkpoint){.epoch = epoch};
}

/* Any pass that is under way no longer moves the position. */
static void move_to(exd_loader *loader, uint64_t epoch) {
    loader->options[EXD_LOADER_EPOCH] = (int64_t)epoch;
    const exd_checkpoint start = start_of(loader, epoch);
    loader->position = start.position;
    loader->is_restored = start.is_restored;
    loader->has_ended = loader->is_epoch_spent = false;
    loader->pass++;
}

static void set_epoch(exd_loader *loader, uint64_t epoch) {
    if (epoch != loader->restored.epoch) loader->restored = (exd_checkpoint){0};
    if (epoch != exd_loader_value(loader, EXD_LOADER_EPOCH) || loader->has_ended)
        move_to(loader, epoch);
    loader->is_epoch_set = true;
    loader->is_epoch_spent = false;
}

static uint64_t epoch_after(uint64_t epoch) {
    return (epoch + 1) & INT64_MAX;
}

exd_checkpoint exd_loader_next_start(const exd_loader *loader) {
    const uint64_t epoch = exd_loader_value(loader, EXD_LOADER_EPOCH);
    return start_of(loader, loader->is_epoch_spent ? epoch_after(epoch) : epoch);
}

uint64_t exd_loader_begin_pass(exd_loader *loader) {
    move_to(loader, exd_loader_next_start(loader).epoch);
    loader->is_epoch_set = false;
    return loader->pass;
}

void exd_loader_advance(exd_loader *loader, uint64_t pass, uint64_t step_count, uint64_t position,
                        bool has_ended) {
    if (pass != loader->pass) return;
    loader->position = position;
    if (step_count <= 1 && !has_ended) return; /* A peek changes nothing for the next pass. */
    loader->restored = (exd_checkpoint){0};
    loader->has_ended = has_ended;
    loader->is_epoch_spent = !loader->is_epoch_set;
}

/* A loader that had ended its epoch would have gone on with the next, and so does this one.
 * torchdata's StatefulDataLoader restores a state after the caller has set the epoch. So if no step
 * of the saved epoch is left, the caller's choice between that epoch and the next one stands. */
void exd_loader_resume(exd_loader *loader, exd_checkpoint saved, exd_order order, bool had_ended,
                       uint64_t total) {
    const exd_schedule rest = exd_loader_schedule(loader, saved.position, total);
    const bool is_done =
        had_ended || (loader->batch_size > 0 && exd_schedule_step_count(&rest) == 0);
    const uint64_t chosen = exd_loader_value(loader, EXD_LOADER_EPOCH);
    const uint64_t next = epoch_after(saved.epoch);
    uint64_t epoch = had_ended ? next : saved.epoch;
    if (is_done && loader->is_epoch_set && (chosen == saved.epoch || chosen == next))
        epoch = chosen;
    loader->restored = saved;
    loader->restored_order = order;
    move_to(loader, epoch);
}

/* ---- Options ---- */

exd_error *exd_loader_set(exd_loader *loader, exd_loader_option option, int64_t value) {
    if (!is_known(option))
        return exd_error_new(EXD_INVALID_REQUEST, "this version has no option %d", (int)option);
    const struct option_range *range = &ranges[option];
    if (value < range->least || value > range->most) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "%s is %" PRId64 ", but must be %" PRId64 " or %s", range->name, value,
                             value < range->least ? range->least : range->most,
                             value < range->least ? "more" : "less");
    }
    if (option == EXD_LOADER_EPOCH) {
        set_epoch(loader, (uint64_t)value);
    } else if (value != loader->options[option] && option != EXD_LOADER_THREADS) {
        loader->restored = (exd_checkpoint){0};
        move_to(loader, exd_loader_value(loader, EXD_LOADER_EPOCH));
    }
    loader->options[option] = value;
    return NULL;
}

exd_error *exd_loader_augment(exd_loader *loader, const char *name, double min_area,
                              double max_area, double min_ratio, double max_ratio, bool flips) {
    const exd_random_crop crop = {.min_area = min_area,
                                  .max_area = max_area,
                                  .min_ratio = min_ratio,
                                  .max_ratio = max_ratio,
                                  .flips = flips};
    return exd_crop_list_set(&loader->crops, exd_plan_spec(loader->decoder.plan), exd_span_of(name),
                             &crop);
}

int64_t exd_loader_get(const exd_loader *loader, exd_loader_option option) {
    return is_known(option) ? loader->options[option] : -1;
}

/* Whether reading each record by itself would cost a great multiple of reading the files. */
static exd_error *needs_blocks(const exd_mixture *mixture, bool *out) {
    *out = false;
    for (size_t i = 0; !*out && i < mixture->count; i++) {
        exd_shard_set *set = exd_dataset_shards(mixture->sources[i].dataset);
        *out = set->unseekable || !exd_shard_set_has_cheap_reads(set);
        exd_error *error = *out ? NULL : exd_shard_set_scan_all(set);
        if (error) return error;
        *out = *out || exd_shard_set_is_coarse(set);
    }
    return NULL;
}

exd_error *exd_loader_order(const exd_loader *loader, exd_order *out) {
    bool is_seekable = true, has_declared_counts = false;
    for (size_t i = 0; i < loader->mixture.count; i++) {
        const exd_shard_set *set = exd_dataset_shards(loader->mixture.sources[i].dataset);
        is_seekable &= !set->unseekable;
        has_declared_counts |= set->has_declared_counts;
    }
    const uint64_t shuffle = exd_loader_value(loader, EXD_LOADER_SHUFFLE);
    *out = (exd_order){
        .shuffles = shuffle != EXD_SHUFFLE_NONE,
        .has_ranges = shuffle == EXD_SHUFFLE_BLOCKS,
        .interleave = exd_loader_value(loader, EXD_LOADER_INTERLEAVE),
        .buffer_records = exd_loader_value(loader, EXD_LOADER_SHUFFLE_BUFFER),
        .buffer_bytes = exd_loader_value(loader, EXD_LOADER_SHUFFLE_BUFFER_BYTES),
        .keeps_tfds_whole = has_declared_counts,
    };
    if (shuffle == EXD_SHUFFLE_AUTO) return needs_blocks(&loader->mixture, &out->has_ranges);
    if (out->shuffles) return NULL;
    /* With slices of the steps, each rank would download all the files that lack an index. */
    const bool spares_downloads =
        has_declared_counts && exd_loader_value(loader, EXD_LOADER_WORLD_SIZE) > 1;
    out->has_ranges = !is_seekable || spares_downloads || loader->batch_size == 0;
    out->interleave = 1;
    return NULL;
}

exd_schedule exd_loader_schedule(const exd_loader *loader, uint64_t position, uint64_t total) {
    return (exd_schedule){.position = position,
                          .end = total,
                          .batch_size = loader->batch_size,
                          .world_size = exd_loader_value(loader, EXD_LOADER_WORLD_SIZE),
                          .drops_remainder = exd_loader_value(loader, EXD_LOADER_DROP_REMAINDER)};
}

exd_error *exd_loader_check_options(const exd_loader *loader) {
    const int64_t *options = loader->options;
    if (options[EXD_LOADER_RANK] >= options[EXD_LOADER_WORLD_SIZE]) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "rank is %" PRId64 ", but must be below world_size, which is %" PRId64,
                             options[EXD_LOADER_RANK], options[EXD_LOADER_WORLD_SIZE]);
    }
    if (loader->batch_size == 0 &&
        (options[EXD_LOADER_SHUFFLE] || options[EXD_LOADER_WORLD_SIZE] > 1))
        return exd_error_new(EXD_INVALID_REQUEST, "shuffling and ranks need a batch size");
    return NULL;
}

exd_error *exd_loader_check_order(const exd_loader *loader) {
    exd_error *error = exd_loader_check_options(loader);
    if (loader->options[EXD_LOADER_SHUFFLE] != EXD_SHUFFLE_FULL) return error;
    for (size_t i = 0; !error && i < loader->mixture.count; i++)
        error = exd_dataset_check_seekable(loader->mixture.sources[i].dataset,
                                           "shuffle them by \"blocks\"");
    return error;
}

exd_error *exd_loader_check(exd_loader *loader, const char **warning) {
    *warning = NULL;
    exd_error *error = exd_loader_check_order(loader);
    const uint64_t ranks = exd_loader_value(loader, EXD_LOADER_WORLD_SIZE);
    if (error || ranks == 1) return error;
    uint64_t total;
    error = exd_mixture_total(&loader->mixture, &total);
    if (error) return error;
    const exd_schedule schedule =
        exd_loader_schedule(loader, exd_loader_next_start(loader).position, total);
    if (!exd_schedule_has_empty_batch(&schedule)) return NULL;
    (void)snprintf(loader->text, sizeof loader->text,
                   "%" PRIu64 " ranks cannot share %s in batches of %zu, so some get an empty last "
                   "batch; drop_remainder leaves that step out",
                   ranks, exd_count_text(schedule.end - schedule.position, "record").text,
                   loader->batch_size);
    *warning = loader->text;
    return NULL;
}

exd_error *exd_loader_step_count(exd_loader *loader, int64_t *out) {
    *out = 0;
    if (loader->batch_size == 0)
        return exd_error_new(EXD_INVALID_REQUEST, "with no batch size, the steps are not known");
    uint64_t total;
    exd_error *error = exd_mixture_total(&loader->mixture, &total);
    if (error) return error;
    const exd_schedule schedule = exd_loader_schedule(loader, 0, total);
    *out = (int64_t)exd_schedule_step_count(&schedule);
    return NULL;
}
