/* Trying again, with waits that double. */
#ifndef BATCHRUN_RETRY_H
#define BATCHRUN_RETRY_H

#include <batchrun/signal.h>

struct br_backoff {
    uint64_t base_ms; /**< The first wait. */
    uint64_t cap_ms;  /**< Doubling stops here, or at `base_ms` if that is more. */
    unsigned jitter_percent;
};

/** 300 ms, doubling up to 8 s, plus 0 to 30%. */
#define BR_BACKOFF_DEFAULT                                                                         \
    ((struct br_backoff){.base_ms = 300, .cap_ms = 8000, .jitter_percent = 30})

/** The wait after `failures` (from 1) failed attempts. `random` picks the jitter. */
uint64_t br_backoff_ms(const struct br_backoff *backoff, unsigned failures, uint32_t random);

/** What to do about one failed attempt. */
struct br_repeat {
    bool allowed;
    bool uncounted;   /**< It uses up no retry and does not lengthen the backoff. */
    uint64_t wait_ms; /**< The other side's own wait. Unless 0, it replaces the backoff. */
};

struct br_retry_options {
    /** Starts attempt `number` (from 1). The first call is made before br_retry() returns. */
    struct br_promise *(*attempt)(unsigned number, void *user);
    /** May this be repeated? NULL repeats errors that are `retryable`. */
    struct br_repeat (*judge)(const struct br_error *error, void *user);
    /** Optional. Told that a wait of `ms` begins: the time to give back what the attempt held. */
    void (*waiting)(uint64_t ms, void *user);
    uint32_t (*random)(void *user); /**< NULL uses the system's. */
    unsigned retries;               /**< Attempts beyond the first. */
    struct br_backoff backoff;
    struct br_signal *signal; /**< Ends a wait and prevents further attempts. */
    void *user;
};

/**
 * Settles like the last attempt, or is rejected with the signal's reason if that ended a wait.
 * It never settles while an attempt is running.
 */
struct br_promise *br_retry(struct br_runtime *runtime, const struct br_retry_options *options);

#endif
