#include "encode/cell_builder.h"

#include "base/error.h"
#include "data/cast.h"

/* Every number takes 8 bytes, so that the type can change in place. */
typedef union number {
    int64_t as_signed;
    uint64_t as_unsigned;
    double as_float;
} number;

void exd_builder_init(exd_builder *builder, exd_account *account) {
    *builder = (exd_builder){.values.account = account};
    for (size_t i = 0; i < EXD_MAX_CELL_DEPTH; i++) builder->offsets[i].account = account;
}

void exd_builder_clear(exd_builder *builder) {
    exd_builder_begin(builder);
    exd_buffer_clear(&builder->values);
    for (size_t i = 0; i < EXD_MAX_CELL_DEPTH; i++) exd_buffer_clear(&builder->offsets[i]);
}

void exd_builder_fail(exd_builder *builder, exd_error *error) {
    builder->error = exd_error_first(builder->error, error);
}

void exd_builder_refuse_null(exd_builder *builder) {
    exd_builder_fail(builder, exd_error_new(EXD_TYPE_MISMATCH,
                                            "a list holds a null, which a record cannot; only a "
                                            "whole key can be absent"));
}

static EXD_INLINE void append(exd_builder *builder, exd_buffer *to, const void *item, size_t size) {
    if (!exd_buffer_append(to, item, size))
        exd_builder_fail(builder, exd_account_error(to->account));
}

/* ---- Lists ---- */

static EXD_INLINE void add_offset(exd_builder *builder, size_t level) {
    const int64_t end = (int64_t)builder->item_counts[level + 1];
    append(builder, &builder->offsets[level], &end, sizeof end);
}

bool exd_builder_begin_list(exd_builder *builder) {
    if (builder->error) return false;
    if (builder->open == EXD_MAX_CELL_DEPTH) {
        builder->error =
            exd_error_new(EXD_SHAPE_MISMATCH, "its lists are nested more than %d deep, the limit",
                          EXD_MAX_CELL_DEPTH);
        return false;
    }
    const size_t level = builder->open++;
    builder->item_counts[level]++;
    if (level == builder->depth) {
        builder->item_counts[++builder->depth] = builder->offsets[level].size = 0;
        add_offset(builder, level);
    }
    return true;
}

void exd_builder_end_list(exd_builder *builder) {
    add_offset(builder, --builder->open);
}

/* ---- Values ---- */

static number *numbers_of(const exd_builder *builder) {
    return (number *)(void *)builder->values.data;
}

/* A long double holds any 64-bit integer exactly. */
static double to_double(exd_builder *builder, long double integer) {
    const double rounded = (double)integer;
    builder->has_rounded_integer |= rounded != integer;
    return rounded;
}

static void become_floats(exd_builder *builder) {
    number *numbers = numbers_of(builder);
    for (size_t i = 0; i < exd_builder_count(builder); i++) {
        numbers[i].as_float = builder->dtype == EXD_INT64
                                  ? to_double(builder, numbers[i].as_signed)
                                  : to_double(builder, numbers[i].as_unsigned);
    }
    builder->dtype = EXD_FLOAT64;
}

/* Prepares the builder for a value of this type. Returns false if the value must be left out, after
 * a fault. */
static bool admit(exd_builder *builder, exd_dtype dtype) {
    if (builder->dtype == EXD_NO_DTYPE) builder->dtype = dtype;
    if ((builder->dtype == EXD_STRING) != (dtype == EXD_STRING)) {
        if (!builder->error)
            builder->error = exd_error_new(EXD_TYPE_MISMATCH, "it has both strings and numbers");
        return false;
    }
    if (dtype == EXD_FLOAT64 && builder->dtype != EXD_FLOAT64) become_floats(builder);
    return true;
}

static EXD_INLINE void add_number(exd_builder *builder, number value) {
    builder->item_counts[builder->open]++;
    append(builder, &builder->values, &value, sizeof value);
}

void exd_builder_add_huge(exd_builder *builder, double value) {
    if (builder->dtype == EXD_FLOAT64 || admit(builder, EXD_FLOAT64))
        add_number(builder, (number){.as_float = value});
}

void exd_builder_add_any_integer(exd_builder *builder, int64_t value) {
    if (builder->dtype != EXD_INT64 && !admit(builder, EXD_INT64)) return;
    if (builder->dtype == EXD_INT64 || (builder->dtype == EXD_UINT64 && value >= 0)) {
        add_number(builder, (number){.as_signed = value});
    } else {
        exd_builder_add_huge(builder, to_double(builder, value));
    }
}

static bool has_negative(const exd_builder *builder) {
    for (size_t i = 0; i < exd_builder_count(builder); i++)
        if (numbers_of(builder)[i].as_signed < 0) return true;
    return false;
}

void exd_builder_add_unsigned(exd_builder *builder, uint64_t value) {
    if (value <= INT64_MAX) {
        exd_builder_add_integer(builder, (int64_t)value);
        return;
    }
    if (!admit(builder, EXD_UINT64)) return;
    if (builder->dtype == EXD_INT64 && !has_negative(builder)) builder->dtype = EXD_UINT64;
    if (builder->dtype == EXD_UINT64) {
        add_number(builder, (number){.as_unsigned = value});
    } else {
        exd_builder_add_huge(builder, to_double(builder, value));
    }
}

void exd_builder_add_any_string(exd_builder *builder, exd_span value) {
    if (builder->dtype != EXD_STRING && !admit(builder, EXD_STRING)) return;
    builder->item_counts[builder->open]++;
    append(builder, &builder->values, &value, sizeof value);
}

void exd_builder_declare(exd_builder *builder, exd_dtype dtype) {
    if (dtype == EXD_NO_DTYPE) return;
    builder->has_float |= exd_dtype_is_float(dtype);
    admit(builder, dtype == EXD_STRING         ? dtype
                   : exd_dtype_is_float(dtype) ? EXD_FLOAT64
                                               : EXD_INT64);
}

void exd_builder_add_numbers(exd_builder *builder, exd_dtype dtype, const void *numbers,
                             size_t count) {
    exd_builder_declare(builder, dtype);
    if (builder->error || count == 0) return;
    if (!exd_buffer_reserve(&builder->values, exd_size_mul(count, sizeof(number)))) {
        builder->error = exd_account_error(builder->values.account);
        return;
    }
    if (dtype == EXD_INT64 && builder->dtype == EXD_FLOAT64) {
        for (size_t i = 0; i < count; i++) {
            const int64_t value = (int64_t)exd_load64((const uint8_t *)numbers + i * sizeof value);
            add_number(builder, (number){.as_float = to_double(builder, value)});
        }
        return;
    }
    if (dtype != EXD_UINT64 && builder->dtype != EXD_UINT64) {
        exd_cast(dtype, numbers, count, builder->dtype, exd_buffer_end(&builder->values));
        builder->values.size += count * sizeof(number);
        builder->item_counts[builder->open] += count;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        const uint8_t *item = (const uint8_t *)numbers + i * exd_dtype_width(dtype);
        int64_t value;
        if (exd_cast(dtype, item, 1, EXD_INT64, &value) == 1) {
            exd_builder_add_integer(builder, value);
        } else {
            exd_builder_add_unsigned(builder, exd_load64(item));
        }
    }
}

exd_error *exd_builder_take_fault(exd_builder *builder) {
    exd_error *error = builder->error;
    builder->error = NULL;
    if (error) return error;
    return exd_builder_count(builder) + builder->depth == 0
               ? exd_error_new(EXD_INTERNAL, "a cell has no value")
               : exd_error_new(EXD_SHAPE_MISMATCH, "it has both values and lists at one depth");
}
