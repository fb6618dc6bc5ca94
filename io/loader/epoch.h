/* One pass of a loader: hands over the steps in order, and moves the loader's position. */
#ifndef EXD_IO_LOADER_EPOCH_H
#define EXD_IO_LOADER_EPOCH_H

#include <exampled/reader.h>

#include "job/run.h"

/* How far a pass has come. */
typedef struct exd_epoch_mark {
    uint64_t step_count; /* Since the pass began. */
    uint64_t position;   /* In the epoch's order, after those steps. */
    bool has_ended;
} exd_epoch_mark;

/* exd_epoch_next() in two halves, for a caller that works ahead, or may yet fail to hand the batch
 * on. The first leaves the loader's position as it is. The second moves it to a mark that the first
 * gave without failing. */
EXD_MUST_CHECK exd_error *exd_epoch_take(exd_epoch *epoch, exd_batch **out, exd_epoch_mark *mark);
void exd_epoch_confirm(exd_epoch *epoch, exd_epoch_mark mark);

/* What the pass has kept and skipped so far. */
const exd_run *exd_epoch_run(const exd_epoch *epoch);

#endif
