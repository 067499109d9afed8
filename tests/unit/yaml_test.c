#include "format/document.h"
#include "support/content.h"

static struct read_result read_yaml(const char *text) {
    struct read_result result = read_text(text, (struct read_setup){"yaml", .values = true});
    struct read_result bare = read_path("content", (struct read_setup){"yaml", .block = 3});
    ck_assert_str_eq(bare.problems, result.problems);
    ck_assert_uint_eq(bare.findings.records, result.findings.records);
    return result;
}

static const struct {
    const char *text, *values;
} documents[] = {
    {"", "null\n"},
    {"# only a comment\n", "null\n"},
    {"on: NO\nday: 2024-01-31\nat: 12:30\nn: 1_000",
     "{\"on\":\"NO\",\"day\":\"2024-01-31\",\"at\":\"12:30\",\"n\":\"1_000\"}\n"},
    {"[~, null, NULL, nULL, True, FALSE, yes, '', 'true', \"1\"]",
     "[null,null,null,\"nULL\",true,false,\"yes\",\"\",\"true\",\"1\"]\n"},
    {"[+1, -0, 007, .5, -.5e3, 1., 1.e2, 1.10, 1E+400, 0o17, 0xfF, 0x0]",
     "[1,-0,7,0.5,-0.5e3,1.0,1.0e2,1.10,1E+400,15,255,0]\n"},
    {"[0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF, 0o2000000000000000000000]",
     "[340282366920938463463374607431768211455,18446744073709551616]\n"},
    {"[., +, 1e, 1.2.3, 0x, 0o8, -0x1, e5]",
     "[\".\",\"+\",\"1e\",\"1.2.3\",\"0x\",\"0o8\",\"-0x1\",\"e5\"]\n"},
    {"[.Inf, -.INF, .NaN]", "[.inf,-.inf,.nan]\n"},
    {"[!!str 1, !!int '2', !!float 3, !Ref 4, ! 5, !Pair [6]]", "[\"1\",2,3,\"4\",\"5\",[6]]\n"},
    {"200: a\ntrue: b\n~: c\n[1, 'x']: d\n? k: v\n: e\nf:",
     "{\"200\":\"a\",\"true\":\"b\",\"null\":\"c\",\"[1, 'x']\":\"d\",\"k: "
     "v\":\"e\",\"f\":null}\n"},
    {"a: &x [1]\nb: *x\nc: &x 2\nd: *x\n*x : e",
     "{\"a\":[1],\"b\":[1],\"c\":2,\"d\":2,\"2\":\"e\"}\n"},
    {"- &a {x: 1, y: 1}\n- &b {<<: *a, y: 2, z: 2}\n- {z: 3, <<: [*b, {x: 4, w: 4}]}",
     "[{\"x\":1,\"y\":1},{\"y\":2,\"z\":2,\"x\":1},{\"z\":3,\"y\":2,\"x\":1,\"w\":4}]\n"},
    {"'<<': 1\nb: <<", "{\"<<\":1,\"b\":\"<<\"}\n"},
    {"a: {k: 1}\nb: {k: 2}", "{\"a\":{\"k\":1},\"b\":{\"k\":2}}\n"},
    {"\xef\xbb\xbf"
     "a: |\r\n  x\r\n  y\r\n---\r\n- \"\\u00e9\"\r\n...\r\n---\r\n",
     "{\"a\":\"x\\ny\\n\"}\n[\"\xc3\xa9\"]\nnull\n"},
    {"0\n...\na: [\n  1,\n]\n---\nb: {\n  c: 2\n}", "0\n{\"a\":[1]}\n{\"b\":{\"c\":2}}\n"},
    {"%TAG !t! x\n---\na: !t!y [\n]", "{\"a\":[]}\n"},
    {"\"\\ud83d\\ude00 \\0\"", "\"\xf0\x9f\x98\x80 \\u0000\"\n"},
    {"a: |\n---\n- >\n  ", "{\"a\":\"\"}\n[\"\"]\n"},
    {"- a\r\n  b\n\n  c\n- \"d \r\n\n e\r\n \"", "[\"a b\\nc\",\"d\\ne \"]\n"},
    {"...\n# none\n...\n%YAML 1.2\n\n---\n1\n... # end\n# none\n", "1\n"},
    {"a: 1\rb:\r  - 2\r", "{\"a\":1,\"b\":[2]}\n"},
};

