#include "inspect/content_type.h"

#include "base/text.h"
#include "image/image.h"
#include "wire/field.h"

/* Fields of tensorflow.TensorProto. */
enum { TENSOR_DTYPE = 1, TENSOR_SHAPE = 2 };

enum { BLOCK = 64 };

/* A compiler gives the loop vectors. */
static bool is_plain_block(const uint8_t *block) {
    uint8_t bits = 0;
    for (size_t i = 0; i < BLOCK; i++) bits |= block[i] | (uint8_t)(block[i] - ' ');
    return bits < 0x80;
}

/* Returns what follows the words of plain text at the start. */
static exd_span skip_plain_words(exd_span bytes) {
    if (bytes.size < 8) return bytes;
    const uint8_t *last = bytes.data + bytes.size - 8;
    while (bytes.size > BLOCK && is_plain_block(bytes.data)) exd_span_advance(&bytes, BLOCK);
    while (bytes.size > 8 && exd_is_plain_word(exd_load64(bytes.data))) exd_span_advance(&bytes, 8);
    if (bytes.size <= 8 && exd_is_plain_word(exd_load64(last))) bytes.size = 0;
    return bytes;
}

/* Raw arrays of small numbers are valid UTF-8 too, but they are full of controls. */
static bool is_text(exd_span bytes) {
    const exd_span rest = skip_plain_words(bytes);
    return rest.size == 0 || (!exd_has_controls(rest) && exd_utf8_is_valid(rest));
}

/* TensorFlow writes the dtype and the shape first, even for a scalar. */
static bool is_tensor(exd_span bytes) {
    exd_field field;
    if (exd_take_field(&bytes, &field) != EXD_WIRE_OK) return false;
    if (field.number != TENSOR_DTYPE || field.type != EXD_WIRE_VARINT) return false;
    if (exd_take_field(&bytes, &field) != EXD_WIRE_OK) return false;
    if (!exd_field_is_delimited(&field, TENSOR_SHAPE)) return false;
    while (bytes.size > 0) {
        if (exd_take_field(&bytes, &field) != EXD_WIRE_OK) return false;
        if (field.type != EXD_WIRE_DELIMITED) return false;
    }
    return true;
}

/* RF64 is WAV with sizes of 64 bits, and RIFX is WAV in big-endian order. */
static bool is_wav(exd_span bytes) {
    if (bytes.size < 12 || memcmp(bytes.data + 8, "WAVE", 4) != 0) return false;
    const exd_span tag = {bytes.data, 4};
    return exd_span_is(tag, "RIFF") || exd_span_is(tag, "RF64") || exd_span_is(tag, "RIFX");
}

exd_content_type exd_content_type_of(exd_span bytes) {
    if (is_text(bytes)) return EXD_CONTENT_TEXT;
    const exd_image_format image = exd_image_format_of(bytes);
    if (image) return image == EXD_JPEG ? EXD_CONTENT_JPEG : EXD_CONTENT_PNG;
    if (is_wav(bytes)) return EXD_CONTENT_WAV;
    return is_tensor(bytes) ? EXD_CONTENT_TENSOR : EXD_CONTENT_BINARY;
}

const char *exd_content_type_name(exd_content_type content_type) {
    static const char *const names[EXD_CONTENT_TYPE_COUNT] = {
        [EXD_CONTENT_TEXT] = "text",     [EXD_CONTENT_JPEG] = "jpeg",
        [EXD_CONTENT_PNG] = "png",       [EXD_CONTENT_WAV] = "wav",
        [EXD_CONTENT_TENSOR] = "tensor", [EXD_CONTENT_BINARY] = "binary",
    };
    return names[content_type];
}
