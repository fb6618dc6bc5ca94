#include "io/loader/window_reader.h"

#include <stdlib.h>

#include "io/read/random.h"

/* Tiny records would otherwise take far more memory to list than to hold. */
enum { MOST_WINDOW_RECORDS = 1 << 18 };

struct exd_record_window {
    atomic_size_t references;
    exd_account *account;
    exd_record_batch batch;
};

exd_record_window *exd_record_window_retain(exd_record_window *window) {
    atomic_fetch_add(&window->references, 1);
    return window;
}

void exd_record_window_free(exd_record_window *window) {
    if (!window || atomic_fetch_sub(&window->references, 1) > 1) return;
    exd_record_batch_clear(&window->batch);
    exd_account_free(window->account);
    free(window);
}

static void drop_window(exd_window_reader *self) {
    exd_record_window_free(self->window);
    self->window = NULL;
}

void exd_window_reader_clear(exd_window_reader *reader) {
    drop_window(reader);
    exd_array_clear(&reader->arrivals);
}

/* ---- Choosing a window's records ---- */

/* Appends arrivals up to either limit, and adds their sizes to `*bytes`. */
static bool take_arrivals(exd_window_reader *self, uint64_t most_records, uint64_t most_bytes,
                          uint64_t *bytes) {
    most_records = exd_size_min(most_records, exd_block_order_left(self->order));
    uint64_t taken = 0;
    for (uint64_t count = 0; count < most_records && taken < most_bytes; count++) {
        const exd_arrival arrival = exd_block_order_next(self->order);
        if (!exd_array_push(&self->arrivals, arrival)) return false;
        taken += arrival.size;
    }
    *bytes += taken;
    return true;
}

/* By Fisher and Yates's method. */
static void permute(exd_arrival *arrivals, size_t count, exd_prng *prng) {
    for (; count > 1; count--) {
        exd_arrival *drawn = &arrivals[exd_prng_below(prng, count)];
        const exd_arrival last = arrivals[count - 1];
        arrivals[count - 1] = *drawn;
        *drawn = last;
    }
}

/* Where requests are costly, a window has several permuted groups. */
static bool choose_window(exd_window_reader *self) {
    drop_window(self);
    exd_array_set_count(&self->arrivals, 0);
    self->next = 0;
    uint64_t bytes = 0;
    if (self->shuffle_records == 0)
        return take_arrivals(self, MOST_WINDOW_RECORDS, self->window_bytes, &bytes);
    for (size_t count = 0; count < MOST_WINDOW_RECORDS && bytes < self->window_bytes &&
                           exd_block_order_left(self->order) > 0;
         count = exd_array_count(&self->arrivals)) {
        if (!take_arrivals(self, self->shuffle_records, self->shuffle_bytes, &bytes)) return false;
        permute(self->arrivals.items + count, exd_array_count(&self->arrivals) - count,
                &self->prng);
    }
    return true;
}

/* ---- Reading them ---- */

static exd_error *fetch_rest(const exd_window_reader *self, exd_record_batch *batch) {
    const size_t count = exd_array_count(&self->arrivals) - self->next;
    int64_t *indices = calloc(count + 1, sizeof *indices);
    if (!indices) return exd_error_out_of_memory();
    for (size_t i = 0; i < count; i++) indices[i] = self->arrivals.items[self->next + i].located;
    exd_error *error = self->cursor ? exd_cursor_fetch(self->cursor, indices, count, batch)
                                    : exd_fetch(self->set, indices, count, batch);
    free(indices);
    return error;
}

static exd_error *read_window(exd_window_reader *self) {
    exd_record_window *window = self->window = malloc(sizeof *window);
    if (!window) return exd_error_out_of_memory();
    *window = (exd_record_window){.references = 1, .account = exd_account_new(self->budget)};
    exd_record_batch_init(&window->batch, window->account);
    exd_error *error =
        window->account ? fetch_rest(self, &window->batch) : exd_error_out_of_memory();
    self->frames = (exd_frame_iterator){.records = exd_record_list_view(&window->batch.list)};
    if (error) drop_window(self);
    return error;
}

exd_error *exd_window_reader_next(exd_window_reader *reader, int64_t *index, exd_frame *frame) {
    if (reader->next == exd_array_count(&reader->arrivals) && !choose_window(reader))
        return exd_error_out_of_memory();
    exd_error *error = frame && !reader->window ? read_window(reader) : NULL;
    if (error) return error;
    if (frame) *frame = exd_next_frame(&reader->frames);
    *index = reader->arrivals.items[reader->next++].index;
    return NULL;
}
