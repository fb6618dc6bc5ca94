/* Each rule has the meaning that TensorFlow Data Validation gives it. */
#include <tfmd_schema.pb-c.h>

#include "import/common/message.h"
#include "import/import.h"
#include "import/schema/schema.h"
#include "validate/image_domain.h"
#include "validate/read_unchecked.h"
#include "validate/rules.h"

/* ---- Domains ---- */

typedef struct schema_reader {
    exd_rules *rules;
    const Tfmd__Schema *schema;
    const Tfmd__Feature *lists; /* The STRUCT of the feature lists or examples, or NULL. */
    bool is_default_environment;
    exd_keyset domain_names; /* Numbers the first of the rules' domains. */
} schema_reader;

static exd_error *refusal(const schema_reader *reader) {
    return exd_account_error(reader->rules->arena.account);
}

static exd_domain *domain_at(const exd_rules *rules, size_t number) {
    return rules->domains.items[number];
}

/* NULL if memory is refused. */
static exd_domain *new_domain(exd_rules *rules, exd_domain_kind kind) {
    exd_domain *domain = exd_arena_alloc(&rules->arena, 1, sizeof *domain);
    if (!domain) return NULL;
    *domain = (exd_domain){.kind = kind, .strings.account = rules->arena.account};
    return exd_array_push(&rules->domains, domain) ? domain : NULL;
}

static exd_error *crossed_ends(const char *domain) {
    return exd_error_new(EXD_INVALID_SPEC, "the min of its %s is not at or below the max", domain);
}

static bool add_string(exd_domain *domain, ProtobufCBinaryData value) {
    return exd_keyset_add(&domain->strings, exd_message_bytes(value)) != EXD_NO_KEY;
}

/* Each of these four functions appends one domain to `rules->domains`. */

static exd_error *add_ints(schema_reader *reader, const Tfmd__IntDomain *given) {
    exd_domain *domain = new_domain(reader->rules, EXD_INT_DOMAIN);
    if (!domain) return refusal(reader);
    domain->ints.min = given->has_min ? given->min : INT64_MIN;
    domain->ints.max = given->has_max ? given->max : INT64_MAX;
    domain->is_categorical = given->is_categorical;
    return domain->ints.min <= domain->ints.max ? NULL : crossed_ends("int_domain");
}

static exd_error *add_floats(schema_reader *reader, const Tfmd__FloatDomain *given) {
    exd_domain *domain = new_domain(reader->rules, EXD_FLOAT_DOMAIN);
    if (!domain) return refusal(reader);
    domain->min_float = given->has_min ? given->min : -INFINITY;
    domain->max_float = given->has_max ? given->max : INFINITY;
    domain->refuses_nan = given->disallow_nan;
    domain->refuses_infinity = given->disallow_inf;
    domain->is_categorical = given->is_categorical;
    return domain->min_float <= domain->max_float ? NULL : crossed_ends("float_domain");
}

static exd_error *add_strings(schema_reader *reader, const Tfmd__StringDomain *given) {
    exd_domain *domain = new_domain(reader->rules, EXD_STRING_DOMAIN);
    bool is_added = domain != NULL;
    for (size_t i = 0; is_added && i < given->n_value; i++)
        is_added = add_string(domain, given->value[i]);
    return is_added ? NULL : refusal(reader);
}

static exd_error *add_bools(schema_reader *reader, const Tfmd__BoolDomain *given) {
    exd_domain *domain = new_domain(reader->rules, EXD_BOOL_DOMAIN);
    if (!domain || (given->has_true_value && !add_string(domain, given->true_value)) ||
        (given->has_false_value && !add_string(domain, given->false_value)))
        return refusal(reader);
    domain->ints = (exd_bounds){0, 1};
    domain->is_categorical = true;
    return NULL;
}

/* Names the domain that was just added, unless that failed. */
static exd_error *name_last(schema_reader *reader, ProtobufCBinaryData name, exd_error *error) {
    const exd_span text = exd_message_bytes(name);
    if (error) return exd_error_wrap(error, "domain %s", exd_quote(text).text);
    const size_t expected = reader->domain_names.count;
    const size_t number = exd_keyset_add(&reader->domain_names, text);
    if (number == EXD_NO_KEY) return refusal(reader);
    if (number == expected) return NULL;
    return exd_error_new(EXD_INVALID_SPEC, "two domains are named %s", exd_quote(text).text);
}

