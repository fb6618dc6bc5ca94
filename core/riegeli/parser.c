#include "riegeli/parser.h"

#include <inttypes.h>

#include "base/text.h"

enum { BLOCK_SIZE = EXD_RIEGELI_BLOCK_SIZE, HEADERS_SIZE = EXD_RIEGELI_HEADERS_SIZE };

/* One call of the parser. */
typedef struct parsing {
    exd_riegeli_parser *parser;
    exd_window *window;
    exd_frame *frame;
} parsing;

/* What a step has come to. */
typedef enum outcome { ADVANCED, NEEDS_BYTES, MADE_FRAME } outcome;

static uint64_t offset_of(const parsing *at) {
    return (uint64_t)at->parser->next.offset;
}

static void advance(const parsing *at, size_t size) {
    if (size == 0) return;
    exd_span_advance(&at->window->bytes, size);
    at->parser->next.offset += (int64_t)size;
}

/* The bytes in view from an offset of the file that is not before the window. */
static exd_span bytes_from(const parsing *at, uint64_t offset) {
    exd_span bytes = at->window->bytes;
    if (offset - offset_of(at) >= bytes.size) return (exd_span){0};
    exd_span_advance(&bytes, offset - offset_of(at));
    return bytes;
}

static bool awaits(const parsing *at, uint64_t end) {
    return exd_window_awaits(at->window, end - offset_of(at));
}

/* Advances towards `skip_until`, and returns whether it is there. */
static bool skip(const parsing *at) {
    const uint64_t end = exd_size_max(at->parser->skip_until, offset_of(at));
    advance(at, exd_size_min(end - offset_of(at), at->window->bytes.size));
    return offset_of(at) == end;
}

static outcome enter(const parsing *at, exd_riegeli_state state, uint64_t skip_until) {
    at->parser->state = state;
    at->parser->state_start = offset_of(at);
    at->parser->skip_until = skip_until;
    return ADVANCED;
}

/* ---- Damage of an unknown number of records ---- */

/* Of the bytes from `start` to the window. */
static exd_location location_of(const parsing *at, uint64_t start, exd_loss loss) {
    exd_location location = exd_origin_location(at->parser->next);
    location.offset = (int64_t)start;
    location.size = at->parser->next.offset - location.offset;
    location.loss = loss;
    return location;
}

static exd_short_text size_of(exd_location location) {
    return exd_count_text((uint64_t)location.size, "byte");
}

static outcome give_damage(const parsing *at, uint64_t start, exd_error *damage) {
    *at->frame = (exd_frame){.origin = at->parser->next, .damage = damage};
    at->frame->origin.offset = (int64_t)start;
    at->parser->next.record++;
    return MADE_FRAME;
}

static outcome fail(const parsing *at, exd_error *error) {
    at->parser->state = EXD_RIEGELI_ENDED;
    return give_damage(at, offset_of(at), error);
}

/* Ends the file, and returns the location of all of it from `start` on. */
static exd_location take_tail(const parsing *at, uint64_t start) {
    advance(at, at->window->bytes.size);
    at->parser->state = EXD_RIEGELI_ENDED;
    return location_of(at, start, EXD_LOST_TAIL);
}

/* `part` is what starts at `start`, and `detail` ends the message. */
EXD_COLD static outcome end_cut(const parsing *at, uint64_t start, const char *part,
                                const char *detail) {
    const exd_location location = take_tail(at, start);
    return give_damage(at, start,
                       exd_error_at(location, EXD_TRUNCATED_FILE,
                                    "the file is cut short: it ends %s into the %s at offset "
                                    "%" PRIu64 "%s",
                                    size_of(location).text, part, start, detail));
}

EXD_COLD static outcome end_in_chunk(const parsing *at, const exd_riegeli_chunk *chunk) {
    char detail[2 * sizeof(exd_short_text)];
    stpcpy(stpcpy(detail, ", whose header announces "),
           exd_count_text(chunk->record_count, "record").text);
    return end_cut(at, chunk->offset, "chunk", detail);
}

static outcome end_in_region(const parsing *at) {
    const uint64_t start = at->parser->state_start;
    const exd_location location = take_tail(at, start);
    return give_damage(at, start,
                       exd_error_at(location, EXD_CORRUPT_FILE,
                                    "the chunk header at offset %" PRIu64
                                    " fails its hash, and the %s from there to the end hold no "
                                    "other",
                                    start, size_of(location).text));
}

static outcome end_region(const parsing *at) {
    const uint64_t start = at->parser->state_start;
    const exd_location location = location_of(at, start, EXD_LOST_REGION);
    at->parser->state = EXD_RIEGELI_AT_CHUNK;
    return give_damage(at, start,
                       exd_error_at(location, EXD_CORRUPT_FILE,
                                    "the chunk header at offset %" PRIu64
                                    " fails its hash; the next good one starts %s later",
                                    start, size_of(location).text));
}

