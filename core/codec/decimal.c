/* 10^n is 5^n * 2^n, and a power of two scales a double exactly. So only the product with 5^n, or
 * the quotient by it, is rounded, and that happens once. */
#include "codec/decimal.h"

/* clang-format off */
static const uint64_t powers_of_five[EXD_MAX_DECIMAL_EXPONENT + 1] = {
    1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125, 244140625,
    1220703125, 6103515625, 30517578125, 152587890625, 762939453125, 3814697265625, 19073486328125,
    95367431640625, 476837158203125, 2384185791015625, 11920928955078125, 59604644775390625,
    298023223876953125, 1490116119384765625, 7450580596923828125,
};
/* clang-format on */

static double power_of_two(int64_t power) {
    const uint64_t bits = (uint64_t)(power + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Neither is zero. The integer quotient has at least 62 bits, and is made odd if it is inexact, so
 * it rounds as the true one does. */
static double divide(uint64_t dividend, uint64_t divisor) {
    const int dividend_shift = __builtin_clzll(dividend), divisor_shift = __builtin_clzll(divisor);
    const __uint128_t wide = (__uint128_t)(dividend << dividend_shift) << 62;
    divisor <<= divisor_shift;
    const uint64_t quotient = (uint64_t)(wide / divisor);
    const bool is_inexact = quotient * divisor != (uint64_t)wide;
    return (double)(int64_t)(quotient | is_inexact) *
           power_of_two(divisor_shift - dividend_shift - 62);
}

double exd_any_decimal_value(uint64_t digits, int64_t exponent) {
    const uint64_t factor = powers_of_five[exponent < 0 ? -exponent : exponent];
    const double scale = power_of_two(exponent);
    if (exponent >= 0 || digits == 0) return (double)((__uint128_t)digits * factor) * scale;
    return divide(digits, factor) * scale;
}

bool exd_decimal_round(double magnitude, int64_t exponent, uint64_t *digits) {
    enum { FRACTION_BITS = DBL_MANT_DIG - 1, EXPONENT_BIAS = DBL_MAX_EXP - 1 + FRACTION_BITS };
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    const int64_t shift = EXPONENT_BIAS - (int64_t)(bits >> FRACTION_BITS) + exponent;
    if (exponent > 0 || exponent < -EXD_MAX_DECIMAL_EXPONENT || shift < 1 || shift > 127)
        return false;
    const uint64_t hidden_bit = UINT64_C(1) << FRACTION_BITS;
    const __uint128_t product =
        (__uint128_t)(bits % hidden_bit | hidden_bit) * powers_of_five[-exponent];
    const __uint128_t below_half = ((__uint128_t)1 << (shift - 1)) - 1;
    const __uint128_t rounded = (product + below_half + (product >> shift & 1)) >> shift;
    *digits = (uint64_t)rounded;
    return rounded <= UINT64_MAX;
}