/* The schema's named domains are read before any feature's. */
static exd_error *read_named_domains(schema_reader *reader) {
    const Tfmd__Schema *schema = reader->schema;
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < schema->n_string_domain; i++) {
        const Tfmd__StringDomain *given = schema->string_domain[i];
        error = name_last(reader, given->name, add_strings(reader, given));
    }
    for (size_t i = 0; !error && i < schema->n_int_domain; i++) {
        const Tfmd__IntDomain *given = schema->int_domain[i];
        error = name_last(reader, given->name, add_ints(reader, given));
    }
    for (size_t i = 0; !error && i < schema->n_float_domain; i++) {
        const Tfmd__FloatDomain *given = schema->float_domain[i];
        error = name_last(reader, given->name, add_floats(reader, given));
    }
    return error;
}

static exd_error *find_named(const schema_reader *reader, exd_span name, const exd_domain **out) {
    const size_t number = exd_keyset_find(&reader->domain_names, name);
    if (number == EXD_NO_KEY) {
        return exd_error_new(EXD_INVALID_SPEC, "its domain is %s, which the schema does not have",
                             exd_quote(name).text);
    }
    *out = domain_at(reader->rules, number);
    return NULL;
}

static exd_error *add_own(schema_reader *reader, const Tfmd__Feature *feature) {
    if (feature->int_domain) return add_ints(reader, feature->int_domain);
    if (feature->float_domain) return add_floats(reader, feature->float_domain);
    if (feature->string_domain) return add_strings(reader, feature->string_domain);
    return add_bools(reader, feature->bool_domain);
}

static exd_error *read_domain(schema_reader *reader, const Tfmd__Feature *feature,
                              const exd_domain **out) {
    static const exd_domain any = {.kind = EXD_ANY_VALUE};
    *out = &any;
    const int count = !!feature->has_domain + !!feature->int_domain + !!feature->float_domain +
                      !!feature->string_domain + !!feature->bool_domain;
    if (count == 0) return NULL;
    if (count > 1) return exd_error_new(EXD_INVALID_SPEC, "it has %d domains; keep one", count);
    if (feature->has_domain) return find_named(reader, exd_message_bytes(feature->domain), out);
    const size_t number = exd_array_count(&reader->rules->domains);
    exd_error *error = add_own(reader, feature);
    if (!error) *out = domain_at(reader->rules, number);
    return error;
}

static exd_error *contradiction(const char *text) {
    return exd_error_new(EXD_INVALID_SPEC, "%s", text);
}

/* ---- Environments ---- */

static bool is_listed(const ProtobufCBinaryData *names, size_t count, exd_span name) {
    for (size_t i = 0; i < count; i++)
        if (exd_span_equal(exd_message_bytes(names[i]), name)) return true;
    return false;
}

static bool is_in_environment(const schema_reader *reader, const Tfmd__Feature *feature) {
    exd_span name = reader->rules->environment;
    if (!name.data || is_listed(feature->in_environment, feature->n_in_environment, name))
        return true;
    return reader->is_default_environment &&
           !is_listed(feature->not_in_environment, feature->n_not_in_environment, name);
}

static bool any_names(Tfmd__Feature **features, size_t count, exd_span environment) {
    for (size_t i = 0; i < count; i++) {
        const Tfmd__Feature *feature = features[i];
        const Tfmd__StructDomain *members = feature->struct_domain;
        if (is_listed(feature->in_environment, feature->n_in_environment, environment) ||
            is_listed(feature->not_in_environment, feature->n_not_in_environment, environment) ||
            (members && any_names(members->feature, members->n_feature, environment)))
            return true;
    }
    return false;
}

/* A misspelt name would exclude every feature. */
static exd_error *choose_environment(schema_reader *reader, exd_span name) {
    if (!name.data) return NULL;
    exd_rules *rules = reader->rules;
    const Tfmd__Schema *schema = reader->schema;
    rules->environment = exd_arena_copy(&rules->arena, name);
    if (!rules->environment.data) return exd_account_error(rules->arena.account);
    reader->is_default_environment =
        is_listed(schema->default_environment, schema->n_default_environment, name);
    if (reader->is_default_environment || any_names(schema->feature, schema->n_feature, name))
        return NULL;
    exd_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < schema->n_default_environment; i++)
        exd_nearest_offer(&nearest, exd_message_bytes(schema->default_environment[i]));
    if (nearest.best.data) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "the schema has no environment %s; did you mean %s?",
                             exd_quote(name).text, exd_quote(nearest.best).text);
    }
    return exd_error_new(EXD_INVALID_REQUEST,
                         "the schema has no environment %s; add it as a default_environment",
                         exd_quote(name).text);
}

