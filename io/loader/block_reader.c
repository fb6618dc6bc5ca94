/* Records arrive in one of two ways. Where a lane goes forward through files that have no index, it
 * has a cursor. Otherwise a window of the next arrivals is fetched at once. */
#include "io/loader/block_reader.h"

#include <stdlib.h>

#include "io/loader/shuffle_buffer.h"
#include "io/read/cursor.h"
#include "io/read/random.h"

enum { RECORDS_PER_POLL = 1 << 16, MOST_WINDOW_RECORDS = 1 << 20 };

struct exd_block_reader {
    exd_block_reader_options options;
    exd_shard_set *set;
    uint64_t total;
    exd_block_order *order;
    exd_shuffle_buffer buffer;
    uint64_t left; /* To give, in this cycle. */

    exd_cursor *cursors;   /* One for each lane. */
    uint64_t window_bytes; /* 0 if the lanes use their cursors. */
    EXD_ARRAY(exd_arrival) arrivals;
    EXD_ARRAY(int64_t) wanted;
    exd_record_batch window;
    exd_frame_iterator frames; /* Of the window. */
};

/* ---- Starting ---- */

static uint64_t choose_window_bytes(const exd_block_reader *self) {
    const exd_block_options *blocks = &self->options.blocks;
    const exd_order order = blocks->order;
    const bool goes_forward = order.shuffles || exd_dataset_is_ascending(blocks->dataset);
    /* Each window of a view that goes back and forth takes a pass over the files. */
    if (self->set->unseekable) return goes_forward ? 0 : order.buffer_bytes;
    if (order.shuffles ? !exd_cuts_files(self->set, order)
                       : goes_forward && exd_shard_set_needs_download(self->set))
        return 0;
    const uint64_t block_bytes = exd_shard_set_block_bytes(self->set);
    return exd_size_max(block_bytes,
                        exd_size_min(block_bytes / 2 * order.interleave, order.buffer_bytes / 4));
}

static exd_error *prepare(exd_block_reader *self) {
    const exd_block_options *blocks = &self->options.blocks;
    exd_cursor cursor = {.set = self->set, .cancel = self->options.cancel};
    int64_t total = 0;
    exd_error *error = exd_block_order_new(*blocks, &self->order);
    if (!error) error = exd_shard_set_map(self->set, &cursor.map);
    if (!error) error = exd_dataset_count(blocks->dataset, &total);
    if (error) return error;
    self->total = (uint64_t)total;
    self->window_bytes = choose_window_bytes(self);
    self->buffer = (exd_shuffle_buffer){.most_records = blocks->order.buffer_records,
                                        .most_bytes = blocks->order.buffer_bytes};
    self->cursors = calloc(blocks->order.interleave, sizeof *self->cursors);
    if (!self->cursors) return exd_error_out_of_memory();
    for (size_t i = 0; i < blocks->order.interleave; i++) self->cursors[i] = cursor;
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
    exd_record_batch_clear(&reader->window);
    exd_array_clear(&reader->wanted);
    exd_array_clear(&reader->arrivals);
    exd_shuffle_buffer_clear(&reader->buffer);
    exd_block_order_free(reader->order);
    free(reader);
}

/* ---- Arrivals ---- */

/* Makes the wanted records the window. */
static exd_error *fetch_wanted(exd_block_reader *self, bool uses_cursor) {
    const size_t count = exd_array_count(&self->wanted);
    exd_array_set_count(&self->wanted, 0);
    exd_record_batch_reset(&self->window);
    exd_error *error =
        uses_cursor ? exd_cursor_fetch(self->cursors, self->wanted.items, count, &self->window)
                    : exd_fetch(self->set, self->wanted.items, count, &self->window);
    self->frames = (exd_frame_iterator){.records = exd_record_list_view(&self->window.list)};
    return error;
}

static exd_error *fetch_window(exd_block_reader *self) {
    exd_array_set_count(&self->arrivals, 0);
    const uint64_t most = exd_size_min(exd_block_order_left(self->order), MOST_WINDOW_RECORDS);
    for (uint64_t count = 0, bytes = 0; count < most && bytes < self->window_bytes; count++) {
        const exd_arrival arrival = exd_block_order_next(self->order);
        if (!exd_array_push(&self->arrivals, arrival) ||
            !exd_array_push(&self->wanted, arrival.located))
            return exd_error_out_of_memory();
        bytes += arrival.size;
    }
    return fetch_wanted(self, self->set->unseekable != NULL);
}

