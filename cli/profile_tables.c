#include "cli/profile_tables.h"

#include <inttypes.h>
#include <stdio.h>

#include "inspect/cell.h"

enum {
    MAX_COLUMN_WIDTH = 48, /* A longer cell pushes the rest of its own row aside. */
    HEX_BYTES = 8,
    MAX_COLUMNS = 9,
};

/* ---- Cells ---- */

static bool starts_character(char byte) {
    return ((uint8_t)byte & 0xc0) != 0x80;
}

/* The width is in characters, not bytes. */
static size_t cell_width(const exd_cell *cell) {
    size_t width = 0;
    for (const char *at = cell->text; *at; at++) width += starts_character(*at);
    return width;
}

static void cell_cut(exd_cell *cell, size_t width) {
    if (cell_width(cell) <= width) return;
    char *at = cell->text;
    for (size_t kept = 0; kept < width - strlen("...") || !starts_character(*at); at++) {
        kept += starts_character(*at);
    }
    memcpy(at, "...", sizeof "...");
}

/* A key is quoted only if it would be unclear without quotes. */
static void put_key(exd_cell *cell, exd_span key) {
    exd_short_text quoted = exd_quote(key);
    bool is_plain = key.size > 0 && strlen(quoted.text) == key.size + 2 &&
                    memcmp(quoted.text + 1, key.data, key.size) == 0 && !strchr(quoted.text, ' ');
    exd_cell_put(cell, "%.*s", is_plain ? (int)key.size : (int)sizeof quoted,
                 quoted.text + is_plain);
}

/* Appends text in quotes, or the first bytes of any other string in hexadecimal. */
static void cell_put_string(exd_cell *cell, exd_span string) {
    if (exd_content_type_of(string) == EXD_CONTENT_TEXT) {
        exd_cell_append(cell, exd_quote(string).text);
        return;
    }
    exd_cell_put(cell, "0x");
    for (size_t i = 0; i < exd_size_min(string.size, HEX_BYTES); i++) {
        exd_cell_put(cell, "%02x", string.data[i]);
    }
    if (string.size > HEX_BYTES) exd_cell_put(cell, "...");
}

/* ---- Rows ---- */

/* Column 0 holds the key. print_table() fills it, and gives it its heading. */
typedef struct table_layout {
    /* Fills the other cells. False if the key has no row. */
    bool (*fill_row)(const exd_profile *profile, const exd_key_profile *key, exd_cell *cells);
    struct {
        const char *heading;
        bool is_flush_right;
    } columns[MAX_COLUMNS];
} table_layout;

typedef struct table_row {
    exd_cell cells[MAX_COLUMNS];
} table_row;

static const char *title_of(const exd_profile *profile, exd_key_section section) {
    if (section == EXD_SECTION_FEATURE_LISTS) return "FEATURE LIST";
    if (section == EXD_SECTION_EXAMPLES) return "EXAMPLE FEATURE";
    return profile->is_of_ranking_lists ? "CONTEXT FEATURE" : "FEATURE";
}

static table_row heading_for(const table_layout *table, const char *title) {
    table_row heading = {0};
    exd_cell_append(&heading.cells[0], title);
    for (size_t i = 1; i < MAX_COLUMNS && table->columns[i].heading; i++)
        exd_cell_append(&heading.cells[i], table->columns[i].heading);
    return heading;
}

static bool fill_row(const table_layout *table, const exd_profile *profile,
                     const exd_key_profile *key, table_row *row) {
    for (size_t i = 0; i < MAX_COLUMNS; i++) row->cells[i].text[0] = '\0';
    put_key(&row->cells[0], key->key);
    return table->fill_row(profile, key, row->cells);
}

static void widen(size_t *widths, const table_row *row, const table_row *heading) {
    for (size_t i = 0; i < MAX_COLUMNS; i++) {
        size_t width = exd_size_min(cell_width(&row->cells[i]), MAX_COLUMN_WIDTH);
        if (width == 0) continue;
        widths[i] = exd_size_max(widths[i], exd_size_max(width, cell_width(&heading->cells[i])));
    }
}

/* A column of width 0 has nothing to say about any key, and is left out. */
static void print_row(const table_layout *table, const table_row *row, const size_t *widths) {
    size_t owed = 0; /* Spaces are printed only when text follows, so no line ends with any. */
    for (size_t i = 0; i < MAX_COLUMNS; i++) {
        if (widths[i] == 0) continue;
        const exd_cell *cell = &row->cells[i];
        size_t padding = widths[i] - exd_size_min(cell_width(cell), widths[i]);
        size_t before = table->columns[i].is_flush_right ? padding : 0;
        if (cell->text[0]) {
            printf("%*s%s", (int)(owed + before), "", cell->text);
            owed = padding - before + 2;
        } else {
            owed += padding + 2;
        }
    }
    putchar('\n');
}