/* ---- The constraints of one feature ---- */

static bool is_fraction(double number) {
    return number >= 0 && number <= 1;
}

static exd_error *read_presence(const Tfmd__Presence *presence, exd_rule *rule) {
    if (!presence) return NULL;
    rule->min_fraction = presence->min_fraction;
    rule->min_count = presence->min_count;
    return is_fraction(rule->min_fraction) ? NULL
                                           : contradiction("its min_fraction is not from 0 to 1");
}

static exd_error *read_bounds(const Tfmd__ValueCount *given, exd_bounds *bounds) {
    *bounds = (exd_bounds){given->has_min ? given->min : INT64_MIN,
                           given->has_max ? given->max : INT64_MAX};
    if (given->min >= 0 && given->min <= bounds->max) return NULL;
    return contradiction("the min of its value_count is negative, or above the max");
}

/* `levels` starts with the outermost, which a single value_count bounds. */
static exd_error *read_counts(const Tfmd__Feature *feature, exd_bounds *const *levels,
                              size_t level_count) {
    if (!!feature->shape + !!feature->value_count + !!feature->value_counts > 1)
        return contradiction("it has more than one of shape, value_count and value_counts");
    if (feature->value_count) return read_bounds(feature->value_count, levels[0]);
    const size_t given = feature->value_counts ? feature->value_counts->n_value_count : 0;
    if (given > level_count) {
        return exd_error_new(EXD_INVALID_SPEC, "its value_counts has %zu levels, but it has %zu",
                             given, level_count);
    }
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < given; i++)
        error = read_bounds(feature->value_counts->value_count[i], levels[i]);
    return error;
}

static exd_error *read_shape(const Tfmd__Shape *shape, uint64_t *size) {
    if (!shape) return NULL;
    *size = 1;
    for (size_t i = 0; i < shape->n_dim; i++) {
        const int64_t dimension = shape->dim[i]->size;
        if (dimension <= 0) return contradiction("a size in its shape is not positive");
        if (__builtin_mul_overflow(*size, dimension, size) || *size > INT64_MAX)
            return contradiction("its shape has more values than an int64 counts");
    }
    return NULL;
}

static exd_stored_type stored_type(Tfmd__Type type) {
    switch (type) {
    case TFMD__TYPE__BYTES: return EXD_STORED_STRING;
    case TFMD__TYPE__INT: return EXD_STORED_INT64;
    case TFMD__TYPE__FLOAT: return EXD_STORED_FLOAT;
    default: return EXD_NO_KIND;
    }
}

static exd_error *read_type(const Tfmd__Feature *feature, exd_rule *rule) {
    const exd_domain_kind kind = rule->domain->kind;
    rule->type = stored_type(feature->type);
    if (kind == EXD_STRING_DOMAIN && rule->type == EXD_NO_KIND) rule->type = EXD_STORED_STRING;
    if (kind == EXD_ANY_VALUE || rule->type == EXD_STORED_STRING) return NULL;
    if (rule->type == EXD_NO_KIND) return contradiction("it has a domain, but no type");
    const exd_domain_kind own = rule->type == EXD_STORED_INT64 ? EXD_INT_DOMAIN : EXD_FLOAT_DOMAIN;
    if (kind == own || kind == EXD_BOOL_DOMAIN) return NULL;
    return exd_error_new(EXD_INVALID_SPEC, "%s does not suit its type, %s",
                         exd_domain_text(rule->domain).text,
                         rule->type == EXD_STORED_INT64 ? "INT" : "FLOAT");
}

static exd_error *read_mass(exd_rules *rules, const Tfmd__DistributionConstraints *given,
                            exd_rule *rule) {
    rule->min_domain_mass = 1;
    if (!given) return NULL;
    if (!is_fraction(given->min_domain_mass))
        return contradiction("its min_domain_mass is not from 0 to 1");
    if (rule->domain->kind != EXD_STRING_DOMAIN)
        return exd_note_unchecked(&rules->unchecked, rule, "min_domain_mass",
                                  "it needs a string domain");
    rule->min_domain_mass = given->min_domain_mass;
    return NULL;
}

/* There is one baseline, so the stricter of the drift and skew comparators decides. An infinite
 * threshold is kept as 1, which no distance passes, since infinity stands for none. */
static exd_error *read_threshold(double given, double *threshold) {
    if (!(given >= 0)) return contradiction("the threshold of its comparator is negative, or NaN");
    *threshold = fmin(*threshold, isinf(given) ? 1 : given);
    return NULL;
}

