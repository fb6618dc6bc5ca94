/* The decoder: records in, a batch out. */
#ifndef EXD_DECODE_DECODE_H
#define EXD_DECODE_DECODE_H

#include "base/cpu.h"
#include "base/error.h"
#include "decode/batch.h"

/* Serialized records and where they came from. All of it is borrowed. */
typedef struct exd_records {
    const exd_span *spans;
    size_t count;
    bool is_scalar;         /* One record, whose tensors have no batch dimension. */
    int64_t first;          /* The index of spans[0] in its file, for errors and `_record`. */
    const exd_span *names;  /* One for each record, or NULL. */
    const int64_t *offsets; /* Each record's position in its TFRecord stream, or NULL. */
    /* Records that the reader found damaged, in order. Each has its place among the spans, with
     * a size of 0, and an error whose record counts from `first`, as all errors do. */
    exd_error *const *damage;
    size_t damage_count;
} exd_records;

static inline exd_place exd_record_place(const exd_records *records, size_t index) {
    exd_place place = EXD_NOWHERE;
    place.record = records->first + (int64_t)index;
    if (records->offsets) place.offset = records->offsets[index];
    if (records->names) place.name = records->names[index];
    return place;
}

typedef struct exd_decode_options {
    bool skip_bad_records;
    size_t max_errors;
    size_t max_output_bytes;
    bool build_tensors; /* Row formats need none. */
    exd_cpu cpu;
    bool general_path_only; /* For the tests that hold the fast paths equal to it. */
} exd_decode_options;

exd_decode_options exd_decode_defaults(void);

/* exd_decode() with everything explicit. The batch retains the plan and the account. */
EXD_MUST_CHECK exd_error *exd_decode_records(exd_plan *plan, const exd_records *records,
                                             const exd_decode_options *options,
                                             exd_account *account, exd_batch **out);

typedef exd_error *(*exd_fault_handler)(void *context, const exd_error *fault);

/* Shows the handler every fault of every record, not just the first, until it returns an error. */
EXD_MUST_CHECK exd_error *exd_find_faults(exd_plan *plan, const exd_records *records,
                                          exd_account *account, exd_fault_handler handler,
                                          void *context);

#endif
