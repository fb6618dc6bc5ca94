#include "codec/inflate.h"

#include <stdlib.h>

#include <isa-l/igzip_lib.h>

struct exd_inflater {
    exd_compression compression;
    exd_inflate_status status;
    struct inflate_state state;
};

static const uint8_t gzip_magic[] = {0x1f, 0x8b, 8};

static void start_member(exd_inflater *inflater) {
    isal_inflate_reset(&inflater->state);
    inflater->state.crc_flag = inflater->compression == EXD_GZIP ? ISAL_GZIP : ISAL_ZLIB;
}

exd_inflater *exd_inflater_new(exd_compression compression) {
    exd_inflater *inflater = calloc(1, sizeof *inflater); /* It holds output: see the memset. */
    if (!inflater) return NULL;
    inflater->compression = compression;
    isal_inflate_init(&inflater->state);
    start_member(inflater);
    return inflater;
}

exd_inflate_status exd_inflater_status(const exd_inflater *inflater) {
    return inflater->status;
}

void exd_inflater_free(exd_inflater *inflater) {
    free(inflater);
}

/* One call of ISA-L, which counts in 32 bits. */
static size_t run(exd_inflater *inflater, exd_span *input, uint8_t *out, size_t room) {
    struct inflate_state *state = &inflater->state;
    state->next_in = (uint8_t *)input->data;
    state->avail_in = (uint32_t)exd_size_min(input->size, EXD_GIB);
    state->next_out = out;
    state->avail_out = (uint32_t)exd_size_min(room, EXD_GIB);
    int result = isal_inflate(state);
    size_t taken = (size_t)(state->next_in - input->data);
    size_t written = (size_t)(state->next_out - out);
    exd_span_advance(input, taken);

    if (result == ISAL_INCORRECT_CHECKSUM) {
        inflater->status = EXD_INFLATE_BAD_CHECKSUM;
    } else if (result != ISAL_DECOMP_OK) {
        inflater->status = EXD_INFLATE_BAD_DATA;
    } else if (taken == 0 && written == 0 && state->block_state != ISAL_BLOCK_FINISH) {
        inflater->status = EXD_INFLATE_CUT; /* ISA-L reports success while it waits for more. */
    }
    return written;
}

static void end_member(exd_inflater *inflater, exd_span rest) {
    exd_span magic = {gzip_magic, exd_size_min(sizeof gzip_magic, rest.size)};
    /* A zlib trailer is shorter than what ISA-L reads ahead. */
    bool has_read_ahead = inflater->state.read_in_length >= 8;
    if (rest.size == 0 && !has_read_ahead) {
        inflater->status = EXD_INFLATE_DONE;
    } else if (inflater->compression == EXD_GZIP && exd_span_starts_with(rest, magic)) {
        start_member(inflater);
    } else {
        inflater->status = EXD_INFLATE_STRAY_BYTES;
    }
}

size_t exd_inflate_some(exd_inflater *inflater, exd_span *input, bool is_last, uint8_t *out,
                        size_t room) {
    /* At a bad distance, ISA-L counts the match as output without having written it. Those bytes
     * must not be what the memory held before, which may be another request's records. */
    memset(out, 0, room);
    size_t size = 0;
    while (inflater->status == EXD_INFLATE_RUNNING && room - size >= EXD_INFLATE_MARGIN &&
           (is_last || input->size >= EXD_INFLATE_MARGIN)) {
        if (inflater->state.block_state == ISAL_BLOCK_FINISH) {
            end_member(inflater, *input);
        } else {
            size += run(inflater, input, out + size, room - size);
        }
    }
    return size;
}

