#include "server/routes/validate.h"

#include "server/routes/inspect.h"
#include "spec/plan.h"
#include "validate/report.h"

/* `data` is NULL for an option that is not given. */
typedef struct options {
    exd_span spec;
    exd_span environment;
} options;

static exd_error *set_option(void *context, exd_span name, exd_span value) {
    options *given = context;
    exd_span *option = exd_span_is(name, "spec")          ? &given->spec
                       : exd_span_is(name, "environment") ? &given->environment
                                                          : NULL;
    if (!option) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "unknown option %s; this route takes \"spec\" and \"environment\"",
                             exd_quote(name).text);
    }
    if (option->data)
        return exd_error_new(EXD_INVALID_REQUEST, "the option %s is repeated",
                             exd_quote(name).text);
    *option = value.data ? value : exd_span_of("");
    return NULL;
}

typedef struct validating {
    exd_rules rules;
    bool has_validation;
    exd_validation validation;
} validating;

static exd_error *begin(exd_request *request, void *state) {
    validating *self = state;
    options given = {0};
    exd_account *account = self->rules.arena.account = exd_request_account(request);
    const exd_span schema = exd_plan_spec(request->parsing.plan)->schema;
    exd_error *error = exd_head_read_query(&request->head, set_option, &given);
    if (!error) error = exd_rules_read(&self->rules, schema, given.environment);
    if (error) return error;
    exd_validation_init(&self->validation, &self->rules, account);
    self->validation.inspection.decode = request->service->job_defaults.decode;
    self->has_validation = true;
    return NULL;
}

static exd_error *add(exd_request *request, void *state, const exd_stream_batch *batch) {
    (void)request;
    return exd_inspect_stream_batch(&((validating *)state)->validation.inspection, batch);
}

static exd_error *answer(exd_request *request, void *state) {
    exd_validation *validation = &((validating *)state)->validation;
    exd_rope *report = exd_begin_report(request);
    exd_error *error = exd_inspection_finish(&validation->inspection);
    if (!error) error = exd_validation_conclude(validation);
    if (!error) error = exd_validation_write_json(validation, report);
    if (!error) exd_reply_rope(&request->reply, EXD_JSON_TYPE, report);
    return error;
}

static void clear(exd_request *request, void *state) {
    (void)request;
    validating *self = state;
    if (self->has_validation) exd_validation_clear(&self->validation);
    exd_rules_clear(&self->rules);
}

static const exd_stream_handler handler = {
    .state_size = sizeof(validating), .begin = begin, .add = add, .answer = answer, .clear = clear};

exd_error *exd_prepare_validate(exd_request *request) {
    options given = {0};
    exd_error *error = exd_head_read_query(&request->head, set_option, &given);
    if (error) return error;
    if (!given.spec.data) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "add ?spec=NAME, where that spec is served from a TFMD schema");
    }
    error = exd_request_find_spec(request, given.spec);
    if (error) return error;
    if (!exd_plan_spec(request->parsing.plan)->schema.data) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "spec %s is not served from a TFMD schema; POST /v1/inspect?spec=NAME "
                             "checks records against any spec",
                             exd_quote(given.spec).text);
    }
    return exd_choose_report_body(request, &handler);
}

exd_error *exd_answer_validate(exd_request *request) {
    return exd_answer_with_report(request, &handler, &(validating){0});
}
