/* The digits come from Giulietti's Schubfach method: scale the float by the power of ten that
 * makes its rounding interval 1 to 10 wide. That interval holds at most one multiple of ten, which
 * is then the shortest decimal; otherwise one of the two integers around the float is.
 * tests/exhaustive checks every float. */
#include "codec/float_text.h"

#include <stdbool.h>

#include "base/cpu.h"
#include "base/size.h"
#include "base/span.h"
#include "codec/integer_text.h"

enum {
    FRACTION_BITS = 23,
    HIDDEN_BIT = 1 << FRACTION_BITS,
    EXPONENT_BIAS = 127 + FRACTION_BITS,
    INFINITY_BITS = 0x7f800000,
    /* The only float whose shortest decimal, 7.038531e-26, lies so near the end of its interval
     * that a double rounds it to the end, from where it narrows to the next float. */
    TWICE_ROUNDED_BITS = 0x15ae43fd,
    MIN_POWER = -31,
    UNUSUAL_POINT = 256, /* It is added to the point of a float that digits_of() cannot do. */
};

/* 10^n for n from -31 to 45, doubled or halved into [2^63, 2^64), and rounded up. */
static const uint64_t powers_of_ten[] = {
    0x81ceb32c4b43fcf5, 0xa2425ff75e14fc32, 0xcad2f7f5359a3b3f, 0xfd87b5f28300ca0e,
    0x9e74d1b791e07e49, 0xc612062576589ddb, 0xf79687aed3eec552, 0x9abe14cd44753b53,
    0xc16d9a0095928a28, 0xf1c90080baf72cb2, 0x971da05074da7bef, 0xbce5086492111aeb,
    0xec1e4a7db69561a6, 0x9392ee8e921d5d08, 0xb877aa3236a4b44a, 0xe69594bec44de15c,
    0x901d7cf73ab0acda, 0xb424dc35095cd810, 0xe12e13424bb40e14, 0x8cbccc096f5088cc,
    0xafebff0bcb24aaff, 0xdbe6fecebdedd5bf, 0x89705f4136b4a598, 0xabcc77118461cefd,
    0xd6bf94d5e57a42bd, 0x8637bd05af6c69b6, 0xa7c5ac471b478424, 0xd1b71758e219652c,
    0x83126e978d4fdf3c, 0xa3d70a3d70a3d70b, 0xcccccccccccccccd, 0x8000000000000000,
    0xa000000000000000, 0xc800000000000000, 0xfa00000000000000, 0x9c40000000000000,
    0xc350000000000000, 0xf424000000000000, 0x9896800000000000, 0xbebc200000000000,
    0xee6b280000000000, 0x9502f90000000000, 0xba43b74000000000, 0xe8d4a51000000000,
    0x9184e72a00000000, 0xb5e620f480000000, 0xe35fa931a0000000, 0x8e1bc9bf04000000,
    0xb1a2bc2ec5000000, 0xde0b6b3a76400000, 0x8ac7230489e80000, 0xad78ebc5ac620000,
    0xd8d726b7177a8000, 0x878678326eac9000, 0xa968163f0a57b400, 0xd3c21bcecceda100,
    0x84595161401484a0, 0xa56fa5b99019a5c8, 0xcecb8f27f4200f3a, 0x813f3978f8940985,
    0xa18f07d736b90be6, 0xc9f2c9cd04674edf, 0xfc6f7c4045812297, 0x9dc5ada82b70b59e,
    0xc5371912364ce306, 0xf684df56c3e01bc7, 0x9a130b963a6c115d, 0xc097ce7bc90715b4,
    0xf0bdc21abb48db21, 0x96769950b50d88f5, 0xbc143fa4e250eb32, 0xeb194f8e1ae525fe,
    0x92efd1b8d0cf37bf, 0xb7abc627050305ae, 0xe596b7b0c643c71a, 0x8f7e32ce7bea5c70,
    0xb35dbf821ae4f38c,
};

