/* What the steps may ask of workers, beyond the public interface. Loop thread only. */
#ifndef BR_ASYNC_WORKERS_H
#define BR_ASYNC_WORKERS_H

#include <batchrun/workers.h>

#include <sys/types.h>

/** An item that a thread is on. `item` and `work` are valid until you return to the loop. */
struct br_running_work {
    void *item;
    const struct br_work *work;
    uint64_t started_ns;
    pid_t thread;
};

/** `work` is NULL if no thread has an item. */
struct br_running_work br__workers_longest(struct br_workers *workers);

/** Lets the threads grow to `most` while they wait on storage. */
void br__workers_let_grow(struct br_workers *workers, unsigned most);

#endif
