/* The order in which one rank reads its range of a dataset. For a block shuffle, the dataset is cut
 * into stripes of neighbouring records. The stripes are permuted, the ranks divide them, and each
 * rank interleaves its own. Without a shuffle, a rank reads its range from first to last.
 *
 * It reads no record, so resuming need not either. Saved states depend on this order, as on that of
 * order.h, so it may never change. */
#ifndef EXD_IO_LOADER_BLOCK_ORDER_H
#define EXD_IO_LOADER_BLOCK_ORDER_H

#include "io/loader/order.h"
#include "io/read/dataset.h"

typedef struct exd_block_options {
    exd_dataset *dataset; /* It outlives the order. */
    exd_order order;
    uint64_t seed, world_size;
} exd_block_options;

/* Whether a block shuffle cuts the files into stripes. If not, each file is one stripe. */
bool exd_cuts_files(const exd_shard_set *set, exd_order order);

/* The next record to read. */
typedef struct exd_arrival {
    int64_t index;   /* In the dataset. */
    int64_t located; /* In its shard set. */
    uint64_t size;   /* In bytes; where there is no index, the mean of its neighbours. */
    size_t lane;     /* Below `interleave`. Within a stripe, a lane goes forward. */
} exd_arrival;

typedef struct exd_block_order exd_block_order;

/* It counts the records. On failure `*out` is NULL. */
EXD_MUST_CHECK exd_error *exd_block_order_new(exd_block_options options, exd_block_order **out);
/* It accepts NULL. */
void exd_block_order_free(exd_block_order *order);

/* Starts on the range of a rank in an epoch, which is not empty. */
void exd_block_order_start(exd_block_order *order, uint64_t epoch, uint64_t rank);
/* The records that remain of the range. */
uint64_t exd_block_order_left(const exd_block_order *order);
/* Some record must be left. */
exd_arrival exd_block_order_next(exd_block_order *order);
/* Passes over the first records of a range that is not shuffled. */
void exd_block_order_skip(exd_block_order *order, uint64_t count);

#endif