static exd_error *read_comparator(const Tfmd__Comparator *given, exd_rule *rule) {
    if (!given) return NULL;
    const Tfmd__InfinityNorm *norm = given->infinity_norm;
    const Tfmd__JensenShannon *divergence = given->jensen_shannon_divergence;
    exd_error *error = NULL;
    if (norm && norm->has_threshold)
        error = read_threshold(norm->threshold, &rule->thresholds[EXD_L_INFINITY]);
    if (!error && divergence && divergence->has_threshold)
        error = read_threshold(divergence->threshold, &rule->thresholds[EXD_JENSEN_SHANNON]);
    return error;
}

static exd_error *list_if_categorical(exd_rules *rules, const exd_rule *rule) {
    const bool is_done =
        !rule->domain->is_categorical ||
        exd_keyset_add(&rules->categorical_keys[rule->section], rule->key) != EXD_NO_KEY;
    return is_done ? NULL : exd_account_error(rules->arena.account);
}

static exd_error *read_constraints(schema_reader *reader, const Tfmd__Feature *feature,
                                   exd_rule *rule) {
    exd_bounds *const levels[] = {&rule->steps, &rule->values};
    const bool is_list = rule->section == EXD_SECTION_FEATURE_LISTS;
    exd_error *error = read_presence(feature->presence, rule);
    if (!error) error = read_counts(feature, levels + !is_list, 1 + (size_t)is_list);
    if (!error) error = read_shape(feature->shape, &rule->shape_size);
    rule->shape_needs_presence =
        feature->shape && rule->min_fraction < 1 && !reader->schema->generate_legacy_feature_spec;
    if (!error) error = read_domain(reader, feature, &rule->domain);
    if (!error) error = read_type(feature, rule);
    if (!error) error = read_mass(reader->rules, feature->distribution_constraints, rule);
    if (!error) error = exd_read_image_domain(reader->rules, feature->image_domain, rule);
    if (!error) error = read_comparator(feature->drift_comparator, rule);
    if (!error) error = read_comparator(feature->skew_comparator, rule);
    if (!error) error = list_if_categorical(reader->rules, rule);
    return error ? error : exd_note_unchecked_of_feature(reader->rules, rule, feature);
}

/* ---- Features ---- */

static exd_error *read_status(schema_reader *reader, const Tfmd__Feature *feature, exd_rule *rule) {
    const char *reason = exd_schema_reason_to_skip(feature->deprecated, feature->lifecycle_stage);
    if (reason) {
        rule->status = EXD_RULE_IGNORED;
        return exd_note_unchecked(&reader->rules->unchecked, rule, "feature", reason);
    }
    if (!is_in_environment(reader, feature)) rule->status = EXD_RULE_EXCLUDED;
    return NULL;
}

static exd_error *read_feature(schema_reader *reader, const Tfmd__Feature *feature,
                               exd_rule *rule) {
    exd_error *error = rule->status == EXD_RULE_ACTIVE ? read_status(reader, feature, rule) : NULL;
    if (error || rule->status != EXD_RULE_ACTIVE) return error;
    if (feature->type != TFMD__TYPE__STRUCT && !feature->struct_domain)
        return read_constraints(reader, feature, rule);
    rule->status = EXD_RULE_IGNORED;
    return exd_note_unchecked(&reader->rules->unchecked, rule, "struct_domain",
                              "records hold no STRUCT but that of their feature lists or examples");
}

static exd_rule open_rule(const Tfmd__Feature *feature, exd_key_section section,
                          exd_rule_status status) {
    return (exd_rule){.key = exd_message_bytes(feature->name),
                      .section = section,
                      .status = status,
                      .steps = EXD_UNBOUNDED,
                      .values = EXD_UNBOUNDED,
                      .thresholds = {INFINITY, INFINITY}};
}

/* The features inherit the status of their STRUCT, unless that is active. */
static exd_error *read_section(schema_reader *reader, Tfmd__Feature **features, size_t count,
                               exd_key_section section, exd_rule_status status) {
    exd_arena *arena = &reader->rules->arena;
    struct exd_rule_table *table = &reader->rules->tables[section];
    table->rules = exd_arena_alloc(arena, count, sizeof *table->rules);
    if (!table->rules) return exd_account_error(arena->account);
    for (size_t i = 0; i < count; i++) {
        if (features[i] == reader->lists) continue;
        if (!features[i]->has_name)
            return exd_error_new(EXD_INVALID_SPEC, "feature %zu has no name", i);
        const size_t expected = table->keys.count;
        exd_rule *rule = &table->rules[expected];
        *rule = open_rule(features[i], section, status);
        const size_t number = exd_keyset_add(&table->keys, rule->key);
        if (number == EXD_NO_KEY) return exd_account_error(arena->account);
        exd_error *error = number == expected ? read_feature(reader, features[i], rule)
                                              : contradiction("the schema has it twice");
        if (error)
            return exd_error_wrap(error, "%s %s", exd_section_noun(section),
                                  exd_quote(rule->key).text);
    }
    return NULL;
}

