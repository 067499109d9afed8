/* Keeps the values that --pick names, from a reply or from a command's output. */
#ifndef BR_ITEM_PICK_H
#define BR_ITEM_PICK_H

#include "format/value.h"
#include "item/item.h"

/**
 * Any thread. Each of `picks` is "NAME=POINTER". Sets `outcome.picked` to an object of those that
 * `root` has, and does nothing if it has none. Out of memory, the item fails.
 */
void br__item_pick(struct br_item *item, const struct br_strings *picks,
                   const struct br_value *root);

/** The same, into `picked`, which is empty. */
void br__picks_write(struct br_buf *picked, const struct br_strings *picks,
                     const struct br_value *root);

/** The same for every member of `object`. */
void br__picks_write_all(struct br_buf *picked, const struct br_value *object);

#endif
