/* The keywords that limit a value by itself: its type, range, size, pattern and format. */
#include "base/ascii.h"
#include "schema/compile/keywords.h"
#include "schema/strings/formats.h"

static bool flag(const struct br_keyword_use *use) {
    *(bool *)br__keyword_field(use) = use->value->flags & BR_TRUE;
    return true;
}

static bool count(const struct br_keyword_use *use) {
    struct br_decimal decimal = br__decimal_of(use->value);
    int64_t number;
    if (!decimal.finite || !br__decimal_scale(&decimal, 0, &number) || number < 0)
        return br__keyword_refuse(use, use->value, "an integer from 0 up", "");
    *(uint64_t *)br__keyword_field(use) = (uint64_t)number;
    return true;
}

static bool add_type(const struct br_keyword_use *use, const struct br_value *name) {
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
    return br__keyword_refuse(
        use, name,
        "\"null\", \"boolean\", \"integer\", \"number\", \"string\", \"array\" or "
        "\"object\"",
        name->type == BR_NULL ? " without quotes" : "");
}

static bool types(const struct br_keyword_use *use) {
    use->node->types = 0;
    if (use->value->type != BR_ARRAY)
        return add_type(use, use->value);
    BR_EACH_ELEMENT (name, use->value)
        if (!add_type(use, name))
            return false;
    return use->value->length || br__keyword_refuse(use, use->value, "at least one type", "");
}

/* Compiles `enum`, whose detail is true because its value is a list, and `const`. */
static bool choices(const struct br_keyword_use *use) {
    struct br_choices *set = br__compiler_alloc(use->compiler, sizeof *set);
    if (!set)
        return false;
    *set = (struct br_choices){.first = use->value + use->keyword->detail,
                               .end = br__value_next(use->value),
                               .next = use->node->choices};
    use->node->choices = set;
    return br__choices_index(set, &use->compiler->schema->arena) ||
           br__compiler_take(use->compiler, br_error_no_memory());
}

static bool add_number_rule(const struct br_keyword_use *use, enum br_relation relation) {
    struct br_decimal operand = br__decimal_of(use->value);
    if (br__decimal_is_nan(&operand))
        return br__keyword_refuse(use, use->value, "a number", "");
    struct br_number_rule *rule = br__compiler_alloc(use->compiler, sizeof *rule);
    if (!rule)
        return false;
    *rule = (struct br_number_rule){relation, operand, use->value, use->node->number.first};
    use->node->number.first = rule;
    return true;
}

static bool bound(const struct br_keyword_use *use) {
    bool is_lower = use->keyword->detail == BR_AT_LEAST;
    const struct br_value *strict =
        br__value_member(use->node->source, is_lower ? "exclusiveMinimum" : "exclusiveMaximum");
    if (strict && strict->type == BR_BOOLEAN && strict->flags & BR_TRUE)
        return add_number_rule(use, is_lower ? BR_ABOVE : BR_BELOW);
    return add_number_rule(use, is_lower ? BR_AT_LEAST : BR_AT_MOST);
}

static bool exclusive_bound(const struct br_keyword_use *use) {
    const struct br_value *value = use->value;
    bool is_lower = use->keyword->detail == BR_ABOVE;
    if (use->draft > BR_DRAFT_4 && value->type == BR_NUMBER)
        return add_number_rule(use, is_lower ? BR_ABOVE : BR_BELOW);
    if (use->draft > BR_DRAFT_4)
        return br__keyword_refuse(use, value, "a number",
                                  value->type == BR_BOOLEAN ? OLDER_DRAFT : "");
    return (value->type == BR_BOOLEAN &&
            br__value_member(use->node->source, is_lower ? "minimum" : "maximum")) ||
           br__keyword_refuse(use, value, "true or false in draft 4, and a bound beside it", "");
}

static bool multiple_of(const struct br_keyword_use *use) {
    struct br_decimal divisor = br__decimal_of(use->value);
    if (!divisor.finite || divisor.sign <= 0)
        return br__keyword_refuse(use, use->value, "a number above 0", "");
    if (divisor.count > BR_DIVISOR_DIGITS)
        return br__keyword_blame(use, use->value,
                                 br_error_new(BR_UNSUPPORTED,
                                              "\"multipleOf\" may have at most %d digits",
                                              BR_DIVISOR_DIGITS));
    return add_number_rule(use, BR_MULTIPLE);
}

static bool pattern(const struct br_keyword_use *use) {
    return (use->node->string.pattern = br__keyword_pattern(use, use->value));
}

static bool format(const struct br_keyword_use *use) {
    if (use->compiler->options->no_format_check)
        return true;
    struct br_node *node = use->node;
    node->string.format = br__string_format_named(use->value->text, use->value->length);
    if (node->string.format || !(node->resource->dialect.vocabularies & BR_KNOWN_FORMATS_ONLY))
        return true;
    return br__keyword_blame(use, use->value,
                             br_error_new(BR_UNSUPPORTED,
                                          "the format %s must be asserted, but is not known",
                                          br__words_value(use->value).text));
}

const struct br_keyword br__value_keywords[] = {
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
    {"format", ALWAYS, BR_FORMAT, STRING, format, NODE, 0},
    {0},
};
