/* A step whose work blocks, and so runs on worker threads, with one promise for each batch. */
#ifndef BR_STEP_THREADED_H
#define BR_STEP_THREADED_H

#include "step/step.h"

struct br_threaded_work {
    const char *name; /**< For traces. */

    /** On a worker. Fills in the outcome of `item`, which is its own copy. */
    void (*run)(struct br_plan *plan, struct br_item *item, struct br_worker *worker);
    /** It acts on items that have their verdict, which stands if the run stops before it acts. */
    bool after_verdict;
};

struct br_error *br__threaded_step_open(struct br_step_host *host, unsigned limit,
                                        const struct br_threaded_work *work, struct br_step **out);

#endif
