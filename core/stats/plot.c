#include "stats/plot.h"

#include <math.h>

/* ---- Bins ---- */

/* Bins of all widths nest, so a histogram goes into wider ones with no count being split. */
static exd_histogram in_bins_of(const exd_histogram *layout, const exd_histogram *histogram) {
    exd_histogram result = {
        .exponent = layout->exponent, .first = layout->first, .size = layout->size};
    exd_histogram_merge(&result, histogram);
    return result;
}

void exd_plot_add(exd_plot *plot, size_t side, const exd_histogram *histogram, exd_exact least,
                  exd_exact greatest) {
    const bool is_first = exd_plot_size(plot) == 0;
    plot->least = is_first ? least : fminl(plot->least, least);
    plot->greatest = is_first ? greatest : fmaxl(plot->greatest, greatest);
    for (size_t i = 0; i < histogram->size; i++) plot->totals[side] += histogram->counts[i];

    exd_histogram layout = plot->sides[EXD_DATA];
    exd_histogram_merge(&layout, histogram);
    for (size_t i = 0; i < EXD_SIDE_COUNT; i++)
        plot->sides[i] = in_bins_of(&layout, i == side ? histogram : &plot->sides[i]);
}

exd_plot exd_plot_of(const exd_value_stats *const *values) {
    exd_plot plot = {0};
    for (size_t side = 0; side < EXD_SIDE_COUNT; side++) {
        const exd_value_stats *stats = values[side];
        if (!stats) continue;
        exd_plot_add(&plot, side, &stats->histogram,
                     exd_exact_of(stats->type, stats->quantiles.min),
                     exd_exact_of(stats->type, stats->quantiles.max));
        plot.has_floats |= stats->type == EXD_STORED_FLOAT;
    }
    return plot;
}

exd_bin exd_plot_bin(const exd_plot *plot, size_t index) {
    const exd_histogram *bins = &plot->sides[EXD_DATA];
    const exd_exact number = (exd_exact)bins->first + (exd_exact)index;
    const exd_exact next = ldexpl(number + 1, bins->exponent);
    const bool is_last = index + 1 == bins->size;
    const exd_exact inner_end = plot->has_floats ? next : next - 1;
    return (exd_bin){.start = fmaxl(ldexpl(number, bins->exponent), plot->least),
                     .end = is_last ? plot->greatest : inner_end,
                     .has_end = is_last || !plot->has_floats};
}

/* ---- Outliers ---- */

typedef struct interval {
    exd_exact low, high;
} interval;

/* The numbers of one side in ascending order, or none. */
typedef struct sorted_numbers {
    exd_stored_type type;
    uint64_t total;
    exd_number_counts list;
} sorted_numbers;

/* Ranks count from 0, and this one is below the total. */
static exd_exact number_at(const sorted_numbers *numbers, uint64_t rank) {
    const exd_number_count *item = numbers->list.items;
    for (; rank >= item->count; item++) rank -= item->count;
    return exd_exact_of(numbers->type, item->number);
}

/* The interval that is left once each side has lost 1 / `parts` of its numbers at each end, rounded
 * up. A side of one or two numbers loses none. */
static interval middle_of(const sorted_numbers *sides, uint64_t parts) {
    interval middle = {.low = HUGE_VALL, .high = -HUGE_VALL};
    for (const sorted_numbers *side = sides; side < sides + EXD_SIDE_COUNT; side++) {
        if (side->total == 0) continue;
        const uint64_t lost = side->total > 2 ? (side->total + parts - 1) / parts : 0;
        middle.low = fminl(middle.low, number_at(side, lost));
        middle.high = fmaxl(middle.high, number_at(side, side->total - 1 - lost));
    }
    return middle;
}

/* Finds the interval to plot, if the middle numbers have too small a part of the whole range. The
 * more numbers must be left out, the more squeezed the rest must be. */
static bool find_fences(const sorted_numbers *sides, exd_exact range, interval *fences) {
    static const struct {
        uint64_t parts;
        exd_exact squeeze;
    } trials[] = {{.parts = 100, .squeeze = 4}, {.parts = 10, .squeeze = EXD_HISTOGRAM_BINS}};

    for (size_t i = 0; i < EXD_COUNT_OF(trials); i++) {
        const interval middle = middle_of(sides, trials[i].parts);
        const exd_exact width = middle.high - middle.low;
        if (width == 0 || width * trials[i].squeeze >= range) continue;
        /* A number that lies near the middle is no outlier, even if it is the least. */
        *fences = (interval){.low = middle.low - width / 2, .high = middle.high + width / 2};
        return true;
    }
    return false;
}

static void add_within(exd_plot *plot, size_t side, const sorted_numbers *numbers,
                       interval fences) {
    exd_histogram histogram = {0};
    interval kept = {.low = HUGE_VALL, .high = -HUGE_VALL};
    for (size_t i = 0; i < exd_array_count(&numbers->list); i++) {
        const exd_number_count item = numbers->list.items[i];
        const exd_exact value = exd_exact_of(numbers->type, item.number);
        if (value < fences.low || value > fences.high) continue;
        kept = (interval){.low = fminl(kept.low, value), .high = value};
        if (numbers->type == EXD_STORED_FLOAT) {
            exd_histogram_add_float(&histogram, item.number, item.count);
        } else {
            exd_histogram_add_bin(&histogram, 0, item.number, item.count);
        }
    }
    if (histogram.size > 0) exd_plot_add(plot, side, &histogram, kept.low, kept.high);
    plot->totals[side] = numbers->total;
}

bool exd_plot_without_outliers(const exd_value_stats *const *values, exd_account *account,
                               exd_plot *out) {
    const exd_plot whole = exd_plot_of(values);
    *out = (exd_plot){.has_floats = whole.has_floats};
    const bool has_bin_for_each = !whole.has_floats && whole.sides[EXD_DATA].exponent == 0;
    if (has_bin_for_each) return true;

    sorted_numbers sides[EXD_SIDE_COUNT] = {0};
    bool is_listed = true;
    for (size_t i = 0; is_listed && i < EXD_SIDE_COUNT; i++) {
        if (!values[i]) continue;
        sides[i] = (sorted_numbers){.type = values[i]->type,
                                    .total = values[i]->quantiles.count,
                                    .list.buffer.account = account};
        is_listed = exd_value_stats_list(values[i], &sides[i].list);
        out->is_estimate |= !exd_value_stats_list_is_exact(values[i]);
    }
    interval fences;
    if (is_listed && find_fences(sides, whole.greatest - whole.least, &fences)) {
        for (size_t i = 0; i < EXD_SIDE_COUNT; i++) add_within(out, i, &sides[i], fences);
    }
    for (size_t i = 0; i < EXD_SIDE_COUNT; i++) exd_array_clear(&sides[i].list);
    return is_listed;
}
