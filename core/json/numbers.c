#include "json/numbers.h"

#include <math.h>

#include "codec/double_text.h"
#include "codec/float16.h"
#include "codec/float_text.h"
#include "codec/integer_text.h"

_Static_assert(EXD_JSON_NUMBER_CAPACITY >= EXD_FLOAT_TEXT_CAPACITY + sizeof "\"\"," &&
                   EXD_JSON_NUMBER_CAPACITY >= EXD_DOUBLE_TEXT_CAPACITY + sizeof "," &&
                   EXD_JSON_NUMBER_CAPACITY >= EXD_INTEGER_TEXT_CAPACITY + sizeof "\"\",",
               "any number fits, with its quotes and a comma");

typedef char *number_writer(char *out, const void *numbers, size_t index);

/* Inlined with its `put`, so that each type has a loop of its own. */
static EXD_INLINE char *put_each(char *out, const void *numbers, size_t count, number_writer *put) {
    for (size_t i = 0; i < count; i++) {
        out = put(out, numbers, i);
        *out++ = ',';
    }
    return out - 1;
}

static char *put_boolean(char *out, const void *numbers, size_t index) {
    return stpcpy(out, ((const uint8_t *)numbers)[index] ? "true" : "false");
}

char *exd_json_booleans(char *out, const void *numbers, size_t count) {
    return put_each(out, numbers, count, put_boolean);
}

static char *put_int8(char *out, const void *numbers, size_t index) {
    return exd_integer_text(out, ((const int8_t *)numbers)[index]);
}

char *exd_json_int8s(char *out, const void *numbers, size_t count) {
    return put_each(out, numbers, count, put_int8);
}

static char *put_int16(char *out, const void *numbers, size_t index) {
    return exd_integer_text(out, ((const int16_t *)numbers)[index]);
}

char *exd_json_int16s(char *out, const void *numbers, size_t count) {
    return put_each(out, numbers, count, put_int16);
}

static char *put_int32(char *out, const void *numbers, size_t index) {
    return exd_integer_text(out, ((const int32_t *)numbers)[index]);
}

char *exd_json_int32s(char *out, const void *numbers, size_t count) {
    return put_each(out, numbers, count, put_int32);
}

static inline char *put_int64(char *out, const void *numbers, size_t index) {
    return exd_integer_text(out, ((const int64_t *)numbers)[index]);
}

char *exd_json_int64s(char *out, const void *numbers, size_t count) {
    return count == 1 ? put_int64(out, numbers, 0) : exd_integer_list_text(out, numbers, count);
}

static EXD_INLINE char *put_quoted(char *out, const void *numbers, size_t index,
                                   number_writer *put) {
    *out = '"';
    out = put(out + 1, numbers, index);
    *out = '"';
    return out + 1;
}

static char *put_quoted_int64(char *out, const void *numbers, size_t index) {
    return put_quoted(out, numbers, index, put_int64);
}

char *exd_json_quoted_int64s(char *out, const void *numbers, size_t count) {
    return put_each(out, numbers, count, put_quoted_int64);
}

static char *put_uint8(char *out, const void *numbers, size_t index) {
    return exd_integer_text(out, ((const uint8_t *)numbers)[index]);
}

char *exd_json_uint8s(char *out, const void *numbers, size_t count) {
    return put_each(out, numbers, count, put_uint8);
}

static char *put_uint16(char *out, const void *numbers, size_t index) {
    return exd_integer_text(out, ((const uint16_t *)numbers)[index]);
}

char *exd_json_uint16s(char *out, const void *numbers, size_t count) {
    return put_each(out, numbers, count, put_uint16);
}

static char *put_uint32(char *out, const void *numbers, size_t index) {
    return exd_integer_text(out, ((const uint32_t *)numbers)[index]);
}

char *exd_json_uint32s(char *out, const void *numbers, size_t count) {
    return put_each(out, numbers, count, put_uint32);
}

static char *put_uint64(char *out, const void *numbers, size_t index) {
    return exd_unsigned_text(out, ((const uint64_t *)numbers)[index]);
}

char *exd_json_uint64s(char *out, const void *numbers, size_t count) {
    return put_each(out, numbers, count, put_uint64);
}

static char *put_quoted_uint64(char *out, const void *numbers, size_t index) {
    return put_quoted(out, numbers, index, put_uint64);
}

char *exd_json_quoted_uint64s(char *out, const void *numbers, size_t count) {
    return put_each(out, numbers, count, put_quoted_uint64);
}

static char *put_float_value(char *out, float value) {
    return exd_float_list_text(out, &value, 1);
}

static char *put_float16(char *out, const void *numbers, size_t index) {
    return put_float_value(out, exd_float16_value(((const uint16_t *)numbers)[index]));
}

char *exd_json_float16s(char *out, const void *numbers, size_t count) {
    return put_each(out, numbers, count, put_float16);
}

char *exd_json_floats(char *out, const void *numbers, size_t count) {
    return exd_float_list_text(out, numbers, count);
}

static char *put_float64(char *out, const void *numbers, size_t index) {
    const double value = ((const double *)numbers)[index];
    return isfinite(value) ? exd_double_text(out, value) : put_float_value(out, (float)value);
}

char *exd_json_float64s(char *out, const void *numbers, size_t count) {
    return put_each(out, numbers, count, put_float64);
}
