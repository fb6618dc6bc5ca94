#include "io/fs/local.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/size.h"
#include "io/fs/path.h"
#include "io/sys/descriptor.h"
#include "io/sys/machine.h"

/* ---- Paths and folders ---- */

/* A path stays relative while it can, since the folders above may be closed to this process. One
 * that is too long becomes "", which no file has. */
static const char *locate(const char *folder, const char *path, char storage[PATH_MAX]) {
    if (!folder || path[0] == '/') return path;
    if (getcwd(storage, PATH_MAX) && strcmp(storage, folder) == 0) return path;
    return snprintf(storage, PATH_MAX, "%s/%s", folder, path) < PATH_MAX ? storage : "";
}

/* It does not wait for a pipe's writer, since only poll() can be cancelled. */
static int open_descriptor(const exd_file *file) {
    char storage[PATH_MAX];
    return open(locate(file->fs->self, file->path, storage), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static exd_error *check_access(const exd_file *file) {
    char storage[PATH_MAX];
    if (exd_path_is_standard(file->path)) return NULL;
    const bool may_read = access(locate(file->fs->self, file->path, storage), R_OK) == 0;
    return may_read ? NULL : exd_path_error("read", file->path);
}

static exd_file_status status_of(const struct stat *status) {
    exd_file_kind kind = EXD_STREAM_FILE;
    if (S_ISREG(status->st_mode)) kind = EXD_REGULAR_FILE;
    if (S_ISDIR(status->st_mode)) kind = EXD_FOLDER;
    return (exd_file_status){
        .kind = kind,
        .size = (uint64_t)status->st_size,
        .modified_ns = status->st_mtim.tv_sec * EXD_NS_PER_SECOND + status->st_mtim.tv_nsec,
        .inode = status->st_ino,
        .device = status->st_dev,
    };
}

static bool stat_at(int folder, const char *path, exd_file_status *out) {
    struct stat status;
    const bool exists = fstatat(folder, path, &status, 0) == 0;
    *out = exists ? status_of(&status) : (exd_file_status){.kind = EXD_NO_FILE};
    return exists || errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG;
}

static exd_error *stat_path(void *folder, const char *path, exd_file_status *out) {
    char storage[PATH_MAX];
    *out = (exd_file_status){.kind = EXD_STREAM_FILE};
    if (exd_path_is_standard(path) || stat_at(AT_FDCWD, locate(folder, path, storage), out))
        return NULL;
    return exd_path_error("read", path);
}

static exd_error *visit_entries(DIR *folder, const char *path, exd_entry_visitor *visit,
                                void *context) {
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry) return errno ? exd_path_error("list", path) : NULL;
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        exd_file_status status;
        (void)stat_at(dirfd(folder), entry->d_name,
                      &status); /* The caller may not want this entry, so it is no failure. */
        exd_error *error = visit(context, entry->d_name, status);
        if (error) return error;
    }
}

static exd_error *list(void *self, const char *path, size_t limit, exd_entry_visitor *visit,
                       void *context) {
    (void)limit;
    char storage[PATH_MAX];
    DIR *folder = opendir(locate(self, path, storage));
    if (!folder) return exd_path_error("list", path);
    exd_error *error = visit_entries(folder, path, visit, context);
    closedir(folder);
    return error;
}

/* False, with errno set, if it fails. */
static bool find_change(const exd_file *file, int descriptor, exd_change *out) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) return false;
    *out = exd_file_change(file, status_of(&status));
    return true;
}

/* ---- Descriptors that stay open ---- */

enum { MOST_KEPT = 4096 };

/* fork() copies the descriptor table before the memory, so a child can find a number in a handle
 * that it does not have open. It may also have closed what it inherited. So a handle holds a
 * generation beside its descriptor. Each child has a new one, and leaves all others alone. */
static atomic_uint generation;   /* 0 keeps nothing, as forks are not being watched. */
static atomic_size_t kept_count; /* Over all handles, since the limit is the process's. */

static void start_generation(void) {
    generation++;
    kept_count = 0;
}

static void watch_forks(void) {
    if (pthread_atfork(NULL, NULL, start_generation) == 0) start_generation();
}

