#include "image/image.h"

#include <math.h>

#include "base/text.h"
#include "image/resize.h"
#include "image/source.h"

enum {
    /* The charge for a library's tables, which take far less. It is this large so that the daemon
       never mistakes a request with images for a small job, which needs no worker slot. */
    LIBRARY_BYTES = 1 << 20,
    /* The time that a row and an image take besides their pixels. */
    PIXELS_PER_ROW = 32,
    PIXELS_PER_IMAGE = 2048,
};

/* ---- The libraries ---- */

#if EXD_HAS_IMAGE_LIBRARIES
static const exd_image_reader *const readers[] = {
    [EXD_JPEG] = &exd_jpeg_reader, [EXD_PNG] = &exd_png_reader};
#else
static const exd_image_reader *const readers[EXD_PNG + 1];
#endif

exd_error *exd_require_image_libraries(exd_code code) {
    if (EXD_HAS_IMAGE_LIBRARIES) return NULL;
    return exd_error_new(code, "this build of exampled has no libjpeg-turbo and no libpng, so it "
                               "cannot decode images; build it with -DEXAMPLED_IMAGES=ON");
}

exd_error *exd_image_encode(const exd_pixel_layout *layout, const void *pixels, exd_buffer *out) {
#if EXD_HAS_IMAGE_LIBRARIES
    return exd_png_write(layout, pixels, out);
#else
    (void)layout, (void)pixels, (void)out;
    return exd_require_image_libraries(EXD_INVALID_SPEC);
#endif
}

/* ---- Opening ---- */

exd_image_format exd_image_format_of(exd_span bytes) {
    if (exd_span_starts_with(bytes, exd_span_of("\xff\xd8\xff"))) return EXD_JPEG;
    if (exd_span_starts_with(bytes, exd_span_of("\x89PNG\r\n\x1a\n"))) return EXD_PNG;
    return EXD_NOT_AN_IMAGE;
}

static const exd_image_reader *reader_of(const exd_image_source *source) {
    return readers[source->info.format];
}

EXD_COLD static bool fail_format(const exd_image_source *source) {
    enum { SHOWN_BYTES = 12 }; /* Enough to recognise GIF, BMP, TIFF or WebP. */
    const exd_span bytes = source->bytes;
    if (bytes.size == 0)
        return exd_image_fail(source->context, EXD_MALFORMED_RECORD, "is empty, not a JPEG or PNG");
    return exd_image_fail(
        source->context, EXD_MALFORMED_RECORD,
        "is not a JPEG or PNG: it has %s, and starts with %s",
        exd_count_text(bytes.size, "byte").text,
        exd_quote((exd_span){bytes.data, exd_size_min(bytes.size, SHOWN_BYTES)}).text);
}

/* Close the source after a failure too. */
static bool open_source(exd_image_source *source, exd_image_context *context, exd_span bytes) {
    *source = (exd_image_source){.context = context,
                                 .bytes = bytes,
                                 .info.format = exd_image_format_of(bytes),
                                 .arena.account = context->account};
    if (!reader_of(source)) return fail_format(source);
    return exd_source_spend_pixels(source, PIXELS_PER_IMAGE) &&
           exd_source_charge(source, LIBRARY_BYTES) && reader_of(source)->open(source);
}

static void close_source(exd_image_source *source) {
    if (source->state) reader_of(source)->close(source);
    exd_arena_clear(&source->arena);
    exd_account_refund(source->context->account, source->charged);
}

static bool check_limits(const exd_image_source *source) {
    const exd_image_info *info = &source->info;
    if (info->width <= EXD_MAX_IMAGE_SIDE && info->height <= EXD_MAX_IMAGE_SIDE &&
        info->width * info->height <= EXD_MAX_IMAGE_PIXELS)
        return true;
    return exd_image_fail(source->context, EXD_LIMIT_EXCEEDED,
                          "is a %s of height %zu and width %zu; the limits are %d pixels in all, "
                          "and %d on a side",
                          exd_image_format_name(info->format), info->height, info->width,
                          EXD_MAX_IMAGE_PIXELS, EXD_MAX_IMAGE_SIDE);
}

