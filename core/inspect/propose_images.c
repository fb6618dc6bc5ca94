#include "inspect/propose_images.h"

#include "import/common/images.h"

/* NULL if the feature's key has no strings. */
static const exd_image_summary *summary_of(const exd_profile *profile, const exd_feature *feature) {
    const exd_key_section section = feature->is_per_example ? EXD_SECTION_EXAMPLES
                                    : feature->is_sequence  ? EXD_SECTION_FEATURE_LISTS
                                                            : EXD_SECTION_FEATURES;
    const exd_key_profile *key = exd_profile_find(profile, section, feature->value_key);
    return key ? key->images : NULL;
}

static int64_t fixed_size(exd_int_range sizes) {
    return sizes.min == sizes.max ? sizes.min : EXD_UNKNOWN_SIZE;
}

/* Grey images among those in colour become colour, and so on, so that none loses anything. */
static exd_image_form form_of(const exd_image_summary *images) {
    return (exd_image_form){.height = fixed_size(images->heights),
                            .width = fixed_size(images->widths),
                            .channels = images->has_alpha ? 4 : images->channels.max,
                            .dtype = images->bit_depths.max > 8 ? EXD_UINT16 : EXD_UINT8};
}

static bool are_unalike(const exd_image_summary *images) {
    return images && (images->others > 0 || !exd_image_form_is_fixed(form_of(images)));
}

/* A broken image does not keep the others from being decoded, since it can be skipped. Another
 * format, or an empty string, may be just what the writer meant. */
static exd_error *decode_if_alike(exd_importer *importer, exd_feature *feature,
                                  const exd_image_summary *images, exd_image_form form) {
    if (images->others > 0)
        return exd_leave_images(importer, feature, "not all of its strings are JPEGs or PNGs");
    if (images->heights.count == 0)
        return exd_leave_images(importer, feature, "no record has an image that can be read");
    if (exd_image_form_is_fixed(form)) return exd_decode_images(importer, feature, form);
    return exd_suggest_resize(importer, feature, form, "its images differ in size");
}

/* An importer that appends to the spec's notes. */
static exd_importer importer_of(exd_spec *spec) {
    exd_importer importer = {.spec = spec, .scratch.account = spec->arena.account};
    for (const exd_note *note = spec->notes; note; note = note->next)
        importer.last_note = (exd_note *)note;
    return importer;
}

exd_error *exd_propose_images(const exd_profile *profile, size_t first, exd_spec *spec) {
    exd_importer importer = importer_of(spec);
    exd_error *error = NULL;
    for (size_t i = first; !error && i < spec->feature_count; i++) {
        const exd_image_summary *images = summary_of(profile, &spec->features[i]);
        if (!images || images->heights.count + images->broken == 0) continue;
        error = decode_if_alike(&importer, &spec->features[i], images, form_of(images));
    }
    return error;
}

exd_error *exd_fill_image_gaps(const exd_profile *profile, const exd_gaps *gaps, exd_spec *spec) {
    static const exd_image_summary none;
    exd_importer importer = importer_of(spec);
    exd_error *error = NULL;
    for (const exd_image_gap *gap = gaps->images; !error && gap; gap = gap->next) {
        exd_feature *feature = &spec->features[gap->feature];
        const exd_image_summary *images = summary_of(profile, feature);
        if (!images) images = &none;
        exd_image_form form = form_of(images);
        form.dtype = gap->form.dtype;
        if (gap->form.channels != EXD_UNKNOWN_SIZE) form.channels = gap->form.channels;
        error = decode_if_alike(&importer, feature, images, form);
    }
    return error;
}

bool exd_image_gaps_stay_open(const exd_profile *profile, const exd_gaps *gaps,
                              const exd_spec *spec) {
    for (const exd_image_gap *gap = gaps->images; gap; gap = gap->next)
        if (!are_unalike(summary_of(profile, &spec->features[gap->feature]))) return false;
    return true;
}
