/* The vector reader of varints. Short values, of up to 4 bytes, are read in one pass: each group of
 * 8 bytes gives the values that end in it. Where there are longer ones, a window takes two passes:
 * list where each value ends, then decode four values at a time. Nothing branches on a value's
 * length, and no value waits for the one before it. Only the primitives differ between AVX2 and
 * NEON. */
#include <pthread.h>

#include "base/compiler.h"
#include "base/size.h"
#include "wire/varints.h"

#if defined(__x86_64__) || defined(__aarch64__)

/* The second pass over a window waits for the stores of the first, so windows are large. */
enum { GROUP = 8, BLOCK = 32, WINDOW = 32 * BLOCK };

/* Where the values that end in a group do so. Narrower numbers would be stored across alignment
 * boundaries, which is slow on AMD. */
typedef uint32_t group_ends __attribute__((vector_size(GROUP * sizeof(uint32_t))));

#ifdef __x86_64__
#include <immintrin.h>
#define VECTOR EXD_AVX2

/* A bit for each byte of a block that ends a value. */
VECTOR static inline uint32_t find_stops(const uint8_t *block) {
    return ~(uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const void *)block));
}

/* A block of one-byte values. */
VECTOR static inline void widen_block(const uint8_t *block, int64_t *out) {
    for (size_t i = 0; i < BLOCK; i += 4)
        _mm256_storeu_si256((void *)(out + i), _mm256_cvtepu8_epi64(_mm_loadu_si32(block + i)));
}

VECTOR static inline __m256i word_before(const uint8_t *end) {
    return _mm256_broadcastq_epi64(_mm_loadu_si64(end - 8));
}

VECTOR static inline __m256i words_before(const uint8_t *window, const uint32_t *ends) {
    return _mm256_blend_epi32(
        _mm256_blend_epi32(word_before(window + ends[0]), word_before(window + ends[1]), 0x0c),
        _mm256_blend_epi32(word_before(window + ends[2]), word_before(window + ends[3]), 0xc0),
        0xf0);
}

/* For the four values between five ends, how many bits each is short of a word. */
VECTOR static inline __m256i spare_bits(const uint32_t *ends) {
    const __m128i sizes = _mm_sub_epi32(_mm_loadu_si128((const void *)(ends + 1)),
                                        _mm_loadu_si128((const void *)ends));
    return _mm256_sub_epi64(_mm256_set1_epi64x(64),
                            _mm256_slli_epi64(_mm256_cvtepu32_epi64(sizes), 3));
}

VECTOR static inline bool any_is_negative(__m256i numbers) {
    return _mm256_movemask_pd(_mm256_castsi256_pd(numbers));
}

/* Septets join into 14 bits and then 28, each pair by a multiply and add. */
VECTOR static inline __m256i join_four_septets(__m256i lanes) {
    lanes = _mm256_and_si256(lanes, _mm256_set1_epi8(0x7f));
    lanes = _mm256_maddubs_epi16(_mm256_set1_epi16((short)(1 | 1U << 15)), lanes);
    return _mm256_madd_epi16(lanes, _mm256_set1_epi32(1 | 1 << 30));
}

VECTOR static inline __m256i join_septets(__m256i words) {
    words = join_four_septets(words);
    return _mm256_or_si256(_mm256_blend_epi32(words, _mm256_setzero_si256(), 0xaa),
                           _mm256_slli_epi64(_mm256_srli_epi64(words, 32), 28));
}

/* The lane of each value of a group. Unpacking works within each half of a vector. */
static const size_t lane_of_value[GROUP] = {0, 1, 4, 5, 2, 3, 6, 7};

/* Writes 8 values: the short ones that end in the group before `group_end`, and then some that mean
 * nothing. `shuffle` gives each lane the 4 bytes that end with its value. The lane then shifts out
 * those up to the stop of the value before. */