START_TEST(documents_give_their_values) {
    struct read_result result = read_yaml(documents[_i].text);
    ck_assert_str_eq(result.problems, "");
    ck_assert_str_eq(result.values, documents[_i].values);
}
END_TEST

static const struct {
    const char *text, *problem;
} faults[] = {
    {"a: 1\nb: 2\n'a': 3", "3:1: syntax: key 'a' is repeated; it is first on line 1"},
    {"{16: a, 0x10: b}", "1:9: syntax: key '16' is repeated"},
    {"&k a: 1\n*k : 2", "2:1: syntax: key 'a' is repeated"},
    {"\xc3\xa9: *nope", "1:4: syntax: alias '*nope' has no anchor before it"},
    {"&a 1\n---\n*a", "3:1: syntax: alias '*a' has no anchor"},
    {"a: &a [1, *a]", "1:11: too-large: alias '*a' is inside its own anchor"},
    {"<<: 1", "1:5: syntax: '<<' merges only a mapping or a list of mappings"},
    {"<<: [{a: 1}, b]", "1:5: syntax: '<<' merges only"},
    {"a: !!int 1.5", "1:10: syntax: '1.5' is not a valid !!int"},
    {"a:\n\tb: 1", "syntax: a tab cannot indent YAML"},
    {"a: b: c", "syntax: a second ': ' on one line"},
    {"a: 1\nb\nc: 2", "2:1: syntax: expected ':' after this key"},
    {"a:\n    b: 1\n  c: 2", "3:3: syntax: the indentation fits no level above"},
    {"a: \"open", "syntax: this quote is never closed"},
    {"a: \"x\" y", "syntax: text follows the closing quote"},
    {"a: [1, 2\nb: 3", "2:5: syntax: a '[' is never closed"},
    {"a:\xc2\xa0x\nb: 1", "; this line has a no-break space (U+00A0), which is text"},
    {"a: [\n]\n---\nb: [\n1]", "5:1: syntax: a bracket is not closed"},
    {"a: @x", "1:4: syntax: a value that starts with this character needs quotes"},
    {"a: 1\nb: \xe9t\xe9", "2:4: encoding: byte 0xE9 is not UTF-8"},
    {"a: 1\n\x01", "2:1: syntax: control character U+0001 is not allowed"},
};

START_TEST(faults_are_explained) {
    struct read_result result = read_yaml(faults[_i].text);
    assert_contains(result.problems, faults[_i].problem);
    ck_assert_uint_eq(result.findings.problem_count, 1);
}
END_TEST

START_TEST(documents_go_on_after_a_bad_one) {
    struct read_result result = read_yaml("1\n--- 'open\n--- 2\n---\na: b: c\nd: [\n--- 3\n...\n"
                                          "%YAML 1.2\n--- \xff\n--- {a: 1, a: 2}\n--- *x\n--- 4");
    ck_assert_str_eq(result.values, "1\n2\n3\n4\n");
    ck_assert_uint_eq(result.findings.records, 9);
    ck_assert_uint_eq(result.findings.problem_count, 5);
    assert_contains(result.problems, "10:5: encoding");
    assert_contains(result.problems, "12:5: syntax: alias");
}
END_TEST

START_TEST(a_document_with_stray_text_at_its_end_gives_no_value) {
    struct read_result result = read_yaml("  a: 1\nb: 2\n--- 3");
    ck_assert_str_eq(result.values, "3\n");
    ck_assert_uint_eq(result.findings.records, 2);
}
END_TEST

