#include "decode/explain.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/size.h"
#include "base/text.h"
#include "wire/kind.h"

static bool is_text(exd_span bytes) {
    bytes.size = exd_size_min(bytes.size, 256);
    for (size_t i = 0; i < bytes.size; i++) {
        const uint8_t byte = bytes.data[i];
        if ((byte < ' ' || byte > '~') && byte != '\n' && byte != '\r' && byte != '\t')
            return false;
    }
    return bytes.size >= 8;
}

const char *exd_guess_at_bytes(exd_span record) {
    enum { TFRECORD_FRAMING = 16 };
    if (is_text(record)) {
        return record.data[0] == '{' ? "; it looks like JSON, not binary protobuf"
                                     : "; it looks like text: is it base64, or encoded twice?";
    }
    if (exd_span_starts_with(record, exd_span_of("\x1f\x8b\x08")))
        return "; it looks like gzip data: send a compressed file whole, as a TFRecord file";
    if (record.size > TFRECORD_FRAMING &&
        exd_load64(record.data) - 1 < record.size - TFRECORD_FRAMING)
        return "; it looks like a TFRecord file: send it as one, not as a record";
    return "";
}

exd_short_text exd_guess_of_kind(exd_record_kind kind) {
    exd_short_text string;
    (void)snprintf(string.text, sizeof string.text, "; it looks like %s", exd_words_for(kind)->one);
    return string;
}

exd_short_text exd_guess_at_content(exd_span record) {
    const exd_record_kind kind = exd_record_kind_of(record);
    if (kind != EXD_RECORD_BYTES && kind != EXD_RECORD_UNCLEAR) return exd_guess_of_kind(kind);
    exd_short_text string;
    (void)snprintf(string.text, sizeof string.text, "%s", exd_guess_at_bytes(record));
    return string;
}

const char *exd_advice_for(exd_record_kind kind) {
    if (kind != EXD_RECORD_RANKING_LIST) return "";
    return "; ranking lists need a spec with context_features and example_features";
}

exd_error *exd_explain_framing(bool is_sequence, exd_location location, exd_span record,
                               exd_wire_fault damage) {
    const exd_record_kind kind = exd_record_kind_of(record);
    return exd_error_at(location, EXD_MALFORMED_RECORD, "not a valid %s (%s): %s%s%s",
                        is_sequence ? "SequenceExample" : "Example",
                        exd_count_text(record.size, "byte").text, exd_wire_fault_text(damage),
                        kind == EXD_RECORD_EXAMPLE ? "" : exd_guess_at_content(record).text,
                        exd_advice_for(kind));
}

exd_error *exd_explain_list_framing(exd_location location, exd_span record, exd_wire_fault damage) {
    return exd_error_at(location, EXD_MALFORMED_RECORD,
                        "not a valid ExampleListWithContext (%s): %s%s",
                        exd_count_text(record.size, "byte").text, exd_wire_fault_text(damage),
                        exd_guess_at_bytes(record));
}

exd_error *exd_explain_no_list(exd_location location) {
    return exd_error_at(
        location, EXD_MALFORMED_RECORD,
        "not a ranking list, which a spec with example_features reads; it looks like an Example");
}

exd_location exd_location_of_walk(exd_location location, const exd_walk *walk) {
    if (!walk->is_in_part) return location;
    const bool is_context = walk->section == EXD_SECTION_FEATURES;
    location.example = is_context ? EXD_IN_CONTEXT : (int64_t)walk->example_count - 1;
    return location;
}

exd_error *exd_explain_walk(exd_location location, exd_span record, const exd_walk *walk) {
    if (walk->is_ranking_list && !walk->is_in_part)
        return exd_explain_list_framing(location, record, walk->fault);
    return exd_explain_framing(walk->section == EXD_SECTION_FEATURE_LISTS,
                               exd_location_of_walk(location, walk), walk->message, walk->fault);
}

static bool has_key(exd_span record, exd_map map, exd_span key) {
    exd_pieces entries = exd_entries_of(record, map);
    for (exd_entry entry; exd_entries_next(&entries, &entry);) {
        if (exd_span_equal(entry.key, key)) return true;
    }
    return false;
}

/* The record's keys that the spec does not read, and the one that is most like the slot's. */
typedef struct other_keys {
    exd_key_list list;
    exd_nearest nearest;
} other_keys;

static other_keys other_keys_of(const exd_plan *plan, exd_span record, const exd_slot *slot) {
    const bool is_list = slot->layout == EXD_LAYOUT_STEPS;
    const exd_keyset *known = is_list ? &plan->lists.set : &plan->features.set;
    other_keys others = {.nearest.wanted = slot->key};
    exd_pieces entries = exd_entries_of(record, is_list ? EXD_FEATURE_LISTS : EXD_FEATURES);
    for (exd_entry entry; exd_entries_next(&entries, &entry);) {
        if (exd_keyset_find(known, entry.key) != EXD_NO_KEY) continue;
        exd_key_list_add(&others.list, entry.key);
        exd_nearest_offer(&others.nearest, entry.key);
    }
    return others;
}

