#include "io/write/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/keyset.h"
#include "io/fs/path.h"
#include "io/fs/spool.h"
#include "io/sys/signals.h"

enum { MOST_KEPT_OPEN = 32 };

/* A stream cannot be opened again. */
static exd_error *spare_descriptor(exd_outputs *outputs, size_t index) {
    exd_output_file *file = &outputs->files[index];
    return index >= MOST_KEPT_OPEN && file->temporary ? exd_output_file_close(file) : NULL;
}

exd_error *exd_outputs_open(exd_outputs *outputs, const char *const *paths, size_t count,
                            const exd_inputs *inputs) {
    outputs->owner = getpid();
    outputs->files = calloc(count, sizeof *outputs->files);
    exd_error *error = outputs->files ? NULL : exd_error_out_of_memory();
    for (size_t i = 0; !error && i < count; i++, outputs->count++)
        error =
            exd_output_file_plan(&outputs->files[i], paths[i],
                                 i > 0 ? &outputs->files[i - 1] : NULL, inputs, &outputs->arena);
    for (size_t i = 0; !error && i < count; i++) {
        outputs->unpublished_count++;
        error = exd_output_file_create(&outputs->files[i], outputs->cancel);
        if (!error) error = spare_descriptor(outputs, i);
    }
    return error;
}

exd_error *exd_outputs_write(exd_outputs *outputs, size_t index, const exd_span *pieces,
                             size_t count) {
    exd_error *error = exd_output_file_write(&outputs->files[index], pieces, count);
    return error ? error : spare_descriptor(outputs, index);
}

/* Syncing shards one by one would wait for the disk, and for its journal, once for each. */
exd_error *exd_outputs_write_last(exd_outputs *outputs, size_t index, exd_span piece) {
    exd_output_file *file = &outputs->files[index];
    exd_error *error = exd_output_file_write(file, &piece, piece.size > 0);
    if (error) return error;
    if (outputs->count > 1) exd_output_file_begin_sync(file);
    return spare_descriptor(outputs, index);
}

bool exd_outputs_have_stream(const exd_outputs *outputs) {
    for (size_t i = 0; i < outputs->count; i++)
        if (!outputs->files[i].temporary) return true;
    return false;
}

void exd_outputs_spool_folder(const exd_outputs *outputs, char folder[PATH_MAX]) {
    const char *target = outputs->files[0].target;
    if (target) {
        exd_path_beside(target, "", folder);
    } else {
        snprintf(folder, PATH_MAX, "%s", exd_spool_default_folder());
    }
}

/* Without a sync, a crash could leave a final name on a file whose data never reached the disk. */
exd_error *exd_outputs_sync(exd_outputs *outputs) {
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < outputs->count; i++) {
        error = exd_output_file_sync(&outputs->files[i]);
        if (!error) error = exd_output_file_close(&outputs->files[i]);
    }
    return error;
}

/* ---- One publisher at a time ---- */

/* The lock is on a file, since one on the folder would not reach other clients of NFS. */
typedef struct set_lock {
    char path[PATH_MAX];
    int descriptor; /* -1 if it is not held. */
} set_lock;

