/*
 * What an item is, as hashes. Journals store them and shards are chosen by them, so every function
 * here is part of the journal's format.
 */
#ifndef BR_JOURNAL_IDENTITY_H
#define BR_JOURNAL_IDENTITY_H

#include "base/hash.h"
#include "item/item.h"

static inline bool br__key_equal(struct br_key a, struct br_key b) {
    return a.high == b.high && a.low == b.low;
}

/** What an item is to a post journal. Each hash also covers the address that it goes to. */
struct br_identity {
    uint64_t text;    /**< Of a row's cells as they are spelled, or of a file's bytes. */
    uint64_t values;  /**< Of a record's typed values. */
    uint64_t loose;   /**< Like `text`, but blind to how numbers and truth values are spelled. */
    uint64_t key;     /**< Of its --key fields alone; 0 without. */
    uint32_t address; /**< Where a later request may overwrite it; 0 for a POST. */
};

/** Blind to case and spaces, since a schema may respell a column's name. */
uint64_t br__column_hash(const struct br_value *name);

/** Adds one cell of a row to `text` and `loose`, which start at 0. Order does not count. */
void br__identity_add_cell(struct br_identity *identity, uint64_t column, const char *text,
                           size_t length);

/** Blocks. A hash of the bytes at `path`, which must still be the file of `stamp`. */
struct br_error *br__digest_of_file(const char *path, struct br_worker *worker,
                                    const struct br_stamp *stamp, uint64_t *digest);

/* The keys are what other journals know items by, and what post journals of format 1 did. */

struct br_key br__key_of_text(const char *text);

struct br_key br__key_of_bytes(const char *bytes, size_t length);

/** By a record's values: not by its layout, its escapes or the order of its members. */
struct br_key br__key_of_value(const struct br_value *value);

/** Adds one cell of a row to its key, which starts at zero. Empty cells and order do not count. */
void br__key_add_cell(struct br_key *key, uint64_t column, const char *text, size_t length);

/** An item's idempotency key, under the journal with this id. */
struct br_key br__key_for_server(const struct br_item *item, uint64_t journal_id);

/** For the second, third and later item with the same key. */
struct br_key br__key_of_repeat(struct br_key first, uint32_t number);

/** What must also be the same for an outcome to hold: the stamp's size and time, and the salt. */
uint64_t br__identity_version(const struct br_stamp *stamp, uint64_t salt);

/** The same for an item. A send's is its salt alone, since its Idempotency-Key depends on it. */
uint64_t br__item_version(const struct br_item *item);

/** The salt of an item whose outcome depends on its line in a checksum list. 0 for NULL. */
uint64_t br__identity_salt(const struct br_checksum *checksum);

#endif
