/* Where the lanes go forward through whole files, each has a cursor, and a shuffle buffer mixes
 * what they give. Otherwise the records come in windows, which are permuted. */
#include "io/loader/block_reader.h"

#include <stdlib.h>

#include "io/loader/shuffle_buffer.h"

enum { RECORDS_PER_POLL = 1 << 16 };

struct exd_block_reader {
    exd_block_reader_options options;
    exd_shard_set *set;
    uint64_t total;
    exd_block_order *order;
    uint64_t left; /* To give, in this cycle. */

    bool has_windows;
    exd_window_reader windows;
    exd_cursor *cursors; /* One for each lane. */
    exd_shuffle_buffer buffer;
};

/* ---- Starting ---- */

static bool needs_windows(const exd_shard_set *set, const exd_block_options *blocks) {
    if (blocks->order.shuffles) return exd_cuts_files(set, blocks->order);
    return !exd_dataset_is_ascending(blocks->dataset) ||
           !(set->unseekable || exd_shard_set_needs_download(set));
}

/* The next window is read while the last is still in use, so each has half of the bytes. */
static exd_window_reader window_reader_of(const exd_block_reader *self) {
    const exd_order order = self->options.blocks.order;
    const uint64_t half = exd_share(order.buffer_bytes, 2, 0);
    const uint64_t for_lanes = exd_shard_set_block_bytes(self->set) / 2 * (order.interleave + 1);
    /* A window of files that are not seekable takes a pass over them. */
    const bool is_seekable = !self->set->unseekable;
    return (exd_window_reader){
        .order = self->order,
        .set = self->set,
        .cursor = is_seekable ? NULL : self->cursors,
        .budget = self->options.budget,
        .window_bytes = is_seekable ? exd_size_min(for_lanes, exd_share(half, 2, 0)) : half,
        .shuffle_records = order.shuffles ? order.buffer_records : 0,
        .shuffle_bytes = order.shuffles ? half : 0,
    };
}

/* Lanes and sources that take turns are each prefetched a little. A lone cursor gains only if the
 * files after its own are. */
static bool has_lone_cursor(const exd_block_reader *self) {
    return !self->options.blocks.order.shuffles && !self->options.takes_turns;
}

static exd_error *prepare(exd_block_reader *self) {
    const exd_block_options *blocks = &self->options.blocks;
    exd_cursor cursor = {.set = self->set,
                         .cancel = self->options.cancel,
                         .prefetcher = self->options.prefetcher,
                         .priority = has_lone_cursor(self) ? EXD_NOT_PREFETCHED : EXD_WANTED_NOW};
    int64_t total = 0;
    exd_error *error = exd_block_order_new(*blocks, &self->order);
    if (!error) error = exd_shard_set_map(self->set, &cursor.map);
    if (!error) error = exd_dataset_count(blocks->dataset, &total);
    if (error) return error;
    self->total = (uint64_t)total;
    self->has_windows = needs_windows(self->set, blocks);
    self->buffer = (exd_shuffle_buffer){.most_records = blocks->order.buffer_records,
                                        .most_bytes = blocks->order.buffer_bytes};
    self->cursors = calloc(blocks->order.interleave, sizeof *self->cursors);
    if (!self->cursors) return exd_error_out_of_memory();
    for (size_t i = 0; i < blocks->order.interleave; i++) self->cursors[i] = cursor;
    self->windows = window_reader_of(self);
    return NULL;
}

exd_error *exd_block_reader_new(exd_block_reader_options options, exd_block_reader **out) {
    *out = malloc(sizeof **out);
    if (!*out) return exd_error_out_of_memory();
    **out =
        (exd_block_reader){.options = options, .set = exd_dataset_shards(options.blocks.dataset)};
    exd_error *error = prepare(*out);
    if (!error) return NULL;
    exd_block_reader_free(*out);
    *out = NULL;
    return error;
}

void exd_block_reader_free(exd_block_reader *reader) {
    if (!reader) return;
    for (size_t i = 0; reader->cursors && i < reader->options.blocks.order.interleave; i++)
        exd_cursor_close(&reader->cursors[i]);
    free(reader->cursors);
    exd_window_reader_clear(&reader->windows);
    exd_shuffle_buffer_clear(&reader->buffer);
    exd_block_order_free(reader->order);
    free(reader);
}

bool exd_block_reader_has_windows(const exd_block_reader *reader) {
    return reader->has_windows;
}

exd_record_window *exd_block_reader_window(const exd_block_reader *reader) {
    return reader->windows.window;
}

/* ---- Giving records. With no `frame`, none is read. ---- */

