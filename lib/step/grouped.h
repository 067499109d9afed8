/*
 * A step for work that takes less time than a hand-over to a thread does. Its items go to the
 * threads in groups, and leave in the order in which they came.
 */
#ifndef BR_STEP_GROUPED_H
#define BR_STEP_GROUPED_H

#include "step/group.h"

struct br_group_work {
    /** On a worker, several at once. It may change the items. An error ends the run. */
    struct br_error *(*run)(void *user, struct br_group *group, struct br_worker *worker);
    /** Optional. On the loop, after the last item. */
    void (*finish)(void *user);
    /** Optional. On any thread, once nothing uses `user`; also if the step could not be opened. */
    br_destroy_fn *release;
    void *user;
};

/** As the `open` of a step kind. The workers have a br__scratch_of(). */
struct br_error *br__grouped_step_open(struct br_step_host *host, const struct br_group_work *work,
                                       unsigned limit, struct br_step **out);

#endif
