/* The grammar of TOML: keys, headers, arrays and inline tables. */
#include "format/toml/toml.h"

#include "format/format.h"

enum { NODE_COST = 10 }; /* text, nodes and tree together, in sizes of the text, for usual files */

static bool read_value(struct br_toml *toml, uint32_t parent, const struct br_toml_key *key);

/* Takes `wanted` and the blanks after it, if it is next. */
static bool take(struct br_toml *toml, char wanted) {
    if (*toml->at != wanted)
        return false;
    toml->at = br__toml_skip_blanks(toml->at + 1);
    return true;
}

/* Passes blanks, comments and line ends. */
static bool skip_space(struct br_toml *toml) {
    for (;;) {
        toml->at = br__toml_skip_blanks(toml->at);
        if (*toml->at == '#' && !br__toml_skip_comment(toml))
            return false;
        size_t line_end = br__toml_line_end(toml->at);
        if (!line_end)
            return true;
        toml->at += line_end;
    }
}

static bool is_in_bare_key(char byte) {
    return br__ascii_is_alnum(byte) || byte == '_' || byte == '-';
}

/* Takes one part of a key, and the blanks after it. */
static bool read_key(struct br_toml *toml, struct br_toml_key *key) {
    const char *start = toml->at, *p = start;
    *key = (struct br_toml_key){.text = start, .offset = br__toml_offset(toml, start)};
    if (*p == '"' || *p == '\'') {
        struct br_value string = {0};
        if (p[1] == *p && p[2] == *p)
            return br__toml_fail(toml, p, "a key cannot be in three quotes");
        if (!br__toml_read_string(toml, &string))
            return false;
        key->text = string.text;
        key->length = string.length;
        p = toml->at;
    } else {
        while (is_in_bare_key(*p))
            p++;
        key->length = (uint32_t)(p - start);
    }
    toml->at = br__toml_skip_blanks(p);
    return p > start || br__toml_expected(toml, "a key");
}

/* Adds a table or an array of tables, which stands where its key does. */
static uint32_t add_named(struct br_toml *toml, uint32_t table, const struct br_toml_key *key,
                          enum br_toml_kind kind) {
    struct br_value value = {.type = kind == BR_TOML_ARRAY_OF_TABLES ? BR_ARRAY : BR_OBJECT,
                             .offset = key->offset};
    return br__toml_add(toml, table, key, kind, value);
}

/* Defines the table that `key` names. One that was only implied so far now stands here. */
static uint32_t define_table(struct br_toml *toml, uint32_t table, const struct br_toml_key *key,
                             enum br_toml_kind kind) {
    uint32_t found = br__toml_find(toml, table, key);
    if (!found)
        return add_named(toml, table, key, kind);
    struct br_toml_node *node = br__toml_node(toml, found);
    if (node->kind == BR_TOML_DOTTED_TABLE && kind == BR_TOML_DOTTED_TABLE)
        return found;
    if (node->kind != BR_TOML_IMPLIED_TABLE)
        return br__toml_conflict(toml, key, found);
    node->kind = (uint8_t)kind;
    node->value.offset = node->key.offset = key->offset;
    return found;
}

static bool read_pair(struct br_toml *toml, uint32_t table) {
    struct br_toml_key key;
    if (!read_key(toml, &key))
        return false;
    while (take(toml, '.')) {
        table = define_table(toml, table, &key, BR_TOML_DOTTED_TABLE);
        if (!table || !read_key(toml, &key))
            return false;
    }
    if (!take(toml, '='))
        return br__toml_expected(toml, "'=' after the key");
    uint32_t earlier = br__toml_find(toml, table, &key);
    return earlier ? br__toml_conflict(toml, &key, earlier) : read_value(toml, table, &key);
}

/* Reads an array or an inline table, from its opening bracket. */
static bool read_members(struct br_toml *toml, uint32_t container) {
    const char *opening = toml->at++;
    bool is_array = *opening == '[', wants_comma = false;
    while (skip_space(toml)) {
        if (take(toml, is_array ? ']' : '}'))
            return true;
        if (toml->at == toml->end)
            return br__toml_never_closed(toml, opening, is_array ? "an array" : "an inline table");
        if (wants_comma) {
            if (!take(toml, ','))
                return br__toml_expected(toml, is_array ? "',' or ']'" : "',' or '}'");
        } else if (!(is_array ? read_value(toml, container, NULL) : read_pair(toml, container))) {
            return false;
        }
        wants_comma = !wants_comma;
    }
    return false;
}

