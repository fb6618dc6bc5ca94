#include "io/resolve/folder.h"

#include <fnmatch.h>

#include "io/format/detect.h"
#include "io/format/index_file.h"
#include "io/fs/path.h"
#include "io/resolve/shards.h"
#include "io/resolve/tfds.h"
#include "tfrecord/frame.h"
#include "tfrecord/sniff.h"

typedef struct folder_walk {
    exd_search *search;
    const char *top;
    exd_file_array files;
    exd_tfds_info tfds; /* The dataset that was met, if any. */
} folder_walk;

/* ---- What is not data ---- */

/* Spark names a partition's folder KEY=VALUE, and the key may begin with "_". */
static bool is_hidden(const exd_folder_entry *entry) {
    const bool is_partition = entry->status.kind == EXD_FOLDER && strchr(entry->name, '=');
    return entry->name[0] == '.' || (entry->name[0] == '_' && !is_partition);
}

static bool is_unfinished_folder(const char *name) {
    static const char *const patterns[] = {
        "beam-temp-*",         /* Beam */
        "tftransform_tmp",     /* TensorFlow Transform */
        "incomplete.??????_*", /* TFDS */
        "*.incomplete??????",  /* Older releases of TFDS */
    };
    for (size_t i = 0; i < EXD_COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0) return true;
    return false;
}

/* Records may lie beside these, so the folder of a model is not ignored as a whole. */
static bool is_part_of_model(const exd_listing *listing, const char *name) {
    static const char *const parts[] = {"saved_model.pb",  "fingerprint.pb", "keras_metadata.pb",
                                        "tfhub_module.pb", "variables",      "assets",
                                        "assets.extra",    "debug",          NULL};
    return exd_is_among(name, parts) && (exd_listing_find(listing, "saved_model.pb") ||
                                         exd_listing_find(listing, "saved_model.pbtxt"));
}

bool exd_is_ignored(const exd_listing *listing, const exd_folder_entry *entry,
                    const char *pattern) {
    if (is_hidden(entry)) return pattern[0] != entry->name[0];
    if (entry->status.kind == EXD_FOLDER && is_unfinished_folder(entry->name))
        return !is_unfinished_folder(pattern);
    return is_part_of_model(listing, entry->name);
}

bool exd_is_side_file(const exd_folder_entry *entry) {
    /* Hadoop's shell ends a file's name with ._COPYING_ until it has been copied. */
    static const char *const suffixes[] = {".json", ".txt", ".pbtxt", ".md", "._COPYING_", NULL};
    /* TFX's metadata, statistics and anomalies. */
    static const char *const names[] = {"asset_map",      "schema.pb",     "FeatureStats.pb",
                                        "stats_tfrecord", "SchemaDiff.pb", NULL};
    if (entry->status.kind == EXD_FOLDER) return false;
    const char *suffix = strrchr(entry->name, '.');
    return (suffix && exd_is_among(suffix, suffixes)) || exd_is_index_name(entry->name) ||
           exd_is_among(entry->name, names);
}

/* ---- Files of other formats ---- */

static bool is_named_as_records(const char *path) {
    return strstr(exd_path_last_part(path), "tfrec") || exd_is_shard(path);
}

/* Where reading a file's head costs a request, its name is trusted. The reader still reports a file
 * that holds no records. */
static bool needs_check(const exd_file *file) {
    return file->status.size > 0 && (file->fs->has_cheap_reads || !is_named_as_records(file->path));
}

static bool has_example_after_header(exd_span head) {
    if (head.size <= EXD_FRAME_HEADER_SIZE) return false;
    exd_span_advance(&head, EXD_FRAME_HEADER_SIZE);
    return exd_looks_like_example(head);
}

static exd_error *refuse_file(const char *folder, const exd_file *file, const char *verb,
                              const char *what) {
    return exd_error_new(EXD_INVALID_REQUEST,
                         "%s is a folder, and %s in it is not a TFRecord file: it %s %s",
                         exd_path_text(folder).text, exd_path_text(file->path).text, verb, what);
}

/* A file that is merely damaged passes, for the reader to report or skip. */
static exd_error *check_head(void *context, const exd_file *file, exd_span head) {
    const exd_unchecked_files *unchecked = context;
    const char *folder = unchecked->folders.items[file - unchecked->files.items];
    if (exd_is_record_file(head) || has_example_after_header(head)) return NULL;
    const char *hint = exd_looks_like(head);
    if (hint) return refuse_file(folder, file, "looks like", hint);
    if (is_named_as_records(file->path)) return NULL;
    return refuse_file(folder, file, "looks like",
                       "binary data of another kind; name the record files by a pattern, or this "
                       "one by itself if it is damaged");
}

