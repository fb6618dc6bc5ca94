/* Borrowed bytes, and unaligned little-endian loads from them. */
#ifndef EXD_BASE_SPAN_H
#define EXD_BASE_SPAN_H

#include <string.h>

#include <exampled/exampled.h>

#include "base/compiler.h"

/* Initializes a span from a literal, which may hold NULs. */
#define EXD_BYTES(literal)                                                                         \
    { (const uint8_t *)(literal), sizeof(literal) - 1 }

static inline exd_span exd_span_of(const char *text) {
    return (exd_span){(const uint8_t *)text, strlen(text)};
}

static inline bool exd_span_equal(exd_span a, exd_span b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* As memcmp(), and a span comes before those that it starts. */
static inline int exd_span_compare(exd_span a, exd_span b) {
    const size_t shared = a.size < b.size ? a.size : b.size;
    const int order = shared > 0 ? memcmp(a.data, b.data, shared) : 0;
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool exd_span_is(exd_span span, const char *text) {
    return exd_span_equal(span, exd_span_of(text));
}

static inline bool exd_span_starts_with(exd_span span, exd_span prefix) {
    return span.size >= prefix.size && exd_span_equal((exd_span){span.data, prefix.size}, prefix);
}

/* The caller has checked that `count` bytes remain. */
static inline void exd_span_advance(exd_span *span, size_t count) {
    span->data += count;
    span->size -= count;
}

/* Splits off the first `count` bytes, which the caller has checked to be there. */
static inline exd_span exd_span_take(exd_span *span, size_t count) {
    exd_span front = {span->data, count};
    exd_span_advance(span, count);
    return front;
}

static inline uint32_t exd_load32(const uint8_t *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint64_t exd_load64(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Loads 1 to 8 bytes with no loop. The rest of the word is zeros. */
static inline uint64_t exd_load_short(exd_span bytes) {
    const uint8_t *data = bytes.data;
    const size_t size = bytes.size;
    if (size >= 4)
        return exd_load32(data) | (uint64_t)exd_load32(data + size - 4) << 8 * (size - 4);
    return data[0] | (uint64_t)data[size / 2] << 8 * (size / 2) |
           (uint64_t)data[size - 1] << 8 * (size - 1);
}

/* Asks the processor to bring the first `most` bytes into its cache. GCC drops the call of a
 * function that does nothing else, so such a function must be inlined. */
static EXD_INLINE void exd_span_prefetch(exd_span span, size_t most) {
    enum { CACHE_LINE = 64 };
    for (size_t at = 0; at < span.size && at < most; at += CACHE_LINE)
        __builtin_prefetch(span.data + at);
}

#endif
