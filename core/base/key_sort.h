/* Sorts the keys of a record, as exd_span_compare() orders them. It does that several times as fast
 * as qsort(), which would take most of the time of printing or encoding the record. */
#ifndef EXD_BASE_KEY_SORT_H
#define EXD_BASE_KEY_SORT_H

#include "base/span.h"

typedef struct exd_sort_item {
    exd_span key;
    size_t index;  /* The caller's own. */
    uint64_t rank; /* Items are ordered by this first. Sorting overwrites it. */
} exd_sort_item;

/* The sort is stable. `items` has room for twice `count`, and the second half is scratch. Returns
 * whether any two items of one rank have the same key. */
bool exd_sort_keys(exd_sort_item *items, size_t count);

#endif
