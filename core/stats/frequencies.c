/* The counters lie in order of arrival, so nothing that is reported depends on the table's random
 * hash. */
#include "stats/frequencies.h"

#include <math.h>
#include <stdlib.h>

#include "base/keyset.h"
#include "base/size.h"
#include "base/text.h"
#include "stats/distinct.h"
#include "stats/number.h"

typedef struct exd_frequency_counter {
    int64_t id;
    uint64_t count; /* Since the value was last admitted. */
    int64_t credit; /* The counter of Misra and Gries: the count, less what drops have taken. */
} counter;

typedef struct exd_kept_string {
    uint32_t offset, kept_size;
    size_t size;
} kept_string;

/* Open addressing. A slot holds a counter's number plus one, or 0. Slots are small and a second
 * probe is a missed branch, so there are many. */
typedef uint16_t slot;
enum { MIN_SLOTS = 64, MAX_SLOTS = 32768, SLOTS_PER_COUNTER = 6 };
enum { GROUP = 64, MAX_COUNTERS = EXD_EXACT_VALUES + 1 };
enum { SAMPLE_SCALE = 6 }; /* A sample has this many times the counters and slots. */

_Static_assert(2 * MAX_COUNTERS <= MAX_SLOTS && SAMPLE_SCALE * MAX_COUNTERS <= UINT16_MAX,
               "the table is large enough");
_Static_assert(EXD_MAX_SORTED < (int)MAX_COUNTERS, "the first integers cause no drop");

/* Credits stop here, so that the sum of two cannot overflow. */
static const int64_t max_credit = INT64_C(1) << 61;

void exd_frequencies_init(exd_frequencies *frequencies, exd_account *account) {
    const exd_buffer empty = {.account = account};
    *frequencies = (exd_frequencies){.counters.buffer = empty,
                                     .strings.buffer = empty,
                                     .text = empty,
                                     .table.buffer = empty,
                                     .salt = exd_hash((exd_span){0})};
}

void exd_frequencies_init_sample(exd_frequencies *sample, exd_account *account) {
    exd_frequencies_init(sample, account);
    sample->is_sample = true;
}

void exd_frequencies_clear(exd_frequencies *frequencies) {
    exd_account *account = frequencies->counters.buffer.account;
    exd_array_clear(&frequencies->counters);
    exd_array_clear(&frequencies->strings);
    exd_buffer_clear(&frequencies->text);
    exd_array_clear(&frequencies->table);
    exd_account_release(account, frequencies->distinct);
    exd_frequencies_init(frequencies, account);
}

static size_t scale_of(const exd_frequencies *frequencies) {
    return frequencies->is_sample ? SAMPLE_SCALE : 1;
}

static size_t max_counters(const exd_frequencies *frequencies) {
    return scale_of(frequencies) * MAX_COUNTERS;
}

static exd_distinct *distinct_of(const exd_frequencies *frequencies) {
    return (exd_distinct *)frequencies->distinct.data;
}

size_t exd_frequencies_size(const exd_frequencies *frequencies) {
    return exd_array_count(&frequencies->counters);
}

exd_frequency exd_frequencies_at(const exd_frequencies *frequencies, size_t number) {
    const counter *found = &frequencies->counters.items[number];
    if (exd_array_count(&frequencies->strings) == 0)
        return (exd_frequency){.id = found->id, .count = found->count};
    const kept_string *string = &frequencies->strings.items[number];
    const exd_span start = {frequencies->text.data + string->offset, string->kept_size};
    return (exd_frequency){
        .id = found->id, .count = found->count, .start = start, .size = string->size};
}

/* ---- The table ---- */

/* Two products, since one leaves runs of integers in clusters under some salts. */
static EXD_INLINE uint32_t hash_of(const exd_frequencies *frequencies, int64_t id) {
    const uint64_t product = ((uint64_t)id ^ frequencies->salt) * EXD_GOLDEN_GAMMA;
    return (uint32_t)((product ^ product >> 32) * (frequencies->salt | 1) >> 32);
}

/* The id's slot, or the free one where it belongs. */
static EXD_INLINE slot *probe(const exd_frequencies *frequencies, int64_t id, uint32_t hash) {
    slot *slots = frequencies->table.items;
    const size_t mask = exd_array_count(&frequencies->table) - 1;
    for (size_t at = hash;; at++) {
        slot *candidate = &slots[at & mask];
        if (*candidate == 0 || frequencies->counters.items[*candidate - 1].id == id)
            return candidate;
    }
}

