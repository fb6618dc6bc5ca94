#include "io/loader/epoch.h"

#include <stdlib.h>
#include <unistd.h>

#include "io/loader/step_reader.h"

struct exd_epoch {
    exd_loader *loader;
    uint64_t pass;
    pid_t process; /* The process that has the threads. */
    exd_step_reader *steps;
    exd_run run;
    bool is_partial; /* The pass has resumed, so it sees only some of the epoch's records. */
    exd_epoch_mark taken;
    exd_error *failure; /* Repeated for each later call, so that no pass seems whole after one. */
};

static exd_error *start(exd_epoch *epoch, exd_checkpoint from) {
    const exd_loader *loader = epoch->loader;
    exd_decode_options options = loader->decoder.options;
    exd_error *error = exd_loader_check_order(loader);
    if (!error) error = exd_run_init(&epoch->run, loader->decoder.plan, NULL, &options);
    return error ? error : exd_step_reader_new(loader, &options, from, &epoch->steps);
}

static void destroy(exd_epoch *epoch) {
    exd_step_reader_free(epoch->steps);
    exd_run_clear(&epoch->run);
    exd_error_free(epoch->failure);
    free(epoch);
}

exd_error *exd_epoch_start(exd_loader *loader, exd_epoch **out) {
    exd_epoch *epoch = malloc(sizeof *epoch);
    *out = NULL;
    if (!epoch) return exd_error_out_of_memory();
    const exd_checkpoint from = exd_loader_next_start(loader);
    *epoch = (exd_epoch){.loader = loader,
                         .process = getpid(),
                         .is_partial = from.position > 0,
                         .taken.position = from.position};
    exd_error *error = start(epoch, from);
    if (error) {
        destroy(epoch);
        return error;
    }
    epoch->pass = exd_loader_begin_pass(loader);
    *out = epoch;
    return NULL;
}

/* A child of fork() frees nothing, since the threads are gone and may have left work half done. */
void exd_epoch_free(exd_epoch *epoch) {
    if (epoch && epoch->process == getpid()) destroy(epoch);
}

static exd_error *hand_over(exd_epoch *epoch, exd_loaded_step *step, exd_batch **out) {
    const exd_records records = exd_record_list_view(&step->list);
    exd_error *error = exd_run_add(&epoch->run, step->batch, &records);
    if (!error) error = exd_coverage_warn_early(epoch->run.coverage);
    if (error) return error;
    epoch->taken.position = step->next_position;
    epoch->taken.step_count++;
    *out = step->batch;
    step->batch = NULL;
    return NULL;
}

static exd_error *take(exd_epoch *epoch, exd_batch **out) {
    exd_loaded_step *step;
    exd_error *error = exd_step_reader_next(epoch->steps, &step);
    if (step) return hand_over(epoch, step, out);
    return error || epoch->is_partial ? error : exd_run_finish(&epoch->run);
}

exd_error *exd_epoch_take(exd_epoch *epoch, exd_batch **out, exd_epoch_mark *mark) {
    *out = NULL;
    if (epoch->process != getpid()) {
        return exd_error_new(EXD_INVALID_REQUEST,
                             "this pass began before fork(), in another process; start a new one");
    }
    if (!epoch->taken.has_ended) epoch->failure = take(epoch, out);
    epoch->taken.has_ended = !*out;
    if (epoch->taken.has_ended) exd_step_reader_cancel(epoch->steps);
    *mark = epoch->taken;
    return epoch->failure ? exd_error_copy(epoch->failure) : NULL;
}

void exd_epoch_confirm(exd_epoch *epoch, exd_epoch_mark mark) {
    exd_loader_advance(epoch->loader, epoch->pass, mark.step_count, mark.position, mark.has_ended);
}

exd_error *exd_epoch_next(exd_epoch *epoch, exd_batch **out) {
    exd_epoch_mark mark = {0};
    exd_error *error = exd_epoch_take(epoch, out, &mark);
    if (!error) exd_epoch_confirm(epoch, mark);
    return error;
}

const char *exd_epoch_warning(const exd_epoch *epoch, size_t index) {
    return exd_coverage_warning(epoch->run.coverage, index);
}

const exd_run *exd_epoch_run(const exd_epoch *epoch) {
    return &epoch->run;
}
