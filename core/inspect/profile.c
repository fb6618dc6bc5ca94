/* A record takes two steps. The first finds its keys and checks all of it, so that a malformed
 * record leaves no trace, and a repeated key only its last entry. The second counts. */
#include "inspect/profile.h"

#include <stdlib.h>

#include "base/text.h"
#include "decode/explain.h"

/* Most Features hold one number. Such scalars are buffered for each key and counted together, which
 * costs far less. */
enum { BUFFERED_SCALARS = 64, RARE = 4 };

typedef struct exd_found_key {
    exd_key_slot *slot;
    uint32_t example;            /* A record has fewer examples than bytes. */
    exd_stored_type scalar_type; /* With `bits`, what exd_read_lone_number() says. */
    uint64_t bits;
    exd_value value;
} found_key;

void exd_profile_init(exd_profile *profile, exd_account *account) {
    *profile = (exd_profile){.found.buffer.account = account,
                             .checked.buffer.account = account,
                             .image_context = exd_image_context_of(account, SIZE_MAX)};
    exd_findings_init(&profile->broken_images, account);
    exd_key_slots_init(&profile->slots, account);
}

void exd_profile_clear(exd_profile *profile) {
    if (profile->checker_state) profile->options.checker->free_state(profile->checker_state);
    profile->checker_state = NULL;
    exd_findings_clear(&profile->broken_images);
    exd_key_slots_clear(&profile->slots);
    exd_array_clear(&profile->found);
    exd_array_clear(&profile->checked);
}

static exd_error *refusal(const exd_profile *profile) {
    return exd_account_error(profile->found.buffer.account);
}

static exd_error *start_checker(exd_profile *profile) {
    const exd_checker *checker = profile->options.checker;
    if (!profile->checker_state)
        profile->checker_state = checker->new_state(checker->rules, profile->found.buffer.account);
    return profile->checker_state ? NULL : refusal(profile);
}

static exd_stats_use use_of_stats(const exd_profile_options *options, exd_key_section section,
                                  exd_span key) {
    if (!options->is_compared) return EXD_STATS_DESCRIBE;
    const exd_keyset *categorical = options->categorical_keys;
    return categorical && exd_keyset_find(&categorical[section], key) != EXD_NO_KEY
               ? EXD_STATS_COMPARE_CATEGORIES
               : EXD_STATS_COMPARE;
}

/* Finds or adds the key's slot. Returns NULL after an error. */
static exd_key_slot *slot_for(exd_profile *profile, exd_key_section section, exd_span key,
                              const exd_location *location, exd_error **error) {
    exd_key_slots *slots = &profile->slots;
    exd_key_slot *slot = exd_key_slots_find(slots, section, key);
    if (slot) return slot;
    *error = exd_key_slots_add(slots, section, key, location, profile->options.has_stats);
    if (*error) return NULL;
    slot = exd_key_slots_at(slots, exd_key_slots_count(slots) - 1);
    if (slot->profile.stats)
        slot->profile.stats->use = use_of_stats(&profile->options, section, key);
    return slot;
}

/* ---- Finding a record's keys ---- */

static EXD_INLINE exd_wire_fault check_feature(exd_value feature) {
    exd_feature_reader reader;
    for (exd_feature_open(&reader, feature); exd_feature_next(&reader);) continue;
    return reader.fault;
}

EXD_NOINLINE static exd_wire_fault check_feature_list(exd_value list) {
    exd_pieces steps = exd_steps_of(list);
    for (exd_value step; exd_next_step(&steps, &step);) {
        const exd_wire_fault fault = check_feature(step);
        if (fault) return fault;
    }
    return steps.fault;
}

EXD_COLD static exd_error *explain_value(const exd_location *record, const exd_walk *walk,
                                         exd_span key, exd_wire_fault fault) {
    exd_location location = exd_location_of_walk(*record, walk);
    location.key = key;
    return exd_error_at(location, EXD_MALFORMED_RECORD, "%s %s is damaged: %s",
                        walk->section == EXD_SECTION_FEATURE_LISTS ? "feature list" : "feature",
                        exd_quote(key).text, exd_wire_fault_text(fault));
}

