/* Sorts by a whole number in linear time. It is a radix sort, since qsort() would take as long for
 * one item as decoding a small record does. */
#ifndef EXD_BASE_INDEX_SORT_H
#define EXD_BASE_INDEX_SORT_H

#include <stddef.h>
#include <stdint.h>

/* An index, and its position in some list. */
typedef struct exd_placed_index {
    uint64_t index;
    size_t position;
} exd_placed_index;

/* A stable sort by index. Both arrays have `count` items, and it returns the one that is sorted. */
exd_placed_index *exd_sort_indices(exd_placed_index *items, exd_placed_index *spare, size_t count);

#endif
