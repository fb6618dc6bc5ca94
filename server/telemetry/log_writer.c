#include "server/telemetry/log_writer.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/size.h"
#include "io/sys/thread.h"

static const int64_t flush_timeout_ns = EXD_NS_PER_SECOND;

typedef struct line_buffer {
    size_t size;
    uint8_t bytes[512 * 1024];
} line_buffer;

/* Lines are added to one buffer while the other is written. */
static line_buffer buffers[2];

static struct {
    pthread_mutex_t lock; /* Guards the members below, and the buffer that is being filled. */
    pthread_cond_t has_lines;
    pthread_cond_t has_written;
    bool is_started;
    bool has_failed;
    size_t filling;
    int64_t writing_since; /* 0 unless a buffer is being written. */
    uint64_t bytes_put;
    uint64_t bytes_done;
    uint64_t lost_lines;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER,
           .has_lines = PTHREAD_COND_INITIALIZER,
           .has_written = PTHREAD_COND_INITIALIZER};

/* Returns the size of the next write: whole lines of up to PIPE_BUF bytes, which a pipe never
 * interleaves with those of other writers. */
static size_t next_write_size(exd_span lines) {
    const size_t most = exd_size_min(lines.size, PIPE_BUF);
    const uint8_t *end = memrchr(lines.data, '\n', most);
    return end ? (size_t)(end - lines.data) + 1 : most;
}

/* Returns how many of the lines could not be written. */
static size_t write_lines(exd_span lines) {
    while (lines.size > 0) {
        const ssize_t size = write(STDERR_FILENO, lines.data, next_write_size(lines));
        if (size > 0) {
            exd_span_advance(&lines, (size_t)size);
        } else if (size < 0 && errno == EAGAIN) {
            poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, -1);
        } else {
            break;
        }
    }
    size_t lost = 0;
    for (size_t i = 0; i < lines.size; i++) lost += lines.data[i] == '\n';
    return lost;
}

/* Swaps the buffers and writes the full one. The caller holds the lock, which is released during
 * the write. */
static void write_buffer(void) {
    line_buffer *full = &buffers[queue.filling];
    queue.filling = !queue.filling;
    queue.writing_since = exd_now();
    pthread_mutex_unlock(&queue.lock);
    const size_t lost = write_lines((exd_span){full->bytes, full->size});
    pthread_mutex_lock(&queue.lock);
    queue.writing_since = 0;
    queue.has_failed = lost > 0;
    queue.lost_lines += lost;
    queue.bytes_done += full->size;
    full->size = 0;
    pthread_cond_broadcast(&queue.has_written);
}

static void *keep_writing(void *unused) {
    pthread_mutex_lock(&queue.lock);
    for (;;) {
        while (buffers[queue.filling].size == 0) pthread_cond_wait(&queue.has_lines, &queue.lock);
        write_buffer();
    }
    return unused;
}

exd_error *exd_log_writer_start(void) {
    pthread_t thread;
    const int cause = exd_thread_start(&thread, keep_writing, NULL);
    if (cause)
        return exd_error_new(EXD_INTERNAL, "cannot start the log's thread: %s", strerror(cause));
    pthread_detach(thread);
    queue.is_started = true;
    return NULL;
}

void exd_log_writer_put(const exd_rope *line) {
    pthread_mutex_lock(&queue.lock);
    line_buffer *open = &buffers[queue.filling];
    const bool fits = line->size <= sizeof open->bytes - open->size;
    for (size_t i = 0; fits && i < line->piece_count; i++) {
        memcpy(open->bytes + open->size, line->pieces[i].data, line->pieces[i].size);
        open->size += line->pieces[i].size;
    }
    queue.bytes_put += fits ? line->size : 0;
    queue.lost_lines += !fits;
    if (!queue.is_started) write_buffer();
    pthread_mutex_unlock(&queue.lock);
    pthread_cond_signal(&queue.has_lines);
}

void exd_log_writer_flush(void) {
    pthread_mutex_lock(&queue.lock);
    const uint64_t goal = queue.bytes_put;
    const struct timespec deadline =
        exd_timespec((queue.writing_since ? queue.writing_since : exd_now()) + flush_timeout_ns);
    int timed_out = 0;
    while (queue.bytes_done < goal && !timed_out) {
        timed_out =
            pthread_cond_clockwait(&queue.has_written, &queue.lock, CLOCK_MONOTONIC, &deadline);
    }
    pthread_mutex_unlock(&queue.lock);
}

exd_log_losses exd_log_writer_losses(void) {
    pthread_mutex_lock(&queue.lock);
    const exd_log_losses losses = {.lines = queue.lost_lines,
                                   .has_recovered =
                                       queue.bytes_done == queue.bytes_put && !queue.has_failed};
    pthread_mutex_unlock(&queue.lock);
    return losses;
}
