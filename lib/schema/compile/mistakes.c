/*
 * JSON Schema ignores whatever it does not know, so a mistyped keyword lets bad data pass. A schema
 * that checks nothing at all for such a reason is refused. A lesser mistake gets a notice.
 */
#include <inttypes.h>

#include "schema/compile/compile.h"
#include "schema/strings/formats.h"

enum { MOST_NOTICES = 5, MOST_EDITS = 2 };

/* Other tools define these, so they are not typos, although each is close to a name of ours. */
static const char *const foreign_names[] = {"example", "id", "comment", "url"};

/* Files that people take for a JSON Schema, by a key of their root. */
static const struct {
    const char *key, *advice;
} lookalikes[] = {
    {"fields", "this looks like a Table Schema or an Avro schema, not a JSON Schema"},
    {"openapi", "to use a part of an OpenAPI document, write a schema such as "
                "{\"$ref\": \"FILE#/components/schemas/NAME\"}"},
    {"swagger", "to use a part of an OpenAPI document, write a schema such as "
                "{\"$ref\": \"FILE#/definitions/NAME\"}"},
};

static bool is_foreign(const struct br_value *name) {
    for (size_t i = 0; i < BR_COUNT(foreign_names); i++)
        if (br__value_is_text(name, foreign_names[i]))
            return true;
    return false;
}

static bool describe_typo(struct br_buf *out, const char *kind, const struct br_value *name,
                          void (*consider_all)(struct br_guess *guess)) {
    struct br_guess guess = br__guess_at(name->text, name->length);
    consider_all(&guess);
    if (guess.distance > MOST_EDITS || is_foreign(name))
        return false;
    br__buf_printf(out, "%s is not a %s; did you mean \"%s\"?", br__words_value(name).text, kind,
                   guess.nearest);
    return true;
}

/* Says why `key` has no effect, if its author is likely to expect one. */
static bool describe_mistake(const struct br_compiler *compiler, const struct br_node *node,
                             const struct br_value *key, struct br_buf *out) {
    const char *draft = br__dialect_draft_name(node->resource->dialect.draft);
    switch (br__keyword_effect(compiler, node, key)) {
    case BR_UNKNOWN_KEYWORD:
        return describe_typo(out, "keyword", key, br__keywords_consider);
    case BR_OF_ANOTHER_DRAFT:
        br__buf_printf(out, "%s has no effect in draft %s; \"$schema\" names the draft",
                       br__words_value(key).text, draft);
        return true;
    case BR_HIDDEN_BY_REF:
        /* Many schemas repeat the type of the target there, which does no harm. */
        if (br__value_is_text(key, "type"))
            return false;
        br__buf_printf(out, "%s has no effect beside \"$ref\" in draft %s; put both in \"allOf\"",
                       br__words_value(key).text, draft);
        return true;
    case BR_UNKNOWN_FORMAT:
        return !compiler->options->no_format_check &&
               describe_typo(out, "known format", key + 1, br__string_formats_consider);
    default:
        return false;
    }
}

static size_t count_keys(const struct br_compiler *compiler, const struct br_node *node,
                         enum br_keyword_effect effect) {
    size_t count = 0;
    BR_EACH_KEY (key, node->source)
        count += br__keyword_effect(compiler, node, key) == effect;
    return count;
}

/* Gives the key that best explains why `node` asserts nothing, or NULL if that looks intended. */
static const struct br_value *explain_emptiness(const struct br_compiler *compiler,
                                                const struct br_node *node, struct br_buf *out) {
    for (size_t i = 0; i < BR_COUNT(lookalikes); i++) {
        const struct br_value *value = br__value_member(node->source, lookalikes[i].key);
        if (value) {
            br__buf_add_text(out, lookalikes[i].advice);
            return value - 1;
        }
    }
    BR_EACH_KEY (key, node->source)
        if (describe_mistake(compiler, node, key, out))
            return key;
    BR_EACH_KEY (key, node->source) {
        enum br_keyword_effect effect = br__keyword_effect(compiler, node, key);
        if (effect == BR_UNKNOWN_KEYWORD)
            br__buf_printf(out, "%s is not a JSON Schema keyword", br__words_value(key).text);
        else if (effect == BR_DEFINES)
            br__buf_printf(out,
                           "it only has definitions; name one, as in \"$ref\": \"#/%.*s/NAME\"",
                           (int)key->length, key->text);
        else
            continue;
        return key;
    }
    return NULL;
}

static bool refuse_if_empty(struct br_compiler *compiler, const struct br_node *node) {
    /* A schema that only refers to another asserts what that one does. A loop is refused later. */
    for (size_t hops = 0; hops < compiler->schema->node_count; hops++) {
        if (!node->in_place || !node->in_place->ref || count_keys(compiler, node, BR_ASSERTS) != 1)
            break;
        node = node->in_place->ref;
    }
    if (node->source->type != BR_OBJECT || count_keys(compiler, node, BR_ASSERTS))
        return true;
    br__buf_clear(&compiler->text);
    const struct br_value *key = explain_emptiness(compiler, node, &compiler->text);
    if (!key)
        return true;
    return br__compiler_blame(compiler, node->resource->file, key,
                              br_error_new(BR_SCHEMA, "this schema would pass everything: %s",
                                           br__buf_text(&compiler->text)));
}

static void notify(struct br_compiler *compiler, struct br_buf *notice) {
    if (br__compiler_take(compiler, br__buf_error(notice)))
        compiler->options->on_notice(br__buf_text(notice), compiler->options->user);
    br__buf_release(notice);
}

/* `count` is the number of mistakes so far. */
static void notify_of_node(struct br_compiler *compiler, const struct br_node *node,
                           size_t *count) {
    const struct br_schema_file *file = node->resource->file;
    BR_EACH_KEY (key, node->source) {
        br__buf_clear(&compiler->text);
        if (!describe_mistake(compiler, node, key, &compiler->text) || ++*count > MOST_NOTICES)
            continue;
        struct br_position at = br__document_position(&file->document, key);
        struct br_buf notice = {0};
        br__buf_printf(&notice, "%s:%" PRIu64 ":%" PRIu64 ": ", file->path, at.line, at.column);
        br__buf_add_buf(&notice, &compiler->text);
        notify(compiler, &notice);
    }
}

static void notify_of_file(struct br_compiler *compiler, const struct br_schema_file *file) {
    size_t count = 0;
    for (size_t i = 0; i < file->document.root->span; i++)
        if (file->nodes[i])
            notify_of_node(compiler, file->nodes[i], &count);
    if (count > MOST_NOTICES) {
        struct br_buf notice = {0};
        br__buf_printf(&notice, "%s: and %zu more with no effect", file->path,
                       count - MOST_NOTICES);
        notify(compiler, &notice);
    }
}

bool br__mistakes_find(struct br_compiler *compiler) {
    if (compiler->options->must_assert && !refuse_if_empty(compiler, compiler->schema->root))
        return false;
    if (compiler->options->on_notice)
        for (const struct br_schema_file *file = compiler->schema->files; file; file = file->next)
            notify_of_file(compiler, file);
    return !compiler->error;
}
