#include "stream/budget.h"

#include <time.h>

#include "base/common.h"

#define SHARED_BYTES (256 * BR_MIB)
/* Documents up to this size borrow nothing, so that most files never take the lock. */
#define FREE_BYTES (1 * BR_MIB)

static void wait_briefly(struct br_budget *budget) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += 20000000;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_cond_clockwait(&budget->returned, &budget->mutex, CLOCK_MONOTONIC, &until);
}

struct br_error *br__loan_raise(struct br_loan *loan, size_t bytes, struct br_worker *worker) {
    struct br_budget *budget = loan->budget;
    if (!budget || bytes <= FREE_BYTES || bytes <= loan->bytes)
        return NULL;
    struct br_error *err = NULL;
    pthread_mutex_lock(&budget->mutex);
    /* One loan at a time may exceed the budget, so growing loans cannot deadlock. */
    while (!err && !loan->overdrawn) {
        if (bytes - loan->bytes <= SHARED_BYTES - budget->used) {
            budget->used += bytes - loan->bytes;
            loan->bytes = bytes;
            break;
        }
        if (!budget->overdrawn) {
            budget->overdrawn = loan->overdrawn = true;
        } else if (!(err = br_worker_check(worker))) {
            wait_briefly(budget);
        }
    }
    pthread_mutex_unlock(&budget->mutex);
    return err;
}

void br__loan_return(struct br_loan *loan) {
    struct br_budget *budget = loan->budget;
    if (!loan->bytes && !loan->overdrawn)
        return;
    pthread_mutex_lock(&budget->mutex);
    budget->used -= loan->bytes;
    if (loan->overdrawn)
        budget->overdrawn = false;
    pthread_cond_broadcast(&budget->returned);
    pthread_mutex_unlock(&budget->mutex);
    *loan = (struct br_loan){.budget = budget};
}