START_TEST(workers_that_share_a_file_find_what_one_would) {
    static const char *const pieces[] = {"---\na: &a [1, 2]\nb: *a\n",  "--- {k: 1,\n k: 2}\r\n",
                                         "...\n%YAML 1.2\n--- 'open\n", "---\nbad: |\n  x\n\n",
                                         "...\n# none\n...\nbare\n",    "--- [\xff]\n"};
    struct br_buf text = {0};
    for (size_t i = 0; i < 200; i++)
        br__buf_add_text(&text, pieces[i % 19 ? 0 : i / 19 % BR_COUNT(pieces)]);
    br__buf_printf(&text, "--- [%s]\n--- 1\n", repeated("0,", _i == 1 ? 30000 : 1));
    /* The last round is over the limit on aliases halfway down. */
    struct read_setup setup = {"yaml", .options.max_size = _i == 2 ? 7000 : 0, .values = _i < 2,
                               .refused_key = "bad"};
    struct read_result alone = read_text(br__buf_text(&text), setup);
    setup.threads = 3;
    setup.chunk_size = 40;
    struct read_result shared = read_path("content", setup);
    assert_contains(alone.problems, _i == 2 ? "the aliases expand to" : "is not UTF-8");
    ck_assert_str_eq(shared.problems, alone.problems);
    ck_assert_str_eq(shared.values, alone.values);
    ck_assert_uint_eq(shared.findings.records, alone.findings.records);
    br__buf_release(&text);
}
END_TEST

START_TEST(long_runs_of_blanks_are_read_or_refused_at_once) {
    const char *lines = repeated("\n", 1000000);
    ck_assert_str_eq(read_yaml(text_of("- a%s  b%s- \"c%s d\"", lines, lines, lines)).problems, "");
    ck_assert_str_eq(read_yaml(text_of("- |\n a%s b", repeated("\r\n", 1001))).problems, "");
    assert_contains(read_yaml(text_of("- |\n a%s b", lines)).problems,
                    "too-large: this text has more blank lines in a row than the limit of 1000");
    assert_contains(read_yaml(text_of("- 'a'%s\n", repeated(" ", 1000000))).problems,
                    "1:5: too-large: the space after this quote is longer than the limit");
}
END_TEST

START_TEST(nesting_stops_at_the_limit) {
    char *deepest = text_of("%s%s", repeated("[", 1000), repeated("]", 1000));
    ck_assert_str_eq(read_yaml(deepest).problems, "");
    assert_contains(read_yaml(repeated("- ", 1001)).problems,
                    "1:2001: too-large: nesting is deeper than the limit of 1000 levels");
    assert_contains(read_yaml(repeated("[", 100000)).problems, "1:1001: too-large: nesting");
    assert_contains(read_yaml(repeated("{a: ", 100000)).problems, "too-large: nesting");
    char *through_alias = text_of("- &a %s%s\n- [*a]", repeated("[", 999), repeated("]", 999));
    assert_contains(read_yaml(through_alias).problems, "2:4: too-large: nesting");
}
END_TEST

START_TEST(a_bomb_is_weighed_and_never_built) {
    char *text = text_of("a0: &a0 [x, x]\n");
    for (int i = 1; i < 80; i++)
        text = text_of("%sa%d: &a%d [*a%d, *a%d]\n", text, i, i, i - 1, i - 1);
    assert_contains(read_yaml(text).problems,
                    "too-large: what the aliases expand to is longer than the limit of 1 GiB");
}
END_TEST

static const char *const endless_lines[] = {"0,", "*a ", "? ", "\"a\" ", "&a\n"};

START_TEST(a_line_that_would_not_fit_in_memory_is_refused_unread) {
    struct read_result result =
        read_yaml(text_of("1\n--- [[%s]]\n--- 2", repeated(endless_lines[_i], 3000000)));
    assert_contains(result.problems, "too-large: what this one line expands to is longer than");
    ck_assert_str_eq(result.values, "1\n2\n");
}
END_TEST

START_TEST(single_quotes_are_undoubled_and_lines_folded) {
    ck_assert_str_eq(read_yaml("['a''''b', '''', '', ' c \r\n  d\n\n\n e''\n ']").values,
                     "[\"a''b\",\"'\",\"\",\" c d\\n\\ne' \"]\n");
}
END_TEST

