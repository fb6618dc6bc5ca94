/* The loops that store at addresses which depend on the numbers take a group at a time, and load
 * all of it before they store any. A load waits until the addresses of earlier stores are known, on
 * machines that disable speculative store bypass. */
#include "stats/number.h"

enum { FEW = 24, GROUP = 8, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, MAX_PASSES = 3 };

static void sort_by_insertion(int64_t *numbers, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const int64_t number = numbers[i];
        size_t at = i;
        for (; at > 0 && numbers[at - 1] > number; at--) numbers[at] = numbers[at - 1];
        numbers[at] = number;
    }
}

exd_number_range exd_range_of(const int64_t *numbers, size_t count) {
    exd_number_range range = {.min = numbers[count - 1], .max = numbers[count - 1]};
    for (size_t i = 1; i < count; i += 2) {
        const int64_t a = numbers[i - 1], b = numbers[i];
        const int64_t low = a < b ? a : b, high = a < b ? b : a;
        range.min = low < range.min ? low : range.min;
        range.max = high > range.max ? high : range.max;
    }
    return range;
}

size_t exd_count_at_most(const int64_t *sorted, size_t count, int64_t limit) {
    size_t low = 0;
    for (; count > 1; count -= count / 2) low += sorted[low + count / 2] <= limit ? count / 2 : 0;
    return low + (count > 0 && sorted[low] <= limit);
}

size_t exd_find_runs(const int64_t *sorted, size_t count, uint16_t *ends) {
    size_t runs = 0, at = 0;
    for (; at + GROUP < count; at += GROUP) {
        if (sorted[at] == sorted[at + GROUP]) continue;
        bool is_last[GROUP];
        for (size_t i = 0; i < GROUP; i++) is_last[i] = sorted[at + i] != sorted[at + i + 1];
        for (size_t i = 0; i < GROUP; runs += is_last[i++]) ends[runs] = (uint16_t)(at + i + 1);
    }
    for (at++; at < count; at++) {
        ends[runs] = (uint16_t)at;
        runs += sorted[at - 1] != sorted[at];
    }
    ends[runs] = (uint16_t)count;
    return runs + 1;
}

/* ---- Radix sort ---- */

/* Numbers are sorted by their distance from `least`, from bit `shift` up. */
typedef struct radix {
    int64_t least;
    unsigned shift;
} radix;

static uint64_t key_of(int64_t number, radix by) {
    return ((uint64_t)number - (uint64_t)by.least) >> by.shift;
}

static EXD_INLINE void count_group(const int64_t *numbers, size_t count, radix by, size_t passes,
                                   uint32_t (*sizes)[DIGITS]) {
    uint64_t keys[GROUP];
    for (size_t i = 0; i < count; i++) keys[i] = key_of(numbers[i], by);
    for (size_t i = 0; i < count; i++) {
        for (size_t pass = 0; pass < passes; pass++)
            sizes[pass][keys[i] >> (pass * DIGIT_BITS) & (DIGITS - 1)]++;
    }
}

static EXD_INLINE void count_digits(const int64_t *numbers, size_t count, radix by, size_t passes,
                                    uint32_t (*sizes)[DIGITS]) {
    memset(sizes, 0, passes * sizeof *sizes);
    size_t at = 0;
    for (; at + GROUP <= count; at += GROUP) count_group(numbers + at, GROUP, by, passes, sizes);
    for (; at < count; at++) count_group(numbers + at, 1, by, passes, sizes);
}

static EXD_INLINE void scatter_group(const int64_t *from, size_t count, radix by, uint32_t *starts,
                                     int64_t *to) {
    uint32_t places[GROUP];
    for (size_t i = 0; i < count; i++) places[i] = key_of(from[i], by) & (DIGITS - 1);
    for (size_t i = 0; i < count; i++) places[i] = starts[places[i]]++;
    for (size_t i = 0; i < count; i++) to[places[i]] = from[i];
}

static void scatter(const int64_t *restrict from, size_t count, radix by, uint32_t *restrict sizes,
                    int64_t *restrict to) {
    for (uint32_t digit = 0, start = 0; digit < DIGITS; digit++) {
        const uint32_t size = sizes[digit];
        sizes[digit] = start;
        start += size;
    }
    size_t at = 0;
    for (; at + GROUP <= count; at += GROUP) scatter_group(from + at, GROUP, by, sizes, to);
    for (; at < count; at++) scatter_group(from + at, 1, by, sizes, to);
}

