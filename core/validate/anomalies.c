#include "validate/anomalies.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/c_locale.h"
#include "data/dtype.h"
#include "import/schema/schema.h"

const char *exd_anomaly_code_name(exd_anomaly_code code) {
    static const char *const names[] = {
        [EXD_ANOMALY_TYPE_MISMATCH] = "type_mismatch",
        [EXD_ANOMALY_TOO_RARE] = "too_rare",
        [EXD_ANOMALY_VALUE_COUNT] = "value_count",
        [EXD_ANOMALY_SHAPE_MISMATCH] = "shape_mismatch",
        [EXD_ANOMALY_OUT_OF_DOMAIN] = "out_of_domain",
        [EXD_ANOMALY_UNKNOWN_KEY] = "unknown_key",
        [EXD_ANOMALY_DRIFT] = "drift",
        [EXD_ANOMALY_NO_RECORDS] = "no_records",
        [EXD_ANOMALY_DAMAGE] = "damage",
    };
    return names[code];
}

void exd_anomalies_add(exd_anomalies *anomalies, exd_anomaly anomaly, const char *format, ...) {
    if (anomalies->is_refused) return;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    exd_vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    anomaly.message = (const char *)exd_arena_copy(&anomalies->arena, exd_span_of(text)).data;
    anomalies->is_refused = !anomaly.message || !exd_array_push(&anomalies->list, anomaly);
}

void exd_anomalies_clear(exd_anomalies *anomalies) {
    exd_array_clear(&anomalies->list);
    exd_arena_clear(&anomalies->arena);
}

typedef struct key_summary {
    exd_anomalies *anomalies;
    const exd_evidence *evidence;
    const exd_rule *rule;
    const exd_key_evidence *key;
    const exd_key_profile *profile; /* NULL if no record names the key. */
} key_summary;

static exd_anomaly anomaly_of(const key_summary *summary, exd_anomaly_code code,
                              const exd_violation *violation) {
    return (exd_anomaly){.code = code,
                         .key = summary->key->key,
                         .section = summary->key->section,
                         .count = violation->records,
                         .first = violation->first};
}

static exd_short_text count_text(int64_t count, const char *noun) {
    return exd_count_text((uint64_t)count, noun);
}

/* ---- Presence ---- */

static exd_anomaly anomaly_of_absence(const key_summary *summary, exd_anomaly_code code) {
    const exd_section_evidence *section = &summary->evidence->sections[summary->rule->section];
    const exd_violation lack = {.records = section->records - summary->key->full_records,
                                .first = summary->key->first_absence};
    return anomaly_of(summary, code, &lack);
}

/* "present in 3 of 5 records", and why that may be fewer than have the key. */
static exd_short_text presence_text(const key_summary *summary) {
    const exd_key_section section = summary->rule->section;
    const bool has_kindless = section != EXD_SECTION_FEATURE_LISTS && summary->profile &&
                              summary->profile->counters.of_type[EXD_NO_KIND] > 0;
    const exd_short_text holders =
        exd_count_text(summary->evidence->sections[section].holders,
                       section == EXD_SECTION_EXAMPLES ? "example" : "record");
    exd_short_text out;
    snprintf(out.text, sizeof out.text, "present in %" PRIu64 " of %.30s%s", summary->key->holders,
             holders.text, has_kindless ? " (a Feature with no kind is missing)" : "");
    return out;
}

static bool is_below_fraction(uint64_t part, uint64_t whole, double fraction) {
    if (part == 0) return fraction > 0;
    /* The quotient can round up to 1. */
    return (double)part / (double)whole < fraction || (fraction == 1 && part < whole);
}

static void report_presence(const key_summary *summary) {
    const exd_rule *rule = summary->rule;
    const uint64_t present = summary->key->holders;
    const uint64_t holders = summary->evidence->sections[rule->section].holders;
    if (is_below_fraction(present, holders, rule->min_fraction)) {
        exd_anomalies_add(summary->anomalies, anomaly_of_absence(summary, EXD_ANOMALY_TOO_RARE),
                          "%s; min_fraction is %.15g", presence_text(summary).text,
                          rule->min_fraction);
    } else if ((int64_t)present < rule->min_count) {
        exd_anomalies_add(summary->anomalies, anomaly_of_absence(summary, EXD_ANOMALY_TOO_RARE),
                          "%s; min_count is %" PRId64, presence_text(summary).text,
                          rule->min_count);
    } else if (rule->shape_needs_presence && present > 0 && present < holders) {
        exd_anomalies_add(
            summary->anomalies, anomaly_of_absence(summary, EXD_ANOMALY_SHAPE_MISMATCH),
            "%s; a shape needs it in all, and a value_count does not", presence_text(summary).text);
    }
}

