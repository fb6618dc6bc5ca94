/* gzip, with any number of members, and zlib, through ISA-L. */
#include <stdlib.h>

#include <isa-l/igzip_lib.h>

#include "base/size.h"
#include "base/span.h"
#include "codec/inflate_engine.h"
#include "codec/inflate_zlib.h"

typedef struct engine {
    exd_compression compression;
    struct inflate_state state;
} engine;

static const exd_span gzip_magic = EXD_BYTES("\x1f\x8b\x08");

static void start_member(engine *self) {
    isal_inflate_reset(&self->state);
    self->state.crc_flag = self->compression == EXD_GZIP ? ISAL_GZIP : ISAL_ZLIB;
}

static void *create(exd_compression compression, exd_account *account) {
    (void)account;
    /* The engine buffers output: see `needs_zeroed_output`. */
    engine *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    self->compression = compression;
    isal_inflate_init(&self->state);
    start_member(self);
    return self;
}

static exd_inflate_status end_member(engine *self, exd_span rest) {
    const exd_span magic = {gzip_magic.data, exd_size_min(gzip_magic.size, rest.size)};
    /* A zlib trailer is shorter than what ISA-L reads ahead. */
    const bool has_read_ahead = self->state.read_in_length >= 8;
    if (rest.size == 0 && !has_read_ahead) return EXD_INFLATE_DONE;
    if (self->compression != EXD_GZIP || !exd_span_starts_with(rest, magic))
        return EXD_INFLATE_STRAY_BYTES;
    start_member(self);
    return EXD_INFLATE_RUNNING;
}

/* One call of ISA-L, which counts in 32 bits. It takes the checksum of its output. */
static size_t step(void *self, exd_span *input, exd_block out, exd_inflate_status *status) {
    struct inflate_state *state = &((engine *)self)->state;
    if (state->block_state == ISAL_BLOCK_FINISH) {
        *status = end_member(self, *input);
        return 0;
    }
    state->next_in = (uint8_t *)input->data;
    state->avail_in = (uint32_t)exd_size_min(input->size, EXD_GIB);
    state->next_out = out.data;
    state->avail_out = (uint32_t)exd_size_min(out.capacity - EXD_ADLER_OVERREAD, EXD_GIB);
    const int result = isal_inflate(state);
    const size_t taken = (size_t)(state->next_in - input->data);
    const size_t written = (size_t)(state->next_out - out.data);
    exd_span_advance(input, taken);

    if (result == ISAL_INCORRECT_CHECKSUM) {
        *status = EXD_INFLATE_BAD_CHECKSUM;
    } else if (result != ISAL_DECOMP_OK) {
        *status = EXD_INFLATE_BAD_DATA;
    } else if (taken == 0 && written == 0 && state->block_state != ISAL_BLOCK_FINISH) {
        *status = EXD_INFLATE_CUT; /* ISA-L reports success while it waits for more. */
    }
    return written;
}

/* Other data has such a header too often, so the first bytes must also inflate. */
static bool inflates_as_zlib(exd_span head) {
    engine *self = create(EXD_ZLIB, NULL);
    if (!self) return true; /* The inflater will report the lack of memory. */
    enum { ENOUGH = 8 };
    uint8_t out[ENOUGH + EXD_ADLER_OVERREAD];
    exd_inflate_status status = EXD_INFLATE_RUNNING;
    head.size = exd_size_min(head.size, 256);
    const size_t size = step(self, &head, (exd_block){out, sizeof out}, &status);
    free(self);
    return size == ENOUGH || status == EXD_INFLATE_RUNNING;
}

static exd_compression recognise(exd_span head) {
    if (exd_span_starts_with(head, gzip_magic)) return EXD_GZIP;
    return exd_has_zlib_header(head) && inflates_as_zlib(head) ? EXD_ZLIB : EXD_UNCOMPRESSED;
}

const exd_inflate_engine exd_deflate_engine = {
    .recognise = recognise,
    .create = create,
    .step = step,
    .destroy = free,
    /* At a bad distance, ISA-L counts the match as output without having written it. Those bytes
     * must not be what the memory held before, which may be another request's records. */
    .needs_zeroed_output = true};
