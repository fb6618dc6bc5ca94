#include "validate/read_unchecked.h"

#include "base/compiler.h"
#include "import/common/message.h"

static const char unsupported[] = "exampled has no such check";

typedef struct constraint {
    const char *name;
    bool is_given;
} constraint;

static exd_error *note_given(exd_rules *rules, const exd_rule *rule, const constraint *constraints,
                             size_t count, const char *reason) {
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < count; i++) {
        if (constraints[i].is_given)
            error = exd_note_unchecked(&rules->unchecked, rule, constraints[i].name, reason);
    }
    return error;
}

/* Notes the unknown fields of a binary schema. The text parser notes those of a text schema. */
static exd_error *note_unknown(exd_rules *rules, const exd_rule *rule,
                               const ProtobufCMessage *message) {
    if (message->n_unknown_fields == 0) return NULL;
    return exd_note_unchecked(&rules->unchecked, rule, "unknown field",
                              "the schema is of a newer TFMD");
}

static exd_error *note_comparator(exd_rules *rules, const exd_rule *rule,
                                  const Tfmd__Comparator *comparator) {
    if (!comparator) return NULL;
    const Tfmd__JensenShannon *divergence = comparator->jensen_shannon_divergence;
    const constraint idle[] = {
        {.name = "infinity_norm",
         .is_given = comparator->infinity_norm && !comparator->infinity_norm->has_threshold},
        {.name = "jensen_shannon_divergence", .is_given = divergence && !divergence->has_threshold},
    };
    exd_error *error = note_given(rules, rule, idle, EXD_COUNT_OF(idle), "it has no threshold");
    if (!error) error = note_unknown(rules, rule, &comparator->base);
    if (!error && comparator->normalized_abs_difference)
        error =
            exd_note_unchecked(&rules->unchecked, rule, "normalized_abs_difference", unsupported);
    if (error || !divergence || !divergence->source) return error;
    return exd_note_unchecked(&rules->unchecked, rule, "jensen_shannon_divergence.source",
                              "numbers are always bucketed by their quantiles");
}

exd_error *exd_note_unchecked_of_feature(exd_rules *rules, const exd_rule *rule,
                                         const Tfmd__Feature *feature) {
    const constraint constraints[] = {
        {.name = "group_presence", .is_given = feature->group_presence},
        {.name = "unique_constraints", .is_given = feature->unique_constraints},
        {.name = "natural_language_domain", .is_given = feature->natural_language_domain},
        {.name = "audio_domain", .is_given = feature->audio_domain},
        {.name = "video_domain", .is_given = feature->video_domain},
        {.name = "content_chunk_domain", .is_given = feature->content_chunk_domain},
        {.name = "mid_domain", .is_given = feature->mid_domain},
        {.name = "url_domain", .is_given = feature->url_domain},
        {.name = "time_domain", .is_given = feature->time_domain},
        {.name = "time_of_day_domain", .is_given = feature->time_of_day_domain},
    };
    exd_error *error = note_given(rules, rule, constraints, EXD_COUNT_OF(constraints), unsupported);
    if (!error) error = note_comparator(rules, rule, feature->drift_comparator);
    if (!error) error = note_comparator(rules, rule, feature->skew_comparator);
    return error ? error : note_unknown(rules, rule, &feature->base);
}

exd_error *exd_note_unchecked_of_struct(exd_rules *rules, const exd_rule *rule,
                                        const Tfmd__Feature *lists) {
    const constraint constraints[] = {
        {.name = "drift_comparator", .is_given = lists->drift_comparator},
        {.name = "skew_comparator", .is_given = lists->skew_comparator},
        {.name = "distribution_constraints", .is_given = lists->distribution_constraints},
        {.name = "unique_constraints", .is_given = lists->unique_constraints},
    };
    return note_given(rules, rule, constraints, EXD_COUNT_OF(constraints),
                      "a STRUCT has no values; give it to a feature inside");
}

static exd_error *note_dataset(exd_rules *rules, const Tfmd__DatasetConstraints *dataset) {
    if (!dataset) return NULL;
    const constraint constraints[] = {
        {.name = "num_examples_drift_comparator",
         .is_given = dataset->num_examples_drift_comparator},
        {.name = "num_examples_version_comparator",
         .is_given = dataset->num_examples_version_comparator},
        {.name = "min_examples_count", .is_given = dataset->has_min_examples_count},
        {.name = "max_examples_count", .is_given = dataset->has_max_examples_count},
    };
    return note_given(rules, NULL, constraints, EXD_COUNT_OF(constraints), unsupported);
}

static exd_error *note_composite(exd_rules *rules, ProtobufCBinaryData name, const char *kind) {
    return exd_note_unchecked(&rules->unchecked, &(exd_rule){.key = exd_message_bytes(name)}, kind,
                              "its columns are checked one by one, but not against each other");
}

static exd_error *note_sparse(exd_rules *rules, Tfmd__SparseFeature **sparse, size_t count) {
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < count; i++)
        error = note_composite(rules, sparse[i]->name, "sparse_feature");
    return error;
}

exd_error *exd_note_unchecked_of_schema(exd_rules *rules, const Tfmd__Schema *schema) {
    exd_error *error = note_sparse(rules, schema->sparse_feature, schema->n_sparse_feature);
    for (size_t i = 0; !error && i < schema->n_feature; i++) {
        const Tfmd__StructDomain *members = schema->feature[i]->struct_domain;
        if (members) error = note_sparse(rules, members->sparse_feature, members->n_sparse_feature);
    }
    for (size_t i = 0; !error && i < schema->n_weighted_feature; i++)
        error = note_composite(rules, schema->weighted_feature[i]->name, "weighted_feature");
    if (!error) error = note_dataset(rules, schema->dataset_constraints);
    return error ? error : note_unknown(rules, NULL, &schema->base);
}
