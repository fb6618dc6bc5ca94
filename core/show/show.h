/* A record as it is, with no spec, as one line of JSON that loses nothing of its message. */
#ifndef EXD_SHOW_SHOW_H
#define EXD_SHOW_SHOW_H

#include "base/rope.h"
#include "formats/response/write_options.h"

/* Appends the line. Any bytes can be shown, so only the rope can fail. Of the options,
 * `int64_as_string` and `always_base64` count. */
void exd_show_record(exd_span record, const exd_write_options *options, exd_rope *out);

#endif
