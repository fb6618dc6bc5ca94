#include "io/sys/signals.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

const int exd_ending_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGPIPE, SIGALRM,
                                  SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, 0};

/* ---- Deferring ---- */

/* A signal mask covers one thread, and a default action ends them all. So while signals are
 * deferred, a handler that only takes note stands in for each default action. */

enum { NOT_DEFERRING = -1 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_int deferred = NOT_DEFERRING; /* Or the first signal that came, or 0. */

/* If this runs too late to be noticed, the default action is back, so it sends the signal on. */
static void take_note(int number) {
    int found = 0;
    if (!atomic_compare_exchange_strong(&deferred, &found, number) && found == NOT_DEFERRING)
        kill(getpid(), number);
}

static void replace_handlers(sighandler_t from, sighandler_t to) {
    const struct sigaction replacement = {.sa_handler = to, .sa_flags = SA_RESTART};
    for (const int *number = exd_ending_signals; *number; number++) {
        struct sigaction found;
        if (sigaction(*number, NULL, &found) == 0 && found.sa_handler == from)
            sigaction(*number, &replacement, NULL);
    }
}

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

/* A child of fork() must inherit neither the handlers nor a locked mutex. */
static void watch_forks(void) {
    pthread_atfork(lock, unlock, unlock);
}

void exd_signals_defer(sigset_t *former_mask) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, former_mask);
    lock();
    deferred = 0;
    replace_handlers(SIG_DFL, take_note);
}

void exd_signals_resume(const sigset_t *former_mask) {
    replace_handlers(take_note, SIG_DFL);
    const int number = atomic_exchange(&deferred, NOT_DEFERRING);
    if (number) kill(getpid(), number);
    /* A pending signal ends the process here, before another thread can start its steps. */
    pthread_sigmask(SIG_SETMASK, former_mask, NULL);
    unlock();
}

/* ---- Taking signals on one thread ---- */

static _Atomic pthread_t taker;
static _Atomic sighandler_t handlers[NSIG];

static void handle_or_pass_on(int number) {
    const sighandler_t handler = handlers[number];
    if (!pthread_equal(pthread_self(), taker)) {
        pthread_kill(taker, number);
    } else if (handler) {
        handler(number);
    }
}

void exd_signal_take_here(int number, sighandler_t handler) {
    taker = pthread_self();
    handlers[number] = handler;
    const struct sigaction action = {.sa_handler = handle_or_pass_on, .sa_flags = SA_RESTART};
    sigaction(number, &action, NULL);
}
