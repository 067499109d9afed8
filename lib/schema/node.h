/* The compiled form: one node for each schema and subschema. Nothing changes once it is loaded. */
#ifndef BR_SCHEMA_NODE_H
#define BR_SCHEMA_NODE_H

#include "schema/choices.h"
#include "schema/decimal.h"

enum { BR_ALL_TYPES = (1 << (BR_OBJECT + 1)) - 1 };

struct br_nodes {
    struct br_node **items;
    size_t count;
    struct br_branch_filter *filter; /**< For allOf, anyOf and oneOf. */
};

struct br_range {
    uint64_t least, most;
};

enum br_relation { BR_AT_LEAST, BR_AT_MOST, BR_ABOVE, BR_BELOW, BR_MULTIPLE };

struct br_number_rule {
    enum br_relation relation;
    struct br_decimal operand;
    const struct br_value *source;
    struct br_number_rule *next;
};

/** Draft 4 does not count 1.0 as an integer. */
enum br_integer { BR_ANY_NUMBER, BR_WHOLE_VALUE, BR_WHOLE_SPELLING };

struct br_number_rules {
    struct br_number_rule *first;
    /** If `has_fixed`, every rule at once, in millionths. A `step` of 0 allows any. */
    int64_t low, high, step;
    bool has_fixed;
};

struct br_string_rules {
    struct br_range length;
    struct br_pattern *pattern;
    const struct br_string_format *format;
};

struct br_array_rules {
    struct br_range size, matches;
    struct br_nodes prefix;
    struct br_node *rest, *contains, *unevaluated;
    bool unique, contains_evaluates;
};

struct br_pattern_property {
    struct br_pattern *pattern;
    struct br_node *node;
    struct br_pattern_property *next;
};

/** What having the property `key` calls for: an array of other names, or a schema. */
struct br_dependency {
    const struct br_value *key, *names;
    struct br_node *node;
    struct br_dependency *next;
};

/** Required names after the 63rd share this bit, so they have to be checked one by one. */
#define BR_OVERFLOW_BIT (UINT64_C(1) << 63)

struct br_object_rules {
    /** An entry's `value` is its node, if it has one. A required name has a bit in `bits`. */
    struct br_names properties;
    uint64_t required;
    struct br_pattern_property *patterns;
    struct br_node *additional, *names, *unevaluated;
    struct br_range size;
    struct br_dependency *dependencies;
};

/** Subschemas that apply to the value itself. */
struct br_in_place {
    struct br_node *ref, *dynamic_ref;
    struct br_nodes overrides; /**< What the dynamic scope may put in place of `dynamic_ref`. */
    struct br_nodes all, any, one;
    struct br_node *negated, *condition, *then, *otherwise;
    struct br_dependency *dependencies;
};

/** Sets of types have the bit `1 << type` for each enum br_type. */
struct br_node {
    uint8_t types;          /**< What `type` allows. None for the schema `false`. */
    uint8_t free_types;     /**< Values of these types pass without any test. */
    uint8_t possible_types; /**< No other type can pass, going by subschemas and choices too. */
    uint8_t integer;        /**< An enum br_integer. */
    bool is_simple;         /**< Its own assertions are all there is to evaluate. */
    bool is_junction;       /**< It is referred to and holds references, so work could multiply. */
    bool opens_scope;       /**< Its resource has an anchor that a dynamic reference may pick. */
    uint32_t id;
    struct br_choices *choices;
    struct br_object_rules *object;
    struct br_array_rules *array;
    struct br_string_rules string;
    struct br_number_rules number;
    struct br_in_place *in_place;
    struct br_resource *resource;

    /* For loading only. */
    const struct br_value *source;
    struct br_node *next;
    /** Its `enum` or `const`, or that of a subschema that always applies. */
    const struct br_choices *pinned;
    uint64_t key_bits; /**< Of the keys that it or such a subschema requires. */
    bool holds_reference, is_referred_to;
    bool is_lone_if; /**< It has `if` and `then`, and nothing else. */
    uint8_t progress;
    uint16_t chain; /**< How deep its subschemas go in place. */
};

/** What applies to the members or elements of a value of `type` that nothing else evaluated. */
static inline const struct br_node *br__node_unevaluated(const struct br_node *node,
                                                         unsigned type) {
    if (type == BR_OBJECT && node->object)
        return node->object->unevaluated;
    return type == BR_ARRAY && node->array ? node->array->unevaluated : NULL;
}

/** Whether a value must pass a subschema. */
enum br_bearing { BR_ALWAYS, BR_SOMETIMES, BR_AS_A_TEST };

typedef bool br_in_place_fn(struct br_node *subschema, enum br_bearing bearing, void *user);

/** Visits the subschemas that `node` applies to the value itself, until a visit returns false. */
bool br__node_each_in_place(const struct br_node *node, br_in_place_fn *visit, void *user);

/** The types that one branch or another could pass; all of them if there is no branch. */
unsigned br__nodes_possible_types(const struct br_nodes *branches);

/** The types that `node` has keywords of their own for, such as `minimum` or `items`. */
unsigned br__node_limited_types(const struct br_node *node);

#endif
