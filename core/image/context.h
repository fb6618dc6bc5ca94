/* What an image's header says, and what reading the image is charged to. */
#ifndef EXD_IMAGE_CONTEXT_H
#define EXD_IMAGE_CONTEXT_H

#include "base/budget.h"
#include "base/cpu.h"

typedef enum exd_image_format { EXD_NOT_AN_IMAGE, EXD_JPEG, EXD_PNG } exd_image_format;

static inline const char *exd_image_format_name(exd_image_format format) {
    return format == EXD_JPEG ? "JPEG" : "PNG";
}

typedef struct exd_image_info {
    exd_image_format format;
    size_t width, height;
    /* 1 is grey, 2 grey with alpha, 3 colour, and 4 colour with alpha. A palette and CMYK count as
     * colour, and a PNG's transparent colour counts as alpha. */
    size_t channels;
    size_t bit_depth; /* Of a stored sample, or of a palette's index: 1, 2, 4, 8 or 16. */
} exd_image_info;

static inline bool exd_image_has_alpha(const exd_image_info *info) {
    return info->channels % 2 == 0;
}

/* What images are charged to. A function that takes it and returns false has set `code` and
 * `reason`. It holds no memory between calls. */
typedef struct exd_image_context {
    exd_account *account; /* It is charged for the libraries' memory too. */
    exd_cpu cpu;
    /* The time that images may still take, in pixels. Each is charged before it is decoded. The
     * scans of a progressive JPEG cost more, and so does a PNG of more bytes than pixels. */
    size_t pixels_left;
    bool is_out_of_pixels; /* The failure is due to `pixels_left`, so the image is not at fault. */

    exd_code code;    /* EXD_OUT_OF_MEMORY stands for any refusal by the account. */
    char reason[256]; /* It follows the name of the bytes: "is a JPEG that is cut short". */
} exd_image_context;

static inline exd_image_context exd_image_context_of(exd_account *account, size_t pixels_left) {
    return (exd_image_context){
        .account = account, .cpu = exd_cpu_best(), .pixels_left = pixels_left};
}

#endif
