#include "io/loader/epoch_order.h"

#include <inttypes.h>
#include <stdlib.h>

#include "io/loader/block_reader.h"

/* A local record of this size costs less to read by itself than as part of a window. */
enum { LARGE_RECORD_BYTES = 16 << 10 };
/* Each lane has a stream with buffers of its own, so only this many sources get all their lanes. */
enum { MOST_FULL_SOURCES = 16 };

/* How the chosen records come to a batch. Each way also works wherever an earlier one does. */
typedef enum delivery {
    FETCHED_LATER, /* Only their indices are chosen, and any thread then reads them. */
    LENT,          /* They stay in a block reader's window, which the step holds. */
    COPIED,        /* They are copied from a reader that goes forward. */
} delivery;

typedef struct source_state {
    uint64_t count;
    exd_block_reader *reader;      /* NULL if the ranks get slices of the steps. */
    const exd_record_window *lent; /* The latest window that the current step holds. */
} source_state;

struct exd_epoch_order {
    const exd_mixture *mixture;
    exd_order order;
    uint64_t seed, world_size;
    uint64_t total;
    source_state *sources;
    exd_prefetcher *prefetcher;

    /* A mix goes on from where its last epoch ended, and a dataset starts a cycle with each. */
    uint64_t first_position, first_cycle;

    /* For choosing in order. */
    bool has_readers;
    delivery delivery;
    uint64_t next_position;           /* The positions are dealt to the ranks in turn. */
    exd_sequential_reader *uncounted; /* It takes the readers' place, if nothing needs a count. */
};

/* ---- Starting ---- */

/* One rank has the same records whether it reads a range or slices. It reads forward where slices
 * would have it download files twice. */
static bool needs_readers(const exd_epoch_order *self) {
    if (self->order.has_ranges) return true;
    if (self->order.shuffles || self->world_size > 1) return false;
    for (size_t i = 0; i < self->mixture->count; i++)
        if (exd_shard_set_needs_download(exd_dataset_shards(self->mixture->sources[i].dataset)))
            return true;
    return false;
}

/* A set of local files was scanned when it was counted. */
static bool has_large_local_records(const exd_epoch_order *self, exd_dataset *dataset) {
    const exd_shard_set *set = exd_dataset_shards(dataset);
    return self->order.shuffles && exd_shard_set_has_cheap_reads(set) &&
           !exd_shard_set_is_coarse(set) &&
           exd_shard_set_mean_record_bytes(set) >= LARGE_RECORD_BYTES;
}

/* The sources share the buffer as they do the records. */
static uint64_t share_of(uint64_t limit, const exd_source *source) {
    return exd_size_max((uint64_t)((__uint128_t)limit * source->weight / EXD_TOTAL_WEIGHT), 1);
}

/* The sources of a larger mix share the lanes evenly, but a heavy one gets its weight's share. */
static uint64_t interleave_of(const exd_epoch_order *self, const exd_source *source) {
    const uint64_t lanes = MOST_FULL_SOURCES * self->order.interleave;
    return exd_size_min(exd_size_max(lanes / self->mixture->count, share_of(lanes, source)),
                        self->order.interleave);
}

static delivery delivery_for(const exd_epoch_order *self, size_t number) {
    if (!exd_block_reader_has_windows(self->sources[number].reader)) return COPIED;
    return has_large_local_records(self, self->mixture->sources[number].dataset) ? FETCHED_LATER
                                                                                 : LENT;
}

static exd_error *open_readers(exd_epoch_order *self, exd_budget *budget) {
    const exd_mixture *mixture = self->mixture;
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < mixture->count; i++) {
        exd_block_reader_options options = {.blocks = {.dataset = mixture->sources[i].dataset,
                                                       .order = self->order,
                                                       .seed = exd_source_seed(self->seed, i),
                                                       .world_size = self->world_size},
                                            .first_cycle = self->first_cycle,
                                            .budget = budget,
                                            .cancel = exd_mixture_cancel(mixture),
                                            .prefetcher = self->prefetcher,
                                            .takes_turns = mixture->count > 1};
        exd_order *order = &options.blocks.order;
        order->interleave = interleave_of(self, &mixture->sources[i]);
        order->buffer_records = share_of(order->buffer_records, &mixture->sources[i]);
        order->buffer_bytes = share_of(order->buffer_bytes, &mixture->sources[i]);
        error = exd_block_reader_new(options, &self->sources[i].reader);
        const delivery needed = error ? FETCHED_LATER : delivery_for(self, i);
        if (needed > self->delivery) self->delivery = needed;
    }
    return error;
}

