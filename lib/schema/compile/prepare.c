/* The last pass of the compiler. It takes each node after those that it applies in place. */
#include "schema/branch_filter.h"
#include "schema/compile/compile.h"

enum { UNSEEN, ON_THE_WAY, READY };
enum { LONGEST_CHAIN = 1000 };

static void combine_number_rules(struct br_number_rules *rules) {
    rules->low = INT64_MIN;
    rules->high = INT64_MAX;
    for (const struct br_number_rule *rule = rules->first; rule; rule = rule->next) {
        int64_t operand;
        if (!br__decimal_scale(&rule->operand, BR_FIXED_PLACES, &operand))
            return;
        if (rule->relation == BR_MULTIPLE)
            rules->step = operand;
        else if (rule->relation == BR_AT_LEAST || rule->relation == BR_ABOVE)
            rules->low = BR_MAX(rules->low, operand + (rule->relation == BR_ABOVE));
        else
            rules->high = BR_MIN(rules->high, operand - (rule->relation == BR_BELOW));
    }
    rules->has_fixed = true;
}

static unsigned possible_types(const struct br_node *node) {
    unsigned types = node->types;
    for (const struct br_choices *choices = node->choices; choices; choices = choices->next)
        types &= choices->types;
    const struct br_in_place *rules = node->in_place;
    if (!rules)
        return types;
    if (rules->condition && rules->then && rules->otherwise)
        types &= (unsigned)(rules->then->possible_types | rules->otherwise->possible_types);
    return types & br__nodes_possible_types(&rules->any) & br__nodes_possible_types(&rules->one);
}

static unsigned free_types(const struct br_node *node) {
    unsigned limited = br__node_limited_types(node) | (node->integer ? 1U << BR_NUMBER : 0);
    return node->choices ? 0 : node->types & ~limited;
}

static uint64_t required_key_bits(const struct br_object_rules *rules) {
    uint64_t bits = 0;
    for (const struct br_name *name = rules ? rules->properties.first : NULL; name;
         name = name->next)
        bits |= name->bits ? br__branch_filter_key_bit(name->text, name->length) : 0;
    return bits;
}

/* What a node learns from those that it applies in place. */
struct survey {
    struct br_compiler *compiler;
    unsigned depth, types, chain;
    size_t count;
    const struct br_node *always;
    const struct br_choices *pinned;
    uint64_t key_bits;
};

static bool prepare(struct br_compiler *compiler, struct br_node *node, unsigned depth);

static bool survey_one(struct br_node *node, enum br_bearing bearing, void *user) {
    struct survey *survey = user;
    if (!prepare(survey->compiler, node, survey->depth + 1))
        return false;
    survey->count++;
    survey->chain = BR_MAX(survey->chain, node->chain + 1U);
    if (bearing == BR_ALWAYS) {
        survey->always = node;
        survey->types &= node->possible_types;
        survey->pinned = survey->pinned ? survey->pinned : node->pinned;
        survey->key_bits |= node->key_bits;
    }
    return true;
}

static void derive_shortcuts(struct br_node *node, const struct survey *survey) {
    node->progress = READY;
    node->chain = (uint16_t)survey->chain;
    combine_number_rules(&node->number);
    node->possible_types = (uint8_t)(possible_types(node) & survey->types);
    node->free_types = node->in_place ? 0 : (uint8_t)free_types(node);
    node->pinned = node->choices ? node->choices : survey->pinned;
    node->key_bits = required_key_bits(node->object) | survey->key_bits;
    node->is_lone_if = node->in_place && survey->count == 2 && node->in_place->condition &&
                       node->in_place->then && free_types(node) == BR_ALL_TYPES;
    node->opens_scope = node->resource->may_override && node->holds_reference;
    bool is_junction = node->is_referred_to && node->holds_reference;

    /* A node that only hands the value on, as a lone $ref does, becomes a copy of its target. */
    if (survey->count == 1 && survey->always && !node->opens_scope &&
        free_types(node) == BR_ALL_TYPES) {
        const struct br_node own = *node;
        *node = *survey->always;
        node->next = own.next;
        node->resource = node->opens_scope ? node->resource : own.resource;
        is_junction = (is_junction || node->is_junction) && node->holds_reference;
    }
    node->is_junction = is_junction;
    node->is_simple = !node->in_place && !node->opens_scope && !is_junction &&
                      !br__node_unevaluated(node, BR_OBJECT) &&
                      !br__node_unevaluated(node, BR_ARRAY);
}

static bool prepare(struct br_compiler *compiler, struct br_node *node, unsigned depth) {
    if (node->progress == READY)
        return true;
    const struct br_schema_file *file = node->resource->file;
    if (node->progress == ON_THE_WAY)
        return br__compiler_blame(compiler, file, node->source,
                                  br_error_new(BR_SCHEMA,
                                               "references lead from this schema back "
                                               "to itself without moving into the value"));
    node->progress = ON_THE_WAY;
    struct survey survey = {.compiler = compiler, .depth = depth, .types = BR_ALL_TYPES};
    if (depth <= LONGEST_CHAIN && !br__node_each_in_place(node, survey_one, &survey))
        return false;
    if (depth + survey.chain > LONGEST_CHAIN)
        return br__compiler_blame(compiler, file, node->source,
                                  br_error_new(BR_TOO_LARGE,
                                               "references chain beyond the limit of %d schemas",
                                               LONGEST_CHAIN));
    derive_shortcuts(node, &survey);
    return true;
}

bool br__nodes_prepare(struct br_compiler *compiler) {
    for (struct br_node *node = compiler->nodes; node; node = node->next)
        if (!prepare(compiler, node, 0))
            return false;
    for (struct br_node *node = compiler->nodes; node; node = node->next)
        if (node->in_place && !br__branch_filters_build(node->in_place, &compiler->schema->arena))
            return br__compiler_take(compiler, br_error_no_memory());
    return true;
}
