/* --schema and its companions, through the command. */
#include "support/cli.h"

#define ORDER                                                                                      \
    "{\"required\": [\"id\", \"qty\"], \"properties\": {\"id\": {\"type\": \"string\"},"           \
    " \"qty\": {\"type\": \"integer\", \"minimum\": 1}, \"day\": {\"format\": \"date\"}}}"
#define GOOD "{\"id\": \"a\", \"qty\": 1}\n"

START_TEST(every_problem_of_every_line_is_reported) {
    write_file("s.json", ORDER);
    write_file("a.jsonl", GOOD "{\"id\": 7, \"qty\": 0}\n" GOOD GOOD "{\"id\": \"e\"}\n" GOOD);
    struct run run = sh("batchrun a.jsonl --schema s.json");
    assert_status(run, 1);
    assert_contains(run.err, "a.jsonl:2:8: /id: expected a string, found 7");
    assert_field(report(), "failed.0.problem_count", "3");
    assert_field(report(), "failed.0.problems.*.code", "schema schema schema");
    assert_field(report(), "failed.0.problems.*.line", "2 2 5");
    assert_field(report(), "failed.0.problems.*.pointer", "/id /qty ");
}
END_TEST

START_TEST(a_repeated_key_fails_only_within_one_object) {
    write_file("s.json", "{}");
    write_file("in/a.json", "[{\"qty\": 1}, {\"qty\": 2}]");
    write_file("in/b.json", "{\"qty\": 1,\n \"qty\": 2}");
    assert_status(sh("batchrun in --schema s.json"), 1);
    assert_field(report(), "good.*.item", "in/a.json");
    assert_field(report(), "failed.0.error.line", "2");
    assert_contains(field(report(), "failed.0.error.message"), "key \"qty\" is repeated");
    assert_status(sh("batchrun in"), 0);
}
END_TEST

static const struct {
    const char *schema, *complaint;
} unusable[] = {
    {NULL, "s.json"},
    {"{\"$ref\": \"absent.json\"}", "s.json:1:10: cannot resolve \"absent.json\""},
    {"{\"$ref\": \"https://example.org/a.json\"}", "--schema-map"},
    {"{\n\"minimum\": \"1\"}", "s.json:2:12: \"minimum\" needs a number"},
    {"{\"$ref\": \"#\"}", "back to itself"},
    {"{", "s.json:1:2: "},
};

START_TEST(an_unusable_schema_stops_the_run_before_any_work) {
    write_file("a.json", GOOD);
    if (unusable[_i].schema)
        write_file("s.json", unusable[_i].schema);
    struct run run = sh("batchrun a.json --schema s.json");
    assert_status(run, 2);
    assert_contains(run.err, unusable[_i].complaint);
    ck_assert(!file_exists("batchrun-report.json"));
}
END_TEST

START_TEST(one_schema_serves_every_format) {
    write_file("order.json", ORDER);
    write_file("s.yaml", "allOf:\n  - $ref: order.json\n");
    write_file("in/a.csv", "\xef\xbb\xbf\"ID\",qty\n00420,2\n00421,0\n");
    write_file("in/b.json", "{\"id\": \"a\",\n\n\"qty\": 0}");
    write_file("in/c.jsonl", GOOD GOOD "{\"id\": \"a\", \"qty\": 0}\n");
    write_file("in/d.yaml", "{id: a, qty: 1}\n---\n{id: b, qty: 0}\n");
    assert_status(sh("batchrun in --schema s.yaml"), 1);
    assert_field(report(), "failed.*.problem_count", "1 1 1 1");
    assert_field(report(), "failed.*.error.pointer", "/qty /qty /qty /qty");
    assert_field(report(), "failed.*.error.line", "3 3 3 3");
}
END_TEST

START_TEST(a_missing_column_is_one_problem) {
    write_file("s.json", ORDER);
    write_file("a.csv", "id,day\na,2024-01-01\nb,2024-01-02\nc,2024-01-03\n");
    assert_status(sh("batchrun a.csv --schema s.json"), 1);
    assert_field(report(), "failed.0.problem_count", "1");
    assert_contains(field(report(), "failed.0.error.message"), "qty");
}
END_TEST

