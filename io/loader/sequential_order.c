#include "io/loader/sequential_order.h"

#include <stdlib.h>

#include "io/loader/order.h"

typedef struct buffered_record {
    exd_frame frame;
    int64_t index;
    uint8_t bytes[];
} buffered_record;

struct exd_sequential_order {
    const exd_file_set *set;
    const exd_record_map *map;
    exd_sequential_reader *reader;
    exd_file *files;        /* In the order of reading. */
    size_t *file_numbers;   /* Of those, in the dataset. */
    uint64_t to_skip, left; /* Of the records in those files. */
    uint64_t read_count;    /* From the current file; or from all, where there is no map. */

    size_t buffer_size; /* 0 if there is no shuffle. */
    EXD_ARRAY(buffered_record *) buffer;
    buffered_record *given; /* The latest, whose bytes the caller may be using. */
    exd_prng prng;
    uint64_t to_replay; /* Records to draw from the buffer and drop, when resuming. */
};

/* ---- The rank's range ---- */

/* The files form a ring, in which the range starts after `start` records. It may end in the file in
 * which it starts, so that file is listed twice. */
static void list_files(exd_sequential_order *self, const exd_permutation *order, uint64_t start) {
    const size_t count = self->set->count;
    size_t first = 0;
    for (; start > 0; first = (first + 1) % count) {
        const uint64_t held =
            exd_record_map_count(*self->map, order ? exd_permute(order, first) : first);
        if (start < held) break;
        start -= held;
    }
    self->to_skip = start;
    for (size_t i = 0; i <= count; i++) {
        const size_t position = (first + i) % count;
        self->file_numbers[i] = order ? exd_permute(order, position) : position;
        self->files[i] = self->set->files[self->file_numbers[i]];
    }
}

static void choose_range(exd_sequential_order *self, exd_sequential_options options) {
    const uint64_t total = exd_record_map_total(*self->map);
    const uint64_t start = exd_share_start(total, options.world_size, options.rank);
    self->left = exd_share(total, options.world_size, options.rank);
    if (!options.shuffles || total == 0) {
        self->left -= options.resumes_after;
        list_files(self, NULL, start + options.resumes_after);
        return;
    }
    exd_prng prng = exd_prng_for(options.seed, options.epoch, EXD_PURPOSE_FILE_ORDER);
    const exd_permutation order = exd_permutation_of(self->set->count, &prng);
    list_files(self, &order, start + exd_prng_below(&prng, total));
    self->buffer_size = options.buffer_size;
    self->prng = exd_prng_for(options.seed, options.epoch, EXD_PURPOSE_FIRST_BUFFER + options.rank);
    self->to_replay = options.resumes_after;
}

static exd_error *open_reader(exd_sequential_order *self, exd_sequential_options options) {
    exd_file_list list = exd_file_list_of(self->set);
    list.refuses_change = true;
    if (self->map && list.count > 0) {
        list.count++;
        list.files = self->files = calloc(list.count, sizeof *self->files);
        self->file_numbers = calloc(list.count, sizeof *self->file_numbers);
        if (!self->files || !self->file_numbers) return exd_error_out_of_memory();
        choose_range(self, options);
    }
    return exd_sequential_open(list, &self->reader);
}

exd_error *exd_sequential_order_new(const exd_dataset *dataset, const exd_record_map *map,
                                    exd_sequential_options options, exd_sequential_order **out) {
    *out = malloc(sizeof **out);
    if (!*out) return exd_error_out_of_memory();
    **out =
        (exd_sequential_order){.set = exd_dataset_files(dataset), .map = map, .left = UINT64_MAX};
    exd_error *error = open_reader(*out, options);
    if (!error) return NULL;
    exd_sequential_order_free(*out);
    *out = NULL;
    return error;
}

void exd_sequential_order_cancel(exd_sequential_order *order) {
    if (order) exd_sequential_cancel(order->reader);
}

