#include "ui/keys.h"

#include <inttypes.h>
#include <math.h>

#include "inspect/cell.h"
#include "ui/plots.h"

/* ---- Figures ---- */

typedef enum figure {
    PRESENT,
    ABSENT,
    NO_KIND,
    EMPTY,
    TYPES,
    LIST_SIZE,
    STEPS,
    LENGTH,
    NANS,
    INFINITIES,
    RANGES,
    COUNT,
    DISTINCT,
    MEAN,
    DEVIATION,
    ZEROS,
    LEAST,
    LOWER_QUARTILE,
    MEDIAN,
    UPPER_QUARTILE,
    GREATEST,
    FIGURE_COUNT,
} figure;

static const char *const figure_names[FIGURE_COUNT] = {
    [PRESENT] = "Present",
    [ABSENT] = "Absent",
    [NO_KIND] = "No kind",
    [EMPTY] = "Empty",
    [TYPES] = "Types",
    [LIST_SIZE] = "List size",
    [STEPS] = "Steps",
    [LENGTH] = "Length",
    [NANS] = "NaN",
    [INFINITIES] = "Infinite",
    [RANGES] = "All values",
    [COUNT] = "Values",
    [DISTINCT] = "Distinct",
    [MEAN] = "Mean",
    [DEVIATION] = "Std. deviation",
    [ZEROS] = "Zeros",
    [LEAST] = "Least",
    [LOWER_QUARTILE] = "Lower quartile",
    [MEDIAN] = "Median",
    [UPPER_QUARTILE] = "Upper quartile",
    [GREATEST] = "Greatest",
};

/* Puts a comma between the thousands, as the page does in its own counts. It puts nothing for 0. */
static void cell_put_count(exd_cell *cell, uint64_t count) {
    if (count >= 1000) cell_put_count(cell, count / 1000);
    if (count > 0) exd_cell_put(cell, count >= 1000 ? ",%03d" : "%d", (int)(count % 1000));
}

static void cell_put_quantile(exd_cell *cell, exd_stored_type type, int64_t number) {
    const float real = type == EXD_STORED_FLOAT ? exd_float_at(number) : 0;
    exd_cell_put_number(cell, exd_stored_dtype(type),
                        type == EXD_STORED_FLOAT ? (const void *)&real : &number);
}

/* The mean has enough digits to place it among values that differ only in their last ones. */
static void cell_put_mean(exd_cell *cell, const exd_value_stats *values) {
    const exd_moments *moments = &values->moments;
    if (values->quantiles.min == values->quantiles.max) {
        cell_put_quantile(cell, values->type, values->quantiles.min);
        return;
    }
    const exd_exact mean =
        ((exd_exact)moments->int_sum + (exd_exact)moments->float_sum) / (exd_exact)moments->count;
    const exd_exact spread = (exd_exact)exd_moments_deviation(moments);
    const exd_exact digits = 4 + ceill(log10l(fabsl(mean) / spread));
    exd_cell_put(cell, "%.*Lg", (int)fminl(fmaxl(digits, 6), 19), mean);
}

static void fill_numbers(exd_cell *cells, const exd_value_stats *values) {
    const exd_moments *moments = &values->moments;
    cell_put_mean(&cells[MEAN], values);
    exd_cell_put(&cells[DEVIATION], "%g", exd_moments_deviation(moments));
    exd_cell_put_share(&cells[ZEROS], moments->zeros, moments->count);
    int64_t quartiles[5];
    exd_quantiles_split(&values->quantiles, 4, quartiles);
    for (size_t i = 0; i < EXD_COUNT_OF(quartiles); i++)
        cell_put_quantile(&cells[LEAST + i], values->type, quartiles[i]);
}

/* These figures are of one type only, which they name if the key has several. */
static void fill_values(exd_cell *cells, const exd_value_stats *values, bool is_mixed) {
    cell_put_count(&cells[COUNT], exd_value_stats_count(values));
    if (is_mixed && cells[COUNT].text[0])
        exd_cell_put(&cells[COUNT], " %s", exd_stored_name(values->type));
    if (values->moments.count > 0) fill_numbers(cells, values);
    if (values->type == EXD_STORED_FLOAT) return;
    if (!exd_frequencies_are_exact(&values->frequencies)) exd_cell_put(&cells[DISTINCT], "about ");
    cell_put_count(&cells[DISTINCT], exd_frequencies_distinct(&values->frequencies));
}

static void cell_put_type_counts(exd_cell *cell, const exd_counters *counters) {
    for (exd_stored_type type = EXD_STORED_INT64; type <= EXD_STORED_STRING; type++) {
        if (counters->of_type[type] == 0) continue;
        exd_cell_start_item(cell, ", ");
        cell_put_count(cell, counters->of_type[type]);
        exd_cell_put(cell, " %s", exd_stored_name(type));
    }
}

static uint64_t infinities_of(const exd_key_profile *key) {
    const exd_value_stats *floats = key->stats->of_type[EXD_STORED_FLOAT];
    return floats ? floats->negative_infinities + floats->positive_infinities : 0;
}

