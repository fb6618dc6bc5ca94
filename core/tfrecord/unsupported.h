/* Formats that pack records, and so must not be taken for a damaged TFRecord file. Their files
 * often hold runs of literal bytes, in which a search finds some good records and misses the rest.
 */
#ifndef EXD_TFRECORD_UNSUPPORTED_H
#define EXD_TFRECORD_UNSUPPORTED_H

#include "base/span.h"
#include "codec/compression.h"

/* Which stream of Snappy blocks starts with a TFRecord header here; or EXD_UNCOMPRESSED. */
exd_compression exd_snappy_stream_of(exd_span head);

/* For bytes that are to be read as plain TFRecord: the words that follow "it looks like ", with
 * what to do about it; or NULL. */
const char *exd_unsupported_format_of(exd_span head);

#endif
