/* The records of a request body. A format's reader collects them by begin, add and finish. */
#ifndef EXD_FORMATS_REQUEST_COLLECT_H
#define EXD_FORMATS_REQUEST_COLLECT_H

#include "base/arena.h"
#include "container/container.h"
#include "tfrecord/frame.h"

typedef struct exd_input_limits {
    size_t max_inflated_bytes;
    size_t max_records;
    size_t max_spec_bytes;
    size_t max_damage; /* Reading stops at the first damaged record past this many. */
} exd_input_limits;

/* Start with {.account = account}, and clear it even after a failure. */
typedef struct exd_input {
    exd_account *account;
    exd_records records;
    exd_span spec_json;     /* `data` is NULL if the request has no spec. */
    exd_file_format format; /* Its container is NULL unless the records are from a file. */

    /* Until exd_input_encode_examples(), the records of an "examples" body are JSON texts. */
    bool has_json_examples;
    exd_span context_json; /* `data` is NULL if it has no context. */
    exd_arena made; /* Records that do not lie in the body, as those do once they are encoded. */

    exd_record_list list;
    bool is_scalar;
    /* The bytes at the start of the body that were decoded as they arrived, and are gone. Their
     * records are in the list, with sizes but no data. */
    size_t consumed;
    size_t listed; /* The bytes after those that are kept, and whose records are in the list. */
} exd_input;

void exd_input_begin(exd_input *input);
void exd_input_clear(exd_input *input);

static inline size_t exd_input_count(const exd_input *input) {
    return exd_record_list_count(&input->list);
}

EXD_MUST_CHECK exd_error *exd_input_add(exd_input *input, exd_span record,
                                        const exd_input_limits *limits);
EXD_MUST_CHECK exd_error *exd_input_add_name(exd_input *input, exd_span name,
                                             const exd_input_limits *limits);
/* Both functions take ownership of `damage`, even if they fail. */
EXD_MUST_CHECK exd_error *exd_input_add_damage(exd_input *input, exd_error *damage,
                                               const exd_input_limits *limits);
EXD_MUST_CHECK exd_error *exd_input_add_frame(exd_input *input, const exd_frame *frame,
                                              const exd_input_limits *limits);
EXD_MUST_CHECK exd_error *exd_input_set_spec(exd_input *input, exd_span json,
                                             const exd_input_limits *limits);
/* Checks the number of names, and sets `records`. */
EXD_MUST_CHECK exd_error *exd_input_finish(exd_input *input);

#endif
