/* The digits of most doubles come from codec/decimal.h. The rest come from the C library, but the
 * decimal point of its locale is never used. */
#include "codec/double_text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "codec/decimal.h"
#include "codec/integer_text.h"

#define LEAST_18_DIGITS UINT64_C(100000000000000000)

typedef struct digit_string {
    char digits[EXD_INTEGER_TEXT_CAPACITY];
    int count;
    int point; /* How many stand before the point; 0 or less for a number below 1. */
} digit_string;

static digit_string rounded(double magnitude, int count) {
    char text[64];
    (void)snprintf(text, sizeof text, "%.*e", count - 1, magnitude);
    const char *exponent = strrchr(text, 'e');
    digit_string number = {
        .digits = {text[0]}, .count = count, .point = (int)strtol(exponent + 1, NULL, 10) + 1};
    memcpy(number.digits + 1, exponent - (count - 1), (size_t)count - 1);
    return number;
}

static double value_of(const digit_string *number) {
    char text[DBL_DECIMAL_DIG + sizeof "e" + EXD_INTEGER_TEXT_CAPACITY];
    char *out = mempcpy(text, number->digits, (size_t)number->count);
    *out = 'e';
    *exd_integer_text(out + 1, number->point - number->count) = '\0';
    return strtod(text, NULL);
}

static digit_string any_digits_of(double magnitude) {
    digit_string number = rounded(magnitude, DBL_DIG);
    while (number.count < DBL_DECIMAL_DIG && value_of(&number) != magnitude)
        number = rounded(magnitude, number.count + 1);
    return number;
}

/* The fast path of any_digits_of(). */
static bool find_usual_digits(double magnitude, digit_string *number) {
    if (magnitude == 0) {
        *number = (digit_string){.digits = "0", .count = 1, .point = 1};
        return true;
    }
    /* The power of ten of the first digit, or one less. 78913 / 2^18 is about log10(2). */
    const int power = ilogb(magnitude) * 78913 >> 18;
    int exponent = power - (DBL_DECIMAL_DIG - 1);
    uint64_t digits;
    if (!exd_decimal_round(magnitude, exponent, &digits)) return false;
    exponent += digits >= LEAST_18_DIGITS;
    for (int spare = DBL_DECIMAL_DIG - DBL_DIG; spare >= 0; spare--) {
        if (!exd_decimal_round(magnitude, exponent + spare, &digits)) return false;
        if (spare > 0 && exd_decimal_value(digits, exponent + spare) != magnitude) continue;
        number->count = (int)(exd_unsigned_text(number->digits, digits) - number->digits);
        number->point = number->count + exponent + spare;
        break;
    }
    return true;
}

static digit_string digit_string_of(double magnitude) {
    digit_string number = {0};
    if (!find_usual_digits(magnitude, &number)) number = any_digits_of(magnitude);
    while (number.count > 1 && number.digits[number.count - 1] == '0') number.count--;
    return number;
}

/* The digits from `first` to before `end`, with zeros where there are none. */
static char *write_digits(char *out, const digit_string *number, int first, int end) {
    for (int i = first; i < end; i++)
        *out++ = (char)(i >= 0 && i < number->count ? number->digits[i] : '0');
    return out;
}

static char *write_with_exponent(char *out, const digit_string *number) {
    *out++ = number->digits[0];
    if (number->count > 1) *out++ = '.';
    out = write_digits(out, number, 1, number->count);
    char exponent[EXD_INTEGER_TEXT_CAPACITY];
    const char *end = exd_integer_text(exponent, number->point - 1);
    *out = 'e';
    return mempcpy(out + 1, exponent, (size_t)(end - exponent));
}

char *exd_double_text(char *out, double value) {
    if (signbit(value)) *out++ = '-';
    const digit_string number = digit_string_of(fabs(value));
    const int point = number.point;
    if (point < -3 || point > DBL_DIG + 1) return write_with_exponent(out, &number);
    out = write_digits(out, &number, point > 0 ? 0 : point - 1, point);
    *out++ = '.';
    return write_digits(out, &number, point, number.count > point ? number.count : point + 1);
}
