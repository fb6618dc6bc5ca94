#include "server/admission/memory_gate.h"

#include "base/clock.h"
#include "base/size.h"
#include "base/text.h"
#include "io/sys/thread.h"
#include "server/admission/memory_policy.h"

/* An upload is on pace while its average rate would finish it within `pace_ns`, not counting its
 * first `pace_slack_ns`. */
static const int64_t pace_ns = 2 * EXD_NS_PER_SECOND;
static const int64_t pace_slack_ns = 100 * EXD_NS_PER_MS;
/* A declared size counts only after this much has arrived, so that declarations alone keep nobody
 * out. */
static const size_t least_received_bytes = 64 * EXD_KIB;

/* The functions from here to wake() run with the budget's mutex held. */

static size_t needed(const exd_reservation *reservation) {
    return exd_size_add(reservation->wanted, reservation->held_elsewhere);
}

static bool can_ever_fit(const exd_reservation *reservation) {
    return needed(reservation) <= exd_budget_limit(reservation->gate->budget);
}

/* Small uploads finish quickly, so only those above 1/64 of the budget queue. */
static bool is_large_upload(const exd_reservation *reservation) {
    return reservation->is_uploading && exd_size_max(reservation->wanted, reservation->expected) >
                                            exd_budget_limit(reservation->gate->budget) / 64;
}

static bool has_finished_a_batch(const exd_reservation *reservation) {
    return reservation->batch_sequence != reservation->sequence;
}

/* An upload that is decoded as it arrives holds tensors, which say nothing of the rest of its body.
 * So what an upload holds counts only if it was charged ahead. */
static size_t bytes_to_come(const exd_reservation *upload) {
    const size_t expected = upload->expected;
    const size_t ahead = upload->precharged ? exd_account_held(upload->account) : 0;
    return expected - exd_size_min(expected, exd_size_max(upload->received, ahead));
}

static bool is_on_pace(const exd_reservation *upload, int64_t now) {
    if (upload->is_stream) return false;
    const double missing =
        (double)bytes_to_come(upload) / (double)exd_size_max(upload->expected, 1);
    return (double)(now - upload->admitted_at - pace_slack_ns) < (double)pace_ns * (1 - missing);
}

/* Lower ranks are served first: decodes before uploads, and then the oldest batch. */
static uint64_t rank(const exd_reservation *reservation) {
    if (reservation->has_priority) return reservation->sequence;
    return reservation->batch_sequence + (reservation->is_uploading ? UINT64_MAX / 2 : 0);
}

static bool precedes(const exd_reservation *a, const exd_reservation *b) {
    return rank(a) < rank(b);
}

static exd_charge_kind kind_of_large_upload(const exd_reservation *upload, int64_t now) {
    if (upload->is_stream) return EXD_CHARGE_CHUNKED_UPLOAD;
    if (!upload->admitted_at) return EXD_CHARGE_NEW_UPLOAD;
    if (!is_on_pace(upload, now)) return EXD_CHARGE_SLOW_UPLOAD;
    return upload->expected ? EXD_CHARGE_PROMISED_UPLOAD : EXD_CHARGE_CHUNKED_UPLOAD;
}

static void describe_large_upload(const exd_reservation *reservation, exd_charge *charge) {
    const exd_memory_gate *gate = reservation->gate;
    const int64_t now = exd_now();
    charge->kind = kind_of_large_upload(reservation, now);
    charge->declared = reservation->admitted_at ? 0 : reservation->expected;
    charge->is_behind_waiter = gate->waiting && precedes(gate->waiting, reservation);
    for (const exd_reservation *upload = gate->uploads; upload; upload = upload->next_upload) {
        /* Streams share one half among themselves, or more and more of them would be let in. */
        if (upload->is_stream && reservation->is_stream) continue;
        if (is_on_pace(upload, now)) {
            charge->promised += bytes_to_come(upload);
        } else {
            charge->held_by_slow += exd_account_held(upload->account);
        }
    }
}

/* Applies the policy to the reservation's latest charge. */
static exd_ruling rule_on(const exd_reservation *reservation) {
    const exd_budget *budget = reservation->gate->budget;
    exd_charge charge = {.kind = reservation->is_uploading ? EXD_CHARGE_SMALL_UPLOAD
                                                           : EXD_CHARGE_DECODE,
                         .wanted = reservation->wanted,
                         .limit = exd_budget_limit(budget),
                         .held_by_others = exd_budget_held(budget) - reservation->held};
    if (reservation->is_uploading && has_finished_a_batch(reservation)) {
        charge.kind = EXD_CHARGE_STREAM;
    } else if (is_large_upload(reservation)) {
        describe_large_upload(reservation, &charge);
    }
    return exd_memory_policy(&charge);
}

static bool may_grant(const exd_reservation *reservation) {
    return rule_on(reservation).decision == EXD_GRANT;
}

/* Whether this waiter holds memory without which the first waiter can never be served. The waiters
 * between the two keep what they hold, unless they would deadlock themselves. */
