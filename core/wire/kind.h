/* Guesses which message a record is, and so which one a file holds. The wire format does not name
 * it: most messages parse as an Example with no features, and a ranking list parses as an Example
 * whose keys are nonsense. */
#ifndef EXD_WIRE_KIND_H
#define EXD_WIRE_KIND_H

#include "base/span.h"

typedef enum exd_record_kind {
    EXD_RECORD_EXAMPLE,      /* Or a SequenceExample. It has a key, and may be damaged after it. */
    EXD_RECORD_RANKING_LIST, /* tensorflow.serving.ExampleListWithContext */
    EXD_RECORD_EVENT,        /* tensorflow.Event, of which TensorBoard's logs are made. */
    EXD_RECORD_PROTOBUF,
    EXD_RECORD_BYTES,
    EXD_RECORD_UNCLEAR, /* An Example or a ranking list that is empty, or cut. Never a file's. */
} exd_record_kind;

enum { EXD_RECORD_KIND_COUNT = EXD_RECORD_UNCLEAR + 1 };

/* Reads an Example only up to its first key. */
exd_record_kind exd_record_kind_of(exd_span record);

/* Whether the kind has a structure that no record takes by chance. */
static inline bool exd_record_kind_is_known(exd_record_kind kind) {
    return kind <= EXD_RECORD_EVENT;
}

/* Whether a record of this kind is worth parsing in a file of Examples, or of ranking lists. Any
 * other is damage there. */
static inline bool exd_kind_may_parse_as(exd_record_kind kind, exd_record_kind file_kind) {
    if (file_kind == EXD_RECORD_EXAMPLE) return kind != EXD_RECORD_RANKING_LIST;
    return kind == EXD_RECORD_RANKING_LIST || kind == EXD_RECORD_UNCLEAR;
}

/* How many of a file's records are of each kind. Start with {0}. */
typedef struct exd_kind_counts {
    uint64_t of[EXD_RECORD_KIND_COUNT];
} exd_kind_counts;

/* The kind of the file. One with no records holds Examples. */
exd_record_kind exd_prevailing_kind(const exd_kind_counts *counts);

typedef struct exd_kind_words {
    const char *type; /* As a report's record_type. */
    const char *one;  /* "a TensorBoard event" */
    const char *many; /* "TensorBoard events" */
} exd_kind_words;

const exd_kind_words *exd_words_for(exd_record_kind kind);

#endif