/* Rows wait for the widths of the columns as their cells' texts, each with its NUL. */
static bool store_row(exd_buffer *rows, const table_row *row) {
    for (size_t i = 0; i < MAX_COLUMNS; i++) {
        if (!exd_buffer_append(rows, row->cells[i].text, strlen(row->cells[i].text) + 1))
            return false;
    }
    return true;
}

static void take_row(exd_span *rows, table_row *row) {
    for (size_t i = 0; i < MAX_COLUMNS; i++) {
        const exd_span text = exd_span_take(rows, strlen((const char *)rows->data) + 1);
        memcpy(row->cells[i].text, text.data, text.size);
    }
}

/* Prints an empty line and the table, or nothing if no key of the section has a row. False if there
 * is no memory. */
static bool print_table(const table_layout *table, const exd_profile *profile,
                        exd_key_section section) {
    const table_row heading = heading_for(table, title_of(profile, section));
    size_t widths[MAX_COLUMNS] = {0};
    exd_buffer rows = {0};
    table_row row;
    bool is_stored = true;
    for (size_t i = 0; is_stored && i < profile->key_count; i++) {
        const exd_key_profile *key = profile->keys[i];
        if (key->section != section || !fill_row(table, profile, key, &row)) continue;
        widen(widths, &row, &heading);
        is_stored = store_row(&rows, &row);
    }
    if (is_stored && rows.size > 0) {
        putchar('\n');
        print_row(table, &heading, widths);
        for (exd_span rest = exd_buffer_span(&rows); rest.size > 0;) {
            take_row(&rest, &row);
            print_row(table, &row, widths);
        }
    }
    exd_buffer_clear(&rows);
    return is_stored;
}

/* ---- The table of keys ---- */

enum { TYPE = 1, PRESENT, NO_KIND, EMPTY, STEPS, LENGTH, VALUES, SAMPLE };

enum { SAMPLE_WIDTH = 32 };

static void put_count(exd_cell *cell, uint64_t count) {
    if (count > 0) exd_cell_put(cell, "%" PRIu64, count);
}

static void put_sample(exd_cell *cell, const exd_sample *sample) {
    const exd_values *values = &sample->values;
    size_t shown = 0;
    for (; shown < values->count; shown++) {
        exd_cell longer = *cell;
        exd_cell_start_item(&longer, ", ");
        if (values->dtype == EXD_STRING) {
            cell_put_string(&longer, exd_values_string(values, shown));
        } else {
            exd_cell_put_number(&longer, values->dtype, exd_values_number(values, shown));
        }
        if (shown > 0 && cell_width(&longer) > SAMPLE_WIDTH) break;
        *cell = longer;
    }
    cell_cut(cell, SAMPLE_WIDTH);
    if (shown == values->count && !sample->has_more) return;
    bool is_cut = cell->text[strlen(cell->text) - 1] == '.';
    if (!is_cut) exd_cell_put(cell, ", ...");
}

static bool fill_overview(const exd_profile *profile, const exd_key_profile *key, exd_cell *cells) {
    exd_cell_put_dtypes(&cells[TYPE], &key->counters);
    exd_cell_put_share(&cells[PRESENT], key->present, exd_profile_holders(profile, key));
    put_count(&cells[NO_KIND], key->counters.of_type[EXD_NO_KIND]);
    put_count(&cells[EMPTY], key->counters.empty);
    exd_cell_put_range(&cells[STEPS], key->steps);
    exd_cell_put_range(&cells[LENGTH], key->counters.lengths);
    exd_cell_put_values(&cells[VALUES], &key->counters);
    put_sample(&cells[SAMPLE], &key->sample);
    return true;
}

static bool print_key_table(const exd_profile *profile, exd_key_section section) {
    static const table_layout table = {
        .fill_row = fill_overview,
        .columns =
            {
                [TYPE] = {.heading = "TYPE"},
                [PRESENT] = {.heading = "PRESENT", .is_flush_right = true},
                [NO_KIND] = {.heading = "NO KIND", .is_flush_right = true},
                [EMPTY] = {.heading = "EMPTY", .is_flush_right = true},
                [STEPS] = {.heading = "STEPS"},
                [LENGTH] = {.heading = "LENGTH"},
                [VALUES] = {.heading = "VALUES"},
                [SAMPLE] = {.heading = "SAMPLE"},
            },
    };
    return print_table(&table, profile, section);
}

/* ---- The table of numbers ---- */

enum { MOST_BARS = 16 };
enum { COUNT = 1, MEAN, STD, ZEROS, LEAST, MEDIAN, GREATEST, HISTOGRAM };

static void put_quantile(exd_cell *cell, exd_stored_type type, int64_t number) {
    if (type == EXD_STORED_FLOAT) {
        exd_cell_put(cell, "%g", exd_float_at(number));
    } else {
        exd_cell_put_integer(cell, number);
    }
}

