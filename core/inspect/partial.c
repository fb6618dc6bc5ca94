#include "inspect/partial.h"

#include "decode/explain.h"
#include "decode/probe.h"

/* ---- Damage ---- */

static void init_damage(exd_damage *damage, exd_account *account) {
    damage->first.buffer.account = account;
    exd_findings_init(&damage->faults, account);
}

static void clear_damage(exd_damage *damage) {
    exd_array_clear(&damage->first);
    exd_findings_clear(&damage->faults);
}

/* Lists the record, with a copy of its fault. */
static exd_error *list_damaged(exd_damage *damage, exd_damaged_record record) {
    if (record.fault) {
        exd_error *error = exd_findings_add(&damage->faults, record.fault);
        if (error) return error;
        record.fault = damage->faults.list.items[exd_array_count(&damage->faults.list) - 1].first;
    }
    return exd_array_push(&damage->first, record) ? NULL
                                                  : exd_account_error(damage->first.buffer.account);
}

static exd_error *explain_wrong_kind(exd_location location, exd_record_kind expected,
                                     exd_short_text guess) {
    return exd_error_at(location, EXD_MALFORMED_RECORD, "not %s, as the others in its file are%s",
                        exd_words_for(expected)->one, guess.text);
}

exd_error *exd_damage_list(exd_findings *listed, const exd_damage *later) {
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < exd_array_count(&later->first); i++) {
        if (exd_array_count(&listed->list) == EXD_MAX_LISTED_DAMAGE) break;
        const exd_damaged_record *record = &later->first.items[i];
        exd_error *fault = record->fault ? exd_error_copy(record->fault)
                                         : explain_wrong_kind(record->location, record->expected,
                                                              exd_guess_of_kind(record->kind));
        error = exd_findings_add(listed, fault);
        exd_error_free(fault);
    }
    return error;
}

static exd_error *merge_damage(exd_damage *damage, const exd_damage *later) {
    exd_losses_merge(&damage->losses, &later->losses);
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < exd_array_count(&later->first); i++) {
        if (exd_array_count(&damage->first) == EXD_MAX_LISTED_DAMAGE) break;
        error = list_damaged(damage, later->first.items[i]);
    }
    return error;
}

/* ---- Partial results ---- */

void exd_partial_init(exd_partial *partial, exd_account *account) {
    *partial = (exd_partial){.account = account};
    init_damage(&partial->if_examples, account);
    init_damage(&partial->if_lists, account);
    init_damage(&partial->if_other, account);
    exd_profile_init(&partial->examples, account);
    exd_profile_init(&partial->lists, account);
    partial->lists.is_of_ranking_lists = true;
    exd_findings_init(&partial->violations.groups, account);
    exd_findings_init(&partial->malformed.groups, account);
}

void exd_partial_clear(exd_partial *partial) {
    clear_damage(&partial->if_examples);
    clear_damage(&partial->if_lists);
    clear_damage(&partial->if_other);
    exd_profile_clear(&partial->examples);
    exd_profile_clear(&partial->lists);
    exd_findings_clear(&partial->violations.groups);
    exd_findings_clear(&partial->malformed.groups);
}

const exd_damage *exd_partial_damage(const exd_partial *partial, exd_record_kind file_kind) {
    if (file_kind == EXD_RECORD_EXAMPLE) return &partial->if_examples;
    return file_kind == EXD_RECORD_RANKING_LIST ? &partial->if_lists : &partial->if_other;
}

/* ---- Taking records ---- */

static exd_error *note_damage(exd_damage *damage, const exd_error *fault) {
    exd_losses_add(&damage->losses, fault);
    if (exd_losses_total(&damage->losses) > EXD_MAX_LISTED_DAMAGE) return NULL;
    return list_damaged(damage, (exd_damaged_record){.fault = fault});
}

/* A JSON example becomes a record only if it has the types and shapes of the spec or schema. Any
 * other example is a violation, and not damage. */
