#include "ui/viewer.h"

#include <pthread.h>
#include <stdlib.h>

#include "io/fs/path.h"
#include "io/read/random.h"
#include "io/read/slices.h"
#include "io/spec/load.h"
#include "ui/analysis.h"

/* Reading forward to a record below this one costs less than indexing the files would. */
enum { NEAR_RECORD = 1024 };

typedef enum scan_state { SCANNING, DONE, FAILED } scan_state;

/* A reader that is kept between queries, so that browsing a compressed file reads it once. */
typedef struct cursor {
    exd_sequential_reader *reader; /* Or NULL. */
    size_t file;
    size_t next_record;
} cursor;

struct exd_viewer {
    const exd_page_source *source;
    exd_io_context io;
    exd_rules rules;
    exd_file_set files, baseline;
    exd_shard_set *shards; /* The same as `files`, for reading by index. */
    atomic_bool is_cancelled;

    bool has_thread;
    pthread_t thread;
    atomic_bool is_in_baseline;
    atomic_uint_least64_t bytes, total_bytes, records;
    _Atomic scan_state state;
    /* Only the scan uses these three until its state says that it has ended. */
    exd_analysis analysis;
    exd_rope report;
    exd_error *error;

    pthread_mutex_t lock; /* Guards the cursor. */
    cursor cursor;
};

/* ---- Opening ---- */

static exd_error *poll_cancellation(void *context) {
    const exd_viewer *self = context;
    return self->is_cancelled ? exd_error_new(EXD_OVERLOADED, "the command is ending") : NULL;
}

/* The files are named one by one. Given a TFDS folder, the set would first check every shard's
 * count, which the scan does with its progress shown. */
static exd_error *open_shards(exd_viewer *self) {
    const exd_file_set *files = &self->files;
    const char **paths = calloc(files->count + 1, sizeof *paths);
    if (!paths) return exd_error_out_of_memory();
    for (size_t i = 0; i < files->count; i++) paths[i] = files->files[i].path;
    exd_error *error =
        exd_shard_set_open(&self->io, paths, files->count, (exd_search_options){0}, &self->shards);
    free(paths);
    if (error || self->shards->files.count == files->count) return error;
    return exd_error_new(EXD_INTERNAL, "the files changed while they were being opened");
}

static exd_error *resolve(const exd_viewer *self, exd_names names, const char *split,
                          exd_file_set *set) {
    exd_error *error =
        exd_resolve(set, &self->io, names.items, names.count, (exd_search_options){.split = split});
    if (!error) error = exd_apply_slices(set);
    return error ? error : exd_file_list_check(exd_file_list_of(set));
}

static exd_error *open_inputs(exd_viewer *self) {
    const exd_page_source *source = self->source;
    const exd_span environment =
        source->environment ? exd_span_of(source->environment) : (exd_span){0};
    exd_error *error =
        source->spec ? exd_rules_load(&self->rules, &self->io, source->spec, environment) : NULL;
    if (!error) error = resolve(self, source->names, source->split, &self->files);
    if (!error && source->baseline_names.count > 0)
        error = exd_error_wrap(resolve(self, source->baseline_names, NULL, &self->baseline),
                               "--baseline");
    return error ? error : open_shards(self);
}

