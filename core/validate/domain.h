/* The values that a schema allows under one key. */
#ifndef EXD_VALIDATE_DOMAIN_H
#define EXD_VALIDATE_DOMAIN_H

#include <math.h>

#include "base/keyset.h"
#include "base/text.h"

typedef enum exd_domain_kind {
    EXD_ANY_VALUE,
    EXD_INT_DOMAIN,   /* Of integers, or of strings that spell them. */
    EXD_FLOAT_DOMAIN, /* Likewise. */
    EXD_STRING_DOMAIN,
    EXD_BOOL_DOMAIN,  /* 0 and 1, or its `strings`. */
    EXD_IMAGE_DOMAIN, /* See validate/image_domain.h. */
} exd_domain_kind;

/* Both ends are included. One that the schema leaves open is the least or the greatest int64. */
typedef struct exd_bounds {
    int64_t min;
    int64_t max;
} exd_bounds;

#define EXD_UNBOUNDED ((exd_bounds){INT64_MIN, INT64_MAX})

typedef struct exd_domain {
    exd_domain_kind kind;
    exd_bounds ints;
    float min_float, max_float; /* Infinite where open. */
    bool refuses_nan, refuses_infinity;
    exd_keyset strings;
    bool is_categorical; /* Its numbers are names, with no order. */
} exd_domain;

static inline bool exd_bounds_hold(exd_bounds bounds, int64_t number) {
    return number >= bounds.min && number <= bounds.max;
}

/* "exactly 1", "at least 1", "at most 5", "1 to 5". */
exd_short_text exd_bounds_text(exd_bounds bounds);

/* Each takes a domain that suits values of its type. */

static inline bool exd_domain_has_int(const exd_domain *domain, int64_t value) {
    return exd_bounds_hold(domain->ints, value);
}

static inline bool exd_domain_has_float(const exd_domain *domain, float value) {
    if (domain->kind == EXD_BOOL_DOMAIN) return value == 0 || value == 1;
    if (isnan(value)) return !domain->refuses_nan;
    if (isinf(value) && domain->refuses_infinity) return false;
    return value >= domain->min_float && value <= domain->max_float;
}

bool exd_domain_has_string(const exd_domain *domain, exd_span value);

/* Such as "the int_domain (0 to 9)". */
exd_short_text exd_domain_text(const exd_domain *domain);
/* As a schema spells it: "1.5", "inf", "nan". */
exd_short_text exd_schema_float_text(float value);

#endif