EXD_NOINLINE static exd_wire_fault check_value(const found_key *found) {
    return found->slot->profile.section == EXD_SECTION_FEATURE_LISTS
               ? check_feature_list(found->value)
               : check_feature(found->value);
}

/* Compares word by word, since keys are too short for memcmp() to be worth a call. */
static EXD_INLINE bool is_slot_of(const exd_key_slot *slot, exd_key_section section, exd_span key) {
    if (!slot || slot->profile.section != section || slot->profile.key.size != key.size)
        return false;
    const uint8_t *ours = slot->profile.key.data;
    if (key.size < 8) return memcmp(ours, key.data, key.size) == 0;
    const size_t last = key.size - 8, second = exd_size_min(8, last);
    uint64_t difference = (exd_load64(ours) ^ exd_load64(key.data)) |
                          (exd_load64(ours + second) ^ exd_load64(key.data + second)) |
                          (exd_load64(ours + last) ^ exd_load64(key.data + last));
    for (size_t at = 16; at < last; at += 8)
        difference |= exd_load64(ours + at) ^ exd_load64(key.data + at);
    return difference == 0;
}

/* Keeps the walk's position in `map`, which can stay in registers. */
static EXD_INLINE bool next_entry(exd_walk *walk, exd_span *map, exd_span *key, exd_value *value) {
    exd_span bytes;
    if (EXD_LIKELY(exd_take_canonical_entry(map, key, &bytes))) {
        *value = (exd_value){.bytes = bytes};
        return true;
    }
    exd_entry entry;
    walk->entries.piece = *map;
    if (!exd_walk_next_any(walk, &entry)) return false;
    *map = walk->entries.piece;
    *key = entry.key;
    *value = entry.value;
    return true;
}

/* Lists every entry. Most writers keep one order of keys, so the next is guessed before it is
 * hashed. */
static exd_error *find_keys(exd_profile *profile, exd_walk *walk, const exd_location *location) {
    exd_key_slot **guess = &profile->first_slot;
    exd_span map = walk->entries.piece, key;
    exd_array_set_count(&profile->found, 0);
    for (exd_value value; next_entry(walk, &map, &key, &value);) {
        exd_error *error = NULL;
        exd_key_slot *slot = *guess;
        if (!is_slot_of(slot, walk->section, key)) {
            slot = *guess = slot_for(profile, walk->section, key, location, &error);
            if (!slot) return error;
        }
        guess = &slot->next;

        if (!exd_array_reserve(&profile->found, 1)) return refusal(profile);
        /* The count is not taken here, since that would cost a division for each key. */
        found_key *found = exd_buffer_end(&profile->found.buffer);
        profile->found.buffer.size += sizeof *found;
        *found = (found_key){.slot = slot, .value = value};
        if (walk->section == EXD_SECTION_EXAMPLES)
            found->example = (uint32_t)walk->example_count - 1;
        if (walk->section != EXD_SECTION_FEATURE_LISTS && !value.is_in_pieces)
            found->scalar_type = exd_read_lone_number(value.bytes, &found->bits);
        const exd_wire_fault fault = found->scalar_type ? EXD_WIRE_OK : check_value(found);
        if (fault) return explain_value(location, walk, slot->profile.key, fault);
    }
    return NULL;
}

/* Replaces the first entry of each key with its last, and returns how many entries remain.
 * Positions are numbered across all records, so those from earlier records need no reset. */
static size_t drop_repeats(exd_profile *profile, found_key *found, size_t count) {
    const uint64_t first = profile->found_count + 1;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        exd_key_slot *slot = found[i].slot;
        if (slot->found_at >= first && found[slot->found_at - first].example == found[i].example) {
            found[slot->found_at - first] = found[i];
            continue;
        }
        if (EXD_UNLIKELY(kept < i)) found[kept] = found[i];
        slot->found_at = first + kept++;
    }
    profile->found_count += kept;
    return kept;
}

