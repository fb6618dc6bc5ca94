/* Integers as decimal text, eight digits at a time. */
#ifndef EXD_CODEC_INTEGER_TEXT_H
#define EXD_CODEC_INTEGER_TEXT_H

#include <stdint.h>
#include <string.h>

#include "base/compiler.h"

enum {
    EXD_INTEGER_TEXT_CAPACITY = 20,
    EXD_EIGHT_DIGITS = 100000000, /* The least number that has nine digits. */
};

/* Turns the bytes of exd_eight_digits() into characters. */
#define EXD_ASCII_ZEROS UINT64_C(0x3030303030303030)

/* A digit in each byte, in writing order. Each step halves every lane of the word at once, and
 * divides by multiplying: x * 5243 >> 19 is x / 100 below 10,000, and x * 103 >> 10 is x / 10
 * below 100. */
static inline uint64_t exd_eight_digits(uint32_t value) {
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 5243 >> 19) & UINT64_C(0x0000007f0000007f);
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    return tens | (twos - tens * 10) << 8;
}

enum { EXD_DIGITS_BLOCK = 16 };

/* Each stage of exd_eight_digits_of_block() reads the last one's result in narrower lanes. */
typedef union exd_digit_block {
    uint64_t digits[EXD_DIGITS_BLOCK]; /* The result. */
    uint32_t lanes32[2 * EXD_DIGITS_BLOCK];
    uint16_t lanes16[4 * EXD_DIGITS_BLOCK];
} exd_digit_block;

/* exd_eight_digits() of a block of values, in loops that the compiler turns into vectors. */
static EXD_INLINE void exd_eight_digits_of_block(const uint32_t *values, exd_digit_block *out) {
    exd_digit_block fours;
#pragma GCC unroll 1 /* Unrolling first would prevent vectorization. */
    for (size_t i = 0; i < EXD_DIGITS_BLOCK; i++)
        fours.lanes32[i] = values[i] / 10000 | values[i] % 10000 << 16;
    for (size_t i = 0; i < 2 * EXD_DIGITS_BLOCK; i++) {
        out->lanes16[2 * i] = fours.lanes16[i] / 100;
        out->lanes16[2 * i + 1] = fours.lanes16[i] % 100;
    }
    for (size_t i = 0; i < 4 * EXD_DIGITS_BLOCK; i++)
        out->lanes16[i] = (uint16_t)(out->lanes16[i] / 10 | out->lanes16[i] % 10 << 8);
}

static inline void exd_store_digits(char *out, uint64_t digits) {
    digits |= EXD_ASCII_ZEROS;
    memcpy(out, &digits, sizeof digits);
}

/* Writes the result of exd_eight_digits() without its leading zeros, and returns the end. */
static inline char *exd_store_significant(char *out, uint64_t digits) {
    const unsigned zero_bits = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) & 56;
    exd_store_digits(out, digits >> zero_bits);
    return out + 8 - zero_bits / 8;
}

/* `value` is below EXD_EIGHT_DIGITS. */
static inline char *exd_short_integer_text(char *out, uint32_t value) {
    return exd_store_significant(out, exd_eight_digits(value));
}

char *exd_any_integer_text(char *out, int64_t value);
char *exd_unsigned_text(char *out, uint64_t value);

/* Returns the end of the text, which has no terminator. May write to all of
 * EXD_INTEGER_TEXT_CAPACITY bytes. */
static inline char *exd_integer_text(char *out, int64_t value) {
    if ((uint64_t)value >= EXD_EIGHT_DIGITS) return exd_any_integer_text(out, value);
    return exd_short_integer_text(out, (uint32_t)value);
}

/* The same for `count` integers, at least 1, with commas between them. May write to one byte more
 * for each. */
char *exd_integer_list_text(char *out, const int64_t *values, size_t count);

#endif
