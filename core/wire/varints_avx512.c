/* The AVX-512 reader of varints. It loads a window of 64 bytes, the last one under a mask; lists
 * where the values start with one instruction; and spreads eight of them over 64-bit lanes with
 * another. */
#include "wire/varints.h"

#if defined(__x86_64__)
#ifndef SIMDE_ENABLE_NATIVE_ALIASES /* The tests also build this file on emulated instructions. */
#include <immintrin.h>
#endif

/* A value that starts in the first STRIDE bytes of a window ends in it. Stepping by that much, no
 * window waits to learn where the last value of the one before it ended. */
enum { WINDOW = 64, STRIDE = WINDOW - EXD_MAX_VARINT_SIZE + 1, LANES = 8 };

/* Truth tables for _mm512_ternarylogic_epi64(), which are written as expressions of these. */
enum { A = 0xf0, B = 0xcc, C = 0xaa };

#define EACH_BYTE(n) (0x0101010101010101 * (n))
#define BYTES_FROM(n) (0x0706050403020100 + EACH_BYTE(n))

/* A bit for each byte at which eight set bits start. */
static inline uint64_t runs_of_eight(uint64_t bits) {
    bits &= bits >> 1;
    bits &= bits >> 2;
    return bits & bits >> 4;
}

/* Each lane starts with a value. `stops` has the top bit of each byte that ends one. */
EXD_AVX512 static inline __m512i join_septets(__m512i lanes, __m512i stops) {
    const __m512i before_stop = _mm512_sub_epi64(stops, _mm512_set1_epi64(1));
    lanes = _mm512_ternarylogic_epi64(lanes, before_stop, _mm512_set1_epi8(0x7f), A & B & C);
    /* Groups of 7 bits join into 14 and 28, each pair by a multiply and add, and then into 56. */
    lanes = _mm512_maddubs_epi16(_mm512_set1_epi16((short)(1 | 1U << 15)), lanes);
    lanes = _mm512_madd_epi16(lanes, _mm512_set1_epi32(1 | 1 << 30));
    return _mm512_ternarylogic_epi64(_mm512_set1_epi64(0x0fffffff), lanes,
                                     _mm512_srli_epi64(lanes, 4), (A & B) | (~A & C));
}

/* The eight values that start at the positions in the first bytes of the lanes. */
EXD_AVX512 static EXD_INLINE __m512i read_eight(__m512i bytes, __m512i positions, bool has_long) {
    const __m512i lanes = _mm512_permutexvar_epi8(positions, bytes);
    const __m512i stops = _mm512_andnot_si512(lanes, _mm512_set1_epi8((char)0x80));
    const __m512i values = join_septets(lanes, stops);
    if (!has_long) return values;

    /* Byte 9 gives seven more bits, and if it continues, byte 10 gives the last. */
    const __m512i rest =
        _mm512_permutexvar_epi8(_mm512_add_epi8(positions, _mm512_set1_epi8(8)), bytes);
    const __m512i top = _mm512_ternarylogic_epi64(rest, _mm512_srli_epi64(rest, 1),
                                                  _mm512_set1_epi64(0x7f), A & (B | C));
    return _mm512_mask_or_epi64(values, _mm512_testn_epi64_mask(stops, stops), values,
                                _mm512_slli_epi64(top, 56));
}

/* Reads the values that start at the bits of `starts`, and returns their count. */
EXD_AVX512 static EXD_INLINE size_t read_window(__m512i bytes, uint64_t starts, bool has_long,
                                                int64_t *out) {
    const __m512i byte_numbers =
        _mm512_set_epi64(BYTES_FROM(56), BYTES_FROM(48), BYTES_FROM(40), BYTES_FROM(32),
                         BYTES_FROM(24), BYTES_FROM(16), BYTES_FROM(8), BYTES_FROM(0));
    const __m512i listed = _mm512_maskz_compress_epi8(starts, byte_numbers);
    const size_t count = (size_t)__builtin_popcountll(starts);
    __m512i value_numbers = _mm512_set_epi64(EACH_BYTE(7), EACH_BYTE(6), EACH_BYTE(5), EACH_BYTE(4),
                                             EACH_BYTE(3), EACH_BYTE(2), EACH_BYTE(1), 0);
    size_t done = 0;
    do {
        const __m512i positions = _mm512_add_epi8(_mm512_permutexvar_epi8(value_numbers, listed),
                                                  _mm512_set1_epi64(BYTES_FROM(0)));
        _mm512_storeu_si512(out + done, read_eight(bytes, positions, has_long));
        value_numbers = _mm512_add_epi8(value_numbers, _mm512_set1_epi8(LANES));
        done += LANES;
    } while (done < count);
    return count;
}

/* Takes the padding that begins at a window's first start, if all its values have 10 bytes. */
static EXD_INLINE size_t take_padding(exd_span *segment, uint64_t starts, int64_t *out) {
    const uint64_t every_tenth = 0x1004010040100401;
    if (EXD_LIKELY(starts != (starts & -starts) * every_tenth) || !starts) return 0;
    exd_span rest = *segment;
    exd_span_advance(&rest, (size_t)__builtin_ctzll(starts));
    const size_t count = exd_take_padding(&rest, out);
    if (count > 0) *segment = rest;
    return count;
}

/* A window of one-byte values. */
EXD_AVX512 static inline void widen_window(const uint8_t *window, int64_t *out) {
    for (size_t i = 0; i < WINDOW; i += LANES)
        _mm512_storeu_si512(out + i, _mm512_cvtepu8_epi64(_mm_loadu_si64(window + i)));
}

EXD_AVX512 size_t exd_read_varints_avx512(exd_span segment, int64_t *out) {
    if (segment.size - 1 < 8) return exd_read_varint_word(segment, out);
    if (segment.size > 0 && segment.data[segment.size - 1] >= 0x80) return EXD_BAD_VARINTS;
    size_t count = 0;
    uint64_t starts_at_once = true;
    uint64_t too_long = 0;
    while (segment.size > WINDOW) {
        const __m512i bytes = _mm512_loadu_si512(segment.data);
        const uint64_t continues = _mm512_movepi8_mask(bytes);
        if (!continues && starts_at_once) {
            widen_window(segment.data, out + count);
            count += WINDOW;
            exd_span_advance(&segment, WINDOW);
            continue;
        }
        const uint64_t starts = ~continues << 1 | starts_at_once;
        const uint64_t own = starts & ((UINT64_C(1) << STRIDE) - 1);
        const uint64_t long_ones = runs_of_eight(continues);
        const size_t repeats = long_ones ? take_padding(&segment, starts, out + count) : 0;
        if (repeats > 0) {
            count += repeats;
            starts_at_once = true;
            continue;
        }
        too_long |= long_ones & long_ones >> 2;
        count += long_ones ? read_window(bytes, own, true, out + count)
                           : read_window(bytes, own, false, out + count);
        starts_at_once = starts >> STRIDE & 1;
        exd_span_advance(&segment, STRIDE);
    }

    const uint64_t in_segment = _bzhi_u64(UINT64_MAX, (unsigned)segment.size);
    const __m512i bytes = _mm512_maskz_loadu_epi8(in_segment, segment.data);
    const uint64_t continues = _mm512_movepi8_mask(bytes);
    const uint64_t long_ones = runs_of_eight(continues);
    too_long |= long_ones & long_ones >> 2;
    count += read_window(bytes, (~continues << 1 | starts_at_once) & in_segment, true, out + count);
    return too_long ? EXD_BAD_VARINTS : count;
}

#endif