/* ---- Violations ---- */

static void report_unexpected(const key_summary *summary, const exd_violation *violation) {
    const exd_anomaly anomaly = anomaly_of(summary, EXD_ANOMALY_UNKNOWN_KEY, violation);
    const exd_rules *rules = summary->evidence->rules;
    const exd_key_section section = summary->key->section;
    if (summary->rule) {
        exd_anomalies_add(summary->anomalies, anomaly,
                          "the schema has it, but not in environment %s",
                          exd_quote(rules->environment).text);
    } else if (section != EXD_SECTION_FEATURES && rules->tables[section].keys.count == 0) {
        exd_anomalies_add(summary->anomalies, anomaly, "the schema has no STRUCT \"%s\" to hold it",
                          section == EXD_SECTION_EXAMPLES ? EXD_EXAMPLES_STRUCT
                                                          : EXD_SEQUENCE_STRUCT);
    } else {
        exd_anomalies_add(summary->anomalies, anomaly, "the schema does not have it");
    }
}

static void report_type(const key_summary *summary, const exd_violation *violation) {
    exd_anomalies_add(summary->anomalies, anomaly_of(summary, EXD_ANOMALY_TYPE_MISMATCH, violation),
                      "found %s; expected %s", exd_stored_name(violation->found.type),
                      exd_stored_name(summary->rule->type));
}

static void report_step_count(const key_summary *summary, const exd_violation *violation) {
    exd_anomalies_add(summary->anomalies, anomaly_of(summary, EXD_ANOMALY_VALUE_COUNT, violation),
                      "found %s; expected %s", count_text(violation->found.steps, "step").text,
                      exd_bounds_text(summary->rule->steps).text);
}

static void report_value_count(const key_summary *summary, const exd_violation *violation) {
    exd_anomalies_add(summary->anomalies, anomaly_of(summary, EXD_ANOMALY_VALUE_COUNT, violation),
                      "found %s; expected %s", count_text(violation->found.values, "value").text,
                      exd_bounds_text(summary->rule->values).text);
}

static void report_shape(const key_summary *summary, const exd_violation *violation) {
    const exd_feature_extent found = violation->found;
    const bool is_list = summary->rule->section == EXD_SECTION_FEATURE_LISTS;
    exd_anomalies_add(
        summary->anomalies, anomaly_of(summary, EXD_ANOMALY_SHAPE_MISMATCH, violation),
        "found %s%s%s; its shape has %s", is_list ? count_text(found.steps, "step").text : "",
        is_list ? " of " : "",
        found.values < 0 ? "unequal or missing values" : count_text(found.values, "value").text,
        exd_count_text(summary->rule->shape_size, "value").text);
}

static void report_image_size(const key_summary *summary, const exd_violation *violation) {
    exd_anomaly anomaly = anomaly_of(summary, EXD_ANOMALY_OUT_OF_DOMAIN, violation);
    anomaly.is_of_image_size = true;
    exd_anomalies_add(
        summary->anomalies, anomaly, "found an image of %s; max_image_byte_size is %" PRId64,
        count_text(violation->found.values, "byte").text, summary->rule->max_image_bytes);
}

