#include "data/converter.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/size.h"
#include "data/cast.h"

void exd_converter_init(exd_converter *converter, exd_account *account) {
    converter->staging = converter->inflater = (exd_buffer){.account = account};
    converter->bytes_left = converter->work_bytes = 0;
    converter->pixels_left = NULL;
    converter->is_out_of_pixels = false;
    converter->random_crop = NULL;
    converter->draw = (exd_prng){0};
}

void exd_converter_clear(exd_converter *converter) {
    if (converter->staging.data) exd_buffer_clear(&converter->staging);
    if (converter->inflater.data) exd_buffer_clear(&converter->inflater);
}

bool exd_converter_fail(exd_converter *converter, exd_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(converter->reason, sizeof converter->reason, format, arguments);
    va_end(arguments);
    converter->code = code;
    converter->is_out_of_bytes = false;
    return false;
}

bool exd_converter_reserve(exd_converter *converter, exd_buffer *buffer, size_t size) {
    return exd_buffer_reserve(buffer, exd_size_max(size, 1)) ||
           exd_converter_fail(converter, EXD_OUT_OF_MEMORY, "needs more memory");
}

EXD_COLD static bool fail_to_fit(exd_converter *converter, exd_cast_source numbers, size_t index,
                                 exd_dtype to) {
    const exd_dtype_info *from = &exd_dtypes[numbers.dtype];
    _Alignas(EXD_MAX_DTYPE_WIDTH) uint8_t number[EXD_MAX_DTYPE_WIDTH];
    memcpy(number, (const uint8_t *)numbers.data + index * from->width, from->width);
    char text[EXD_JSON_NUMBER_CAPACITY];
    *from->json(text, number, 1) = '\0';
    return exd_converter_fail(
        converter, EXD_TYPE_MISMATCH, "has %s at position %zu, which does not fit %s%s", text,
        numbers.position + index, exd_dtype_name(to), to == EXD_BOOL ? " (0 or 1)" : "");
}

bool exd_append_cast(exd_converter *converter, exd_cast_source numbers, exd_dtype to,
                     exd_buffer *out) {
    const size_t size = numbers.count * exd_dtype_width(to);
    if (!exd_converter_reserve(converter, out, size)) return false;
    const size_t good =
        exd_cast(numbers.dtype, numbers.data, numbers.count, to, exd_buffer_end(out));
    if (good < numbers.count) return fail_to_fit(converter, numbers, good, to);
    out->size += size;
    return true;
}
