/* The order of an epoch, and its division among steps and ranks. Checkpoints depend on all of
 * this, so none of it may ever change: tests/compatibility pins it. */
#ifndef EXD_IO_LOADER_ORDER_H
#define EXD_IO_LOADER_ORDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/random.h"

/* For exd_prng_for(). The last two have one purpose for each rank. */
#define EXD_PURPOSE_RECORD_ORDER UINT64_C(0)
#define EXD_PURPOSE_STRIPE_ORDER UINT64_C(1)
#define EXD_PURPOSE_FIRST_BUFFER UINT64_C(2)
#define EXD_PURPOSE_FIRST_LANES (UINT64_C(1) << 32)
#define EXD_PURPOSE_AUGMENTATION UINT64_MAX

/* What shapes the order of an epoch, besides the records, the seed and the ranks. */
typedef struct exd_order {
    bool shuffles;
    /* Each rank has a range of the records, and not a slice of each step. With `shuffles`, this is
     * the block shuffle, which alone heeds the rest. */
    bool has_ranges;
    uint64_t interleave;
    uint64_t buffer_records, buffer_bytes;
    bool keeps_tfds_whole; /* A shard of a TFDS folder is one stripe, and needs no index. */
    bool is_scanned;       /* It is an order of the loader's `scanned` records. */
} exd_order;

enum { EXD_MOST_INTERLEAVE = 1024, EXD_PERMUTATION_ROUNDS = 8 };

/* A permutation of the numbers below `count`. It is computed, and takes no memory. */
typedef struct exd_permutation {
    uint64_t count;
    unsigned low_bits, high_bits;
    uint64_t keys[EXD_PERMUTATION_ROUNDS];
} exd_permutation;

exd_permutation exd_permutation_of(uint64_t count, exd_prng *prng);
uint64_t exd_permute(const exd_permutation *permutation, uint64_t position);

/* The steps that remain of an epoch. A step is one batch for each rank. */
typedef struct exd_schedule {
    uint64_t position, end;
    uint64_t batch_size, world_size;
    bool drops_remainder;
} exd_schedule;

/* The positions that one rank gets in a step, and the position after those of all the ranks. */
typedef struct exd_step {
    uint64_t first, size;
    uint64_t next_position;
} exd_step;

uint64_t exd_schedule_step_count(const exd_schedule *schedule);
/* Whether too few records remain to give every rank a record in each step. */
bool exd_schedule_has_empty_batch(const exd_schedule *schedule);
/* False after the last. */
bool exd_schedule_next(exd_schedule *schedule, uint64_t rank, exd_step *step);

/* Where part `part` starts, when `total` is shared evenly and the first parts get the remainder. */
static inline uint64_t exd_share_start(uint64_t total, uint64_t parts, uint64_t part) {
    return total / parts * part + (part < total % parts ? part : total % parts);
}

static inline uint64_t exd_share(uint64_t total, uint64_t parts, uint64_t part) {
    return total / parts + (part < total % parts);
}

#endif
