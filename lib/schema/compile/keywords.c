/* The keyword table: where each keyword counts, the shape of its value, and what it compiles to. */
#include "schema/compile/compile.h"
#include "schema/strings/ascii.h"
#include "schema/strings/formats.h"
#include "schema/strings/pattern.h"

/* The part of a node that a keyword fills in. */
enum part { NODE, OBJECT, ARRAY, IN_PLACE };

/* One keyword in one schema. */
struct use {
    struct br_compiler *compiler;
    struct br_node *node;
    const struct keyword *keyword;
    const struct br_value *value;
    enum br_draft_version draft;
};

struct keyword {
    const char *name;
    unsigned drafts, vocabulary;
    unsigned types; /* that its value may have */
    bool (*compile)(const struct use *use);
    enum part part;
    size_t detail; /* the offset in that part, or which of several kinds it is */
};

enum {
    BOOLEAN = 1 << BR_BOOLEAN,
    NUMBER = 1 << BR_NUMBER,
    STRING = 1 << BR_STRING,
    LIST = 1 << BR_ARRAY,
    MAP = 1 << BR_OBJECT,
    SCHEMA = MAP | BOOLEAN,
};

#define OLDER_DRAFT "; for an older draft, name it in \"$schema\""

static bool blame(const struct use *use, const struct br_value *at, struct br_error *error) {
    return br__compiler_blame(use->compiler, use->node->resource->file, at, error);
}

static bool refuse(const struct use *use, const struct br_value *at, const char *wanted,
                   const char *hint) {
    return blame(use, at,
                 br_error_new(BR_SCHEMA, "\"%s\" needs %s, found %s%s", use->keyword->name, wanted,
                              br__words_value(at).text, hint));
}

static void *allocate(const struct use *use, size_t size) {
    return br__compiler_alloc(use->compiler, size);
}

/* Gives a part of the node, which is made when first needed. */
static void *part_of(const struct use *use, enum part part) {
    struct br_node *node = use->node;
    switch (part) {
    case OBJECT:
        if (!node->object && (node->object = allocate(use, sizeof *node->object)))
            node->object->size.most = UINT64_MAX;
        return node->object;
    case ARRAY:
        if (!node->array && (node->array = allocate(use, sizeof *node->array)))
            *node->array =
                (struct br_array_rules){.size = {0, UINT64_MAX},
                                        .matches = {1, UINT64_MAX},
                                        .contains_evaluates = use->draft == BR_DRAFT_2020};
        return node->array;
    case IN_PLACE:
        if (!node->in_place)
            node->in_place = allocate(use, sizeof *node->in_place);
        return node->in_place;
    default:
        return node;
    }
}

static void *field_of(const struct use *use) {
    return (char *)part_of(use, use->keyword->part) + use->keyword->detail;
}

static const struct br_value *sibling(const struct use *use, const char *name) {
    return br__value_member(use->node->source, name);
}

static struct br_node *subschema(const struct use *use, const struct br_value *source) {
    return br__compile_node(use->compiler, use->node->resource, source);
}

static bool one_schema(const struct use *use) {
    return (*(struct br_node **)field_of(use) = subschema(use, use->value));
}

static bool unused_schema(const struct use *use) {
    return subschema(use, use->value);
}

static bool definitions(const struct use *use) {
    BR_EACH_KEY (key, use->value)
        if (!subschema(use, key + 1))
            return false;
    return true;
}

static bool compile_each(const struct use *use, struct br_nodes *nodes) {
    if (!(nodes->items = allocate(use, use->value->length * sizeof *nodes->items)))
        return false;
    BR_EACH_ELEMENT (element, use->value)
        if (!(nodes->items[nodes->count++] = subschema(use, element)))
            return false;
    return true;
}

static bool schema_list(const struct use *use) {
    return use->value->length ? compile_each(use, field_of(use))
                              : refuse(use, use->value, "at least one schema", "");
}

static bool items(const struct use *use) {
    if (use->value->type != BR_ARRAY)
        return one_schema(use);
    if (use->draft == BR_DRAFT_2020)
        return refuse(use, use->value, "one schema",
                      " (a list is \"prefixItems\" in 2020-12)" OLDER_DRAFT);
    return compile_each(use, &use->node->array->prefix);
}

static bool additional_items(const struct use *use) {
    const struct br_value *leading = sibling(use, "items");
    return leading && leading->type == BR_ARRAY ? one_schema(use) : unused_schema(use);
}

