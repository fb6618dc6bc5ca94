/* Finds the faults of an Example that has few of a plan's keys, in time that does not grow with the
 * rest. A feature whose keys are all absent decodes as it does in an empty record. So that record
 * is decoded once, and the general path then takes only the features that each record has. */
#ifndef EXD_DECODE_SPARSE_PROBE_H
#define EXD_DECODE_SPARSE_PROBE_H

#include "decode/record.h"

typedef struct exd_sparse_probe exd_sparse_probe;

/* Takes `count` more faults like the missing_feature that was reported for the key. */
typedef exd_error *(*exd_repeat_handler)(void *context, exd_span key, uint64_t count);

/* The decoding has a batch of one row, whose columns and cells are empty between calls. The probe
 * lives in the batch's arena. If `counts_repeats`, a record reports only one of the missing keys
 * that have been reported before, and the others are counted. */
EXD_MUST_CHECK exd_error *exd_sparse_probe_new(exd_decoding *decoding, bool counts_repeats,
                                               exd_sparse_probe **out);
/* False if even an empty record has other faults than missing keys. */
bool exd_sparse_probe_is_usable(const exd_sparse_probe *probe);

/* Reports what exd_decode_example() would. The row has no slots or features yet. */
EXD_MUST_CHECK exd_error *exd_sparse_probe_check(exd_sparse_probe *probe, exd_row_decoder row);
/* Reports the repeats that have been counted, and forgets which keys were reported. */
EXD_MUST_CHECK exd_error *exd_sparse_probe_end(exd_sparse_probe *probe, exd_repeat_handler handler,
                                               void *context);

#endif
