/* Each function that returns a bool returns false if memory is refused. */
#include "validate/check.h"

#include <inttypes.h>
#include <stdio.h>

#include "inspect/images.h"
#include "validate/evidence.h"
#include "validate/image_domain.h"
#include "wire/feature.h"

typedef struct record_check {
    exd_evidence *evidence;
    const exd_checked_record *record;
    const exd_checked_key *key_value;
    exd_key_evidence *key;
    int64_t step; /* Or -1. */
    exd_feature_reader *reader;
} record_check;

static exd_value_location location_of(const exd_checked_record *record, int64_t example) {
    return (exd_value_location){.file = record->location.file,
                                .record = record->location.record,
                                .example = example,
                                .step = -1};
}

static EXD_NOINLINE bool note(const record_check *check, exd_violation_kind kind,
                              exd_feature_extent found) {
    const bool is_in_example = check->key_value->section == EXD_SECTION_EXAMPLES;
    exd_value_location location =
        location_of(check->record, is_in_example ? (int64_t)check->key_value->example : -1);
    location.step = check->step;
    return exd_evidence_note(check->evidence, &check->key->violations[kind], location, found);
}

/* ---- Domains ---- */

static uint64_t id_of_value(const exd_feature_reader *reader, size_t index) {
    if (reader->type == EXD_STORED_STRING) return exd_hash(reader->strings[index]);
    if (reader->type == EXD_STORED_INT64) return (uint64_t)reader->ints[index];
    const float value = isnan(reader->floats[index]) ? NAN : reader->floats[index];
    return exd_load32((const uint8_t *)&value);
}

static exd_short_text text_of_value(const exd_feature_reader *reader, size_t index) {
    if (reader->type == EXD_STORED_STRING) return exd_quote(reader->strings[index]);
    if (reader->type == EXD_STORED_FLOAT) return exd_schema_float_text(reader->floats[index]);
    exd_short_text out;
    snprintf(out.text, sizeof out.text, "%" PRId64, reader->ints[index]);
    return out;
}

static EXD_NOINLINE bool note_unexpected(const record_check *check, size_t index) {
    exd_short_text *shown;
    if (!exd_evidence_note_unexpected(check->evidence, check->key,
                                      id_of_value(check->reader, index), &shown))
        return false;
    if (shown) *shown = text_of_value(check->reader, index);
    return note(check, EXD_OUTSIDE_DOMAIN, (exd_feature_extent){0});
}

/* It also returns false if the time for images has run out. */
static bool check_image(const record_check *check, exd_span string) {
    exd_image_context *context = check->record->images;
    const exd_feature_extent size = {.values = (int64_t)string.size};
    if (size.values > check->key->rule->max_image_bytes && !note(check, EXD_IMAGE_TOO_LARGE, size))
        return false;
    if (exd_is_supported_image(context, string)) return true;
    if (context->is_out_of_pixels || context->code == EXD_OUT_OF_MEMORY) return false;
    const exd_short_text text = exd_unsupported_image_text(context, string);
    exd_short_text *shown;
    if (!exd_evidence_note_unexpected(check->evidence, check->key, exd_hash(exd_span_of(text.text)),
                                      &shown))
        return false;
    if (shown) *shown = text;
    return note(check, EXD_OUTSIDE_DOMAIN, (exd_feature_extent){0});
}

static EXD_NOINLINE bool check_images(const record_check *check) {
    for (size_t i = 0; i < check->reader->count; i++)
        if (!check_image(check, check->reader->strings[i])) return false;
    return true;
}

static EXD_INLINE bool check_block(const record_check *check, const exd_domain *domain) {
    if (domain->kind == EXD_IMAGE_DOMAIN) return check_images(check);
    const exd_feature_reader *reader = check->reader;
    for (size_t i = 0; i < reader->count; i++) {
        const bool is_inside =
            reader->type == EXD_STORED_INT64   ? exd_domain_has_int(domain, reader->ints[i])
            : reader->type == EXD_STORED_FLOAT ? exd_domain_has_float(domain, reader->floats[i])
                                               : exd_domain_has_string(domain, reader->strings[i]);
        if (EXD_UNLIKELY(!is_inside) && !note_unexpected(check, i)) return false;
    }
    return true;
}

/* ---- Features and feature lists ---- */

static bool has_wrong_type(const exd_rule *rule, exd_stored_type type) {
    return type != rule->type && type != EXD_NO_KIND && rule->type != EXD_NO_KIND;
}

/* A Feature with no kind counts as missing, and one of the wrong type is not checked further.
 * Neither has a count of values. */
static EXD_INLINE bool check_feature(const record_check *check, exd_value feature,
                                     exd_feature_extent *found) {
    const exd_rule *rule = check->key->rule;
    exd_feature_reader *reader = check->reader;
    exd_feature_open(reader, feature);
    *found = (exd_feature_extent){.type = reader->type, .steps = 1, .values = -1};
    if (reader->type == EXD_NO_KIND) return true;
    if (has_wrong_type(rule, reader->type)) return note(check, EXD_WRONG_TYPE, *found);
    found->values = 0;
    while (exd_feature_next(reader)) {
        found->values += (int64_t)reader->count;
        if (rule->domain->kind != EXD_ANY_VALUE && !check_block(check, rule->domain)) return false;
    }
    return exd_bounds_hold(rule->values, found->values) ||
           note(check, EXD_WRONG_VALUE_COUNT, *found);
}

/* As in TFDV, only the product of a shape's sizes counts. */
static bool check_shape(const record_check *check, exd_feature_extent found) {
    const uint64_t size = check->key->rule->shape_size;
    if (size == 0 || (found.values >= 0 && (uint64_t)(found.steps * found.values) == size))
        return true;
    return note(check, EXD_WRONG_SHAPE, found);
}