static bool is_violation(const exd_error *fault, exd_profile_options options) {
    return (options.has_spec || options.checker) &&
           (fault->code == EXD_TYPE_MISMATCH || fault->code == EXD_SHAPE_MISMATCH ||
            fault->code == EXD_INVALID_PARTITION);
}

static exd_error *note_unreadable(exd_partial *partial, const exd_error *fault) {
    if (is_violation(fault, partial->examples.options)) {
        partial->violations.count++;
        return exd_findings_group(&partial->violations.groups, fault, 1);
    }
    exd_error *error = note_damage(&partial->if_examples, fault);
    if (!error) error = note_damage(&partial->if_lists, fault);
    return error ? error : note_damage(&partial->if_other, fault);
}

/* The record is damage if its file is of the kind `expected`. */
static exd_error *note_wrong_kind(exd_damage *damage, exd_record_kind kind,
                                  exd_record_kind expected, const exd_records *records,
                                  size_t index) {
    damage->losses.of[EXD_LOST_RECORD]++;
    if (exd_losses_total(&damage->losses) > EXD_MAX_LISTED_DAMAGE) return NULL;
    const exd_location location = exd_record_location(records, index);
    if (exd_record_kind_is_known(kind) && !location.name.data) {
        return list_damaged(
            damage, (exd_damaged_record){.location = location, .kind = kind, .expected = expected});
    }
    exd_error *fault =
        explain_wrong_kind(location, expected, exd_guess_at_content(records->spans[index]));
    exd_error *error = list_damaged(damage, (exd_damaged_record){.fault = fault});
    exd_error_free(fault);
    return error;
}

/* A fault that lies inside one part says more than that the record is no ranking list. */
static exd_error *note_broken_list(exd_damage *damage, exd_record_kind kind,
                                   const exd_records *records, size_t index) {
    exd_walk walk = exd_walk_of(records->spans[index], true);
    bool has_entry = false;
    for (exd_entry entry;
         exd_losses_total(&damage->losses) < EXD_MAX_LISTED_DAMAGE && exd_walk_next(&walk, &entry);)
        has_entry = true;
    if (!walk.fault || !has_entry)
        return note_wrong_kind(damage, kind, EXD_RECORD_RANKING_LIST, records, index);
    exd_error *fault =
        exd_explain_walk(exd_record_location(records, index), records->spans[index], &walk);
    exd_error *error = note_damage(damage, fault);
    exd_error_free(fault);
    return error;
}

/* Adds the record to the profile, or else to the damage. */
static exd_error *add_to_profile(exd_profile *profile, exd_damage *damage,
                                 const exd_records *records, size_t index) {
    exd_error *fault =
        exd_profile_add(profile, records->spans[index], exd_record_location(records, index));
    if (!fault || fault->code != EXD_MALFORMED_RECORD) return fault;
    exd_error *error = note_damage(damage, fault);
    exd_error_free(fault);
    return error;
}

static exd_error *take_as_example(exd_partial *partial, exd_record_kind kind,
                                  const exd_records *records, size_t index, exd_profile *profile) {
    if (!exd_kind_may_parse_as(kind, EXD_RECORD_EXAMPLE))
        return note_wrong_kind(&partial->if_examples, kind, EXD_RECORD_EXAMPLE, records, index);
    const uint64_t before = profile->record_count;
    exd_error *error = add_to_profile(profile, &partial->if_examples, records, index);
    partial->profiled.of[kind] += profile->record_count - before;
    return error;
}

static exd_error *take_as_list(exd_partial *partial, exd_record_kind kind,
                               const exd_records *records, size_t index, exd_profile *profile) {
    if (exd_kind_may_parse_as(kind, EXD_RECORD_RANKING_LIST))
        return add_to_profile(profile, &partial->if_lists, records, index);
    if (kind == EXD_RECORD_EXAMPLE)
        return note_wrong_kind(&partial->if_lists, kind, EXD_RECORD_RANKING_LIST, records, index);
    return note_broken_list(&partial->if_lists, kind, records, index);
}