static bool starts_with_header(const parsing *at) {
    const exd_span bytes = at->window->bytes;
    exd_riegeli_chunk chunk;
    return exd_is_one_of(exd_riegeli_peek_type(bytes, offset_of(at)), "rpsmt") &&
           exd_riegeli_read_header(bytes, offset_of(at), &chunk);
}

/* Seeks a good header up to the next block header. A record may itself hold a Riegeli file, so
 * bytes that the block header proves to be the inside of a chunk are not searched. */
EXD_COLD static outcome search_block(const parsing *at) {
    const bool has_arrived = skip(at);
    if (at->window->is_last && at->window->bytes.size == 0) return end_in_region(at);
    const uint64_t boundary = exd_size_round_up(offset_of(at), BLOCK_SIZE);
    if (!has_arrived || awaits(at, boundary + HEADERS_SIZE)) return NEEDS_BYTES;

    at->parser->skip_until =
        exd_riegeli_end_of_earlier_chunk(bytes_from(at, boundary), boundary, offset_of(at));
    if (at->parser->skip_until > 0) return ADVANCED;
    for (; offset_of(at) <= boundary && at->window->bytes.size > 0; advance(at, 1))
        if (starts_with_header(at)) return end_region(at);
    return ADVANCED;
}

/* ---- The parts that hold no records ---- */

static outcome pass_signature(const parsing *at) {
    if (skip(at)) return enter(at, EXD_RIEGELI_AT_CHUNK, 0);
    return at->window->is_last ? end_cut(at, 0, "signature", "") : NEEDS_BYTES;
}

static outcome enter_trailer(const parsing *at, uint64_t postscript_offset) {
    exd_riegeli_parser *parser = at->parser;
    parser->is_array_record = true;
    parser->file_start = postscript_offset + BLOCK_SIZE;
    parser->totals = (exd_footer_totals){0};
    return enter(at, EXD_RIEGELI_IN_TRAILER, parser->file_start);
}

static outcome pass_trailer(const parsing *at) {
    if (skip(at)) return enter(at, EXD_RIEGELI_AT_CHUNK, 0);
    if (!at->window->is_last) return NEEDS_BYTES;
    return end_cut(at, at->parser->state_start, "footer", ", which follows its last record");
}

/* ---- Telling a footer from records ----
 *
 * A footer is an ordinary chunk. It is known by the postscript that names it, even if it is
 * damaged; and by its totals, if the postscript is damaged or missing. */

static bool may_be_footer(const parsing *at, const exd_riegeli_chunk *chunk) {
    const uint64_t end = chunk->offset + chunk->size;
    return end % BLOCK_SIZE == 0 ||
           exd_riegeli_peek_type(bytes_from(at, end), end) == EXD_RIEGELI_PADDING;
}

static exd_error *read_postscript(const parsing *at, uint64_t offset, uint64_t *footer_offset) {
    return exd_postscript_read(&at->parser->decoder, bytes_from(at, offset), offset,
                               &at->parser->block, footer_offset);
}

static bool has_totals_of_file(const exd_riegeli_parser *parser) {
    exd_footer_totals found;
    return exd_array_count(&parser->block.ends) == parser->totals.chunk_count + 1 &&
           exd_footer_read_totals(&parser->block, &found) &&
           found.record_count == parser->totals.record_count;
}

/* ---- Chunks ---- */

static bool is_past(exd_size_limit limit, uint64_t bytes) {
    return limit.setting && bytes > limit.bytes;
}

/* A chunk counts before it is inflated, so that one that then proves bad is not free. Its error
 * names no record. */
static exd_error *count_inflation(exd_riegeli_parser *parser, const exd_riegeli_chunk *chunk,
                                  exd_span bytes) {
    if (chunk->has_bad_header || !exd_riegeli_is_compressed(chunk, bytes)) return NULL;
    parser->declared_bytes = exd_size_add(parser->declared_bytes, chunk->decoded_size);
    const uint64_t total =
        exd_size_add(exd_riegeli_inflated_bytes(parser), parser->limits.earlier_bytes);
    const bool is_alone = is_past(parser->limits.each, chunk->decoded_size);
    if (!is_alone && !is_past(parser->limits.all, total)) return NULL;
    const exd_size_limit limit = is_alone ? parser->limits.each : parser->limits.all;
    exd_location location = EXD_NOWHERE;
    location.file = parser->next.file;
    return exd_error_at(location, EXD_LIMIT_EXCEEDED,
                        "the chunk at offset %" PRIu64 " inflates%s to more than %s, which is %s; "
                        "raise the setting",
                        chunk->offset, is_alone ? "" : ", with those before it,",
                        exd_bytes_text(limit.bytes).text, limit.setting);
}

