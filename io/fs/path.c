#include "io/fs/path.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *after_scheme(const char *path) {
    return path + strspn(path, "abcdefghijklmnopqrstuvwxyz0123456789+-._");
}

/* What follows the layers of a chained URL, such as "simplecache::". */
static const char *after_layers(const char *path) {
    while (after_scheme(path) > path && starts_with(after_scheme(path), "::"))
        path = after_scheme(path) + strlen("::");
    return path;
}

bool exd_path_is_url(const char *path) {
    const char *url = after_layers(path);
    return after_scheme(url) > url && starts_with(after_scheme(url), "://");
}

bool exd_path_is_web(const char *path) {
    const char *url = after_layers(path);
    return starts_with(url, "http://") || starts_with(url, "https://");
}

const char *exd_path_after_authority(const char *path) {
    if (!exd_path_is_url(path)) return path;
    const char *authority = strstr(path, "://") + strlen("://");
    return authority + strcspn(authority, "/");
}

const char *exd_path_query(const char *path) {
    const char *url = after_layers(path);
    const bool is_in_archive = starts_with(url, "zip://") || starts_with(url, "tar://") ||
                               starts_with(url, "libarchive://");
    const char *archive = is_in_archive ? strstr(url, "::") : NULL;
    return archive ? archive : path + strcspn(path, exd_path_is_web(path) ? "?" : "");
}

const char *exd_path_last_part(const char *path) {
    const char *part = exd_path_query(path);
    while (part > path && part[-1] != '/') part--;
    return part;
}

const char *exd_path_separator(const char *folder) {
    return folder[0] == '\0' || folder[strlen(folder) - 1] == '/' ? "" : "/";
}

void exd_path_beside(const char *path, const char *name, char out[PATH_MAX]) {
    snprintf(out, PATH_MAX, "%.*s%s", (int)(exd_path_last_part(path) - path), path, name);
}

const char *exd_path_join(exd_arena *arena, const char *folder, const char *name) {
    const size_t size = strlen(folder) + sizeof "/" + strlen(name);
    char *path = exd_arena_alloc(arena, size, 1);
    if (path) snprintf(path, size, "%s%s%s", folder, exd_path_separator(folder), name);
    return path;
}

bool exd_path_stat(const char *path, struct stat *status) {
    return (exd_path_is_standard(path) ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

bool exd_path_is_stream(const char *path) {
    struct stat status;
    if (exd_path_is_standard(path)) return true;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

exd_short_text exd_path_text(const char *path) {
    return exd_path_is_standard(path) ? (exd_short_text){"standard input"} : exd_quote_path(path);
}

exd_error *exd_path_error(const char *verb, const char *path) {
    const char *cause = strerror(errno);
    return exd_error_new(EXD_INTERNAL, "cannot %s %s: %s", verb, exd_path_text(path).text, cause);
}

exd_error *exd_error_in_file(exd_error *error) {
    if (!error || !error->location.file) return error;
    const exd_short_text file = exd_path_text(error->location.file);
    error = exd_error_set_file(error, NULL);
    if (error->location.offset < 0) return exd_error_wrap(error, "%s", file.text);
    return exd_error_wrap(error, "%s, offset %" PRId64, file.text, error->location.offset);
}
