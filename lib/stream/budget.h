/* The memory that documents held whole share, however many workers read them. Any thread. */
#ifndef BR_STREAM_BUDGET_H
#define BR_STREAM_BUDGET_H

#include <batchrun/workers.h>

#include <pthread.h>

struct br_budget {
    pthread_mutex_t mutex;
    pthread_cond_t returned;
    size_t used;
    bool overdrawn; /* one loan at a time may exceed the budget */
};

#define BR_BUDGET_INIT                                                                             \
    ((struct br_budget){.mutex = PTHREAD_MUTEX_INITIALIZER, .returned = PTHREAD_COND_INITIALIZER})

/** Set `budget` and zero the rest. With no budget, anything is granted. */
struct br_loan {
    struct br_budget *budget;
    size_t bytes;
    bool overdrawn;
};

/** Raises the loan to `bytes`, waiting until that fits or the worker must end. */
struct br_error *br__loan_raise(struct br_loan *loan, size_t bytes, struct br_worker *worker);

void br__loan_return(struct br_loan *loan);

#endif
