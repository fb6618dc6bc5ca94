/* Arithmetic on sizes that come from input. A result that overflows becomes SIZE_MAX, which
 * every limit and allocator refuses, so a chain of sums needs only one check at its end. */
#ifndef EXD_BASE_SIZE_H
#define EXD_BASE_SIZE_H

#include <stddef.h>
#include <stdint.h>

#define EXD_KIB ((size_t)1 << 10)
#define EXD_MIB ((size_t)1 << 20)
#define EXD_GIB ((size_t)1 << 30)

static inline size_t exd_size_add(size_t a, size_t b) {
    size_t sum;
    return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

static inline size_t exd_size_mul(size_t a, size_t b) {
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

/* `unit` is a power of two. */
static inline size_t exd_size_round_up(size_t size, size_t unit) {
    return size > SIZE_MAX - unit ? SIZE_MAX : (size + unit - 1) & ~(unit - 1);
}

static inline size_t exd_size_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t exd_size_max(size_t a, size_t b) {
    return a > b ? a : b;
}

#endif
