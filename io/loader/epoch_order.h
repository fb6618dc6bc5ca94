/* Which records one rank gets in an epoch. It joins a loader's mixture to its order: a permutation
 * of each source, or a block reader for each. */
#ifndef EXD_IO_LOADER_EPOCH_ORDER_H
#define EXD_IO_LOADER_EPOCH_ORDER_H

#include "io/loader/loader.h"

/* It has its own copy of all that the loader's caller may change. */
typedef struct exd_epoch_order exd_epoch_order;

/* From `start` on. The prefetcher may be NULL, or outlives it. On failure `*out` is NULL. */
EXD_MUST_CHECK exd_error *exd_epoch_order_new(const exd_loader *loader, exd_checkpoint start,
                                              exd_prefetcher *prefetcher, exd_epoch_order **out);
/* It accepts NULL. */
void exd_epoch_order_free(exd_epoch_order *order);

/* The records of the epoch, for all the ranks; UINT64_MAX if they have not been counted. */
uint64_t exd_epoch_order_total(const exd_epoch_order *order);
/* Whether choosing a record reads it. */
bool exd_epoch_order_reads(const exd_epoch_order *order);

/* The records of some steps. Start with {0}, and set the arrays' accounts. */
typedef struct exd_choice {
    EXD_ARRAY(int64_t) indices;  /* Each record's, in its source. */
    EXD_ARRAY(int32_t) sources;  /* Only in a mix. */
    EXD_ARRAY(int64_t) ordinals; /* Only in a mix: how many records its source gave before it. */
    size_t bytes;                /* Of those that were read as they were chosen. */

    /* What holds the records' bytes, if their batch does not. */
    EXD_ARRAY(struct exd_record_window *) windows;
    struct exd_fetched_source *fetched;
    size_t fetched_count;
} exd_choice;

void exd_choice_clear(exd_choice *choice);

/* Adds the records of the rank's next step, on one thread at a time. If it reads them, it stops
 * once they pass `most_bytes` or the files end, and lowers `step->size`. */
EXD_MUST_CHECK exd_error *exd_epoch_order_choose(exd_epoch_order *order, exd_step *step,
                                                 size_t most_bytes, exd_choice *choice,
                                                 exd_record_batch *batch);
/* Completes the choice, and leaves all its records in the batch. Any threads may do so at once. */
EXD_MUST_CHECK exd_error *exd_epoch_order_fetch(const exd_epoch_order *order, exd_choice *choice,
                                                exd_record_batch *batch);

/* Returns the number from which each record of a complete choice draws its random crop. It is the
 * record's index, except that a mix has another for each source and for each repetition of it. The
 * numbers replace the choice's ordinals. */
const int64_t *exd_epoch_order_crop_numbers(const exd_epoch_order *order, exd_choice *choice);

#endif