/* Any row may be filtered to `output_width`, so a narrow image costs as much as one that wide. */
static bool spend_pixels(const exd_image_source *source, size_t output_width) {
    const size_t width = exd_size_max(source->info.width, output_width) + PIXELS_PER_ROW;
    return exd_source_spend_pixels(source, width * source->info.height);
}

bool exd_image_read_info(exd_image_context *context, exd_span bytes, exd_image_info *info) {
    exd_image_source source;
    const bool is_read = open_source(&source, context, bytes);
    *info = source.info;
    close_source(&source);
    return is_read;
}

/* It asks for the fewest pixels that the reader can give, and reads none. */
static bool check_rows(exd_image_source *source) {
    const exd_image_reader *reader = reader_of(source);
    exd_row_request request = {.channels = source->info.channels < 3 ? 1 : 3,
                               .reduction = reader->max_reduction,
                               .right = 1};
    return reader->start(source, &request) && reader->finish(source);
}

bool exd_image_check(exd_image_context *context, exd_span bytes, exd_image_info *info) {
    exd_image_source source;
    const bool is_good = open_source(&source, context, bytes) && check_limits(&source) &&
                         spend_pixels(&source, 0) && check_rows(&source);
    *info = source.info;
    close_source(&source);
    return is_good;
}

/* ---- Decoding ---- */

typedef struct image_decoder {
    exd_image_source source;
    const exd_crop *crop;
    /* The output's, but with bytes if they are to be widened at the end. */
    exd_pixel_layout layout;
    uint8_t *out;
    exd_row_request request;
} image_decoder;

static bool makes_grey(const image_decoder *self) {
    return self->layout.channels == 1 && self->request.channels == 3;
}

static size_t stored_pixel_size(const image_decoder *self) {
    return self->request.channels * (self->request.is_16_bit ? 2 : 1);
}

/* The rows go straight to the output, unless they must be made grey. */
static bool copy_rows(image_decoder *self) {
    exd_image_source *source = &self->source;
    const exd_pixel_layout *layout = &self->layout;
    self->request.right = layout->width;
    if (!reader_of(source)->start(source, &self->request)) return false;
    uint8_t *colours = NULL;
    if (makes_grey(self)) {
        colours = exd_source_alloc_row(source, layout->width * stored_pixel_size(self));
        if (!colours) return false;
    }
    for (size_t y = 0; y < layout->height; y++) {
        uint8_t *row = self->out + y * exd_pixel_row_size(layout);
        if (!reader_of(source)->read_row(source, colours ? colours : row)) return false;
        if (colours) exd_convert_to_grey(colours, layout->width, layout->type, row);
    }
    return true;
}

/* A reduced JPEG is the full one averaged over squares, which aliases fine detail more than the
 * filter does. Even fine stripes stay within 40 dB of Pillow if the filter still shrinks them 20
 * times, and photographs do if it shrinks them twice. Only a large random crop settles for the
 * second. */
static size_t choose_reduction(const image_decoder *self, const exd_box *box) {
    enum { LARGE_BOX_PIXELS = 1 << 20 };
    const bool is_large = box->x.length * box->y.length >= LARGE_BOX_PIXELS;
    const double least_left = self->crop->random && is_large ? 2 : 20;
    const double shrinking = fmin(box->x.length / (double)self->layout.width,
                                  box->y.length / (double)self->layout.height);
    size_t reduction = reader_of(&self->source)->max_reduction;
    while (reduction > 1 && shrinking < (double)reduction * least_left) reduction /= 2;
    return reduction;
}

static bool start_resizing(image_decoder *self, exd_box box, exd_resizer *resizer) {
    exd_image_source *source = &self->source;
    const size_t reduction = self->request.reduction = choose_reduction(self, &box);
    const double scale = 1 / (double)reduction;
    box.x = (exd_interval){.start = box.x.start * scale, .length = box.x.length * scale};
    box.y = (exd_interval){.start = box.y.start * scale, .length = box.y.length * scale};
    *resizer = (exd_resizer){
        .layout = self->layout,
        .out = self->out,
        .weighs_by_alpha = self->layout.channels == 4 && exd_image_has_alpha(&source->info),
        .kernels = exd_filter_kernels_for(source->context->cpu),
    };
    if (!exd_resizer_start(resizer, &box, (source->info.width + reduction - 1) / reduction,
                           (source->info.height + reduction - 1) / reduction, &source->arena))
        return exd_source_fail_memory(source);
    self->request.top = resizer->y.begin;
    self->request.left = resizer->x.begin;
    self->request.right = resizer->x.end;
    return reader_of(source)->start(source, &self->request);
}

