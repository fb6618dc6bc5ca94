#include "ui/dropped_files.h"

#include <stdlib.h>

#include "io/fs/path.h"
#include "io/fs/remote.h"
#include "io/resolve/resolve.h"
#include "json/document.h"
#include "ui/file_table.h"

/* The folder that files are taken to be in if they share none. */
#define ROOT "selection"

typedef struct entry {
    const char *path;
    size_t position; /* In the listing. */
    uint64_t size;
    exd_span text; /* `data` is NULL unless it was given. */
} entry;

typedef struct dropped_files {
    entry *entries; /* In order of path. */
    size_t count;
    const char *root;
    const char *split; /* Or NULL. */
    exd_json_document listing, tfds_info;
    exd_arena arena;
} dropped_files;

/* ---- The listing as a file system ---- */

/* The first entry whose path is not less than `path`; or the end. */
static const entry *lower_bound(const dropped_files *self, const char *path) {
    size_t low = 0;
    for (size_t high = self->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(self->entries[middle].path, path) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return self->entries + low;
}

static const entry *find_file(const dropped_files *self, const char *path) {
    const entry *found = lower_bound(self, path);
    return found < self->entries + self->count && strcmp(found->path, path) == 0 ? found : NULL;
}

/* The rest of the entry's path after `prefix`, or NULL if it is not in that folder. */
static const char *path_in(const dropped_files *self, const entry *item, const char *prefix) {
    if (item == self->entries + self->count) return NULL;
    return strncmp(item->path, prefix, strlen(prefix)) == 0 ? item->path + strlen(prefix) : NULL;
}

static exd_error *stat_path(void *context, const char *path, exd_file_status *out) {
    dropped_files *self = context;
    const entry *file = find_file(self, path);
    if (file) {
        *out = (exd_file_status){.kind = EXD_REGULAR_FILE, .size = file->size};
        return NULL;
    }
    const char *prefix = exd_path_join(&self->arena, path, "");
    if (!prefix) return exd_account_error(self->arena.account);
    *out = (exd_file_status){
        .kind = path_in(self, lower_bound(self, prefix), prefix) ? EXD_FOLDER : EXD_NO_FILE};
    return NULL;
}

static exd_error *list_folder(void *context, const char *path, size_t limit,
                              exd_entry_visitor *visit, void *visitor) {
    (void)limit;
    dropped_files *self = context;
    const char *prefix = exd_path_join(&self->arena, path, ""), *rest, *subfolder = NULL;
    if (!prefix) return exd_account_error(self->arena.account);
    exd_error *error = NULL;
    for (const entry *item = lower_bound(self, prefix);
         !error && (rest = path_in(self, item, prefix)); item++) {
        const exd_span name = {(const uint8_t *)rest, strcspn(rest, "/")};
        if (rest[name.size] == '\0') {
            error = visit(visitor, rest,
                          (exd_file_status){.kind = EXD_REGULAR_FILE, .size = item->size});
        } else if (!subfolder || !exd_span_is(name, subfolder)) {
            subfolder = (const char *)exd_arena_copy(&self->arena, name).data;
            error = subfolder ? visit(visitor, subfolder, (exd_file_status){.kind = EXD_FOLDER})
                              : exd_account_error(self->arena.account);
        }
    }
    return error;
}

static exd_error *read_texts(void *context, exd_byte_range *ranges, size_t count) {
    for (exd_byte_range *range = ranges; range < ranges + count; range++) {
        const entry *file = find_file(context, range->file->path);
        if (!file || !file->text.data)
            return exd_error_new(EXD_INVALID_REQUEST, "its entry has no \"text\"");
        exd_span text = file->text;
        exd_span_advance(&text, exd_size_min(range->offset, text.size));
        range->size = exd_size_min(range->size, text.size);
        memcpy(range->bytes, text.data, range->size);
    }
    return NULL;
}

/* ---- Reading the listing ---- */

static exd_error *read_entry(const json_t *object, entry *out) {
    const json_t *path = json_object_get(object, "path"), *size = json_object_get(object, "size");
    out->path = json_string_value(path);
    out->text = exd_json_span(json_object_get(object, "text"));
    out->size = out->text.data ? out->text.size : (uint64_t)json_integer_value(size);
    if (!out->path || !*out->path || *out->path == '/' || strlen(out->path) > PATH_MAX)
        return exd_error_wrap(exd_json_unexpected(path, "a relative path"), "\"path\"");
    if (json_is_integer(size) && json_integer_value(size) >= 0) return NULL;
    return exd_error_wrap(exd_json_unexpected(size, "a whole number"), "\"size\"");
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(((const entry *)a)->path, ((const entry *)b)->path);
}

/* A lone file is read whatever its name. Several are a folder, whose side files are left out. */
static bool find_root(dropped_files *self) {
    const char *first = self->entries[0].path, *last = self->entries[self->count - 1].path;
    const size_t top = strcspn(first, "/");
    if (self->count == 1 || (first[top] == '/' && strncmp(first, last, top + 1) == 0)) {
        const exd_span name = {(const uint8_t *)first, top};
        self->root = (const char *)exd_arena_copy(&self->arena, name).data;
        return self->root != NULL;
    }
    self->root = ROOT;
    for (entry *item = self->entries; item < self->entries + self->count; item++) {
        item->path = exd_path_join(&self->arena, ROOT, item->path);
        if (!item->path) return false;
    }
    return true;
}

static exd_error *read_listing(dropped_files *self, exd_span text) {
    exd_error *error = exd_json_document_load(&self->listing, text);
    if (error) return error;
    const json_t *entries = json_object_get(self->listing.root, "entries");
    self->split = json_string_value(json_object_get(self->listing.root, "split"));
    self->count = json_array_size(entries);
    if (self->count == 0)
        return exd_error_wrap(exd_json_unexpected(entries, "a list of files"), "\"entries\"");
    self->entries = exd_arena_alloc(&self->arena, self->count, sizeof *self->entries);
    if (!self->entries) return exd_account_error(self->arena.account);
    for (size_t i = 0; i < self->count; i++) {
        self->entries[i].position = i;
        error = read_entry(json_array_get(entries, i), &self->entries[i]);
        if (error) return exd_error_wrap(error, "entry %zu", i);
    }
    qsort(self->entries, self->count, sizeof *self->entries, compare_entries);
    for (size_t i = 1; i < self->count; i++) {
        if (compare_entries(&self->entries[i - 1], &self->entries[i]) != 0) continue;
        return exd_error_new(EXD_INVALID_REQUEST,
                             "two of the files are named %s; choose the folder that holds them",
                             exd_quote_path(self->entries[i].path).text);
    }
    return find_root(self) ? NULL : exd_account_error(self->arena.account);
}

/* ---- Splits ---- */

/* The splits of the outermost dataset_info.json, or NULL. The resolver reports its faults. */
static const json_t *find_splits(dropped_files *self) {
    const entry *info = NULL;
    for (const entry *item = self->entries; item < self->entries + self->count; item++) {
        if (item->text.data && strcmp(exd_path_last_part(item->path), "dataset_info.json") == 0 &&
            (!info || strlen(item->path) < strlen(info->path)))
            info = item;
    }
    if (info) exd_error_free(exd_json_document_load(&self->tfds_info, info->text));
    return json_object_get(self->tfds_info.root, "splits");
}

/* Unless a split was asked for, takes "train", or else the first. */
static void choose_split(dropped_files *self, exd_json_writer *json) {
    const json_t *splits = find_splits(self);
    const char *usual = NULL;
    exd_json_member(json, "splits");
    exd_json_begin_array(json);
    for (size_t i = 0; i < json_array_size(splits); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(splits, i), "name"));
        if (!name) continue;
        exd_json_put_text(json, name);
        if (!usual || strcmp(name, "train") == 0) usual = name;
    }
    exd_json_end_array(json);
    if (!self->split) self->split = usual;
    exd_json_member_text(json, "split", self->split);
}

