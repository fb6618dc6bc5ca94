/* Splits a Riegeli or ArrayRecord file into records and damage, from first to last. It is fed
 * bytes, never waits for them, and gives the same frames however they are cut into pieces.
 *
 * A frame's offset is that of its chunk. Damage that costs no record, as in padding or a footer, is
 * passed over: a frame for it would shift the indices from those that the footer gives. */
#ifndef EXD_RIEGELI_PARSER_H
#define EXD_RIEGELI_PARSER_H

#include "base/window.h"
#include "riegeli/footer.h"

typedef enum exd_riegeli_state {
    EXD_RIEGELI_IN_SIGNATURE,
    EXD_RIEGELI_AT_CHUNK,
    EXD_RIEGELI_IN_CHUNK,   /* Whose header has been read. The window still starts with that. */
    EXD_RIEGELI_IN_RECORDS, /* Of a chunk that has been decoded. */
    EXD_RIEGELI_IN_REGION,  /* Of damage, whose end is being sought. */
    EXD_RIEGELI_IN_TRAILER, /* After the start of an ArrayRecord file's footer. */
    EXD_RIEGELI_ENDED,
} exd_riegeli_state;

typedef struct exd_riegeli_parser {
    exd_origin next; /* The index of the next frame, and where the window starts. */
    exd_inflation_limits limits;

    /* What the file has shown of itself. */
    bool is_array_record;
    bool has_compression;
    exd_compression compression; /* Of its first sound chunk. */

    exd_riegeli_state state;
    uint64_t state_start, skip_until;
    uint64_t declared_bytes; /* The decoded sizes of the compressed chunks. */
    uint64_t repair_count;
    /* ArrayRecord files can be joined. These describe the latest, up to the window. */
    uint64_t file_start;
    exd_footer_totals totals;

    /* The current chunk. */
    exd_riegeli_chunk chunk;
    exd_block_decoder decoder;
    exd_decoded_block block;
    size_t given; /* How many of its frames. */
} exd_riegeli_parser;

/* `file` is for the origins, and outlives them. */
static inline exd_riegeli_parser
exd_riegeli_parser_of(const char *file, exd_inflation_limits limits, exd_account *account) {
    return (exd_riegeli_parser){.next.file = file,
                                .limits = limits,
                                .skip_until = EXD_RIEGELI_HEADERS_SIZE,
                                .decoder = exd_block_decoder_of(account),
                                .block = exd_decoded_block_of(account)};
}

/* How much has been inflated, at most. */
static inline uint64_t exd_riegeli_inflated_bytes(const exd_riegeli_parser *parser) {
    return exd_size_add(parser->declared_bytes, parser->decoder.inflater.wasted_bytes);
}

/* Takes the next frame. False if the file has ended, or else if the window needs more; only then
 * may its bytes move. Damage that blames no record is a failure, and ends the file. */
bool exd_riegeli_next(exd_riegeli_parser *parser, exd_window *window, exd_frame *frame);
void exd_riegeli_parser_clear(exd_riegeli_parser *parser);

#endif
