#include "io/read/shard_set.h"

#include <stdlib.h>
#include <unistd.h>

#include "io/format/detect.h"
#include "io/format/index_file.h"
#include "io/fs/local.h"
#include "io/fs/path.h"
#include "io/read/count_files.h"
#include "io/read/count_index.h"
#include "io/sys/parallel.h"

/* ---- Scanning ---- */

static void free_scan(exd_record_count *scan) {
    if (scan) exd_record_count_clear(scan);
    free(scan);
}

static exd_error *check_unchanged(const exd_file *file) {
    if (!file->fs->has_cheap_reads) return NULL;
    exd_file_status now;
    exd_error *error = file->fs->stat(file->fs->self, file->path, &now);
    return error ? error : exd_file_change_error(file, exd_file_change(file, now), EXD_NOWHERE);
}

static exd_error *scan_shard(const exd_shard_set *set, exd_shard *shard,
                             exd_count_options options) {
    if (shard->scan) return NULL;
    exd_record_count *scan = malloc(sizeof *scan), *none = NULL;
    if (!scan) return exd_error_out_of_memory();
    exd_error *error = set->unseekable
                           ? exd_count_by_index(shard->file, shard->index_file, &options, scan)
                           : exd_count_seekable(shard->file, shard->format.container,
                                                shard->index_file, &options, scan);
    if (!error) error = check_unchanged(shard->file);
    /* Records beyond the declared count would never be read. */
    if (!error && set->has_declared_counts && scan->total > (uint64_t)shard->file->expected_records)
        error = exd_check_record_count(shard->file, scan->total);
    if (!error && !scan->needs_verifying) shard->is_index_verified = true;
    if (error || !atomic_compare_exchange_strong(&shard->scan, &none, scan)) free_scan(scan);
    return error;
}

exd_error *exd_shard_set_scan(exd_shard_set *set, size_t number, const exd_record_count **out) {
    exd_error *error =
        scan_shard(set, &set->shards[number], (exd_count_options){.cancel = set->io.cancel});
    *out = set->shards[number].scan;
    return error;
}

static exd_error *scan_item(void *context, size_t number, const exd_count_options *options,
                            uint64_t *records) {
    exd_shard_set *set = context;
    exd_shard *shard = &set->shards[number];
    exd_error *error = scan_shard(set, shard, *options);
    if (!error) *records = shard->scan->good;
    return error;
}

static bool is_scanned(const exd_shard_set *set) {
    for (size_t i = 0; i < set->files.count; i++)
        if (!set->shards[i].scan) return false;
    return true;
}

exd_error *exd_shard_set_scan_all(exd_shard_set *set) {
    if (is_scanned(set)) return NULL;
    return exd_count_files((exd_count_loop){.list = exd_file_list_of(&set->files),
                                            .index_files = set->index_files,
                                            .verifies_indexes = true,
                                            .context = set,
                                            .count = scan_item});
}

/* ---- The map ---- */

static exd_error *make_map(exd_shard_set *set) {
    exd_error *error = set->has_declared_counts ? NULL : exd_shard_set_scan_all(set);
    if (error) return error;
    uint64_t *firsts = calloc(set->files.count + 1, sizeof *firsts), *none = NULL;
    if (!firsts) return exd_error_out_of_memory();
    for (size_t i = 0; i < set->files.count; i++) {
        const exd_shard *shard = &set->shards[i];
        firsts[i + 1] =
            firsts[i] + (set->has_declared_counts ? (uint64_t)shard->file->expected_records
                                                  : shard->scan->total);
    }
    if (!atomic_compare_exchange_strong(&set->firsts, &none, firsts)) free(firsts);
    return NULL;
}

exd_error *exd_shard_set_map(exd_shard_set *set, exd_record_map *out) {
    exd_error *error = set->firsts ? NULL : make_map(set);
    *out = (exd_record_map){.shard_count = set->files.count, .firsts = set->firsts};
    return error;
}

size_t exd_record_map_find(exd_record_map map, uint64_t record) {
    size_t low = 0, high = map.shard_count; /* firsts[low] <= record < firsts[high] */
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(map.firsts[middle] <= record ? &low : &high) = middle;
    }
    return low;
}

exd_error *exd_shard_lost_record(const exd_shard *shard, uint64_t record) {
    const exd_origin origin = {.file = shard->file->path, .record = (int64_t)record, .offset = -1};
    return exd_error_at(exd_origin_location(origin), EXD_CORRUPT_FILE,
                        "it was lost to the damage that comes before it in the file");
}

