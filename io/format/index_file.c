#include "io/format/index_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/fs/path.h"

static const char count_extension[] = ".count.index";

/* An index's name is its file's with `extension` added, or put in the place of `replaces`. */
static const struct {
    const char *extension;
    const char *replaces;
    exd_index_kind kind;
} namings[] = {
    {.extension = ".index", .replaces = "", .kind = EXD_OFFSET_INDEX},
    /* DALI's, and the tfrecord package's. */
    {.extension = ".idx", .replaces = "", .kind = EXD_OFFSET_INDEX},
    {.extension = ".tfindex", .replaces = ".tfrecord", .kind = EXD_OFFSET_INDEX},
    {.extension = count_extension, .replaces = "", .kind = EXD_COUNT_INDEX},
};

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

bool exd_index_paths_of(const char *file, exd_index_kind kind, exd_arena *arena,
                        exd_index_paths *out) {
    _Static_assert(EXD_COUNT_OF(namings) == EXD_COUNT_OF(out->items), "a path for each naming");
    *out = (exd_index_paths){0};
    for (size_t i = 0; i < EXD_COUNT_OF(namings); i++) {
        if (!(namings[i].kind & kind) || !ends_with(file, namings[i].replaces)) continue;
        const size_t stem_size = strlen(file) - strlen(namings[i].replaces);
        const size_t size = stem_size + strlen(namings[i].extension) + 1;
        char *path = exd_arena_alloc(arena, size, 1);
        if (!path) return false;
        snprintf(path, size, "%.*s%s", (int)stem_size, file, namings[i].extension);
        out->items[out->count++] = path;
    }
    return true;
}

bool exd_is_index_name(const char *name) {
    for (size_t i = 0; i < EXD_COUNT_OF(namings); i++)
        if (ends_with(name, namings[i].extension)) return true;
    return false;
}

exd_index_kind exd_index_kind_of(const char *index, const char *file) {
    const char *name = exd_path_last_part(index), *file_name = exd_path_last_part(file);
    const bool is_count_index = strlen(name) == strlen(file_name) + strlen(count_extension) &&
                                ends_with(name, count_extension);
    return is_count_index ? EXD_COUNT_INDEX : EXD_OFFSET_INDEX;
}

static exd_error *find_index(exd_lookups *lookups, const exd_file *file, exd_index_kind kind,
                             exd_arena *arena, exd_file *out) {
    *out = (exd_file){.fs = file->fs};
    /* A query, such as a signature, holds for one object only. */
    if (exd_path_is_url(file->path) && (strchr(file->path, '?') || *exd_path_query(file->path)))
        return NULL;
    if (file->status.kind != EXD_REGULAR_FILE) return NULL;
    exd_arena scratch = {0};
    exd_index_paths paths;
    exd_error *error =
        exd_index_paths_of(file->path, kind, &scratch, &paths) ? NULL : exd_error_out_of_memory();
    /* The other names are looked up only once the preferred one is known to be absent. */
    const size_t miss_count = lookups->miss_count;
    for (size_t i = 0; !error && !out->path && i < paths.count && lookups->miss_count == miss_count;
         i++) {
        exd_file found;
        error = exd_lookups_file(lookups, paths.items[i], &found);
        if (error || found.status.kind != EXD_REGULAR_FILE) continue;
        out->status = found.status;
        out->path = exd_path_join(arena, "", found.path);
        if (!out->path) error = exd_error_out_of_memory();
    }
    exd_arena_clear(&scratch);
    return error;
}

typedef struct index_search {
    exd_lookups *lookups;
    const exd_file *files;
    size_t count;
    exd_index_kind kind;
    exd_arena *arena;
    exd_file *found;
} index_search;

static exd_error *find_indexes(void *context) {
    const index_search *self = context;
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < self->count; i++)
        error =
            find_index(self->lookups, &self->files[i], self->kind, self->arena, &self->found[i]);
    return error;
}

exd_error *exd_index_files_find(exd_lookups *lookups, const exd_file *files, size_t count,
                                exd_index_kind kind, exd_arena *arena, exd_file *out) {
    index_search search = {.lookups = lookups,
                           .files = files,
                           .count = count,
                           .kind = kind,
                           .arena = arena,
                           .found = out};
    return exd_lookups_run(lookups, find_indexes, &search);
}

exd_error *exd_index_misfit_error(exd_error *cause, const exd_file *index_file,
                                  const exd_file *file) {
    if (!cause || cause->code != EXD_CORRUPT_FILE) return cause;
    exd_error *error = exd_error_new(EXD_CORRUPT_FILE,
                                     "the index %s does not fit it: %s; if the file is whole, "
                                     "\"exampled index\" writes a new one",
                                     exd_quote_path(index_file->path).text, cause->message);
    return exd_error_set_file(exd_error_first(error, cause), file->path);
}

exd_error *exd_index_file_load(const exd_file *index_file, const exd_file *file, exd_cancel cancel,
                               exd_block_index *index) {
    const size_t piece = exd_size_min(index_file->fs->block_bytes, index_file->status.size);
    uint8_t *bytes = malloc(piece + 1);
    exd_index_reader reader = exd_index_reader_of(index, file->status.size);
    exd_error *error = bytes ? NULL : exd_error_out_of_memory();
    for (uint64_t offset = 0; !error && offset < index_file->status.size; offset += piece) {
        exd_byte_range range = {.file = index_file,
                                .offset = offset,
                                .bytes = bytes,
                                .size = exd_size_min(piece, index_file->status.size - offset)};
        error = exd_read_ranges(&range, 1);
        if (!error) error = exd_cancel_poll(cancel);
        if (!error) error = exd_index_reader_feed(&reader, (exd_span){bytes, range.size});
    }
    free(bytes);
    if (!error) error = exd_index_reader_finish(&reader);
    exd_block_index_finish(index);
    return exd_index_misfit_error(error, index_file, file);
}

exd_error *exd_index_file_compare(const exd_file *index_file, const exd_file *file,
                                  const exd_block_index *loaded, const exd_block_index *found) {
    const size_t mismatch = exd_block_index_first_mismatch(found, loaded);
    if (mismatch == found->count) return NULL;
    const uint64_t start = exd_block_start(found, mismatch);
    exd_error *cause =
        exd_error_new(EXD_CORRUPT_FILE, "it lacks the record of %s at offset %" PRIu64,
                      exd_count_text(found->ends[mismatch] - start, "byte").text, start);
    return exd_index_misfit_error(cause, index_file, file);
}
