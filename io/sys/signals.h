/* Signals in a process that may have others' threads, such as those of an interpreter. */
#ifndef EXD_IO_SYS_SIGNALS_H
#define EXD_IO_SYS_SIGNALS_H

#include <signal.h>

/* The signals that users and supervisors send, whose default action ends a process. 0 is last. */
extern const int exd_ending_signals[];

/* Between these calls, this thread handles no signal, and no ending signal that is left to its
 * default action ends the process, whichever thread receives it. The second call delivers those
 * that came. Other threads wait meanwhile if they defer signals too, or fork. */
void exd_signals_defer(sigset_t *former_mask);
void exd_signals_resume(const sigset_t *former_mask);

/* Whichever thread receives the signal passes it on to this one, where `handler` runs. The handler
 * is NULL if this thread blocks the signal and waits for it. One thread of a process may call it.
 */
void exd_signal_take_here(int number, sighandler_t handler);

#endif
