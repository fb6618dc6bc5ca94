#include "io/sys/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

enum { CANCEL_POLL_MS = 100, PIPE_BYTES = 1 << 20 };

/* Files are never mapped, since a mapped file that another process cuts raises SIGBUS. */
bool exd_descriptor_read_at(int descriptor, uint64_t offset, uint8_t *bytes, size_t *size) {
    for (size_t done = 0; done < *size;) {
        const ssize_t count = TEMP_FAILURE_RETRY(
            pread(descriptor, bytes + done, *size - done, (off_t)(offset + done)));
        if (count < 0) return false;
        if (count == 0) *size = done;
        done += (size_t)count;
    }
    return true;
}

exd_error *exd_descriptor_await(int descriptor, short events, exd_cancel cancel) {
    struct pollfd watched = {.fd = descriptor, .events = events};
    exd_error *error = NULL;
    while (!error && poll(&watched, 1, CANCEL_POLL_MS) <= 0) error = exd_cancel_poll(cancel);
    return error;
}

bool exd_descriptor_would_block(int descriptor, uint64_t offset) {
    uint8_t byte;
    const struct iovec vector = {.iov_base = &byte, .iov_len = 1};
    return preadv2(descriptor, &vector, 1, (off_t)offset, RWF_NOWAIT) < 0 && errno == EAGAIN;
}

void exd_descriptor_prefetch(int descriptor, uint64_t offset, size_t size) {
    (void)posix_fadvise(descriptor, (off_t)offset, (off_t)size, POSIX_FADV_WILLNEED);
}

void exd_descriptor_start_writeback(int descriptor, uint64_t offset, size_t size) {
    (void)sync_file_range(descriptor, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
}

void exd_descriptor_widen_pipe(int descriptor) {
    (void)fcntl(descriptor, F_SETPIPE_SZ, PIPE_BYTES);
}
