/* A stream asks for about as many bytes ahead as its reader has used so far. So one that is closed
 * early wastes little, and a long one soon has large requests under way. */
#include "io/fs/remote.h"

#include <stdlib.h>

#include "base/size.h"

enum {
    MOST_AHEAD = 4, /* Requests of one stream. */
    FIRST_BLOCK_BYTES = 512 << 10,
    /* The open streams divide this between them for their requests, down to the least. */
    SHARED_BYTES = 32 << 20,
    LEAST_SHARE_BYTES = 2 << 20,
};

static atomic_size_t stream_count;

typedef struct block_request {
    exd_byte_range range;
    void *pending; /* NULL if the file system does not read in the background. */
} block_request;

typedef struct block_stream {
    exd_byte_stream base;
    const exd_file *file;
    exd_stream_options options;
    exd_buffer block;
    exd_span unread;    /* Of the block. */
    uint64_t position;  /* In the file, of the next byte that is read. */
    uint64_t requested; /* The end of the last request. */
    block_request ahead[MOST_AHEAD];
    size_t ahead_count;
} block_stream;

static uint64_t bytes_used(const block_stream *self) {
    return self->options.bytes_before + self->position;
}

static size_t share(void) {
    return exd_size_max(SHARED_BYTES / stream_count, LEAST_SHARE_BYTES);
}

static size_t next_block_size(const block_stream *self) {
    const size_t most = exd_size_min(share() / 2, self->file->fs->block_bytes);
    const size_t size = exd_size_min(exd_size_max(bytes_used(self), FIRST_BLOCK_BYTES), most);
    const uint64_t left = self->file->status.size - self->requested;
    return left <= size + size / 2 ? left : size; /* A short tail is not worth a request. */
}

static bool wants_block(const block_stream *self) {
    const uint64_t ahead = self->requested - self->position;
    return self->ahead_count < MOST_AHEAD && self->requested < self->file->status.size &&
           ahead <= bytes_used(self) && ahead - self->unread.size < share();
}

static exd_error *request_blocks(block_stream *self) {
    const exd_fs *fs = self->file->fs;
    while (wants_block(self)) {
        block_request *next = &self->ahead[self->ahead_count];
        *next = (block_request){.range = {.file = self->file,
                                          .offset = self->requested,
                                          .size = next_block_size(self)}};
        exd_error *error =
            fs->background ? fs->background->start(fs->self, &next->range, &next->pending) : NULL;
        if (error) return error;
        self->requested += next->range.size;
        self->ahead_count++;
    }
    return NULL;
}

/* Waits for the oldest request, which becomes the block. After a failure the request is still
 * there, so no later read can skip its bytes. */
static exd_error *receive_block(block_stream *self) {
    const exd_background_reads *background = self->file->fs->background;
    const block_request *oldest = self->ahead;
    exd_byte_range range = oldest->range;
    if (!exd_buffer_set_capacity(&self->block, range.size)) return exd_error_out_of_memory();
    range.bytes = self->block.data;
    exd_error *error = background ? background->await(oldest->pending, &range, self->options.cancel)
                                  : exd_read_ranges(&range, 1);
    if (error) return error;
    if (range.size < oldest->range.size)
        return exd_file_change_error(self->file, EXD_CUT_SHORT, EXD_NOWHERE);
    if (background) background->end(oldest->pending);
    memmove(self->ahead, self->ahead + 1, --self->ahead_count * sizeof *self->ahead);
    self->unread = (exd_span){range.bytes, range.size};
    return NULL;
}

static exd_error *read_stream(exd_byte_stream *stream, exd_block space, size_t *size) {
    block_stream *self = (block_stream *)stream;
    *size = 0;
    exd_error *error = request_blocks(self);
    if (!error && self->unread.size == 0 && self->ahead_count > 0) error = receive_block(self);
    if (error) return error;
    *size = exd_size_min(self->unread.size, space.capacity);
    if (*size > 0) memcpy(space.data, exd_span_take(&self->unread, *size).data, *size);
    self->position += *size;
    return NULL;
}

static void close_stream(exd_byte_stream *stream) {
    block_stream *self = (block_stream *)stream;
    const exd_background_reads *background = self->file->fs->background;
    for (size_t i = 0; background && i < self->ahead_count; i++)
        background->end(self->ahead[i].pending);
    exd_buffer_clear(&self->block);
    free(self);
    stream_count--;
}

/* The first request starts at once, so streams that are opened together wait together. */
static exd_error *open_stream(const exd_file *file, exd_stream_options options,
                              exd_byte_stream **out) {
    block_stream *self = malloc(sizeof *self);
    if (!self) return exd_error_out_of_memory();
    *self = (block_stream){
        .base = {.read = read_stream, .close = close_stream}, .file = file, .options = options};
    stream_count++;
    exd_error *error = request_blocks(self);
    if (error) {
        close_stream(&self->base);
        return error;
    }
    *out = &self->base;
    return NULL;
}

exd_fs exd_remote_fs(void *self, exd_fs_stat *stat, exd_fs_list *list,
                     exd_fs_read_ranges *read_ranges) {
    return (exd_fs){
        .self = self,
        .stat = stat,
        .list = list,
        .read_ranges = read_ranges,
        .open = open_stream,
        .block_bytes = 8 * EXD_MIB,
        .join_gap = 16 * EXD_KIB,
        .bytes_per_call = SIZE_MAX,
        .calls_at_once = 64,
        .may_stall = true,
    };
}
