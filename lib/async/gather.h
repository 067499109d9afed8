/* Results in input order, and the promise they add up to. Serves the combinators and the map. */
#ifndef BR_ASYNC_GATHER_H
#define BR_ASYNC_GATHER_H

#include <batchrun/combine.h>

#include "base/buf.h"

struct br_gather {
    struct br_runtime *runtime;
    struct br_tally *tally;
    struct br_buf results;      /* of struct br_result */
    struct br_promise *decider; /* the result that decided, if one did */
};

/** Makes room for one more result, and returns its index. */
size_t br__gather_expect(struct br_gather *gather);

/** Keeps and counts a result. True if it decided the whole. */
bool br__gather_put(struct br_gather *gather, size_t index, struct br_promise *settled);

/** Settles `promise` once the whole is decided, or every result is in. */
void br__gather_settle(struct br_gather *gather, struct br_promise *promise);

void br__gather_release(struct br_gather *gather);

#endif