/* digits * 10^exponent */
typedef struct decimal {
    uint32_t digits;
    int exponent;
} decimal;

/* floor(log10(2^power)), or of three quarters of 2^power. */
static EXD_INLINE int log10_of_power_of_two(int power, uint32_t three_quarters) {
    return (power * 315653 - (int)(131008 & -three_quarters)) >> 20;
}

/* floor(log2(10^power)) */
static EXD_INLINE int log2_of_power_of_ten(int power) {
    return (power * 217706) >> 16;
}

/* value * factor / 2^64, made odd if inexact, so that it compares rightly with any even number.
 * Vectors multiply only 32 bits at a time. */
static EXD_INLINE uint32_t scale(uint32_t value, uint64_t factor) {
    /* Rounding the factor up has touched no more than the 32 bits that are dropped here. */
    const uint64_t low = (uint64_t)value * (uint32_t)factor >> 32;
    const uint64_t product = (uint64_t)value * (uint32_t)(factor >> 32) + low;
    return (uint32_t)(product >> 32) | ((uint32_t)product != 0);
}

/* All three arguments are in quarter units. The choices use arithmetic, since branches on them
 * would be unpredictable. */
static EXD_INLINE uint32_t shortest_between(uint32_t low, uint32_t value, uint32_t high) {
    uint32_t below = value / 4;
    uint32_t is_nearer_above = value + (below & 1) > 4 * below + 2;
    uint32_t goes_above = (4 * below < low) | (is_nearer_above & (4 * below + 4 <= high));
    uint32_t ten = high / 40 * 10;
    uint32_t nearest = below + goes_above;
    return nearest + ((ten - nearest) & -(uint32_t)(4 * ten >= low));
}

/* quarters / 4 * 2^power, and the power of ten that scales it. */
typedef struct binary {
    uint32_t quarters;
    int power;
    uint32_t is_lopsided; /* The float below is half as far away. */
    int exponent;
} binary;

static EXD_INLINE binary binary_of(uint32_t bits) {
    const uint32_t fraction = bits % HIDDEN_BIT, biased = bits >> FRACTION_BITS & 0xff;
    const uint32_t is_normal = (biased + 0xff) >> 8;
    const int power = (int)(biased + 1 - is_normal) - EXPONENT_BIAS;
    const uint32_t is_lopsided = (fraction - 1) >> 31 & (biased + 0xfe) >> 8;
    return (binary){.quarters = 4 * (fraction | is_normal << FRACTION_BITS),
                    .power = power,
                    .is_lopsided = is_lopsided,
                    .exponent = log10_of_power_of_two(power, is_lopsided)};
}

static EXD_INLINE uint64_t factor_at(int exponent) {
    return powers_of_ten[-exponent - MIN_POWER];
}

/* Only a finite float that is not zero has a meaningful result. */
static EXD_INLINE decimal shortest_decimal(uint32_t bits, uint64_t factor) {
    const binary number = binary_of(bits);
    const int shift = number.power + log2_of_power_of_ten(-number.exponent) + 1;
    const uint32_t is_open = bits & 1; /* Ties read as the even float. */
    const uint32_t low = scale((number.quarters - 2 + number.is_lopsided) << shift, factor);
    const uint32_t value = scale(number.quarters << shift, factor);
    const uint32_t high = scale((number.quarters + 2) << shift, factor);
    return (decimal){shortest_between(low + is_open, value, high - is_open), number.exponent};
}

/* The nine digits of a decimal, split for printing. */
typedef struct digit_string {
    uint32_t first; /* 0 only for zero. */
    int point;      /* How many stand before the point; 0 or less for a number below 1. */
    uint64_t rest;  /* The other eight: first as a number, and then as from exd_eight_digits(). */
} digit_string;

