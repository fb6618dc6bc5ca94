#include "io/loader/shuffle_buffer.h"

#include <stdlib.h>

struct exd_held_frame {
    exd_frame frame;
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

exd_error *exd_shuffle_buffer_hold(exd_shuffle_buffer *buffer, size_t position,
                                   const exd_frame *frame) {
    /* The record that was given last is still in the cache, so its memory is the best to reuse. */
    free(buffer->given);
    buffer->given = NULL;
    exd_held_frame *held = malloc(sizeof *held + frame->record.size);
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

int64_t exd_shuffle_buffer_draw(exd_shuffle_buffer *buffer, exd_frame *frame) {
    const size_t count = exd_array_count(&buffer->records);
    exd_buffered_record *slot = &buffer->records.items[exd_prng_below(&buffer->prng, count)];
    const exd_buffered_record drawn = *slot;
    *slot = buffer->records.items[count - 1];
    exd_array_set_count(&buffer->records, count - 1);
    buffer->bytes -= drawn.size;
    free(buffer->given);
    buffer->given = drawn.held;
    if (drawn.held) *frame = drawn.held->frame;
    return drawn.index;
}
