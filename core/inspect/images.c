#include "inspect/images.h"

#include <stdio.h>

#include "decode/limits.h"

/* A record in which a key has a string that is no image. */
typedef struct exd_non_image {
    struct exd_non_image *next;
    exd_location location; /* It has no key, as that lasts only as long as one batch's profile. */
    size_t size;
} non_image;

exd_error *exd_image_refusal(const exd_image_context *context) {
    if (context->is_out_of_pixels) return exd_limits_refuse_pixels();
    return context->code == EXD_OUT_OF_MEMORY ? exd_account_error(context->account) : NULL;
}

static bool list_non_image(exd_image_summary *summary, non_image found, exd_arena *arena) {
    if (summary->listed_count == EXD_MAX_LISTED_NON_IMAGES) return true;
    non_image *listed = exd_arena_alloc(arena, 1, sizeof *listed);
    if (!listed) return false;
    *listed = (non_image){.location = found.location, .size = found.size};
    listed->location.key = listed->location.name = (exd_span){0};
    *(summary->last_listed ? &summary->last_listed->next : &summary->first_listed) = listed;
    summary->last_listed = listed;
    summary->listed_count++;
    return true;
}

static exd_error *list_fault(exd_findings *broken, exd_error *fault) {
    exd_error *error = exd_findings_add(broken, fault);
    exd_error_free(fault);
    return error;
}

static exd_image_summary *open_summary(exd_image_summary **summary, exd_arena *arena) {
    if (!*summary) *summary = exd_arena_zeroed(arena, 1, sizeof **summary);
    return *summary;
}

/* ---- One record ---- */

typedef struct key_reader {
    const exd_image_visit *visit;
    size_t position; /* Of the string, among all that the record has under the key. */
    bool has_listed_broken, has_listed_other;
} key_reader;

static exd_error *add_other(key_reader *reader, exd_image_summary *summary, exd_span string) {
    const exd_image_visit *visit = reader->visit;
    summary->others++;
    if (visit->reading != EXD_CHECK_IMAGES || reader->has_listed_other) return NULL;
    reader->has_listed_other = true;
    const non_image found = {.location = visit->location, .size = string.size};
    return list_non_image(summary, found, visit->arena) ? NULL
                                                        : exd_account_error(visit->arena->account);
}

static exd_error *add_broken(key_reader *reader, exd_image_summary *summary) {
    const exd_image_visit *visit = reader->visit;
    summary->broken++;
    exd_error *error = exd_image_refusal(visit->context);
    if (error || visit->reading != EXD_CHECK_IMAGES || reader->has_listed_broken) return error;
    reader->has_listed_broken = true;
    exd_short_text position = {""};
    if (reader->position > 0)
        (void)snprintf(position.text, sizeof position.text, " at position %zu", reader->position);
    return list_fault(visit->broken, exd_error_at(visit->location, visit->context->code,
                                                  "%s %s%s %s", exd_section_noun(visit->section),
                                                  exd_quote(visit->location.key).text,
                                                  position.text, visit->context->reason));
}

static exd_error *add_string(key_reader *reader, exd_span string) {
    const exd_image_visit *visit = reader->visit;
    exd_image_summary *summary = open_summary(visit->summary, visit->arena);
    if (!summary) return exd_account_error(visit->arena->account);
    if (!exd_image_format_of(string)) return add_other(reader, summary, string);

    exd_image_info info;
    const bool is_good = visit->reading == EXD_CHECK_IMAGES
                             ? exd_image_check(visit->context, string, &info)
                             : exd_image_read_info(visit->context, string, &info);
    if (!is_good) return add_broken(reader, summary);
    exd_int_range_add(&summary->heights, (int64_t)info.height);
    exd_int_range_add(&summary->widths, (int64_t)info.width);
    exd_int_range_add(&summary->channels, (int64_t)info.channels);
    exd_int_range_add(&summary->bit_depths, (int64_t)info.bit_depth);
    summary->has_alpha |= exd_image_has_alpha(&info);
    return NULL;
}

static exd_error *add_feature(key_reader *reader, exd_value feature) {
    exd_segments strings = exd_segments_of(feature);
    if (strings.type != EXD_STORED_STRING) return NULL;
    exd_error *error = NULL;
    for (exd_span string; !error && exd_segments_next(&strings, &string); reader->position++)
        error = add_string(reader, string);
    return error;
}

exd_error *exd_visit_images(const exd_image_visit *visit, exd_value value) {
    key_reader reader = {.visit = visit};
    if (visit->section != EXD_SECTION_FEATURE_LISTS) return add_feature(&reader, value);
    exd_error *error = NULL;
    exd_pieces steps = exd_steps_of(value);
    for (exd_value step; !error && exd_next_step(&steps, &step);)
        error = add_feature(&reader, step);
    return error;
}

/* ---- Merging and finishing ---- */

bool exd_image_summary_merge(exd_image_summary **summary, const exd_image_summary *later,
                             exd_arena *arena) {
    if (!later) return true;
    exd_image_summary *sum = open_summary(summary, arena);
    if (!sum) return false;
    exd_int_range_merge(&sum->heights, later->heights);
    exd_int_range_merge(&sum->widths, later->widths);
    exd_int_range_merge(&sum->channels, later->channels);
    exd_int_range_merge(&sum->bit_depths, later->bit_depths);
    sum->has_alpha |= later->has_alpha;
    sum->broken += later->broken;
    sum->others += later->others;
    for (const non_image *each = later->first_listed; each; each = each->next)
        if (!list_non_image(sum, *each, arena)) return false;
    return true;
}

exd_error *exd_list_non_images(const exd_image_summary *summary, exd_key_section section,
                               exd_span key, exd_findings *broken) {
    if (!exd_holds_images(summary)) return NULL;
    exd_error *error = NULL;
    for (const non_image *each = summary->first_listed; !error && each; each = each->next) {
        exd_location location = each->location;
        location.key = key;
        error = list_fault(
            broken, exd_error_at(location, EXD_MALFORMED_RECORD,
                                 "%s %s holds images, but has a string of %s that is neither a "
                                 "JPEG nor a PNG",
                                 exd_section_noun(section), exd_quote(key).text,
                                 exd_count_text(each->size, "byte").text));
    }
    return error;
}
