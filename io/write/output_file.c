#include "io/write/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/uio.h>
#include <unistd.h>

#include "io/fs/path.h"
#include "io/sys/descriptor.h"

enum { WRITE_BACK_BYTES = 8 << 20 };

exd_error *exd_write_error(const char *path) {
    if (path) return exd_path_error("write", path);
    return exd_error_new(EXD_INTERNAL, "cannot write standard output: %s", strerror(errno));
}

/* ---- Names ---- */

/* Standard output may have a name, such as /dev/stdout. Replacing that file would undo the shell's
 * ">>". */
static bool is_standard_output(const struct stat *named) {
    struct stat standard;
    return fstat(STDOUT_FILENO, &standard) == 0 && named->st_dev == standard.st_dev &&
           named->st_ino == standard.st_ino;
}

/* The absolute path of `name` in the folder that holds `path`; or NULL, with errno set. */
static const char *beside(exd_arena *arena, const char *path, const char *name) {
    char given[PATH_MAX], folder[PATH_MAX];
    exd_path_beside(path, ".", given);
    return realpath(given, folder) ? exd_path_join(arena, folder, name) : NULL;
}

/* The same for a path whose folder is resolved already. */
static const char *beside_resolved(exd_arena *arena, const char *path, const char *name) {
    char folder[PATH_MAX];
    exd_path_beside(path, "", folder);
    return exd_path_join(arena, folder, name);
}

/* Where a chain of symbolic links ends, whether or not a file is there yet. stat() has found that
 * it does end. NULL, with errno set, if it fails. */
static const char *follow_links(exd_arena *arena, const char *path) {
    char next[PATH_MAX];
    for (ssize_t size; path && (size = readlink(path, next, sizeof next - 1)) > 0;) {
        next[size] = '\0';
        path = next[0] == '/' ? exd_path_join(arena, "", next) : beside(arena, path, next);
    }
    return path;
}

/* Resolving a folder takes a system call for each of its parts, so the shards share that. */
static const char *locate(const char *path, const exd_output_file *previous, exd_arena *arena) {
    const char *name = exd_path_last_part(path);
    const size_t size = (size_t)(name - path);
    if (!previous || !previous->location ||
        exd_path_last_part(previous->path) != previous->path + size ||
        memcmp(previous->path, path, size) != 0)
        return beside(arena, path, name);
    return beside_resolved(arena, previous->location, name);
}

/* A link of /proc may lead to a file that has no name. Any other link to a missing file leads
 * nowhere, as when another writer has moved its target aside. */
static bool leads_to_nameless(const exd_output_file *file) {
    return file->replaces && access(file->target, F_OK) != 0 && access(file->path, F_OK) == 0;
}

/* The temporary file is beside the target, since only there is renaming atomic; and hidden, so that
 * patterns and folders leave it out. */
static bool choose_names(exd_output_file *file, const exd_output_file *previous, exd_arena *arena) {
    file->location = locate(file->path, previous, arena);
    file->target = follow_links(arena, file->location); /* A symbolic link stays one. */
    if (!file->target) return false;
    const bool is_link = file->target != file->location;
    if (is_link && leads_to_nameless(file)) return false;
    uint64_t random;
    if (getentropy(&random, sizeof random) != 0) return false;
    char name[32];
    snprintf(name, sizeof name, ".exampled-%016" PRIx64, random);
    file->temporary = (is_link ? beside : beside_resolved)(arena, file->target, name);
    return file->temporary != NULL;
}

static exd_error *plan_replacing(exd_output_file *file, const struct stat *status,
                                 const exd_inputs *inputs) {
    exd_error *error = exd_inputs_refuse_overwrite(inputs, status);
    if (error) return error;
    /* Another writer of the same set may have just moved the file aside. */
    if (access(file->path, W_OK) != 0 && errno != ENOENT) return exd_write_error(file->path);
    file->replaces = true;
    file->mode = status->st_mode & ACCESSPERMS;
    file->group = status->st_gid;
    return NULL;
}

/* errno says why the path has no status. */
static exd_error *check_creatable(const char *path) {
    if (errno != ENOENT || path[0] == '\0') return exd_write_error(path);
    if (!exd_path_is_url(path)) return NULL;
    return exd_error_new(EXD_INVALID_REQUEST,
                         "%s is a URL, but only local files are written; upload it afterwards",
                         exd_path_text(path).text);
}

exd_error *exd_output_file_plan(exd_output_file *file, const char *path,
                                const exd_output_file *previous, const exd_inputs *inputs,
                                exd_arena *arena) {
    *file = (exd_output_file){.descriptor = -1};
    struct stat status;
    if (!path || exd_path_is_standard(path)) {
        return fstat(STDOUT_FILENO, &status) == 0 ? exd_inputs_refuse_overwrite(inputs, &status)
                                                  : exd_write_error(NULL);
    }
    const char *copy = exd_path_join(arena, "", path);
    if (!copy) return exd_error_out_of_memory();
    const bool exists = stat(path, &status) == 0;
    if (exists && is_standard_output(&status)) return exd_inputs_refuse_overwrite(inputs, &status);
    file->path = copy;
    if (exists && !S_ISREG(status.st_mode)) return NULL;
    exd_error *error = exists ? plan_replacing(file, &status, inputs) : check_creatable(path);
    return error || choose_names(file, previous, arena) ? error : exd_write_error(path);
}