VECTOR static inline void read_group(const uint8_t *group_end, const uint32_t *shuffle,
                                     int64_t *out) {
    const __m256i lanes = _mm256_shuffle_epi8(
        _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)(group_end - 2 * GROUP))),
        _mm256_loadu_si256((const void *)shuffle));
    /* As a float, a number of n bits has the exponent 126 + n. */
    const __m256 earlier =
        _mm256_cvtepi32_ps(_mm256_andnot_si256(lanes, _mm256_set1_epi32(0x808080)));
    const __m256i shifts = _mm256_subs_epu16(_mm256_srli_epi32(_mm256_castps_si256(earlier), 23),
                                             _mm256_set1_epi32(126));
    const __m256i values = join_four_septets(_mm256_srlv_epi32(lanes, shifts));
    _mm256_storeu_si256((void *)out, _mm256_unpacklo_epi32(values, _mm256_setzero_si256()));
    _mm256_storeu_si256((void *)(out + 4), _mm256_unpackhi_epi32(values, _mm256_setzero_si256()));
}

/* The four values between five ends. Declines if one takes more than 8 bytes. */
VECTOR static inline bool read_four(const uint8_t *window, const uint32_t *ends, int64_t *out) {
    const __m256i spare = spare_bits(ends);
    if (any_is_negative(spare)) return false;
    const __m256i words = _mm256_srlv_epi64(words_before(window, ends + 1), spare);
    _mm256_storeu_si256((void *)out, join_septets(words));
    return true;
}

/* The same for up to 10 bytes, from a second word that ends two bytes earlier. A shift by a count
 * that is negative or too large gives 0, so each term holds only for the sizes that it suits. */
VECTOR static inline bool read_four_long(const uint8_t *window, const uint32_t *ends,
                                         int64_t *out) {
    const __m256i spare = spare_bits(ends);
    const __m256i early_spare = _mm256_add_epi64(spare, _mm256_set1_epi64x(16));
    if (any_is_negative(early_spare)) return false;
    const __m256i late = words_before(window, ends + 1);
    const __m256i words = _mm256_or_si256(
        _mm256_srlv_epi64(words_before(window - 2, ends + 1), early_spare),
        _mm256_or_si256(_mm256_srlv_epi64(late, spare),
                        _mm256_sllv_epi64(late, _mm256_sub_epi64(_mm256_setzero_si256(), spare))));
    /* Byte 9 gives seven more bits, and if it continues, byte 10 gives the last. */
    const __m256i rest = _mm256_srlv_epi64(late, _mm256_add_epi64(spare, _mm256_set1_epi64x(64)));
    const __m256i top = _mm256_and_si256(
        rest, _mm256_or_si256(_mm256_srli_epi64(rest, 1), _mm256_set1_epi64x(0x7f)));
    _mm256_storeu_si256((void *)out,
                        _mm256_or_si256(join_septets(words), _mm256_slli_epi64(top, 56)));
    return true;
}

#else
#include <arm_neon.h>
#define VECTOR

static inline uint32_t find_stops(const uint8_t *block) {
    const uint8x16_t bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    const uint8x16_t low = vandq_u8(vcltq_u8(vld1q_u8(block), vdupq_n_u8(0x80)), bits);
    const uint8x16_t high = vandq_u8(vcltq_u8(vld1q_u8(block + 16), vdupq_n_u8(0x80)), bits);
    uint8x16_t sums = vpaddq_u8(low, high);
    sums = vpaddq_u8(sums, sums);
    return vgetq_lane_u32(vreinterpretq_u32_u8(vpaddq_u8(sums, sums)), 0);
}

static inline void widen_four(uint32x4_t values, int64_t *out) {
    vst1q_s64(out, vreinterpretq_s64_u64(vmovl_u32(vget_low_u32(values))));
    vst1q_s64(out + 2, vreinterpretq_s64_u64(vmovl_high_u32(values)));
}

static inline void widen_block(const uint8_t *block, int64_t *out) {
    for (size_t i = 0; i < BLOCK; i += 8) {
        const uint16x8_t values = vmovl_u8(vld1_u8(block + i));
        widen_four(vmovl_u16(vget_low_u16(values)), out + i);
        widen_four(vmovl_high_u16(values), out + i + 4);
    }
}

