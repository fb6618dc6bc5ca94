/* What the records of a batch hold under one key. The batch knows how many rows there are. */
#ifndef EXD_DATA_COLUMN_H
#define EXD_DATA_COLUMN_H

#include "base/buffer.h"
#include "data/rows.h"

typedef enum exd_layout {
    EXD_LAYOUT_FIXED,  /* Every row has `width` values. */
    EXD_LAYOUT_LIST,   /* Row offsets count values. */
    EXD_LAYOUT_SPARSE, /* As LIST, but only the rows that are not null are listed. */
    EXD_LAYOUT_STEPS,  /* Row offsets count steps, and step offsets count values. */
} exd_layout;

/* Each array of offsets is int64, starts with 0, and gains the end of each item. */
typedef struct exd_column {
    exd_dtype dtype;
    exd_layout layout;
    size_t width;
    /* The bytes of a value, which is what a stored one becomes: a number, or a whole array. 0 for
     * strings and for arrays whose sizes vary, which `string_offsets` divides. */
    size_t value_size;
    exd_buffer data;
    exd_buffer string_offsets;
    exd_buffer step_offsets;
    exd_buffer listed_rows; /* SPARSE */
    int64_t *row_offsets;   /* LIST and STEPS: with `present`, allocated for all rows in advance. */
    uint8_t *present;
} exd_column;

static inline int64_t *exd_offsets(const exd_buffer *buffer) {
    return (int64_t *)(void *)buffer->data;
}

static inline size_t exd_offsets_item_count(const exd_buffer *buffer) {
    return buffer->size / sizeof(int64_t) - 1;
}

static inline size_t exd_column_value_count(const exd_column *column) {
    if (column->value_size == 0) return exd_offsets_item_count(&column->string_offsets);
    return column->data.size / column->value_size;
}

/* The bytes in use for values and steps. */
static inline size_t exd_column_size(const exd_column *column) {
    return column->data.size + column->string_offsets.size + column->step_offsets.size;
}

/* Arrays are given as their numbers, end to end. */
static inline exd_values exd_column_values(const exd_column *column) {
    if (column->dtype == EXD_STRING) {
        return (exd_values){.dtype = EXD_STRING,
                            .count = exd_column_value_count(column),
                            .data = column->data.data,
                            .offsets = exd_offsets(&column->string_offsets)};
    }
    const size_t count = column->data.size >> __builtin_ctzl(exd_dtype_width(column->dtype));
    return (exd_values){
        .dtype = column->dtype, .count = count, .data = column->data.data, .offsets = NULL};
}

static inline exd_listed_rows exd_column_listed_rows(const exd_column *column) {
    return (exd_listed_rows){(const exd_listed_row *)(void *)column->listed_rows.data,
                             column->listed_rows.size / sizeof(exd_listed_row)};
}

/* The values of each list are between two of these: a list is a step, or else a row. */
static inline const int64_t *exd_column_list_offsets(const exd_column *column) {
    return column->layout == EXD_LAYOUT_STEPS ? exd_offsets(&column->step_offsets)
                                              : column->row_offsets;
}

/* The bytes that a finished row takes for values and steps. */
size_t exd_column_row_size(const exd_column *column, size_t row);
/* Whether every string from this row on is UTF-8. */
bool exd_column_is_text_from(const exd_column *column, size_t row);

EXD_MUST_CHECK bool exd_column_append(exd_column *column, const exd_values *values);
/* Gives the column, from `row` on, the offsets of the first `count` rows of another with its
 * layout. The caller then appends their values. */
EXD_MUST_CHECK bool exd_column_append_offsets(exd_column *column, size_t row,
                                              const exd_column *from, size_t count);

/* Forgets the values after the first `count`, of a row that is not finished. */
void exd_column_keep_values(exd_column *column, size_t count);
/* Forgets everything after the first `rows` rows, finished or not. */
void exd_column_truncate(exd_column *column, size_t rows);

/* Reserves capacity for the column to grow `factor` times, if memory can be spared, to save the
 * copies that growing step by step would make. */
void exd_column_reserve_growth(exd_column *column, double factor);

void exd_column_clear(exd_column *column);

#endif
