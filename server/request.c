#include "server/request.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "server/fields.h"
#include "spec/plan.h"

enum {
    PATIENCE_MS = 2000, /* How long a request waits for memory before it is told to retry. */
    MAX_ID_SIZE = 128,
};

exd_request *exd_request_new(exd_server *server, exd_connection *connection,
                             struct MHD_Connection *http) {
    exd_request *request = malloc(sizeof *request);
    if (!request) return NULL;
    *request = (exd_request){.server = server,
                             .connection = connection,
                             .http = http,
                             .started = exd_now(),
                             .route = exd_route_at(0),
                             .options = server->job_defaults,
                             .outcome.spec = server->unnamed_metrics};
    return request;
}

void exd_request_release(exd_request *request) {
    exd_reply_clear(&request->reply);
    request->reply.text.account = NULL;
    exd_job_clear(&request->job);
    exd_input_clear(&request->input);
    exd_buffer_clear(&request->body);
    exd_plan_free(request->plan);
    request->plan = NULL;
    exd_account_free(request->account);
    request->account = NULL;
}

void exd_request_free(exd_request *request) {
    exd_request_release(request);
    exd_error_free(request->error);
    free(request);
}

void exd_request_choose_id(exd_request *request) {
    const exd_span given = exd_span_of(request->head.request_id ? request->head.request_id : "");
    if (given.size > 0 && given.size <= MAX_ID_SIZE && exd_is_visible(given)) {
        request->id = request->head.request_id;
        return;
    }
    uint64_t number = atomic_fetch_add_explicit(&request->server->next_id, 1, memory_order_relaxed);
    for (size_t i = 16; i-- > 0; number >>= 4) request->own_id[i] = "0123456789abcdef"[number & 15];
    request->id = request->own_id;
}

exd_error *exd_request_open_account(exd_request *request) {
    request->account = exd_account_new(request->server->budget, PATIENCE_MS);
    request->body.account = request->input.account = request->account;
    return request->account ? NULL : exd_error_out_of_memory();
}

/* Before a request waits for memory. Those that queue for its turn hold memory too, and only
 * once they run can the budget see that they are in the way. */
static void make_way(void *context) {
    exd_request *request = context;
    exd_request_end_turn(request);
    exd_plan_cache_clear(&request->server->plans);
}

static bool wait_for_turn(exd_server *server) {
    if (sem_trywait(&server->turns) == 0) return true;
    const struct timespec deadline = exd_timespec(exd_now() + server->settings->request_timeout_ns);
    while (sem_clockwait(&server->turns, CLOCK_MONOTONIC, &deadline) != 0) {
        if (errno != EINTR) return false;
    }
    return true;
}

exd_error *exd_request_take_turn(exd_request *request) {
    request->has_turn = wait_for_turn(request->server);
    if (!request->has_turn) {
        return exd_error_new(EXD_OVERLOADED, "other requests kept every thread busy; retry soon");
    }
    if (request->server->is_stopping)
        return exd_error_new(EXD_OVERLOADED, "the daemon is stopping");
    exd_account_before_waiting(request->account, make_way, request);
    return NULL;
}

void exd_request_end_turn(exd_request *request) {
    if (request->has_turn) sem_post(&request->server->turns);
    request->has_turn = false;
}

exd_error *exd_request_find_spec(exd_request *request) {
    return exd_catalog_find(&request->server->catalog, request->parameters[0], &request->plan,
                            &request->outcome.spec);
}

exd_error *exd_request_compile_spec(exd_request *request, exd_span json) {
    exd_server *server = request->server;
    if (!json.data) return NULL;
    if (request->plan) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "the URL names a spec and the body holds another; leave one out");
    }
    request->plan = exd_plan_cache_find(&server->plans, json);
    if (request->plan) return NULL;

    /* The plan may outlive the request, so it has an account of its own. */
    exd_account *account = exd_account_new(server->budget, PATIENCE_MS);
    if (!account) return exd_error_out_of_memory();
    exd_account_set_aside(account, exd_account_held(request->account));
    exd_account_before_waiting(account, make_way, request);
    exd_error *error = exd_plan_from_json(json, account, &request->plan);
    exd_account_before_waiting(account, NULL, NULL);
    exd_account_set_aside(request->account, exd_account_held(account));
    if (!error) exd_plan_cache_offer(&server->plans, json, request->plan, account);
    exd_account_free(account);
    server->metrics.specs_compiled++;
    return error;
}

typedef struct query_reader {
    exd_request *request;
    exd_error *(*set)(exd_request *request, exd_span name, exd_span value);
    exd_error *error;
} query_reader;

static enum MHD_Result read_option(void *context, enum MHD_ValueKind kind, const char *name,
                                   const char *value) {
    (void)kind;
    query_reader *reader = context;
    if (!*name && !value) return MHD_YES; /* A stray "&". */
    reader->error =
        reader->set(reader->request, exd_span_of(name), exd_span_of(value ? value : ""));
    return reader->error ? MHD_NO : MHD_YES;
}

exd_error *exd_request_read_query(exd_request *request,
                                  exd_error *(*set)(exd_request *, exd_span, exd_span)) {
    query_reader reader = {request, set, NULL};
    MHD_get_connection_values(request->http, MHD_GET_ARGUMENT_KIND, read_option, &reader);
    return reader.error;
}

exd_input_limits exd_request_input_limits(const exd_request *request) {
    const exd_settings *settings = request->server->settings;
    const exd_decode_options *decode = &request->options.decode;
    return (exd_input_limits){.max_inflated_bytes = settings->max_inflated_bytes,
                              .max_records = settings->max_records,
                              .max_spec_bytes = settings->max_spec_bytes,
                              .max_damage = decode->skip_bad_records ? decode->max_errors : 0};
}
