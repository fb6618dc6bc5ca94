/* Reads JPEG and PNG images from untrusted bytes, with libjpeg-turbo and libpng.
 *
 *     exd_image_context context = exd_image_context_of(account, SIZE_MAX);
 *     exd_image_info info;
 *     if (!exd_image_check(&context, bytes, &info)) report(context.code, context.reason);
 */
#ifndef EXD_IMAGE_IMAGE_H
#define EXD_IMAGE_IMAGE_H

#include "base/buffer.h"
#include "base/size.h"
#include "image/context.h"
#include "image/crop.h"
#include "image/pixels.h"

/* An image that declares more is EXD_LIMIT_EXCEEDED, before any memory is taken for its pixels. */
enum { EXD_MAX_IMAGE_SIDE = 65535, EXD_MAX_IMAGE_PIXELS = 1 << 27 };

/* Tells by the first bytes. It works in a build without the libraries too. */
exd_image_format exd_image_format_of(exd_span bytes);

/* Returns NULL, or an error with this code that names the libraries which this build lacks. Call it
 * before the functions below, which would otherwise blame each image. */
exd_error *exd_require_image_libraries(exd_code code);

/* The `pixels_left` for a batch of this size from a stranger. It allows for the largest JPEG, and
 * for photographs in proportion to their bytes, so a small request cannot take much time. */
static inline size_t exd_pixel_allowance(size_t input_size) {
    enum { LEAST = 1 << 28, PER_BYTE = 32, MOST = 1 << 30 };
    return exd_size_min(exd_size_add(LEAST, exd_size_mul(input_size, PER_BYTE)), MOST);
}

/* Reads only the header. */
EXD_MUST_CHECK bool exd_image_read_info(exd_image_context *context, exd_span bytes,
                                        exd_image_info *info);
/* Reads the whole image, and keeps no pixels. It accepts the images that exd_image_decode() does.
 * After a failure, `info` is filled if the header was read, and its width is 0 otherwise. */
EXD_MUST_CHECK bool exd_image_check(exd_image_context *context, exd_span bytes,
                                    exd_image_info *info);

/* Decodes the part of the image that `crop` chooses, at the size of the layout. `out` has room for
 * that, and is aligned for a sample. The whole image is checked, wherever the part lies. */
EXD_MUST_CHECK bool exd_image_decode(exd_image_context *context, exd_span bytes,
                                     const exd_crop *crop, const exd_pixel_layout *layout,
                                     void *out);

/* Appends a PNG that decodes to exactly these pixels. */
EXD_MUST_CHECK exd_error *exd_image_encode(const exd_pixel_layout *layout, const void *pixels,
                                           exd_buffer *out);

#endif