static bool flag(const struct use *use) {
    *(bool *)field_of(use) = use->value->flags & BR_TRUE;
    return true;
}

static bool count(const struct use *use) {
    struct br_decimal decimal = br__decimal_of(use->value);
    int64_t number;
    if (!decimal.finite || !br__decimal_scale(&decimal, 0, &number) || number < 0)
        return refuse(use, use->value, "an integer from 0 up", "");
    *(uint64_t *)field_of(use) = (uint64_t)number;
    return true;
}

static bool add_type(const struct use *use, const struct br_value *name) {
    const char *end = name->type == BR_STRING ? name->text + name->length : NULL;
    struct br_node *node = use->node;
    if (end && br__ascii_equals(name->text, end, "integer")) {
        if (!(node->types & NUMBER))
            node->integer = use->draft == BR_DRAFT_4 ? BR_WHOLE_SPELLING : BR_WHOLE_VALUE;
        node->types |= NUMBER;
        return true;
    }
    for (unsigned type = 0; end && type <= BR_OBJECT; type++) {
        if (br__ascii_equals(name->text, end, br__words_type_name(type))) {
            node->types |= (uint8_t)(1 << type);
            node->integer = type == BR_NUMBER ? BR_ANY_NUMBER : node->integer;
            return true;
        }
    }
    return refuse(use, name,
                  "\"null\", \"boolean\", \"integer\", \"number\", \"string\", \"array\" or "
                  "\"object\"",
                  name->type == BR_NULL ? " without quotes" : "");
}

static bool types(const struct use *use) {
    use->node->types = 0;
    if (use->value->type != BR_ARRAY)
        return add_type(use, use->value);
    BR_EACH_ELEMENT (name, use->value)
        if (!add_type(use, name))
            return false;
    return use->value->length || refuse(use, use->value, "at least one type", "");
}

/* Compiles `enum`, whose detail is true because its value is a list, and `const`. */
static bool choices(const struct use *use) {
    struct br_choices *set = allocate(use, sizeof *set);
    if (!set)
        return false;
    *set = (struct br_choices){.first = use->value + use->keyword->detail,
                               .end = br__value_next(use->value),
                               .next = use->node->choices};
    use->node->choices = set;
    return br__choices_index(set, &use->compiler->schema->arena) ||
           br__compiler_take(use->compiler, br_error_no_memory());
}

static bool add_number_rule(const struct use *use, enum br_relation relation) {
    struct br_decimal operand = br__decimal_of(use->value);
    if (br__decimal_is_nan(&operand))
        return refuse(use, use->value, "a number", "");
    struct br_number_rule *rule = allocate(use, sizeof *rule);
    if (!rule)
        return false;
    *rule = (struct br_number_rule){relation, operand, use->value, use->node->number.first};
    use->node->number.first = rule;
    return true;
}

static bool bound(const struct use *use) {
    bool is_lower = use->keyword->detail == BR_AT_LEAST;
    const struct br_value *strict =
        sibling(use, is_lower ? "exclusiveMinimum" : "exclusiveMaximum");
    if (strict && strict->type == BR_BOOLEAN && strict->flags & BR_TRUE)
        return add_number_rule(use, is_lower ? BR_ABOVE : BR_BELOW);
    return add_number_rule(use, is_lower ? BR_AT_LEAST : BR_AT_MOST);
}

static bool exclusive_bound(const struct use *use) {
    const struct br_value *value = use->value;
    bool is_lower = use->keyword->detail == BR_ABOVE;
    if (use->draft > BR_DRAFT_4 && value->type == BR_NUMBER)
        return add_number_rule(use, is_lower ? BR_ABOVE : BR_BELOW);
    if (use->draft > BR_DRAFT_4)
        return refuse(use, value, "a number", value->type == BR_BOOLEAN ? OLDER_DRAFT : "");
    return (value->type == BR_BOOLEAN && sibling(use, is_lower ? "minimum" : "maximum")) ||
           refuse(use, value, "true or false in draft 4, and a bound beside it", "");
}

static bool multiple_of(const struct use *use) {
    struct br_decimal divisor = br__decimal_of(use->value);
    if (!divisor.finite || divisor.sign <= 0)
        return refuse(use, use->value, "a number above 0", "");
    if (divisor.count > BR_DIVISOR_DIGITS)
        return blame(use, use->value,
                     br_error_new(BR_UNSUPPORTED, "\"multipleOf\" may have at most %d digits",
                                  BR_DIVISOR_DIGITS));
    return add_number_rule(use, BR_MULTIPLE);
}

