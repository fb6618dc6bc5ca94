#include "ui/query.h"

#include "base/text.h"
#include "data/dtype.h"
#include "decode/probe.h"

#define ENOUGH_JSON_BYTES (4 * EXD_MIB)

static bool is_wanted(const exd_query *self, int64_t record) {
    return !self->is_done && (size_t)record >= self->options.from &&
           (size_t)record < self->options.to;
}

/* ---- The records themselves ---- */

static exd_error *add_records(exd_query *self, const exd_records *records) {
    for (size_t i = 0; i < records->count; i++) {
        if (!is_wanted(self, exd_record_number(records, i))) continue;
        exd_json_put_record(&self->json, records, i, self->options.detail);
        self->is_done = ++self->count == EXD_MOST_QUERY_RESULTS ||
                        exd_rope_written(self->json.rope) >= ENOUGH_JSON_BYTES;
    }
    return exd_rope_finish(self->json.rope);
}

/* ---- The records that have a fault ---- */

static void note_found(exd_query *self, int64_t record) {
    const bool is_repeat =
        self->count > 0 && self->found[(self->count - 1) % EXD_MOST_QUERY_RESULTS] == record;
    if (is_repeat || !is_wanted(self, record)) return;
    self->found[self->count++ % EXD_MOST_QUERY_RESULTS] = record;
    self->is_done = self->count == EXD_MOST_QUERY_RESULTS && !self->options.wants_last;
}

static bool is_wanted_key(const exd_query *self, exd_span key) {
    const exd_span wanted = self->options.key;
    return key.data && wanted.data ? exd_span_equal(key, wanted) : !key.data && !wanted.data;
}

static exd_error *visit_anomaly(void *query, const exd_record_fault *fault) {
    exd_query *self = query;
    if (fault->code == self->anomaly.code && is_wanted_key(self, fault->key) &&
        fault->section == self->options.section)
        note_found(self, fault->record.record);
    return NULL;
}

static exd_error *find_anomalies(exd_query *self, const exd_records *records) {
    return exd_fault_finder_add(self->finder, records, self->options.file_kind);
}

static exd_error *visit_violation(void *query, const exd_error *fault) {
    exd_query *self = query;
    if (exd_span_is(self->options.code, exd_code_name(fault->code)) &&
        is_wanted_key(self, fault->location.key))
        note_found(self, fault->location.record);
    return NULL;
}

static exd_error *find_violations(exd_query *self, const exd_records *records) {
    return exd_find_faults(self->options.plan, records, &self->options.decode, self->account,
                           visit_violation, self);
}

static bool has_type(exd_value value, exd_key_section section, exd_stored_type type) {
    if (section != EXD_SECTION_FEATURE_LISTS) return exd_segments_of(value).type == type;
    exd_pieces steps = exd_steps_of(value);
    for (exd_value step; exd_steps_next(&steps, &step);)
        if (exd_segments_of(step).type == type) return true;
    return false;
}

/* Of the entries with one key in a record, or in one of its examples, the last counts. */
static bool record_has_type(const exd_query *self, exd_span record) {
    const exd_key_section section = self->options.section;
    exd_walk walk = exd_walk_of(record, self->options.file_kind == EXD_RECORD_RANKING_LIST);
    bool is_found = false;
    size_t example = 0;
    for (exd_entry entry; exd_walk_next(&walk, &entry);) {
        if (walk.section != section || !exd_span_equal(entry.key, self->options.key)) continue;
        if (is_found && section == EXD_SECTION_EXAMPLES && walk.example_count != example) break;
        example = walk.example_count;
        is_found = has_type(entry.value, section, self->type);
    }
    return is_found;
}

static exd_error *find_types(exd_query *self, const exd_records *records) {
    for (size_t i = 0; i < records->count; i++)
        if (record_has_type(self, records->spans[i]))
            note_found(self, exd_record_number(records, i));
    return NULL;
}

/* ---- The query ---- */

static exd_error *start_finder(exd_query *self, exd_anomaly_code code) {
    const exd_query_options *options = &self->options;
    self->add = find_anomalies;
    self->anomaly =
        (exd_anomaly){.code = code,
                      .key = options->key,
                      .section = options->section,
                      .is_of_image_size = exd_span_is(options->code, EXD_IMAGE_SIZE_SEARCH)};
    /* A type_mismatch with no key is a file that the rules were not applied to. */
    const bool is_other_file = code == EXD_ANOMALY_TYPE_MISMATCH && !options->key.data;
    const exd_fault_options finding = {
        .rules = code == EXD_ANOMALY_DAMAGE ? NULL : options->rules,
        .anomalies = &self->anomaly,
        .anomaly_count = 1,
        .is_of_ranking_lists = options->file_kind == EXD_RECORD_RANKING_LIST && !is_other_file,
        .limits_pixels = options->decode.limits_pixels,
        .account = self->account,
        .visit = visit_anomaly,
        .context = self};
    return exd_fault_finder_new(&finding, &self->finder);
}

static exd_error *choose_search(exd_query *self) {
    const exd_query_options *options = &self->options;
    if (options->rules && exd_span_is(options->code, EXD_IMAGE_SIZE_SEARCH))
        return start_finder(self, EXD_ANOMALY_OUT_OF_DOMAIN);
    for (exd_anomaly_code code = 0; code <= EXD_ANOMALY_DAMAGE; code++) {
        if (exd_span_is(options->code, exd_anomaly_code_name(code)) &&
            (options->rules || code == EXD_ANOMALY_DAMAGE))
            return start_finder(self, code);
    }
    self->add = find_types;
    for (self->type = EXD_STORED_INT64; self->type <= EXD_STORED_STRING; self->type++)
        if (options->key.data && exd_span_is(options->code, exd_stored_name(self->type)))
            return NULL;
    self->add = find_violations;
    if (options->plan && !options->rules) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST, "the code %s is not one that this report can have",
                         exd_quote(options->code).text);
}

exd_error *exd_query_init(exd_query *query, const exd_query_options *options, exd_account *account,
                          exd_rope *out) {
    *query = (exd_query){.options = *options,
                         .is_done = options->from >= options->to,
                         .account = account,
                         .json.rope = out,
                         .add = add_records};
    exd_json_begin_object(&query->json);
    exd_json_member(&query->json, "records");
    exd_json_begin_array(&query->json);
    return options->code.data ? choose_search(query) : NULL;
}

void exd_query_narrow(exd_query *query, size_t from, size_t to) {
    exd_query_options *options = &query->options;
    options->from = exd_size_max(options->from, from);
    options->to = exd_size_min(options->to, to);
    query->is_done = options->from >= options->to;
}

exd_error *exd_query_add(exd_query *query, const exd_records *records) {
    if (query->is_done || records->count == 0) return NULL;
    const size_t end = (size_t)exd_record_number(records, records->count - 1) + 1;
    exd_error *error = end > query->options.from ? query->add(query, records) : NULL;
    query->is_done |= end >= query->options.to;
    return error;
}

exd_error *exd_query_finish(exd_query *query) {
    if (query->options.code.data) {
        const size_t kept = exd_size_min(query->count, EXD_MOST_QUERY_RESULTS);
        for (size_t i = query->count - kept; i < query->count; i++)
            exd_json_put_integer(&query->json, query->found[i % EXD_MOST_QUERY_RESULTS]);
    }
    exd_json_end_array(&query->json);
    exd_json_end_object(&query->json);
    return exd_json_finish(&query->json);
}

void exd_query_clear(exd_query *query) {
    exd_fault_finder_free(query->finder);
    query->finder = NULL;
}