/* ---- Resolving ---- */

static exd_error *resolve(dropped_files *self, exd_json_writer *json, size_t *bytes) {
    exd_fs fs = exd_remote_fs(self, stat_path, list_folder, read_texts);
    fs.has_cheap_reads = true;
    const exd_io_context io = {.local = &fs};
    const exd_search_options options = {
        .split = self->split, .skips_heads = true, .skips_missing_shards = true};
    exd_account *account = self->arena.account;
    exd_file_set set = {.storage.buffer.account = account, .arena.account = account};
    exd_error *error = exd_resolve(&set, &io, &self->root, 1, options);
    if (!error && exd_array_count(&set.slices) > 0)
        error =
            exd_error_new(EXD_INVALID_REQUEST,
                          "an upload is of whole files; \"exampled ui\" takes a slice of a split");
    exd_json_member(json, "files");
    exd_json_begin_array(json);
    for (size_t i = 0; !error && i < set.count; i++) {
        const entry *file = find_file(self, set.files[i].path);
        exd_json_put_integer(json, (int64_t)file->position);
        *bytes = exd_size_add(*bytes, file->size);
    }
    exd_json_end_array(json);
    exd_json_member_warnings(json, set.warnings);
    exd_file_set_clear(&set);
    return error;
}

exd_error *exd_resolve_dropped_files(exd_span listing, exd_account *account, exd_json_writer *json,
                                     size_t *bytes) {
    dropped_files self = {
        .listing.account = account, .tfds_info.account = account, .arena.account = account};
    *bytes = 0;
    exd_error *error = read_listing(&self, listing);
    if (!error) choose_split(&self, json);
    if (!error) error = resolve(&self, json, bytes);
    exd_json_document_clear(&self.tfds_info);
    exd_json_document_clear(&self.listing);
    exd_arena_clear(&self.arena);
    if (!error || (error->code != EXD_INTERNAL && error->code != EXD_INVALID_SPEC)) return error;
    /* No disk is read, so what is missing or malformed is so in the request. */
    return exd_error_first(exd_error_new(EXD_INVALID_REQUEST, "%s", error->message), error);
}