/* ---- Counting ---- */

static exd_error *flush_scalars(exd_profile *profile, exd_key_slot *slot) {
    const size_t count = slot->scalar_count;
    slot->scalar_count = 0;
    if (count == 0) return NULL;
    return exd_key_profile_add_scalars(&slot->profile, slot->scalar_type, slot->scalars, count,
                                       &profile->slots.arena);
}

/* Counts one value at once. After a scalar, later ones of its type are buffered, unless the key is
 * rare. */
EXD_NOINLINE static exd_error *count_at_once(exd_profile *profile, const found_key *found) {
    exd_key_slot *slot = found->slot;
    exd_arena *arena = &profile->slots.arena;
    exd_error *error = flush_scalars(profile, slot);
    if (!error) error = exd_key_profile_add(&slot->profile, &found->value, arena);
    if (error || !found->scalar_type || slot->profile.present < RARE) return error;
    if (!slot->scalars)
        slot->scalars = exd_arena_alloc(arena, BUFFERED_SCALARS, sizeof *slot->scalars);
    if (!slot->scalars) return refusal(profile);
    slot->scalar_type = found->scalar_type;
    return NULL;
}

static exd_error *count_keys(exd_profile *profile, const found_key *found, size_t count) {
    for (const found_key *each = found; each < found + count; each++) {
        exd_key_slot *slot = each->slot;
        exd_error *error = NULL;
        if (each->scalar_type && each->scalar_type == slot->scalar_type) {
            slot->scalars[slot->scalar_count++] = each->bits;
            if (slot->scalar_count == BUFFERED_SCALARS) error = flush_scalars(profile, slot);
        } else {
            error = count_at_once(profile, each);
        }
        if (error) return error;
    }
    return NULL;
}

static exd_error *read_images(exd_profile *profile, size_t count, exd_location location) {
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < count; i++) {
        const found_key *found = &profile->found.items[i];
        exd_key_profile *key = &found->slot->profile;
        location.key = key->key;
        if (profile->is_of_ranking_lists)
            location.example =
                key->section == EXD_SECTION_EXAMPLES ? (int64_t)found->example : EXD_IN_CONTEXT;
        const exd_image_visit visit = {.reading = profile->options.images,
                                       .context = &profile->image_context,
                                       .arena = &profile->slots.arena,
                                       .summary = &key->images,
                                       .broken = &profile->broken_images,
                                       .section = key->section,
                                       .location = location};
        error = exd_visit_images(&visit, found->value);
    }
    return error;
}

static exd_error *check_record(exd_profile *profile, exd_checked_record *record) {
    if (!exd_array_reserve(&profile->checked, record->key_count)) return refusal(profile);
    const found_key *found = profile->found.items;
    exd_checked_key *keys = profile->checked.items;
    for (size_t i = 0; i < record->key_count; i++) {
        const exd_key_slot *slot = found[i].slot;
        keys[i] = (exd_checked_key){.key = slot->profile.key,
                                    .number = slot->number,
                                    .section = slot->profile.section,
                                    .example = found[i].example,
                                    .value = found[i].value};
    }
    record->keys = keys;
    record->images = &profile->image_context;
    exd_error *error = start_checker(profile);
    return error ? error : profile->options.checker->check(profile->checker_state, record);
}

