#include "validate/domain.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/c_locale.h"
#include "codec/float_text.h"

/* ---- Numbers in strings ---- */

/* Enough for the largest double, written out in full. */
enum { NUMBER_CAPACITY = 400 };

static bool ends_number(const char *text, const char *end) {
    return end != text && end[strspn(end, " \t\r\n")] == '\0';
}

static bool spells_number_of(const exd_domain *domain, exd_span value) {
    char text[NUMBER_CAPACITY];
    if (value.size == 0 || value.size >= sizeof text) return false;
    memcpy(text, value.data, value.size);
    text[value.size] = '\0';
    /* Neither a NUL nor a hexadecimal float, which strtod() would take. */
    if (strcspn(text, "xX") != value.size) return false;

    char *end;
    if (domain->kind == EXD_FLOAT_DOMAIN) {
        const float number = (float)exd_strtod(text, &end);
        return ends_number(text, end) && exd_domain_has_float(domain, number);
    }
    errno = 0;
    const int64_t number = strtoll(text, &end, 10);
    return errno == 0 && ends_number(text, end) && exd_domain_has_int(domain, number);
}

bool exd_domain_has_string(const exd_domain *domain, exd_span value) {
    if (domain->kind == EXD_INT_DOMAIN || domain->kind == EXD_FLOAT_DOMAIN)
        return spells_number_of(domain, value);
    return exd_keyset_find(&domain->strings, value) != EXD_NO_KEY;
}

/* ---- Words ---- */

exd_short_text exd_bounds_text(exd_bounds bounds) {
    exd_short_text out;
    if (bounds.min == bounds.max) {
        snprintf(out.text, sizeof out.text, "exactly %" PRId64, bounds.min);
    } else if (bounds.max == INT64_MAX) {
        snprintf(out.text, sizeof out.text, "at least %" PRId64, bounds.min);
    } else if (bounds.min == INT64_MIN) {
        snprintf(out.text, sizeof out.text, "at most %" PRId64, bounds.max);
    } else {
        snprintf(out.text, sizeof out.text, "%" PRId64 " to %" PRId64, bounds.min, bounds.max);
    }
    return out;
}

exd_short_text exd_schema_float_text(float value) {
    if (isnan(value)) return (exd_short_text){"nan"};
    if (isinf(value)) return value < 0 ? (exd_short_text){"-inf"} : (exd_short_text){"inf"};
    exd_short_text out;
    *exd_float_text(out.text, value) = '\0';
    return out;
}

static exd_short_text int_domain_text(exd_bounds ints) {
    if (ints.min == INT64_MIN && ints.max == INT64_MAX) return (exd_short_text){"the int_domain"};
    exd_short_text out;
    snprintf(out.text, sizeof out.text, "the int_domain (%.64s)", exd_bounds_text(ints).text);
    return out;
}

static exd_short_text float_domain_text(const exd_domain *domain) {
    exd_short_text out;
    snprintf(out.text, sizeof out.text, "the float_domain (%.24s to %.24s%s%s)",
             exd_schema_float_text(domain->min_float).text,
             exd_schema_float_text(domain->max_float).text, domain->refuses_nan ? ", no NaN" : "",
             domain->refuses_infinity ? ", no infinity" : "");
    return out;
}

exd_short_text exd_domain_text(const exd_domain *domain) {
    if (domain->kind == EXD_INT_DOMAIN) return int_domain_text(domain->ints);
    if (domain->kind == EXD_FLOAT_DOMAIN) return float_domain_text(domain);
    if (domain->kind == EXD_IMAGE_DOMAIN) return (exd_short_text){"the image_domain"};
    if (domain->kind == EXD_BOOL_DOMAIN) return (exd_short_text){"the bool_domain"};
    exd_short_text out;
    snprintf(out.text, sizeof out.text, "the string_domain (%.32s)",
             exd_count_text(domain->strings.count, "value").text);
    return out;
}