static void fill_table(exd_frequencies *frequencies) {
    slot *slots = memset(frequencies->table.items, 0, frequencies->table.buffer.size);
    const size_t mask = exd_array_count(&frequencies->table) - 1;
    const size_t count = exd_frequencies_size(frequencies);
    for (size_t i = 0; i < count; i++) {
        size_t at = hash_of(frequencies, frequencies->counters.items[i].id) & mask;
        while (slots[at] != 0) at = (at + 1) & mask;
        slots[at] = (slot)(i + 1);
    }
}

/* Each batch starts with an empty summary, so one that is neither tiny nor large grows fourfold. */
static size_t capacity_for(const exd_frequencies *frequencies, size_t count) {
    enum { TINY = 64, LARGE = EXD_KIB + GROUP };
    const size_t grown =
        count > TINY && count < LARGE ? exd_size_min(4 * count, LARGE) : count + count / 2;
    return exd_size_min(grown, max_counters(frequencies));
}

static bool grow_table(exd_frequencies *frequencies, size_t counters) {
    const size_t needed =
        exd_size_min(counters * SLOTS_PER_COUNTER, scale_of(frequencies) * MAX_SLOTS);
    if (needed <= exd_array_count(&frequencies->table)) return true;
    size_t slots = MIN_SLOTS;
    while (slots < needed) slots *= 2;
    exd_array_clear(&frequencies->table);
    if (!exd_buffer_set_capacity(&frequencies->table.buffer, slots * sizeof(slot))) return false;
    exd_array_set_count(&frequencies->table, slots);
    fill_table(frequencies);
    return true;
}

/* Reserves `extra` more counters, up to the maximum. The table suits all that there is room for. */
static EXD_INLINE bool reserve(exd_frequencies *frequencies, size_t extra) {
    exd_buffer *counters = &frequencies->counters.buffer;
    const size_t count =
        exd_size_min(exd_frequencies_size(frequencies) + extra, max_counters(frequencies));
    if (EXD_LIKELY(count * sizeof(counter) <= counters->capacity && frequencies->table.items))
        return true;
    const size_t capacity = capacity_for(frequencies, count);
    return exd_buffer_set_capacity(counters, capacity * sizeof(counter)) &&
           grow_table(frequencies, capacity);
}

static int compare_to_counter(const void *id, const void *item) {
    const int64_t wanted = *(const int64_t *)id, found = ((const counter *)item)->id;
    return (wanted > found) - (wanted < found);
}

uint64_t exd_frequencies_count_of(const exd_frequencies *frequencies, int64_t id) {
    if (frequencies->total == 0) return 0;
    if (exd_array_count(&frequencies->table) > 0) {
        const slot found = *probe(frequencies, id, hash_of(frequencies, id));
        return found ? frequencies->counters.items[found - 1].count : 0;
    }
    const counter *found =
        bsearch(&id, frequencies->counters.items, exd_frequencies_size(frequencies),
                sizeof(counter), compare_to_counter);
    return found ? found->count : 0;
}

/* ---- Too many values ---- */

/* Adds the values of the counters from number `first` on to the estimate. */
static void note_distinct(const exd_frequencies *frequencies, size_t first) {
    const size_t count = exd_frequencies_size(frequencies);
    for (size_t at = first; at < count; at += GROUP) {
        uint64_t ids[GROUP];
        const size_t size = exd_size_min(GROUP, count - at);
        for (size_t i = 0; i < size; i++) ids[i] = (uint64_t)frequencies->counters.items[at + i].id;
        exd_distinct_add(distinct_of(frequencies), ids, size);
    }
}

static bool start_estimating(exd_frequencies *frequencies) {
    if (distinct_of(frequencies) || frequencies->is_sample) return true;
    frequencies->distinct =
        exd_account_allocate(frequencies->counters.buffer.account, sizeof(exd_distinct));
    exd_distinct *distinct = distinct_of(frequencies);
    if (!distinct) return false;
    memset(distinct, 0, sizeof *distinct);
    note_distinct(frequencies, 0);
    return true;
}

/* The median credit is 1 where most values have come once, and that takes no sort to see. */
static bool is_median_one(const exd_frequencies *frequencies) {
    size_t below = 0, above = 0;
    for (size_t i = 0; i < MAX_COUNTERS; i++) {
        below += frequencies->counters.items[i].credit < 1;
        above += frequencies->counters.items[i].credit > 1;
    }
    return below <= MAX_COUNTERS / 2 && above <= (MAX_COUNTERS - 1) / 2;
}

