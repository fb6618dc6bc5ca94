#include "io/resolve/shards.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/fs/local.h"
#include "io/fs/path.h"

typedef struct shard {
    exd_span prefix;
    size_t index;
    size_t count;
    exd_span suffix;
    int index_digits, count_digits;
} shard;

typedef struct shard_path {
    char text[PATH_MAX];
} shard_path;

static exd_span digits_at(const char *text) {
    return (exd_span){(const uint8_t *)text, strspn(text, "0123456789")};
}

static exd_span between(const char *start, const char *end) {
    return (exd_span){(const uint8_t *)start, (size_t)(end - start)};
}

/* False if the path was cut to fit. */
static bool format_path(const shard *named, shard_path *out) {
    const int size =
        snprintf(out->text, sizeof out->text, "%.*s-%0*zu-of-%0*zu%.*s", (int)named->prefix.size,
                 named->prefix.data, named->index_digits, named->index, named->count_digits,
                 named->count, (int)named->suffix.size, named->suffix.data);
    return (size_t)size < sizeof out->text;
}

static bool read_sharded_name(const char *path, shard *first) {
    const char *at = strrchr(exd_path_last_part(path), '@');
    if (!at || *exd_path_query(path)) return false;
    const exd_span digits = digits_at(at + 1);
    const char *suffix = at + 1 + digits.size;
    *first = (shard){.prefix = between(path, at),
                     .count = exd_whole_number(digits),
                     .suffix = exd_span_of(suffix),
                     .index_digits = EXD_SHARD_DIGITS,
                     .count_digits = EXD_SHARD_DIGITS};
    return digits.size > 0 && (suffix[0] == '\0' || suffix[0] == '.');
}

bool exd_is_sharded_name(const char *path) {
    shard first;
    return read_sharded_name(path, &first);
}

exd_error *exd_shard_paths(const char *name, exd_arena *arena, const char ***paths, size_t *count) {
    shard next;
    *count = 0;
    if (!read_sharded_name(name, &next) || next.count == 0 || next.count > EXD_MAX_SHARDS) {
        return exd_error_new(EXD_INVALID_REQUEST, "%s must have from 1 to %d shards",
                             exd_path_text(name).text, EXD_MAX_SHARDS);
    }
    *paths = exd_arena_alloc(arena, next.count, sizeof **paths);
    if (!*paths) return exd_error_out_of_memory();
    for (; next.index < next.count; next.index++) {
        shard_path path;
        if (!format_path(&next, &path))
            return exd_error_new(EXD_INVALID_REQUEST, "%s is too long a name",
                                 exd_path_text(name).text);
        (*paths)[next.index] = exd_path_join(arena, "", path.text);
        if (!(*paths)[next.index]) return exd_error_out_of_memory();
    }
    *count = next.count;
    return NULL;
}

exd_error *exd_search_shards(exd_search *search, const char *name) {
    const char **paths = NULL;
    size_t count;
    exd_error *error = exd_shard_paths(name, search->arena, &paths, &count);
    exd_missing_shards missing = {0};
    for (size_t i = 0; !error && i < count; i++)
        error = exd_search_add_shard(search, paths[i], -1, &missing);
    return error ? error : exd_search_require_shards(search, name, &missing);
}

/* ---- Shards that exist ---- */

/* The last -N-of-M of a name counts. A URL's query is left out, since each shard has a signature of
 * its own. */
static bool read_shard(const char *path, shard *out) {
    const char *name = exd_path_last_part(path), *end = exd_path_query(path);
    for (const char *start = end; start > name; start--) {
        if (start[-1] != '-') continue;
        const exd_span index = digits_at(start);
        const char *joint = start + index.size;
        if (index.size == 0 || strncmp(joint, "-of-", strlen("-of-")) != 0) continue;
        const exd_span count = digits_at(joint + strlen("-of-"));
        if (count.size == 0) continue;
        *out = (shard){.prefix = between(path, start - 1),
                       .index = exd_whole_number(index),
                       .count = exd_whole_number(count),
                       .suffix = between((const char *)count.data + count.size, end),
                       .index_digits = (int)index.size,
                       .count_digits = (int)count.size};
        return out->count <= INT32_MAX && out->index <= out->count;
    }
    return false;
}

