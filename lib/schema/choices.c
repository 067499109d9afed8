#include "schema/choices.h"

enum { SEARCHED_CHOICES = 4 };

static bool index_one(struct br_choices *choices, struct br_arena *arena,
                      const struct br_value *choice) {
    if (choice->type == BR_STRING)
        return br__names_add(&choices->strings, arena, choice->text, choice->length);
    if (choice->type == BR_NUMBER &&
        !br__names_add(&choices->numbers, arena, choice->text, choice->length))
        return false;
    if (choices->count <= SEARCHED_CHOICES)
        return true;
    struct br_name *entry = br__names_add_hash(&choices->hashes, arena, br__value_hash(choice, 0));
    if (entry)
        entry->value = (void *)choice;
    return entry;
}

bool br__choices_index(struct br_choices *choices, struct br_arena *arena) {
    for (const struct br_value *choice = choices->first; choice < choices->end;
         choice = br__value_next(choice)) {
        choices->count++;
        choices->types |= 1U << choice->type;
    }
    for (const struct br_value *choice = choices->first; choice < choices->end;
         choice = br__value_next(choice))
        if (!index_one(choices, arena, choice))
            return false;
    return true;
}

bool br__choices_hold_other(const struct br_choices *choices, struct br_comparer *comparer,
                            const struct br_value *value) {
    if (!(choices->types >> value->type & 1))
        return false;
    if (value->type == BR_NUMBER && br__names_find(&choices->numbers, value->text, value->length))
        return true;
    if (choices->hashes.count) {
        const struct br_name *entry =
            br__names_find_hash(&choices->hashes, br__value_hash(value, 0));
        if (!entry || br__values_equal(comparer, entry->value, value))
            return entry;
    }
    for (const struct br_value *choice = choices->first; choice < choices->end;
         choice = br__value_next(choice))
        if (br__values_equal(comparer, choice, value))
            return true;
    return false;
}
