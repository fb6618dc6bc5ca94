#include "codec/integer_text.h"

#include "base/cpu.h"

static char *append_last_eight(char *out, uint64_t value) {
    exd_store_digits(out, exd_eight_digits((uint32_t)(value % EXD_EIGHT_DIGITS)));
    return out + 8;
}

char *exd_unsigned_text(char *out, uint64_t value) {
    uint64_t middle = value / EXD_EIGHT_DIGITS;
    uint64_t high = middle / EXD_EIGHT_DIGITS;

    if (middle == 0) return exd_short_integer_text(out, (uint32_t)value);
    if (high == 0) return append_last_eight(exd_short_integer_text(out, (uint32_t)middle), value);
    out = exd_short_integer_text(out, (uint32_t)high);
    return append_last_eight(append_last_eight(out, middle), value);
}

char *exd_any_integer_text(char *out, int64_t value) {
    *out = '-';
    return exd_unsigned_text(out + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

/* ---- Lists ---- */

enum { BLOCK = EXD_DIGITS_BLOCK };

/* A comma follows each number. */
static EXD_INLINE char *write_each(char *out, const int64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        out = exd_integer_text(out, values[i]);
        *out++ = ',';
    }
    return out;
}

/* The loops that store no text of varying length are written for the compiler to turn into vectors.
 * Masks and labels are long runs of single digits. */
static EXD_INLINE char *write_block(char *out, const int64_t *values) {
    uint64_t any = 0;
    uint32_t low[BLOCK];
#pragma GCC unroll 1 /* Unrolling first would prevent vectorization. */
    for (size_t i = 0; i < BLOCK; i++) {
        any |= (uint64_t)values[i] | ((uint64_t)values[i] + 6);
        low[i] = (uint32_t)values[i];
    }
    if (any < 16) {
        uint16_t pairs[BLOCK];
        for (size_t i = 0; i < BLOCK; i++) pairs[i] = (uint16_t)(low[i] + ('0' | ',' << 8));
        return __builtin_mempcpy(out, pairs, sizeof pairs);
    }
    if (any >= EXD_EIGHT_DIGITS) return write_each(out, values, BLOCK);
    exd_digit_block block;
    exd_eight_digits_of_block(low, &block);
    for (size_t i = 0; i < BLOCK; i++) {
        out = exd_store_significant(out, block.digits[i]);
        *out++ = ',';
    }
    return out;
}

static EXD_INLINE char *write_list(char *out, const int64_t *values, size_t count) {
    for (; count >= BLOCK; values += BLOCK, count -= BLOCK) out = write_block(out, values);
    return write_each(out, values, count);
}

#ifdef __x86_64__
EXD_AVX2 static char *write_list_avx2(char *out, const int64_t *values, size_t count) {
    return write_list(out, values, count);
}
#endif

char *exd_integer_list_text(char *out, const int64_t *values, size_t count) {
#ifdef __x86_64__
    if (count >= BLOCK && exd_cpu_has_avx2(exd_cpu_best()))
        return write_list_avx2(out, values, count) - 1;
#endif
    return write_list(out, values, count) - 1;
}
