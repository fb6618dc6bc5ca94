/* A record takes two steps. The first finds its keys and checks all of it, so that a malformed
 * record leaves no trace, and a repeated key only its last entry. The second counts. */
#include "inspect/profile.h"

#include <stdlib.h>

#include "base/random.h"
#include "base/text.h"
#include "decode/explain.h"

/* Most Features hold one value. Such scalars are buffered for each key and counted together, which
 * costs far less. */
enum { BUFFERED_SCALARS = 64, RARE = 4 };
enum { RECENT_BITS = 9 };

typedef struct exd_found_key {
    exd_key_slot *slot;
    uint32_t example;            /* A record has fewer examples than bytes. */
    exd_stored_type scalar_type; /* What exd_scalar_type() says. */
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

EXD_NOINLINE static exd_wire_fault check_feature_list(exd_value list) {
    exd_pieces steps = exd_steps_of(list);
    for (exd_value step; exd_next_step(&steps, &step);) {
        const exd_wire_fault fault =
            exd_scalar_type(step.bytes) ? EXD_WIRE_OK : exd_feature_check(&step);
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

static exd_wire_fault check_value(const found_key *found) {
    return found->slot->profile.section == EXD_SECTION_FEATURE_LISTS
               ? check_feature_list(found->value)
               : exd_feature_check(&found->value);
}

static EXD_INLINE bool is_slot_of(const exd_key_slot *slot, exd_key_section section, exd_span key) {
    return slot && slot->profile.section == section && exd_key_equal(slot->profile.key, key);
}

/* The usual entry, with every length in one byte: 0a <size> 0a <size> key 12 <size> value. */
static EXD_INLINE bool take_short_entry(exd_span *map, exd_span *key, exd_span *value) {
    if (map->size < 4) return false;
    const uint32_t header = exd_load32(map->data);
    const size_t size = header >> 8 & 0xff, key_size = header >> 24;
    if ((header & 0x00ff80ff) != (EXD_TAG_1 << 16 | EXD_TAG_1) || size + 2 > map->size ||
        key_size + 4 > size)
        return false;
    const uint8_t *rest = map->data + 4 + key_size;
    const size_t value_size = size - key_size - 4;
    if (rest[0] != EXD_TAG_2 || rest[1] != value_size) return false;
    *key = (exd_span){map->data + 4, key_size};
    *value = (exd_span){rest + 2, value_size};
    exd_span_advance(map, size + 2);
    return true;
}

/* Keeps the walk's position in `map`, which can stay in registers. */
static EXD_INLINE bool next_entry(exd_walk *walk, exd_span *map, exd_span *key, exd_value *value) {
    exd_span bytes;
    if (EXD_LIKELY(take_short_entry(map, key, &bytes))) {
        *value = (exd_value){.bytes = bytes};
        return true;
    }
    exd_entry entry;
    walk->entries.piece = *map;
    if (!exd_walk_next(walk, &entry)) return false;
    *map = walk->entries.piece;
    *key = entry.key;
    *value = entry.value;
    return true;
}

/* Hashes a key's size, first byte and last four with no branch. Keys can be chosen to collide, but
 * then only miss the cache. In a record, at least four bytes come before a key. */
static size_t quick_hash(exd_span key) {
    const size_t size = exd_size_max(key.size, 1);
    const uint8_t *end = key.data + key.size;
    const uint64_t ending = exd_load32(end - 4) >> (32 - 8 * exd_size_min(size, 4));
    return ((ending << 8 | *(end - size)) << 8 ^ size) * EXD_GOLDEN_GAMMA >> (64 - RECENT_BITS);
}

/* Finds or adds the slot, and caches it. Returns NULL after an error. */
EXD_NOINLINE static exd_key_slot *look_up(exd_profile *profile, exd_key_section section,
                                          exd_span key, const exd_location *location,
                                          exd_error **error) {
    if (!profile->recent_slots && profile->record_count >= RARE) {
        profile->recent_slots =
            exd_arena_zeroed(&profile->slots.arena, 1 << RECENT_BITS, sizeof(exd_key_slot *));
        if (!profile->recent_slots) {
            *error = refusal(profile);
            return NULL;
        }
    }
    exd_key_slot *slot = slot_for(profile, section, key, location, error);
    if (profile->recent_slots) profile->recent_slots[quick_hash(key)] = slot;
    return slot;
}

/* Returns where the key goes in the list: in place of an earlier entry of the same holder, or at
 * the end. NULL if memory is refused. */
static EXD_INLINE found_key *place_for(exd_profile *profile, exd_key_slot *slot, uint64_t holder,
                                       size_t *count) {
    if (EXD_UNLIKELY(slot->holder == holder)) return &profile->found.items[slot->position];
    if (EXD_UNLIKELY((*count + 1) * sizeof(found_key) > profile->found.buffer.capacity)) {
        exd_array_set_count(&profile->found, *count);
        if (!exd_array_reserve(&profile->found, 1)) return NULL;
    }
    slot->holder = holder;
    slot->position = *count;
    return &profile->found.items[(*count)++];
}

/* Checks every entry, and lists the last of each key. Most writers keep one order of keys, so the
 * next is guessed. Others give each record an order of its own, and their keys are cached. */
static exd_error *find_keys(exd_profile *profile, exd_walk *walk, const exd_location *location) {
    exd_key_slot **next = &profile->first_slot;
    exd_span map = walk->entries.piece, key;
    size_t count = 0;
    for (exd_value value; next_entry(walk, &map, &key, &value);) {
        const exd_key_section section = walk->section;
        exd_key_slot *slot = *next;
        if (!is_slot_of(slot, section, key)) {
            exd_error *error = NULL;
            slot = profile->recent_slots ? profile->recent_slots[quick_hash(key)] : NULL;
            if (!is_slot_of(slot, section, key))
                slot = look_up(profile, section, key, location, &error);
            if (!slot) return error;
            *next = slot;
        }
        next = &slot->next;

        const size_t example = section == EXD_SECTION_EXAMPLES ? walk->example_count - 1 : 0;
        found_key *found = place_for(profile, slot, profile->holder_count + 1 + example, &count);
        if (!found) return refusal(profile);
        const bool is_feature = section != EXD_SECTION_FEATURE_LISTS && !value.is_in_pieces;
        const exd_stored_type type = is_feature ? exd_scalar_type(value.bytes) : EXD_NO_KIND;
        found->slot = slot;
        found->example = (uint32_t)example;
        found->scalar_type = type;
        found->value = value;
        const exd_wire_fault fault = type ? EXD_WIRE_OK : check_value(found);
        if (fault) return explain_value(location, walk, slot->profile.key, fault);
    }
    exd_array_set_count(&profile->found, count);
    return NULL;
}

/* ---- Counting ---- */

/* A buffer of steps ends where the sketches' next block does, so that reports stay what they would
 * be if each step were counted at once. */
static void start_buffering(exd_key_slot *slot) {
    const exd_key_profile *key = &slot->profile;
    const bool has_blocks = key->stats && key->section == EXD_SECTION_FEATURE_LISTS;
    const size_t room = has_blocks ? exd_stats_room(key->stats, slot->scalar_type) : SIZE_MAX;
    slot->scalar_count = 0;
    slot->scalar_limit = (uint32_t)exd_size_min(room, BUFFERED_SCALARS);
}

static exd_error *flush_scalars(exd_profile *profile, exd_key_slot *slot) {
    if (slot->scalar_count == 0) return NULL;
    exd_error *error = exd_key_profile_add_scalars(&slot->profile, slot->scalar_type, slot->scalars,
                                                   slot->scalar_count, &profile->slots.arena);
    start_buffering(slot);
    return error;
}

static bool is_rare(const exd_counters *counters) {
    return counters->lengths.count + counters->of_type[EXD_NO_KIND] < RARE;
}

/* Counts one Feature at once. After a scalar, later ones of its type are buffered, unless the key
 * is rare. */
EXD_NOINLINE static exd_error *count_at_once(exd_profile *profile, const found_key *found) {
    exd_key_slot *slot = found->slot;
    exd_arena *arena = &profile->slots.arena;
    exd_error *error = flush_scalars(profile, slot);
    if (!error) error = exd_key_profile_add(&slot->profile, &found->value, arena);
    if (!error && found->scalar_type && !is_rare(&slot->profile.counters)) {
        if (!slot->scalars)
            slot->scalars = exd_arena_alloc(arena, BUFFERED_SCALARS, sizeof *slot->scalars);
        if (!slot->scalars) return refusal(profile);
        slot->scalar_type = found->scalar_type;
    }
    start_buffering(slot);
    return error;
}

static EXD_INLINE exd_error *count_feature(exd_profile *profile, const found_key *found) {
    exd_key_slot *slot = found->slot;
    if (!found->scalar_type || found->scalar_type != slot->scalar_type)
        return count_at_once(profile, found);
    const uint32_t count = slot->scalar_count++;
    const bool is_full = count + 1 == slot->scalar_limit;
    slot->scalars[count] = found->value.bytes;
    return is_full ? flush_scalars(profile, slot) : NULL;
}

EXD_NOINLINE static exd_error *count_steps(exd_profile *profile, const found_key *list) {
    exd_pieces steps = exd_steps_of(list->value);
    int64_t count = 0;
    for (found_key step = {.slot = list->slot}; exd_next_step(&steps, &step.value); count++) {
        step.scalar_type = exd_scalar_type(step.value.bytes);
        exd_error *error = count_feature(profile, &step);
        if (error) return error;
    }
    exd_key_profile_add_steps(&list->slot->profile, count);
    return NULL;
}

static exd_error *count_keys(exd_profile *profile, const found_key *found, size_t count) {
    for (const found_key *each = found; each < found + count; each++) {
        const bool is_list =
            !each->scalar_type && each->slot->profile.section == EXD_SECTION_FEATURE_LISTS;
        exd_error *error = is_list ? count_steps(profile, each) : count_feature(profile, each);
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
    profile->holder_count += 1 + walk.example_count;
    if (!error && walk.fault) error = exd_explain_walk(location, record, &walk);
    if (error) return error;

    profile->record_count++;
    profile->lists.examples += walk.example_count;
    if (walk.is_ranking_list) exd_int_range_add(&profile->lists.sizes, (int64_t)walk.example_count);
    const found_key *found = profile->found.items;
    const size_t count = exd_array_count(&profile->found);
    if (count > 0 && !profile->options.only_checks) error = count_keys(profile, found, count);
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
