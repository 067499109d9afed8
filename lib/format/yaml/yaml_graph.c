/* From events to a graph, with the checks that libfyaml's event parser leaves to its caller. */
#include <inttypes.h>
#include <libfyaml.h>

#include "base/text.h"
#include "format/yaml/yaml.h"

#define CORE_TAG "tag:yaml.org,2002:"

enum {
    ANCHOR_SCOPE = 1,
    FEW_KEYS = 16, /* which are compared one by one, since that is quicker than the table */
    MOST_BLANK_LINES = 1000,
};

static bool out_of_memory(struct br_yaml_graph *graph) {
    br__findings_add(&graph->reading->findings, br_error_no_memory());
    return false;
}

static uint32_t node_count(const struct br_yaml_graph *graph) {
    return (uint32_t)(graph->storage.length / sizeof(struct br_yaml_node));
}

/* libfyaml frees a token's text with its event, so text that is not in the file is copied. */
static bool keep_text(struct br_yaml_graph *graph, struct fy_token *token, struct br_value *into) {
    const struct br_reading *reading = graph->reading;
    size_t length = 0;
    const char *text = token ? fy_token_get_text(token, &length) : "";
    if (text && !length)
        text = "";
    else if (text && (uintptr_t)text - (uintptr_t)reading->origin >= reading->window.length)
        text = br__arena_copy(&reading->scratch->tree.strings, text, length);
    into->text = text;
    into->length = (uint32_t)length;
    return text || out_of_memory(graph);
}

/* Where the event's text starts, its quote or asterisk included. */
static uint32_t locate(struct br_yaml_graph *graph, struct fy_event *event) {
    struct fy_token *token = fy_event_get_token(event);
    const struct fy_mark *start = token ? fy_token_start_mark(token) : NULL;
    const struct fy_mark *end = token ? fy_token_end_mark(token) : NULL;
    if (!start || !end || fy_token_get_type(token) == FYTT_BLOCK_END)
        return (uint32_t)graph->reached;
    enum fy_node_style style = fy_event_get_node_style(event);
    bool quoted = style == FYNS_SINGLE_QUOTED || style == FYNS_DOUBLE_QUOTED;
    graph->reached = BR_MAX(graph->reached, end->input_pos + graph->shift + quoted);
    return (uint32_t)(start->input_pos + graph->shift - (quoted || event->type == FYET_ALIAS));
}

static struct br_yaml_name *enter(struct br_yaml_graph *graph, uint64_t scope,
                                  const struct br_value *name) {
    struct br_yaml_name *entry = br__yaml_names_enter(&graph->names, scope, name);
    if (!entry)
        out_of_memory(graph);
    return entry;
}

static struct br_yaml_name *enter_anchor(struct br_yaml_graph *graph, struct fy_token *anchor) {
    struct br_value name;
    return keep_text(graph, anchor, &name) ? enter(graph, ANCHOR_SCOPE, &name) : NULL;
}

static const struct br_value *value_at(const struct br_yaml_graph *graph, uint32_t index) {
    return &br__yaml_follow(graph, br__yaml_node(graph, index))->value;
}

static uint32_t next_key(const struct br_yaml_graph *graph, uint32_t key) {
    uint32_t value = key + br__yaml_node(graph, key)->value.span;
    return value + br__yaml_node(graph, value)->value.span;
}

static bool is_same_key(const struct br_value *a, const struct br_value *b) {
    return a->length == b->length && a->type == b->type && memcmp(a->text, b->text, a->length) == 0;
}

/* The mapping's first key that equals its newest, `index`. BR_YAML_NO_NODE when out of memory. */
static uint32_t first_key_like(struct br_yaml_graph *graph, const struct br_yaml_level *mapping,
                               uint32_t index) {
    uint32_t at = mapping->node + 1, earlier = mapping->children / 2;
    if (earlier < FEW_KEYS) {
        while (at < index && !is_same_key(value_at(graph, at), value_at(graph, index)))
            at = next_key(graph, at);
        return at;
    }
    for (at = earlier == FEW_KEYS ? at : index;; at = next_key(graph, at)) {
        const struct br_value *key = value_at(graph, at);
        struct br_yaml_name *name =
            enter(graph, (uint64_t)(mapping->node + 1) << 8 | key->type, key);
        if (!name)
            return BR_YAML_NO_NODE;
        name->node = BR_MIN(name->node, at);
        if (at == index)
            return name->node;
    }
}

static bool check_key(struct br_yaml_graph *graph, const struct br_yaml_level *mapping,
                      uint32_t index) {
    uint32_t earlier = first_key_like(graph, mapping, index);
    if (earlier >= index)
        return earlier == index;
    const struct br_yaml_node *node = br__yaml_node(graph, index);
    const struct br_value *key = value_at(graph, index);
    struct br_reading *reading = graph->reading;
    size_t first = br__yaml_node(graph, earlier)->value.offset;
    br__reading_problem(reading, node->value.offset, BR_SYNTAX, NULL,
                        "key '%s' is repeated; it is first on line %" PRIu64 "%s",
                        br__text_excerpt(key->text, key->length).text,
                        br__reading_line_at(reading, first),
                        node->is_merge_key ? "; to merge several, write <<: [*a, *b]" : "");
    return true;
}

