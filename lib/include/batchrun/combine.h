/* Waiting for several things at once, and the one rule for when that wait is decided. */
#ifndef BATCHRUN_COMBINE_H
#define BATCHRUN_COMBINE_H

#include <batchrun/promise.h>

enum br_mode {
    BR_ALL_SETTLED, /**< Waits for everything. */
    BR_ALL,         /**< Decided by the first failure. */
    BR_ANY,         /**< Decided by the first success. */
    BR_RACE,        /**< Decided by the first to settle. */
};

struct br_result {
    void *value;
    const struct br_error *error; /**< NULL when fulfilled. */
    struct br_promise *promise;   /**< Owns the other two. */
};

/** The value of a fulfilled "all" or "all-settled", in input order. */
struct br_results {
    size_t count;
    struct br_result *items;
};

/**
 * Each takes the promises, but not the array. "any" is rejected with every cause in `errors`.
 * With no promises, "all" and "all-settled" are fulfilled, "any" is rejected, and a race stays
 * pending.
 */
struct br_promise *br_promise_all(struct br_runtime *runtime, struct br_promise *const *promises,
                                  size_t count);
struct br_promise *br_promise_all_settled(struct br_runtime *runtime,
                                          struct br_promise *const *promises, size_t count);
struct br_promise *br_promise_any(struct br_runtime *runtime, struct br_promise *const *promises,
                                  size_t count);
struct br_promise *br_promise_race(struct br_runtime *runtime, struct br_promise *const *promises,
                                   size_t count);

enum br_decision { BR_UNDECIDED, BR_DECIDED_GOOD, BR_DECIDED_FAILED };

/** Set the first two members and zero the rest. Any thread may count and read. */
struct br_tally {
    enum br_mode mode;
    size_t max_failures; /**< Decides any mode as failed. 0: one for BR_ALL, else no limit. */
    _Atomic size_t failures;
    _Atomic enum br_decision decision;
};

/** Counts one outcome. True for the one call that decides. */
bool br_tally_count(struct br_tally *tally, bool good);

#endif
