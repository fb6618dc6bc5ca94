#include "stats/stats.h"

#include <math.h>

/* Numbers are sorted in blocks of up to about MAX_PENDING. Fewer than WORTH_SORTING cost less to
 * pass on than to merge into a level of quantiles. */
enum { MAX_PENDING = 2048, WORTH_SORTING = 256 };

_Static_assert(EXD_FEATURE_BLOCK <= (int)MAX_PENDING && 2 * MAX_PENDING <= EXD_MAX_SORTED,
               "the leftover numbers are sorted with one block, or with those of one merge");

static exd_value_stats *values_of(exd_stats *stats, exd_stored_type type, exd_arena *arena) {
    if (EXD_LIKELY(stats->of_type[type])) return stats->of_type[type];
    exd_value_stats *values = exd_arena_zeroed(arena, 1, sizeof *values);
    if (!values) return NULL;
    values->type = type;
    values->use = stats->use;
    values->quantiles.levels.buffer.account = values->pending.buffer.account = arena->account;
    exd_frequencies_init(&values->frequencies, arena->account);
    exd_frequencies_init_sample(&values->sample, arena->account);
    return stats->of_type[type] = values;
}

static bool needs_frequencies(const exd_value_stats *values) {
    return values->type != EXD_STORED_FLOAT || values->use == EXD_STATS_COMPARE_CATEGORIES ||
           (values->use == EXD_STATS_COMPARE && exd_frequencies_are_exact(&values->frequencies));
}

/* Whether the sample must take the next values, of which up to `count` are new. */
static EXD_INLINE bool needs_sample(const exd_value_stats *values, size_t count) {
    const exd_stats_use least_use =
        values->type == EXD_STORED_STRING ? EXD_STATS_COMPARE : EXD_STATS_COMPARE_CATEGORIES;
    return values->use >= least_use &&
           (values->sample.total > 0 ||
            exd_frequencies_size(&values->frequencies) + count > EXD_EXACT_VALUES);
}

/* An empty sample starts from the frequencies, which are still exact. */
static bool start_sample(exd_value_stats *values) {
    return values->sample.total > 0 || exd_frequencies_merge(&values->sample, &values->frequencies);
}

static bool count_sorted(exd_value_stats *values, const int64_t *numbers, size_t count) {
    if (needs_sample(values, count) &&
        !(start_sample(values) && exd_frequencies_add_sorted(&values->sample, numbers, count)))
        return false;
    return exd_frequencies_add_sorted(&values->frequencies, numbers, count);
}

static bool count_strings(exd_value_stats *values, const exd_span *strings, size_t count) {
    if (needs_sample(values, count) &&
        !(start_sample(values) && exd_frequencies_add_strings(&values->sample, strings, count)))
        return false;
    return exd_frequencies_add_strings(&values->frequencies, strings, count);
}

static bool add_sorted(exd_value_stats *values, const int64_t *numbers, size_t count) {
    if (values->type == EXD_STORED_FLOAT) {
        exd_moments_add_floats(&values->moments, numbers, count);
        exd_histogram_add_floats(&values->histogram, numbers, count);
    } else {
        exd_moments_add_ints(&values->moments, numbers, count);
        exd_histogram_add_ints(&values->histogram, numbers, count);
    }
    if (needs_frequencies(values) && !count_sorted(values, numbers, count)) return false;
    return exd_quantiles_add_sorted(&values->quantiles, numbers, count);
}

EXD_NOINLINE static bool add_pending(exd_value_stats *values) {
    const size_t count = exd_array_count(&values->pending);
    int64_t *numbers = values->pending.items;
    int64_t scratch[EXD_MAX_SORTED];
    exd_sort_numbers(numbers, count, scratch);
    exd_array_set_count(&values->pending, 0);
    return add_sorted(values, numbers, count);
}

/* Adds the pending numbers to the sketches, if there are at least `least`. */
static bool flush(exd_value_stats *values, size_t least) {
    return exd_array_count(&values->pending) < least || add_pending(values);
}

/* Grows the buffer fourfold, since each batch starts with an empty one. */
static bool reserve_pending(exd_buffer *pending, size_t count) {
    const size_t needed = pending->size + count * sizeof(int64_t);
    if (needed <= pending->capacity) return true;
    const size_t grown = exd_size_min(4 * pending->capacity, MAX_PENDING * sizeof(int64_t));
    return exd_buffer_grow(pending, exd_size_max(needed, grown) - pending->size);
}

/* Writes the ordinals of the finite floats, and returns how many. The first loop has no branch, so
 * a compiler gives it vectors. */
static size_t take_finite(exd_value_stats *values, const float *floats, size_t count,
                          int64_t *ordinals) {
    int has_others = 0;
    for (size_t i = 0; i < count; i++) {
        ordinals[i] = exd_ordinal_of(floats[i]);
        has_others |= !isfinite(floats[i]);
    }
    if (EXD_LIKELY(!has_others)) return count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (isfinite(floats[i])) ordinals[kept++] = ordinals[i];
        values->negative_infinities += floats[i] == -INFINITY;
        values->positive_infinities += floats[i] == INFINITY;
    }
    return kept;
}

static bool add_numbers(exd_value_stats *values, const exd_feature_reader *block) {
    size_t count = block->count;
    if (!reserve_pending(&values->pending.buffer, count)) return false;
    int64_t *end = exd_buffer_end(&values->pending.buffer);
    if (block->type == EXD_STORED_INT64) {
        memcpy(end, block->ints, count * sizeof *end);
    } else {
        count = take_finite(values, block->floats, count, end);
    }
    exd_array_set_count(&values->pending, exd_array_count(&values->pending) + count);
    return flush(values, MAX_PENDING);
}

