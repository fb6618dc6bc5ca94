#include "server/config/discovery.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/keyset.h"
#include "io/sys/thread.h"

enum {
    MAX_DAEMONS = 16, /* Several daemons may share a file. Each takes the first free number. */
    TIMEOUT_SECONDS = 1,
};

/* Links are not resolved, because swapping one is a way to replace the file. The root's identity
 * tells apart containers that share a network. */
static uint64_t identify_file(const char *path) {
    char folder[PATH_MAX];
    if (*path == '/' || !getcwd(folder, sizeof folder)) folder[0] = '\0';
    while (exd_span_starts_with(exd_span_of(path), exd_span_of("./"))) path += strlen("./");
    struct stat root;
    if (stat("/", &root) != 0) root = (struct stat){0};

    char text[2 * PATH_MAX];
    snprintf(text, sizeof text, "%ju %ju %s%s%s", (uintmax_t)root.st_dev, (uintmax_t)root.st_ino,
             folder, strlen(folder) > 1 ? "/" : "", path);
    return exd_fixed_hash(exd_span_of(text));
}

/* Binds `fd` to the first of the file's names that is free, or connects it to the first in use. */
static bool attach(int fd, const char *path, bool is_daemon) {
    const uint64_t file = identify_file(path);
    for (int number = 0; number < MAX_DAEMONS; number++) {
        struct sockaddr_un name = {.sun_family = AF_UNIX}; /* A leading NUL makes it abstract. */
        const int length = snprintf(name.sun_path + 1, sizeof name.sun_path - 1,
                                    "exampled/%016" PRIx64 "/%d", file, number);
        const struct sockaddr *address = (const struct sockaddr *)&name;
        const socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + (socklen_t)length;
        if ((is_daemon ? bind(fd, address, size) : connect(fd, address, size)) == 0) return true;
    }
    return false;
}

/* Datagrams take no descriptor, so the daemon answers even when it has run out of them. */
static void *keep_answering(void *context) {
    const exd_discovery *discovery = context;
    for (;;) {
        struct sockaddr_un sender;
        socklen_t size = sizeof sender;
        char question;
        const ssize_t received =
            recvfrom(discovery->fd, &question, 1, 0, (struct sockaddr *)&sender, &size);
        if (received < 0 && errno != EINTR) return NULL;
        if (discovery->is_stopping) return NULL;
        if (received <= 0) continue;
        sendto(discovery->fd, discovery->answer, sizeof *discovery->answer, MSG_DONTWAIT,
               (struct sockaddr *)&sender, size);
    }
}

void exd_discovery_start(exd_discovery *discovery, const exd_config *config) {
    if (!config->path) return;
    discovery->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (discovery->fd < 0) return;
    discovery->answer = &config->from_file;
    if (attach(discovery->fd, config->path, true) &&
        exd_thread_start(&discovery->thread, keep_answering, discovery) == 0)
        return;
    discovery->answer = NULL;
    close(discovery->fd);
}

void exd_discovery_stop(exd_discovery *discovery) {
    if (!discovery->answer) return;
    discovery->is_stopping = true;
    shutdown(discovery->fd, SHUT_RD);
    pthread_join(discovery->thread, NULL);
    close(discovery->fd);
}

bool exd_discovery_ask(const char *path, exd_probe_settings *out) {
    const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0) return false;
    const struct timeval timeout = {.tv_sec = TIMEOUT_SECONDS};
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    /* Given only a family, the kernel picks a name, to which the daemon can send its answer. */
    const struct sockaddr any_name = {.sa_family = AF_UNIX};
    const bool is_answered = bind(fd, &any_name, sizeof any_name.sa_family) == 0 &&
                             attach(fd, path, false) && send(fd, "?", 1, 0) == 1 &&
                             recv(fd, out, sizeof *out, MSG_TRUNC) == sizeof *out;
    close(fd);
    out->listen[sizeof out->listen - 1] = '\0';
    out->admin_listen[sizeof out->admin_listen - 1] = '\0';
    return is_answered;
}
