/* float_text_check STRIDE checks the text of every STRIDE-th float, with both signs: that it is
 * a JSON number with a point or an exponent, that it reads back both as a float and through a
 * double, that no shorter decimal does, and that no nearer one of its length does. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codec/float16.h"
#include "codec/float_text.h"

enum { MAX_POWER = 64, MAX_FAULTS = 20 };

/* Far more than the relative error of approximate(), and than a double's rounding. */
static const double margin = 0x1p-48;

static double powers_of_ten[2 * MAX_POWER + 1];

typedef struct decimal {
    int64_t digits;
    int exponent;
} decimal;

/* A float, and the midpoints between it and its neighbours, which doubles hold exactly. */
typedef struct interval {
    float value;
    double low;
    double high;
} interval;

static interval interval_of(uint32_t bits) {
    float value = exd_float_of_bits(bits);
    double above = value == FLT_MAX ? 0x1p128 : exd_float_of_bits(bits + 1);
    return (interval){value, ((double)exd_float_of_bits(bits - 1) + value) / 2,
                      (value + above) / 2};
}

static double approximate(decimal number) {
    return (double)number.digits * powers_of_ten[MAX_POWER + number.exponent];
}

/* The C library, which is slow, judges only what lies near an end of the interval. */
static bool reads_back(decimal number, const interval *around) {
    double near = approximate(number);
    if (near < around->low * (1 - margin) || near > around->high * (1 + margin)) return false;
    if (near > around->low * (1 + margin) && near < around->high * (1 - margin)) return true;
    char text[48];
    (void)snprintf(text, sizeof text, "%" PRId64 "e%d", number.digits, number.exponent);
    return strtof(text, NULL) == around->value && (float)strtod(text, NULL) == around->value;
}

/* Appends a run of digits to `*number`, and returns its length. */
static int take_digits(const char **text, int64_t *number) {
    int count = 0;
    for (; **text >= '0' && **text <= '9' && count < 14; count++) {
        *number = *number * 10 + (*(*text)++ - '0');
    }
    return count;
}

static bool take(const char **text, char wanted) {
    if (**text != wanted) return false;
    ++*text;
    return true;
}

static bool parse(const char *text, decimal *number) {
    *number = (decimal){0};
    bool starts_with_zero = *text == '0';
    int whole = take_digits(&text, &number->digits);
    if (whole == 0 || (starts_with_zero && whole > 1)) return false;
    bool has_point = take(&text, '.');
    if (has_point) number->exponent = -take_digits(&text, &number->digits);
    if (has_point && number->exponent == 0) return false;
    if (number->exponent < -1 && number->digits % 10 == 0) return false;
    if (take(&text, 'e')) {
        int sign = take(&text, '-') ? -1 : 1;
        int64_t power = 0;
        if (take_digits(&text, &power) == 0 || power > 45) return false;
        number->exponent += sign * (int)power;
    } else if (!has_point) {
        return false;
    }
    return *text == '\0' && number->digits > 0;
}

static bool has_shorter(decimal number, const interval *around) {
    decimal below = {number.digits / 10, number.exponent + 1};
    decimal above = {below.digits + 1, below.exponent};
    return below.digits > 0 && (reads_back(below, around) || reads_back(above, around));
}

static bool has_nearer(decimal number, const interval *around) {
    double error = approximate(number) - around->value;
    decimal other = {number.digits + (error < 0 ? 1 : -1), number.exponent};
    double other_error = approximate(other) - around->value;
    return fabs(other_error) < fabs(error) - around->value * margin && reads_back(other, around);
}

static const char *fault_of_finite(uint32_t bits, const char *text) {
    decimal number;
    if (!parse(text, &number)) return "is not in the promised form";
    for (; number.digits % 10 == 0; number.exponent++) number.digits /= 10;
    interval around = interval_of(bits);
    if (!reads_back(number, &around)) return "does not read back";
    if (has_shorter(number, &around)) return "is not the shortest";
    return has_nearer(number, &around) ? "is not the nearest" : NULL;
}

/* `bits` has no sign. */
static const char *fault_of(uint32_t bits, const char *text, const char *negative) {
    float value = exd_float_of_bits(bits);
    if (isnan(value)) return !strcmp(text, "NaN") && !strcmp(negative, "NaN") ? NULL : "is not NaN";
    if (negative[0] != '-' || strcmp(negative + 1, text) != 0) return "differs when negative";
    if (isinf(value)) return !strcmp(text, "Infinity") ? NULL : "is not Infinity";
    if (bits == 0) return !strcmp(text, "0.0") ? NULL : "is not 0.0";
    return fault_of_finite(bits, text);
}

static bool check(uint32_t bits) {
    char text[EXD_FLOAT_TEXT_CAPACITY];
    char negative[EXD_FLOAT_TEXT_CAPACITY];
    *exd_float_text(text, exd_float_of_bits(bits)) = '\0';
    *exd_float_text(negative, exd_float_of_bits(bits | UINT32_C(1) << 31)) = '\0';
    const char *fault = fault_of(bits, text, negative);
    if (fault) printf("0x%08" PRIx32 ": %s %s\n", bits, text, fault);
    return !fault;
}

int main(int argc, char **argv) {
    uint64_t stride = argc == 2 ? strtoull(argv[1], NULL, 10) : 0;
    if (stride == 0 || stride > INT32_MAX) {
        (void)fputs("usage: float_text_check STRIDE (1 checks every float)\n", stderr);
        return 2;
    }
    for (int power = -MAX_POWER; power <= MAX_POWER; power++) {
        char text[16];
        (void)snprintf(text, sizeof text, "1e%d", power);
        powers_of_ten[MAX_POWER + power] = strtod(text, NULL);
    }
    uint64_t checked = 0;
    int faults = 0;
    for (uint64_t bits = 0; bits <= INT32_MAX && faults < MAX_FAULTS; bits += stride) {
        faults += !check((uint32_t)bits);
        checked += 2;
    }
    printf("%" PRIu64 " floats checked, %d faults\n", checked, faults);
    return faults > 0;
}
