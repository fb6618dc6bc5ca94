#include "inspect/cell.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void exd_cell_put(exd_cell *cell, const char *format, ...) {
    size_t used = strlen(cell->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cell->text + used, sizeof cell->text - used, format, arguments);
    va_end(arguments);
}

void exd_cell_append(exd_cell *cell, const char *text) {
    const size_t used = strlen(cell->text), size = strnlen(text, sizeof cell->text - used - 1);
    memcpy(cell->text + used, text, size);
    cell->text[used + size] = '\0';
}

void exd_cell_start_item(exd_cell *cell, const char *separator) {
    if (cell->text[0]) exd_cell_append(cell, separator);
}

void exd_cell_put_share(exd_cell *cell, uint64_t count, uint64_t total) {
    const int64_t per_mille = count == 0 ? 0 : (int64_t)(count * 1000 / total);
    if (count == 0 || count == total) {
        exd_cell_append(cell, count == 0 ? "0%" : "100%");
    } else if (per_mille == 0) {
        exd_cell_append(cell, "<0.1%");
    } else {
        exd_cell_put_integer(cell, per_mille / 10);
        exd_cell_append(cell, (const char[]){'.', (char)('0' + per_mille % 10), '%', '\0'});
    }
}

void exd_cell_put_number(exd_cell *cell, exd_dtype dtype, const void *number) {
    char text[EXD_JSON_NUMBER_CAPACITY + 1];
    char *end = exd_dtypes[dtype].json(text, number, 1);
    const int quotes = text[0] == '"';
    end[-quotes] = '\0';
    exd_cell_append(cell, text + quotes);
}

void exd_cell_put_integer(exd_cell *cell, int64_t number) {
    exd_cell_put_number(cell, EXD_INT64, &number);
}

void exd_cell_put_range(exd_cell *cell, exd_int_range range) {
    if (range.count == 0) return;
    exd_cell_put_integer(cell, range.min);
    if (range.max == range.min) return;
    exd_cell_append(cell, " to ");
    exd_cell_put_integer(cell, range.max);
}

void exd_cell_put_dtypes(exd_cell *cell, const exd_counters *counters) {
    for (exd_stored_type type = EXD_STORED_INT64; type <= EXD_STORED_STRING; type++) {
        if (counters->of_type[type] == 0) continue;
        exd_cell_start_item(cell, "/");
        exd_cell_append(cell, exd_stored_name(type));
    }
    if (!cell->text[0]) exd_cell_put(cell, "unknown");
}

static void put_strings(exd_cell *cell, const exd_counters *counters) {
    exd_cell content_types = {""};
    for (size_t i = 0; i < EXD_CONTENT_TYPE_COUNT; i++) {
        if (counters->content_types[i] == 0) continue;
        exd_cell_start_item(&content_types, "/");
        exd_cell_append(&content_types, exd_content_type_name((exd_content_type)i));
    }
    exd_cell_start_item(cell, ", ");
    if (content_types.text[0]) exd_cell_put(cell, "%s of ", content_types.text);
    exd_cell_put_range(cell, counters->string_sizes);
    exd_cell_put(cell, counters->string_sizes.max == 1 ? " byte" : " bytes");
    if (counters->tensors.has_any)
        exd_cell_put(cell, ": %s", exd_tensor_summary_text(&counters->tensors).text);
}

void exd_cell_put_values(exd_cell *cell, const exd_counters *counters) {
    exd_cell_put_range(cell, counters->ints);
    if (counters->floats.count > 0) {
        exd_cell_start_item(cell, ", ");
        exd_cell_put_number(cell, EXD_FLOAT, &counters->floats.min);
    }
    if (counters->floats.max > counters->floats.min) {
        exd_cell_put(cell, " to ");
        exd_cell_put_number(cell, EXD_FLOAT, &counters->floats.max);
    }
    if (counters->nans > 0) {
        exd_cell_start_item(cell, ", ");
        exd_cell_put(cell, "%" PRIu64 " NaN", counters->nans);
    }
    if (counters->string_sizes.count > 0) put_strings(cell, counters);
}