/* ---- The fingerprint ---- */

typedef struct set_fingerprint {
    const exd_shard_set *set;
    exd_fingerprint *shards;
} set_fingerprint;

static exd_error *fingerprint_item(void *context, size_t number) {
    const set_fingerprint *self = context;
    const exd_shard *shard = &self->set->shards[number];
    const exd_record_count *scan = shard->scan;
    self->shards[number] = scan->fingerprint;
    if (self->set->unseekable) return NULL;
    return exd_fingerprint_of_index(shard->file, shard->format.container, &scan->index,
                                    self->set->io.cancel, &self->shards[number]);
}

exd_error *exd_shard_set_fingerprint(exd_shard_set *set, uint64_t *out) {
    *out = set->fingerprint;
    if (*out != 0) return NULL;
    exd_error *error = exd_shard_set_scan_all(set);
    if (error) return error;
    const size_t count = set->files.count;
    set_fingerprint print = {.set = set, .shards = calloc(count + 1, sizeof *print.shards)};
    if (!print.shards) return exd_error_out_of_memory();
    error = exd_parallel_run((exd_parallel_loop){
        .count = count,
        .threads =
            set->unseekable ? 1 : exd_count_threads(set->files.files, set->index_files, count),
        .context = &print,
        .run = fingerprint_item,
        .cancel = set->io.cancel,
    });
    for (size_t i = 0; !error && i < count; i++)
        *out = exd_fingerprint_append(*out, &print.shards[i]);
    free(print.shards);
    if (!error) set->fingerprint = *out;
    return error;
}

/* ---- What reading costs ---- */

bool exd_shard_set_has_cheap_reads(const exd_shard_set *set) {
    for (size_t i = 0; i < set->files.count; i++)
        if (!set->files.files[i].fs->has_cheap_reads) return false;
    return true;
}

size_t exd_shard_set_block_bytes(const exd_shard_set *set) {
    size_t bytes = 1;
    for (size_t i = 0; i < set->files.count; i++)
        bytes = exd_size_max(bytes, set->files.files[i].fs->block_bytes);
    return bytes;
}

bool exd_shard_set_needs_download(const exd_shard_set *set) {
    for (size_t i = 0; i < set->files.count; i++) {
        const exd_shard *shard = &set->shards[i];
        if (!shard->file->fs->has_cheap_reads && exd_has_index_files(shard->format.container) &&
            !shard->index_file->path && !shard->scan)
            return true;
    }
    return false;
}

bool exd_shard_set_is_coarse(const exd_shard_set *set) {
    for (size_t i = 0; i < set->files.count; i++)
        if (exd_block_index_is_coarse(&set->shards[i].scan->index)) return true;
    return false;
}

uint64_t exd_shard_set_mean_record_bytes(const exd_shard_set *set) {
    const uint64_t *firsts = atomic_load(&set->firsts); /* GCC's subscript would not be atomic. */
    return exd_file_list_bytes(exd_file_list_of(&set->files)) /
           exd_size_max(firsts[set->files.count], 1);
}

/* ---- Opening ---- */

static exd_error *note_format(void *context, const exd_file *file, exd_span head) {
    exd_shard_set *set = context;
    exd_shard *shard = &set->shards[file - set->files.files];
    shard->format = exd_file_format_of(head);
    if (!shard->format.is_seekable && !set->unseekable) set->unseekable = shard;
    return NULL;
}

static bool has_no_format(void *context, const exd_file *file) {
    const exd_shard_set *set = context;
    return !set->shards[file - set->files.files].format.container;
}

static exd_error *read_heads(exd_shard_set *set, size_t count) {
    const exd_head_visitor visitor = {.wants = has_no_format, .visit = note_format, .context = set};
    return exd_visit_heads(set->files.files, count, set->io.cancel, visitor);
}

/* Where a head costs a request, a file with an index is taken to be of the first file's format. If
 * the index is of another file, loading it shows that. */
static void trust_indexes(exd_shard_set *set) {
    for (size_t i = 1; i < set->files.count; i++) {
        exd_shard *shard = &set->shards[i];
        if (shard->index_file->path && !shard->file->fs->has_cheap_reads &&
            exd_has_index_files(set->shards[0].format.container))
            shard->format = set->shards[0].format;
    }
}

