/* JPEG, through libjpeg-turbo. Its defaults, the accurate DCT and smooth upsampling, are those that
 * Pillow uses. The library reports an error by a jump, so each function that calls it starts with
 * setjmp(), and keeps nothing in local variables. */
#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>
/* This header needs the configuration that jpeglib.h brings. */
#include <jerror.h>

#include "image/source.h"

enum {
    MAX_SCANS = 100, /* Encoders write about 10. Each takes time for every block, however short. */
    /* The library's rows: two rows of blocks for each of four components, at most, and the rows
       that upsampling and context need. */
    BYTES_PER_COLUMN = 4 * 48,
    UPSAMPLING_MARGIN = 2, /* The library treats the edge of a crop as the edge of the image. */
    ARITHMETIC_COST = 8,   /* How much slower arithmetic coding is than Huffman's. */
};

typedef struct jpeg_state {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf failure;
    exd_image_source *source;
    int charged_scans;
    size_t channels;
    JSAMPROW spare_row; /* For rows of CMYK, and for the last row if it is not wanted. */
} jpeg_state;

/* ---- The library's callbacks ---- */

static void on_error(j_common_ptr jpeg) {
    jpeg_state *self = jpeg->client_data;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    switch (jpeg->err->msg_code) {
    case JERR_OUT_OF_MEMORY: exd_source_fail_memory(self->source); break;
    case JWRN_JPEG_EOF: exd_source_fail_cut(self->source); break;
    default: exd_source_fail_broken(self->source, message);
    }
    longjmp(self->failure, 1);
}

/* After these warnings the library would invent pixels. The others, such as for padding before a
 * marker, are common in good images. */
static void on_message(j_common_ptr jpeg, int level) {
    (void)level;
    switch (jpeg->err->msg_code) {
    case JWRN_JPEG_EOF:
    case JWRN_HIT_MARKER:
    case JWRN_HUFF_BAD_CODE:
    case JWRN_ARITH_BAD_CODE:
    case JWRN_MUST_RESYNC: on_error(jpeg); break;
    default: break;
    }
}

static size_t block_count(const jpeg_component_info *component) {
    return (size_t)component->width_in_blocks * component->height_in_blocks;
}

static bool charge_scan(const jpeg_state *self) {
    const struct jpeg_decompress_struct *jpeg = &self->jpeg;
    if (jpeg->input_scan_number > MAX_SCANS) {
        return exd_image_fail(self->source->context, EXD_LIMIT_EXCEEDED,
                              "is a JPEG of more than %d scans, which is the limit", MAX_SCANS);
    }
    size_t blocks = 0;
    for (int i = 0; i < jpeg->comps_in_scan; i++) blocks += block_count(jpeg->cur_comp_info[i]);
    const size_t pixels_per_block = jpeg->progressive_mode && jpeg->Ss == 0 ? 4 : 16;
    return exd_source_spend_pixels(self->source, blocks * pixels_per_block *
                                                     (jpeg->arith_code ? ARITHMETIC_COST : 1));
}

/* The library calls this before it reads a scan, and often within it. */
static void on_progress(j_common_ptr jpeg) {
    jpeg_state *self = jpeg->client_data;
    if (self->charged_scans == self->jpeg.input_scan_number) return;
    self->charged_scans = self->jpeg.input_scan_number;
    if (!charge_scan(self)) longjmp(self->failure, 1);
}

/* ---- The reader ---- */

static bool open_jpeg(exd_image_source *source) {
    jpeg_state *self = source->state = exd_source_alloc(source, 1, sizeof *self);
    if (!self) return false;
    *self = (jpeg_state){.jpeg.client_data = self, .source = source};
    self->jpeg.err = jpeg_std_error(&self->errors);
    self->errors.error_exit = on_error;
    self->errors.emit_message = on_message;
    self->progress.progress_monitor = on_progress;
    if (setjmp(self->failure)) return false;

    jpeg_create_decompress(&self->jpeg);
    jpeg_mem_src(&self->jpeg, source->bytes.data, source->bytes.size);
    jpeg_read_header(&self->jpeg, TRUE);
    source->info.width = self->jpeg.image_width;
    source->info.height = self->jpeg.image_height;
    source->info.channels = self->jpeg.num_components == 1 ? 1 : 3;
    source->info.bit_depth = 8;
    return true;
}

