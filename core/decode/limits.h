/* The decoder's limits. A small input can ask for far more than its size: a byte becomes an int64,
 * a missing key becomes a default, a short string inflates to a large array, one row id makes
 * millions of rows, and one long record pads all the others. Three limits bound that.
 *
 * The memory budget (base/budget.h) bounds what all jobs hold together. Every allocation is charged
 * to an account, so the decoder only passes a refusal on.
 *
 * The output limit, max_output_bytes, bounds one batch. Bytes are counted against it in an
 * exd_output_limit (tensor/output_limit.h) at each stage:
 *
 *   1. exd_batch_new() counts what every row takes, even if its record is empty.
 *   2. exd_limits_check_string_defaults() counts long defaults before any is copied.
 *   3. The columns are counted after each chunk. An array is checked before it is made, against the
 *      `bytes_left` that the decoder gives the converter.
 *   4. Partitions, padding, indices and splits are counted before they are allocated.
 *   5. The response is held to the same number, separately, by its rope.
 *
 * A batch that passes the limit is the caller's fault, with two exceptions that blame a record, so
 * that it can be skipped: its row alone passes the limit (exd_row_cost()), or it pads a batch that
 * would otherwise fit (exd_blame_padding()).
 *
 * The work limit bounds the time that leaves no output to count: records that are decoded and then
 * dropped, and keys that many features check. It follows from max_output_bytes and the size of the
 * input, and has no setting of its own. The time that images take is counted apart, in pixels, and
 * is limited only where the options ask for that. */
#ifndef EXD_DECODE_LIMITS_H
#define EXD_DECODE_LIMITS_H

#include "data/converter.h"
#include "data/records.h"
#include "decode/batch.h"
#include "decode/locate.h"

typedef struct exd_limits {
    exd_output_limit output;
    size_t work_left;
    size_t max_fast_chunk_bytes; /* Only a smaller chunk may take the fast paths. */
    size_t max_fast_array_bytes; /* The most that they may decode to arrays in one chunk. */
} exd_limits;

/* The limits for `input_size` bytes of records. They allow no chunk onto the fast paths. */
exd_limits exd_limits_of(size_t max_output_bytes, size_t input_size);

/* ---- The work limit ---- */

/* Allows for `size` more bytes of records. A unit of work stands for a byte of output, or for a
 * byte of input that is dropped after both paths have checked it. */
static inline void exd_limits_add_input(exd_limits *limits, size_t size) {
    limits->work_left = exd_size_add(limits->work_left, exd_size_mul(size, 2));
}

/* A unit of work is about the time that one slot or one number takes. */
enum { EXD_WORK_PER_FAULT = 32, EXD_BYTES_PER_WORK = 64 };

EXD_COLD exd_error *exd_limits_refuse_work(exd_limits *limits);

EXD_MUST_CHECK static inline exd_error *exd_limits_spend_work(exd_limits *limits, size_t work) {
    if (work > limits->work_left) return exd_limits_refuse_work(limits);
    limits->work_left -= work;
    return NULL;
}

/* Spends the work that the converter has done since the last call. */
EXD_MUST_CHECK exd_error *exd_limits_spend_conversion(exd_limits *limits, exd_converter *converter);

EXD_COLD exd_error *exd_limits_refuse_pixels(void);

/* ---- The output limit: one record ---- */

/* Returns the bytes of a filled row in the columns, once for each feature that reads them. What a
 * response format adds is not counted, so a record is good or bad whatever the format. */
size_t exd_row_cost(const exd_batch *batch, size_t row);
/* The fault of a record whose cost passes the limit. `feature` may be NULL. */
EXD_COLD exd_error *exd_explain_cost(exd_location location, const exd_feature *feature, size_t cost,
                                     size_t limit);

/* ---- The output limit: the fast paths ---- */

/* The fast paths do not measure each row, so they may only take a chunk in which no row can pass
 * the limit. The limit is divided among the three things that a row is made of: half for the
 * offsets that partitions make, a quarter for arrays if the plan can expand, and the rest for
 * stored values and defaults. A chunk that might pass a share goes to the general path, which
 * measures. So does every chunk of a plan with images, which must not be decoded twice. */
void exd_limits_allow_fast_paths(exd_limits *limits, const exd_plan *plan);

static inline size_t exd_limits_fast_partition_bytes(const exd_limits *limits) {
    return limits->output.max / 2;
}

static inline size_t exd_limits_fast_array_bytes(const exd_limits *limits) {
    return exd_size_min(limits->max_fast_array_bytes, limits->output.max - limits->output.spent);
}

/* ---- The output limit: defaults ---- */

/* String defaults can make the columns far larger than the input. If they might pass the limit,
 * this counts those that the records take, and refuses the batch before any is copied. `cells` is
 * scratch, with one for each slot. */
EXD_MUST_CHECK exd_error *exd_limits_check_string_defaults(const exd_limits *limits,
                                                           const exd_plan *plan,
                                                           const exd_records *records,
                                                           exd_cell *cells);

/* ---- The output limit: padding ---- */

/* Whether some tensor of the plan is padded to the longest record of its batch. */
bool exd_plan_pads(const exd_plan *plan);

/* `batch` was decoded from `records`, without tensors. If the batch would fit but for a few records
 * that are far longer than its median, this fills the empty list `out` with all the records, and
 * those few are damage in it. Otherwise the batch is too large as a whole, and `out` stays
 * empty. */
EXD_MUST_CHECK exd_error *exd_blame_padding(const exd_batch *batch, const exd_records *records,
                                            exd_record_list *out);

#endif
