/* --key: which record had each key first. */
#ifndef BR_SOURCE_USED_KEYS_H
#define BR_SOURCE_USED_KEYS_H

#include "base/hash_table.h"
#include "item/item.h"

/** Zero it to start. */
struct br_used_keys {
    struct br_hash_table table; /* to the offset of a name, above the number of a record */
    struct br_buf names;
    size_t last_name;
};

/** Fails `item`, which is record `number` of its origin, if an earlier one had `key`. */
void br__used_keys_add(struct br_used_keys *keys, uint64_t key, struct br_item *item,
                       uint64_t number);

/** Leaves it empty and ready for use. */
void br__used_keys_release(struct br_used_keys *keys);

#endif