bool exd_stats_add(exd_stats *stats, const exd_feature_reader *block, exd_arena *arena) {
    exd_value_stats *values = values_of(stats, block->type, arena);
    if (!values) return false;
    return block->type == EXD_STORED_STRING ? count_strings(values, block->strings, block->count)
                                            : add_numbers(values, block);
}

size_t exd_stats_room(const exd_stats *stats, exd_stored_type type) {
    const exd_value_stats *values = stats->of_type[type];
    return MAX_PENDING - (values ? exd_array_count(&values->pending) : 0);
}

static bool flush_all(exd_stats *stats, size_t least) {
    for (exd_stored_type type = EXD_STORED_INT64; type <= EXD_STORED_STRING; type++) {
        exd_value_stats *values = stats->of_type[type];
        if (!values) continue;
        if (!flush(values, least)) return false;
        if (exd_array_count(&values->pending) == 0) exd_array_clear(&values->pending);
    }
    return true;
}

bool exd_stats_prepare(exd_stats *stats) {
    return flush_all(stats, WORTH_SORTING);
}

bool exd_stats_finish(exd_stats *stats) {
    return flush_all(stats, 1);
}

static bool merge_counts(exd_value_stats *values, const exd_value_stats *other) {
    if (!needs_frequencies(values)) return true;
    const exd_frequencies *sample = exd_value_stats_sample(other);
    if ((sample->is_sample || needs_sample(values, exd_frequencies_size(sample))) &&
        !(start_sample(values) && exd_frequencies_merge(&values->sample, sample)))
        return false;
    return exd_frequencies_merge(&values->frequencies, &other->frequencies);
}

static bool merge_values(exd_value_stats *values, const exd_value_stats *other) {
    exd_moments_merge(&values->moments, &other->moments);
    exd_histogram_merge(&values->histogram, &other->histogram);
    values->negative_infinities += other->negative_infinities;
    values->positive_infinities += other->positive_infinities;
    return exd_quantiles_merge(&values->quantiles, &other->quantiles) &&
           merge_counts(values, other) &&
           exd_buffer_append(&values->pending.buffer, other->pending.items,
                             other->pending.buffer.size) &&
           flush(values, MAX_PENDING / 2);
}

bool exd_stats_merge(exd_stats *stats, const exd_stats *other, exd_arena *arena) {
    exd_histogram_merge(&stats->lengths, &other->lengths);
    exd_histogram_merge(&stats->steps, &other->steps);
    for (exd_stored_type type = EXD_STORED_INT64; type <= EXD_STORED_STRING; type++) {
        if (!other->of_type[type]) continue;
        exd_value_stats *values = values_of(stats, type, arena);
        if (!values || !merge_values(values, other->of_type[type])) return false;
    }
    return true;
}

void exd_stats_clear(exd_stats *stats) {
    for (exd_stored_type type = EXD_STORED_INT64; type <= EXD_STORED_STRING; type++) {
        exd_value_stats *values = stats->of_type[type];
        if (!values) continue;
        exd_quantiles_clear(&values->quantiles);
        exd_frequencies_clear(&values->frequencies);
        exd_frequencies_clear(&values->sample);
        exd_array_clear(&values->pending);
    }
}

static bool list_frequencies(const exd_frequencies *frequencies, exd_number_counts *out) {
    const size_t count = exd_frequencies_size(frequencies);
    const exd_block block = exd_account_allocate(out->buffer.account, 2 * count * sizeof(int64_t));
    if (!block.data) return false;
    int64_t *numbers = (int64_t *)block.data;
    for (size_t i = 0; i < count; i++) numbers[i] = exd_frequencies_at(frequencies, i).id;
    exd_sort_numbers(numbers, count, numbers + count);
    bool is_listed = true;
    for (size_t i = 0; is_listed && i < count; i++) {
        const exd_number_count item = {.number = numbers[i],
                                       .count = exd_frequencies_count_of(frequencies, numbers[i])};
        is_listed = exd_array_push(out, item);
    }
    exd_account_release(out->buffer.account, block);
    return is_listed;
}

/* Floats that are only described have no frequencies. */
static bool has_every_frequency(const exd_value_stats *values) {
    return values->frequencies.total == values->quantiles.count &&
           exd_frequencies_are_exact(&values->frequencies);
}

bool exd_value_stats_list_is_exact(const exd_value_stats *values) {
    return values->quantiles.count < EXD_QUANTILE_LEVEL_SIZE || has_every_frequency(values);
}

bool exd_value_stats_list(const exd_value_stats *values, exd_number_counts *out) {
    if (values->quantiles.count >= EXD_QUANTILE_LEVEL_SIZE && has_every_frequency(values))
        return list_frequencies(&values->frequencies, out);
    return exd_quantiles_list(&values->quantiles, out);
}

const exd_value_stats *exd_stats_dominant(const exd_stats *stats) {
    const exd_value_stats *most = NULL;
    for (exd_stored_type type = EXD_STORED_INT64; type <= EXD_STORED_STRING; type++) {
        const exd_value_stats *values = stats->of_type[type];
        if (values && (!most || exd_value_stats_count(values) > exd_value_stats_count(most)))
            most = values;
    }
    return most;
}
