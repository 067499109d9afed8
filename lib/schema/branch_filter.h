/*
 * Most branches of a long allOf, anyOf or oneOf have nothing to do with a given value. A filter
 * passes them over unevaluated, going by two signs: a tag (the value itself, or one property, that
 * the branches pin to different constants) and the keys that a branch requires. Both are compared
 * by hash, so a filter may let a branch through in vain, but never holds back one that matters.
 */
#ifndef BR_SCHEMA_BRANCH_FILTER_H
#define BR_SCHEMA_BRANCH_FILTER_H

#include "schema/node.h"

/** Chains of these are in the order of the branches. */
struct br_candidate {
    const struct br_node *node;
    size_t index;
    uint64_t key_bits;                   /**< It matters only to an object that has all these. */
    const struct br_choices *tag_values; /**< NULL if it is untagged. */
    const struct br_candidate *next;
};

struct br_branch_filter {
    const struct br_candidate *all, *untagged;
    const struct br_name *tag_key; /**< NULL if the value itself is the tag. */
    struct br_names tags;          /**< From a constant's hash to the chain that allows it. */
    bool tests_keys;
};

/** What is left of the branches for one value. */
struct br_candidates {
    const struct br_candidate *tagged, *others;
    uint64_t absent_keys;
};

/** A key's bit in `key_bits`. */
static inline uint64_t br__branch_filter_key_bit(const char *text, size_t length) {
    return UINT64_C(1) << (br__name_ends_hash(br__name_ends(text, length)) >> 58);
}

/** Gives filters to the lists in `rules`, once every node is prepared. False when out of memory. */
bool br__branch_filters_build(struct br_in_place *rules, struct br_arena *arena);

/** NULL if `value` has none. */
const struct br_value *br__branch_filter_tag_of(const struct br_branch_filter *filter,
                                                const struct br_value *value);

/** The chain of branches that allow this tag. */
const struct br_candidate *br__branch_filter_tagged(const struct br_branch_filter *filter,
                                                    const struct br_value *tag);

/** Goes by the tag alone. */
struct br_candidates br__branch_filter_by_tag(const struct br_branch_filter *filter,
                                              const struct br_value *value);

/** The bits that no key of `object` has. */
uint64_t br__branch_filter_absent_keys(const struct br_value *object);

BR_ALWAYS_INLINE struct br_candidates br__branch_filter_apply(const struct br_branch_filter *filter,
                                                              const struct br_value *value) {
    struct br_candidates left = {.others = filter->all};
    if (filter->tags.count)
        left = br__branch_filter_by_tag(filter, value);
    if (filter->tests_keys && left.others && value->type == BR_OBJECT)
        left.absent_keys = br__branch_filter_absent_keys(value);
    return left;
}

/** NULL after the last. */
BR_ALWAYS_INLINE const struct br_candidate *br__candidates_next(struct br_candidates *left) {
    while (left->others && left->others->key_bits & left->absent_keys)
        left->others = left->others->next;
    const struct br_candidate *tagged = left->tagged, *other = left->others;
    if (tagged && (!other || tagged->index < other->index)) {
        left->tagged = tagged->next;
        return tagged;
    }
    left->others = other ? other->next : NULL;
    return other;
}

#endif
