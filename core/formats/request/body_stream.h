/* A request's body of any size, which is fed piece by piece and gives batches of records. It is a
 * record file, or multipart/form-data with a spec and record files. The batches are those that the
 * command line reads from the same files, however the body is cut. */
#ifndef EXD_FORMATS_REQUEST_BODY_STREAM_H
#define EXD_FORMATS_REQUEST_BODY_STREAM_H

#include "container/container.h"
#include "data/record_batch.h"

/* The daemon's settings of these names. All but the last two bound one batch. */
typedef struct exd_stream_limits {
    size_t max_body_bytes;     /* For records that came uncompressed. */
    size_t max_inflated_bytes; /* For records that came compressed. */
    size_t max_records;
    size_t max_spec_bytes;
    size_t max_stream_bytes;
} exd_stream_limits;

/* How the records are cut into batches. */
typedef struct exd_batching {
    exd_batch_limits size;
    /* Whether a batch that passes an exd_stream_limits is an error. Otherwise it ends early. */
    bool is_exact;
    size_t record_limit; /* The rest of the body is ignored after this many records. */
} exd_batching;

typedef struct exd_stream_batch {
    exd_records records;    /* There may be none at a file's end. */
    exd_file_format format; /* Its container is NULL if they are from no file. */
    bool ends_file;
    /* A prefix of the file with this many bytes is enough to give these records. */
    uint64_t file_bytes;
} exd_stream_batch;

typedef struct exd_body_stream_options {
    const char *content_type; /* May be NULL. */
    exd_compression content_encoding;
    exd_origin start; /* Where in its file a body that is not multipart starts. */
    exd_batching batching;
    exd_stream_limits limits;
    exd_account *account;

    void *context;
    /* The JSON is valid until the stream is freed. It comes before any batch, if at all. */
    exd_error *(*take_spec)(void *context, exd_span json);
    /* The records are valid during the call, and their files' names until the stream is freed. */
    exd_error *(*take_batch)(void *context, const exd_stream_batch *batch);
} exd_body_stream_options;

typedef struct exd_body_stream exd_body_stream;

/* Free the stream even after a failure. After any failure, that is all that may be done with it. */
EXD_MUST_CHECK exd_error *exd_body_stream_new(const exd_body_stream_options *options,
                                              exd_body_stream **out);
EXD_MUST_CHECK exd_error *exd_body_stream_add(exd_body_stream *stream, exd_span bytes);
/* Gives the last batch, and releases all memory but that of the spec and the names. */
EXD_MUST_CHECK exd_error *exd_body_stream_end(exd_body_stream *stream);
void exd_body_stream_free(exd_body_stream *stream);

/* An error if a body, as sent or inflated, is too large for a stream. */
EXD_MUST_CHECK exd_error *exd_check_stream_size(uint64_t size, size_t max_stream_bytes);

/* How many of a body's first bytes tell whether it is a record file. */
size_t exd_body_head_size(exd_compression content_encoding);
/* `head` has that many bytes, or is the whole body. */
EXD_MUST_CHECK exd_error *exd_body_is_record_file(exd_span head, exd_compression content_encoding,
                                                  exd_account *account, bool *out);

#endif