static bool is_mergeable(const struct br_yaml_graph *graph, const struct br_yaml_node *node) {
    node = br__yaml_follow(graph, node);
    if (node->value.type != BR_ARRAY)
        return node->value.type == BR_OBJECT;
    for (const struct br_yaml_node *item = node + 1; item < node + node->value.span;
         item += item->value.span)
        if (br__yaml_follow(graph, item)->value.type != BR_OBJECT)
            return false;
    return true;
}

/* Hands a finished node to the collection that holds it. */
static bool finish(struct br_yaml_graph *graph, uint32_t index) {
    if (!graph->depth)
        return true;
    struct br_yaml_level *level = &graph->levels[graph->depth];
    struct br_yaml_node *parent = br__yaml_node(graph, level->node);
    const struct br_yaml_node *node = br__yaml_node(graph, index);
    const struct br_yaml_node *before = br__yaml_node(graph, level->last_child);
    parent->weight += node->weight;
    parent->height = (uint16_t)BR_MAX(parent->height, node->height + 1);
    level->last_child = index;
    if (parent->value.type != BR_OBJECT)
        return true;
    if (level->children++ % 2 == 0)
        return check_key(graph, level, index);
    if (before->is_merge_key && !is_mergeable(graph, node))
        br__reading_problem(graph->reading, node->value.offset, BR_SYNTAX, NULL,
                            "'<<' merges only a mapping or a list of mappings");
    return true;
}

/* The tags that call for another type than text. */
static const struct typed_tag {
    const char *name;
    enum br_type type;
    unsigned flags;
} typed_tags[] = {{CORE_TAG "null", BR_NULL, 0},
                  {CORE_TAG "bool", BR_BOOLEAN, 0},
                  {CORE_TAG "int", BR_NUMBER, BR_DIGITS_ONLY},
                  {CORE_TAG "float", BR_NUMBER, 0}};

static const struct typed_tag *find_typed_tag(const char *tag) {
    for (size_t i = 0; tag && i < BR_COUNT(typed_tags); i++)
        if (strcmp(tag, typed_tags[i].name) == 0)
            return &typed_tags[i];
    return NULL;
}

/* Gives `value` the type that its text shows, which must be that of `tag` unless that is NULL. */
static bool resolve(struct br_reading *reading, struct br_value *value,
                    const struct typed_tag *tag) {
    const struct br_value written = *value;
    struct br_error *err = br__yaml_scalar_resolve(value, &reading->scratch->tree.strings);
    if (err)
        br__reading_place(reading, written.offset, err);
    else if (tag && (value->type != tag->type || tag->flags & ~(unsigned)value->flags))
        br__reading_problem(reading, written.offset, BR_SYNTAX, NULL, "'%s' is not a valid !!%s",
                            br__text_excerpt(written.text, written.length).text,
                            tag->name + strlen(CORE_TAG));
    return !err;
}

static bool apply_tag(struct br_yaml_graph *graph, struct br_yaml_node *node,
                      struct fy_event *event) {
    const char *tag = event->scalar.tag ? fy_token_get_text0(event->scalar.tag) : NULL;
    if (event->scalar.tag && !tag)
        return out_of_memory(graph);
    bool is_plain = !tag && fy_token_scalar_style(event->scalar.value) == FYSS_PLAIN;
    node->is_merge_key = node->value.length == 2 && br__value_is_text(&node->value, "<<") &&
                         (is_plain || (tag && strcmp(tag, CORE_TAG "merge") == 0));
    const struct typed_tag *typed = find_typed_tag(tag);
    if (!is_plain && !typed)
        return true;
    return resolve(graph->reading, &node->value, typed);
}

static bool has_too_many_blank_lines(const struct br_value *written) {
    size_t breaks = 0;
    for (const char *p = written->text; p < written->text + written->length; p++) {
        breaks =
            (unsigned char)*p > ' ' ? 0 : breaks + (*p == '\n' || (*p == '\r' && p[1] != '\n'));
        if (breaks > MOST_BLANK_LINES + 1)
            return true;
    }
    return false;
}

/*
 * libfyaml 0.7 decodes only blocks and escapes for us. It is slow, garbles two doubled quotes in a
 * row, and takes quadratic time on blank lines.
 */
static bool keep_scalar(struct br_yaml_graph *graph, struct fy_token *token,
                        struct br_value *into) {
    const struct fy_mark *start = token ? fy_token_start_mark(token) : NULL;
    if (!start)
        return keep_text(graph, token, into);
    struct br_reading *reading = graph->reading;
    enum fy_scalar_style style = fy_token_scalar_style(token);
    into->text = reading->origin + (start->input_pos + graph->shift);
    into->length = (uint32_t)(fy_token_end_mark(token)->input_pos - start->input_pos);
    if (style == FYSS_PLAIN || style == FYSS_SINGLE_QUOTED ||
        (style == FYSS_DOUBLE_QUOTED && !memchr(into->text, '\\', into->length)))
        return br__yaml_scalar_fold(into, style == FYSS_SINGLE_QUOTED ? '\'' : 0,
                                    &reading->scratch->tree.strings) ||
               out_of_memory(graph);
    if (into->length > MOST_BLANK_LINES && has_too_many_blank_lines(into)) {
        br__reading_problem(reading, into->offset, BR_TOO_LARGE, NULL,
                            "this text has more blank lines in a row than the limit of %d",
                            MOST_BLANK_LINES);
        return false;
    }
    if (!keep_text(graph, token, into))
        return false;
    /* It gives a zero byte for an empty block at the end of its input. */
    if (style != FYSS_DOUBLE_QUOTED && into->length == 1 && !*into->text)
        into->length = 0;
    return true;
}

