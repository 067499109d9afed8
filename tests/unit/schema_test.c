#include <inttypes.h>

#include "base/path.h"
#include "format/document.h"
#include "schema/schema.h"
#include "support/test.h"

/* The tables write JSON with single quotes, which become double ones. */
static char *requoted(const char *text) {
    char *copy = text_of("%s", text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

static void write_json(const char *path, const char *text) {
    remove(path);
    write_file(path, requoted(text));
}

static struct br_schema *load(const char *text) {
    write_json("schema.json", text);
    struct br_schema *schema;
    assert_ok(br__schema_load("schema.json", &(struct br_schema_options){0}, &schema));
    return schema;
}

/* One line for each problem: "line:column code pointer: message". Frees the schema. */
static char *problems_in(struct br_schema *schema, const char *path) {
    struct br_document document;
    assert_ok(br__document_load(&document, path));
    struct br_scratch scratch = {0};
    struct br_reading reading = {
        .scratch = &scratch, .origin = document.text, .position = BR_POSITION_START};
    const struct br_visitor *visitor = br__schema_visitor(schema);
    visitor->visit(visitor, &reading, document.root);
    char *lines = text_of("%s", "");
    for (size_t i = 0; i < BR_MIN(reading.findings.problem_count, BR_KEPT_PROBLEMS); i++) {
        const struct br_error *problem = reading.findings.problems[i];
        lines = text_of("%s%s%" PRIu64 ":%" PRIu64 " %s %s: %s", lines, i ? "\n" : "",
                        problem->line, problem->column, br_code_name(problem->code),
                        problem->pointer, problem->message);
    }
    if (reading.findings.problem_count > BR_KEPT_PROBLEMS)
        lines = text_of("%s\n%" PRIu64 " in all", lines, reading.findings.problem_count);
    br__findings_release(&reading.findings);
    br__scratch_release(&scratch);
    br__document_release(&document);
    br__schema_free(schema);
    return lines;
}

static char *problems(const char *schema, const char *data) {
    write_json("data.json", data);
    return problems_in(load(schema), "data.json");
}

static char *refusal_of(const char *path, struct br_schema_options options) {
    struct br_schema *schema;
    struct br_error *err = br__schema_load(path, &options, &schema);
    ck_assert_msg(err && !schema, "%s was accepted", path);
    char *text = br_error_text(err), *copy = text_of("%s", text);
    free(text);
    br_error_free(err);
    return copy;
}

/* In `piece`, '@' stands for the count so far, and '+' for one more. */
static char *repeated(const char *piece, size_t count) {
    struct br_buf text = {0};
    for (size_t i = 0; i < count; i++) {
        for (const char *at = piece; *at; at++) {
            if (*at == '@' || *at == '+')
                br__buf_add_number(&text, i + (*at == '+'));
            else
                br__buf_add_char(&text, *at);
        }
    }
    char *copy = test_copy(text.data, text.length);
    br__buf_release(&text);
    return copy;
}

static char *nested(const char *open, const char *core, const char *close, size_t depth) {
    return text_of("%s%s%s", repeated(open, depth), core, repeated(close, depth));
}

#define DRAFT_4 "'$schema': 'http://json-schema.org/draft-04/schema#'"
#define SHAPES                                                                                     \
    "{'oneOf': [{'properties': {'kind': {'const': 'circle'}, 'r': {}}, 'required': ['r']},"        \
    " {'properties': {'kind': {'const': 'box'}}, 'required': ['w', 'h']}, {'type': 'string'}]}"

static const struct {
    const char *schema, *data, *problems;
} messages[] = {
    {"{'properties': {'a/b~': {'items': {'type': ['integer', 'null']}}}}", "{'a/b~': [1,\n 1.5]}",
     "2:2 schema /a~1b~0/1: expected an integer or null, found 1.5"},
    {"{'type': 'object', 'anyOf': [false]}", "'x'", "1:1 schema : expected an object, found 'x'"},
    {"{'enum': ['open', 'closed', [1, {'a': 2}]]}", "'Closd'",
     "1:1 schema : expected 'open', 'closed' or [1, {'a': 2}], found 'Closd'; did you mean "
     "'closed'?"},
    {"{'enum': [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]}", "0",
     "1:1 schema : expected 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 or 2 more, found 0"},
    {"{'multipleOf': 0.01, 'exclusiveMaximum': 1e2}", "100.001",
     "1:1 schema : expected less than 1e2, found 100.001\n"
     "1:1 schema : expected a multiple of 0.01, found 100.001"},
    {"{" DRAFT_4 ", 'minimum': 0, 'exclusiveMinimum': true}", "0",
     "1:1 schema : expected more than 0, found 0"},
    {"{'minLength': 3, 'pattern': '^[0-9]+$', 'format': 'date'}", "'\xc3\xa9\xc3\xa9'",
     "1:1 schema : expected at least 3 characters, found 2 in '\xc3\xa9\xc3\xa9'\n"
     "1:1 schema : expected a match for the pattern '^[0-9]+$', found '\xc3\xa9\xc3\xa9'\n"
     "1:1 schema : expected the format date (such as 2024-01-31), found '\xc3\xa9\xc3\xa9'"},
    {"{'uniqueItems': true, 'maxItems': 1}", "[0, {'a': 1, 'b': 2}, {'b': 2.0, 'a': 1}]",
     "1:1 schema : expected at most 1 item, found 3\n"
     "1:23 schema /2: expected unique items, found {'b': 2.0, 'a': 1} again; the first is item 1"},
    {"{'prefixItems': [{}], 'items': false, 'contains': {'const': 3}}", "[1, 2]",
     "1:5 schema /1: expected no further item, found 2\n"
     "1:1 schema : expected at least 1 item that fits 'contains', found 0"},
    {"{'properties': {'quantity': {}}, 'required': ['quantity'], 'additionalProperties': false}",
     "{'quantiy': 1}",
     "1:2 schema /quantiy: property 'quantiy' is not allowed; did you mean 'quantity'?\n"
     "1:1 schema : required property 'quantity' is missing; found 'quantiy'"},
    {"{'allOf': [{'properties': {'name': {'type': 'string'}}}], 'unevaluatedProperties': false}",
     "{'name': 1, 'nmae': 2}",
     "1:10 schema /name: expected a string, found 1\n"
     "1:13 schema /nmae: property 'nmae' is not allowed; did you mean 'name'?"},
    {"{'properties': {'old': false}, 'propertyNames': {'maxLength': 3}}", "{'old': 1, 'long': 2}",
     "1:9 schema /old: property 'old' is not allowed\n"
     "1:12 schema /long: in a property name, expected at most 3 characters, found 4 in 'long'"},
    {"{'dependentRequired': {'card': ['cvc']}, 'not': {'required': ['card', 'iban']}}",
     "{'card': 1, 'iban': 2}",
     "1:1 schema : property 'cvc' is missing, which 'card' requires\n"
     "1:1 schema : the properties ['card', 'iban'] are not allowed together"},
    {"{'if': {'minimum': 5}, 'then': {'not': {'const': 7}}}", "7",
     "1:1 schema : expected anything but what the schema under 'not' describes, found 7"},
    {"{'oneOf': [{'minimum': 0}, false, {'maximum': 9}]}", "5",
     "1:1 schema : expected exactly one branch of oneOf to fit, found that 1 and 3 do"},
    {"{'anyOf': [{'type': 'integer'}, {'type': 'array'}]}", "'x'",
     "1:1 schema : expected an integer or an array, found 'x'"},
    {"{'oneOf': [{'const': 'a'}, {'enum': ['b', 'c']}]}", "'d'",
     "1:1 schema : expected 'a', 'b' or 'c', found 'd'"},
    {"{'anyOf': [{'type': 'string'}, {'type': 'array', 'items': {'type': 'string'}}]}", "['a', 2]",
     "1:7 schema /1: expected a string, found 2"},
    {"{'anyOf': [{'required': ['run']}, {'required': ['uses']}]}", "{}",
     "1:1 schema : one of the properties 'run' or 'uses' is required"},
    {"{'anyOf': [{'const': 1}, {'enum': [2, 9], 'maximum': 5}]}", "9.0",
     "1:1 schema : expected at most 5, found 9.0 (closest branch of anyOf: 2 of 2)"},
    {SHAPES, "{'kind': 'box', 'r': 1}",
     "1:1 schema : required property 'w' is missing (closest branch of oneOf: 2 of 3)\n"
     "1:1 schema : required property 'h' is missing (closest branch of oneOf: 2 of 3)"},
    {SHAPES, "{'kind': 'bxo', 'w': 1}",
     "1:10 schema /kind: expected 'circle' or 'box', found 'bxo'; did you mean 'box'?"},
    {"{'anyOf': [{'properties': {'v': {'enum': [1, 2]}, 'a': {}}},"
     " {'properties': {'v': {'enum': [2, 3]}}}], 'unevaluatedProperties': false}",
     "{'a': 0, 'v': [1]}", "1:15 schema /v: expected 1, 2 or 3, found [1]"},
    {"{'oneOf': [{'properties': {'v': {'enum': [1, 2]}}},"
     " {'properties': {'v': {'enum': [3, 4]}}, 'required': ['a']}]}",
     "{'v': 4}", "1:1 schema : required property 'a' is missing (closest branch of oneOf: 2 of 2)"},
    {"{'anyOf': [{'required': ['x']}, {'additionalProperties': {'type': 'null'}}]}",
     "{'a': 1, 'b': 2}",
     "1:7 schema /a: expected null, found 1 (closest branch of anyOf: 2 of 2)\n"
     "1:15 schema /b: expected null, found 2 (closest branch of anyOf: 2 of 2)"},
    {"true", "[{'qty': 1}, {'qty': 1,\n'n': 2,\n'q\\u0074y': 3}]",
     "3:1 schema /1/qty: key 'qty' is repeated in one object; the first is 2 lines up"},
    {"{'allOf': [{'properties': {'a': {}, 'b': {}}}, {'properties': {'a': {}, 'b': {}}}]}",
     "{'a': 1, 'b': {'c': 1, 'c': 2}}", "1:24 schema /b/c: key 'c' is repeated in one object"},
    {"{'properties': {'a': {}, 'b': {}}}", "{'a': 1, 'a': 2}",
     "1:10 schema /a: key 'a' is repeated in one object"},
    {"{'not': {'required': ['a']}}", "{'': 1, '': 2}",
     "1:9 schema /: key '' is repeated in one object"},
};

START_TEST(a_problem_says_where_and_what) {
    ck_assert_str_eq(problems(messages[_i].schema, messages[_i].data),
                     requoted(messages[_i].problems));
}
END_TEST

START_TEST(problems_past_the_kept_ones_are_counted) {
    assert_contains(problems("{'items': {'anyOf': [{'minimum': 5}, {'multipleOf': 2}]}}",
                             text_of("[%s1]", repeated("1, 2, ", 49))),
                    "\n50 in all");
}
END_TEST

static const struct {
    const char *schema, *refusal;
} refusals[] = {
    {"{\n 'minimum': '3'}", "schema.json:2:13: 'minimum' needs a number, found '3'"},
    {"{'a': 1,}", "schema.json:1:8: trailing comma"},
    {"[]", "1:1: a schema must be an object, true or false, found []"},
    {"{'properties': {'a': 'string'}}", "1:22: a schema must be an object, true or false"},
    {"{'type': ['string', 'int']}", "1:21: 'type' needs 'null', 'boolean', 'integer'"},
    {"{'type': []}", "at least one type"},
    {"{'required': true}", "'required' needs an array of property names, found true"},
    {"{'dependentRequired': {'a': [1]}}", "1:30: 'dependentRequired' needs property names"},
    {"{'minLength': -1}", "an integer from 0 up"},
    {"{'maxItems': 1.5}", "an integer from 0 up"},
    {"{'multipleOf': 0}", "a number above 0"},
    {"{'anyOf': []}", "at least one schema"},
    {"{'items': [{}]}", "a list is 'prefixItems' in 2020-12"},
    {"{'exclusiveMinimum': true}", "for an older draft, name it in '$schema'"},
    {"{" DRAFT_4 ", 'exclusiveMinimum': true}", "and a bound beside it"},
    {"{'$anchor': '1'}", "a plain name"},
    {"{'$id': 'a#b'}", "cannot have a fragment"},
    {"{'$defs': {'unused': {'not': 3}}}", "1:30: 'not' needs a schema, found 3"},
    {"{'type': 'string', 'type': 'null'}", "1:20: key 'type' is repeated"},
    {"{'pattern': '(a'}", "1:13: cannot use the pattern '(a'"},
    {"{'patternProperties': {'(?<=a+)b': {}}}", "1:24: cannot use the pattern"},
    {"{'$schema': 'http://json-schema.org/draft-03/schema#'}", "is not draft 4, 6, 7"},
    {"{'$schema': 'schema.json'}", "never leads to a known draft"},
    {"{'$ref': '#/$defs/a'}", "1:10: cannot resolve '#/$defs/a'"},
    {"{'$ref': '#/allOf/1', 'allOf': [{}]}", "has no '1' there"},
    {"{'$ref': '#a'}", "no such anchor"},
    {"{'$ref': 'other.json'}", "there is no file"},
    {"{'$ref': 'https://example.org/a.json#/b'}", "https://example.org/a.json=PATH"},
    {"{'$ref': '#a', '$defs': {'x': {'$anchor': 'a'}, 'y': {'$anchor': 'a'}}}", "two schemas"},
    {"{'$ref': '#'}", "back to itself"},
    {"{'$defs': {'a': {'anyOf': [true, {'not': {'$ref': '#/$defs/a'}}]}}}", "back to itself"},
    {"{'$dynamicAnchor': 'a', 'dependentSchemas': {'x': {'$dynamicRef': '#a'}}}", "back to itself"},
};

START_TEST(a_bad_schema_is_refused_at_its_own_line) {
    write_json("schema.json", refusals[_i].schema);
    const char *refusal = refusal_of("schema.json", (struct br_schema_options){0});
    assert_contains(refusal, requoted(refusals[_i].refusal));
}
END_TEST

START_TEST(a_fault_in_another_file_names_that_file) {
    write_json("a.json", "{'$ref': 'sub/b.yaml'}");
    write_json("sub/b.yaml", "title: b\ntype: null\n");
    const char *refusal = refusal_of("a.json", (struct br_schema_options){0});
    assert_contains(refusal, "sub/b.yaml:2:7: ");
    assert_contains(refusal, "found null without quotes");
    assert_contains(refusal_of("absent.json", (struct br_schema_options){0}), "'absent.json'");
}
END_TEST

START_TEST(an_unknown_required_vocabulary_is_refused) {
    write_json("meta.json", "{'$vocabulary': {'urn:units': true}}");
    write_json("schema.json", "{'$schema': 'urn:meta'}");
    const char *map = "urn:meta=meta.json";
    const struct br_schema_options options = {.maps = &map, .map_count = 1};
    assert_contains(refusal_of("schema.json", options), "meta.json:1:18: the required vocabulary");
    map = "urn:meta";
    assert_contains(refusal_of("schema.json", options), "needs URI=PATH");
}
END_TEST

START_TEST(references_find_maps_and_neighbours) {
    write_json("a #1/main.json", "{'$id': 'https://example.org/s/main.json', 'prefixItems': ["
                                 "{'$ref': 'beside.json'}, {'$ref': 'urn:inner'},"
                                 "{'$ref': 'https://example.org/lib/x%20y.json'},"
                                 "{'$ref': 'https://example.org/lib/own.json?v=1'}]}");
    write_json("a #1/beside.json", "{'const': 0, 'items': {'$ref': 'main.json'}}");
    write_json("library/x y.json",
               "{'const': 2, '$defs': {'a': {'$id': 'urn:inner', 'const': 1}}}");
    write_json("own.json", "{'const': 3}");
    const char *maps[] = {"https://example.org/lib/own.json?v=1=own.json",
                          "https://example.org/lib=library", "https://example.org/s/bes=wrong"};
    struct br_schema *schema;
    const struct br_schema_options options = {.maps = maps, .map_count = BR_COUNT(maps)};
    assert_ok(br__schema_load("a #1/main.json", &options, &schema));
    const char *files[] = {"main.json", "beside.json", "x y.json", "own.json"};
    for (size_t i = 0; i < BR_COUNT(files); i++)
        ck_assert_str_eq(br__path_base(br__schema_file(schema, i)), files[i]);
    ck_assert_ptr_null(br__schema_file(schema, BR_COUNT(files)));
    write_json("data.json", "[0, 1, 2, 4]");
    ck_assert_str_eq(problems_in(schema, "data.json"), "1:11 schema /3: expected 3, found 4");
}
END_TEST

START_TEST(columns_come_through_references_and_branches) {
    enum { TEXT = 1 << BR_STRING, NUMBER = 1 << BR_NUMBER, ANY = (1 << (BR_OBJECT + 1)) - 1 };
    struct br_schema *schema =
        load("{'properties': {'qty': {'$ref': '#/$defs/n'}, 'tag': {'enum': ['a', null]},"
             " 'code': {'type': ['string', 'number']}}, 'required': ['id'],"
             " 'allOf': [{'properties': {'code': {'type': 'string'}}, 'required': ['qty']}],"
             " 'if': {'required': ['test']},"
             " 'then': {'properties': {'fee': {'type': 'number'}}, 'required': ['fee']},"
             " '$defs': {'n': {'anyOf': [{'type': 'integer'}, {'const': true}]}}}");
    static const struct br_column wanted[] = {{"qty", NUMBER | 1 << BR_BOOLEAN, true},
                                              {"tag", TEXT | 1 << BR_NULL, false},
                                              {"code", TEXT, false},
                                              {"id", ANY, true},
                                              {"fee", NUMBER, false}};
    const struct br_visitor *visitor = br__schema_visitor(schema);
    ck_assert_uint_eq(visitor->column_count, BR_COUNT(wanted));
    for (size_t i = 0; i < BR_COUNT(wanted); i++) {
        ck_assert_str_eq(visitor->columns[i].name, wanted[i].name);
        ck_assert_uint_eq(visitor->columns[i].types, wanted[i].types);
        ck_assert(visitor->columns[i].required == wanted[i].required);
    }
    br__schema_free(schema);
}
END_TEST

static const struct {
    const char *schema, *yaml;
    bool valid;
} unusual_numbers[] = {
    {"{'type': 'number', 'minimum': 1e999}", ".inf", true},
    {"{'maximum': 1e999}", ".inf", false},
    {"{'minimum': -1e999}", "-.inf", false},
    {"{'minimum': 0}", ".nan", false},
    {"{'maximum': 0}", ".nan", false},
    {"{'type': 'integer'}", ".inf", false},
    {"{'multipleOf': 1}", ".inf", false},
    {"{'const': 0}", ".nan", false},
    {"{'uniqueItems': true}", "[.inf, -.inf, .nan, 0, 1, 2, 3, 4, 5, 6]", true},
    {"{'uniqueItems': true}", "[.inf, 0, 1, 2, 3, 4, 5, 6, 7, .Inf]", false},
    {"{'const': 255, 'maximum': 255}", "0xff", true},
    {"{'const': 0}", "-0", true},
    {"{'maximum': 1}", "1.00000001", false},
    {"{'minimum': -1}", "-1.00000001", false},
    {"{'exclusiveMinimum': 1, 'exclusiveMaximum': 1.000001}", "1.00000001", true},
    {"{'maximum': 9}", "1.00000001e1", false},
    {"{'multipleOf': 0.5}", "1.50000001", false},
};

START_TEST(numbers_from_yaml_are_judged) {
    write_file("data.yaml", unusual_numbers[_i].yaml);
    const char *found = problems_in(load(unusual_numbers[_i].schema), "data.yaml");
    ck_assert_msg(!*found == unusual_numbers[_i].valid, "%s", found);
}
END_TEST

#define TAGGED(values) "{'properties': {'t': {'enum': [" values "]}}}"

/* Lists of branches that a tag or a required key tells apart, or nearly does. */
static const char *const filtered[][4] = {
    {TAGGED("'a'"), TAGGED("'b', 1.0, 'b'"), TAGGED("null, true"), "{'required': ['x']}"},
    {TAGGED("'a', 'b'"), "{'allOf': [" TAGGED("'b'") "]}", TAGGED("[1]"), "{'const': 'a'}"},
    {TAGGED("'a'"), "{'anyOf': [" TAGGED("'b'") ", true]}", "{'not': " TAGGED("1") "}",
     TAGGED("0")},
    {"{'const': 'a'}", "{'enum': [1, null]}", "{'const': 10e-1}", "{'const': {'t': 'a'}}"},
    {"{'required': ['t']}", "{'required': ['x', 'y']}", "{'allOf': [{'required': ['y']}]}",
     "{'dependentSchemas': {'y': {'required': ['z']}}}"},
};

static const char *const filtered_values[] = {
    "'a'",        "1",           "null",       "[]",          "{}",
    "{'t': 'a'}", "{'t': 'b'}",  "{'t': 'c'}", "{'t': 1e0}",  "{'t': -0}",
    "{'t': [1]}", "{'t': true}", "{'y': 0}",   "{'t': null}", "{'x': 0, 'y': 0, 't': 'a'}",
};

START_TEST(no_branch_that_matters_is_passed_over) {
    const char *const *branches = filtered[_i];
    const char *list = "false", *conditions = "true";
    for (size_t i = 0; i < BR_COUNT(filtered[0]); i++) {
        list = text_of("%s, %s", list, branches[i]);
        conditions = text_of("%s, {'if': %s, 'then': false}", conditions, branches[i]);
    }
    for (size_t v = 0; v < BR_COUNT(filtered_values); v++) {
        const char *value = filtered_values[v];
        size_t fitting = 0;
        for (size_t i = 0; i < BR_COUNT(filtered[0]); i++)
            fitting += !*problems(branches[i], value);
        bool any = !*problems(text_of("{'anyOf': [%s]}", list), value);
        bool one = !*problems(text_of("{'oneOf': [%s]}", list), value);
        bool none = !*problems(text_of("{'allOf': [%s]}", conditions), value);
        ck_assert_msg(any == (fitting > 0) && one == (fitting == 1) && none == !fitting, "%s",
                      value);
    }
}
END_TEST

START_TEST(a_long_enum_holds_values_however_spelled) {
    const char *schema =
        text_of("{'items': {'enum': [%s false]}}", repeated("@, {'a': @, 'b': []}, ", 50));
    ck_assert_str_eq(problems(schema, "[7, 7.0, 0.7e1, -0, {'b': [], 'a': 4.9e1}, false]"), "");
    const char *others[] = {"50", "0.5", "'7'", "true", "null", "{'a': 50, 'b': []}"};
    for (size_t i = 0; i < BR_COUNT(others); i++)
        assert_contains(problems(schema, text_of("[%s]", others[i])), "or 91 more, found");
}
END_TEST

START_TEST(many_required_names_are_each_checked) {
    const char *schema = text_of("{'required': [%s'last']}", repeated("'p@', ", 99));
    ck_assert_str_eq(problems(schema, text_of("{%s'last': 0}", repeated("'p@': 0, ", 99))), "");
    ck_assert_str_eq(problems(schema, text_of("{%s'last': 0}", repeated("'p@': 0, ", 98))),
                     "1:1 schema : required property \"p98\" is missing");
}
END_TEST

START_TEST(repeats_are_found_in_huge_containers) {
    enum { HUGE = 200000 };
    const char *members = repeated("'k@': @, ", HUGE), *unique = "{'uniqueItems': true}";
    ck_assert_str_eq(problems("{}", text_of("{%s'k': 0}", members)), "");
    assert_contains(problems("{}", text_of("{%s'k77': 0}", members)), "/k77: key \"k77\" is rep");
    const char *elements = repeated("[@], ", HUGE);
    ck_assert_str_eq(problems(unique, text_of("[%s[0.5]]", elements)), "");
    assert_contains(problems(unique, text_of("[%s[1.2e1]]", elements)), "the first is item 12");
    const char *twins = text_of("[{'a': 0, %s'z': 1}, {'z': 1, %s'a': 0}]", members, members);
    assert_contains(problems(unique, twins), "/1: expected unique items");
}
END_TEST

#define SELF "{'items': {'$ref': '#'}}"

/* Each reaches the innermost value by 2^1000 ways. */
static const char *const doubling[] = {
    "{'type': 'array', 'allOf': [" SELF ", " SELF "]}",
    "{'type': 'array', 'anyOf': [" SELF ", " SELF "]}",
    "{'type': 'array', 'oneOf': [{'allOf': [" SELF ", false]}, " SELF ", {'not': " SELF
    ", 'maxItems': 0}]}",
    "{'type': 'array', 'anyOf': [" SELF ", " SELF "], 'unevaluatedItems': false}",
    "{'type': 'array', 'if': " SELF ", 'then': " SELF ", 'else': " SELF "}",
};

START_TEST(the_deepest_nesting_gets_a_verdict) {
    ck_assert_str_eq(problems(doubling[_i], nested("[", "", "]", BR_MAX_DEPTH)), "");
    const char *found = problems(doubling[_i], nested("[", "7", "]", BR_MAX_DEPTH));
    assert_contains(found, "1:1001 schema /0/0/0");
    assert_contains(found, "expected an array, found 7");
}
END_TEST

START_TEST(the_deepest_schema_compiles) {
    const char *deep = nested("[", "", "]", BR_MAX_DEPTH - 1);
    ck_assert_str_eq(problems(nested("{'not': ", "true", "}", BR_MAX_DEPTH), "1"), "");
    assert_contains(problems("{'uniqueItems': true}", text_of("[%s, %s]", deep, deep)), "unique");
}
END_TEST

static char *chain(const char *root, const char *link, size_t length, const char *end) {
    return text_of("{%s'$ref': '#/$defs/0', '$defs': {%s'%zu': %s}}", root, repeated(link, length),
                   length, end);
}

START_TEST(runaway_references_meet_a_limit) {
    const char *fork = "'@': {'allOf': [{'$ref': '#/$defs/+'}, {'$ref': '#/$defs/+'}]}, ";
    ck_assert_str_eq(problems(chain("", fork, 60, "{'minProperties': 0}"), "{}"), "");
    assert_contains(problems(chain("'unevaluatedProperties': false, ", fork, 60, "{}"), "{}"),
                    "too-large : the schema's references multiply");

    const char *link = "'@': {'minItems': 0, '$ref': '#/$defs/+'}, ";
    assert_contains(problems(chain("", link, 900, SELF), nested("[", "", "]", BR_MAX_DEPTH)),
                    "references nest beyond the limit");
    write_json("schema.json", chain("", link, 3000, "{}"));
    assert_contains(refusal_of("schema.json", (struct br_schema_options){0}), "limit of 1000");
}
END_TEST

static const char *const costly[] = {
    "{'pattern': '^(a+)+$'}",
    "{'not': {'pattern': '^(a+)+$'}}",
    "{'anyOf': [{'pattern': '(a+)+$'}, true]}",
    "{'if': {'pattern': '^(a+)+$'}}",
};

START_TEST(a_costly_match_is_never_a_pass) {
    const char *found = problems(costly[_i], text_of("'%s!'", repeated("a", 60)));
    assert_contains(found, "1:1 too-large : matching the pattern");
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, a_problem_says_where_and_what, messages);
    tcase_add_test(tests, problems_past_the_kept_ones_are_counted);
    add_table_test(tests, a_bad_schema_is_refused_at_its_own_line, refusals);
    tcase_add_test(tests, a_fault_in_another_file_names_that_file);
    tcase_add_test(tests, an_unknown_required_vocabulary_is_refused);
    tcase_add_test(tests, references_find_maps_and_neighbours);
    tcase_add_test(tests, columns_come_through_references_and_branches);
    add_table_test(tests, numbers_from_yaml_are_judged, unusual_numbers);
    add_table_test(tests, no_branch_that_matters_is_passed_over, filtered);
    tcase_add_test(tests, a_long_enum_holds_values_however_spelled);
    tcase_add_test(tests, many_required_names_are_each_checked);
    tcase_add_test(tests, repeats_are_found_in_huge_containers);
    add_table_test(tests, the_deepest_nesting_gets_a_verdict, doubling);
    tcase_add_test(tests, the_deepest_schema_compiles);
    tcase_add_test(tests, runaway_references_meet_a_limit);
    add_table_test(tests, a_costly_match_is_never_a_pass, costly);
}