exd_error *exd_check_folder_heads(exd_search *search) {
    exd_unchecked_files *unchecked = &search->unchecked;
    return exd_visit_heads(unchecked->files.items, exd_array_count(&unchecked->files),
                           exd_cancel_of(search->io),
                           (exd_head_visitor){.visit = check_head, .context = unchecked});
}

/* The heads of all folders are read together, at the search's end. */
static exd_error *note_unchecked(const folder_walk *walk) {
    exd_unchecked_files *unchecked = &walk->search->unchecked;
    for (size_t i = 0; i < exd_array_count(&walk->files); i++) {
        const exd_file *file = &walk->files.items[i];
        if (file->status.kind == EXD_STREAM_FILE)
            return refuse_file(walk->top, file, "is", "a pipe or a device; name it by itself");
        if (needs_check(file) && !(exd_array_push(&unchecked->folders, walk->top) &&
                                   exd_array_push(&unchecked->files, *file)))
            return exd_error_out_of_memory();
    }
    return NULL;
}

/* ---- Walking ---- */

/* Versions and configurations hold the same records again, so they are never read together. */
static exd_error *refuse_mixture(const folder_walk *walk, const char *other) {
    return exd_error_new(EXD_INVALID_REQUEST,
                         "%s holds the TFDS dataset %s, but also %s; name one of them",
                         exd_path_text(walk->top).text, exd_path_text(walk->tfds.folder).text,
                         exd_path_text(other).text);
}

static exd_error *look_for_tfds(folder_walk *walk, const char *folder, const exd_listing *listing,
                                bool *is_tfds) {
    exd_tfds_info info = {0};
    exd_error *error = exd_tfds_info_read(&info, walk->search, folder, listing);
    *is_tfds = info.folder != NULL;
    if (!error && *is_tfds && !walk->tfds.folder) {
        walk->tfds = info;
        return NULL;
    }
    exd_tfds_info_clear(&info);
    return !error && *is_tfds ? refuse_mixture(walk, folder) : error;
}

static exd_error *walk_folder(folder_walk *walk, const exd_file *folder, size_t depth);

static exd_error *walk_entry(folder_walk *walk, const char *folder, const exd_folder_entry *entry,
                             size_t depth) {
    const exd_file file = exd_search_entry(walk->search, folder, entry);
    if (!file.path) return exd_error_out_of_memory();
    if (file.status.kind == EXD_NO_FILE) return exd_search_broken_link(walk->search, file.path);
    if (file.status.kind == EXD_FOLDER) return walk_folder(walk, &file, depth + 1);
    return exd_array_push(&walk->files, file) ? NULL : exd_error_out_of_memory();
}

static exd_error *walk_folder(folder_walk *walk, const exd_file *folder, size_t depth) {
    bool is_new;
    exd_error *error = exd_search_enter(walk->search, folder, NULL, depth, &is_new);
    if (error || !is_new) return error;

    exd_listing listing = {0};
    bool is_tfds = false;
    error = exd_lookups_listing(walk->search->lookups, folder->path, &listing);
    if (!error) error = look_for_tfds(walk, folder->path, &listing, &is_tfds);
    for (size_t i = 0; !error && !is_tfds && i < listing.count; i++) {
        const exd_folder_entry *entry = &listing.entries[i];
        if (!exd_is_ignored(&listing, entry, "*") && !exd_is_side_file(entry))
            error = walk_entry(walk, folder->path, entry, depth);
    }
    exd_listing_clear(&listing);
    return error;
}

static exd_error *add_found(folder_walk *walk) {
    exd_search *search = walk->search;
    exd_sort_files(&walk->files);
    const exd_file *files = walk->files.items;
    const size_t count = exd_array_count(&walk->files);
    if (walk->tfds.folder)
        return count > 0 ? refuse_mixture(walk, files->path) : exd_search_tfds(search, &walk->tfds);

    exd_error *error = NULL;
    if (!search->options.skips_heads) error = note_unchecked(walk);
    for (size_t i = 0; !error && i < count; i++) error = exd_search_add(search, files[i]);
    /* What is left of an older set is not to be reported as a set that lacks shards. */
    if (!error) error = exd_refuse_overlapping_sets(walk->top, files, count);
    return error ? error : exd_require_whole_sets(search, walk->top, files, count);
}

exd_error *exd_search_folder(exd_search *search, const exd_file *folder) {
    folder_walk walk = {.search = search, .top = folder->path};
    exd_error *error = walk_folder(&walk, folder, 0);
    if (!error) error = add_found(&walk);
    exd_tfds_info_clear(&walk.tfds);
    exd_array_clear(&walk.files);
    return error;
}
