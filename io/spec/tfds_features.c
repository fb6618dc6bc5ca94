#include "io/spec/tfds_features.h"

#include "io/fs/path.h"
#include "io/resolve/tfds.h"

/* A dataset's template may put its shards in folders of their own, as "{SPLIT}/..." does. */
enum { LEVELS_SEARCHED = 2 };

typedef struct features_search {
    const exd_file_set *set;
    exd_tfds_features *found;
    exd_keyset paths;
    bool *is_shard;             /* By the numbers of `paths`. */
    exd_json_document features; /* Of `found->file`, once a second folder is compared with it. */
} features_search;

static exd_error *find_in(features_search *search, const char *folder, const char *name,
                          exd_file *out) {
    const char *path = exd_path_join(&search->found->arena, folder, name);
    return path ? exd_file_at(search->set->io, path, out) : exd_error_out_of_memory();
}

/* ---- The folder of a shard ---- */

/* Marks the shards that the folder's dataset_info.json names. Unless a TFDS folder was named, two
 * failures only mean that this is none: a store may refuse to say whether a file exists, and other
 * tools write files of that name. */
static exd_error *mark_shards_of(features_search *search, const char *folder) {
    exd_file info;
    exd_error *error = find_in(search, folder, "dataset_info.json", &info);
    if (!error && info.status.kind == EXD_REGULAR_FILE) {
        error = exd_tfds_mark_shards(&info, folder, &search->paths, search->is_shard);
        if (error && error->code != EXD_CORRUPT_FILE) return error;
    }
    if (!error || search->set->descriptions) return error;
    exd_error_free(error);
    return exd_cancel_poll(exd_cancel_of(search->set->io));
}

/* Sets `*out` to the TFDS folder that has this shard, or to NULL. */
static exd_error *find_folder(features_search *search, const char *path, const bool *is_shard,
                              const char **out) {
    const size_t levels = search->set->descriptions ? SIZE_MAX : LEVELS_SEARCHED;
    const char *root = exd_path_after_authority(path), *end = exd_path_query(path);
    *out = NULL;
    if (*end != '\0') return NULL; /* A query, such as a signature, holds for one file alone. */
    for (size_t level = 0; level < levels && end > root + (*root == '/'); level++) {
        for (end--; end > root && end[-1] != '/';) end--;
        const exd_span prefix = {(const uint8_t *)path, (size_t)(end - path)};
        const char *folder = (const char *)exd_arena_copy(&search->found->arena, prefix).data;
        exd_error *error = folder ? mark_shards_of(search, folder) : exd_error_out_of_memory();
        if (*is_shard) *out = folder;
        if (error || *is_shard) return error;
    }
    return NULL;
}

/* ---- Its features ---- */

static exd_error *load_json(const exd_file *file, exd_json_document *document) {
    exd_buffer text = {0};
    exd_error *error = exd_file_read_all(file, EXD_MAX_OWN_SPEC_BYTES, &text);
    if (!error) error = exd_json_document_load(document, exd_buffer_span(&text));
    exd_buffer_clear(&text);
    return exd_error_wrap(error, "%s", exd_quote_path(file->path).text);
}

/* TFDS writes the members of an object in any order, so the bytes of equal features may differ. */
static exd_error *compare_features(features_search *search, const exd_file *file, bool *is_equal) {
    exd_json_document other = {0};
    exd_error *error =
        search->features.root ? NULL : load_json(&search->found->file, &search->features);
    if (!error) error = load_json(file, &other);
    *is_equal = !error && json_equal(search->features.root, other.root);
    exd_json_document_clear(&other);
    return error;
}

/* Finds out whether the file has the features of those before it, or has any if it is the first. */
static exd_error *describe(features_search *search, const char *path, bool *is_described) {
    const bool *is_shard = &search->is_shard[exd_keyset_find(&search->paths, exd_span_of(path))];
    *is_described = *is_shard;
    if (*is_described) return NULL;

    const char *folder;
    exd_file features = {0};
    exd_error *error = find_folder(search, path, is_shard, &folder);
    if (!error && folder) error = find_in(search, folder, "features.json", &features);
    if (error || features.status.kind != EXD_REGULAR_FILE) return error;
    if (search->found->file.path) return compare_features(search, &features, is_described);
    search->found->file = features;
    *is_described = true;
    return NULL;
}

static exd_error *describe_files(features_search *search) {
    const exd_file_set *set = search->set;
    for (size_t i = 0; i < set->count; i++) {
        if (exd_keyset_add(&search->paths, exd_span_of(set->files[i].path)) == EXD_NO_KEY)
            return exd_error_out_of_memory();
    }
    for (size_t i = 0; i < set->count; i++) {
        bool is_described;
        exd_error *error = describe(search, set->files[i].path, &is_described);
        if (!error && is_described) continue;
        if (i > 0) search->found->other_path = set->files[i].path;
        search->found->file = (exd_file){0};
        return error;
    }
    return NULL;
}

exd_error *exd_find_tfds_features(const exd_file_set *set, exd_tfds_features *out) {
    features_search search = {.set = set,
                              .found = out,
                              .is_shard = exd_arena_zeroed(&out->arena, set->count, sizeof(bool))};
    exd_error *error = search.is_shard ? describe_files(&search) : exd_error_out_of_memory();
    exd_keyset_clear(&search.paths);
    exd_json_document_clear(&search.features);
    return error;
}
