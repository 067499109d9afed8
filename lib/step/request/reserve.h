/*
 * Keeps fsync off the path of each send. Items are reserved in the journal about a second ahead,
 * and one sync covers them all. After a reboot, every reserved item without an outcome is in doubt.
 */
#ifndef BR_STEP_REQUEST_RESERVE_H
#define BR_STEP_REQUEST_RESERVE_H

#include "step/step.h"

/** Zero it to start. */
struct br_reserve {
    struct br_step_host *host;
    struct br_step *next; /* takes the items once their reservation is durable */
    br_take_fn *take;
    struct br_workers *thread;
    struct br_waiter waiter;
    struct br_listener stopping;
    struct br_buf waiting, syncing; /* of struct br_item * */
    size_t least, unbegun;
    size_t begun_now, begun_before; /* in this second and the last */
    uint64_t second;
};

/** Reserved items go to the `take` that `next` has now. Release `reserve` even on error. */
struct br_error *br__reserve_open(struct br_reserve *reserve, struct br_step_host *host,
                                  unsigned limit, struct br_step *next);

/** Takes the items, as a step does. */
void br__reserve_take(struct br_reserve *reserve, struct br_item **items, size_t count);

/** One of the items that were handed on has begun, or never will. */
void br__reserve_used(struct br_reserve *reserve);

void br__reserve_release(struct br_reserve *reserve);

#endif
