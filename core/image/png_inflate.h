/* A fast path for PNG. libpng has zlib inflate one row at a time, which is slowest for short rows,
 * and takes most of an image's time. ISA-L inflates all the rows at once in half of that. */
#ifndef EXD_IMAGE_PNG_INFLATE_H
#define EXD_IMAGE_PNG_INFLATE_H

#include "base/arena.h"

/* Returns the same PNG with its pixel data uncompressed, in the arena. It has verified every
 * checksum of `png`, and the CRC of the new chunk is not valid. It declines, with an empty span,
 * unless the file is sound, and its data inflates to exactly `size` bytes, which are not too many.
 */
exd_span exd_png_inflate(exd_span png, size_t size, exd_arena *arena);

#endif
