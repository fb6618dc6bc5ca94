/* Gives the features that hold images their "decode", or notes why they stay bytes. */
#ifndef EXD_IMPORT_COMMON_IMAGES_H
#define EXD_IMPORT_COMMON_IMAGES_H

#include "import/common/importer.h"

/* What all the images of a feature decode to. A size is EXD_UNKNOWN_SIZE if it may vary. */
typedef struct exd_image_form {
    int64_t height, width, channels;
    exd_dtype dtype;
} exd_image_form;

static inline bool exd_image_form_is_fixed(exd_image_form form) {
    return form.height != EXD_UNKNOWN_SIZE && form.width != EXD_UNKNOWN_SIZE &&
           form.channels != EXD_UNKNOWN_SIZE;
}

/* A feature of images whose form TFDS leaves partly unknown. */
typedef struct exd_image_gap {
    const struct exd_image_gap *next;
    size_t feature; /* Its index in the spec. */
    exd_image_form form;
} exd_image_gap;

/* The form is fixed. The feature gets a note in place of "decode" if no decoder can give that. */
EXD_MUST_CHECK exd_error *exd_decode_images(exd_importer *importer, exd_feature *feature,
                                            exd_image_form form);
/* Notes that the feature stays bytes. */
EXD_MUST_CHECK exd_error *exd_leave_images(exd_importer *importer, const exd_feature *feature,
                                           const char *reason);
/* The same for images of no fixed size, with the member that would resize them. */
EXD_MUST_CHECK exd_error *exd_suggest_resize(exd_importer *importer, const exd_feature *feature,
                                             exd_image_form form, const char *reason);

#endif