/* The last holder may have removed the file while we waited for it. */
static bool is_current(const set_lock *lock) {
    struct stat held, named;
    return fstat(lock->descriptor, &held) == 0 && stat(lock->path, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

static exd_error *lock_set(set_lock *lock, const char *file, exd_span set_name, exd_cancel cancel) {
    char name[48];
    snprintf(name, sizeof name, ".exampled-%016" PRIx64 ".lock", exd_fixed_hash(set_name));
    exd_path_beside(file, name, lock->path);
    for (exd_error *error = NULL;;) {
        lock->descriptor = open(lock->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE);
        if (lock->descriptor < 0) return exd_path_error("lock", lock->path);
        /* Every user who may write in the folder must be able to open the lock file, whatever the
         * umask is. */
        (void)fchmod(lock->descriptor, DEFFILEMODE);
        if (flock(lock->descriptor, LOCK_EX) == 0) {
            if (is_current(lock)) return NULL;
        } else if (errno == EINTR) {
            error = exd_cancel_poll(cancel);
        } else if (errno != ESTALE) {
            return NULL; /* The file system has no locks. */
        }
        close(lock->descriptor);
        if (error) return error;
    }
}

/* Closing alone would leave the lock with any child that was forked meanwhile. */
static void unlock_set(const set_lock *lock) {
    if (lock->descriptor < 0) return;
    unlink(lock->path);
    (void)flock(lock->descriptor, LOCK_UN);
    close(lock->descriptor);
}

/* ---- Publishing ---- */

/* Where the file that is replaced waits until the whole new set is in place. */
typedef struct backup {
    char path[PATH_MAX + sizeof ".old"];
} backup;

static backup backup_of(const exd_output_file *file) {
    backup named;
    snprintf(named.path, sizeof named.path, "%s.old", file->temporary);
    return named;
}

/* Another job may have made the target since this one started, so `replaces` does not tell. */
static bool back_up(exd_output_file *file) {
    struct stat status;
    if (lstat(file->target, &status) != 0 || !S_ISREG(status.st_mode)) return true;
    file->has_backup = rename(file->target, backup_of(file).path) == 0;
    return file->has_backup;
}

static bool put_in_place(exd_output_file *file) {
    return rename(file->temporary, file->target) == 0;
}

static bool withdraw(exd_output_file *file) {
    unlink(file->target);
    return true;
}

static bool restore_backup(exd_output_file *file) {
    if (file->has_backup) (void)rename(backup_of(file).path, file->target);
    return true;
}

static bool remove_backup(exd_output_file *file) {
    if (file->has_backup) unlink(backup_of(file).path);
    return true;
}

/* Takes the step for the first `count` files, except streams. Returns the index of the file at
 * which it failed, or `count`. */
static size_t for_each_file(const exd_outputs *outputs, size_t count,
                            bool (*step)(exd_output_file *)) {
    size_t i = 0;
    while (i < count && (!outputs->files[i].temporary || step(&outputs->files[i]))) i++;
    return i;
}

/* All the former files are moved away before the first new one is renamed. So a reader that looks
 * meanwhile, or after a crash, finds a part of one set, and never parts of two. A single file is
 * replaced atomically. */
static exd_error *rename_all(const exd_outputs *outputs) {
    const size_t count = outputs->count;
    const size_t vacated = count > 1 ? for_each_file(outputs, count, back_up) : count;
    const size_t placed = vacated == count ? for_each_file(outputs, count, put_in_place) : 0;
    if (placed == count) {
        for_each_file(outputs, count, remove_backup);
        return NULL;
    }
    exd_error *error = exd_write_error(outputs->files[vacated < count ? vacated : placed].path);
    for_each_file(outputs, placed, withdraw);
    for_each_file(outputs, vacated, restore_backup);
    return error;
}

/* Makes the new names survive a crash. Not every folder can be opened, or synced. */
static void sync_folder_of(const char *path) {
    char folder[PATH_MAX];
    exd_path_beside(path, "", folder);
    const int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return;
    (void)fsync(descriptor);
    close(descriptor);
}

exd_error *exd_outputs_publish(exd_outputs *outputs, exd_publishing how) {
    const exd_output_file *first = &outputs->files[0];
    set_lock lock = {.descriptor = -1};
    exd_error *error =
        how.set_name.data ? lock_set(&lock, first->location, how.set_name, outputs->cancel) : NULL;
    if (error) return error;

    sigset_t former_mask;
    exd_signals_defer(&former_mask);
    if (how.prepare) error = how.prepare(how.context);
    if (!error) error = rename_all(outputs);
    if (!error) outputs->unpublished_count = 0;
    unlock_set(&lock);
    exd_signals_resume(&former_mask);

    if (!error && first->temporary) sync_folder_of(first->target);
    return error;
}

/* ---- Abandoning ---- */

void exd_outputs_remove_temporaries(const exd_outputs *outputs) {
    if (outputs->owner != getpid()) return;
    for (size_t i = 0; i < outputs->unpublished_count; i++) {
        if (outputs->files[i].temporary) unlink(outputs->files[i].temporary);
    }
}

void exd_outputs_clear(exd_outputs *outputs) {
    exd_outputs_remove_temporaries(outputs);
    outputs->unpublished_count = 0;
    for (size_t i = 0; i < outputs->count; i++)
        exd_error_free(exd_output_file_close(&outputs->files[i]));
    free(outputs->files);
    exd_arena_clear(&outputs->arena);
    outputs->files = NULL;
    outputs->count = 0;
}
