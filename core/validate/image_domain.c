#include "validate/image_domain.h"

#include <stdio.h>

#include "base/c_locale.h"

/* ---- The rule ---- */

/* Returns why the domain is not checked, or NULL. */
static const char *reason_not_to_check(const exd_rule *rule) {
    if (rule->type != EXD_STORED_STRING && rule->type != EXD_NO_KIND) return "it needs BYTES";
    if (rule->domain->kind != EXD_ANY_VALUE) return "the feature has another domain";
    exd_error *lack = exd_require_image_libraries(EXD_INVALID_SPEC);
    const bool is_lacking = lack != NULL;
    exd_error_free(lack);
    return is_lacking ? "this build has no libjpeg-turbo and no libpng" : NULL;
}

/* The fraction is a float32. It is taken as the decimal that was written, so that 1 in 10 meets
 * 0.1. */
static double fraction_of(const Tfmd__ImageDomain *given) {
    if (!given->has_minimum_supported_image_fraction) return 1;
    return exd_strtod(exd_schema_float_text(given->minimum_supported_image_fraction).text, NULL);
}

exd_error *exd_read_image_domain(exd_rules *rules, const Tfmd__ImageDomain *given, exd_rule *rule) {
    static const exd_domain images = {.kind = EXD_IMAGE_DOMAIN};
    if (!given) return NULL;
    const char *reason = reason_not_to_check(rule);
    if (reason) return exd_note_unchecked(&rules->unchecked, rule, "image_domain", reason);
    rule->type = EXD_STORED_STRING;
    rule->domain = &images;
    rule->min_domain_mass = fraction_of(given);
    rule->max_image_bytes = given->has_max_image_byte_size ? given->max_image_byte_size : INT64_MAX;
    if (!(rule->min_domain_mass >= 0 && rule->min_domain_mass <= 1)) {
        return exd_error_new(EXD_INVALID_SPEC,
                             "its minimum_supported_image_fraction is not from 0 to 1");
    }
    if (rule->max_image_bytes >= 0) return NULL;
    return exd_error_new(EXD_INVALID_SPEC, "its max_image_byte_size is negative");
}

/* ---- The values ---- */

/* TensorFlow decodes these two formats too, but exampled knows only how they begin. */
static bool is_gif_or_bmp(exd_span string) {
    enum { BMP_HEADER_SIZE = 14, BMP_FILE_SIZE_AT = 2 };
    if (exd_span_starts_with(string, exd_span_of("GIF87a")) ||
        exd_span_starts_with(string, exd_span_of("GIF89a")))
        return true;
    return string.size > BMP_HEADER_SIZE && exd_span_starts_with(string, exd_span_of("BM")) &&
           exd_load32(string.data + BMP_FILE_SIZE_AT) <= string.size;
}

bool exd_is_supported_image(exd_image_context *context, exd_span string) {
    exd_image_info info;
    return is_gif_or_bmp(string) || exd_image_check(context, string, &info);
}

exd_short_text exd_unsupported_image_text(const exd_image_context *context, exd_span string) {
    if (!exd_image_format_of(string))
        return exd_quote((exd_span){string.data, exd_size_min(string.size, 16)});
    const char *reason = context->reason;
    if (strncmp(reason, "is ", strlen("is ")) == 0) reason += strlen("is ");
    exd_short_text out;
    (void)snprintf(out.text, sizeof out.text, "%.*s", (int)sizeof out.text - 1, reason);
    return out;
}
