/* The fast path for numbers that are not packed, as writers with a proto2 schema leave them. */
#include "decode/fast/fill.h"

enum { FLOAT_TAG = 1 << 3 | EXD_WIRE_FIXED32, INT64_TAG = 1 << 3 | EXD_WIRE_VARINT };

static size_t take_floats(exd_span *list, uint8_t *out) {
    exd_span rest = *list;
    size_t count = 0;
    for (; rest.size > sizeof(float) && rest.data[0] == FLOAT_TAG; count++) {
        memcpy(out + count * sizeof(float), rest.data + 1, sizeof(float));
        exd_span_advance(&rest, 1 + sizeof(float));
    }
    *list = rest;
    return count;
}

/* Takes a varint with no branch on its size, if it has 8 bytes at most and a word can be loaded. */
static EXD_INLINE bool take_varint(exd_span *bytes, const uint8_t *record_end, uint64_t *value) {
    const uint64_t word = record_end - bytes->data >= 8 ? exd_load64(bytes->data) : UINT64_MAX;
    const uint64_t stops = ~word & EXD_HIGH_BITS;
    if (EXD_LIKELY(stops)) {
        const size_t size = (unsigned)__builtin_ctzll(stops) / 8 + 1;
        if (size > bytes->size) return false;
        *value = exd_join_septets(word & (stops ^ (stops - 1)));
        exd_span_advance(bytes, size);
        return true;
    }
    exd_span rest = *bytes; /* A copy, so that the caller's can stay in registers. */
    if (exd_take_varint(&rest, value)) return false;
    *bytes = rest;
    return true;
}

static size_t take_int64s(exd_span *list, const uint8_t *record_end, uint64_t *out) {
    exd_span rest = *list;
    size_t count = 0;
    for (; rest.size > 1 && rest.data[0] == INT64_TAG; count++) {
        exd_span after_tag = {rest.data + 1, rest.size - 1};
        if (!take_varint(&after_tag, record_end, &out[count])) break;
        rest = after_tag;
    }
    *list = rest;
    return count;
}

size_t exd_take_unpacked(exd_stored_type type, exd_span *list, const uint8_t *record_end,
                         uint8_t *out) {
    return type == EXD_STORED_FLOAT ? take_floats(list, out)
                                    : take_int64s(list, record_end, (uint64_t *)(void *)out);
}
