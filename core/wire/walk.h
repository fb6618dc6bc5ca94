/* Iterates over all the entries of an Example, a SequenceExample or a ranking list. */
#ifndef EXD_WIRE_WALK_H
#define EXD_WIRE_WALK_H

#include "wire/canonical.h"
#include "wire/example.h"
#include "wire/ranking.h"

/* Where in a record a key stands. Each section has keys of its own. */
typedef enum exd_key_section {
    EXD_SECTION_FEATURES, /* An Example's, or any context's. */
    EXD_SECTION_FEATURE_LISTS,
    EXD_SECTION_EXAMPLES, /* Of a ranking list. */
} exd_key_section;

enum { EXD_SECTION_COUNT = EXD_SECTION_EXAMPLES + 1 };

/* "feature", "feature list" or "example feature". */
const char *exd_section_noun(exd_key_section section);
/* "features", "feature_lists" or "example_features", as reports name it. */
const char *exd_section_name(exd_key_section section);

typedef struct exd_walk {
    /* The section of the latest entry, or of the fault. In a ranking list, that lies in example
     * number `example_count - 1`. */
    exd_key_section section;
    size_t example_count;
    bool is_in_part;  /* The walk is inside an example or the context of a ranking list. */
    exd_span message; /* The record, or that part. */
    exd_wire_fault fault;

    bool is_ranking_list;
    exd_list_parts parts;
    exd_pieces entries;
} exd_walk;

exd_walk exd_walk_of(exd_span record, bool is_ranking_list);

/* The fast path and the general path of exd_walk_next(). */
static EXD_INLINE bool exd_walk_next_canonical(exd_walk *walk, exd_entry *entry) {
    entry->value.is_in_pieces = false;
    return exd_take_canonical_entry(&walk->entries.piece, &entry->key, &entry->value.bytes);
}

bool exd_walk_next_any(exd_walk *walk, exd_entry *entry);

/* The value is a FeatureList in that section, and otherwise a Feature. Of the entries with one key
 * in one section or example, the last counts. False at the end or at damage. */
static EXD_INLINE bool exd_walk_next(exd_walk *walk, exd_entry *entry) {
    return exd_walk_next_canonical(walk, entry) || exd_walk_next_any(walk, entry);
}

#endif