exd_error *exd_viewer_open(const exd_io_context *io, const exd_page_source *source,
                           exd_viewer **out) {
    exd_viewer *self = *out = malloc(sizeof *self);
    if (!self) return exd_error_out_of_memory();
    *self = (exd_viewer){.source = source, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (io) self->io = *io;
    self->io.cancel = (exd_cancel){.poll = poll_cancellation, .context = self};
    exd_rope_init(&self->report, NULL, SIZE_MAX);
    exd_error *error = open_inputs(self);
    exd_analysis_init(&self->analysis,
                      (exd_analysis_options){.rules = exd_viewer_rules(self),
                                             .has_baseline = source->baseline_names.count > 0});
    return error;
}

void exd_viewer_free(exd_viewer *viewer) {
    if (!viewer) return;
    viewer->is_cancelled = true;
    if (viewer->has_thread) pthread_join(viewer->thread, NULL);
    exd_sequential_free(viewer->cursor.reader);
    exd_error_free(viewer->error);
    exd_rope_clear(&viewer->report);
    exd_analysis_clear(&viewer->analysis);
    exd_file_set_clear(&viewer->baseline);
    exd_shard_set_free(viewer->shards);
    exd_file_set_clear(&viewer->files);
    exd_rules_clear(&viewer->rules);
    free(viewer);
}

const exd_rules *exd_viewer_rules(const exd_viewer *viewer) {
    return viewer->source->spec ? &viewer->rules : NULL;
}

const exd_note *exd_viewer_warnings(const exd_viewer *viewer, bool of_baseline) {
    return of_baseline ? viewer->baseline.warnings : viewer->files.warnings;
}

/* ---- The scan ---- */

static void note_progress(void *context, uint64_t bytes, uint64_t total_bytes, uint64_t records) {
    exd_viewer *self = context;
    self->bytes = bytes;
    self->total_bytes = total_bytes;
    self->records = records;
}

static exd_error *keep_first_records(void *first_records, const exd_records *records) {
    return exd_first_records_add(first_records, records);
}

static exd_error *scan_files(exd_viewer *self, bool is_baseline) {
    exd_analysis *analysis = &self->analysis;
    exd_file_list files = exd_file_list_of(is_baseline ? &self->baseline : &self->files);
    files.refuses_change = true;
    self->is_in_baseline = is_baseline;
    note_progress(self, 0, exd_file_list_bytes(files), 0);
    const exd_scan_options options = {.show_progress = note_progress,
                                      .context = self,
                                      .observe_records = is_baseline ? NULL : keep_first_records,
                                      .observer = &analysis->first_records};
    return exd_scan_files(files, options, is_baseline ? analysis->baseline : analysis->data);
}

static void *scan(void *context) {
    exd_viewer *self = context;
    exd_error *error = scan_files(self, false);
    if (!error && self->analysis.baseline) error = scan_files(self, true);
    if (!error)
        error = exd_analysis_write_report(&self->analysis, self->source, NULL, &self->report);
    self->error = error;
    self->state = error ? FAILED : DONE;
    /* The files are indexed before a record is asked for. A query meets any error again. */
    if (!error && !self->shards->unseekable && exd_shard_set_has_cheap_reads(self->shards))
        exd_error_free(exd_shard_set_scan_all(self->shards));
    return NULL;
}

exd_error *exd_viewer_start(exd_viewer *viewer) {
    const int cause = pthread_create(&viewer->thread, NULL, scan, viewer);
    viewer->has_thread = cause == 0;
    if (viewer->has_thread) return NULL;
    return exd_error_new(EXD_INTERNAL, "cannot start the thread that scans: %s", strerror(cause));
}

/* ---- What the scan has found ---- */

/* The records of the file that --split selects. */
static exd_record_range range_of(const exd_viewer *self, size_t file) {
    return self->files.ranges ? self->files.ranges[file] : (exd_record_range){.end = UINT64_MAX};
}

void exd_viewer_write_status(exd_viewer *viewer, exd_json_writer *json) {
    static const char *const states[] = {
        [SCANNING] = "scanning", [DONE] = "done", [FAILED] = "failed"};
    exd_json_member_text(json, "state", states[viewer->state]);
    exd_json_member_source(json, viewer->source);
    exd_json_member(json, "progress");
    exd_json_begin_object(json);
    exd_json_member_text(json, "input", viewer->is_in_baseline ? "baseline" : "files");
    exd_json_member_count(json, "bytes", viewer->bytes);
    exd_json_member_count(json, "total_bytes", viewer->total_bytes);
    exd_json_member_count(json, "records", viewer->records);
    exd_json_end_object(json);
    exd_json_member_warnings(json, exd_viewer_warnings(viewer, false));
}

/* Takes `error`, which may be NULL. If the file has changed, that is the error instead. */
static exd_error *check_unchanged(const exd_file *file, exd_error *error, const char **blamed) {
    if (file->status.kind != EXD_REGULAR_FILE || !file->fs->has_cheap_reads) return error;
    exd_file_status now;
    exd_error *failure = file->fs->stat(file->fs->self, file->path, &now);
    if (failure) return exd_error_first(error, failure);
    const bool is_gone = now.kind != EXD_REGULAR_FILE;
    if (!is_gone && exd_file_change(file, now) == EXD_UNCHANGED) return error;
    *blamed = "changed";
    return exd_error_first(
        exd_error_new(
            EXD_CORRUPT_FILE, "%s has %s since \"exampled ui\" opened it; run the command again",
            exd_path_text(file->path).text, is_gone ? "been moved or removed" : "changed"),
        error);
}

static exd_error *check_all_unchanged(const exd_file_set *set, const char **blamed) {
    exd_error *error = NULL;
    for (size_t i = 0; !error && i < set->count; i++)
        error = check_unchanged(&set->files[i], NULL, blamed);
    return error;
}

exd_error *exd_viewer_report(exd_viewer *viewer, const exd_rope **out, const char **blamed) {
    *out = &viewer->report;
    if (viewer->state == SCANNING)
        return exd_error_new(EXD_OVERLOADED, "the files are still being scanned");
    exd_error *error = check_all_unchanged(&viewer->files, blamed);
    if (!error) error = check_all_unchanged(&viewer->baseline, blamed);
    if (error || viewer->state == DONE) return error;
    *blamed = viewer->is_in_baseline ? "baseline" : "files";
    return exd_error_copy(viewer->error);
}

/* ---- Reading ---- */

/* Takes the error of reading the batch, and clears the batch. */
static exd_error *feed(exd_query *query, exd_record_batch *batch, exd_error *error) {
    const exd_records records = exd_record_list_view(&batch->list);
    if (!error) error = exd_query_add(query, &records);
    exd_record_batch_clear(batch);
    return error;
}

static cursor swap_cursor(exd_viewer *self, cursor next) {
    pthread_mutex_lock(&self->lock);
    const cursor former = self->cursor;
    self->cursor = next;
    pthread_mutex_unlock(&self->lock);
    return former;
}

static exd_error *take_cursor(exd_viewer *self, size_t file, size_t record, cursor *out) {
    *out = swap_cursor(self, (cursor){0});
    if (out->reader && out->file == file && out->next_record <= record) return NULL;
    exd_sequential_free(out->reader);
    *out = (cursor){.file = file};
    exd_file_list list = exd_file_list_of(&self->files);
    list.files += file;
    list.count = 1;
    list.ranges = NULL; /* The query keeps to the range. */
    list.refuses_change = true;
    return exd_sequential_open(list, &out->reader);
}

static exd_error *read_next_batch(cursor *at, exd_query *query) {
    exd_batch_limits limits = EXD_DEFAULT_BATCH_LIMITS;
    limits.records = exd_size_min(limits.records, query->options.to - at->next_record);
    exd_record_batch batch;
    exd_record_batch_init(&batch, NULL);
    exd_error *error =
        exd_sequential_next_batch(at->reader, limits, &batch, &(exd_batch_source){0});
    const exd_records records = exd_record_list_view(&batch.list);
    if (records.count > 0)
        at->next_record = (size_t)exd_record_number(&records, records.count - 1) + 1;
    return feed(query, &batch, error);
}

static exd_error *read_forward(exd_viewer *self, size_t file, exd_query *query, exd_cancel cancel) {
    cursor at;
    exd_error *error = take_cursor(self, file, query->options.from, &at);
    while (!error && !query->is_done && exd_sequential_has_more(at.reader)) {
        error = exd_cancel_poll(cancel);
        if (!error) error = read_next_batch(&at, query);
    }
    exd_sequential_free(error ? at.reader : swap_cursor(self, at).reader);
    return error;
}

/* Fetches records from `*next` on, until they fill a batch. */
static exd_error *fetch_next_batch(exd_viewer *self, uint64_t first, const exd_block_index *index,
                                   size_t *next, exd_query *query) {
    int64_t indices[EXD_INSPECT_BATCH_RECORDS];
    const size_t end = exd_size_min(query->options.to, index->count);
    const uint64_t end_bytes = exd_bytes_before(index, *next) + EXD_INSPECT_BATCH_BYTES;
    size_t count = 0;
    while (*next < end && count < EXD_COUNT_OF(indices) &&
           exd_bytes_before(index, *next) < end_bytes)
        indices[count++] = (int64_t)(first + (*next)++);
    exd_record_batch batch;
    exd_record_batch_init(&batch, NULL);
    return feed(query, &batch, exd_fetch(self->shards, indices, count, &batch));
}

static exd_error *read_by_index(exd_viewer *self, size_t file, exd_query *query,
                                exd_cancel cancel) {
    exd_record_map map;
    const exd_record_count *count;
    exd_error *error = exd_shard_set_map(self->shards, &map);
    if (!error) error = exd_shard_set_scan(self->shards, file, &count);
    for (size_t next = query->options.from; !error && !query->is_done && next < count->total;) {
        error = exd_cancel_poll(cancel);
        if (!error) error = fetch_next_batch(self, map.firsts[file], &count->index, &next, query);
    }
    return error;
}

static bool should_read_forward(const exd_viewer *self, size_t file, size_t record) {
    if (self->shards->unseekable) return true;
    const exd_record_count *count = self->shards->shards[file].scan;
    if (!count) return record < NEAR_RECORD || exd_shard_set_needs_download(self->shards);
    /* The report counts a damaged region as one record, where an index file knows several. */
    if (self->state != DONE) return false;
    const exd_inspection *inspection = self->analysis.data;
    return exd_losses_total(&inspection->damaged) > 0 &&
           inspection->files.items[file].record_count != count->total;
}

exd_error *exd_viewer_read(exd_viewer *viewer, size_t file, exd_query *query, exd_cancel cancel,
                           const char **blamed) {
    const exd_file_set *files = &viewer->files;
    if (file >= files->count) {
        return exd_error_new(EXD_INVALID_REQUEST, "there is no file %zu among %s", file,
                             exd_count_text(files->count, "file").text);
    }
    const exd_record_range range = range_of(viewer, file);
    exd_query_narrow(query, range.begin, range.end);
    exd_error *error = should_read_forward(viewer, file, query->options.from)
                           ? read_forward(viewer, file, query, cancel)
                           : read_by_index(viewer, file, query, cancel);
    return check_unchanged(&files->files[file], error, blamed);
}
