/* The finder wraps the validation's checker. After each record it reports the evidence that the
 * record has left, and resets those counts. */
#include "validate/faults.h"

#include <stdlib.h>

#include "import/schema/schema.h"
#include "validate/check.h"

/* The finder starts afresh once it has met this many keys beyond those of the rules. */
enum { MOST_OTHER_KEYS = 10000 };

/* A set of exd_anomaly_code, with a bit for each. */
typedef unsigned code_set;

/* A key that every record must have. */
typedef struct required_key {
    exd_key_evidence *key;
    exd_anomaly_code code;
} required_key;

struct exd_fault_finder {
    exd_fault_options options;
    exd_checker rule_checker, checker;
    exd_evidence *evidence;
    code_set *reported[EXD_SECTION_COUNT]; /* For each rule, the codes of its anomalies. */
    EXD_ARRAY(required_key) required;
    /* They find the keys of each record. Only the one that the rules apply to has the checker. */
    exd_profile examples, lists;
    size_t most_keys;
    exd_arena arena;
};

static code_set set_of(exd_anomaly_code code) {
    return 1U << code;
}

static exd_error *visit(const exd_fault_finder *self, exd_record_fault fault) {
    return self->options.visit(self->options.context, &fault);
}

/* ---- The rules that apply ---- */

static code_set *reported_codes(const exd_fault_finder *self, const exd_rule *rule) {
    return &self->reported[rule->section][rule - self->options.rules->tables[rule->section].rules];
}

static bool note_anomalies(exd_fault_finder *self) {
    const exd_fault_options *options = &self->options;
    for (size_t i = 0; i < EXD_SECTION_COUNT; i++) {
        self->reported[i] =
            exd_arena_zeroed(&self->arena, options->rules->tables[i].keys.count, sizeof(code_set));
        if (!self->reported[i]) return false;
    }
    for (size_t i = 0; i < options->anomaly_count; i++) {
        const exd_anomaly *anomaly = &options->anomalies[i];
        const exd_rule *rule = anomaly->key.data
                                   ? exd_rules_find(options->rules, anomaly->section, anomaly->key)
                                   : NULL;
        /* An image that is too large does not end the tolerance for those that are broken. */
        if (rule && !anomaly->is_of_image_size)
            *reported_codes(self, rule) |= set_of(anomaly->code);
    }
    return true;
}

/* Whether a record that lacks the key is at fault, and with which code. */
static bool is_required(const exd_fault_finder *self, const exd_rule *rule,
                        exd_anomaly_code *code) {
    if (rule->status != EXD_RULE_ACTIVE) return false;
    const code_set reported = *reported_codes(self, rule);
    *code = EXD_ANOMALY_TOO_RARE;
    if (rule->min_fraction == 1 || reported & set_of(*code)) return true;
    *code = EXD_ANOMALY_SHAPE_MISMATCH;
    return rule->shape_needs_presence && (!self->options.anomalies || reported & set_of(*code));
}

static bool list_required_keys(exd_fault_finder *self) {
    for (size_t i = 0; i < EXD_SECTION_COUNT; i++) {
        const struct exd_rule_table *table = &self->options.rules->tables[i];
        for (size_t j = 0; j < table->keys.count; j++) {
            const exd_rule *rule = &table->rules[j];
            required_key required;
            if (!is_required(self, rule, &required.code)) continue;
            required.key = exd_evidence_open(self->evidence, rule->section, rule->key);
            if (!required.key || !exd_array_push(&self->required, required)) return false;
        }
    }
    return true;
}

/* ---- The evidence of one record ---- */

/* Whether the record has added to the violation, which may be NULL. */
static bool take_violation(exd_violation *violation) {
    if (!violation || violation->records == 0) return false;
    violation->records = 0;
    return true;
}

