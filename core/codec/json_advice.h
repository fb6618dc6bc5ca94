#ifndef EXD_CODEC_JSON_ADVICE_H
#define EXD_CODEC_JSON_ADVICE_H

#include "base/span.h"

/* What to write in place of an unexpected token that Python, JavaScript or a word processor allows:
 * a clause that starts with "; ", or "". Only the start of `token` counts. */
const char *exd_json_advice_for(exd_span token);

#endif
