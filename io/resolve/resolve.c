#include "io/resolve/resolve.h"

#include <errno.h>

#include "io/fs/path.h"
#include "io/resolve/folder.h"
#include "io/resolve/glob.h"
#include "io/resolve/shards.h"

bool exd_name_expands(const char *name) {
    return exd_is_sharded_name(name) || exd_is_pattern(name);
}

static exd_error *search_absent(exd_search *search, const char *name) {
    exd_error *error = exd_check_url_is_readable(search->io, name);
    if (error) return error;
    if (exd_is_sharded_name(name) && !exd_has_wildcard(exd_path_last_part(name)))
        return exd_search_shards(search, name);
    if (exd_is_pattern(name)) return exd_search_pattern(search, name);
    errno = ENOENT;
    return exd_path_error("read", name);
}

static exd_error *search_name(exd_search *search, const char *name) {
    exd_error *error = exd_cancel_poll(exd_cancel_of(search->io));
    if (error) return error;
    exd_file file;
    const size_t miss_count = search->lookups->miss_count;
    error = exd_search_stat(search, exd_span_of(name), &file);
    /* A name that exists is never expanded, so nothing is asked for until that is known. */
    if (error || search->lookups->miss_count > miss_count) return error;
    if (file.status.kind == EXD_NO_FILE) return search_absent(search, file.path);
    if (file.status.kind == EXD_FOLDER) return exd_search_folder(search, &file);
    return exd_search_add(search, file);
}

/* The distinct local files of one name. Start with {0}. */
typedef struct file_identities {
    exd_keyset inodes;
    EXD_ARRAY(const char *) paths; /* By the numbers of `inodes`. */
    exd_arena keys;
} file_identities;

/* Clears the path of a file that is known under another. Equal shards of one set all count, though
 * a cache that stores files by their content links them to one. */
static exd_error *mark_if_known(exd_search *search, file_identities *known, exd_file *file) {
    if (file->status.inode == 0 || file->status.size == 0) return NULL;
    const uint64_t identity[] = {file->status.device, file->status.inode};
    const exd_span key =
        exd_arena_copy(&known->keys, (exd_span){(const uint8_t *)identity, sizeof identity});
    const size_t count = known->inodes.count;
    const size_t number = key.data ? exd_keyset_add(&known->inodes, key) : EXD_NO_KEY;
    if (number == EXD_NO_KEY) return exd_error_out_of_memory();
    if (number == count)
        return exd_array_push(&known->paths, file->path) ? NULL : exd_error_out_of_memory();

    const char *first = known->paths.items[number], *path = file->path;
    if (exd_are_sibling_shards(first, path)) return NULL;
    file->path = NULL;
    return exd_search_warn(search, "%s is the same file as %s, and is read only once",
                           exd_path_text(path).text, exd_path_text(first).text);
}

/* Keeps one path of each file from `begin` on. A shard's is preferred, so its set stays whole. */
static exd_error *drop_linked_files(exd_search *search, size_t begin) {
    exd_file *files = search->files->items;
    const size_t end = exd_array_count(search->files);
    file_identities known = {0};
    exd_error *error = NULL;
    for (size_t i = begin; !error && i < end; i++)
        if (exd_is_shard(files[i].path)) error = mark_if_known(search, &known, &files[i]);
    for (size_t i = begin; !error && i < end; i++)
        if (files[i].path && !exd_is_shard(files[i].path))
            error = mark_if_known(search, &known, &files[i]);
    exd_keyset_clear(&known.inodes);
    exd_array_clear(&known.paths);
    exd_arena_clear(&known.keys);

    size_t kept = begin;
    for (size_t i = begin; i < end; i++)
        if (files[i].path) files[kept++] = files[i];
    exd_array_set_count(search->files, kept);
    return error;
}

static exd_error *add_name(exd_search *search, const char *name) {
    const size_t before = exd_array_count(search->files);
    exd_error *error = search_name(search, name);
    exd_search_end_name(search);
    const size_t count = exd_array_count(search->files) - before;
    if (error || count == 1) return error;
    if (count == 0)
        return exd_error_new(EXD_INVALID_REQUEST, "%s holds no record files",
                             exd_path_text(name).text);
    error = exd_refuse_overlapping_sets(name, search->files->items + before, count);
    return error ? error : drop_linked_files(search, before);
}