/* A handle that is odd holds a descriptor. An even one points to a copy of the file, or is 0. */
static uint64_t tag_descriptor(int descriptor) {
    return (uint64_t)generation << 32 | (uint32_t)descriptor << 1 | 1;
}

/* -1 unless this process has kept it. */
static int own_descriptor(uint64_t kept) {
    return kept % 2 == 1 && kept >> 32 == generation ? (int)((uint32_t)kept >> 1) : -1;
}

static struct file_copy *copy_in(uint64_t kept) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the handle was made of a pointer. */
    return kept % 2 == 0 ? (struct file_copy *)(uintptr_t)kept : NULL;
}

/* A new descriptor has the lowest free number, which shows how many are open, inherited or not. */
static bool may_keep(int descriptor) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    struct rlimit limit;
    return generation > 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           kept_count < exd_size_min(limit.rlim_cur / 4, MOST_KEPT) &&
           (rlim_t)descriptor < limit.rlim_cur / 4 * 3;
}

/* A descriptor of the range's file, or -1 with errno set. Pass it to return_descriptor(). */
static int borrow_descriptor(const exd_byte_range *range) {
    uint64_t kept = range->handle ? *range->handle : 0;
    if (own_descriptor(kept) >= 0) return own_descriptor(kept);
    const int descriptor = open_descriptor(range->file);
    if (descriptor < 0 || !range->handle || copy_in(kept) || !may_keep(descriptor))
        return descriptor;
    if (atomic_compare_exchange_strong(range->handle, &kept, tag_descriptor(descriptor)))
        kept_count++;
    return descriptor;
}

static void return_descriptor(const exd_byte_range *range, int descriptor) {
    if (descriptor >= 0 && (!range->handle || descriptor != own_descriptor(*range->handle)))
        close(descriptor);
}

/* ---- Copies of small files ---- */

/* A dataset may have far more files than can stay open, and opening one takes several times as long
 * as reading a record. So a small file that cannot stay open is kept in memory instead. */
#define LARGEST_COPY (64 * EXD_KIB)
#define MOST_COPIED_BYTES (256 * EXD_MIB)
/* A copy has the right bytes whatever happens to its file. A change is still reported, this late at
 * most. */
static const int64_t copy_check_interval = EXD_NS_PER_SECOND;

typedef struct file_copy {
    atomic_int_least64_t next_check;
    size_t size;
    uint8_t bytes[];
} file_copy;

static atomic_size_t copied_bytes; /* Over all handles. */

static size_t copied_bytes_limit(void) {
    static atomic_size_t limit;
    if (limit == 0) limit = exd_size_min(exd_machine_memory() / 32, MOST_COPIED_BYTES);
    return limit;
}

static void free_copy(file_copy *copy) {
    copied_bytes -= copy->size;
    free(copy);
}

/* Gives the range's handle a copy, if it holds nothing and the file is small and unchanged. */
static void try_to_copy(const exd_byte_range *range, int descriptor) {
    uint64_t kept = *range->handle;
    size_t size = range->file->status.size;
    if (copy_in(kept) || own_descriptor(kept) >= 0 || size > LARGEST_COPY ||
        copied_bytes + size > copied_bytes_limit())
        return;
    file_copy *copy = malloc(sizeof *copy + size);
    if (!copy) return;
    copied_bytes += copy->size = size;
    atomic_init(&copy->next_check, exd_now() + copy_check_interval);
    exd_change change;
    const bool is_true = exd_descriptor_read_at(descriptor, 0, copy->bytes, &size) &&
                         size == copy->size && find_change(range->file, descriptor, &change) &&
                         !change;
    if (!is_true || !atomic_compare_exchange_strong(range->handle, &kept, (uintptr_t)copy))
        free_copy(copy);
}

static bool is_current(file_copy *copy, const exd_file *file) {
    const int64_t now = exd_now();
    if (now < copy->next_check) return true;
    exd_file_status status;
    exd_error_free(stat_path(file->fs->self, file->path, &status));
    if (status.kind != EXD_REGULAR_FILE || exd_file_change(file, status)) return false;
    copy->next_check = now + copy_check_interval;
    return true;
}

