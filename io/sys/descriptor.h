/* System calls on open files. Those that only Linux has are all here. */
#ifndef EXD_IO_SYS_DESCRIPTOR_H
#define EXD_IO_SYS_DESCRIPTOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "io/sys/cancel.h"

/* Reads `*size` bytes, and lowers that if the file ends sooner. On failure it returns false, with
 * errno set. */
bool exd_descriptor_read_at(int descriptor, uint64_t offset, uint8_t *bytes, size_t *size);

/* Waits until poll() reports one of `events`, or the wait is cancelled. */
EXD_MUST_CHECK exd_error *exd_descriptor_await(int descriptor, short events, exd_cancel cancel);

/* Whether reading there would wait for the disk. False where the file system cannot tell. */
bool exd_descriptor_would_block(int descriptor, uint64_t offset);
/* These two are only advice: to start reading into the page cache, and to start writing from it. */
void exd_descriptor_prefetch(int descriptor, uint64_t offset, size_t size);
void exd_descriptor_start_writeback(int descriptor, uint64_t offset, size_t size);
/* Asks for a larger buffer if this is a pipe, so that its two ends take turns less often. */
void exd_descriptor_widen_pipe(int descriptor);

#endif