START_TEST(a_huge_directive_is_refused_unread) {
    assert_contains(read_yaml(text_of("%%YAML 1.%s\n--- 1", repeated("1", 20000000))).problems,
                    "1:1: too-large: the directives of a document are longer than the limit");
}
END_TEST

START_TEST(a_repeat_is_found_among_many_keys) {
    for (int keys = 1; keys < 20; keys++) {
        char *few = text_of("k1: {a: 1}\n");
        for (int i = 2; i <= keys; i++)
            few = text_of("%sk%d: [1]\n", few, i);
        ck_assert_uint_eq(read_yaml(text_of("%sk1: 1\nk%d: 1", few, keys)).findings.problem_count,
                          2);
    }
    struct br_buf text = {0};
    for (int i = 0; i <= 200000; i++)
        br__buf_printf(&text, "key%d: 1\n", i % 200000);
    ck_assert_str_eq(read_yaml(br__buf_text(&text)).problems,
                     "200001:1: syntax: key 'key0' is repeated; it is first on line 1\n");
    br__buf_release(&text);
}
END_TEST

START_TEST(a_loaded_document_keeps_its_text_and_positions) {
    write_file("schema.yml", "title: \"a\\tb\"\nitems:\n  max: +010\n");
    struct br_document document;
    assert_ok(br__document_load(&document, "schema.yml"));
    ck_assert_str_eq(json_of(document.root), "{\"title\":\"a\\tb\",\"items\":{\"max\":10}}");
    const struct br_value *max = br__value_member(br__value_member(document.root, "items"), "max");
    ck_assert_uint_eq(br__document_position(&document, max).line, 3);
    ck_assert_uint_eq(br__document_position(&document, max).column, 8);
    br__document_release(&document);
}
END_TEST

static const char *const long_texts[] = {"a: '%s'\n", "- \"\\\"%s\"\n", "a: |\n  %s\n",
                                         "- >-\n  x\n\n  %s\n", "- a: |\n    %s\n"};

START_TEST(commas_in_a_long_scalar_are_only_text) {
    const char *form = long_texts[_i], *mark = strstr(form, "%s");
    const char *text =
        text_of("%.*s%s%s", (int)(mark - form), form, repeated("[1,2],", 500000), mark + 2);
    ck_assert_str_eq(read_text(text, (struct read_setup){.format = "yaml"}).problems, "");
}
END_TEST

START_TEST(commas_after_a_scalar_count_again) {
    const char *list = repeated("[1,2],", 500000);
    struct read_setup setup = {.format = "yaml"};
    assert_contains(read_text(text_of("- a: |\n    x\n  b: [%s]\n", list), setup).problems,
                    "too-large");
    assert_contains(read_text(text_of("'a': [%s]\n", list), setup).problems, "too-large");
}
END_TEST

void add_tests(TCase *tests) {
    add_table_test(tests, documents_give_their_values, documents);
    add_table_test(tests, faults_are_explained, faults);
    tcase_add_test(tests, documents_go_on_after_a_bad_one);
    tcase_add_test(tests, a_document_with_stray_text_at_its_end_gives_no_value);
    tcase_add_loop_test(tests, workers_that_share_a_file_find_what_one_would, 0, 3);
    tcase_add_test(tests, long_runs_of_blanks_are_read_or_refused_at_once);
    tcase_add_test(tests, nesting_stops_at_the_limit);
    tcase_add_test(tests, a_bomb_is_weighed_and_never_built);
    add_table_test(tests, a_line_that_would_not_fit_in_memory_is_refused_unread, endless_lines);
    tcase_add_test(tests, single_quotes_are_undoubled_and_lines_folded);
    tcase_add_test(tests, a_huge_directive_is_refused_unread);
    tcase_add_test(tests, a_repeat_is_found_among_many_keys);
    tcase_add_test(tests, a_loaded_document_keeps_its_text_and_positions);
    add_table_test(tests, commas_in_a_long_scalar_are_only_text, long_texts);
    tcase_add_test(tests, commas_after_a_scalar_count_again);
}
