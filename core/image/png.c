/* PNG, through libpng. The library reports an error by a jump, so each function that calls it
 * starts with setjmp(), and keeps nothing in local variables. */
#include <png.h>
#include <stdlib.h>

#include "codec/inflate_zlib.h"
#include "image/png_inflate.h"
#include "image/source.h"

enum {
    /* The time that a compressed byte can take to inflate, in pixels. */
    PIXELS_PER_EXCESS_BYTE = EXD_MOST_DEFLATE_RATIO / 2,
    ENCODER_BYTES = 512 << 10, /* zlib's state for deflating, with room to spare. */
};

typedef struct png_state {
    png_structp png;
    png_infop info;
    exd_image_source *source;
    exd_span unread;
    const uint8_t *row_start; /* Where `unread` was when the row began; NULL between rows. */
    size_t next_row;
    size_t row_size;
    uint8_t *pixels;  /* All the rows, if the image is interlaced. */
    bool is_inflated; /* The bytes come from exd_png_inflate(). */
    bool is_out_of_memory;
} png_state;

/* ---- The library's callbacks ---- */

static png_voidp allocate(png_structp png, png_alloc_size_t size) {
    png_state *self = png_get_mem_ptr(png);
    void *memory = exd_source_charge(self->source, size) ? malloc(size) : NULL;
    self->is_out_of_memory |= !memory;
    return memory;
}

/* The library takes only a few blocks for an image, so they stay charged until it is closed. */
static void release(png_structp png, png_voidp memory) {
    (void)png;
    free(memory);
}

static void on_error(png_structp png, png_const_charp message) {
    const png_state *self = png_get_error_ptr(png);
    if (self && self->is_out_of_memory) {
        exd_source_fail_memory(self->source);
    } else if (self) {
        exd_source_fail_broken(self->source, message);
    }
    png_longjmp(png, 1);
}

/* After the last row, the library inflates whatever data is left, and then warns of it. Those bytes
 * are charged here, and read_bytes() stops them at the limit. */
static void on_warning(png_structp png, png_const_charp message) {
    (void)message;
    const png_state *self = png_get_error_ptr(png);
    if (!self || !self->row_start) return;
    const size_t buffered = exd_size_min(self->source->bytes.size, PNG_IDAT_READ_SIZE);
    const size_t size = (size_t)(self->unread.data - self->row_start) + buffered;
    if (!exd_source_spend_pixels(self->source, size * PIXELS_PER_EXCESS_BYTE)) png_longjmp(png, 1);
}

static bool may_read(const png_state *self, size_t size) {
    if (size > self->unread.size) return exd_source_fail_cut(self->source);
    if (!self->row_start || self->is_inflated) return true;
    const size_t cost = (size_t)(self->unread.data - self->row_start) * PIXELS_PER_EXCESS_BYTE;
    return cost <= self->source->context->pixels_left ||
           exd_source_spend_pixels(self->source, cost);
}

static void read_bytes(png_structp png, png_bytep out, size_t size) {
    png_state *self = png_get_io_ptr(png);
    if (!may_read(self, size)) png_longjmp(png, 1);
    memcpy(out, exd_span_take(&self->unread, size).data, size);
}

/* ---- The reader ---- */

static void describe(const png_state *self, exd_image_info *info) {
    const int type = png_get_color_type(self->png, self->info);
    const bool has_alpha =
        type & PNG_COLOR_MASK_ALPHA || png_get_valid(self->png, self->info, PNG_INFO_tRNS);
    info->width = png_get_image_width(self->png, self->info);
    info->height = png_get_image_height(self->png, self->info);
    info->channels = (type & PNG_COLOR_MASK_COLOR ? 3U : 1U) + has_alpha;
    info->bit_depth = png_get_bit_depth(self->png, self->info);
}

