#include "import/common/images.h"

#include <inttypes.h>

#include "image/image.h"

/* The side that most models for images take. */
enum { USUAL_SIDE = 224 };

static bool is_side(int64_t size) {
    return size >= 1 && size <= EXD_MAX_IMAGE_SIDE;
}

/* Returns why no "decode" can give such images, or NULL. */
static const char *reason_not_to_decode(exd_image_form form) {
    const bool is_depth = form.dtype == EXD_FLOAT && form.channels == 1;
    if (form.dtype != EXD_UINT8 && form.dtype != EXD_UINT16 && !is_depth)
        return "its dtype is not one of an image";
    if (form.channels != 1 && form.channels != 3 && form.channels != 4)
        return "its images do not have 1, 3 or 4 channels";
    if (is_side(form.height) && is_side(form.width) &&
        form.height * form.width <= EXD_MAX_IMAGE_PIXELS)
        return NULL;
    return "its images are empty, or too large to decode";
}

exd_error *exd_leave_images(exd_importer *importer, const exd_feature *feature,
                            const char *reason) {
    return exd_importer_note(importer, "%s %s stays bytes: %s", exd_feature_noun(feature),
                             exd_quote(feature->name).text, reason);
}

exd_error *exd_suggest_resize(exd_importer *importer, const exd_feature *feature,
                              exd_image_form form, const char *reason) {
    return exd_importer_note(
        importer,
        "%s %s stays bytes: %s; to resize them, edit the spec and give it %s\"decode\": "
        "{\"from\": \"image\", \"dtype\": \"%s\", \"shape\": [%d, %d, %" PRId64
        "], \"resize\": \"center\"}",
        exd_feature_noun(feature), exd_quote(feature->name).text, reason,
        feature->kind == EXD_VAR_LEN_FEATURE ? "\"kind\": \"RaggedFeature\" and " : "",
        exd_dtype_name(form.dtype ? form.dtype : EXD_UINT8), USUAL_SIDE, USUAL_SIDE,
        form.channels > 0 ? form.channels : 3);
}

exd_error *exd_decode_images(exd_importer *importer, exd_feature *feature, exd_image_form form) {
    const char *reason = reason_not_to_decode(form);
    if (reason) return exd_leave_images(importer, feature, reason);
    const int64_t shape[] = {form.height, form.width, form.channels};
    const exd_encoding encoding = {
        .format = EXD_FROM_IMAGE, .dtype = form.dtype, .rank = EXD_COUNT_OF(shape), .shape = shape};
    return exd_feature_set_decode(feature, encoding, &importer->spec->arena);
}
