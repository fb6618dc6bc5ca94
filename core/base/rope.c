#include "base/rope.h"

#include "base/size.h"
#include "base/text.h"

/* The first chunk comes from the heap, as mapping one would cost more than writing a short text. */
enum { FIRST_CHUNK = EXD_LARGE_BLOCK / 8 * 7, FIRST_PIECE_STORAGE = 16 * sizeof(exd_span) };

void exd_rope_init(exd_rope *rope, exd_account *account, size_t max_output_bytes) {
    *rope = (exd_rope){
        .limit = max_output_bytes, .piece_storage.account = account, .chunks.account = account};
}

void exd_rope_start_in(exd_rope *rope, char *storage, size_t size) {
    rope->start = rope->next = storage;
    rope->available = size;
}

void exd_rope_clear(exd_rope *rope) {
    exd_error_free(rope->failure);
    exd_buffer_clear(&rope->piece_storage);
    exd_arena_clear(&rope->chunks);
    exd_rope_init(rope, rope->chunks.account, rope->limit);
}

void exd_rope_fail(exd_rope *rope, exd_error *error) {
    if (!error) return;
    if (rope->failure) {
        exd_error_free(error);
        return;
    }
    rope->failure = error;
    rope->available = 0;
}

static size_t open_size(const exd_rope *rope) {
    return (size_t)(rope->next - rope->start);
}

size_t exd_rope_written(const exd_rope *rope) {
    return rope->size + open_size(rope);
}

bool exd_rope_expect(exd_rope *rope, size_t size) {
    const size_t total = exd_size_add(exd_rope_written(rope), size);
    if (total > rope->limit && !rope->failure) {
        exd_rope_fail(rope,
                      exd_error_new(EXD_LIMIT_EXCEEDED,
                                    "the response needs at least %s, but max_output_bytes is %s; "
                                    "send fewer records at a time, or raise the setting",
                                    exd_bytes_text(total).text, exd_bytes_text(rope->limit).text));
    }
    return !rope->failure;
}

static void add_piece(exd_rope *rope, exd_span piece) {
    if (piece.size == 0 || rope->failure) return;
    if (!exd_buffer_append(&rope->piece_storage, &piece, sizeof piece)) {
        exd_rope_fail(rope, exd_account_error(rope->chunks.account));
        return;
    }
    rope->pieces = (const void *)rope->piece_storage.data;
    rope->piece_count++;
    rope->size += piece.size;
}

static void close_piece(exd_rope *rope) {
    add_piece(rope, (exd_span){(const uint8_t *)rope->start, open_size(rope)});
    rope->start = rope->next;
}

exd_error *exd_rope_finish(exd_rope *rope) {
    close_piece(rope);
    return exd_rope_expect(rope, 0) ? NULL : exd_error_copy(rope->failure);
}

void exd_rope_copy(const exd_rope *rope, void *out) {
    for (size_t i = 0; i < rope->piece_count; i++)
        out = mempcpy(out, rope->pieces[i].data, rope->pieces[i].size);
}

exd_error *exd_rope_to_buffer(exd_rope *rope, exd_buffer *out) {
    exd_error *error = exd_rope_finish(rope);
    if (error || rope->size == 0) return error;
    if (!exd_buffer_reserve(out, rope->size)) return exd_account_error(out->account);
    exd_rope_copy(rope, exd_buffer_end(out));
    out->size += rope->size;
    return NULL;
}

exd_error *exd_rope_to_arena(exd_rope *rope, exd_arena *arena, exd_span *out) {
    *out = (exd_span){0};
    exd_error *error = exd_rope_finish(rope);
    if (error) return error;
    uint8_t *data = exd_arena_alloc(arena, rope->size, 1);
    if (!data) return exd_account_error(arena->account);
    exd_rope_copy(rope, data);
    *out = (exd_span){data, rope->size};
    return NULL;
}

/* Doubles the rope while it is small, and later leaves no more than an eighth of it unused. */
static size_t next_chunk_size(const exd_rope *rope) {
    const size_t held = rope->chunks.footprint;
    return held == 0 ? FIRST_CHUNK : exd_size_max(exd_size_min(held, EXD_MIB), held / 8);
}

char *exd_rope_grow(exd_rope *rope, size_t size) {
    close_piece(rope);
    if (!exd_rope_expect(rope, 0)) return NULL;
    /* The first pieces are listed in the first chunk, so a small response is one allocation. */
    const size_t listed = rope->piece_storage.data ? 0 : FIRST_PIECE_STORAGE;
    const size_t capacity = exd_size_max(exd_size_add(listed, size), next_chunk_size(rope));
    char *chunk = exd_arena_alloc(&rope->chunks, capacity, 1);
    if (!chunk) {
        exd_rope_fail(rope, exd_account_error(rope->chunks.account));
        return NULL;
    }
    if (listed > 0) rope->piece_storage = exd_buffer_in(chunk, listed, rope->chunks.account);
    rope->start = rope->next = chunk + listed;
    rope->available = capacity - listed;
    return rope->next;
}

void exd_rope_append(exd_rope *rope, exd_span bytes) {
    while (bytes.size > 0) {
        char *out = exd_rope_reserve(rope, 1);
        if (!out) return;
        const exd_span part = exd_span_take(&bytes, exd_size_min(bytes.size, rope->available));
        exd_rope_commit(rope, mempcpy(out, part.data, part.size));
    }
}

void exd_rope_borrow(exd_rope *rope, exd_span bytes) {
    const bool stays_one_piece = rope->piece_count == 0 && bytes.size <= rope->available;
    if (bytes.size < EXD_ROPE_LEAST_BORROWED || stays_one_piece) {
        exd_rope_append(rope, bytes);
    } else if (exd_rope_expect(rope, bytes.size)) {
        close_piece(rope);
        add_piece(rope, bytes);
    }
}
