/* The values that `enum` or `const` allows. */
#ifndef BR_SCHEMA_CHOICES_H
#define BR_SCHEMA_CHOICES_H

#include "schema/equal.h"
#include "schema/names.h"

struct br_choices {
    const struct br_value *first, *end; /**< All of them, in the schema's document. */
    size_t count;
    unsigned types;
    struct br_names strings, numbers; /**< The numbers as they are spelled there. */
    struct br_names hashes;           /**< In a long list, to each value that is no string. */
    struct br_choices *next;
};

/** Fills in the rest from `first` and `end`. False when out of memory. */
bool br__choices_index(struct br_choices *choices, struct br_arena *arena);

bool br__choices_hold_other(const struct br_choices *choices, struct br_comparer *comparer,
                            const struct br_value *value);

BR_ALWAYS_INLINE bool br__choices_hold(const struct br_choices *choices,
                                       struct br_comparer *comparer, const struct br_value *value) {
    if (value->type == BR_STRING)
        return br__names_find(&choices->strings, value->text, value->length);
    return br__choices_hold_other(choices, comparer, value);
}

#endif
