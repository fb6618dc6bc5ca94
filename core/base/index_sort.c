#include "base/index_sort.h"

#include <stdbool.h>

exd_placed_index *exd_sort_indices(exd_placed_index *items, exd_placed_index *spare, size_t count) {
    uint64_t all_bits = 0;
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        all_bits |= items[i].index;
        is_sorted = is_sorted && (i == 0 || items[i - 1].index <= items[i].index);
    }
    for (unsigned shift = 0; !is_sorted && shift < 64 && all_bits >> shift; shift += 8) {
        size_t starts[256 + 1] = {0};
        for (size_t i = 0; i < count; i++) starts[(items[i].index >> shift & 255) + 1]++;
        for (size_t digit = 1; digit < 256; digit++) starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[items[i].index >> shift & 255]++] = items[i];
        exd_placed_index *sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}
