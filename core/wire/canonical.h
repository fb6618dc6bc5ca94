/* Fast paths for the canonical encoding, which real writers use: known fields, in order, each in
 * one piece. These functions decline anything else, and never report a fault. */
#ifndef EXD_WIRE_CANONICAL_H
#define EXD_WIRE_CANONICAL_H

#include "base/compiler.h"
#include "wire/field.h"

/* The tags of length-delimited fields 1, 2 and 3. */
enum { EXD_TAG_1 = 0x0a, EXD_TAG_2 = 0x12, EXD_TAG_3 = 0x1a };

/* Takes a field with this one-byte tag and a length of up to four bytes. */
static EXD_INLINE bool exd_take_canonical(exd_span *message, uint8_t tag, exd_span *payload) {
    const uint8_t *bytes = message->data;
    if (message->size < 2 || bytes[0] != tag) return false;
    size_t size = bytes[1];
    size_t header = 2;
    if (size >= 0x80) {
        if (message->size < 0x80) return false;
        size &= 0x7f;
        do {
            if (header == 5) return false;
            size |= (size_t)(bytes[header] & 0x7f) << (7 * (header - 1));
        } while (bytes[header++] >= 0x80);
    }
    if (size > message->size - header) return false;
    *payload = (exd_span){bytes + header, size};
    exd_span_advance(message, header + size);
    return true;
}

/* exd_take_field(), with a fast path for a length-delimited field whose tag is one byte. Unlike the
 * other functions here, it goes on to the general path. False at the end or at a fault. */
static EXD_INLINE bool exd_next_field(exd_span *message, exd_field *field) {
    if (message->size == 0) return false;
    const uint8_t tag = message->data[0];
    exd_span rest = *message, payload;
    if ((tag & 0x87) == EXD_WIRE_DELIMITED && tag >> 3 > 0 &&
        exd_take_canonical(&rest, tag, &payload)) {
        *field = (exd_field){.number = tag >> 3, .type = EXD_WIRE_DELIMITED, .bytes = payload};
        *message = rest;
        return true;
    }
    /* The general path gets copies, so that the caller's variables can stay in registers. */
    exd_span general_rest = *message;
    exd_field general_field;
    if (exd_take_field(&general_rest, &general_field)) return false;
    *field = general_field;
    *message = general_rest;
    return true;
}

/* Replaces a message that is just one such field with its payload. */
static EXD_INLINE bool exd_unwrap_canonical(exd_span *message, uint8_t tag) {
    exd_span rest = *message;
    return exd_take_canonical(&rest, tag, message) && rest.size == 0;
}

/* Takes an entry of a map that is its key and then its value. */
static EXD_INLINE bool exd_take_canonical_entry(exd_span *map, exd_span *key, exd_span *value) {
    exd_span rest = *map;
    if (!exd_take_canonical(&rest, EXD_TAG_1, value) ||
        !exd_take_canonical(value, EXD_TAG_1, key) || !exd_unwrap_canonical(value, EXD_TAG_2))
        return false;
    *map = rest;
    return true;
}

/* The header <tag> <n+2> 0a <n> of a Feature that is one segment of n bytes, for n below 126. */
#define EXD_SEGMENT_HEADER(tag, n) (0x000a0200U + (tag) + 0x01000100U * (n))

static EXD_INLINE bool exd_take_short_segment(exd_span feature, uint8_t tag, exd_span *segment) {
    const size_t size = feature.size - 4;
    if (size >= 126 || exd_load32(feature.data) != EXD_SEGMENT_HEADER(tag, size)) return false;
    *segment = (exd_span){feature.data + 4, size};
    return true;
}

#endif
