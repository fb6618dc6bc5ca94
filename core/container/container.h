/* The table of containers: the file formats that hold records. Whatever reads a file, counts it or
 * indexes it goes through a row of this table, and knows no format itself.
 *
 * To add a container, write its row in a file of its own beside tfrecord.c, and list it in
 * container.c. A row only parses bytes that it is given, so it opens no file and can be fuzzed. */
#ifndef EXD_CONTAINER_CONTAINER_H
#define EXD_CONTAINER_CONTAINER_H

#include "base/window.h"
#include "codec/compression.h"
#include "container/index.h"

/* How many of a file's first bytes tell its format. A shorter file is given whole. */
enum { EXD_HEAD_SIZE = 512 };

/* A file that can be read at any offset. */
typedef struct exd_byte_source {
    uint64_t size;
    bool has_cheap_reads; /* Many small reads cost less than reading it all. */
    /* Lowers `*size` if the file ends sooner. */
    exd_error *(*read)(void *context, uint64_t offset, uint8_t *bytes, size_t *size);
    void *context;
} exd_byte_source;

typedef struct exd_file_format {
    const struct exd_container *container;
    const char *name; /* As a report has it, such as "array_record". */
    exd_compression compression;
    bool is_seekable; /* A record can be read without those before it. */
} exd_file_format;

typedef struct exd_parser_position {
    exd_origin next;         /* Of the first byte that no frame has covered. */
    uint64_t inflated_bytes; /* What the file up to there has inflated to. */
    size_t buffered;         /* The bytes from there on that are held. */
} exd_parser_position;

typedef struct exd_parser_options {
    const char *file; /* For the origins, which it outlives. */
    exd_account *account;
    /* For blocks that are inflated whole. What is inflated piece by piece shows in the position. */
    exd_inflation_limits limits;
} exd_parser_options;

typedef struct exd_container {
    const char *title; /* Such as "a TFRecord file". */
    /* Whether the head is surely that of such a file. */
    bool (*detect)(exd_span head);
    exd_file_format (*describe)(exd_span head);

    /* ---- Reading from first to last ---- */

    /* NULL if memory is refused. `format` is what describe() gave, and outlives the parser. Where
     * the head could not tell its name or compression, the parser corrects them as it reads. */
    void *(*parser_new)(exd_file_format *format, const exd_parser_options *options);
    void (*parser_free)(void *parser);
    /* Takes the next frame from the front of `input`. False if the file has ended, or else if
     * `input` needs more or has deferred, and only then may its bytes move. Damage that names no
     * record is a failure, and ends the file. */
    bool (*next)(void *parser, exd_window *input, exd_frame *frame);
    bool (*has_ended)(const void *parser);
    exd_parser_position (*position)(const void *parser, const exd_window *input);
    /* Tells a new parser of an uncompressed file that its input starts at this good record, and not
     * at the file's head. NULL if the container's files cannot be cut there. */
    void (*resume)(void *parser, exd_origin start);
    /* The bytes that a good frame takes in the file, once that is inflated. */
    uint64_t (*frame_size)(const exd_frame *frame);
    /* The masked CRC-32C of the good frame that next() has just given. */
    uint32_t (*frame_checksum)(const exd_frame *frame);

    /* ---- Reading a seekable file by index ---- */

    /* Fills an empty index with less reading than a parser needs. If it cannot, as when the file is
     * damaged, it leaves `*is_whole` false, and the caller parses the file instead. */
    exd_error *(*build_index)(const exd_byte_source *file, exd_block_index *index, bool *is_whole);
    /* Adds the next frame of that parse to the index, and takes its damage. */
    exd_error *(*index_frame)(exd_block_index *index, const exd_frame *frame, uint64_t file_size);
    /* A container has one of these two. The first is for blocks that are each one record, as it is
     * stored: it verifies the block, and gives the record where it lies. Only such files can have
     * index files. The second verifies and decodes any block. Damage is left in `out`. */
    exd_frame (*read_block)(exd_span block, exd_origin origin);
    exd_error *(*decode_block)(exd_block_decoder *decoder, const exd_stored_block *block,
                               exd_decoded_block *out);
    /* A checksum that covers the record, with as little reading as possible. */
    exd_error *(*read_checksum)(const exd_byte_source *file, const exd_block_index *index,
                                size_t record, uint32_t *out);
} exd_container;

extern const exd_container exd_riegeli_container, exd_tfrecord_container;

static inline bool exd_has_index_files(const exd_container *container) {
    return container->read_block != NULL;
}

/* Whether some container detects the head. */
bool exd_is_record_file(exd_span head);
/* A file that no container detects is taken for a damaged TFRecord file. That parser then says what
 * the file looks like. */
exd_file_format exd_file_format_of(exd_span head);

#endif
