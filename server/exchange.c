#include "server/exchange.h"

#include "base/clock.h"
#include "server/inference.h"
#include "server/request_log.h"
#include "server/upload.h"

static void enter(exd_request *request, exd_phase phase) {
    exd_connection_enter(request->connection, phase, request->started);
}

static void limit_silence(const exd_request *request, int64_t nanoseconds) {
    MHD_set_connection_option(request->http, MHD_CONNECTION_OPTION_TIMEOUT,
                              exd_whole_seconds(nanoseconds));
}

void *exd_exchange_begin(void *server, const char *target, struct MHD_Connection *http) {
    (void)target;
    exd_connection *connection =
        MHD_get_connection_info(http, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    exd_request *request = connection ? exd_request_new(server, connection, http) : NULL;
    if (request) enter(request, EXD_READING_HEAD);
    return request;
}

/* ---- Replying ---- */

/* Takes the error, and makes it the reply. */
static void fail(exd_request *request, exd_error *error) {
    exd_reply *reply = &request->reply;
    exd_request_release(request);
    request->error = error;
    exd_error *failure = exd_is_inference_path(request->path)
                             ? exd_reply_inference_error(reply, error)
                             : exd_reply_error_json(reply, error);
    if (failure) exd_reply_span(reply, EXD_JSON_TYPE, exd_span_of("{}\n"));
    exd_error_free(failure);
    exd_reply_set_failure(reply, error->code);
}

static void count(exd_request *request, unsigned status) {
    request->outcome.status = status;
    request->outcome.bytes_out = request->reply.size;
    exd_metrics_count(&request->server->metrics, request->route, &request->outcome, request->error);
}

static void finish_reply(exd_request *request) {
    exd_reply *reply = &request->reply;
    exd_reply_add_header(reply, "X-Request-Id", request->id);
    if (request->has_unread_body || request->connection->is_surplus ||
        request->server->is_draining) {
        exd_reply_add_header(reply, "Connection", "close");
    }
    count(request, reply->status);
    exd_connection_enter(request->connection, EXD_WRITING, exd_now());
}

static enum MHD_Result send_reply(exd_request *request) {
    finish_reply(request);
    return exd_reply_queue(&request->reply, request->http);
}

/* Fails a request that is partly read. */
static void interrupt(exd_request *request, exd_error *error) {
    request->has_unread_body = true;
    fail(request, error);
    finish_reply(request);
    exd_reply_interject(&request->reply, request->http, request->connection->fd);
}

/* ---- The head ---- */

/* A target may be written in full, as it is for a proxy: http://host/path. */
static exd_span path_of(const char *target) {
    const char *host = *target == '/' ? NULL : strstr(target, "://");
    const char *path = host ? strchr(host + strlen("://"), '/') : target;
    return exd_span_of(path ? path : "/");
}

static exd_error *check_method(exd_request *request) {
    const exd_span method = exd_span_of(request->method);
    const bool is_post = request->route->method == EXD_POST;
    const bool is_allowed = is_post ? exd_span_is(method, "POST")
                                    : exd_span_is(method, "GET") || exd_span_is(method, "HEAD");
    if (is_allowed || exd_route_index(request->route) == 0) return NULL;
    exd_reply_add_header(&request->reply, "Allow", is_post ? "POST" : "GET, HEAD");
    return exd_error_new(EXD_METHOD_NOT_ALLOWED, "the method is %s, but %s takes %s",
                         exd_quote(method).text, request->route->path, is_post ? "POST" : "GET");
}

static exd_error *admit(exd_request *request) {
    exd_server *server = request->server;
    const exd_route *route = request->route;
    exd_error *error = NULL;
    if (server->settings->token_file && !route->is_probe) {
        error = exd_token_check(&server->token, request->head.authorization);
    }
    if (!error) error = check_method(request);
    if (!error && request->connection->is_surplus && route->method == EXD_POST) {
        error = exd_error_new(EXD_OVERLOADED, "all %zu of max_connections are open; retry soon",
                              server->settings->max_connections);
    }
    if (!error && route->prepare) error = route->prepare(request);
    return error ? error : exd_upload_begin(request);
}

static enum MHD_Result take_head(exd_request *request, const char *target, const char *method) {
    request->method = method;
    request->path = path_of(target);
    request->route = exd_route_find(request->path, request->parameters);
    exd_error *error = exd_head_read(&request->head, request->http);
    exd_request_choose_id(request);
    if (!error) error = admit(request);
    if (error) fail(request, error);

    /* A reply at this point closes the connection, so it waits if there is no body to spare. */
    if (!request->head.has_body) return MHD_YES;
    request->has_unread_body = true;
    if (error) return send_reply(request);
    enter(request, EXD_READING_BODY);
    limit_silence(request, exd_stall_timeout_ns(request->server->settings));
    return MHD_YES;
}

/* ---- The answer ---- */

static exd_error *work(exd_request *request) {
    exd_account_set_intake(request->account, false);
    exd_error *error = exd_request_take_turn(request);
    if (!error && request->head.is_gzip) {
        const exd_input_limits limits = exd_request_input_limits(request);
        error = exd_input_inflate(&request->body, &limits);
    }
    if (!error) error = request->route->answer(request);
    exd_request_end_turn(request);
    exd_buffer_clear(&request->body);
    return error;
}

static enum MHD_Result answer(exd_request *request) {
    const exd_route *route = request->route;
    request->has_unread_body = false;
    enter(request, EXD_WORKING);
    if (!request->error) {
        exd_error *error = route->method == EXD_POST ? work(request) : route->answer(request);
        if (error) fail(request, error);
    }
    return send_reply(request);
}

enum MHD_Result exd_exchange_continue(void *server, struct MHD_Connection *http, const char *path,
                                      const char *method, const char *version, const char *bytes,
                                      size_t *size, void **slot) {
    (void)server, (void)http, (void)version;
    exd_request *request = *slot;
    if (!request) return MHD_NO;
    if (!request->method) return take_head(request, path, method);
    if (*size == 0) return answer(request);

    exd_error *error = exd_upload_add(request, (exd_span){(const uint8_t *)bytes, *size});
    *size = 0;
    if (!error) return MHD_YES;
    interrupt(request, error);
    return MHD_NO;
}

/* ---- The end ---- */

/* For a request that ended before any reply was sent. */
static void give_up(exd_request *request, bool is_late) {
    if (!request->id) exd_request_choose_id(request);
    if (is_late && !request->error) {
        interrupt(request, exd_upload_timeout(request));
    } else {
        request->has_unread_body = false;
        count(request, EXD_STATUS_UNANSWERED);
    }
}

void exd_exchange_end(void *context, struct MHD_Connection *http, void **slot,
                      enum MHD_RequestTerminationCode why) {
    (void)http;
    exd_server *server = context;
    exd_request *request = *slot;
    if (!request) return;
    if (!request->outcome.status) {
        give_up(request,
                why == MHD_REQUEST_TERMINATED_TIMEOUT_REACHED || request->connection->is_overdue);
    }
    exd_request_release(request);

    const int64_t now = exd_now();
    const bool is_undelivered =
        request->outcome.status == MHD_HTTP_OK && why != MHD_REQUEST_TERMINATED_COMPLETED_OK;
    if (is_undelivered) server->metrics.undelivered_responses++;
    exd_metrics_time(&server->metrics, request->route, now - request->started);
    exd_log_request(request, now - request->started, is_undelivered);

    if (request->has_unread_body) exd_upload_linger(request);
    if (request->head.has_body) limit_silence(request, exd_silence_timeout_ns(server->settings));
    exd_connection_enter(request->connection, EXD_AWAITING_REQUEST, now);
    exd_request_free(request);
    *slot = NULL;
}
