#include "io/spec/load.h"

#include <errno.h>
#include <exampled/reader.h>

#include "io/format/detect.h"
#include "io/fs/path.h"
#include "io/resolve/folder.h"
#include "spec/plan.h"
#include "tfrecord/sniff.h"

/* TFDS keeps a dataset in NAME/CONFIGURATION/VERSION. */
enum { TFDS_DEPTH = 2 };

/* What a spec is to come from. Clear the arena afterwards. */
typedef struct spec_source {
    const exd_io_context *io;
    exd_file file; /* For a folder, it becomes the file that stands for it, if there is one. */
    bool is_records;
    exd_arena arena;
} spec_source;

/* ---- Finding the source ---- */

/* Makes `name` in `folder` the source, if it is there. */
static exd_error *try_file(spec_source *source, const char *folder, const char *name) {
    const char *path = exd_path_join(&source->arena, folder, name);
    if (!path) return exd_error_out_of_memory();
    exd_file file;
    exd_error *error = exd_file_at(source->io, path, &file);
    if (!error && file.status.kind != EXD_NO_FILE && file.status.kind != EXD_FOLDER)
        source->file = file;
    return error;
}

/* Replaces `*folder` with the one folder in it, or with NULL if it holds anything else. */
static exd_error *descend(spec_source *source, const char **folder) {
    exd_listing listing = {0};
    exd_error *error = exd_listing_read(&listing, source->io, *folder);
    const exd_folder_entry *only = NULL;
    size_t count = 0;
    for (size_t i = 0; i < listing.count; i++) {
        const exd_folder_entry *entry = &listing.entries[i];
        if (exd_is_ignored(&listing, entry, "*") || exd_is_side_file(entry)) continue;
        only = entry;
        count++;
    }
    const bool has_one = count == 1 && only->status.kind == EXD_FOLDER;
    *folder = has_one ? exd_path_join(&source->arena, *folder, only->name) : NULL;
    if (has_one && !*folder) error = exd_error_out_of_memory();
    exd_listing_clear(&listing);
    return error;
}

static exd_error *search_folder(spec_source *source) {
    static const char *const names[] = {"saved_model.pb", "saved_model.pbtxt", "features.json"};
    const char *folder = source->file.path;
    exd_error *error = NULL;
    for (size_t i = 0; !error && source->file.status.kind == EXD_FOLDER && i < EXD_COUNT_OF(names);
         i++)
        error = try_file(source, folder, names[i]);
    for (int i = 0; !error && source->file.status.kind == EXD_FOLDER && folder && i < TFDS_DEPTH;
         i++) {
        error = descend(source, &folder);
        if (!error && folder) error = try_file(source, folder, "features.json");
    }
    source->is_records = source->file.status.kind == EXD_FOLDER;
    return error;
}

static exd_error *find_source(spec_source *source, const char *path) {
    exd_error *error = exd_file_at(source->io, path, &source->file);
    if (error) return error;
    if (source->file.status.kind == EXD_FOLDER) return search_folder(source);
    if (source->file.status.kind != EXD_NO_FILE)
        return exd_detect_records(&source->file, &source->is_records);
    source->is_records = exd_name_expands(path);
    return exd_check_url_is_readable(source->io, path);
}

/* ---- Specs ---- */

/* Adds what the file looks like to the error of one that holds no spec. */
static exd_error *explain_unknown(exd_error *error, exd_span bytes) {
    if (!error || error->code != EXD_UNSUPPORTED_MEDIA_TYPE) return error;
    const char *hint = exd_is_record_file(bytes)
                           ? "a TFRecord file; `exampled spec FILE` infers a spec from its records"
                           : exd_looks_like(bytes);
    exd_error *explained = exd_error_new(EXD_INVALID_SPEC, "%s%s%s", error->message,
                                         hint ? "; it looks like " : "", hint ? hint : "");
    exd_error_free(error);
    return explained;
}

static exd_error *import(const spec_source *source, exd_import_options options, exd_spec *spec) {
    if (source->file.status.kind == EXD_NO_FILE)
        return exd_error_new(EXD_INVALID_REQUEST, "%s", strerror(ENOENT));
    exd_buffer bytes = {.account = spec->arena.account};
    exd_error *error = exd_file_read_all(&source->file, EXD_MAX_MODEL_BYTES, &bytes);
    if (!error) error = exd_spec_import(spec, exd_buffer_span(&bytes), options);
    error = explain_unknown(error, exd_buffer_span(&bytes));
    exd_buffer_clear(&bytes);
    return error;
}

/* Whatever keeps a spec from being found or inferred makes it a bad one. */
static exd_error *as_invalid_spec(exd_error *error) {
    if (!error) return NULL;
    return exd_error_first(exd_error_new(EXD_INVALID_SPEC, "%s", error->message), error);
}

static exd_error *prepend_notes(exd_spec *spec, const exd_note *notes) {
    exd_note_list list = {0};
    exd_error *error = NULL;
    for (; !error && notes; notes = notes->next)
        error = exd_note_list_add(&list, &spec->arena, notes->text);
    if (!list.last) return error;
    list.last->next = spec->notes;
    spec->notes = list.first;
    return error;
}

static exd_error *infer_from_set(const spec_source *source, const exd_file_set *set, bool decodes,
                                 exd_spec *spec) {
    exd_error *error =
        exd_spec_infer(set, exd_file_list_of(set),
                       (exd_scan_options){.refuses_damage = true, .decodes = decodes}, spec, NULL);
    if (source->file.status.kind != EXD_REGULAR_FILE) error = exd_error_in_file(error);
    error = exd_error_first(error, prepend_notes(spec, set->warnings));
    return exd_error_wrap(error, "%s", exd_quote_path(source->file.path).text);
}

