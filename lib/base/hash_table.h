/*
 * A map from a 64-bit hash to a 64-bit value, such as an index or a pointer. It takes 20 to 30
 * bytes for each entry. The keys stay with the caller, who may pass a function to compare them.
 */
#ifndef BR_BASE_HASH_TABLE_H
#define BR_BASE_HASH_TABLE_H

#include "base/common.h"

struct br_hash_entry {
    uint64_t hash; /**< 0 in a free slot. */
    uint64_t value;
};

/** Zero it to start. */
struct br_hash_table {
    struct br_hash_entry *slots;
    size_t count, capacity;
};

struct br_hash_key {
    uint64_t hash; /**< Its high bits must be well mixed. */
    /** Whether the entry with `value` has this key. If NULL, equal hashes are equal keys. */
    bool (*matches)(uint64_t value, const void *user);
    const void *user;
};

/** Makes room for `count` entries in all. False when out of memory. */
bool br__hash_table_reserve(struct br_hash_table *table, size_t count);

/** The value for `key`, or NULL. It stays put until an entry is added. */
uint64_t *br__hash_table_find(const struct br_hash_table *table, struct br_hash_key key);

/** The same, but a key that is new is added with `value`. NULL when out of memory. */
uint64_t *br__hash_table_add(struct br_hash_table *table, struct br_hash_key key, uint64_t value);

/** Leaves the table empty and ready for use. */
void br__hash_table_release(struct br_hash_table *table);

#endif
