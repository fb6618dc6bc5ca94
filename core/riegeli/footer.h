/* What makes a Riegeli file an ArrayRecord file. Two more chunks follow its records:
 *
 *     The footer        A record of totals, and then one for each chunk. Padding follows.
 *     The postscript    Where the footer starts. With its padding, it fills the last 64 KiB.
 *
 * The messages are defined by cpp/layout.proto in google/array_record. */
#ifndef EXD_RIEGELI_FOOTER_H
#define EXD_RIEGELI_FOOTER_H

#include "riegeli/chunk.h"

/* More than any postscript takes, without its padding. */
enum { EXD_MAX_POSTSCRIPT_SIZE = 512 };

/* Where the postscript starts if this chunk is the footer. */
uint64_t exd_postscript_offset(const exd_riegeli_chunk *footer);
/* Sets `*footer_offset`, to 0 unless the bytes at `offset` start with a sound postscript. `scratch`
 * is overwritten. Only a lack of memory is an error. */
EXD_MUST_CHECK exd_error *exd_postscript_read(exd_block_decoder *decoder, exd_span bytes,
                                              uint64_t offset, exd_decoded_block *scratch,
                                              uint64_t *footer_offset);

typedef struct exd_footer_totals {
    uint64_t chunk_count, record_count;
} exd_footer_totals;

/* False unless the decoded chunk starts as a footer does, and has an entry for each chunk. */
bool exd_footer_read_totals(const exd_decoded_block *footer, exd_footer_totals *out);

typedef struct exd_footer_entry {
    uint64_t offset, decoded_size, record_count;
} exd_footer_entry;

/* `number` is below the totals' count of chunks. False if the entry is malformed. */
bool exd_footer_read_entry(const exd_decoded_block *footer, size_t number, exd_footer_entry *out);

#endif