/* ---- Bytes ---- */

/* Nobody may read the new file who could not read the former one. So if its group cannot be kept,
 * the new group gets only what all others have. Some file systems have no owners or modes. */
static void keep_permissions(const exd_output_file *file) {
    const bool keeps_group = fchown(file->descriptor, (uid_t)-1, file->group) == 0;
    const mode_t lost = keeps_group ? 0 : S_IRWXG & ~(file->mode << 3);
    (void)fchmod(file->descriptor, file->mode & ~lost);
}

static exd_error *create_temporary(exd_output_file *file) {
    file->descriptor = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                            file->replaces ? S_IRUSR | S_IWUSR : DEFFILEMODE);
    if (file->descriptor < 0) return exd_write_error(file->path);
    if (file->replaces) keep_permissions(file);
    return NULL;
}

/* Opening a named pipe waits for its reader. */
static exd_error *open_stream(exd_output_file *file) {
    while ((file->descriptor = open(file->path, O_WRONLY | O_CLOEXEC)) < 0) {
        exd_error *error =
            errno == EINTR ? exd_cancel_poll(file->cancel) : exd_write_error(file->path);
        if (error) return error;
    }
    /* A write that blocked would not notice a signal that came just before it. */
    if (file->cancel.poll) (void)fcntl(file->descriptor, F_SETFL, O_NONBLOCK);
    return NULL;
}

exd_error *exd_output_file_create(exd_output_file *file, exd_cancel cancel) {
    file->cancel = cancel;
    if (file->path) return file->temporary ? create_temporary(file) : open_stream(file);
    file->descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return file->descriptor < 0 ? exd_write_error(NULL) : NULL;
}

static bool is_open(exd_output_file *file) {
    if (file->descriptor < 0)
        file->descriptor = open(file->temporary, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
    return file->descriptor >= 0;
}

static exd_error *write_all(exd_output_file *file, struct iovec *vectors, size_t count) {
    for (;;) {
        const ssize_t written = writev(file->descriptor, vectors, (int)count);
        if (written < 0 && errno != EINTR && errno != EAGAIN) return exd_write_error(file->path);
        size_t done = written < 0 ? 0 : (size_t)written;
        file->size += done;
        for (; count > 0 && done >= vectors->iov_len; vectors++, count--) done -= vectors->iov_len;
        if (count == 0) return NULL;
        *vectors = (struct iovec){.iov_base = (char *)vectors->iov_base + done,
                                  .iov_len = vectors->iov_len - done};
        exd_error *error = exd_descriptor_await(file->descriptor, POLLOUT, file->cancel);
        if (error) return error;
    }
}

/* The disk writes in the background, so the final sync has little left to do. That sync reports any
 * failure. */
static void start_writing_back(exd_output_file *file, uint64_t end) {
    if (!file->temporary || end <= file->size_sent_to_disk) return;
    exd_descriptor_start_writeback(file->descriptor, file->size_sent_to_disk,
                                   end - file->size_sent_to_disk);
    file->size_sent_to_disk = end;
}

exd_error *exd_output_file_write(exd_output_file *file, const exd_span *pieces, size_t count) {
    for (size_t at = 0; at < count;) {
        struct iovec vectors[IOV_MAX];
        size_t used = 0;
        for (; used < IOV_MAX && at < count; used++, at++) {
            vectors[used] =
                (struct iovec){.iov_base = (void *)pieces[at].data, .iov_len = pieces[at].size};
        }
        exd_error *error =
            is_open(file) ? write_all(file, vectors, used) : exd_write_error(file->path);
        if (error) return error;
    }
    start_writing_back(file, file->size - file->size % WRITE_BACK_BYTES);
    return NULL;
}

void exd_output_file_begin_sync(exd_output_file *file) {
    if (file->descriptor >= 0) start_writing_back(file, file->size);
}

/* EINVAL is from a file system that has nothing to sync. */
exd_error *exd_output_file_sync(exd_output_file *file) {
    if (!file->temporary) return NULL;
    const bool is_synced = is_open(file) && (fsync(file->descriptor) == 0 || errno == EINVAL);
    return is_synced ? NULL : exd_write_error(file->path);
}

/* Network file systems may report a full disk only now. */
exd_error *exd_output_file_close(exd_output_file *file) {
    const bool is_closed = file->descriptor < 0 || close(file->descriptor) == 0;
    file->descriptor = -1;
    return is_closed ? NULL : exd_write_error(file->path);
}
