#include "cli/parse_files.h"

#include <stdio.h>

#include "base/size.h"
#include "cli/skips.h"
#include "io/read/read_ahead.h"
#include "job/pipeline.h"

/* However many cores there are, reading pauses while this many full batches are unwritten.
 * Batches with no limit in bytes are bounded only by the number of threads. */
enum { MAX_BATCHES_AHEAD = 8 };
enum { POOL_BYTES = 48 << 20 };

typedef struct parsing {
    exd_pipeline pipeline;
    exd_batch_limits batch;
    exd_prefetcher *prefetcher;
    exd_sequential_reader *reader;

    /* For the thread that writes. */
    exd_sink *sink;
    exd_progress progress;
    size_t warned_count;
} parsing;

/* ---- The stages of a task ---- */

typedef struct task_result {
    exd_conversion conversion;
    exd_batch_source source;
} task_result;

static void clear_result(void *result) {
    exd_conversion_clear(&((task_result *)result)->conversion);
}

static bool read_batch(void *context, exd_task *task) {
    const parsing *self = context;
    if (!exd_sequential_has_more(self->reader)) return false;
    task_result *result = task->result;
    task->error =
        exd_sequential_next_batch(self->reader, self->batch, &task->batch, &result->source);
    return true;
}

static void convert_batch(void *context, exd_task *task) {
    const parsing *self = context;
    task_result *result = task->result;
    result->conversion = (exd_conversion){.records = exd_record_list_view(&task->batch.list),
                                          .account = task->account};
    exd_pipeline_convert(&self->pipeline, &result->conversion);
}

/* ---- The pipeline's sink ---- */

static void print_new_warnings(parsing *self) {
    for (const char *warning;
         (warning = exd_coverage_warning(self->pipeline.run.coverage, self->warned_count));
         self->warned_count++) {
        exd_progress_erase(&self->progress);
        fprintf(stderr, "exampled: warning: %s\n", warning);
    }
}

/* Early warnings are of the batches before this one, so a run of one batch has only final ones. */
static exd_error *warn_early(void *context, const exd_batch *batch, const exd_records *records) {
    (void)batch, (void)records;
    parsing *self = context;
    exd_error *error = exd_coverage_warn_early(self->pipeline.run.coverage);
    if (!error) print_new_warnings(self);
    return error;
}

static exd_error *write_job(void *context, const exd_job *job) {
    parsing *self = context;
    for (size_t i = 0; i < job->batch->skipped_count; i++)
        exd_print_skipped(&self->progress, job->batch->skipped[i]);
    return exd_sink_write(self->sink, job->response.pieces, job->response.piece_count);
}

/* ---- The run ---- */

static exd_error *write_task(parsing *self, exd_task *task) {
    task_result *result = task->result;
    exd_error *error = exd_pipeline_write(&self->pipeline, &result->conversion);
    exd_progress_update(&self->progress, result->source.bytes_read, self->pipeline.run.kept_count);
    return error || !task->error ? error : exd_error_copy(task->error);
}

static exd_error *write_batches(parsing *self, size_t cores) {
    const exd_read_stages stages = {.context = self,
                                    .take = read_batch,
                                    .work = convert_batch,
                                    .result_size = sizeof(task_result),
                                    .clear_result = clear_result,
                                    .prefetcher = self->prefetcher};
    const exd_read_limits limits = {
        .threads = cores > 1 ? cores : 0,
        .tasks = cores + 2,
        .bytes = exd_size_mul(self->batch.bytes, MAX_BATCHES_AHEAD),
        .budget = exd_budget_new(SIZE_MAX, POOL_BYTES),
    };
    if (!limits.budget) return exd_error_out_of_memory();
    exd_read_ahead *ahead;
    exd_error *error = exd_read_ahead_start(stages, limits, &ahead);
    for (exd_task *task; !error && (task = exd_read_ahead_next(ahead));)
        error = write_task(self, task);
    exd_read_ahead_free(ahead);
    exd_budget_free(limits.budget);
    return error;
}

/* An explicit --batch-size is exact, so the limit in bytes does not apply. */
static exd_batch_limits batch_limits(const exd_plan *plan, const exd_parse_files_options *options) {
    if (options->batch_size > 0)
        return (exd_batch_limits){.records = options->batch_size, .bytes = SIZE_MAX};
    const bool makes_rows = !exd_job_format(&options->job)->needs_tensors;
    exd_batch_limits limits = EXD_DEFAULT_BATCH_LIMITS;
    limits.records =
        exd_size_min(limits.records, exd_job_records_within(plan, makes_rows, limits.bytes));
    return limits;
}

exd_error *exd_parse_files(exd_plan *plan, const exd_parse_files_options *options,
                           exd_file_list files, exd_sink *sink) {
    parsing self = {.batch = batch_limits(plan, options), .sink = sink};
    self.pipeline = (exd_pipeline){
        .plan = plan,
        .options = {.job = options->job,
                    .exact_size_option = options->batch_size > 0 ? "--batch-size" : NULL,
                    .names_files = options->names_files},
        .sink = {.context = &self, .observe = warn_early, .write = write_job},
    };
    if (!exd_outputs_are_interactive(&sink->outputs))
        self.progress = exd_progress_start("parsing", exd_file_list_bytes(files));

    if (options->threads > 1)
        files.prefetcher = self.prefetcher = exd_prefetcher_new((exd_prefetcher_options){0});
    exd_error *error = exd_sequential_open(files, &self.reader);
    if (!error) error = exd_pipeline_begin(&self.pipeline);
    if (!error) error = write_batches(&self, options->threads);
    if (!error) error = exd_pipeline_end(&self.pipeline);

    exd_sequential_free(self.reader);
    exd_prefetcher_free(self.prefetcher);
    exd_progress_erase(&self.progress);
    if (!error) {
        print_new_warnings(&self);
        exd_print_summary("parsed", &self.pipeline.run);
    }
    exd_pipeline_clear(&self.pipeline);
    return error;
}
