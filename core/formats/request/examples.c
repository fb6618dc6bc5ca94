#include "formats/request/examples.h"

#include "base/text.h"
#include "encode/error_context.h"
#include "encode/json_row.h"
#include "wire/put.h"
#include "wire/ranking.h"

typedef struct encoding {
    exd_input *input;
    const exd_input_limits *limits;
    exd_encoder encoder;
    size_t size; /* Of the records so far. */
} encoding;

/* The text lies in the body, which may be overwritten, and is known to be JSON. */
static exd_error *encode_object(exd_encoder *encoder, exd_span text, exd_span *record) {
    exd_json_reader json = exd_json_row_reader((uint8_t *)text.data, text.size);
    if (exd_json_peek(&json) == EXD_JSON_OBJECT) return exd_encode_json_row(encoder, &json, record);
    return exd_error_new(EXD_MALFORMED_RECORD,
                         "it must be an object of keys and values, such as {\"age\": 31}");
}

static exd_error *add_record(encoding *self, exd_span record) {
    self->size += record.size;
    if (self->size > self->limits->max_inflated_bytes) {
        return exd_error_new(EXD_LIMIT_EXCEEDED,
                             "the examples, each with the context, make more than %s of records; "
                             "send fewer or raise max_inflated_bytes",
                             exd_bytes_text(self->limits->max_inflated_bytes).text);
    }
    record = exd_arena_copy(&self->input->made, record);
    if (!record.data) return exd_account_error(self->input->account);
    return exd_input_add(self->input, record, self->limits);
}

/* Takes ownership of `fault`. If the data caused it, it is listed as the next record's damage. */
static exd_error *add_bad_record(encoding *self, exd_error *fault, exd_span name) {
    if (!exd_code_is_bad_data(fault->code)) return fault;
    fault = exd_error_in_row(fault, (int64_t)exd_input_count(self->input), name);
    return exd_input_add_damage(self->input, fault, self->limits);
}

static exd_error *start_encoder(encoding *self, exd_plan *plan) {
    exd_encoder_clear(&self->encoder);
    return exd_encoder_init(&self->encoder, plan, EXD_NAMED_BY_KEY, self->input->account);
}

/* ---- A record for each example ---- */

/* A fault in the context affects every example, so it cannot be skipped. */
static exd_error *keep_context(exd_encoder *encoder, exd_span text) {
    exd_span record;
    exd_error *error = encode_object(encoder, text, &record);
    return error ? exd_error_wrap(error, "\"context\"") : exd_message_keep(&encoder->message);
}

static exd_error *add_example(encoding *self, exd_span text, exd_span name) {
    exd_span record = {0};
    exd_error *error = encode_object(&self->encoder, text, &record);
    return error ? add_bad_record(self, error, name) : add_record(self, record);
}

static exd_error *add_examples(encoding *self, exd_plan *plan, const exd_records *texts) {
    const exd_input *input = self->input;
    exd_error *error = start_encoder(self, plan);
    if (!error && input->context_json.data)
        error = keep_context(&self->encoder, input->context_json);
    for (size_t i = 0; !error && i < texts->count; i++) {
        if (exd_record_list_damage_count(&input->list) > self->limits->max_damage) break;
        error = add_example(self, texts->spans[i], texts->names ? texts->names[i] : (exd_span){0});
    }
    return error;
}

/* ---- One ranking list of them all, which is what Serving makes of such a body ---- */

static exd_error *append_part(encoding *self, int field, exd_span text, exd_buffer *list) {
    exd_span part = {0};
    exd_error *error = encode_object(&self->encoder, text, &part);
    if (error) return error;
    if (!exd_buffer_reserve(list, exd_delimited_size(part.size)))
        return exd_account_error(list->account);
    uint8_t *out = exd_put_length(exd_buffer_end(list), field, part.size);
    if (part.size > 0) memcpy(out, part.data, part.size);
    list->size += exd_delimited_size(part.size);
    return NULL;
}

static exd_error *add_ranking_list(encoding *self, const exd_plan *plan, const exd_records *texts) {
    if (texts->names) {
        return exd_error_new(EXD_INVALID_REQUEST, "with a spec for ranking lists, \"examples\" are "
                                                  "one record, and take no \"names\"");
    }
    const exd_span context = self->input->context_json;
    exd_buffer list = {.account = self->input->account};
    exd_error *error = start_encoder(self, plan->parts[EXD_PART_EXAMPLES]);
    for (size_t i = 0; !error && i < texts->count; i++) {
        error = append_part(self, EXD_LIST_EXAMPLE, texts->spans[i], &list);
        error = exd_error_in_example(error, (int64_t)i);
    }
    if (!error) error = start_encoder(self, plan->parts[EXD_PART_CONTEXT]);
    if (!error && context.data) {
        error = append_part(self, EXD_LIST_CONTEXT, context, &list);
        error = exd_error_in_example(error, EXD_IN_CONTEXT);
    }
    error = error ? add_bad_record(self, error, (exd_span){0})
                  : add_record(self, exd_buffer_span(&list));
    exd_buffer_clear(&list);
    return error;
}

exd_error *exd_input_encode_examples(exd_input *input, exd_plan *plan,
                                     const exd_input_limits *limits) {
    if (!input->has_json_examples) return NULL;
    const exd_records texts = input->records;
    exd_span_array text_spans = input->list.spans;
    input->list.spans = (exd_span_array){.buffer.account = input->account};
    input->made.account = input->account;
    input->has_json_examples = false;

    encoding self = {.input = input, .limits = limits};
    exd_error *error = plan && plan->spec.form == EXD_RANKING_FORM
                           ? add_ranking_list(&self, plan, &texts)
                           : add_examples(&self, plan, &texts);
    exd_encoder_clear(&self.encoder);
    exd_array_clear(&text_spans);
    input->records = exd_record_list_view(&input->list);
    return error;
}
