/* The members by which `show` prints a record. They give each Feature's kind, so nothing is
 * inferred, and a key may have another type in every record.
 *
 *     "_features": {"age": {"int64": [31]}, "note": {}}, "_feature_lists": {"at": [FEATURE, ...]}
 *     "_context": FEATURES, "_examples": [FEATURES, ...]
 *     "_protobuf": [{"1": VALUE}, ...], or "_bytes": STRING */
#ifndef EXD_ENCODE_JSON_SHOWN_H
#define EXD_ENCODE_JSON_SHOWN_H

#include "encode/encoder.h"
#include "json/reader.h"

/* The state of reading one row. Start with {.encoder = encoder, .json = json}. */
typedef struct exd_shown {
    exd_encoder *encoder;
    exd_json_reader *json;
    unsigned seen; /* A bit for each member. */
} exd_shown;

bool exd_is_shown_name(exd_span name);
/* The same, but it rules most names out inline. */
static inline bool exd_is_shown_member(exd_span name) {
    return name.size > 0 && name.data[0] == '_' && exd_is_shown_name(name);
}
/* Reads the value of such a member into the encoder's message. */
EXD_MUST_CHECK exd_error *exd_shown_read(exd_shown *shown, exd_span name);
/* `has_columns` tells whether the row had other members too. */
EXD_MUST_CHECK exd_error *exd_shown_finish(const exd_shown *shown, bool has_columns);

#endif
