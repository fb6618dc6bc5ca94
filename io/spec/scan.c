#include "io/spec/scan.h"

#include "inspect/propose.h"
#include "inspect/propose_images.h"
#include "io/read/read_ahead.h"
#include "io/sys/machine.h"

/* However many cores there are, reading pauses while this many full batches are not merged. */
enum { MAX_BATCHES_AHEAD = 16 };
/* Reading and merging are done by one thread at a time, so more threads would only wait. */
enum { MAX_THREADS = 32 };
enum { POOL_BYTES = 48 << 20, POLL_MS = 50 };
/* These are read first, to see whether images differ in size. */
enum { FIRST_RECORDS = 64 };

/* ---- Scanning ---- */

typedef struct scan {
    exd_file_list files;
    exd_sequential_reader *reader; /* For the thread that is taking a task. */
    exd_scan_options options;
    exd_progress progress;
    exd_inspection *inspection;
} scan;

typedef struct scanned_batch {
    exd_batch_source source;
    exd_partial partial;
    exd_error *error;
} scanned_batch;

static void clear_batch(void *result) {
    scanned_batch *batch = result;
    exd_partial_clear(&batch->partial);
    exd_error_free(batch->error);
}

static bool read_batch(void *context, exd_task *task) {
    exd_sequential_reader *reader = ((scan *)context)->reader;
    if (!exd_sequential_has_more(reader)) return false;
    scanned_batch *batch = task->result;
    const exd_batch_limits limits = {.records = EXD_INSPECT_BATCH_RECORDS,
                                     .bytes = EXD_INSPECT_BATCH_BYTES};
    task->error = exd_sequential_next_batch(reader, limits, &task->batch, &batch->source);
    return true;
}

static void inspect_batch(void *context, exd_task *task) {
    if (task->error) return;
    scanned_batch *batch = task->result;
    const exd_records records = exd_record_list_view(&task->batch.list);
    exd_partial_init(&batch->partial, task->account);
    batch->error = exd_inspect_batch(((scan *)context)->inspection, &records, &batch->partial);
}

static exd_error *merge_batch(scan *self, const exd_task *task) {
    if (task->error) return exd_error_copy(task->error);
    const scanned_batch *batch = task->result;
    const exd_scan_options *options = &self->options;
    exd_inspection *inspection = self->inspection;
    const exd_records records = exd_record_list_view(&task->batch.list);
    exd_error *error =
        batch->error ? exd_error_copy(batch->error)
                     : exd_inspection_merge(inspection, &batch->partial, &batch->source.format);
    if (!error && batch->source.ends_file) error = exd_inspection_end_file(inspection);
    if (!error && options->observe_records)
        error = options->observe_records(options->observer, &records);
    const uint64_t bytes = batch->source.bytes_read;
    const uint64_t count = inspection->record_count + inspection->partial.record_count;
    exd_progress_update(&self->progress, bytes, count);
    if (options->show_progress)
        options->show_progress(options->context, bytes, self->progress.total_bytes, count);
    return exd_error_set_file(error, batch->source.file->path);
}

/* Only the caller's thread can be interrupted, so it polls for cancellation even while busy. */
static exd_error *merge_batches(scan *self, exd_read_ahead *ahead) {
    exd_error *error = NULL;
    while (!error) {
        const bool is_ready = exd_read_ahead_wait(ahead, POLL_MS);
        error = exd_cancel_poll(self->files.cancel);
        if (error || !is_ready) continue;
        const exd_task *task = exd_read_ahead_next(ahead);
        if (!task) break;
        error = merge_batch(self, task);
    }
    return error;
}

static size_t cores_for(const scan *self) {
    const size_t wanted = self->options.threads > 0 ? self->options.threads : exd_machine_cores();
    return exd_size_min(wanted, MAX_THREADS);
}

static exd_error *scan_batches(scan *self) {
    const size_t cores = cores_for(self);
    const exd_read_stages stages = {.context = self,
                                    .take = read_batch,
                                    .work = inspect_batch,
                                    .result_size = sizeof(scanned_batch),
                                    .clear_result = clear_batch,
                                    .prefetcher = self->files.prefetcher};
    const exd_read_limits limits = {
        .threads = cores - 1,
        /* With a thread more than the cores, merging would move among them. */
        .caller_works = true,
        .tasks = 2 * cores + 2,
        .bytes = (size_t)EXD_INSPECT_BATCH_BYTES * MAX_BATCHES_AHEAD,
        .budget = exd_budget_new(SIZE_MAX, POOL_BYTES),
    };
    if (!limits.budget) return exd_error_out_of_memory();
    exd_read_ahead *ahead;
    exd_error *error = exd_read_ahead_start(stages, limits, &ahead);
    if (!error) error = merge_batches(self, ahead);
    exd_read_ahead_free(ahead);
    exd_budget_free(limits.budget);
    return error;
}

exd_error *exd_scan_files(exd_file_list list, exd_scan_options options,
                          exd_inspection *inspection) {
    scan self = {.files = list,
                 .progress = exd_progress_on(list.progress, "scanning", exd_file_list_bytes(list)),
                 .options = options,
                 .inspection = inspection};
    if (cores_for(&self) > 1)
        self.files.prefetcher = exd_prefetcher_new((exd_prefetcher_options){0});
    exd_error *error = exd_sequential_open(self.files, &self.reader);
    if (!error) error = scan_batches(&self);
    exd_sequential_free(self.reader);
    exd_prefetcher_free(self.files.prefetcher);
    exd_progress_erase(&self.progress);
    return error ? error : exd_inspection_finish(inspection);
}