static bool would_deadlock(const exd_reservation *reservation) {
    const exd_reservation *first = reservation->gate->waiting;
    if (reservation == first) return false;
    size_t capacity = rule_on(first).most_held_by_others;
    for (const exd_reservation *other = first->next_waiting; other != reservation;
         other = other->next_waiting) {
        if (other->held <= capacity) capacity -= other->held;
    }
    return reservation->held > capacity;
}

/* Returns the link in the wait queue at which the reservation stands, or would be inserted. */
static exd_reservation **queue_link_of(const exd_reservation *reservation) {
    exd_reservation **link = &reservation->gate->waiting;
    while (*link && precedes(*link, reservation)) link = &(*link)->next_waiting;
    return link;
}

static void enqueue(exd_reservation *reservation) {
    exd_reservation **link = queue_link_of(reservation);
    reservation->next_waiting = *link;
    *link = reservation;
    pthread_cond_broadcast(&reservation->gate->changed);
}

static void dequeue(exd_reservation *reservation) {
    *queue_link_of(reservation) = reservation->next_waiting;
    pthread_cond_broadcast(&reservation->gate->changed);
}

/* Moves a stream ahead of all younger requests, so that one of them is refused in its place.
 * Returns false if the waiter has finished no batch, or has been moved already. */
static bool take_priority(exd_reservation *reservation) {
    if (reservation->has_priority || !has_finished_a_batch(reservation)) return false;
    dequeue(reservation);
    reservation->has_priority = true;
    enqueue(reservation);
    return true;
}

static bool wait_for_memory(exd_reservation *reservation) {
    exd_memory_gate *gate = reservation->gate;
    pthread_mutex_t *lock = exd_budget_mutex(gate->budget);
    if (reservation->before_waiting) {
        pthread_mutex_unlock(lock);
        reservation->before_waiting(reservation->context);
        pthread_mutex_lock(lock);
    }
    enqueue(reservation);

    const int64_t deadline = exd_now() + reservation->wait_timeout_ns;
    for (int64_t now; !may_grant(reservation) && (now = exd_now()) < deadline;) {
        if (would_deadlock(reservation)) {
            if (take_priority(reservation)) continue;
            break;
        }
        /* Nothing signals that an upload has fallen behind its pace, so the first waiter polls. */
        const bool polls = reservation == gate->waiting && now + pace_slack_ns / 2 < deadline;
        const struct timespec until = exd_timespec(polls ? now + pace_slack_ns / 2 : deadline);
        pthread_cond_timedwait(&gate->changed, lock, &until);
    }

    dequeue(reservation);
    const exd_decision decision = rule_on(reservation).decision;
    return decision == EXD_GRANT || (decision == EXD_YIELD && exd_now() >= deadline);
}

static void list_upload(exd_reservation *reservation) {
    reservation->admitted_at = exd_now();
    reservation->next_upload = reservation->gate->uploads;
    reservation->gate->uploads = reservation;
}

/* Adds a large upload to the gate's list on its first charge. Returns true, so that a caller can
 * end a chain of conditions with it. */
static bool grant(exd_reservation *reservation) {
    if (!reservation->admitted_at && is_large_upload(reservation)) list_upload(reservation);
    return true;
}

static bool try_acquire(void *context, size_t held, size_t wanted) {
    exd_reservation *reservation = context;
    reservation->held = held;
    reservation->wanted = wanted;
    return wanted <= reservation->callback_threshold && can_ever_fit(reservation) &&
           may_grant(reservation) && grant(reservation);
}

static bool wait_until_grantable(exd_reservation *reservation) {
    pthread_mutex_t *lock = exd_budget_mutex(reservation->gate->budget);
    do {
        if (!may_grant(reservation) && !wait_for_memory(reservation)) return false;
        if (!reservation->before_granting) return true;
        pthread_mutex_unlock(lock);
        reservation->rejection =
            reservation->before_granting(reservation->context, reservation->wanted);
        pthread_mutex_lock(lock);
        if (reservation->rejection) return false;
        if (reservation->wanted > reservation->callback_threshold)
            reservation->callback_threshold = SIZE_MAX;
    } while (!may_grant(reservation)); /* Another request may have taken the memory meanwhile. */
    return true;
}

static bool acquire_blocking(void *context) {
    exd_reservation *reservation = context;
    reservation->rejection = NULL;
    if (can_ever_fit(reservation) && wait_until_grantable(reservation)) return grant(reservation);
    reservation->refused = needed(reservation);
    return false;
}

static void wake(void *context) {
    exd_memory_gate *gate = context;
    if (gate->waiting) pthread_cond_broadcast(&gate->changed);
}

static exd_error *refusal(const void *context) {
    const exd_reservation *reservation = context;
    const size_t limit = exd_budget_limit(reservation->gate->budget);
    if (reservation->rejection) return exd_error_new(EXD_OVERLOADED, "%s", reservation->rejection);
    if (reservation->refused <= limit)
        return exd_error_new(EXD_OVERLOADED, "other requests hold the memory budget; retry soon");
    return exd_error_new(EXD_LIMIT_EXCEEDED,
                         "this needs at least %s of memory, but memory_budget_bytes is %s; "
                         "send fewer records at a time, or raise the setting",
                         exd_bytes_text(reservation->refused).text, exd_bytes_text(limit).text);
}

