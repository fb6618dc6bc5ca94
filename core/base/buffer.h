/* A growing array of bytes. Start with {.account = account}; reserve, then write unchecked.
 * After a false result, exd_account_error(buffer->account) says why. */
#ifndef EXD_BASE_BUFFER_H
#define EXD_BASE_BUFFER_H

#include "base/budget.h"
#include "base/span.h"

typedef struct exd_buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    exd_account *account;
    bool is_borrowed; /* `data` belongs to the caller, until the buffer outgrows it. */
} exd_buffer;

/* An empty buffer that starts in the caller's storage. It names every member, or else GCC would
 * build it on the stack and copy it, which stalls. */
static inline exd_buffer exd_buffer_in(void *storage, size_t size, exd_account *account) {
    return (exd_buffer){
        .data = storage, .size = 0, .capacity = size, .account = account, .is_borrowed = true};
}

/* Makes the capacity at least `capacity`, with nothing extra for later growth. */
EXD_MUST_CHECK bool exd_buffer_set_capacity(exd_buffer *buffer, size_t capacity);
EXD_MUST_CHECK bool exd_buffer_grow(exd_buffer *buffer, size_t extra);
/* Reserves for bytes that are likely to come, if memory can be spared. */
void exd_buffer_expect(exd_buffer *buffer, size_t extra);
/* Releases the memory and leaves the buffer empty and usable. */
void exd_buffer_clear(exd_buffer *buffer);

static inline size_t exd_buffer_available(const exd_buffer *buffer) {
    return buffer->capacity - buffer->size;
}

/* Reserves capacity for `extra` more bytes. May move the data. */
EXD_MUST_CHECK static inline bool exd_buffer_reserve(exd_buffer *buffer, size_t extra) {
    return EXD_LIKELY(extra <= exd_buffer_available(buffer)) || exd_buffer_grow(buffer, extra);
}

/* Where the next byte goes. */
static inline void *exd_buffer_end(const exd_buffer *buffer) {
    return buffer->data + buffer->size;
}

EXD_MUST_CHECK static inline bool exd_buffer_append(exd_buffer *buffer, const void *bytes,
                                                    size_t size) {
    if (size == 0) return true;
    if (!exd_buffer_reserve(buffer, size)) return false;
    memcpy(exd_buffer_end(buffer), bytes, size);
    buffer->size += size;
    return true;
}

static inline exd_span exd_buffer_span(const exd_buffer *buffer) {
    return (exd_span){buffer->data, buffer->size};
}

#endif
