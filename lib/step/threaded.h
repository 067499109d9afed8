/* A step whose work blocks, and so runs on worker threads, with one promise for each batch. */
#ifndef BR_STEP_THREADED_H
#define BR_STEP_THREADED_H

#include "step/step.h"

struct br_threaded_work {
    const char *name; /**< For traces. */
    /** On a worker. Fills in the outcome of `item`, which is its own copy. */
    void (*work_on)(const struct br_threaded_work *work, struct br_item *item,
                    struct br_worker *worker);
    const void *settings;
    void *state;               /**< Optional. It lives as long as any thread may use it. */
    br_destroy_fn *free_state; /**< Also called if the step cannot be opened. */
    uint64_t timeout_ms;
    /** It acts on items that have their verdict, which stands if the run stops before it acts. */
    bool after_verdict;
    struct br_run_state *run; /**< Set for you. */
};

/** Copies `work`. */
struct br_error *br__threaded_step_open(struct br_step_host *host, unsigned limit,
                                        const struct br_threaded_work *work, struct br_step **out);

#endif