static exd_error *explain_missing(const exd_plan *plan, exd_location location, exd_span record,
                                  const exd_slot *slot) {
    const bool is_list = slot->layout == EXD_LAYOUT_STEPS;
    const exd_short_text key = exd_quote(slot->key);
    if (has_key(record, is_list ? EXD_FEATURES : EXD_FEATURE_LISTS, slot->key)) {
        const char *advice = is_list ? "a plain feature; list it under context_features"
                             : plan->spec.form == EXD_SEQUENCE_FORM
                                 ? "a feature list; list it under sequence_features"
                                 : "a feature list: these are SequenceExamples, so use a spec with "
                                   "context_features and sequence_features";
        return exd_error_at(location, EXD_MISSING_FEATURE,
                            "%s %s is missing, but the record has it as %s",
                            is_list ? "feature list" : "feature", key.text, advice);
    }
    if (!is_list && has_key(record, EXD_FEATURES, slot->key)) {
        return exd_error_at(location, EXD_MISSING_FEATURE,
                            "feature %s has no kind, which counts as missing; give it a default "
                            "in the spec",
                            key.text);
    }
    const char *noun = is_list ? "feature list" : "feature";
    const exd_record_kind kind = exd_record_kind_of(record);
    if (kind != EXD_RECORD_EXAMPLE && kind != EXD_RECORD_UNCLEAR) {
        return exd_error_at(location, EXD_MISSING_FEATURE,
                            "%s %s is missing, and the record is not an Example%s%s", noun,
                            key.text, exd_guess_of_kind(kind).text, exd_advice_for(kind));
    }
    const other_keys others = other_keys_of(plan, record, slot);
    if (others.nearest.best.data) {
        return exd_error_at(location, EXD_MISSING_FEATURE, "%s %s is missing; did you mean %s?",
                            noun, key.text, exd_quote(others.nearest.best).text);
    }
    return exd_error_at(location, EXD_MISSING_FEATURE, "%s %s is missing; %s%s%s", noun, key.text,
                        is_list ? "set allow_missing to read it as having no steps"
                                : "give it a default in the spec to make it optional",
                        others.list.count > 0 ? ", or read a key that the record has: " : "",
                        exd_key_list_text(&others.list).text);
}

/* "[4]" or "[-1, 2]". */
static exd_short_text shape_text(const exd_slot *slot) {
    const exd_feature *feature = slot->feature;
    const size_t first = slot->layout == EXD_LAYOUT_LIST;
    int64_t shape[1 + EXD_MAX_RANK] = {-1};
    for (size_t i = 0; i < feature->rank; i++) shape[first + i] = feature->shape[i];
    return exd_shape_text(shape, first + feature->rank);
}

static const char *why_no_default(const exd_slot *slot, const exd_fill_fault *fault) {
    if (slot->layout != EXD_LAYOUT_FIXED || slot->is_required || fault->found_count > 0) return "";
    if (fault->found_type)
        return "; the default applies only to a missing feature, and an empty list is present "
               "(read it as variable-length to allow that)";
    return "; in the context of a SequenceExample, a feature with no kind does not take the "
           "default";
}

static exd_error *explain_length(exd_location location, const exd_slot *slot, size_t steps) {
    return exd_error_at(location, EXD_SHAPE_MISMATCH,
                        "%s %s has %zu steps, but pad_to is %" PRId64
                        "; raise it, or set \"truncate\": true",
                        slot->feature->is_sequence ? "feature list" : "feature",
                        exd_quote(slot->key).text, steps, slot->feature->pad_to);
}

static exd_error *explain_conversion(exd_location location, const exd_slot *slot,
                                     const char *subject, const exd_fill_fault *fault) {
    const bool is_one_string = slot->layout != EXD_LAYOUT_LIST && slot->width == 1;
    char string[48] = "";
    if (slot->type == EXD_STORED_STRING && !is_one_string)
        (void)snprintf(string, sizeof string, "string %zu of ", fault->found_count);
    const char *limit = fault->is_out_of_bytes
                            ? ", for which max_output_bytes leaves no room in the record's outputs"
                            : "";
    return exd_error_at(location, fault->code, "%s%s %s%s", string, subject, fault->reason, limit);
}

exd_error *exd_explain_fill(const exd_plan *plan, exd_location location, exd_span record,
                            const exd_slot *slot, const exd_fill_fault *fault) {
    location.key = slot->key;
    if (fault->code == EXD_MISSING_FEATURE) return explain_missing(plan, location, record, slot);
    if (fault->found_steps) return explain_length(location, slot, fault->found_steps);

    char subject[sizeof(exd_short_text) + 48];
    if (slot->layout == EXD_LAYOUT_STEPS) {
        (void)snprintf(subject, sizeof subject, "step %zu of feature list %s", fault->step,
                       exd_quote(slot->key).text);
    } else {
        (void)snprintf(subject, sizeof subject, "feature %s", exd_quote(slot->key).text);
    }
    if (fault->reason) return explain_conversion(location, slot, subject, fault);
    if (fault->code == EXD_MALFORMED_RECORD) {
        return exd_error_at(location, fault->code, "%s is damaged: %s", subject,
                            exd_wire_fault_text(fault->damage));
    }
    if (fault->code == EXD_TYPE_MISMATCH) {
        return exd_error_at(location, fault->code,
                            "%s holds %s values, but the spec reads it as %s", subject,
                            exd_stored_name(fault->found_type), exd_stored_name(slot->type));
    }
    return exd_error_at(location, fault->code, "%s has %s, but shape %s needs %s%zu%s", subject,
                        exd_count_text(fault->found_count, "value").text, shape_text(slot).text,
                        slot->layout == EXD_LAYOUT_LIST ? "a multiple of " : "", slot->width,
                        why_no_default(slot, fault));
}

exd_error *exd_explain_binary(exd_location location, const exd_slot *slot) {
    location.key = slot->key;
    return exd_error_at(location, EXD_TYPE_MISMATCH,
                        "feature %s holds bytes that are not UTF-8, but strings=utf8 needs text; "
                        "use strings=binary",
                        exd_quote(location.key).text);
}