static exd_error *find_indexes(exd_shard_set *set, exd_index_kind kind) {
    exd_file_set *files = &set->files;
    return exd_index_files_find(&files->lookups, files->files, files->count, kind, &files->arena,
                                set->index_files);
}

/* The first head tells whether offset indexes are worth looking for. */
static exd_error *find_formats(exd_shard_set *set) {
    const size_t count = set->files.count;
    exd_error *error = read_heads(set, exd_size_min(count, 1));
    if (!error && !set->unseekable) error = find_indexes(set, EXD_OFFSET_INDEX);
    if (!error) trust_indexes(set);
    if (!error) error = read_heads(set, count);
    if (!error && set->unseekable) error = find_indexes(set, EXD_COUNT_INDEX);
    exd_lookups_clear(&set->files.lookups);
    for (size_t i = 0; !error && i < count; i++)
        if (!exd_has_index_files(set->shards[i].format.container)) set->index_files[i].path = NULL;
    return error;
}

/* A count is believed only if the file is large enough for it, so that the work is bounded. A file
 * that is said to be empty would never be read, and so never checked. */
static bool has_declared_count(const exd_file *file) {
    const uint64_t size = file->status.size;
    return file->expected_records >= (size > 0) && (uint64_t)file->expected_records <= size;
}

/* Where scanning is cheap, index files and TFDS's counts are checked on opening, and not at the
 * first read. */
static exd_error *check_claims(exd_shard_set *set) {
    bool has_claims = false, is_cheap = true, are_declared = true;
    for (size_t i = 0; i < set->files.count; i++) {
        const exd_shard *shard = &set->shards[i];
        const exd_file *file = shard->file;
        has_claims |= shard->index_file->path || file->expected_records >= 0;
        is_cheap &= file->fs->has_cheap_reads;
        are_declared &= has_declared_count(file);
    }
    set->has_declared_counts = are_declared && exd_shard_set_needs_download(set);
    return has_claims && is_cheap ? exd_shard_set_scan_all(set) : NULL;
}

static exd_error *open_shards(exd_shard_set *set) {
    const exd_file *files = set->files.files;
    const size_t count = set->files.count;
    for (size_t i = 0; i < count; i++) {
        if (files[i].status.kind == EXD_REGULAR_FILE) continue;
        return exd_error_new(EXD_INVALID_REQUEST,
                             "%s can be read only once, so it cannot be part of a dataset",
                             exd_path_text(files[i].path).text);
    }
    set->shards = calloc(count + 1, sizeof *set->shards);
    set->index_files = calloc(count + 1, sizeof *set->index_files);
    if (!set->shards || !set->index_files) return exd_error_out_of_memory();
    for (size_t i = 0; i < count; i++)
        set->shards[i] = (exd_shard){.file = &files[i], .index_file = &set->index_files[i]};
    exd_error *error = find_formats(set);
    return error || set->unseekable ? error : check_claims(set);
}

exd_error *exd_shard_set_open(const exd_io_context *io, const char *const *names, size_t count,
                              exd_search_options options, exd_shard_set **out) {
    exd_shard_set *set = malloc(sizeof *set);
    *out = NULL;
    if (!set) return exd_error_out_of_memory();
    char *folder = getcwd(NULL, 0);
    *set = (exd_shard_set){
        .references = 1,
        .folder = folder,
        .local_fs = exd_local_fs_in(folder),
        .io = {.local = &set->local_fs,
               .urls = io ? io->urls : NULL,
               .cancel = exd_cancel_of(io),
               .progress = exd_display_of(io)},
    };
    exd_error *error = exd_resolve(&set->files, &set->io, names, count, options);
    if (!error) error = open_shards(set);
    if (error) {
        exd_shard_set_free(set);
        return error;
    }
    *out = set;
    return NULL;
}

exd_shard_set *exd_shard_set_retain(exd_shard_set *set) {
    atomic_fetch_add(&set->references, 1);
    return set;
}

void exd_shard_set_free(exd_shard_set *set) {
    if (!set || atomic_fetch_sub(&set->references, 1) > 1) return;
    for (size_t i = 0; set->shards && set->index_files && i < set->files.count; i++) {
        free_scan(set->shards[i].scan);
        exd_file_release(set->shards[i].file, &set->shards[i].handle);
    }
    exd_block_cache_clear(&set->blocks);
    free(set->firsts);
    free(set->index_files);
    free(set->shards);
    exd_file_set_clear(&set->files);
    free(set->folder);
    free(set);
}