/* Starts the library anew on these bytes. */
static bool read_header(png_state *self, exd_span bytes) {
    png_destroy_read_struct(&self->png, &self->info, NULL);
    self->unread = bytes;
    self->png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, self, on_error, on_warning, self,
                                         allocate, release);
    self->info = png_create_info_struct(self->png);
    if (!self->info) return exd_source_fail_memory(self->source);
    if (setjmp(png_jmpbuf(self->png))) return false;

    png_set_read_fn(self->png, self, read_bytes);
    /* Our own limits on the sides apply, with our own message. */
    png_set_user_limits(self->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    /* Every chunk that does not define pixels is skipped, so no text or profile is inflated. */
    png_set_keep_unknown_chunks(self->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    if (self->is_inflated) {
        png_set_crc_action(self->png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
#ifdef PNG_IGNORE_ADLER32
        png_set_option(self->png, PNG_IGNORE_ADLER32, PNG_OPTION_ON);
#endif
    }
    png_read_info(self->png, self->info);
    return true;
}

static bool open_png(exd_image_source *source) {
    png_state *self = source->state = exd_source_alloc(source, 1, sizeof *self);
    if (!self) return false;
    *self = (png_state){.source = source};
    if (!read_header(self, source->bytes)) return false;
    describe(self, &source->info);
    return true;
}

static void set_transforms(png_structp png, const exd_image_info *info,
                           const exd_row_request *request) {
    png_set_expand(png);
    if (request->is_16_bit) {
        png_set_swap(png);
    } else {
        png_set_strip_16(png);
    }
    if (request->channels > 1 && info->channels < 3) png_set_gray_to_rgb(png);
    if (request->channels < 4) {
        png_set_strip_alpha(png);
    } else if (!exd_image_has_alpha(info)) {
        png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
    }
}

/* `row` is NULL if it is only to be checked. */
static void inflate_row(png_state *self, uint8_t *row) {
    self->row_start = self->unread.data;
    png_read_row(self->png, row, NULL);
    self->row_start = NULL;
}

static void skip_to_row(png_state *self, size_t row) {
    for (; !self->pixels && self->next_row < row; self->next_row++) inflate_row(self, NULL);
    self->next_row = row;
}

static bool read_interlaced(png_state *self, size_t passes) {
    const size_t height = self->source->info.height;
    self->pixels = exd_source_alloc(self->source, height, self->row_size);
    if (!self->pixels) return false;
    for (size_t i = 0; i < passes * height; i++)
        inflate_row(self, self->pixels + i % height * self->row_size);
    return true;
}

/* The size is that of an image that is not interlaced, so the fast path declines most others. */
static bool prepare_data(png_state *self) {
    exd_image_source *source = self->source;
    const size_t size = (1 + png_get_rowbytes(self->png, self->info)) * source->info.height;
    if (size / EXD_MOST_DEFLATE_RATIO > source->bytes.size) return exd_source_fail_cut(source);
    /* Inflating and unfiltering take time for each byte, and only the pixels have been charged. */
    const size_t pixels = source->info.width * source->info.height;
    if (size > pixels && !exd_source_spend_pixels(source, size - pixels)) return false;
    const exd_span inflated = exd_png_inflate(source->bytes, size, &source->arena);
    self->is_inflated = inflated.size > 0;
    return !self->is_inflated || read_header(self, inflated);
}

static bool start_png(exd_image_source *source, exd_row_request *request) {
    png_state *self = source->state;
    const exd_image_info *info = &source->info;
    if (!prepare_data(self)) return false;
    if (setjmp(png_jmpbuf(self->png))) return false;

    set_transforms(self->png, info, request);
    const int passes = png_set_interlace_handling(self->png);
    png_read_update_info(self->png, self->info);
    self->row_size = png_get_rowbytes(self->png, self->info);
    if (passes > 1 && !read_interlaced(self, (size_t)passes)) return false;
    skip_to_row(self, request->top);
    request->left = 0;
    request->right = info->width;
    return true;
}

static bool read_png_row(exd_image_source *source, uint8_t *row) {
    png_state *self = source->state;
    if (setjmp(png_jmpbuf(self->png))) return false;
    if (self->pixels) {
        memcpy(row, self->pixels + self->next_row * self->row_size, self->row_size);
    } else {
        inflate_row(self, row);
    }
    self->next_row++;
    return true;
}

static bool finish_png(exd_image_source *source) {
    png_state *self = source->state;
    if (setjmp(png_jmpbuf(self->png))) return false;
    skip_to_row(self, source->info.height);
    png_read_end(self->png, NULL);
    return true;
}

static void close_png(exd_image_source *source) {
    png_state *self = source->state;
    png_destroy_read_struct(&self->png, &self->info, NULL);
}

const exd_image_reader exd_png_reader = {.max_reduction = 1,
                                         .open = open_png,
                                         .start = start_png,
                                         .read_row = read_png_row,
                                         .finish = finish_png,
                                         .close = close_png};

/* ---- Writing ---- */

static void write_bytes(png_structp png, png_bytep bytes, size_t size) {
    if (!exd_buffer_append(png_get_io_ptr(png), bytes, size)) png_longjmp(png, 1);
}

static void flush_nothing(png_structp png) {
    (void)png;
}

/* The layout is valid, so only memory can fail. */
static bool write_rows(png_structp png, png_infop info, const exd_pixel_layout *layout,
                       const uint8_t *pixels) {
    if (setjmp(png_jmpbuf(png))) return false;
    const bool has_four_channels = layout->channels == 4 || layout->type == EXD_SAMPLE_FLOAT;
    const int type = has_four_channels       ? PNG_COLOR_TYPE_RGBA
                     : layout->channels == 3 ? PNG_COLOR_TYPE_RGB
                                             : PNG_COLOR_TYPE_GRAY;
    png_set_IHDR(png, info, (png_uint_32)layout->width, (png_uint_32)layout->height,
                 layout->type == EXD_SAMPLE_UINT16 ? 16 : 8, type, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    png_set_swap(png);
    for (size_t y = 0; y < layout->height; y++)
        png_write_row(png, pixels + y * exd_pixel_row_size(layout));
    png_write_end(png, NULL);
    return true;
}

exd_error *exd_png_write(const exd_pixel_layout *layout, const void *pixels, exd_buffer *out) {
    const size_t charge = ENCODER_BYTES + 4 * exd_pixel_row_size(layout);
    if (!exd_account_charge(out->account, charge)) return exd_account_error(out->account);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, out, write_bytes, flush_nothing);
    const bool is_written = info && write_rows(png, info, layout, pixels);
    png_destroy_write_struct(&png, &info);
    exd_account_refund(out->account, charge);
    return is_written ? NULL : exd_account_error(out->account);
}