static outcome take_records(const parsing *at, const exd_riegeli_chunk *chunk) {
    exd_riegeli_parser *parser = at->parser;
    exd_error *error = count_inflation(parser, chunk, at->window->bytes);
    if (!error) {
        error = exd_riegeli_decode(&parser->decoder, chunk, at->window->bytes, parser->next,
                                   &parser->block,
                                   parser->has_compression ? NULL : &parser->compression);
    }
    if (error) return fail(at, error);
    if (has_totals_of_file(parser)) return enter_trailer(at, exd_postscript_offset(chunk));

    parser->has_compression |= !parser->block.damage;
    parser->totals.chunk_count++;
    parser->totals.record_count += chunk->record_count;
    parser->given = 0;
    advance(at, chunk->size);
    return enter(at, EXD_RIEGELI_IN_RECORDS, 0);
}

/* For a chunk that padding follows. It may be a footer, or a postscript whose footer is lost. */
EXD_NOINLINE static outcome take_padded(const parsing *at, const exd_riegeli_chunk *chunk) {
    const uint64_t postscript = exd_postscript_offset(chunk);
    if (awaits(at, postscript + EXD_MAX_POSTSCRIPT_SIZE)) return NEEDS_BYTES;
    uint64_t named = 0;
    exd_error *error =
        chunk->offset % BLOCK_SIZE == 0 ? read_postscript(at, chunk->offset, &named) : NULL;
    if (named > 0) return enter_trailer(at, chunk->offset);
    if (!error) error = read_postscript(at, postscript, &named);
    if (error) return fail(at, error);
    const bool is_footer = named > 0 && named == chunk->offset - at->parser->file_start;
    return is_footer ? enter_trailer(at, postscript) : take_records(at, chunk);
}

/* Repairs are rationed, so that a file of nothing but bad headers takes little time. */
EXD_COLD static bool repair_header(const parsing *at, exd_riegeli_chunk *chunk) {
    enum { FREE_REPAIRS = 256, BYTES_PER_REPAIR = 4096 };
    return at->parser->repair_count < FREE_REPAIRS + offset_of(at) / BYTES_PER_REPAIR &&
           exd_riegeli_repair_header(at->window->bytes, offset_of(at), chunk);
}

static outcome take_header(const parsing *at) {
    exd_riegeli_parser *parser = at->parser;
    const exd_span bytes = at->window->bytes;
    if (exd_window_awaits(at->window, HEADERS_SIZE)) return NEEDS_BYTES;
    if (exd_riegeli_read_header(bytes, offset_of(at), &parser->chunk))
        return enter(at, EXD_RIEGELI_IN_CHUNK, 0);
    if (bytes.size == 0) return enter(at, EXD_RIEGELI_ENDED, 0);

    const bool is_repaired = repair_header(at, &parser->chunk);
    parser->repair_count++;
    if (is_repaired) return enter(at, EXD_RIEGELI_IN_CHUNK, 0);
    if (bytes.size < HEADERS_SIZE) return end_cut(at, offset_of(at), "chunk", "");
    return enter(at, EXD_RIEGELI_IN_REGION, offset_of(at) + 1);
}

static outcome take_chunk(const parsing *at) {
    const exd_riegeli_chunk *chunk = &at->parser->chunk;
    if (exd_window_defers(at->window, chunk->decoded_size) ||
        exd_window_awaits(at->window, chunk->size + HEADERS_SIZE))
        return NEEDS_BYTES;
    if (at->window->bytes.size < chunk->size) return end_in_chunk(at, chunk);
    if (chunk->record_count > 0)
        return may_be_footer(at, chunk) ? take_padded(at, chunk) : take_records(at, chunk);
    advance(at, chunk->size);
    return enter(at, EXD_RIEGELI_AT_CHUNK, 0);
}

static outcome give_record(const parsing *at) {
    exd_riegeli_parser *parser = at->parser;
    exd_origin origin = parser->next;
    origin.offset = (int64_t)parser->chunk.offset;
    *at->frame = exd_decoded_frame(&parser->block, parser->given++, origin);
    parser->next.record++;
    if (parser->given == parser->chunk.record_count) parser->state = EXD_RIEGELI_AT_CHUNK;
    return MADE_FRAME;
}

static outcome step(const parsing *at) {
    switch (at->parser->state) {
    case EXD_RIEGELI_IN_SIGNATURE: return pass_signature(at);
    case EXD_RIEGELI_AT_CHUNK: return take_header(at);
    case EXD_RIEGELI_IN_CHUNK: return take_chunk(at);
    case EXD_RIEGELI_IN_RECORDS: return give_record(at);
    case EXD_RIEGELI_IN_REGION: return search_block(at);
    case EXD_RIEGELI_IN_TRAILER: return pass_trailer(at);
    case EXD_RIEGELI_ENDED: break;
    }
    return NEEDS_BYTES;
}

bool exd_riegeli_next(exd_riegeli_parser *parser, exd_window *window, exd_frame *frame) {
    const parsing at = {.parser = parser, .window = window, .frame = frame};
    outcome result = ADVANCED;
    while (result == ADVANCED) result = step(&at);
    return result == MADE_FRAME;
}

void exd_riegeli_parser_clear(exd_riegeli_parser *parser) {
    exd_block_decoder_clear(&parser->decoder);
    exd_decoded_block_clear(&parser->block);
}
