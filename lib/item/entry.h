#ifndef BR_ITEM_ENTRY_H
#define BR_ITEM_ENTRY_H

#include "item/item.h"

/** Adds the outcome as JSON on one line. */
void br__entry_write(struct br_buf *out, const struct br_outcome *outcome);

/** Fills in the outcome of `item`, apart from its index and name. `entry` is an object. */
void br__entry_read(struct br_item *item, const struct br_value *entry);

/** A new item with the entry's name, index and outcome. */
struct br_error *br__entry_to_item(const struct br_value *entry, struct br_item **out);

/** A plain decimal number times `scale`, a power of ten. 0 for anything else, and for NULL. */
uint64_t br__entry_amount(const struct br_value *number, uint64_t scale);

#endif
