#include "codec/inflate.h"

#include <stdlib.h>

#include "codec/inflate_engine.h"

struct exd_inflater {
    const exd_inflate_engine *engine;
    void *state;
    exd_inflate_status status;
};

exd_compression exd_compression_of(exd_span head) {
    const exd_compression compression = exd_zstd_engine.recognise(head);
    return compression != EXD_UNCOMPRESSED ? compression : exd_deflate_engine.recognise(head);
}

static const exd_inflate_engine *engine_for(exd_compression compression) {
    if (compression == EXD_GZIP || compression == EXD_ZLIB) return &exd_deflate_engine;
    return compression == EXD_ZSTD ? &exd_zstd_engine : &exd_snappy_engine;
}

exd_inflater *exd_inflater_new(exd_compression compression, exd_account *account) {
    exd_inflater *inflater = calloc(1, sizeof *inflater);
    if (!inflater) return NULL;
    inflater->engine = engine_for(compression);
    inflater->state = inflater->engine->create(compression, account);
    if (inflater->state) return inflater;
    free(inflater);
    return NULL;
}

exd_inflate_status exd_inflater_status(const exd_inflater *inflater) {
    return inflater->status;
}

void exd_inflater_free(exd_inflater *inflater) {
    if (inflater) inflater->engine->destroy(inflater->state);
    free(inflater);
}

size_t exd_inflate_some(exd_inflater *inflater, exd_span *input, bool is_last, uint8_t *out,
                        size_t capacity) {
    if (inflater->engine->needs_zeroed_output) memset(out, 0, capacity);
    size_t size = 0;
    while (inflater->status == EXD_INFLATE_RUNNING && capacity - size >= EXD_INFLATE_MARGIN &&
           (is_last || input->size >= EXD_INFLATE_MARGIN)) {
        size += inflater->engine->step(inflater->state, input,
                                       (exd_block){out + size, capacity - size}, &inflater->status);
    }
    return size;
}

/* A gzip member ends with its size, which is the whole size if it is the only member. */
static size_t guess_size(exd_compression compression, exd_span input, size_t most) {
    bool has_trailer = compression == EXD_GZIP && input.size >= 4;
    size_t stated = has_trailer ? exd_load32(input.data + input.size - 4) : 0;
    bool is_likely = stated >= input.size / 2 && stated <= most;
    return is_likely ? stated : exd_size_min(exd_size_mul(input.size, 4), most);
}

/* A pass over a whole stream. Its output is kept while it is within `most`, and after that only
 * counted, up to `limit`. */
typedef struct pass {
    exd_compression compression;
    exd_span input;
    size_t guess, most, limit;
    size_t total;
    exd_inflate_status status;
} pass;

static bool keep(exd_inflater *inflater, exd_span *input, const pass *bounds, exd_buffer *out) {
    for (size_t size = bounds->guess;
         inflater->status == EXD_INFLATE_RUNNING && out->size <= bounds->most;
         size = exd_size_min(2 * out->size, bounds->most)) {
        const size_t capacity = size + EXD_INFLATE_MARGIN;
        if (!exd_buffer_set_capacity(out, capacity)) return false;
        out->size +=
            exd_inflate_some(inflater, input, true, exd_buffer_end(out), capacity - out->size);
    }
    return true;
}

/* Leaves `out` empty unless the whole output fits. */
static exd_error *run_pass(pass *self, exd_buffer *out) {
    exd_inflater *inflater = exd_inflater_new(self->compression, out->account);
    if (!inflater) return exd_error_out_of_memory();
    exd_span input = self->input;
    const bool has_memory = keep(inflater, &input, self, out);
    self->total = out->size;
    while (has_memory && inflater->status == EXD_INFLATE_RUNNING && self->total <= self->limit) {
        const size_t scratch = exd_size_min(out->capacity, 512 * EXD_KIB);
        self->total += exd_inflate_some(inflater, &input, true, out->data, scratch);
        out->size = 0;
    }
    self->status = inflater->status;
    exd_inflater_free(inflater);
    if (has_memory && self->status != EXD_INFLATE_NO_MEMORY) return NULL;
    return exd_account_error(out->account);
}

/* Up to a size that ordinary data stays below, the buffer simply grows. Past it, the stream is
 * measured first, so that a small input cannot take much memory only to be refused. */
exd_error *exd_inflate_all(exd_compression compression, exd_span input, size_t limit,
                           exd_buffer *out, exd_inflate_status *status) {
    const size_t ordinary =
        exd_size_min(exd_size_add(exd_size_mul(input.size, 8), 16 * EXD_MIB), limit);
    pass whole = {.compression = compression,
                  .input = input,
                  .guess = guess_size(compression, input, ordinary),
                  .most = ordinary,
                  .limit = limit};
    exd_error *error = run_pass(&whole, out);
    if (!error && out->size < whole.total && whole.total <= limit) {
        exd_buffer_clear(out);
        whole.guess = whole.most = whole.total;
        error = run_pass(&whole, out);
    }
    *status = whole.total > limit ? EXD_INFLATE_RUNNING : whole.status;
    return error;
}
