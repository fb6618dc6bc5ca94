#include "codec/compression.h"

const char *exd_compression_name(exd_compression compression) {
    static const char *const names[] = {
        [EXD_UNCOMPRESSED] = "none",
        [EXD_GZIP] = "gzip",
        [EXD_ZLIB] = "zlib",
        [EXD_ZSTD] = "zstd",
        [EXD_BROTLI] = "brotli",
        [EXD_SNAPPY] = "snappy",
        [EXD_HADOOP_SNAPPY] = "snappy",
    };
    return names[compression];
}

const char *exd_inflate_status_text(exd_inflate_status status) {
    static const char *const texts[] = {
        [EXD_INFLATE_RUNNING] = "has not ended",
        [EXD_INFLATE_DONE] = "is complete",
        [EXD_INFLATE_CUT] = "is cut short",
        [EXD_INFLATE_BAD_DATA] = "is damaged",
        [EXD_INFLATE_BAD_CHECKSUM] = "fails its checksum",
        [EXD_INFLATE_STRAY_BYTES] = "is followed by bytes that are not part of it",
        [EXD_INFLATE_NO_MEMORY] = "needs more memory than there is",
    };
    return texts[status];
}
