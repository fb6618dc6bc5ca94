/* The values of a Feature of any type, a block at a time, in constant memory.
 *
 *     exd_feature_reader reader;
 *     for (exd_feature_open(&reader, feature); exd_feature_next(&reader);)
 *         use(reader.type, reader.ints, reader.count);
 *
 * The Feature must lie within its record, as `wire/varints.h` explains. */
#ifndef EXD_WIRE_FEATURE_H
#define EXD_WIRE_FEATURE_H

#include "wire/canonical.h"
#include "wire/example.h"
#include "wire/varints.h"

enum { EXD_FEATURE_BLOCK = 512 };

typedef struct exd_feature_reader {
    exd_stored_type type; /* Set when the reader is opened. */
    exd_wire_fault fault; /* Set when the reader has ended. */
    size_t count;         /* In the latest block, which is never empty. */
    union {
        int64_t ints[EXD_FEATURE_BLOCK + EXD_VARINT_SLACK];
        float floats[EXD_FEATURE_BLOCK];
        exd_span strings[EXD_FEATURE_BLOCK / 2];
    };

    bool has_block;    /* A block has been read, but not yet returned. */
    bool has_segments; /* `segment` and `segments` are in use. */
    exd_span segment;
    exd_segments segments;
} exd_feature_reader;

/* The general paths of exd_feature_open() and exd_feature_next(). The Feature is passed as two
 * arguments, because a struct would be copied to the stack even when the fast path is taken. */
void exd_feature_open_any(exd_feature_reader *reader, exd_span bytes, bool is_in_pieces);
bool exd_feature_next_any(exd_feature_reader *reader);

/* Reads a Feature that is one short string, a few floats or up to 8 bytes of varints, or declines.
 */
static EXD_INLINE bool exd_feature_read_short(exd_feature_reader *reader, exd_value feature) {
    exd_span segment;
    if (feature.is_in_pieces || feature.bytes.size == 0) return false;
    const uint8_t tag = feature.bytes.data[0];
    if (!exd_take_short_segment(feature.bytes, tag, &segment)) return false;
    reader->count = 1;
    if (tag == EXD_TAG_3 && segment.size - 1 < 8) {
        reader->type = EXD_STORED_INT64;
        reader->count = exd_read_varint_word(segment, reader->ints);
        return reader->count != EXD_BAD_VARINTS;
    }
    if (tag == EXD_TAG_2 && segment.size > 0 && segment.size % sizeof(float) == 0) {
        reader->type = EXD_STORED_FLOAT;
        reader->count = segment.size / sizeof(float);
        for (size_t i = 0; i < reader->count; i++)
            memcpy(&reader->floats[i], segment.data + i * sizeof(float), sizeof(float));
        return true;
    }
    reader->type = EXD_STORED_STRING;
    reader->strings[0] = segment;
    return tag == EXD_TAG_1;
}

static EXD_INLINE void exd_feature_open(exd_feature_reader *reader, exd_value feature) {
    reader->fault = EXD_WIRE_OK;
    reader->has_segments = false;
    reader->has_block = exd_feature_read_short(reader, feature);
    if (!reader->has_block) exd_feature_open_any(reader, feature.bytes, feature.is_in_pieces);
}

/* False at the end or at damage. */
static EXD_INLINE bool exd_feature_next(exd_feature_reader *reader) {
    if (!reader->has_block) return reader->has_segments && exd_feature_next_any(reader);
    reader->has_block = false;
    return true;
}

/* The fast path for checking a Feature, which reads no value. It declines all but a valid one in
 * the canonical encoding. */
bool exd_feature_is_canonical(exd_span bytes);
/* Returns the fault that a reader would end with. */
exd_wire_fault exd_feature_check(const exd_value *feature);

/* exd_steps_next(), with a fast path. */
static EXD_INLINE bool exd_next_step(exd_pieces *steps, exd_value *step) {
    step->is_in_pieces = false;
    return exd_take_canonical(&steps->piece, EXD_TAG_1, &step->bytes) ||
           exd_steps_next(steps, step);
}

/* Returns the type of a Feature that is one float, one integer of up to 8 bytes or one string of up
 * to 125; else EXD_NO_KIND. It takes no branch on which of them it is. */
static EXD_INLINE exd_stored_type exd_scalar_type(exd_span feature) {
    const size_t size = feature.size - 4;
    if (size >= 126) return EXD_NO_KIND;
    const uint32_t tag = exd_load32(feature.data) - EXD_SEGMENT_HEADER(0, (uint32_t)size);
    const size_t spare_bits = (64 - 8 * size) % 64;
    const uint64_t continued = exd_load64(feature.data + feature.size - 8) & EXD_HIGH_BITS;
    const unsigned is_int = (unsigned)(tag == EXD_TAG_3) & (size - 1 < 8) &
                            ((continued ^ EXD_HIGH_BITS >> 8) >> spare_bits == 0);
    const unsigned is_float = (unsigned)(tag == EXD_TAG_2) & (size == sizeof(float));
    return (exd_stored_type)(is_int * EXD_STORED_INT64 | is_float * EXD_STORED_FLOAT |
                             (unsigned)(tag == EXD_TAG_1) * EXD_STORED_STRING);
}

/* Fills a block with the values of 1 to EXD_FEATURE_BLOCK / 2 such Features, all of one type. */
void exd_read_scalars(exd_feature_reader *block, exd_stored_type type, const exd_span *features,
                      size_t count);

#endif
