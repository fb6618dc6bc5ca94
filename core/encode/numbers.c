#include "encode/numbers.h"

#include <math.h>

#include "base/c_locale.h"
#include "base/error.h"
#include "base/span.h"
#include "codec/float16.h"
#include "data/cast.h"

static const void *item_at(const void *numbers, exd_dtype dtype, size_t index) {
    return (const uint8_t *)numbers + index * exd_dtype_width(dtype);
}

static double double_at(const void *numbers, exd_dtype dtype, size_t index) {
    double value;
    exd_cast(dtype, item_at(numbers, dtype, index), 1, EXD_FLOAT64, &value);
    return value;
}

exd_error *exd_cell_mismatch(const exd_row_cell *cell, exd_dtype expected) {
    const bool is_float = exd_cell_natural_type(cell) == EXD_STORED_FLOAT;
    const char *found = cell->dtype == EXD_STRING ? "strings" : is_float ? "floats" : "integers";
    return exd_error_new(EXD_TYPE_MISMATCH, "it has %s, but the spec says %s", found,
                         exd_dtype_name(expected));
}

typedef struct number_text {
    char text[EXD_JSON_NUMBER_CAPACITY + 1];
} number_text;

/* Formats a number as `parse` prints it. */
static number_text text_at(const void *numbers, exd_dtype dtype, size_t index) {
    uint64_t aligned = 0;
    memcpy(&aligned, item_at(numbers, dtype, index), exd_dtype_width(dtype));
    number_text number;
    *exd_dtypes[dtype].json(number.text, &aligned, 1) = '\0';
    return number;
}

static exd_error *refuse_integer(const exd_row_cell *cell, size_t index, exd_dtype to) {
    return exd_error_new(EXD_TYPE_MISMATCH, "%s does not fit %s",
                         text_at(cell->data, cell->dtype, index).text, exd_dtype_name(to));
}

static exd_error *refuse_float(double value, exd_dtype to) {
    return exd_error_new(EXD_TYPE_MISMATCH, "%.9g does not fit %s", value,
                         to == EXD_FLOAT ? "float32" : exd_dtype_name(to));
}

static exd_error *check_overflow(const exd_row_cell *cell, exd_dtype to, const void *narrowed) {
    if (exd_dtype_width(to) >= exd_dtype_width(cell->dtype)) return NULL;
    for (size_t i = 0; i < cell->count; i++) {
        if (!isinf(double_at(narrowed, to, i))) continue;
        const double given = double_at(cell->data, cell->dtype, i);
        if (!isinf(given)) return refuse_float(given, to);
    }
    return NULL;
}

/* ---- Rounding to float32 ---- */

/* A long double holds every integer of 64 bits, which a double does not. */
static long double exact_value_at(const exd_row_cell *cell, size_t index) {
    const uint8_t *item = item_at(cell->data, cell->dtype, index);
    if (cell->dtype == EXD_UINT64) return exd_load64(item);
    if (cell->dtype == EXD_INT64) return (int64_t)exd_load64(item);
    return double_at(cell->data, cell->dtype, index);
}

EXD_COLD static exd_error *refuse_rounding(const char *given, const char *stored) {
    return exd_error_new(
        EXD_TYPE_MISMATCH,
        "%s would be stored as %s, since a record's floats are float32; to keep it "
        "exact, give the key only integers (in a smaller unit, say) or strings, or "
        "use a spec with \"dtype\": \"string\" and \"decode\": {\"from\": \"raw\", "
        "\"dtype\": \"float64\", \"shape\": []}; a spec with \"dtype\": \"float\" "
        "and no cast to float64 accepts the rounding",
        given, stored);
}

static exd_error *check_rounding(const exd_row_cell *cell, size_t index, const float *rounded) {
    const long double given = exact_value_at(cell, index);
    if (fabsl(given - rounded[index]) < 0.5L) return NULL;
    const number_text stored = text_at(rounded, EXD_FLOAT, index);
    if (exd_strtod(stored.text, NULL) == given) return NULL;
    return refuse_rounding(text_at(cell->data, cell->dtype, index).text, stored.text);
}

static exd_error *check_float32(const exd_row_cell *cell, bool limits_rounding,
                                const float *rounded) {
    if (limits_rounding && cell->has_rounded_integer)
        return refuse_rounding("an integer beyond 2^53", "another");
    for (size_t i = 0; i < cell->count; i++) {
        /* Below this, floats are at most 0.5 apart. NaN does not pass it. */
        if (EXD_LIKELY(!(fabsf(rounded[i]) >= 0x1p23F))) continue;
        exd_error *error = NULL;
        if (isinf(rounded[i])) {
            const double given = double_at(cell->data, cell->dtype, i);
            if (!isinf(given)) error = refuse_float(given, EXD_FLOAT);
        } else if (limits_rounding) {
            error = check_rounding(cell, i, rounded);
        }
        if (error) return error;
    }
    return NULL;
}

/* ---- Converting ---- */

static bool put_whole(double value, exd_dtype to, void *out) {
    if (value != trunc(value) || value < -0x1p63 || value >= 0x1p64) return false;
    if (value < 0) return exd_cast(EXD_INT64, &(int64_t){(int64_t)value}, 1, to, out) == 1;
    return exd_cast(EXD_UINT64, &(uint64_t){(uint64_t)value}, 1, to, out) == 1;
}

static exd_error *floats_to_integers(const exd_row_cell *cell, exd_dtype to, uint8_t *out) {
    for (size_t i = 0; i < cell->count; i++) {
        const double value = double_at(cell->data, cell->dtype, i);
        if (!put_whole(value, to, out + i * exd_dtype_width(to))) return refuse_float(value, to);
    }
    return NULL;
}

/* Converts through float32, as TensorFlow does. */
static exd_error *to_bfloat16(const exd_row_cell *cell, uint16_t *out) {
    for (size_t i = 0; i < cell->count; i++)
        out[i] = exd_bfloat16_nearest((float)double_at(cell->data, cell->dtype, i));
    return check_overflow(cell, EXD_BFLOAT16, out);
}

exd_error *exd_cell_numbers(const exd_row_cell *cell, exd_dtype to, exd_conversion conversion,
                            exd_arena *scratch, const void **out) {
    *out = cell->data;
    if (conversion.is_bitcast) to = EXD_UINT64;
    if (cell->count == 0 || cell->dtype == to) return NULL;
    if (cell->dtype == EXD_STRING) return exd_cell_mismatch(cell, to);
    if (cell->has_huge_integer && !exd_dtype_is_float(to))
        return exd_error_new(EXD_TYPE_MISMATCH, "an integer does not fit %s", exd_dtype_name(to));
    const bool can_cast = to == EXD_BFLOAT16 || exd_can_cast(cell->dtype, to);
    if (!can_cast && !conversion.undoes_cast) return exd_cell_mismatch(cell, to);

    void *converted = exd_arena_alloc(scratch, cell->count, exd_dtype_width(to));
    if (!converted) return exd_account_error(scratch->account);
    *out = converted;
    if (to == EXD_BFLOAT16) return to_bfloat16(cell, converted);
    if (!can_cast) return floats_to_integers(cell, to, converted);
    const size_t good = exd_cast(cell->dtype, cell->data, cell->count, to, converted);
    if (good < cell->count) return refuse_integer(cell, good, to);
    if (to == EXD_FLOAT) return check_float32(cell, conversion.limits_rounding, converted);
    return exd_dtype_is_float(cell->dtype) ? check_overflow(cell, to, converted) : NULL;
}
