#include "server/listener.h"

#include <ctype.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/fields.h"
#include "base/size.h"
#include "server/exchange.h"
#include "server/http/mhd_workarounds.h"
#include "server/telemetry/log.h"

/* This buffer bounds a request's head, and a body is read in pieces of half its size. libmicrohttpd
 * zeroes it after each request, so a larger buffer slows small requests, and a smaller one slows
 * large requests. */
static const size_t connection_buffer_bytes = 128 * EXD_KIB;
/* This stack is enough for jansson's deepest nesting, and too small to be backed by a huge page. */
static const size_t stack_bytes = 3 * EXD_MIB / 2;
static const char tls_versions[] = "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2";

/* libmicrohttpd knows only the certificate that it was started with. */
static void use_current_certificate(exd_connection *connection, struct MHD_Connection *http,
                                    exd_tls *tls) {
    connection->certificate = exd_tls_certificate(tls);
    if (!connection->certificate) return;
    gnutls_credentials_set(
        MHD_get_connection_info(http, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session,
        GNUTLS_CRD_CERTIFICATE, connection->certificate->credentials);
}

static void track_connection(void *context, struct MHD_Connection *http, void **user_data,
                             enum MHD_ConnectionNotificationCode event) {
    const exd_listener *listener = context;
    exd_connections *all = &listener->endpoint->connections;
    exd_connection *connection = *user_data;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        const int fd = MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        *user_data = connection = exd_connections_add(all, fd);
        if (connection) use_current_certificate(connection, http, &listener->server->tls);
    } else if (connection) {
        exd_certificate_free(connection->certificate);
        exd_connections_remove(all, connection);
    }
}

/* Decodes percent escapes other than %00, which would cut the text short, and in a path %2F, which
 * would split a segment. The library calls this for the path, and for each part of the query. */
static size_t unescape(void *context, struct MHD_Connection *http, char *text) {
    (void)context;
    const exd_connection *connection =
        MHD_get_connection_info(http, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    const bool is_path = !connection || text == connection->path;
    char *out = text;
    for (const char *in = text; *in; out++) {
        const bool is_escape =
            *in == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2]);
        const long byte = is_escape ? strtol((char[]){in[1], in[2], '\0'}, NULL, 16) : 0;
        const bool is_decoded = byte != 0 && (byte != '/' || !is_path);
        *out = (char)(is_decoded ? byte : *in);
        in += is_decoded ? 3 : 1;
    }
    *out = '\0';
    return (size_t)(out - text);
}

/* Only the format is logged: its arguments may hold what a client sent. */
static void log_library(void *context, const char *format, va_list arguments) {
    (void)arguments;
    exd_span rest = exd_span_of(format);
    exd_mhd_count_refused_connection(context, rest);
    if (!exd_log_is_on(EXD_LOG_DEBUG)) return;
    exd_log_line line;
    exd_log_begin(&line, EXD_LOG_DEBUG, "libmicrohttpd");
    exd_log_add_span(&line, "event", exd_take_until(&rest, '\n'));
    exd_log_end(&line);
}

static struct MHD_Daemon *start_daemon(exd_listener *listener, const exd_certificate *certificate) {
    exd_server *server = listener->server;
    const bool is_admin = listener->endpoint->connections.is_admin;
    const size_t most_connections =
        is_admin ? EXD_ADMIN_CONNECTIONS
                 : server->settings->max_connections + EXD_OVERFLOW_CONNECTIONS;
    struct MHD_OptionItem tls_options[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, certificate ? certificate->chain.data : NULL},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, certificate ? certificate->key.data : NULL},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, (void *)tls_versions},
        {MHD_OPTION_END, 0, NULL},
    };
    if (!certificate) tls_options[0].option = MHD_OPTION_END;
    const unsigned flags = (is_admin ? 0 : MHD_USE_THREAD_PER_CONNECTION) |
                           MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_POLL | MHD_USE_ITC |
                           MHD_USE_ERROR_LOG | (certificate ? MHD_USE_TLS : 0);
    /* clang-format off */
    return MHD_start_daemon(
        flags, 0, NULL, NULL, exd_exchange_continue, server,
        MHD_OPTION_EXTERNAL_LOGGER, log_library, &server->metrics,
        MHD_OPTION_LISTEN_SOCKET, listener->fd,
        MHD_OPTION_NOTIFY_CONNECTION, track_connection, listener,
        MHD_OPTION_URI_LOG_CALLBACK, exd_exchange_begin, server,
        MHD_OPTION_NOTIFY_COMPLETED, exd_exchange_end, server,
        MHD_OPTION_UNESCAPE_CALLBACK, unescape, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)most_connections,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, connection_buffer_bytes,
        MHD_OPTION_THREAD_STACK_SIZE, stack_bytes,
        MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
        MHD_OPTION_ARRAY, tls_options,
        MHD_OPTION_END);
    /* clang-format on */
}

exd_error *exd_listener_start(exd_listener *listener) {
    exd_endpoint *endpoint = listener->endpoint;
    const char *flag = endpoint->connections.is_admin ? "--admin-listen" : "--listen";
    exd_error *error = exd_address_listen(&endpoint->address, flag, &listener->fd);
    if (error) return error;
    exd_certificate *certificate = exd_tls_certificate(&listener->server->tls);
    listener->daemon = start_daemon(listener, certificate);
    exd_certificate_free(certificate);
    if (listener->daemon) return NULL;
    exd_address_unlink(&endpoint->address);
    return exd_error_new(EXD_INTERNAL, "libmicrohttpd did not start; --log-level debug says why");
}

void exd_listener_close(exd_listener *listener) {
    /* Connections in the kernel's backlog would be reset, so the library gets time to accept
     * them. */
    struct pollfd backlog = {.fd = listener->fd, .events = POLLIN};
    for (int tries = 0; tries < 500 && poll(&backlog, 1, 0) > 0; tries++) usleep(1000);

    MHD_quiesce_daemon(listener->daemon);
    /* Quiescing leaves the socket listening, and new clients would hang. */
    shutdown(listener->fd, SHUT_RDWR);
    exd_address_unlink(&listener->endpoint->address);
    listener->is_closed = true;
}

void exd_listener_stop(exd_listener *listener) {
    if (!listener->daemon) return;
    if (!listener->is_closed) exd_listener_close(listener);
    MHD_stop_daemon(listener->daemon);
    close(listener->fd);
}
