/* From a graph to the value tree: aliases are copied, `<<` is merged and keys become text. */
#include "format/yaml/yaml.h"

struct builder {
    struct br_yaml_graph *graph;
    struct br_tree *tree;
};

static bool add_value(struct builder *builder, const struct br_yaml_node *node);

static const struct br_yaml_node *after(const struct br_yaml_node *node) {
    return node + node->value.span;
}

static bool append(struct builder *builder, struct br_value value) {
    if (!br__tree_reserve(builder->tree, 1))
        return false;
    value.span = 1;
    builder->tree->values[builder->tree->count++] = value;
    return true;
}

/* `is_merging` is set in a mapping with a merge, where the first member of each name wins. */
static bool add_member(struct builder *builder, size_t object, const struct br_yaml_node *key,
                       bool is_merging) {
    struct br_value name = br__yaml_follow(builder->graph, key)->value;
    name.type = BR_STRING;
    name.flags = 0;
    name.offset = key->value.offset;
    if (is_merging) {
        struct br_yaml_name *seen = br__yaml_names_enter(&builder->graph->names, object + 1, &name);
        if (!seen || seen->node != BR_YAML_NO_NODE)
            return seen;
        seen->node = key->target;
    }
    builder->tree->values[object].length++;
    return append(builder, name) && add_value(builder, after(key));
}

static const struct br_yaml_node *merged_by(const struct builder *builder,
                                            const struct br_yaml_node *mapping) {
    for (const struct br_yaml_node *key = mapping + 1; key < after(mapping);
         key = after(after(key)))
        if (key->is_merge_key)
            return br__yaml_follow(builder->graph, after(key));
    return NULL;
}

/* `source` is a mapping or, under `<<`, a list of them. */
static bool add_members(struct builder *builder, size_t object, const struct br_yaml_node *source,
                        bool is_merging) {
    if (source->value.type == BR_ARRAY) {
        for (const struct br_yaml_node *item = source + 1; item < after(source); item = after(item))
            if (!add_members(builder, object, br__yaml_follow(builder->graph, item), true))
                return false;
        return true;
    }
    const struct br_yaml_node *merged = merged_by(builder, source);
    for (const struct br_yaml_node *key = source + 1; key < after(source); key = after(after(key)))
        if (!key->is_merge_key && !add_member(builder, object, key, is_merging || merged))
            return false;
    return !merged || add_members(builder, object, merged, true);
}

static bool add_elements(struct builder *builder, size_t array, const struct br_yaml_node *list) {
    for (const struct br_yaml_node *item = list + 1; item < after(list); item = after(item)) {
        builder->tree->values[array].length++;
        if (!add_value(builder, item))
            return false;
    }
    return true;
}

static bool add_value(struct builder *builder, const struct br_yaml_node *node) {
    const struct br_yaml_node *source = br__yaml_follow(builder->graph, node);
    struct br_value value = source->value;
    value.offset = node->value.offset;
    if (value.type != BR_STRING && value.type != BR_NUMBER) {
        value.text = NULL;
        value.length = 0;
    }
    size_t index = builder->tree->count;
    if (!append(builder, value) ||
        (value.type == BR_ARRAY && !add_elements(builder, index, source)) ||
        (value.type == BR_OBJECT && !add_members(builder, index, source, false)))
        return false;
    builder->tree->values[index].span = (uint32_t)(builder->tree->count - index);
    return true;
}

struct br_error *br__yaml_tree_build(struct br_yaml_graph *graph) {
    struct br_reading *reading = graph->reading;
    const struct br_yaml_node *root = br__yaml_node(graph, 0);
    size_t cost = (size_t)reading->window.offset + reading->window.length + graph->storage.length +
                  (size_t)root->weight;
    struct br_error *err = br__loan_raise(&reading->loan, cost, reading->worker);
    if (err)
        return err;
    br__yaml_names_release(&graph->names);
    struct builder builder = {graph, &reading->scratch->tree};
    return add_value(&builder, root) ? NULL : br_error_no_memory();
}
