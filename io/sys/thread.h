/* Starting threads, and waiting for them with a deadline. */
#ifndef EXD_IO_SYS_THREAD_H
#define EXD_IO_SYS_THREAD_H

#include <pthread.h>

/* pthread_create() of a thread that blocks every signal, so that the program's own threads handle
 * them. Returns 0, or the number of the error. */
int exd_thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument);

/* pthread_cond_init() of a condition whose deadlines are on the clock of exd_now(). */
void exd_condition_init(pthread_cond_t *condition);

#endif