/* Counts the output that is still to come, giving up past `limit`, on a copy of the inflater. */
static exd_error *measure_rest(const exd_inflater *inflater, exd_span input, size_t limit,
                               size_t *size) {
    struct {
        exd_inflater inflater;
        uint8_t scratch[512 * EXD_KIB];
    } *trial = malloc(sizeof *trial);
    if (!trial) return exd_error_out_of_memory();
    trial->inflater = *inflater;
    while (trial->inflater.status == EXD_INFLATE_RUNNING && *size <= limit) {
        *size +=
            exd_inflate_some(&trial->inflater, &input, true, trial->scratch, sizeof trial->scratch);
    }
    free(trial);
    return NULL;
}

/* A gzip member ends with its size, which is the whole size if it is the only member. */
static size_t guess_size(exd_compression compression, exd_span input, size_t most) {
    bool has_trailer = compression == EXD_GZIP && input.size >= 4;
    size_t stated = has_trailer ? exd_load32(input.data + input.size - 4) : 0;
    bool is_likely = stated >= input.size / 2 && stated <= most;
    return is_likely ? stated : exd_size_min(exd_size_mul(input.size, 4), most);
}

/* Up to a size that ordinary data stays below, the buffer simply grows. Past it, the rest is
 * measured first, so that a small input cannot take much memory only to be refused. */
static exd_error *fill(exd_inflater *inflater, exd_span input, size_t limit, exd_buffer *out) {
    size_t ordinary = exd_size_min(exd_size_add(exd_size_mul(input.size, 8), 16 * EXD_MIB), limit);
    size_t size = guess_size(inflater->compression, input, ordinary);
    for (;;) {
        size_t capacity = size + EXD_INFLATE_MARGIN;
        if (!exd_buffer_set_capacity(out, capacity)) return exd_account_refusal(out->account);
        out->size +=
            exd_inflate_some(inflater, &input, true, exd_buffer_end(out), capacity - out->size);
        if (inflater->status != EXD_INFLATE_RUNNING) return NULL;

        size = exd_size_min(2 * out->size, ordinary);
        if (size > out->size) continue;
        size = out->size;
        exd_error *error = measure_rest(inflater, input, limit, &size);
        if (error || size > limit) return error;
    }
}

exd_error *exd_inflate_all(exd_compression compression, exd_span input, size_t limit,
                           exd_buffer *out, exd_inflate_status *status) {
    exd_inflater *inflater = exd_inflater_new(compression);
    if (!inflater) return exd_error_out_of_memory();
    exd_error *error = fill(inflater, input, limit, out);
    *status = out->size > limit ? EXD_INFLATE_RUNNING : inflater->status;
    exd_inflater_free(inflater);
    return error;
}

/* RFC 1950: deflate, a window of at most 32 KiB, a multiple of 31, and no preset dictionary. */
static bool has_zlib_header(exd_span head) {
    return head.size >= 2 && (head.data[0] & 0x8f) == 8 && (head.data[1] & 0x20) == 0 &&
           (head.data[0] << 8 | head.data[1]) % 31 == 0;
}

/* Other data has such a header too often, so the first bytes must also inflate. */
static bool inflates_as_zlib(exd_span head) {
    exd_inflater *inflater = exd_inflater_new(EXD_ZLIB);
    if (!inflater) return true; /* Whoever goes on to inflate it reports the lack of memory. */
    uint8_t out[8];
    head.size = exd_size_min(head.size, 256);
    bool inflates = run(inflater, &head, out, sizeof out) == sizeof out ||
                    inflater->status == EXD_INFLATE_RUNNING;
    exd_inflater_free(inflater);
    return inflates;
}

exd_compression exd_compression_of(exd_span head) {
    if (exd_span_starts_with(head, (exd_span){gzip_magic, sizeof gzip_magic})) return EXD_GZIP;
    return has_zlib_header(head) && inflates_as_zlib(head) ? EXD_ZLIB : EXD_UNCOMPRESSED;
}

const char *exd_compression_name(exd_compression compression) {
    static const char *const names[] = {
        [EXD_UNCOMPRESSED] = "none", [EXD_GZIP] = "gzip", [EXD_ZLIB] = "zlib"};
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
    };
    return texts[status];
}
