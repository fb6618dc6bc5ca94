/* How many distinct words there were: HyperLogLog, by Flajolet, Fusy, Gandouet and Meunier (2007),
 * with the estimator of Ertl (2017), which has no bias at any count. Its standard error is 0.41%
 * or less, so 2% is five of them. */
#ifndef EXD_STATS_DISTINCT_H
#define EXD_STATS_DISTINCT_H

#include <stddef.h>
#include <stdint.h>

enum { EXD_DISTINCT_BITS = 16, EXD_DISTINCT_REGISTERS = 1 << EXD_DISTINCT_BITS };

/* Start with zeros. */
typedef struct exd_distinct {
    uint8_t registers[EXD_DISTINCT_REGISTERS];
} exd_distinct;

/* Replaces each word with its hash. */
void exd_distinct_add(exd_distinct *restrict distinct, uint64_t *restrict words, size_t count);
void exd_distinct_merge(exd_distinct *restrict distinct, const exd_distinct *restrict other);
double exd_distinct_estimate(const exd_distinct *distinct);

#endif
