/*
 * TOML 1.1. A table can gain members anywhere in a file, so the value tree cannot be written as the
 * text goes by. toml.c follows the grammar and adds nodes, each of which knows its parent;
 * toml_nodes.c finds them by key, and lays them out as a value tree at the end. The first fault
 * ends the reading. Nothing tests for the end of the text: the zero after it fits no rule.
 */
#ifndef BR_FORMAT_TOML_TOML_H
#define BR_FORMAT_TOML_TOML_H

#include "base/ascii.h"
#include "base/hash_table.h"
#include "base/text.h"
#include "format/reading.h"

/** How a node came to be, which decides what may still be added to it. */
enum br_toml_kind {
    BR_TOML_VALUE,          /**< Written after "=" or in an array, and closed for good. */
    BR_TOML_IMPLIED_TABLE,  /**< The "a" of [a.b], which may still get a header of its own. */
    BR_TOML_HEADER_TABLE,   /**< The "b" of [a.b], or the root. */
    BR_TOML_DOTTED_TABLE,   /**< The "a" of a.b = 1. */
    BR_TOML_ARRAY_OF_TABLES /**< The "a" of [[a]]. */
};

/** One part of a dotted key, decoded. */
struct br_toml_key {
    const char *text;
    uint32_t length, offset;
};

/** Nodes are named by their index. The root is 0, and so 0 is nobody's child. */
struct br_toml_node {
    struct br_value value;
    struct br_toml_key key; /**< Its text is NULL in an array. */
    uint32_t parent, last_child, previous_sibling;
    uint16_t depth;
    uint8_t kind;
};

/** Whatever returns false or 0 for a fault has added it to the reading's findings. */
struct br_toml {
    struct br_reading *reading;
    const char *at, *end;
    struct br_arena *strings; /**< For text that differs from the file's. */
    struct br_buf nodes;
    struct br_hash_table keys; /**< Leads to the members of large tables. */
};

static inline struct br_toml_node *br__toml_node(const struct br_toml *toml, uint32_t index) {
    return (struct br_toml_node *)(void *)toml->nodes.data + index;
}

static inline uint32_t br__toml_offset(const struct br_toml *toml, const char *at) {
    return (uint32_t)(at - toml->reading->origin);
}

/** The length of the line end at `at`, or 0. */
static inline size_t br__toml_line_end(const char *at) {
    if (*at == '\n')
        return 1;
    return at[0] == '\r' && at[1] == '\n' ? 2 : 0;
}

static inline const char *br__toml_skip_blanks(const char *at) {
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

/* toml_nodes.c */

bool br__toml_add_root(struct br_toml *toml);

/** Adds a member to a table or, with no `key`, an element to an array. Nodes may move. */
uint32_t br__toml_add(struct br_toml *toml, uint32_t parent, const struct br_toml_key *key,
                      enum br_toml_kind kind, struct br_value value);

/** The member of `table` that has `key`, or 0. */
uint32_t br__toml_find(const struct br_toml *toml, uint32_t table, const struct br_toml_key *key);

/** Fills `tree`, after which the nodes are of no more use. */
bool br__toml_build_tree(struct br_toml *toml, struct br_tree *tree);

/* toml_string.c and toml_scalar.c. Each takes what stands at `at`, and moves past it. */

bool br__toml_read_string(struct br_toml *toml, struct br_value *value);

/** A boolean, a number, or a date or time, which becomes a string as RFC 3339 writes it. */
bool br__toml_read_scalar(struct br_toml *toml, struct br_value *value);

/** Stops at the line end. */
bool br__toml_skip_comment(struct br_toml *toml);

/* toml_fault.c. Each returns false. */

BR_PRINTF(3, 4) bool br__toml_fail(struct br_toml *toml, const char *at, const char *format, ...);
bool br__toml_no_memory(struct br_toml *toml);

/** Says that `wanted` should stand at `at`, and what does. */
bool br__toml_expected(struct br_toml *toml, const char *wanted);

/** For the control character or stray byte at `at`, in a `place` such as "a comment". */
bool br__toml_bad_character(struct br_toml *toml, const char *at, const char *place);

/** For a string, array or inline table that starts at `opening` and runs to the end of the file. */
bool br__toml_never_closed(struct br_toml *toml, const char *opening, const char *what);

/** For a `key` that names `node`, which cannot be defined again or added to in this way. */
bool br__toml_conflict(struct br_toml *toml, const struct br_toml_key *key, uint32_t node);

#endif