/* For a sample, the median is taken over evenly spaced counters. */
static bool find_median_credit(const exd_frequencies *frequencies, int64_t *median) {
    *median = 1;
    if (!frequencies->is_sample && is_median_one(frequencies)) return true;
    exd_account *account = frequencies->counters.buffer.account;
    const exd_block block = exd_account_allocate(account, 2 * MAX_COUNTERS * sizeof(int64_t));
    if (!block.data) return false;
    int64_t *credits = (int64_t *)block.data;
    for (size_t i = 0; i < MAX_COUNTERS; i++)
        credits[i] = frequencies->counters.items[i * scale_of(frequencies)].credit;
    exd_sort_numbers(credits, MAX_COUNTERS, credits + MAX_COUNTERS);
    *median = credits[MAX_COUNTERS / 2];
    exd_account_release(account, block);
    return true;
}

/* Compacts the text: appends the string after those already moved, which needs no new memory. */
static void move_string(exd_frequencies *frequencies, kept_string string) {
    exd_buffer *text = &frequencies->text;
    memmove(exd_buffer_end(text), text->data + string.offset, string.kept_size);
    string.offset = (uint32_t)text->size;
    text->size += string.kept_size;
    *(kept_string *)exd_buffer_end(&frequencies->strings.buffer) = string;
    frequencies->strings.buffer.size += sizeof string;
}

/* Returns a bit for each of up to GROUP counters that has at least this credit. */
static uint64_t having_credit(const counter *counters, size_t count, int64_t least) {
    uint64_t bits = 0;
    for (size_t i = count; i-- > 0;) bits = 2 * bits + (counters[i].credit >= least);
    return bits;
}

/* Takes the median credit from every counter, and drops those that have none left. Where values
 * are equally frequent that would be all, so a few stay on with no credit. */
EXD_NOINLINE static bool drop_rare(exd_frequencies *frequencies) {
    int64_t median;
    if (!start_estimating(frequencies) || !find_median_credit(frequencies, &median)) return false;
    const bool has_strings = exd_array_count(&frequencies->strings) > 0;
    exd_array_set_count(&frequencies->strings, 0);
    frequencies->text.size = 0;
    counter *counters = frequencies->counters.items;
    const size_t count = max_counters(frequencies);
    size_t kept = 0;
    for (size_t at = 0, size; at < count; at += size) {
        const bool needs_credit = kept >= EXD_TOP_VALUES;
        size = needs_credit ? exd_size_min(GROUP, count - at) : 1;
        uint64_t staying = having_credit(counters + at, size, median + needs_credit);
        for (; staying != 0; staying &= staying - 1) {
            const size_t i = at + (size_t)__builtin_ctzll(staying);
            counters[kept] = counters[i];
            counters[kept++].credit -= median;
            if (has_strings) move_string(frequencies, frequencies->strings.items[i]);
        }
    }
    exd_array_set_count(&frequencies->counters, kept);
    frequencies->lost_credit += (double)median;
    fill_table(frequencies);
    return true;
}

/* ---- Adding ---- */

/* Up to GROUP values that are added together. */
typedef struct value_group {
    size_t count;
    counter counters[GROUP];
    const exd_span *starts; /* Of their strings, or NULL if none are to be kept. */
    size_t sizes[GROUP];
    uint32_t hashes[GROUP];
    slot numbers[GROUP];      /* Of the counter in each one's first slot. */
    uint32_t admitted[GROUP]; /* The positions of those that have just gained a counter. */
    size_t admitted_count;
} value_group;

static EXD_INLINE void increase(counter *known, const counter *added) {
    const int64_t credit = known->credit + added->credit;
    known->count += added->count;
    known->credit = credit < max_credit ? credit : max_credit;
}

/* Adds the values that have a bit in `chosen`, for which the caller has reserved counters. It stops
 * if the counters run out, and leaves the bits of the values that it has not added. */
static void add_chosen(exd_frequencies *frequencies, value_group *group, uint64_t *chosen) {
    const exd_frequencies table = *frequencies; /* A copy, which no store can change. */
    counter *counters = table.counters.items;
    const size_t most = max_counters(&table);
    size_t size = exd_frequencies_size(&table), admitted = 0;
    uint64_t left = *chosen;
    for (; left != 0 && size < most; left &= left - 1) {
        const size_t i = (size_t)__builtin_ctzll(left);
        slot *found = probe(&table, group->counters[i].id, group->hashes[i]);
        if (*found) {
            increase(&counters[*found - 1], &group->counters[i]);
            continue;
        }
        counters[size++] = group->counters[i];
        *found = (slot)size;
        group->admitted[admitted++] = (uint32_t)i;
    }
    *chosen = left;
    group->admitted_count = admitted;
    exd_array_set_count(&frequencies->counters, size);
}

