/* Nothing is guessed: no type, and no default for a key that some records lack. */
#include "inspect/propose.h"

#include <stdio.h>

#include "base/text.h"

const char *exd_propose_omission(const exd_key_profile *key) {
    if (exd_counters_has_conflict(&key->counters)) return "it has more than one type";
    if (exd_counters_type(&key->counters) == EXD_NO_KIND) return "no record gives its type";
    if (!exd_name_fits_feature_form(key->key)) return "its key holds NUL or is not UTF-8";
    return NULL;
}

/* A Feature with no kind never fits a shape, and a shape of size 0 is of no use. */
static bool has_fixed_length(const exd_counters *counters) {
    return counters->of_type[EXD_NO_KIND] == 0 && counters->empty == 0 &&
           counters->lengths.min == counters->lengths.max;
}

static exd_feature_kind kind_for(const exd_key_profile *key, bool is_always_present) {
    bool is_fixed = has_fixed_length(&key->counters);
    /* Ragged, since a sparse tensor forgets the empty steps at the end of a record. */
    if (key->section == EXD_SECTION_FEATURE_LISTS)
        return is_fixed ? EXD_FIXED_LEN_SEQUENCE_FEATURE : EXD_RAGGED_FEATURE;
    return is_fixed && is_always_present ? EXD_FIXED_LEN_FEATURE : EXD_VAR_LEN_FEATURE;
}

static bool propose_feature(const exd_key_profile *key, bool is_always_present, exd_arena *arena,
                            exd_feature *feature) {
    exd_span name = exd_arena_copy(arena, key->key);
    int64_t *shape = exd_arena_alloc(arena, 1, sizeof *shape);
    if (!name.data || !shape) return false;
    *feature = (exd_feature){.name = name,
                             .value_key = name,
                             .kind = kind_for(key, is_always_present),
                             .dtype = exd_stored_dtype(exd_counters_type(&key->counters)),
                             .is_sequence = key->section != EXD_SECTION_FEATURES,
                             .is_per_example = key->section == EXD_SECTION_EXAMPLES};
    if (feature->kind == EXD_RAGGED_FEATURE) {
        feature->splits_dtype = EXD_INT64;
    } else if (feature->kind != EXD_VAR_LEN_FEATURE) {
        *shape = key->counters.lengths.max;
        feature->shape = shape;
        feature->rank = *shape == 1 ? 0 : 1;
        feature->allow_missing = !is_always_present;
    }
    return true;
}

exd_error *exd_propose_spec(const exd_profile *profile, exd_spec *spec) {
    spec->form = exd_profile_is_sequence(profile) ? EXD_SEQUENCE_FORM : EXD_FEATURE_FORM;
    if (profile->is_of_ranking_lists) spec->form = EXD_RANKING_FORM;
    spec->features = exd_arena_alloc(&spec->arena, profile->key_count, sizeof *spec->features);
    if (!spec->features) return exd_account_error(spec->arena.account);
    for (size_t i = 0; i < profile->key_count; i++) {
        const exd_key_profile *key = profile->keys[i];
        if (exd_propose_omission(key)) continue;
        if (!propose_feature(key, key->present == exd_profile_holders(profile, key), &spec->arena,
                             &spec->features[spec->feature_count])) {
            return exd_account_error(spec->arena.account);
        }
        spec->feature_count++;
    }
    return NULL;
}

static bool add_keys_of(const exd_feature *feature, exd_keyset *keys) {
    for (size_t i = 0; i < feature->partition_count; i++) {
        const exd_span key = feature->partitions[i].key;
        if (key.data && exd_keyset_add(keys, key) == EXD_NO_KEY) return false;
    }
    return exd_keyset_add(keys, feature->value_key) != EXD_NO_KEY;
}

static exd_error *propose_keys_except(const exd_profile *profile, const exd_keyset *read,
                                      exd_spec *spec) {
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < profile->key_count; i++) {
        const exd_key_profile *key = profile->keys[i];
        if (key->section != EXD_SECTION_FEATURES || exd_propose_omission(key) ||
            exd_keyset_find(read, key->key) != EXD_NO_KEY)
            continue;
        exd_feature feature;
        error = propose_feature(key, key->present == profile->record_count, &spec->arena, &feature)
                    ? exd_spec_add(spec, feature)
                    : exd_account_error(spec->arena.account);
    }
    return error;
}

exd_error *exd_propose_unread_keys(const exd_profile *profile, exd_spec *spec) {
    exd_keyset read = {.account = spec->arena.account};
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < spec->feature_count; i++)
        if (!add_keys_of(&spec->features[i], &read)) error = exd_account_error(read.account);
    if (!error) error = propose_keys_except(profile, &read, spec);
    exd_keyset_clear(&read);
    return error;
}

