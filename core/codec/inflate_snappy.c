/* The two streams of raw Snappy blocks that record files are written in. Sizes have 4 bytes, and
 * are big-endian.
 *
 *     TensorFlow    { size, block }
 *     Hadoop        { inflated size of a group, { size, block } }
 *
 * Neither has a checksum or a mark at its end. A block is inflated whole, or not at all. */
#include <stdlib.h>

#include <snappy-c.h>

#include "base/size.h"
#include "codec/inflate_block.h"
#include "codec/inflate_engine.h"

typedef struct engine {
    bool has_groups;
    size_t group_left; /* What the rest of the group inflates to. */

    size_t block_size, inflated_size; /* The first is 0 between blocks. */
    exd_buffer block;                 /* As much of it as has arrived. */
    exd_buffer inflated;
    exd_span unwritten; /* The end of `inflated`. */
} engine;

static void *create(exd_compression compression, exd_account *account) {
    engine *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (engine){.has_groups = compression == EXD_HADOOP_SNAPPY,
                     .block.account = account,
                     .inflated.account = account};
    return self;
}

static void destroy(void *state) {
    engine *self = state;
    exd_buffer_clear(&self->block);
    exd_buffer_clear(&self->inflated);
    free(self);
}

/* Checks a block's size against the inflated size that it starts with, before any of it is held. */
static exd_inflate_status start_block(engine *self, size_t size, exd_span rest) {
    if (size == 0) return EXD_INFLATE_BAD_DATA;
    if (snappy_uncompressed_length((const char *)rest.data, exd_size_min(size, rest.size),
                                   &self->inflated_size) != SNAPPY_OK) {
        enum { LONGEST_VARINT = 5 };
        return rest.size < exd_size_min(size, LONGEST_VARINT) ? EXD_INFLATE_CUT
                                                              : EXD_INFLATE_BAD_DATA;
    }
    if (!exd_snappy_sizes_agree(size, self->inflated_size)) return EXD_INFLATE_BAD_DATA;
    if (self->has_groups) {
        if (self->inflated_size > self->group_left) return EXD_INFLATE_BAD_DATA;
        self->group_left -= self->inflated_size;
    }
    self->block_size = size;
    return EXD_INFLATE_RUNNING;
}

/* The inflater's margin keeps a size and the start of its block in view together. */
static exd_inflate_status take_size(engine *self, exd_span *input) {
    if (input->size == 0 && self->group_left == 0) return EXD_INFLATE_DONE;
    if (input->size < sizeof(uint32_t)) return EXD_INFLATE_CUT;
    const size_t size = __builtin_bswap32(exd_load32(exd_span_take(input, sizeof(uint32_t)).data));
    if (!self->has_groups || self->group_left > 0) return start_block(self, size, *input);
    self->group_left = size;
    return EXD_INFLATE_RUNNING;
}

static exd_inflate_status take_block(engine *self, exd_span *input) {
    if (input->size == 0) return EXD_INFLATE_CUT;
    exd_span bytes =
        exd_span_take(input, exd_size_min(input->size, self->block_size - self->block.size));
    if (bytes.size < self->block_size) {
        if (!exd_buffer_append(&self->block, bytes.data, bytes.size)) return EXD_INFLATE_NO_MEMORY;
        if (self->block.size < self->block_size) return EXD_INFLATE_RUNNING;
        bytes = exd_buffer_span(&self->block);
    }
    const exd_compressed_block block = {
        .compression = EXD_SNAPPY, .bytes = bytes, .inflated_size = self->inflated_size};
    const exd_inflate_status status =
        exd_inflate_block(&(exd_block_inflater){0}, block, &self->inflated);
    if (status != EXD_INFLATE_DONE) return status;
    self->unwritten = exd_buffer_span(&self->inflated);
    self->block_size = self->block.size = 0;
    return EXD_INFLATE_RUNNING;
}

static size_t step(void *state, exd_span *input, exd_block out, exd_inflate_status *status) {
    engine *self = state;
    if (self->unwritten.size == 0) {
        *status = self->block_size > 0 ? take_block(self, input) : take_size(self, input);
        return 0;
    }
    const size_t size = exd_size_min(self->unwritten.size, out.capacity);
    memcpy(out.data, exd_span_take(&self->unwritten, size).data, size);
    return size;
}

const exd_inflate_engine exd_snappy_engine = {.create = create, .step = step, .destroy = destroy};