/* An image of several scans is held whole, as coefficients. */
static bool charge_image(jpeg_state *self) {
    struct jpeg_decompress_struct *jpeg = &self->jpeg;
    size_t blocks = 0;
    for (int i = 0; i < jpeg->num_components; i++) blocks += block_count(&jpeg->comp_info[i]);
    /* Huffman coding takes at least a bit for each block. */
    if (blocks / 8 > self->source->bytes.size) return exd_source_fail_cut(self->source);
    const bool is_held = jpeg_has_multiple_scans(jpeg);
    if (is_held || jpeg->arith_code) jpeg->progress = &self->progress;
    return exd_source_charge(self->source, (size_t)jpeg->image_width * BYTES_PER_COLUMN +
                                               (is_held ? blocks * sizeof(JBLOCK) : 0));
}

/* Before version 3, the library crops a reduced image wrongly if a sampling factor is above 2. */
static void crop_columns(struct jpeg_decompress_struct *jpeg, exd_row_request *request) {
    JDIMENSION left = 0, width = jpeg->output_width;
    if (jpeg->max_h_samp_factor <= 2 && jpeg->max_v_samp_factor <= 2) {
        left = (JDIMENSION)(request->left - exd_size_min(request->left, UPSAMPLING_MARGIN));
        width = (JDIMENSION)exd_size_min(request->right + UPSAMPLING_MARGIN, width) - left;
        jpeg_crop_scanline(jpeg, &left, &width);
    }
    request->left = left;
    request->right = left + width;
}

static bool start_jpeg(exd_image_source *source, exd_row_request *request) {
    jpeg_state *self = source->state;
    struct jpeg_decompress_struct *jpeg = &self->jpeg;
    if (setjmp(self->failure)) return false;
    if (!charge_image(self)) return false;

    self->channels = request->channels;
    jpeg->scale_denom = (unsigned)request->reduction;
    if (jpeg->out_color_space != JCS_CMYK) {
        jpeg->out_color_space = request->channels == 1   ? JCS_GRAYSCALE
                                : request->channels == 3 ? JCS_RGB
                                                         : JCS_EXT_RGBA;
    }
    jpeg_start_decompress(jpeg);
    /* Skipping calls no monitor, so the one scan of an arithmetic image is charged here. */
    if (jpeg->progress) on_progress((j_common_ptr)jpeg);
    crop_columns(jpeg, request);
    self->spare_row = exd_source_alloc_row(source, (size_t)jpeg->output_width * 4);
    if (!self->spare_row) return false;
    if (request->top > 0) jpeg_skip_scanlines(jpeg, (JDIMENSION)request->top);
    return true;
}

/* As Pillow does, this takes the inks to be stored inverted, which is how Adobe writes them. */
EXD_NOINLINE static void convert_cmyk(const uint8_t *inks, size_t width, size_t channels,
                                      uint8_t *out) {
    for (size_t x = 0; x < width; x++, inks += 4, out += channels) {
        for (size_t i = 0; i < 3; i++)
            out[i] = (uint8_t)(inks[3] - exd_scale_byte(UINT8_MAX - inks[i], inks[3]));
        if (channels == 4) out[3] = UINT8_MAX;
    }
}

static bool read_jpeg_row(exd_image_source *source, uint8_t *row) {
    jpeg_state *self = source->state;
    if (setjmp(self->failure)) return false;
    const bool is_cmyk = self->jpeg.out_color_space == JCS_CMYK;
    jpeg_read_scanlines(&self->jpeg, &(JSAMPROW){is_cmyk ? self->spare_row : row}, 1);
    if (is_cmyk) convert_cmyk(self->spare_row, self->jpeg.output_width, self->channels, row);
    return true;
}

/* Damage often shows only where the data ends, so the rest is entropy-decoded too. The library does
 * that for the rows that it skips, unless they include the last. */
static bool finish_jpeg(exd_image_source *source) {
    jpeg_state *self = source->state;
    struct jpeg_decompress_struct *jpeg = &self->jpeg;
    if (setjmp(self->failure)) return false;
    if (jpeg_input_complete(jpeg)) return true;
    const JDIMENSION rest = jpeg->output_height - jpeg->output_scanline;
    if (rest > 1) jpeg_skip_scanlines(jpeg, rest - 1);
    if (rest > 0) jpeg_read_scanlines(jpeg, &self->spare_row, 1);
    jpeg_finish_decompress(jpeg);
    return true;
}

static void close_jpeg(exd_image_source *source) {
    jpeg_state *self = source->state;
    jpeg_destroy_decompress(&self->jpeg);
}

const exd_image_reader exd_jpeg_reader = {.max_reduction = 8,
                                          .open = open_jpeg,
                                          .start = start_jpeg,
                                          .read_row = read_jpeg_row,
                                          .finish = finish_jpeg,
                                          .close = close_jpeg};
