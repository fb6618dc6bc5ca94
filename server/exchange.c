#include "server/exchange.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/fields.h"
#include "server/routes/inference.h"
#include "server/routes/parse_stream.h"
#include "server/routes/routes.h"
#include "server/routes/stream.h"
#include "server/server.h"
#include "server/telemetry/log.h"

enum { MAX_ID_SIZE = 128 };

/* A request, together with the HTTP state that its route does not need to see. */
typedef struct exd_exchange {
    exd_server *server;
    exd_connection *connection;
    struct MHD_Connection *http;
    const exd_route *route;
    const char *id;
    char own_id[24]; /* Holds the generated id, if the client sent none. */
    bool has_unread_body;
    exd_request request;
} exchange;

static void enter(exchange *self, exd_phase phase) {
    exd_connection_enter(self->connection, phase, self->request.upload.started);
}

void *exd_exchange_begin(void *context, const char *target, struct MHD_Connection *http) {
    exd_server *server = context;
    exd_connection *connection =
        MHD_get_connection_info(http, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    exchange *self = connection ? malloc(sizeof *self) : NULL;
    if (!self) return NULL;
    *self = (exchange){
        .server = server, .connection = connection, .http = http, .route = server->routes.items};
    exd_request_init(&self->request, &server->service, connection);
    connection->exchange = self;
    connection->path = target;
    exd_connection_begin_request(connection, self->request.upload.started);
    return self;
}

/* Uses the client's request id if it is safe to repeat in a header and a log line, and otherwise
 * generates one. */
static void choose_id(exchange *self) {
    const char *given = self->request.head.request_id;
    const exd_span text = exd_span_of(given ? given : "");
    if (text.size > 0 && text.size <= MAX_ID_SIZE && exd_is_visible(text)) {
        self->id = given;
        return;
    }
    uint64_t number = atomic_fetch_add_explicit(&self->server->next_id, 1, memory_order_relaxed);
    for (size_t i = 16; i-- > 0; number >>= 4) self->own_id[i] = "0123456789abcdef"[number & 15];
    self->id = self->own_id;
}

/* ---- Replying ---- */

static void release(exd_request *request) {
    exd_request_stream_close(request);
    exd_request_release(request);
}

/* Takes ownership of the error, and makes it the reply. */
static void fail(exd_request *request, exd_error *error) {
    exd_reply *reply = &request->reply;
    release(request);
    request->outcome.error = error = exd_suggest_stream(request, error);
    exd_error *failure = exd_is_inference_path(request->head.path)
                             ? exd_reply_inference_error(reply, error)
                             : exd_reply_error_json(reply, error);
    if (failure) exd_reply_span(reply, EXD_JSON_TYPE, exd_span_of("{}\n"));
    exd_error_free(failure);
    exd_reply_set_failure(reply, error->code);
    if (request->blamed_input && error->code != EXD_OVERLOADED && error->code != EXD_TIMEOUT)
        exd_reply_add_header(reply, "Exampled-Input", request->blamed_input);
}

static void count(exchange *self, unsigned status) {
    exd_outcome *outcome = &self->request.outcome;
    outcome->route = (size_t)(self->route - self->server->routes.items);
    outcome->status = status;
    outcome->bytes_in = self->request.upload.received;
    outcome->bytes_out = self->request.reply.size;
    exd_metrics_count(&self->server->metrics, outcome);
}

static void finish_reply(exchange *self) {
    exd_reply *reply = &self->request.reply;
    exd_reply_add_header(reply, "X-Request-Id", self->id);
    const char *digest = self->request.parsing.digest.text;
    if (*digest) exd_reply_add_header(reply, EXD_SPEC_DIGEST_HEADER, digest);
    if (self->has_unread_body || self->connection->kind != EXD_KEEP_ALIVE ||
        self->server->service.is_draining) {
        exd_reply_add_header(reply, "Connection", "close");
    }
    count(self, reply->status);
    const exd_phase phase = reply->is_stream ? EXD_WRITING_STREAM : EXD_WRITING;
    exd_connection_enter(self->connection, phase, exd_now());
}

static enum MHD_Result send_reply(exchange *self) {
    finish_reply(self);
    return exd_reply_queue(&self->request.reply, self->http);
}

/* Fails a request whose body is partly read. libmicrohttpd accepts no response at that point. */
static void fail_mid_request(exchange *self, exd_error *error) {
    self->has_unread_body = true;
    fail(&self->request, error);
    finish_reply(self);
    exd_reply_send_directly(&self->request.reply, self->http, self->connection->fd);
}

static exd_error *timeout(const exd_request *request) {
    if (request->stream) return exd_request_stream_timeout(request);
    if (request->head.method) return exd_upload_timeout(&request->upload);
    return exd_error_new(EXD_TIMEOUT, "the request's headers came too slowly");
}

/* The read function of a TLS session. GnuTLS sends nothing after it has seen the end of its input,
 * so a client that has timed out is sent its 408 here, before GnuTLS sees that end. */
static ssize_t pull(gnutls_transport_ptr_t context, void *bytes, size_t size) {
    const exd_connection *connection = context;
    const ssize_t count = recv(connection->fd, bytes, size, 0);
    exchange *self = connection->exchange;
    if (count == 0 && connection->is_overdue && self && self->has_unread_body &&
        !self->request.outcome.error)
        fail_mid_request(self, timeout(&self->request));
    return count;
}

static void hook_tls_reads(const exchange *self) {
    if (!self->connection->certificate) return;
    gnutls_session_t session =
        MHD_get_connection_info(self->http, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
    gnutls_transport_ptr_t receiving, sending;
    gnutls_transport_get_ptr2(session, &receiving, &sending);
    gnutls_transport_set_ptr2(session, self->connection, sending);
    gnutls_transport_set_pull_function(session, pull);
}

/* ---- The head ---- */

static exd_error *check_method(exd_request *request, const exd_route *route) {
    const exd_span method = exd_span_of(request->head.method);
    const bool is_post = route->method == EXD_POST;
    const bool is_allowed = is_post ? exd_span_is(method, "POST") || exd_span_is(method, "PUT")
                                    : exd_span_is(method, "GET") || exd_span_is(method, "HEAD");
    if (is_allowed) return NULL;
    exd_reply_add_header(&request->reply, "Allow", is_post ? "POST, PUT" : "GET, HEAD");
    return exd_error_new(EXD_METHOD_NOT_ALLOWED, "the method is %s, but %s takes %s",
                         exd_quote(method).text, route->path, is_post ? "POST or PUT" : "GET");
}

/* Refuses a request that a browser sends for another site, or that lacks the token. */
static exd_error *check_access(const exchange *self) {
    exd_server *server = self->server;
    const exd_settings *settings = server->settings;
    const exd_head *head = &self->request.head;
    const bool is_admin = self->connection->is_admin;
    const exd_address *address = is_admin ? &server->admin.address : &server->main.address;
    if (self->route->access == EXD_ACCESS_PROBE) return NULL;

    exd_error *error = NULL;
    /* A token already defeats DNS rebinding. */
    if (!settings->token_file)
        error = exd_allowed_hosts_check_host(&server->allowed_hosts, head, address);
    if (!error && !exd_address_is_unix(address)) {
        error = exd_allowed_hosts_check_origin(&server->allowed_hosts, head,
                                               settings->tls_cert_file != NULL);
    }
    if (!error && self->route->access == EXD_ACCESS_TOKEN_IN_PATH)
        return exd_tokens_check_path(&server->tokens, self->request.parameters[0]);
    const bool is_absent = is_admin && !self->route->is_on_admin;
    if (!error && settings->token_file && self->route->access == EXD_ACCESS_TOKEN && !is_absent)
        error = exd_tokens_check(&server->tokens, head->authorization);
    return error;
}

/* Makes every check that is possible before any of the body is read. */
static exd_error *prepare(exchange *self) {
    exd_server *server = self->server;
    exd_request *request = &self->request;
    const exd_route *route = self->route;
    exd_error *error = check_access(self);
    if (!error && route != server->routes.items) error = check_method(request, route);
    if (!error && self->connection->kind == EXD_OVERFLOW && route->method == EXD_POST) {
        error = exd_error_new(EXD_OVERLOADED, "all %zu of max_connections are open; retry soon",
                              server->settings->max_connections);
    }
    if (!error && route->prepare) error = route->prepare(request);
    if (error || request->stream) return error;
    error = exd_upload_begin(&request->upload, request->head.body_size);
    if (!error && route->method == EXD_POST) error = exd_request_expect_body(request);
    return error;
}

static enum MHD_Result take_head(exchange *self, const char *target, const char *method) {
    exd_request *request = &self->request;
    exd_error *error = exd_head_read(&request->head, self->http, method, target);
    self->route = exd_route_find(self->server->routes, request->head.path, request->parameters);
    if (self->connection->is_admin && !self->route->is_on_admin)
        self->route = self->server->routes.items;
    choose_id(self);
    if (!error) error = prepare(self);
    if (error) fail(request, error);

    /* A reply at this point closes the connection. That is worthwhile only to avoid reading a body,
     * so a request without one gets its reply in the next call. */
    if (!request->head.has_body) return MHD_YES;
    self->has_unread_body = true;
    if (error) return send_reply(self);
    enter(self, EXD_READING_BODY);
    hook_tls_reads(self);
    return MHD_YES;
}

/* ---- The answer ---- */

static exd_error *work(exd_request *request, const exd_route *route) {
    exd_error *error = exd_ticket_begin_work(&request->ticket, request->upload.received);
    if (!error && request->head.encoding != EXD_UNCOMPRESSED) {
        const exd_input_limits limits = exd_request_limits(request);
        error = exd_input_inflate(&request->upload.body, request->head.encoding, &limits);
    }
    if (!error) error = route->answer(request);
    exd_ticket_end_work(&request->ticket);
    exd_buffer_clear(&request->upload.body);
    return error;
}

static enum MHD_Result answer(exchange *self) {
    exd_request *request = &self->request;
    const exd_route *route = self->route;
    self->has_unread_body = false;
    enter(self, EXD_WORKING);
    if (request->outcome.error) return send_reply(self);

    exd_error *error = request->stream ? exd_request_stream_end(request) : NULL;
    if (!error && !request->stream)
        error = route->method == EXD_POST ? work(request, route) : route->answer(request);
    if (error) fail(request, error);
    return send_reply(self);
}

enum MHD_Result exd_exchange_continue(void *server, struct MHD_Connection *http, const char *path,
                                      const char *method, const char *version, const char *bytes,
                                      size_t *size, void **user_data) {
    (void)server, (void)http, (void)version;
    exchange *self = *user_data;
    if (!self) return MHD_NO;
    if (!self->request.head.method) return take_head(self, path, method);
    if (*size == 0) return answer(self);

    exd_request *request = &self->request;
    const exd_span piece = {(const uint8_t *)bytes, *size};
    exd_error *error = request->stream ? exd_request_stream_add(request, piece)
                                       : exd_request_add_body(request, piece);
    *size = 0;
    if (!error) return MHD_YES;
    fail_mid_request(self, error);
    return MHD_NO;
}

/* ---- The end ---- */

/* Finishes a request that ended before any reply was sent. */
static void finish_unanswered(exchange *self) {
    if (!self->id) choose_id(self);
    if (self->connection->is_overdue && !self->request.outcome.error) {
        fail_mid_request(self, timeout(&self->request));
    } else {
        self->has_unread_body = false;
        count(self, EXD_STATUS_UNANSWERED);
    }
}

static exd_log_level level_for(unsigned status) {
    if (status < 400) return EXD_LOG_DEBUG;
    if (status == 503) return EXD_LOG_WARNING;
    return status >= 500 ? EXD_LOG_ERROR : EXD_LOG_INFO;
}

/* Only the messages of these codes are logged. Others may quote what the client sent. */
static bool is_about_the_daemon(exd_code code) {
    return code == EXD_OVERLOADED || code == EXD_TIMEOUT || code == EXD_OUT_OF_MEMORY ||
           code == EXD_INTERNAL;
}

static void add_error(exd_log_line *line, const exd_error *error) {
    exd_log_add_text(line, "code", exd_code_name(error->code));
    if (error->location.record >= 0)
        exd_log_add_count(line, "record", (size_t)error->location.record);
    if (is_about_the_daemon(error->code)) exd_log_add_text(line, "error", error->message);
}

static void log_request(const exchange *self, int64_t duration_ns, bool is_undelivered) {
    const exd_outcome *outcome = &self->request.outcome;
    const exd_log_level level = is_undelivered ? EXD_LOG_INFO : level_for(outcome->status);
    if (!exd_log_is_on(level)) return;

    const exd_span trace_id = exd_head_trace_id(&self->request.head);
    exd_log_line line;
    exd_log_begin(&line, level, "request");
    exd_log_add_text(&line, "request_id", self->id);
    if (trace_id.size > 0) exd_log_add_span(&line, "trace_id", trace_id);
    exd_log_add_text(&line, "route", self->route->path);
    if (*outcome->spec->name) exd_log_add_text(&line, "spec", outcome->spec->name);
    exd_log_add_count(&line, "status", outcome->status);
    exd_log_add_milliseconds(&line, "duration_ms", duration_ns);
    exd_log_add_count(&line, "bytes_in", outcome->bytes_in);
    exd_log_add_count(&line, "bytes_out", outcome->bytes_out);
    if (outcome->records > 0) exd_log_add_count(&line, "records", outcome->records);
    if (outcome->skipped_records > 0) exd_log_add_count(&line, "skipped", outcome->skipped_records);
    if (is_undelivered) exd_log_add_boolean(&line, "undelivered", true);
    if (outcome->error) add_error(&line, outcome->error);
    exd_log_end(&line);
}

static void report(const exchange *self, int64_t duration_ns, bool is_complete) {
    const exd_outcome *outcome = &self->request.outcome;
    exd_metrics *metrics = &self->server->metrics;
    const bool is_undelivered = outcome->status == MHD_HTTP_OK && !is_complete;
    if (is_undelivered) metrics->undelivered_responses++;
    exd_metrics_time(metrics, outcome, self->route->method == EXD_POST, duration_ns);
    log_request(self, duration_ns, is_undelivered);
}

void exd_exchange_end(void *server, struct MHD_Connection *http, void **user_data,
                      enum MHD_RequestTerminationCode why) {
    (void)server, (void)http;
    exchange *self = *user_data;
    if (!self) return;
    exd_request *request = &self->request;
    if (!request->outcome.status) finish_unanswered(self);
    release(request);

    const int64_t now = exd_now();
    report(self, now - request->upload.started, why == MHD_REQUEST_TERMINATED_COMPLETED_OK);
    if (self->has_unread_body && !self->connection->is_admin)
        exd_upload_linger(&request->upload, self->connection->fd);
    self->connection->exchange = NULL;
    exd_connection_enter(self->connection, EXD_AWAITING_REQUEST, now);
    exd_error_free(request->outcome.error);
    free(self);
    *user_data = NULL;
}
