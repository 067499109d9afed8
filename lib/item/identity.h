/*
 * What an item is, as hashes. Journals store them and shards are chosen by them, so every function
 * here is part of the journal's format.
 */
#ifndef BR_ITEM_IDENTITY_H
#define BR_ITEM_IDENTITY_H

#include "item/item.h"

struct br_key br__key_of_text(const char *text);

/** For the second, third and later item with the same key. */
struct br_key br__key_of_repeat(struct br_key first, uint32_t number);

/** What must also be the same for an outcome to hold: a file's size and time, and its checksum. */
uint64_t br__identity_version(const struct br_stamp *stamp, const struct br_checksum *checksum);

/** Both mix one more thing into `hash`. `text` may be NULL. */
uint64_t br__hash_number(uint64_t hash, uint64_t number);
uint64_t br__hash_text(uint64_t hash, const char *text);

#endif