static struct br_pattern *pattern_of(const struct use *use, const struct br_value *source) {
    struct br_name *known = br__compiler_name(use->compiler, &use->compiler->schema->patterns,
                                              source->text, source->length);
    if (!known || known->value)
        return known ? known->value : NULL;
    struct br_pattern *pattern = NULL;
    struct br_error *err = br__pattern_new(source, &pattern);
    if (err)
        blame(use, source,
              br_error_wrap(err, "cannot use the pattern %s", br__words_value(source).text));
    return known->value = pattern;
}

static bool pattern(const struct use *use) {
    return (use->node->string.pattern = pattern_of(use, use->value));
}

static bool format(const struct use *use) {
    if (use->compiler->options->no_format_check)
        return true;
    use->node->string.format = br__string_format_named(use->value->text, use->value->length);
    return use->node->string.format ||
           !(use->node->resource->dialect.vocabularies & BR_KNOWN_FORMATS_ONLY) ||
           blame(use, use->value,
                 br_error_new(BR_UNSUPPORTED, "the format %s must be asserted, but is not known",
                              br__words_value(use->value).text));
}

static struct br_name *property_named(const struct use *use, const struct br_value *name) {
    return br__compiler_name(use->compiler, &use->node->object->properties, name->text,
                             name->length);
}

static bool properties(const struct use *use) {
    BR_EACH_KEY (key, use->value) {
        struct br_name *name = property_named(use, key);
        if (!name || !(name->value = subschema(use, key + 1)))
            return false;
    }
    return true;
}

static bool pattern_properties(const struct use *use) {
    struct br_pattern_property **link = &use->node->object->patterns;
    BR_EACH_KEY (key, use->value) {
        struct br_pattern_property *each = *link = allocate(use, sizeof *each);
        if (!each || !(each->pattern = pattern_of(use, key)) ||
            !(each->node = subschema(use, key + 1)))
            return false;
        link = &each->next;
    }
    return true;
}

static bool check_names(const struct use *use, const struct br_value *list) {
    if (list->type != BR_ARRAY)
        return refuse(use, list, "an array of property names", "");
    BR_EACH_ELEMENT (name, list)
        if (name->type != BR_STRING)
            return refuse(use, name, "property names", "");
    return true;
}

static bool required(const struct use *use) {
    if (!check_names(use, use->value))
        return false;
    /* The order of `properties` is the better guess at the order of keys. */
    const struct br_value *declared = sibling(use, "properties");
    if (declared && declared->type == BR_OBJECT)
        BR_EACH_KEY (key, declared)
            if (!property_named(use, key))
                return false;
    struct br_object_rules *rules = use->node->object;
    BR_EACH_ELEMENT (element, use->value) {
        struct br_name *name = property_named(use, element);
        if (!name)
            return false;
        if (!name->bits)
            name->bits = rules->required & BR_OVERFLOW_BIT ? BR_OVERFLOW_BIT : rules->required + 1;
        rules->required |= name->bits;
    }
    return true;
}

/* The detail is the set of types that each member may have. */
static bool dependencies(const struct use *use) {
    BR_EACH_KEY (key, use->value) {
        size_t allowed = use->keyword->detail;
        bool lists_names = allowed == LIST || (allowed & LIST && key[1].type == BR_ARRAY);
        struct br_dependency *on = allocate(use, sizeof *on);
        if (!on || !part_of(use, lists_names ? OBJECT : IN_PLACE))
            return false;
        if (!lists_names)
            on->node = subschema(use, key + 1);
        if (lists_names ? !check_names(use, key + 1) : !on->node)
            return false;
        struct br_dependency **list =
            lists_names ? &use->node->object->dependencies : &use->node->in_place->dependencies;
        *on = (struct br_dependency){.key = key, .names = key + 1, .node = on->node, .next = *list};
        *list = on;
    }
    return true;
}

static bool reference(const struct use *use) {
    struct br_compiler *compiler = use->compiler;
    struct br_reference *pending = allocate(use, sizeof *pending);
    if (!pending)
        return false;
    *pending = (struct br_reference){.kind = (enum br_reference_kind)use->keyword->detail,
                                     .node = use->node,
                                     .text = use->value};
    *(compiler->last_reference ? &compiler->last_reference->next : &compiler->references) = pending;
    compiler->last_reference = pending;
    compiler->references_met++;
    return true;
}

