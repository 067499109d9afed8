/* Finds and compiles each keyword of a schema. Those for references and annotations are here. */
#include "schema/compile/keywords.h"

#include "base/ascii.h"
#include "schema/strings/formats.h"
#include "schema/strings/pattern.h"

bool br__keyword_blame(const struct br_keyword_use *use, const struct br_value *at,
                       struct br_error *error) {
    return br__compiler_blame(use->compiler, use->node->resource->file, at, error);
}

bool br__keyword_refuse(const struct br_keyword_use *use, const struct br_value *at,
                        const char *wanted, const char *hint) {
    return br__keyword_blame(use, at,
                             br_error_new(BR_SCHEMA, "\"%s\" needs %s, found %s%s",
                                          use->keyword->name, wanted, br__words_value(at).text,
                                          hint));
}

void *br__keyword_part(const struct br_keyword_use *use, enum br_node_part part) {
    struct br_node *node = use->node;
    switch (part) {
    case OBJECT:
        if (!node->object &&
            (node->object = br__compiler_alloc(use->compiler, sizeof *node->object)))
            node->object->size.most = UINT64_MAX;
        return node->object;
    case ARRAY:
        if (!node->array && (node->array = br__compiler_alloc(use->compiler, sizeof *node->array)))
            *node->array =
                (struct br_array_rules){.size = {0, UINT64_MAX},
                                        .matches = {1, UINT64_MAX},
                                        .contains_evaluates = use->draft == BR_DRAFT_2020};
        return node->array;
    case IN_PLACE:
        if (!node->in_place)
            node->in_place = br__compiler_alloc(use->compiler, sizeof *node->in_place);
        return node->in_place;
    default:
        return node;
    }
}

void *br__keyword_field(const struct br_keyword_use *use) {
    return (char *)br__keyword_part(use, use->keyword->part) + use->keyword->detail;
}

struct br_pattern *br__keyword_pattern(const struct br_keyword_use *use,
                                       const struct br_value *source) {
    struct br_name *known = br__compiler_name(use->compiler, &use->compiler->schema->patterns,
                                              source->text, source->length);
    if (!known || known->value)
        return known ? known->value : NULL;
    struct br_pattern *pattern = NULL;
    struct br_error *err = br__pattern_new(source, &pattern);
    if (err)
        br__keyword_blame(
            use, source,
            br_error_wrap(err, "cannot use the pattern %s", br__words_value(source).text));
    return known->value = pattern;
}

static bool unused_schema(const struct br_keyword_use *use) {
    return br__compile_node(use->compiler, use->node->resource, use->value);
}

static bool definitions(const struct br_keyword_use *use) {
    BR_EACH_KEY (key, use->value)
        if (!br__compile_node(use->compiler, use->node->resource, key + 1))
            return false;
    return true;
}

static bool reference(const struct br_keyword_use *use) {
    struct br_compiler *compiler = use->compiler;
    struct br_reference *pending = br__compiler_alloc(use->compiler, sizeof *pending);
    if (!pending)
        return false;
    *pending = (struct br_reference){.kind = (enum br_reference_kind)use->keyword->detail,
                                     .node = use->node,
                                     .text = use->value};
    if (compiler->last_reference)
        compiler->last_reference->next = pending;
    else
        compiler->references = pending;
    compiler->last_reference = pending;
    compiler->references_met++;
    return true;
}

/* The detail is true for `$dynamicAnchor`. */
static bool anchor(const struct br_keyword_use *use) {
    const char *name = use->value->text;
    size_t length = use->value->length, fine = 0;
    while (fine < length && br__ascii_is_alnum_or(name[fine], "-_.:"))
        fine++;
    if (!length || fine < length || !(br__ascii_is_letter(*name) || *name == '_'))
        return br__keyword_refuse(use, use->value, "a plain name that starts with a letter", "");
    struct br_resource *resource = use->node->resource;
    return br__compiler_claim(use->compiler, &resource->anchors, name, length, use->node) &&
           (!use->keyword->detail ||
            br__compiler_claim(use->compiler, &resource->dynamic_anchors, name, length, use->node));
}

static bool recursive_anchor(const struct br_keyword_use *use) {
    struct br_resource *resource = use->node->resource;
    return !(use->value->flags & BR_TRUE) || use->node != resource->root ||
           br__compiler_claim(use->compiler, &resource->dynamic_anchors, "", 0, use->node);
}

#define SHAPE_ONLY NULL, NODE, 0