static exd_error *refuse_dropping(const exd_key_profile *key) {
    exd_location location = EXD_NOWHERE;
    location.key = key->key;
    const bool has_conflict = exd_counters_has_conflict(&key->counters);
    return exd_error_at(
        location, has_conflict ? EXD_TYPE_MISMATCH : EXD_INVALID_SPEC,
        "cannot infer a spec that keeps %s %s: %s; `exampled inspect` shows every key, and "
        "`exampled spec` prints a spec without this one, to edit and give as the spec",
        exd_key_noun(key), exd_quote(key->key).text, exd_propose_omission(key));
}

exd_error *exd_refuse_dropped_keys(const exd_profile *profile) {
    for (size_t i = 0; i < profile->key_count; i++) {
        const exd_key_profile *key = profile->keys[i];
        const bool has_values = key->counters.lengths.count > 0 && key->counters.lengths.max > 0;
        if (has_values && exd_propose_omission(key)) return refuse_dropping(key);
    }
    return NULL;
}

bool exd_prepend_note(exd_spec *spec, const char *text) {
    exd_span copy = exd_arena_copy(&spec->arena, exd_span_of(text));
    exd_note *note = exd_arena_alloc(&spec->arena, 1, sizeof *note);
    if (!copy.data || !note) return false;
    *note = (exd_note){.next = spec->notes, .text = (const char *)copy.data};
    spec->notes = note;
    return true;
}

static bool note_omission(exd_spec *spec, const exd_key_profile *key, const char *omission) {
    char text[2 * sizeof(exd_short_text)];
    snprintf(text, sizeof text, "left out %s %s: %s", exd_key_noun(key), exd_quote(key->key).text,
             omission);
    return exd_prepend_note(spec, text);
}

exd_error *exd_infer_spec(const exd_profile *profile, exd_spec *spec) {
    for (size_t i = profile->key_count; i-- > 0;) {
        const char *omission = exd_propose_omission(profile->keys[i]);
        if (omission && !note_omission(spec, profile->keys[i], omission))
            return exd_account_error(spec->arena.account);
    }
    exd_error *error = exd_propose_spec(profile, spec);
    if (error || spec->feature_count > 0) return error;
    return exd_error_new(EXD_MISSING_FEATURE, "cannot infer a spec from %s with %s",
                         exd_count_text(profile->record_count, "record").text,
                         profile->key_count > 0 ? "every key left out" : "no keys");
}

/* ---- Decoding ---- */

/* Returns why the key's tensors cannot be decoded, or NULL. */
static const char *reason_not_to_decode(const exd_counters *counters) {
    const exd_tensor_summary *tensors = &counters->tensors;
    if (counters->content_types[EXD_CONTENT_TENSOR] < counters->string_sizes.count)
        return "not all of its strings are tensors";
    if (!tensors->dtype || tensors->dtype == EXD_STRING)
        return "its tensors are not of one type of real number";
    if (!tensors->has_shape) return "its tensors differ in rank, or have more than 8 dimensions";
    size_t count = (size_t)counters->lengths.max;
    for (size_t i = 0; i < tensors->rank; i++) {
        if (tensors->shape[i] > 0) {
            count = exd_size_mul(count, (size_t)tensors->shape[i]);
        } else if (i > 0) {
            return "a dimension of its tensors, other than the first, varies or is 0";
        }
    }
    return count > INT64_MAX / EXD_MAX_DTYPE_WIDTH ? "its tensors' shape is too large" : NULL;
}

static exd_error *decode_tensors(const exd_tensor_summary *tensors, exd_arena *arena,
                                 exd_feature *feature) {
    int64_t shape[EXD_MAX_SUMMARY_RANK];
    exd_tensor_summary_shape(tensors, shape);
    if (tensors->rank > 0 && shape[0] == 0) shape[0] = -1;
    const exd_encoding encoding = {
        .format = EXD_FROM_TENSOR, .dtype = tensors->dtype, .rank = tensors->rank, .shape = shape};
    return exd_feature_set_decode(feature, encoding, arena);
}

static bool note_undecoded(exd_spec *spec, const exd_key_profile *key, const char *reason) {
    char text[2 * sizeof(exd_short_text)];
    (void)snprintf(text, sizeof text, "%s %s stays bytes: %s", exd_key_noun(key),
                   exd_quote(key->key).text, reason);
    return exd_prepend_note(spec, text);
}

exd_error *exd_propose_decoding(const exd_profile *profile, exd_spec *spec) {
    exd_feature *feature = spec->features + spec->feature_count;
    for (size_t i = profile->key_count; i-- > 0;) {
        const exd_key_profile *key = profile->keys[i];
        if (exd_propose_omission(key)) continue;
        feature--;
        if (!key->counters.tensors.has_any) continue;
        const char *reason = reason_not_to_decode(&key->counters);
        if (reason && !note_undecoded(spec, key, reason))
            return exd_account_error(spec->arena.account);
        exd_error *error =
            reason ? NULL : decode_tensors(&key->counters.tensors, &spec->arena, feature);
        if (error) return error;
    }
    return NULL;
}
