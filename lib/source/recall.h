/* Carries outcomes over from the journal, for items that are done and have not changed since. */
#ifndef BR_SOURCE_RECALL_H
#define BR_SOURCE_RECALL_H

#include "async/share.h"
#include "item/plan.h"

/** The items of one batch that the journal knows. Zero it to start. */
struct br_recalls {
    struct br_buf known;
    struct br_plan *plan;
    struct br_share share;
};

/** `item` is borrowed. False when out of memory. */
bool br__recalls_add(struct br_recalls *recalls, struct br_item *item,
                     const struct br_account *account);

/** Lets the worker's thread pool begin on them. Leave the items alone until they are finished. */
void br__recalls_start(struct br_recalls *recalls, struct br_plan *plan, struct br_worker *worker);

/** Blocks, and empties `recalls`. Items that must be done again are left as they were. */
void br__recalls_finish(struct br_recalls *recalls, struct br_worker *worker);

void br__recalls_release(struct br_recalls *recalls);

#endif