START_TEST(the_first_glob_wins_and_nothing_passes_unchecked) {
    write_file("s.json", ORDER);
    write_file("list.json", "{\"type\": \"array\"}");
    write_file("in/order-1.json", GOOD);
    write_file("in/other.json", "[]");
    write_file("in/readme.txt", "hello");
    const char *command = "batchrun in --schema 'order-*=s.json' --schema '*.json=list.json'";
    assert_status(sh("%s", command), 0);
    assert_field(report(), "good.*.item", "in/order-1.json in/other.json");
    assert_status(sh("%s --include '*'", command), 1);
    assert_field(report(), "failed.*.error.code", "unsupported");
    assert_status(sh("batchrun in/readme.txt --schema list.json"), 1);
    assert_field(report(), "failed.*.error.code", "unsupported");
}
END_TEST

START_TEST(mapped_schemas_are_read_and_are_never_items) {
    write_file("in/s.json", "{\"$ref\": \"https://example.org/v1/order.json\"}");
    write_file("in/copies/order.json", ORDER);
    write_file("in/a.json", GOOD);
    write_file("in/b.json", "{}");
    assert_status(
        sh("batchrun in --schema in/s.json --schema-map https://example.org/v1/=in/copies"), 1);
    assert_field(report(), "good.*.item", "in/a.json");
    assert_field(report(), "failed.*.item", "in/b.json");
}
END_TEST

START_TEST(formats_are_asserted_unless_turned_off) {
    write_file("s.json", ORDER);
    write_file("a.json", "{\"id\": \"a\", \"qty\": 1, \"day\": \"2023-02-29\"}");
    assert_status(sh("batchrun a.json --schema s.json"), 1);
    assert_field(report(), "failed.0.error.pointer", "/day");
    assert_status(sh("batchrun a.json --schema s.json --no-format-check"), 0);
}
END_TEST

START_TEST(a_costly_match_fails_only_its_own_record) {
    write_file("s.json", "{\"not\": {\"pattern\": \"^(a+)+$\"}}");
    write_file("a.jsonl", text_of("\"b\"\n\"%s!\"\n\"b\"\n\"a\"\n",
                                  "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"));
    assert_status(sh("batchrun a.jsonl --schema s.json"), 1);
    assert_field(report(), "failed.0.problems.*.code", "too-large schema");
    assert_field(report(), "failed.0.problems.*.line", "2 4");
}
END_TEST

START_TEST(the_deepest_nesting_fits_a_worker) {
    write_file("s.json",
               "{\"anyOf\": [{\"type\": \"string\"}, {\"type\": \"array\","
               " \"allOf\": [{\"items\": {\"$ref\": \"#\"}}], \"unevaluatedItems\": false}]}");
    assert_status(sh("(printf '[%%.0s' {1..1000}; echo 7; printf ']%%.0s' {1..1000}) >a.json;"
                     "batchrun a.json --schema s.json"),
                  1);
    assert_field(report(), "failed.0.error.message", "expected a string or an array, found 7");
}
END_TEST

START_TEST(a_split_file_gives_the_same_problems_at_any_limit) {
    write_file("s.json",
               "{\"items\": {\"pattern\": \"^[0-9]+$\", \"not\": {\"pattern\": \"77777\"}}}");
    assert_status(
        sh("seq -f '[\"%%020.0f\"]' 700000 >a.jsonl; batchrun a.jsonl --schema s.json -j %d",
           1 + 3 * _i),
        1);
    assert_field(report(), "failed.0.problems.*.line",
                 "77777 177777 277777 377777 477777 577777 677777");
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_problem_of_every_line_is_reported);
    tcase_add_test(tests, a_repeated_key_fails_only_within_one_object);
    add_table_test(tests, an_unusable_schema_stops_the_run_before_any_work, unusable);
    tcase_add_test(tests, one_schema_serves_every_format);
    tcase_add_test(tests, a_missing_column_is_one_problem);
    tcase_add_test(tests, the_first_glob_wins_and_nothing_passes_unchecked);
    tcase_add_test(tests, mapped_schemas_are_read_and_are_never_items);
    tcase_add_test(tests, formats_are_asserted_unless_turned_off);
    tcase_add_test(tests, a_costly_match_fails_only_its_own_record);
    tcase_add_test(tests, the_deepest_nesting_fits_a_worker);
    tcase_add_loop_test(tests, a_split_file_gives_the_same_problems_at_any_limit, 0, 2);
}
