#include "encode/json_cell.h"

#include <math.h>

#include "base/c_locale.h"
#include "base/text.h"
#include "codec/decimal.h"

typedef struct cell_reader {
    exd_json_reader *json;
    exd_builder *builder;
    bool expects_float, expects_integer;
    bool has_text; /* A string that cannot stand for a float. */
} cell_reader;

/* ---- Numbers ---- */

/* False if the integer does not fit 64 bits. */
static EXD_INLINE bool add_magnitude(exd_builder *builder, uint64_t magnitude, bool is_negative) {
    const uint64_t sign = -(uint64_t)is_negative;
    if (EXD_LIKELY(magnitude <= (uint64_t)INT64_MAX + is_negative)) {
        exd_builder_add_integer(builder, (int64_t)((magnitude ^ sign) - sign));
        return true;
    }
    if (!is_negative) exd_builder_add_unsigned(builder, magnitude);
    return !is_negative;
}

/* False if the text is no integer of 64 bits. */
EXD_NOINLINE static bool add_integer(exd_builder *builder, exd_span text) {
    const bool is_negative = exd_take_byte(&text, '-');
    uint64_t magnitude = 0;
    return exd_take_digits(&text, &magnitude, false) > 0 && text.size == 0 &&
           add_magnitude(builder, magnitude, is_negative);
}

static EXD_INLINE bool is_non_finite(exd_span text, double *value) {
    /* Words vary in length, so their first byte makes the more predictable branch. */
    static const bool may_start[256] = {['N'] = true, ['I'] = true, ['-'] = true};
    if (text.size == 0 || !may_start[*text.data]) return false;
    *value = exd_span_is(text, "NaN")         ? NAN
             : exd_span_is(text, "Infinity")  ? INFINITY
             : exd_span_is(text, "-Infinity") ? -INFINITY
                                              : 0;
    return *value != 0;
}

static void add_number(const cell_reader *r, exd_span token) {
    if (!r->expects_float && add_integer(r->builder, token)) return;
    const double value = exd_strtod((const char *)token.data, NULL);
    if (isinf(value)) {
        exd_builder_fail(r->builder,
                         exd_error_new(EXD_TYPE_MISMATCH, "%s is too large for any type",
                                       exd_quote(token).text));
    } else if (!r->expects_float && fabs(value) >= 0x1p63 &&
               strspn((const char *)token.data, "-0123456789") >= token.size) {
        exd_builder_add_huge(r->builder, value);
    } else if (r->expects_float && fabs(value) >= 0x1p53 && add_integer(r->builder, token)) {
        exd_builder_declare(r->builder,
                            EXD_FLOAT64); /* The builder notes any digits that it loses. */
    } else {
        exd_builder_add_float(r->builder, value);
    }
}

static EXD_INLINE bool starts_with_delimiter(exd_span text) {
    static const bool delimits[256] = {[','] = true,  [']'] = true,  ['}'] = true, [' '] = true,
                                       ['\t'] = true, ['\r'] = true, ['\n'] = true};
    return text.size > 0 && delimits[*text.data];
}

/* It declines a float so large that integers near it are rounded. */
static EXD_INLINE bool take_usual_number(exd_span *text, bool expects_float, exd_builder *builder) {
    exd_decimal number;
    if (!exd_take_decimal(text, &number) || !starts_with_delimiter(*text)) return false;
    if (number.is_integer && !expects_float)
        return add_magnitude(builder, number.digits, number.is_negative);
    static const double signs[] = {1, -1};
    const double magnitude = exd_decimal_value(number.digits, number.exponent);
    if (magnitude >= 0x1p53) return false;
    exd_builder_add_float(builder, magnitude * signs[number.is_negative]);
    return true;
}

/* The fast path of read_word(). In a list it goes on to the numbers that follow, and stops after
 * the last that it took. False if it declines the first. */
static bool read_usual_numbers(const cell_reader *r) {
    exd_builder *builder = r->builder;
    const bool expects_float = r->expects_float, is_in_list = builder->open > 0;
    exd_span rest = exd_json_rest(r->json);
    const size_t size = rest.size;
    size_t unread = size;
    while (take_usual_number(&rest, expects_float, builder)) {
        unread = rest.size;
        if (!is_in_list || builder->error || rest.size < 2 || *rest.data != ',') break;
        exd_span_advance(&rest, 1);
        if (EXD_UNLIKELY(*rest.data == ' ')) exd_span_advance(&rest, 1);
    }
    r->json->next += size - unread;
    return unread < size;
}

