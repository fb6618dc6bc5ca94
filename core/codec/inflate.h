/* gzip, zlib, Zstandard and Snappy streams, piece by piece or whole. */
#ifndef EXD_CODEC_INFLATE_H
#define EXD_CODEC_INFLATE_H

#include "base/buffer.h"
#include "base/size.h"
#include "codec/compression.h"

/* Detects the compression from a stream's first bytes. Snappy has no signature, so it is known
 * only by what it holds: see exd_tfrecord_compression(). */
exd_compression exd_compression_of(exd_span head);

typedef struct exd_inflater exd_inflater;

/* Returns NULL if memory runs out. */
exd_inflater *exd_inflater_new(exd_compression compression, exd_account *account);
exd_inflate_status exd_inflater_status(const exd_inflater *inflater);
void exd_inflater_free(exd_inflater *inflater);

/* ISA-L misreads a gzip header that comes in pieces, and at damage it drops output that does not
 * fit. This much input and output capacity avoids both. */
#define EXD_INFLATE_MARGIN (80 * EXD_KIB)

/* Consumes `input` and returns the number of bytes written. It stops when the status changes, when
 * the remaining capacity falls below the margin, or when the input does and more is to come. */
size_t exd_inflate_some(exd_inflater *inflater, exd_span *input, bool is_last, uint8_t *out,
                        size_t capacity);

/* Fills an empty `out` with all that comes before the stream's end or fault, which `*status`
 * tells apart. It stays EXD_INFLATE_RUNNING if that would be more than `limit` bytes, which is
 * found out without holding them. Only a lack of memory is an error. */
EXD_MUST_CHECK exd_error *exd_inflate_all(exd_compression compression, exd_span input, size_t limit,
                                          exd_buffer *out, exd_inflate_status *status);

#endif
