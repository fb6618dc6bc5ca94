#include "wire/walk.h"

const char *exd_section_noun(exd_key_section section) {
    static const char *const nouns[EXD_SECTION_COUNT] = {
        [EXD_SECTION_FEATURES] = "feature",
        [EXD_SECTION_FEATURE_LISTS] = "feature list",
        [EXD_SECTION_EXAMPLES] = "example feature",
    };
    return nouns[section];
}

const char *exd_section_name(exd_key_section section) {
    static const char *const names[EXD_SECTION_COUNT] = {
        [EXD_SECTION_FEATURES] = "features",
        [EXD_SECTION_FEATURE_LISTS] = "feature_lists",
        [EXD_SECTION_EXAMPLES] = "example_features",
    };
    return names[section];
}

/* Most messages start with their features, which a walk then enters at once. Often only the feature
 * lists follow, and those need not be searched for more features. */
static EXD_INLINE exd_pieces features_of(exd_span message) {
    exd_span features = {0};
    exd_take_canonical(&message, EXD_TAG_1, &features);
    exd_span lists = message;
    if (exd_unwrap_canonical(&lists, EXD_TAG_2)) message.size = 0;
    return (exd_pieces){.outer = message, .piece = features, .number = EXD_FEATURES};
}

static exd_pieces feature_lists_of(exd_span message) {
    exd_span features, lists = {0};
    exd_take_canonical(&message, EXD_TAG_1, &features);
    exd_take_canonical(&message, EXD_TAG_2, &lists);
    return (exd_pieces){.outer = message, .piece = lists, .number = EXD_FEATURE_LISTS};
}

exd_walk exd_walk_of(exd_span record, bool is_ranking_list) {
    if (is_ranking_list) return (exd_walk){.is_ranking_list = true, .parts.rest = record};
    return (exd_walk){.message = record, .entries = features_of(record)};
}

static bool enter_feature_lists(exd_walk *walk) {
    if (walk->section == EXD_SECTION_FEATURE_LISTS) return false;
    walk->section = EXD_SECTION_FEATURE_LISTS;
    walk->entries = feature_lists_of(walk->message);
    return true;
}

static bool enter_next_part(exd_walk *walk) {
    exd_list_part part;
    walk->is_in_part = exd_list_parts_next(&walk->parts, &part);
    walk->fault = walk->parts.fault;
    if (!walk->is_in_part) return false;
    walk->section = part.is_context ? EXD_SECTION_FEATURES : EXD_SECTION_EXAMPLES;
    walk->example_count += !part.is_context;
    walk->message = part.example;
    walk->entries = features_of(part.example);
    return true;
}

bool exd_walk_next_any(exd_walk *walk, exd_entry *entry) {
    while (!exd_entries_next(&walk->entries, entry)) {
        walk->fault = walk->entries.fault;
        if (walk->fault) return false;
        if (!(walk->is_ranking_list ? enter_next_part(walk) : enter_feature_lists(walk)))
            return false;
        if (exd_walk_next_canonical(walk, entry)) break;
    }
    return true;
}