static bool check_feature_list(record_check *check) {
    const exd_rule *rule = check->key->rule;
    exd_feature_extent whole = {0};
    bool has_other_type = false;
    exd_pieces steps = exd_steps_of(check->key_value->value);
    for (exd_value step; exd_steps_next(&steps, &step); whole.steps++) {
        exd_feature_extent found;
        check->step = whole.steps;
        if (!check_feature(check, step, &found)) return false;
        whole.values = whole.steps == 0 || found.values == whole.values ? found.values : -1;
        has_other_type |= has_wrong_type(rule, found.type);
    }
    check->step = -1;
    if (!exd_bounds_hold(rule->steps, whole.steps) && !note(check, EXD_WRONG_STEP_COUNT, whole))
        return false;
    return has_other_type || check_shape(check, whole);
}

/* ---- Keys ---- */

static void count_holder(const record_check *check) {
    exd_key_evidence *key = check->key;
    key->holders++;
    if (key->section != EXD_SECTION_EXAMPLES) {
        key->full_records++;
        return;
    }
    const uint64_t record = exd_evidence_record(check->evidence);
    key->holders_in_record = key->last_record == record ? key->holders_in_record + 1 : 1;
    key->last_record = record;
    key->full_records += key->holders_in_record == check->record->example_count;
}

static bool is_missing(const exd_checked_key *key_value) {
    return key_value->section != EXD_SECTION_FEATURE_LISTS &&
           exd_segments_of(key_value->value).type == EXD_NO_KIND;
}

static bool check_key(record_check *check) {
    const exd_rule *rule = check->key->rule;
    if (EXD_UNLIKELY(!rule || rule->status != EXD_RULE_ACTIVE)) {
        if (rule && (rule->status == EXD_RULE_IGNORED || is_missing(check->key_value))) return true;
        return note(check, EXD_UNEXPECTED_KEY, (exd_feature_extent){0});
    }
    if (rule->section == EXD_SECTION_FEATURE_LISTS) {
        count_holder(check);
        return check_feature_list(check);
    }
    exd_feature_extent found;
    if (!check_feature(check, check->key_value->value, &found)) return false;
    if (found.type != EXD_NO_KIND) count_holder(check);
    return found.values < 0 || check_shape(check, found);
}

static EXD_NOINLINE exd_key_evidence *cache_evidence(exd_evidence *evidence,
                                                     const exd_checked_key *key_value) {
    while (exd_array_count(&evidence->known) <= key_value->number)
        if (!exd_array_push(&evidence->known, NULL)) return NULL;
    return evidence->known.items[key_value->number] =
               exd_evidence_open(evidence, key_value->section, key_value->key);
}

static exd_key_evidence *evidence_of(exd_evidence *evidence, const exd_checked_key *key_value) {
    exd_key_evidence **known = evidence->known.items;
    const bool is_known =
        key_value->number < exd_array_count(&evidence->known) && known[key_value->number];
    return is_known ? known[key_value->number] : cache_evidence(evidence, key_value);
}

/* ---- Records ---- */

/* Ends the examples from `*next` up to `end`. */
static void end_examples(const record_check *check, size_t *next, size_t end) {
    for (; *next < end; ++*next) {
        exd_evidence_end_holder(&check->evidence->sections[EXD_SECTION_EXAMPLES],
                                location_of(check->record, (int64_t)*next));
    }
}

static bool check_list_size(exd_evidence *evidence, const exd_checked_record *record) {
    const exd_feature_extent found = {.values = (int64_t)record->example_count};
    return !record->is_ranking_list || exd_bounds_hold(evidence->rules->list_sizes, found.values) ||
           exd_evidence_note(evidence, &evidence->wrong_list_size, location_of(record, -1), found);
}

static bool check_record(exd_evidence *evidence, const exd_checked_record *record) {
    exd_feature_reader reader;
    record_check check = {.evidence = evidence, .record = record, .step = -1, .reader = &reader};
    size_t example = 0;
    for (size_t i = 0; i < record->key_count; i++) {
        check.key_value = &record->keys[i];
        if (check.key_value->section == EXD_SECTION_EXAMPLES)
            end_examples(&check, &example, check.key_value->example);
        check.key = evidence_of(evidence, check.key_value);
        if (!check.key || !check_key(&check)) return false;
    }
    end_examples(&check, &example, record->example_count);
    if (!check_list_size(evidence, record)) return false;

    for (size_t i = 0; i < EXD_SECTION_COUNT; i++) {
        const bool is_holder = i != EXD_SECTION_EXAMPLES;
        if (is_holder) exd_evidence_end_holder(&evidence->sections[i], location_of(record, -1));
        evidence->sections[i].records += is_holder || record->example_count > 0;
    }
    return true;
}

/* ---- As a checker ---- */

static exd_error *outcome(const exd_evidence *evidence, bool is_done) {
    return is_done ? NULL : exd_account_error(evidence->arena.account);
}

static void *new_state(const void *rules, exd_account *account) {
    return exd_evidence_new(rules, account);
}

static exd_error *check_next(void *state, const exd_checked_record *record) {
    const bool is_done = check_record(state, record);
    exd_error *refusal = is_done ? NULL : exd_image_refusal(record->images);
    return refusal ? refusal : outcome(state, is_done);
}

static exd_error *merge(void *state, const void *later) {
    return outcome(state, exd_evidence_merge(state, later));
}

static void free_state(void *state) {
    exd_evidence_free(state);
}

exd_checker exd_checker_of(const exd_rules *rules) {
    return (exd_checker){.rules = rules,
                         .new_state = new_state,
                         .check = check_next,
                         .merge = merge,
                         .free_state = free_state};
}