typedef struct resolution {
    exd_file_set *set;
    const char *const *names;
    size_t count;
    exd_search_options options;
} resolution;

/* After a miss, an error may stem from it, and the other names have lookups to note. */
static exd_error *add_names(exd_search *search, const resolution *self) {
    const exd_note *last_description = search->descriptions.last;
    for (size_t i = 0; i < self->count; i++) {
        exd_error *error = add_name(search, self->names[i]);
        if (error && search->lookups->miss_count == 0) return error;
        exd_error_free(error);
    }
    if (!search->options.split || search->descriptions.last != last_description ||
        search->lookups->miss_count > 0)
        return NULL;
    return exd_error_new(EXD_INVALID_REQUEST,
                         "the split %s needs a TFDS folder, which has a dataset_info.json",
                         exd_quote(exd_span_of(search->options.split)).text);
}

/* Finds the files of the slice's split, unless an earlier slice has them. */
static exd_error *add_slice(exd_search *search, const resolution *self, exd_slice slice) {
    exd_file_set *set = self->set;
    for (size_t i = 0; i < exd_array_count(&set->slices); i++) {
        const exd_slice earlier = set->slices.items[i];
        if (!exd_span_equal(earlier.split, slice.split)) continue;
        slice.first_file = earlier.first_file;
        slice.end_file = earlier.end_file;
        return exd_array_push(&set->slices, slice) ? NULL : exd_error_out_of_memory();
    }
    const char *split = (const char *)exd_arena_copy(search->arena, slice.split).data;
    if (!split) return exd_error_out_of_memory();
    search->options.split = slice.split.size > 0 ? split : NULL;
    slice.first_file = exd_array_count(search->files);
    exd_error *error = add_names(search, self);
    slice.end_file = exd_array_count(search->files);
    return error || exd_array_push(&set->slices, slice) ? error : exd_error_out_of_memory();
}

static bool slices_select_all(const exd_file_set *set) {
    for (size_t i = 0, file = 0; i < exd_array_count(&set->slices); i++) {
        const exd_slice *slice = &set->slices.items[i];
        if (slice->from.is_given || slice->to.is_given || slice->first_file != file) return false;
        file = slice->end_file;
    }
    return true;
}

static exd_error *add_slices(exd_search *search, const resolution *self) {
    exd_span text = exd_arena_copy(search->arena, exd_span_of(self->options.split));
    if (!text.data) return exd_error_out_of_memory();
    exd_error *error;
    do {
        exd_slice slice;
        error = exd_slice_take(&text, &slice);
        if (!error) error = add_slice(search, self, slice);
    } while (!error && text.size > 0);
    if (slices_select_all(self->set)) exd_array_clear(&self->set->slices);
    return error;
}

/* Takes the error of the names. A file of another format was met before it, so that comes first. */
static exd_error *conclude(exd_search *search, exd_error *error) {
    error = exd_error_first(exd_check_folder_heads(search), error);
    return error ? error : exd_warn_of_missing_shards(search);
}

static exd_error *resolve_once(void *context) {
    const resolution *self = context;
    exd_file_set *set = self->set;
    exd_array_clear(&set->slices);
    exd_array_clear(&set->storage);
    exd_arena_clear(&set->arena);
    exd_search search = {.io = set->io,
                         .lookups = &set->lookups,
                         .options = self->options,
                         .arena = &set->arena,
                         .files = &set->storage};
    exd_error *error = self->options.split ? add_slices(&search, self) : add_names(&search, self);
    if (set->lookups.miss_count == 0) error = conclude(&search, error);
    exd_search_end(&search);
    set->count = exd_array_count(search.files);
    set->files = set->storage.items;
    set->warnings = search.warnings.first;
    set->descriptions = search.descriptions.first;
    return error;
}

exd_error *exd_resolve(exd_file_set *set, const exd_io_context *io, const char *const *names,
                       size_t count, exd_search_options options) {
    set->io = set->lookups.io = io;
    resolution self = {.set = set, .names = names, .count = count, .options = options};
    return exd_lookups_run(&set->lookups, resolve_once, &self);
}

void exd_file_set_clear(exd_file_set *set) {
    exd_lookups_clear(&set->lookups);
    exd_array_clear(&set->slices);
    exd_array_clear(&set->storage);
    exd_arena_clear(&set->arena);
    *set = (exd_file_set){0};
}
