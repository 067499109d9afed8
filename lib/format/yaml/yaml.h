/*
 * YAML 1.2. yaml.c cuts a file into documents, and each is read by itself: yaml_screen.c refuses
 * what libfyaml cannot be trusted with, and yaml_parse.c drives it and words its faults.
 * yaml_graph.c turns the events into a graph, where an alias is only a link, so that a bomb is
 * weighed and never built. yaml_tree.c copies a graph into the value tree, and yaml_scalar.c is the
 * core schema.
 */
#ifndef BR_FORMAT_YAML_YAML_H
#define BR_FORMAT_YAML_YAML_H

#include "base/hash_table.h"
#include "format/reading.h"

struct fy_event;

/**
 * Whether libfyaml may see the `length` bytes at the reading's origin; if not, the findings say
 * why. Sets *lookahead to the most memory that it would take for one line of them.
 */
bool br__yaml_screen(struct br_reading *reading, size_t length, size_t *lookahead);

/** The "|" or ">" of a document that is one block of text, past any anchor and tag; else NULL. */
const char *br__yaml_root_block(const char *document, size_t length);

/** Laid out like a value tree: what a collection holds follows it. */
struct br_yaml_node {
    struct br_value value; /**< A collection's text is as the file has it. */
    uint32_t target;       /**< The node that an alias stands for; else the node itself. */
    uint16_t height;       /**< Levels of collections, with aliases followed. */
    bool is_merge_key, is_open;
    uint64_t weight; /**< The bytes that it takes as a tree, with aliases followed. */
};

struct br_yaml_name {
    const char *text;
    uint64_t scope;
    uint32_t length, node;
};

/** Names, each within a scope. Zero it to start. */
struct br_yaml_names {
    struct br_buf entries;      /* of struct br_yaml_name */
    struct br_hash_table table; /* leads to an index into those */
};

/**
 * Set `reading` and `alias_room`, and zero the rest. Text that differs from the file's goes to the
 * scratch tree.
 */
struct br_yaml_graph {
    struct br_reading *reading;
    struct br_buf storage; /* of the nodes */
    struct br_yaml_names names;
    int64_t alias_room; /**< What aliases may still expand to; negative once they are past it. */
    size_t reached;     /**< Where the last text that gave an event ends. */
    size_t shift;       /**< Turns a position in what libfyaml reads into an offset; may wrap. */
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

/**
 * Builds the graph of the document in the `length` bytes at the reading's origin. Faults go into
 * the findings. The graph stays empty if the text holds no document.
 */
struct br_error *br__yaml_parse(struct br_yaml_graph *graph, size_t length);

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

/** Finds `name`, or adds it with BR_YAML_NO_NODE; its text must then last. NULL: no memory. */
struct br_yaml_name *br__yaml_names_enter(struct br_yaml_names *names, uint64_t scope,
                                          const struct br_value *name);
#define BR_YAML_NO_NODE UINT32_MAX

/** Leaves it empty and ready for use. */
void br__yaml_names_release(struct br_yaml_names *names);

/**
 * Gives a string the type that the core schema sees in its text, and the text that JSON has for
 * that value, null and booleans included.
 */
struct br_error *br__yaml_scalar_resolve(struct br_value *scalar, struct br_arena *strings);

/**
 * Folds the lines of a plain or quoted scalar without escapes, which is still in its file, and
 * undoubles `quote` unless that is 0. False when out of memory.
 */
bool br__yaml_scalar_fold(struct br_value *value, char quote, struct br_arena *strings);

#endif
