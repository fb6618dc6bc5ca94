/* Fast paths between decimals and doubles, and for reading a number as JSON spells it. They are
 * exact, and decline the rare number that needs more than 64 bits of digits, or a far exponent. */
#ifndef EXD_CODEC_DECIMAL_H
#define EXD_CODEC_DECIMAL_H

#include <float.h>

#include "base/compiler.h"
#include "base/span.h"

enum { EXD_MAX_DECIMAL_EXPONENT = 27 }; /* 5^27 is the last power of five below 2^63. */

/* digits * 10^exponent */
typedef struct exd_decimal {
    uint64_t digits;
    int64_t exponent;
    bool is_negative;
    bool is_integer; /* It is spelt with no point and no exponent. */
} exd_decimal;

/* The general path of exd_decimal_value(). */
double exd_any_decimal_value(uint64_t digits, int64_t exponent);

/* The nearest double to digits * 10^exponent, as strtod() gives. If doubles hold both the digits
 * and the power of ten, one division rounds rightly. */
static EXD_INLINE double exd_decimal_value(uint64_t digits, int64_t exponent) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (digits >> DBL_MANT_DIG || (uint64_t)-exponent >= EXD_COUNT_OF(powers))
        return exd_any_decimal_value(digits, exponent);
    return (double)(int64_t)digits / powers[-exponent];
}

/* Gives the `digits` for which digits * 10^exponent is nearest to a finite double above zero. A tie
 * goes to the even ones, as in printf(). */
bool exd_decimal_round(double magnitude, int64_t exponent, uint64_t *digits);

/* Appends up to eight digits to `*value`, and returns their count. */
static EXD_INLINE size_t exd_take_digit_word(exd_span *text, uint64_t *value, bool *overflows) {
    static const uint64_t scales[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    /* Multiplying by these moves so many bytes to the top. A shift could not drop all eight. */
    static const uint64_t shifts[] = {0,       1UL << 56, 1UL << 48, 1UL << 40, 1UL << 32,
                                      1 << 24, 1 << 16,   1 << 8,    1};
    const uint64_t loaded = EXD_LIKELY(text->size >= 8) ? exd_load64(text->data)
                            : text->size > 0            ? exd_load_short(*text)
                                                        : 0;
    uint64_t word = loaded ^ UINT64_C(0x3030303030303030);
    /* Bit 6 of each byte that is no digit is set, and bit 63 stands for a ninth byte. */
    const uint64_t others =
        ((word | (word + UINT64_C(0x7676767676767676))) & UINT64_C(0x8080808080808080)) >> 1;
    const size_t count = ((unsigned)__builtin_ctzll(others | UINT64_C(1) << 63) + 1) / 8;
    word *= shifts[count];
    /* Each step joins neighbouring lanes: digits, then pairs, then fours. */
    word = (word * (1 + (10 << 8)) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * (1 + (100 << 16)) >> 16) & UINT64_C(0x0000ffff0000ffff);
    word = word * (1 + (UINT64_C(10000) << 32)) >> 32;
    if (EXD_UNLIKELY(__builtin_mul_overflow(*value, scales[count], value) ||
                     __builtin_add_overflow(*value, word, value)))
        *overflows = true;
    exd_span_advance(text, count);
    return count;
}

/* Appends a run of digits to `*value`. Returns their count, or 0 on overflow. A run that is often
 * about eight long, as a float's fraction is, takes two words with no branch between them. */
static EXD_INLINE size_t exd_take_digits(exd_span *text, uint64_t *value, bool is_often_long) {
    const size_t before = text->size;
    bool overflows = false;
    if (exd_take_digit_word(text, value, &overflows) == 8 || is_often_long) {
        while (exd_take_digit_word(text, value, &overflows) == 8 && !overflows) continue;
    }
    return overflows ? 0 : before - text->size;
}

static EXD_INLINE bool exd_take_byte(exd_span *text, uint8_t byte) {
    const bool is_next = text->size > 0 && *text->data == byte;
    exd_span_advance(text, is_next);
    return is_next;
}

/* Takes a number from the front of the text. If it declines, the text is left anywhere. */
static EXD_INLINE bool exd_take_decimal(exd_span *text, exd_decimal *number) {
    if (text->size == 0) return false;
    /* Signs come in no order, so taking one does not branch. */
    *number = (exd_decimal){.is_negative = *text->data == '-', .is_integer = true};
    exd_span_advance(text, number->is_negative);
    const uint8_t *first = text->data;
    if (text->size > 1 && first[1] == '.' && (uint8_t)(*first - '0') <= 9) { /* As most floats. */
        number->digits = *exd_span_take(text, 1).data - (unsigned)'0';
    } else {
        const size_t whole = exd_take_digits(text, &number->digits, false);
        if (whole == 0 || (*first == '0') & (whole > 1)) return false;
    }
    if (text->size > 0 && *text->data == '.') {
        exd_span_advance(text, 1);
        number->is_integer = false;
        number->exponent = -(int64_t)exd_take_digits(text, &number->digits, true);
        if (number->exponent == 0) return false;
    }
    if (text->size > 0 && (*text->data | 0x20) == 'e') {
        exd_span_advance(text, 1);
        const bool is_negative = !exd_take_byte(text, '+') && exd_take_byte(text, '-');
        uint64_t power = 0;
        if (exd_take_digits(text, &power, false) == 0 || power > INT32_MAX) return false;
        number->is_integer = false;
        number->exponent += is_negative ? -(int64_t)power : (int64_t)power;
    }
    return number->exponent >= -EXD_MAX_DECIMAL_EXPONENT &&
           number->exponent <= EXD_MAX_DECIMAL_EXPONENT;
}

#endif