void exd_sequential_order_free(exd_sequential_order *order) {
    if (!order) return;
    for (size_t i = 0; i < exd_array_count(&order->buffer); i++) {
        exd_error_free(order->buffer.items[i]->frame.damage);
        free(order->buffer.items[i]);
    }
    exd_array_clear(&order->buffer);
    exd_sequential_free(order->reader);
    free(order->given);
    free(order->file_numbers);
    free(order->files);
    free(order);
}

/* ---- Reading forward ---- */

/* Leaves the index at -1 where a file ends. */
static exd_error *read_frame(exd_sequential_order *self, exd_frame *frame, int64_t *index) {
    const size_t file =
        self->map ? self->file_numbers[exd_sequential_file_number(self->reader)] : 0;
    bool has_frame;
    exd_error *error = exd_sequential_next_frame(self->reader, frame, &has_frame);
    if (error) return error;
    if (!self->map) {
        if (has_frame) *index = (int64_t)self->read_count++;
        return NULL;
    }
    if (has_frame == (self->read_count == exd_record_map_count(*self->map, file))) {
        /* The file has more or fewer records than when it was counted. */
        error = exd_file_change_error(&self->set->files[file], EXD_REWRITTEN, EXD_NOWHERE);
        return has_frame ? exd_error_first(error, frame->damage) : error;
    }
    if (has_frame) *index = (int64_t)(self->map->firsts[file] + self->read_count);
    self->read_count = has_frame ? self->read_count + 1 : 0;
    return NULL;
}

static exd_error *next_in_order(exd_sequential_order *self, exd_frame *frame, int64_t *index) {
    for (*index = -1; self->left > 0 && exd_sequential_has_more(self->reader); *index = -1) {
        exd_error *error = read_frame(self, frame, index);
        if (error) return error;
        if (*index < 0) continue;
        if (self->to_skip == 0) {
            self->left--;
            return NULL;
        }
        self->to_skip--;
        exd_error_free(frame->damage);
    }
    return NULL;
}

/* ---- The shuffle buffer ---- */

/* Takes the frame's damage. */
static exd_error *add_to_buffer(exd_sequential_order *self, const exd_frame *frame, int64_t index) {
    buffered_record *record = malloc(sizeof *record + frame->record.size);
    if (!record || !exd_array_push(&self->buffer, record)) {
        free(record);
        return exd_error_first(exd_error_out_of_memory(), frame->damage);
    }
    record->frame = *frame;
    record->frame.record.data = record->bytes;
    record->index = index;
    if (frame->record.size > 0) memcpy(record->bytes, frame->record.data, frame->record.size);
    return NULL;
}

static exd_error *next_shuffled(exd_sequential_order *self, exd_frame *frame, int64_t *index) {
    free(self->given);
    self->given = NULL;
    while (exd_array_count(&self->buffer) < self->buffer_size) {
        exd_error *error = next_in_order(self, frame, index);
        if (!error && *index >= 0) error = add_to_buffer(self, frame, *index);
        if (error) return error;
        if (*index < 0) break;
    }
    *index = -1;
    const size_t count = exd_array_count(&self->buffer);
    if (count == 0) return NULL;
    buffered_record **chosen = &self->buffer.items[exd_prng_below(&self->prng, count)];
    self->given = *chosen;
    *chosen = self->buffer.items[count - 1];
    exd_array_set_count(&self->buffer, count - 1);
    *frame = self->given->frame;
    *index = self->given->index;
    return NULL;
}

exd_error *exd_sequential_order_next(exd_sequential_order *order, exd_frame *frame,
                                     int64_t *index) {
    if (order->buffer_size == 0) return next_in_order(order, frame, index);
    for (;; order->to_replay--) {
        exd_error *error = next_shuffled(order, frame, index);
        if (error || *index < 0 || order->to_replay == 0) return error;
        exd_error_free(frame->damage);
    }
}