/* Every record has the STRUCT, so its presence always holds. That of the feature lists is one
 * value, and that of the examples has a value for each. */
static exd_error *read_lists(schema_reader *reader, bool holds_examples) {
    const Tfmd__Feature *lists = reader->lists;
    exd_rule own = open_rule(lists, EXD_SECTION_FEATURES, EXD_RULE_ACTIVE);
    exd_error *error = read_status(reader, lists, &own);
    if (!error && own.status == EXD_RULE_ACTIVE && holds_examples) {
        error = read_counts(lists, (exd_bounds *[]){&reader->rules->list_sizes}, 1);
        if (!error && lists->shape)
            error =
                exd_note_unchecked(&reader->rules->unchecked, &own, "shape", "a STRUCT has none");
    }
    if (!error && own.status == EXD_RULE_ACTIVE)
        error = exd_note_unchecked_of_struct(reader->rules, &own, lists);
    if (error) return exd_error_wrap(error, "feature %s", exd_quote(own.key).text);
    return read_section(reader, lists->struct_domain->feature, lists->struct_domain->n_feature,
                        holds_examples ? EXD_SECTION_EXAMPLES : EXD_SECTION_FEATURE_LISTS,
                        own.status);
}

/* ---- The schema ---- */

/* A schema whose features are all ignored would accept any records, so it is refused. */
static exd_error *require_a_rule(const exd_rules *rules) {
    for (size_t i = 0; i < EXD_SECTION_COUNT; i++) {
        for (size_t j = 0; j < rules->tables[i].keys.count; j++)
            if (rules->tables[i].rules[j].status != EXD_RULE_IGNORED) return NULL;
    }
    if (rules->list_sizes.min > 0 || rules->list_sizes.max < INT64_MAX) return NULL;
    return contradiction(
        "it checks nothing; add a feature that is not deprecated, disabled or a STRUCT");
}

static exd_error *read_schema(schema_reader *reader, exd_span environment) {
    const Tfmd__Schema *schema = reader->schema;
    const exd_schema_lists lists = exd_schema_find_lists(schema);
    reader->lists = lists.feature;
    exd_error *error = choose_environment(reader, environment);
    if (!error) error = read_named_domains(reader);
    if (!error) {
        error = read_section(reader, schema->feature, schema->n_feature, EXD_SECTION_FEATURES,
                             EXD_RULE_ACTIVE);
    }
    if (!error && lists.feature) error = read_lists(reader, lists.holds_examples);
    if (!error) error = require_a_rule(reader->rules);
    return error ? error : exd_note_unchecked_of_schema(reader->rules, schema);
}

static exd_error *note_unknown_fields(exd_rules *rules, const exd_note *notes) {
    exd_error *error = NULL;
    for (; !error && notes; notes = notes->next) {
        const char *text =
            (const char *)exd_arena_copy(&rules->arena, exd_span_of(notes->text)).data;
        error = text ? exd_note_unchecked(&rules->unchecked, NULL, "unknown field", text)
                     : exd_account_error(rules->arena.account);
    }
    return error;
}

exd_error *exd_rules_read(exd_rules *rules, exd_span schema, exd_span environment) {
    exd_account *account = rules->arena.account;
    rules->unchecked.buffer.account = rules->domains.buffer.account = account;
    for (size_t i = 0; i < EXD_SECTION_COUNT; i++)
        rules->tables[i].keys.account = rules->categorical_keys[i].account = account;
    rules->list_sizes = EXD_UNBOUNDED;

    exd_spec notes = {.arena.account = account};
    exd_importer importer = {.spec = &notes, .scratch.account = account};
    schema_reader reader = {.rules = rules, .domain_names.account = account};
    exd_error *error = exd_schema_unpack(&importer, schema, &reader.schema);
    rules->arena = importer.scratch; /* The rules borrow their keys and strings from it. */
    if (!error) error = read_schema(&reader, environment);
    if (!error) error = note_unknown_fields(rules, notes.notes);
    exd_keyset_clear(&reader.domain_names);
    exd_spec_clear(&notes);
    return error;
}
