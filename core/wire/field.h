/* The protobuf wire format, one field at a time. This is the general path: it takes every valid
 * encoding, and it alone decides what is malformed. */
#ifndef EXD_WIRE_FIELD_H
#define EXD_WIRE_FIELD_H

#include "base/span.h"

enum { EXD_MAX_VARINT_SIZE = 10 };

typedef enum exd_wire_type {
    EXD_WIRE_VARINT = 0,
    EXD_WIRE_FIXED64 = 1,
    EXD_WIRE_DELIMITED = 2,
    EXD_WIRE_GROUP = 3,
    EXD_WIRE_GROUP_END = 4,
    EXD_WIRE_FIXED32 = 5,
} exd_wire_type;

typedef enum exd_wire_fault {
    EXD_WIRE_OK,
    EXD_WIRE_CUT,
    EXD_WIRE_OVERRUN,
    EXD_WIRE_LONG_VARINT,
    EXD_WIRE_BAD_NUMBER,
    EXD_WIRE_BAD_TYPE,
    EXD_WIRE_BAD_GROUP,
    EXD_WIRE_ODD_FLOATS,
} exd_wire_fault;

typedef struct exd_field {
    uint32_t number;
    exd_wire_type type;
    exd_span bytes; /* What follows the tag and any length. A group is taken whole. */
    uint64_t value; /* Of a varint. */
} exd_field;

/* Each takes from the front of its span, which it leaves alone after a fault. */
exd_wire_fault exd_take_varint(exd_span *bytes, uint64_t *value);
exd_wire_fault exd_take_field(exd_span *message, exd_field *field);

static inline bool exd_field_is_delimited(const exd_field *field, uint32_t number) {
    return field->number == number && field->type == EXD_WIRE_DELIMITED;
}

/* Such as "a length runs past the end of its message". */
const char *exd_wire_fault_text(exd_wire_fault fault);

#endif