static exd_error *open_uncounted(exd_epoch_order *self) {
    exd_file_list list = exd_file_list_of(exd_dataset_files(self->mixture->sources->dataset));
    list.refuses_change = true;
    list.prefetcher = self->prefetcher;
    self->total = UINT64_MAX;
    self->delivery = COPIED;
    return exd_sequential_open(list, &self->uncounted);
}

static exd_error *count_sources(exd_epoch_order *self) {
    exd_error *error = exd_mixture_total(self->mixture, &self->total);
    for (size_t i = 0; !error && i < self->mixture->count; i++) {
        int64_t count;
        error = exd_dataset_count(self->mixture->sources[i].dataset, &count);
        self->sources[i].count = (uint64_t)count;
    }
    return error;
}

static exd_error *place_epoch(exd_epoch_order *self, uint64_t epoch) {
    if (!exd_is_mix(self->mixture)) {
        self->first_cycle = epoch;
    } else if (epoch < INT64_MAX / self->total) {
        self->first_position = epoch * self->total;
    } else {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "epoch %" PRIu64 " of the mix would end beyond 2^63 records", epoch);
    }
    return NULL;
}

static exd_error *start(exd_epoch_order *self, const exd_loader *loader, exd_checkpoint from) {
    self->has_readers = needs_readers(self);
    if (self->has_readers && !self->order.shuffles && self->world_size == 1 && from.position == 0 &&
        !exd_is_mix(self->mixture) && !exd_dataset_selection(self->mixture->sources->dataset))
        return open_uncounted(self);

    exd_error *error = count_sources(self);
    if (!error) error = place_epoch(self, from.epoch);
    if (error || !self->has_readers) return error;
    const uint64_t rank = exd_loader_value(loader, EXD_LOADER_RANK);
    self->next_position = self->first_position + rank +
                          exd_share(from.position, self->world_size, rank) * self->world_size;
    return open_readers(self, loader->decoder.budget);
}

exd_error *exd_epoch_order_new(const exd_loader *loader, exd_checkpoint from,
                               exd_prefetcher *prefetcher, exd_epoch_order **out) {
    exd_epoch_order *self = malloc(sizeof *self);
    *out = NULL;
    if (!self) return exd_error_out_of_memory();
    *self = (exd_epoch_order){
        .mixture = &loader->mixture,
        .order = loader->restored_order,
        .seed = exd_loader_value(loader, EXD_LOADER_SEED),
        .world_size = exd_loader_value(loader, EXD_LOADER_WORLD_SIZE),
        .sources = calloc(loader->mixture.count, sizeof *self->sources),
        .prefetcher = prefetcher,
    };
    exd_error *error = self->sources ? NULL : exd_error_out_of_memory();
    if (!error && !from.is_restored) error = exd_loader_order(loader, &self->order);
    if (!error && self->order.is_scanned) self->mixture = &loader->scanned;
    if (!error) error = start(self, loader, from);
    if (error) {
        exd_epoch_order_free(self);
        return error;
    }
    *out = self;
    return NULL;
}

void exd_epoch_order_free(exd_epoch_order *order) {
    if (!order) return;
    for (size_t i = 0; order->sources && i < order->mixture->count; i++)
        exd_block_reader_free(order->sources[i].reader);
    free(order->sources);
    exd_sequential_free(order->uncounted);
    free(order);
}

uint64_t exd_epoch_order_total(const exd_epoch_order *order) {
    return order->total;
}

bool exd_epoch_order_reads(const exd_epoch_order *order) {
    return order->delivery != FETCHED_LATER;
}

/* ---- Choosing, in order ---- */

/* After the last record, the index is -1. */
static exd_error *next_uncounted(exd_epoch_order *self, int64_t *index, exd_frame *frame) {
    bool has_frame = false;
    exd_error *error = NULL;
    while (!error && !has_frame && exd_sequential_has_more(self->uncounted))
        error = exd_sequential_next_frame(self->uncounted, frame, &has_frame);
    *index = has_frame ? (int64_t)self->next_position++ : -1;
    return error;
}

/* All the ranks take their n-th records from the same source. So each has the mix's shares, and
 * together they go through a source at an even pace. */
static exd_draw next_draw(exd_epoch_order *self) {
    const uint64_t position = self->next_position, ranks = self->world_size;
    self->next_position += ranks;
    if (self->mixture->count == 1) return (exd_draw){.ordinal = position};
    const exd_draw draw = exd_mixture_draw(self->mixture, position / ranks);
    return (exd_draw){.source = draw.source, .ordinal = draw.ordinal * ranks + position % ranks};
}

