#include "io/sys/cancel.h"

static _Thread_local exd_cancel own;

exd_error *exd_cancel_poll(exd_cancel cancel) {
    exd_error *error = own.poll ? own.poll(own.context) : NULL;
    return error || !cancel.poll ? error : cancel.poll(cancel.context);
}

void exd_cancel_set_for_thread(exd_cancel cancel) {
    own = cancel;
}
