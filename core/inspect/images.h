/* The sizes of the images under each key, and the records whose images are broken. */
#ifndef EXD_INSPECT_IMAGES_H
#define EXD_INSPECT_IMAGES_H

#include "image/image.h"
#include "inspect/counters.h"
#include "inspect/findings.h"
#include "wire/walk.h"

typedef enum exd_image_reading {
    EXD_IGNORE_IMAGES,
    EXD_READ_IMAGE_HEADERS, /* For their sizes alone: no broken image is listed. */
    EXD_CHECK_IMAGES,
} exd_image_reading;

/* Whether a key holds images is known only at the end, so until then the records whose strings are
 * no images must be remembered. Every key of text has them, so only this many are. */
enum { EXD_MAX_LISTED_NON_IMAGES = 100 };

/* Of the strings of one key. Start with {0}. */
typedef struct exd_image_summary {
    /* These four are of the JPEGs and PNGs that are not broken. */
    exd_int_range heights, widths, channels, bit_depths;
    bool has_alpha;
    uint64_t broken;
    uint64_t others; /* Strings that are neither a JPEG nor a PNG. */

    size_t listed_count; /* Of the records that have such strings. */
    struct exd_non_image *first_listed, *last_listed;
} exd_image_summary;

/* Whether at least half of the strings are JPEGs or PNGs. `summary` may be NULL. */
static inline bool exd_holds_images(const exd_image_summary *summary) {
    const uint64_t images = summary ? summary->heights.count + summary->broken : 0;
    return images > 0 && images >= summary->others;
}

/* Where the images of one key in one record go. */
typedef struct exd_image_visit {
    exd_image_reading reading;
    exd_image_context *context;
    exd_arena *arena;            /* It holds the summary. */
    exd_image_summary **summary; /* It is made for the key's first string. */
    exd_findings *broken;        /* It gains the first broken image of the record's key. */
    exd_key_section section;
    exd_location location; /* With the key. */
} exd_image_visit;

/* Adds the strings of a well-formed Feature, or of a FeatureList in that section. */
EXD_MUST_CHECK exd_error *exd_visit_images(const exd_image_visit *visit, exd_value value);

/* `*summary` may be NULL, and lies in the arena otherwise. */
EXD_MUST_CHECK bool exd_image_summary_merge(exd_image_summary **summary,
                                            const exd_image_summary *later, exd_arena *arena);
/* If the key holds images, adds the listed records whose strings are not images to `broken`. */
EXD_MUST_CHECK exd_error *exd_list_non_images(const exd_image_summary *summary,
                                              exd_key_section section, exd_span key,
                                              exd_findings *broken);

/* After an image has failed: the error that ends the work, or NULL if the image is at fault. */
EXD_MUST_CHECK exd_error *exd_image_refusal(const exd_image_context *context);

#endif