/* The detail is true for `$dynamicAnchor`. */
static bool anchor(const struct use *use) {
    const char *name = use->value->text;
    size_t length = use->value->length, fine = 0;
    while (fine < length && br__ascii_is_alnum_or(name[fine], "-_.:"))
        fine++;
    if (!length || fine < length || !(br__ascii_is_letter(*name) || *name == '_'))
        return refuse(use, use->value, "a plain name that starts with a letter", "");
    struct br_resource *resource = use->node->resource;
    return br__compiler_claim(use->compiler, &resource->anchors, name, length, use->node) &&
           (!use->keyword->detail ||
            br__compiler_claim(use->compiler, &resource->dynamic_anchors, name, length, use->node));
}

static bool recursive_anchor(const struct use *use) {
    struct br_resource *resource = use->node->resource;
    return !(use->value->flags & BR_TRUE) || use->node != resource->root ||
           br__compiler_claim(use->compiler, &resource->dynamic_anchors, "", 0, use->node);
}

enum {
    IN_4 = 1 << BR_DRAFT_4,
    IN_2019 = 1 << BR_DRAFT_2019,
    IN_2020 = 1 << BR_DRAFT_2020,
    FROM_2019 = IN_2019 | IN_2020,
    FROM_7 = FROM_2019 | 1 << BR_DRAFT_7,
    FROM_6 = FROM_7 | 1 << BR_DRAFT_6,
    ALWAYS = FROM_6 | IN_4,
};

#define OF_NODE(field) NODE, offsetof(struct br_node, field)
#define OF_OBJECT(field) OBJECT, offsetof(struct br_object_rules, field)
#define OF_ARRAY(field) ARRAY, offsetof(struct br_array_rules, field)
#define OF_IN_PLACE(field) IN_PLACE, offsetof(struct br_in_place, field)
#define SHAPE_ONLY NULL, NODE, 0

/* 2019-09 replaced `definitions` and `dependencies`, but its metaschemas still allow them. */
static const struct keyword keywords[] = {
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

    {"allOf", ALWAYS, BR_APPLICATOR, LIST, schema_list, OF_IN_PLACE(all)},
    {"anyOf", ALWAYS, BR_APPLICATOR, LIST, schema_list, OF_IN_PLACE(any)},
    {"oneOf", ALWAYS, BR_APPLICATOR, LIST, schema_list, OF_IN_PLACE(one)},
    {"not", ALWAYS, BR_APPLICATOR, SCHEMA, one_schema, OF_IN_PLACE(negated)},
    {"if", FROM_7, BR_APPLICATOR, SCHEMA, one_schema, OF_IN_PLACE(condition)},
    {"then", FROM_7, BR_APPLICATOR, SCHEMA, one_schema, OF_IN_PLACE(then)},
    {"else", FROM_7, BR_APPLICATOR, SCHEMA, one_schema, OF_IN_PLACE(otherwise)},
    {"dependencies", ALWAYS, BR_APPLICATOR, MAP, dependencies, NODE, LIST | SCHEMA},
    {"dependentSchemas", FROM_2019, BR_APPLICATOR, MAP, dependencies, NODE, SCHEMA},
    {"properties", ALWAYS, BR_APPLICATOR, MAP, properties, OBJECT, 0},
    {"patternProperties", ALWAYS, BR_APPLICATOR, MAP, pattern_properties, OBJECT, 0},
    {"additionalProperties", ALWAYS, BR_APPLICATOR, SCHEMA, one_schema, OF_OBJECT(additional)},
    {"propertyNames", FROM_6, BR_APPLICATOR, SCHEMA, one_schema, OF_OBJECT(names)},
    {"prefixItems", IN_2020, BR_APPLICATOR, LIST, schema_list, OF_ARRAY(prefix)},
    {"items", ALWAYS, BR_APPLICATOR, SCHEMA | LIST, items, OF_ARRAY(rest)},
    {"additionalItems", ALWAYS & ~IN_2020, BR_APPLICATOR, SCHEMA, additional_items, OF_ARRAY(rest)},
    {"contains", FROM_6, BR_APPLICATOR, SCHEMA, one_schema, OF_ARRAY(contains)},
    {"unevaluatedItems", FROM_2019, BR_UNEVALUATED, SCHEMA, one_schema, OF_ARRAY(unevaluated)},
    {"unevaluatedProperties", FROM_2019, BR_UNEVALUATED, SCHEMA, one_schema,
     OF_OBJECT(unevaluated)},

    {"type", ALWAYS, BR_VALIDATION, BR_ALL_TYPES, types, NODE, 0},
    {"enum", ALWAYS, BR_VALIDATION, LIST, choices, NODE, true},
    {"const", FROM_6, BR_VALIDATION, BR_ALL_TYPES, choices, NODE, false},
    {"minimum", ALWAYS, BR_VALIDATION, NUMBER, bound, NODE, BR_AT_LEAST},
    {"maximum", ALWAYS, BR_VALIDATION, NUMBER, bound, NODE, BR_AT_MOST},
    {"exclusiveMinimum", ALWAYS, BR_VALIDATION, BR_ALL_TYPES, exclusive_bound, NODE, BR_ABOVE},
    {"exclusiveMaximum", ALWAYS, BR_VALIDATION, BR_ALL_TYPES, exclusive_bound, NODE, BR_BELOW},
    {"multipleOf", ALWAYS, BR_VALIDATION, NUMBER, multiple_of, NODE, 0},
    {"minLength", ALWAYS, BR_VALIDATION, NUMBER, count, OF_NODE(string.length.least)},
    {"maxLength", ALWAYS, BR_VALIDATION, NUMBER, count, OF_NODE(string.length.most)},
    {"pattern", ALWAYS, BR_VALIDATION, STRING, pattern, NODE, 0},
    {"minItems", ALWAYS, BR_VALIDATION, NUMBER, count, OF_ARRAY(size.least)},
    {"maxItems", ALWAYS, BR_VALIDATION, NUMBER, count, OF_ARRAY(size.most)},
    {"minContains", FROM_2019, BR_VALIDATION, NUMBER, count, OF_ARRAY(matches.least)},
    {"maxContains", FROM_2019, BR_VALIDATION, NUMBER, count, OF_ARRAY(matches.most)},
    {"uniqueItems", ALWAYS, BR_VALIDATION, BOOLEAN, flag, OF_ARRAY(unique)},
    {"minProperties", ALWAYS, BR_VALIDATION, NUMBER, count, OF_OBJECT(size.least)},
    {"maxProperties", ALWAYS, BR_VALIDATION, NUMBER, count, OF_OBJECT(size.most)},
    {"required", ALWAYS, BR_VALIDATION, BR_ALL_TYPES, required, OBJECT, 0},
    {"dependentRequired", FROM_2019, BR_VALIDATION, MAP, dependencies, NODE, LIST},
    {"format", ALWAYS, BR_FORMAT, STRING, format, NODE, 0},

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
};

