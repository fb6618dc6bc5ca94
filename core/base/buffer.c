#include "base/buffer.h"

#include "base/size.h"

enum { FIRST_CAPACITY = 256 };

bool exd_buffer_set_capacity(exd_buffer *buffer, size_t capacity) {
    if (capacity <= buffer->capacity) return true;
    exd_account *account = buffer->account;
    const exd_block old = {buffer->data, buffer->capacity};
    const exd_block block = buffer->is_borrowed
                                ? exd_account_allocate(account, capacity)
                                : exd_account_enlarge(account, old, buffer->size, capacity);
    if (!block.data) return false;
    if (buffer->is_borrowed && buffer->size > 0) memcpy(block.data, old.data, buffer->size);
    buffer->data = block.data;
    buffer->capacity = block.capacity;
    buffer->is_borrowed = false;
    return true;
}

bool exd_buffer_grow(exd_buffer *buffer, size_t extra) {
    const size_t needed = exd_size_add(buffer->size, extra);
    const size_t doubled = exd_size_max(exd_size_mul(buffer->capacity, 2), FIRST_CAPACITY);
    /* When memory is tight, smaller steps cost more copying but refuse less. */
    const bool is_tight = doubled > EXD_MIB && !exd_account_can_spare(buffer->account, doubled);
    const size_t grown = is_tight ? buffer->capacity + buffer->capacity / 4 : doubled;
    return exd_buffer_set_capacity(buffer, exd_size_max(needed, grown));
}

void exd_buffer_clear(exd_buffer *buffer) {
    if (!buffer->is_borrowed)
        exd_account_release(buffer->account, (exd_block){buffer->data, buffer->capacity});
    *buffer = (exd_buffer){.account = buffer->account};
}

void exd_buffer_expect(exd_buffer *buffer, size_t extra) {
    const size_t capacity = exd_size_add(buffer->size, extra);
    if (capacity <= buffer->capacity || !exd_account_can_spare(buffer->account, capacity)) return;
    const bool grew = exd_buffer_set_capacity(buffer, exd_size_max(capacity, FIRST_CAPACITY));
    (void)grew; /* If not, the buffer asks again when it needs to grow. */
}
