/* Holds records, and gives them back at random. Saved states depend on its draws, so they may never
 * change. They do not depend on the records' bytes, which may be added later or never. */
#ifndef EXD_IO_LOADER_SHUFFLE_BUFFER_H
#define EXD_IO_LOADER_SHUFFLE_BUFFER_H

#include "io/loader/block_order.h"

typedef struct exd_held_frame exd_held_frame;

typedef struct exd_buffered_record {
    int64_t index, located; /* These three are its arrival's. */
    uint64_t size;
    exd_held_frame *held; /* NULL while it has no bytes. */
} exd_buffered_record;

/* Set the first three members, and no other. */
typedef struct exd_shuffle_buffer {
    uint64_t most_records, most_bytes;
    exd_prng prng;

    EXD_ARRAY(exd_buffered_record) records;
    uint64_t bytes;
    exd_held_frame *given; /* The latest, whose bytes the caller may be using. */
} exd_shuffle_buffer;

void exd_shuffle_buffer_clear(exd_shuffle_buffer *buffer);

static inline bool exd_shuffle_buffer_is_full(const exd_shuffle_buffer *buffer) {
    return exd_array_count(&buffer->records) >= buffer->most_records ||
           buffer->bytes >= buffer->most_bytes;
}

/* Copies the frame's record, and takes its damage. `frame` may be NULL. */
EXD_MUST_CHECK exd_error *exd_shuffle_buffer_add(exd_shuffle_buffer *buffer, exd_arrival arrival,
                                                 const exd_frame *frame);
/* Gives its frame to a record that was added without one. */
EXD_MUST_CHECK exd_error *exd_shuffle_buffer_hold(exd_shuffle_buffer *buffer, size_t position,
                                                  const exd_frame *frame);
/* Removes a record from a buffer that is not empty, and returns its index. If it has a frame, that
 * is put in `frame`, and is valid until the next call. */
int64_t exd_shuffle_buffer_draw(exd_shuffle_buffer *buffer, exd_frame *frame);

#endif