exd_error *exd_profile_add(exd_profile *profile, exd_span record, exd_location location) {
    exd_walk walk = exd_walk_of(record, profile->is_of_ranking_lists);
    exd_error *error = find_keys(profile, &walk, &location);
    if (!error && walk.fault) error = exd_explain_walk(location, record, &walk);
    if (error) return error;

    profile->record_count++;
    profile->lists.examples += walk.example_count;
    if (walk.is_ranking_list) exd_int_range_add(&profile->lists.sizes, (int64_t)walk.example_count);
    found_key *found = profile->found.items;
    const size_t count = drop_repeats(profile, found, exd_array_count(&profile->found));
    if (count > 0) error = count_keys(profile, found, count);
    if (!error && profile->options.images) error = read_images(profile, count, location);
    if (error || !profile->options.checker) return error;
    return check_record(profile, &(exd_checked_record){.location = location,
                                                       .is_ranking_list = walk.is_ranking_list,
                                                       .example_count = walk.example_count,
                                                       .key_count = count});
}

/* ---- Merging and finishing ---- */

static exd_error *flush_keys(exd_profile *profile, bool (*flush_stats)(exd_stats *)) {
    for (size_t i = 0; i < exd_key_slots_count(&profile->slots); i++) {
        exd_key_slot *slot = exd_key_slots_at(&profile->slots, i);
        exd_error *error = flush_scalars(profile, slot);
        if (error) return error;
        if (slot->profile.stats && !flush_stats(slot->profile.stats)) return refusal(profile);
    }
    return NULL;
}

exd_error *exd_profile_prepare(exd_profile *profile) {
    return flush_keys(profile, exd_stats_prepare);
}

exd_error *exd_profile_merge(exd_profile *profile, const exd_profile *later) {
    if (later->record_count == 0) return NULL;
    profile->options = later->options;
    profile->record_count += later->record_count;
    profile->lists.examples += later->lists.examples;
    exd_int_range_merge(&profile->lists.sizes, later->lists.sizes);
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < exd_key_slots_count(&later->slots); i++) {
        const exd_key_slot *theirs = exd_key_slots_at(&later->slots, i);
        const exd_key_profile *key = &theirs->profile;
        if (key->present == 0) continue;
        exd_key_slot *ours =
            slot_for(profile, key->section, key->key, &theirs->first_location, &error);
        if (ours) error = exd_key_profile_merge(&ours->profile, key, &profile->slots.arena);
    }
    for (size_t i = 0; !error && i < exd_array_count(&later->broken_images.list); i++)
        error = exd_findings_add(&profile->broken_images, later->broken_images.list.items[i].first);
    if (error || !later->checker_state) return error;
    error = start_checker(profile);
    return error ? error
                 : profile->options.checker->merge(profile->checker_state, later->checker_state);
}

static int compare_keys(const void *left, const void *right) {
    const exd_key_profile *a = *(const exd_key_profile *const *)left;
    const exd_key_profile *b = *(const exd_key_profile *const *)right;
    if (a->section != b->section) return a->section < b->section ? -1 : 1;
    return exd_span_compare(a->key, b->key);
}

/* The keys are sorted, because many writers give each record its own order. */
exd_error *exd_profile_finish(exd_profile *profile) {
    exd_error *error = flush_keys(profile, exd_stats_finish);
    if (error) return error;
    const size_t count = exd_key_slots_count(&profile->slots);
    profile->key_count = 0;
    profile->keys = exd_arena_alloc(&profile->slots.arena, count, sizeof(exd_key_profile *));
    if (!profile->keys) return refusal(profile);
    for (size_t i = 0; i < count; i++) {
        const exd_key_profile *key = &exd_key_slots_at(&profile->slots, i)->profile;
        if (key->present > 0) profile->keys[profile->key_count++] = key;
    }
    qsort(profile->keys, profile->key_count, sizeof(exd_key_profile *), compare_keys);
    for (size_t i = 0; !error && i < profile->key_count; i++) {
        const exd_key_profile *key = profile->keys[i];
        error = exd_list_non_images(key->images, key->section, key->key, &profile->broken_images);
    }
    return error;
}

const exd_key_profile *exd_profile_find(const exd_profile *profile, exd_key_section section,
                                        exd_span key) {
    const exd_key_slot *slot = exd_key_slots_find(&profile->slots, section, key);
    return slot && slot->profile.present > 0 ? &slot->profile : NULL;
}
