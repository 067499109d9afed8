#include "schema/node.h"

bool br__node_each_in_place(const struct br_node *node, br_in_place_fn *visit, void *user) {
    const struct br_in_place *rules = node->in_place;
    if (!rules)
        return true;
    struct br_node *singles[] = {rules->ref,       rules->dynamic_ref, rules->then,
                                 rules->otherwise, rules->condition,   rules->negated};
    enum br_bearing single_bearings[] = {
        BR_ALWAYS,    rules->overrides.count ? BR_SOMETIMES : BR_ALWAYS,
        BR_SOMETIMES, BR_SOMETIMES,
        BR_AS_A_TEST, BR_AS_A_TEST};
    for (size_t i = 0; i < BR_COUNT(singles); i++)
        if (singles[i] && !visit(singles[i], single_bearings[i], user))
            return false;
    const struct br_nodes *lists[] = {&rules->all, &rules->any, &rules->one, &rules->overrides};
    for (size_t i = 0; i < BR_COUNT(lists); i++)
        for (size_t j = 0; j < lists[i]->count; j++)
            if (!visit(lists[i]->items[j], lists[i] == &rules->all ? BR_ALWAYS : BR_SOMETIMES,
                       user))
                return false;
    for (const struct br_dependency *on = rules->dependencies; on; on = on->next)
        if (!visit(on->node, BR_SOMETIMES, user))
            return false;
    return true;
}

unsigned br__nodes_possible_types(const struct br_nodes *branches) {
    unsigned types = branches->count ? 0 : BR_ALL_TYPES;
    for (size_t i = 0; i < branches->count; i++)
        types |= branches->items[i]->possible_types;
    return types;
}

unsigned br__node_limited_types(const struct br_node *node) {
    const struct br_string_rules *string = &node->string;
    bool limits_strings = string->length.least || string->length.most != UINT64_MAX ||
                          string->pattern || string->format;
    unsigned types = limits_strings ? 1U << BR_STRING : 0;
    types |= node->number.first ? 1U << BR_NUMBER : 0;
    types |= node->array ? 1U << BR_ARRAY : 0;
    types |= node->object ? 1U << BR_OBJECT : 0;
    return types;
}
