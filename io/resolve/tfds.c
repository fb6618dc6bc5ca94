#include "io/resolve/tfds.h"

#include <limits.h>
#include <stdio.h>

#include "base/fields.h"
#include "io/fs/path.h"
#include "io/resolve/shards.h"

/* Old versions keep statistics in it. */
#define MAX_INFO_BYTES (64 * EXD_MIB)

#define DEFAULT_TEMPLATE "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"
#define TFRECORD "tfrecord"
#define ARRAY_RECORD "array_record"
/* TFDS lets no split have this name, and takes it for all of them. */
#define EVERY_SPLIT "all"

typedef struct split_layout {
    exd_span dataset;
    exd_span name;
    exd_span format;
    exd_span template;
    const json_t *lengths; /* NULL in old versions. */
    size_t count;
} split_layout;

/* Protobuf's JSON spells a field in either way, and null is no value. */
static json_t *field(const json_t *object, const char *camel, const char *snake) {
    json_t *value = json_object_get(object, camel);
    if (!value) value = json_object_get(object, snake);
    return json_is_null(value) ? NULL : value;
}

static json_t *splits_of(const exd_tfds_info *info) {
    return json_object_get(info->document.root, "splits");
}

static exd_span name_of(const json_t *object) {
    return exd_json_span(json_object_get(object, "name"));
}

/* The fault is the dataset's, not that of any spec. */
static exd_error *in_description(const exd_tfds_info *info, exd_error *error) {
    if (error && error->code == EXD_INVALID_SPEC)
        error = exd_error_first(exd_error_new(EXD_CORRUPT_FILE, "%s", error->message), error);
    return exd_error_wrap(error, "%s", exd_path_text(info->path).text);
}

static exd_error *load_info(exd_tfds_info *info, const exd_file *file, const char *folder) {
    exd_buffer text = {0};
    exd_error *error = exd_file_read_all(file, MAX_INFO_BYTES, &text);
    if (!error) error = exd_json_document_load(&info->document, exd_buffer_span(&text));
    exd_buffer_clear(&text);
    if (!error && name_of(json_array_get(splits_of(info), 0)).data) info->folder = folder;
    return in_description(info, error);
}

exd_error *exd_tfds_info_read(exd_tfds_info *info, exd_search *search, const char *folder,
                              const exd_listing *listing) {
    const exd_folder_entry *entry = exd_listing_find(listing, "dataset_info.json");
    if (!entry) return NULL;
    const exd_file file = exd_search_entry(search, folder, entry);
    info->path = file.path;
    if (!info->path) return exd_error_out_of_memory();
    if (entry->status.kind == EXD_NO_FILE) return exd_search_broken_link(search, info->path);
    if (entry->status.kind != EXD_REGULAR_FILE) return NULL;
    return load_info(info, &file, folder);
}

void exd_tfds_info_clear(exd_tfds_info *info) {
    exd_json_document_clear(&info->document);
    *info = (exd_tfds_info){0};
}

/* ---- One split ---- */

/* An int64 is written as a string, and may be read from a number. */
static exd_error *read_count(const json_t *value, size_t *out) {
    *out = SIZE_MAX;
    if (json_is_string(value)) *out = exd_whole_number(exd_json_span(value));
    if (json_is_integer(value)) *out = (size_t)json_integer_value(value);
    return *out <= INT64_MAX ? NULL : exd_json_unexpected(value, "a whole number");
}

/* Leaves `out` as it is if the value is absent or empty. */
static exd_error *read_text(const json_t *value, const char *name, exd_span *out) {
    if (!value) return NULL;
    const exd_span text = exd_json_span(value);
    if (!text.data || memchr(text.data, '\0', text.size))
        return exd_error_wrap(exd_json_unexpected(value, "text"), "\"%s\"", name);
    if (text.size > 0) *out = text;
    return NULL;
}

static exd_error *read_shard_count(const json_t *split, split_layout *layout) {
    const json_t *lengths = field(split, "shardLengths", "shard_lengths");
    const json_t *count = field(split, "numShards", "num_shards");
    if (json_array_size(lengths) > 0) {
        layout->lengths = lengths;
        layout->count = json_array_size(lengths);
        return NULL;
    }
    if (json_is_array(lengths) && !count) return NULL;
    if (!lengths && count)
        return exd_error_wrap(read_count(count, &layout->count), "\"numShards\"");
    return exd_error_wrap(exd_json_unexpected(lengths, "a list of each shard's records"),
                          "\"shardLengths\"");
}

