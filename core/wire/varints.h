/* Segments of packed varints, which is how int64 lists are stored.
 *
 * A value is loaded as the word that *ends* with its last byte. That never reads past the caller's
 * buffer, and never before it: in a record, at least 9 bytes of tags and lengths come before any
 * value. So every segment given to this file must have 9 readable bytes in front of it. */
#ifndef EXD_WIRE_VARINTS_H
#define EXD_WIRE_VARINTS_H

#include "base/compiler.h"
#include "base/cpu.h"
#include "wire/field.h"

#define EXD_BAD_VARINTS SIZE_MAX
#define EXD_HIGH_BITS UINT64_C(0x8080808080808080)

/* A reader may overwrite this many values past the last. */
enum { EXD_VARINT_SLACK = 8 };

/* Writes the values and returns their count, or EXD_BAD_VARINTS if one is cut or too long. */
typedef size_t (*exd_varint_reader)(exd_span segment, int64_t *out);

exd_varint_reader exd_varint_reader_for(exd_cpu cpu);
size_t exd_read_varints_portable(exd_span segment, int64_t *out);
size_t exd_read_varints_avx512(exd_span segment, int64_t *out);

/* The most values that a reader will write, slack aside. */
size_t exd_count_varints(exd_span segment);

/* Whether short segments are best copied end to end and read as one. The portable reader gains
 * nothing from a long segment. */
static inline bool exd_joining_varints_pays(exd_cpu cpu) {
    return cpu != EXD_CPU_PORTABLE;
}

enum { EXD_MOST_COUNTED_BYTES = 16384 };

/* For each of some ascending positions, writes how many values end before it. It reads up to 32
 * bytes past the last, and needs a CPU on which joining pays. */
void exd_count_varints_before(const uint8_t *bytes, const size_t *positions, size_t count,
                              size_t *out);

/* Whether a segment of more than EXD_MAX_VARINT_SIZE bytes has a varint longer than that. */
bool exd_has_overlong_varint(exd_span segment);

/* Whether the last varint is whole, and none has more bytes than it may. */
static inline bool exd_are_varints(exd_span segment) {
    if (segment.size > 0 && segment.data[segment.size - 1] >= 0x80) return false;
    return segment.size <= EXD_MAX_VARINT_SIZE || !exd_has_overlong_varint(segment);
}

/* Joins the low seven bits of each byte. */
static inline uint64_t exd_join_septets(uint64_t word) {
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
}

/* The same, in one instruction if exd_cpu_has_fast_pext(). As assembly, it needs no second build
 * of its caller. */
static EXD_INLINE uint64_t exd_join_septets_with(bool has_fast_pext, uint64_t word) {
#ifdef __x86_64__
    if (has_fast_pext) {
        __asm__ volatile("pext %1, %0, %0" : "+r"(word) : "rm"(~EXD_HIGH_BITS));
        return word;
    }
#endif
    (void)has_fast_pext;
    return exd_join_septets(word);
}

/* The value of a varint that is known to take the `size` bytes, 1 to 10, before `end`. */
static inline int64_t exd_varint_before(const uint8_t *end, size_t size) {
    if (size <= 8) return (int64_t)exd_join_septets(exd_load64(end - 8) >> (64 - 8 * size));
    const uint8_t *start = end - size;
    const uint64_t top = (start[8] & 0x7fU) | (size == 10 ? (uint64_t)start[9] << 7 : 0);
    return (int64_t)(exd_join_septets(exd_load64(start)) | top << 56);
}

/* Padding such as -1 or -100 takes 10 bytes for each value, and is cheaper to compare than to read.
 * Takes such repeats from the front of a segment, if it has some, and returns their count. */
static EXD_INLINE size_t exd_take_padding(exd_span *segment, int64_t *out) {
    enum { SIZE = EXD_MAX_VARINT_SIZE, GROUP = 4 };
    const uint8_t *const first = segment->data;
    if (segment->size < SIZE * (GROUP + 1) || (~exd_load64(first) & EXD_HIGH_BITS) ||
        first[8] < 0x80 || first[9] >= 0x80)
        return 0;
    const int64_t value = exd_varint_before(first + SIZE, SIZE);
    size_t count = 0;
    for (; segment->size >= SIZE * (GROUP + 1);
         count += GROUP, exd_span_advance(segment, SIZE * GROUP)) {
        uint64_t difference = 0;
        for (size_t at = 0; at < SIZE * GROUP; at += 8)
            difference |= exd_load64(segment->data + at) ^ exd_load64(segment->data + at + SIZE);
        if (difference) break;
        for (size_t i = 0; i < GROUP; i++) out[count + i] = value;
    }
    while (count > 0 && segment->size >= SIZE && memcmp(segment->data, first, SIZE) == 0) {
        out[count++] = value;
        exd_span_advance(segment, SIZE);
    }
    return count;
}

/* A reader for a segment of 1 to 8 bytes. */
static EXD_INLINE size_t exd_read_varint_word(exd_span segment, int64_t *out) {
    const uint8_t *end = segment.data + segment.size;
    if (end[-1] >= 0x80) return EXD_BAD_VARINTS;
    uint64_t word = exd_load64(end - 8) >> (64 - 8 * segment.size);
    if (!(word & EXD_HIGH_BITS)) {
        for (size_t i = 0; i < 8; i++) out[i] = (uint8_t)(word >> (8 * i));
        return segment.size;
    }
    size_t count = 0;
    for (size_t bits_left = 8 * segment.size; bits_left > 0; count++) {
        const uint64_t stops = ~word & EXD_HIGH_BITS;
        const unsigned last_bit = (unsigned)__builtin_ctzll(stops);
        out[count] = (int64_t)exd_join_septets(word & (stops ^ (stops - 1)));
        word = word >> last_bit >> 1;
        bits_left -= last_bit + 1;
    }
    return count;
}

#endif
