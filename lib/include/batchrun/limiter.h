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

/** Holds a slot from the call of `start` until its promise settles, and settles like it. */
struct br_promise *br_limiter_run(struct br_limiter *limiter, struct br_signal *signal,
                                  struct br_promise *(*start)(void *user), void *user);

/** Slots that are held stay held. */
void br_limiter_set_limit(struct br_limiter *limiter, size_t limit);

/** Hands out no slot for `ms`. A pause never shortens an earlier one. */
void br_limiter_pause(struct br_limiter *limiter, uint64_t ms);

/** The most slots that were ever held at once. */
size_t br_limiter_peak(const struct br_limiter *limiter);

#endif
