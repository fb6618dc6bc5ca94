/* The rules by which requests share the memory budget, as one function with no state.
 *
 * New work stops well before the budget is full, so that the work in progress can finish:
 *
 *   A large upload or a new stream waits once 1/2 of the budget would be in use.
 *   A stream that has finished a batch waits at 3/4.
 *   A small upload waits at 7/8.
 *   Decoding, and writing the response, may use the whole budget.
 *
 * Large uploads are admitted in order of arrival, and one that is nearly alone may use the whole
 * budget. Beside slow uploads and streams, faster uploads may use half of what those leave. */
#ifndef EXD_SERVER_ADMISSION_MEMORY_POLICY_H
#define EXD_SERVER_ADMISSION_MEMORY_POLICY_H

#include <stdbool.h>
#include <stddef.h>

typedef enum exd_charge_kind {
    EXD_CHARGE_DECODE,
    EXD_CHARGE_SMALL_UPLOAD,
    EXD_CHARGE_STREAM, /* It is between batches, and has finished at least one. */
    /* The remaining kinds are large uploads. */
    EXD_CHARGE_NEW_UPLOAD,      /* This is its first charge as a large upload. */
    EXD_CHARGE_PROMISED_UPLOAD, /* It is on pace, and has declared its size. */
    EXD_CHARGE_CHUNKED_UPLOAD,  /* It is on pace with no declared size, or a new stream. */
    EXD_CHARGE_SLOW_UPLOAD,
} exd_charge_kind;

/* One account's wish for more memory, and the state of the budget. Sizes are in bytes. */
typedef struct exd_charge {
    exd_charge_kind kind;
    size_t wanted;         /* What the account would hold. It is at most `limit`. */
    size_t declared;       /* The size of a new upload's body, or 0. It is at most `limit`. */
    bool is_behind_waiter; /* A request that ranks before this one is waiting for memory. */

    size_t limit;
    size_t held_by_others;
    /* The part of `held_by_others` that slow uploads hold. Streams count as slow, except to another
     * stream. */
    size_t held_by_slow;
    size_t promised; /* The bytes still to come of the uploads that are on pace. */
} exd_charge;

typedef enum exd_decision {
    EXD_GRANT,
    /* The charge fits, but others should go first. It waits, and is granted when its time is up. */
    EXD_YIELD,
    /* The charge does not fit. It waits, and is refused when its time is up. */
    EXD_WAIT,
} exd_decision;

typedef struct exd_ruling {
    exd_decision decision;
    size_t most_held_by_others; /* The charge fits if other accounts hold no more than this. */
} exd_ruling;

exd_ruling exd_memory_policy(const exd_charge *charge);

#endif
