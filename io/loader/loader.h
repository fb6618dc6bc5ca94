/* A loader's options, and its position in the epochs. The struct is private to this folder. */
#ifndef EXD_IO_LOADER_LOADER_H
#define EXD_IO_LOADER_LOADER_H

#include "io/loader/mixture.h"
#include "io/loader/order.h"

typedef struct exd_checkpoint {
    uint64_t epoch, position;
    bool is_restored; /* The position is in the loader's `restored_order`. */
} exd_checkpoint;

struct exd_loader {
    exd_mixture mixture;
    exd_decoder decoder; /* With a pool that lasts from one epoch to the next. */
    size_t batch_size;
    int64_t options[EXD_LOADER_SHUFFLE_BUFFER_BYTES + 1];
    exd_crop_list crops;

    uint64_t position; /* In the epoch's order, after the last step that was handed over. */
    bool has_ended;    /* A pass has reported the end of the epoch. */
    uint64_t pass;     /* The number of the one pass that may move the position. */

    /* What the next pass reads. */
    bool is_epoch_set;   /* The caller has set the epoch since the last pass began. */
    bool is_epoch_spent; /* The last pass was more than a peek, so the next takes a new epoch. */
    exd_checkpoint restored; /* Where a pass of that epoch starts, until one is more than a peek. */

    /* An epoch that was restored ends in the order that it began in, whatever the options are. */
    exd_order restored_order;
    bool is_restored; /* `position` is in that order. */
    /* A state of version 1 counts a damaged region as one record, even where the dataset has
     * declared counts. Loading one fills this with a view of the records that it counted. */
    exd_mixture scanned;

    char text[1024]; /* The state or the warning that was last asked for. */
};

static inline uint64_t exd_loader_value(const exd_loader *loader, exd_loader_option option) {
    return (uint64_t)loader->options[option];
}

/* Such as "world_size"; NULL for an unknown option. */
const char *exd_loader_option_name(exd_loader_option option);

/* The order that the options ask for. The default shuffle depends on the files' indexes. */
EXD_MUST_CHECK exd_error *exd_loader_order(const exd_loader *loader, exd_order *out);

/* Where the next pass starts. */
exd_checkpoint exd_loader_next_start(const exd_loader *loader);
/* Makes a pass that starts there the one that moves the position, and returns its number. */
uint64_t exd_loader_begin_pass(exd_loader *loader);
/* Notes that this pass has handed over `step_count` steps, up to `position`. */
void exd_loader_advance(exd_loader *loader, uint64_t pass, uint64_t step_count, uint64_t position,
                        bool has_ended);
/* Resumes from a saved state, in an epoch of `total` records. */
void exd_loader_resume(exd_loader *loader, exd_checkpoint saved, exd_order order, bool had_ended,
                       uint64_t total);

/* The steps from `position` on, in an epoch of `total` records. */
exd_schedule exd_loader_schedule(const exd_loader *loader, uint64_t position, uint64_t total);
/* Whether the options agree with one another. */
EXD_MUST_CHECK exd_error *exd_loader_check_options(const exd_loader *loader);

/* The same, and whether the files allow them. It does not count. */
EXD_MUST_CHECK exd_error *exd_loader_check_order(const exd_loader *loader);

#endif
