#include "schema/branch_filter.h"

/* These keep a filter's size, and the time to build it, in proportion to its list. */
enum { MOST_TAG_VALUES = 64, SEARCH_STEPS = 256 };

enum { FEWEST_TO_TEST_KEYS = 3, CONTAINERS = 1 << BR_ARRAY | 1 << BR_OBJECT };

/* Records that one branch can match only if a tag has one of these values. */
struct pin {
    size_t branch;
    const struct br_choices *choices;
    struct pin *next;
};

/* A property that could serve as the tag, or with no key the value itself. */
struct tag {
    const struct br_name *key;
    struct pin *pins; /* the last branch first */
    struct br_names distinct;
};

struct search {
    struct br_arena arena;
    struct br_names keys; /* to each tag */
    struct tag itself, *best;
    size_t branch, steps;
    bool failed;
};

/* The schema that a value must pass for the branch to matter: in allOf its `if`, else itself. */
static struct br_node *gate_of(struct br_node *branch, bool must_hold) {
    if (!must_hold)
        return branch;
    return branch->is_lone_if ? branch->in_place->condition : NULL;
}

static bool can_pin(const struct br_node *node) {
    return node && node->pinned && node->pinned->count && node->pinned->count <= MOST_TAG_VALUES &&
           !(node->pinned->types & CONTAINERS);
}

static bool add_pin(struct search *search, struct tag *tag, const struct br_choices *choices) {
    if (tag->pins && tag->pins->branch == search->branch)
        return true;
    struct pin *pin = br__arena_alloc(&search->arena, sizeof *pin);
    if (!pin ||
        !br__names_add_hash(&tag->distinct, &search->arena, br__value_hash(choices->first, 0)))
        return false;
    *pin = (struct pin){search->branch, choices, tag->pins};
    tag->pins = pin;
    if (tag->distinct.count > search->best->distinct.count)
        search->best = tag;
    return true;
}

static bool pin_property(struct search *search, const struct br_name *key) {
    struct br_name *entry = br__names_add(&search->keys, &search->arena, key->text, key->length);
    if (entry && !entry->value &&
        (entry->value = br__arena_alloc(&search->arena, sizeof(struct tag))))
        *(struct tag *)entry->value = (struct tag){.key = key};
    const struct br_node *property = key->value;
    return entry && entry->value && add_pin(search, entry->value, property->pinned);
}

static bool pin_properties(struct br_node *node, enum br_bearing bearing, void *user) {
    struct search *search = user;
    if (++search->steps > SEARCH_STEPS)
        return false;
    if (bearing != BR_ALWAYS)
        return true;
    for (const struct br_name *key = node->object ? node->object->properties.first : NULL;
         key && ++search->steps <= SEARCH_STEPS; key = key->next)
        search->failed |= can_pin(key->value) && !pin_property(search, key);
    return br__node_each_in_place(node, pin_properties, search);
}

/* The best tag is the one that tells the most branches apart. */
static bool find_tag(struct search *search, const struct br_nodes *list, bool must_hold) {
    search->best = &search->itself;
    for (; search->branch < list->count; search->branch++) {
        struct br_node *gate = gate_of(list->items[search->branch], must_hold);
        search->steps = 0;
        if (can_pin(gate))
            search->failed |= !add_pin(search, &search->itself, gate->pinned);
        else if (gate)
            pin_properties(gate, BR_ALWAYS, search);
    }
    return !search->failed;
}

/* Gives a copy of `model` that is followed by `next`, or NULL. */
static struct br_candidate *prepend(struct br_arena *arena, struct br_candidate model,
                                    const struct br_candidate *next) {
    struct br_candidate *copy = br__arena_alloc(arena, sizeof *copy);
    model.next = next;
    if (copy)
        *copy = model;
    return copy;
}

static bool add_tagged(struct br_branch_filter *filter, struct br_arena *arena,
                       struct br_candidate model) {
    const struct br_choices *choices = model.tag_values;
    for (const struct br_value *choice = choices->first; choice < choices->end;
         choice = br__value_next(choice)) {
        struct br_name *entry = br__names_add_hash(&filter->tags, arena, br__value_hash(choice, 0));
        if (!entry)
            return false;
        const struct br_candidate *chain = entry->value;
        bool is_repeat = chain && chain->index == model.index;
        if (!is_repeat && !(entry->value = prepend(arena, model, chain)))
            return false;
    }
    return true;
}

static bool fill(struct br_branch_filter *filter, struct br_arena *arena,
                 const struct br_nodes *list, bool must_hold, const struct tag *tag) {
    const struct pin *pin = tag->distinct.count > 1 ? tag->pins : NULL;
    size_t with_keys = 0;
    *filter = (struct br_branch_filter){.tag_key = tag->key};
    for (size_t i = list->count; i--;) {
        const struct br_node *gate = gate_of(list->items[i], must_hold);
        struct br_candidate model = {
            .node = list->items[i], .index = i, .key_bits = gate ? gate->key_bits : 0};
        if (pin && pin->branch == i) {
            model.tag_values = pin->choices;
            pin = pin->next;
        }
        with_keys += model.key_bits != 0;
        if (model.tag_values && !add_tagged(filter, arena, model))
            return false;
        if (!model.tag_values && !(filter->untagged = prepend(arena, model, filter->untagged)))
            return false;
        if (!(filter->all = prepend(arena, model, filter->all)))
            return false;
    }
    filter->tests_keys = with_keys >= FEWEST_TO_TEST_KEYS;
    return true;
}

static bool build(struct br_nodes *list, bool must_hold, struct br_arena *arena) {
    if (!list->count || list->filter)
        return true;
    struct search search = {0};
    bool built = find_tag(&search, list, must_hold) &&
                 (list->filter = br__arena_alloc(arena, sizeof *list->filter)) &&
                 fill(list->filter, arena, list, must_hold, search.best);
    br__arena_release(&search.arena);
    return built;
}

bool br__branch_filters_build(struct br_in_place *rules, struct br_arena *arena) {
    return build(&rules->all, true, arena) && build(&rules->any, false, arena) &&
           build(&rules->one, false, arena);
}

const struct br_value *br__branch_filter_tag_of(const struct br_branch_filter *filter,
                                                const struct br_value *value) {
    if (!filter->tags.count)
        return NULL;
    if (!filter->tag_key)
        return value;
    const struct br_value key = {.text = filter->tag_key->text, .length = filter->tag_key->length};
    return value->type == BR_OBJECT ? br__member_with_key(value, &key) : NULL;
}

const struct br_candidate *br__branch_filter_tagged(const struct br_branch_filter *filter,
                                                    const struct br_value *tag) {
    if (CONTAINERS >> tag->type & 1)
        return NULL;
    const struct br_name *entry = br__names_find_hash(&filter->tags, br__value_hash(tag, 0));
    return entry ? entry->value : NULL;
}

struct br_candidates br__branch_filter_by_tag(const struct br_branch_filter *filter,
                                              const struct br_value *value) {
    const struct br_value *tag = br__branch_filter_tag_of(filter, value);
    if (!tag)
        return (struct br_candidates){.others = filter->all};
    return (struct br_candidates){.tagged = br__branch_filter_tagged(filter, tag),
                                  .others = filter->untagged};
}

uint64_t br__branch_filter_absent_keys(const struct br_value *object) {
    uint64_t present = 0;
    BR_EACH_KEY (key, object)
        present |= br__branch_filter_key_bit(key->text, key->length);
    return ~present;
}