static inline uint64x2_t words_before(const uint8_t *window, const uint32_t *ends) {
    return vreinterpretq_u64_u8(
        vcombine_u8(vld1_u8(window + ends[0] - 8), vld1_u8(window + ends[1] - 8)));
}

/* For the two values between three ends, how many bits each has beyond a word. A shift by a
 * negative count goes right, and one by 64 or more gives 0. */
static inline int64x2_t excess_bits(const uint32_t *ends) {
    return (int64x2_t){ends[1] - ends[0], ends[2] - ends[1]} * 8 - 64;
}

/* Septets join into 14 bits and then 28, each pair by a shift and insert. */
static inline uint32x4_t join_four_septets(uint32x4_t lanes) {
    const uint16x8_t by7 = vreinterpretq_u16_u32(vandq_u32(lanes, vdupq_n_u32(0x7f7f7f7f)));
    const uint32x4_t by14 = vreinterpretq_u32_u16(vsliq_n_u16(by7, vshrq_n_u16(by7, 8), 7));
    return vsliq_n_u32(by14, vshrq_n_u32(by14, 16), 14);
}

static inline uint64x2_t join_septets(uint64x2_t words) {
    const uint64x2_t by28 = vreinterpretq_u64_u32(join_four_septets(vreinterpretq_u32_u64(words)));
    return vsliq_n_u64(by28, vshrq_n_u64(by28, 32), 28);
}

static const size_t lane_of_value[GROUP] = {0, 1, 2, 3, 4, 5, 6, 7};

static inline void read_group(const uint8_t *group_end, const uint32_t *shuffle, int64_t *out) {
    const uint8x16_t bytes = vld1q_u8(group_end - 2 * GROUP);
    for (size_t i = 0; i < GROUP; i += 4) {
        const uint32x4_t lanes =
            vreinterpretq_u32_u8(vqtbl1q_u8(bytes, vreinterpretq_u8_u32(vld1q_u32(shuffle + i))));
        const uint32x4_t earlier = vbicq_u32(vdupq_n_u32(0x808080), lanes);
        const int32x4_t shifts =
            vsubq_s32(vreinterpretq_s32_u32(vclzq_u32(earlier)), vdupq_n_s32(32));
        widen_four(join_four_septets(vshlq_u32(lanes, shifts)), out + i);
    }
}

static inline bool read_four(const uint8_t *window, const uint32_t *ends, int64_t *out) {
    for (size_t i = 0; i < 4; i += 2) {
        const int64x2_t excess = excess_bits(ends + i);
        if (excess[0] > 0 || excess[1] > 0) return false;
        const uint64x2_t words = vshlq_u64(words_before(window, ends + i + 1), excess);
        vst1q_s64(out + i, vreinterpretq_s64_u64(join_septets(words)));
    }
    return true;
}

static inline bool read_four_long(const uint8_t *window, const uint32_t *ends, int64_t *out) {
    for (size_t i = 0; i < 4; i += 2) {
        const int64x2_t excess = excess_bits(ends + i);
        if (excess[0] > 16 || excess[1] > 16) return false;
        const uint64x2_t late = words_before(window, ends + i + 1);
        const uint64x2_t early = words_before(window - 2, ends + i + 1);
        const uint64x2_t words = vorrq_u64(vshlq_u64(early, vsubq_s64(excess, vdupq_n_s64(16))),
                                           vshlq_u64(late, excess));
        const uint64x2_t rest = vshlq_u64(late, vsubq_s64(excess, vdupq_n_s64(64)));
        const uint64x2_t top = vandq_u64(rest, vorrq_u64(vshrq_n_u64(rest, 1), vdupq_n_u64(0x7f)));
        vst1q_s64(out + i, vreinterpretq_s64_u64(vsliq_n_u64(join_septets(words), top, 56)));
    }
    return true;
}
#endif