/* A dataset may be stored in several formats. Of those that are read, TFRecord comes first. */
static exd_error *choose_format(const exd_tfds_info *info, exd_span *out) {
    static const char *const formats[] = {TFRECORD, ARRAY_RECORD};
    const json_t *root = info->document.root;
    const json_t *others = field(root, "alternativeFileFormats", "alternative_file_formats");
    *out = exd_span_of(TFRECORD);
    exd_error *error = read_text(field(root, "fileFormat", "file_format"), "fileFormat", out);
    for (size_t i = 0; !error && i < EXD_COUNT_OF(formats) && !exd_span_is(*out, formats[i]); i++) {
        for (size_t other = 0; other < json_array_size(others); other++) {
            if (!exd_span_is(exd_json_span(json_array_get(others, other)), formats[i])) continue;
            *out = exd_span_of(formats[i]);
            return NULL;
        }
    }
    return error;
}

static exd_error *read_layout(const exd_tfds_info *info, const json_t *split,
                              split_layout *layout) {
    *layout = (split_layout){.template = EXD_BYTES(DEFAULT_TEMPLATE)};
    exd_error *error =
        read_text(json_object_get(info->document.root, "name"), "name", &layout->dataset);
    if (!error) error = read_text(json_object_get(split, "name"), "name", &layout->name);
    if (!error) error = choose_format(info, &layout->format);
    if (!error) {
        error = read_text(field(split, "filepathTemplate", "filepath_template"), "filepathTemplate",
                          &layout->template);
    }
    return error ? error : read_shard_count(split, layout);
}

static exd_error *append(exd_buffer *path, exd_span text) {
    if (path->size + text.size > PATH_MAX)
        return exd_error_new(EXD_INVALID_SPEC, "the path of a shard is too long");
    return exd_buffer_append(path, text.data, text.size) ? NULL : exd_error_out_of_memory();
}

/* Both numbers are as wide as the count, if that needs more than the usual digits. */
static exd_error *append_variable(exd_buffer *path, exd_span name, const split_layout *layout,
                                  size_t index) {
    char count[24], both[2 * sizeof count + sizeof "-of-"];
    const int width = snprintf(count, sizeof count, "%0*zu", EXD_SHARD_DIGITS, layout->count);
    snprintf(both, sizeof both, "%0*zu-of-%s", width, index, count);
    const struct {
        const char *name;
        exd_span value;
    } variables[] = {
        {.name = "DATASET", .value = layout->dataset},
        {.name = "SPLIT", .value = layout->name},
        {.name = "FILEFORMAT", .value = layout->format},
        {.name = "SHARD_INDEX", .value = {(const uint8_t *)both, (size_t)width}},
        {.name = "NUM_SHARDS", .value = exd_span_of(count)},
        {.name = "SHARD_X_OF_Y", .value = exd_span_of(both)},
    };
    for (size_t i = 0; i < EXD_COUNT_OF(variables); i++) {
        if (exd_span_is(name, variables[i].name) && variables[i].value.size > 0)
            return append(path, variables[i].value);
    }
    return exd_error_new(EXD_INVALID_SPEC, "nothing gives %s, which the shards' template %s needs",
                         exd_quote(name).text, exd_quote(layout->template).text);
}

/* Leaves a C string in `path`. */
static exd_error *format_shard_path(const char *folder, const split_layout *layout, size_t index,
                                    exd_buffer *path) {
    path->size = 0;
    exd_error *error = append(path, exd_span_of(folder));
    if (!error) error = append(path, exd_span_of(exd_path_separator(folder)));
    for (exd_span rest = layout->template; !error && rest.size > 0;) {
        error = append(path, exd_take_until(&rest, '{'));
        if (!error && rest.size > 0)
            error = append_variable(path, exd_take_until(&rest, '}'), layout, index);
    }
    return error ? error : append(path, (exd_span)EXD_BYTES("\0"));
}

static exd_error *add_shard(exd_search *search, const exd_tfds_info *info,
                            const split_layout *layout, size_t index, exd_buffer *path,
                            exd_missing_shards *missing) {
    size_t length = 0;
    exd_error *error =
        layout->lengths ? read_count(json_array_get(layout->lengths, index), &length) : NULL;
    error = exd_error_wrap(error, "\"shardLengths\"");
    if (!error) error = format_shard_path(info->folder, layout, index, path);
    if (error) return in_description(info, error);

    const char *text = (const char *)path->data;
    if (exd_keyset_find(&search->paths, exd_span_of(text)) != EXD_NO_KEY) {
        return in_description(info,
                              exd_error_new(EXD_INVALID_SPEC, "it gives two shards the name %s",
                                            exd_path_text(text).text));
    }
    return exd_search_add_shard(search, text, layout->lengths ? (int64_t)length : -1, missing);
}

