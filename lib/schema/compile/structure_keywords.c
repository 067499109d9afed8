/* The keywords that apply subschemas, and those that name the properties of an object. */
#include "schema/compile/keywords.h"

static struct br_node *subschema(const struct br_keyword_use *use, const struct br_value *source) {
    return br__compile_node(use->compiler, use->node->resource, source);
}

static bool one_schema(const struct br_keyword_use *use) {
    return (*(struct br_node **)br__keyword_field(use) = subschema(use, use->value));
}

static bool compile_each(const struct br_keyword_use *use, struct br_nodes *nodes) {
    if (!(nodes->items =
              br__compiler_alloc(use->compiler, use->value->length * sizeof *nodes->items)))
        return false;
    BR_EACH_ELEMENT (element, use->value)
        if (!(nodes->items[nodes->count++] = subschema(use, element)))
            return false;
    return true;
}

static bool schema_list(const struct br_keyword_use *use) {
    return use->value->length ? compile_each(use, br__keyword_field(use))
                              : br__keyword_refuse(use, use->value, "at least one schema", "");
}

static bool items(const struct br_keyword_use *use) {
    if (use->value->type != BR_ARRAY)
        return one_schema(use);
    if (use->draft == BR_DRAFT_2020)
        return br__keyword_refuse(use, use->value, "one schema",
                                  " (a list is \"prefixItems\" in 2020-12)" OLDER_DRAFT);
    return compile_each(use, &use->node->array->prefix);
}

static bool additional_items(const struct br_keyword_use *use) {
    const struct br_value *leading = br__value_member(use->node->source, "items");
    return leading && leading->type == BR_ARRAY ? one_schema(use)
                                                : subschema(use, use->value) != NULL;
}

static struct br_name *property_named(const struct br_keyword_use *use,
                                      const struct br_value *name) {
    return br__compiler_name(use->compiler, &use->node->object->properties, name->text,
                             name->length);
}

static bool properties(const struct br_keyword_use *use) {
    BR_EACH_KEY (key, use->value) {
        struct br_name *name = property_named(use, key);
        if (!name || !(name->value = subschema(use, key + 1)))
            return false;
    }
    return true;
}

static bool pattern_properties(const struct br_keyword_use *use) {
    struct br_pattern_property **link = &use->node->object->patterns;
    BR_EACH_KEY (key, use->value) {
        struct br_pattern_property *each = *link = br__compiler_alloc(use->compiler, sizeof *each);
        if (!each || !(each->pattern = br__keyword_pattern(use, key)) ||
            !(each->node = subschema(use, key + 1)))
            return false;
        link = &each->next;
    }
    return true;
}

static bool check_names(const struct br_keyword_use *use, const struct br_value *list) {
    if (list->type != BR_ARRAY)
        return br__keyword_refuse(use, list, "an array of property names", "");
    BR_EACH_ELEMENT (name, list)
        if (name->type != BR_STRING)
            return br__keyword_refuse(use, name, "property names", "");
    return true;
}

static bool required(const struct br_keyword_use *use) {
    if (!check_names(use, use->value))
        return false;
    /* The order of `properties` is the better guess at the order of keys. */
    const struct br_value *declared = br__value_member(use->node->source, "properties");
    if (declared && declared->type == BR_OBJECT)
        BR_EACH_KEY (key, declared)
            if (!property_named(use, key))
                return false;
    struct br_object_rules *rules = use->node->object;
    BR_EACH_ELEMENT (element, use->value) {
        struct br_name *name = property_named(use, element);
        if (!name)
            return false;
        if (!name->bits)
            name->bits = rules->required & BR_OVERFLOW_BIT ? BR_OVERFLOW_BIT : rules->required + 1;
        rules->required |= name->bits;
    }
    return true;
}

static bool add_dependency(const struct br_keyword_use *use, struct br_dependency **list,
                           struct br_dependency model) {
    struct br_dependency *on = br__compiler_alloc(use->compiler, sizeof *on);
    if (!on)
        return false;
    *on = model;
    on->next = *list;
    *list = on;
    return true;
}

