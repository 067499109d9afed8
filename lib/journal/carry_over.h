/* Gives items the outcome that the journal has for them, where they are not to run again. */
#ifndef BR_JOURNAL_CARRY_OVER_H
#define BR_JOURNAL_CARRY_OVER_H

#include "async/share.h"
#include "journal/journal.h"

/** The items of one batch that the journal knows. Zero it to start. */
struct br_known_items {
    struct br_buf known;
    const struct br_journal *journal;
    struct br_share share;
};

/** `item` is borrowed. False when out of memory. */
bool br__known_items_add(struct br_known_items *items, struct br_item *item,
                         const struct br_journal_entry *entry);

/** Lets the worker's thread pool begin on them. Leave the items alone until they are finished. */
void br__carry_over_start(struct br_known_items *items, const struct br_journal *journal,
                          struct br_worker *worker);

/** Blocks, and empties `items`. Those that must be done again are left as they were. */
void br__carry_over_finish(struct br_known_items *items, struct br_worker *worker);

void br__known_items_release(struct br_known_items *items);

#endif
