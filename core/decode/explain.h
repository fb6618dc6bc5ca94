/* Puts a record's faults into words: what was found, what was expected, and what to do. */
#ifndef EXD_DECODE_EXPLAIN_H
#define EXD_DECODE_EXPLAIN_H

#include "base/text.h"
#include "decode/fill.h"
#include "wire/kind.h"
#include "wire/walk.h"

/* The end of a message, such as "; it looks like JSON, not binary protobuf", or else "". The first
 * is for a record that is no protobuf, and the second for any. */
const char *exd_guess_at_bytes(exd_span record);
exd_short_text exd_guess_at_content(exd_span record);
/* That guess for a record of a known kind. */
exd_short_text exd_guess_of_kind(exd_record_kind kind);
/* Likewise, how to read records of a kind that a spec for Examples does not. */
const char *exd_advice_for(exd_record_kind kind);

EXD_COLD exd_error *exd_explain_framing(bool is_sequence, exd_location location, exd_span record,
                                        exd_wire_fault damage);
/* The same for the framing around the parts of a ranking list; and for a walk that ended early. */
EXD_COLD exd_error *exd_explain_list_framing(exd_location location, exd_span record,
                                             exd_wire_fault damage);
EXD_COLD exd_error *exd_explain_no_list(exd_location location);
EXD_COLD exd_error *exd_explain_walk(exd_location location, exd_span record, const exd_walk *walk);
/* A record's location, with the part of a ranking list that the walk is in. */
exd_location exd_location_of_walk(exd_location location, const exd_walk *walk);

EXD_COLD exd_error *exd_explain_fill(const exd_plan *plan, exd_location location, exd_span record,
                                     const exd_slot *slot, const exd_fill_fault *fault);

EXD_COLD exd_error *exd_explain_binary(exd_location location, const exd_slot *slot);

#endif
