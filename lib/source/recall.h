/* Carries outcomes over from the journal, for items that are done and have not changed since. */
#ifndef BR_SOURCE_RECALL_H
#define BR_SOURCE_RECALL_H

#include "source/source.h"

struct br_recall {
    struct br_item *item;
    struct br_account account;
};

/** Blocks, on all the feed's threads. Those that must be done again are left as they are. */
void br__recall_items(struct br_plan *plan, struct br_recall *recalls, size_t count,
                      struct br_worker *worker);

#endif
