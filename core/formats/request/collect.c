#include "formats/request/collect.h"

#include "base/text.h"

void exd_input_begin(exd_input *input) {
    if (input->consumed + input->listed == 0) exd_record_list_init(&input->list, input->account);
}

void exd_input_clear(exd_input *input) {
    exd_record_list_clear(&input->list);
    exd_arena_clear(&input->made);
    *input = (exd_input){.account = input->account};
}

static exd_error *check_record_limit(const exd_span_array *spans, const exd_input_limits *limits) {
    if (exd_array_count(spans) < limits->max_records) return NULL;
    return exd_error_new(EXD_LIMIT_EXCEEDED,
                         "the request has more than %s; send smaller batches or raise max_records",
                         exd_count_text(limits->max_records, "record").text);
}

exd_error *exd_input_add(exd_input *input, exd_span record, const exd_input_limits *limits) {
    exd_error *error = check_record_limit(&input->list.spans, limits);
    return error ? error : exd_record_list_add(&input->list, record, NULL);
}

exd_error *exd_input_add_name(exd_input *input, exd_span name, const exd_input_limits *limits) {
    exd_error *error = check_record_limit(&input->list.names, limits);
    if (error || exd_array_push(&input->list.names, name)) return error;
    return exd_account_error(input->account);
}

exd_error *exd_input_add_damage(exd_input *input, exd_error *damage,
                                const exd_input_limits *limits) {
    exd_error *error = check_record_limit(&input->list.spans, limits);
    return error ? exd_error_first(error, damage)
                 : exd_record_list_add_damage(&input->list, damage, NULL);
}

exd_error *exd_input_add_frame(exd_input *input, const exd_frame *frame,
                               const exd_input_limits *limits) {
    exd_error *error = check_record_limit(&input->list.spans, limits);
    return error ? exd_error_first(error, frame->damage)
                 : exd_record_list_add_frame(&input->list, frame);
}

exd_error *exd_input_set_spec(exd_input *input, exd_span json, const exd_input_limits *limits) {
    if (json.size > limits->max_spec_bytes) {
        return exd_error_new(EXD_LIMIT_EXCEEDED, "the spec has %s, and max_spec_bytes is %s",
                             exd_bytes_text(json.size).text,
                             exd_bytes_text(limits->max_spec_bytes).text);
    }
    input->spec_json = json;
    return NULL;
}

exd_error *exd_input_finish(exd_input *input) {
    size_t count = exd_input_count(input), names = exd_array_count(&input->list.names);
    if (names != 0 && names != count) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "the request has %s for %s; give one name for each record, or none",
                             exd_count_text(names, "name").text,
                             exd_count_text(count, "record").text);
    }
    input->records = exd_record_list_view(&input->list);
    input->records.is_scalar = input->is_scalar;
    return NULL;
}
