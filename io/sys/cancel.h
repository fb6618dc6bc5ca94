/* How the embedding program interrupts long work, as Python does for Ctrl-C. */
#ifndef EXD_IO_SYS_CANCEL_H
#define EXD_IO_SYS_CANCEL_H

#include "base/error.h"

/* {0} never cancels. */
typedef struct exd_cancel {
    /* Called often, by any thread. Its error ends the work. After one, it gives no success. */
    exd_error *(*poll)(void *context);
    void *context;
} exd_cancel;

/* Polls the calling thread's own cancellation, and then `cancel`. */
EXD_MUST_CHECK exd_error *exd_cancel_poll(exd_cancel cancel);

/* Gives the calling thread a cancellation of its own. Whoever starts a thread can thus stop it
 * however deep it waits, also in a file system's functions, which are given no exd_cancel. */
void exd_cancel_set_for_thread(exd_cancel cancel);

#endif
