/*
 * YAML 1.2. yaml.c drives libfyaml and words its faults. yaml_graph.c turns the events of one
 * document into a graph, where an alias is only a link, so that a bomb is weighed and never built.
 * yaml_tree.c copies a graph into the value tree, and yaml_scalar.c is the core schema.
 */
#ifndef BR_DATA_YAML_H
#define BR_DATA_YAML_H

#include "data/reading.h"

struct fy_event;

/** Text that libfyaml can be trusted with. */
struct br_yaml_stretch {
    size_t end;       /**< The end of the file, or the byte that is refused. */
    size_t lookahead; /**< The most memory that libfyaml takes for one line of it. */
};

struct br_yaml_stretch br__yaml_stretch_find(const struct br_reading *reading, size_t from);

/** Adds the problem for a stretch that ends before the file does. */
void br__yaml_stretch_refuse(struct br_reading *reading, const struct br_yaml_stretch *stretch);

/** Laid out like a value tree: what a collection holds follows it. */
struct br_yaml_node {
    struct br_value value; /**< A collection's text is as the file has it. */
    uint32_t target;       /**< The node that an alias stands for; else the node itself. */
    uint16_t height;       /**< Levels of collections, with aliases followed. */
    bool is_merge_key, is_open;
    uint64_t weight; /**< The bytes that it takes as a tree, with aliases followed. */
};

/** A hash table of names, each within a scope. Zero it to start. */
struct br_yaml_names {
    struct br_yaml_name {
        const char *text;
        uint64_t scope; /**< 0 in a free slot. */
        uint32_t length, node;
    } * slots;
    size_t count, capacity;
};

/** Set `reading` and zero the rest. Text that differs from the file's goes to the scratch tree. */
struct br_yaml_graph {
    struct br_reading *reading;
    struct br_buf storage; /* of the nodes */
    struct br_yaml_names names;
    uint64_t alias_weight; /**< Of every alias in the file so far. */
    size_t base;           /**< The offset that the parser's marks count from. */
    size_t reached;        /**< Where the last text that gave an event ends. */
    unsigned depth;
    struct br_yaml_level {
        uint32_t node, last_child, children;
    } levels[BR_MAX_DEPTH + 1];
};

static inline struct br_yaml_node *br__yaml_node(const struct br_yaml_graph *graph, size_t index) {
    return (struct br_yaml_node *)(void *)graph->storage.data + index;
}

/** The node itself or, for an alias, the one that it stands for. */
static inline const struct br_yaml_node *br__yaml_follow(const struct br_yaml_graph *graph,
                                                         const struct br_yaml_node *node) {
    return br__yaml_node(graph, node->target);
}

/** Forgets the document before. */
void br__yaml_graph_start(struct br_yaml_graph *graph);

/**
 * Takes a scalar, an alias, or the start or end of a collection. False if the rest of the document
 * cannot be taken; the findings then say why.
 */
bool br__yaml_graph_add(struct br_yaml_graph *graph, struct fy_event *event);

void br__yaml_graph_release(struct br_yaml_graph *graph);

/** Fills the scratch tree from a whole graph that has no problems. */
struct br_error *br__yaml_tree_build(struct br_yaml_graph *graph);

/**
 * Finds `name`, or adds it with BR_YAML_NO_NODE; its text must then last. `scope` is not 0. NULL
 * when out of memory.
 */
struct br_yaml_name *br__yaml_names_enter(struct br_yaml_names *names, uint64_t scope,
                                          const struct br_value *name);
#define BR_YAML_NO_NODE UINT32_MAX

void br__yaml_names_clear(struct br_yaml_names *names);
void br__yaml_names_release(struct br_yaml_names *names);

/**
 * Gives a string the type that the core schema sees in its text, and the text that JSON has for
 * that value, null and booleans included.
 */
struct br_error *br__yaml_scalar_resolve(struct br_value *scalar, struct br_arena *strings);

/** Decodes the text between single quotes, which is still in its file. False: out of memory. */
bool br__yaml_scalar_unquote(struct br_value *value, struct br_arena *strings);

#endif