/* For ranges of one file. False if it has no copy, or must be read to tell what has happened to it.
 */
static bool read_from_copy(exd_byte_range *ranges, size_t count) {
    file_copy *copy = ranges->handle ? copy_in(*ranges->handle) : NULL;
    if (!copy || !is_current(copy, ranges->file)) return false;
    for (exd_byte_range *range = ranges; range < ranges + count; range++) {
        const size_t start = exd_size_min(range->offset, copy->size);
        range->size = exd_size_min(range->size, copy->size - start);
        memcpy(range->bytes, copy->bytes + start, range->size);
    }
    return true;
}

static void release(exd_file_handle *handle) {
    const uint64_t kept = atomic_exchange(handle, 0);
    if (copy_in(kept)) free_copy(copy_in(kept));
    if (own_descriptor(kept) < 0) return;
    close(own_descriptor(kept));
    kept_count--;
}

/* ---- Ranges ---- */

/* How many of the ranges, from the first on, are of one file. */
static size_t count_same_file(const exd_byte_range *ranges, size_t count) {
    size_t same = 1;
    while (same < count && ranges[same].file == ranges->file) same++;
    return same;
}

/* These two return false, with errno set, if they fail. */

static bool read_from_descriptor(int descriptor, exd_byte_range *ranges, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!exd_descriptor_read_at(descriptor, ranges[i].offset, ranges[i].bytes, &ranges[i].size))
            return false;
    }
    exd_change change = EXD_UNCHANGED;
    if (ranges->checks_change && !find_change(ranges->file, descriptor, &change)) return false;
    for (size_t i = 0; change && i < count; i++) ranges[i].change = change;
    return true;
}

static bool read_ranges_of_file(exd_byte_range *ranges, size_t count) {
    if (read_from_copy(ranges, count)) return true;
    const int descriptor = borrow_descriptor(ranges);
    if (descriptor < 0) return false;
    if (ranges->handle && ranges->checks_change) try_to_copy(ranges, descriptor);
    const bool is_read =
        read_from_copy(ranges, count) || read_from_descriptor(descriptor, ranges, count);
    return_descriptor(ranges, descriptor);
    return is_read;
}

static exd_error *read_ranges(void *self, exd_byte_range *ranges, size_t count) {
    (void)self;
    for (size_t first = 0, same; first < count; first += same) {
        same = count_same_file(ranges + first, count - first);
        if (!read_ranges_of_file(ranges + first, same))
            return exd_path_error("read", ranges[first].file->path);
    }
    return NULL;
}

static bool has_copy(const exd_byte_range *range) {
    return range->handle && copy_in(*range->handle);
}

/* Of a range that another follows. The kernel reads ahead of consecutive ones by itself. */
static bool is_cold_and_scattered(const exd_byte_range *range) {
    if (range[1].offset == range->offset + range->size || has_copy(range)) return false;
    const int descriptor = borrow_descriptor(range);
    const bool is_cold = descriptor >= 0 && exd_descriptor_would_block(descriptor, range->offset);
    return_descriptor(range, descriptor);
    return is_cold;
}

/* A disk serves many requests at once far sooner than one after another. But asking costs as much
 * as reading from the page cache does, so it starts only where a sample is not in the cache. */
static void prefetch(const exd_byte_range *ranges, size_t count) {
    enum { SAMPLE_EVERY = 64, FEWEST_RANGES = 8 };
    size_t first = 0;
    while (first + FEWEST_RANGES <= count && !is_cold_and_scattered(&ranges[first]))
        first += SAMPLE_EVERY;
    if (first + FEWEST_RANGES > count) return;
    for (size_t same; first < count; first += same) {
        same = count_same_file(ranges + first, count - first);
        const int descriptor = has_copy(&ranges[first]) ? -1 : borrow_descriptor(&ranges[first]);
        for (size_t i = first; descriptor >= 0 && i < first + same; i++)
            exd_descriptor_prefetch(descriptor, ranges[i].offset, ranges[i].size);
        return_descriptor(&ranges[first], descriptor);
    }
}