/* For each pattern of stops in a group. */
static group_ends ends_of_stops[1 << GROUP];
static _Alignas(BLOCK) uint32_t shuffle_of_stops[1 << GROUP][GROUP];

static void tabulate_stops(void) {
    /* Of 16 bytes that end with a group, these 4 end where the group starts. */
    const uint32_t before_group = 0x07060504;
    for (unsigned stops = 0; stops < 1 << GROUP; stops++) {
        for (unsigned left = stops, value = 0; left; left &= left - 1, value++) {
            const uint32_t end = (uint32_t)__builtin_ctz(left) + 1;
            ends_of_stops[stops][value] = end;
            shuffle_of_stops[stops][lane_of_value[value]] = before_group + end * 0x01010101;
        }
    }
}

/* The stops of the block at `at`. The last block is loaded so that it ends with the segment. */
VECTOR static inline uint32_t stops_at(exd_span segment, size_t at) {
    const size_t left = segment.size - at;
    if (left >= BLOCK) return find_stops(segment.data + at);
    return find_stops(segment.data + segment.size - BLOCK) >> (BLOCK - left);
}

/* ---- Short values ---- */

/* Whether a value of 5 bytes or more reaches into the `size` bytes that have these stops. */
static inline bool has_long_value(uint32_t stops_before, uint32_t stops, size_t size) {
    uint64_t any_stop = (uint64_t)stops << 3 | stops_before >> (BLOCK - 3);
    any_stop |= any_stop >> 1;
    any_stop |= any_stop >> 2; /* In the 4 bytes that end with each. */
    return ~any_stop << (64 - size) != 0;
}

/* Reads the values that end in a block of `size` bytes, and returns where the next belongs. A group
 * that would pass the block's end is moved back. */
VECTOR static EXD_INLINE int64_t *read_block(const uint8_t *block, size_t size, uint32_t stops,
                                             int64_t *out) {
    for (size_t at = 0; at < BLOCK; at += GROUP) {
        const size_t end = exd_size_min(at + GROUP, size);
        const size_t own = (uint8_t)((uint64_t)(stops >> at) << (at + GROUP - end));
        read_group(block + end, shuffle_of_stops[own], out);
        out += __builtin_popcountll(own);
    }
    return out;
}

/* Takes values from the front of a segment until a long one is near, and returns their count. The
 * segment ends with a stop. */
VECTOR static inline size_t take_short_values(exd_span *segment, int64_t *out) {
    const uint8_t *const data = segment->data;
    const size_t size = segment->size;
    /* The first value is found as the others are, by the stop before it. */
    if (size < GROUP || data[-1] >= 0x80) return 0;
    const int64_t *const first = out;
    uint32_t before = UINT32_MAX;
    size_t at = 0;
    for (; size - at > BLOCK; at += BLOCK) {
        const uint32_t stops = find_stops(data + at);
        if (stops == UINT32_MAX && before >> (BLOCK - 1)) {
            widen_block(data + at, out);
            out += BLOCK;
        } else if (has_long_value(before, stops, BLOCK)) {
            break;
        } else {
            out = read_block(data + at, BLOCK, stops, out);
        }
        before = stops;
    }
    const uint32_t stops = stops_at(*segment, at);
    if (size - at <= BLOCK && !has_long_value(before, stops, size - at)) {
        out = read_block(data + at, size - at, stops, out);
        exd_span_advance(segment, size);
    } else {
        exd_span_advance(segment, at - (size_t)__builtin_clz(before));
    }
    return (size_t)(out - first);
}

/* ---- Values of any length ---- */

/* Lists the ends of the values in the first window of `segment`, and returns their count. */
VECTOR static inline size_t list_ends(exd_span segment, size_t window, uint32_t *ends) {
    const size_t size = exd_size_min(segment.size, window);
    group_ends group_start = {0};
    size_t count = 0;
    for (size_t at = 0; at < size; at += BLOCK) {
        uint32_t stops = stops_at(segment, at);
        if (stops == UINT32_MAX && count > 0) break; /* widen_block() does those faster. */
        for (size_t i = 0; i < BLOCK; i += GROUP, stops >>= GROUP, group_start += GROUP) {
            const size_t own = (uint8_t)stops;
            const group_ends listed = ends_of_stops[own] + group_start;
            memcpy(ends + count, &listed, sizeof listed);
            count += (size_t)__builtin_popcountll(own);
        }
    }
    return count;
}