static code_set take_violations(const exd_fault_finder *self, exd_key_evidence *key) {
    static const exd_anomaly_code codes[] = {
        [EXD_UNEXPECTED_KEY] = EXD_ANOMALY_UNKNOWN_KEY,
        [EXD_WRONG_TYPE] = EXD_ANOMALY_TYPE_MISMATCH,
        [EXD_WRONG_STEP_COUNT] = EXD_ANOMALY_VALUE_COUNT,
        [EXD_WRONG_VALUE_COUNT] = EXD_ANOMALY_VALUE_COUNT,
        [EXD_WRONG_SHAPE] = EXD_ANOMALY_SHAPE_MISMATCH,
        [EXD_IMAGE_TOO_LARGE] = EXD_ANOMALY_OUT_OF_DOMAIN,
        [EXD_OUTSIDE_DOMAIN] = EXD_ANOMALY_OUT_OF_DOMAIN,
    };
    _Static_assert(EXD_COUNT_OF(codes) == EXD_VIOLATION_KIND_COUNT, "a code for each violation");
    code_set found = 0;
    for (size_t i = 0; i < EXD_VIOLATION_KIND_COUNT; i++) {
        if (!take_violation(key->violations[i])) continue;
        const bool is_tolerated = i == EXD_OUTSIDE_DOMAIN && key->rule->min_domain_mass < 1 &&
                                  !(*reported_codes(self, key->rule) & set_of(codes[i]));
        if (!is_tolerated) found |= set_of(codes[i]);
    }
    return found;
}

static exd_error *visit_key(const exd_fault_finder *self, const exd_checked_record *record,
                            const exd_key_evidence *key, code_set codes) {
    exd_error *error = NULL;
    for (; !error && codes != 0; codes &= codes - 1) {
        error = visit(self, (exd_record_fault){.record = record->location,
                                               .code = (exd_anomaly_code)__builtin_ctz(codes),
                                               .key = key->key,
                                               .section = key->section});
    }
    return error;
}

/* A ranking list may lack a key in one example and break its rule in another, so the key's
 * violations are reported together with its absence. */
static exd_error *report_required(const exd_fault_finder *self, const exd_checked_record *record,
                                  required_key required) {
    exd_key_evidence *key = required.key;
    const bool has_holder = key->section != EXD_SECTION_EXAMPLES || record->example_count > 0;
    const bool is_missing = has_holder && key->full_records == 0;
    key->full_records = 0;
    if (!is_missing) return NULL;
    return visit_key(self, record, key, set_of(required.code) | take_violations(self, key));
}

static exd_error *check_record(void *finder, const exd_checked_record *record) {
    const exd_fault_finder *self = finder;
    exd_evidence *evidence = self->evidence;
    exd_error *error = self->rule_checker.check(evidence, record);
    if (!error && take_violation(evidence->wrong_list_size)) {
        error = visit(self, (exd_record_fault){.record = record->location,
                                               .code = EXD_ANOMALY_VALUE_COUNT,
                                               .key = EXD_BYTES(EXD_EXAMPLES_STRUCT)});
    }
    for (size_t i = 0; !error && i < exd_array_count(&self->required); i++)
        error = report_required(self, record, self->required.items[i]);
    for (size_t i = 0; !error && i < record->key_count; i++) {
        exd_key_evidence *key = evidence->known.items[record->keys[i].number];
        error = visit_key(self, record, key, take_violations(self, key));
    }
    return error;
}

/* ---- The finder ---- */

/* The finder is its own checker's state. */
static void *lend_state(const void *finder, exd_account *account) {
    (void)account;
    return (void *)finder;
}

static void keep_state(void *finder) {
    (void)finder;
}

static exd_error *start_search(exd_fault_finder *self) {
    const exd_fault_options *options = &self->options;
    exd_profile_init(&self->examples, options->account);
    exd_profile_init(&self->lists, options->account);
    self->lists.is_of_ranking_lists = true;
    self->examples.options.only_checks = self->lists.options.only_checks = true;
    self->most_keys = MOST_OTHER_KEYS;
    if (!options->rules) return NULL;
    for (size_t i = 0; i < EXD_SECTION_COUNT; i++)
        self->most_keys += options->rules->tables[i].keys.count;
    (options->is_of_ranking_lists ? &self->lists : &self->examples)->options.checker =
        &self->checker;
    self->evidence = exd_evidence_new(options->rules, options->account);
    return self->evidence && list_required_keys(self) ? NULL : exd_account_error(options->account);
}