/* Sorts each run of numbers that have the same key, unless it is in order. */
static void sort_ties(int64_t *numbers, size_t count, radix by, int64_t *scratch) {
    for (size_t end = 1; end < count; end++) {
        if (EXD_LIKELY(numbers[end - 1] <= numbers[end])) continue;
        const uint64_t key = key_of(numbers[end], by);
        size_t start = end - 1;
        while (start > 0 && key_of(numbers[start - 1], by) == key) start--;
        while (end < count && key_of(numbers[end], by) == key) end++;
        exd_sort_numbers(numbers + start, end - start, scratch);
    }
}

/* Sorts by the top digits of the `bits` in which the numbers differ. That leaves few ties among a
 * few thousand numbers, and each level of recursion takes as many digits again. */
static EXD_INLINE void sort_by_digits(int64_t *numbers, size_t count, int64_t least, unsigned bits,
                                      unsigned passes, int64_t *scratch) {
    const radix by = {.least = least,
                      .shift = bits > passes * DIGIT_BITS ? bits - passes * DIGIT_BITS : 0};
    uint32_t sizes[MAX_PASSES][DIGITS];
    count_digits(numbers, count, by, passes, sizes);
    for (unsigned pass = 0; pass < passes; pass++) {
        const radix digit = {.least = least, .shift = by.shift + pass * DIGIT_BITS};
        scatter(pass % 2 ? scratch : numbers, count, digit, sizes[pass],
                pass % 2 ? numbers : scratch);
    }
    if (passes % 2) memcpy(numbers, scratch, count * sizeof *numbers);
    if (by.shift > 0) sort_ties(numbers, count, by, scratch);
}

static void fill(int64_t *numbers, size_t count, int64_t number) {
    for (size_t i = 0; i < count; i++) numbers[i] = number;
}

/* Numbers that differ in only one digit are written anew from their counts. */
static void sort_by_counting(int64_t *numbers, size_t count, exd_number_range range) {
    uint32_t sizes[1][DIGITS];
    count_digits(numbers, count, (radix){.least = range.min}, 1, sizes);
    for (int64_t digit = 0; digit <= range.max - range.min; numbers += sizes[0][digit++])
        fill(numbers, sizes[0][digit], range.min + digit);
}

EXD_NOINLINE static void sort_by_radix(int64_t *numbers, size_t count, int64_t *scratch) {
    const exd_number_range range = exd_range_of(numbers, count);
    if (range.min == range.max) return;
    const uint64_t width = key_of(range.max, (radix){.least = range.min});
    const unsigned bits = 64 - (unsigned)__builtin_clzll(width);
    if (bits <= DIGIT_BITS) {
        sort_by_counting(numbers, count, range);
    } else if (bits <= 2 * DIGIT_BITS || count < DIGITS) {
        sort_by_digits(numbers, count, range.min, bits, 2, scratch);
    } else {
        sort_by_digits(numbers, count, range.min, bits, MAX_PASSES, scratch);
    }
}

/* ---- Padding ---- */

static bool is_group_of(const int64_t *group, int64_t number) {
    if (group[GROUP - 1] != number) return false;
    int64_t difference = 0;
    for (size_t i = 0; i < GROUP; i++) difference |= group[i] ^ number;
    return difference == 0;
}

/* Padding and masks are long runs of one number, which a radix sort would count one by one. Finds
 * the first such number, removes its groups, and returns how many numbers are left. */
static size_t remove_padding(int64_t *numbers, size_t count, int64_t *padding) {
    size_t at = 0;
    while (at + GROUP <= count && !is_group_of(numbers + at, numbers[at])) at += GROUP;
    if (at + GROUP > count) return count;
    const int64_t number = *padding = numbers[at];
    size_t kept = at;
    for (; at + GROUP <= count; at += GROUP) {
        if (is_group_of(numbers + at, number)) continue;
        memcpy(numbers + kept, numbers + at, GROUP * sizeof *numbers);
        kept += GROUP;
    }
    while (at < count) numbers[kept++] = numbers[at++];
    return kept;
}

void exd_sort_numbers(int64_t *numbers, size_t count, int64_t *scratch) {
    if (count <= FEW) {
        sort_by_insertion(numbers, count);
        return;
    }
    int64_t padding = 0;
    const size_t kept = remove_padding(numbers, count, &padding);
    /* What is left may have padding of another number. */
    (kept <= count - count / 4 ? exd_sort_numbers : sort_by_radix)(numbers, kept, scratch);
    if (kept == count) return;
    const size_t below = exd_count_at_most(numbers, kept, padding);
    memmove(numbers + below + (count - kept), numbers + below, (kept - below) * sizeof *numbers);
    fill(numbers + below, count - kept, padding);
}
