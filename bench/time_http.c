/* Times round trips of one HTTP request on a keep-alive connection to 127.0.0.1. The request file
 * is sent as it is, headers included. Each reply is read whole, and must not be an error. */
#include <err.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/span.h"
#include "harness.h"

/* Address space: only the pages that a reply fills are ever touched. */
enum { MAX_REPLY_SIZE = 1 << 30 };
enum { FIRST_ERROR_STATUS = 400 };

typedef struct client {
    int socket;
    char *reply; /* Reused for each reply, and kept terminated. */
    size_t received;
} client;

static int connect_to(size_t port) {
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)port),
                                        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const int on = 1;
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    if (port > UINT16_MAX) errx(EXIT_FAILURE, "%zu is not a port", port);
    if (connection < 0 || setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        connect(connection, (const struct sockaddr *)&address, sizeof address) != 0) {
        err(EXIT_FAILURE, "connecting to port %zu", port);
    }
    return connection;
}

static void send_all(int connection, exd_span bytes) {
    while (bytes.size > 0) {
        ssize_t sent = send(connection, bytes.data, bytes.size, MSG_NOSIGNAL);
        if (sent < 0) err(EXIT_FAILURE, "sending");
        exd_span_advance(&bytes, (size_t)sent);
    }
}

static void receive_more(client *self) {
    size_t capacity = MAX_REPLY_SIZE - self->received;
    if (capacity == 0) errx(EXIT_FAILURE, "the reply is larger than %d bytes", MAX_REPLY_SIZE);
    ssize_t count = recv(self->socket, self->reply + self->received, capacity, 0);
    if (count < 0) err(EXIT_FAILURE, "receiving the reply");
    if (count == 0) errx(EXIT_FAILURE, "the server closed the connection");
    self->received += (size_t)count;
    self->reply[self->received] = '\0';
}

static void receive_reply(client *self) {
    static const char blank_line[] = "\r\n\r\n", length_header[] = "\r\nContent-Length:";
    const char *headers_end = NULL;
    for (self->received = 0; !headers_end; headers_end = strstr(self->reply, blank_line)) {
        receive_more(self);
    }
    const char *length = strstr(self->reply, length_header);
    if (!length || length > headers_end) errx(EXIT_FAILURE, "the reply has no Content-Length");
    size_t size = (size_t)(headers_end - self->reply) + strlen(blank_line) +
                  strtoul(length + strlen(length_header), NULL, 10);
    while (self->received < size) receive_more(self);

    if (strtoul(self->reply + strlen("HTTP/1.1 "), NULL, 10) >= FIRST_ERROR_STATUS)
        errx(EXIT_FAILURE, "the request failed:\n%.1000s", self->reply);
}

static int64_t time_round(client *self, exd_span request) {
    int64_t start = exd_now();
    send_all(self->socket, request);
    receive_reply(self);
    return exd_now() - start;
}

int main(int argc, char **argv) {
    if (argc != 4) errx(2, "usage: time_http PORT REQUEST_FILE ROUNDS");
    const size_t port = bench_parse_count(argv[1]);
    exd_span request = bench_map_file(argv[2]);
    client self = {.socket = connect_to(port), .reply = bench_allocate(MAX_REPLY_SIZE + 1, 1)};
    size_t rounds = bench_parse_count(argv[3]);
    int64_t *durations = bench_allocate(rounds, sizeof *durations);

    time_round(&self, request); /* Warms up. */
    int64_t start = exd_now();
    for (size_t i = 0; i < rounds; i++) durations[i] = time_round(&self, request);
    bench_report(durations, rounds, exd_now() - start);
    free(durations);
    free(self.reply);
    close(self.socket);
    return EXIT_SUCCESS;
}
