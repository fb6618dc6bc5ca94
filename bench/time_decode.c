/* Times exd_decode() and exd_batch_free() on one batch, with every tensor built. */
#include <err.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "harness.h"
#include "wire/field.h"

enum { SERIALIZED_FIELD = 1 };

typedef struct workload {
    exd_plan *plan;
    exd_span *records;
    size_t count;
    size_t rounds;           /* For each thread. */
    pthread_barrier_t ready; /* The threads start together. */
} workload;

typedef struct worker {
    pthread_t thread;
    workload *work;
    int64_t start, end;
    int64_t *durations;
} worker;

static exd_span take_record(exd_span *request) {
    exd_field field;
    if (exd_take_field(request, &field) != EXD_WIRE_OK ||
        !exd_field_is_delimited(&field, SERIALIZED_FIELD)) {
        errx(EXIT_FAILURE, "the batch is not a ParseRequest that holds only records");
    }
    return field.bytes;
}

static void split_records(workload *work, exd_span request) {
    exd_span rest = request;
    do {
        take_record(&rest);
        work->count++;
    } while (rest.size > 0);
    work->records = bench_allocate(work->count, sizeof *work->records);
    for (size_t i = 0; i < work->count; i++) work->records[i] = take_record(&request);
}

static int64_t time_round(exd_decoder *decoder, const workload *work) {
    exd_batch *batch;
    int64_t start = exd_now();
    bench_check(exd_decode(decoder, work->records, work->count, &batch));
    exd_batch_free(batch);
    return exd_now() - start;
}

static void *run_worker(void *argument) {
    worker *self = argument;
    workload *work = self->work;
    exd_decoder *decoder;
    bench_check(exd_decoder_new(work->plan, &decoder));
    time_round(decoder, work); /* Warms up. */
    pthread_barrier_wait(&work->ready);
    self->start = exd_now();
    for (size_t i = 0; i < work->rounds; i++) self->durations[i] = time_round(decoder, work);
    self->end = exd_now();
    exd_decoder_free(decoder);
    return NULL;
}

static void time_threads(workload *work, size_t threads) {
    worker *workers = bench_allocate(threads, sizeof *workers);
    int64_t *durations = bench_allocate(threads * work->rounds, sizeof *durations);
    pthread_barrier_init(&work->ready, NULL, (unsigned)threads);
    for (size_t i = 0; i < threads; i++) {
        workers[i] = (worker){.work = work, .durations = durations + i * work->rounds};
        if (pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]) != 0) {
            errx(EXIT_FAILURE, "cannot start thread %zu", i + 1);
        }
    }
    int64_t start = INT64_MAX, end = 0;
    for (size_t i = 0; i < threads; i++) {
        pthread_join(workers[i].thread, NULL);
        if (workers[i].start < start) start = workers[i].start;
        if (workers[i].end > end) end = workers[i].end;
    }
    bench_report(durations, threads * work->rounds, end - start);
    pthread_barrier_destroy(&work->ready);
    free(durations);
    free(workers);
}

int main(int argc, char **argv) {
    if (argc != 4 && argc != 5) errx(2, "usage: time_decode SPEC.json BATCH.pb ROUNDS [THREADS]");
    workload work = {.rounds = bench_parse_count(argv[3])};
    bench_check(exd_plan_compile(bench_map_file(argv[1]), &work.plan));
    split_records(&work, bench_map_file(argv[2]));
    time_threads(&work, argc == 5 ? bench_parse_count(argv[4]) : 1);
    free(work.records);
    exd_plan_free(work.plan);
    return EXIT_SUCCESS;
}
