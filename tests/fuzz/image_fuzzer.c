/* Bytes as a JPEG or a PNG. The first bytes choose the output and the crop. Whether an image is
 * good must not depend on either, and nothing that it declares may pass the limits. */
#include <isa-l/crc.h>

#include "base/text.h"
#include "fuzzer.h"
#include "image/image.h"

enum { WIDTH, HEIGHT, CHANNELS, TYPE, CROP, DRAW, HEAD_SIZE };
enum { MOST_MEMORY = 8 << 20, MOST_PIXELS = 1 << 20, MOST_SIDE = 40 };

static exd_pixel_layout choose_layout(const uint8_t *head, const exd_image_info *info) {
    static const size_t channels[] = {1, 3, 4};
    exd_pixel_layout layout = {.width = 1U + head[WIDTH] % MOST_SIDE,
                               .height = 1U + head[HEIGHT] % MOST_SIDE,
                               .channels = channels[head[CHANNELS] % EXD_COUNT_OF(channels)],
                               .type = head[TYPE] % 2 ? EXD_SAMPLE_UINT16 : EXD_SAMPLE_UINT8};
    if (head[TYPE] > 127 && info->channels == 4 && info->bit_depth == 8) {
        layout.type = EXD_SAMPLE_FLOAT;
        layout.channels = 1;
    }
    if (head[WIDTH] > 127 && info->width > 0 && info->width * info->height <= MOST_PIXELS) {
        layout.width = info->width;
        layout.height = info->height;
    }
    return layout;
}

static exd_crop choose_crop(const uint8_t *head) {
    static const exd_random_crop random = {
        .min_area = 0.001, .max_area = 1, .min_ratio = 0.1, .max_ratio = 10, .flips = true};
    return (exd_crop){.resize = head[CROP] % 2 ? EXD_RESIZE_CENTER : EXD_RESIZE_STRETCH,
                      .fraction = (head[DRAW] + 1) / 256.0,
                      .random = head[CROP] > 127 ? &random : NULL,
                      .draw = {.state = head[DRAW]}};
}

/* Without this, nearly every mutation of a PNG would stop at a checksum. */
static void repair_png_checksums(uint8_t *bytes, size_t size) {
    enum { SIGNATURE_SIZE = 8, FIELD_SIZE = 4, FRAME_SIZE = 3 * FIELD_SIZE };
    for (size_t at = SIGNATURE_SIZE; at + FRAME_SIZE <= size;) {
        const size_t length = __builtin_bswap32(exd_load32(bytes + at));
        if (length > size - at - FRAME_SIZE) return;
        const uint32_t crc =
            __builtin_bswap32(crc32_gzip_refl(0, bytes + at + FIELD_SIZE, FIELD_SIZE + length));
        at += FRAME_SIZE + length;
        memcpy(bytes + at - FIELD_SIZE, &crc, sizeof crc);
    }
}

static bool is_at_a_limit(const exd_image_context *context) {
    return context->is_out_of_pixels || context->code == EXD_OUT_OF_MEMORY;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < HEAD_SIZE) return 0;
    uint8_t *copy = malloc(size);
    require(copy, "there is memory");
    memcpy(copy, data, size);
    const exd_span bytes = {copy + HEAD_SIZE, size - HEAD_SIZE};
    if (exd_image_format_of(bytes) == EXD_PNG) repair_png_checksums(copy + HEAD_SIZE, bytes.size);
    exd_budget *budget = exd_budget_new(MOST_MEMORY, 0);
    exd_account *account = exd_account_new(budget);

    exd_image_context checking = exd_image_context_of(account, MOST_PIXELS), decoding = checking;
    exd_image_info info;
    const bool is_good = exd_image_check(&checking, bytes, &info);
    const exd_pixel_layout layout = choose_layout(data, &info);
    const exd_crop crop = choose_crop(data);
    void *pixels = malloc(layout.height * exd_pixel_row_size(&layout));
    require(pixels, "there is memory");
    const bool is_decoded = exd_image_decode(&decoding, bytes, &crop, &layout, pixels);

    require(is_decoded == is_good || is_at_a_limit(&checking) || is_at_a_limit(&decoding),
            "an image is good or bad wherever the crop falls");
    require(exd_is_printable(exd_span_of(decoding.reason)), "the reason is safe to print");
    require(exd_account_held(account) == 0, "all the memory is refunded");
    free(pixels);
    free(copy);
    exd_account_free(account);
    exd_budget_free(budget);
    return 0;
}
