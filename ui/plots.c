#include "ui/plots.h"

#include <inttypes.h>
#include <math.h>

#include "formats/response/json_values.h"
#include "inspect/cell.h"
#include "ui/record.h"

enum { PERCENTILES = 101, CURVE_HEIGHT = 1000 };

static const char *const side_names[EXD_SIDE_COUNT] = {"data", "baseline"};

/* ---- Labels ---- */

/* A plot with floats has only edges that are floats, unless they came from integers. */
static void cell_put_exact(exd_cell *cell, exd_exact number, bool prefers_float) {
    const float real = (float)number;
    if (prefers_float && (exd_exact)real == number) {
        exd_cell_put_number(cell, EXD_FLOAT, &real);
    } else {
        exd_cell_put_integer(cell, (int64_t)number);
    }
}

static void put_exact(exd_json_writer *json, exd_exact number, bool prefers_float) {
    exd_cell cell = {""};
    cell_put_exact(&cell, number, prefers_float);
    exd_json_put_text(json, cell.text);
}

static void put_share(exd_json_writer *json, uint64_t count, uint64_t total) {
    exd_cell cell = {""};
    exd_cell_put_share(&cell, count, total);
    exd_json_put_text(json, cell.text);
}

static void put_labels(exd_json_writer *json, const exd_plot *plot) {
    exd_json_member(json, "labels");
    exd_json_begin_array(json);
    for (size_t i = 0; i < exd_plot_size(plot); i++) {
        const exd_bin bin = exd_plot_bin(plot, i);
        exd_cell label = {""};
        cell_put_exact(&label, bin.start, plot->has_floats);
        if (bin.end > bin.start) {
            exd_cell_append(&label, bin.has_end ? " to " : " to under ");
            cell_put_exact(&label, bin.end, plot->has_floats);
        }
        exd_json_put_text(json, label.text);
    }
    exd_json_end_array(json);
}

/* ---- Histograms ---- */

/* Where each percentile lies between the ends of the plot. */
static void put_curve(exd_json_writer *json, const exd_plot *plot, const exd_value_stats *values) {
    int64_t percentiles[PERCENTILES];
    exd_quantiles_split(&values->quantiles, PERCENTILES - 1, percentiles);
    exd_json_member(json, "curve");
    int64_t heights[PERCENTILES];
    for (size_t i = 0; i < PERCENTILES; i++) {
        if (i > 0 && percentiles[i] == percentiles[i - 1]) {
            heights[i] = heights[i - 1];
            continue;
        }
        const exd_exact above = exd_exact_of(values->type, percentiles[i]) - plot->least;
        const exd_exact share = fminl(fmaxl(above / (plot->greatest - plot->least), 0), 1);
        heights[i] = lroundl(CURVE_HEIGHT * share);
    }
    exd_json_put_list(
        json, &(exd_values){.dtype = EXD_INT64, .count = PERCENTILES, .data = heights}, NULL);
}

static void put_side(exd_json_writer *json, const exd_plot *plot, size_t side) {
    const uint64_t *counts = plot->sides[side].counts;
    uint64_t left_out = plot->totals[side];
    exd_json_member_count(json, "total", plot->totals[side]);
    exd_json_member(json, "counts");
    exd_json_begin_array(json);
    for (size_t i = 0; i < exd_plot_size(plot); i++) {
        exd_json_put_integer(json, (int64_t)counts[i]);
        left_out -= counts[i];
    }
    exd_json_end_array(json);
    exd_json_member_count(json, "left_out", left_out);
    exd_json_member(json, "shares");
    exd_json_begin_array(json);
    for (size_t i = 0; i < exd_plot_size(plot); i++) put_share(json, counts[i], plot->totals[side]);
    exd_json_end_array(json);
}

/* `values` gives each side a curve of its percentiles, unless it is NULL. */
static void put_plot(exd_json_writer *json, const char *name, const exd_plot *plot,
                     const exd_value_stats *const *values) {
    if (exd_plot_size(plot) == 0) return;
    exd_json_member(json, name);
    exd_json_begin_object(json);
    exd_json_member(json, "least");
    put_exact(json, plot->least, plot->has_floats);
    exd_json_member(json, "greatest");
    put_exact(json, plot->greatest, plot->has_floats);
    put_labels(json, plot);
    if (plot->is_estimate) exd_json_member_boolean(json, "is_estimate", true);
    for (size_t side = 0; side < EXD_SIDE_COUNT; side++) {
        if (plot->totals[side] == 0) continue;
        exd_json_member(json, side_names[side]);
        exd_json_begin_object(json);
        put_side(json, plot, side);
        if (values && plot->greatest > plot->least) put_curve(json, plot, values[side]);
        exd_json_end_object(json);
    }
    exd_json_end_object(json);
}

static void put_percentiles(exd_json_writer *json, const exd_value_stats *const *values) {
    exd_json_member(json, "percentiles");
    exd_json_begin_object(json);
    for (size_t side = 0; side < EXD_SIDE_COUNT; side++) {
        if (!values[side]) continue;
        const exd_stored_type type = values[side]->type;
        int64_t percentiles[PERCENTILES];
        exd_quantiles_split(&values[side]->quantiles, PERCENTILES - 1, percentiles);
        exd_json_member(json, side_names[side]);
        exd_json_begin_array(json);
        for (size_t i = 0; i < PERCENTILES; i++)
            put_exact(json, exd_exact_of(type, percentiles[i]), type == EXD_STORED_FLOAT);
        exd_json_end_array(json);
    }
    exd_json_end_object(json);
}

