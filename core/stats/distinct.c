#include "stats/distinct.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/random.h"

enum { MAX_REGISTER_BYTES = 64 - EXD_DISTINCT_BITS + 1 };

/* Returns the place of the first 1 after a hash's register, from 1. The exponent of a double gives
 * it sooner than the instruction that every x86-64 has. */
static uint8_t first_one_of(uint64_t hash) {
    enum { REST_BITS = 64 - EXD_DISTINCT_BITS, BIAS = DBL_MAX_EXP - 1 };
    const double rest = (double)(int64_t)((hash & UINT64_MAX >> EXD_DISTINCT_BITS) * 2 + 1);
    uint64_t bits;
    memcpy(&bits, &rest, sizeof bits);
    return (uint8_t)(REST_BITS + 1 + BIAS - (bits >> (DBL_MANT_DIG - 1)));
}

/* All are hashed first, so that no register's address waits for a hash. */
void exd_distinct_add(exd_distinct *restrict distinct, uint64_t *restrict words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        words[i] = exd_mix(words[i]);
        __builtin_prefetch(&distinct->registers[words[i] >> (64 - EXD_DISTINCT_BITS)]);
    }
    for (size_t i = 0; i < count; i++) {
        const uint8_t first_one = first_one_of(words[i]);
        uint8_t *greatest = &distinct->registers[words[i] >> (64 - EXD_DISTINCT_BITS)];
        *greatest = first_one > *greatest ? first_one : *greatest;
    }
}

void exd_distinct_merge(exd_distinct *restrict distinct, const exd_distinct *restrict other) {
    for (size_t i = 0; i < EXD_DISTINCT_REGISTERS; i++) {
        const uint8_t ours = distinct->registers[i], theirs = other->registers[i];
        distinct->registers[i] = theirs > ours ? theirs : ours;
    }
}

/* Ertl's sigma, which stands in for the share of registers that are still empty. */
static double sigma(double share) {
    if (share == 1) return INFINITY;
    double sum = share;
    for (int k = 0; k < 64; k++) {
        share *= share;
        sum += ldexp(share, k);
    }
    return sum;
}

/* Its counterpart for full registers is left out: it would matter only near 2^64 words. */
double exd_distinct_estimate(const exd_distinct *distinct) {
    const double registers = EXD_DISTINCT_REGISTERS;
    uint32_t holding[MAX_REGISTER_BYTES + 1] = {0};
    for (size_t i = 0; i < EXD_DISTINCT_REGISTERS; i++) holding[distinct->registers[i]]++;
    double sum = 0;
    for (size_t value = MAX_REGISTER_BYTES; value > 0; value--) sum = (sum + holding[value]) / 2;
    sum += registers * sigma(holding[0] / registers);
    return registers * registers / (2 * M_LN2 * sum);
}