bool exd_is_shard(const char *path) {
    shard named;
    return read_shard(path, &named);
}

static bool have_same_prefix_and_count(const shard *a, const shard *b) {
    return exd_span_equal(a->prefix, b->prefix) && a->count == b->count;
}

bool exd_are_sibling_shards(const char *a, const char *b) {
    shard first, second;
    return read_shard(a, &first) && read_shard(b, &second) &&
           have_same_prefix_and_count(&first, &second) && first.index != second.index;
}

static exd_error *check_same_count(void *name, const char *entry, exd_file_status status) {
    (void)status;
    shard wanted, found;
    if (!read_sharded_name(exd_path_last_part(name), &wanted) || !read_shard(entry, &found) ||
        found.count == wanted.count || !exd_span_equal(found.prefix, wanted.prefix) ||
        !exd_span_equal(found.suffix, wanted.suffix)) {
        return NULL;
    }
    return exd_error_new(
        EXD_INVALID_REQUEST,
        "%s would be mixed with %s, which is one of %s; remove those, or choose another name",
        exd_path_text(name).text, exd_path_text(entry).text,
        exd_count_text(found.count, "shard").text);
}

exd_error *exd_check_no_other_shard_count(const char *name) {
    shard_path folder;
    snprintf(folder.text, sizeof folder.text, "%.*s.", (int)(exd_path_last_part(name) - name),
             name);
    if (access(folder.text, F_OK) != 0) return NULL;
    return exd_local_fs.list(NULL, folder.text, SIZE_MAX, check_same_count, (void *)name);
}

/* ---- Sets of shards ---- */

typedef int shard_order(const void *a, const void *b);

/* The shards among the files, sorted, for the caller to free. NULL if memory is refused. */
static shard *sorted_shards(const exd_file *files, size_t file_count, shard_order *order,
                            size_t *count) {
    shard *shards = calloc(file_count + 1, sizeof *shards);
    if (!shards) return NULL;
    *count = 0;
    for (size_t i = 0; i < file_count; i++) *count += read_shard(files[i].path, &shards[*count]);
    qsort(shards, *count, sizeof *shards, order);
    return shards;
}

static int compare_sizes(size_t a, size_t b) {
    return (a > b) - (a < b);
}

static int by_prefix_and_numbers(const void *first, const void *second) {
    const shard *a = first, *b = second;
    int order = exd_span_compare(a->prefix, b->prefix);
    if (order == 0) order = compare_sizes(a->count, b->count);
    return order != 0 ? order : compare_sizes(a->index, b->index);
}

static exd_span suffix_without_compression(const shard *named) {
    static const exd_span endings[] = {EXD_BYTES(".gz"), EXD_BYTES(".zst"), EXD_BYTES(".zlib"),
                                       EXD_BYTES(".zz"), EXD_BYTES(".deflate")};
    const exd_span suffix = named->suffix;
    for (size_t i = 0; i < EXD_COUNT_OF(endings); i++) {
        if (suffix.size < endings[i].size) continue;
        exd_span ending = suffix;
        const exd_span rest = exd_span_take(&ending, suffix.size - endings[i].size);
        if (exd_span_equal(ending, endings[i])) return rest;
    }
    return suffix;
}

static int compare_suffixes(const shard *a, const shard *b) {
    return exd_span_compare(suffix_without_compression(a), suffix_without_compression(b));
}

static int by_suffix_first(const void *a, const void *b) {
    const int order = compare_suffixes(a, b);
    return order != 0 ? order : by_prefix_and_numbers(a, b);
}

static exd_short_text path_text_of(const shard *named) {
    shard_path path;
    format_path(named, &path);
    return exd_path_text(path.text);
}

