/* SplitMix64, by Steele, Lea and Flood: a hash of a word, and a pseudorandom generator. Shuffle
 * orders, loader states and reports depend on these exact values, so they may never change. */
#ifndef EXD_BASE_RANDOM_H
#define EXD_BASE_RANDOM_H

#include <stdint.h>

#define EXD_GOLDEN_GAMMA UINT64_C(0x9e3779b97f4a7c15)

/* SplitMix64's finaliser. No two words have the same result. */
static inline uint64_t exd_scramble(uint64_t word) {
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

/* A hash that is the same in every process. Unlike exd_scramble(), it does not map 0 to 0. */
static inline uint64_t exd_mix(uint64_t word) {
    return exd_scramble(word + EXD_GOLDEN_GAMMA);
}

typedef struct exd_prng {
    uint64_t state;
} exd_prng;

/* No two numbers of one generator are equal. */
static inline uint64_t exd_prng_next(exd_prng *prng) {
    return exd_scramble(prng->state += EXD_GOLDEN_GAMMA);
}

/* `limit` is above 0. */
static inline uint64_t exd_prng_below(exd_prng *prng, uint64_t limit) {
    return (uint64_t)((__uint128_t)exd_prng_next(prng) * limit >> 64);
}

/* A generator that depends only on these three. Each use of one seed has a `purpose` of its own. */
static inline exd_prng exd_prng_for(uint64_t seed, uint64_t epoch, uint64_t purpose) {
    return (exd_prng){.state = exd_mix(exd_mix(exd_mix(seed) ^ epoch) ^ purpose)};
}

#endif