static bool note_draw(exd_choice *choice, exd_draw draw) {
    return exd_array_push(&choice->sources, (int32_t)draw.source) &&
           exd_array_push(&choice->ordinals, (int64_t)draw.ordinal);
}

/* Takes the frame's damage. */
static exd_error *lend(source_state *source, const exd_frame *frame, exd_choice *choice,
                       exd_record_batch *batch) {
    exd_record_window *window = exd_block_reader_window(source->reader);
    if (window != source->lent &&
        !exd_array_push(&choice->windows, exd_record_window_retain(window)))
        return exd_error_first(exd_error_out_of_memory(), frame->damage);
    source->lent = window;
    return exd_record_list_add_frame(&batch->list, frame);
}

/* After the last record, it adds nothing and clears `*has_record`. */
static exd_error *choose_record(exd_epoch_order *self, exd_choice *choice, exd_record_batch *batch,
                                bool *has_record) {
    const exd_draw draw = self->uncounted ? (exd_draw){0} : next_draw(self);
    source_state *source = &self->sources[draw.source];
    int64_t index = -1;
    exd_frame frame = {0};
    exd_error *error = self->uncounted
                           ? next_uncounted(self, &index, &frame)
                           : exd_block_reader_next(source->reader, draw.ordinal, &index,
                                                   self->delivery == FETCHED_LATER ? NULL : &frame);
    *has_record = !error && index >= 0;
    if (!*has_record) return error;
    if (self->delivery == LENT) error = lend(source, &frame, choice, batch);
    if (self->delivery == COPIED) error = exd_record_batch_copy(batch, &frame);
    if (error) return error;
    choice->bytes += frame.record.size;
    const bool is_added = exd_array_push(&choice->indices, index) &&
                          (!exd_is_mix(self->mixture) || note_draw(choice, draw));
    return is_added ? NULL : exd_account_error(batch->storage.account);
}

static exd_error *choose_from_readers(exd_epoch_order *self, exd_step *step, size_t most_bytes,
                                      exd_choice *choice, exd_record_batch *batch) {
    for (size_t i = 0; i < self->mixture->count; i++) self->sources[i].lent = NULL;
    const size_t start = choice->bytes;
    const uint64_t planned = step->size;
    exd_error *error = NULL;
    bool has_record = true;
    for (step->size = 0;
         !error && has_record && step->size < planned && choice->bytes - start < most_bytes;
         step->size += has_record)
        error = choose_record(self, choice, batch, &has_record);
    return error;
}

/* Without readers only the positions are noted, so that the rest is done in parallel. */
exd_error *exd_epoch_order_choose(exd_epoch_order *order, exd_step *step, size_t most_bytes,
                                  exd_choice *choice, exd_record_batch *batch) {
    if (order->has_readers) return choose_from_readers(order, step, most_bytes, choice, batch);
    if (!exd_array_reserve(&choice->indices, step->size))
        return exd_account_error(batch->storage.account);
    const size_t count = exd_array_count(&choice->indices);
    for (uint64_t i = 0; i < step->size; i++)
        choice->indices.items[count + i] = (int64_t)(order->first_position + step->first + i);
    exd_array_set_count(&choice->indices, count + step->size);
    return NULL;
}

/* ---- Fetching, in parallel ---- */

/* Replaces ascending ordinals of a source by the indices of their records. */
static void order_fully(const exd_epoch_order *self, size_t number, int64_t *ordinals,
                        size_t count) {
    const uint64_t total = self->sources[number].count;
    for (size_t i = 0; i < count;) {
        const uint64_t cycle = (uint64_t)ordinals[i] / total, first = cycle * total;
        exd_prng prng = exd_prng_for(exd_source_seed(self->seed, number), self->first_cycle + cycle,
                                     EXD_PURPOSE_RECORD_ORDER);
        const exd_permutation permutation = exd_permutation_of(total, &prng);
        for (uint64_t offset; i < count && (offset = (uint64_t)ordinals[i] - first) < total; i++)
            ordinals[i] =
                (int64_t)(self->order.shuffles ? exd_permute(&permutation, offset) : offset);
    }
}

static exd_error *fetch_source(const exd_epoch_order *self, size_t number, int64_t *indices,
                               size_t count, exd_record_batch *batch) {
    if (!self->has_readers) order_fully(self, number, indices, count);
    return exd_dataset_fetch(self->mixture->sources[number].dataset, indices, count, batch);
}

