/* The unread bytes of a stream, in one piece. Its owner appends, and its reader advances. */
#ifndef EXD_BASE_WINDOW_H
#define EXD_BASE_WINDOW_H

#include "base/buffer.h"

/* Start with {.buffer.account = account}; or with {.bytes = all, .is_last = true}, which needs no
 * clearing. */
typedef struct exd_window {
    exd_span bytes;
    bool is_last; /* Nothing more will come. */
    exd_buffer buffer;
    /* For an owner that reads ahead. While this is not 0, the reader stops before anything that
     * would have it hold more bytes, and sets `has_deferred`. */
    size_t most_held;
    bool has_deferred;
} exd_window;

enum {
    EXD_WINDOW_LEAST_SPACE = 80 << 10,
    /* The most space that is offered at once. It is large enough for few system calls, and small
     * enough for the bytes to be read from the cache. */
    EXD_WINDOW_READ_SIZE = 256 << 10,
};

/* Where the next bytes go: at least EXD_WINDOW_LEAST_SPACE of them. It may move those in view.
 * `data` is NULL without memory. */
exd_block exd_window_space(exd_window *window);
/* Brings into view the `size` bytes that were written there. */
void exd_window_extend(exd_window *window, size_t size);
/* Copies the bytes to the end of the window. False without memory. */
EXD_MUST_CHECK bool exd_window_append(exd_window *window, exd_span bytes);
void exd_window_clear(exd_window *window);

/* Whether `size` bytes are not in view, and may yet come. */
static inline bool exd_window_awaits(const exd_window *window, size_t size) {
    return window->bytes.size < size && !window->is_last;
}

/* Whether the reader must stop here, given that it would hold `size` bytes. */
static inline bool exd_window_defers(exd_window *window, size_t size) {
    return window->has_deferred |= window->most_held > 0 && size > window->most_held;
}

static inline void exd_window_stop_deferring(exd_window *window) {
    window->most_held = 0;
    window->has_deferred = false;
}

#endif