static bool read_value(struct br_toml *toml, uint32_t parent, const struct br_toml_key *key) {
    char first = *toml->at;
    struct br_value value = {.offset = br__toml_offset(toml, toml->at)};
    if (first == '[' || first == '{') {
        value.type = first == '[' ? BR_ARRAY : BR_OBJECT;
        uint32_t container = br__toml_add(toml, parent, key, BR_TOML_VALUE, value);
        return container && read_members(toml, container);
    }
    bool is_string = first == '"' || first == '\'';
    if (!(is_string ? br__toml_read_string(toml, &value) : br__toml_read_scalar(toml, &value)))
        return false;
    /* An element can conflict with nothing, so a plain check need not keep it. */
    if (!key && !toml->reading->visitor)
        return true;
    return br__toml_add(toml, parent, key, BR_TOML_VALUE, value);
}

/* The table that a header passes through. Of an array of tables, that is the newest. */
static uint32_t enter_table(struct br_toml *toml, uint32_t table, const struct br_toml_key *key) {
    uint32_t found = br__toml_find(toml, table, key);
    if (!found)
        return add_named(toml, table, key, BR_TOML_IMPLIED_TABLE);
    const struct br_toml_node *node = br__toml_node(toml, found);
    if (node->kind == BR_TOML_VALUE)
        return br__toml_conflict(toml, key, found);
    return node->kind == BR_TOML_ARRAY_OF_TABLES ? node->last_child : found;
}

static uint32_t append_table(struct br_toml *toml, uint32_t table, const struct br_toml_key *key) {
    uint32_t array = br__toml_find(toml, table, key);
    if (array && br__toml_node(toml, array)->kind != BR_TOML_ARRAY_OF_TABLES)
        return br__toml_conflict(toml, key, array);
    if (!array)
        array = add_named(toml, table, key, BR_TOML_ARRAY_OF_TABLES);
    if (!array)
        return 0;
    struct br_value value = {.type = BR_OBJECT, .offset = key->offset};
    return br__toml_add(toml, array, NULL, BR_TOML_HEADER_TABLE, value);
}

/* Returns the table that the pairs below belong to. */
static uint32_t read_header(struct br_toml *toml) {
    bool is_array = toml->at[1] == '[';
    size_t brackets = is_array ? 2 : 1;
    toml->at = br__toml_skip_blanks(toml->at + brackets);
    uint32_t table = 0;
    struct br_toml_key key;
    if (!read_key(toml, &key))
        return 0;
    while (take(toml, '.')) {
        table = enter_table(toml, table, &key);
        if (!table || !read_key(toml, &key))
            return 0;
    }
    for (size_t i = 0; i < brackets; i++, toml->at++)
        if (*toml->at != ']')
            return br__toml_expected(toml, is_array ? "']]' after the name" : "']' after the name");
    if (is_array)
        return append_table(toml, table, &key);
    return define_table(toml, table, &key, BR_TOML_HEADER_TABLE);
}

static bool read_lines(struct br_toml *toml) {
    uint32_t table = 0;
    while (skip_space(toml)) {
        if (toml->at == toml->end)
            return true;
        if (*toml->at == '[') {
            table = read_header(toml);
            if (!table)
                return false;
        } else if (!read_pair(toml, table)) {
            return false;
        }
        toml->at = br__toml_skip_blanks(toml->at);
        if (!br__toml_line_end(toml->at) && *toml->at != '#' && toml->at != toml->end)
            return br__toml_expected(toml, "the end of the line");
    }
    return false;
}

static struct br_error *read_toml(struct br_reading *reading) {
    struct br_error *err = br__reading_hold_whole(reading, NODE_COST);
    if (err)
        return err;
    struct br_tree *tree = &reading->scratch->tree;
    br__tree_clear(tree);
    struct br_toml toml = {.reading = reading,
                           .at = reading->origin,
                           .end = reading->origin + reading->window.length,
                           .strings = &tree->strings};
    bool is_good = br__toml_add_root(&toml) && read_lines(&toml);
    br__hash_table_release(&toml.keys);
    bool has_tree = is_good && reading->visitor && br__toml_build_tree(&toml, tree);
    br__buf_release(&toml.nodes);
    if (has_tree)
        reading->visitor->visit(reading->visitor, reading, tree->values);
    return NULL;
}

const struct br_format br__toml_format = {
    .name = "toml",
    .extensions = {".toml"},
    .media_types = {"application/toml", "/toml", "/x-toml"},
    .read = read_toml,
    .is_utf8 = true,
    .demands_utf8 = true,
    .has_values = true,
    .is_document = true,
};