/* 2019-09 replaced `definitions`, but its metaschemas still allow it. */
static const struct br_keyword core_keywords[] = {
    {"$schema", ALWAYS, BR_CORE, STRING, SHAPE_ONLY},
    {"$vocabulary", FROM_2019, BR_CORE, MAP, SHAPE_ONLY},
    {"id", IN_4, BR_CORE, STRING, SHAPE_ONLY},
    {"$id", FROM_6, BR_CORE, STRING, SHAPE_ONLY},
    {"$comment", FROM_7, BR_CORE, STRING, SHAPE_ONLY},
    {"$anchor", FROM_2019, BR_CORE, STRING, anchor, NODE, false},
    {"$dynamicAnchor", IN_2020, BR_CORE, STRING, anchor, NODE, true},
    {"$recursiveAnchor", IN_2019, BR_CORE, BOOLEAN, recursive_anchor, NODE, 0},
    {"$ref", ALWAYS, BR_CORE, STRING, reference, IN_PLACE, BR_PLAIN_REFERENCE},
    {"$dynamicRef", IN_2020, BR_CORE, STRING, reference, IN_PLACE, BR_DYNAMIC_REFERENCE},
    {"$recursiveRef", IN_2019, BR_CORE, STRING, reference, IN_PLACE, BR_RECURSIVE_REFERENCE},
    {"$defs", FROM_2019, BR_CORE, MAP, definitions, NODE, 0},
    {"definitions", ALWAYS, BR_CORE, MAP, definitions, NODE, 0},

    {"title", ALWAYS, BR_ANNOTATION, STRING, SHAPE_ONLY},
    {"description", ALWAYS, BR_ANNOTATION, STRING, SHAPE_ONLY},
    {"default", ALWAYS, BR_ANNOTATION, BR_ALL_TYPES, SHAPE_ONLY},
    {"examples", FROM_6, BR_ANNOTATION, LIST, SHAPE_ONLY},
    {"readOnly", FROM_7, BR_ANNOTATION, BOOLEAN, SHAPE_ONLY},
    {"writeOnly", FROM_7, BR_ANNOTATION, BOOLEAN, SHAPE_ONLY},
    {"deprecated", FROM_2019, BR_ANNOTATION, BOOLEAN, SHAPE_ONLY},
    {"contentEncoding", FROM_7, BR_ANNOTATION, STRING, SHAPE_ONLY},
    {"contentMediaType", FROM_7, BR_ANNOTATION, STRING, SHAPE_ONLY},
    {"contentSchema", FROM_2019, BR_ANNOTATION, SCHEMA, unused_schema, NODE, 0},
    {0},
};

static const struct br_keyword *const tables[] = {core_keywords, br__structure_keywords,
                                                  br__value_keywords};

bool br__keywords_open(struct br_compiler *compiler) {
    for (size_t i = 0; i < BR_COUNT(tables); i++) {
        for (const struct br_keyword *keyword = tables[i]; keyword->name; keyword++) {
            struct br_name *name = br__compiler_name(compiler, &compiler->keywords, keyword->name,
                                                     strlen(keyword->name));
            if (!name)
                return false;
            name->value = (void *)keyword;
        }
    }
    return true;
}

static bool compile_keyword(const struct br_keyword_use *use) {
    const struct br_keyword *keyword = use->keyword;
    if (keyword->types >> use->value->type & 1)
        return !keyword->compile || (br__keyword_part(use, keyword->part) && keyword->compile(use));
    if ((keyword->types & SCHEMA) == SCHEMA)
        return br__keyword_refuse(use, use->value, "a schema", "");
    return br__keyword_refuse(use, use->value, br__words_types(keyword->types, false).text, "");
}

static const struct br_keyword *keyword_named(const struct br_compiler *compiler,
                                              const struct br_value *key) {
    const struct br_name *name = br__names_find(&compiler->keywords, key->text, key->length);
    return name ? name->value : NULL;
}

/* Up to draft 7, `$ref` hides the keywords beside it. Definitions there can still be named. */
static bool has_only_core(const struct br_node *node) {
    return node->resource->dialect.draft <= BR_DRAFT_7 && br__value_member(node->source, "$ref");
}

bool br__keywords_compile(struct br_compiler *compiler, struct br_node *node) {
    struct br_dialect dialect = node->resource->dialect;
    if (has_only_core(node))
        dialect.vocabularies = BR_CORE;
    BR_EACH_KEY (key, node->source) {
        const struct br_keyword *keyword = keyword_named(compiler, key);
        if (keyword && keyword->drafts >> dialect.draft & 1 &&
            keyword->vocabulary & dialect.vocabularies &&
            !compile_keyword(
                &(struct br_keyword_use){compiler, node, keyword, key + 1, dialect.draft}))
            return false;
    }
    return true;
}

enum br_keyword_effect br__keyword_effect(const struct br_compiler *compiler,
                                          const struct br_node *node, const struct br_value *key) {
    const struct br_keyword *keyword = keyword_named(compiler, key);
    struct br_dialect dialect = node->resource->dialect;
    if (!keyword)
        return BR_UNKNOWN_KEYWORD;
    if (keyword->compile == definitions)
        return BR_DEFINES;
    bool can_assert =
        keyword->compile == reference || keyword->vocabulary & ~(unsigned)(BR_CORE | BR_ANNOTATION);
    if (!can_assert || !(keyword->vocabulary & dialect.vocabularies))
        return BR_HARMLESS;
    if (!(keyword->drafts >> dialect.draft & 1))
        return BR_OF_ANOTHER_DRAFT;
    if (keyword->vocabulary != BR_CORE && has_only_core(node))
        return BR_HIDDEN_BY_REF;
    if (keyword->vocabulary == BR_FORMAT && !br__string_format_named(key[1].text, key[1].length))
        return BR_UNKNOWN_FORMAT;
    return BR_ASSERTS;
}

void br__keywords_consider(struct br_guess *guess) {
    for (size_t i = 0; i < BR_COUNT(tables); i++)
        for (const struct br_keyword *keyword = tables[i]; keyword->name; keyword++)
            br__guess_consider(guess, keyword->name, strlen(keyword->name));
}
