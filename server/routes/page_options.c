#include "server/routes/page_options.h"

/* The sum of two such numbers fits in an int64_t. */
#define MOST_NUMBER ((size_t)1 << 61)

typedef struct option_reader {
    const char *const *known;
    unsigned given; /* A bit for each of those. */
    exd_page_options *options;
} option_reader;

static exd_error *bad_value(exd_span name, exd_span value, const char *expected) {
    return exd_error_new(EXD_INVALID_REQUEST, "the option %s must be %s, not %s",
                         exd_quote(name).text, expected, exd_quote(value).text);
}

static exd_error *read_number(exd_span name, exd_span value, size_t *out) {
    *out = exd_whole_number(value);
    return *out <= MOST_NUMBER ? NULL : bad_value(name, value, "a whole number");
}

static exd_error *read_boolean(exd_span name, exd_span value, bool *out) {
    *out = exd_span_is(value, "true") || exd_span_is(value, "1");
    return *out || exd_span_is(value, "false") ? NULL : bad_value(name, value, "true or false");
}

static exd_error *read_detail(exd_span name, exd_span value, exd_record_detail *out) {
    bool is_brief;
    exd_error *error = read_boolean(name, value, &is_brief);
    *out = is_brief ? EXD_RECORD_BRIEF : EXD_RECORD_WHOLE;
    return error;
}

static exd_error *read_section(exd_span name, exd_span value, exd_key_section *out) {
    for (*out = 0; *out < (int)EXD_SECTION_COUNT; ++*out)
        if (exd_span_is(value, exd_section_name(*out))) return NULL;
    return bad_value(name, value, "features, feature_lists or example_features");
}

static exd_error *read_kind(exd_span name, exd_span value, exd_record_kind *out) {
    const size_t kind = exd_whole_number(value);
    if (kind >= EXD_RECORD_UNCLEAR) return bad_value(name, value, "the kind of a report's file");
    *out = (exd_record_kind)kind;
    return NULL;
}

static exd_error *set_known_option(exd_page_options *options, exd_span name, exd_span value) {
    exd_query_options *query = &options->query;
    if (exd_span_is(name, "baseline_files"))
        return read_number(name, value, &options->baseline_files);
    if (exd_span_is(name, "file")) return read_number(name, value, &options->file);
    if (exd_span_is(name, "start")) return read_number(name, value, &options->start);
    if (exd_span_is(name, "offset")) return read_number(name, value, &options->offset);
    if (exd_span_is(name, "from")) return read_number(name, value, &query->from);
    if (exd_span_is(name, "to")) return read_number(name, value, &query->to);
    if (exd_span_is(name, "brief")) return read_detail(name, value, &query->detail);
    if (exd_span_is(name, "last")) return read_boolean(name, value, &query->wants_last);
    if (exd_span_is(name, "section")) return read_section(name, value, &query->section);
    if (exd_span_is(name, "kind")) return read_kind(name, value, &query->file_kind);
    if (exd_span_is(name, "spec")) options->spec = value;
    if (exd_span_is(name, "code")) query->code = value;
    if (exd_span_is(name, "key")) query->key = value;
    return NULL;
}

static exd_error *set_option(void *context, exd_span name, exd_span value) {
    option_reader *reader = context;
    size_t number = 0;
    while (reader->known[number] && !exd_span_is(name, reader->known[number])) number++;
    if (!reader->known[number])
        return exd_error_new(EXD_INVALID_REQUEST, "unknown option %s", exd_quote(name).text);
    if (reader->given & 1U << number)
        return exd_error_new(EXD_INVALID_REQUEST, "the option %s is repeated",
                             exd_quote(name).text);
    reader->given |= 1U << number;
    return set_known_option(reader->options, name, value);
}

exd_error *exd_page_options_read(const exd_request *request, const char *const *known,
                                 exd_page_options *out) {
    *out = (exd_page_options){.query.decode = request->service->job_defaults.decode};
    exd_error *error = exd_head_read_query(&request->head, set_option,
                                           &(option_reader){.known = known, .options = out});
    if (error || out->query.code.data || !exd_is_among("code", known)) return error;
    return exd_error_new(EXD_INVALID_REQUEST, "add ?code=CODE, the fault to find");
}