static exd_error *infer(const spec_source *source, exd_import_options options, exd_spec *spec) {
    exd_file_set set = {0};
    exd_error *error = exd_resolve(&set, source->io, &source->file.path, 1,
                                   (exd_search_options){.takes_every_split = true});
    error = exd_spec_explain_folder(source->io, source->file.path, error);
    if (!error && options.signature) {
        error = exd_error_new(EXD_INVALID_SPEC, "%s: a signature was named, but these are records",
                              exd_quote_path(source->file.path).text);
    }
    if (!error) error = infer_from_set(source, &set, options.decodes, spec);
    exd_file_set_clear(&set);
    return as_invalid_spec(error);
}

exd_error *exd_spec_load(const exd_io_context *io, const char *path, exd_import_options options,
                         exd_spec *spec) {
    spec_source source = {.io = io};
    exd_error *error = as_invalid_spec(find_source(&source, path));
    if (!error && source.is_records) {
        error = infer(&source, options, spec);
    } else if (!error) {
        error = import(&source, options, spec);
        error = exd_error_wrap(error, "%s", exd_quote_path(source.file.path).text);
    }
    exd_arena_clear(&source.arena);
    return error;
}

/* The folder, with its last slash, of the one TFDS dataset that holds all the files. */
static bool find_tfds_folder(const exd_file_set *set, exd_span *folder) {
    if (!set->descriptions || set->descriptions->next) return false;
    const char *info = set->descriptions->text;
    *folder = (exd_span){(const uint8_t *)info, (size_t)(exd_path_last_part(info) - info)};
    for (size_t i = 0; i < set->count; i++)
        if (!exd_span_starts_with(exd_span_of(set->files[i].path), *folder)) return false;
    return true;
}

static exd_error *find_tfds_features(const exd_file_set *set, spec_source *source) {
    exd_span found;
    if (!find_tfds_folder(set, &found)) return NULL;
    const char *folder = (const char *)exd_arena_copy(&source->arena, found).data;
    return folder ? try_file(source, folder, "features.json") : exd_error_out_of_memory();
}

exd_error *exd_spec_infer(const exd_file_set *set, exd_file_list files, exd_scan_options options,
                          exd_spec *spec, exd_unread *unread) {
    if (unread) *unread = (exd_unread){0};
    spec_source source = {.io = set->io};
    exd_error *error = options.decodes ? find_tfds_features(set, &source) : NULL;
    if (!error && source.file.path) {
        error = import(
            &source,
            (exd_import_options){.max_json_bytes = EXD_MAX_OWN_SPEC_BYTES, .decodes = true}, spec);
        error = exd_error_wrap(error, "%s", exd_quote_path(source.file.path).text);
    } else if (!error) {
        error = exd_infer_from_files(files, options, spec, unread);
    }
    exd_arena_clear(&source.arena);
    return error;
}

bool exd_spec_path_is_records(const exd_io_context *io, const char *path) {
    spec_source source = {.io = io};
    exd_error *error = find_source(&source, path);
    const bool is_records = !error && source.is_records;
    exd_error_free(error);
    exd_arena_clear(&source.arena);
    return is_records;
}

exd_error *exd_spec_explain_folder(const exd_io_context *io, const char *path, exd_error *error) {
    if (!error || error->code != EXD_INVALID_REQUEST) return error;
    exd_file file;
    exd_error_free(exd_file_at(io, path, &file));
    if (file.status.kind != EXD_FOLDER) return error;
    return exd_error_wrap(error,
                          "%s holds no saved_model.pb, saved_model.pbtxt or features.json (if it "
                          "holds numbered versions, name one), and no spec can be inferred",
                          exd_quote_path(path).text);
}

void exd_spec_list_sources(const char *path, exd_file_set *set) {
    const exd_search_options options = {
        .takes_every_split = true, .skips_heads = true, .skips_missing_shards = true};
    spec_source source = {0};
    exd_error_free(exd_file_at(NULL, path, &source.file));
    if (source.file.status.kind == EXD_FOLDER) exd_error_free(search_folder(&source));
    exd_error_free(exd_resolve(set, NULL, &source.file.path, 1, options));
    exd_arena_clear(&source.arena);
}

exd_error *exd_plan_load(const char *path, const char *signature, exd_plan **out) {
    *out = NULL;
    const exd_import_options options = {.signature = signature,
                                        .max_json_bytes = EXD_MAX_OWN_SPEC_BYTES};
    exd_spec spec = {0};
    exd_error *error = exd_spec_load(NULL, path, options, &spec);
    if (!error) error = exd_plan_from_spec(&spec, out);
    exd_spec_clear(&spec);
    return error;
}

/* ---- Schemas ---- */

/* Records that are given in place of a schema are refused by their head, however large the file. */
static exd_error *refuse_records(const exd_file *file) {
    bool is_records;
    exd_error *error = exd_detect_records(file, &is_records);
    if (error || !is_records) return error;
    return exd_error_new(EXD_INVALID_SPEC, "it is a TFRecord file, not a TFMD schema; `exampled "
                                           "spec --format schema FILE...` writes one for records");
}

exd_error *exd_rules_load(exd_rules *rules, const exd_io_context *io, const char *path,
                          exd_span environment) {
    exd_file file;
    exd_error *error = exd_file_at(io, path, &file);
    if (error) return error;
    exd_buffer bytes = {.account = rules->arena.account};
    error = refuse_records(&file);
    if (!error) error = exd_file_read_all(&file, EXD_MAX_MODEL_BYTES, &bytes);
    if (!error) error = exd_rules_read(rules, exd_buffer_span(&bytes), environment);
    exd_buffer_clear(&bytes);
    return exd_error_wrap(error, "%s", exd_quote_path(path).text);
}
