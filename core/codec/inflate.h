/* gzip, with any number of members, and zlib. */
#ifndef EXD_CODEC_INFLATE_H
#define EXD_CODEC_INFLATE_H

#include "base/buffer.h"
#include "base/size.h"

typedef enum exd_compression { EXD_UNCOMPRESSED, EXD_GZIP, EXD_ZLIB } exd_compression;

/* Judged by the first bytes. */
exd_compression exd_compression_of(exd_span head);
/* "none", "gzip" or "zlib". */
const char *exd_compression_name(exd_compression compression);

typedef enum exd_inflate_status {
    EXD_INFLATE_RUNNING,
    EXD_INFLATE_DONE,
    EXD_INFLATE_CUT,
    EXD_INFLATE_BAD_DATA,
    EXD_INFLATE_BAD_CHECKSUM,
    EXD_INFLATE_STRAY_BYTES,
} exd_inflate_status;

/* What follows "the gzip stream ", such as "is cut short". */
const char *exd_inflate_status_text(exd_inflate_status status);

typedef struct exd_inflater exd_inflater;

/* NULL without memory. */
exd_inflater *exd_inflater_new(exd_compression compression);
exd_inflate_status exd_inflater_status(const exd_inflater *inflater);
void exd_inflater_free(exd_inflater *inflater);

/* ISA-L misreads a gzip header that comes in pieces, and when it meets damage it drops output
 * for which there is no room. This much input and room avoids both. */
#define EXD_INFLATE_MARGIN (80 * EXD_KIB)

/* Takes from `input` and returns the number of bytes written. Runs until the status changes, the
 * room falls below the margin, or the input does and is not the last. */
size_t exd_inflate_some(exd_inflater *inflater, exd_span *input, bool is_last, uint8_t *out,
                        size_t room);

/* Fills an empty `out` with all that comes before the stream's end or fault, which `*status`
 * tells apart. It stays EXD_INFLATE_RUNNING if that would be more than `limit` bytes, which is
 * found out without holding them. Only a lack of memory is an error. */
EXD_MUST_CHECK exd_error *exd_inflate_all(exd_compression compression, exd_span input, size_t limit,
                                          exd_buffer *out, exd_inflate_status *status);

#endif
