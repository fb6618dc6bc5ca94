/* Turns the filled columns of a batch into its outputs. */
#ifndef EXD_DECODE_OUTPUTS_H
#define EXD_DECODE_OUTPUTS_H

#include "decode/batch.h"
#include "decode/options.h"

EXD_MUST_CHECK exd_error *exd_make_outputs(exd_batch *batch, const exd_decode_options *options,
                                           bool is_scalar, exd_output_limit *limit);

/* One row of an output, as tensors with no batch dimension, padded only as the spec fixes. They lie
 * in the limit's arena, but for the bytes of strings. */
EXD_MUST_CHECK exd_error *exd_make_row_output(const exd_output *whole, size_t row,
                                              exd_output_limit *limit, exd_output *out);
/* The same for the only row of a batch that has columns. The tensors share the batch's arrays. */
EXD_MUST_CHECK exd_error *exd_make_only_row_output(const exd_output *whole, exd_output_limit *limit,
                                                   exd_output *out);

#endif
