/* What the bytes of a string look like. */
#ifndef EXD_INSPECT_LOOK_H
#define EXD_INSPECT_LOOK_H

#include "base/span.h"

typedef enum exd_look {
    EXD_LOOK_TEXT,
    EXD_LOOK_JPEG,
    EXD_LOOK_PNG,
    EXD_LOOK_TENSOR, /* From tf.io.serialize_tensor. */
    EXD_LOOK_BINARY,
} exd_look;

enum { EXD_LOOK_COUNT = EXD_LOOK_BINARY + 1 };

exd_look exd_look_of(exd_span bytes);
const char *exd_look_name(exd_look look);

#endif
