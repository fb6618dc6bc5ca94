/* Inflates a whole zlib stream straight into the caller's memory. */
#ifndef EXD_CODEC_INFLATE_ZLIB_H
#define EXD_CODEC_INFLATE_ZLIB_H

#include "base/buffer.h"
#include "codec/compression.h"

enum { EXD_MOST_DEFLATE_RATIO = 1032 };

/* ISA-L counts in 32 bits. */
#define EXD_MAX_ZLIB_BYTES ((size_t)UINT32_MAX)

/* On arm64, ISA-L 2.30 may read this far past the bytes that it takes the Adler-32 of, unless they
 * are fewer than this. */
enum { EXD_ADLER_OVERREAD = 32 };

/* It reads only within the bytes. */
uint32_t exd_adler32(uint32_t checksum, exd_span bytes);

bool exd_has_zlib_header(exd_span head);

/* Writes only within `out`, and returns EXD_INFLATE_RUNNING if that is too small. `*size` is the
 * number of bytes written, which are valid only after EXD_INFLATE_DONE. `state` is scratch memory
 * that calls can share. */
exd_inflate_status exd_inflate_zlib(exd_buffer *state, exd_span input, exd_block out, size_t *size);

#endif
