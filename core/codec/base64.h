/* Base64 (RFC 4648). `cpu` chooses the kernel: pass exd_cpu_best(). */
#ifndef EXD_CODEC_BASE64_H
#define EXD_CODEC_BASE64_H

#include "base/cpu.h"
#include "base/size.h"
#include "base/span.h"

static inline size_t exd_base64_encoded_size(size_t size) {
    return exd_size_mul(size / 3 + (size % 3 != 0), 4);
}

/* Writes exd_base64_encoded_size() characters, standard and padded, and returns that number. */
size_t exd_base64_encode(exd_cpu cpu, exd_span bytes, void *out);

/* Reads either alphabet, padded or not, with any line breaks. `out` has room for `text.size`
 * bytes, and may be the text itself or lie before it. `*size` becomes the number of bytes
 * written or, after a false result, the position of the fault: `text.size` if the text is cut. */
EXD_MUST_CHECK bool exd_base64_decode(exd_cpu cpu, exd_span text, uint8_t *out, size_t *size);

/* Decodes groups of four characters into three bytes each, up to the first group that holds
 * anything but digits, and returns their number. For callers who do not know where the text ends.
 * `out` is as above, and nothing after the decoded groups is overwritten. */
size_t exd_base64_decode_groups(exd_cpu cpu, exd_span text, uint8_t *out);

#endif
