/* TFRecord as a container: a plain file is seekable, and each of its frames is a block. */
#include <stdlib.h>

#include "container/container.h"
#include "tfrecord/framer.h"
#include "tfrecord/sniff.h"

_Static_assert((int)EXD_HEAD_SIZE >= (int)EXD_SNIFF_SIZE, "the head must be enough to sniff");
_Static_assert((int)EXD_WINDOW_LEAST_SPACE >= (int)EXD_INFLATE_MARGIN,
               "an inflater needs this space");

static exd_file_format describe(exd_span head) {
    const exd_compression compression = exd_tfrecord_compression(head);
    return (exd_file_format){.container = &exd_tfrecord_container,
                             .name = "tfrecord",
                             .compression = compression,
                             .is_seekable = compression == EXD_UNCOMPRESSED};
}

/* ---- Reading from first to last ---- */

typedef struct parser {
    exd_framer framer;
    exd_inflater *inflater; /* NULL for a plain file. */
    exd_window inflated;
} parser;

static void parser_free(void *opaque) {
    parser *self = opaque;
    exd_framer_clear(&self->framer);
    exd_window_clear(&self->inflated);
    exd_inflater_free(self->inflater);
    free(self);
}

static void *parser_new(exd_file_format *format, const exd_parser_options *options) {
    exd_account *account = options->account;
    parser *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (parser){.framer = exd_framer_of(options->file, exd_looks_like, account),
                     .inflated.buffer.account = account};
    self->framer.compression_state.compression = format->compression;
    if (format->compression == EXD_UNCOMPRESSED) return self;
    self->inflater = exd_inflater_new(format->compression, account);
    if (self->inflater) return self;
    parser_free(self);
    return NULL;
}

static void resume(void *opaque, exd_origin start) {
    ((parser *)opaque)->framer.next = start;
}

/* False without memory. */
static bool inflate_more(parser *self, exd_window *input) {
    const exd_block space = exd_window_space(&self->inflated);
    if (!space.data) return false;
    exd_window_extend(&self->inflated,
                      exd_inflate_some(self->inflater, &input->bytes, input->is_last, space.data,
                                       space.capacity));
    const exd_inflate_status status = exd_inflater_status(self->inflater);
    self->framer.compression_state.status = status;
    self->inflated.is_last = status != EXD_INFLATE_RUNNING;
    return status != EXD_INFLATE_NO_MEMORY;
}

EXD_NOINLINE static bool next_inflated(parser *self, exd_window *input, exd_frame *frame) {
    while (!exd_framer_next(&self->framer, &self->inflated, frame)) {
        if (self->framer.has_ended || exd_window_defers(input, self->inflated.bytes.size) ||
            exd_window_awaits(input, EXD_INFLATE_MARGIN))
            return false;
        if (inflate_more(self, input)) continue;
        self->framer.has_ended = true;
        *frame = (exd_frame){.origin = self->framer.next,
                             .damage = exd_account_error(self->inflated.buffer.account)};
        break;
    }
    return true;
}

static bool next(void *opaque, exd_window *input, exd_frame *frame) {
    parser *self = opaque;
    return self->inflater ? next_inflated(self, input, frame)
                          : exd_framer_next(&self->framer, input, frame);
}

static bool has_ended(const void *opaque) {
    return ((const parser *)opaque)->framer.has_ended;
}

static exd_parser_position position(const void *opaque, const exd_window *input) {
    const parser *self = opaque;
    return (exd_parser_position){.next = self->framer.next,
                                 .inflated_bytes = (uint64_t)self->framer.next.offset,
                                 .buffered =
                                     (self->inflater ? &self->inflated : input)->bytes.size};
}

static uint64_t frame_size(const exd_frame *frame) {
    return frame->record.size + EXD_FRAME_OVERHEAD;
}

/* The checksum follows the record, in the bytes that it was read from. */
static uint32_t frame_checksum(const exd_frame *frame) {
    return exd_load32(frame->record.data + frame->record.size);
}

/* ---- Reading by index ---- */

enum {
    SCAN_BYTES = 256 << 10,
    LEAST_SKIPPED = 16 << 10, /* A shorter record costs less to read than to seek past. */
};

/* A scan from header to header, which stops at any damage. A torn record can end just where a later
 * one does, but mostly among small records, so the checksums of those are verified. */
typedef struct header_scan {
    exd_block_index *index;
    uint64_t offset, file_size;
    size_t next_read_size;
} header_scan;

static exd_error *scan_bytes(header_scan *scan, exd_span bytes) {
    scan->next_read_size = SCAN_BYTES;
    while (exd_starts_with_frame_header(bytes)) {
        const size_t length = exd_load64(bytes.data);
        const size_t size = exd_size_add(length, EXD_FRAME_OVERHEAD);
        if (length > EXD_MAX_RECORD_BYTES || size > scan->file_size - scan->offset) break;
        const exd_span data = {bytes.data + EXD_FRAME_HEADER_SIZE, length};
        if (size < LEAST_SKIPPED && (size > bytes.size || !exd_frame_data_holds(data))) break;
        exd_error *error = exd_block_index_add(scan->index, size);
        if (error) return error;
        scan->offset += size;
        scan->next_read_size = size < LEAST_SKIPPED ? SCAN_BYTES : EXD_FRAME_HEADER_SIZE;
        exd_span_advance(&bytes, exd_size_min(size, bytes.size));
    }
    return NULL;
}

static exd_error *build_index(const exd_byte_source *file, exd_block_index *index, bool *is_whole) {
    *is_whole = file->size == 0;
    if (!file->has_cheap_reads) return NULL; /* The scan may take a read for each record. */
    uint8_t *buffer = malloc(exd_size_min(file->size, SCAN_BYTES) + 1);
    if (!buffer) return exd_error_out_of_memory();
    exd_error *error = NULL;
    header_scan scan = {.index = index, .file_size = file->size, .next_read_size = SCAN_BYTES};
    for (bool is_stuck = false; !error && !is_stuck && scan.offset < file->size;) {
        const uint64_t start = scan.offset;
        const bool is_full_read = scan.next_read_size == SCAN_BYTES;
        size_t size = exd_size_min(scan.next_read_size, file->size - start);
        error = file->read(file->context, start, buffer, &size);
        if (!error) error = scan_bytes(&scan, (exd_span){buffer, size});
        is_stuck = is_full_read && scan.offset == start;
    }
    free(buffer);
    *is_whole = scan.offset == file->size;
    return error;
}

static exd_error *index_frame(exd_block_index *index, const exd_frame *frame, uint64_t file_size) {
    (void)file_size;
    if (!frame->damage) return exd_block_index_add(index, frame_size(frame));
    exd_error *error = exd_block_index_add(index, (uint64_t)frame->damage->location.size);
    return error ? exd_error_first(error, frame->damage)
                 : exd_block_index_keep_damage(index, frame->damage);
}

static exd_error *read_checksum(const exd_byte_source *file, const exd_block_index *index,
                                size_t record, uint32_t *out) {
    size_t size = sizeof *out;
    return file->read(file->context, index->ends[record] - size, (uint8_t *)out, &size);
}

const exd_container exd_tfrecord_container = {
    .title = "a TFRecord file",
    .detect = exd_looks_like_tfrecord,
    .describe = describe,
    .parser_new = parser_new,
    .parser_free = parser_free,
    .next = next,
    .has_ended = has_ended,
    .resume = resume,
    .position = position,
    .frame_size = frame_size,
    .frame_checksum = frame_checksum,
    .build_index = build_index,
    .index_frame = index_frame,
    .read_block = exd_frame_read,
    .read_checksum = read_checksum,
};
