#include "codec/inflate_zlib.h"

#include <isa-l/igzip_lib.h>

#include "base/size.h"

enum { HEADER_SIZE = 2, TRAILER_SIZE = 4 };

uint32_t exd_adler32(uint32_t checksum, exd_span bytes) {
    while (bytes.size > 0) {
        const size_t size = bytes.size > EXD_ADLER_OVERREAD
                                ? bytes.size - EXD_ADLER_OVERREAD
                                : exd_size_min(bytes.size, EXD_ADLER_OVERREAD - 1);
        checksum = isal_adler32(checksum, exd_span_take(&bytes, size).data, size);
    }
    return checksum;
}

/* RFC 1950: deflate, a window of at most 32 KiB, a multiple of 31, and no preset dictionary. */
bool exd_has_zlib_header(exd_span head) {
    return head.size >= HEADER_SIZE && (head.data[0] & 0x8f) == 8 && (head.data[1] & 0x20) == 0 &&
           (head.data[0] << 8 | head.data[1]) % 31 == 0;
}

static exd_inflate_status check_trailer(exd_span rest, exd_span inflated) {
    if (rest.size < TRAILER_SIZE) return EXD_INFLATE_CUT;
    if (__builtin_bswap32(exd_load32(rest.data)) != exd_adler32(1, inflated))
        return EXD_INFLATE_BAD_CHECKSUM;
    return rest.size == TRAILER_SIZE ? EXD_INFLATE_DONE : EXD_INFLATE_STRAY_BYTES;
}

/* ISA-L gets the bare deflate stream: it would not tell of bytes after the trailer. */
exd_inflate_status exd_inflate_zlib(exd_buffer *state, exd_span input, exd_block out,
                                    size_t *size) {
    *size = 0;
    if (input.size <= HEADER_SIZE) return EXD_INFLATE_CUT;
    if (!exd_has_zlib_header(input)) return EXD_INFLATE_BAD_DATA;
    if (!exd_buffer_set_capacity(state, sizeof(struct inflate_state))) return EXD_INFLATE_NO_MEMORY;
    exd_span_advance(&input, HEADER_SIZE);

    struct inflate_state *inflater = (void *)state->data;
    isal_inflate_init(inflater);
    inflater->next_in = (uint8_t *)input.data;
    inflater->avail_in = (uint32_t)exd_size_min(input.size, EXD_MAX_ZLIB_BYTES);
    inflater->next_out = out.data;
    inflater->avail_out = (uint32_t)exd_size_min(out.capacity, EXD_MAX_ZLIB_BYTES);
    const int result = isal_inflate_stateless(inflater);
    *size = (size_t)(inflater->next_out - out.data);
    if (result == ISAL_OUT_OVERFLOW) return EXD_INFLATE_RUNNING;
    if (result == ISAL_END_INPUT) return EXD_INFLATE_CUT;
    if (result != ISAL_DECOMP_OK) return EXD_INFLATE_BAD_DATA;
    exd_span_advance(&input, (size_t)(inflater->next_in - input.data));
    return check_trailer(input, (exd_span){out.data, *size});
}
