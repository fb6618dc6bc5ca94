#include "image/source.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

bool exd_image_fail(exd_image_context *context, exd_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context->reason, sizeof context->reason, format, arguments);
    va_end(arguments);
    context->code = code;
    return false;
}

bool exd_source_fail_cut(const exd_image_source *source) {
    return exd_image_fail(source->context, EXD_MALFORMED_RECORD,
                          "is a %s that is cut short: its %s end before the image does",
                          exd_image_format_name(source->info.format),
                          exd_count_text(source->bytes.size, "byte").text);
}

bool exd_source_fail_broken(const exd_image_source *source, const char *detail) {
    return exd_image_fail(source->context, EXD_MALFORMED_RECORD, "is a broken %s: %s",
                          exd_image_format_name(source->info.format), detail);
}

bool exd_source_fail_memory(const exd_image_source *source) {
    return exd_image_fail(source->context, EXD_OUT_OF_MEMORY, "needs more memory");
}

bool exd_source_spend_pixels(const exd_image_source *source, size_t pixels) {
    exd_image_context *context = source->context;
    if (pixels <= context->pixels_left) {
        context->pixels_left -= pixels;
        return true;
    }
    context->is_out_of_pixels = true;
    return exd_image_fail(context, EXD_LIMIT_EXCEEDED, "takes more time than is left for images");
}

bool exd_source_charge(exd_image_source *source, size_t size) {
    if (!exd_account_charge(source->context->account, size)) return exd_source_fail_memory(source);
    source->charged += size;
    return true;
}

void *exd_source_alloc(exd_image_source *source, size_t count, size_t size) {
    void *memory = exd_arena_alloc(&source->arena, count, size);
    if (!memory) exd_source_fail_memory(source);
    return memory;
}

/* libjpeg-turbo writes a row that is aligned for its vectors past the cache. Reading such a row
 * back takes several times as long as filtering it, so this one is aligned only for a sample. */
uint8_t *exd_source_alloc_row(exd_image_source *source, size_t size) {
    uint8_t *memory = exd_source_alloc(source, size + sizeof(float), 1);
    return memory ? memory + sizeof(float) : NULL;
}