/* Only an empty bin is blank, so that an outlier shows. */
static void put_bars(exd_cell *cell, const exd_histogram *histogram) {
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const size_t joined = (histogram->size + MOST_BARS - 1) / MOST_BARS;
    uint64_t counts[MOST_BARS] = {0}, most = 1;
    for (size_t i = 0; i < histogram->size; i++) {
        counts[i / joined] += histogram->counts[i];
        most = exd_size_max(most, counts[i / joined]);
    }
    for (size_t i = 0; i * joined < histogram->size; i++)
        exd_cell_append(cell, bars[(counts[i] * (EXD_COUNT_OF(bars) - 1) + most - 1) / most]);
}

static bool fill_numbers(const exd_profile *profile, const exd_key_profile *key, exd_cell *cells) {
    (void)profile;
    const exd_value_stats *values = exd_stats_dominant(key->stats);
    if (!values || values->moments.count == 0) return false;
    const exd_moments *moments = &values->moments;
    exd_cell_put(&cells[COUNT], "%" PRIu64, moments->count);
    exd_cell_put(&cells[MEAN], "%g", exd_moments_mean(moments));
    exd_cell_put(&cells[STD], "%g", exd_moments_deviation(moments));
    if (moments->zeros > 0) exd_cell_put_share(&cells[ZEROS], moments->zeros, moments->count);
    int64_t quantiles[3];
    exd_quantiles_split(&values->quantiles, 2, quantiles);
    for (size_t i = 0; i < EXD_COUNT_OF(quantiles); i++)
        put_quantile(&cells[LEAST + i], values->type, quantiles[i]);
    put_bars(&cells[HISTOGRAM], &values->histogram);
    return true;
}

/* ---- The table of frequent integers and strings ---- */

enum { TOP_VALUES = 3, VALUE_WIDTH = 22 };
enum { DISTINCT = COUNT + 1, MOST_FREQUENT };

static void put_frequency(exd_cell *cell, const exd_value_stats *values,
                          const exd_frequency *value) {
    exd_cell shown = {""};
    if (values->type == EXD_STORED_INT64) {
        exd_cell_put_integer(&shown, value->id);
    } else {
        cell_put_string(&shown, value->start);
        cell_cut(&shown, VALUE_WIDTH);
    }
    exd_cell_put(cell, "%s ", shown.text);
    exd_cell_put_share(cell, value->count, values->frequencies.total);
}

static bool fill_frequencies(const exd_profile *profile, const exd_key_profile *key,
                             exd_cell *cells) {
    (void)profile;
    const exd_value_stats *values = exd_stats_dominant(key->stats);
    if (!values || values->frequencies.total == 0) return false;
    const exd_frequencies *frequencies = &values->frequencies;
    exd_cell_put(&cells[COUNT], "%" PRIu64, frequencies->total);
    exd_cell_put(&cells[DISTINCT], "%s%" PRIu64, exd_frequencies_are_exact(frequencies) ? "" : "~",
                 exd_frequencies_distinct(frequencies));
    exd_frequency top[TOP_VALUES];
    const size_t count = exd_frequencies_top(frequencies, TOP_VALUES, top);
    for (size_t i = 0; i < count; i++) put_frequency(&cells[MOST_FREQUENT + i], values, &top[i]);
    return true;
}

static bool print_stats_tables(const exd_profile *profile, exd_key_section section) {
    static const table_layout numbers = {
        .fill_row = fill_numbers,
        .columns =
            {
                [COUNT] = {.heading = "COUNT", .is_flush_right = true},
                [MEAN] = {.heading = "MEAN", .is_flush_right = true},
                [STD] = {.heading = "STD", .is_flush_right = true},
                [ZEROS] = {.heading = "ZEROS", .is_flush_right = true},
                [LEAST] = {.heading = "MIN", .is_flush_right = true},
                [MEDIAN] = {.heading = "MEDIAN", .is_flush_right = true},
                [GREATEST] = {.heading = "MAX", .is_flush_right = true},
                [HISTOGRAM] = {.heading = "HISTOGRAM"},
            },
    };
    static const table_layout frequencies = {
        .fill_row = fill_frequencies,
        .columns =
            {
                [COUNT] = {.heading = "COUNT", .is_flush_right = true},
                [DISTINCT] = {.heading = "DISTINCT", .is_flush_right = true},
                [MOST_FREQUENT] = {.heading = "MOST FREQUENT"},
                [MOST_FREQUENT + 1] = {.heading = "SECOND"},
                [MOST_FREQUENT + 2] = {.heading = "THIRD"},
            },
    };
    return print_table(&numbers, profile, section) && print_table(&frequencies, profile, section);
}

exd_error *exd_print_profile_tables(const exd_profile *profile, bool has_stats) {
    for (size_t i = 0; i < EXD_SECTION_COUNT; i++) {
        const exd_key_section section = (exd_key_section)i;
        if (!print_key_table(profile, section) ||
            (has_stats && !print_stats_tables(profile, section)))
            return exd_error_out_of_memory();
    }
    return NULL;
}
