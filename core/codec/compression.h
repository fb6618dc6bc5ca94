/* The compressions that are read, and how a stream of one can end. */
#ifndef EXD_CODEC_COMPRESSION_H
#define EXD_CODEC_COMPRESSION_H

typedef enum exd_compression {
    EXD_UNCOMPRESSED,
    EXD_GZIP,
    EXD_ZLIB,
    EXD_ZSTD,
    EXD_BROTLI, /* Only of blocks, never of a stream. */
    EXD_SNAPPY, /* A raw block, or TensorFlow's stream of them. */
    EXD_HADOOP_SNAPPY,
} exd_compression;

typedef enum exd_inflate_status {
    EXD_INFLATE_RUNNING,
    EXD_INFLATE_DONE,
    EXD_INFLATE_CUT,
    EXD_INFLATE_BAD_DATA,
    EXD_INFLATE_BAD_CHECKSUM,
    EXD_INFLATE_STRAY_BYTES,
    EXD_INFLATE_NO_MEMORY,
} exd_inflate_status;

/* "none", "gzip", "zlib", "zstd", "brotli" or "snappy". */
const char *exd_compression_name(exd_compression compression);
/* What follows "the gzip stream ", such as "is cut short". */
const char *exd_inflate_status_text(exd_inflate_status status);

#endif