/* Keeps the strings of the values that have just been admitted. The text has a byte to spare, so
 * that even an empty string has an address. */
static bool keep_strings(exd_frequencies *frequencies, const value_group *group) {
    const size_t capacity = frequencies->counters.buffer.capacity / sizeof(counter);
    size_t most_bytes = 1;
    for (size_t i = 0; i < group->admitted_count; i++)
        most_bytes += exd_size_min(group->starts[group->admitted[i]].size, EXD_KEPT_STRING_BYTES);
    if (!exd_buffer_reserve(&frequencies->text, most_bytes) ||
        !exd_buffer_set_capacity(&frequencies->strings.buffer, capacity * sizeof(kept_string)))
        return false;
    kept_string *kept = exd_buffer_end(&frequencies->strings.buffer);
    size_t offset = frequencies->text.size;
    for (size_t i = 0; i < group->admitted_count; i++) {
        exd_span start = group->starts[group->admitted[i]];
        if (start.size > EXD_KEPT_STRING_BYTES)
            start.size = exd_utf8_prefix_size(start, EXD_KEPT_STRING_BYTES);
        memcpy(frequencies->text.data + offset, start.data, start.size);
        kept[i] = (kept_string){.offset = (uint32_t)offset,
                                .kept_size = (uint32_t)start.size,
                                .size = group->sizes[group->admitted[i]]};
        offset += start.size;
    }
    frequencies->text.size = offset;
    exd_array_set_count(&frequencies->strings, exd_frequencies_size(frequencies));
    return true;
}

/* Returns a bit for each value that has a counter in its first slot. No branch depends on the
 * values, so the cache misses overlap. */
static uint64_t look_up(const exd_frequencies *frequencies, value_group *group) {
    const slot *slots = frequencies->table.items;
    const size_t mask = exd_array_count(&frequencies->table) - 1;
    for (size_t i = 0; i < group->count; i++) {
        group->hashes[i] = hash_of(frequencies, group->counters[i].id);
        __builtin_prefetch(&slots[group->hashes[i] & mask]);
    }
    for (size_t i = 0; i < group->count; i++) {
        const slot first = slots[group->hashes[i] & mask];
        group->numbers[i] = (slot)(first - (first > 0));
        __builtin_prefetch(&frequencies->counters.items[group->numbers[i]]);
    }
    if (exd_frequencies_size(frequencies) == 0) return 0;
    uint64_t known = 0;
    for (size_t i = group->count; i-- > 0;)
        known = 2 * known +
                (frequencies->counters.items[group->numbers[i]].id == group->counters[i].id);
    return known;
}

/* Known values are counted first. That changes nothing unless the others cause a drop, so then all
 * are added in order. The caller has reserved a counter, and so there is a table. */
static bool add_group(exd_frequencies *frequencies, value_group *group) {
    uint64_t known = look_up(frequencies, group);
    if (exd_frequencies_size(frequencies) + group->count >= max_counters(frequencies)) known = 0;
    const uint64_t all = group->count < GROUP ? (UINT64_C(1) << group->count) - 1 : UINT64_MAX;
    uint64_t others = all & ~known;
    for (; known != 0; known &= known - 1) {
        const int i = __builtin_ctzll(known);
        increase(&frequencies->counters.items[group->numbers[i]], &group->counters[i]);
    }
    if (!reserve(frequencies, (size_t)__builtin_popcountll(others))) return false;
    while (others != 0) {
        add_chosen(frequencies, group, &others);
        if (group->starts && !keep_strings(frequencies, group)) return false;
        const size_t size = exd_frequencies_size(frequencies);
        if (distinct_of(frequencies)) note_distinct(frequencies, size - group->admitted_count);
        if (size == max_counters(frequencies) && !drop_rare(frequencies)) return false;
    }
    return true;
}

static int64_t sample_credit_of(int64_t id, uint64_t count) {
    const double credit = (double)count * exd_sample_credit(id);
    return credit < (double)max_credit ? (int64_t)credit : max_credit;
}

/* Returns the counter for `count` occurrences of a value. */
static EXD_INLINE counter counter_for(const exd_frequencies *frequencies, int64_t id,
                                      uint64_t count) {
    return (counter){.id = id,
                     .count = count,
                     .credit =
                         frequencies->is_sample ? sample_credit_of(id, count) : (int64_t)count};
}

/* Writes a counter for each of `count` runs. `ends[-1]` is where the first one starts. */
static EXD_INLINE void count_runs(const exd_frequencies *frequencies, const int64_t *ints,
                                  const uint16_t *ends, size_t count, counter *out) {
    for (const uint16_t *end = ends; end < ends + count; end++)
        *out++ = counter_for(frequencies, ints[end[-1]], (uint64_t)(end[0] - end[-1]));
}