/* The shards are in order, and may repeat. Some writers number them from 1. */
static exd_missing_shards missing_from(const shard *shards, size_t count) {
    shard first = shards[0];
    const size_t start = shards[0].index > 0 && shards[count - 1].index == first.count ? 1 : 0;
    first.index = start;
    size_t found = 0;
    for (size_t i = 0; i < count && shards[i].index < start + first.count; i++) {
        if (i == 0 || shards[i].index != shards[i - 1].index) found++;
        if (shards[i].index == first.index) first.index++;
    }
    return (exd_missing_shards){
        .count = first.count - found, .total = first.count, .first = path_text_of(&first)};
}

typedef exd_error *set_visitor(void *context, const exd_missing_shards *missing);

/* The shards have one prefix and count, and are in order. Some writers end each name with a hash or
 * a number of records, so suffixes tell sets apart only if an index repeats. */
static exd_error *visit_group(shard *shards, size_t count, set_visitor *visit, void *context) {
    bool has_repeat = false;
    for (size_t i = 1; i < count; i++) has_repeat |= shards[i].index == shards[i - 1].index;
    if (has_repeat) qsort(shards, count, sizeof *shards, by_suffix_first);
    exd_error *error = NULL;
    for (size_t begin = 0, end = 0; !error && begin < count; begin = end) {
        while (end < count && (!has_repeat || compare_suffixes(&shards[begin], &shards[end]) == 0))
            end++;
        const exd_missing_shards missing = missing_from(shards + begin, end - begin);
        error = visit(context, &missing);
    }
    return error;
}

static exd_error *visit_sets(const exd_file *files, size_t file_count, set_visitor *visit,
                             void *context) {
    size_t count;
    shard *shards = sorted_shards(files, file_count, by_prefix_and_numbers, &count);
    if (!shards) return exd_error_out_of_memory();
    exd_error *error = NULL;
    for (size_t begin = 0, end = 0; !error && begin < count; begin = end) {
        while (end < count && have_same_prefix_and_count(&shards[begin], &shards[end])) end++;
        error = visit_group(shards + begin, end - begin, visit, context);
    }
    free(shards);
    return error;
}

static exd_error *add_missing(void *context, const exd_missing_shards *missing) {
    exd_missing_shards *sum = context;
    if (sum->count == 0) sum->first = missing->first;
    sum->count += missing->count;
    sum->total += missing->total;
    return NULL;
}

exd_error *exd_require_whole_sets(exd_search *search, const char *folder, const exd_file *files,
                                  size_t count) {
    if (search->options.skips_missing_shards) return NULL; /* Each set gets a warning at the end. */
    exd_missing_shards sum = {0};
    exd_error *error = visit_sets(files, count, add_missing, &sum);
    return error ? error : exd_search_require_shards(search, folder, &sum);
}

static exd_error *warn_of_missing(void *search, const exd_missing_shards *missing) {
    return exd_search_warn_of_missing(search, missing);
}

exd_error *exd_warn_of_missing_shards(exd_search *search) {
    return visit_sets(search->files->items, exd_array_count(search->files), warn_of_missing,
                      search);
}

static bool overlap(const shard *a, const shard *b) {
    return exd_span_equal(a->prefix, b->prefix) && compare_suffixes(a, b) == 0 &&
           (a->count != b->count || a->index == b->index);
}

exd_error *exd_refuse_overlapping_sets(const char *name, const exd_file *files, size_t file_count) {
    size_t count;
    shard *shards = sorted_shards(files, file_count, by_suffix_first, &count);
    if (!shards) return exd_error_out_of_memory();
    exd_error *error = NULL;
    for (size_t i = 1; !error && i < count; i++) {
        if (!overlap(&shards[i - 1], &shards[i])) continue;
        error =
            exd_error_new(EXD_INVALID_REQUEST,
                          "%s has two sets of shards with one name, which may hold the same "
                          "records: those of %s and of %s; "
                          "remove one, or name each set that you want, as NAME@N or by a pattern",
                          exd_path_text(name).text, path_text_of(&shards[i - 1]).text,
                          path_text_of(&shards[i]).text);
    }
    free(shards);
    return error;
}
