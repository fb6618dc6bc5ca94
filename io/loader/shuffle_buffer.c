#include "io/loader/shuffle_buffer.h"

#include <stdlib.h>

enum { MOST_PREFETCHED_BYTES = 8 << 10 };

struct exd_held_frame {
    exd_frame frame;
    size_t capacity;
    uint8_t bytes[];
};

void exd_shuffle_buffer_clear(exd_shuffle_buffer *buffer) {
    for (size_t i = 0; i < exd_array_count(&buffer->records); i++) {
        exd_held_frame *held = buffer->records.items[i].held;
        if (held) exd_error_free(held->frame.damage);
        free(held);
    }
    exd_array_clear(&buffer->records);
    free(buffer->given);
    *buffer = (exd_shuffle_buffer){0};
}

/* The block that was given last is still in the cache, so it is reused if the size suits. */
static exd_held_frame *take_block(exd_shuffle_buffer *buffer, size_t size) {
    exd_held_frame *block = buffer->given;
    buffer->given = NULL;
    if (block && size <= block->capacity && size >= block->capacity / 3 * 2) return block;
    free(block);
    const size_t capacity = size + size / 16;
    block = malloc(sizeof *block + capacity);
    if (block) block->capacity = capacity;
    return block;
}

exd_error *exd_shuffle_buffer_hold(exd_shuffle_buffer *buffer, size_t position,
                                   const exd_frame *frame) {
    exd_held_frame *held = take_block(buffer, frame->record.size);
    if (!held) return exd_error_first(exd_error_out_of_memory(), frame->damage);
    held->frame = *frame;
    held->frame.record.data = held->bytes;
    if (frame->record.size > 0) memcpy(held->bytes, frame->record.data, frame->record.size);
    buffer->records.items[position].held = held;
    return NULL;
}

exd_error *exd_shuffle_buffer_add(exd_shuffle_buffer *buffer, exd_arrival arrival,
                                  const exd_frame *frame) {
    const size_t position = exd_array_count(&buffer->records);
    const exd_buffered_record record = {
        .index = arrival.index, .located = arrival.located, .size = arrival.size};
    if (!exd_array_push(&buffer->records, record))
        return exd_error_first(exd_error_out_of_memory(), frame ? frame->damage : NULL);
    buffer->bytes += arrival.size;
    return frame ? exd_shuffle_buffer_hold(buffer, position, frame) : NULL;
}

/* The buffer is far larger than the cache. While it stays full, the next draws can be foreseen. */
static EXD_INLINE void prefetch_next(const exd_shuffle_buffer *buffer, size_t count) {
    exd_prng prng = buffer->prng;
    const exd_buffered_record *next = &buffer->records.items[exd_prng_below(&prng, count)];
    __builtin_prefetch(&buffer->records.items[exd_prng_below(&prng, count)]);
    if (!next->held) return;
    const exd_span held = {(const uint8_t *)next->held, sizeof *next->held + next->size};
    exd_span_prefetch(held, MOST_PREFETCHED_BYTES);
}

int64_t exd_shuffle_buffer_draw(exd_shuffle_buffer *buffer, exd_frame *frame) {
    const size_t count = exd_array_count(&buffer->records);
    exd_buffered_record *slot = &buffer->records.items[exd_prng_below(&buffer->prng, count)];
    prefetch_next(buffer, count);
    const exd_buffered_record drawn = *slot;
    *slot = buffer->records.items[count - 1];
    exd_array_set_count(&buffer->records, count - 1);
    buffer->bytes -= drawn.size;
    if (buffer->given) free(buffer->given);
    buffer->given = drawn.held;
    if (drawn.held) *frame = drawn.held->frame;
    return drawn.index;
}