typedef struct exd_fetched_source {
    EXD_ARRAY(int64_t) indices;
    exd_record_batch batch;
    exd_frame_iterator frames;
} fetched_source;

void exd_choice_clear(exd_choice *choice) {
    for (size_t i = 0; i < choice->fetched_count; i++) {
        exd_array_clear(&choice->fetched[i].indices);
        exd_record_batch_clear(&choice->fetched[i].batch);
    }
    free(choice->fetched);
    for (size_t i = 0; i < exd_array_count(&choice->windows); i++)
        exd_record_window_free(choice->windows.items[i]);
    exd_array_clear(&choice->windows);
    exd_array_clear(&choice->indices);
    exd_array_clear(&choice->sources);
    exd_array_clear(&choice->ordinals);
}

/* Replaces the positions by ordinals, and notes their sources. */
static bool draw_sources(const exd_mixture *mixture, exd_choice *choice) {
    for (size_t i = 0; i < exd_array_count(&choice->indices); i++) {
        const exd_draw draw = exd_mixture_draw(mixture, (uint64_t)choice->indices.items[i]);
        choice->indices.items[i] = (int64_t)draw.ordinal;
        if (!note_draw(choice, draw)) return false;
    }
    return true;
}

static bool sort_by_source(exd_choice *choice, size_t source_count, exd_account *account) {
    choice->fetched = calloc(source_count, sizeof *choice->fetched);
    if (!choice->fetched) return false;
    for (; choice->fetched_count < source_count; choice->fetched_count++)
        exd_record_batch_init(&choice->fetched[choice->fetched_count].batch, account);
    for (size_t i = 0; i < exd_array_count(&choice->indices); i++) {
        fetched_source *part = &choice->fetched[choice->sources.items[i]];
        if (!exd_array_push(&part->indices, choice->indices.items[i])) return false;
    }
    return true;
}

/* The batch only lists the records, whose bytes stay with their sources. */
static exd_error *fetch_mix(const exd_epoch_order *self, exd_choice *choice,
                            exd_record_batch *batch) {
    if ((!self->has_readers && !draw_sources(self->mixture, choice)) ||
        !sort_by_source(choice, self->mixture->count, batch->storage.account))
        return exd_error_out_of_memory();
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < choice->fetched_count; i++) {
        fetched_source *part = &choice->fetched[i];
        const size_t count = exd_array_count(&part->indices);
        if (count > 0) error = fetch_source(self, i, part->indices.items, count, &part->batch);
        part->frames.records = exd_record_list_view(&part->batch.list);
    }
    for (size_t i = 0; !error && i < exd_array_count(&choice->indices); i++) {
        fetched_source *part = &choice->fetched[choice->sources.items[i]];
        choice->indices.items[i] = part->indices.items[part->frames.position];
        const exd_frame frame = exd_next_frame(&part->frames);
        error = exd_record_list_add_frame(&batch->list, &frame);
    }
    return error;
}

exd_error *exd_epoch_order_fetch(const exd_epoch_order *order, exd_choice *choice,
                                 exd_record_batch *batch) {
    if (order->delivery == COPIED) exd_record_batch_finish(batch);
    if (order->delivery != FETCHED_LATER) return NULL;
    if (exd_is_mix(order->mixture)) return fetch_mix(order, choice, batch);
    int64_t *indices = choice->indices.items;
    const size_t count = exd_array_count(&choice->indices);
    exd_error *error = fetch_source(order, 0, indices, count, batch);
    /* The caller knows the whole dataset, and not the view of its scanned records. */
    if (order->order.is_scanned)
        exd_dataset_locate(order->mixture->sources->dataset, indices, count);
    return error;
}

const int64_t *exd_epoch_order_crop_numbers(const exd_epoch_order *order, exd_choice *choice) {
    if (!exd_is_mix(order->mixture)) return choice->indices.items;
    int64_t *numbers = choice->ordinals.items;
    for (size_t i = 0; i < exd_array_count(&choice->ordinals); i++) {
        const size_t source = (size_t)choice->sources.items[i];
        const uint64_t ordinal = (uint64_t)numbers[i];
        const uint64_t cycle_start = ordinal - ordinal % order->sources[source].count;
        numbers[i] =
            (int64_t)exd_source_seed(cycle_start + (uint64_t)choice->indices.items[i], source);
    }
    return numbers;
}
