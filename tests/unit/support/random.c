#include "support/testing.h"

/* SplitMix64, which is good from any seed. */
uint64_t test_random(uint64_t *state) {
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

size_t test_random_below(uint64_t *state, size_t limit) {
    return test_random(state) % limit;
}

bool test_one_in(uint64_t *state, size_t odds) {
    return odds > 0 && test_random_below(state, odds) == 0;
}
