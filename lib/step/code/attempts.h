/*
 * Runs the user's own code over items, on threads: the limit, the rate, the retries and the order
 * that a command, a worker and a C function share. Unless there is a rate or the work holds its
 * slot, a thread claims its next item without the loop, so an item costs little more than the call.
 */
#ifndef BR_STEP_CODE_ATTEMPTS_H
#define BR_STEP_CODE_ATTEMPTS_H

#include "step/group.h"

/** One try at an item or a group. The results of the last one go into each item. */
struct br_attempt {
    struct br_item *const *items; /**< Only work that `ends_itself` may change them. */
    size_t count;
    unsigned number; /**< From 1. */

    /* The results, which start as zero. The attempt owns them. */
    struct br_error *error;
    bool never_began;      /**< The run is stopping, so nothing was tried. */
    bool may_repeat;       /**< Under --retries. */
    bool may_halve;        /**< In place of that, each half of a group is tried by itself. */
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
     * An item keeps its slot until it has left, so that a kill repeats no more than the limit. That
     * costs a trip through the loop for each attempt.
     */
    bool holds_slot;
    /**
     * Optional. On the loop, for items that are about to leave, with their last attempt or one that
     * has no results. They wait for the promise, if there is one.
     */
    struct br_promise *(*conclude)(void *state, const struct br_attempt *attempt);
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

/** Takes a group, whose items are tried together. Only for work that `ends_itself`. */
void br__attempts_take_group(struct br_attempts *attempts, struct br_group *group);

struct br_running br__attempts_longest(const struct br_attempts *attempts);
struct br_workers *br__attempts_threads(const struct br_attempts *attempts);

/** Once it holds no items. Accepts NULL. */
void br__attempts_free(struct br_attempts *attempts);

#endif
