/* Riegeli as a container, of which ArrayRecord is a kind. Each chunk is a block, so every file is
 * seekable. ArrayRecord's footer is the index, and a file without a sound one is read through. */
#include <stdlib.h>

#include "container/container.h"
#include "riegeli/parser.h"
#include "tfrecord/frame.h"

static exd_file_format describe(exd_span head) {
    (void)head;
    return (exd_file_format){
        .container = &exd_riegeli_container, .name = "riegeli", .is_seekable = true};
}

/* ---- Reading from first to last ---- */

typedef struct parser {
    exd_riegeli_parser chunks;
    exd_file_format *format;
} parser;

static void *parser_new(exd_file_format *format, const exd_parser_options *options) {
    parser *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self =
        (parser){.chunks = exd_riegeli_parser_of(options->file, options->limits, options->account),
                 .format = format};
    return self;
}

static void parser_free(void *opaque) {
    exd_riegeli_parser_clear(&((parser *)opaque)->chunks);
    free(opaque);
}

static bool next(void *opaque, exd_window *input, exd_frame *frame) {
    parser *self = opaque;
    const bool has_frame = exd_riegeli_next(&self->chunks, input, frame);
    self->format->compression = self->chunks.compression;
    if (self->chunks.is_array_record) self->format->name = "array_record";
    return has_frame;
}

static bool has_ended(const void *opaque) {
    return ((const parser *)opaque)->chunks.state == EXD_RIEGELI_ENDED;
}

static exd_parser_position position(const void *opaque, const exd_window *input) {
    const exd_riegeli_parser *chunks = &((const parser *)opaque)->chunks;
    return (exd_parser_position){.next = chunks->next,
                                 .inflated_bytes = exd_size_max((size_t)chunks->next.offset,
                                                                exd_riegeli_inflated_bytes(chunks)),
                                 .buffered = input->bytes.size};
}

/* A record counts as it would in a TFRecord file, so that a copy has the same fingerprint. */
static uint64_t frame_size(const exd_frame *frame) {
    return frame->record.size + EXD_FRAME_OVERHEAD;
}

static uint32_t frame_checksum(const exd_frame *frame) {
    return exd_frame_checksum(frame->record.data, frame->record.size);
}

/* ---- Making the index ---- */

/* Replaces the contents of `out`, which is shorter if the file ends sooner. */
static exd_error *read_bytes(const exd_byte_source *file, uint64_t offset, size_t size,
                             exd_buffer *out) {
    out->size = 0;
    if (!exd_buffer_set_capacity(out, size)) return exd_error_out_of_memory();
    exd_error *error = file->read(file->context, offset, out->data, &size);
    if (!error) out->size = size;
    return error;
}

typedef struct footer_reading {
    const exd_byte_source *file;
    uint64_t offset; /* Of the footer, or 0 once it is clear that there is no sound one. */
    exd_buffer bytes;
    exd_block_decoder decoder;
    exd_decoded_block footer;
} footer_reading;

static exd_error *find_footer(footer_reading *self, uint64_t postscript) {
    exd_error *error = read_bytes(self->file, postscript, EXD_MAX_POSTSCRIPT_SIZE, &self->bytes);
    if (error) return error;
    return exd_postscript_read(&self->decoder, exd_buffer_span(&self->bytes), postscript,
                               &self->footer, &self->offset);
}

/* An entry is three varints, and the totals end with the writer's options. */
static bool has_size_of_footer(const exd_riegeli_chunk *chunk) {
    enum { MOST_ENTRY_BYTES = 64 };
    return chunk->record_count > 0 &&
           chunk->record_count <= chunk->offset / EXD_RIEGELI_CHUNK_HEADER_SIZE &&
           chunk->decoded_size <= chunk->record_count * MOST_ENTRY_BYTES + EXD_RIEGELI_BLOCK_SIZE;
}

/* In files that were joined, the last postscript names an offset in the last of them. A footer that
 * happens to lie there in the whole does not reach that postscript. */
static exd_error *read_footer(footer_reading *self, uint64_t postscript, bool *is_read) {
    enum { FIRST_READ_SIZE = 256 << 10 };
    *is_read = false;
    if (self->offset == 0 || self->offset >= postscript) return NULL;
    exd_error *error =
        read_bytes(self->file, self->offset,
                   exd_size_min(postscript - self->offset, FIRST_READ_SIZE), &self->bytes);
    exd_riegeli_chunk chunk;
    if (error || !exd_riegeli_read_header(exd_buffer_span(&self->bytes), self->offset, &chunk) ||
        chunk.type != EXD_RIEGELI_SIMPLE || exd_postscript_offset(&chunk) != postscript ||
        !has_size_of_footer(&chunk)) {
        return error;
    }
    if (self->bytes.size < chunk.size)
        error = read_bytes(self->file, chunk.offset, chunk.size, &self->bytes);
    if (error || self->bytes.size < chunk.size) return error;
    *is_read = true;
    return exd_riegeli_decode(&self->decoder, &chunk, exd_buffer_span(&self->bytes),
                              (exd_origin){0}, &self->footer, NULL);
}