/* The decimal has seven digits or more, as that of every normal float does. */
static EXD_INLINE digit_string digit_string_of(decimal number) {
    const uint32_t lacks_one = number.digits < EXD_EIGHT_DIGITS;
    const uint32_t lacks_two = number.digits < EXD_EIGHT_DIGITS / 10;
    const uint32_t digits = number.digits * (1 + (9 & -lacks_one) + (90 & -lacks_two));
    return (digit_string){.first = digits / EXD_EIGHT_DIGITS,
                          .point = number.exponent - (int)(lacks_one + lacks_two) + 9,
                          .rest = digits % EXD_EIGHT_DIGITS};
}

static EXD_INLINE digit_string spread(digit_string number) {
    number.rest = exd_eight_digits((uint32_t)number.rest);
    return number;
}

/* Returns the digits of zero or a normal float. It has no branch, so that a loop over it becomes
 * vector code. Any other float gets a point that only write_unusual() takes. */
static EXD_INLINE digit_string digits_of(uint32_t bits, uint64_t factor) {
    const uint32_t magnitude = bits & INT32_MAX;
    const int unless_zero = -(int)magnitude >> 31;
    decimal number = shortest_decimal(bits, factor);
    number.digits &= (uint32_t)unless_zero;
    digit_string digits = digit_string_of(number);
    const int is_unusual =
        (magnitude - HIDDEN_BIT >= INFINITY_BITS - HIDDEN_BIT) | (magnitude == TWICE_ROUNDED_BITS);
    digits.point = ((digits.point - 1 + (UNUSUAL_POINT & -is_unusual)) & unless_zero) + 1;
    return digits;
}

/* How many of eight digits come before the zeros at the end. */
static EXD_INLINE size_t significant_count(uint64_t digits) {
    return (unsigned)((63 ^ __builtin_clzll(digits << 1 | 1)) + 7) / 8;
}

static char *write_with_exponent(char *out, digit_string number) {
    const size_t count = 1 + significant_count(number.rest);
    out[0] = (char)('0' + number.first);
    out[1] = '.';
    exd_store_digits(out + 2, number.rest);
    out += count + (count > 1);
    *out++ = 'e';
    *out = '-';
    int exponent = number.point - 1;
    out += exponent < 0;
    return exd_short_integer_text(out, (uint32_t)(exponent < 0 ? -exponent : exponent));
}

enum { LEAST_POINT = -3, MOST_POINT = 9 }; /* Of a number that is written with no exponent. */

/* Numbers on both sides of 1 come in no order, so one sequence of stores writes either kind: zeros,
 * all the digits, the point, and again the digits after it. */
static EXD_INLINE char *write_positional(char *out, digit_string number) {
    /* For each point, where the first digit goes, the point, and the second store of digits. */
    static const struct {
        uint8_t first, point, tail;
        uint8_t
            half_shift; /* Of the digits for that store. The whole may be 64, which is too far. */
    } layouts[] = {{5, 1, 6, 0},  {4, 1, 5, 0},  {3, 1, 4, 0},  {2, 1, 3, 0},  {0, 1, 2, 0},
                   {0, 2, 3, 4},  {0, 3, 4, 8},  {0, 4, 5, 12}, {0, 5, 6, 16}, {0, 6, 7, 20},
                   {0, 7, 8, 24}, {0, 8, 9, 28}, {0, 9, 10, 32}};
    const size_t row = (unsigned)(number.point - LEAST_POINT);
    const size_t first = layouts[row].first, point = layouts[row].point, tail = layouts[row].tail;
    const unsigned half_shift = layouts[row].half_shift;
    exd_store_digits(out, 0);
    out[first] = (char)('0' + number.first);
    exd_store_digits(out + first + 1, number.rest);
    out[point] = '.';
    const uint64_t fraction = number.rest >> half_shift >> half_shift;
    exd_store_digits(out + tail, fraction);
    return out + exd_size_max(tail + significant_count(fraction), point + 2);
}

static char *write_word(char *out, exd_span word, bool is_quoted) {
    *out = '"';
    out = __builtin_mempcpy(out + is_quoted, word.data, word.size);
    *out = '"';
    return out + is_quoted;
}