/* ---- Streams of files that may not change ---- */

/* The reader of a stream adds the file's name. */
static exd_error *stream_error(void) {
    return exd_error_new(EXD_INTERNAL, "cannot read it: %s", strerror(errno));
}

/* It is read by ranges, so it needs no descriptor between reads. A loader may then have more
 * streams than the process may have open files. */
typedef struct range_stream {
    exd_byte_stream base;
    const exd_file *file;
    exd_file_handle handle;
    uint64_t offset;
} range_stream;

static exd_error *read_range_stream(exd_byte_stream *stream, exd_block space, size_t *size) {
    range_stream *self = (range_stream *)stream;
    exd_byte_range range = {.file = self->file,
                            .handle = &self->handle,
                            .offset = self->offset,
                            .bytes = space.data,
                            .size = space.capacity,
                            .checks_change = true};
    if (!read_ranges_of_file(&range, 1)) return stream_error();
    *size = range.size;
    self->offset += range.size;
    return exd_file_change_error(self->file, range.change, EXD_NOWHERE);
}

static void close_range_stream(exd_byte_stream *stream) {
    release(&((range_stream *)stream)->handle);
    free(stream);
}

static exd_error *open_range_stream(const exd_file *file, exd_byte_stream **out) {
    range_stream *self = malloc(sizeof *self);
    if (!self) return exd_error_out_of_memory();
    *self = (range_stream){.base = {.read = read_range_stream, .close = close_range_stream},
                           .file = file};
    *out = &self->base;
    return NULL;
}

/* ---- Other streams ---- */

typedef struct descriptor_stream {
    exd_byte_stream base;
    exd_cancel cancel;
    int descriptor;
} descriptor_stream;

static exd_error *read_stream(exd_byte_stream *stream, exd_block space, size_t *size) {
    const descriptor_stream *self = (descriptor_stream *)stream;
    exd_error *error = exd_descriptor_await(self->descriptor, POLLIN, self->cancel);
    if (error) return error;
    const ssize_t count = TEMP_FAILURE_RETRY(read(self->descriptor, space.data, space.capacity));
    if (count < 0) return stream_error();
    *size = (size_t)count;
    return NULL;
}

static void close_stream(exd_byte_stream *stream) {
    close(((descriptor_stream *)stream)->descriptor);
    free(stream);
}

static exd_error *open_stream(const exd_file *file, exd_stream_options options,
                              exd_byte_stream **out) {
    if (options.refuses_change && file->status.kind == EXD_REGULAR_FILE)
        return open_range_stream(file, out);
    const int descriptor =
        exd_path_is_standard(file->path) ? dup(STDIN_FILENO) : open_descriptor(file);
    if (descriptor < 0) return exd_error_new(EXD_INVALID_REQUEST, "%s", strerror(errno));
    descriptor_stream *self = malloc(sizeof *self);
    if (!self) {
        close(descriptor);
        return exd_error_out_of_memory();
    }
    *self = (descriptor_stream){.base = {.read = read_stream, .close = close_stream},
                                .cancel = options.cancel,
                                .descriptor = descriptor};
    *out = &self->base;
    return NULL;
}

/* ---- The table ---- */

const exd_fs exd_local_fs = {
    .stat = stat_path,
    .list = list,
    .read_ranges = read_ranges,
    .open = open_stream,
    .check_access = check_access,
    .prefetch = prefetch,
    .release = release,
    /* This many bytes are still in a core's cache when the caller verifies them. */
    .block_bytes = 256 * EXD_KIB,
    .bytes_per_call = 256 * EXD_KIB,
    .join_gap = 2 * EXD_KIB,
    .has_cheap_reads = true,
};

exd_fs exd_local_fs_in(const char *folder) {
    exd_fs fs = exd_local_fs;
    fs.self = (void *)folder;
    return fs;
}

exd_error *exd_local_read_all(const char *path, size_t limit, exd_buffer *out) {
    exd_file file = {.fs = &exd_local_fs, .path = path};
    (void)stat_at(AT_FDCWD, path, &file.status); /* Opening it reports any failure. */
    return exd_file_read_all(&file, limit, out);
}
