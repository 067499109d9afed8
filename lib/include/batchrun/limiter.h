/* N at once, first come first served, optionally at an even pace. */
#ifndef BATCHRUN_LIMITER_H
#define BATCHRUN_LIMITER_H

#include <batchrun/signal.h>

struct br_limiter;

struct br_limiter_options {
    size_t limit;         /**< Slots; 0 for no limit. */
    uint64_t interval_ns; /**< The time between two starts; 0 for none. */
};

/** NULL when out of memory. */
struct br_limiter *br_limiter_new(struct br_runtime *runtime,
                                  const struct br_limiter_options *options);

/** Rejects whatever still waits. No slot may be held. Accepts NULL. */
void br_limiter_free(struct br_limiter *limiter);

/** Fulfilled when a slot is yours to br_limiter_release(). Rejected if `signal` aborts first. */
struct br_promise *br_limiter_acquire(struct br_limiter *limiter, struct br_signal *signal);
void br_limiter_release(struct br_limiter *limiter);

/** Releases a slot that you just got and did not use: its start goes to the next in line. */
void br_limiter_decline(struct br_limiter *limiter);

/** Holds a slot from the call of `start` until its promise settles, and settles like it. */
struct br_promise *br_limiter_run(struct br_limiter *limiter, struct br_signal *signal,
                                  struct br_promise *(*start)(void *user), void *user);

/** A place in a limiter's queue that needs no allocation. Its fields are private. */
struct br_ticket {
    struct br_task task;
    struct br_limiter *limiter;
    bool admitted;
};

/**
 * Calls `callback`, as a microtask, when a slot is yours to br_limiter_release(). Tickets that go
 * `ahead` are served before all others. Until then, `ticket` must stay put and the limiter live.
 */
void br_limiter_enqueue(struct br_limiter *limiter, struct br_ticket *ticket, bool ahead,
                        br_callback_fn *callback, void *user);

/** Gives up the place. Does nothing to a ticket that is zeroed, or whose callback has begun. */
void br_ticket_cancel(struct br_ticket *ticket);

/** Whether a slot is free and nothing waits for it. */
bool br_limiter_has_room(const struct br_limiter *limiter);

/** Slots that are held stay held. */
void br_limiter_set_limit(struct br_limiter *limiter, size_t limit);

/** Hands out no slot for `ms`. A pause never shortens an earlier one. */
void br_limiter_pause(struct br_limiter *limiter, uint64_t ms);

/** The most slots that were ever held at once. */
size_t br_limiter_peak(const struct br_limiter *limiter);

#endif
