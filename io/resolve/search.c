#include "io/resolve/search.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/fs/path.h"

/* It also ends a loop among URLs, whose folders have no identity. */
enum { MAX_DEPTH = 64 };

exd_error *exd_note_list_add(exd_note_list *list, exd_arena *arena, const char *text) {
    const exd_span copy = exd_arena_copy(arena, exd_span_of(text));
    exd_note *note = exd_arena_alloc(arena, 1, sizeof *note);
    if (!copy.data || !note) return exd_account_error(arena->account);
    *note = (exd_note){.text = (const char *)copy.data};
    *(list->last ? &list->last->next : &list->first) = note;
    list->last = note;
    return NULL;
}

void exd_search_end_name(exd_search *search) {
    exd_keyset_clear(&search->paths);
    exd_keyset_clear(&search->folders);
    exd_array_clear(&search->folder_paths);
}

void exd_search_end(exd_search *search) {
    exd_search_end_name(search);
    exd_keyset_clear(&search->warning_texts);
    exd_array_clear(&search->unchecked.folders);
    exd_array_clear(&search->unchecked.files);
}

exd_file exd_search_entry(const exd_search *search, const char *folder,
                          const exd_folder_entry *entry) {
    return (exd_file){.fs = exd_fs_for(search->io, folder),
                      .path = exd_path_join(search->arena, folder, entry->name),
                      .status = entry->status,
                      .expected_records = -1};
}

exd_error *exd_search_stat(const exd_search *search, exd_span path, exd_file *out) {
    const char *copy = (const char *)exd_arena_copy(search->arena, path).data;
    *out = (exd_file){0};
    return copy ? exd_lookups_file(search->lookups, copy, out) : exd_error_out_of_memory();
}

exd_error *exd_search_add(exd_search *search, exd_file file) {
    const size_t known = search->paths.count;
    const size_t number = exd_keyset_add(&search->paths, exd_span_of(file.path));
    if (number < known) return NULL;
    if (number == EXD_NO_KEY || !exd_array_push(search->files, file))
        return exd_error_out_of_memory();
    return NULL;
}

exd_error *exd_search_warn(exd_search *search, const char *format, ...) {
    char text[4 * sizeof(exd_short_text)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (exd_keyset_find(&search->warning_texts, exd_span_of(text)) != EXD_NO_KEY) return NULL;
    exd_error *error = exd_note_list_add(&search->warnings, search->arena, text);
    if (error) return error;
    const exd_span kept = exd_span_of(search->warnings.last->text);
    return exd_keyset_add(&search->warning_texts, kept) == EXD_NO_KEY ? exd_error_out_of_memory()
                                                                      : NULL;
}

exd_error *exd_search_enter(exd_search *search, const exd_file *folder, const void *purpose,
                            size_t depth, bool *is_new) {
    *is_new = true;
    if (depth > MAX_DEPTH) {
        return exd_error_new(EXD_LIMIT_EXCEEDED, "%s is more than %d folders deep, the limit",
                             exd_path_text(folder->path).text, MAX_DEPTH);
    }
    if (folder->status.inode == 0) return NULL;

    const uint64_t identity[] = {folder->status.device, folder->status.inode, (uintptr_t)purpose};
    const exd_span key =
        exd_arena_copy(search->arena, (exd_span){(const uint8_t *)identity, sizeof identity});
    const size_t known = search->folders.count;
    const size_t number = key.data ? exd_keyset_add(&search->folders, key) : EXD_NO_KEY;
    if (number == EXD_NO_KEY) return exd_error_out_of_memory();
    if (number == known) {
        return exd_array_push(&search->folder_paths, folder->path) ? NULL
                                                                   : exd_error_out_of_memory();
    }
    *is_new = false;
    const char *first = search->folder_paths.items[number];
    if (strcmp(first, folder->path) == 0) return NULL;
    return exd_search_warn(search, "%s is the same folder as %s, and is read only once",
                           exd_path_text(folder->path).text, exd_path_text(first).text);
}

exd_error *exd_search_add_shard(exd_search *search, const char *path, int64_t expected_records,
                                exd_missing_shards *missing) {
    exd_file file;
    exd_error *error = exd_cancel_poll(exd_cancel_of(search->io));
    if (!error) error = exd_lookups_file(search->lookups, path, &file);
    if (error) return error;
    file.expected_records = expected_records;
    missing->total++;
    if (file.status.kind == EXD_NO_FILE) {
        if (missing->count++ == 0) missing->first = exd_path_text(path);
        return NULL;
    }
    if (file.status.kind == EXD_FOLDER) {
        return exd_error_new(EXD_INTERNAL, "cannot read the shard %s: it is a folder",
                             exd_path_text(path).text);
    }
    file.path = (const char *)exd_arena_copy(search->arena, exd_span_of(path)).data;
    return file.path ? exd_search_add(search, file) : exd_error_out_of_memory();
}

exd_error *exd_search_warn_of_missing(exd_search *search, const exd_missing_shards *missing) {
    if (missing->count == 0) return NULL;
    return exd_search_warn(search, "reading only %zu of %s; the first one missing is %s",
                           missing->total - missing->count,
                           exd_count_text(missing->total, "shard").text, missing->first.text);
}

exd_error *exd_search_require_shards(exd_search *search, const char *owner,
                                     const exd_missing_shards *missing) {
    if (missing->count == 0) return NULL;
    const bool has_some = missing->count < missing->total;
    if (has_some && search->options.skips_missing_shards)
        return exd_search_warn_of_missing(search, missing);
    return exd_error_new(
        EXD_INTERNAL, "cannot read %s: it lacks %zu of %s: %s is missing%s%s",
        exd_path_text(owner).text, missing->count, exd_count_text(missing->total, "shard").text,
        missing->first.text, missing->count > 1 ? ", among others" : "",
        has_some ? "; to read those at hand, name them by a pattern, or set on_error to skip" : "");
}

exd_error *exd_search_broken_link(const exd_search *search, const char *path) {
    exd_file file;
    exd_error *error = exd_lookups_file(search->lookups, path, &file);
    if (error) return error;
    return exd_error_new(EXD_INTERNAL, "cannot read %s: it is a symbolic link to nothing",
                         exd_path_text(path).text);
}

/* A folder's path goes on with a slash, as those of its files do. */
static int byte_at(const exd_file *file, size_t at) {
    return file->path[at] == '\0' && file->status.kind == EXD_FOLDER ? '/'
                                                                     : (uint8_t)file->path[at];
}

static int compare_paths(const void *first, const void *second) {
    const exd_file *a = first, *b = second;
    size_t at = 0;
    while (a->path[at] != '\0' && a->path[at] == b->path[at]) at++;
    const int order = byte_at(a, at) - byte_at(b, at);
    return order != 0 ? order : strcmp(a->path + at, b->path + at);
}

void exd_sort_files(exd_file_array *files) {
    if (exd_array_count(files) > 1)
        qsort(files->items, exd_array_count(files), sizeof *files->items, compare_paths);
}
