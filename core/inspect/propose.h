/* The spec that a profile suggests. */
#ifndef EXD_INSPECT_PROPOSE_H
#define EXD_INSPECT_PROPOSE_H

#include "inspect/profile.h"
#include "spec/spec.h"

/* Why the proposed spec leaves the key out, such as "it has more than one type"; NULL if
 * it does not. */
const char *exd_propose_omission(const exd_key_profile *key);

/* Fills an empty spec, under which every record of the finished profile decodes. It has no
 * features, and so is not valid, if every key is left out. Clear it after a failure too. */
EXD_MUST_CHECK exd_error *exd_propose_spec(const exd_profile *profile, exd_spec *spec);

/* Proposes a spec that is to be used: its notes name the keys left out, and it is an error if none
 * remains. */
EXD_MUST_CHECK exd_error *exd_infer_spec(const exd_profile *profile, exd_spec *spec);

/* Appends to a spec in feature form the proposed feature of each key that it does not read. */
EXD_MUST_CHECK exd_error *exd_propose_unread_keys(const exd_profile *profile, exd_spec *spec);

/* Fails if the proposed spec leaves out a key that has values, which a run would lose. */
EXD_MUST_CHECK exd_error *exd_refuse_dropped_keys(const exd_profile *profile);

/* Puts a copy of the text first among the spec's notes. False if memory is refused. */
EXD_MUST_CHECK bool exd_prepend_note(exd_spec *spec, const char *text);

/* Adds "decode" to each feature of the proposed spec whose strings are all serialized tensors. The
 * spec's notes say why any of them stays bytes. */
EXD_MUST_CHECK exd_error *exd_propose_decoding(const exd_profile *profile, exd_spec *spec);

#endif
