#include "stats/quantiles.h"

#include "base/random.h"

enum { MAX_LEVELS = 64 }; /* The count fits a word. */
enum { GROUP = 8 };

/* A merge of two sorted lists from the back, so that it works in place. */
typedef struct merge {
    const int64_t *ours, *theirs; /* Past the items that are left. */
    int64_t *out;
} merge;

static EXD_INLINE int64_t choose(int64_t mask, int64_t if_set, int64_t if_clear) {
    return if_clear ^ ((if_set ^ if_clear) & mask);
}

/* Takes GROUP items, of which each list has more. No branch depends on them, and each is loaded a
 * step before it is compared. */
static EXD_INLINE void merge_group(merge *self) {
    int64_t ours = self->ours[-1], theirs = self->theirs[-1];
    for (size_t i = 0; i < GROUP; i++) {
        const int64_t is_ours = -(int64_t)(ours > theirs);
        const int64_t our_next = self->ours[-2], their_next = self->theirs[-2];
        *--self->out = ours > theirs ? ours : theirs;
        ours = choose(is_ours, our_next, ours);
        theirs = choose(is_ours, theirs, their_next);
        self->ours += is_ours;
        self->theirs += ~is_ours;
    }
}

static EXD_INLINE void move_group(merge *self, const int64_t **from) {
    int64_t group[GROUP];
    memcpy(group, *from -= GROUP, sizeof group);
    memcpy(self->out -= GROUP, group, sizeof group);
}

static bool merge_into(exd_number_array *level, const int64_t *added, size_t count) {
    if (!exd_array_reserve(level, count)) return false;
    int64_t *items = level->items;
    const size_t kept = exd_array_count(level);
    exd_array_set_count(level, kept + count);
    merge at = {.ours = items + kept, .theirs = added + count, .out = items + kept + count};
    while (at.ours - items > GROUP && at.theirs - added > GROUP) {
        if (at.ours[-GROUP] >= at.theirs[-1]) {
            move_group(&at, &at.ours);
        } else if (at.theirs[-GROUP] >= at.ours[-1]) {
            move_group(&at, &at.theirs);
        } else {
            merge_group(&at);
        }
    }
    while (at.ours > items && at.theirs > added)
        *--at.out = at.ours[-1] > at.theirs[-1] ? *--at.ours : *--at.theirs;
    memcpy(items, added, (size_t)(at.theirs - added) * sizeof *added);
    return true;
}

/* Moves one item of each pair to the front, and returns how many. An odd last one has no pair. */
static size_t halve(exd_number_array *level, uint64_t seed) {
    int64_t *items = level->items;
    const size_t pairs = exd_array_count(level) / 2;
    const size_t coin = exd_mix(seed ^ exd_mix((uint64_t)items[pairs])) & 1;
    for (size_t i = 0; i < pairs; i++) items[i] = items[2 * i + coin];
    return pairs;
}

static void drop_pairs(exd_number_array *level) {
    level->items[0] = level->items[exd_array_count(level) - 1];
    exd_array_set_count(level, exd_array_count(level) % 2);
}

static bool add_at(exd_quantiles *quantiles, size_t height, const int64_t *sorted, size_t count) {
    const exd_number_array empty = {.buffer.account = quantiles->levels.buffer.account};
    while (exd_array_count(&quantiles->levels) <= height) {
        if (!exd_array_push(&quantiles->levels, empty)) return false;
    }
    return count == 0 || merge_into(&quantiles->levels.items[height], sorted, count);
}

static bool compact(exd_quantiles *quantiles) {
    for (size_t height = 0; height < exd_array_count(&quantiles->levels); height++) {
        exd_number_array *level = &quantiles->levels.items[height];
        if (exd_array_count(level) < EXD_QUANTILE_LEVEL_SIZE) continue;
        const size_t count = halve(level, quantiles->count + height);
        if (!add_at(quantiles, height + 1, level->items, count)) return false;
        drop_pairs(&quantiles->levels.items[height]);
    }
    return true;
}

static void count_in(exd_quantiles *quantiles, uint64_t count, int64_t min, int64_t max) {
    if (quantiles->count == 0 || min < quantiles->min) quantiles->min = min;
    if (quantiles->count == 0 || max > quantiles->max) quantiles->max = max;
    quantiles->count += count;
}

bool exd_quantiles_add_sorted(exd_quantiles *quantiles, const int64_t *numbers, size_t count) {
    if (count == 0) return true;
    count_in(quantiles, count, numbers[0], numbers[count - 1]);
    return add_at(quantiles, 0, numbers, count) && compact(quantiles);
}

bool exd_quantiles_merge(exd_quantiles *quantiles, const exd_quantiles *other) {
    if (other->count == 0) return true;
    count_in(quantiles, other->count, other->min, other->max);
    for (size_t height = 0; height < exd_array_count(&other->levels); height++) {
        const exd_number_array *level = &other->levels.items[height];
        if (!add_at(quantiles, height, level->items, exd_array_count(level))) return false;
    }
    return compact(quantiles);
}

void exd_quantiles_clear(exd_quantiles *quantiles) {
    for (size_t height = 0; height < exd_array_count(&quantiles->levels); height++)
        exd_array_clear(&quantiles->levels.items[height]);
    exd_array_clear(&quantiles->levels);
    quantiles->count = 0;
}

/* An iterator over the items of all levels, in ascending order. */
typedef struct iterator {
    size_t passed[MAX_LEVELS];
    uint64_t rank;
    int64_t item;
} iterator;

static void advance(const exd_quantiles *quantiles, iterator *at) {
    size_t least = MAX_LEVELS;
    for (size_t height = 0; height < exd_array_count(&quantiles->levels); height++) {
        const exd_number_array *level = &quantiles->levels.items[height];
        if (at->passed[height] == exd_array_count(level)) continue;
        const int64_t item = level->items[at->passed[height]];
        if (least != MAX_LEVELS && item >= at->item) continue;
        least = height;
        at->item = item;
    }
    if (least == MAX_LEVELS) __builtin_unreachable(); /* The weights add up to the count. */
    at->passed[least]++;
    at->rank += UINT64_C(1) << least;
}

bool exd_quantiles_list(const exd_quantiles *quantiles, exd_number_counts *out) {
    for (iterator at = {0}; at.rank < quantiles->count;) {
        const uint64_t below = at.rank;
        advance(quantiles, &at);
        const exd_number_count item = {.number = at.item, .count = at.rank - below};
        if (!exd_array_push(out, item)) return false;
    }
    return true;
}

void exd_quantiles_split(const exd_quantiles *quantiles, size_t parts, int64_t *out) {
    const uint64_t each = quantiles->count / parts, spare = quantiles->count % parts;
    iterator at = {0};
    out[0] = quantiles->min;
    for (size_t i = 1; i < parts; i++) {
        while (at.rank < each * i + (spare * i + parts - 1) / parts) advance(quantiles, &at);
        out[i] = at.item;
    }
    out[parts] = quantiles->max;
}