/* ---- Inferring a spec ---- */

static exd_error *first_damage(const exd_inspection *inspection) {
    return exd_array_count(&inspection->damage.list) > 0
               ? exd_error_copy(inspection->damage.list.items[0].first)
               : NULL;
}

static exd_error *refuse_other_file(const exd_inspection *inspection) {
    const exd_other_file *file = exd_inspection_deciding_file(inspection);
    if (!file) return NULL;
    exd_error *error =
        file->kind == EXD_RECORD_RANKING_LIST
            ? exd_error_new(EXD_MALFORMED_RECORD,
                            "cannot infer one spec from these %s and the Examples of other files",
                            exd_words_for(file->kind)->many)
            : exd_error_new(EXD_MALFORMED_RECORD,
                            "cannot infer a spec from %s, which are not Examples%s",
                            exd_words_for(file->kind)->many, file->guess);
    return exd_error_set_file(error, file->name);
}

static exd_error *note_warnings(const exd_warnings *warnings, exd_spec *spec) {
    for (size_t i = warnings->count; i-- > 0;) {
        if (!exd_prepend_note(spec, warnings->items[i].message))
            return exd_account_error(spec->arena.account);
    }
    return NULL;
}

exd_error *exd_scan_to_infer(exd_file_list list, exd_scan_options options,
                             exd_inspection *inspection, exd_unread *unread) {
    exd_error *error = exd_scan_files(list, options, inspection);
    if (!error) error = refuse_other_file(inspection);
    if (!error && (options.refuses_damage || inspection->record_count == 0))
        error = first_damage(inspection);
    if (unread)
        *unread = (exd_unread){.count = exd_losses_total(&inspection->damaged),
                               .first = first_damage(inspection)};
    return error;
}

static void init_to_infer(exd_inspection *inspection, exd_scan_options options,
                          const exd_spec *spec) {
    exd_inspection_init(inspection, NULL, spec->arena.account);
    if (options.decoding.has_images) inspection->options.images = EXD_READ_IMAGE_HEADERS;
}

exd_error *exd_infer_from_files(exd_file_list list, exd_scan_options options, exd_spec *spec,
                                exd_unread *unread) {
    exd_inspection inspection;
    init_to_infer(&inspection, options, spec);
    exd_error *error = exd_scan_to_infer(list, options, &inspection, unread);
    if (!error) error = note_warnings(&inspection.warnings, spec);
    if (!error && !options.may_drop_keys) error = exd_refuse_dropped_keys(&inspection.profile);
    if (!error) error = exd_infer_spec(&inspection.profile, spec);
    if (!error && options.decoding.level == EXD_DECODE_ALL)
        error = exd_propose_decoding(&inspection.profile, spec);
    if (!error && options.decoding.has_images)
        error = exd_propose_images(&inspection.profile, 0, spec);
    exd_inspection_clear(&inspection);
    return error;
}

/* ---- What TFDS features do not say ---- */

/* Initialises the inspection. Most datasets that declare no size for their images show in their
 * first records that the sizes differ, and then the rest need not be read. One record shows how
 * audio is stored. */
static exd_error *scan_for_gaps(exd_file_list list, exd_scan_options options, const exd_gaps *gaps,
                                const exd_spec *spec, exd_inspection *inspection,
                                exd_unread *unread) {
    init_to_infer(inspection, options, spec);
    exd_file_list first = list;
    first.record_limit = gaps->images ? FIRST_RECORDS : 1;
    if (!gaps->has_unknown_keys && list.record_limit > first.record_limit) {
        exd_error *error = exd_scan_files(first, options, inspection);
        if (error || exd_image_gaps_stay_open(&inspection->profile, gaps, spec)) return error;
        exd_inspection_clear(inspection);
        init_to_infer(inspection, options, spec);
    }
    return exd_scan_to_infer(list, options, inspection, unread);
}

static void fill_audio_gaps(const exd_profile *profile, const exd_gaps *gaps, exd_spec *spec) {
    for (const exd_audio_gap *gap = gaps->audio; gap; gap = gap->next) {
        const exd_key_profile *key =
            exd_profile_find(profile, EXD_SECTION_FEATURES, gap->as_files.value_key);
        if (key && exd_counters_type(&key->counters) == EXD_STORED_STRING)
            spec->features[gap->feature] = gap->as_files;
    }
}

static exd_error *add_unknown_keys(const exd_profile *profile, exd_scan_options options,
                                   exd_spec *spec) {
    const size_t first = spec->feature_count;
    exd_error *error = options.may_drop_keys ? NULL : exd_refuse_dropped_keys(profile);
    if (!error) error = exd_propose_unread_keys(profile, spec);
    if (!error && options.decoding.has_images) error = exd_propose_images(profile, first, spec);
    return error;
}

exd_error *exd_fill_gaps(exd_file_list list, exd_scan_options options, const exd_gaps *gaps,
                         exd_spec *spec, exd_unread *unread) {
    if (!exd_has_gaps(gaps)) return NULL;
    exd_inspection inspection;
    exd_error *error = scan_for_gaps(list, options, gaps, spec, &inspection, unread);
    if (!error) fill_audio_gaps(&inspection.profile, gaps, spec);
    if (!error) error = exd_fill_image_gaps(&inspection.profile, gaps, spec);
    if (!error && gaps->has_unknown_keys)
        error = add_unknown_keys(&inspection.profile, options, spec);
    exd_inspection_clear(&inspection);
    return error ? error : exd_spec_validate(spec);
}
