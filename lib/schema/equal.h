/* Equality as JSON Schema means it (1.0 is 1; members have no order), and finding repeats. */
#ifndef BR_SCHEMA_EQUAL_H
#define BR_SCHEMA_EQUAL_H

#include "base/buf.h"
#include "format/value.h"

enum { BR_KEY_STAMP_BITS = 11 };

/** One thread's working memory. Zero it to start. Once `tables.failed`, answers mean nothing. */
struct br_comparer {
    struct br_buf tables;
    uint64_t seed;
    uint16_t stamp, stamps[1 << BR_KEY_STAMP_BITS];
};

/** Returns whether to look for more. */
typedef bool br_repeat_fn(const struct br_value *first, const struct br_value *again, void *user);

static inline bool br__strings_equal(const struct br_value *a, const struct br_value *b) {
    return a->length == b->length && (!a->length || memcmp(a->text, b->text, a->length) == 0);
}

bool br__values_equal(struct br_comparer *comparer, const struct br_value *a,
                      const struct br_value *b);

/** The same for equal values. */
uint64_t br__value_hash(const struct br_value *value, uint64_t seed);

/** The value of the first member with this key, or NULL. */
const struct br_value *br__member_with_key(const struct br_value *object,
                                           const struct br_value *key);

/** Calls `found` for each element, or key, that equals an earlier one. False if it said to stop. */
bool br__repeats_in(struct br_comparer *comparer, const struct br_value *container,
                    br_repeat_fn *found, void *user);

/** br__repeats_in() for every object in `root`. */
bool br__repeated_keys(struct br_comparer *comparer, const struct br_value *root,
                       br_repeat_fn *found, void *user);

#endif