static bool is_window_empty(const exd_block_reader *self) {
    return self->frames.position == self->frames.records.count;
}

/* With no `frame`, the record is not read. */
static exd_error *next_arrival(exd_block_reader *self, exd_arrival *arrival, exd_frame *frame) {
    if (!frame || self->window_bytes == 0) {
        *arrival = exd_block_order_next(self->order);
        return frame ? exd_cursor_read(&self->cursors[arrival->lane], (uint64_t)arrival->located,
                                       frame)
                     : NULL;
    }
    exd_error *error = is_window_empty(self) ? fetch_window(self) : NULL;
    if (error) return error;
    *arrival = self->arrivals.items[self->frames.position];
    *frame = exd_next_frame(&self->frames);
    return NULL;
}

/* ---- Shuffling ---- */

static exd_error *next_shuffled(exd_block_reader *self, int64_t *index, exd_frame *frame) {
    exd_shuffle_buffer *buffer = &self->buffer;
    while (exd_array_count(&buffer->records) < self->left && !exd_shuffle_buffer_is_full(buffer)) {
        exd_arrival arrival;
        exd_error *error = next_arrival(self, &arrival, frame);
        if (!error) error = exd_shuffle_buffer_add(buffer, arrival, frame);
        if (error) return error;
    }
    *index = exd_shuffle_buffer_draw(buffer, frame);
    return NULL;
}

/* Reads the records that replaying has left in the buffer. */
static exd_error *load_buffer(exd_block_reader *self) {
    const size_t count = exd_array_count(&self->buffer.records);
    for (size_t i = 0; i < count; i++)
        if (!exd_array_push(&self->wanted, self->buffer.records.items[i].located))
            return exd_error_out_of_memory();
    exd_error *error = fetch_wanted(self, self->window_bytes == 0);
    for (size_t i = 0; !error && i < count; i++) {
        const exd_frame frame = exd_next_frame(&self->frames);
        error = exd_shuffle_buffer_hold(&self->buffer, i, &frame);
    }
    exd_record_batch_clear(&self->window);
    return error;
}

/* Goes through the first records of a shuffle without reading them. */
static exd_error *replay(exd_block_reader *self, uint64_t count) {
    exd_error *error = NULL;
    for (uint64_t i = 1; !error && i <= count; i++, self->left--) {
        int64_t index;
        error = next_shuffled(self, &index, NULL);
        if (!error && i % RECORDS_PER_POLL == 0) error = exd_cancel_poll(self->options.cancel);
    }
    return error || count == 0 || self->options.gives_only_indices ? error : load_buffer(self);
}

/* ---- Cycles ---- */

/* Unless the ranks divide the dataset evenly, they take one another's ranges from cycle to cycle.
 */
static exd_error *start_cycle(exd_block_reader *self, uint64_t ordinal) {
    const exd_block_options *blocks = &self->options.blocks;
    const uint64_t cycle = self->options.first_cycle + ordinal / self->total;
    const uint64_t rank = ordinal % self->total % blocks->world_size;
    const uint64_t given = ordinal % self->total / blocks->world_size;
    exd_block_order_start(self->order, cycle, rank);
    self->left = exd_block_order_left(self->order);
    if (blocks->order.shuffles) {
        self->buffer.prng = exd_prng_for(blocks->seed, cycle, EXD_PURPOSE_FIRST_BUFFER + rank);
        return replay(self, given);
    }
    exd_block_order_skip(self->order, given);
    self->left -= given;
    return NULL;
}

exd_error *exd_block_reader_next(exd_block_reader *reader, uint64_t ordinal, int64_t *index,
                                 exd_frame *frame) {
    exd_error *error = reader->left == 0 ? start_cycle(reader, ordinal) : NULL;
    if (error) return error;
    if (reader->options.gives_only_indices) frame = NULL;
    if (reader->options.blocks.order.shuffles) {
        error = next_shuffled(reader, index, frame);
    } else {
        exd_arrival arrival = {0};
        error = next_arrival(reader, &arrival, frame);
        *index = arrival.index;
    }
    reader->left--;
    return error;
}