static exd_error *next_arrival(exd_block_reader *self, exd_arrival *arrival, exd_frame *frame) {
    *arrival = exd_block_order_next(self->order);
    if (!frame) return NULL;
    return exd_cursor_read(&self->cursors[arrival->lane], (uint64_t)arrival->located, frame);
}

static exd_error *fill_buffer(exd_block_reader *self, exd_frame *frame) {
    exd_error *error = NULL;
    while (!error && exd_block_order_left(self->order) > 0 &&
           !exd_shuffle_buffer_is_full(&self->buffer)) {
        exd_arrival arrival;
        error = next_arrival(self, &arrival, frame);
        if (!error) error = exd_shuffle_buffer_add(&self->buffer, arrival, frame);
    }
    return error;
}

static exd_error *give(exd_block_reader *self, int64_t *index, exd_frame *frame) {
    self->left--;
    if (self->has_windows) return exd_window_reader_next(&self->windows, index, frame);
    if (self->options.blocks.order.shuffles) {
        exd_error *error = fill_buffer(self, frame);
        if (!error) *index = exd_shuffle_buffer_draw(&self->buffer, frame);
        return error;
    }
    exd_arrival arrival;
    exd_error *error = next_arrival(self, &arrival, frame);
    *index = arrival.index;
    return error;
}

/* ---- Starting a cycle ---- */

/* Reads the records that replaying has left in the buffer, in the order of the files. */
static exd_error *load_buffer(exd_shuffle_buffer *buffer, exd_cursor *cursor) {
    const size_t count = exd_array_count(&buffer->records);
    int64_t *located = calloc(count + 1, sizeof *located);
    for (size_t i = 0; located && i < count; i++) located[i] = buffer->records.items[i].located;
    int64_t *positions = located ? exd_sort_positions(located, count) : NULL;
    exd_error *error = positions ? NULL : exd_error_out_of_memory();
    for (size_t i = 0; positions && !error && i < count; i++) {
        exd_frame frame;
        error = exd_cursor_read(cursor, (uint64_t)located[positions[i]], &frame);
        if (!error) error = exd_shuffle_buffer_hold(buffer, (size_t)positions[i], &frame);
    }
    free(positions);
    free(located);
    return error;
}

/* Goes through the first records of a shuffle without reading them. */
static exd_error *replay(exd_block_reader *self, uint64_t count) {
    exd_error *error = NULL;
    for (uint64_t i = 1; !error && i <= count; i++) {
        int64_t index;
        error = give(self, &index, NULL);
        if (!error && i % RECORDS_PER_POLL == 0) error = exd_cancel_poll(self->options.cancel);
    }
    return error || count == 0 || self->has_windows ? error
                                                    : load_buffer(&self->buffer, self->cursors);
}

/* One more than the index, in the shard set, of the last record of a rank's ascending range. */
static uint64_t end_of_range(const exd_block_reader *self, uint64_t rank) {
    const exd_block_options *blocks = &self->options.blocks;
    int64_t last = (int64_t)(exd_share_start(self->total, blocks->world_size, rank) +
                             exd_share(self->total, blocks->world_size, rank) - 1);
    exd_dataset_locate(blocks->dataset, &last, 1);
    return (uint64_t)last + 1;
}

/* Unless the ranks divide the dataset evenly, each cycle begins at another rank. So a rank reads
 * the range that the ordinal falls in, which need not be the one of its own number. */
static exd_error *start_cycle(exd_block_reader *self, uint64_t ordinal) {
    const exd_block_options *blocks = &self->options.blocks;
    const uint64_t cycle = self->options.first_cycle + ordinal / self->total;
    const uint64_t rank = ordinal % self->total % blocks->world_size;
    const uint64_t given = ordinal % self->total / blocks->world_size;
    exd_block_order_start(self->order, cycle, rank);
    if (!blocks->order.shuffles) exd_block_order_skip(self->order, given);
    if (has_lone_cursor(self) && !self->has_windows) self->cursors->end = end_of_range(self, rank);
    self->left = exd_block_order_left(self->order);
    self->buffer.prng = self->windows.prng =
        exd_prng_for(blocks->seed, cycle, EXD_PURPOSE_FIRST_BUFFER + rank);
    return blocks->order.shuffles ? replay(self, given) : NULL;
}

exd_error *exd_block_reader_next(exd_block_reader *reader, uint64_t ordinal, int64_t *index,
                                 exd_frame *frame) {
    exd_error *error = reader->left == 0 ? start_cycle(reader, ordinal) : NULL;
    return error ? error : give(reader, index, frame);
}
