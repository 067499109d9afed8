/*
 * Runs the user's own code over items, on threads: the limit, the rate, the retries and the order
 * that a worker and a C function share. A thread claims its next item without waiting for the
 * loop, so an item costs little more than the call.
 */
#ifndef BR_STEP_CODE_ATTEMPTS_H
#define BR_STEP_CODE_ATTEMPTS_H

#include "step/step.h"

/** One try at an item. The results of the last one go into the item. */
struct br_attempt {
    const struct br_item *item;
    unsigned number; /**< From 1. */

    /* The results, which start as zero. The attempt owns them. */
    struct br_error *error;
    bool never_began;      /**< The run is stopping, so nothing was tried. */
    bool may_repeat;       /**< Under --retries. */
    struct br_buf record;  /**< Unless it is empty, the record's new JSON. */
    struct br_buf picked;  /**< Unless it is empty, the outcome's `picked`. */
    struct br_stamp stamp; /**< Unless it is zero, the file as the code has seen or left it. */
    void *extra;           /**< For `conclude`. */
    uint64_t elapsed_ns;   /**< Set for you. */
};

struct br_code_work {
    const char *name; /**< For traces. */
    const struct br_code_settings *settings;
    /** On a thread. */
    void (*run)(void *state, struct br_attempt *attempt, struct br_worker *worker);
    /** `run` sees to the timeout and to a stop. Otherwise a thread that is late is abandoned. */
    bool ends_itself;
    /**
     * Optional. On the loop, for an item that is about to leave. It borrows the last attempt's
     * `extra`, which may be NULL. The item waits for the promise, if there is one.
     */
    struct br_promise *(*conclude)(void *state, struct br_item *item, void *extra);
    br_destroy_fn *free_extra;
    br_destroy_fn *free_local; /**< Optional. For br_worker_local(). */
    void *state;
    br_destroy_fn *free_state; /**< Optional. Once no thread uses it, also after a failed start. */
};

struct br_attempts;

/** Copies `work`. Free *out even on error. */
struct br_error *br__attempts_new(struct br_step_host *host, unsigned limit,
                                  const struct br_code_work *work, struct br_attempts **out);

/** Takes the items, but not the array. One that has failed already is only concluded. */
void br__attempts_take(struct br_attempts *attempts, struct br_item **items, size_t count);

struct br_running br__attempts_longest(const struct br_attempts *attempts);
struct br_workers *br__attempts_threads(const struct br_attempts *attempts);

/** Once it holds no items. Accepts NULL. */
void br__attempts_free(struct br_attempts *attempts);

#endif
