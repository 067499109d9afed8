/* The nodes of a TOML document, and the value tree that is made from them. */
#include <xxhash.h>

#include "format/toml/toml.h"

/* A table with no more members than this is quicker to search than to hash. */
enum { FEW_KEYS = 16 };

struct lookup {
    const struct br_toml *toml;
    uint32_t table;
    const struct br_toml_key *key;
};

static uint32_t node_count(const struct br_toml *toml) {
    return (uint32_t)(toml->nodes.length / sizeof(struct br_toml_node));
}

static bool is_same_key(const struct br_toml_key *a, const struct br_toml_key *b) {
    return a->length == b->length && memcmp(a->text, b->text, a->length) == 0;
}

static bool is_wanted_member(uint64_t index, const void *user) {
    const struct lookup *lookup = user;
    const struct br_toml_node *node = br__toml_node(lookup->toml, (uint32_t)index);
    return node->parent == lookup->table && is_same_key(&node->key, lookup->key);
}

static struct br_hash_key hash_key(const struct lookup *lookup) {
    uint64_t hash = XXH3_64bits_withSeed(lookup->key->text, lookup->key->length, lookup->table);
    return (struct br_hash_key){hash, is_wanted_member, lookup};
}

uint32_t br__toml_find(const struct br_toml *toml, uint32_t table, const struct br_toml_key *key) {
    const struct br_toml_node *parent = br__toml_node(toml, table);
    if (parent->value.length > FEW_KEYS) {
        struct lookup lookup = {toml, table, key};
        const uint64_t *found = br__hash_table_find(&toml->keys, hash_key(&lookup));
        return found ? (uint32_t)*found : 0;
    }
    uint32_t member = parent->last_child;
    while (member && !is_same_key(&br__toml_node(toml, member)->key, key))
        member = br__toml_node(toml, member)->previous_sibling;
    return member;
}

/* Enters the newest member of a large table, or all of them if it has just become large. */
static bool hash_members(struct br_toml *toml, uint32_t table) {
    const struct br_toml_node *parent = br__toml_node(toml, table);
    bool enters_all = parent->value.length == FEW_KEYS + 1;
    for (uint32_t member = parent->last_child; member;) {
        const struct br_toml_node *node = br__toml_node(toml, member);
        struct lookup lookup = {toml, table, &node->key};
        if (!br__hash_table_add(&toml->keys, hash_key(&lookup), member))
            return br__toml_no_memory(toml);
        member = enters_all ? node->previous_sibling : 0;
    }
    return true;
}

static bool append(struct br_toml *toml, const struct br_toml_node *node) {
    br__buf_add(&toml->nodes, node, sizeof *node);
    return !toml->nodes.failed || br__toml_no_memory(toml);
}

bool br__toml_add_root(struct br_toml *toml) {
    struct br_toml_node root = {
        .value = {.type = BR_OBJECT, .span = 1}, .depth = 1, .kind = BR_TOML_HEADER_TABLE};
    return append(toml, &root);
}

uint32_t br__toml_add(struct br_toml *toml, uint32_t parent, const struct br_toml_key *key,
                      enum br_toml_kind kind, struct br_value value) {
    uint32_t index = node_count(toml);
    struct br_toml_node *owner = br__toml_node(toml, parent);
    if (owner->depth == BR_MAX_DEPTH && (value.type == BR_ARRAY || value.type == BR_OBJECT)) {
        br__reading_too_deep(toml->reading, value.offset, BR_MAX_DEPTH);
        return 0;
    }
    struct br_toml_node node = {.value = value,
                                .parent = parent,
                                .previous_sibling = owner->last_child,
                                .depth = (uint16_t)(owner->depth + 1),
                                .kind = (uint8_t)kind};
    node.value.span = 1;
    if (key)
        node.key = *key;
    owner->last_child = index;
    bool is_large_table = ++owner->value.length > FEW_KEYS && key;
    if (!append(toml, &node) || (is_large_table && !hash_members(toml, parent)))
        return 0;
    return index;
}

/* A node is always younger than its parent, so one pass backwards sums them all. */
static void sum_spans(struct br_toml *toml) {
    for (uint32_t index = node_count(toml) - 1; index > 0; index--) {
        const struct br_toml_node *node = br__toml_node(toml, index);
        br__toml_node(toml, node->parent)->value.span +=
            node->value.span + (node->key.text != NULL);
    }
}

/* Once a node has been placed, its `last_child` holds the place in the tree for its next child. */
static void place_nodes(struct br_toml *toml, struct br_value *values) {
    values[0] = br__toml_node(toml, 0)->value;
    br__toml_node(toml, 0)->last_child = 1;
    for (uint32_t index = 1; index < node_count(toml); index++) {
        struct br_toml_node *node = br__toml_node(toml, index);
        uint32_t *place = &br__toml_node(toml, node->parent)->last_child;
        if (node->key.text)
            values[(*place)++] = (struct br_value){.text = node->key.text,
                                                   .length = node->key.length,
                                                   .span = 1,
                                                   .offset = node->key.offset,
                                                   .type = BR_STRING};
        values[*place] = node->value;
        node->last_child = *place + 1;
        *place += node->value.span;
    }
}

bool br__toml_build_tree(struct br_toml *toml, struct br_tree *tree) {
    sum_spans(toml);
    uint32_t count = br__toml_node(toml, 0)->value.span;
    if (!br__tree_reserve(tree, count))
        return br__toml_no_memory(toml);
    place_nodes(toml, tree->values);
    tree->count = count;
    return true;
}