/* Reads the first window of `segment`, and takes it off. Returns the count, or EXD_BAD_VARINTS. */
VECTOR static inline size_t read_window(exd_span *segment, size_t window, int64_t *out) {
    uint32_t ends[1 + WINDOW + GROUP];
    ends[0] = 0;
    const size_t count = list_ends(*segment, window, ends + 1);
    if (count == 0) return EXD_BAD_VARINTS;
    /* Values of no bytes complete the last four. */
    const uint32_t size = ends[count];
    for (size_t i = 1; i <= 4; i++) ends[count + i] = size;
    size_t i = 0;
    while (i < count && read_four(segment->data, ends + i, out + i)) i += 4;
    /* Where one value is long, more are likely, and going back would be a branch to mispredict. */
    for (; i < count; i += 4) {
        if (!read_four_long(segment->data, ends + i, out + i)) return EXD_BAD_VARINTS;
    }
    exd_span_advance(segment, size);
    return count;
}

VECTOR EXD_NOINLINE static size_t read_windows(exd_span segment, int64_t *out) {
    if (segment.data[segment.size - 1] >= 0x80) return EXD_BAD_VARINTS;
    const int64_t *const first = out;
    for (;;) {
        const size_t size = segment.size;
        out += take_short_values(&segment, out);
        if (segment.size == 0) break;
        /* After many short values, a long one is likely to be alone, or the start of padding. */
        const size_t window = size - segment.size > 4 * BLOCK ? 2 * BLOCK : WINDOW;
        size_t count = exd_take_padding(&segment, out);
        if (count == 0) count = read_window(&segment, window, out);
        if (count == EXD_BAD_VARINTS) return count;
        out += count;
    }
    return (size_t)(out - first);
}

VECTOR static size_t read_varints_vector(exd_span segment, int64_t *out) {
    if (segment.size - 1 < 8) return exd_read_varint_word(segment, out);
    /* With the 8 bytes in front of it, a segment must fill a block. */
    return segment.size < BLOCK - 8 ? exd_read_varints_portable(segment, out)
                                    : read_windows(segment, out);
}

VECTOR void exd_count_varints_before(const uint8_t *bytes, const size_t *positions, size_t count,
                                     size_t *out) {
    enum { BLOCKS = EXD_MOST_COUNTED_BYTES / BLOCK + 1 };
    uint32_t stops[BLOCKS], stops_before[BLOCKS], total = 0;
    for (size_t i = 0; i <= positions[count - 1] / BLOCK; i++) {
        stops[i] = find_stops(bytes + i * BLOCK);
        stops_before[i] = total;
        total += (uint32_t)__builtin_popcount(stops[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const size_t block = positions[i] / BLOCK;
        const uint32_t earlier = stops[block] & ~(UINT32_MAX << positions[i] % BLOCK);
        out[i] = stops_before[block] + (size_t)__builtin_popcount(earlier);
    }
}

exd_varint_reader exd_varint_reader_for(exd_cpu cpu) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (cpu == EXD_CPU_PORTABLE) return exd_read_varints_portable;
#ifdef __x86_64__
    if (cpu == EXD_CPU_AVX512) return exd_read_varints_avx512;
#endif
    pthread_once(&once, tabulate_stops);
    return read_varints_vector;
}

#else

void exd_count_varints_before(const uint8_t *bytes, const size_t *positions, size_t count,
                              size_t *out) {
    for (size_t i = 0; i < count; i++) out[i] = exd_count_varints((exd_span){bytes, positions[i]});
}

exd_varint_reader exd_varint_reader_for(exd_cpu cpu) {
    (void)cpu;
    return exd_read_varints_portable;
}

#endif
