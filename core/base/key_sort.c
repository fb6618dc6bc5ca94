/* Items are sorted by an integer rank. Those that tie are ranked again by the next few bytes of
 * their keys, so a prefix that keys share is read once, and not at each comparison. */
#include "base/key_sort.h"

/* A rank holds seven bytes of a key, and then how many of the key's bytes were left, up to 8. */
enum { RANK_BYTES = 7, GOES_ON = RANK_BYTES + 1 };

static uint64_t rank_of(exd_span key, size_t offset) {
    exd_span_advance(&key, offset);
    if (key.size >= GOES_ON) return __builtin_bswap64(exd_load64(key.data)) >> 8 << 8 | GOES_ON;
    return key.size > 0 ? __builtin_bswap64(exd_load_short(key)) | key.size : 0;
}

/* Merges the two halves from both ends at once. Each end takes half of the items, so neither can
 * run out, and no branch depends on the ranks. */
static void merge(const exd_sort_item *from, size_t count, exd_sort_item *to) {
    size_t left = 0, right = count / 2, left_end = right, right_end = count;
    for (size_t i = 0; i < count / 2; i++) {
        const size_t takes_right = from[right].rank < from[left].rank;
        to[i] = from[left + ((right - left) & -takes_right)];
        right += takes_right;
        left += 1 - takes_right;

        const size_t takes_left = from[right_end - 1].rank < from[left_end - 1].rank;
        to[count - 1 - i] = from[right_end - 1 + ((left_end - right_end) & -takes_left)];
        left_end -= takes_left;
        right_end -= 1 - takes_left;
    }
    if (count % 2) to[count / 2] = from[left < left_end ? left : right];
}

/* Both arrays start with the same items, and `to` ends with them in order. */
static void merge_sort(exd_sort_item *from, size_t count, exd_sort_item *to) {
    const size_t half = count / 2;
    if (half > 1) merge_sort(to, half, from);
    if (count - half > 1) merge_sort(to + half, count - half, from + half);
    merge(from, count, to);
}

static void sort_by_rank(exd_sort_item *items, size_t count, exd_sort_item *scratch) {
    size_t sorted = 1;
    while (sorted < count && items[sorted - 1].rank <= items[sorted].rank) sorted++;
    if (sorted < count) merge_sort(memcpy(scratch, items, count * sizeof *items), count, items);
}

static size_t end_of_tie(const exd_sort_item *items, size_t begin, size_t count) {
    size_t end = begin + 1;
    while (end < count && items[end].rank == items[begin].rank) end++;
    return end;
}

/* The keys are equal before `offset`. A tie among most of the items is settled by the loop, so the
 * depth of the recursion is logarithmic. */
static bool sort_by_key(exd_sort_item *items, size_t count, size_t offset, exd_sort_item *scratch) {
    bool has_duplicate = false;
    for (; count > 1; offset += RANK_BYTES) {
        for (size_t i = 0; i < count; i++) items[i].rank = rank_of(items[i].key, offset);
        sort_by_rank(items, count, scratch);
        size_t large_begin = 0, large_count = 0;
        for (size_t begin = 0, end; begin < count; begin = end) {
            end = end_of_tie(items, begin, count);
            if (end - begin == 1) continue;
            if ((uint8_t)items[begin].rank != GOES_ON) {
                has_duplicate = true;
            } else if (end - begin > count / 2) {
                large_begin = begin;
                large_count = end - begin;
            } else {
                has_duplicate |=
                    sort_by_key(items + begin, end - begin, offset + RANK_BYTES, scratch);
            }
        }
        items += large_begin;
        count = large_count;
    }
    return has_duplicate;
}

bool exd_sort_keys(exd_sort_item *items, size_t count) {
    if (count < 2) return false;
    exd_sort_item *scratch = items + count;
    bool has_duplicate = false;
    sort_by_rank(items, count, scratch);
    for (size_t begin = 0, end; begin < count; begin = end) {
        end = end_of_tie(items, begin, count);
        has_duplicate |= sort_by_key(items + begin, end - begin, 0, scratch);
    }
    return has_duplicate;
}
