#ifndef BATCHRUN_LINK_H
#define BATCHRUN_LINK_H

/** Private. Lets a struct of yours join the runtime's queues without an allocation. */
struct br_link {
    struct br_link *next, *previous;
};

#endif