static exd_error *add_split(exd_search *search, const exd_tfds_info *info, const json_t *split) {
    split_layout layout;
    exd_error *error = in_description(info, read_layout(info, split, &layout));
    if (!error && !layout.lengths && layout.count > EXD_MAX_SHARDS) {
        error = in_description(info, exd_error_new(EXD_INVALID_SPEC,
                                                   "\"numShards\" is %zu, but may be at most %d",
                                                   layout.count, EXD_MAX_SHARDS));
    }
    exd_buffer path = {0};
    exd_missing_shards missing = {0};
    for (size_t i = 0; !error && i < layout.count; i++)
        error = add_shard(search, info, &layout, i, &path, &missing);
    exd_buffer_clear(&path);
    return error ? error : exd_search_require_shards(search, info->folder, &missing);
}

/* ---- Choosing ---- */

static exd_error *check_format(const exd_tfds_info *info) {
    exd_span format;
    exd_error *error = choose_format(info, &format);
    if (error || exd_span_is(format, TFRECORD) || exd_span_is(format, ARRAY_RECORD))
        return in_description(info, error);
    return exd_error_new(EXD_UNSUPPORTED_MEDIA_TYPE,
                         "%s is a TFDS dataset in the format %s; prepare it with "
                         "file_format=\"" TFRECORD "\" or \"" ARRAY_RECORD "\"",
                         exd_path_text(info->folder).text, exd_quote(format).text);
}

static exd_error *refuse_split(const exd_tfds_info *info, const char *wanted) {
    const json_t *splits = splits_of(info);
    char names[4 * sizeof(exd_short_text)];
    size_t used = 0, shown = 0;
    for (; shown < json_array_size(splits) && used < sizeof names / 2; shown++) {
        used += (size_t)snprintf(names + used, sizeof names - used, "%s%s", shown > 0 ? ", " : "",
                                 exd_quote(name_of(json_array_get(splits, shown))).text);
    }
    if (shown < json_array_size(splits))
        snprintf(names + used, sizeof names - used, " and %zu more",
                 json_array_size(splits) - shown);
    if (wanted) {
        return exd_error_new(EXD_INVALID_REQUEST, "%s has no split %s; it has %s",
                             exd_path_text(info->folder).text, exd_quote(exd_span_of(wanted)).text,
                             names);
    }
    return exd_error_new(EXD_INVALID_REQUEST,
                         "%s has the splits %s; choose one with --split, or split= in Python",
                         exd_path_text(info->folder).text, names);
}

exd_error *exd_search_tfds(exd_search *search, const exd_tfds_info *info) {
    const char *wanted = search->options.takes_every_split ? EVERY_SPLIT : search->options.split;
    const json_t *splits = splits_of(info);
    exd_error *error = exd_note_list_add(&search->descriptions, search->arena, info->path);
    if (!error) error = check_format(info);
    if (error) return error;

    for (size_t i = 0; wanted && i < json_array_size(splits); i++) {
        const json_t *split = json_array_get(splits, i);
        if (exd_span_is(name_of(split), wanted)) return add_split(search, info, split);
    }
    const bool takes_all = wanted ? strcmp(wanted, EVERY_SPLIT) == 0 : json_array_size(splits) == 1;
    if (!takes_all) return refuse_split(info, wanted);
    for (size_t i = 0; !error && i < json_array_size(splits); i++)
        error = add_split(search, info, json_array_get(splits, i));
    return error;
}

/* ---- Shards that were named in other ways ---- */

/* A split that cannot be read has no shards here. The error is for those who ask for it. */
static void mark_split(const exd_tfds_info *info, const json_t *split, const char *format,
                       const exd_keyset *paths, bool *is_shard) {
    split_layout layout;
    exd_buffer path = {0};
    exd_error *error = read_layout(info, split, &layout);
    layout.format = exd_span_of(format);
    for (size_t i = 0; !error && i < exd_size_min(layout.count, EXD_MAX_SHARDS); i++) {
        error = format_shard_path(info->folder, &layout, i, &path);
        if (error) break;
        const size_t number = exd_keyset_find(paths, exd_span_of((const char *)path.data));
        if (number != EXD_NO_KEY) is_shard[number] = true;
    }
    exd_buffer_clear(&path);
    exd_error_free(error);
}

exd_error *exd_tfds_mark_shards(const exd_file *file, const char *folder, const exd_keyset *paths,
                                bool *is_shard) {
    exd_tfds_info info = {.path = file->path};
    exd_error *error = load_info(&info, file, folder);
    for (size_t i = 0; info.folder && i < json_array_size(splits_of(&info)); i++) {
        /* A dataset may have its shards in both formats. */
        const json_t *split = json_array_get(splits_of(&info), i);
        mark_split(&info, split, TFRECORD, paths, is_shard);
        mark_split(&info, split, ARRAY_RECORD, paths, is_shard);
    }
    exd_tfds_info_clear(&info);
    return error;
}
