/* The members of a feature that tf.io lacks, such as "decode" and "cast": their rules, and their
 * effect on its default. */
#ifndef EXD_SPEC_CONVERSION_H
#define EXD_SPEC_CONVERSION_H

#include "data/converter.h"
#include "spec/spec.h"

/* A short default can stand for a large array, so all those of a spec have a limit. */
#define EXD_MAX_DECODED_DEFAULT_BYTES (64 * EXD_MIB)

/* Whether the values of the output differ from those that are stored. */
static inline bool exd_feature_converts(const exd_feature *feature) {
    return feature->decode || (feature->cast && feature->cast != feature->dtype);
}

/* The type that its cast takes the stored numbers for. */
static inline exd_dtype exd_feature_cast_from(const exd_feature *feature) {
    return feature->is_bitcast ? feature->cast : feature->dtype;
}

/* The bytes that one stored value becomes; 0 if that varies. The feature is valid. */
size_t exd_feature_value_size(const exd_feature *feature);

/* The rules of decode, cast, pad_to, truncate and lengths, for a feature that meets the others. */
EXD_MUST_CHECK exd_error *exd_feature_check_conversion(const exd_feature *feature);

/* A converter for all the defaults of one spec. `*pixels_left` is set, and must outlive it. */
void exd_default_converter_init(exd_converter *converter, size_t *pixels_left,
                                exd_account *account);
/* Converts the default of a feature that converts, as if a record held it. Arrays whose sizes vary
 * are given as the strings of their bytes. */
EXD_MUST_CHECK exd_error *exd_convert_default(exd_converter *converter, const exd_feature *feature,
                                              exd_arena *arena, exd_values *out);

#endif
