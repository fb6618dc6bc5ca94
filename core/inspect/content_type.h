/* The content type of a string: text, an image, audio, a serialized tensor, or other bytes. */
#ifndef EXD_INSPECT_CONTENT_TYPE_H
#define EXD_INSPECT_CONTENT_TYPE_H

#include "base/span.h"

typedef enum exd_content_type {
    EXD_CONTENT_TEXT,
    EXD_CONTENT_JPEG,
    EXD_CONTENT_PNG,
    EXD_CONTENT_WAV,
    EXD_CONTENT_TENSOR, /* From tf.io.serialize_tensor. */
    EXD_CONTENT_BINARY,
} exd_content_type;

enum { EXD_CONTENT_TYPE_COUNT = EXD_CONTENT_BINARY + 1 };

exd_content_type exd_content_type_of(exd_span bytes);
const char *exd_content_type_name(exd_content_type content_type);

#endif