EXD_NOINLINE static char *write_unusual(char *out, uint32_t bits, bool quotes_words) {
    const uint32_t magnitude = bits & INT32_MAX;
    if (magnitude > INFINITY_BITS) return write_word(out, exd_span_of("NaN"), quotes_words);
    if (magnitude == INFINITY_BITS)
        return write_word(out, exd_span_of(bits >> 31 ? "-Infinity" : "Infinity"), quotes_words);
    decimal number = magnitude == TWICE_ROUNDED_BITS
                         ? (decimal){70385307, -33}
                         : shortest_decimal(bits, factor_at(binary_of(bits).exponent));
    for (; number.digits < EXD_EIGHT_DIGITS / 100; number.exponent--) number.digits *= 10;
    *out = '-';
    return write_with_exponent(out + (bits >> 31), spread(digit_string_of(number)));
}

static EXD_INLINE char *write_float(char *out, uint32_t bits, digit_string number,
                                    bool quotes_words) {
    *out = '-';
    if (EXD_LIKELY(number.point >= LEAST_POINT && number.point <= MOST_POINT))
        return write_positional(out + (bits >> 31), number);
    if (number.point > UNUSUAL_POINT / 2) return write_unusual(out, bits, quotes_words);
    return write_with_exponent(out + (bits >> 31), number);
}

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static char *write_one(char *out, float value, bool quotes_words) {
    const uint32_t bits = bits_of(value);
    if (bits == 0) return __builtin_mempcpy(out, "0.0", 3);
    return write_float(out, bits, spread(digits_of(bits, factor_at(binary_of(bits).exponent))),
                       quotes_words);
}

char *exd_float_text(char *out, float value) {
    return write_one(out, value, false);
}

/* ---- Lists ---- */

enum { BLOCK = EXD_DIGITS_BLOCK };

/* Each stage has a loop of its own, since only some can be vectors. A comma follows each number. */
static EXD_INLINE char *write_block(char *out, const float *values) {
    uint32_t bits[BLOCK], firsts[BLOCK], rests[BLOCK];
    int exponents[BLOCK], points[BLOCK];
    uint64_t factors[BLOCK];
    exd_digit_block block;
    memcpy(bits, values, sizeof bits);
#pragma GCC unroll 1 /* Unrolling first would prevent vectorization. */
    for (size_t i = 0; i < BLOCK; i++) exponents[i] = binary_of(bits[i]).exponent;
    for (size_t i = 0; i < BLOCK; i++) factors[i] = factor_at(exponents[i]);
    for (size_t i = 0; i < BLOCK; i++) {
        const digit_string number = digits_of(bits[i], factors[i]);
        firsts[i] = number.first;
        points[i] = number.point;
        rests[i] = (uint32_t)number.rest;
    }
    exd_eight_digits_of_block(rests, &block);
    for (size_t i = 0; i < BLOCK; i++) {
        const digit_string number = {
            .first = firsts[i], .point = points[i], .rest = block.digits[i]};
        out = write_float(out, bits[i], number, true);
        *out++ = ',';
    }
    return out;
}

#ifdef __x86_64__
EXD_AVX2 static char *write_blocks_avx2(char *out, const float *values, size_t count) {
    for (size_t i = 0; i < count; i += BLOCK) out = write_block(out, values + i);
    return out;
}
#endif

/* `count` is a multiple of BLOCK. */
EXD_NOINLINE static char *write_blocks(char *out, const float *values, size_t count) {
#ifdef __x86_64__
    if (exd_cpu_has_avx2(exd_cpu_best())) return write_blocks_avx2(out, values, count);
#endif
    for (size_t i = 0; i < count; i += BLOCK) out = write_block(out, values + i);
    return out;
}

char *exd_float_list_text(char *out, const float *values, size_t count) {
    size_t done = count / BLOCK * BLOCK;
    if (done > 0) out = write_blocks(out, values, done);
    for (; done < count; done++) {
        out = write_one(out, values[done], true);
        *out++ = ',';
    }
    return out - 1;
}