static bool resize_rows(image_decoder *self, exd_box box) {
    exd_image_source *source = &self->source;
    exd_resizer resizer;
    if (!start_resizing(self, box, &resizer)) return false;
    const size_t pixel_size = stored_pixel_size(self);
    const size_t size = (self->request.right - self->request.left) * pixel_size;
    uint8_t *row = exd_source_alloc_row(source, size + exd_resizer_row_slack(&resizer));
    if (!row) return false;

    uint8_t *needed = row + (resizer.x.begin - self->request.left) * pixel_size;
    for (size_t y = resizer.y.begin; y < resizer.y.end; y++) {
        if (!reader_of(source)->read_row(source, row)) return false;
        if (makes_grey(self))
            exd_convert_to_grey(needed, resizer.x.end - resizer.x.begin, self->layout.type, needed);
        exd_resizer_add_row(&resizer, needed);
    }
    return true;
}

static bool has_size_of(const exd_image_info *info, const exd_pixel_layout *layout) {
    return info->width == layout->width && info->height == layout->height;
}

static bool check_fit(const exd_image_source *source, const exd_crop *crop,
                      const exd_pixel_layout *layout) {
    const exd_image_info *info = &source->info;
    const char *name = exd_image_format_name(info->format);
    if (layout->type == EXD_SAMPLE_FLOAT && (info->channels != 4 || info->bit_depth != 8)) {
        return exd_image_fail(source->context, EXD_TYPE_MISMATCH,
                              "is a %s with %s of %zu bits, but dtype float reads floats that are "
                              "packed in an 8-bit RGBA PNG; to convert pixels, use \"cast\"",
                              name, exd_count_text(info->channels, "channel").text,
                              info->bit_depth);
    }
    if (crop->random || crop->resize || has_size_of(info, layout)) return true;
    return exd_image_fail(source->context, EXD_SHAPE_MISMATCH,
                          "is a %s of height %zu and width %zu, but the spec decodes shape "
                          "[%zu, %zu, %zu]; to take any size, give \"decode\" a \"resize\" of "
                          "\"center\" or \"stretch\"",
                          name, info->height, info->width, layout->height, layout->width,
                          layout->channels);
}

static bool is_whole(const exd_box *box, const exd_image_info *info) {
    return box->x.length == (double)info->width && box->y.length == (double)info->height &&
           !box->is_flipped;
}

static bool decode_rows(image_decoder *self) {
    const exd_image_info *info = &self->source.info;
    exd_pixel_layout *layout = &self->layout;
    const bool is_widened = layout->type == EXD_SAMPLE_UINT16 && info->bit_depth < 16;
    if (is_widened) layout->type = EXD_SAMPLE_UINT8;
    self->request = (exd_row_request){
        .channels = layout->type == EXD_SAMPLE_FLOAT              ? 4
                    : layout->channels == 1 && info->channels > 2 ? 3
                                                                  : layout->channels,
        .is_16_bit = layout->type == EXD_SAMPLE_UINT16,
        .reduction = 1,
    };
    const exd_box box = exd_crop_box(self->crop, info->width, info->height,
                                     (double)layout->width / (double)layout->height);
    const bool is_copy = has_size_of(info, layout) && is_whole(&box, info);
    if (!(is_copy ? copy_rows(self) : resize_rows(self, box))) return false;
    if (is_widened) exd_widen_samples(self->out, layout->height * exd_pixel_row_size(layout));
    return reader_of(&self->source)->finish(&self->source);
}

bool exd_image_decode(exd_image_context *context, exd_span bytes, const exd_crop *crop,
                      const exd_pixel_layout *layout, void *out) {
    image_decoder self = {.crop = crop, .layout = *layout, .out = out};
    exd_image_source *source = &self.source;
    const bool is_decoded = open_source(source, context, bytes) && check_limits(source) &&
                            check_fit(source, crop, layout) &&
                            spend_pixels(source, layout->width) && decode_rows(&self);
    close_source(source);
    return is_decoded;
}
