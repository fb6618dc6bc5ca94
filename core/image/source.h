/* An image that is being read row by row, and the table of functions for each format. */
#ifndef EXD_IMAGE_SOURCE_H
#define EXD_IMAGE_SOURCE_H

#include "base/arena.h"
#include "base/buffer.h"
#include "image/context.h"
#include "image/pixels.h"

typedef struct exd_image_source {
    exd_image_context *context;
    exd_span bytes;
    exd_image_info info;
    exd_arena arena; /* It lasts as long as the source. */
    size_t charged;  /* The memory that the library takes by its own means. */
    void *state;     /* The reader's. */
} exd_image_source;

/* The pixels that are wanted. Positions count the pixels of the reduced image. */
typedef struct exd_row_request {
    size_t channels;  /* 1, 3 or 4. It is 1 only for a grey image. */
    bool is_16_bit;   /* It is true only for an image of that depth. */
    size_t reduction; /* A power of two, which divides the image's sides, rounding up. */
    size_t top;       /* The first row. */
    /* The columns. The reader widens them to those that each of its rows will hold. */
    size_t left, right;
} exd_row_request;

/* The functions are called in this order. After one has failed, only `close` is. */
typedef struct exd_image_reader {
    size_t max_reduction;
    /* Reads the header into `info`. */
    bool (*open)(exd_image_source *source);
    bool (*start)(exd_image_source *source, exd_row_request *request);
    bool (*read_row)(exd_image_source *source, uint8_t *row);
    /* Checks the rows that were not read, and the end of the file. */
    bool (*finish)(exd_image_source *source);
    void (*close)(exd_image_source *source);
} exd_image_reader;

extern const exd_image_reader exd_jpeg_reader, exd_png_reader;

exd_error *exd_png_write(const exd_pixel_layout *layout, const void *pixels, exd_buffer *out);

/* Each of these returns false or NULL after a failure, which it has noted in the context. */

EXD_COLD EXD_PRINTF(3, 4) bool exd_image_fail(exd_image_context *context, exd_code code,
                                              const char *format, ...);
/* The bytes end before the image does. */
EXD_COLD bool exd_source_fail_cut(const exd_image_source *source);
/* `detail` is the library's message. */
EXD_COLD bool exd_source_fail_broken(const exd_image_source *source, const char *detail);
EXD_COLD bool exd_source_fail_memory(const exd_image_source *source);

EXD_MUST_CHECK bool exd_source_spend_pixels(const exd_image_source *source, size_t pixels);
/* Charges for memory that the library is about to take, until the source is closed. */
EXD_MUST_CHECK bool exd_source_charge(exd_image_source *source, size_t size);
void *exd_source_alloc(exd_image_source *source, size_t count, size_t size);
/* Memory for a row that is decoded, and then read at once. */
uint8_t *exd_source_alloc_row(exd_image_source *source, size_t size);

#endif
