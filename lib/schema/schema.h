/*
 * JSON Schema, drafts 4 to 2020-12. A schema is compiled once into a graph of nodes (node.h) that
 * every thread shares.
 *
 * compile/ builds the graph, ties its references together, and checks and tunes it.
 * evaluate/ first only answers yes or no. After a no it runs again, and explains each fault.
 * strings/ holds the patterns and the formats, and the rest serves both compiler and evaluator.
 */
#ifndef BR_SCHEMA_SCHEMA_H
#define BR_SCHEMA_SCHEMA_H

#include "format/reading.h"

struct br_schema;

/** All zero is the default. Borrowed only while loading. */
struct br_schema_options {
    const char *const *maps; /**< Each "URI=PATH", for one address or a prefix; the longest wins. */
    size_t map_count;
    bool no_format_check;
    /** For a file without $schema: "4", "6", "7", "2019-09" or "2020-12", which NULL means too. */
    const char *default_draft;
    /** Refuses a schema that asserts nothing by mistake, although the standard allows it. */
    bool must_assert;
    /** Optional. Hears of keywords that have no effect, most likely by mistake. */
    void (*on_notice)(const char *text, void *user);
    void *user;
};

/**
 * Blocks. Reads the schema at `path` and every file that it refers to. An error's text names the
 * file, line and column. You own *out: br__schema_free() it.
 */
struct br_error *br__schema_load(const char *path, const struct br_schema_options *options,
                                 struct br_schema **out);

/** Lasts as long as the schema. Any number of threads may use it, each with 8 MiB of stack. */
const struct br_visitor *br__schema_visitor(const struct br_schema *schema);

/** The path of each file that was read, from index 0; NULL past the last. */
const char *br__schema_file(const struct br_schema *schema, size_t index);

/** Any thread. Accepts NULL. */
void br__schema_free(struct br_schema *schema);

#endif
