#include "io/read/prefetcher.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "base/size.h"
#include "data/record_batch.h"
#include "io/sys/thread.h"

enum {
    /* What the queues may hold. Two cores stay busy while this is half of a file, once inflated. */
    MOST_QUEUED_BYTES = 64 << 20,
    MOST_BATCHES_WANTED_NOW = 3, /* In one queue. */
    MOST_THREADS = 4,            /* One reader cannot take what more would inflate. */

    /* From a larger record on, a file is left to its reader, as a queue would copy the record. */
    LARGEST_RECORD_BYTES = 8 << 20,

    /* A helper adds this much at a time, so that it soon returns to its own work. */
    PIECE_BYTES = 256 << 10,
    PIECE_RECORDS = 4096,
    PIECE_FILE_BYTES = 1 << 20,

    /* A long queue has batches of a huge page. Small pages take half as long to fault in as to
     * inflate into. */
    LARGE_BATCH_BYTES = 2 << 20,
    LEAST_SPACE = 16 << 10,
};

typedef struct queued_batch {
    TAILQ_ENTRY(queued_batch) link;
    exd_account *account;
    size_t capacity; /* Of its storage, which it takes with the first record. */
    exd_record_batch records;
    bool is_full;
    exd_error *error; /* It comes after the records. */
    exd_file_progress progress;
} queued_batch;

struct exd_frame_queue {
    exd_prefetcher *prefetcher; /* NULL if the file is never prefetched. */
    exd_file_reader file;       /* For the thread that fills the queue, or bypasses it. */

    /* For the reader. */
    bool is_bypassed;
    queued_batch *batch;
    exd_frame_iterator frames; /* Of that batch. */
    exd_file_progress progress;

    /* Under the prefetcher's lock. */
    TAILQ_ENTRY(exd_frame_queue) link;
    TAILQ_HEAD(batch_list, queued_batch) batches;
    size_t batch_count;
    size_t file_bytes; /* What the file's own buffers add to the prefetcher's `bytes`. */
    exd_queue_priority priority;
    bool is_filling;
    bool is_exhausted; /* No priority gets it another batch. */
};

struct exd_prefetcher {
    exd_budget *budget, *own_budget;
    void (*wake)(void *context);
    void *wake_context;

    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t has_batch, has_work;
    TAILQ_HEAD(, exd_frame_queue) queues;
    size_t bytes; /* Of their batches, and of the files that are wanted later. */
    pthread_t threads[MOST_THREADS];
    size_t thread_count, most_threads;
    bool has_ended;
};

/* ---- Batches ---- */

static exd_file_progress progress_of(const exd_file_reader *file) {
    return (exd_file_progress){.format = file->frames.format,
                               .bytes_read = file->bytes_read,
                               .has_ended = file->has_ended};
}

static void free_batch(queued_batch *batch) {
    if (!batch) return;
    exd_record_batch_clear(&batch->records);
    exd_error_free(batch->error);
    exd_account_free(batch->account);
    free(batch);
}

/* Reading a file that is not compressed costs no more than taking its records from a queue. */
static bool is_plain(const exd_file_reader *file) {
    return file->frame_count > 0 && file->frames.format.compression == EXD_UNCOMPRESSED;
}

static bool is_left_to_reader(const exd_file_reader *file) {
    return is_plain(file) || file->frames.input.has_deferred;
}

/* Damage fills a batch, since no account is charged for its error. */
static exd_error *add_frame(queued_batch *batch, const exd_frame *frame) {
    exd_buffer *storage = &batch->records.storage;
    if (storage->size == 0 && !exd_buffer_reserve(storage, batch->capacity))
        return exd_error_first(exd_account_error(batch->account), frame->damage);
    exd_error *error = exd_record_batch_copy(&batch->records, frame);
    batch->is_full =
        frame->damage || exd_buffer_available(storage) < frame->record.size + LEAST_SPACE;
    return error;
}

