/* Gives a pool more threads while those that it has spend their time waiting on storage. */
#ifndef BR_ASYNC_GROWTH_H
#define BR_ASYNC_GROWTH_H

#include "async/thread_pool.h"

enum { BR_MOST_GROWN_THREADS = 32 };

/** The loop's alone. Set `most`, and zero the rest. */
struct br_growth {
    unsigned most;
    unsigned waiting_looks; /* in a row */
    size_t finished;        /**< Count each item that ends. */
    uint64_t looked_ns, cpu_ns;
    long blocks_read;
};

/** Call it every few milliseconds while there is work. */
void br__growth_look(struct br_growth *growth, struct br_thread_pool *pool);

#endif
