#include "validate/evidence.h"

exd_evidence *exd_evidence_new(const exd_rules *rules, exd_account *account) {
    exd_arena arena = {.account = account};
    exd_evidence *evidence = exd_arena_alloc(&arena, 1, sizeof *evidence);
    if (!evidence) return NULL;
    *evidence = (exd_evidence){.rules = rules, .known.buffer.account = account, .arena = arena};
    for (size_t i = 0; i < EXD_SECTION_COUNT; i++) {
        exd_section_evidence *section = &evidence->sections[i];
        section->numbers.account = section->keys.buffer.account =
            section->always_present.buffer.account = account;
    }
    return evidence;
}

void exd_evidence_free(exd_evidence *evidence) {
    if (!evidence) return;
    for (size_t i = 0; i < EXD_SECTION_COUNT; i++) {
        exd_keyset_clear(&evidence->sections[i].numbers);
        exd_array_clear(&evidence->sections[i].keys);
        exd_array_clear(&evidence->sections[i].always_present);
    }
    exd_array_clear(&evidence->known);
    exd_arena arena = evidence->arena; /* A copy, since the evidence lies in it. */
    exd_arena_clear(&arena);
}

/* ---- Keys ---- */

static exd_key_evidence *find(const exd_section_evidence *section, exd_span key) {
    const size_t number = exd_keyset_find(&section->numbers, key);
    return number == EXD_NO_KEY ? NULL : section->keys.items[number];
}

const exd_key_evidence *exd_evidence_find(const exd_evidence *evidence, exd_key_section section,
                                          exd_span key) {
    return find(&evidence->sections[section], key);
}

exd_key_evidence *exd_evidence_open(exd_evidence *evidence, exd_key_section which, exd_span name) {
    exd_section_evidence *section = &evidence->sections[which];
    exd_key_evidence *key = find(section, name);
    if (key) return key;
    key = exd_arena_alloc(&evidence->arena, 1, sizeof *key);
    if (!key) return NULL;
    *key = (exd_key_evidence){.key = exd_arena_copy(&evidence->arena, name),
                              .section = which,
                              .rule = exd_rules_find(evidence->rules, which, name),
                              .first_absence = section->first_holder};
    const bool is_added = key->key.data && exd_array_push(&section->keys, key) &&
                          exd_keyset_add(&section->numbers, key->key) != EXD_NO_KEY &&
                          (section->holders > 0 || exd_array_push(&section->always_present, key));
    return is_added ? key : NULL;
}

/* ---- Presence ---- */

/* Adds `count` holders, the first of which is at `first`. A key that `later` has never seen was
 * missing there. `later` is NULL when a single holder is added. */
static void add_holders(exd_section_evidence *section, uint64_t count, exd_value_location first,
                        const exd_section_evidence *later) {
    if (section->holders == 0) section->first_holder = first;
    section->holders += count;
    exd_key_evidence **keys = section->always_present.items;
    size_t kept = 0;
    for (size_t i = 0; i < exd_array_count(&section->always_present); i++) {
        if (keys[i]->holders == section->holders) {
            keys[kept++] = keys[i];
        } else {
            const exd_key_evidence *seen = later ? find(later, keys[i]->key) : NULL;
            keys[i]->first_absence = seen ? seen->first_absence : first;
        }
    }
    exd_array_set_count(&section->always_present, kept);
}

void exd_evidence_end_holder(exd_section_evidence *section, exd_value_location holder) {
    add_holders(section, 1, holder, NULL);
}

/* ---- Violations ---- */

static bool add_violation(exd_evidence *evidence, exd_violation **sum, const exd_violation *later) {
    if (!later) return true;
    if (*sum) {
        (*sum)->records += later->records;
        (*sum)->last_record = later->last_record;
        return true;
    }
    *sum = exd_arena_alloc(&evidence->arena, 1, sizeof **sum);
    if (*sum) **sum = *later;
    return *sum != NULL;
}

bool exd_evidence_note(exd_evidence *evidence, exd_violation **violation,
                       exd_value_location location, exd_feature_extent found) {
    const uint64_t record = exd_evidence_record(evidence);
    if (*violation && (*violation)->last_record == record) return true;
    return add_violation(
        evidence, violation,
        &(exd_violation){.records = 1, .first = location, .found = found, .last_record = record});
}

static exd_unexpected_values *open_unexpected(exd_evidence *evidence, exd_key_evidence *key) {
    if (!key->unexpected)
        key->unexpected = exd_arena_zeroed(&evidence->arena, 1, sizeof *key->unexpected);
    return key->unexpected;
}

/* Returns where the value's text goes, or NULL if it is listed already or the list is full. */
static exd_short_text *text_slot(exd_unexpected_values *unexpected, uint64_t id) {
    if (unexpected->shown_count == EXD_SHOWN_UNEXPECTED) return NULL;
    for (size_t i = 0; i < unexpected->shown_count; i++)
        if (unexpected->ids[i] == id) return NULL;
    unexpected->ids[unexpected->shown_count] = id;
    return &unexpected->shown[unexpected->shown_count++];
}

bool exd_evidence_note_unexpected(exd_evidence *evidence, exd_key_evidence *key, uint64_t id,
                                  exd_short_text **shown) {
    exd_unexpected_values *unexpected = open_unexpected(evidence, key);
    if (!unexpected) return false;
    unexpected->count++;
    *shown = text_slot(unexpected, id);
    return true;
}

/* ---- Merging ---- */

static bool merge_unexpected(exd_evidence *evidence, exd_key_evidence *key,
                             const exd_unexpected_values *later) {
    if (!later) return true;
    exd_unexpected_values *unexpected = open_unexpected(evidence, key);
    if (!unexpected) return false;
    unexpected->count += later->count;
    for (size_t i = 0; i < later->shown_count; i++) {
        exd_short_text *shown = text_slot(unexpected, later->ids[i]);
        if (shown) *shown = later->shown[i];
    }
    return true;
}

static bool merge_key(exd_evidence *evidence, const exd_key_evidence *later) {
    exd_key_evidence *key = exd_evidence_open(evidence, later->section, later->key);
    if (!key) return false;
    key->holders += later->holders;
    key->full_records += later->full_records;
    for (size_t i = 0; i < EXD_VIOLATION_KIND_COUNT; i++)
        if (!add_violation(evidence, &key->violations[i], later->violations[i])) return false;
    return merge_unexpected(evidence, key, later->unexpected);
}

bool exd_evidence_merge(exd_evidence *evidence, const exd_evidence *later) {
    for (size_t i = 0; i < EXD_SECTION_COUNT; i++) {
        const exd_section_evidence *added = &later->sections[i];
        for (size_t j = 0; j < exd_array_count(&added->keys); j++)
            if (!merge_key(evidence, added->keys.items[j])) return false;
        evidence->sections[i].records += added->records;
        add_holders(&evidence->sections[i], added->holders, added->first_holder, added);
    }
    return add_violation(evidence, &evidence->wrong_list_size, later->wrong_list_size);
}