static exd_error *read_piece(exd_file_reader *file, queued_batch *batch) {
    const exd_batch_limits limits = {.records = exd_record_list_count(&batch->records.list) +
                                                PIECE_RECORDS,
                                     .bytes = batch->records.storage.size + PIECE_BYTES};
    const uint64_t end = file->bytes_read + PIECE_FILE_BYTES;
    file->frames.input.most_held = LARGEST_RECORD_BYTES;
    for (;;) {
        exd_frame frame;
        bool has_frame;
        exd_error *error = exd_file_reader_next(file, &frame, &has_frame);
        if (has_frame) error = add_frame(batch, &frame);
        if (error || is_left_to_reader(file)) return error;
        if (has_frame ? batch->is_full || exd_record_batch_is_full(&batch->records, limits)
                      : file->has_ended || file->bytes_read >= end)
            return NULL;
    }
}

/* NULL if there is no memory, or the file cannot be opened. Its reader then tries for itself. */
static queued_batch *new_batch(exd_file_reader *file, exd_budget *budget, size_t capacity) {
    queued_batch *batch = malloc(sizeof *batch);
    if (!batch) return NULL;
    *batch = (queued_batch){.account = exd_account_new(budget),
                            .capacity = capacity,
                            .error = exd_file_reader_open(file)};
    exd_record_batch_init(&batch->records, batch->account);
    if (batch->account && !batch->error) return batch;
    free_batch(batch);
    return NULL;
}

/* ---- Filling the queues. The lock is held before and after each function. ---- */

static bool can_fill(const exd_frame_queue *queue) {
    return queue->priority != EXD_NOT_PREFETCHED && !queue->is_exhausted && !queue->is_filling;
}

/* The shortest queue that is wanted now, or else the first that is wanted later, or NULL. */
static exd_frame_queue *choose_queue(const exd_prefetcher *self) {
    const bool has_room = self->bytes < MOST_QUEUED_BYTES;
    size_t shortest = has_room ? MOST_BATCHES_WANTED_NOW : 1;
    exd_frame_queue *queue, *chosen = NULL;
    TAILQ_FOREACH(queue, &self->queues, link) {
        if (!can_fill(queue)) continue;
        if (queue->priority == EXD_WANTED_LATER) {
            if (has_room && !chosen) chosen = queue;
        } else if (queue->batch_count < shortest) {
            shortest = queue->batch_count;
            chosen = queue;
        }
    }
    return chosen;
}

static void *run_thread(void *argument);

/* Releases the lock, and calls for a helper if there is work. That one calls for the next. */
static void unlock_and_wake(exd_prefetcher *self) {
    const bool has_work = choose_queue(self) != NULL;
    if (has_work && self->thread_count < self->most_threads &&
        exd_thread_start(&self->threads[self->thread_count], run_thread, self) == 0)
        self->thread_count++;
    pthread_mutex_unlock(&self->lock);
    if (has_work) pthread_cond_signal(&self->has_work);
    if (has_work && self->wake) self->wake(self->wake_context);
}

static void append_batch(exd_frame_queue *queue, queued_batch *batch) {
    TAILQ_INSERT_TAIL(&queue->batches, batch, link);
    queue->batch_count++;
    queue->prefetcher->bytes += exd_account_held(batch->account);
}

static queued_batch *remove_batch(exd_frame_queue *queue, queued_batch *batch) {
    if (!batch) return NULL;
    TAILQ_REMOVE(&queue->batches, batch, link);
    queue->batch_count--;
    queue->prefetcher->bytes -= exd_account_held(batch->account);
    return batch;
}

/* A file's buffers grow with its records, so they count until its turn comes. */
static void set_file_bytes(exd_frame_queue *queue, size_t bytes) {
    queue->prefetcher->bytes -= queue->file_bytes;
    queue->file_bytes = queue->priority == EXD_WANTED_LATER ? bytes : 0;
    queue->prefetcher->bytes += queue->file_bytes;
}

/* Adds a piece to the last batch of a long queue, which it takes out meanwhile, or to a new one. */
static void fill(exd_frame_queue *queue) {
    exd_prefetcher *self = queue->prefetcher;
    exd_file_reader *file = &queue->file;
    queued_batch *last = TAILQ_LAST(&queue->batches, batch_list);
    const bool is_long = last && queue->priority == EXD_WANTED_LATER;
    queued_batch *batch = is_long && !last->is_full ? remove_batch(queue, last) : NULL;
    queue->is_filling = true;
    unlock_and_wake(self);

    if (!batch) batch = new_batch(file, self->budget, is_long ? LARGE_BATCH_BYTES : PIECE_BYTES);
    if (batch) {
        batch->error = read_piece(file, batch);
        batch->progress = progress_of(file);
    }

    pthread_mutex_lock(&self->lock);
    queue->is_filling = false;
    queue->is_exhausted = !batch || batch->error || file->has_ended || is_left_to_reader(file);
    if (batch) append_batch(queue, batch);
    set_file_bytes(queue, exd_account_held(file->account));
    pthread_cond_broadcast(&self->has_batch);
}