static void end_search(exd_fault_finder *self) {
    exd_profile_clear(&self->examples);
    exd_profile_clear(&self->lists);
    exd_evidence_free(self->evidence);
    self->evidence = NULL;
    exd_array_clear(&self->required);
}

/* Each record may bring keys of its own, and no later record needs to know them. */
static exd_error *forget_keys_if_many(exd_fault_finder *self) {
    const size_t count =
        exd_key_slots_count(&self->examples.slots) + exd_key_slots_count(&self->lists.slots);
    if (count <= self->most_keys) return NULL;
    end_search(self);
    return start_search(self);
}

exd_error *exd_fault_finder_new(const exd_fault_options *options, exd_fault_finder **out) {
    exd_account *account = options->account;
    exd_fault_finder *self = *out = malloc(sizeof *self);
    if (!self) return exd_error_out_of_memory();
    *self = (exd_fault_finder){.options = *options,
                               .rule_checker = exd_checker_of(options->rules),
                               .checker = {.rules = self,
                                           .new_state = lend_state,
                                           .check = check_record,
                                           .free_state = keep_state},
                               .required.buffer.account = account,
                               .arena.account = account};
    if (options->rules && !note_anomalies(self)) return exd_account_error(account);
    return start_search(self);
}

void exd_fault_finder_free(exd_fault_finder *finder) {
    if (!finder) return;
    end_search(finder);
    exd_arena_clear(&finder->arena);
    free(finder);
}

/* Passes the record to the checker, if the rules apply to its file. */
static exd_error *parse_record(exd_fault_finder *self, exd_span record, exd_location location,
                               exd_record_kind file_kind, bool *is_damaged) {
    *is_damaged = !exd_kind_may_parse_as(exd_record_kind_of(record), file_kind);
    if (*is_damaged) return NULL;
    exd_error *error = exd_profile_add(
        file_kind == EXD_RECORD_EXAMPLE ? &self->examples : &self->lists, record, location);
    *is_damaged = error && error->code == EXD_MALFORMED_RECORD;
    if (error && !*is_damaged) return error;
    exd_error_free(error);
    return forget_keys_if_many(self);
}

static exd_error *add_record(exd_fault_finder *self, exd_span record, exd_location location,
                             exd_record_kind file_kind, bool is_damaged) {
    if (!is_damaged && (file_kind == EXD_RECORD_EXAMPLE || file_kind == EXD_RECORD_RANKING_LIST)) {
        exd_error *error = parse_record(self, record, location, file_kind, &is_damaged);
        if (error) return error;
    }
    if (is_damaged)
        return visit(self, (exd_record_fault){.record = location, .code = EXD_ANOMALY_DAMAGE});
    const exd_record_kind checked =
        self->options.is_of_ranking_lists ? EXD_RECORD_RANKING_LIST : EXD_RECORD_EXAMPLE;
    if (!self->options.rules || file_kind == checked) return NULL;
    return visit(self, (exd_record_fault){.record = location, .code = EXD_ANOMALY_TYPE_MISMATCH});
}

exd_error *exd_fault_finder_add(exd_fault_finder *finder, const exd_records *records,
                                exd_record_kind file_kind) {
    if (finder->options.limits_pixels) {
        const size_t allowance = exd_pixel_allowance(exd_records_size(records));
        finder->examples.image_context.pixels_left = allowance;
        finder->lists.image_context.pixels_left = allowance;
    }
    exd_error *error = NULL;
    for (size_t i = 0, damaged = 0; !error && i < records->count; i++) {
        const exd_location location = exd_record_location(records, i);
        const bool is_damaged = i == exd_next_damaged(records, damaged);
        damaged += is_damaged;
        error = add_record(finder, records->spans[i], location, file_kind, is_damaged);
    }
    return error;
}

bool exd_rules_are_for_lists(const exd_rules *rules) {
    return rules->tables[EXD_SECTION_EXAMPLES].keys.count > 0 || rules->list_sizes.min > 0 ||
           rules->list_sizes.max < INT64_MAX;
}
