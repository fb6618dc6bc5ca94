/* A response as a list of pieces, so that large tensors are sent from where they lie. */
#ifndef EXD_OUTPUT_ROPE_H
#define EXD_OUTPUT_ROPE_H

#include "base/buffer.h"

typedef struct exd_rope {
    size_t size;
    size_t piece_count; /* A small response is one piece. */
    const exd_span *pieces;
} exd_rope;

/* Growing past `max_output_bytes` is limit_exceeded. */
void exd_rope_init(exd_rope *rope, exd_account *account, size_t max_output_bytes);
void exd_rope_clear(exd_rope *rope);

#endif