static bool fill_any(exd_prefetcher *self) {
    exd_frame_queue *queue = choose_queue(self);
    if (queue) fill(queue);
    return queue != NULL;
}

/* ---- The prefetcher ---- */

static void *run_thread(void *argument) {
    exd_prefetcher *self = argument;
    pthread_mutex_lock(&self->lock);
    while (!self->has_ended)
        if (!fill_any(self)) pthread_cond_wait(&self->has_work, &self->lock);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

exd_prefetcher *exd_prefetcher_new(exd_prefetcher_options options) {
    exd_prefetcher *self = malloc(sizeof *self);
    if (!self) return NULL;
    exd_budget *own_budget = options.budget ? NULL : exd_budget_new(SIZE_MAX, MOST_QUEUED_BYTES);
    *self = (exd_prefetcher){.budget = options.budget ? options.budget : own_budget,
                             .own_budget = own_budget,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .has_batch = PTHREAD_COND_INITIALIZER,
                             .has_work = PTHREAD_COND_INITIALIZER,
                             .queues = TAILQ_HEAD_INITIALIZER(self->queues),
                             .most_threads = exd_size_min(options.threads, MOST_THREADS)};
    if (self->budget) return self;
    free(self);
    return NULL;
}

void exd_prefetcher_free(exd_prefetcher *prefetcher) {
    if (!prefetcher) return;
    pthread_mutex_lock(&prefetcher->lock);
    prefetcher->has_ended = true;
    pthread_mutex_unlock(&prefetcher->lock);
    pthread_cond_broadcast(&prefetcher->has_work);
    for (size_t i = 0; i < prefetcher->thread_count; i++)
        pthread_join(prefetcher->threads[i], NULL);
    exd_budget_free(prefetcher->own_budget);
    free(prefetcher);
}

void exd_prefetcher_set_waker(exd_prefetcher *prefetcher, void (*wake)(void *context),
                              void *context) {
    prefetcher->wake = wake;
    prefetcher->wake_context = context;
}

bool exd_prefetcher_help(exd_prefetcher *prefetcher) {
    pthread_mutex_lock(&prefetcher->lock);
    const bool has_helped = fill_any(prefetcher);
    pthread_mutex_unlock(&prefetcher->lock);
    return has_helped;
}

/* ---- A queue's reader ---- */

bool exd_can_prefetch(const exd_prefetcher *prefetcher, const exd_file *file) {
    return prefetcher && file->status.kind == EXD_REGULAR_FILE && !file->fs->may_stall;
}

exd_frame_queue *exd_frame_queue_new(exd_prefetcher *prefetcher, exd_file_reader file) {
    exd_frame_queue *queue = malloc(sizeof *queue);
    if (!queue) return NULL;
    *queue = (exd_frame_queue){
        .file = file, .is_bypassed = true, .batches = TAILQ_HEAD_INITIALIZER(queue->batches)};
    if (!exd_can_prefetch(prefetcher, file.file)) return queue;
    queue->file.account = exd_account_new(prefetcher->budget);
    if (!queue->file.account) return queue;
    queue->prefetcher = prefetcher;
    pthread_mutex_lock(&prefetcher->lock);
    TAILQ_INSERT_TAIL(&prefetcher->queues, queue, link);
    pthread_mutex_unlock(&prefetcher->lock);
    return queue;
}

static void withdraw(exd_frame_queue *queue) {
    exd_prefetcher *self = queue->prefetcher;
    pthread_mutex_lock(&self->lock);
    TAILQ_REMOVE(&self->queues, queue, link);
    while (queue->is_filling) pthread_cond_wait(&self->has_batch, &self->lock);
    set_file_bytes(queue, 0);
    for (queued_batch *batch = TAILQ_FIRST(&queue->batches), *next; batch; batch = next) {
        next = TAILQ_NEXT(batch, link);
        self->bytes -= exd_account_held(batch->account);
        free_batch(batch);
    }
    pthread_mutex_unlock(&self->lock);
}

void exd_frame_queue_free(exd_frame_queue *queue) {
    if (!queue) return;
    if (queue->prefetcher) withdraw(queue);
    free_batch(queue->batch);
    exd_file_reader_close(&queue->file);
    exd_account_free(queue->file.account);
    free(queue);
}

/* A queue that is wanted now calls for no helper until its reader has found it compressed. */
void exd_frame_queue_prioritise(exd_frame_queue *queue, exd_queue_priority priority) {
    exd_prefetcher *self = queue->prefetcher;
    if (!self) return;
    if (priority != EXD_NOT_PREFETCHED) queue->is_bypassed = false;
    pthread_mutex_lock(&self->lock);
    queue->priority = priority;
    set_file_bytes(queue, 0);
    if (priority == EXD_WANTED_LATER) {
        unlock_and_wake(self);
    } else {
        pthread_mutex_unlock(&self->lock);
    }
}

exd_file_reader *exd_frame_queue_bypass(exd_frame_queue *queue) {
    return queue->is_bypassed ? &queue->file : NULL;
}

/* NULL if no other batch will come. While a helper fills this queue, the reader fills others. */
static queued_batch *await_batch(exd_frame_queue *queue) {
    exd_prefetcher *self = queue->prefetcher;
    pthread_mutex_lock(&self->lock);
    while (queue->batch_count == 0 && (queue->is_filling || can_fill(queue))) {
        if (!queue->is_filling) {
            fill(queue);
        } else if (!fill_any(self)) {
            pthread_cond_wait(&self->has_batch, &self->lock);
        }
    }
    queued_batch *batch = remove_batch(queue, TAILQ_FIRST(&queue->batches));
    unlock_and_wake(self);
    return batch;
}

/* Called once the frames of the reader's batch have all been taken. */
EXD_NOINLINE static exd_error *next_batch(exd_frame_queue *queue) {
    queued_batch *batch = queue->batch;
    if (batch && (batch->error || batch->progress.has_ended)) {
        queue->progress = batch->progress;
        return batch->error ? exd_error_copy(batch->error) : NULL;
    }
    exd_error *error = exd_cancel_poll(queue->file.options.cancel);
    if (error) return exd_error_set_file(error, queue->file.file->path);
    free_batch(batch);
    queue->batch = batch = await_batch(queue);
    queue->is_bypassed = !batch;
    if (!batch) {
        exd_window_stop_deferring(&queue->file.frames.input);
        return NULL;
    }
    exd_record_batch_finish(&batch->records);
    queue->frames = (exd_frame_iterator){.records = exd_record_list_view(&batch->records.list)};
    queue->progress = batch->progress;
    queue->progress.has_ended = false;
    return NULL;
}

/* The processor does not foresee the reads of many queues that take turns, and another core may
 * have written their batches. */
static EXD_INLINE void warm_next(const exd_frame_iterator *frames) {
    enum { MOST_BYTES = 2 << 10, ENTRIES_AHEAD = 4 };
    const exd_records *records = &frames->records;
    if (frames->position + ENTRIES_AHEAD >= records->count) return;
    __builtin_prefetch(&records->spans[frames->position + ENTRIES_AHEAD]);
    __builtin_prefetch(&records->origins[frames->position + ENTRIES_AHEAD]);
    exd_span_prefetch(records->spans[frames->position], MOST_BYTES);
}

exd_error *exd_frame_queue_next(exd_frame_queue *queue, exd_frame *frame, bool *has_frame) {
    *has_frame = queue->frames.position < queue->frames.records.count;
    if (EXD_UNLIKELY(!*has_frame)) return next_batch(queue);
    *frame = exd_next_frame(&queue->frames);
    warm_next(&queue->frames);
    return NULL;
}

exd_file_progress exd_frame_queue_progress(const exd_frame_queue *queue) {
    return queue->is_bypassed ? progress_of(&queue->file) : queue->progress;
}