static void put_numbers(exd_json_writer *json, const exd_value_stats *const *dominant) {
    const exd_value_stats *values[EXD_SIDE_COUNT] = {0};
    for (size_t side = 0; side < EXD_SIDE_COUNT; side++) {
        if (dominant[side] && dominant[side]->moments.count > 0) values[side] = dominant[side];
    }
    const exd_plot whole = exd_plot_of(values);
    put_plot(json, "histogram", &whole, values);
    if (whole.greatest == whole.least) return;
    put_percentiles(json, values);

    exd_account *account = json->rope->chunks.account;
    exd_plot trimmed;
    if (!exd_plot_without_outliers(values, account, &trimmed))
        exd_rope_fail(json->rope, exd_account_error(account));
    put_plot(json, "trimmed", &trimmed, values);
}

static void add_sizes(exd_plot *plot, size_t side, const exd_histogram *sizes,
                      exd_int_range range) {
    if (sizes->size > 0)
        exd_plot_add(plot, side, sizes, (exd_exact)range.min, (exd_exact)range.max);
}

/* A size that never varies needs no plot. */
static void put_sizes(exd_json_writer *json, const exd_key_profile *const *sides) {
    exd_plot lengths = {0}, steps = {0};
    for (size_t side = 0; side < EXD_SIDE_COUNT; side++) {
        const exd_key_profile *key = sides[side];
        if (!key) continue;
        add_sizes(&lengths, side, &key->stats->lengths, key->counters.lengths);
        add_sizes(&steps, side, &key->stats->steps, key->steps);
    }
    if (exd_plot_size(&lengths) > 1) put_plot(json, "lengths", &lengths, NULL);
    if (exd_plot_size(&steps) > 1) put_plot(json, "steps", &steps, NULL);
}

/* ---- The most frequent values ---- */

/* A side is left out if it may have dropped the value's count. */
static void put_frequency(exd_json_writer *json, const exd_frequency *value, exd_stored_type type,
                          const exd_frequencies *const *sides) {
    exd_json_begin_object(json);
    exd_json_member(json, "value");
    if (type == EXD_STORED_STRING) {
        exd_json_put_string_start(json, value->start, value->size);
    } else {
        put_exact(json, (exd_exact)value->id, false);
    }
    if (value->size > value->start.size) {
        exd_cell hash = {""};
        exd_cell_put(&hash, "%08" PRIx32, (uint32_t)value->id);
        exd_json_member_text(json, "hash", hash.text);
    }
    for (size_t side = 0; side < EXD_SIDE_COUNT; side++) {
        if (!sides[side]) continue;
        const uint64_t count = exd_frequencies_count_of(sides[side], value->id);
        if (count == 0 && !exd_frequencies_are_exact(sides[side])) continue;
        exd_json_member(json, side_names[side]);
        exd_json_begin_object(json);
        exd_json_member_count(json, "count", count);
        exd_json_member_count(json, "total", sides[side]->total);
        exd_json_member(json, "share");
        put_share(json, count, sides[side]->total);
        exd_json_end_object(json);
    }
    exd_json_end_object(json);
}

static bool lacks(const exd_frequencies *frequencies, int64_t id) {
    return !frequencies || (exd_frequencies_are_exact(frequencies) &&
                            exd_frequencies_count_of(frequencies, id) == 0);
}

/* The data's most frequent values come first, and then those of the baseline that it lacks. */
static void put_top(exd_json_writer *json, const exd_value_stats *const *values,
                    exd_stored_type type) {
    const exd_frequencies *sides[EXD_SIDE_COUNT] = {0};
    bool is_estimate = false;
    for (size_t side = 0; side < EXD_SIDE_COUNT; side++) {
        if (!values[side] || values[side]->type != type) continue;
        sides[side] = &values[side]->frequencies;
        is_estimate |= !exd_frequencies_are_exact(sides[side]);
    }
    exd_json_member(json, "top");
    exd_json_begin_object(json);
    if (is_estimate) exd_json_member_boolean(json, "is_estimate", true);
    exd_json_member(json, "values");
    exd_json_begin_array(json);
    for (size_t side = 0; side < EXD_SIDE_COUNT; side++) {
        exd_frequency top[EXD_TOP_VALUES];
        const size_t count =
            sides[side] ? exd_frequencies_top(sides[side], EXD_TOP_VALUES, top) : 0;
        for (size_t i = 0; i < count; i++) {
            if (side == EXD_DATA || lacks(sides[EXD_DATA], top[i].id))
                put_frequency(json, &top[i], type, sides);
        }
    }
    exd_json_end_array(json);
    exd_json_end_object(json);
}

void exd_json_put_plots(exd_json_writer *json, const exd_key_profile *const *sides) {
    const exd_value_stats *values[EXD_SIDE_COUNT] = {0};
    for (size_t side = 0; side < EXD_SIDE_COUNT; side++)
        if (sides[side]) values[side] = exd_stats_dominant(sides[side]->stats);
    put_sizes(json, sides);

    const exd_value_stats *drawn = values[EXD_DATA] ? values[EXD_DATA] : values[EXD_BASELINE];
    if (!drawn) return;
    exd_json_member_text(json, "drawn", exd_stored_name(drawn->type));
    if (drawn->type != EXD_STORED_STRING) put_numbers(json, values);
    if (drawn->type != EXD_STORED_FLOAT) put_top(json, values, drawn->type);
}