bool exd_frequencies_add_sorted(exd_frequencies *frequencies, const int64_t *ints, size_t count) {
    uint16_t bounds[1 + EXD_MAX_SORTED];
    bounds[0] = 0;
    const size_t runs = exd_find_runs(ints, count, bounds + 1);
    const bool is_first = frequencies->total == 0 && !frequencies->is_sample;
    frequencies->total += count;
    if (is_first) {
        /* The first integers need no table, as they are in order. Most summaries get no others. */
        if (!exd_buffer_set_capacity(&frequencies->counters.buffer, runs * sizeof(counter)))
            return false;
        count_runs(frequencies, ints, bounds + 1, runs, frequencies->counters.items);
        exd_array_set_count(&frequencies->counters, runs);
        return true;
    }
    if (!reserve(frequencies, runs)) return false;
    value_group group;
    group.starts = NULL;
    for (size_t at = 0; at < runs; at += GROUP) {
        group.count = exd_size_min(GROUP, runs - at);
        count_runs(frequencies, ints, bounds + 1 + at, group.count, group.counters);
        if (!add_group(frequencies, &group)) return false;
    }
    return true;
}

bool exd_frequencies_add_strings(exd_frequencies *frequencies, const exd_span *strings,
                                 size_t count) {
    frequencies->total += count;
    if (!reserve(frequencies, 1)) return false;
    value_group group;
    for (size_t at = 0; at < count; at += GROUP) {
        group.count = exd_size_min(GROUP, count - at);
        group.starts = frequencies->is_sample ? NULL : strings + at;
        uint64_t ids[GROUP];
        exd_hash_values(strings + at, group.count, ids);
        for (size_t i = 0; i < group.count; i++) {
            group.counters[i] = counter_for(frequencies, (int64_t)ids[i], 1);
            group.sizes[i] = strings[at + i].size;
        }
        if (!add_group(frequencies, &group)) return false;
    }
    return true;
}

bool exd_frequencies_merge(exd_frequencies *frequencies, const exd_frequencies *other) {
    if (other->total == 0) return true;
    if (distinct_of(other)) {
        if (!start_estimating(frequencies)) return false;
        exd_distinct_merge(distinct_of(frequencies), distinct_of(other));
    }
    if (!reserve(frequencies, exd_frequencies_size(other))) return false;
    frequencies->total += other->total;
    frequencies->lost_credit += other->lost_credit;
    const bool has_strings = exd_array_count(&other->strings) > 0 && !frequencies->is_sample;
    const bool has_like_credits = other->is_sample == frequencies->is_sample;
    const size_t count = exd_frequencies_size(other);
    exd_span starts[GROUP];
    value_group group;
    group.starts = has_strings ? starts : NULL;
    for (size_t at = 0; at < count; at += GROUP) {
        group.count = exd_size_min(GROUP, count - at);
        for (size_t i = 0; i < group.count; i++) {
            const exd_frequency value = exd_frequencies_at(other, at + i);
            group.counters[i] = has_like_credits ? other->counters.items[at + i]
                                                 : counter_for(frequencies, value.id, value.count);
            starts[i] = value.start;
            group.sizes[i] = value.size;
        }
        if (!add_group(frequencies, &group)) return false;
    }
    return true;
}

/* ---- Reading ---- */

uint64_t exd_frequencies_distinct(const exd_frequencies *frequencies) {
    if (!distinct_of(frequencies)) return exd_frequencies_size(frequencies);
    const double estimate = round(exd_distinct_estimate(distinct_of(frequencies)));
    return (uint64_t)fmin(fmax(estimate, MAX_COUNTERS), (double)frequencies->total);
}

static bool precedes(const exd_frequency *a, const exd_frequency *b) {
    if (a->count != b->count) return a->count > b->count;
    const int order = exd_span_compare(a->start, b->start);
    return order != 0 ? order < 0 : a->size != b->size ? a->size < b->size : a->id < b->id;
}

size_t exd_frequencies_top(const exd_frequencies *frequencies, size_t most, exd_frequency *out) {
    size_t count = 0;
    for (size_t i = 0; most > 0 && i < exd_frequencies_size(frequencies); i++) {
        const exd_frequency value = exd_frequencies_at(frequencies, i);
        if (count == most && !precedes(&value, &out[most - 1])) continue;
        size_t at = count < most ? count++ : most - 1;
        for (; at > 0 && precedes(&value, &out[at - 1]); at--) out[at] = out[at - 1];
        out[at] = value;
    }
    return count;
}
