/* Makes a cell of values that come one by one, as those of JSON and Python do. Integers among
 * floats become floats. The first fault is kept until exd_builder_finish(). */
#ifndef EXD_ENCODE_CELL_BUILDER_H
#define EXD_ENCODE_CELL_BUILDER_H

#include "base/buffer.h"
#include "base/error.h"
#include "encode/cell.h"

typedef struct exd_builder {
    exd_error *error;
    exd_dtype dtype; /* None yet, int64, uint64, float64 or string. */
    bool has_float;  /* Without one, the doubles stand for integers that no one type holds. */
    bool has_rounded_integer;
    exd_buffer values;
    size_t open;                                /* The lists that have begun and not ended. */
    size_t depth;                               /* The greatest that `open` has been. */
    size_t item_counts[EXD_MAX_CELL_DEPTH + 1]; /* Lists and values, by depth. */
    exd_buffer offsets[EXD_MAX_CELL_DEPTH];
    exd_level levels[EXD_MAX_CELL_DEPTH];
} exd_builder;

void exd_builder_init(exd_builder *builder, exd_account *account);
void exd_builder_clear(exd_builder *builder);

/* Forgets the last cell, and keeps its memory. */
static inline void exd_builder_begin(exd_builder *builder) {
    if (builder->error) exd_error_free(builder->error);
    builder->error = NULL;
    builder->dtype = EXD_NO_DTYPE;
    builder->has_float = builder->has_rounded_integer = false;
    builder->values.size = builder->open = builder->depth = builder->item_counts[0] = 0;
}

/* The values so far. Every number takes 8 bytes. */
static inline size_t exd_builder_count(const exd_builder *builder) {
    const size_t size = builder->values.size;
    return builder->dtype == EXD_STRING ? size / sizeof(exd_span) : size / sizeof(int64_t);
}

/* Returns why the cell cannot be finished. */
EXD_COLD exd_error *exd_builder_take_fault(exd_builder *builder);

/* The cell is valid until the next one begins. */
EXD_MUST_CHECK static EXD_INLINE exd_error *exd_builder_finish(exd_builder *builder,
                                                               exd_row_cell *cell) {
    const size_t count = exd_builder_count(builder), depth = builder->depth;
    for (size_t i = 0; i < depth; i++) {
        builder->levels[i] = (exd_level){.count = builder->item_counts[i],
                                         .offsets = (const void *)builder->offsets[i].data};
    }
    *cell = (exd_row_cell){.dtype = builder->dtype,
                           .count = count,
                           .data = builder->values.data,
                           .depth = depth,
                           .levels = builder->levels,
                           .has_huge_integer = builder->dtype == EXD_FLOAT64 && !builder->has_float,
                           .has_rounded_integer = builder->has_rounded_integer};
    const bool is_sound =
        !builder->error && count + depth > 0 && count == builder->item_counts[depth];
    return is_sound ? NULL : exd_builder_take_fault(builder);
}

/* Records a fault, and takes ownership of the error. */
EXD_COLD void exd_builder_fail(exd_builder *builder, exd_error *error);
/* Records that a list holds null, which a record cannot. */
EXD_COLD void exd_builder_refuse_null(exd_builder *builder);

/* After a false result, which is a fault, the list is not to be entered or ended. */
EXD_MUST_CHECK bool exd_builder_begin_list(exd_builder *builder);
void exd_builder_end_list(exd_builder *builder);

void exd_builder_add_unsigned(exd_builder *builder, uint64_t value);
/* Adds an integer that fits neither int64 nor uint64, as the nearest double. */
void exd_builder_add_huge(exd_builder *builder, double value);
/* The general paths of the functions below. */
void exd_builder_add_any_integer(exd_builder *builder, int64_t value);
void exd_builder_add_any_string(exd_builder *builder, exd_span value);

/* The fast path, for a value that has the type of those before it. Returns where it goes, or NULL
 * if it declines. */
static EXD_INLINE void *exd_builder_place(exd_builder *builder, exd_dtype dtype, size_t size) {
    if (builder->dtype == EXD_NO_DTYPE) builder->dtype = dtype;
    if (builder->dtype != dtype || exd_buffer_available(&builder->values) < size) return NULL;
    void *place = exd_buffer_end(&builder->values);
    builder->values.size += size;
    builder->item_counts[builder->open]++;
    return place;
}

static EXD_INLINE void exd_builder_add_integer(exd_builder *builder, int64_t value) {
    int64_t *place = exd_builder_place(builder, EXD_INT64, sizeof value);
    if (place) *place = value;
    if (!place) exd_builder_add_any_integer(builder, value);
}

static EXD_INLINE void exd_builder_add_float(exd_builder *builder, double value) {
    double *place = exd_builder_place(builder, EXD_FLOAT64, sizeof value);
    if (place) *place = value;
    if (!place) exd_builder_add_huge(builder, value);
    builder->has_float = true;
}

/* The bytes are borrowed. */
static EXD_INLINE void exd_builder_add_string(exd_builder *builder, exd_span value) {
    exd_span *place = exd_builder_place(builder, EXD_STRING, sizeof value);
    if (place) *place = value;
    if (!place) exd_builder_add_any_string(builder, value);
}

/* Adds an array of numbers, which may be unaligned. Even an empty one sets the cell's type. */
void exd_builder_add_numbers(exd_builder *builder, exd_dtype dtype, const void *numbers,
                             size_t count);
/* Gives the cell its type, whether or not values follow. */
void exd_builder_declare(exd_builder *builder, exd_dtype dtype);

#endif
