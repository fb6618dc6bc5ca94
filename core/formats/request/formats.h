/* The readers of request bodies, each in a file of its own and a row of the table in input.c. */
#ifndef EXD_FORMATS_REQUEST_FORMATS_H
#define EXD_FORMATS_REQUEST_FORMATS_H

#include "formats/request/collect.h"

typedef exd_error *exd_body_reader(exd_input *input, exd_buffer *body,
                                   const exd_input_limits *limits);

exd_body_reader exd_read_bare_record, exd_read_json_request, exd_read_proto_request,
    exd_read_record_file;

/* A fast path, for a format whose records can be decoded as they arrive. It returns the size of the
 * record that `bytes` start with, including its framing, and sets `*record` if all of that is
 * there. If the size is not yet known, it returns how many bytes it needs to go on. It declines
 * with 0 at anything but good framing, and the format's reader then reads the body from
 * `input->consumed`. */
typedef size_t exd_record_finder(exd_span bytes, bool is_first, exd_span *record);

exd_record_finder exd_find_proto_record, exd_find_tfrecord_record;

/* Whether a record that was found passes its checksum. Only a record that is about to be decoded is
 * checked, since `read` checks all the others. */
typedef bool exd_record_verifier(exd_span record);

struct exd_request_format {
    const char *media_type;
    exd_body_reader *read;
    exd_record_finder *find;     /* NULL if the whole body is needed first. */
    exd_record_verifier *verify; /* NULL if records have no checksum. */
    bool has_offsets;            /* Whether the records that it finds have origins. */
};

/* Reads a TFRecord file that is only a part of the body, and so cannot be inflated in place. */
EXD_MUST_CHECK exd_error *exd_read_plain_tfrecord(exd_input *input, exd_span file,
                                                  const exd_input_limits *limits);

#endif
