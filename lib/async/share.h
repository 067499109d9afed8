/* br_worker_share() in two halves, for a worker that has something else to do meanwhile. */
#ifndef BR_ASYNC_SHARE_H
#define BR_ASYNC_SHARE_H

#include <batchrun/workers.h>

/** Set the first three members, and zero the rest. It stays put until it has been finished. */
struct br_share {
    br_part_fn *part;
    void *user;
    size_t count;

    /* Guarded by the pool's mutex. */
    struct br_link link;
    struct br_slot *slot;
    size_t claimed, done;
};

/** Lets idle workers begin on the parts. */
void br__share_offer(struct br_share *share, struct br_worker *worker);

/** Runs the parts that no other has claimed, and waits for the rest. Call it before you return. */
void br__share_finish(struct br_share *share, struct br_worker *worker);

#endif