/* `key` is NULL if the profile lacks it. A figure that does not apply stays empty. */
static void fill_figures(exd_cell *cells, const exd_profile *profile, const exd_key_profile *key,
                         bool shows_types) {
    if (!key) {
        exd_cell_put_share(&cells[PRESENT], 0, 0);
        return;
    }
    const exd_counters *counters = &key->counters;
    const uint64_t holders = exd_profile_holders(profile, key);
    const bool is_mixed = exd_counters_has_conflict(counters);
    exd_cell_put_share(&cells[PRESENT], key->present, holders);
    cell_put_count(&cells[ABSENT], holders - key->present);
    cell_put_count(&cells[NO_KIND], counters->of_type[EXD_NO_KIND]);
    cell_put_count(&cells[EMPTY], counters->empty);
    if (is_mixed || shows_types) cell_put_type_counts(&cells[TYPES], counters);
    if (key->section == EXD_SECTION_EXAMPLES)
        exd_cell_put_range(&cells[LIST_SIZE], profile->lists.sizes);
    exd_cell_put_range(&cells[STEPS], key->steps);
    exd_cell_put_range(&cells[LENGTH], counters->lengths);
    cell_put_count(&cells[NANS], counters->nans);
    cell_put_count(&cells[INFINITIES], infinities_of(key));
    if (is_mixed || counters->string_sizes.count > 0) exd_cell_put_values(&cells[RANGES], counters);
    const exd_value_stats *values = exd_stats_dominant(key->stats);
    if (values) fill_values(cells, values, is_mixed);
}

/* Each figure is its name, the data's text and, if there is a baseline, its text. */
static void put_figures(exd_json_writer *json, const exd_profile *const *profiles,
                        const exd_key_profile *const *sides) {
    const exd_key_profile *ours = sides[EXD_DATA], *theirs = sides[EXD_BASELINE];
    const bool is_retyped =
        ours && theirs &&
        exd_counters_type(&ours->counters) != exd_counters_type(&theirs->counters);
    exd_cell cells[EXD_SIDE_COUNT][FIGURE_COUNT] = {0};
    fill_figures(cells[EXD_DATA], profiles[EXD_DATA], ours, is_retyped);
    if (profiles[EXD_BASELINE])
        fill_figures(cells[EXD_BASELINE], profiles[EXD_BASELINE], theirs, is_retyped);

    exd_json_member(json, "figures");
    exd_json_begin_array(json);
    for (size_t i = 0; i < FIGURE_COUNT; i++) {
        if (!cells[EXD_DATA][i].text[0] && !cells[EXD_BASELINE][i].text[0]) continue;
        exd_json_begin_array(json);
        exd_json_put_text(json, figure_names[i]);
        exd_json_put_text(json, cells[EXD_DATA][i].text);
        if (profiles[EXD_BASELINE]) exd_json_put_text(json, cells[EXD_BASELINE][i].text);
        exd_json_end_array(json);
    }
    exd_json_end_array(json);
}

/* ---- The row ---- */

/* The counts by which the page sorts and filters. */
static void put_counts(exd_json_writer *json, const exd_profile *profile,
                       const exd_key_profile *key) {
    const exd_counters *counters = &key->counters;
    const exd_int_range steps =
        key->section == EXD_SECTION_EXAMPLES ? profile->lists.sizes : key->steps;
    exd_json_member(json, "counts");
    exd_json_begin_object(json);
    exd_json_member_count(json, "present", key->present);
    exd_json_member_count(json, "holders", exd_profile_holders(profile, key));
    exd_json_member_count(json, "no_kind", counters->of_type[EXD_NO_KIND]);
    exd_json_member_count(json, "empty", counters->empty);
    exd_json_member_count(json, "nan", counters->nans);
    exd_json_member_count(json, "infinite", infinities_of(key));
    if (steps.count > 0) exd_json_member_integer(json, "most_steps", steps.max);
    if (counters->lengths.count > 0)
        exd_json_member_integer(json, "most_values", counters->lengths.max);
    exd_json_end_object(json);
}

/* The type of content that most of the key's strings have. */
static void put_content(exd_json_writer *json, const exd_counters *counters) {
    if (counters->string_sizes.count == 0) return;
    exd_content_type most = EXD_CONTENT_TEXT;
    for (exd_content_type type = 0; type < (int)EXD_CONTENT_TYPE_COUNT; type++)
        if (counters->content_types[type] > counters->content_types[most]) most = type;
    exd_json_member_text(json, "content", exd_content_type_name(most));
}

/* `key` is of either profile. */
static void put_key(exd_json_writer *json, const exd_profile *const *profiles,
                    const exd_key_profile *key) {
    const exd_key_profile *sides[EXD_SIDE_COUNT] = {0};
    for (size_t i = 0; i < EXD_SIDE_COUNT; i++)
        if (profiles[i]) sides[i] = exd_profile_find(profiles[i], key->section, key->key);
    const exd_key_profile *ours = sides[EXD_DATA], *theirs = sides[EXD_BASELINE];
    exd_cell type = {""}, values = {""};
    exd_cell_put_dtypes(&type, &key->counters);
    if (ours) exd_cell_put_values(&values, &ours->counters);

    exd_json_next_line(json, 0);
    exd_json_begin_object(json);
    exd_json_member_string(json, "key", key->key);
    exd_json_member_text(json, "section", exd_section_name(key->section));
    exd_json_member_text(json, "type", type.text);
    exd_json_member_text(json, "values", values.text);
    put_content(json, &key->counters);
    if (ours) put_counts(json, profiles[EXD_DATA], ours);
    if (profiles[EXD_BASELINE] && !theirs) exd_json_member_boolean(json, "is_new", true);
    put_figures(json, profiles, sides);
    exd_json_put_plots(json, sides);
    exd_json_end_object(json);
}

void exd_json_put_keys(exd_json_writer *json, const exd_profile *data,
                       const exd_profile *baseline) {
    const exd_profile *const profiles[] = {[EXD_DATA] = data, [EXD_BASELINE] = baseline};
    exd_json_begin_array(json);
    for (size_t i = 0; i < data->key_count; i++) put_key(json, profiles, data->keys[i]);
    for (size_t i = 0; baseline && i < baseline->key_count; i++) {
        const exd_key_profile *key = baseline->keys[i];
        if (!exd_profile_find(data, key->section, key->key)) put_key(json, profiles, key);
    }
    exd_json_end_array(json);
}