/* A number, true, false, null, or one of the words for floats. */
static void read_word(const cell_reader *r) {
    exd_span token;
    double value;
    if (!exd_json_read_raw(r->json, &token)) return;
    /* A delimiter must follow, so that strtod() stops there too. */
    if (!starts_with_delimiter(exd_json_rest(r->json))) {
        exd_json_reject(r->json, "expected a comma or a closing bracket after %s",
                        exd_quote(token).text);
        return;
    }
    if (token.data[token.size - 1] <= '9') {
        add_number(r, token);
    } else if (is_non_finite(token, &value)) {
        exd_builder_add_float(r->builder, value);
    } else if (token.data[0] == 'n') {
        exd_builder_refuse_null(r->builder);
    } else if (r->expects_float) {
        exd_builder_add_float(r->builder, token.data[0] == 't');
    } else {
        exd_builder_add_integer(r->builder, token.data[0] == 't');
    }
}

/* ---- Strings ---- */

/* Whether the first value in the rest of a cell that is not "NaN" or the like is a number. */
static bool number_follows(exd_span rest) {
    while (rest.size > 0 && exd_is_one_of(*rest.data, "[], \t\r\n\"")) {
        if (*exd_span_take(&rest, 1).data != '"') continue;
        const uint8_t *quote = memchr(rest.data, '"', rest.size);
        double value;
        if (!quote || !is_non_finite(exd_span_take(&rest, (size_t)(quote - rest.data)), &value))
            return false;
        exd_span_advance(&rest, 1);
    }
    return rest.size > 0 && exd_is_one_of(*rest.data, "-0123456789tfNI");
}

static bool is_among_floats(const cell_reader *r) {
    if (r->expects_float) return true;
    if (r->builder->dtype != EXD_NO_DTYPE) return r->builder->dtype != EXD_STRING;
    return number_follows(exd_json_rest(r->json));
}

static EXD_INLINE void read_string(cell_reader *r) {
    exd_span text;
    double value = 0;
    if (!exd_json_take_string(r->json, &text)) return;
    const bool may_be_float = is_non_finite(text, &value);
    r->has_text |= !may_be_float;
    if (may_be_float && is_among_floats(r)) {
        exd_builder_add_float(r->builder, value);
    } else if (!r->expects_integer || !add_integer(r->builder, text)) {
        exd_builder_add_string(r->builder, text);
    }
}

static void read_base64(cell_reader *r) {
    exd_json_reader *json = r->json;
    exd_span name;
    exd_json_base64 string;
    r->has_text = true;
    exd_json_read_object(json);
    if (!exd_json_next_member(json, &name) || !exd_span_is(name, "b64") ||
        exd_json_peek(json) != EXD_JSON_STRING || !exd_json_decode_base64(json, &string) ||
        exd_json_next_member(json, &name)) {
        exd_builder_fail(r->builder,
                         exd_error_new(EXD_TYPE_MISMATCH,
                                       "it has an object, which must be {\"b64\": \"...\"}, or a "
                                       "SparseFeature of the spec"));
    } else if (string.is_valid) {
        exd_builder_add_string(r->builder, string.bytes);
    } else {
        exd_builder_fail(r->builder,
                         exd_error_new(EXD_MALFORMED_RECORD,
                                       "its \"b64\" is not base64, from character %zu on",
                                       string.fault_position + 1));
    }
}

/* ---- Cells ---- */

static void read_list(cell_reader *r);

static EXD_INLINE void read_value(cell_reader *r) {
    const exd_json_type type = exd_json_peek(r->json);
    if (type == EXD_JSON_NUMBER && read_usual_numbers(r)) return;
    switch (type) {
    case EXD_JSON_STRING: read_string(r); break;
    case EXD_JSON_OBJECT: read_base64(r); break;
    case EXD_JSON_ARRAY: read_list(r); break;
    default: read_word(r); break;
    }
}

static void read_list(cell_reader *r) {
    if (!exd_builder_begin_list(r->builder)) return;
    exd_json_read_array(r->json);
    while (!r->builder->error && exd_json_next_item(r->json)) read_value(r);
    exd_builder_end_list(r->builder);
}

bool exd_read_json_cell(exd_json_reader *json, exd_dtype expected, exd_builder *builder) {
    const bool is_float = exd_dtype_is_float(expected);
    cell_reader r = {.json = json,
                     .builder = builder,
                     .expects_float = is_float,
                     .expects_integer = !is_float && exd_dtype_width(expected) > 0};
    exd_builder_begin(builder);
    read_value(&r);
    return builder->dtype == EXD_STRING && !r.has_text;
}