/* A chunk has at least as many bytes as records, so the file's size bounds their number. */
static exd_error *index_entries(const footer_reading *self, exd_block_index *index,
                                bool *is_whole) {
    exd_footer_totals totals;
    if (!exd_footer_read_totals(&self->footer, &totals)) return NULL;
    uint64_t least_offset = EXD_RIEGELI_HEADERS_SIZE;
    for (size_t i = 0; i < totals.chunk_count; i++) {
        exd_footer_entry entry;
        if (!exd_footer_read_entry(&self->footer, i, &entry) || entry.record_count == 0 ||
            entry.offset < least_offset) {
            return NULL;
        }
        least_offset = exd_size_add(
            entry.offset, exd_size_max(entry.record_count, EXD_RIEGELI_CHUNK_HEADER_SIZE));
        if (least_offset > self->offset) return NULL;
        exd_error *error = exd_block_index_begin_block(index, entry.offset, self->offset);
        if (error) return error;
        exd_block_index_add_records(index, entry.record_count, entry.decoded_size);
    }
    *is_whole = index->count == totals.record_count;
    return NULL;
}

static exd_error *build_index(const exd_byte_source *file, exd_block_index *index, bool *is_whole) {
    *is_whole = false;
    if (file->size <= EXD_RIEGELI_BLOCK_SIZE || file->size % EXD_RIEGELI_BLOCK_SIZE != 0)
        return NULL;
    const uint64_t postscript = file->size - EXD_RIEGELI_BLOCK_SIZE;
    footer_reading self = {.file = file};
    bool is_read = false;
    exd_error *error = find_footer(&self, postscript);
    if (!error) error = read_footer(&self, postscript, &is_read);
    if (!error && is_read) error = index_entries(&self, index, is_whole);
    exd_decoded_block_clear(&self.footer);
    exd_block_decoder_clear(&self.decoder);
    exd_buffer_clear(&self.bytes);
    return error;
}

/* A chunk's damage is found again whenever the chunk is read, so only other damage is kept. */
static exd_error *index_frame(exd_block_index *index, const exd_frame *frame, uint64_t file_size) {
    const uint64_t offset = (uint64_t)frame->origin.offset;
    const bool is_new = index->count == 0 || exd_block_of(index, index->count - 1).offset != offset;
    exd_error *error = is_new ? exd_block_index_begin_block(index, offset, file_size) : NULL;
    if (error) return exd_error_first(error, frame->damage);
    exd_block_index_add_records(index, 1, frame->record.size);
    if (frame->damage && frame->damage->location.loss != EXD_LOST_RECORD)
        return exd_block_index_keep_damage(index, frame->damage);
    exd_error_free(frame->damage);
    return NULL;
}

/* ---- Reading by index ---- */

static exd_error *decode_block(exd_block_decoder *decoder, const exd_stored_block *block,
                               exd_decoded_block *out) {
    const exd_block_extent *extent = &block->extent;
    const exd_span bytes = {block->bytes, extent->size};
    const exd_origin first = {.file = block->file, .record = (int64_t)extent->first};
    const exd_riegeli_chunk indexed = {.offset = extent->offset,
                                       .size = extent->size,
                                       .record_count = extent->count,
                                       .has_bad_header = true};
    exd_riegeli_chunk chunk;
    if (!exd_riegeli_read_header(bytes, extent->offset, &chunk)) chunk = indexed;
    if (chunk.record_count != extent->count || chunk.size > bytes.size) {
        exd_riegeli_set_damage(&indexed, first, EXD_CORRUPT_FILE,
                               "is not the one that the footer describes", out);
        return NULL;
    }
    if (block->is_lasting) exd_riegeli_join_data(&chunk, block->bytes);
    return exd_riegeli_decode(decoder, &chunk, bytes, first, out, NULL);
}

/* The hash of the record's chunk stands for the record, since it can be read alone. */
static exd_error *read_checksum(const exd_byte_source *file, const exd_block_index *index,
                                size_t record, uint32_t *out) {
    const uint64_t offset = exd_block_of(index, record).offset;
    uint8_t header[EXD_RIEGELI_HEADERS_SIZE];
    size_t size = exd_size_min(sizeof header, file->size - offset);
    exd_error *error = file->read(file->context, offset, header, &size);
    exd_riegeli_chunk chunk;
    if (!error && exd_riegeli_read_header((exd_span){header, size}, offset, &chunk))
        *out = (uint32_t)chunk.data_hash;
    return error;
}

const exd_container exd_riegeli_container = {
    .title = "an ArrayRecord or Riegeli file",
    .detect = exd_looks_like_riegeli,
    .describe = describe,
    .parser_new = parser_new,
    .parser_free = parser_free,
    .next = next,
    .has_ended = has_ended,
    .position = position,
    .frame_size = frame_size,
    .frame_checksum = frame_checksum,
    .build_index = build_index,
    .index_frame = index_frame,
    .decode_block = decode_block,
    .read_checksum = read_checksum,
};