bool br__keywords_open(struct br_compiler *compiler) {
    for (size_t i = 0; i < BR_COUNT(keywords); i++)
        if (!br__compiler_name(compiler, &compiler->keywords, keywords[i].name,
                               strlen(keywords[i].name)))
            return false;
    return true;
}

static bool compile_keyword(const struct use *use) {
    const struct keyword *keyword = use->keyword;
    if (!(keyword->types >> use->value->type & 1))
        return refuse(use, use->value,
                      (keyword->types & SCHEMA) == SCHEMA
                          ? "a schema"
                          : br__words_types(keyword->types, false).text,
                      "");
    return !keyword->compile || (part_of(use, keyword->part) && keyword->compile(use));
}

static const struct keyword *keyword_named(const struct br_compiler *compiler,
                                           const struct br_value *key) {
    const struct br_name *name = br__names_find(&compiler->keywords, key->text, key->length);
    return name ? &keywords[name->index] : NULL;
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
        const struct keyword *keyword = keyword_named(compiler, key);
        if (keyword && keyword->drafts >> dialect.draft & 1 &&
            keyword->vocabulary & dialect.vocabularies &&
            !compile_keyword(&(struct use){compiler, node, keyword, key + 1, dialect.draft}))
            return false;
    }
    return true;
}

enum br_keyword_effect br__keyword_effect(const struct br_compiler *compiler,
                                          const struct br_node *node, const struct br_value *key) {
    const struct keyword *keyword = keyword_named(compiler, key);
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
    if (keyword->compile == format && !br__string_format_named(key[1].text, key[1].length))
        return BR_UNKNOWN_FORMAT;
    return BR_ASSERTS;
}

void br__keywords_consider(struct br_guess *guess) {
    for (size_t i = 0; i < BR_COUNT(keywords); i++)
        br__guess_consider(guess, keywords[i].name, strlen(keywords[i].name));
}
