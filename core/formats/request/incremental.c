#include "formats/request/incremental.h"

#include "base/size.h"
#include "formats/request/formats.h"

/* A longer record is left to the caller, which knows how large its buffer must become. */
static const size_t max_record_bytes = 16 * EXD_MIB;

static size_t buffer_end(const exd_incremental_reader *reader) {
    return reader->input->consumed + reader->body->size;
}

/* Where the next record's framing starts. */
static size_t next_offset(const exd_incremental_reader *reader) {
    const size_t count = reader->pending_count;
    return count > 0 ? reader->pending[count - 1].end : reader->input->consumed;
}

/* Returns the bytes from an offset to the end of the buffer or the piece, whichever has it. */
static exd_span bytes_at(const exd_incremental_reader *reader, exd_span piece, size_t offset) {
    const size_t end = buffer_end(reader);
    if (offset >= end) return (exd_span){piece.data + (offset - end), piece.size - (offset - end)};
    return (exd_span){reader->body->data + (offset - reader->input->consumed), end - offset};
}

/* Moves up to `size` bytes from the front of the piece to the buffer. */
static exd_error *keep(exd_incremental_reader *reader, exd_span *piece, size_t size) {
    const exd_span kept = exd_span_take(piece, exd_size_min(size, piece->size));
    if (exd_buffer_append(reader->body, kept.data, kept.size)) return NULL;
    return exd_account_error(reader->body->account);
}

/* Lists the pending records as decoded, and drops their bytes. */
static exd_error *consume(exd_incremental_reader *reader, exd_span *piece) {
    exd_input *input = reader->input;
    exd_span_advance(piece, next_offset(reader) - buffer_end(reader));
    reader->body->size = 0;
    exd_input_begin(input);
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < reader->pending_count; i++) {
        const exd_origin origin = {.record = (int64_t)exd_input_count(input),
                                   .offset = (int64_t)input->consumed};
        input->consumed = reader->pending[i].end;
        error = exd_record_list_add(&input->list, (exd_span){NULL, reader->pending[i].size},
                                    reader->format->has_offsets ? &origin : NULL);
    }
    reader->pending_count = reader->pending_size = 0;
    return error;
}

static bool offer_chunk(const exd_incremental_reader *reader, exd_span piece) {
    exd_span chunk[EXD_MAX_CHUNK_RECORDS];
    for (size_t i = 0; i < reader->pending_count; i++) {
        chunk[i] = (exd_span){bytes_at(reader, piece, reader->pending[i].offset).data,
                              reader->pending[i].size};
        if (reader->format->verify && !reader->format->verify(chunk[i])) return false;
    }
    return reader->handler(reader->context, chunk, reader->pending_count);
}

static exd_error *decline(exd_incremental_reader *reader) {
    reader->format = NULL;
    return NULL;
}

exd_error *exd_incremental_read(exd_incremental_reader *reader, exd_span *piece) {
    if (!reader->format || !reader->format->find) return decline(reader);
    exd_error *error = NULL;
    while (!error) {
        const size_t offset = next_offset(reader);
        const exd_span bytes = bytes_at(reader, *piece, offset);
        exd_span record;
        const size_t size = reader->format->find(bytes, offset == 0, &record);
        if (size == 0 || size > max_record_bytes) return decline(reader);
        if (size > bytes.size) {
            /* A record that starts in the buffer is completed there. Any other is the piece's last.
             */
            if (piece->size == 0) break;
            error = keep(reader, piece, offset < buffer_end(reader) ? size - bytes.size : SIZE_MAX);
            continue;
        }
        reader->pending[reader->pending_count++] =
            (exd_pending_record){.offset = offset + (size_t)(record.data - bytes.data),
                                 .size = record.size,
                                 .end = offset + size};
        reader->pending_size += record.size;
        if (!exd_chunk_is_full(reader->pending_count, reader->pending_size)) continue;
        if (!offer_chunk(reader, *piece)) return decline(reader);
        error = consume(reader, piece);
    }
    return error;
}