exd_error *exd_memory_gate_init(exd_memory_gate *gate, size_t limit, int64_t wait_timeout_ns) {
    static const exd_budget_policy policy = {.try_acquire = try_acquire,
                                             .acquire_blocking = acquire_blocking,
                                             .refusal = refusal,
                                             .after_refund = wake};
    *gate = (exd_memory_gate){.budget = exd_budget_new(limit, exd_size_min(limit, EXD_GIB)),
                              .wait_timeout_ns = wait_timeout_ns};
    exd_condition_init(&gate->changed);
    if (!gate->budget) return exd_error_out_of_memory();
    exd_budget_set_policy(gate->budget, &policy, gate);
    return NULL;
}

void exd_memory_gate_clear(exd_memory_gate *gate) {
    exd_budget_free(gate->budget);
    pthread_cond_destroy(&gate->changed);
}

exd_error *exd_reservation_open(exd_reservation *reservation, exd_memory_gate *gate) {
    const uint64_t sequence = gate->next_sequence++;
    *reservation = (exd_reservation){.account = exd_account_new(gate->budget),
                                     .callback_threshold = SIZE_MAX,
                                     .gate = gate,
                                     .sequence = sequence,
                                     .batch_sequence = sequence,
                                     .wait_timeout_ns = gate->wait_timeout_ns};
    if (!reservation->account) return exd_error_out_of_memory();
    exd_account_set_reservation(reservation->account, reservation);
    return NULL;
}

void exd_reservation_report(exd_reservation *reservation, size_t declared, size_t received) {
    if (received <= least_received_bytes) return;
    reservation->expected = exd_size_min(declared, exd_budget_limit(reservation->gate->budget));
    reservation->received = received;
}

bool exd_reservation_precharge(exd_reservation *reservation, size_t size) {
    exd_memory_gate *gate = reservation->gate;
    pthread_mutex_lock(exd_budget_mutex(gate->budget));
    const bool may_precharge = size <= exd_budget_limit(gate->budget) / 8 - gate->precharged;
    reservation->precharged = may_precharge ? size : 0;
    gate->precharged += reservation->precharged;
    pthread_mutex_unlock(exd_budget_mutex(gate->budget));
    return may_precharge;
}

bool exd_reservation_may_expand(const exd_reservation *reservation) {
    const exd_memory_gate *gate = reservation->gate;
    const int64_t now = exd_now();
    pthread_mutex_lock(exd_budget_mutex(gate->budget));
    size_t others = exd_budget_held(gate->budget) - exd_account_held(reservation->account);
    for (const exd_reservation *upload = gate->uploads; upload; upload = upload->next_upload) {
        if (upload != reservation && is_on_pace(upload, now)) others += bytes_to_come(upload);
    }
    pthread_mutex_unlock(exd_budget_mutex(gate->budget));
    return others <= exd_budget_limit(gate->budget) / 8;
}

static void forget_upload(exd_reservation *reservation) {
    exd_memory_gate *gate = reservation->gate;
    if (!reservation->admitted_at && !reservation->precharged) return;
    pthread_mutex_lock(exd_budget_mutex(gate->budget));
    exd_reservation **link = &gate->uploads;
    while (*link && *link != reservation) link = &(*link)->next_upload;
    if (*link) *link = reservation->next_upload;
    gate->precharged -= reservation->precharged;
    reservation->precharged = 0;
    reservation->admitted_at = 0;
    pthread_mutex_unlock(exd_budget_mutex(gate->budget));
}

void exd_reservation_end_upload(exd_reservation *reservation) {
    reservation->is_uploading = false;
    if (!reservation->is_stream) forget_upload(reservation);
}

void exd_reservation_begin_stream(exd_reservation *reservation) {
    pthread_mutex_t *lock = exd_budget_mutex(reservation->gate->budget);
    pthread_mutex_lock(lock);
    reservation->is_stream = true;
    if (!reservation->admitted_at) list_upload(reservation);
    pthread_mutex_unlock(lock);
}

void exd_reservation_end_batch(exd_reservation *reservation, int64_t wait_timeout_ns) {
    reservation->batch_sequence = reservation->gate->next_sequence++;
    reservation->has_priority = false;
    reservation->wait_timeout_ns = wait_timeout_ns;
}

void exd_reservation_clear_callbacks(exd_reservation *reservation) {
    reservation->before_waiting = NULL;
    reservation->before_granting = NULL;
    reservation->callback_threshold = SIZE_MAX;
}

void exd_reservation_close(exd_reservation *reservation) {
    if (!reservation->account) return;
    forget_upload(reservation);
    exd_account_set_reservation(reservation->account, NULL);
    exd_account_free(reservation->account);
    reservation->account = NULL;
}
