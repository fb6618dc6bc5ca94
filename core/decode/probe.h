/* Finds the faults of records by the general path, one record at a time, and keeps no values. */
#ifndef EXD_DECODE_PROBE_H
#define EXD_DECODE_PROBE_H

#include "decode/sparse_probe.h"
#include "decode/split.h"

/* Decodes Examples under one plan. */
typedef struct exd_part_probe {
    exd_decoding decoding;
    exd_sparse_probe *sparse; /* NULL until a record is short for its plan. */
} exd_part_probe;

/* It must not move once it is initialised. */
typedef struct exd_probe {
    size_t cost; /* The least that the latest ranking list takes of max_output_bytes. */

    const exd_plan *plan;
    const exd_decode_options *options;
    const exd_records *records;
    exd_limits limits;
    exd_part_probe record; /* Or a ranking list's context. */
    exd_part_probe examples;
    exd_split split;
    exd_converter converter;
    bool counts_repeats;
} exd_probe;

/* Of the options, which must outlive it, it heeds the limits, needs_text and the crops. No fault
 * depends on a draw. Clear it after a failure too. */
EXD_MUST_CHECK exd_error *exd_probe_init(exd_probe *probe, exd_plan *plan,
                                         const exd_records *records,
                                         const exd_decode_options *options, exd_account *account);
/* Shows the handler the faults of a record that could be read, until it returns an error. */
EXD_MUST_CHECK exd_error *exd_probe_record(exd_probe *probe, size_t index,
                                           exd_fault_handler handler, void *context);
void exd_probe_clear(exd_probe *probe);

/* The same for every record that could be read. */
EXD_MUST_CHECK exd_error *exd_find_faults(exd_plan *plan, const exd_records *records,
                                          const exd_decode_options *options, exd_account *account,
                                          exd_fault_handler handler, void *context);

/* exd_find_faults() for a caller that only counts faults that are alike, and has many batches. The
 * probe may be one that was initialised for other records, which saves a step for each key of the
 * plan. A key that many records lack may go to `repeat`, once it has been shown to `handler`. */
EXD_MUST_CHECK exd_error *exd_count_faults(exd_probe *probe, const exd_records *records,
                                           exd_fault_handler handler, exd_repeat_handler repeat,
                                           void *context);

#endif