static bool depend_on_names(const struct br_keyword_use *use, const struct br_value *key) {
    struct br_object_rules *rules = br__keyword_part(use, OBJECT);
    return rules && check_names(use, key + 1) &&
           add_dependency(use, &rules->dependencies,
                          (struct br_dependency){.key = key, .names = key + 1});
}

static bool depend_on_schema(const struct br_keyword_use *use, const struct br_value *key) {
    struct br_in_place *rules = br__keyword_part(use, IN_PLACE);
    struct br_node *node = rules ? subschema(use, key + 1) : NULL;
    return node && add_dependency(use, &rules->dependencies,
                                  (struct br_dependency){.key = key, .node = node});
}

/* The detail is the set of types that each member may have. */
static bool dependencies(const struct br_keyword_use *use) {
    size_t allowed = use->keyword->detail;
    BR_EACH_KEY (key, use->value) {
        bool lists_names = allowed == LIST || (allowed & LIST && key[1].type == BR_ARRAY);
        if (!(lists_names ? depend_on_names(use, key) : depend_on_schema(use, key)))
            return false;
    }
    return true;
}

/* 2019-09 replaced `dependencies`, but its metaschemas still allow it. */
const struct br_keyword br__structure_keywords[] = {
    {"allOf", ALWAYS, BR_APPLICATOR, LIST, schema_list, OF_IN_PLACE(all)},
    {"anyOf", ALWAYS, BR_APPLICATOR, LIST, schema_list, OF_IN_PLACE(any)},
    {"oneOf", ALWAYS, BR_APPLICATOR, LIST, schema_list, OF_IN_PLACE(one)},
    {"not", ALWAYS, BR_APPLICATOR, SCHEMA, one_schema, OF_IN_PLACE(negated)},
    {"if", FROM_7, BR_APPLICATOR, SCHEMA, one_schema, OF_IN_PLACE(condition)},
    {"then", FROM_7, BR_APPLICATOR, SCHEMA, one_schema, OF_IN_PLACE(then)},
    {"else", FROM_7, BR_APPLICATOR, SCHEMA, one_schema, OF_IN_PLACE(otherwise)},
    {"dependencies", ALWAYS, BR_APPLICATOR, MAP, dependencies, NODE, LIST | SCHEMA},
    {"dependentSchemas", FROM_2019, BR_APPLICATOR, MAP, dependencies, NODE, SCHEMA},
    {"properties", ALWAYS, BR_APPLICATOR, MAP, properties, OBJECT, 0},
    {"patternProperties", ALWAYS, BR_APPLICATOR, MAP, pattern_properties, OBJECT, 0},
    {"additionalProperties", ALWAYS, BR_APPLICATOR, SCHEMA, one_schema, OF_OBJECT(additional)},
    {"propertyNames", FROM_6, BR_APPLICATOR, SCHEMA, one_schema, OF_OBJECT(names)},
    {"prefixItems", IN_2020, BR_APPLICATOR, LIST, schema_list, OF_ARRAY(prefix)},
    {"items", ALWAYS, BR_APPLICATOR, SCHEMA | LIST, items, OF_ARRAY(rest)},
    {"additionalItems", ALWAYS & ~IN_2020, BR_APPLICATOR, SCHEMA, additional_items, OF_ARRAY(rest)},
    {"contains", FROM_6, BR_APPLICATOR, SCHEMA, one_schema, OF_ARRAY(contains)},
    {"unevaluatedItems", FROM_2019, BR_UNEVALUATED, SCHEMA, one_schema, OF_ARRAY(unevaluated)},
    {"unevaluatedProperties", FROM_2019, BR_UNEVALUATED, SCHEMA, one_schema,
     OF_OBJECT(unevaluated)},
    {"required", ALWAYS, BR_VALIDATION, BR_ALL_TYPES, required, OBJECT, 0},
    {"dependentRequired", FROM_2019, BR_VALIDATION, MAP, dependencies, NODE, LIST},
    {0},
};
