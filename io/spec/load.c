#include "io/spec/load.h"

#include <errno.h>
#include <exampled/reader.h>
#include <stdio.h>

#include "inspect/propose.h"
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
    bool is_tfds_folder; /* The file is the features.json of the folder that was named. */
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
    source->is_tfds_folder =
        !source->is_records && strcmp(exd_path_last_part(source->file.path), "features.json") == 0;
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
                           ? "a record file; `exampled spec FILE` infers a spec from its records"
                           : exd_looks_like(bytes);
    exd_error *explained = exd_error_new(EXD_INVALID_SPEC, "%s%s%s", error->message,
                                         hint ? "; it looks like " : "", hint ? hint : "");
    exd_error_free(error);
    return explained;
}

static exd_error *import_file(const exd_file *file, exd_import_options options, exd_spec *spec) {
    if (file->status.kind == EXD_NO_FILE)
        return exd_error_new(EXD_INVALID_REQUEST, "%s", strerror(ENOENT));
    exd_buffer bytes = {.account = spec->arena.account};
    exd_error *error = exd_file_read_all(file, EXD_MAX_MODEL_BYTES, &bytes);
    if (!error) error = exd_spec_import(spec, exd_buffer_span(&bytes), options);
    error = explain_unknown(error, exd_buffer_span(&bytes));
    exd_buffer_clear(&bytes);
    return error;
}

static exd_error *import(const exd_file *file, exd_import_options options, exd_spec *spec) {
    return exd_error_wrap(import_file(file, options, spec), "%s", exd_quote_path(file->path).text);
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

static exd_error *infer_from_set(const spec_source *source, const exd_file_set *set,
                                 exd_decoding_choice decoding, exd_spec *spec) {
    exd_error *error = exd_spec_infer(
        set, exd_file_list_of(set),
        (exd_scan_options){.refuses_damage = true, .decoding = decoding}, spec, NULL);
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
    if (!error) error = infer_from_set(source, &set, options.decoding, spec);
    exd_file_set_clear(&set);
    return as_invalid_spec(error);
}

/* The features alone are enough for most folders, whose shards then need not be at hand. Where
 * they are not enough, the records complete the spec if they can be read. */
static exd_error *load_tfds_folder(const spec_source *source, const char *folder,
                                   exd_import_options options, exd_spec *spec) {
    exd_gaps gaps = {0};
    exd_import_options with_gaps = options;
    with_gaps.gaps = &gaps;
    exd_error *error = import(&source->file, with_gaps, spec);
    if (error ? error->code != EXD_INVALID_SPEC : !exd_has_gaps(&gaps)) return error;
    exd_error_free(error);
    exd_spec_clear(spec);

    const spec_source records = {.io = source->io,
                                 .file = {.path = folder, .status.kind = EXD_FOLDER}};
    error = infer(&records, options, spec);
    if (!error) return NULL;
    exd_error_free(error);
    exd_spec_clear(spec);
    error = exd_cancel_poll(exd_cancel_of(source->io));
    return error ? error : import(&source->file, options, spec);
}

static exd_error *load(const spec_source *source, const char *path, exd_import_options options,
                       exd_spec *spec) {
    if (source->is_records) return infer(source, options, spec);
    if (source->is_tfds_folder && options.decoding.level != EXD_DECODE_NOTHING)
        return load_tfds_folder(source, path, options, spec);
    return import(&source->file, options, spec);
}

exd_error *exd_spec_load(const exd_io_context *io, const char *path, exd_import_options options,
                         exd_spec *spec) {
    spec_source source = {.io = io};
    exd_error *error = as_invalid_spec(find_source(&source, path));
    if (!error) error = load(&source, path, options, spec);
    exd_arena_clear(&source.arena);
    return error;
}

/* Leaves the spec empty but for a note that says why it is to be inferred. */
static exd_error *note_unused_features(exd_spec *spec, const char *subject, const char *reason) {
    char text[1024];
    (void)snprintf(text, sizeof text, "the records are read as they are stored: %s%s", subject,
                   reason);
    exd_spec_clear(spec);
    return exd_prepend_note(spec, text) ? NULL : exd_account_error(spec->arena.account);
}

/* Leaves the spec without features if the set has no features.json that can be used. */
static exd_error *import_features(const exd_file_set *set, exd_decoding_choice decoding,
                                  exd_gaps *gaps, exd_spec *spec) {
    const exd_import_options options = {
        .max_json_bytes = EXD_MAX_OWN_SPEC_BYTES, .decoding = decoding, .gaps = gaps};
    exd_tfds_features features = {0};
    exd_error *error = exd_find_tfds_features(set, &features);
    if (!error && features.file.path) error = import(&features.file, options, spec);
    if (!error && features.other_path) {
        error = note_unused_features(spec, exd_path_text(features.other_path).text,
                                     " is not a shard with the TFDS features of those before it");
    }
    exd_arena_clear(&features.arena);
    if (!error || error->code != EXD_INVALID_SPEC || decoding.level == EXD_DECODE_ALL) return error;
    exd_error *refusal = note_unused_features(spec, "", error->message);
    exd_error_free(error);
    return refusal;
}

exd_error *exd_spec_infer(const exd_file_set *set, exd_file_list files, exd_scan_options options,
                          exd_spec *spec, exd_unread *unread) {
    if (unread) *unread = (exd_unread){0};
    exd_gaps gaps = {0};
    exd_error *error = options.decoding.level == EXD_DECODE_NOTHING
                           ? NULL
                           : import_features(set, options.decoding, &gaps, spec);
    if (error) return error;
    return spec->feature_count > 0 ? exd_fill_gaps(files, options, &gaps, spec, unread)
                                   : exd_infer_from_files(files, options, spec, unread);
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

/* Lists the features.json of the set's shards among its descriptions. */
static void add_features_file(exd_file_set *set) {
    exd_tfds_features features = {0};
    exd_error_free(exd_find_tfds_features(set, &features));
    exd_note_list list = {0};
    if (features.file.path)
        exd_error_free(exd_note_list_add(&list, &set->arena, features.file.path));
    if (list.last) {
        list.last->next = set->descriptions;
        set->descriptions = list.first;
    }
    exd_arena_clear(&features.arena);
}

void exd_spec_list_sources(const char *path, exd_file_set *set) {
    const exd_search_options options = {
        .takes_every_split = true, .skips_heads = true, .skips_missing_shards = true};
    spec_source source = {0};
    exd_error_free(exd_file_at(NULL, path, &source.file));
    if (source.file.status.kind == EXD_FOLDER) exd_error_free(search_folder(&source));
    exd_error_free(exd_resolve(set, NULL, &source.file.path, 1, options));
    add_features_file(set);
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