static void report_domain(const key_summary *summary, const exd_violation *violation) {
    const exd_rule *rule = summary->rule;
    const exd_unexpected_values *unexpected = summary->key->unexpected;
    exd_short_text mass = {""};
    if (rule->min_domain_mass < 1) {
        const uint64_t total = summary->profile->counters.string_sizes.count;
        if (!is_below_fraction(total - unexpected->count, total, rule->min_domain_mass)) return;
        exd_snprintf(mass.text, sizeof mass.text, "; %g are inside, and %s is %.15g",
                     (double)(total - unexpected->count) / (double)total,
                     rule->domain->kind == EXD_IMAGE_DOMAIN ? "minimum_supported_image_fraction"
                                                            : "min_domain_mass",
                     rule->min_domain_mass);
    }
    char shown[EXD_SHOWN_UNEXPECTED * (sizeof(exd_short_text) + 2)] = "", *end = shown;
    for (size_t i = 0; i < unexpected->shown_count; i++)
        end = stpcpy(stpcpy(end, i > 0 ? ", " : ""), unexpected->shown[i].text);
    exd_anomalies_add(summary->anomalies, anomaly_of(summary, EXD_ANOMALY_OUT_OF_DOMAIN, violation),
                      "%s outside %s%s %s%s", exd_count_text(unexpected->count, "value").text,
                      exd_domain_text(rule->domain).text,
                      unexpected->shown_count == EXD_SHOWN_UNEXPECTED ? ", such as" : ":", shown,
                      mass.text);
}

static void report_violations(const key_summary *summary) {
    static void (*const judges[EXD_VIOLATION_KIND_COUNT])(const key_summary *,
                                                          const exd_violation *) = {
        [EXD_UNEXPECTED_KEY] = report_unexpected,   [EXD_WRONG_TYPE] = report_type,
        [EXD_WRONG_STEP_COUNT] = report_step_count, [EXD_WRONG_VALUE_COUNT] = report_value_count,
        [EXD_WRONG_SHAPE] = report_shape,           [EXD_IMAGE_TOO_LARGE] = report_image_size,
        [EXD_OUTSIDE_DOMAIN] = report_domain,
    };
    for (size_t i = 0; i < EXD_VIOLATION_KIND_COUNT; i++)
        if (summary->key->violations[i]) judges[i](summary, summary->key->violations[i]);
}

/* ---- The run ---- */

static void report_rule(exd_anomalies *anomalies, const exd_evidence *evidence,
                        const exd_profile *profile, const exd_rule *rule) {
    const exd_key_evidence *key = exd_evidence_find(evidence, rule->section, rule->key);
    const exd_key_evidence absent = {.key = rule->key,
                                     .section = rule->section,
                                     .rule = rule,
                                     .first_absence =
                                         evidence->sections[rule->section].first_holder};
    const key_summary summary = {.anomalies = anomalies,
                                 .evidence = evidence,
                                 .rule = rule,
                                 .key = key ? key : &absent,
                                 .profile = exd_profile_find(profile, rule->section, rule->key)};
    if (rule->status == EXD_RULE_ACTIVE) report_presence(&summary);
    report_violations(&summary);
}

static void report_list_sizes(exd_anomalies *anomalies, const exd_evidence *evidence) {
    const exd_violation *violation = evidence->wrong_list_size;
    if (!violation) return;
    const exd_anomaly anomaly = {.code = EXD_ANOMALY_VALUE_COUNT,
                                 .key = EXD_BYTES(EXD_EXAMPLES_STRUCT),
                                 .section = EXD_SECTION_FEATURES,
                                 .count = violation->records,
                                 .first = violation->first};
    exd_anomalies_add(anomalies, anomaly, "found %s; expected %s",
                      count_text(violation->found.values, "example").text,
                      exd_bounds_text(evidence->rules->list_sizes).text);
}

void exd_anomalies_add_evidence(exd_anomalies *anomalies, const exd_evidence *evidence,
                                const exd_profile *profile) {
    report_list_sizes(anomalies, evidence);
    for (size_t i = 0; i < EXD_SECTION_COUNT; i++) {
        const struct exd_rule_table *table = &evidence->rules->tables[i];
        for (size_t j = 0; j < table->keys.count; j++)
            report_rule(anomalies, evidence, profile, &table->rules[j]);
    }
    for (size_t i = 0; i < profile->key_count; i++) {
        const exd_key_profile *seen = profile->keys[i];
        const exd_key_evidence *key = exd_evidence_find(evidence, seen->section, seen->key);
        if (key->rule) continue;
        report_unexpected(&(key_summary){.anomalies = anomalies,
                                         .evidence = evidence,
                                         .rule = NULL,
                                         .key = key,
                                         .profile = seen},
                          key->violations[EXD_UNEXPECTED_KEY]);
    }
}
