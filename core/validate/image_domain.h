/* TFMD's image_domain: strings that are whole images, of a format that TensorFlow decodes. */
#ifndef EXD_VALIDATE_IMAGE_DOMAIN_H
#define EXD_VALIDATE_IMAGE_DOMAIN_H

#include <tfmd_schema.pb-c.h>

#include "image/image.h"
#include "validate/rules.h"

/* Gives the domain to a rule whose type and other domain have been read, or notes why it is not
 * checked. `given` may be NULL. */
EXD_MUST_CHECK exd_error *exd_read_image_domain(exd_rules *rules, const Tfmd__ImageDomain *given,
                                                exd_rule *rule);

/* If it is false, the context says why. */
EXD_MUST_CHECK bool exd_is_supported_image(exd_image_context *context, exd_span string);
/* That reason as a noun, such as "a JPEG that is cut short: ...". */
exd_short_text exd_unsupported_image_text(const exd_image_context *context, exd_span string);

#endif
