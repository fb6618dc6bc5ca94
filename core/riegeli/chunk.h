/* The layout of a Riegeli file, which ArrayRecord shares. It is a sequence of chunks:
 *
 *     hash of the header | data size | hash of the data | type | record count | decoded size
 *     data | padding
 *
 * At every multiple of 64 KiB, a block header of 24 bytes interrupts whatever is there, and says
 * where that chunk starts and ends. Hashes are HighwayHash. The format is defined by
 * doc/riegeli_records_file_format.md in google/riegeli.
 *
 * Wherever a function takes `bytes` and an offset or a chunk, the bytes start there in the file. */
#ifndef EXD_RIEGELI_CHUNK_H
#define EXD_RIEGELI_CHUNK_H

#include "data/decoded_block.h"

enum {
    EXD_RIEGELI_BLOCK_SIZE = 1 << 16,
    EXD_RIEGELI_BLOCK_HEADER_SIZE = 24,
    EXD_RIEGELI_CHUNK_HEADER_SIZE = 40,
    /* The most that a chunk's header takes in the file. The file's signature takes as much. */
    EXD_RIEGELI_HEADERS_SIZE = EXD_RIEGELI_BLOCK_HEADER_SIZE + EXD_RIEGELI_CHUNK_HEADER_SIZE,
};

typedef enum exd_riegeli_chunk_type {
    EXD_RIEGELI_SIGNATURE = 's',
    EXD_RIEGELI_METADATA = 'm',
    EXD_RIEGELI_PADDING = 'p',
    EXD_RIEGELI_SIMPLE = 'r',
    EXD_RIEGELI_TRANSPOSED = 't',
} exd_riegeli_chunk_type;

typedef struct exd_riegeli_chunk {
    uint64_t offset;
    uint64_t size; /* In the file, with its padding and block headers. At least `record_count`. */
    uint64_t data_size, data_hash;
    uint64_t record_count, decoded_size;
    uint8_t type;
    bool is_joined;      /* exd_riegeli_join_data() has changed its bytes. */
    bool has_bad_header; /* Its records are lost, though the members above are known. */
} exd_riegeli_chunk;

uint64_t exd_riegeli_hash(exd_span bytes);

/* Whether the head has the hash of either of the two headers that every file starts with. */
bool exd_looks_like_riegeli(exd_span head);

/* The end of the chunk that the block header at `offset` interrupts, if that chunk starts before
 * `start`. Otherwise 0, as also if the block header is damaged or cut. */
uint64_t exd_riegeli_end_of_earlier_chunk(exd_span bytes, uint64_t offset, uint64_t start);

/* The type that a chunk at `offset` would have, unverified. 0 if the bytes end sooner. */
uint8_t exd_riegeli_peek_type(exd_span bytes, uint64_t offset);
/* False unless a whole header is there, and its hash holds. */
bool exd_riegeli_read_header(exd_span bytes, uint64_t offset, exd_riegeli_chunk *out);
/* The same for a header that is one flipped bit from good. It costs some hundreds of hashes. */
bool exd_riegeli_repair_header(exd_span bytes, uint64_t offset, exd_riegeli_chunk *out);

/* What the data of a chunk with records says, unverified. All of the chunk is in `bytes`. */
bool exd_riegeli_is_compressed(const exd_riegeli_chunk *chunk, exd_span bytes);
/* Closes the gaps that block headers leave in the data, so that decoding need not copy it. */
void exd_riegeli_join_data(exd_riegeli_chunk *chunk, uint8_t *bytes);
/* Verifies and decodes a chunk that has records, all of which is in `bytes`. `first` is the origin
 * of its first record. Damage is left in `out`. A transposed chunk is an error, as is a lack of
 * memory. `compression` is set unless the chunk is damaged, and may be NULL. */
EXD_MUST_CHECK exd_error *exd_riegeli_decode(exd_block_decoder *decoder,
                                             const exd_riegeli_chunk *chunk, exd_span bytes,
                                             exd_origin first, exd_decoded_block *out,
                                             exd_compression *compression);
/* Leaves in `out` the damage of a chunk. `cause` follows "the chunk at offset N ". */
EXD_COLD void exd_riegeli_set_damage(const exd_riegeli_chunk *chunk, exd_origin first,
                                     exd_code code, const char *cause, exd_decoded_block *out);

#endif