static exd_error *add_record(exd_partial *partial, const exd_records *records, size_t index) {
    const exd_span record = records->spans[index];
    const exd_record_kind kind = exd_record_kind_of(record);
    if (partial->kinds.of[kind]++ == 0 && kind == EXD_RECORD_BYTES)
        partial->guess = exd_guess_at_bytes(record);
    exd_error *error = take_as_example(partial, kind, records, index, &partial->examples);
    return error ? error : take_as_list(partial, kind, records, index, &partial->lists);
}

static size_t count_damage_before(const exd_records *records, size_t position) {
    size_t low = 0;
    for (size_t high = records->damage_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (exd_next_damaged(records, middle) < position) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

exd_error *exd_partial_fill(exd_partial *partial, exd_profile_options options,
                            const exd_records *records, size_t begin, size_t end) {
    partial->examples.options = partial->lists.options = options;
    if (begin < end && records->origins) partial->file = records->origins[begin].file;
    if (begin < end) partial->first_record = exd_record_number(records, begin);
    partial->record_count = end - begin;
    exd_error *error = NULL;
    size_t damaged = count_damage_before(records, begin);
    for (size_t i = begin; i < end && !error; i++) {
        if (i == exd_next_damaged(records, damaged)) {
            error = note_unreadable(partial, records->damage[damaged++]);
        } else {
            error = add_record(partial, records, i);
        }
    }
    if (!error) error = exd_profile_prepare(&partial->examples);
    return error ? error : exd_profile_prepare(&partial->lists);
}

/* ---- Checking them against a plan ---- */

typedef struct plan_check {
    exd_partial *partial;
    size_t last_violating, last_malformed; /* Positions. */
} plan_check;

static exd_error *note_violation(void *context, const exd_error *fault) {
    plan_check *check = context;
    const bool is_malformed = fault->code == EXD_MALFORMED_RECORD;
    exd_plan_violations *list =
        is_malformed ? &check->partial->malformed : &check->partial->violations;
    size_t *last = is_malformed ? &check->last_malformed : &check->last_violating;
    list->count += fault->location.position != *last;
    *last = fault->location.position;
    return exd_findings_group(&list->groups, fault, 1);
}

static exd_error *note_repeats(void *context, exd_span key, uint64_t count) {
    const plan_check *check = context;
    const exd_error fault = {.code = EXD_MISSING_FEATURE, .location.key = key, .message = ""};
    return exd_findings_group(&check->partial->violations.groups, &fault, count);
}

exd_error *exd_partial_check(exd_partial *partial, exd_probe *probe, const exd_records *records) {
    return exd_count_faults(
        probe, records, note_violation, note_repeats,
        &(plan_check){.partial = partial, .last_violating = SIZE_MAX, .last_malformed = SIZE_MAX});
}

/* ---- Merging ---- */

static exd_error *merge_violations(exd_plan_violations *violations,
                                   const exd_plan_violations *later) {
    violations->count += later->count;
    return exd_findings_merge(&violations->groups, &later->groups);
}

exd_error *exd_partial_merge(exd_partial *partial, const exd_partial *later) {
    if (later->file) partial->file = later->file;
    if (!partial->guess) partial->guess = later->guess;
    if (partial->record_count == 0) partial->first_record = later->first_record;
    partial->record_count += later->record_count;
    for (size_t kind = 0; kind < EXD_RECORD_KIND_COUNT; kind++) {
        partial->kinds.of[kind] += later->kinds.of[kind];
        partial->profiled.of[kind] += later->profiled.of[kind];
    }
    exd_error *error = merge_damage(&partial->if_examples, &later->if_examples);
    if (!error) error = merge_damage(&partial->if_lists, &later->if_lists);
    if (!error) error = merge_damage(&partial->if_other, &later->if_other);
    if (!error) error = exd_profile_merge(&partial->examples, &later->examples);
    if (!error) error = exd_profile_merge(&partial->lists, &later->lists);
    if (!error) error = merge_violations(&partial->violations, &later->violations);
    return error ? error : merge_violations(&partial->malformed, &later->malformed);
}
