#include "decode/augmentation.h"

#include <math.h>

static exd_error *check_crop(const exd_random_crop *crop) {
    if (!(crop->min_area > 0 && crop->min_area <= crop->max_area && crop->max_area <= 1)) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "a random crop's area is from %g to %g; expected two shares of the "
                             "image, in order, above 0 and up to 1",
                             crop->min_area, crop->max_area);
    }
    if (crop->min_ratio > 0 && crop->min_ratio <= crop->max_ratio && isfinite(crop->max_ratio))
        return NULL;
    return exd_error_new(EXD_INVALID_REQUEST,
                         "a random crop's ratio is from %g to %g; expected two ratios of width to "
                         "height, in order, above 0",
                         crop->min_ratio, crop->max_ratio);
}

static exd_error *refuse_name(const exd_spec *spec, exd_span name) {
    exd_key_list images = {0};
    for (size_t i = 0; i < spec->feature_count; i++) {
        if (exd_feature_is_image(&spec->features[i]))
            exd_key_list_add(&images, spec->features[i].name);
    }
    if (images.count > 0) {
        return exd_error_new(EXD_INVALID_REQUEST, "cannot augment %s: the spec's images are %s",
                             exd_quote(name).text, exd_key_list_text(&images).text);
    }
    return exd_error_new(EXD_INVALID_REQUEST,
                         "cannot augment %s: the spec decodes no image; give the feature a decode "
                         "such as {\"from\": \"image\", \"shape\": [224, 224, 3]}",
                         exd_quote(name).text);
}

exd_error *exd_crop_list_set(exd_crop_list *list, const exd_spec *spec, exd_span name,
                             const exd_random_crop *crop) {
    exd_error *error = check_crop(crop);
    if (error) return error;
    for (size_t i = 0; i < exd_array_count(list); i++) {
        if (!exd_span_equal(list->items[i].feature, name)) continue;
        list->items[i].crop = *crop;
        return NULL;
    }
    for (size_t i = 0; i < spec->feature_count; i++) {
        const exd_feature *feature = &spec->features[i];
        if (!exd_feature_is_image(feature) || !exd_span_equal(feature->name, name)) continue;
        return exd_array_push(list, (exd_named_crop){.feature = feature->name, .crop = *crop})
                   ? NULL
                   : exd_account_error(list->buffer.account);
    }
    return refuse_name(spec, name);
}

const exd_random_crop *exd_augmentation_crop(const exd_augmentation *augmentation,
                                             const exd_feature *feature) {
    for (size_t i = 0; i < augmentation->crop_count; i++) {
        if (exd_span_equal(augmentation->crops[i].feature, feature->name))
            return &augmentation->crops[i].crop;
    }
    return NULL;
}