static bool read_scalar(struct br_yaml_graph *graph, struct br_yaml_node *node,
                        struct fy_event *event) {
    node->value.type = BR_STRING;
    if (!keep_scalar(graph, event->scalar.value, &node->value))
        return false;
    node->weight += node->value.length;
    return apply_tag(graph, node, event);
}

static bool read_alias(struct br_yaml_graph *graph, struct br_yaml_node *node,
                       struct fy_event *event) {
    struct br_reading *reading = graph->reading;
    const struct br_yaml_name *anchor = enter_anchor(graph, event->alias.anchor);
    if (!anchor)
        return false;
    size_t offset = node->value.offset;
    const struct br_yaml_node *target =
        anchor->node == BR_YAML_NO_NODE ? NULL : br__yaml_node(graph, anchor->node);
    if (!target) {
        br__reading_problem(reading, offset, BR_SYNTAX, NULL,
                            "alias '*%s' has no anchor before it in this document",
                            br__text_excerpt(anchor->text, anchor->length).text);
        return false;
    }
    if (target->is_open) {
        br__reading_problem(reading, offset, BR_TOO_LARGE, NULL,
                            "alias '*%s' is inside its own anchor, so it expands without end",
                            br__text_excerpt(anchor->text, anchor->length).text);
        return false;
    }
    node->target = anchor->node;
    node->weight = target->weight;
    node->height = target->height;
    if (graph->depth + node->height > BR_MAX_DEPTH) {
        br__reading_too_deep(reading, offset, BR_MAX_DEPTH);
        return false;
    }
    graph->alias_room -= (int64_t)node->weight;
    if (graph->alias_room < 0)
        br__reading_too_long(reading, offset, "what the aliases expand to",
                             br__reading_document_limit(reading));
    return graph->alias_room >= 0;
}

static bool open_collection(struct br_yaml_graph *graph, struct br_yaml_node *node,
                            enum br_type type) {
    if (graph->depth == BR_MAX_DEPTH) {
        br__reading_too_deep(graph->reading, node->value.offset, BR_MAX_DEPTH);
        return false;
    }
    node->value.type = (uint8_t)type;
    node->value.text = graph->reading->origin + node->value.offset;
    node->is_open = true;
    node->height = 1;
    graph->levels[++graph->depth] = (struct br_yaml_level){.node = node->target};
    return true;
}

static bool close_collection(struct br_yaml_graph *graph) {
    uint32_t index = graph->levels[graph->depth--].node;
    struct br_yaml_node *node = br__yaml_node(graph, index);
    node->value.span = node_count(graph) - index;
    node->value.length = (uint32_t)graph->reached - node->value.offset;
    node->is_open = false;
    return finish(graph, index);
}

static bool read_node(struct br_yaml_graph *graph, struct br_yaml_node *node,
                      struct fy_event *event) {
    if (event->type == FYET_ALIAS)
        return read_alias(graph, node, event);
    struct fy_token *anchor = fy_event_get_anchor_token(event);
    if (anchor) {
        struct br_yaml_name *name = enter_anchor(graph, anchor);
        if (!name)
            return false;
        name->node = node->target;
    }
    if (event->type == FYET_SCALAR)
        return read_scalar(graph, node, event);
    return open_collection(graph, node, event->type == FYET_MAPPING_START ? BR_OBJECT : BR_ARRAY);
}

bool br__yaml_graph_add(struct br_yaml_graph *graph, struct fy_event *event) {
    uint32_t offset = locate(graph, event), index = node_count(graph);
    if (event->type == FYET_MAPPING_END || event->type == FYET_SEQUENCE_END)
        return close_collection(graph);
    struct br_yaml_node node = {
        .value = {.span = 1, .offset = offset}, .target = index, .weight = sizeof(struct br_value)};
    if (!read_node(graph, &node, event))
        return false;
    br__buf_add(&graph->storage, &node, sizeof node);
    if (graph->storage.failed)
        return out_of_memory(graph);
    return node.is_open || finish(graph, index);
}

void br__yaml_graph_start(struct br_yaml_graph *graph) {
    br__tree_clear(&graph->reading->scratch->tree);
    br__buf_clear(&graph->storage);
    br__yaml_names_release(&graph->names);
    graph->reached = graph->depth = 0;
}

void br__yaml_graph_release(struct br_yaml_graph *graph) {
    br__buf_release(&graph->storage);
    br__yaml_names_release(&graph->names);
}
